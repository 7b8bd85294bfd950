//! SQL values: text and binary forms, operators, row and key encoding.
