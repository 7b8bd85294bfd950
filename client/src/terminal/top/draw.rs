//! The layout of `top`, which fits 80 by 24. A smaller screen loses the panels before the sessions.
//!
//! ```text
//! server, keys
//! rates and session counts
//! commits over time
//! waits | latches
//! commit groups | flushes
//! sessions
//! ```

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Row, Sparkline, Table};

use super::sample::{Sample, Session, Totals};
use crate::table::printable;

const HISTORY: usize = 500;
/// Waits are seen only at the moment of a sample, so they are averaged over this many.
const WAIT_SAMPLES: usize = 5;
const DEEPEST_INDENT: usize = 4;

#[derive(Default)]
pub struct Screen {
    label: String,
    latest: Sample,
    problem: Option<String>,
    commits: VecDeque<u64>,
    /// For each recent sample, what each busy session waited for.
    waits: VecDeque<Vec<String>>,
    pub is_paused: bool,
    pub shows_idle: bool,
    pub scroll: usize,
}

impl Screen {
    pub fn new(label: String) -> Self {
        Self { label, ..Self::default() }
    }

    pub fn add(&mut self, sample: Result<Sample>) {
        self.problem = sample.as_ref().err().map(|error| format!("{error:#}"));
        let Ok(sample) = sample else { return };
        if let Some([transactions, ..]) = &sample.rates {
            self.commits.push_front(transactions.get("commits", 0).round() as u64);
            self.commits.truncate(HISTORY);
        }
        let busy = sample.sessions.iter().filter(|it| !matches!(it.state.as_str(), "idle" | ""));
        self.waits.push_front(
            busy.map(|it| if it.wait.is_empty() { "(running)" } else { &it.wait }.into()).collect(),
        );
        self.waits.truncate(WAIT_SAMPLES);
        self.latest = sample;
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let height = frame.area().height;
        let panel = if height < 18 { 0 } else { (height / 5 + 1).min(9) };
        let second_panel = if self.latest.is_cohort { panel } else { 0 };
        let [title, summary, history, upper, lower, sessions] = Layout::vertical([
            Length(1),
            Length(2),
            Length(height / 20),
            Length(panel),
            Length(second_panel),
            Fill(1),
        ])
        .areas(frame.area());
        let halves = |area| Layout::horizontal([Fill(1), Fill(1)]).spacing(2).areas::<2>(area);
        let keys = if self.is_paused { "PAUSED: p resumes" } else { "q quit  p pause  i idle  ↑↓" };
        let [name, help] = Layout::horizontal([Fill(1), Length(28)]).areas(title);
        frame.render_widget(Line::from(printable(&self.label)).bold(), name);
        frame.render_widget(Line::from(keys).right_aligned(), help);
        frame.render_widget(self.summary(), summary);
        let recent = self.commits.iter().take(history.width.into()).rev();
        frame.render_widget(Sparkline::default().data(recent).green(), history);
        frame.render_widget(self.waits(), halves(upper)[0]);
        if let (Some([_, _, latches, groups, flushes]), true) = (&self.latest.rates, self.latest.is_cohort) {
            frame.render_widget(latch_table(latches), halves(upper)[1]);
            let [left, right] = halves(lower);
            frame.render_widget(histogram("COMMITS IN A GROUP", groups, left, |it| it.to_string()), left);
            frame.render_widget(histogram("BYTES IN A FLUSH", flushes, right, bytes), right);
        }
        let table = self.sessions(sessions);
        frame.render_widget(table, sessions);
    }

    fn summary(&self) -> Paragraph<'static> {
        let rates = match (&self.problem, &self.latest.rates) {
            (Some(problem), _) => Line::from(printable(problem).replace('\n', " ")).red().bold(),
            (None, None) => Line::from("measuring"),
            (None, Some([transactions, counters, ..])) => {
                let mut parts = vec![
                    format!("{:.0} tps", transactions.get("commits", 0)),
                    format!("{} rollbacks/s", short(transactions.get("rollbacks", 0))),
                ];
                if self.latest.is_cohort {
                    let rate = |name| short(counters.get(name, 0));
                    parts.push(format!("{} flushes/s", rate("wal_flushes")));
                    parts.push(format!(
                        "pages/s {} read, {} written",
                        rate("page_reads"),
                        rate("page_writes")
                    ));
                }
                Line::from(parts.join("  ")).bold()
            }
        };
        let count = |test: fn(&Session) -> bool| self.latest.sessions.iter().filter(|it| test(it)).count();
        let sessions = format!(
            "{} sessions: {} active, {} idle in transaction, {} blocked",
            count(|_| true),
            count(|it| it.state == "active"),
            count(|it| it.state.starts_with("idle in")),
            count(|it| !it.blockers.is_empty()),
        );
        Paragraph::new(vec![rates, sessions.into()])
    }

    fn waits(&self) -> Table<'static> {
        let mut counts = HashMap::<&String, usize>::new();
        self.waits.iter().flatten().for_each(|wait| *counts.entry(wait).or_default() += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(wait, count)| (std::cmp::Reverse(count), wait));
        let row = |(wait, count): (&String, usize)| {
            [printable(wait).into_owned(), format!("{:8.1}", count as f64 / self.waits.len() as f64)]
        };
        Table::new(counts.into_iter().map(row).map(Row::new), [Fill(1), Length(8)])
            .header(heading(["WAIT", "SESSIONS"]))
    }

    fn sessions(&mut self, area: Rect) -> Table<'static> {
        let is_shown = |it: &&Session| self.shows_idle || it.blocks_others || it.state != "idle";
        let shown: Vec<_> = self.latest.sessions.iter().filter(is_shown).collect();
        self.scroll = self.scroll.min(shown.len().saturating_sub(area.height.saturating_sub(1).into()));
        let visible = &shown[self.scroll..shown.len().min(self.scroll + usize::from(area.height))];
        let pid = |it: &Session| match it.depth {
            0 => it.pid.clone(),
            depth => format!("{}└{}", " ".repeat(depth.min(DEEPEST_INDENT) - 1), it.pid),
        };
        let row = |it: &&Session| {
            let doing = match it.state.as_str() {
                "active" if !it.blockers.is_empty() => format!("blocked by {}", it.blockers.join(",")),
                "active" if !it.wait.is_empty() => it.wait.clone(),
                "idle in transaction (aborted)" => "idle, aborted".to_owned(),
                state => state.to_owned(),
            };
            let cells = [
                pid(it),
                it.role.clone(),
                it.seconds.map(duration).unwrap_or_default(),
                doing,
                it.query.clone(),
            ];
            Row::new(cells.map(|cell| printable(&cell).into_owned())).style(match it {
                Session { depth: 0, blocks_others: true, .. } => Style::new().red().bold(),
                Session { depth: 1.., .. } => Style::new().yellow(),
                _ => Style::new(),
            })
        };
        let pids = visible.iter().map(|it| pid(it).chars().count() as u16).fold(7, u16::max);
        let extra = area.width.saturating_sub(80) / 8;
        Table::new(
            visible.iter().map(row),
            [Length(pids), Length(8 + extra), Length(6), Length(20 + extra), Fill(1)],
        )
        .header(heading(["PID", "ROLE", "  TIME", "STATE OR WAIT", "QUERY"]))
    }
}

fn heading<const N: usize>(names: [&'static str; N]) -> Row<'static> {
    Row::new(names).reversed()
}

/// Those that were waited for longest come first, and then the busiest.
fn latch_table(latches: &Totals) -> Table<'static> {
    let mut names: Vec<_> = latches.0.keys().filter(|name| latches.get(name, 0) > 0.0).collect();
    let order = |a: &str, b: &str, column| latches.get(b, column).total_cmp(&latches.get(a, column));
    names.sort_by(|a, b| order(a, b, 2).then(order(a, b, 0)));
    let row = |name: &String| {
        let rate = |column| format!("{:>6}", short(latches.get(name, column)));
        Row::new([printable(name).into_owned(), rate(0), rate(1), rate(2)])
    };
    Table::new(names.into_iter().map(row), [Fill(1), Length(6), Length(6), Length(6)]).header(heading([
        "LATCH, PER SECOND",
        " TAKEN",
        "BLOCKS",
        "    MS",
    ]))
}

/// Bars for buckets that are named by their lower bounds. Neighbours merge until they fit.
fn histogram(title: &'static str, buckets: &Totals, area: Rect, label: fn(u64) -> String) -> Table<'static> {
    let mut rates: Vec<(u64, f64)> =
        buckets.0.keys().filter_map(|from| Some((from.parse().ok()?, buckets.get(from, 0)))).collect();
    rates.sort_by_key(|&(from, _)| from);
    rates.truncate(rates.iter().rposition(|it| it.1 > 0.0).map_or(0, |last| last + 1));
    rates.drain(..rates.iter().position(|it| it.1 > 0.0).unwrap_or(0));
    let merged = rates.len().div_ceil(usize::from(area.height).max(2) - 1).max(1);
    let bars: Vec<_> =
        rates.chunks(merged).map(|run| (run[0].0, run.iter().map(|it| it.1).sum::<f64>())).collect();
    let (highest, room) = (bars.iter().map(|it| it.1).fold(0.0, f64::max), area.width.saturating_sub(17));
    let row = |&(from, rate): &(u64, f64)| {
        let bar = "■".repeat((rate / highest * f64::from(room)).ceil() as usize);
        Row::new([format!("{:>8} {bar}", label(from) + "+"), format!("{:>7}", short(rate))])
    };
    Table::new(bars.iter().map(row), [Fill(1), Length(7)]).header(heading([title, "PER SEC"]))
}

/// At most five characters, up to a hundred thousand million.
fn short(number: f64) -> String {
    match number {
        ..9.95 if number > 0.0 => format!("{number:.1}"),
        ..99_999.5 => format!("{number:.0}"),
        ..9_999_500.0 => format!("{:.0}k", number / 1e3),
        _ => format!("{:.0}M", number / 1e6),
    }
}

fn bytes(count: u64) -> String {
    match count {
        ..0x400 => count.to_string(),
        0x400..0x10_0000 => format!("{}kB", count >> 10),
        _ => format!("{}MB", count >> 20),
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:4.0}ms", seconds.max(0.0) * 1e3),
        ..600.0 => format!("{seconds:5.1}s"),
        ..36_000.0 => format!("{:5.0}m", seconds / 60.0),
        _ => format!("{:5.0}h", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;

    fn drawn(width: u16, height: u16) -> String {
        let totals =
            |rows: &[(&str, f64)]| Totals(rows.iter().map(|it| (it.0.to_owned(), vec![it.1; 3])).collect());
        let groups = totals(&[("1", 0.0), ("2", 40.0), ("16", 20.0)]);
        let rates = [
            totals(&[("commits", 1234.0)]),
            totals(&[]),
            totals(&[("Clog", 7e5)]),
            groups,
            totals(&[("4096", 9.0)]),
        ];
        let session = |pid: &str| Session { pid: pid.into(), state: "active".into(), ..Session::default() };
        let waiter =
            Session { blockers: vec!["1".into()], wait: "Lock:tuple".into(), depth: 1, ..session("2") };
        let mut screen = Screen { scroll: 100, ..Screen::default() };
        let sessions = vec![Session { query: "\x1b[2J".into(), ..session("1") }, waiter];
        screen.add(Ok(Sample { is_cohort: true, sessions, rates: Some(rates) }));
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| screen.draw(frame)).unwrap();
        terminal.backend().buffer().content().iter().map(ratatui::buffer::Cell::symbol).collect()
    }

    #[test]
    fn everything_fits_a_standard_terminal() {
        let screen = drawn(80, 24);
        for text in ["1234 tps", "Lock:tuple", "700k", "16+ ■", "4kB+ ■", "└2", "blocked by 1", "\\u{1b}[2J"]
        {
            assert!(screen.contains(text), "{text} in\n{screen}");
        }
    }

    #[test]
    fn sessions_outlast_the_panels() {
        for (width, height) in [(0, 0), (1, 1), (5, 40), (300, 3), (60, 6), (60, 18)] {
            assert_eq!(drawn(width, height).contains("└2"), width == 60, "{width} by {height}");
        }
    }
}
