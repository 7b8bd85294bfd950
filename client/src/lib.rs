//! An async client library for Cohort.
