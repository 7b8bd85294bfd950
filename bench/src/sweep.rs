//! The options that take lists of values, and the cases that they span: one for each combination.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use serde::Serialize;

use crate::workload::counted;
use crate::{Kind, Knob, Options, workloads};

const DEFAULT_CLIENTS: u32 = 8;
const MOST_CASES: usize = 10_000;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Load (a list such as 1,8,64 runs each value in turn)")]
pub struct Sweep {
    /// How many sessions run transactions [default: 8]
    #[arg(short, long, value_name = "N", value_delimiter = ',', value_parser = within(1..=65_000))]
    clients: Vec<u32>,
    /// Transactions to start each second. Latency counts from when each was due [default: a closed loop]
    #[arg(short = 'R', long, value_name = "TPS", value_delimiter = ',', value_parser = within(1..=10_000_000))]
    rate: Vec<u32>,
    /// The size of the data. For TPC-B, the number of branches of 100,000 accounts [default: 1]
    #[arg(short, long, value_name = "N", value_delimiter = ',', value_parser = within(1..=20_000))]
    scale: Vec<u32>,
    /// Use unlogged tables
    #[arg(long, value_delimiter = ',', value_name = "SWITCH", value_parser = switch())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    unlogged: Vec<u32>,
    /// Whether a commit waits for the disk [default: on]
    #[arg(long, value_delimiter = ',', value_name = "SWITCH", value_parser = switch())]
    synchronous_commit: Vec<u32>,
    /// The savepoints in each transaction, 0 to 10 [default: 1]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = within(0..=10))]
    savepoints: Vec<u32>,
    /// The size of a WAL message, 16 to 16384 [default: 256]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = within(16..=16_384))]
    message_bytes: Vec<u32>,
    /// How many tables COPY fills, 1 to 2000 [default: 1]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = within(1..=2000))]
    tables: Vec<u32>,
    /// Keep an old snapshot open while the queue runs
    #[arg(long, value_delimiter = ',', value_name = "SWITCH", value_parser = switch())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    hold_snapshot: Vec<u32>,
}

fn within(range: RangeInclusive<i64>) -> impl TypedValueParser<Value = u32> {
    value_parser!(u32).range(range)
}

fn switch() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["on", "off"]).map(|word| u32::from(word == "on"))
}

/// Parses a workload's name, and lists them all in the help.
pub fn workload() -> impl TypedValueParser<Value = &'static Kind> {
    PossibleValuesParser::new(
        workloads::ALL.iter().map(|kind| PossibleValue::new(kind.name).help(kind.about)),
    )
    .map(|name| Kind::named(&name).expect("it is one of the possible values"))
}

impl Sweep {
    /// In the order of nesting, so that cases on the same data follow one another.
    fn knobs(&self) -> [(Knob, &[u32]); 7] {
        [
            (Knob::Scale, &self.scale),
            (Knob::Unlogged, &self.unlogged),
            (Knob::Tables, &self.tables),
            (Knob::SynchronousCommit, &self.synchronous_commit),
            (Knob::Savepoints, &self.savepoints),
            (Knob::MessageBytes, &self.message_bytes),
            (Knob::HoldSnapshot, &self.hold_snapshot),
        ]
    }

    /// Whether it has only options that decide what is loaded.
    pub fn is_about_data(&self) -> bool {
        let Self { clients, rate, synchronous_commit, savepoints, message_bytes, hold_snapshot, .. } = self;
        [clients, rate, synchronous_commit, savepoints, message_bytes, hold_snapshot]
            .iter()
            .all(|it| it.is_empty())
    }

    /// Every combination. What this sweep leaves open comes from `defaults`.
    pub fn cases(&self, kinds: &[&'static Kind], defaults: &Self) -> Result<Vec<Case>> {
        let mut cases: Vec<_> = kinds.iter().map(|kind| Case::of(kind)).collect();
        for ((knob, given), (_, default)) in self.knobs().into_iter().zip(defaults.knobs()) {
            let takes = |kind: &Kind| kind.knobs.contains(&knob);
            let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
            ensure!(
                given.is_empty() || kinds.iter().any(|kind| takes(kind)),
                "{} does not apply to {}",
                knob.flag(),
                names.join(" or ")
            );
            cases = multiply(&cases, given, default, |case, value| {
                if takes(case.kind) { Case { options: knob.set(case.options, value), ..case } } else { case }
            })?;
        }
        cases = multiply(&cases, &self.rate, &defaults.rate, |case, rate| Case { rate: Some(rate), ..case })?;
        multiply(&cases, &self.clients, &defaults.clients, |case, clients| Case { clients, ..case })
    }
}

/// Each of `cases` with each of the given values, or else of the default ones.
pub fn multiply(
    cases: &[Case],
    given: &[u32],
    default: &[u32],
    with: impl Fn(Case, u32) -> Case,
) -> Result<Vec<Case>> {
    let values = if given.is_empty() { default } else { given };
    if values.is_empty() {
        return Ok(cases.to_vec());
    }
    ensure!(cases.len() * values.len() <= MOST_CASES, "the lists make more than {MOST_CASES} combinations");
    let with = &with;
    let mut product: Vec<_> =
        cases.iter().flat_map(|&case| values.iter().map(move |&value| with(case, value))).collect();
    product.dedup_by_key(|case| case.words());
    Ok(product)
}

/// One load, which is put on each server in turn.
#[derive(Clone, Copy, Serialize)]
pub struct Case {
    #[serde(rename = "workload", serialize_with = "by_name")]
    pub kind: &'static Kind,
    pub options: Options,
    pub rate: Option<u32>,
    pub clients: u32,
    /// The server setting, which experiments vary.
    pub backends: Option<u32>,
}

fn by_name<S: serde::Serializer>(kind: &Kind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name)
}

impl Case {
    fn of(kind: &'static Kind) -> Self {
        Self { kind, options: Options::default(), rate: None, clients: DEFAULT_CLIENTS, backends: None }
    }

    /// Such as "tpcb", "scale 10", "64 clients".
    pub fn words(&self) -> Vec<String> {
        let mut words = vec![self.kind.name.to_owned()];
        words.extend(self.kind.knobs.iter().filter_map(|knob| knob.describe(&self.options)));
        words.extend(self.rate.map(|rate| format!("{rate} tps offered")));
        words.push(counted(self.clients as usize, "client"));
        words.extend(self.backends.map(|backends| counted(backends as usize, "backend")));
        words
    }
}
