//! `pg_sequence`, `pg_sequences`, and a sequence read as a table of one row.

use std::rc::Rc;

use cohort_types::{NO_TYPMOD, Type, Value};
use cohort_wire::Result;

use super::Rows;
use crate::catalog::{Column, Object, OnCommit, Sequence, Table, TableKind};
use crate::session::Session;

fn sequences(session: &Session) -> Vec<Rc<Sequence>> {
    let catalog = session.catalog.current();
    catalog.relations(session.database_oid()).filter_map(|it| catalog.sequence(it.oid())).cloned().collect()
}

relation!(PG_SEQUENCE = "pg_sequence", 2224; |session| sequences(session); |sequence| {
    seqrelid: OID = sequence.oid,
    seqtypid: OID = sequence.ty.oid(),
    seqstart: INT8 = sequence.start,
    seqincrement: INT8 = sequence.increment,
    seqmax: INT8 = sequence.max,
    seqmin: INT8 = sequence.min,
    seqcache: INT8 = sequence.cache,
    seqcycle: BOOL = sequence.cycle,
});

/// Each with the names of its schema and its owner, and its last value.
fn listed(session: &Session) -> Vec<(Rc<Sequence>, [String; 2], Option<i64>)> {
    let catalog = session.catalog.current();
    let name = |oid| catalog.get(oid).map_or("", Object::name).to_owned();
    let describe = |sequence: Rc<Sequence>| {
        let (names, last) = ([sequence.schema, sequence.owner].map(name), last_value(session, &sequence));
        (sequence, names, last)
    };
    sequences(session).into_iter().filter(|it| !session.is_others_temporary(it)).map(describe).collect()
}

/// `None` if it has given no value, or cannot be read because it has been dropped meanwhile.
fn last_value(session: &Session, sequence: &Sequence) -> Option<i64> {
    let lock = cohort_storage::LockMode::AccessShare;
    let state = session.catalog.open_sequence(&session.txn, sequence.oid, lock).ok()?.state(session).ok()?;
    state.is_called.then_some(state.last)
}

relation!(PG_SEQUENCES = "pg_sequences", 12_048; |session| listed(session); |(sequence, [schema, owner], last)| {
    schemaname: NAME = schema,
    sequencename: NAME = sequence.name.as_str(),
    sequenceowner: NAME = owner,
    data_type: REGTYPE = sequence.ty.oid(),
    start_value: INT8 = sequence.start,
    min_value: INT8 = sequence.min,
    max_value: INT8 = sequence.max,
    increment_by: INT8 = sequence.increment,
    cycle: BOOL = sequence.cycle,
    cache_size: INT8 = sequence.cache,
    last_value: INT8 = last,
});

/// What the binder takes a sequence for.
pub fn as_table(sequence: &Sequence) -> Table {
    let columns = [("last_value", Type::INT8), ("log_cnt", Type::INT8), ("is_called", Type::BOOL)];
    Table {
        oid: sequence.oid,
        name: sequence.name.clone(),
        schema: sequence.schema,
        owner: sequence.owner,
        kind: TableKind::System,
        file: 0,
        columns: Vec::from(columns.map(|(name, ty)| Column::new(name, ty, NO_TYPMOD))).into(),
        checks: Vec::new(),
        options: Vec::new(),
        on_commit: OnCommit::default(),
        view: None,
    }
}

/// `log_cnt` is always zero: how far the WAL is ahead is the engine's own affair.
pub(super) fn scan(session: &Session, sequence: &Sequence) -> Result<Rows> {
    let state = sequence.state(session)?;
    Ok(Box::new([vec![state.last.into(), Value::Int(0), state.is_called.into()]].into_iter()))
}
