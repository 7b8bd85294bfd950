//! The fuzz targets. Each is a module with two functions: `run` tries one input, and `seeds` makes
//! the first inputs, mostly out of the SQL scripts of the end-to-end tests.
//!
//! An input may be refused with any error but an internal one. It may not panic, overflow, hang,
//! or take memory out of proportion.

#![forbid(unsafe_code)]

pub mod copy;
mod folder;
mod memory;
pub mod pages;
pub mod parser;
pub mod protocol;
mod sandbox;
mod scripts;
pub mod statements;
mod values;
mod wal;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::{fs, panic};

pub use values::{binary_values, text_values};
pub use wal::{wal_records, wal_sectors};

/// Makes the program of one target.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::prepare(stringify!($name), $crate::$name::seeds),
            |input: &[u8]| $crate::attempt(stringify!($name), $crate::$name::run, input)
        );
    };
}

fn keeps_going() -> bool {
    std::env::var_os("COHORT_FUZZ_KEEP_GOING").is_some()
}

/// Writes the dictionary, and the seeds of a target that has no corpus yet.
pub fn prepare(name: &str, seeds: fn() -> Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let folder = corpus.join(name);
    fs::create_dir_all(&folder).unwrap();
    if folder.read_dir().unwrap().next().is_none() {
        for (number, seed) in BTreeSet::from_iter(seeds()).into_iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
        let mut dictionary = String::new();
        for word in scripts::words() {
            writeln!(dictionary, "\"{word}\"").unwrap();
        }
        fs::write(corpus.join("dictionary"), dictionary).unwrap();
    }
    if keeps_going() {
        panic::set_hook(Box::new(|panic| {
            PANIC.set((panic.location().unwrap().to_string(), panic.to_string()));
        }));
    }
}

thread_local! {
    /// The place and the message of the last panic.
    static PANIC: std::cell::Cell<(String, String)> = const { std::cell::Cell::new((String::new(), String::new())) };
}

/// With `COHORT_FUZZ_KEEP_GOING`, a panic does not end the run. The shortest input for each place
/// that panics is kept among the artifacts, beside its message.
pub fn attempt(name: &str, run: fn(&[u8]), input: &[u8]) {
    if panic::catch_unwind(|| run(input)).is_ok() {
        return;
    }
    let (place, message) = PANIC.take();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("artifacts").join(name);
    let path = folder.join(format!("panic{}", place.replace(|c: char| !c.is_alphanumeric(), "-")));
    if path.metadata().ok().is_none_or(|kept| kept.len() > input.len() as u64) {
        fs::create_dir_all(folder).unwrap();
        fs::write(path.with_extension("txt"), message).unwrap();
        fs::write(path, input).unwrap();
    }
}
