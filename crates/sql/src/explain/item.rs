//! A plan as it is shown, and its two layouts.

use std::fmt::Write;
use std::ops::Add;

use serde_json::Value as Json;

use super::Explain;
use crate::exec::Activity;
use crate::plan::Estimate;

/// What PostgreSQL charges for a row of a sequential scan, which is the planner's unit.
const COST_PER_ROW: f64 = 0.01;

#[derive(Default)]
pub struct Item {
    pub heading: String,
    /// The parts of the heading, as JSON has them.
    pub identity: Vec<(&'static str, String)>,
    /// For the root of a subplan: its name, and its relationship to its parent.
    pub subplan: Option<(String, &'static str)>,
    pub estimate: Estimate,
    /// The cost before the first row.
    pub setup: f64,
    pub width: usize,
    pub activity: Activity,
    pub is_part: bool,
    pub details: Vec<(&'static str, Json)>,
    pub children: Vec<Item>,
}

impl Item {
    pub fn new(node_type: &str, children: Vec<Self>) -> Self {
        let rows = children.first().map_or(1.0, |child| child.estimate.rows);
        let cost = children.iter().map(|child| child.estimate.cost).fold(0.0, f64::add);
        Self {
            heading: node_type.into(),
            identity: vec![("Node Type", node_type.into())],
            estimate: Estimate { rows, cost },
            setup: children.iter().map(|child| child.setup).fold(0.0, f64::add),
            children,
            ..Self::default()
        }
    }

    /// Makes it one that reads all its input first, at this much for each row.
    pub fn blocking(mut self, row_cost: f64) -> Self {
        self.estimate.cost += self.estimate.rows * row_cost;
        self.setup = self.estimate.cost;
        self
    }

    /// A heading other than the node type, and the property that says the same in JSON.
    pub fn headed(mut self, heading: String, property: &'static str, value: &str) -> Self {
        self.heading = heading;
        self.with_property(property, value)
    }

    pub fn with_property(mut self, property: &'static str, value: &str) -> Self {
        self.identity.push((property, value.into()));
        self
    }

    /// Marks it as a part of its parent, with no figures of its own.
    pub fn unmeasured(self) -> Self {
        Self { is_part: true, ..self }
    }

    /// The milliseconds until the first row and the last, and the rows, on average over the runs.
    fn averages(&self) -> [f64; 3] {
        let Activity { runs, rows, until_first_row, time, .. } = self.activity;
        [until_first_row.as_secs_f64() * 1e3, time.as_secs_f64() * 1e3, rows as f64]
            .map(|total| total / runs.max(1) as f64)
    }

    /// The kilobytes that it has written itself.
    fn disk_usage(&self) -> Option<u64> {
        let below = self.children.iter().map(|child| child.activity.spilled_bytes).sum();
        Some(self.activity.spilled_bytes.saturating_sub(below).div_ceil(1024)).filter(|&size| size > 0)
    }

    /// `indent` is `None` for the root.
    pub fn write_text(&self, options: &Explain, indent: Option<usize>, lines: &mut Vec<String>) {
        let mut margin = indent.unwrap_or(0);
        if let Some((name, _)) = &self.subplan {
            lines.push(format!("{:margin$}{name}", ""));
            margin += 2;
        }
        let mut line =
            format!("{:margin$}{}{}", "", if indent.is_some() { "->  " } else { "" }, self.heading);
        if options.costs && !self.is_part {
            let (setup, total) = (self.setup * COST_PER_ROW, self.estimate.cost * COST_PER_ROW);
            _ = write!(
                line,
                "  (cost={setup:.2}..{total:.2} rows={:.0} width={})",
                self.estimate.rows, self.width
            );
        }
        let ([first, last, rows], runs) = (self.averages(), self.activity.runs);
        if options.analyze && !self.is_part {
            let time = if options.timing { format!("time={first:.3}..{last:.3} ") } else { String::new() };
            _ = match runs {
                0 => write!(line, " (never executed)"),
                _ => write!(line, " (actual {time}rows={rows:.2} loops={runs})"),
            };
        }
        lines.push(line);
        margin += if indent.is_some() { 6 } else { 2 };
        for (label, value) in &self.details {
            let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let parts: Vec<_> = parts.iter().filter_map(Json::as_str).collect();
            lines.push(format!("{:margin$}{label}: {}", "", parts.join(", ")));
        }
        lines.extend(self.disk_usage().map(|size| format!("{:margin$}Disk Usage: {size}kB", "")));
        self.children.iter().for_each(|child| child.write_text(options, Some(margin), lines));
    }

    /// A JSON object whose braces are indented by `margin`.
    pub fn to_json(&self, options: &Explain, relationship: Option<&str>, margin: usize) -> String {
        let text = |text: &str| Json::from(text).to_string();
        let mut fields: Vec<_> = self.identity.iter().map(|(name, value)| (*name, text(value))).collect();
        fields.extend(relationship.map(|relationship| ("Parent Relationship", text(relationship))));
        fields.extend(self.subplan.iter().map(|(name, _)| ("Subplan Name", text(name))));
        fields.extend(["Parallel Aware", "Async Capable", "Disabled"].map(|name| (name, "false".into())));
        if options.costs {
            fields.extend([
                ("Startup Cost", format!("{:.2}", self.setup * COST_PER_ROW)),
                ("Total Cost", format!("{:.2}", self.estimate.cost * COST_PER_ROW)),
                ("Plan Rows", format!("{:.0}", self.estimate.rows)),
                ("Plan Width", self.width.to_string()),
            ]);
        }
        let [first, last, rows] = self.averages();
        if options.timing {
            fields.extend([
                ("Actual Startup Time", format!("{first:.3}")),
                ("Actual Total Time", format!("{last:.3}")),
            ]);
        }
        if options.analyze {
            fields.extend([
                ("Actual Rows", format!("{rows:.2}")),
                ("Actual Loops", self.activity.runs.to_string()),
            ]);
        }
        fields.extend(self.details.iter().map(|(label, value)| (*label, value.to_string())));
        fields.extend(self.disk_usage().map(|size| ("Disk Usage", size.to_string())));
        let mut sides = ["Outer", "Inner"].into_iter().filter(|_| self.heading != "Append");
        let children = self.children.iter().map(|child| {
            let relationship =
                child.subplan.as_ref().map_or_else(|| sides.next().unwrap_or("Member"), |own| own.1);
            format!("{:1$}{2}", "", margin + 4, child.to_json(options, Some(relationship), margin + 4))
        });
        let children = children.collect::<Vec<_>>().join(",\n");
        if !children.is_empty() {
            fields.push(("Plans", format!("[\n{children}\n{:margin$}  ]", "")));
        }
        object(&fields, margin)
    }
}

/// Lays out fields whose values are JSON text. They keep their order, and numbers their digits.
pub fn object(fields: &[(&str, String)], margin: usize) -> String {
    let lines: Vec<_> =
        fields.iter().map(|(name, value)| format!("{:margin$}  \"{name}\": {value}", "")).collect();
    format!("{{\n{}\n{:margin$}}}", lines.join(",\n"), "")
}
