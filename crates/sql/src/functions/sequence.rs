//! The functions of sequences.

use cohort_storage::LockMode;
use cohort_syntax::quote_ident;
use cohort_types::{Type, Value};
use cohort_wire::Result;

use super::definition::{SessionFunction, oid, records, rows, stable, volatile};
use crate::catalog::{Object, Rights, undefined_column};
use crate::sequence::{current_value, last_value, next_value, set_value};
use crate::session::Session;

const INT8: Type = Type::INT8;
const REGCLASS: Type = Type::REGCLASS;
const TEXT: Type = Type::TEXT;

pub static FUNCTIONS: &[SessionFunction] = &[
    volatile(&["nextval"], &[REGCLASS], INT8, |s, a| {
        next_value(s, oid(&a[0]), Some(Rights::USAGE | Rights::UPDATE)).map(Value::Int)
    }),
    volatile(&["currval"], &[REGCLASS], INT8, |s, a| current_value(s, oid(&a[0])).map(Value::Int)),
    volatile(&["lastval"], &[], INT8, |s, _| last_value(s).map(Value::Int)),
    volatile(&["setval"], &[REGCLASS, INT8], INT8, set),
    volatile(&["setval"], &[REGCLASS, INT8, Type::BOOL], INT8, set),
    stable(&["pg_get_serial_sequence"], &[TEXT, TEXT], TEXT, serial_sequence),
    records(
        &[("last_value", INT8), ("is_called", Type::BOOL)],
        volatile(&["pg_get_sequence_data"], &[REGCLASS], Type::RECORD, sequence_data),
    ),
];

fn set(session: &Session, args: &[Value]) -> Result<Value> {
    set_value(session, oid(&args[0]), args[1].as_int(), args.get(2).is_none_or(Value::as_bool))?;
    Ok(args[1].clone())
}

/// One row, of NULLs if there is no such sequence or the session may not read it.
fn sequence_data(session: &Session, args: &[Value]) -> Result<Value> {
    let mut row = vec![Value::Null; 2];
    let catalog = session.catalog.current();
    let may_read = session.catalog.actor(&catalog).may(oid(&args[0]), Rights::SELECT);
    if may_read
        && catalog.sequence(oid(&args[0])).is_some_and(|it| !session.catalog.is_others(it.kind, it.schema))
    {
        let sequence = session.catalog.open_sequence(&session.txn, oid(&args[0]), LockMode::AccessShare)?;
        let state = sequence.state(session)?;
        row = vec![Value::Int(state.last), Value::Bool(state.is_called)];
    }
    Ok(rows([row].into_iter()))
}

/// The qualified name of the sequence that a column owns.
fn serial_sequence(session: &Session, args: &[Value]) -> Result<Value> {
    let oid = session.catalog.object_oid(&session.txn, REGCLASS, args[0].as_str())?;
    let (catalog, name) = (session.catalog.current(), args[1].as_str());
    let missing = || undefined_column(catalog.get(oid).map_or("", Object::name), name);
    let column = catalog.table(oid).and_then(|table| table.find_column(name)).ok_or_else(missing)?;
    let owned = catalog.owned_sequences(oid).iter().find(|sequence| sequence.owned_by == Some((oid, column)));
    let qualified = owned.and_then(|sequence| {
        Some(format!(
            "{}.{}",
            quote_ident(&catalog.schema(sequence.schema)?.name),
            quote_ident(&sequence.name)
        ))
    });
    Ok(qualified.into())
}
