//! EXPLAIN: shows a plan in PostgreSQL's layout, under the names of its nearest nodes.

mod item;
mod nodes;
mod text;

use std::time::{Duration, Instant};

use cohort_storage::Snapshot;
use cohort_syntax::ast::{NamedOption, OptionValue};
use cohort_types::{NO_TYPMOD, Type, Value};
use cohort_wire::{Error, Result, error};

use self::text::Describer;
use crate::exec::{self, Profile};
use crate::plan::{OutputColumn, Plan};
use crate::session::Session;

/// The options of one EXPLAIN.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is an option of the statement")]
pub struct Explain {
    /// The statement is run.
    pub analyze: bool,
    pub planning: Duration,
    verbose: bool,
    costs: bool,
    timing: bool,
    summary: bool,
    json: bool,
}

impl Explain {
    pub fn new(options: &[NamedOption]) -> Result<Self> {
        let last = |name: &str| options.iter().rfind(|option| option.name == name);
        let flag = |name, default| last(name).map_or(Ok(default), NamedOption::boolean);
        let mut json = false;
        for option in options {
            let name = option.name.as_str();
            match (name, &option.value) {
                ("format", OptionValue::Text(format)) => json = is_json(format, option.offset)?,
                ("format", _) => return Err(error!(SYNTAX_ERROR, "format requires a parameter")),
                // There is nothing to report under the last two, which PostgreSQL then leaves out too.
                ("analyze" | "verbose" | "costs" | "timing" | "summary" | "buffers" | "settings", _) => {
                    option.boolean()?;
                }
                ("wal" | "memory" | "generic_plan" | "serialize", _)
                    if option.boolean().is_ok_and(|on| !on) => {}
                ("wal" | "memory" | "generic_plan" | "serialize", _) => {
                    return Err(Error::unsupported(format!("EXPLAIN option {}", name.to_uppercase())));
                }
                _ => {
                    return Err(
                        error!(SYNTAX_ERROR, "unrecognized EXPLAIN option \"{name}\"").at(option.offset)
                    );
                }
            }
        }
        let analyze = flag("analyze", false)?;
        let timing = flag("timing", analyze)?;
        if timing && !analyze {
            return Err(error!(INVALID_PARAMETER_VALUE, "EXPLAIN option TIMING requires ANALYZE"));
        }
        let (verbose, costs, summary) =
            (flag("verbose", false)?, flag("costs", true)?, flag("summary", analyze)?);
        Ok(Self { analyze, planning: Duration::ZERO, verbose, costs, timing, summary, json })
    }

    pub fn column(&self) -> OutputColumn {
        let ty = if self.json { Type::JSON } else { Type::TEXT };
        OutputColumn { name: "QUERY PLAN".into(), ty, typmod: NO_TYPMOD, table: 0, attribute: 0 }
    }

    /// Gives the lines of the text, or the one JSON value, to `sink`.
    pub fn run(
        &self,
        session: &Session,
        plan: &Plan,
        snapshot: &Snapshot,
        params: &[Value],
        sink: &mut dyn FnMut(&[Value]) -> Result<()>,
    ) -> Result<()> {
        let (profile, start) = (Profile::new(self.timing), Instant::now());
        if self.analyze {
            exec::run_profiled(session, plan, snapshot, params, Some(&profile), &mut |_| Ok(()))?;
        }
        let times = [("Planning Time", self.planning), ("Execution Time", start.elapsed())];
        let times = times.into_iter().take(if self.summary { 1 + usize::from(self.analyze) } else { 0 });
        let times = times.map(|(label, time)| (label, format!("{:.3}", time.as_secs_f64() * 1e3)));

        // Only once it is described is it known whether the plan reads a single relation.
        let mut describer = Describer::new(session, self, plan, &profile);
        let mut root = describer.root()?;
        if describer.relations <= 1 {
            describer = Describer::new(session, self, plan, &profile);
            describer.qualifies = false;
            root = describer.root()?;
        }
        if self.json {
            let fields: Vec<_> = [("Plan", root.to_json(self, None, 4))].into_iter().chain(times).collect();
            return sink(&[format!("[\n  {}\n]", item::object(&fields, 2)).into()]);
        }
        let mut lines = Vec::new();
        root.write_text(self, None, &mut lines);
        lines.extend(times.map(|(label, time)| format!("{label}: {time} ms")));
        lines.into_iter().try_for_each(|line| sink(&[line.into()]))
    }
}

fn is_json(format: &str, offset: u32) -> Result<bool> {
    match format {
        "text" => Ok(false),
        "json" => Ok(true),
        "xml" | "yaml" => Err(Error::unsupported(format!("EXPLAIN format {}", format.to_uppercase()))),
        _ => Err(error!(
            INVALID_PARAMETER_VALUE,
            "unrecognized value for EXPLAIN option \"format\": \"{format}\""
        )
        .at(offset)),
    }
}
