//! The settings that turn one mechanism off, so that its worth can be measured. Each is explained beside
//! its mechanism. None changes what is on disk, so a data folder opens under any of them.

pub use cohort_txn::ClogUpdate;
pub use cohort_wal::{Progress, Supply};

pub use crate::files::ExtensionLock;
pub use crate::heap::HotUpdates;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switches {
    pub clog_update: ClogUpdate,
    pub wal_insert_progress: Progress,
    pub wal_segments: Supply,
    pub extension_lock: ExtensionLock,
    pub hot_updates: HotUpdates,
    /// `early_lock_release = off`
    pub releases_locks_late: bool,
}
