//! Tests of the parser and the fingerprint, through the crate's public functions.

mod errors;
mod expressions;
mod fingerprints;
mod limits;
mod statements;

use std::fmt::Debug;

/// A tree's debug form, less the fields that tell where and how it was written.
fn shape(tree: &impl Debug) -> String {
    let placement = |line: &&str| ["offset:", "range:", "slot:"].iter().any(|field| line.starts_with(field));
    let text = format!("{tree:#?}");
    let mut lines = text.lines().map(str::trim);
    let mut kept = String::new();
    while let Some(line) = lines.next() {
        if line == "slot: Some(" {
            lines.nth(1);
        } else if !placement(&line) {
            kept += line;
        }
    }
    kept
}

/// The rows of a table that has one to a line, and `⇒` between its two columns.
fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let (left, right) = line.split_once('⇒').expect("two columns");
        (left.trim(), right.trim())
    })
}

/// Checks that the two sides of each row parse to the same tree.
fn assert_same<T: Debug>(parse: fn(&str) -> cohort_wire::Result<T>, table: &str) {
    let shape_of = |sql| shape(&parse(sql).unwrap_or_else(|error| panic!("{sql}: {error}")));
    for (left, right) in rows(table) {
        assert_eq!(shape_of(left), shape_of(right), "{left}");
    }
}
