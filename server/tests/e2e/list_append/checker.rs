//! Decides whether an isolation level allows a history.
//!
//! A list shows its own past. A read of `[1, 2]` from a list that ends up as `[1, 2, 3]` came after
//! the commit of 2 and before the commit of 3. Such facts are the edges of a graph of moments, and
//! a cycle means that no order of events explains them. The levels differ in which moments are one:
//!
//! ```text
//! READ COMMITTED    statement -> statement -> commit     forbids G0, G1c, OTV, torn statements
//! REPEATABLE READ   (statement,  statement) -> commit    also G-single, P4, PMP
//! SERIALIZABLE      (statement,  statement,    commit)   also G2-item, G2
//! ```
//!
//! The clients' clock is in the graph too, so a transaction must see every commit that was
//! acknowledged before it began.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::history::{Element, History, Key, Level, Statement, standing_appends};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anomaly {
    /// A committed append is missing from the outcome.
    LostAppend,
    /// The outcome holds an element twice, or one that nobody committed.
    StrayElement,
    /// A transaction does not see exactly its own standing appends at the end of a list.
    OwnAppends,
    /// G1a.
    AbortedRead,
    /// G1b.
    IntermediateRead,
    /// A read is not a prefix of the outcome.
    ForkedList,
    /// The weakest level that forbids the cycle.
    Cycle(Level),
}

#[derive(Debug)]
pub struct Violation {
    pub anomaly: Anomaly,
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    Tick(usize),
    Statement(usize, usize),
    Commit(usize),
}

/// Where each element of the outcome came from.
type Authors = HashMap<(Key, Element), (usize, usize)>;

pub fn check(history: &History, level: Level) -> Result<(), Violation> {
    let edges = dependencies(history)?;
    let levels = [Level::ReadCommitted, Level::RepeatableRead, Level::Serializable];
    for level in levels.into_iter().filter(|weaker| *weaker <= level) {
        // A transaction that fails is promised a snapshot, but no place in the serial order.
        let merge = |moment| match (level, moment) {
            (Level::Serializable, Moment::Statement(id, _)) if history.transactions[id].committed => {
                Some(Moment::Commit(id))
            }
            (Level::Serializable, Moment::Statement(..)) => None,
            (Level::RepeatableRead, Moment::Statement(id, _)) => Some(Moment::Statement(id, 0)),
            _ => Some(moment),
        };
        let merged = edges.iter().filter_map(|&(from, to)| merge(from).zip(merge(to)));
        if let Some(cycle) = find_cycle(merged.filter(|(from, to)| from != to)) {
            let lines = cycle.iter().filter_map(|moment| match moment {
                Moment::Tick(_) => None,
                Moment::Statement(id, _) | Moment::Commit(id) => {
                    Some(format!("{moment:?} of {:?}", history.transactions[*id]))
                }
            });
            return violation(Anomaly::Cycle(level), lines.collect::<Vec<_>>().join("\n"));
        }
    }
    Ok(())
}

fn violation<T>(anomaly: Anomaly, evidence: String) -> Result<T, Violation> {
    Err(Violation { anomaly, evidence })
}

fn authors(history: &History) -> Result<Authors, Violation> {
    let mut authors = Authors::new();
    for (id, transaction) in history.transactions.iter().enumerate().filter(|(_, t)| t.committed) {
        let standing = standing_appends(&transaction.statements);
        for (position, statement) in transaction.statements.iter().enumerate() {
            if let Statement::Append(key, element) = *statement
                && standing.contains(&(key, element))
            {
                authors.insert((key, element), (id, position));
            }
        }
    }
    let mut missing: BTreeSet<_> = authors.keys().copied().collect();
    for (&key, list) in &history.outcome {
        if let Some(element) = list.iter().find(|&&element| !missing.remove(&(key, element))) {
            return violation(Anomaly::StrayElement, format!("{element} in {key}: {list:?}"));
        }
    }
    if !missing.is_empty() {
        return violation(Anomaly::LostAppend, format!("{missing:?}"));
    }
    Ok(authors)
}

/// Pairs of moments, of which the first must come before the second.
fn dependencies(history: &History) -> Result<Vec<(Moment, Moment)>, Violation> {
    let authors = authors(history)?;
    let last_tick = history.transactions.iter().map(|transaction| transaction.ended).max().unwrap_or(0);
    let mut edges: Vec<_> = (0..last_tick).map(|tick| (Moment::Tick(tick), Moment::Tick(tick + 1))).collect();

    for (&key, list) in &history.outcome {
        for pair in list.windows(2) {
            let [(earlier, _), (later, position)] = [pair[0], pair[1]].map(|e| authors[&(key, e)]);
            if earlier != later {
                edges.push((Moment::Commit(earlier), Moment::Statement(later, position)));
            }
        }
    }

    for (id, transaction) in history.transactions.iter().enumerate() {
        let mut previous = Moment::Tick(transaction.began);
        for (position, statement) in transaction.statements.iter().enumerate() {
            let now = Moment::Statement(id, position);
            edges.push((std::mem::replace(&mut previous, now), now));
            let Statement::Read(lists) = statement else { continue };
            let standing = standing_appends(&transaction.statements[..position]);
            for (&key, list) in lists {
                let fail = |anomaly| violation(anomaly, format!("{key}: {list:?} in {transaction:?}"));
                let author = |element: &Element| authors.get(&(key, *element)).map(|(id, _)| *id);
                let own: Vec<_> = standing.iter().filter(|(k, _)| *k == key).map(|(_, e)| *e).collect();
                let Some(seen) = list.strip_suffix(&own[..]) else { return fail(Anomaly::OwnAppends) };
                if seen.iter().any(|element| author(element).is_none()) {
                    return fail(Anomaly::AbortedRead);
                }
                let outcome = history.outcome.get(&key).map_or(&[][..], Vec::as_slice);
                let Some(unseen) = outcome.strip_prefix(seen) else { return fail(Anomaly::ForkedList) };
                let (before, after) = (seen.last().and_then(author), unseen.first().and_then(author));
                if before.is_some() && before == after {
                    return fail(Anomaly::IntermediateRead);
                }
                edges.extend(before.map(|writer| (Moment::Commit(writer), now)));
                edges.extend(after.map(|writer| (now, Moment::Commit(writer))));
            }
        }
        edges.push((previous, Moment::Commit(id)));
        edges.push((Moment::Commit(id), Moment::Tick(transaction.ended)));
    }
    Ok(edges)
}

/// A depth-first search that uses up each edge as it follows it.
fn find_cycle(edges: impl Iterator<Item = (Moment, Moment)>) -> Option<Vec<Moment>> {
    let mut successors = BTreeMap::<Moment, Vec<Moment>>::new();
    for (from, to) in edges {
        successors.entry(from).or_default().push(to);
    }
    for start in successors.keys().copied().collect::<Vec<_>>() {
        let (mut path, mut depths) = (vec![start], BTreeMap::from([(start, 0)]));
        while let Some(&moment) = path.last() {
            let Some(next) = successors.get_mut(&moment).and_then(Vec::pop) else {
                depths.remove(&moment);
                path.pop();
                continue;
            };
            if let Some(depth) = depths.insert(next, path.len()) {
                return Some(path.split_off(depth));
            }
            path.push(next);
        }
    }
    None
}
