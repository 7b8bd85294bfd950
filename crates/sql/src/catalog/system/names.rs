//! The input and output of the `reg*` types, which show an OID as its object's name.

use cohort_syntax::{parse_qualified_name, parse_type_name, quote_ident};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::routines;
use super::types::COLLATIONS;
use crate::catalog::{Catalog, Object, Oid};
use crate::session::Session;

pub fn role_name(catalog: &Catalog, oid: Oid) -> Option<&str> {
    Some(&catalog.role(oid)?.name)
}

/// A type as a declaration would give it. A relation's name stands for the type of its rows.
pub fn format_type(session: &Session, oid: Oid, typmod: Option<i32>) -> Option<String> {
    match (Type::from_oid(oid), session.catalog.current().get(oid)) {
        (Some(ty), _) => Some(typmod.map_or_else(|| ty.to_string(), |typmod| ty.format(typmod))),
        (_, Some(Object::Table(_))) => session.catalog.object_name(Type::REGCLASS, oid),
        _ => session.catalog.object_name(Type::REGTYPE, oid),
    }
}

pub fn object_name(session: &Session, ty: Type, oid: Oid) -> Option<String> {
    match ty {
        Type::REGTYPE => format_type(session, oid, None),
        Type::REGROLE => role_name(&session.catalog.current(), oid).map(|name| quote_ident(name).into()),
        Type::REGCOLLATION => COLLATIONS.iter().find(|it| it.0 == oid).map(|it| quote_ident(it.1).into()),
        Type::REGPROC | Type::REGOPER => routines::get(oid).map(|it| it.name.clone()),
        Type::REGPROCEDURE | Type::REGOPERATOR => {
            routines::get(oid).map(|it| format!("{}({})", it.name, it.arguments(",")))
        }
        _ => session.catalog.object_name(ty, oid),
    }
}

pub fn object_oid(session: &Session, ty: Type, text: &str) -> Result<Oid> {
    let name = || parse_qualified_name(text).map(|name| name.name).map_err(Error::without_offset);
    match ty {
        Type::REGROLE => {
            session.catalog.refresh(&session.txn)?;
            Ok(session.catalog.current().require_role(&name()?)?.oid)
        }
        Type::REGCOLLATION => {
            let name = name()?;
            (COLLATIONS.iter().find(|it| it.1 == name).map(|it| it.0)).ok_or_else(|| {
                error!(UNDEFINED_OBJECT, "collation \"{name}\" for encoding \"UTF8\" does not exist")
            })
        }
        Type::REGPROC => match routines::named(&name()?).collect::<Vec<_>>()[..] {
            [] => Err(undefined_function(text)),
            [(oid, _)] => Ok(oid),
            _ => Err(error!(AMBIGUOUS_FUNCTION, "more than one function named \"{text}\"")),
        },
        Type::REGPROCEDURE => procedure_oid(session, text).map_err(Error::without_offset),
        Type::REGOPER | Type::REGOPERATOR | Type::REGCONFIG => {
            Err(Error::unsupported(format_args!("a name as input to {ty}")))
        }
        Type::REGTYPE => session.catalog.object_oid(&session.txn, ty, text).or_else(|error| {
            let relation = session.catalog.object_oid(&session.txn, Type::REGCLASS, text).ok();
            relation.filter(|&oid| session.catalog.current().table(oid).is_some()).ok_or(error)
        }),
        _ => session.catalog.object_oid(&session.txn, ty, text),
    }
}

/// Reads `name(type, type)`.
fn procedure_oid(session: &Session, text: &str) -> Result<Oid> {
    let (name, list) = (text.trim_end().strip_suffix(')').and_then(|text| text.split_once('(')))
        .ok_or_else(|| error!(INVALID_TEXT_REPRESENTATION, "expected a left parenthesis"))?;
    let given = list.split(',').filter(|name| !name.trim().is_empty());
    let args: Vec<_> = given
        .map(|name| Ok(session.catalog.resolve_type(&parse_type_name(name)?)?.0))
        .collect::<Result<_>>()?;
    let name = parse_qualified_name(name)?.name;
    let found = routines::named(&name).find(|(_, entry)| entry.args == args);
    found.map(|(oid, _)| oid).ok_or_else(|| undefined_function(text))
}

fn undefined_function(text: &str) -> Error {
    error!(UNDEFINED_FUNCTION, "function \"{text}\" does not exist")
}
