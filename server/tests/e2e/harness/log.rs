//! The server's log, in which a test tolerates only the complaints that it has announced.

use std::fs::{self, File};
use std::path::PathBuf;

const LINES_SHOWN: usize = 60;

pub struct Log {
    path: PathBuf,
    allowed: Vec<String>,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self { path, allowed: Vec::new() }
    }

    pub fn writer(&self) -> File {
        File::options().create(true).append(true).open(&self.path).expect("the log to open")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.path).unwrap_or_default()).into_owned()
    }

    pub fn tail(&self) -> String {
        let text = self.text();
        let lines: Vec<_> = text.lines().collect();
        lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n")
    }

    pub fn allow(&mut self, fragment: &str) {
        self.allowed.push(fragment.to_owned());
    }

    /// Every panic, and the warnings and errors that were not allowed.
    pub fn complaints(&self) -> Vec<String> {
        let is_complaint = |line: &&str| {
            let is_serious = line.split_whitespace().take(2).any(|word| matches!(word, "WARN" | "ERROR"));
            let is_allowed = self.allowed.iter().any(|fragment| line.contains(fragment));
            line.contains("panicked at") || (is_serious && !is_allowed)
        };
        self.text().lines().filter(is_complaint).map(str::to_owned).collect()
    }
}

#[test]
fn only_unannounced_complaints_count() {
    let folder = tempfile::tempdir().unwrap();
    let mut log = Log::new(folder.path().join("log"));
    let lines = [
        "2026-01-01T00:00:00Z  INFO ready, with no ERROR",
        "2026-01-01T00:00:00Z  WARN a backend died",
        "2026-01-01T00:00:00Z ERROR bad checksum",
        "thread 'backend' panicked at heap.rs:1:1:",
    ];
    fs::write(&log.path, lines.join("\n")).unwrap();
    log.allow("backend");
    assert_eq!(log.complaints(), lines[2..]);
}
