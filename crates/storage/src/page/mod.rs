//! The layout of heap and B-tree pages, and every way in which one can change.

mod change;
mod flaws;
mod precondition;
mod slotted;
mod version;

pub(crate) use change::{Change, Stamp};
pub(crate) use cohort_disk::page::Page;
pub use flaws::page_flaw;
pub(crate) use slotted::{CAPACITY, PageKind, SLOT_SIZE, Slot, Slotted, slot_at};
pub(crate) use version::{Flags, HEADER_SIZE, Version};
