//! Locks one of TPC-B's accounts, and one more under each savepoint. Then adds 1 to the last.
//!
//! The client computes the new balance, so an update is lost if the lock does not hold. The write
//! also makes the commit a real one: in Cohort, a transaction that only locks rows has no XID.

use anyhow::Result;
use fastrand::Rng;

use super::invariants::Total;
use super::tpcb::{self, ACCOUNTS_PER_BRANCH, ALL_BALANCES};
use crate::{Connection, Options, Workload};

const LOCK: &str = "SELECT abalance FROM pgbench_accounts WHERE aid = $1 FOR UPDATE";
const WRITE: &str = "UPDATE pgbench_accounts SET abalance = $1 WHERE aid = $2";

pub struct Savepoints {
    accounts: u32,
    depth: usize,
    balances: Total,
}

impl Workload for Savepoints {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        tpcb::load(db, options).await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        let balances = Total::read(db, ALL_BALANCES).await?;
        Ok(Self {
            accounts: options.scale * ACCOUNTS_PER_BRANCH,
            depth: options.savepoints as usize,
            balances,
        })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        let mut accounts: Vec<_> = (0..=self.depth).map(|_| random.u32(1..=self.accounts)).collect();
        // Locks that are taken in order cannot deadlock.
        accounts.sort_unstable();
        let mut balance: i64 = 0;
        for (depth, account) in accounts.iter().enumerate() {
            db.execute(if depth == 0 { "BEGIN" } else { "SAVEPOINT step" }, &[]).await?;
            balance = db.value(LOCK, &[account]).await?;
        }
        db.execute(WRITE, &[&(balance + 1), &accounts[self.depth]]).await?;
        db.execute("COMMIT", &[]).await?;
        self.balances.add(1);
        Ok(())
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        self.balances.check(db).await
    }
}
