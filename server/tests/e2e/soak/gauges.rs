//! What the soak measures, and when a measure counts as still growing.

use std::fmt::{self, Display};
use std::fs;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use crate::harness::Server;

/// A later peak may exceed an earlier one by this part of it, and by the gauge's own slack.
const TOLERANCE: u64 = 10;

struct Gauge {
    name: &'static str,
    /// The steps in which it moves anyway.
    slack: u64,
    read: fn(&Server) -> u64,
}

const GAUGES: [Gauge; 8] = [
    Gauge { name: "private kB", slack: 2048, read: |server| memory(server, "RssAnon:") },
    Gauge { name: "shared kB", slack: 2048, read: |server| memory(server, "RssShmem:") },
    Gauge { name: "descriptors", slack: 50, read: descriptors },
    Gauge { name: "WAL kB", slack: 4096, read: |server| files(server, "wal").sum() },
    Gauge { name: "clog kB", slack: 256, read: |server| files(server, "clog").sum() },
    Gauge { name: "clog XIDs", slack: 250_000, read: xids_in_clog },
    Gauge { name: "tables kB", slack: 2048, read: |server| files(server, "pages").sum() },
    Gauge { name: "table files", slack: 50, read: |server| files(server, "pages").count() as u64 },
];

fn memory(server: &Server, field: &str) -> u64 {
    let of_process = |pid| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    server.pids().into_iter().filter_map(of_process).sum()
}

fn descriptors(server: &Server) -> u64 {
    let lists = server.pids().into_iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")));
    lists.flatten().count() as u64
}

/// The kB that each file of a folder takes, but for the double-write area, whose size has a fixed limit.
fn files(server: &Server, folder: &str) -> impl Iterator<Item = u64> + use<> {
    let entries = fs::read_dir(server.data().join(folder)).expect("a folder").flatten();
    let entries = entries.filter(|entry| entry.file_name() != "double-write");
    entries.filter_map(|entry| entry.metadata().ok()).map(|file| file.blocks() / 2)
}

fn xids_in_clog(server: &Server) -> u64 {
    let mut session = server.connect();
    let floor = session.counter("clog_floor");
    (session.number("SELECT pg_current_xact_id()") - floor) as u64
}

/// Evenly spaced readings of every gauge.
#[derive(Default)]
pub struct Samples(Vec<[u64; GAUGES.len()]>);

impl Samples {
    /// Adds a sample, and describes it.
    pub fn take(&mut self, server: &Server) -> String {
        let sample = GAUGES.each_ref().map(|gauge| (gauge.read)(server));
        self.0.push(sample);
        let readings = GAUGES.iter().zip(sample).map(|(gauge, value)| format!("{value} {}", gauge.name));
        readings.collect::<Vec<_>>().join(", ")
    }

    /// A gauge's peaks: up to the calm's early part, in that part, in its late part, and after it.
    fn peaks(&self, gauge: usize) -> [u64; 4] {
        let peak = |twelfths: Range<usize>| {
            let part = &self.0[self.0.len() * twelfths.start / 12..self.0.len() * twelfths.end / 12];
            part.iter().map(|sample| sample[gauge]).max().unwrap_or(0)
        };
        [0..5, 5..7, 7..9, 9..12].map(peak)
    }

    pub fn still_growing(&self) -> Vec<&'static str> {
        let grows = |&(index, gauge): &(usize, &Gauge)| {
            let [first, early, late, last] = self.peaks(index);
            let exceeds = |after, before: u64| after > before + before / TOLERANCE + gauge.slack;
            exceeds(late, early) || exceeds(last, first.max(early).max(late))
        };
        GAUGES.iter().enumerate().filter(grows).map(|(_, gauge)| gauge.name).collect()
    }
}

impl Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "peaks            first      early       late       last")?;
        GAUGES.iter().enumerate().try_for_each(|(index, gauge)| {
            let [first, early, late, last] = self.peaks(index);
            writeln!(f, "{:11} {first:10} {early:10} {late:10} {last:10}", gauge.name)
        })
    }
}

#[test]
fn a_leak_is_told_from_a_sawtooth() {
    let growing = |reading: fn(u64) -> u64| {
        Samples((0..120).map(|tick| [reading(tick) * 100_000; GAUGES.len()]).collect()).still_growing().len()
    };
    assert_eq!(growing(|tick| tick % 7), 0);
    assert_eq!(growing(|tick| tick.min(40)), 0);
    assert_eq!(growing(|tick| if (30..90).contains(&tick) { tick } else { 0 }), GAUGES.len());
    assert_eq!(growing(|tick| tick.min(30) + tick.saturating_sub(90)), GAUGES.len());
}
