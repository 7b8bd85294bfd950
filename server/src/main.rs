//! The entry point of the `cohort` program.

fn main() -> std::process::ExitCode {
    cohort::main()
}
