//! `pg_type`, and the facts about types that other relations repeat.

use cohort_types::{Kind, Type, Value};

use super::letter;
use crate::catalog::{FIRST_ROLE, Oid, PG_CATALOG};

const DEFAULT_COLLATION: Oid = 100;
const C_COLLATION: Oid = 950;

relation! {
    PG_TYPE = "pg_type", 1247; |_| Type::all();
    |ty| {
        oid: OID = ty.oid(),
        typname: NAME = ty.name(),
        typnamespace: OID = PG_CATALOG,
        typowner: OID = FIRST_ROLE,
        typlen: INT2 = ty.length(),
        typbyval: BOOL = by_value(ty),
        typtype: CHAR = letter(if ty.is_pseudo() { b'p' } else { b'b' }),
        typcategory: CHAR = letter(ty.category() as u8),
        typispreferred: BOOL = ty.is_preferred(),
        typisdefined: BOOL = true,
        typdelim: CHAR = letter(b','),
        typrelid: OID = 0,
        typsubscript: REGPROC = if ty.is_array() { "array_subscript_handler" } else { "-" },
        typelem: OID = ty.element().map_or(0, Type::oid),
        typarray: OID = ty.array().filter(|_| !ty.is_array()).map_or(0, Type::oid),
        typinput: REGPROC = routine(ty, "in"),
        typoutput: REGPROC = routine(ty, "out"),
        typreceive: REGPROC = routine(ty, "recv"),
        typsend: REGPROC = routine(ty, "send"),
        typmodin: REGPROC = typmod_routine(ty, "in"),
        typmodout: REGPROC = typmod_routine(ty, "out"),
        typanalyze: REGPROC = if ty.is_array() { "array_typanalyze" } else { "-" },
        typalign: CHAR = alignment(ty),
        typstorage: CHAR = storage(ty),
        typnotnull: BOOL = false,
        typbasetype: OID = 0,
        typtypmod: INT4 = -1,
        typndims: INT4 = 0,
        typcollation: OID = collation(ty),
        typdefaultbin: PG_NODE_TREE = Value::Null,
        typdefault: TEXT = Value::Null,
        typacl: ACLITEM_ARRAY = Value::Null,
    }
}

pub(super) fn by_value(ty: Type) -> bool {
    matches!(ty.length(), 1 | 2 | 4 | 8)
}

pub(super) fn alignment(ty: Type) -> Value {
    let wide = ty.scalar().length() == 8
        || matches!(ty.kind(), Kind::Interval | Kind::Record | Kind::AnyArray | Kind::AnyCompatibleArray);
    letter(match ty.length() {
        _ if wide => b'd',
        -1 | 4 => b'i',
        2 | 6 => b's',
        _ => b'c',
    })
}

pub(super) fn storage(ty: Type) -> Value {
    letter(match ty.length() {
        _ if ty == Type::NUMERIC => b'm',
        -1 => b'x',
        _ => b'p',
    })
}

pub(super) fn collation(ty: Type) -> Oid {
    match ty.kind() {
        Kind::Name => C_COLLATION,
        _ if ty.scalar().is_string() => DEFAULT_COLLATION,
        _ => 0,
    }
}

/// PostgreSQL's name for a conversion function of the type. Drivers tell types apart by these.
fn routine(ty: Type, suffix: &str) -> String {
    if ty.is_array() {
        return format!("array_{suffix}");
    }
    let joined = !matches!(ty, Type::NUMERIC | Type::UUID | Type::PG_LSN | Type::DATE | Type::INTERVAL)
        && !matches!(ty, Type::TIME | Type::TIMESTAMP | Type::TIMESTAMPTZ)
        && (!ty.is_pseudo() || ty == Type::UNKNOWN);
    format!("{}{}{suffix}", ty.name(), if joined { "" } else { "_" })
}

fn typmod_routine(ty: Type, suffix: &str) -> String {
    let ty = ty.scalar();
    let has_typmod = matches!(ty, Type::VARCHAR | Type::BPCHAR | Type::NUMERIC | Type::INTERVAL)
        || matches!(ty, Type::TIME | Type::TIMESTAMP | Type::TIMESTAMPTZ);
    if has_typmod { format!("{}typmod{suffix}", ty.name()) } else { "-".into() }
}
