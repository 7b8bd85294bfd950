//! The system relations that count work: of the server, and on each database, table and index.

use std::time::Duration;

use cohort_storage::counters::{Histogram, Stat};
use cohort_storage::{Count, Group, Moment, Wait};
use cohort_types::{Type, Value, text};
use cohort_wire::Result;

use super::relation::Source::Live;
use super::relation::{Output, Relation, relation};
use crate::catalog::Namespace;

pub(super) const RELATIONS: &[Relation] = &[
    relation(12_001, "cohort_counters", Live(cohort_counters), "name:text value:int8"),
    relation(
        12_201,
        "cohort_latches",
        Live(cohort_latches),
        "name:text acquisitions blocks:int8 wait_time:float8",
    ),
    relation(12_202, "cohort_commit_groups", Live(cohort_commit_groups), "size_from size_to count:int8"),
    relation(12_203, "cohort_flushes", Live(cohort_flushes), "bytes_from bytes_to count:int8"),
    relation(12_204, "pg_stat_wal", Live(pg_stat_wal), PG_STAT_WAL),
    relation(12_205, "pg_stat_slru", Live(pg_stat_slru), PG_STAT_SLRU),
    relation(12_206, "pg_stat_checkpointer", Live(pg_stat_checkpointer), PG_STAT_CHECKPOINTER),
    relation(12_207, "pg_stat_database", Live(pg_stat_database), PG_STAT_DATABASE),
    relation(12_208, "pg_stat_all_tables", Live(pg_stat_tables), PG_STAT_TABLES),
    relation(12_013, "pg_stat_user_tables", Live(pg_stat_tables), PG_STAT_TABLES),
    relation(12_209, "pg_stat_all_indexes", Live(pg_stat_indexes), PG_STAT_INDEXES),
    relation(12_016, "pg_stat_user_indexes", Live(pg_stat_indexes), PG_STAT_INDEXES),
    relation(12_017, "pg_statio_all_tables", Live(pg_statio_tables), PG_STATIO_TABLES),
    relation(12_018, "pg_statio_user_tables", Live(pg_statio_tables), PG_STATIO_TABLES),
];

fn milliseconds(time: Duration) -> Value {
    Value::from(time.as_micros() as f64 / 1e3)
}

fn cohort_counters(out: &mut Output) -> Result<()> {
    for (name, value) in out.session.txn.engine().counters() {
        row! { out; name: name, value: value }
    }
    Ok(())
}

fn cohort_latches(out: &mut Output) -> Result<()> {
    for &latch in Wait::LATCHES {
        let totals = out.session.txn.engine().totals().latch(latch);
        row! { out; name: latch.name(), acquisitions: totals.acquisitions, blocks: totals.blocks,
        wait_time: milliseconds(totals.time) }
    }
    Ok(())
}

/// From the first bucket that has a count to the last.
fn buckets(out: &Output, histogram: Histogram) -> Vec<(u64, u64, u64)> {
    let all = out.session.txn.engine().totals().histogram(histogram);
    let mut buckets: Vec<_> = all.skip_while(|bucket| bucket.2 == 0).collect();
    while buckets.pop_if(|bucket| bucket.2 == 0).is_some() {}
    buckets
}

fn cohort_commit_groups(out: &mut Output) -> Result<()> {
    for (from, to, count) in buckets(out, Histogram::CommitGroupMembers) {
        row! { out; size_from: from, size_to: to, count: count }
    }
    Ok(())
}

fn cohort_flushes(out: &mut Output) -> Result<()> {
    for (from, to, count) in buckets(out, Histogram::FlushBytes) {
        row! { out; bytes_from: from, bytes_to: to, count: count }
    }
    Ok(())
}

const PG_STAT_WAL: &str =
    "wal_records wal_fpi=0:int8 wal_bytes:numeric wal_buffers_full:int8 stats_reset:timestamptz";

fn pg_stat_wal(out: &mut Output) -> Result<()> {
    let engine = out.session.txn.engine();
    let stat = |stat| engine.totals().stat(stat);
    row! { out; wal_records: stat(Stat::WalRecords),
    wal_bytes: text::parse(Type::NUMERIC, &stat(Stat::WalBytes).to_string(), out.session)?,
    wal_buffers_full: stat(Stat::WalBuffersFull), stats_reset: engine.reset_at(Group::Wal) }
    Ok(())
}

const PG_STAT_SLRU: &str = "name:text blks_zeroed blks_hit blks_read blks_written blks_exists=0 flushes \
     truncates:int8 stats_reset:timestamptz";

fn pg_stat_slru(out: &mut Output) -> Result<()> {
    let engine = out.session.txn.engine();
    let stat = |stat| engine.totals().stat(stat);
    row! { out; name: "transaction", blks_zeroed: stat(Stat::ClogZeroed), blks_hit: stat(Stat::ClogHits),
    blks_read: stat(Stat::ClogReads), blks_written: stat(Stat::ClogWrites), flushes: stat(Stat::ClogFlushes),
    truncates: stat(Stat::ClogTruncations), stats_reset: engine.reset_at(Group::Clog) }
    Ok(())
}

const PG_STAT_CHECKPOINTER: &str = "num_timed num_requested num_done restartpoints_timed=0 restartpoints_req=0 \
     restartpoints_done=0:int8 write_time sync_time:float8 buffers_written slru_written:int8 \
     stats_reset:timestamptz";

fn pg_stat_checkpointer(out: &mut Output) -> Result<()> {
    let engine = out.session.txn.engine();
    let stat = |stat| engine.totals().stat(stat);
    let time = |micros| milliseconds(Duration::from_micros(stat(micros)));
    row! { out; num_timed: stat(Stat::CheckpointsTimed), num_requested: stat(Stat::CheckpointsRequested),
    num_done: stat(Stat::CheckpointsDone), write_time: time(Stat::CheckpointWriteMicros),
    sync_time: time(Stat::CheckpointSyncMicros), buffers_written: stat(Stat::CheckpointPages),
    slru_written: stat(Stat::CheckpointClogPages), stats_reset: engine.reset_at(Group::Checkpointer) }
    Ok(())
}

const PG_STAT_DATABASE: &str = "datid:oid datname:name numbackends:int4 xact_commit xact_rollback blks_read blks_hit \
     tup_returned tup_fetched tup_inserted tup_updated tup_deleted conflicts=0 temp_files temp_bytes deadlocks \
     checksum_failures:int8 checksum_last_failure:timestamptz blk_read_time=0 blk_write_time=0 session_time \
     active_time idle_in_transaction_time:float8 sessions sessions_abandoned sessions_fatal sessions_killed \
     parallel_workers_to_launch=0 parallel_workers_launched=0:int8 stats_reset:timestamptz";

fn pg_stat_database(out: &mut Output) -> Result<()> {
    let engine = out.session.txn.engine();
    let all = engine.all_sums();
    for database in out.catalog.members(Namespace::Databases) {
        let (oid, sums) = (database.oid(), all.of(database.oid()));
        let count = |count| sums.get(count);
        row! { out; datid: oid, datname: database.name(), numbackends: engine.sessions_in(oid).len(),
        xact_commit: count(Count::Commits), xact_rollback: count(Count::Rollbacks),
        blks_read: count(Count::PageReads), blks_hit: count(Count::PageHits),
        tup_returned: count(Count::RowsScanned), tup_fetched: count(Count::RowsFetched),
        tup_inserted: count(Count::Inserted), tup_updated: count(Count::Updated),
        tup_deleted: count(Count::Deleted), temp_files: count(Count::TemporaryFiles),
        temp_bytes: count(Count::TemporaryBytes), deadlocks: count(Count::Deadlocks),
        checksum_failures: count(Count::ChecksumFailures),
        session_time: milliseconds(Duration::from_micros(count(Count::SessionMicros))),
        sessions: count(Count::Sessions), sessions_abandoned: count(Count::SessionsAbandoned),
        sessions_fatal: count(Count::SessionsFatal), sessions_killed: count(Count::SessionsKilled),
        stats_reset: sums.last(Moment::Reset) }
    }
    Ok(())
}

const PG_STAT_TABLES: &str = "relid:oid schemaname relname:name seq_scan:int8 last_seq_scan:timestamptz seq_tup_read idx_scan:int8 \
     last_idx_scan:timestamptz idx_tup_fetch n_tup_ins n_tup_upd n_tup_del n_tup_hot_upd n_tup_newpage_upd \
     n_live_tup n_dead_tup n_mod_since_analyze n_ins_since_vacuum:int8 last_vacuum last_autovacuum \
     last_analyze last_autoanalyze:timestamptz vacuum_count autovacuum_count analyze_count \
     autoanalyze_count=0:int8 total_vacuum_time total_autovacuum_time total_analyze_time=0 \
     total_autoanalyze_time=0:float8";

/// Only users' tables are stored, so there is nothing to count for the others.
fn pg_stat_tables(out: &mut Output) -> Result<()> {
    let engine = out.session.txn.engine();
    let all = engine.all_sums();
    for table in out.tables().filter(|table| table.is_stored()) {
        let (sums, (live, dead)) = (all.of(table.oid), table.heap().row_counts(engine, &all));
        let count = |count| sums.get(count);
        let indexes: Vec<_> = out.catalog.indexes(table.oid).iter().map(|index| all.of(index.oid)).collect();
        let of_indexes = |count| indexes.iter().map(|index| index.get(count)).reduce(|a, b| a + b);
        row! { out; relid: table.oid, schemaname: out.name(table.schema), relname: &table.name,
        seq_scan: count(Count::Scans), last_seq_scan: sums.last(Moment::Scan),
        seq_tup_read: count(Count::RowsScanned), idx_scan: of_indexes(Count::Scans),
        last_idx_scan: indexes.iter().filter_map(|index| index.last(Moment::Scan)).max(),
        idx_tup_fetch: of_indexes(Count::RowsScanned), n_tup_ins: count(Count::Inserted),
        n_tup_upd: count(Count::Updated), n_tup_del: count(Count::Deleted),
        n_tup_hot_upd: count(Count::HotUpdated), n_tup_newpage_upd: count(Count::MovedUpdated),
        n_live_tup: live, n_dead_tup: dead,
        n_mod_since_analyze: sums.changes().saturating_sub(count(Count::AnalyzedChanges)),
        n_ins_since_vacuum: count(Count::Inserted).saturating_sub(count(Count::VacuumedInserts)),
        last_vacuum: sums.last(Moment::Vacuum), last_autovacuum: sums.last(Moment::Autovacuum),
        last_analyze: sums.last(Moment::Analyze), vacuum_count: count(Count::Vacuums),
        autovacuum_count: count(Count::Autovacuums), analyze_count: count(Count::Analyzes),
        total_vacuum_time: milliseconds(Duration::from_micros(count(Count::VacuumMicros))),
        total_autovacuum_time: milliseconds(Duration::from_micros(count(Count::AutovacuumMicros))) }
    }
    Ok(())
}

const PG_STAT_INDEXES: &str = "relid indexrelid:oid schemaname relname indexrelname:name idx_scan:int8 \
     last_idx_scan:timestamptz idx_tup_read idx_tup_fetch:int8";

fn pg_stat_indexes(out: &mut Output) -> Result<()> {
    let all = out.session.txn.engine().all_sums();
    for table in out.tables() {
        for index in out.catalog.indexes(table.oid) {
            let sums = all.of(index.oid);
            row! { out; relid: table.oid, indexrelid: index.oid, schemaname: out.name(table.schema),
            relname: &table.name, indexrelname: &index.name, idx_scan: sums.get(Count::Scans),
            last_idx_scan: sums.last(Moment::Scan), idx_tup_read: sums.get(Count::RowsScanned),
            idx_tup_fetch: sums.get(Count::RowsScanned) }
        }
    }
    Ok(())
}

const PG_STATIO_TABLES: &str = "relid:oid schemaname relname:name heap_blks_read heap_blks_hit idx_blks_read \
     idx_blks_hit toast_blks_read toast_blks_hit tidx_blks_read tidx_blks_hit:int8";

/// Only users' tables have pages to read.
fn pg_statio_tables(out: &mut Output) -> Result<()> {
    for table in out.tables().filter(|table| table.is_stored()) {
        row! { out; relid: table.oid, schemaname: out.name(table.schema), relname: &table.name }
    }
    Ok(())
}
