//! Catalog, binder, planner and executor.
