//! ROLLUP, CUBE and GROUPING SETS.

use std::ops::Range;

use cohort_syntax::ast::{GroupingItem, GroupingSets};

/// What follows GROUP BY, given the text of each of its expressions.
pub fn clause(sets: &GroupingSets, keys: &[String]) -> String {
    format!("{}{}", if sets.distinct { "DISTINCT " } else { "" }, items(&sets.items, keys, false))
}

fn items(list: &[GroupingItem], keys: &[String], is_nested: bool) -> String {
    let element = |range: &Range<usize>, in_parens: bool| match &keys[range.clone()] {
        [key] if !in_parens => key.clone(),
        keys => format!("({})", keys.join(", ")),
    };
    let elements = |ranges: &[Range<usize>]| {
        ranges.iter().map(|range| element(range, false)).collect::<Vec<_>>().join(", ")
    };
    let texts = list.iter().map(|item| match item {
        GroupingItem::Keys(range) => element(range, is_nested),
        GroupingItem::Rollup(ranges) => format!("ROLLUP({})", elements(ranges)),
        GroupingItem::Cube(ranges) => format!("CUBE({})", elements(ranges)),
        GroupingItem::Sets(inner) => format!("GROUPING SETS ({})", items(inner, keys, true)),
    });
    texts.collect::<Vec<_>>().join(", ")
}
