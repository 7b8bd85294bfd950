//! Turns a server's answer into a script's lines of expected output.

use crate::harness::{Event, Report};

/// Starts each line of expected output.
pub const MARKER: &str = "-->";

/// How much of an error or a notice is shown.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Code,
    Default,
    Full,
}

const FIELDS: [(char, &str, Detail); 8] = [
    ('D', "DETAIL", Detail::Default),
    ('H', "HINT", Detail::Full),
    ('P', "POSITION", Detail::Full),
    ('W', "CONTEXT", Detail::Full),
    ('s', "SCHEMA", Detail::Full),
    ('t', "TABLE", Detail::Full),
    ('c', "COLUMN", Detail::Full),
    ('n', "CONSTRAINT", Detail::Full),
];

pub fn lines(events: &[Event], detail: Detail) -> Vec<String> {
    let mut lines = Vec::new();
    for event in events {
        let text = match event {
            Event::Columns(names) => names.join(" | "),
            Event::Row(row) => row.iter().map(|v| value(v.as_deref())).collect::<Vec<_>>().join(" | "),
            Event::CopyData(text) | Event::Tag(text) => text.clone(),
            Event::Notice(fields) | Event::Error(fields) => report(fields, detail),
            Event::Notification { channel, payload } => format!("NOTIFICATION {channel}: {payload:?}"),
            Event::Closed => "(connection closed)".to_owned(),
        };
        lines.extend(text.lines().map(str::to_owned));
    }
    lines
}

fn value(value: Option<&str>) -> String {
    let Some(text) = value else { return "NULL".to_owned() };
    let could_be_misread =
        matches!(text, "" | "NULL") || text != text.trim() || text.contains(char::is_control);
    if could_be_misread { format!("{text:?}") } else { text.to_owned() }
}

fn report(report: &Report, detail: Detail) -> String {
    let head = format!("{} {}", report.severity(), report.code());
    if detail == Detail::Code {
        return head;
    }
    let mut lines = vec![format!("{head}: {}", report.message())];
    // The details of a deadlock are PIDs and XIDs, which differ from run to run.
    if report.code() != "40P01" {
        for (letter, label, _) in FIELDS.iter().filter(|(.., shown_from)| detail >= *shown_from) {
            lines.extend(report.field(*letter).map(|text| format!("{label}: {text}")));
        }
    }
    lines.join("\n")
}
