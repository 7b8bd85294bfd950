//! The relations of `pg_catalog`, whose rows are made on demand.
//!
//! Each is a [`Table`] like any other to the binder and the planner. Only its scan differs. To add
//! one, declare it with `relation!` and list it in [`RELATIONS`].

/// Declares a relation: where its items come from, and how each column is had from an item.
macro_rules! relation {
    ($constant:ident = $name:literal, $oid:expr; |$session:pat_param| $items:expr;
     |$item:pat_param| { $($column:ident: $ty:ident = $value:expr,)* }) => {
        pub(super) const $constant: super::Relation = super::Relation {
            oid: $oid,
            name: $name,
            columns: &[$((stringify!($column), super::column_types::$ty)),*],
            rows: |$session| {
                Box::new($items.into_iter().map(move |$item| vec![$(cohort_types::Value::from($value)),*]))
            },
        };
    };
}

mod activity;
mod relations;
pub(super) mod sequences;
mod server;
mod types;

use std::rc::Rc;

use cohort_types::{Array, NO_TYPMOD, Type, Value};
use cohort_wire::{Result, error};

use super::{
    Column, EVERY_DATABASE, FIRST_ROLE, Object, Oid, OnCommit, PG_CATALOG, Schema, Table, TableKind,
};
use crate::session::Session;

pub const PG_CLASS_OID: Oid = 1259;

/// No table may give one of these names to a column.
pub const SYSTEM_COLUMNS: [&str; 6] = ["ctid", "xmin", "cmin", "xmax", "cmax", "tableoid"];

const RELATIONS: &[Relation] = &[
    activity::PG_LOCKS,
    activity::PG_PREPARED_XACTS,
    relations::PG_ATTRIBUTE,
    relations::PG_CLASS,
    relations::PG_INDEX,
    relations::PG_INHERITS,
    relations::PG_PARTITIONED_TABLE,
    sequences::PG_SEQUENCE,
    sequences::PG_SEQUENCES,
    server::COHORT_COUNTERS,
    server::PG_DATABASE,
    server::PG_NAMESPACE,
    server::PG_SETTINGS,
    types::PG_TYPE,
];

pub type Rows = Box<dyn Iterator<Item = Vec<Value>>>;

struct Relation {
    /// PostgreSQL's, where it has a fixed one. Those from 12,000 on are views there, or Cohort's own.
    oid: Oid,
    name: &'static str,
    columns: &'static [(&'static str, Type)],
    rows: fn(&Session) -> Rows,
}

const FIRST_VIEW_OID: Oid = 12_000;

/// Each of PostgreSQL's column types, or the nearest that exists here.
mod column_types {
    use cohort_types::Type;

    macro_rules! same {
        ($($name:ident)*) => { $(pub const $name: Type = Type::$name;)* };
    }

    same!(BOOL CHAR FLOAT4 INT2 INT4 INT8 NAME OID REGTYPE TEXT TEXT_ARRAY TIMESTAMPTZ XID);
    pub const ACLITEM_ARRAY: Type = Type::TEXT_ARRAY;
    pub const ANYARRAY: Type = Type::TEXT_ARRAY;
    pub const INT2VECTOR: Type = Type::INT2.array().expect("int2 has arrays");
    pub const OIDVECTOR: Type = Type::OID.array().expect("oid has arrays");
    pub const PG_NODE_TREE: Type = Type::TEXT;
    pub const REGPROC: Type = Type::TEXT;
}

/// The schema `pg_catalog` and its relations.
pub(super) fn objects() -> impl Iterator<Item = Object> {
    let schema =
        Schema { oid: PG_CATALOG, name: "pg_catalog".into(), database: EVERY_DATABASE, owner: FIRST_ROLE };
    let table = |relation: &Relation| Table {
        oid: relation.oid,
        name: relation.name.into(),
        schema: PG_CATALOG,
        owner: FIRST_ROLE,
        kind: TableKind::System,
        file: 0,
        columns: relation
            .columns
            .iter()
            .map(|&(name, ty)| Column::new(name, ty, NO_TYPMOD))
            .collect::<Vec<_>>()
            .into(),
        checks: Vec::new(),
        options: Vec::new(),
        on_commit: OnCommit::default(),
        view: None,
    };
    RELATIONS
        .iter()
        .map(move |relation| Object::Table(Rc::new(table(relation))))
        .chain([Object::Schema(Rc::new(schema))])
}

/// The rows of a system relation, from the session's current view of the catalog.
pub fn scan(session: &Session, table: &Table) -> Result<Rows> {
    if let Some(sequence) = session.catalog.current().sequence(table.oid) {
        return sequences::scan(session, sequence);
    }
    let relation = RELATIONS.iter().find(|relation| relation.oid == table.oid);
    let relation =
        relation.ok_or_else(|| error!(INTERNAL_ERROR, "\"{}\" is not a system relation", table.name))?;
    Ok((relation.rows)(session))
}

/// A value of the type `"char"`.
fn letter(byte: u8) -> Value {
    Value::Int(byte.into())
}

/// An array of the texts, or NULL if there are none.
fn text_array(texts: &[impl AsRef<str>]) -> Option<Array> {
    (!texts.is_empty()).then(|| Array::new(texts.iter().map(|text| text.as_ref().into()).collect()))
}
