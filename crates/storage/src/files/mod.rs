//! The files of tables and indexes: their names, sizes, growth and removal.

mod extension_lock;
mod names;
mod registry;
mod size;

pub use extension_lock::ExtensionLock;
pub use names::FileId;
pub(crate) use names::{PAGE_BITS, PageKey, Part, clog_files, page_files, read_extent};
pub(crate) use registry::{FileCache, FileState, Registry};
