//! What the clients did and saw. Each key names a list, and each element is appended only once.

use std::collections::BTreeMap;

pub type Key = u32;
pub type Element = u32;

/// A key without a row has the empty list.
pub type Lists = BTreeMap<Key, Vec<Element>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Append(Key, Element),
    /// Every key in the range that was asked for.
    Read(Lists),
    Savepoint,
    /// Undoes the appends since the latest savepoint, which stays.
    RollbackTo,
}

#[derive(Clone, Debug)]
pub struct Transaction {
    pub statements: Vec<Statement>,
    pub committed: bool,
    /// Ticks of a clock that all clients share: before the first statement, and after the last reply.
    pub began: usize,
    pub ended: usize,
}

pub struct History {
    pub transactions: Vec<Transaction>,
    /// The lists once every client has stopped. They give the order of each key's writes.
    pub outcome: Lists,
}

impl Level {
    pub fn sql(self) -> &'static str {
        match self {
            Self::ReadCommitted => "READ COMMITTED",
            Self::RepeatableRead => "REPEATABLE READ",
            Self::Serializable => "SERIALIZABLE",
        }
    }
}

/// The appends among `statements` that were not undone.
pub fn standing_appends(statements: &[Statement]) -> Vec<(Key, Element)> {
    let (mut appends, mut savepoint) = (Vec::new(), 0);
    for statement in statements {
        match statement {
            Statement::Append(key, element) => appends.push((*key, *element)),
            Statement::Read(_) => {}
            Statement::Savepoint => savepoint = appends.len(),
            Statement::RollbackTo => appends.truncate(savepoint),
        }
    }
    appends
}
