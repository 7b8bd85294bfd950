//! The functions about privileges. Every role has them all, so an inquiry only checks what it is asked.

use cohort_syntax::quote_ident;
use cohort_types::{Array, Type, Value};
use cohort_wire::{Result, error};

use super::catalog::{oid, rows};
use super::session::{SessionFunction, records, stable};
use crate::catalog::system::{self, routines};
use crate::session::Session;

const ACL: Type = Type::ACLITEM.array().expect("there are arrays of aclitem");
const BOOL: Type = Type::BOOL;
const INT2: Type = Type::INT2;
const NAME: Type = Type::NAME;
const OID: Type = Type::OID;
const TEXT: Type = Type::TEXT;

/// Each with its letter in an `aclitem`.
#[rustfmt::skip]
const PRIVILEGES: [(char, &str); 14] = [
    ('a', "INSERT"), ('r', "SELECT"), ('w', "UPDATE"), ('d', "DELETE"), ('D', "TRUNCATE"), ('x', "REFERENCES"),
    ('t', "TRIGGER"), ('X', "EXECUTE"), ('U', "USAGE"), ('C', "CREATE"), ('T', "TEMPORARY"), ('T', "TEMP"),
    ('c', "CONNECT"), ('m', "MAINTAIN"),
];
const OF_TABLE: &str = "arwdDxtm";
const OF_COLUMN: &str = "arwx";

/// An inquiry takes a role if it is not about the current one, an object, and a list of privileges. The role and
/// the object are each a name or an OID.
macro_rules! inquiries {
    ($($name:literal($($object:tt)|*) => $body:expr,)*) => {
        &[$(inquiries!(@roles $name, $body, $($object)*)),*]
    };
    (@roles $name:literal, $body:expr, $([$($object:ident),*])*) => {
        &[$(
            stable(&[$name], &[$($object),*, TEXT], BOOL, $body),
            stable(&[$name], &[NAME, $($object),*, TEXT], BOOL, $body),
            stable(&[$name], &[OID, $($object),*, TEXT], BOOL, $body),
        )*]
    };
}

pub static INQUIRIES: &[&[SessionFunction]] = inquiries! {
    "has_table_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGCLASS, OF_TABLE),
    "has_sequence_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGCLASS, "rwU"),
    "has_any_column_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGCLASS, OF_COLUMN),
    "has_column_privilege"([TEXT, TEXT] | [TEXT, INT2] | [OID, TEXT] | [OID, INT2]) => column_privilege,
    "has_schema_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGNAMESPACE, "UC"),
    "has_type_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGTYPE, "U"),
    "has_function_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGPROCEDURE, "X"),
    "has_database_privilege"([TEXT] | [OID]) => database_privilege,
    "pg_has_role"([NAME] | [OID]) => has_role,
};

pub static FUNCTIONS: &[SessionFunction] = &[
    stable(&["acldefault"], &[Type::CHAR, OID], ACL, default_list),
    records(
        &[("grantor", OID), ("grantee", OID), ("privilege_type", TEXT), ("is_grantable", BOOL)],
        stable(&["aclexplode"], &[ACL], Type::RECORD, explode),
    ),
];

fn check_role(session: &Session, role: &Value) -> Result<()> {
    match role {
        Value::Text(name) if name.as_str() != "public" => {
            system::object_oid(session, Type::REGROLE, &quote_ident(name.as_str())).map(drop)
        }
        _ => Ok(()),
    }
}

/// Checks the role and the privileges of an inquiry, and gives its object.
fn object<'a>(session: &Session, args: &'a [Value], is_known: impl Fn(&str) -> bool) -> Result<&'a Value> {
    let [role @ .., object, list] = args else { unreachable!("an inquiry has an object and privileges") };
    role.iter().try_for_each(|role| check_role(session, role))?;
    for given in list.as_str().split(',').map(str::trim) {
        let name = given.to_ascii_uppercase();
        if !is_known(name.trim_end_matches(" WITH GRANT OPTION").trim_end_matches(" WITH ADMIN OPTION")) {
            return Err(error!(INVALID_PARAMETER_VALUE, "unrecognized privilege type: \"{given}\""));
        }
    }
    Ok(object)
}

fn among(letters: &str) -> impl Fn(&str) -> bool {
    move |name| PRIVILEGES.iter().any(|it| it.1 == name && letters.contains(it.0))
}

/// The OID of an object that is given by name or by OID, if it exists. `ty` is the type of its OIDs.
fn find(session: &Session, object: &Value, ty: Type) -> Result<Option<u32>> {
    match object {
        Value::Text(name) if ty == Type::REGNAMESPACE => session.catalog.schema_oid(name.as_str()).map(Some),
        Value::Text(name) => system::object_oid(session, ty, name.as_str()).map(Some),
        _ if ty == Type::REGPROCEDURE => Ok(routines::get(oid(object)).map(|_| oid(object))),
        _ => Ok(system::object_name(session, ty, oid(object)).map(|_| oid(object))),
    }
}

fn inquire(session: &Session, args: &[Value], ty: Type, letters: &str) -> Result<Value> {
    Ok(find(session, object(session, args, among(letters))?, ty)?.map(|_| true).into())
}

fn column_privilege(session: &Session, args: &[Value]) -> Result<Value> {
    let mut args = args.to_vec();
    let column = args.remove(args.len() - 2);
    let relation = find(session, object(session, &args, among(OF_COLUMN))?, Type::REGCLASS)?;
    let catalog = session.catalog.current();
    let Some(table) = relation.and_then(|oid| catalog.table(oid)) else { return Ok(Value::Null) };
    match column {
        Value::Text(name) if table.find_column(name.as_str()).is_none() => {
            let name = name.as_str();
            Err(error!(UNDEFINED_COLUMN, "column \"{name}\" of relation \"{}\" does not exist", table.name))
        }
        Value::Int(number) if table.live_columns().all(|(at, _)| at as i64 + 1 != number) => Ok(Value::Null),
        _ => Ok(true.into()),
    }
}

/// The OID of a database that is given by name or by OID, if it exists.
pub(super) fn find_database(session: &Session, database: &Value) -> Result<Option<u32>> {
    let catalog = session.catalog.current();
    let Value::Text(name) = database else { return Ok(catalog.database(oid(database)).map(|it| it.oid)) };
    let name = name.as_str();
    let found = catalog.database_named(name).map(|it| Some(it.oid));
    found.ok_or_else(|| error!(INVALID_CATALOG_NAME, "database \"{name}\" does not exist"))
}

fn database_privilege(session: &Session, args: &[Value]) -> Result<Value> {
    Ok(find_database(session, object(session, args, among("CTc"))?)?.map(|_| true).into())
}

fn has_role(session: &Session, args: &[Value]) -> Result<Value> {
    let role = object(session, args, |name| matches!(name, "MEMBER" | "USAGE" | "SET"))?;
    check_role(session, role).map(|()| true.into())
}

/// What everyone and the owner may do with an object of some kind that has no list of its own.
fn default_list(session: &Session, args: &[Value]) -> Result<Value> {
    let (public, own) = match args[0].as_int() as u8 {
        b'c' => ("", ""),
        b'r' => ("", OF_TABLE),
        b's' => ("", "rwU"),
        b'd' => ("Tc", "CTc"),
        b'f' => ("X", "X"),
        b'l' | b'T' => ("U", "U"),
        b'L' => ("", "rw"),
        b'n' => ("", "UC"),
        b'p' => ("", "sA"),
        b't' => ("", "C"),
        b'F' | b'S' => ("", "U"),
        other => {
            return Err(error!(
                INTERNAL_ERROR,
                "unrecognized object type abbreviation: {}",
                char::from(other)
            ));
        }
    };
    let owner = system::object_name(session, Type::REGROLE, oid(&args[1]));
    let owner = owner.unwrap_or_else(|| oid(&args[1]).to_string());
    let items = [("", public), (&owner, own)].into_iter().filter(|(_, letters)| !letters.is_empty());
    Ok(Array::new(items.map(|(grantee, letters)| format!("{grantee}={letters}/{owner}").into()).collect())
        .into())
}

/// Makes a row of each letter in each `grantee=letters/grantor`. A star after a letter is the grant option.
fn explode(session: &Session, args: &[Value]) -> Result<Value> {
    let role =
        |name: &str| if name.is_empty() { Ok(0) } else { system::object_oid(session, Type::REGROLE, name) };
    let mut found = Vec::new();
    for item in args[0].elements() {
        let (grantee, rest) = item.as_str().split_once('=').unwrap_or_default();
        let (letters, grantor) = rest.split_once('/').unwrap_or((rest, ""));
        for &(letter, name) in PRIVILEGES.iter().filter(|it| letters.contains(it.0) && it.1 != "TEMP") {
            let is_grantable = letters.contains(&format!("{letter}*"));
            found.push(vec![role(grantor)?.into(), role(grantee)?.into(), name.into(), is_grantable.into()]);
        }
    }
    Ok(rows(found.into_iter()))
}
