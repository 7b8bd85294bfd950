//! The catalog: which objects exist, and how they are defined.
//!
//! ```text
//!  on disk            one heap row per object, changed under ordinary MVCC      store
//!     |  a commit announces the OIDs that it changed
//!     v
//!  per backend        an immutable `Catalog` of what is committed               cache
//!     |  shared as it is, or with the transaction's own DDL laid over it
//!     v
//!  per session        name lookup, table locks, savepoints                      names, locking, overlay
//!     |
//!     v
//!  per plan           the definitions that it was made from                     dependencies
//! ```
//!
//! One rule keeps these in step. DDL locks an object before changing it, and its commit announces
//! the change before releasing the lock. So whoever locks an object and *then* refreshes has its
//! latest definition, which stays the latest for as long as the lock is held.

mod access;
mod acl;
mod cache;
mod definition;
mod dependencies;
mod locking;
mod names;
mod overlay;
mod past;
pub mod predefined;
mod requirement;
mod role;
mod state;
pub mod store;
pub mod system;

pub use access::{Actor, Demand, permission_denied};
pub use acl::{Acl, AclItem, Class, DefaultAcl, PUBLIC, Rights};
pub use cache::CatalogCache;
pub use definition::*;
pub use dependencies::Dependencies;
pub use names::undefined_relation;
pub use overlay::SessionCatalog;
pub use requirement::Requirement;
pub use role::{Membership, Path, Role, SharedByRoles, StoredSettings};
pub use state::Catalog;
pub use system::sequences::as_table as sequence_as_table;

/// The objects that a new data folder starts with have PostgreSQL's OIDs, which clients rely on.
pub const FIRST_ROLE: Oid = 10;
pub const FIRST_DATABASE: Oid = 5;
pub const PG_CATALOG: Oid = 11;
pub const PUBLIC_SCHEMA: Oid = 2200;

/// Stands for the database of a schema that all databases have.
pub const EVERY_DATABASE: Oid = 0;
