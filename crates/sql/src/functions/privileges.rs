//! The functions about privileges.

use cohort_types::{Type, Value};
use cohort_wire::{Error, Result, error};

use super::definition::{SessionFunction, oid, records, rows, stable};
use crate::catalog::system::{self, routines};
use crate::catalog::{AclItem, Actor, Class, Object, Oid, PUBLIC, Path, Rights, undefined_column};
use crate::session::Session;

const ACL: Type = Type::ACLITEM.array().expect("there are arrays of aclitem");
const BOOL: Type = Type::BOOL;
const INT2: Type = Type::INT2;
const NAME: Type = Type::NAME;
const OID: Type = Type::OID;
const TEXT: Type = Type::TEXT;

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
    "has_table_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGCLASS, Class::Table),
    "has_sequence_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGCLASS, Class::Sequence),
    "has_any_column_privilege"([TEXT] | [OID]) => |s, a| on_columns(s, a, None),
    "has_column_privilege"([TEXT, TEXT] | [TEXT, INT2] | [OID, TEXT] | [OID, INT2]) => column_privilege,
    "has_schema_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGNAMESPACE, Class::Schema),
    "has_type_privilege"([TEXT] | [OID]) => |s, a| inquire(s, a, Type::REGTYPE, Class::Type),
    "has_function_privilege"([TEXT] | [OID]) => function_privilege,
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

/// The OID of a role that is given by name or by OID.
fn role(session: &Session, role: &Value) -> Result<Oid> {
    let Value::Text(name) = role else { return Ok(oid(role)) };
    Ok(session.catalog.current().require_role(name.as_str())?.oid)
}

/// Who is asked about, and on what. Having any of the privileges or of the grant options answers yes.
struct Inquiry<'a> {
    role: Oid,
    object: &'a Value,
    rights: Rights,
    grantable: Rights,
}

impl<'a> Inquiry<'a> {
    fn new(session: &Session, args: &'a [Value], known: Rights) -> Result<Self> {
        let (role, object, list) = split(session, args)?;
        let mut inquiry = Self { role, object, rights: Rights::NONE, grantable: Rights::NONE };
        for (given, name, is_option) in list {
            let right = Rights::named(&name)
                .filter(|right| known.meets(*right))
                .ok_or_else(|| unrecognized(given))?;
            let asked = if is_option { &mut inquiry.grantable } else { &mut inquiry.rights };
            *asked = *asked | right;
        }
        Ok(inquiry)
    }

    /// `columns` are lists of the object's columns, any of which may do.
    fn answer(&self, session: &Session, object: &Object, columns: &[AclItem]) -> bool {
        let catalog = session.catalog.current();
        let temporary = session.catalog.temporary_schema();
        let actor = Actor::new(&catalog, session.database_oid(), self.role, temporary);
        let list = [&object.acl(), columns].concat();
        let grantable = object.guard().map(|(class, owner, _)| actor.grantable(class, owner, &list));
        actor.superuser
            || (actor.rights(object) | actor.listed_rights(columns)).meets(self.rights)
            || grantable.is_some_and(|held| held.meets(self.grantable))
    }

    /// What is built in and has no list is open to all, and is the superusers' to grant.
    fn answer_on(&self, session: &Session, oid: Oid) -> bool {
        let catalog = session.catalog.current();
        let object = catalog.get(catalog.enum_type(oid).map_or(oid, |ty| ty.oid));
        match object.filter(|object| !matches!(object, Object::Table(_)) || self.rights != Rights::USAGE) {
            Some(object) => self.answer(session, object, &[]),
            None => !self.rights.is_empty() || catalog.is_superuser(self.role),
        }
    }
}

/// Each privilege as it is written, its name, and whether the option to pass it on is meant.
type Asked<'a> = Vec<(&'a str, String, bool)>;

fn split<'a>(session: &Session, args: &'a [Value]) -> Result<(Oid, &'a Value, Asked<'a>)> {
    let [subject @ .., object, list] = args else { unreachable!("an inquiry has an object and privileges") };
    session.catalog.refresh(&session.txn)?;
    let subject = match subject {
        [Value::Text(name)] if name.as_str() == "public" => PUBLIC,
        [given] => role(session, given)?,
        _ => session.current_role(),
    };
    let list = list.as_str().split(',').map(str::trim).map(|given| {
        let words = given.to_ascii_uppercase();
        let name = words.trim_end_matches(" WITH GRANT OPTION").trim_end_matches(" WITH ADMIN OPTION");
        (given, name.into(), name != words)
    });
    Ok((subject, object, list.collect()))
}

fn unrecognized(given: &str) -> Error {
    error!(INVALID_PARAMETER_VALUE, "unrecognized privilege type: \"{given}\"")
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

fn inquire(session: &Session, args: &[Value], ty: Type, class: Class) -> Result<Value> {
    let inquiry = Inquiry::new(session, args, class.all())?;
    let (found, catalog) = (find(session, inquiry.object, ty)?, session.catalog.current());
    match found.and_then(|oid| catalog.get(oid)) {
        Some(other) if class == Class::Sequence && !matches!(other, Object::Sequence(_)) => {
            Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not a sequence", other.name()))
        }
        _ => Ok(found.map(|oid| inquiry.answer_on(session, oid)).into()),
    }
}

fn function_privilege(session: &Session, args: &[Value]) -> Result<Value> {
    let inquiry = Inquiry::new(session, args, Rights::of("X"))?;
    Ok(find(session, inquiry.object, Type::REGPROCEDURE)?.map(|_| inquiry.answer_on(session, 0)).into())
}

fn column_privilege(session: &Session, args: &[Value]) -> Result<Value> {
    let mut args = args.to_vec();
    let column = args.remove(args.len() - 2);
    on_columns(session, &args, Some(&column))
}

/// Without a column, any will do.
fn on_columns(session: &Session, args: &[Value], column: Option<&Value>) -> Result<Value> {
    let inquiry = Inquiry::new(session, args, Rights::OF_COLUMNS)?;
    let (relation, catalog) = (find(session, inquiry.object, Type::REGCLASS)?, session.catalog.current());
    let Some(object) = relation.and_then(|oid| catalog.get(oid)) else { return Ok(Value::Null) };
    let Object::Table(table) = object else { return Ok(inquiry.answer(session, object, &[]).into()) };
    let meant: Vec<_> = (table.live_columns())
        .filter(|&(at, it)| match column {
            Some(Value::Text(name)) => it.name == name.as_str(),
            Some(number) => number.as_int() == at as i64 + 1,
            None => true,
        })
        .collect();
    match column {
        Some(Value::Text(name)) if meant.is_empty() => Err(undefined_column(&table.name, name.as_str())),
        Some(number) if meant.is_empty() && number.as_int() >= 0 => Ok(Value::Null),
        _ => {
            let lists: Vec<_> = meant.iter().flat_map(|(_, column)| column.acl.iter().copied()).collect();
            Ok(inquiry.answer(session, object, &lists).into())
        }
    }
}

/// The OID of a database that is given by name or by OID, if it exists.
pub(super) fn find_database(session: &Session, database: &Value) -> Result<Option<u32>> {
    let catalog = session.catalog.current();
    let Value::Text(name) = database else { return Ok(catalog.database(oid(database)).map(|it| it.oid)) };
    Ok(Some(catalog.require_database(name.as_str())?.oid))
}

fn database_privilege(session: &Session, args: &[Value]) -> Result<Value> {
    let inquiry = Inquiry::new(session, args, Class::Database.all())?;
    Ok(find_database(session, inquiry.object)?.map(|oid| inquiry.answer_on(session, oid)).into())
}

fn has_role(session: &Session, args: &[Value]) -> Result<Value> {
    let (member, object, list) = split(session, args)?;
    let (role, catalog, database) =
        (role(session, object)?, session.catalog.current(), session.database_oid());
    let mut has_any = false;
    for (given, name, is_option) in list {
        let path = match name.as_str() {
            "MEMBER" => Path::Any,
            "USAGE" => Path::Inherit,
            "SET" => Path::Set,
            _ => return Err(unrecognized(given)),
        };
        has_any |= if is_option {
            catalog.administers(database, member, role)
        } else {
            catalog.reaches(database, member, role, path)
        };
    }
    Ok(has_any.into())
}

/// What everyone and the owner may do with an object of some kind that has no list of its own.
fn default_list(session: &Session, args: &[Value]) -> Result<Value> {
    let (public, own) = match args[0].as_int() as u8 {
        b'c' => ("", ""),
        b'r' => ("", "arwdDxtm"),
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
    let owner = oid(&args[1]);
    let items = [(PUBLIC, public), (owner, own)].into_iter().filter(|(_, letters)| !letters.is_empty());
    let list: Vec<_> =
        items.map(|(grantee, letters)| AclItem::new(grantee, owner, Rights::of(letters))).collect();
    Ok(system::acl_value(&session.catalog.current(), &list))
}

/// Makes a row of each letter in each `grantee=letters/grantor`. A star after a letter is the grant option.
fn explode(session: &Session, args: &[Value]) -> Result<Value> {
    let role = |name: &str| match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        _ if name.is_empty() => Ok(PUBLIC),
        quoted => {
            role(session, &quoted.map_or_else(|| name.into(), |name| name.replace("\"\"", "\"")).into())
        }
    };
    let mut found = Vec::new();
    for item in args[0].elements() {
        let mut is_quoted = false;
        let mut parts = item.as_str().split(|letter| {
            is_quoted ^= letter == '"';
            !is_quoted && matches!(letter, '=' | '/')
        });
        let [grantee, letters, grantor] = [(); 3].map(|()| parts.next().unwrap_or_default());
        for (_, letter, name) in Rights::of(letters).each() {
            let is_grantable = letters.contains(&format!("{letter}*"));
            found.push(vec![role(grantor)?.into(), role(grantee)?.into(), name.into(), is_grantable.into()]);
        }
    }
    Ok(rows(found.into_iter()))
}
