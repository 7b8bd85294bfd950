//! The experiments. Each runs one mechanism of the engine on and off, under the load that it was made for.

pub struct Experiment {
    pub name: &'static str,
    pub title: &'static str,
    /// Workloads and options, as `run` takes them.
    pub load: &'static str,
    /// The label and the settings of each. Ratios are relative to the first.
    pub variants: &'static [(&'static str, &'static str)],
    /// For all variants.
    pub settings: &'static str,
    /// Run on each new server.
    pub first_sql: &'static str,
    /// For each trial, so that the whole takes about a minute and a half.
    pub seconds: f64,
    /// Those that explain the result. A latch's begin with its name.
    pub counters: &'static [&'static str],
}

const PLAIN: Experiment = Experiment {
    name: "",
    title: "",
    load: "",
    variants: &[],
    settings: "",
    first_sql: "",
    seconds: 1.5,
    counters: &[],
};

pub const ALL: &[Experiment] = &[
    Experiment {
        name: "clog-groups",
        title: "Setting the commit log in groups",
        // Without the wait for the disk, committers meet at the commit log as often as they can.
        load: "savepoints --synchronous-commit off --clients 8,128",
        variants: &[
            ("grouped", "clog_update=grouped"),
            ("each locks for itself", "clog_update=locked"),
            ("compare-and-swap", "clog_update=compare_and_swap"),
        ],
        counters: &["commit_groups", "CommitGroup_blocks", "XactSLRU_acquisitions", "XactSLRU_blocks"],
        ..PLAIN
    },
    Experiment {
        name: "clog-buffers",
        title: "The size of the commit log's cache",
        load: "unhinted --scale 1 --clients 64",
        variants: &[
            ("512 buffers", "transaction_buffers=512"),
            ("128 buffers", "transaction_buffers=128"),
            ("32 buffers", "transaction_buffers=32"),
            ("4 buffers", "transaction_buffers=4"),
        ],
        seconds: 2.0,
        counters: &["clog_reads", "XactSLRU_acquisitions", "XactSLRU_blocks", "XactBuffer_blocks"],
        ..PLAIN
    },
    Experiment {
        name: "wal-insertion-locks",
        title: "Publishing the progress of a WAL insertion",
        load: "wal-message --message-bytes 256,4096 --clients 768",
        variants: &[("atomic", "wal_insert_progress=atomic"), ("under a lock", "wal_insert_progress=locked")],
        counters: &[
            "WALInsert_blocks",
            "WALInsertWaitList_acquisitions",
            "WALInsertWaitList_blocks",
            "wal_flushes",
        ],
        ..PLAIN
    },
    Experiment {
        name: "wal-segments",
        title: "Preparing WAL segments",
        load: "wal-message --message-bytes 8192 --clients 4",
        variants: &[
            ("zero-filled, recycled", "wal_init_zero=on wal_recycle=on"),
            ("zero-filled, new", "wal_init_zero=on wal_recycle=off"),
            ("fallocate, recycled", "wal_init_zero=off wal_recycle=on"),
            ("fallocate, new", "wal_init_zero=off wal_recycle=off"),
        ],
        // Only checkpoints recycle. These make them frequent, and give the run old segments from its start.
        settings: "max_wal_size=64MB",
        first_sql: "SELECT pg_logical_emit_message(false, 'filler', repeat('x', 16384))
                    FROM generate_series(1, 6000); CHECKPOINT",
        seconds: 2.5,
        counters: &["wal_segments_created", "wal_segments_recycled", "wal_flushes", "wal_flush_micros"],
    },
    Experiment {
        name: "extension-lock",
        title: "The lock that extends a table",
        load: "copy --tables 1,2000 --clients 32",
        variants: &[
            ("light lock, in bulk", "extension_lock=light"),
            ("lock manager, a page at a time", "extension_lock=lock_manager"),
        ],
        counters: &[
            "pages_added",
            "file_extensions",
            "extension_lock_waits",
            "RelationExtension_blocks",
            "LockManager_acquisitions",
        ],
        ..PLAIN
    },
    Experiment {
        name: "hot",
        title: "Heap-only updates",
        load: "tpcb --scale 10 --clients 32",
        variants: &[
            ("on", "hot_updates=on"),
            ("off", "hot_updates=off"),
            ("on, without the prune hint", "hot_updates=without_prune_hint"),
        ],
        seconds: 2.5,
        counters: &[
            "hot_updates",
            "non_hot_updates",
            "prune_attempts",
            "prune_successes",
            "pages_added",
            "wal_bytes",
        ],
        ..PLAIN
    },
    Experiment {
        name: "early-lock-release",
        title: "Releasing locks before the WAL is flushed",
        load: "hot-row,tpcb --scale 1 --clients 32",
        variants: &[
            ("early release", "early_lock_release=on"),
            ("after the flush", "early_lock_release=off"),
        ],
        seconds: 2.5,
        counters: &["wal_flushes", "row_lock_waits"],
        ..PLAIN
    },
];
