//! Tables and indexes as rows and keys of opaque bytes, under transactions. This is the whole
//! engine as the SQL layer sees it, and it recovers without knowing what any file is for.
//!
//! | Module | Job |
//! |---|---|
//! | `cluster`, `engine`, `txn` | the state of a server, of a process, and of a session |
//! | `page` | page layouts, and the logged changes to them |
//! | `buffer` | pages in shared memory, and writing them back |
//! | `files` | sizes of files, their growth and removal |
//! | `heap`, `btree`, `sequence` | tables, indexes and sequences |
//! | `catalog_changes`, `broadcast`, `monitor` | what sessions tell and ask of each other, and the counters |
//! | `checkpoint`, `control`, `recovery` | surviving a crash |
//! | `switches` | the settings that turn a mechanism off |
//! | `verify`, `inspect`, `backup` | checking, printing and copying a data folder |
//!
//! Latch order: unique key, B-tree pages from the root down, the B-tree's free list; or a heap
//! page, then its space map. After either: extension, buffer map, the lock manager, and the latches
//! of the transaction crate. No two heap pages, and no heap and index pages, are latched together.

#![forbid(unsafe_code)]

pub mod backup;
mod broadcast;
mod btree;
mod buffer;
mod catalog_changes;
mod checkpoint;
mod cluster;
mod control;
mod engine;
mod files;
mod heap;
pub mod inspect;
mod monitor;
mod page;
mod recovery;
mod sequence;
pub mod switches;
mod tuning;
mod txn;
pub mod verify;

pub use btree::{Btree, Builder, KeyRange, MAX_KEY};
pub use cluster::{Cluster, Config, Role};
pub use cohort_disk::page::SIZE as PAGE_SIZE;
pub use cohort_disk::{File, Folder, Keyring, cipher};
pub use cohort_lock::{LockMode, LockTag, RowMode, Scope};
pub use cohort_shmem::{Wait, alarm, counters, fiber, fork, host, memory};
pub use cohort_txn::{Error, Limits, Result, Signal};
pub use control::check_format;
pub use engine::Engine;
pub use files::FileId;
pub use heap::{Changes, Heap, MAX_ROW, Outcome, Row, RowBuf, TableStats, Tid, Updated, WaitPolicy};
pub use monitor::{
    AllSums, Count, Counts, Group, LockInfo, Locked, Moment, SessionInfo, SessionKind, SessionState, Shown,
    Status, Sums, timestamp,
};
pub use sequence::{Sequence, SequenceState};
pub use txn::{Age, Export, Intent, Isolation, Prepared, Snapshot, Txn};
