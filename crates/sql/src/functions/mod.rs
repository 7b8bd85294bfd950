//! The functions that a statement can call: those of `cohort_types`, and those that need a session.

mod locks;
mod sequence;
mod session;

use cohort_types::function::{self, Accumulator, Body, Call, Function, Rows, Volatility};
use cohort_types::{Signature, Type, Value};
use cohort_wire::Result;

use self::session::SessionFunction;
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

/// The overloads of a name.
pub fn named(name: &str) -> impl Iterator<Item = Routine> {
    let own = [session::FUNCTIONS, locks::FUNCTIONS, locks::ADVISORY, sequence::FUNCTIONS]
        .into_iter()
        .flatten()
        .filter(move |function| function.names.contains(&name));
    function::named(name).iter().map(Routine::Builtin).chain(own.map(Routine::Session))
}

/// PostgreSQL's everyday functions of the session and the catalog that have no counterpart here.
const MISSING: &str = "col_description format_type obj_description \
    pg_current_snapshot pg_database_size pg_table_is_visible \
    pg_type_is_visible system_user to_regclass to_regtype txid_current_snapshot";

pub fn is_missing(name: &str) -> bool {
    let is_listed = MISSING.split(' ').any(|missing| missing == name);
    named(name).next().is_none() && (is_listed || name.starts_with("pg_get_"))
}

impl Routine {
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
        match self.routine {
            Routine::Builtin(function) => function.volatility,
            Routine::Session(function) => function.volatility,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.routine, Routine::Builtin(Function { body: Body::Aggregate(_), .. }))
    }

    pub fn returns_set(&self) -> bool {
        matches!(
            self.routine,
            Routine::Builtin(Function { body: Body::Set(_), .. })
                | Routine::Session(SessionFunction { returns_set: true, .. })
        )
    }

    #[inline]
    pub fn call(&self, session: &Session, args: &[Value]) -> Result<Value> {
        match self.routine {
            Routine::Builtin(function) => function.call(args, &self.context(session)),
            Routine::Session(function) if function.strict && args.iter().any(Value::is_null) => {
                Ok(Value::Null)
            }
            Routine::Session(function) => (function.body)(session, args),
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
                Ok(Box::new(rows.into_iter().map(Ok)))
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
