//! What a study found. Serialized, it is the JSON output.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Serialize;

use crate::server::{Place, Server};
use crate::study::Study;
use crate::sweep::Case;
use crate::{Length, Trial};

/// It changes only if a field is removed or takes another meaning.
const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Results<'a> {
    format: u32,
    pub title: &'a str,
    /// Of the machine that the generator ran on.
    pub cores: usize,
    threads: usize,
    /// As text, since many readers of JSON round large numbers.
    seed: String,
    pub rounds: u32,
    warm_up_seconds: f64,
    /// The label of the server that ratios are relative to.
    pub baseline: &'a str,
    pub servers: Vec<Identity<'a>>,
    pub cases: &'a [Outcome],
}

#[derive(Serialize)]
pub struct Identity<'a> {
    pub label: &'a str,
    version: &'a str,
    pub throwaway: bool,
    settings: BTreeMap<&'a str, &'a str>,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

impl<'a> Results<'a> {
    pub fn new(study: &'a Study, cases: &'a [Outcome]) -> Self {
        let identity = |server: &'a Server| Identity {
            label: &server.label,
            version: &server.version,
            throwaway: matches!(server.place, Place::Throwaway { .. }),
            settings: server.settings().iter().map(|(name, value)| (name.as_str(), value.as_str())).collect(),
        };
        Self {
            format: FORMAT,
            title: &study.title,
            cores: cores(),
            threads: study.method.threads,
            seed: study.method.seed.to_string(),
            rounds: study.method.rounds,
            warm_up_seconds: match study.method.length {
                Length::Time { warm_up, .. } => warm_up.as_secs_f64(),
                Length::Transactions(_) => 0.0,
            },
            baseline: &study.servers[study.baseline].label,
            servers: study.servers.iter().map(identity).collect(),
            cases,
        }
    }
}

/// One case, on every server.
#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub case: Case,
    pub results: Vec<Summary>,
}

/// One case on one server, over all rounds.
#[derive(Serialize)]
pub struct Summary {
    pub server: String,
    pub tps: Spread,
    pub p99_ms: Spread,
    /// This server's figure over the baseline's in the same round. The baseline itself has none.
    pub tps_ratio: Option<Spread>,
    pub p99_ratio: Option<Spread>,
    pub trials: Vec<Trial>,
}

impl Outcome {
    /// `trials` has a list for each server, in the order of the rounds.
    pub fn new(case: Case, servers: &[Server], trials: Vec<Vec<Trial>>, baseline: usize) -> Self {
        let figures = |trials: &[Trial]| -> [Vec<f64>; 2] {
            let (tps, p99) = trials.iter().map(|trial| (trial.tps, trial.latency_ms["p99"])).unzip();
            [tps, p99]
        };
        let [base_tps, base_p99] = figures(&trials[baseline]);
        let summary = |(index, trials): (usize, Vec<Trial>)| {
            let [tps, p99] = figures(&trials);
            Summary {
                server: servers[index].label.clone(),
                tps_ratio: Spread::of_ratios(&tps, &base_tps).filter(|_| index != baseline),
                p99_ratio: Spread::of_ratios(&p99, &base_p99).filter(|_| index != baseline),
                tps: Spread::of(tps).unwrap_or_default(),
                p99_ms: Spread::of(p99).unwrap_or_default(),
                trials,
            }
        };
        Self { case, results: trials.into_iter().enumerate().map(summary).collect() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let (&min, &max, count) = (values.first()?, values.last()?, values.len());
        Some(Self { median: values[(count - 1) / 2].midpoint(values[count / 2]), min, max })
    }

    fn of_ratios(values: &[f64], bases: &[f64]) -> Option<Self> {
        Self::of(values.iter().zip(bases).map(|(value, base)| value / base).filter(|ratio| ratio.is_finite()))
    }
}

/// With three significant digits at least, and commas between thousands.
pub fn figure(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        99.95.. => indicatif::HumanCount(value.round() as u64).to_string(),
        _ => format!("{value:.0$}", (2.0 - value.abs().log10().floor()) as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_taken_round_by_round() {
        let ratios = Spread::of_ratios(&[20.0, 300.0, 4.0, 9.0, 5.0], &[10.0, 100.0, 4.0, 1.0, 0.0]);
        assert_eq!(ratios, Some(Spread { median: 2.5, min: 1.0, max: 9.0 }));
        assert_eq!(Spread::of_ratios(&[1.0], &[0.0]), None);
    }

    #[test]
    fn figures_keep_three_digits() {
        let figures = [0.0, 0.001_234, 1.0, 27.18, 99.99, 1_234_567.8].map(figure);
        assert_eq!(figures, ["0", "0.00123", "1.00", "27.2", "100", "1,234,568"]);
    }
}
