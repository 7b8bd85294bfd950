//! The `cohort-bench` program, which is also its own throwaway server.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use cohort_bench::{Throwaway, commands};

fn main() -> ExitCode {
    let outcome = Throwaway::is_this_process()
        .and_then(|is_server| if is_server { Ok(cohort::main()) } else { commands::main() });
    outcome.unwrap_or_else(|error| {
        eprintln!("cohort-bench: {error:#}");
        ExitCode::FAILURE
    })
}
