//! REINDEX.

use std::rc::Rc;

use cohort_storage::{FileId, LockMode};
use cohort_syntax::ast::{NamedOption, ObjectKind, QualifiedName};
use cohort_wire::{Error, Result, error};

use super::{build_index, check_idle, concurrently, drop, naming, new_file, new_oid, put};
use crate::catalog::{Demand, Index, Object, Oid, Rights, Table, TableKind, predefined};
use crate::session::Session;

pub(super) fn reindex(
    session: &Session,
    kind: ObjectKind,
    name: Option<&QualifiedName>,
    options: &[NamedOption],
) -> Result<()> {
    let mut beside_writers = false;
    for option in options {
        match option.name.as_str() {
            "concurrently" => beside_writers = option.boolean()?,
            "verbose" => _ = option.boolean()?,
            "tablespace" => return Err(Error::unsupported("a tablespace")),
            other => {
                return Err(error!(SYNTAX_ERROR, "unrecognized REINDEX option \"{other}\"").at(option.offset));
            }
        }
    }
    if beside_writers {
        session.forbid_in_block("REINDEX CONCURRENTLY")?;
    }
    // Readers lock the table and not its indexes, so only this lock lets an index's file go.
    let mode = if beside_writers { concurrently::LOCK } else { LockMode::AccessExclusive };
    let is_many = matches!(kind, ObjectKind::Schema | ObjectKind::Database);
    if is_many {
        session.forbid_in_block(&format!("REINDEX {}", kind.keyword()))?;
    }
    for (table, index) in targets(session, kind, name, mode)? {
        if let Some(Object::Table(table)) = session.catalog.open_oid(&session.txn, table, mode)?
            && let Some(index) = session.catalog.current().index(index)
        {
            check_idle(session, &table, "REINDEX INDEX")?;
            if beside_writers {
                concurrently::holding(session, table.oid, || replace_concurrently(session, &table, index))?;
            } else {
                replace(session, &table, index)?;
            }
        }
        if is_many {
            session.commit_and_continue()?;
        }
    }
    Ok(())
}

/// The indexes, each after its table.
fn targets(
    session: &Session,
    kind: ObjectKind,
    name: Option<&QualifiedName>,
    mode: LockMode,
) -> Result<Vec<(Oid, Oid)>> {
    let pair = |index: &Rc<Index>| (index.table, index.oid);
    let (catalog, database) = (session.catalog.current(), session.database_oid());
    let schema = match (kind, name) {
        (ObjectKind::Schema, Some(name)) => Some(session.catalog.schema_oid(&name.name)?),
        (ObjectKind::Index | ObjectKind::Table, Some(name)) => {
            let found =
                session.catalog.open_existing(&session.txn, name, mode, Demand::AnyOf(Rights::MAINTAIN))?;
            drop::check_kind(&found, kind)?;
            let catalog = session.catalog.current();
            let indexes = catalog.index(found.oid()).into_iter().chain(catalog.indexes(found.oid()));
            return Ok(indexes.map(pair).collect());
        }
        (_, Some(name)) if catalog.database_named(&name.name).is_none_or(|it| it.oid != database) => {
            return Err(error!(FEATURE_NOT_SUPPORTED, "can only reindex the currently open database"));
        }
        _ => None,
    };
    if !session.has_privileges_of(predefined::MAINTAIN) {
        session.catalog.require_on(schema.unwrap_or(database), Demand::Owner)?;
    }
    let tables = catalog.relations(database).filter_map(|relation| catalog.table(relation.oid()));
    let tables =
        tables.filter(|table| schema.map_or(table.kind != TableKind::Temporary, |it| table.schema == it));
    Ok(tables.flat_map(|table| catalog.indexes(table.oid)).map(pair).collect())
}

fn replace(session: &Session, table: &Rc<Table>, old: &Index) -> Result<()> {
    session.txn.drop_file(FileId(old.file));
    let new = Index { file: new_file(session, table)?, invalid: false, ..old.clone() };
    put(session, Index { valid_from: build_index::build(session, table, &Rc::new(new.clone()))?, ..new })
}

/// Builds a twin, trades files with it, and drops it.
fn replace_concurrently(session: &Session, table: &Table, old: &Index) -> Result<()> {
    let name =
        naming::generate(&old.name, &[], "ccnew", |name| naming::try_claim(session, old.schema, name))?;
    let twin = Index {
        oid: new_oid(session)?,
        name,
        file: new_file(session, table)?,
        constraint: None,
        ..old.clone()
    };
    let twin = concurrently::build(session, twin)?;
    put(session, Index { file: twin.file, valid_from: twin.valid_from, invalid: false, ..old.clone() })?;
    concurrently::remove(session, &Index { file: old.file, ..twin })
}
