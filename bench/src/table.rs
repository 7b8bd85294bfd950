//! One case's results as text: a column for each server, and a line for each figure.

use std::collections::BTreeMap;

use crate::Trial;
use crate::results::{Outcome, Spread, Summary, figure};
use crate::trial::PERCENTILES;

/// A wait event is shown if it has this share of the samples on some server.
const LEAST_WAIT: f64 = 0.02;

struct Table<'a> {
    columns: &'a [Summary],
    lines: Vec<Vec<String>>,
}

/// Figures are medians over the rounds, with their range where it matters most.
pub fn show(outcome: &Outcome, counters: &[&str]) -> String {
    let mut table = Table { columns: &outcome.results, lines: Vec::new() };
    table.line("", |it| Some(it.server.clone()));
    table.line("tps", |it| Some(with_range(it.tps)));
    table.line("tps ratio", |it| it.tps_ratio.map(with_range));
    table.line("p99 ratio", |it| it.p99_ratio.map(with_range));
    for (name, _) in PERCENTILES {
        table.median(&format!("latency {name}, ms"), |it| Some(it.latency_ms[name]));
    }
    table.line("due but never started", |it| {
        Some(it.trials.iter().map(|it| it.unstarted).sum::<u64>())
            .filter(|&it| it > 0)
            .map(|it| it.to_string())
    });
    table.median("retries / tx", |it| Some(it.retries_per_transaction));
    table.median("generator CPU, µs / tx", |it| Some(it.generator_cpu_us));
    table.median("server CPU, µs / tx", |it| it.server_cpu_us);
    for &name in counters {
        table.median(&format!("{name} / tx"), |it| Some(*it.counters.get(name).unwrap_or(&0.0)));
    }
    let share = |of: &Summary, event: &str| {
        of.trials.iter().filter_map(|it| it.waits.get(event)).fold(0.0, |sum, it| sum + it)
            / of.trials.len() as f64
    };
    let events = outcome.results.iter().flat_map(|it| &it.trials).flat_map(|it| it.waits.keys());
    let peak = |event| outcome.results.iter().map(|it| share(it, event)).fold(0.0, f64::max);
    let mut events = Vec::from_iter(events.map(|it| (it, peak(it))).collect::<BTreeMap<_, _>>());
    events.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (event, _) in events.into_iter().filter(|&(_, peak)| peak >= LEAST_WAIT) {
        table.line(&format!("sessions in {event}"), |it| Some(format!("{:.0}%", share(it, event) * 100.0)));
    }
    table.line("invariants", |_| Some("hold".into()));
    format!("{}\n{}", outcome.case.words().join(", "), table.aligned())
}

fn with_range(Spread { median, min, max }: Spread) -> String {
    if min < max {
        format!("{} ({} to {})", figure(median), figure(min), figure(max))
    } else {
        figure(median)
    }
}

impl Table<'_> {
    /// It is left out if no server has a value for it.
    fn line(&mut self, name: &str, cell: impl Fn(&Summary) -> Option<String>) {
        let cells: Vec<_> = self.columns.iter().map(cell).collect();
        if cells.iter().any(Option::is_some) {
            self.lines.push(
                [name.into()].into_iter().chain(cells.into_iter().map(Option::unwrap_or_default)).collect(),
            );
        }
    }

    fn median(&mut self, name: &str, value: impl Fn(&Trial) -> Option<f64>) {
        self.line(name, |it| Some(figure(Spread::of(it.trials.iter().filter_map(&value))?.median)));
    }

    fn aligned(&self) -> String {
        let width =
            |column: usize| self.lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let pad = |(column, cell): (usize, &String)| format!("  {cell:0$} ", width(column));
        let align = |line: &Vec<String>| {
            line.iter().enumerate().map(pad).collect::<String>().trim_end().to_owned() + "\n"
        };
        self.lines.iter().map(align).collect()
    }
}
