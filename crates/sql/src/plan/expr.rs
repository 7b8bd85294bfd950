//! Typed expressions, as the binder makes them, the planner rewrites them and the executor runs them.
//!
//! Every node is an [`Op`] and a list of arguments, so code that only walks a tree need not know the
//! operations. SQL's compound forms are spelled with a few simple ones:
//!
//! ```text
//! f(x) BETWEEN 1 AND 9     Let(s)[f(x), And[s >= 1, s <= 9]]
//! x < ALL (array)          Each(s, all)[array, x < s]
//! x NOT IN (SELECT ...)    Not[In[x, Subquery(List)]]
//! ```

use std::cmp::Ordering;
use std::rc::Rc;

use cohort_types::function::{Arithmetic, Comparison, Volatility};
use cohort_types::{Cast, CastContext, NO_TYPMOD, Text, Type, Value};

use super::{BitSet, Slot};
use crate::functions::Callee;

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub typmod: i32,
    /// Where in the statement's text this node is.
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq)]
#[repr(u8)] // A tag of its own is quicker to match on than one hidden in a `Value`.
pub enum Op {
    Const(Value),
    /// A string whose context has not given it a type, with its place among the text's literals.
    Untyped(Value, Option<u32>),
    Slot(Slot),
    Compare(Comparison),
    Integer(Arithmetic),
    Call(Rc<Callee>),
    /// Calls a variadic function with the elements of the last argument in its place.
    Spread(Rc<Callee>),
    Cast(Cast),
    /// Fits the argument to a typmod.
    Fit(CastContext, i32),
    And,
    Or,
    Not,
    /// `IS NULL` if true, or else `IS NOT NULL`. For a record, neither is the other's negation.
    IsNull(bool),
    /// Whether the value itself is NULL, whatever a record's fields are.
    IsAbsent,
    /// `IS TRUE` or `IS FALSE`
    Is(bool),
    /// Conditions and results in turn, then the result if no condition holds.
    Case,
    Coalesce,
    /// `GREATEST` or `LEAST`
    Extreme(Ordering),
    Array,
    Row(Rc<RowType>),
    Field(usize),
    /// An array, then a subscript for each dimension.
    Element,
    /// An array, then the bounds that are given. The flags tell which those are, two per dimension.
    Slice(Rc<[bool]>),
    /// An array, a subscript for each dimension, and the element to put there.
    SetElement,
    /// Puts the first argument in the slot, where the second can use it more than once.
    Let(Slot),
    /// Whether the second argument holds for any or all elements of the first, each put in the slot.
    Each {
        slot: Slot,
        all: bool,
    },
    /// Whether the first argument equals an element of the second. An array that stays the same
    /// throughout an execution is hashed once, and kept under the number given here.
    In(Option<usize>),
    /// Likewise for a record among records, which are compared field by field as row constructors are.
    RowIn(Option<usize>),
    /// Runs a subplan. The arguments are the slots of outer queries that it reads.
    Subquery {
        id: usize,
        result: SubqueryResult,
        volatile: bool,
    },
    /// Evaluates the argument on first use and keeps it in this slot. The next slot says that it has.
    Once(Slot),
}

#[derive(Debug, PartialEq, Eq)]
pub struct RowType {
    /// `None` for a row constructor.
    pub names: Option<Rc<[Text]>>,
    pub types: Rc<[Type]>,
}

/// What becomes of a subquery's rows. A row of several columns is a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryResult {
    Exists,
    /// The only row, or NULL.
    Single,
    /// A one-dimensional array of the rows, whatever their type.
    List,
    /// The rows are arrays, and are stacked into one of more dimensions.
    Stacked,
}

impl Expr {
    pub fn new(op: Op, args: Vec<Self>, ty: Type, offset: u32) -> Self {
        Self { op, args, ty, typmod: NO_TYPMOD, offset }
    }

    pub fn constant(value: impl Into<Value>, ty: Type, offset: u32) -> Self {
        Self::new(Op::Const(value.into()), Vec::new(), ty, offset)
    }

    pub fn null(ty: Type, offset: u32) -> Self {
        Self::constant(Value::Null, ty, offset)
    }

    pub fn slot(slot: Slot, ty: Type, offset: u32) -> Self {
        Self::new(Op::Slot(slot), Vec::new(), ty, offset)
    }

    pub fn boolean(op: Op, args: Vec<Self>, offset: u32) -> Self {
        Self::new(op, args, Type::BOOL, offset)
    }

    pub fn row(fields: Vec<Self>, offset: u32) -> Self {
        let row = RowType { names: None, types: fields.iter().map(|field| field.ty).collect() };
        Self::new(Op::Row(Rc::new(row)), fields, Type::RECORD, offset)
    }

    pub fn is_row_constructor(&self) -> bool {
        matches!(&self.op, Op::Row(row) if row.names.is_none())
    }

    /// Applies an operation of one argument.
    pub fn wrap(self, op: Op, ty: Type) -> Self {
        let offset = self.offset;
        Self::new(op, vec![self], ty, offset)
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated { self.wrap(Op::Not, Type::BOOL) } else { self }
    }

    pub fn with_typmod(self, typmod: i32) -> Self {
        Self { typmod, ..self }
    }

    /// A reference to `slot`, which holds this expression's value.
    pub fn stand_in(&self, slot: Slot) -> Self {
        Self::slot(slot, self.ty, self.start()).with_typmod(self.typmod)
    }

    /// Moves the expression out, and leaves a NULL.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::null(Type::UNKNOWN, 0))
    }

    #[inline]
    pub fn as_slot(&self) -> Option<Slot> {
        if let Op::Slot(slot) = self.op { Some(slot) } else { None }
    }

    /// Where the expression's first token is.
    pub fn start(&self) -> u32 {
        self.args.first().map_or(self.offset, |first| first.start().min(self.offset))
    }

    /// The first node, parents before their arguments, that `wanted` accepts.
    pub fn find(&self, wanted: &mut impl FnMut(&Self) -> bool) -> Option<&Self> {
        if wanted(self) { Some(self) } else { self.args.iter().find_map(|arg| arg.find(wanted)) }
    }

    pub fn visit(&self, each: &mut impl FnMut(&Self)) {
        each(self);
        self.args.iter().for_each(|arg| arg.visit(each));
    }

    /// Visits arguments before their parents.
    pub fn rewrite(&mut self, each: &mut impl FnMut(&mut Self)) {
        self.args.iter_mut().for_each(|arg| arg.rewrite(each));
        each(self);
    }

    pub fn add_slots_to(&self, slots: &mut BitSet) {
        self.visit(&mut |node| slots.extend(node.as_slot()));
    }

    pub fn reads_any(&self, slots: &BitSet) -> bool {
        self.find(&mut |node| node.as_slot().is_some_and(|slot| slots.contains(slot))).is_some()
    }

    pub fn is_volatile(&self) -> bool {
        match self.op {
            Op::Once(_) => false,
            _ => self.op.volatility() == Volatility::Volatile || self.args.iter().any(Self::is_volatile),
        }
    }

    /// How many functions and operators it applies.
    pub fn calls(&self) -> usize {
        let own = matches!(self.op, Op::Call(_) | Op::Compare(_) | Op::Integer(_) | Op::In(_));
        usize::from(own) + self.args.iter().map(Self::calls).sum::<usize>()
    }

    pub fn has_subquery(&self) -> bool {
        self.find(&mut |node| matches!(node.op, Op::Subquery { .. })).is_some()
    }

    /// Appends the conditions that must all hold for this one to.
    pub fn split_into(self, conditions: &mut Vec<Self>) {
        match self.op {
            Op::And => self.args.into_iter().for_each(|arg| arg.split_into(conditions)),
            Op::Const(Value::Bool(true)) => {}
            _ => conditions.push(self),
        }
    }
}

impl Op {
    /// That of the operation alone, whatever its arguments are.
    pub fn volatility(&self) -> Volatility {
        match self {
            Self::Call(callee) | Self::Spread(callee) => callee.volatility(),
            Self::Cast(cast) => cast.volatility(),
            Self::Subquery { volatile: true, .. } => Volatility::Volatile,
            Self::Subquery { .. } | Self::Once(_) => Volatility::Stable,
            _ => Volatility::Immutable,
        }
    }
}
