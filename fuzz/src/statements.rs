//! SQL all the way through: the binder, the planner, the executor, DDL and the functions.

use crate::{sandbox, scripts};

/// Each statement, behind those of its script that made the objects it names.
pub fn seeds() -> Vec<Vec<u8>> {
    const LONGEST: usize = 1000;
    let mut seeds = Vec::new();
    for script in scripts::all() {
        let mut makers = Vec::<(&str, &str)>::new();
        for sql in script.split(";\n") {
            let is_named =
                |name| sql.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
            let needed = makers.iter().filter(|maker| is_named(maker.0)).map(|maker| maker.1).take(3);
            seeds.push(needed.chain([sql]).collect::<Vec<_>>().join(";").into_bytes());
            if sql.starts_with("CREATE ") || sql.starts_with("INSERT ") {
                makers.extend(sql.split(' ').nth(2).map(|name| (name, sql)));
            }
        }
    }
    seeds.retain(|seed| seed.len() <= LONGEST);
    seeds
}

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    // Most mutations break the syntax, and the parser has a target of its own.
    if cohort_syntax::parse(&text).is_ok() {
        sandbox::play(text.split(';').map(sandbox::query_message));
    }
}
