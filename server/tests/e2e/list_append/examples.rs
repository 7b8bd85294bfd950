//! The checker finds each anomaly in a small history, at exactly the levels that forbid it.

use super::checker::{Anomaly, check};
use super::history::Level::{self, ReadCommitted, RepeatableRead, Serializable};
use super::history::Statement::{self, Append, RollbackTo, Savepoint};
use super::history::{Element, History, Key, Lists, Transaction};

const X: Key = 0;
const Y: Key = 1;

fn lists(lists: &[(Key, &[Element])]) -> Lists {
    lists.iter().map(|(key, list)| (*key, list.to_vec())).collect()
}

fn read(key: Key, list: &[Element]) -> Statement {
    Statement::Read(lists(&[(key, list)]))
}

/// Transactions that all overlap in time, and all commit.
fn history(transactions: &[&[Statement]], x: &[Element], y: &[Element]) -> History {
    let commit = |statements: &&[Statement]| Transaction {
        statements: statements.to_vec(),
        committed: true,
        began: 0,
        ended: 1,
    };
    History { transactions: transactions.iter().map(commit).collect(), outcome: lists(&[(X, x), (Y, y)]) }
}

#[track_caller]
fn assert_finds(history: &History, anomaly: Anomaly) {
    let weakest = if let Anomaly::Cycle(level) = anomaly { level } else { ReadCommitted };
    for level in [ReadCommitted, RepeatableRead, Serializable] {
        let found = check(history, level).err().map(|violation| violation.anomaly);
        assert_eq!(found, (level >= weakest).then_some(anomaly), "at {level:?}");
    }
}

#[track_caller]
fn assert_cycle(level: Level, transactions: &[&[Statement]], x: &[Element], y: &[Element]) {
    assert_finds(&history(transactions, x, y), Anomaly::Cycle(level));
}

#[test]
fn a_serial_history_passes() {
    let first = [Append(X, 1), Savepoint, Append(X, 2), read(X, &[1, 2]), RollbackTo, read(X, &[1])];
    check(&history(&[&first, &[read(X, &[1]), Append(Y, 3)]], &[1], &[3]), Serializable).unwrap();
}

#[test]
fn wrong_lists() {
    let (one, two) = (&[Append(X, 1)][..], &[Append(X, 2)][..]);
    let undone = &[Savepoint, Append(X, 1), RollbackTo][..];
    let twice = &[Append(X, 1), Append(X, 2)][..];
    assert_finds(&history(&[one, two], &[2], &[]), Anomaly::LostAppend);
    assert_finds(&history(&[one], &[1, 1], &[]), Anomaly::StrayElement);
    assert_finds(&history(&[undone], &[1], &[]), Anomaly::StrayElement);
    assert_finds(&history(&[&[Append(X, 1), read(X, &[])]], &[1], &[]), Anomaly::OwnAppends);
    assert_finds(&history(&[undone, &[read(X, &[1])]], &[], &[]), Anomaly::AbortedRead);
    assert_finds(&history(&[twice, &[read(X, &[1])]], &[1, 2], &[]), Anomaly::IntermediateRead);
    assert_finds(&history(&[one, two, &[read(X, &[2])]], &[1, 2], &[]), Anomaly::ForkedList);
}

#[test]
fn cycles() {
    let both = &[Append(X, 1), Append(Y, 2)][..];
    // G0, G1c, OTV, and a statement that sees half of a commit.
    assert_cycle(ReadCommitted, &[both, &[Append(X, 3), Append(Y, 4)]], &[1, 3], &[4, 2]);
    assert_cycle(
        ReadCommitted,
        &[&[Append(X, 1), read(Y, &[2])], &[Append(Y, 2), read(X, &[1])]],
        &[1],
        &[2],
    );
    assert_cycle(ReadCommitted, &[both, &[read(X, &[1]), read(Y, &[])]], &[1], &[2]);
    assert_cycle(ReadCommitted, &[both, &[Statement::Read(lists(&[(X, &[]), (Y, &[2])]))]], &[1], &[2]);
    // G-single, P4, and two readers that disagree on the order of two commits.
    assert_cycle(RepeatableRead, &[both, &[read(X, &[]), read(Y, &[2])]], &[1], &[2]);
    assert_cycle(RepeatableRead, &[&[Append(X, 1)], &[read(X, &[]), Append(X, 2)]], &[1, 2], &[]);
    let readers = [[read(Y, &[]), read(X, &[1])], [read(X, &[]), read(Y, &[2])]];
    assert_cycle(RepeatableRead, &[&[Append(X, 1)], &[Append(Y, 2)], &readers[0], &readers[1]], &[1], &[2]);
    // G2.
    assert_cycle(Serializable, &[&[read(Y, &[]), Append(X, 1)], &[read(X, &[]), Append(Y, 2)]], &[1], &[2]);
}

#[test]
fn a_read_that_misses_an_acknowledged_commit() {
    let mut history = history(&[&[Append(X, 1)], &[read(X, &[])]], &[1], &[]);
    check(&history, Serializable).unwrap();
    (history.transactions[1].began, history.transactions[1].ended) = (2, 3);
    assert_finds(&history, Anomaly::Cycle(ReadCommitted));
}
