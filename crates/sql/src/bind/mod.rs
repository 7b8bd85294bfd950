//! The binder: resolves a statement's names and types by PostgreSQL's rules, and raises its errors.
//!
//! It gives every column, parameter and aggregate a slot in the frame, so that what comes out has no
//! names left in it. A reference to an outer query's column is just that column's slot.

mod aggregate;
mod analysis;
mod call;
mod clause;
mod coerce;
mod compare;
mod conflict;
mod current_of;
mod expr;
mod from;
mod group;
mod grouping_sets;
mod input;
mod insert;
mod limit;
mod lock;
mod not_found;
mod notes;
mod ordered_set;
mod privileges;
mod record;
mod same;
mod sample;
mod scope;
mod select;
mod set_operation;
mod stored;
mod subquery;
mod subscript;
mod table_function;
mod tree;
mod updatable;
mod view;
mod window;
mod with;
mod write;

use std::rc::Rc;

use cohort_syntax::ast::StatementKind;
use cohort_types::{Kind, NO_TYPMOD};
use cohort_wire::{Error, Result, error};
use foldhash::HashMap;

pub use self::analysis::{Analysis, analyze};
pub use self::clause::Clause;
pub use self::compare::list_element;
pub use self::input::HiddenLiterals;
use self::input::Parameter;
pub use self::limit::Limit;
pub use self::lock::clause_name;
pub use self::notes::{Notes, SourceNote};
use self::record::Shape;
use self::scope::Scope;
pub use self::set_operation::operator_name;
pub use self::tree::*;
pub use self::updatable::writable_columns;
pub use self::window::{Edge, EdgeKind, Frame, Window, WindowCall, WindowFunction};
use self::with::Cte;
use crate::catalog::{Dependencies, Oid, Requirement};
use crate::plan::{Expr, Options, OutputColumn, Slot};
use crate::session::Session;

pub struct Binder<'a> {
    pub session: &'a Session,
    pub dependencies: Dependencies,
    /// See [`crate::plan::Plan::writes`].
    pub writes: Option<&'static str>,
    /// The subqueries in expressions, which refer to them by position.
    pub subqueries: Vec<Query>,
    /// The WITH queries of every level, which [`CteScan`] refers to by position.
    pub ctes: Vec<Cte>,
    pub literals: HiddenLiterals,
    /// Taken only on request.
    notes: Option<Box<Notes>>,
    hide_literals: bool,
    allow_parameters: bool,
    parameters: Vec<Parameter>,
    slots: Vec<SlotInfo>,
    /// The queries being bound, outermost first.
    scopes: Vec<Scope>,
    /// Those before this one are out of reach, as they are for a view's query.
    first_scope: usize,
    /// The views whose queries are being bound, outermost first. Each is with its owner, unless it is `security_invoker`.
    open_views: Vec<(Oid, Option<Oid>)>,
    /// For the slot of each column of a table or view in FROM, what reading it takes, and its position.
    watched: HashMap<Slot, (Rc<Requirement>, usize)>,
    /// How many views have been expanded.
    views: usize,
    shapes: Vec<Shape>,
    /// `None` unless the caller wants one.
    analysis: Option<Box<Analysis>>,
}

#[derive(Clone, Copy)]
struct SlotInfo {
    origin: Origin,
    /// How deeply the query that fills the slot is nested, from 1. Zero if no query does.
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Parameter(usize),
    /// A position in [`HiddenLiterals`].
    Literal(usize),
    /// With the table and attribute number, if it is a table's.
    Column(Option<(u32, i16)>),
    Aggregate,
    Window,
    /// A set-returning call among the targets, and its level in [`Query::sets`].
    Set(usize),
    Temporary,
}

impl<'a> Binder<'a> {
    pub fn new(session: &'a Session, options: Options<'_>) -> Self {
        Self {
            session,
            dependencies: Dependencies::new(session),
            writes: None,
            subqueries: Vec::new(),
            ctes: Vec::new(),
            literals: HiddenLiterals::default(),
            notes: None,
            hide_literals: options.hide_literals,
            allow_parameters: options.allow_parameters,
            parameters: options.parameter_types.iter().map(|&ty| Parameter { ty, slot: None }).collect(),
            slots: Vec::new(),
            scopes: Vec::new(),
            first_scope: 0,
            open_views: Vec::new(),
            watched: HashMap::default(),
            views: 0,
            shapes: Vec::new(),
            analysis: None,
        }
    }

    pub fn statement(&mut self, statement: &StatementKind) -> Result<Statement> {
        match statement {
            StatementKind::Query(query) => {
                let query = self.query(query)?;
                Ok(self.select_statement(query))
            }
            StatementKind::Insert(insert) => self.scoped(|binder| binder.insert(insert)),
            StatementKind::Update(update) => self.scoped(|binder| binder.update(update)),
            StatementKind::Delete(delete) => self.scoped(|binder| binder.delete(delete)),
            _ => Err(Error::unsupported("planning a utility statement")),
        }
    }

    fn select_statement(&self, query: Query) -> Statement {
        let columns = self.output_columns(query.outputs(), &query.names);
        Statement { query, write: None, columns, returns_rows: true }
    }

    pub fn frame_size(&self) -> usize {
        self.slots.len()
    }

    /// A slot for an intermediate result.
    pub fn temporary(&mut self) -> Slot {
        self.new_slot(Origin::Temporary, 0)
    }

    fn new_slot(&mut self, origin: Origin, depth: usize) -> Slot {
        self.slots.push(SlotInfo { origin, depth });
        self.slots.len() - 1
    }

    /// A slot for a column of the current query that is not a table's.
    fn column_slot(&mut self) -> Slot {
        self.new_slot(Origin::Column(None), self.depth())
    }

    /// What is known of the slot that the expression is, if it is one.
    fn slot_info(&self, expr: &Expr) -> Option<SlotInfo> {
        expr.as_slot().map(|slot| self.slots[slot])
    }

    /// The table and attribute number of an expression that is just a table's column.
    fn attribute(&self, expr: &Expr) -> Option<(u32, i16)> {
        if let Origin::Column(attribute) = self.slot_info(expr)?.origin { attribute } else { None }
    }

    fn output_columns(&self, outputs: &[Expr], names: &[String]) -> Vec<OutputColumn> {
        let column = |(output, name): (&Expr, &String)| {
            let (table, attribute) = self.attribute(output).unwrap_or_default();
            let typmod = if output.ty.kind() == Kind::Record { NO_TYPMOD } else { output.typmod };
            OutputColumn { name: name.clone(), ty: output.ty, typmod, table, attribute }
        };
        outputs.iter().zip(names).map(column).collect()
    }
}

fn cross_database(name: impl std::fmt::Display) -> Error {
    error!(FEATURE_NOT_SUPPORTED, "cross-database references are not implemented: {name}")
}
