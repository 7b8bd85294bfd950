//! The system relations that describe types and how they sort, and the facts that other relations repeat.

use cohort_syntax::MAX_IDENTIFIER_BYTES;
use cohort_syntax::ast::QualifiedName;
use cohort_types::{Kind, Type};
use cohort_wire::{Error, Result};

use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation};
use super::routines;
use crate::catalog::{EnumType, Oid};

pub(super) const RELATIONS: &[Relation] = &[
    relation(1247, "pg_type", Catalog(pg_type), PG_TYPE),
    relation(3501, "pg_enum", Catalog(pg_enum), PG_ENUM),
    relation(3456, "pg_collation", Catalog(pg_collation), PG_COLLATION),
    relation(2601, "pg_am", Catalog(pg_am), PG_AM),
    relation(2616, "pg_opclass", Catalog(pg_opclass), PG_OPCLASS),
    relation(2753, "pg_opfamily", Catalog(pg_opfamily), PG_OPFAMILY),
];

const PG_TYPE: &str = "oid:oid typname:name typnamespace=11 typowner=10:oid typlen:int2 typbyval:bool typtype \
     typcategory:char typispreferred typisdefined=t:bool typdelim=,:char typrelid:oid typsubscript:regproc \
     typelem typarray:oid typinput typoutput typreceive typsend typmodin typmodout typanalyze:regproc \
     typalign typstorage:char typnotnull:bool typbasetype:oid typtypmod=-1 typndims:int4 typcollation:oid \
     typdefaultbin:pg_node_tree typdefault:text typacl:_aclitem";

/// The type of a relation's rows shares the relation's OID.
fn pg_type(out: &mut Output) -> Result<()> {
    for ty in Type::all() {
        type_row(out, ty);
    }
    for it in out.catalog.enum_types(out.session.database_oid()) {
        let ty = it.ty();
        for ty in [ty].into_iter().chain(ty.array()) {
            type_row(out, ty);
            set! { out; typname: enum_name(it, ty), typnamespace: it.schema, typowner: it.owner,
            typacl: out.acl(it.acl.as_ref().filter(|_| !ty.is_array())) }
        }
    }
    for table in out.tables() {
        type_row(out, Type::RECORD);
        set! { out; oid: table.oid, typname: &table.name, typnamespace: table.schema, typowner: table.owner,
        typtype: 'c', typcategory: 'C', typrelid: table.oid, typarray: 0 }
    }
    Ok(())
}

fn type_row(out: &mut Output, ty: Type) {
    let kind = if ty.is_enum() { 'e' } else { 'b' };
    row! { out; oid: ty, typname: ty.name(), typlen: ty.length(), typbyval: by_value(ty),
    typtype: if ty.is_pseudo() { 'p' } else { kind }, typcategory: char::from(ty.category() as u8),
    typispreferred: ty.is_preferred(), typelem: ty.element().map_or(0, Type::oid),
    typarray: ty.array().filter(|_| !ty.is_array()).map_or(0, Type::oid), typalign: alignment(ty),
    typstorage: storage(ty), typcollation: collation(ty, None) }
    for (column, name) in routine_names(ty) {
        out.set(column, routines::oid(&name).into());
    }
}

/// The `typname` of an enum, or of its array type.
pub(super) fn enum_name(definition: &EnumType, ty: Type) -> String {
    let mut name = format!("{}{}", if ty.is_array() { "_" } else { "" }, definition.name);
    name.truncate(name.floor_char_boundary(MAX_IDENTIFIER_BYTES));
    name
}

pub(super) fn by_value(ty: Type) -> bool {
    matches!(ty.length(), 1 | 2 | 4 | 8)
}

pub(super) fn alignment(ty: Type) -> char {
    let wide = matches!(ty.scalar().length(), 8 | 12)
        || matches!(ty.kind(), Kind::Interval | Kind::Record | Kind::AnyArray | Kind::AnyCompatibleArray);
    match ty.length() {
        _ if wide => 'd',
        -1 | 4 => 'i',
        2 | 6 => 's',
        _ => 'c',
    }
}

pub(super) fn storage(ty: Type) -> char {
    match ty.length() {
        _ if matches!(ty, Type::NUMERIC | Type::INET | Type::CIDR) => 'm',
        -1 if !ty.is_vector() => 'x',
        _ => 'p',
    }
}

/// PostgreSQL's names for the functions of a type, by the column that has each. Drivers tell types apart by them.
fn routine_names(ty: Type) -> Vec<(&'static str, String)> {
    let is_spaced = matches!(ty, Type::NUMERIC | Type::UUID | Type::PG_LSN | Type::DATE | Type::INTERVAL)
        || matches!(ty, Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ | Type::PG_NODE_TREE)
        || matches!(ty, Type::JSON | Type::JSONB | Type::INET | Type::CIDR)
        || (ty.is_pseudo() && ty != Type::UNKNOWN);
    let stem = match ty {
        _ if ty.is_array() && !ty.is_vector() => "array_".to_owned(),
        _ if ty.is_enum() => "enum_".to_owned(),
        _ => format!("{}{}", ty.name(), if is_spaced { "_" } else { "" }),
    };
    let columns = [("typinput", "in"), ("typoutput", "out"), ("typreceive", "recv"), ("typsend", "send")];
    let mut names = columns.map(|(column, suffix)| (column, format!("{stem}{suffix}"))).to_vec();
    if matches!(ty.scalar(), Type::VARCHAR | Type::BPCHAR | Type::NUMERIC | Type::INTERVAL)
        || matches!(ty.scalar(), Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ)
    {
        names.extend(["typmodin", "typmodout"].map(|it| (it, format!("{}{it}", ty.scalar().name()))));
    }
    names.extend(ty.is_array().then(|| ("typsubscript", "array_subscript_handler".to_owned())));
    names
}

/// The names of all the functions that `pg_type` points to.
pub(super) fn conversions() -> impl Iterator<Item = String> {
    Type::all().chain([Type::enumeration(1, 2)]).flat_map(routine_names).map(|(_, name)| name)
}

const PG_ENUM: &str = "oid enumtypid:oid enumsortorder:float4 enumlabel:name";

fn pg_enum(out: &mut Output) -> Result<()> {
    for ty in out.catalog.enum_types(out.session.database_oid()) {
        for label in &ty.labels {
            row! { out; oid: label.oid, enumtypid: ty.oid, enumsortorder: label.order, enumlabel: &label.name }
        }
    }
    Ok(())
}

/// Each with its provider. All sort by code point.
pub const COLLATIONS: [(Oid, &str, char); 5] = [
    (100, "default", 'd'),
    (950, "C", 'c'),
    (951, "POSIX", 'c'),
    (962, "ucs_basic", 'b'),
    (811, "pg_c_utf8", 'b'),
];

/// Refuses a collation that is not among those.
pub fn check_collation(name: &QualifiedName) -> Result<()> {
    let is_builtin = name.schema.as_ref().is_none_or(|schema| schema == "pg_catalog");
    if is_builtin && COLLATIONS.iter().any(|it| it.1 == name.name) {
        return Ok(());
    }
    Err(Error::unsupported(format_args!("collation \"{name}\"")))
}

/// That of a column of this type, which may have declared one.
pub(super) fn collation(ty: Type, declared: Option<&str>) -> Oid {
    let name = match ty.kind() {
        Kind::Name => declared.unwrap_or("C"),
        _ if ty.scalar().is_string() => declared.unwrap_or("default"),
        _ => return 0,
    };
    COLLATIONS.iter().find(|it| it.1 == name).unwrap_or(&COLLATIONS[1]).0
}

const PG_COLLATION: &str = "oid:oid collname:name collnamespace=11 collowner=10:oid collprovider:char collisdeterministic=t:bool \
     collencoding=-1:int4 collcollate collctype colllocale collicurules collversion:text";

fn pg_collation(out: &mut Output) -> Result<()> {
    for (oid, name, provider) in COLLATIONS {
        let locale = (provider == 'c').then_some(name);
        row! { out; oid: oid, collname: name, collprovider: provider, collcollate: locale, collctype: locale }
    }
    Ok(())
}

pub const HEAP_METHOD: Oid = 2;
pub const BTREE_METHOD: Oid = 403;

const PG_AM: &str = "oid:oid amname:name amhandler:regproc amtype:char";

fn pg_am(out: &mut Output) -> Result<()> {
    row! { out; oid: HEAP_METHOD, amname: "heap", amtype: 't' }
    row! { out; oid: BTREE_METHOD, amname: "btree", amtype: 'i' }
    Ok(())
}

/// The B-tree operator classes, less `_ops`. A type's first is its default.
#[rustfmt::skip]
pub const OPERATOR_CLASSES: &[(Oid, &str, Type)] = &[
    (10_000, "array", Type::ANYARRAY), (10_003, "bool", Type::BOOL), (10_004, "bpchar", Type::BPCHAR),
    (10_006, "bytea", Type::BYTEA), (10_007, "char", Type::CHAR), (3122, "date", Type::DATE),
    (10_012, "float4", Type::FLOAT4), (3123, "float8", Type::FLOAT8), (10_015, "inet", Type::INET),
    (1979, "int2", Type::INT2), (1978, "int4", Type::INT4), (3124, "int8", Type::INT8),
    (10_022, "interval", Type::INTERVAL), (10_028, "name", Type::NAME), (3125, "numeric", Type::NUMERIC),
    (1981, "oid", Type::OID), (3126, "text", Type::TEXT), (10_038, "time", Type::TIME),
    (3127, "timestamptz", Type::TIMESTAMPTZ), (10_041, "timetz", Type::TIMETZ),
    (3128, "timestamp", Type::TIMESTAMP), (10_050, "tid", Type::TID), (10_053, "xid8", Type::XID8),
    (10_065, "uuid", Type::UUID), (10_067, "pg_lsn", Type::PG_LSN), (10_069, "enum", Type::ANYENUM),
    (10_088, "jsonb", Type::JSONB), (10_009, "cidr", Type::INET), (10_044, "varchar", Type::TEXT),
    (4217, "text_pattern", Type::TEXT), (4218, "varchar_pattern", Type::TEXT),
    (4219, "bpchar_pattern", Type::BPCHAR),
];

/// That of an index's key of this type, which may have declared one.
pub(super) fn operator_class(ty: Type, declared: Option<&str>) -> Oid {
    let input = match ty {
        Type::VARCHAR => Type::TEXT,
        Type::CIDR => Type::INET,
        _ if ty.is_array() => Type::ANYARRAY,
        _ if ty.is_enum() => Type::ANYENUM,
        _ if ty.is_object_name() => Type::OID,
        _ => ty,
    };
    let stem = declared.and_then(|name| name.strip_suffix("_ops"));
    OPERATOR_CLASSES.iter().find(|it| stem.map_or(it.2 == input, |stem| it.1 == stem)).map_or(0, |it| it.0)
}

const PG_OPCLASS: &str = "oid opcmethod=403:oid opcname:name opcnamespace=11 opcowner=10 opcfamily opcintype:oid \
     opcdefault:bool opckeytype:oid";

fn pg_opclass(out: &mut Output) -> Result<()> {
    for &(oid, stem, ty) in OPERATOR_CLASSES {
        row! { out; oid: oid, opcname: format!("{stem}_ops"), opcfamily: oid, opcintype: ty,
        opcdefault: operator_class(ty, None) == oid }
    }
    Ok(())
}

const PG_OPFAMILY: &str = "oid opfmethod=403:oid opfname:name opfnamespace=11 opfowner=10:oid";

/// Each class is a family of its own.
fn pg_opfamily(out: &mut Output) -> Result<()> {
    for &(oid, stem, _) in OPERATOR_CLASSES {
        row! { out; oid: oid, opfname: format!("{stem}_ops") }
    }
    Ok(())
}
