//! The definitions of indexes and constraints.

use std::fmt::Write;

use cohort_syntax::quote_ident;
use cohort_wire::Result;

use super::{expression, index_key};
use crate::catalog::{Action, Catalog, ForeignKey, Index, IndexKey, Namespace, Oid, Table, Timing};
use crate::session::Session;

/// `pg_get_indexdef`: the whole statement if `column` is zero, or else that column, counted from one.
pub fn index_definition(session: &Session, oid: Oid, column: i64, pretty: bool) -> Result<Option<String>> {
    let catalog = session.catalog.current();
    let Some(index) = catalog.index(oid) else { return Ok(None) };
    let Some(table) = catalog.table(index.table) else { return Ok(None) };
    let key_text = |key: &IndexKey| match &key.expression {
        Some(text) => index_key(session, text, table, pretty),
        None => Ok(column_list(table, &[key.column])),
    };
    if column != 0 {
        let at = usize::try_from(column).map_or(usize::MAX, |column| column - 1);
        return Ok(Some(match index.keys.get(at) {
            Some(key) => key_text(key)?,
            None => column_list(
                table,
                index.include.get(at - index.keys.len()..=at - index.keys.len()).unwrap_or(&[]),
            ),
        }));
    }
    let keys = index.keys.iter().map(|key| {
        let mut text = key_text(key)?;
        text.extend(key.collation.iter().flat_map(|name| [" COLLATE ".into(), quote_ident(name)]));
        text.extend(key.class.iter().flat_map(|name| [" ", name]));
        Ok(text + direction(key.order.descending, key.order.nulls_first))
    });
    let mut text = format!(
        "CREATE {}INDEX {} ON {} USING btree ({}){}{}",
        if index.unique || index.constraint.is_some() { "UNIQUE " } else { "" },
        quote_ident(&index.name),
        relation_name(session, table.oid, !pretty),
        keys.collect::<Result<Vec<_>>>()?.join(", "),
        included(table, index),
        null_treatment(index),
    );
    if !index.options.is_empty() {
        let options: Vec<_> = index.options.iter().map(|option| storage_parameter(option)).collect();
        let _ = write!(text, " WITH ({})", options.join(", "));
    }
    if let Some(predicate) = &index.predicate {
        let _ = write!(text, " WHERE {}", expression(session, predicate, Some(table), pretty)?);
    }
    Ok(Some(text))
}

/// `pg_get_constraintdef`
pub fn constraint_definition(session: &Session, oid: Oid, pretty: bool) -> Result<Option<String>> {
    let catalog = session.catalog.current();
    if let Some(key) = catalog.foreign_key(oid) {
        return Ok(foreign_key(session, &catalog, key));
    }
    let Some(table) = catalog.constraint_table(oid) else { return Ok(None) };
    if let Some(check) = table.checks.iter().find(|check| check.oid == oid) {
        let condition = expression(session, &check.expression, Some(table), pretty)?;
        return Ok(Some(format!("CHECK ({condition}){}", validity(check.validated))));
    }
    if let Some(column) =
        table.columns.iter().find(|column| column.not_null.as_ref().is_some_and(|rule| rule.oid == oid))
    {
        return Ok(Some(format!("NOT NULL {}", quote_ident(&column.name))));
    }
    Ok(catalog.indexes(table.oid).iter().find_map(|index| {
        let constraint = index.constraint.filter(|constraint| constraint.oid == oid)?;
        let keys: Vec<_> = index.keys.iter().map(|key| key.column).collect();
        Some(format!(
            "{}{} ({}){}{}",
            if constraint.primary { "PRIMARY KEY" } else { "UNIQUE" },
            null_treatment(index),
            column_list(table, &keys),
            included(table, index),
            timing(constraint.timing)
        ))
    }))
}

fn foreign_key(session: &Session, catalog: &Catalog, key: &ForeignKey) -> Option<String> {
    let (child, parent) = (catalog.table(key.table)?, catalog.table(key.parent)?);
    let mut text = format!(
        "FOREIGN KEY ({}) REFERENCES {}({}){}",
        column_list(child, &key.columns),
        relation_name(session, key.parent, false),
        column_list(parent, &key.referenced),
        if key.match_full { " MATCH FULL" } else { "" }
    );
    for (event, action) in [(" ON UPDATE ", key.on_update), (" ON DELETE ", key.on_delete)] {
        if action != Action::Check {
            text.extend([event, action.keywords()]);
        }
    }
    if matches!(key.on_delete, Action::SetNull | Action::SetDefault)
        && key.columns.iter().any(|column| !key.cleared.contains(column))
    {
        let _ = write!(text, " ({})", column_list(child, &key.cleared));
    }
    Some(text + timing(key.timing) + validity(key.validated))
}

/// A relation's name, with its schema if `qualified` is set or the search path would miss it.
pub(super) fn relation_name(session: &Session, oid: Oid, qualified: bool) -> String {
    let catalog = session.catalog.current();
    let Some(object) = catalog.get(oid) else { return oid.to_string() };
    let name = quote_ident(object.name());
    let Namespace::Relations(schema) = object.namespace() else { return name.into() };
    if !qualified && session.catalog.is_visible(&catalog, object) {
        return name.into();
    }
    format!("{}.{name}", schema_name(session, schema))
}

pub(super) fn schema_name(session: &Session, schema: Oid) -> String {
    if session.catalog.schema_oid("pg_temp").is_ok_and(|own| own == schema) {
        return "pg_temp".into();
    }
    session
        .catalog
        .current()
        .schema(schema)
        .map(|schema| quote_ident(&schema.name).into())
        .unwrap_or_default()
}

/// What follows a sort key.
pub fn direction(descending: bool, nulls_first: bool) -> &'static str {
    match (descending, nulls_first) {
        (false, false) => "",
        (false, true) => " NULLS FIRST",
        (true, true) => " DESC",
        (true, false) => " DESC NULLS LAST",
    }
}

fn column_list(table: &Table, positions: &[usize]) -> String {
    positions.iter().map(|&at| quote_ident(&table.columns[at].name)).collect::<Vec<_>>().join(", ")
}

fn included(table: &Table, index: &Index) -> String {
    if index.include.is_empty() {
        String::new()
    } else {
        format!(" INCLUDE ({})", column_list(table, &index.include))
    }
}

fn storage_parameter(option: &str) -> String {
    match option.split_once('=') {
        Some((name, value)) if quote_ident(value) != value => {
            format!("{name}='{}'", value.replace('\'', "''"))
        }
        _ => option.to_owned(),
    }
}

fn null_treatment(index: &Index) -> &'static str {
    if index.nulls_not_distinct { " NULLS NOT DISTINCT" } else { "" }
}

fn timing(timing: Timing) -> &'static str {
    match timing {
        Timing::NotDeferrable => "",
        Timing::InitiallyImmediate => " DEFERRABLE",
        Timing::InitiallyDeferred => " DEFERRABLE INITIALLY DEFERRED",
    }
}

fn validity(validated: bool) -> &'static str {
    if validated { "" } else { " NOT VALID" }
}
