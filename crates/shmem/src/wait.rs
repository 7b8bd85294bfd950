//! The name of everything that a session or a process can wait for, and showing it to the others.
//!
//! Each session has a word in the segment, and so has each background process. Whoever is about to
//! wait writes a [`Wait`] there, and puts back what was there afterwards:
//!
//! ```text
//! nothing ─▶ DataFileWrite ─▶ WALWrite ─▶ DataFileWrite ─▶ WalSync ─▶ DataFileWrite ─▶ nothing
//! ```
//!
//! Every way to wait in this crate takes a name, and a latch has one in its type, so a new wait
//! does not compile without a row here. The names are PostgreSQL's where it has the same wait.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::atomic::Counter;
use crate::{counters, host};

/// What a [`crate::Latch`] is called.
pub trait LatchName {
    const WAIT: Wait;
}

macro_rules! waits {
    (latches { $($latch:ident $(= $latch_name:literal)?: $guards:literal,)* }
     $($class:literal { $($wait:ident $(= $name:literal)?: $about:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Wait { $($latch,)* $($($wait,)*)* }

        /// A type for each kind of latch.
        pub mod latches {$(
            #[doc = $guards]
            #[derive(Default)]
            pub struct $latch;

            impl super::LatchName for $latch {
                const WAIT: super::Wait = super::Wait::$latch;
            }
        )*}

        impl Wait {
            pub const LATCHES: &[Self] = &[$(Self::$latch),*];
            pub const ALL: &[Self] = &[$(Self::$latch,)* $($(Self::$wait,)*)*];
            const TEXTS: &[(&str, &str, &str)] = &[
                $(("LWLock", [$($latch_name,)? stringify!($latch)][0], $guards),)*
                $($(($class, [$($name,)? stringify!($wait)][0], $about),)*)*
            ];
        }
    };
}

waits! {
    latches {
        BufferContent: "A page in the buffer pool.",
        BufferMapping: "A part of the map from pages to buffers.",
        BufferFreeList: "The list of buffers that hold no page.",
        Extension = "RelationExtension": "The right to add a page to a table or an index.",
        FileRegistry: "The list of the files of tables and indexes.",
        UniqueKey: "The right to test and insert a key of a unique index.",
        WalInsert = "WALInsert": "A WAL insertion lock, or the end of a copy under one.",
        WalInsertWaitList = "WALInsertWaitList": "A WAL insertion lock's progress, with wal_insert_progress = locked.",
        WalFlusher = "WALWrite": "The right to write and sync the WAL.",
        WalSegments = "WALSegmentCreate": "The right to add or recycle a WAL file.",
        CommitGroup: "The right to lead a commit group.",
        CommitStatus: "Commits that are setting their own status in the commit log.",
        XidGen: "The next transaction ID or OID.",
        KeptCommits: "The commit order of transactions that old snapshots need.",
        XactSlru = "XactSLRU": "A bank of the commit log's cache.",
        XactBuffer: "The right to read or write a page of the commit log.",
        ProcArray: "The right to take a session slot.",
        SessionDetails: "A session's cancel key, or its name and address.",
        LockManager: "The locks that are held, and their queues.",
        Serializable = "SerializableXactHash": "The read locks and conflicts of serializable transactions.",
        TwoPhaseState: "The list of prepared transactions.",
        CatalogChanges: "The list of recently changed catalog objects.",
        NotifyQueue: "The notifications on their way between backends.",
        CheckpointStart: "Keeps the start of a checkpoint apart from the cutting of files.",
        StatisticsReset: "The right to set counters back.",
    }
    "Lock" {
        Relation = "relation": "A lock on a table, an index or a sequence.",
        Extend = "extend": "The right to add a page to a table, with extension_lock = lock_manager.",
        Object = "object": "A lock on another catalog object, or on a new name.",
        Advisory = "advisory": "An advisory lock.",
        TransactionId = "transactionid": "The end of the transaction that has written or locked a row.",
        Tuple = "tuple": "A turn at a row, behind other waiters.",
        VirtualXid = "virtualxid": "The end of a transaction that uses a table.",
    }
    "IPC" {
        XactGroupUpdate: "The commit group's leader, until it has set the commit log.",
        ProcarrayGroupUpdate: "The commit group's leader, until it has cleared the proc array.",
        WalFlush: "A flush of the WAL that a reply or a commit depends on.",
        SafeSnapshot: "A snapshot for a READ ONLY DEFERRABLE transaction.",
        CheckpointDone: "The end of a checkpoint.",
        BackendTermination: "The end of another session.",
        CleanBuffer: "The checkpointer, to write a buffer that can then be reused.",
        NotifyQueueRoom: "Other backends, to take their notifications.",
        SnapshotPublication: "Another process, to finish publishing a snapshot or a commit.",
        SessionStatus: "Another session, to finish publishing what it does.",
        XactUnpin: "A commit group, to let go of a page of the commit log.",
    }
    "BufferPin" {
        BufferPin: "Another process, to let go of a buffer.",
    }
    "IO" {
        DataFileRead: "A read of a table or an index.",
        DataFileWrite: "A write of tables and indexes, by way of the double-write area.",
        DataFileSync: "A sync of tables and indexes.",
        DataFileExtend: "Disk space for a table or an index.",
        DataFileTruncate: "The cutting or removal of a table's or an index's file.",
        SlruRead: "A read of the commit log.",
        SlruWrite: "A write and sync of the commit log.",
        WalWrite: "A write of the WAL.",
        WalSync: "A sync of the WAL.",
        WalInitWrite: "The filling of a new WAL file.",
        WalRecycle: "The recycling of old WAL files.",
        ControlFileSyncUpdate: "A write and sync of the control file.",
        FileRead: "A read of another file.",
        FileWrite: "A write of another file.",
        FileSync: "A sync of another file.",
        BuffileRead: "A read of a temporary file.",
        BuffileWrite: "A write of a temporary file.",
    }
    "Client" {
        ClientRead: "A message from the client.",
        ClientWrite: "The client, to take what is sent to it.",
    }
    "Timeout" {
        PgSleep: "The end of pg_sleep.",
        CheckpointWriteDelay: "The time for a checkpoint's next batch of pages.",
        CheckpointRetry: "The time to try a failed checkpoint again.",
    }
    "Activity" {
        AutovacuumMain: "The next round of the automatic vacuum.",
        CheckpointerMain: "Work for the checkpointer.",
        WalWriterMain: "Work for the WAL writer.",
    }
}

thread_local! {
    /// The word of whoever is running.
    static SHOWN_IN: Cell<Option<&'static Counter>> = const { Cell::new(None) };
}

/// Has waits shown in `word` from now on, and returns the word that served before.
#[inline]
pub fn show_waits_in(word: Option<&'static Counter>) -> Option<&'static Counter> {
    SHOWN_IN.replace(word)
}

impl Wait {
    pub fn class(self) -> &'static str {
        Self::TEXTS[self as usize].0
    }

    pub fn name(self) -> &'static str {
        Self::TEXTS[self as usize].1
    }

    pub fn description(self) -> &'static str {
        Self::TEXTS[self as usize].2
    }

    #[inline]
    pub fn encode(wait: Option<Self>) -> u64 {
        wait.map_or(0, |wait| wait as u64 + 1)
    }

    pub fn decode(word: u64) -> Option<Self> {
        Self::ALL.get((word as usize).checked_sub(1)?).copied()
    }

    /// Shows this wait until the result is dropped. One for a latch is counted and timed too.
    pub fn begin(self) -> Waiting {
        let shown = SHOWN_IN.get().map(|word| (word, word.get()));
        shown.inspect(|(word, _)| word.set(Self::encode(Some(self))));
        let is_latch = (self as usize) < Self::LATCHES.len();
        Waiting { shown, timed: is_latch.then(|| (self, host::now())) }
    }

    /// For a step that its caller may have given a more telling name.
    pub fn begin_unless_named(self) -> Option<Waiting> {
        SHOWN_IN.get().filter(|word| word.get() == 0).map(|_| self.begin())
    }

    pub fn during<T>(self, wait: impl FnOnce() -> T) -> T {
        let _waiting = self.begin();
        wait()
    }

    /// Blocks the process.
    pub fn sleep(self, time: Duration) {
        self.during(|| host::sleep(time));
    }
}

#[must_use]
pub struct Waiting {
    /// The word, and what it held before.
    shown: Option<(&'static Counter, u64)>,
    timed: Option<(Wait, Instant)>,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.shown.inspect(|(word, before)| word.set(*before));
        self.timed.inspect(|&(latch, start)| counters::blocked(latch, host::now() - start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::counters::{Counters, Totals};
    use crate::{Latch, Segment};

    #[test]
    fn a_block_on_a_latch_is_shown_while_it_lasts_and_counted_afterwards() {
        let mut segment = Segment::new(1 << 16).unwrap();
        let (word, sets): (&Counter, &[Counters]) = (segment.shared(), segment.shared_slice(2));
        let latch: &Latch<(), latches::XactSlru> = segment.shared();
        counters::count_in(Some(&sets[0]));
        let held = latch.exclusive();
        let waiter = std::thread::spawn(move || {
            show_waits_in(Some(word));
            counters::count_in(Some(&sets[1]));
            Wait::SlruRead.during(|| {
                drop(latch.shared());
                Wait::decode(word.get())
            })
        });
        while Wait::decode(word.get()) != Some(Wait::XactSlru) {
            std::thread::yield_now();
        }
        drop(held);
        assert_eq!(waiter.join().unwrap(), Some(Wait::SlruRead));
        assert_eq!(Wait::decode(word.get()), None);
        let counts = || Totals(sets).latch(Wait::XactSlru);
        assert_eq!((counts().acquisitions, counts().blocks), (2, 1));
        Totals(sets).reset_latches();
        assert_eq!((counts().acquisitions, counts().blocks, counts().time), (0, 0, Duration::ZERO));
    }
}
