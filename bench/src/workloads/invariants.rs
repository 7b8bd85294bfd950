//! The two kinds of invariant that most workloads are checked by.
//!
//! A [`Total`] ties the tables to what the clients saw committed, so it catches a transaction that
//! was lost or doubled. A [`Rule`] ties tables to each other, so it catches one that was torn.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};

use crate::Connection;

/// A whole number that a query gives, and that the clients keep up with.
pub struct Total {
    query: &'static str,
    expected: AtomicI64,
}

impl Total {
    pub async fn read(db: &mut Connection, query: &'static str) -> Result<Self> {
        Ok(Self { query, expected: AtomicI64::new(db.value(query, &[]).await?) })
    }

    /// Notes a change, once it has committed.
    pub fn add(&self, change: impl Into<i64>) {
        self.expected.fetch_add(change.into(), Relaxed);
    }

    pub async fn check(&self, db: &mut Connection) -> Result<()> {
        let (found, expected) = (db.value::<i64>(self.query, &[]).await?, self.expected.load(Relaxed));
        ensure!(found == expected, "`{}` gives {found}, but the commits lead to {expected}", self.query);
        Ok(())
    }
}

/// What must be true, and a query for the rows of which it is not.
pub type Rule = (&'static str, &'static str);

pub async fn check_rules(db: &mut Connection, rules: &[Rule]) -> Result<()> {
    for (rule, exceptions) in rules {
        let count: u64 = db.value(&format!("SELECT count(*) FROM ({exceptions}) AS exceptions"), &[]).await?;
        ensure!(count == 0, "exceptions to the rule that {rule}: {count}");
    }
    Ok(())
}
