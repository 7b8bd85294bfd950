//! Progress on standard error: a bar on a terminal, and otherwise a line now and then.

use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{msg} [{wide_bar}] {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left";
const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("a valid template").progress_chars("=> ");
        let bar = ProgressBar::new(0).with_style(style).with_message(activity);
        Self { bar: bar.with_finish(ProgressFinish::AndClear), last_line: Instant::now() }
    }

    /// In bytes.
    pub fn set(&mut self, done: u64, total: u64) {
        if self.bar.length() != Some(total) {
            self.bar.set_length(total);
        }
        self.bar.set_position(done);
        if self.bar.is_hidden() && self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            eprintln!("{}: {} of {}", self.bar.message(), HumanBytes(done), HumanBytes(total));
        }
    }

    /// Takes the bar away while `print` runs.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}
