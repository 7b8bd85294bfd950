//! The one table of built-in operators, functions, set-returning functions and aggregates.
//!
//! An operator is a function whose name is its symbol, such as `+` or `~~`. Special syntax calls
//! functions under PostgreSQL's names: `extract(field, x)`, `timezone(zone, x)`, `btrim`, `position`,
//! `substring`, `overlay`, `like_escape`, `similar_to_escape`, `overlaps`.
//!
//! ```
//! use cohort_types::function::{self, Call};
//! use cohort_types::{DefaultContext, Type, Value, resolve_operator};
//!
//! let plus = resolve_operator("+", function::named("+"), &[Type::INT4, Type::UNKNOWN])?;
//! assert_eq!(plus.args, [Type::INT4, Type::INT4]);
//! let call = Call { context: &DefaultContext, args: &plus.args, result: plus.result };
//! assert_eq!(plus.function.call(&[Value::Int(1), Value::Int(2)], &call)?, Value::Int(3));
//! # Ok::<(), cohort_wire::Error>(())
//! ```
//!
//! To add one, add a line to the `register` function of the file for its subject.

mod aggregate;
mod array;
mod bytes;
mod comparison;
mod datetime;
mod format;
mod hash;
mod json;
mod like;
mod longest_match;
mod math;
pub(crate) mod missing;
mod network;
mod random;
mod regexp;
mod regression;
mod set;
mod stepwise_match;
mod string;
mod template;

use std::collections::HashMap;
use std::sync::LazyLock;

use cohort_wire::{Result, error};

pub use self::aggregate::Accumulator;
pub use self::comparison::Comparison;
pub use self::math::Arithmetic;
use crate::{Context, Signature, Type, Value};

pub type ScalarFn = fn(&[Value], &Call) -> Result<Value>;
pub type BinaryFn = fn(&Value, &Value, &Call) -> Result<Value>;
pub type SetFn = fn(&[Value], &Call) -> Result<Rows>;
/// The values that a set-returning function yields, computed as they are asked for.
pub type Rows = Box<dyn Iterator<Item = Result<Value>>>;

/// What a function may know besides its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub context: &'a dyn Context,
    /// [`crate::Resolved::args`]
    pub args: &'a [Type],
    /// [`crate::Resolved::result`]
    pub result: Type,
}

#[derive(Clone, Copy, Debug)]
pub enum Body {
    Scalar(ScalarFn),
    /// A strict scalar function whose two arguments can stay where they are.
    Binary(BinaryFn),
    Set(SetFn),
    /// Makes the state of one group, given the resolved argument types. `count(*)` has no arguments.
    Aggregate(fn(&[Type]) -> Accumulator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    /// The arguments alone decide the result.
    Immutable,
    /// The result holds for one statement.
    Stable,
    Volatile,
}

/// What a planner or executor may assume about an operator, instead of calling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    None,
    /// The result is `comparison.holds(compare(left_type, left, right))`. Both operands have the same
    /// key encoding, even if their types differ, as int4 and int8 do.
    Compare(Comparison),
    /// Both operands are integers, and the result is `arithmetic.integers(result_type, left, right)`.
    Integer(Arithmetic),
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub args: Vec<Type>,
    /// The last argument may be given once or more.
    pub variadic: bool,
    pub result: Type,
    /// The columns that it has in FROM, if they have names of their own. With several, each result is a record.
    pub columns: &'static [(&'static str, Type)],
    /// The names of the arguments, if a call may give them by name.
    pub parameters: &'static [&'static str],
    /// The text forms of what the last arguments are when such a call leaves them out.
    pub defaults: &'static [&'static str],
    /// The body must not be given a NULL: the result is then NULL, or no rows. Never set for an aggregate.
    pub strict: bool,
    pub volatility: Volatility,
    pub tag: Tag,
    pub body: Body,
}

impl Function {
    /// An immutable function, which is strict unless it is an aggregate.
    pub fn new(name: &'static str, args: &[Type], result: Type, body: Body) -> Self {
        Self {
            name,
            args: args.to_vec(),
            variadic: false,
            result,
            columns: &[],
            parameters: &[],
            defaults: &[],
            strict: !matches!(body, Body::Aggregate(_)),
            volatility: Volatility::Immutable,
            tag: Tag::None,
            body,
        }
    }

    /// Calls a scalar function, minding its strictness.
    #[inline]
    pub fn call(&self, args: &[Value], call: &Call) -> Result<Value> {
        match self.body {
            _ if self.strict && args.iter().any(Value::is_null) => Ok(Value::Null),
            Body::Scalar(body) => body(args, call),
            Body::Binary(body) => body(&args[0], &args[1], call),
            _ => Err(error!(INTERNAL_ERROR, "{} is not a scalar function", self.name)),
        }
    }

    fn lenient(&mut self) -> &mut Self {
        self.strict = false;
        self
    }

    fn variadic(&mut self) -> &mut Self {
        self.variadic = !self.args.is_empty();
        self
    }

    fn stable(&mut self) -> &mut Self {
        self.volatility = Volatility::Stable;
        self
    }

    /// Stable if it handles a timestamptz, whose meaning depends on the session's time zone.
    fn zoned(&mut self) -> &mut Self {
        if self.result == Type::TIMESTAMPTZ || self.args.contains(&Type::TIMESTAMPTZ) {
            self.stable()
        } else {
            self
        }
    }

    fn volatile(&mut self) -> &mut Self {
        self.volatility = Volatility::Volatile;
        self
    }
}

impl Signature for Function {
    fn args(&self) -> &[Type] {
        &self.args
    }

    fn result(&self) -> Type {
        self.result
    }

    fn is_variadic(&self) -> bool {
        self.variadic
    }
}

#[derive(Default)]
struct Table(HashMap<&'static str, Vec<Function>>);

impl Table {
    fn add(&mut self, name: &'static str, args: &[Type], result: Type, body: Body) -> &mut Function {
        self.0.entry(name).or_default().push_mut(Function::new(name, args, result, body))
    }

    fn scalar(&mut self, name: &'static str, args: &[Type], result: Type, body: ScalarFn) -> &mut Function {
        self.add(name, args, result, Body::Scalar(body))
    }

    fn binary(&mut self, name: &'static str, args: [Type; 2], result: Type, body: BinaryFn) -> &mut Function {
        self.add(name, &args, result, Body::Binary(body))
    }

    fn set(&mut self, name: &'static str, args: &[Type], result: Type, body: SetFn) -> &mut Function {
        self.add(name, args, result, Body::Set(body))
    }

    fn aggregate(
        &mut self,
        name: &'static str,
        args: &[Type],
        result: Type,
        start: fn(&[Type]) -> Accumulator,
    ) {
        self.add(name, args, result, Body::Aggregate(start));
    }
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    aggregate::register(&mut table);
    array::register(&mut table);
    bytes::register(&mut table);
    comparison::register(&mut table);
    datetime::register(&mut table);
    format::register(&mut table);
    hash::register(&mut table);
    json::register(&mut table);
    like::register(&mut table);
    math::register(&mut table);
    network::register(&mut table);
    random::register(&mut table);
    regexp::register(&mut table);
    regression::register(&mut table);
    set::register(&mut table);
    string::register(&mut table);
    template::register(&mut table);
    table
});

/// The overloads of a function name or operator symbol. `<>` is not also listed as `!=`.
pub fn named(name: &str) -> &'static [Function] {
    TABLE.0.get(name).map_or(&[], Vec::as_slice)
}

/// The whole table, in no particular order.
pub fn all() -> impl Iterator<Item = &'static Function> {
    TABLE.0.values().flatten()
}
