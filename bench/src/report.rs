//! What a run measured, and how it is printed.

use std::fmt;
use std::time::Duration;

use hdrhistogram::Histogram;

const SIGNIFICANT_DIGITS: u8 = 3;
/// Anything slower is recorded as this.
const LONGEST_LATENCY: Duration = Duration::from_hours(1);
const PERCENTILES: [(&str, f64); 5] =
    [("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("p99.9", 99.9), ("max", 100.0)];

/// The latency of each transaction, in microseconds.
#[derive(Debug)]
pub(crate) struct Latencies(Histogram<u64>);

impl Default for Latencies {
    fn default() -> Self {
        Self(
            Histogram::new_with_max(LONGEST_LATENCY.as_micros() as u64, SIGNIFICANT_DIGITS)
                .expect("valid bounds"),
        )
    }
}

impl Latencies {
    pub(crate) fn record(&mut self, latency: Duration) {
        self.0.saturating_record(latency.as_micros() as u64);
    }
}

/// The result of a run whose invariants held.
#[derive(Debug)]
pub struct Report {
    clients: usize,
    elapsed: Duration,
    latencies: Latencies,
}

impl Report {
    pub(crate) fn new(clients: usize, elapsed: Duration, latencies: Latencies) -> Self {
        Self { clients, elapsed, latencies }
    }

    /// How many transactions committed.
    pub fn transactions(&self) -> u64 {
        self.latencies.0.len()
    }

    /// Transactions per second.
    pub fn tps(&self) -> f64 {
        self.transactions() as f64 / self.elapsed.as_secs_f64()
    }

    /// The latency that `percentile` percent of the transactions stayed within, retries included.
    pub fn latency(&self, percentile: f64) -> Duration {
        Duration::from_micros(self.latencies.0.value_at_percentile(percentile))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "clients       {}", self.clients)?;
        writeln!(f, "transactions  {} in {:.1} s", self.transactions(), self.elapsed.as_secs_f64())?;
        writeln!(f, "throughput    {:.0} tps", self.tps())?;
        write!(f, "latency (ms)")?;
        for (label, percentile) in PERCENTILES {
            write!(f, "  {label} {:.2}", self.latency(percentile).as_secs_f64() * 1e3)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_rate_and_percentiles() {
        let mut latencies = Latencies::default();
        (1..=100).for_each(|step| latencies.record(Duration::from_micros(step * 10)));
        let report = Report::new(4, Duration::from_secs(2), latencies);
        let expected = [
            "clients       4",
            "transactions  100 in 2.0 s",
            "throughput    50 tps",
            "latency (ms)  p50 0.50  p90 0.90  p99 0.99  p99.9 1.00  max 1.00",
        ];
        assert_eq!(report.to_string(), expected.join("\n"));
    }
}
