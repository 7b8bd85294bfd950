//! CREATE SEQUENCE and ALTER SEQUENCE, and the sequences of serial and identity columns.
//!
//! A sequence's values are never rolled back, but ALTER is. So ALTER copies the state to a new file,
//! and a rollback goes back to the old one.

use cohort_storage::{FileId, LockMode, SequenceState};
use cohort_syntax::ast::{
    AlterAction, Persistence, QualifiedName, SequenceOptions, SequenceOwner, SequenceValue,
};
use cohort_types::Type;
use cohort_wire::{Error, Result, SqlState, error};

use super::{default_privileges, naming, new_oid, open_to_alter, owner, put, temporary};
use crate::catalog::{Class, Demand, Object, Oid, Rights, Sequence, Table, TableKind};
use crate::engine_error::OrSql;
use crate::session::Session;

/// It waits for every transaction that has called `nextval`, and admits those that only read.
const ALTER_LOCK: LockMode = LockMode::ShareRowExclusive;

pub(super) fn create_sequence(
    session: &Session,
    name: &QualifiedName,
    persistence: Persistence,
    if_not_exists: bool,
    options: &SequenceOptions,
) -> Result<()> {
    refuse_name(options)?;
    let (schema, kind) = temporary::placement(session, name, persistence)?;
    if naming::claim_or_skip(session, schema, &name.name, if_not_exists)? {
        create(session, blank(session, name.name.clone(), schema, kind, session.current_role())?, options)?;
    }
    Ok(())
}

/// Creates the sequence of a serial or identity column. The table need not be in the catalog yet.
pub(super) fn create_owned(
    session: &Session,
    table: &Table,
    column: usize,
    options: &SequenceOptions,
    identity: bool,
) -> Result<Oid> {
    let (ty, column_name) = (table.columns[column].ty, &table.columns[column].name);
    if let Some(given) = &options.data_type {
        return Err(error!(SYNTAX_ERROR, "conflicting or redundant options").at(given.name.offset));
    }
    session.catalog.require_on(table.schema, Demand::AnyOf(Rights::CREATE))?;
    let name = if let Some(name) = &options.name {
        if name.schema.is_some() && session.catalog.creation_schema(name)? != table.schema {
            return Err(different_schema());
        }
        naming::claim_or_skip(session, table.schema, &name.name, false)?;
        name.name.clone()
    } else {
        let claim = |name: &str| naming::try_claim(session, table.schema, name);
        naming::generate(&table.name, &[column_name], "seq", claim)?
    };
    let blank = blank(session, name, table.schema, table.kind, table.owner)?;
    let sequence = Sequence { ty, owned_by: Some((table.oid, column)), identity, ..blank };
    create(session, sequence, &SequenceOptions { owned_by: None, ..options.clone() })
}

/// Its bounds, its start and its file are yet to be chosen.
fn blank(session: &Session, name: String, schema: Oid, kind: TableKind, owner: Oid) -> Result<Sequence> {
    Ok(Sequence {
        oid: new_oid(session)?,
        name,
        schema,
        owner,
        acl: default_privileges::initial(session, Class::Sequence, owner, Some(schema)),
        kind,
        file: 0,
        ty: Type::INT8,
        start: 0,
        increment: 1,
        min: 0,
        max: 0,
        cache: 1,
        cycle: false,
        owned_by: None,
        identity: false,
    })
}

fn create(session: &Session, mut sequence: Sequence, options: &SequenceOptions) -> Result<Oid> {
    let oid = sequence.oid;
    session.catalog.open_oid(&session.txn, oid, LockMode::AccessExclusive)?;
    let state = apply(session, &mut sequence, options, None)?;
    store_in_new_file(session, sequence, state).map(|()| oid)
}

fn store_in_new_file(session: &Session, mut sequence: Sequence, state: SequenceState) -> Result<()> {
    sequence.file = session.txn.create_file(sequence.kind == TableKind::Logged).sql()?.0;
    sequence.counter().set(&session.txn, state).sql()?;
    put(session, sequence)
}

fn replace_file(session: &Session, sequence: Sequence, state: SequenceState) -> Result<()> {
    session.txn.drop_file(FileId(sequence.file));
    store_in_new_file(session, sequence, state)
}

pub(super) fn alter_sequence(
    session: &Session,
    name: &QualifiedName,
    if_exists: bool,
    actions: &[AlterAction],
) -> Result<()> {
    for action in actions {
        let is_options = matches!(action, AlterAction::Sequence(_));
        let mode = if is_options { ALTER_LOCK } else { LockMode::AccessExclusive };
        let Some(found) = open_to_alter(session, name, mode, if_exists)? else { return Ok(()) };
        let sequence = session.catalog.open_sequence(&session.txn, found.oid(), mode)?;
        session.catalog.check_not_others(sequence.kind, sequence.schema)?;
        match action {
            AlterAction::Sequence(options) => alter(session, &sequence, options)?,
            AlterAction::SetPersistence(persistence) => set_persistence(session, &sequence, *persistence)?,
            AlterAction::Rename(name) => {
                super::rename::by_request(session, &Object::Sequence(sequence), &name.name)?;
            }
            AlterAction::SetSchema(to) => owner::set_schema(session, &Object::Sequence(sequence), to)?,
            AlterAction::SetOwner(role) => owner::set_owner(session, sequence.oid, role)?,
            _ => return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", sequence.name)),
        }
    }
    Ok(())
}

/// Locks a sequence and changes its options.
pub(super) fn alter(session: &Session, sequence: &Sequence, options: &SequenceOptions) -> Result<()> {
    refuse_name(options)?;
    let old = session.catalog.open_sequence(&session.txn, sequence.oid, ALTER_LOCK)?;
    let mut new = Sequence::clone(&old);
    let state = apply(session, &mut new, options, Some(old.state(session)?))?;
    if (SequenceOptions { owned_by: None, start: None, ..options.clone() }) == SequenceOptions::default() {
        // Neither has a bearing on the next value.
        return put(session, new);
    }
    replace_file(session, new, state)
}

/// For TRUNCATE with RESTART IDENTITY.
pub(super) fn restart(session: &Session, sequence: &Sequence) -> Result<()> {
    let sequence = session.catalog.open_sequence(&session.txn, sequence.oid, LockMode::AccessExclusive)?;
    replace_file(session, Sequence::clone(&sequence), sequence.initial_state())
}

pub(super) fn set_persistence(
    session: &Session,
    sequence: &Sequence,
    persistence: Persistence,
) -> Result<()> {
    if sequence.kind == TableKind::Temporary {
        return Err(error!(
            INVALID_TABLE_DEFINITION,
            "cannot change logged status of table \"{}\" because it is temporary", sequence.name
        ));
    }
    let kind = if persistence == Persistence::Permanent { TableKind::Logged } else { TableKind::Unlogged };
    replace_file(session, Sequence { kind, ..sequence.clone() }, sequence.state(session)?)
}

fn refuse_name(options: &SequenceOptions) -> Result<()> {
    match &options.name {
        Some(_) => Err(error!(SYNTAX_ERROR, "invalid sequence option SEQUENCE NAME")),
        None => Ok(()),
    }
}

fn type_range(ty: Type) -> Option<(i64, i64)> {
    match ty {
        Type::INT2 => Some((i16::MIN.into(), i16::MAX.into())),
        Type::INT4 => Some((i32::MIN.into(), i32::MAX.into())),
        Type::INT8 => Some((i64::MIN, i64::MAX)),
        _ => None,
    }
}

/// Applies options to a definition, and gives the state to go on from. A new sequence has no `state`.
fn apply(
    session: &Session,
    sequence: &mut Sequence,
    options: &SequenceOptions,
    state: Option<SequenceState>,
) -> Result<SequenceState> {
    apply_range(session, sequence, options, state.is_none())?;
    let (min, max) = (sequence.min, sequence.max);
    let state = match options.restart {
        Some(SequenceValue::Given(last)) => SequenceState { last, is_called: false },
        Some(SequenceValue::Default) => sequence.initial_state(),
        None => state.unwrap_or(sequence.initial_state()),
    };
    for (word, value) in [("START", sequence.start), ("RESTART", state.last)] {
        if value < min {
            return Err(invalid(format!("{word} value ({value}) cannot be less than MINVALUE ({min})")));
        } else if value > max {
            return Err(invalid(format!("{word} value ({value}) cannot be greater than MAXVALUE ({max})")));
        }
    }
    sequence.cycle = options.cycle.unwrap_or(sequence.cycle);
    sequence.cache = options.cache.unwrap_or(sequence.cache);
    if sequence.cache <= 0 {
        return Err(invalid(format!("CACHE ({}) must be greater than zero", sequence.cache)));
    }
    if let Some(owner) = &options.owned_by {
        sequence.owned_by = owning_column(session, sequence, owner)?;
    }
    Ok(state)
}

/// The type, the increment, the bounds and the start, whose defaults depend on one another.
fn apply_range(
    session: &Session,
    sequence: &mut Sequence,
    options: &SequenceOptions,
    is_new: bool,
) -> Result<()> {
    let old_range = type_range(sequence.ty).unwrap_or_default();
    if let Some(name) = &options.data_type {
        sequence.ty = session.catalog.resolve_type(name)?.0;
    }
    let (lowest, highest) = type_range(sequence.ty).ok_or_else(|| {
        let subject = if sequence.identity { "identity column" } else { "sequence" };
        invalid(format!("{subject} type must be smallint, integer, or bigint"))
    })?;
    sequence.increment = options.increment.unwrap_or(sequence.increment);
    if sequence.increment == 0 {
        return Err(invalid("INCREMENT must not be zero".into()));
    }
    let ascends = sequence.increment > 0;
    // A bound that was its type's own goes along with a change of type.
    let bound = |option, old, (old_limit, limit), default| match option {
        Some(SequenceValue::Given(value)) => value,
        _ if is_new => default,
        _ if old == old_limit && options.data_type.is_some() => limit,
        Some(SequenceValue::Default) => default,
        None => old,
    };
    let max = bound(options.max, sequence.max, (old_range.1, highest), if ascends { highest } else { -1 });
    let min = bound(options.min, sequence.min, (old_range.0, lowest), if ascends { 1 } else { lowest });
    for (word, value) in [("MAXVALUE", max), ("MINVALUE", min)] {
        if !(lowest..=highest).contains(&value) {
            let ty = sequence.ty;
            return Err(invalid(format!("{word} ({value}) is out of range for sequence data type {ty}")));
        }
    }
    if min >= max {
        return Err(invalid(format!("MINVALUE ({min}) must be less than MAXVALUE ({max})")));
    }
    (sequence.min, sequence.max) = (min, max);
    sequence.start =
        options.start.or(is_new.then_some(if ascends { min } else { max })).unwrap_or(sequence.start);
    Ok(())
}

fn invalid(message: String) -> Error {
    Error::new(SqlState::INVALID_PARAMETER_VALUE, message)
}

fn owning_column(
    session: &Session,
    sequence: &Sequence,
    owner: &SequenceOwner,
) -> Result<Option<(Oid, usize)>> {
    if let Some(table) = sequence.owned_by.filter(|_| sequence.identity).map(|(table, _)| table) {
        let table = session.catalog.current().table(table).map(|it| it.name.clone()).unwrap_or_default();
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot change ownership of identity sequence")
            .with_detail(format!("Sequence \"{}\" is linked to table \"{table}\".", sequence.name)));
    }
    let SequenceOwner::Column { table, column } = owner else { return Ok(None) };
    let table = session.catalog.open_table(&session.txn, table, LockMode::AccessShare, Demand::Lookup)?;
    if table.owner != sequence.owner {
        let message = "sequence must have same owner as table it is linked to";
        return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "{message}"));
    } else if table.schema != sequence.schema {
        return Err(different_schema());
    }
    Ok(Some((table.oid, table.require_column(&column.name)?)))
}

fn different_schema() -> Error {
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "sequence must be in same schema as table it is linked to")
}
