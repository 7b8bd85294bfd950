//! A load generator for Cohort and PostgreSQL.
