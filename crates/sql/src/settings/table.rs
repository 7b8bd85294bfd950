//! Every setting that Cohort knows. A new one is an entry here and a row in docs/settings.md.

use super::definition::Context::{Internal, Postmaster, Sighup, Superuser, User};
use super::definition::{Definition, inert, setting};
use super::value::Kind::{Bool, Enum, Integer, List, Names, Real, Text};
use super::value::Unit::{Bytes, Count, Kilobytes, Megabytes, Milliseconds, Pages, Seconds};

const MAX: i64 = i32::MAX as i64;
pub const MAX_BACKENDS: i64 = 60;
const ISOLATION_LEVELS: &[&str] = &["serializable", "repeatable read", "read committed", "read uncommitted"];
const MESSAGE_LEVELS: &[&str] =
    &["debug5", "debug4", "debug3", "debug2", "debug1", "log", "info", "notice", "warning", "error"];
const LOG_LEVELS: &[&str] = &[
    "debug5", "debug4", "debug3", "debug2", "debug1", "info", "notice", "warning", "error", "log", "fatal",
    "panic",
];

macro_rules! settings {
    ($($id:ident: $definition:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Id { $($id),* }

        impl Id {
            pub const ALL: &[Self] = &[$(Self::$id),*];

            pub fn definition(self) -> &'static Definition {
                const DEFINITIONS: &[Definition] = &[$($definition),*];
                &DEFINITIONS[self as usize]
            }
        }
    };
}

settings! {
    // Connections
    ListenAddresses: setting("listen_addresses", Postmaster, List, "localhost")
        .about("Addresses to listen on for TCP. * means all of them."),
    Port: setting("port", Postmaster, Integer(Count, 1, 65535), "5454")
        .about("The TCP port, which also names the Unix socket."),
    UnixSocketDirectories: setting("unix_socket_directories", Postmaster, List, ".")
        .restricted()
        .about("Where to put Unix sockets, relative to the data folder."),
    MaxConnections: setting("max_connections", Postmaster, Integer(Count, 1, 65535), "4096")
        .about("The most sessions at one time."),
    Backends: setting("backends", Postmaster, Integer(Count, 1, MAX_BACKENDS), "1")
        .about("How many processes serve sessions."),
    AuthenticationTimeout: setting("authentication_timeout", Sighup, Integer(Seconds, 1, 600), "1min")
        .about("How long a client may take to log in."),

    // TLS
    Ssl: setting("ssl", Sighup, Bool, "on")
        .about("Whether the server offers TLS."),
    RequireSsl: setting("require_ssl", Sighup, Enum(&["remote", "on", "off"]), "remote")
        .about("Which TCP clients must use TLS: those from beyond loopback, all, or none."),
    SslCertFile: setting("ssl_cert_file", Sighup, Text, "server.crt")
        .about("The server's certificate chain, relative to the data folder."),
    SslKeyFile: setting("ssl_key_file", Sighup, Text, "server.key")
        .about("The server's private key, relative to the data folder."),
    SslMinProtocolVersion: setting("ssl_min_protocol_version", Sighup, Enum(&["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]), "TLSv1.2")
        .only(&["TLSv1.2", "TLSv1.3"])
        .restricted()
        .about("The oldest version of TLS that a client may use."),
    SslPassphraseCommand: setting("ssl_passphrase_command", Sighup, Text, "")
        .restricted()
        .about("A shell command that prints the private key's passphrase."),
    SslPassphraseCommandSupportsReload: setting("ssl_passphrase_command_supports_reload", Sighup, Bool, "off")
        .about("Whether that command is also run at a reload."),

    // Memory
    SharedBuffers: setting("shared_buffers", Postmaster, Integer(Pages, 256, MAX / 2), "128MB")
        .about("The size of the buffer pool."),
    TransactionBuffers: setting("transaction_buffers", Postmaster, Integer(Pages, 0, 131_072), "0")
        .about("The size of the commit log's cache. 0 derives it from shared_buffers."),
    WorkMem: setting("work_mem", User, Integer(Kilobytes, 64, MAX), "4MB")
        .about("Memory for one sort or hash table of a query."),
    MaintenanceWorkMem: setting("maintenance_work_mem", User, Integer(Kilobytes, 64, MAX), "64MB")
        .about("Memory for building an index."),
    MaxSessionMemory: setting("max_session_memory", Postmaster, Integer(Megabytes, 8, MAX), "2GB")
        .about("The most memory that one session may hold."),
    MaxTotalSessionMemory: setting("max_total_session_memory", Postmaster, Integer(Megabytes, 8, MAX), "4GB")
        .about("The most memory that all sessions together may hold."),
    TempFileLimit: setting("temp_file_limit", Superuser, Integer(Kilobytes, -1, MAX), "-1")
        .about("The most that one session's temporary files may hold. -1 means no limit."),

    // Durability and maintenance
    SynchronousCommit: setting("synchronous_commit", User,
        Enum(&["local", "remote_write", "remote_apply", "on", "off"]), "on")
        .about("With off, a commit is acknowledged before it is on disk."),
    Fsync: setting("fsync", Sighup, Bool, "on")
        .only(&["on"])
        .about("Whether writes are forced to disk."),
    WalBuffers: setting("wal_buffers", Postmaster, Integer(Pages, -1, 262_143), "16MB")
        .about("The size of the WAL's ring in memory. -1 means the default."),
    WalSegmentSize: setting("wal_segment_size", Postmaster, Integer(Bytes, 1 << 20, 1 << 30), "16MB")
        .about("The size of a WAL file, a power of two. It is fixed when the folder is created."),
    WalWriterDelay: setting("wal_writer_delay", Sighup, Integer(Milliseconds, 1, 10_000), "200ms")
        .about("How long WAL that nobody waits for may stay unflushed."),
    MaxWalSize: setting("max_wal_size", Sighup, Integer(Megabytes, 2, MAX), "4GB")
        .about("How much WAL may build up between checkpoints."),
    CheckpointTimeout: setting("checkpoint_timeout", Sighup, Integer(Seconds, 1, 86_400), "5min")
        .about("The longest time between checkpoints."),
    Autovacuum: setting("autovacuum", Sighup, Bool, "on")
        .about("Whether tables are vacuumed automatically."),
    MaxPreparedTransactions: setting("max_prepared_transactions", Postmaster, Integer(Count, 0, 65535), "0")
        .about("The most prepared transactions at one time."),
    ClusterKeyCommand: setting("cluster_key_command", Postmaster, Text, "")
        .restricted()
        .about("A shell command that prints the key of an encrypted folder."),
    FirstXid: setting("first_xid", Postmaster, Integer(Count, 0, 1 << 47), "0")
        .about("For developers: a floor for the next transaction ID."),

    // Experiments
    ClogUpdate: setting("clog_update", Postmaster, Enum(&["grouped", "locked", "compare_and_swap"]), "grouped")
        .about("Who sets a commit's status in the commit log, and how."),
    WalInsertProgress: setting("wal_insert_progress", Postmaster, Enum(&["atomic", "locked"]), "atomic")
        .about("How a WAL insertion lock's progress is read and written."),
    WalInitZero: setting("wal_init_zero", Postmaster, Bool, "on")
        .about("Whether a new WAL file is filled with zeros before its first use."),
    WalRecycle: setting("wal_recycle", Postmaster, Bool, "on")
        .about("Whether old WAL files are renamed and used again."),
    ExtensionLock: setting("extension_lock", Postmaster, Enum(&["light", "lock_manager"]), "light")
        .about("What a session holds to add a page to a table."),
    HotUpdates: setting("hot_updates", Postmaster, Enum(&["on", "off", "without_prune_hint"]), "on")
        .about("Whether an update that changes no indexed column may leave the indexes alone."),
    EarlyLockRelease: setting("early_lock_release", Postmaster, Bool, "on")
        .about("Whether a commit releases its locks before its flush."),

    // Transactions
    DefaultTransactionIsolation: setting("default_transaction_isolation", User,
        Enum(ISOLATION_LEVELS), "read committed")
        .about("The isolation level of new transactions."),
    DefaultTransactionReadOnly: setting("default_transaction_read_only", User, Bool, "off")
        .reported()
        .about("Whether new transactions are read-only."),
    DefaultTransactionDeferrable: setting("default_transaction_deferrable", User, Bool, "off")
        .about("Whether new transactions are deferrable."),
    TransactionIsolation: setting("transaction_isolation", User, Enum(ISOLATION_LEVELS), "read committed")
        .about("The isolation level of this transaction."),
    TransactionReadOnly: setting("transaction_read_only", User, Bool, "off")
        .about("Whether this transaction is read-only."),
    TransactionDeferrable: setting("transaction_deferrable", User, Bool, "off")
        .about("Whether this transaction is deferrable."),
    SessionReplicationRole: setting("session_replication_role", Superuser,
        Enum(&["origin", "replica", "local"]), "origin")
        .about("With replica, foreign keys are neither checked nor acted on."),

    // Timeouts
    StatementTimeout: setting("statement_timeout", User, Integer(Milliseconds, 0, MAX), "0")
        .about("Cancels a statement that runs for longer."),
    LockTimeout: setting("lock_timeout", User, Integer(Milliseconds, 0, MAX), "0")
        .about("Cancels a statement that waits longer for one lock."),
    TransactionTimeout: setting("transaction_timeout", User, Integer(Milliseconds, 0, MAX), "0")
        .about("Ends a session whose transaction lasts longer."),
    IdleInTransactionSessionTimeout: setting("idle_in_transaction_session_timeout", User,
        Integer(Milliseconds, 0, MAX), "0")
        .about("Ends a session that is idle for longer in a transaction."),
    IdleSessionTimeout: setting("idle_session_timeout", User, Integer(Milliseconds, 0, MAX), "0")
        .about("Ends a session that is idle for longer outside a transaction."),
    DeadlockTimeout: setting("deadlock_timeout", Superuser, Integer(Milliseconds, 1, MAX), "1s")
        .about("How long a lock wait lasts before a check for deadlock."),

    // Logs and monitoring
    LogDestination: setting("log_destination", Postmaster, Enum(&["stderr", "jsonlog"]), "stderr")
        .about("The format of the log on standard error: text or JSON."),
    LogMinDurationStatement: setting("log_min_duration_statement", Superuser,
        Integer(Milliseconds, -1, MAX), "-1")
        .about("Logs each statement that runs for at least this long. -1 means none."),
    LogStatement: setting("log_statement", Superuser, Enum(&["none", "ddl", "mod", "all"]), "none")
        .about("Which statements are logged before they run."),
    LogMinErrorStatement: setting("log_min_error_statement", Superuser, Enum(LOG_LEVELS), "error")
        .about("Above error, an error is logged without its statement."),
    LogLockWaits: setting("log_lock_waits", Superuser, Bool, "off")
        .about("Logs each wait for a lock that outlasts deadlock_timeout."),
    LogCheckpoints: setting("log_checkpoints", Sighup, Bool, "on")
        .about("Logs the start and the end of each checkpoint."),
    LogConnections: setting("log_connections", Sighup, Bool, "off")
        .about("Logs the start of each session."),
    LogDisconnections: setting("log_disconnections", Sighup, Bool, "off")
        .about("Logs the end of each session."),
    TrackActivityQuerySize: setting("track_activity_query_size", Postmaster, Integer(Bytes, 100, 1 << 20), "1kB")
        .about("The room for each session's query text in pg_stat_activity."),
    MetricsPort: setting("metrics_port", Postmaster, Integer(Count, 0, 65535), "0")
        .about("The TCP port of the Prometheus endpoint. 0 means none."),
    MetricsAddress: setting("metrics_address", Postmaster, Text, "127.0.0.1")
        .about("The address that the Prometheus endpoint listens on."),

    // The session
    ApplicationName: setting("application_name", User, Text, "")
        .reported()
        .about("A name that the client gives itself."),
    SearchPath: setting("search_path", User, Names, r#""$user", public"#)
        .reported()
        .about("The schemas in which unqualified names are looked up."),
    Role: setting("role", User, Text, "none")
        .about("The role that the session acts as. With none, it is the session's own."),
    SessionAuthorization: setting("session_authorization", User, Text, "")
        .reported()
        .about("The session's own role."),
    ClientMinMessages: setting("client_min_messages", User, Enum(MESSAGE_LEVELS), "notice")
        .about("The least severe messages that the client is sent."),
    ClientEncoding: setting("client_encoding", User, Text, "UTF8")
        .only(&["UTF8", "SQL_ASCII"])
        .reported()
        .about("The client's character set."),
    DateStyle: setting("DateStyle", User, List, "ISO, MDY")
        .reported()
        .about("How dates are shown, and the order of their fields in input."),
    TimeZone: setting("TimeZone", User, Text, "UTC")
        .reported()
        .about("The zone in which timestamps are read and shown."),
    IntervalStyle: setting("IntervalStyle", User,
        Enum(&["postgres", "postgres_verbose", "sql_standard", "iso_8601"]), "postgres")
        .only(&["postgres", "iso_8601"])
        .reported()
        .about("How intervals are shown."),
    ExtraFloatDigits: setting("extra_float_digits", User, Integer(Count, -15, 3), "1")
        .about("Above 0, floats are shown exactly. Otherwise they are rounded."),
    ByteaOutput: setting("bytea_output", User, Enum(&["escape", "hex"]), "hex")
        .about("How bytea is shown."),
    StandardConformingStrings: setting("standard_conforming_strings", User, Bool, "on")
        .only(&["on"])
        .reported()
        .about("Whether a backslash in a plain string is an ordinary character."),
    ArrayNulls: setting("array_nulls", User, Bool, "on")
        .only(&["on"])
        .about("Whether NULL in an array's text is a null."),
    TransformNullEquals: setting("transform_null_equals", User, Bool, "off")
        .only(&["off"])
        .about("Whether = NULL means IS NULL."),
    QuoteAllIdentifiers: setting("quote_all_identifiers", User, Bool, "off")
        .about("Whether the definitions that catalog functions give quote every name."),
    DefaultTablespace: setting("default_tablespace", User, Text, "")
        .only(&["", "pg_default"])
        .about("Where new tables go."),
    DefaultTableAccessMethod: setting("default_table_access_method", User, Text, "heap")
        .only(&["heap"])
        .about("How new tables are stored."),
    DefaultWithOids: setting("default_with_oids", User, Bool, "off")
        .only(&["off"])
        .about("Whether new tables have an OID column."),
    PasswordEncryption: setting("password_encryption", User, Enum(&["md5", "scram-sha-256"]), "scram-sha-256")
        .only(&["scram-sha-256"])
        .about("How passwords are stored."),
    LcMessages: setting("lc_messages", Superuser, Text, "C")
        .only(&["C", "POSIX", "C.UTF-8", "en_US.UTF-8"])
        .about("The locale for messages."),
    LcMonetary: setting("lc_monetary", User, Text, "C")
        .only(&["C", "POSIX", "C.UTF-8"])
        .about("The locale for money."),
    LcNumeric: setting("lc_numeric", User, Text, "C")
        .only(&["C", "POSIX", "C.UTF-8", "en_US.UTF-8"])
        .about("The locale for numbers."),
    LcTime: setting("lc_time", User, Text, "C")
        .only(&["C", "POSIX", "C.UTF-8", "en_US.UTF-8"])
        .about("The locale for dates and times."),

    // Facts about the server
    ServerVersion: setting("server_version", Internal, Text, "18.0")
        .reported()
        .about("The PostgreSQL version whose behaviour Cohort follows."),
    ServerVersionNum: setting("server_version_num", Internal, Integer(Count, 180_000, 180_000), "180000")
        .about("The same version as a number."),
    ServerEncoding: setting("server_encoding", Internal, Text, "UTF8")
        .reported()
        .about("The character set of stored text."),
    IntegerDatetimes: setting("integer_datetimes", Internal, Bool, "on")
        .reported()
        .about("Whether times are stored as integers."),
    InHotStandby: setting("in_hot_standby", Internal, Bool, "off")
        .reported()
        .about("Whether this server is a standby."),
    IsSuperuser: setting("is_superuser", Internal, Bool, "off")
        .reported()
        .about("Whether the session's role is a superuser."),
    ScramIterations: setting("scram_iterations", Internal, Integer(Count, 4096, 4096), "4096")
        .reported()
        .about("The rounds of hashing in a new password verifier."),
    BlockSize: setting("block_size", Internal, Integer(Count, 8192, 8192), "8192")
        .about("The size of a page in bytes."),
    DataChecksums: setting("data_checksums", Internal, Bool, "on")
        .about("Whether pages carry checksums."),
    MaxIdentifierLength: setting("max_identifier_length", Internal, Integer(Count, 63, 63), "63")
        .about("The longest name in bytes."),
    MaxIndexKeys: setting("max_index_keys", Internal, Integer(Count, 32, 32), "32")
        .about("The most columns in an index."),
    MaxFunctionArgs: setting("max_function_args", Internal, Integer(Count, 100, 100), "100")
        .about("The most arguments in a call."),

    // Accepted without effect
    EnableBitmapscan: inert("enable_bitmapscan", Bool, "on"),
    EnableHashagg: inert("enable_hashagg", Bool, "on"),
    EnableHashjoin: inert("enable_hashjoin", Bool, "on"),
    EnableIncrementalSort: inert("enable_incremental_sort", Bool, "on"),
    EnableIndexonlyscan: inert("enable_indexonlyscan", Bool, "on"),
    EnableIndexscan: inert("enable_indexscan", Bool, "on"),
    EnableMaterial: inert("enable_material", Bool, "on"),
    EnableMemoize: inert("enable_memoize", Bool, "on"),
    EnableMergejoin: inert("enable_mergejoin", Bool, "on"),
    EnableNestloop: inert("enable_nestloop", Bool, "on"),
    EnableSeqscan: inert("enable_seqscan", Bool, "on"),
    EnableSort: inert("enable_sort", Bool, "on"),
    EnableTidscan: inert("enable_tidscan", Bool, "on"),
    SeqPageCost: inert("seq_page_cost", Real(0.0, f64::MAX), "1"),
    RandomPageCost: inert("random_page_cost", Real(0.0, f64::MAX), "4"),
    CpuTupleCost: inert("cpu_tuple_cost", Real(0.0, f64::MAX), "0.01"),
    CpuIndexTupleCost: inert("cpu_index_tuple_cost", Real(0.0, f64::MAX), "0.005"),
    CpuOperatorCost: inert("cpu_operator_cost", Real(0.0, f64::MAX), "0.0025"),
    ParallelSetupCost: inert("parallel_setup_cost", Real(0.0, f64::MAX), "1000"),
    ParallelTupleCost: inert("parallel_tuple_cost", Real(0.0, f64::MAX), "0.1"),
    CursorTupleFraction: inert("cursor_tuple_fraction", Real(0.0, 1.0), "0.1"),
    EffectiveCacheSize: inert("effective_cache_size", Integer(Pages, 1, MAX), "4GB"),
    DefaultStatisticsTarget: inert("default_statistics_target", Integer(Count, 1, 10_000), "100"),
    FromCollapseLimit: inert("from_collapse_limit", Integer(Count, 1, MAX), "8"),
    JoinCollapseLimit: inert("join_collapse_limit", Integer(Count, 1, MAX), "8"),
    Geqo: inert("geqo", Bool, "on"),
    Jit: inert("jit", Bool, "off"),
    PlanCacheMode:
        inert("plan_cache_mode", Enum(&["auto", "force_generic_plan", "force_custom_plan"]), "auto"),
    DebugParallelQuery: inert("debug_parallel_query", Enum(&["off", "on", "regress"]), "off"),
    MaxParallelWorkersPerGather: inert("max_parallel_workers_per_gather", Integer(Count, 0, 1024), "0"),
    MaxParallelMaintenanceWorkers: inert("max_parallel_maintenance_workers", Integer(Count, 0, 1024), "0"),
    MinParallelTableScanSize: inert("min_parallel_table_scan_size", Integer(Pages, 0, MAX / 3), "8MB"),
    MinParallelIndexScanSize: inert("min_parallel_index_scan_size", Integer(Pages, 0, MAX / 3), "512kB"),
    EnableAsyncAppend: inert("enable_async_append", Bool, "on"),
    EnableDistinctReordering: inert("enable_distinct_reordering", Bool, "on"),
    EnableGathermerge: inert("enable_gathermerge", Bool, "on"),
    EnableGroupByReordering: inert("enable_group_by_reordering", Bool, "on"),
    EnableParallelAppend: inert("enable_parallel_append", Bool, "on"),
    EnableParallelHash: inert("enable_parallel_hash", Bool, "on"),
    EnablePartitionPruning: inert("enable_partition_pruning", Bool, "on"),
    EnablePresortedAggregate: inert("enable_presorted_aggregate", Bool, "on"),
    EnableSelfJoinElimination: inert("enable_self_join_elimination", Bool, "on"),
    EnablePartitionwiseAggregate: inert("enable_partitionwise_aggregate", Bool, "off"),
    EnablePartitionwiseJoin: inert("enable_partitionwise_join", Bool, "off"),
    ConstraintExclusion: inert("constraint_exclusion", Enum(&["partition", "on", "off"]), "partition"),
    RecursiveWorktableFactor: inert("recursive_worktable_factor", Real(0.001, 1e6), "10"),
    HashMemMultiplier: inert("hash_mem_multiplier", Real(1.0, 1000.0), "2"),
    GeqoThreshold: inert("geqo_threshold", Integer(Count, 2, MAX), "12"),
    GeqoEffort: inert("geqo_effort", Integer(Count, 1, 10), "5"),
    GeqoPoolSize: inert("geqo_pool_size", Integer(Count, 0, MAX), "0"),
    GeqoGenerations: inert("geqo_generations", Integer(Count, 0, MAX), "0"),
    GeqoSelectionBias: inert("geqo_selection_bias", Real(1.5, 2.0), "2"),
    GeqoSeed: inert("geqo_seed", Real(0.0, 1.0), "0"),
    JitAboveCost: inert("jit_above_cost", Real(-1.0, f64::MAX), "100000"),
    JitInlineAboveCost: inert("jit_inline_above_cost", Real(-1.0, f64::MAX), "500000"),
    JitOptimizeAboveCost: inert("jit_optimize_above_cost", Real(-1.0, f64::MAX), "500000"),
    JitExpressions: inert("jit_expressions", Bool, "on"),
    JitTupleDeforming: inert("jit_tuple_deforming", Bool, "on"),
    MaxParallelWorkers: inert("max_parallel_workers", Integer(Count, 0, 1024), "0"),
    ParallelLeaderParticipation: inert("parallel_leader_participation", Bool, "on"),
    EffectiveIoConcurrency: inert("effective_io_concurrency", Integer(Count, 0, 1000), "16"),
    MaintenanceIoConcurrency: inert("maintenance_io_concurrency", Integer(Count, 0, 1000), "16"),
    VacuumFreezeMinAge: inert("vacuum_freeze_min_age", Integer(Count, 0, 1_000_000_000), "50000000"),
    VacuumFreezeTableAge: inert("vacuum_freeze_table_age", Integer(Count, 0, 2_000_000_000), "150000000"),
    VacuumFailsafeAge: inert("vacuum_failsafe_age", Integer(Count, 0, 2_100_000_000), "1600000000"),
    VacuumMultixactFreezeMinAge: inert("vacuum_multixact_freeze_min_age", Integer(Count, 0, 1_000_000_000), "5000000"),
    VacuumMultixactFreezeTableAge: inert("vacuum_multixact_freeze_table_age", Integer(Count, 0, 2_000_000_000), "150000000"),
    VacuumMultixactFailsafeAge: inert("vacuum_multixact_failsafe_age", Integer(Count, 0, 2_100_000_000), "1600000000"),
    VacuumCostDelay: inert("vacuum_cost_delay", Integer(Milliseconds, 0, 100), "0"),
    VacuumCostLimit: inert("vacuum_cost_limit", Integer(Count, 1, 10_000), "200"),
    VacuumCostPageHit: inert("vacuum_cost_page_hit", Integer(Count, 0, 10_000), "1"),
    VacuumCostPageMiss: inert("vacuum_cost_page_miss", Integer(Count, 0, 10_000), "2"),
    VacuumCostPageDirty: inert("vacuum_cost_page_dirty", Integer(Count, 0, 10_000), "20"),
    TraceNotify: inert("trace_notify", Bool, "off"),
    SynchronizeSeqscans: inert("synchronize_seqscans", Bool, "on"),
    TempBuffers: inert("temp_buffers", Integer(Pages, 100, MAX / 2), "8MB"),
    CheckFunctionBodies: inert("check_function_bodies", Bool, "on"),
    EscapeStringWarning: inert("escape_string_warning", Bool, "on"),
    RowSecurity: inert("row_security", Bool, "on"),
    Xmloption: inert("xmloption", Enum(&["content", "document"]), "content"),
    DefaultToastCompression: inert("default_toast_compression", Enum(&["pglz", "lz4"]), "pglz"),
    RestrictNonsystemRelationKind: inert("restrict_nonsystem_relation_kind", List, ""),
    Xmlbinary: inert("xmlbinary", Enum(&["base64", "hex"]), "base64"),
    DefaultTextSearchConfig: inert("default_text_search_config", Text, "pg_catalog.english"),
    TempTablespaces: inert("temp_tablespaces", Names, ""),
    LoCompatPrivileges: inert("lo_compat_privileges", Bool, "off"),
    TcpKeepalivesIdle: inert("tcp_keepalives_idle", Integer(Seconds, 0, MAX), "0"),
    TcpKeepalivesInterval: inert("tcp_keepalives_interval", Integer(Seconds, 0, MAX), "0"),
    TcpKeepalivesCount: inert("tcp_keepalives_count", Integer(Count, 0, MAX), "0"),
    TcpUserTimeout: inert("tcp_user_timeout", Integer(Milliseconds, 0, MAX), "0"),
    ClientConnectionCheckInterval:
        inert("client_connection_check_interval", Integer(Milliseconds, 0, MAX), "0"),
}
