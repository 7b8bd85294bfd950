//! The text of a plan's expressions. Nodes are described inputs first, and name the slots that they fill.

use std::collections::{HashMap, HashSet};

use cohort_syntax::quote_ident;
use cohort_types::key::Order;
use cohort_wire::Result;
use serde_json::Value as Json;

use super::Explain;
use super::item::Item;
use crate::bind::{Aggregate, Relation, SYSTEM_COLUMNS};
use crate::deparse;
use crate::exec::Profile;
use crate::plan::{Expr, Op, Plan, Slot, SubqueryResult, row_comparison};
use crate::session::Session;

/// The name of a computed column is cut to this length, since each level of subqueries could double it.
const MAX_NAME_BYTES: usize = 2000;

pub struct Describer<'a> {
    pub session: &'a Session,
    pub options: &'a Explain,
    pub plan: &'a Plan,
    pub profile: &'a Profile,
    /// The text of each slot, and the relation if it is a column.
    names: HashMap<Slot, (Option<String>, String)>,
    /// The slots in the order in which they were named.
    pub filled: Vec<Slot>,
    /// The slots that the current subplan's result reads.
    pub results: HashSet<Slot>,
    /// The subplans that have been described.
    pub shown: HashSet<usize>,
    /// Those that the node being described has mentioned.
    pub pending: Vec<Item>,
    /// The width of the current subplan's rows.
    pub width: usize,
    /// Columns are named with their relations, except in the conditions of their own scans.
    pub qualifies: bool,
    pub scanned: Option<&'a Relation>,
    pub relations: usize,
}

impl<'a> Describer<'a> {
    pub fn new(session: &'a Session, options: &'a Explain, plan: &'a Plan, profile: &'a Profile) -> Self {
        let names = plan.inputs.iter().map(|&(position, slot)| (slot, (None, format!("${}", position + 1))));
        let (shown, pending) = Default::default();
        Self {
            session,
            options,
            plan,
            profile,
            names: names.collect(),
            filled: Vec::new(),
            results: HashSet::new(),
            shown,
            pending,
            width: 0,
            qualifies: true,
            scanned: None,
            relations: 0,
        }
    }

    pub fn name_columns(&mut self, relation: &Relation) {
        let columns = relation.table.columns.iter().map(|column| column.name.as_str());
        for (slot, name) in relation.slots().zip(columns.chain(SYSTEM_COLUMNS.map(|column| column.0))) {
            self.filled.push(slot);
            self.names.insert(slot, (Some(quote_ident(&relation.name).into()), quote_ident(name).into()));
        }
    }

    /// Of the sides of a set operation, the first gives the name.
    pub fn name(&mut self, slot: Slot, mut text: String) {
        text.truncate(text.floor_char_boundary(MAX_NAME_BYTES));
        self.filled.push(slot);
        self.names.entry(slot).or_insert((None, text));
    }

    pub fn name_values(&mut self, values: &[(Slot, Expr)]) -> Result<()> {
        values.iter().try_for_each(|(slot, value)| self.expr(value).map(|text| self.name(*slot, text)))
    }

    /// Names columns that have no other name by their positions.
    pub fn name_positions(&mut self, source: &str, slots: &[Slot]) {
        (1..).zip(slots).for_each(|(number, &slot)| self.name(slot, format!("{source}.column{number}")));
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<String> {
        let mut subqueries = Vec::new();
        expr.visit(&mut |node| {
            if let Op::Subquery { id, .. } = node.op {
                subqueries.push((id, subplan_kind(node)));
            }
        });
        for (id, kind) in subqueries {
            self.mention(id, format!("{kind} {}", id + 1), kind)?;
        }
        self.text(expr)
    }

    fn text(&self, expr: &Expr) -> Result<String> {
        deparse::planned(self.session, expr, &|node| match node.op {
            Op::Case => {
                let (is_low, pairs) = row_comparison(node)?;
                let (left, right): (Vec<_>, Vec<_>) = pairs
                    .iter()
                    .map(|(a, b)| self.text(a).ok().zip(self.text(b).ok()))
                    .collect::<Option<_>>()?;
                let or_equal = if node.args.last()?.op == Op::Const(true.into()) { "=" } else { "" };
                let symbol = if is_low { ">" } else { "<" };
                Some(format!("(ROW({}) {symbol}{or_equal} ROW({}))", left.join(", "), right.join(", ")))
            }
            Op::Slot(slot) => Some(self.slot(slot)),
            Op::Subquery { id, result, .. } => {
                let form = match result {
                    SubqueryResult::Exists => "EXISTS",
                    SubqueryResult::Single => "",
                    _ => "ARRAY",
                };
                Some(format!("{form}({} {})", subplan_kind(node), id + 1))
            }
            _ => None,
        })
    }

    pub fn slot(&self, slot: Slot) -> String {
        let qualifies = self.scanned.map_or(self.qualifies, |own| !own.slots().contains(&slot));
        match self.names.get(&slot) {
            Some((Some(relation), name)) if qualifies || self.options.verbose => format!("{relation}.{name}"),
            Some((_, name)) => name.clone(),
            None => "?column?".into(),
        }
    }

    pub fn list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<String>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn sort_keys(&mut self, keys: &[(Expr, Order)]) -> Result<Vec<String>> {
        let key = |(key, order): &(Expr, Order)| {
            Ok(self.expr(key)? + deparse::direction(order.descending, order.nulls_first))
        };
        keys.iter().map(key).collect()
    }

    pub fn aggregate_call(&mut self, call: &Aggregate) -> Result<String> {
        let args = if call.args.is_empty() { "*".into() } else { self.list(&call.args)?.join(", ") };
        let mut text =
            format!("{}({}{args}", call.callee.name(), if call.distinct { "DISTINCT " } else { "" });
        if !call.order.is_empty() {
            text = format!("{text} ORDER BY {}", self.sort_keys(&call.order)?.join(", "));
        }
        Ok(match &call.filter {
            Some(filter) => format!("{text}) FILTER (WHERE {})", self.expr(filter)?),
            None => text + ")",
        })
    }

    /// Adds to a line of conditions.
    pub fn conditions(&mut self, item: &mut Item, label: &'static str, conditions: &[Expr]) -> Result<()> {
        let parts = self.list(conditions)?;
        add_conditions(item, label, parts);
        Ok(())
    }
}

pub fn add_conditions(item: &mut Item, label: &'static str, mut parts: Vec<String>) {
    let earlier = item.details.extract_if(.., |(own, _)| *own == label);
    parts.splice(..0, earlier.filter_map(|(_, text)| text.as_str().map(String::from)));
    match &parts[..] {
        [] => {}
        [only] => item.details.push((label, Json::from(only.as_str()))),
        _ => item.details.push((label, format!("({})", parts.join(" AND ")).into())),
    }
}

fn subplan_kind(subquery: &Expr) -> &'static str {
    if subquery.args.is_empty() { "InitPlan" } else { "SubPlan" }
}
