//! The functions that a statement can call: those of `cohort_types`, and those that need a session.

mod catalog;
mod definition;
pub mod internal;
mod locks;
mod privileges;
mod sequence;
mod session;
mod settings;
mod size;
mod statistics;

use std::rc::Rc;

use cohort_types::function::{self, Accumulator, Body, Call, Function, Rows, Volatility};
use cohort_types::{Signature, Type, Value};
use cohort_wire::{Result, error};

use self::definition::SessionFunction;
use crate::catalog::system::INFORMATION_SCHEMA;
use crate::catalog::{Oid, PG_CATALOG};
use crate::session::Session;

#[derive(Clone, Copy, Debug)]
pub enum Routine {
    Builtin(&'static Function),
    Session(&'static SessionFunction),
}

/// A function as one call uses it, with the types of that call's arguments and result.
#[derive(Debug, PartialEq)]
pub struct Callee {
    pub routine: Routine,
    pub args: Vec<Type>,
    pub result: Type,
}

fn session_functions() -> impl Iterator<Item = &'static SessionFunction> {
    let tables = [
        session::FUNCTIONS,
        locks::FUNCTIONS,
        locks::ADVISORY,
        sequence::FUNCTIONS,
        catalog::FUNCTIONS,
        privileges::FUNCTIONS,
        settings::FUNCTIONS,
        size::FUNCTIONS,
        statistics::FUNCTIONS,
    ];
    tables.into_iter().chain(privileges::INQUIRIES.iter().copied()).flatten()
}

/// The overloads of a name.
pub fn named(name: &str) -> impl Iterator<Item = Routine> {
    let own = session_functions().filter(move |function| function.names.contains(&name));
    function::named(name).iter().map(Routine::Builtin).chain(own.map(Routine::Session))
}

/// Every function and operator, under each of its names.
pub fn all() -> impl Iterator<Item = (&'static str, Routine)> {
    let own =
        session_functions().flat_map(|it| it.names.iter().map(move |&name| (name, Routine::Session(it))));
    function::all().map(|it| (it.name, Routine::Builtin(it))).chain(own)
}

/// The schema that a function of this name is in.
pub fn schema(name: &str) -> Oid {
    if name.starts_with("_pg_") { INFORMATION_SCHEMA } else { PG_CATALOG }
}

/// PostgreSQL's everyday functions of the session and the catalog that have no counterpart here.
const MISSING: &str = "inet_client_addr inet_client_port inet_server_addr pg_current_snapshot \
    pg_describe_object pg_identify_object system_user txid_current_snapshot";

pub fn is_missing(name: &str) -> bool {
    let is_listed = MISSING.split(' ').any(|missing| missing == name);
    named(name).next().is_none() && (is_listed || name.starts_with("pg_get_"))
}

impl Routine {
    pub fn volatility(self) -> Volatility {
        match self {
            Self::Builtin(function) => function.volatility,
            Self::Session(function) => function.volatility,
        }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Builtin(Function { body: Body::Aggregate(_), .. }))
    }

    pub fn returns_set(self) -> bool {
        matches!(
            self,
            Self::Builtin(Function { body: Body::Set(_), .. })
                | Self::Session(SessionFunction { returns_set: true, .. })
        )
    }

    pub fn is_strict(self) -> bool {
        match self {
            Self::Builtin(function) => function.strict,
            Self::Session(function) => function.strict,
        }
    }

    /// Whether a literal stays of unknown type, because the function only looks at types.
    pub fn takes_unknown(self) -> bool {
        matches!(self, Self::Builtin(function) if function.name == "pg_typeof")
    }
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Builtin(a), Self::Builtin(b)) => std::ptr::eq(a, b),
            (Self::Session(a), Self::Session(b)) => std::ptr::eq(a, b),
            _ => false,
        }
    }
}

impl Signature for Routine {
    fn args(&self) -> &[Type] {
        match self {
            Self::Builtin(function) => &function.args,
            Self::Session(function) => function.args,
        }
    }

    fn result(&self) -> Type {
        match self {
            Self::Builtin(function) => function.result,
            Self::Session(function) => function.result,
        }
    }

    fn is_variadic(&self) -> bool {
        matches!(self, Self::Builtin(function) if function.variadic)
    }
}

impl Callee {
    pub fn name(&self) -> &'static str {
        match self.routine {
            Routine::Builtin(function) => function.name,
            Routine::Session(function) => function.names[0],
        }
    }

    pub fn volatility(&self) -> Volatility {
        self.routine.volatility()
    }

    pub fn is_aggregate(&self) -> bool {
        self.routine.is_aggregate()
    }

    pub fn returns_set(&self) -> bool {
        self.routine.returns_set()
    }

    /// The named columns of its result. With several, each row is a record.
    pub fn columns(&self) -> Vec<(&'static str, Type)> {
        let declared = match self.routine {
            Routine::Builtin(function) => function.columns,
            Routine::Session(function) => function.columns,
        };
        let resolve = |ty| if ty == Type::ANYELEMENT { self.args[0].element().unwrap_or(ty) } else { ty };
        declared.iter().map(|&(name, ty)| (name, resolve(ty))).collect()
    }

    #[inline]
    pub fn call(&self, session: &Session, args: &[Value]) -> Result<Value> {
        match self.routine {
            Routine::Builtin(function) => function.call(args, &self.context(session)),
            Routine::Session(function) if function.strict && args.iter().any(Value::is_null) => {
                Ok(Value::Null)
            }
            Routine::Session(function) => match function.body {
                definition::Body::Plain(body) => body(session, args),
                definition::Body::Typed(body) => body(session, args, self),
            },
        }
    }

    /// Calls a function that [returns a set](Self::returns_set).
    pub fn rows(&self, session: &Session, args: &[Value]) -> Result<Rows> {
        match self.routine {
            Routine::Builtin(Function { body: Body::Set(body), strict, .. })
                if !(*strict && args.iter().any(Value::is_null)) =>
            {
                body(args, &self.context(session))
            }
            Routine::Session(_) => {
                let rows = self.call(session, args)?.elements().to_vec();
                let columns = self.columns();
                if columns.len() < 2 {
                    return Ok(Box::new(rows.into_iter().map(Ok)));
                }
                let names: Rc<[_]> = columns.iter().map(|column| column.0.into()).collect();
                let types: Rc<[_]> = columns.iter().map(|column| column.1).collect();
                Ok(Box::new(rows.into_iter().map(move |row| {
                    Ok(Value::named_record(Rc::clone(&names), Rc::clone(&types), row.elements().to_vec()))
                })))
            }
            Routine::Builtin(_) => Ok(Box::new(std::iter::empty())),
        }
    }

    /// The initial state of an [aggregate](Self::is_aggregate).
    pub fn accumulator(&self) -> Accumulator {
        let Routine::Builtin(Function { body: Body::Aggregate(start), .. }) = self.routine else {
            unreachable!("{} is not an aggregate", self.name());
        };
        start(&self.args)
    }

    fn context<'a>(&'a self, session: &'a Session) -> Call<'a> {
        Call { context: session, args: &self.args, result: self.result }
    }
}

fn require_superuser(session: &Session, function: &str) -> Result<()> {
    if session.is_superuser() {
        return Ok(());
    }
    Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied for function {function}"))
}
