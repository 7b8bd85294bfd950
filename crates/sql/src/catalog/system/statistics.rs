//! `pg_stats`, which shows what the planner's samples say. It has no common values or histograms.

use cohort_storage::{LockMode, LockTag, Scope};
use cohort_types::row;
use cohort_wire::Result;

use super::relation::{Output, Relation, Source, relation};
use crate::catalog::{Oid, Table};
use crate::engine_error::OrSql;
use crate::plan::sample;

pub(super) const RELATIONS: &[Relation] = &[relation(12_030, "pg_stats", Source::Live(pg_stats), PG_STATS)];

const PG_STATS: &str = "schemaname tablename attname:name inherited=f:bool null_frac:float4 avg_width:int4 \
     n_distinct:float4 most_common_vals:anyarray most_common_freqs:_float4 histogram_bounds:anyarray \
     correlation:float4 most_common_elems:anyarray most_common_elem_freqs elem_count_histogram:_float4 \
     range_length_histogram:anyarray range_empty_frac:float4 range_bounds_histogram:anyarray";

/// Past this share of the rows, `n_distinct` is given as a negative share.
const GROWING_SHARE: f64 = 0.1;

/// A table that DDL has locked is left out.
fn pg_stats(out: &mut Output) -> Result<()> {
    let (session, mode) = (out.session, LockMode::AccessShare);
    for table in
        out.tables().filter(|table| table.is_stored() && !session.catalog.is_others(table.kind, table.schema))
    {
        let tag = LockTag::Relation(table.oid);
        if session.txn.lock(tag, mode, Scope::Transaction, false).sql()? {
            locked_table(out, table.oid)?;
            session.txn.unlock(tag, mode, Scope::Transaction);
        }
    }
    Ok(())
}

fn locked_table(out: &mut Output, oid: Oid) -> Result<()> {
    out.session.catalog.refresh(&out.session.txn)?;
    let catalog = out.session.catalog.current();
    let Some(table) = catalog.table(oid) else { return Ok(()) };
    let session = out.session;
    table
        .live_columns()
        .filter(|&(at, _)| session.catalog.may_read(oid, [at]))
        .try_for_each(|(at, _)| column(out, table, at))
}

fn column(out: &mut Output, table: &Table, at: usize) -> Result<()> {
    let (sample, column) = (sample(out.session, table, at)?, &table.columns[at]);
    if sample.values.is_empty() {
        return Ok(());
    }
    let known = &sample.values[..sample.values.partition_point(|value| !value.is_null())];
    let mut bytes = Vec::new();
    known.iter().try_for_each(|value| row::encode(&mut bytes, column.ty, value))?;
    let share = sample.distinct / (table.heap().stats(out.session.txn.engine()).rows as f64).max(1.0);
    let distinct = match share {
        _ if known.is_empty() => 0.0,
        GROWING_SHARE.. => -share.min(1.0),
        _ => sample.distinct.round(),
    };
    row! { out; schemaname: out.name(table.schema), tablename: &table.name, attname: &column.name,
    null_frac: sample.null_share as f32, avg_width: bytes.len() / known.len().max(1), n_distinct: distinct as f32 }
    Ok(())
}
