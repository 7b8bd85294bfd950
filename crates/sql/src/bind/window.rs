//! Window functions: their calls, windows and frames.

use std::rc::Rc;

use cohort_syntax::ast::{self, FrameBound, FrameExclusion, FrameUnits, Ident, Over};
use cohort_types::key::Order;
use cohort_types::{CastContext, Signature, Type};
use cohort_wire::{Error, Result, error};

use super::call::LATERAL_HINT;
use super::coerce::require_comparable;
use super::{Binder, Clause, Limit, Origin};
use crate::functions::Callee;
use crate::plan::{Expr, Slot};

/// The calls that see rows in one order and in the same partitions.
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<(Expr, Order)>,
    pub calls: Vec<WindowCall>,
}

pub struct WindowCall {
    pub slot: Slot,
    pub function: WindowFunction,
    pub args: Vec<Expr>,
    pub filter: Option<Expr>,
    pub frame: Frame,
}

#[derive(Clone, PartialEq)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    Lag,
    Lead,
    FirstValue,
    LastValue,
    NthValue,
    Aggregate(Rc<Callee>),
}

#[derive(Clone)]
pub struct Frame {
    pub units: FrameUnits,
    /// The start and the end.
    pub edges: [Edge; 2],
    pub exclusion: FrameExclusion,
}

#[derive(Clone)]
pub struct Edge {
    pub kind: EdgeKind,
    /// For an edge at a distance, that distance. With RANGE, the sort key follows, and then the value
    /// that the key has at the edge.
    pub exprs: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    Unbounded,
    Preceding,
    CurrentRow,
    Following,
}

/// What follows OVER, or stands in a WINDOW clause.
#[derive(Clone, Default)]
pub(super) struct Definition {
    partition: Vec<Expr>,
    order: Vec<(Expr, Order)>,
    frame: Option<Frame>,
}

pub(super) struct Overload(&'static str, &'static [Type], Type, pub WindowFunction);

impl Signature for Overload {
    fn args(&self) -> &[Type] {
        self.1
    }

    fn result(&self) -> Type {
        self.2
    }
}

/// The overloads of a name, if it is that of a function that only works over a window.
pub(super) fn overloads(name: &str) -> Vec<Overload> {
    all_overloads().filter(|overload| overload.0 == name).collect()
}

impl WindowFunction {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Aggregate(callee) => callee.name(),
            _ => all_overloads().find(|overload| overload.3 == *self).map_or("", |overload| overload.0),
        }
    }
}

fn all_overloads() -> impl Iterator<Item = Overload> {
    use WindowFunction as F;
    const ANY: Type = Type::ANYELEMENT;
    const WITH_DEFAULT: &[Type] = &[Type::ANYCOMPATIBLE, Type::INT4, Type::ANYCOMPATIBLE];
    let all = [
        Overload("row_number", &[], Type::INT8, F::RowNumber),
        Overload("rank", &[], Type::INT8, F::Rank),
        Overload("dense_rank", &[], Type::INT8, F::DenseRank),
        Overload("percent_rank", &[], Type::FLOAT8, F::PercentRank),
        Overload("cume_dist", &[], Type::FLOAT8, F::CumeDist),
        Overload("ntile", &[Type::INT4], Type::INT4, F::Ntile),
        Overload("lag", &[ANY], ANY, F::Lag),
        Overload("lag", &[ANY, Type::INT4], ANY, F::Lag),
        Overload("lag", WITH_DEFAULT, Type::ANYCOMPATIBLE, F::Lag),
        Overload("lead", &[ANY], ANY, F::Lead),
        Overload("lead", &[ANY, Type::INT4], ANY, F::Lead),
        Overload("lead", WITH_DEFAULT, Type::ANYCOMPATIBLE, F::Lead),
        Overload("first_value", &[ANY], ANY, F::FirstValue),
        Overload("last_value", &[ANY], ANY, F::LastValue),
        Overload("nth_value", &[ANY, Type::INT4], ANY, F::NthValue),
    ];
    all.into_iter()
}

impl Window {
    pub fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        let keys = self.partition.iter_mut().chain(self.order.iter_mut().map(|(key, _)| key));
        keys.chain(self.calls.iter_mut().flat_map(|call| {
            let edges = call.frame.edges.iter_mut().flat_map(|edge| &mut edge.exprs);
            call.args.iter_mut().chain(&mut call.filter).chain(edges)
        }))
    }

    /// What the rows must be sorted by.
    pub fn sort_keys(&self) -> Vec<(Expr, Order)> {
        self.partition.iter().map(|key| (key.clone(), Order::ASC)).chain(self.order.iter().cloned()).collect()
    }
}

impl WindowCall {
    fn inputs(&self) -> impl Iterator<Item = &Expr> {
        self.args.iter().chain(&self.filter).chain(self.frame.edges.iter().flat_map(|edge| &edge.exprs))
    }

    /// All that is not an expression.
    fn form(&self) -> impl PartialEq {
        let Frame { units, edges: [start, end], exclusion } = &self.frame;
        (&self.function, self.args.len(), self.filter.is_some(), units, start.kind, end.kind, exclusion)
    }
}

impl Default for Frame {
    fn default() -> Self {
        let edges = [EdgeKind::Unbounded, EdgeKind::CurrentRow].map(|kind| Edge { kind, exprs: Vec::new() });
        Self { units: FrameUnits::Range, edges, exclusion: FrameExclusion::NoOthers }
    }
}

impl Binder<'_> {
    /// The WINDOW clause.
    pub(super) fn name_windows(&mut self, windows: &[(Ident, ast::Window)]) -> Result<()> {
        Limit::WINDOW_CALLS.check(windows.len())?;
        for (Ident { name, .. }, window) in windows {
            if self.scope().window_names.iter().any(|(known, _)| known == name) {
                return Err(error!(WINDOWING_ERROR, "window \"{name}\" is already defined").at(window.offset));
            }
            let definition = self.definition(window)?;
            self.scope().window_names.push((name.clone(), definition));
        }
        Ok(())
    }

    /// Adds a call to the current query's windows, and returns a reference to its result.
    pub(super) fn window_call(
        &mut self,
        call: &ast::Call,
        over: &Over,
        function: WindowFunction,
        args: Vec<Expr>,
        ty: Type,
        offset: u32,
    ) -> Result<Expr> {
        let is_aggregate = matches!(function, WindowFunction::Aggregate(_));
        let refusals = [
            (call.distinct, "DISTINCT is not implemented for window functions"),
            (!call.order_by.is_empty(), "aggregate ORDER BY is not implemented for window functions"),
            (
                call.filter.is_some() && !is_aggregate,
                "FILTER is not implemented for non-aggregate window functions",
            ),
        ];
        if let Some((_, message)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(offset));
        }
        let filter = self.call_filter(call)?;
        if let Some(set) = args.iter().find_map(|arg| self.find_set(arg)) {
            let message = "window function calls cannot contain set-returning function calls";
            return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").with_hint(LATERAL_HINT).at(set.offset));
        }
        if let Some(inner) = args.iter().find_map(|arg| self.find_window_call(arg)) {
            return Err(error!(WINDOWING_ERROR, "window function calls cannot be nested").at(inner.offset));
        }
        let clause = self.scope().clause;
        if clause != Clause::Targets {
            return Err(misplaced(clause).at(offset));
        }
        let Definition { partition, order, frame } = match over {
            Over::Named(name) => self.named_window(&name.name, name.offset)?,
            Over::Window(window) => self.definition(window)?,
        };
        let window = Window { partition, order, calls: Vec::new() };
        let call = WindowCall { slot: 0, function, args, filter, frame: frame.unwrap_or_default() };
        Ok(Expr::slot(self.add_window_call(window, call)?, ty, offset))
    }

    fn add_window_call(&mut self, window: Window, mut call: WindowCall) -> Result<Slot> {
        let mut windows = std::mem::take(&mut self.scope().windows);
        let at = windows.iter().position(|known| self.same_window(known, &window)).unwrap_or_else(|| {
            windows.push(window);
            windows.len() - 1
        });
        let calls = &mut windows[at].calls;
        let known = calls.iter().find(|known| {
            known.form() == call.form()
                && known.inputs().zip(call.inputs()).all(|(a, b)| !a.is_volatile() && self.same(a, b))
        });
        let known = known.map(|known| known.slot);
        let slot = known.unwrap_or_else(|| {
            call.slot = self.new_slot(Origin::Window, self.depth());
            calls.push_mut(call).slot
        });
        Limit::WINDOW_CALLS.check(windows.iter().map(|window| window.calls.len()).sum())?;
        self.scope().windows = windows;
        Ok(slot)
    }

    fn same_window(&mut self, a: &Window, b: &Window) -> bool {
        (a.partition.len(), a.order.len()) == (b.partition.len(), b.order.len())
            && a.partition.iter().zip(&b.partition).all(|(a, b)| self.same(a, b))
            && a.order.iter().zip(&b.order).all(|(a, b)| a.1 == b.1 && self.same(&a.0, &b.0))
    }

    /// A reference to the result of a window function.
    pub(super) fn find_window_call<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        expr.find(&mut |node| self.slot_info(node).is_some_and(|info| info.origin == Origin::Window))
    }

    fn named_window(&mut self, name: &str, offset: u32) -> Result<Definition> {
        let found = self.scope().window_names.iter().find(|(known, _)| known == name);
        let missing = || error!(UNDEFINED_OBJECT, "window \"{name}\" does not exist").at(offset);
        found.map(|(_, definition)| definition.clone()).ok_or_else(missing)
    }

    fn definition(&mut self, window: &ast::Window) -> Result<Definition> {
        let mut definition = self.inherited(window)?;
        self.within(Clause::Window, |binder| {
            for item in &window.order_by {
                let order = Order { descending: item.descending, nulls_first: item.nulls_first };
                definition.order.push((binder.window_key(&item.expr, true)?, order));
            }
            for key in &window.partition_by {
                definition.partition.push(binder.window_key(key, false)?);
            }
            Limit::TARGETS.check(definition.order.len() + definition.partition.len())
        })?;
        let Some(ast::Frame { units, start, end, exclusion }) = &window.frame else { return Ok(definition) };
        if *units == FrameUnits::Groups && definition.order.is_empty() {
            return Err(error!(WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause").at(window.offset));
        }
        let mut edge = |bound| self.edge(bound, *units, &definition.order, window.offset);
        let edges = [edge(start)?, edge(end)?];
        Ok(Definition { frame: Some(Frame { units: *units, edges, exclusion: *exclusion }), ..definition })
    }

    /// What a window takes from the one that it names.
    fn inherited(&mut self, window: &ast::Window) -> Result<Definition> {
        let Some(Ident { name, .. }) = &window.base else { return Ok(Definition::default()) };
        let base = self.named_window(name, window.offset)?;
        let error = if !window.partition_by.is_empty() {
            error!(WINDOWING_ERROR, "cannot override PARTITION BY clause of window \"{name}\"")
        } else if !window.order_by.is_empty() && !base.order.is_empty() {
            error!(WINDOWING_ERROR, "cannot override ORDER BY clause of window \"{name}\"")
        } else if base.frame.is_none() {
            return Ok(base);
        } else {
            let error =
                error!(WINDOWING_ERROR, "cannot copy window \"{name}\" because it has a frame clause");
            let adds_nothing = window.order_by.is_empty() && window.frame.is_none();
            if adds_nothing { error.with_hint("Omit the parentheses in this OVER clause.") } else { error }
        };
        Err(error.at(window.offset))
    }

    fn window_key(&mut self, key: &ast::Expr, sorted: bool) -> Result<Expr> {
        let key = self.expr(key).and_then(|key| self.typed(key))?;
        require_comparable(&key, sorted)?;
        Ok(key)
    }

    fn edge(
        &mut self,
        bound: &FrameBound,
        units: FrameUnits,
        order: &[(Expr, Order)],
        offset: u32,
    ) -> Result<Edge> {
        let (kind, distance) = match bound {
            FrameBound::UnboundedPreceding | FrameBound::UnboundedFollowing => (EdgeKind::Unbounded, None),
            FrameBound::CurrentRow => (EdgeKind::CurrentRow, None),
            FrameBound::Preceding(distance) => (EdgeKind::Preceding, Some(distance)),
            FrameBound::Following(distance) => (EdgeKind::Following, Some(distance)),
        };
        let Some(distance) = distance else { return Ok(Edge { kind, exprs: Vec::new() }) };
        let clause = Clause::Frame(units);
        let construct = clause.name().trim_start_matches("window ");
        let distance = self.within(clause, |binder| binder.expr(distance))?;
        self.refuse_variables(&distance, construct)?;
        let exprs = match (units, order) {
            (FrameUnits::Range, [(key, order)]) => {
                let symbol = if (kind == EdgeKind::Preceding) == order.descending { "+" } else { "-" };
                self.range_edge(key, symbol, distance)?
            }
            (FrameUnits::Range, _) => {
                let message = "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column";
                return Err(error!(WINDOWING_ERROR, "{message}").at(offset));
            }
            _ => vec![self.argument(distance, Type::INT8, construct)?],
        };
        Ok(Edge { kind, exprs })
    }

    /// See [`Edge::exprs`]. The key is widened, so that moving it neither overflows nor wraps around.
    fn range_edge(&mut self, key: &Expr, symbol: &str, distance: Expr) -> Result<Vec<Expr>> {
        let (ty, offset) = (key.ty, distance.start());
        let refusal = format!("RANGE with offset PRECEDING/FOLLOWING is not supported for column type {ty}");
        let (wide, step) = match ty {
            Type::INT2 | Type::INT4 if distance.ty != Type::INT8 => (Type::INT8, Type::INT4),
            Type::INT2 | Type::INT4 | Type::INT8 => (Type::NUMERIC, Type::INT8),
            Type::NUMERIC => (ty, ty),
            Type::FLOAT4 | Type::FLOAT8 => (Type::FLOAT8, Type::FLOAT8),
            Type::DATE | Type::TIMESTAMP => (Type::TIMESTAMP, Type::INTERVAL),
            Type::TIMESTAMPTZ => (ty, Type::INTERVAL),
            Type::TIME | Type::INTERVAL => (Type::INTERVAL, Type::INTERVAL),
            _ => return Err(error!(FEATURE_NOT_SUPPORTED, "{refusal}").at(offset)),
        };
        let distance = self.cast(distance, step, CastContext::Implicit, |from| {
            error!(FEATURE_NOT_SUPPORTED, "{refusal} and offset type {from}")
                .with_hint("Cast the offset value to an appropriate type.")
        })?;
        let key = self.implicit(key.clone(), wide)?;
        let moved = self.operator(symbol, vec![key.clone(), distance.clone()], offset)?;
        Ok(vec![distance, key, moved])
    }
}

pub(super) fn misplaced(clause: Clause) -> Error {
    error!(WINDOWING_ERROR, "window functions are not allowed in {}", clause.name())
}
