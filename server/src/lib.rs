//! A small multi-process MVCC server that speaks PostgreSQL's protocol.
