//! `pg_sequence`, `pg_sequences`, and a sequence read as a table of one row.

use cohort_storage::LockMode;
use cohort_types::{NO_TYPMOD, Type, Value};
use cohort_wire::Result;

use super::Rows;
use super::relation::Source::{Catalog, Live};
use super::relation::{Output, Relation, relation};
use crate::catalog::{Column, Rights, Sequence, Table};
use crate::session::Session;

pub(super) const RELATIONS: &[Relation] = &[
    relation(2224, "pg_sequence", Catalog(pg_sequence), PG_SEQUENCE),
    relation(12_048, "pg_sequences", Live(pg_sequences), PG_SEQUENCES),
];

const PG_SEQUENCE: &str =
    "seqrelid seqtypid:oid seqstart seqincrement seqmax seqmin seqcache:int8 seqcycle:bool";

fn pg_sequence(out: &mut Output) -> Result<()> {
    for it in out.sequences() {
        row! { out; seqrelid: it.oid, seqtypid: it.ty, seqstart: it.start, seqincrement: it.increment,
        seqmax: it.max, seqmin: it.min, seqcache: it.cache, seqcycle: it.cycle }
    }
    Ok(())
}

const PG_SEQUENCES: &str = "schemaname sequencename sequenceowner:name data_type:regtype start_value min_value max_value \
     increment_by:int8 cycle:bool cache_size last_value:int8";

fn pg_sequences(out: &mut Output) -> Result<()> {
    let (session, actor) = (out.session, out.actor());
    for it in out.sequences().filter(|it| !session.catalog.is_others(it.kind, it.schema)) {
        row! { out; schemaname: out.name(it.schema), sequencename: &it.name, sequenceowner: out.name(it.owner),
        data_type: it.ty, start_value: it.start, min_value: it.min, max_value: it.max,
        increment_by: it.increment, cycle: it.cycle, cache_size: it.cache,
        last_value: actor.may(it.oid, Rights::SELECT | Rights::USAGE).then(|| last_value(session, it)) }
    }
    Ok(())
}

/// `None` if it has given no value, or cannot be read because it has been dropped meanwhile.
fn last_value(session: &Session, sequence: &Sequence) -> Option<i64> {
    let sequence = session.catalog.open_sequence(&session.txn, sequence.oid, LockMode::AccessShare).ok()?;
    let state = sequence.state(session).ok()?;
    state.is_called.then_some(state.last)
}

/// What the binder takes a sequence for.
pub fn as_table(sequence: &Sequence) -> Table {
    let columns = [("last_value", Type::INT8), ("log_cnt", Type::INT8), ("is_called", Type::BOOL)];
    let columns = columns.map(|(name, ty)| Column::new(name, ty, NO_TYPMOD)).into();
    Table {
        owner: sequence.owner,
        acl: sequence.acl.clone(),
        ..super::table(sequence.oid, &sequence.name, sequence.schema, columns)
    }
}

/// `log_cnt` is always zero: how far the WAL is ahead is the engine's own affair.
pub(super) fn scan(session: &Session, sequence: &Sequence) -> Result<Rows> {
    let state = sequence.state(session)?;
    Ok(Box::new([vec![state.last.into(), Value::Int(0), state.is_called.into()]].into_iter()))
}
