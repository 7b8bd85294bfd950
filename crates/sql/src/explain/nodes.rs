//! Describes each node as the one that PostgreSQL would use for the job.

use std::collections::HashSet;

use cohort_syntax::quote_ident;
use cohort_wire::Result;

use super::item::Item;
use super::text::{Describer, add_conditions};
use crate::bind::{Grouping, Relation, Window};
use crate::exec::check_stack;
use crate::plan::{
    Action, Arrival, Expr, HASH_BUILD_ROW, HashJoin, IndexScan, Limit, Node, Op, SORT_ROW, Scan, Slot,
    Stored, Subplan, UNKNOWN_ROWS,
};

/// What a value of a type without a fixed length is taken to measure.
const VARIABLE_WIDTH: usize = 32;

impl<'a> Describer<'a> {
    pub fn root(&mut self) -> Result<Item> {
        let mut item = self.subplan(&self.plan.root)?;
        self.plan.writers.iter().try_for_each(|&id| self.mention_cte(id))?;
        item.children.append(&mut self.pending);
        Ok(item)
    }

    fn subplan(&mut self, subplan: &'a Subplan) -> Result<Item> {
        let width =
            subplan.types.iter().map(|ty| usize::try_from(ty.length()).unwrap_or(VARIABLE_WIDTH)).sum();
        let (width, scanned) = (std::mem::replace(&mut self.width, width), self.scanned.take());
        let pending = std::mem::take(&mut self.pending);
        let results = std::mem::take(&mut self.results);
        subplan
            .outputs
            .iter()
            .for_each(|output| output.visit(&mut |part| self.results.extend(part.as_slot())));
        let mut item = self.node(&subplan.node)?;
        self.results = results;
        let outputs = self.list(&subplan.outputs)?;
        if self.options.verbose && !outputs.is_empty() {
            item.details.insert(0, ("Output", outputs.into()));
        }
        item.estimate.rows = subplan.rows;
        item.children.extend(std::mem::replace(&mut self.pending, pending));
        (self.width, self.scanned) = (width, scanned);
        Ok(item)
    }

    /// Shows a subplan under the node being described, unless it has a place already.
    pub fn mention(&mut self, id: usize, name: String, relationship: &'static str) -> Result<()> {
        if self.shown.insert(id) {
            let item = self.subplan(&self.plan.subplans[id])?;
            self.pending.push(Item { subplan: Some((name, relationship)), ..item });
        }
        Ok(())
    }

    fn mention_cte(&mut self, id: usize) -> Result<()> {
        self.mention(id, format!("CTE {}", quote_ident(&self.plan.subplans[id].name)), "InitPlan")
    }

    fn node(&mut self, node: &'a Node) -> Result<Item> {
        check_stack()?;
        let mut item = self.operation(node)?;
        (item.activity, item.width) = (self.profile.of(node), self.width);
        item.children.append(&mut self.pending);
        Ok(item)
    }

    /// A side of a join. VERBOSE lists the columns that it gives to the result, from which a client can
    /// tell those that an outer join may make NULL.
    fn side(&mut self, node: &'a Node) -> Result<Item> {
        if !self.options.verbose {
            return self.node(node);
        }
        let (start, mut seen) = (self.filled.len(), HashSet::new());
        let mut item = self.node(node)?;
        let slots =
            self.filled[start..].iter().filter(|&&slot| self.results.contains(&slot) && seen.insert(slot));
        let outputs: Vec<_> = slots.map(|&slot| self.slot(slot)).collect();
        if !outputs.is_empty() {
            item.details.insert(0, ("Output", outputs.into()));
        }
        Ok(item)
    }

    fn over(&mut self, node_type: &str, inputs: impl IntoIterator<Item = &'a Node>) -> Result<Item> {
        Ok(Item::new(node_type, inputs.into_iter().map(|input| self.node(input)).collect::<Result<_>>()?))
    }

    fn operation(&mut self, node: &'a Node) -> Result<Item> {
        Ok(match node {
            Node::Single => Item::new("Result", Vec::new()),
            Node::Values { slots, rows } => {
                self.name_positions("\"*VALUES*\"", slots);
                let mut item = self.source("Values Scan", "*VALUES*", rows.len() as f64);
                rows.iter()
                    .flatten()
                    .filter(|value| value.has_subquery())
                    .try_for_each(|value| self.expr(value).map(drop))?;
                item.children.append(&mut self.pending);
                item
            }
            Node::Scan(scan) => self.scan(scan)?,
            Node::Filter { input, conditions } => {
                let mut item = self.node(input)?;
                let label = if item.heading == "Result" { "One-Time Filter" } else { "Filter" };
                self.conditions(&mut item, label, conditions)?;
                item
            }
            Node::Compute { input, values } => {
                let item = self.node(input)?;
                self.name_values(values)?;
                item
            }
            Node::Forget { input, .. } => self.node(input)?,
            Node::Expand { input, calls, ordinality } => self.expand(input, calls, *ordinality)?,
            Node::NestedLoop { outer, inner, padding } => {
                let mut item = Item::new("Nested Loop", vec![self.side(outer)?, self.side(inner)?]);
                let (outer, inner) = (item.children[0].estimate, item.children[1].estimate);
                (item.estimate.rows, item.estimate.cost) =
                    (outer.rows * inner.rows, outer.cost + outer.rows * inner.cost);
                let (heading, kind) = if padding.is_some() {
                    ("Nested Loop Left Join", "Left")
                } else {
                    ("Nested Loop", "Inner")
                };
                item.headed(heading.into(), "Join Type", kind)
            }
            Node::HashJoin(join) => self.hash_join(join)?,
            Node::Append(inputs) => {
                let mut item = self.over("Append", inputs)?;
                item.estimate.rows = item.children.iter().map(|child| child.estimate.rows).sum();
                item
            }
            Node::Matching(matching) => {
                let command = if matching.keeps_matches { "Intersect" } else { "Except" };
                let command = format!("{command}{}", if matching.all { " All" } else { "" });
                let item = self.over("SetOp", [&matching.left, &matching.right])?.blocking(HASH_BUILD_ROW);
                item.headed(format!("HashSetOp {command}"), "Command", &command)
            }
            Node::Recursion(recursion) => {
                self.shown.insert(recursion.working_table);
                self.over("Recursive Union", [&recursion.first, &recursion.step])?
            }
            Node::Stored(stored) => self.stored(stored)?,
            Node::Aggregate { input, grouping } => self.aggregate(input, grouping)?,
            Node::Window { input, window, .. } => self.window(input, window)?,
            Node::Distinct(distinct) if distinct.arrival == Arrival::Grouped => {
                self.over("Unique", [&distinct.input])?
            }
            Node::Distinct(distinct) => self.hash_aggregate(&distinct.input, &distinct.keys)?,
            Node::Sort(sort) => {
                let mut item = self.over("Sort", [&sort.input])?.blocking(SORT_ROW);
                item.details.push(("Sort Key", self.sort_keys(&sort.keys)?.into()));
                item
            }
            Node::Limit(limit) => self.limit(limit)?,
            Node::Lock(lock) => self.over("LockRows", [&lock.input])?,
            Node::Insert(insert) => {
                let mut item = self.modify("Insert", &insert.input, &insert.relation, &insert.values)?;
                let action = insert
                    .conflict
                    .as_ref()
                    .map(|conflict| if conflict.update.is_some() { "UPDATE" } else { "NOTHING" });
                item.details.extend(action.map(|action| ("Conflict Resolution", action.into())));
                item
            }
            Node::Change(change) => match &change.action {
                Action::Delete(_) => self.modify("Delete", &change.input, &change.relation, &[])?,
                Action::Update { values, first, .. } => {
                    let item = self.modify("Update", &change.input, &change.relation, values)?;
                    self.name_values(&(*first..).zip(values.iter().cloned()).collect::<Vec<_>>())?;
                    item
                }
            },
        })
    }

    /// A leaf that is not a table.
    fn source(&mut self, node_type: &str, name: &str, rows: f64) -> Item {
        self.relations += 1;
        let mut item = Item::new(node_type, Vec::new());
        (item.estimate.rows, item.estimate.cost) = (rows, rows);
        item.headed(format!("{node_type} on {}", quote_ident(name)), "Alias", name)
    }

    fn on_relation(&mut self, item: &mut Item, relation: &Relation) {
        self.name_columns(relation);
        let (table, catalog) = (&relation.table, self.session.catalog.current());
        let schema =
            catalog.get(table.schema).map(|schema| schema.name().to_owned()).filter(|_| self.options.verbose);
        let qualifier =
            schema.iter().map(|schema| format!("{}.", quote_ident(schema))).next().unwrap_or_default();
        let alias = if relation.name == table.name {
            String::new()
        } else {
            format!(" {}", quote_ident(&relation.name))
        };
        item.heading = format!("{} on {qualifier}{}{alias}", item.heading, quote_ident(&table.name));
        item.identity.push(("Relation Name", table.name.clone()));
        item.identity.extend(schema.map(|schema| ("Schema", schema)));
        item.identity.push(("Alias", relation.name.clone()));
    }

    fn scan(&mut self, scan: &'a Scan) -> Result<Item> {
        self.relations += 1;
        self.name_columns(&scan.relation);
        self.scanned = Some(&scan.relation);
        let mut item = if let Some(index) = &scan.index {
            let (word, direction) = if index.backward { (" Backward", "Backward") } else { ("", "Forward") };
            let heading = format!("Index Scan{word} using {}", quote_ident(&index.index.name));
            self.index_scan("Index Scan", heading, index)?.with_property("Scan Direction", direction)
        } else if let Some(tids) = &scan.tids {
            let mut item = Item::new("Tid Scan", Vec::new());
            let value = self.expr(tids.expr())?;
            let value = if tids.expr().ty.is_array() { format!("ANY ({value})") } else { value };
            add_conditions(&mut item, "TID Cond", vec![format!("(ctid = {value})")]);
            item
        } else if scan.alternatives.is_empty() {
            Item::new("Seq Scan", Vec::new())
        } else {
            let arms = scan.alternatives.iter().map(|index| {
                let heading = format!("Bitmap Index Scan on {}", quote_ident(&index.index.name));
                self.index_scan("Bitmap Index Scan", heading, index).map(Item::unmeasured)
            });
            Item::new(
                "Bitmap Heap Scan",
                vec![Item::new("BitmapOr", arms.collect::<Result<_>>()?).unmeasured()],
            )
        };
        self.on_relation(&mut item, &scan.relation);
        self.conditions(&mut item, "Filter", &scan.conditions)?;
        (item.estimate, self.scanned) = (scan.estimate, None);
        Ok(item)
    }

    fn index_scan(&mut self, node_type: &str, heading: String, index: &IndexScan) -> Result<Item> {
        let mut item = Item::new(node_type, Vec::new()).headed(heading, "Index Name", &index.index.name);
        self.conditions(&mut item, "Index Cond", &index.conditions)?;
        self.conditions(&mut item, "Used If", &index.guard)?;
        Ok(item)
    }

    fn expand(&mut self, input: &'a Node, calls: &[(Slot, Expr)], ordinality: Option<Slot>) -> Result<Item> {
        let item = match (input, calls) {
            (Node::Single, [(_, Expr { op: Op::Call(callee), .. }), ..]) => {
                self.source("Function Scan", callee.name(), UNKNOWN_ROWS)
            }
            _ => self.over("ProjectSet", [input])?,
        };
        self.name_values(calls)?;
        ordinality.into_iter().for_each(|slot| self.name(slot, "ordinality".into()));
        Ok(item)
    }

    fn stored(&mut self, stored: &Stored) -> Result<Item> {
        let subplan = &self.plan.subplans[stored.subplan];
        self.mention_cte(stored.subplan)?;
        self.name_positions(&quote_ident(&subplan.name), &stored.slots);
        let node_type = if matches!(subplan.node, Node::Single) && subplan.outputs.is_empty() {
            "WorkTable Scan"
        } else {
            "CTE Scan"
        };
        Ok(self.source(node_type, &subplan.name, subplan.rows))
    }

    fn hash_join(&mut self, join: &'a HashJoin) -> Result<Item> {
        let (probe, build) = (self.side(&join.probe)?, self.side(&join.build)?);
        let kind = match (join.keeps_probe, join.keeps_build.is_some()) {
            (false, _) if join.wants_match.is_some() => "Semi",
            (true, _) if join.wants_match.is_some() => "Anti",
            (false, false) => "Inner",
            (true, false) => "Left",
            (false, true) => "Right",
            (true, true) => "Full",
        };
        let (node_type, stem, holder) = if join.build_keys.is_empty() {
            ("Nested Loop", "Nested Loop", "Materialize")
        } else {
            ("Hash Join", "Hash", "Hash")
        };
        let (activity, width) = (build.activity, build.width);
        let details = build.details.iter().filter(|(label, _)| *label == "Output").cloned().collect();
        let table =
            Item { width, activity, details, ..Item::new(holder, vec![build]).blocking(HASH_BUILD_ROW) };
        let heading = if kind == "Inner" { node_type.into() } else { format!("{stem} {kind} Join") };
        let mut item = Item::new(node_type, vec![probe, table]).headed(heading, "Join Type", kind);
        (item.estimate, item.setup) = (join.estimate, item.setup.min(join.estimate.cost));
        let pairs = self.list(&join.probe_keys)?.into_iter().zip(self.list(&join.build_keys)?);
        add_conditions(
            &mut item,
            "Hash Cond",
            pairs.map(|(probe, build)| format!("({probe} = {build})")).collect(),
        );
        self.conditions(&mut item, "Join Filter", &join.conditions)?;
        Ok(item)
    }

    fn hash_aggregate<'e>(
        &mut self,
        input: &'a Node,
        keys: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Item> {
        let mut item = self.over("Aggregate", [input])?.blocking(HASH_BUILD_ROW);
        item.details.push(("Group Key", self.list(keys)?.into()));
        Ok(item.headed("HashAggregate".into(), "Strategy", "Hashed"))
    }

    fn aggregate(&mut self, input: &'a Node, grouping: &Grouping) -> Result<Item> {
        let item = if grouping.keys.is_empty() {
            let mut item = self.over("Aggregate", [input])?.blocking(1.0);
            item.estimate.rows = 1.0;
            item.with_property("Strategy", "Plain")
        } else {
            self.hash_aggregate(input, grouping.keys.iter().map(|(_, key)| key))?
        };
        self.name_values(&grouping.keys)?;
        for call in &grouping.aggregates {
            let text = self.aggregate_call(call)?;
            self.name(call.slot, text);
        }
        Ok(item)
    }

    fn window(&mut self, input: &'a Node, window: &Window) -> Result<Item> {
        let mut item = self.over("WindowAgg", [input])?;
        let clauses =
            [("PARTITION BY", self.list(&window.partition)?), ("ORDER BY", self.sort_keys(&window.order)?)];
        let clauses = clauses.iter().filter(|(_, keys)| !keys.is_empty());
        let clauses: Vec<_> = clauses.map(|(words, keys)| format!("{words} {}", keys.join(", "))).collect();
        item.details.push(("Window", format!("w1 AS ({})", clauses.join(" ")).into()));
        for call in &window.calls {
            let args = self.list(&call.args)?.join(", ");
            self.name(call.slot, format!("{}({args}) OVER w1", call.function.name()));
        }
        Ok(item)
    }

    fn limit(&mut self, limit: &'a Limit) -> Result<Item> {
        let mut item = self.over("Limit", [&limit.input])?;
        self.list(limit.count.iter().chain(&limit.skip))?;
        if let Some(Expr { op: Op::Const(count), .. }) = &limit.count
            && !count.is_null()
        {
            let share = (count.as_int().max(1) as f64 / item.estimate.rows).min(1.0);
            item.estimate.rows *= share;
            item.estimate.cost = item.setup + (item.estimate.cost - item.setup) * share;
        }
        Ok(item)
    }

    fn modify(
        &mut self,
        operation: &str,
        input: &'a Node,
        relation: &Relation,
        values: &[Expr],
    ) -> Result<Item> {
        let mut item = self.over("ModifyTable", [input])?.headed(operation.into(), "Operation", operation);
        self.on_relation(&mut item, relation);
        self.list(values)?;
        Ok(item)
    }
}
