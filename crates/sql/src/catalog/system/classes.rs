//! The system relations that describe relations, their columns and their indexes.

use std::borrow::Cow;

use cohort_storage::Engine;
use cohort_types::{NO_TYPMOD, Type, Value, row, text};
use cohort_wire::Result;

use super::relation::{Output, Relation, Source, array, relation, vector};
use super::{PG_CLASS_OID, SYSTEM_COLUMNS, is_view, sequences, types};
use crate::catalog::{Catalog, Column, Index, IndexKey, Object, Oid, Table, TableKind};

pub(super) const RELATIONS: &[Relation] = &[
    relation(PG_CLASS_OID, "pg_class", Source::Catalog(pg_class), PG_CLASS),
    relation(1249, "pg_attribute", Source::Catalog(pg_attribute), PG_ATTRIBUTE),
    relation(2604, "pg_attrdef", Source::Catalog(pg_attrdef), PG_ATTRDEF),
    relation(2610, "pg_index", Source::Catalog(pg_index), PG_INDEX),
    relation(2618, "pg_rewrite", Source::Catalog(pg_rewrite), PG_REWRITE),
];

const PG_CLASS: &str = "oid:oid relname:name relnamespace reltype reloftype relowner relam relfilenode reltablespace:oid \
     relpages:int4 reltuples=-1:float4 relallvisible relallfrozen:int4 reltoastrelid:oid relhasindex \
     relisshared:bool relpersistence relkind:char relnatts relchecks:int2 relhasrules relhastriggers \
     relhassubclass relrowsecurity relforcerowsecurity relispopulated=t:bool relreplident=n:char \
     relispartition:bool relrewrite:oid relfrozenxid relminmxid:xid relacl:_aclitem reloptions:_text \
     relpartbound:pg_node_tree";

/// The positions of `relpages` and `reltuples`, which change while the catalog does not.
pub(super) const SIZE_COLUMNS: [usize; 2] = [9, 10];

fn pg_class(out: &mut Output) -> Result<()> {
    let catalog = out.catalog;
    for object in out.relations() {
        row! { out; oid: object.oid(), relname: object.name(), relfilenode: object.file().map_or(0, |it| it.0),
        relnatts: columns(catalog, object).len() }
        match object {
            Object::Table(table) => {
                set! { out; relnamespace: table.schema, reltype: table.oid, relowner: table.owner,
                relhasindex: !catalog.indexes(table.oid).is_empty(),
                relpersistence: persistence(table.kind), relchecks: table.checks.len(),
                relhastriggers: has_triggers(catalog, table), reloptions: array(&table.options),
                relacl: out.acl(table.acl.as_ref().filter(|_| !table.is_system())) }
                if is_view(table) {
                    set! { out; relkind: 'v', relhasrules: true }
                } else {
                    set! { out; relam: types::HEAP_METHOD, relkind: 'r',
                    relreplident: if table.is_system() { 'n' } else { 'd' } }
                }
            }
            Object::Index(index) => {
                let table = catalog.table(index.table);
                set! { out; relnamespace: index.schema, relowner: table.map(|table| table.owner),
                relam: types::BTREE_METHOD, relpersistence: table.map(|table| persistence(table.kind)),
                relkind: 'i', reloptions: array(&index.options) }
            }
            Object::Sequence(it) => {
                set! { out; relnamespace: it.schema, relowner: it.owner, relpages: 1, reltuples: 1.0,
                relpersistence: persistence(it.kind), relkind: 'S', relacl: out.acl(it.acl.as_ref()) }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Brings the [`SIZE_COLUMNS`] of a row up to date.
pub(super) fn measure(engine: &Engine, catalog: &Catalog, row: &mut [Value]) {
    let (table, index) = match catalog.get(row[0].as_int() as Oid) {
        Some(Object::Index(index)) => (catalog.table(index.table), Some(index)),
        Some(Object::Table(table)) if table.is_stored() => (Some(table), None),
        _ => return,
    };
    let stats = table.map(|table| table.heap().stats(engine)).unwrap_or_default();
    let pages = index.map_or(stats.pages, |index| index.btree().pages(engine));
    row[SIZE_COLUMNS[0]] = i32::try_from(pages).unwrap_or(i32::MAX).into();
    row[SIZE_COLUMNS[1]] = f64::from(stats.rows as f32).into();
}

/// PostgreSQL enforces foreign keys with triggers, so clients look for them only if a table has some.
pub(super) fn has_triggers(catalog: &Catalog, table: &Table) -> bool {
    !catalog.foreign_keys(table.oid).is_empty()
}

fn persistence(kind: TableKind) -> char {
    match kind {
        TableKind::Unlogged => 'u',
        TableKind::Temporary => 't',
        TableKind::Logged | TableKind::System => 'p',
    }
}

fn columns<'a>(catalog: &Catalog, relation: &'a Object) -> Cow<'a, [Column]> {
    match relation {
        Object::Table(table) => Cow::Borrowed(&table.columns),
        Object::Index(index) => {
            catalog.table(index.table).map(|table| index_columns(table, index)).unwrap_or_default().into()
        }
        Object::Sequence(sequence) => sequences::as_table(sequence).columns.to_vec().into(),
        _ => Cow::default(),
    }
}

/// The keys, and then the included columns. A name that comes again gets a number.
fn index_columns(table: &Table, index: &Index) -> Vec<Column> {
    let plain = |at: usize| table.columns.get(at).map(|it| Column::new(&it.name, it.ty, it.typmod));
    let key = |key: &IndexKey| {
        let parsed = key.expression.as_ref().and_then(|text| cohort_syntax::parse_expr(text).ok());
        let name = parsed.as_ref().and_then(|expr| expr.column_name()).unwrap_or("expr");
        let column = plain(key.column).unwrap_or_else(|| Column::new(name, key.ty, NO_TYPMOD));
        Column { collation: key_collation(table, key).map(Into::into), ..column }
    };
    let mut columns: Vec<Column> = Vec::new();
    for mut column in index.keys.iter().map(key).chain(index.include.iter().filter_map(|&at| plain(at))) {
        let (base, mut number) = (column.name.clone(), 0);
        while columns.iter().any(|other| other.name == column.name) {
            number += 1;
            column.name = format!("{base}{number}");
        }
        columns.push(column);
    }
    columns
}

fn key_collation<'a>(table: &'a Table, key: &'a IndexKey) -> Option<&'a str> {
    key.collation.as_deref().or_else(|| table.columns.get(key.column)?.collation.as_deref())
}

const PG_ATTRIBUTE: &str = "attrelid:oid attname:name atttypid:oid attlen attnum:int2 atttypmod:int4 attndims:int2 attbyval:bool \
     attalign attstorage attcompression:char attnotnull atthasdef atthasmissing:bool attidentity \
     attgenerated:char attisdropped attislocal=t:bool attinhcount:int2 attcollation:oid \
     attstattarget?:int2 attacl:_aclitem attoptions attfdwoptions:_text attmissingval:anyarray";

/// Adds a row with what even a dropped column has.
fn attribute(out: &mut Output, relation: &Object, number: i32, column: &Column) {
    let ty = column.ty;
    row! { out; attrelid: relation.oid(), attlen: ty.length(), attnum: number, atttypmod: column.typmod,
    attndims: i16::from(ty.is_array()), attbyval: types::by_value(ty),
    attalign: types::alignment(ty), attstorage: types::storage(ty),
    attcollation: types::collation(ty, column.collation.as_deref()) }
}

fn pg_attribute(out: &mut Output) -> Result<()> {
    for relation in out.relations() {
        for (number, column) in (1..).zip(&*columns(out.catalog, relation)) {
            let ty = column.ty;
            attribute(out, relation, number, column);
            if column.dropped {
                set! { out; attname: &column.name, attisdropped: true }
                continue;
            }
            let missing = column.missing.as_deref().map(|stored| missing_value(out, ty, stored));
            set! { out; attname: &column.name, atttypid: ty, attnotnull: column.not_null.is_some(),
            atthasdef: default(column).is_some(), atthasmissing: missing.is_some(),
            attidentity: column.identity.map_or('\0', |it| if it.always { 'a' } else { 'd' }),
            attgenerated: column.generated.as_ref().map_or('\0', |it| if it.stored { 's' } else { 'v' }),
            attstattarget: column.statistics, attmissingval: missing.transpose()?,
            attacl: out.acl(Some(&column.acl).filter(|list| !list.is_empty())) }
        }
        if matches!(relation, Object::Sequence(_)) || matches!(relation, Object::Table(it) if !is_view(it)) {
            let types = [Type::TID, Type::XID, Type::CID, Type::XID, Type::CID, Type::OID];
            for ((number, name), ty) in (1..).zip(SYSTEM_COLUMNS).zip(types) {
                attribute(out, relation, -number, &Column::new(name, ty, NO_TYPMOD));
                set! { out; attname: name, atttypid: ty, attnotnull: true }
            }
        }
    }
    Ok(())
}

/// The text form of an array that holds just this value.
fn missing_value(out: &Output, ty: Type, stored: &[u8]) -> Result<String> {
    let shown = text::to_string(ty, &row::decode(ty, stored)?, out.session)?;
    text::to_string(Type::TEXT_ARRAY, &array([shown]).into(), out.session)
}

/// The expression that `pg_attrdef` has for a column.
pub(super) fn default(column: &Column) -> Option<&str> {
    let generated = column.generated.as_ref().map(|generated| generated.expression.as_str());
    generated.or(column.default.as_deref()).filter(|_| column.identity.is_none() && !column.dropped)
}

/// A default is no object of its own, so its OID is made from its place.
pub(super) fn default_oid(table: Oid, position: usize) -> Oid {
    const COLUMNS_PER_TABLE: Oid = 1601;
    table.wrapping_mul(COLUMNS_PER_TABLE).wrapping_add(position as Oid)
}

const PG_ATTRDEF: &str = "oid adrelid:oid adnum:int2 adbin:pg_node_tree";

fn pg_attrdef(out: &mut Output) -> Result<()> {
    for table in out.tables() {
        for (at, text) in table.live_columns().filter_map(|(at, column)| Some((at, default(column)?))) {
            row! { out; oid: default_oid(table.oid, at), adrelid: table.oid, adnum: at + 1, adbin: text }
        }
    }
    Ok(())
}

const PG_INDEX: &str = "indexrelid indrelid:oid indnatts indnkeyatts:int2 indisunique indnullsnotdistinct indisprimary \
     indisexclusion indimmediate indisclustered indisvalid indcheckxmin indisready=t indislive=t \
     indisreplident:bool indkey:int2vector indcollation indclass:oidvector indoption:int2vector indexprs \
     indpred:pg_node_tree";

fn pg_index(out: &mut Output) -> Result<()> {
    for index in out.indexes() {
        let Some(table) = out.catalog.table(index.table) else { continue };
        let keys = || index.keys.iter();
        let numbers = keys().map(|key| if key.expression.is_some() { 0 } else { key.column + 1 });
        let expressions: Vec<_> = keys().filter_map(|key| key.expression.as_deref()).collect();
        let option = |key: &IndexKey| i16::from(key.order.descending) | i16::from(key.order.nulls_first) << 1;
        row! { out; indexrelid: index.oid, indrelid: index.table,
        indnatts: index.keys.len() + index.include.len(), indnkeyatts: index.keys.len(),
        indisunique: index.unique || index.is_deferrable(), indnullsnotdistinct: index.nulls_not_distinct,
        indisprimary: index.is_primary(), indimmediate: !index.is_deferrable(), indisvalid: !index.invalid,
        indkey: vector(numbers.chain(index.include.iter().map(|at| at + 1))),
        indcollation: vector(keys().map(|key| types::collation(key.ty, key_collation(table, key)))),
        indclass: vector(keys().map(|key| types::operator_class(key.ty, key.class.as_deref()))),
        indoption: vector(keys().map(option)),
        indexprs: (!expressions.is_empty()).then(|| expressions.join(", ")),
        indpred: index.predicate.as_deref() }
    }
    Ok(())
}

const PG_REWRITE: &str = "oid:oid rulename=_RETURN:name ev_class:oid ev_type=1 ev_enabled=O:char is_instead=t:bool ev_qual=<> \
     ev_action:pg_node_tree";

/// Each view has one rule, which shares its OID.
fn pg_rewrite(out: &mut Output) -> Result<()> {
    for (table, view) in out.tables().filter_map(|table| Some((table, table.view.as_ref()?))) {
        row! { out; oid: table.oid, ev_class: table.oid, ev_action: &view.query }
    }
    Ok(())
}
