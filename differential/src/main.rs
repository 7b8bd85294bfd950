//! Sends the same generated statements to PostgreSQL and to Cohort, and prints those on which they differ in
//! values, result types or SQLSTATE. Both get temporary tables only. PostgreSQL must use the `C` locale.
//!
//! SQL leaves three things open, and none of them counts as a difference:
//!
//! - **Row order.** Rows are compared as a multiset, unless the query orders by all of its columns.
//! - **Whether a row that is filtered out raises an error.** Expressions that can fail, from
//!   `grammar/expressions.txt`, run on one row. Those in `grammar/queries.txt` cannot fail.
//! - **The order in which operands are evaluated.** It decides which of two errors comes first, and whether
//!   `NULL + 1 / n` fails at all. So two errors may differ, or only one server may fail at run time, if a
//!   part of the expression on its own raises that error on both. Such cases are counted apart. That CASE and
//!   COALESCE do skip what they do not need is checked by the queries, to which this rule does not apply.

mod grammar;
mod server;

use std::iter::once;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use fastrand::Rng;

use crate::grammar::Grammar;
use crate::server::{Outcome, Server};

const EXPRESSIONS: &str = include_str!("../grammar/expressions.txt");
const QUERIES: &str = include_str!("../grammar/queries.txt");
/// A syntax error or an unknown column.
const NOT_AN_EXPRESSION: [&str; 2] = ["42601", "42703"];
/// The tables are filled anew after this many cases.
const CASES_PER_FILL: u64 = 500;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// Such as postgres://postgres:secret@localhost:5432/postgres
    postgres_url: String,
    cohort_url: String,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 100_000)]
    count: u64,
}

struct Pair {
    postgres: Server,
    cohort: Server,
}

impl Pair {
    async fn execute(&self, sql: &str) -> Result<()> {
        tokio::try_join!(self.postgres.execute(sql), self.cohort.execute(sql)).map(drop)
    }

    /// PostgreSQL's outcome and Cohort's.
    async fn outcomes(&self, sql: &str) -> Result<[Outcome; 2]> {
        Ok(tokio::try_join!(self.postgres.outcome(sql), self.cohort.outcome(sql))?.into())
    }

    /// Whether two outcomes of an expression differ only by the order in which its parts were evaluated.
    async fn differ_by_order(&self, outcomes: &[Outcome; 2], expression: &str) -> Result<bool> {
        let mut errors: Vec<_> =
            outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Error(_))).collect();
        let (count, is_at_run_time) =
            (errors.len(), matches!(errors[..], [Outcome::Error(code)] if !code.starts_with("42")));
        if count < 2 && !is_at_run_time {
            return Ok(false);
        }
        for part in parts(expression) {
            let [expected, found] = self.outcomes(&select(part)).await?;
            if matches!(&expected, Outcome::Error(code) if NOT_AN_EXPRESSION.contains(&code.as_str())) {
                continue;
            }
            errors.retain(|&error| *error != expected || *error != found);
        }
        Ok(errors.len() < count)
    }
}

/// Every shorter run of words with balanced parentheses, which includes the operands however they group.
fn parts(expression: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for start in once(0).chain(expression.match_indices([' ', '(', '[']).map(|(at, _)| at + 1)) {
        let mut depth = 0;
        for (end, character) in expression[start..].char_indices().chain([(expression.len() - start, ' ')]) {
            if depth == 0 && " ,)]".contains(character) && (1..expression.len()).contains(&end) {
                parts.push(&expression[start..start + end]);
            }
            match character {
                ')' | ']' | ',' if depth == 0 => break,
                '(' | '[' => depth += 1,
                ')' | ']' => depth -= 1,
                _ => {}
            }
        }
    }
    parts
}

fn select(expression: &str) -> String {
    format!("SELECT {expression} FROM one")
}

/// Statements that replace the tables, and the settings that results depend on.
fn fill(expressions: &Grammar, queries: &Grammar, rng: &mut Rng) -> String {
    let mut sql = vec![expressions.sentence("setup", 0, rng)];
    for table in ["t", "u", "w"] {
        sql.push(queries.sentence("setup", 0, rng).replace('@', table));
        for id in 0..rng.u8(..12) {
            sql.push(format!("INSERT INTO {table} VALUES ({id}, {})", queries.sentence("row", 0, rng)));
        }
    }
    sql.join(";\n")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let Arguments { postgres_url, cohort_url, seed, count } = Arguments::parse();
    let pair =
        Pair { postgres: Server::connect(&postgres_url).await?, cohort: Server::connect(&cohort_url).await? };
    let (expressions, queries, mut rng) =
        (Grammar::new(EXPRESSIONS), Grammar::new(QUERIES), Rng::with_seed(seed));
    let (mut setup, mut errors, mut open, mut differences) = (None, 0, 0, 0);
    for number in 0..count {
        if number % CASES_PER_FILL == 0 {
            pair.execute(setup.insert(fill(&expressions, &queries, &mut rng))).await?;
        }
        let (is_query, depth) = (rng.u8(..4) == 0, rng.u32(2..=4));
        let case = if is_query {
            queries.sentence("query", depth, &mut rng)
        } else {
            expressions.sentence("any", depth, &mut rng)
        };
        let sql = if is_query { case.clone() } else { select(&case) };
        let outcomes = pair.outcomes(&sql).await?;
        let [expected, found] = &outcomes;
        if expected == found {
            errors += u64::from(matches!(expected, Outcome::Error(_)));
        } else if !is_query && pair.differ_by_order(&outcomes, &case).await? {
            open += 1;
        } else {
            differences += 1;
            // The tables are shown once, before the first difference on them.
            setup.take().inspect(|setup| println!("{setup};\n"));
            println!("{sql};\n-- PostgreSQL: {expected:?}\n-- Cohort:     {found:?}\n");
        }
    }
    println!(
        "seed {seed}: {count} cases, {errors} equal errors, {open} left open by SQL, {differences} differences"
    );
    Ok(if differences == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
