//! When transactions start, and which of them count. Nothing here reads a clock: a time is a distance from
//! the start of the run.
//!
//! In a closed loop a client starts a transaction as soon as its last one has committed. At a fixed rate,
//! transactions fall due at random moments whatever the server does, and a free client takes the oldest.
//! Latency counts from that moment, so a stall is charged to every transaction that it delays:
//!
//! ```text
//! due       A     B     C     D     E
//! running   A==============B=C=D=   E=
//! latency   15    11    7     3     2
//! ```

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use hdrhistogram::Histogram;

const SIGNIFICANT_DIGITS: u8 = 3;
/// Anything slower is recorded as this.
const LONGEST_LATENCY: Duration = Duration::from_hours(1);

/// When clients stop starting transactions.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Time {
        warm_up: Duration,
        measured: Duration,
    },
    /// Counted over all clients.
    Transactions(u64),
}

/// What some clients have done.
pub(crate) struct Tally {
    /// In microseconds, of the transactions that ended after the warm-up.
    pub latencies: Histogram<u64>,
    /// The commits within the measured time.
    pub measured: u64,
    /// All commits.
    pub committed: u64,
    pub retries: u64,
    /// Transactions that fell due and never found a free client.
    pub unstarted: u64,
}

impl Default for Tally {
    fn default() -> Self {
        let latencies = Histogram::new_with_max(LONGEST_LATENCY.as_micros() as u64, SIGNIFICANT_DIGITS);
        Self {
            latencies: latencies.expect("valid bounds"),
            measured: 0,
            committed: 0,
            retries: 0,
            unstarted: 0,
        }
    }
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.latencies += &other.latencies;
        self.measured += other.measured;
        self.committed += other.committed;
        self.retries += other.retries;
        self.unstarted += other.unstarted;
    }

    fn record(&mut self, due: Duration, now: Duration) {
        self.latencies.saturating_record(now.saturating_sub(due).as_micros() as u64);
    }
}

/// The schedule and the tally of the clients of one thread.
pub(crate) struct Pace {
    window: Range<Duration>,
    transactions_left: u64,
    rate: Option<f64>,
    last_due: Duration,
    random: Rng,
    pub tally: Tally,
}

impl Pace {
    pub fn new(length: Length, rate: Option<f64>, random: Rng) -> Self {
        let (window, transactions_left) = match length {
            Length::Time { warm_up, measured } => (warm_up..warm_up + measured, u64::MAX),
            Length::Transactions(count) => (Duration::ZERO..Duration::MAX, count),
        };
        Self { window, transactions_left, rate, last_due: Duration::ZERO, random, tally: Tally::default() }
    }

    /// When the next transaction is due, for a client that is free `now`. `None` ends the run.
    ///
    /// A backlog gets as long again as the run to drain. What is left then is recorded with its wait so far.
    pub fn next_due(&mut self, now: Duration) -> Option<Duration> {
        self.transactions_left = self.transactions_left.checked_sub(1)?;
        let Some(rate) = self.rate else { return (now < self.window.end).then_some(now) };
        loop {
            // Exponential gaps, as between the requests of many independent users.
            self.last_due += Duration::from_secs_f64((1.0 - self.random.f64()).ln().abs() / rate);
            if self.last_due >= self.window.end {
                return None;
            }
            if now / 2 < self.window.end {
                return Some(self.last_due);
            }
            self.tally.unstarted += 1;
            self.tally.record(self.last_due, now);
        }
    }

    pub fn commit(&mut self, due: Duration, now: Duration) {
        self.tally.committed += 1;
        self.tally.measured += u64::from(self.window.contains(&now));
        if now >= self.window.start {
            self.tally.record(due, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);
    const TEN_SECONDS: Length = Length::Time { warm_up: Duration::ZERO, measured: Duration::from_secs(10) };

    /// One client in simulated time. `cost` is given a transaction's number.
    fn simulate(length: Length, rate: Option<f64>, cost: impl Fn(u64) -> Duration) -> Tally {
        let (mut pace, mut now) = (Pace::new(length, rate, Rng::with_seed(1)), Duration::ZERO);
        while let Some(due) = pace.next_due(now) {
            now = now.max(due) + cost(pace.tally.committed);
            pace.commit(due, now);
        }
        pace.tally
    }

    fn milliseconds(tally: &Tally, percentile: f64) -> u64 {
        tally.latencies.value_at_percentile(percentile) / 1000
    }

    #[test]
    fn the_warm_up_is_not_measured() {
        let tally = simulate(Length::Time { warm_up: 100 * MS, measured: 200 * MS }, None, |number| {
            if number == 0 { 99 * MS } else { MS }
        });
        assert_eq!((tally.committed, tally.measured, milliseconds(&tally, 100.0)), (202, 200, 1));
    }

    #[test]
    fn a_count_is_met_exactly() {
        for rate in [None, Some(10.0)] {
            assert_eq!(simulate(Length::Transactions(77), rate, |_| MS).measured, 77);
        }
    }

    #[test]
    fn a_stall_is_charged_to_all_that_fell_due_in_it() {
        let cost = |number| if number == 500 { 1000 * MS } else { MS };
        assert_eq!(milliseconds(&simulate(TEN_SECONDS, None, cost), 99.0), 1);

        let (smooth, stalled) =
            (simulate(TEN_SECONDS, Some(200.0), |_| MS), simulate(TEN_SECONDS, Some(200.0), cost));
        assert!((1900..2100).contains(&smooth.committed), "{}", smooth.committed);
        assert_eq!(stalled.committed, smooth.committed);
        assert!(milliseconds(&smooth, 99.0) < 5 && milliseconds(&stalled, 99.0) > 850);
    }

    #[test]
    fn a_backlog_that_never_drains_is_still_counted() {
        let offered = simulate(TEN_SECONDS, Some(500.0), |_| Duration::ZERO).committed;
        let tally = simulate(TEN_SECONDS, Some(500.0), |_| 10 * MS);
        assert_eq!((tally.measured, tally.committed), (999, 2000));
        assert_eq!((tally.committed + tally.unstarted, tally.latencies.len()), (offered, offered));
        assert!(milliseconds(&tally, 50.0) > 10_000);
    }
}
