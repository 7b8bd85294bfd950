//! TPC-B: add an amount to an account, a teller and a branch, and record it in a history.
//!
//! The tables and the three transactions are those of pgbench. The scale is the number of branches,
//! each with 10 tellers and 100,000 accounts.

use std::fmt::Write;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::create_table;
use super::invariants::Total;
use crate::{Connection, Options, Workload};

const TELLERS_PER_BRANCH: u32 = 10;
pub const ACCOUNTS_PER_BRANCH: u32 = 100_000;
const LARGEST_AMOUNT: i64 = 5_000;

const TABLES: [&str; 4] = [
    "pgbench_branches (bid int NOT NULL, bbalance int, filler char(88))",
    "pgbench_tellers (tid int NOT NULL, bid int, tbalance int, filler char(84))",
    "pgbench_accounts (aid int NOT NULL, bid int, abalance int, filler char(84))",
    "pgbench_history (tid int, bid int, aid int, delta int, mtime timestamp, filler char(22))",
];

const KEYS: &str = "
    ALTER TABLE pgbench_branches ADD PRIMARY KEY (bid);
    ALTER TABLE pgbench_tellers ADD PRIMARY KEY (tid);
    ALTER TABLE pgbench_accounts ADD PRIMARY KEY (aid)";

const UPDATE_ACCOUNT: &str = "UPDATE pgbench_accounts SET abalance = abalance + $1 WHERE aid = $2";
const READ_ACCOUNT: &str = "SELECT abalance FROM pgbench_accounts WHERE aid = $1";
const UPDATE_TELLER: &str = "UPDATE pgbench_tellers SET tbalance = tbalance + $1 WHERE tid = $2";
const UPDATE_BRANCH: &str = "UPDATE pgbench_branches SET bbalance = bbalance + $1 WHERE bid = $2";
const RECORD: &str =
    "INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES ($1, $2, $3, $4, CURRENT_TIMESTAMP)";
pub const ALL_BALANCES: &str = "SELECT sum(abalance) FROM pgbench_accounts";

pub type SimpleUpdate = Tpcb<false>;

/// Tellers and branches are updated only if it is `WHOLE`.
pub struct Tpcb<const WHOLE: bool = true> {
    branches: u32,
    before: [i64; 5],
    /// The sum of the committed amounts.
    paid: AtomicI64,
}

impl<const WHOLE: bool> Workload for Tpcb<WHOLE> {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        load(db, options).await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        Ok(Self { branches: options.scale, before: totals(db).await?, paid: AtomicI64::new(0) })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        let account = random.u32(1..=self.branches * ACCOUNTS_PER_BRANCH);
        let teller = random.u32(1..=self.branches * TELLERS_PER_BRANCH);
        let branch = random.u32(1..=self.branches);
        let amount = random.i64(-LARGEST_AMOUNT..=LARGEST_AMOUNT);
        db.execute("BEGIN", &[]).await?;
        db.execute(UPDATE_ACCOUNT, &[&amount, &account]).await?;
        read_account(db, account).await?;
        if WHOLE {
            db.execute(UPDATE_TELLER, &[&amount, &teller]).await?;
            db.execute(UPDATE_BRANCH, &[&amount, &branch]).await?;
        }
        db.execute(RECORD, &[&teller, &branch, &account, &amount]).await?;
        db.execute("COMMIT", &[]).await?;
        self.paid.fetch_add(amount, Relaxed);
        Ok(())
    }

    async fn check(&self, db: &mut Connection, committed: u64) -> Result<()> {
        let after = totals(db).await?;
        let [accounts, tellers, branches, history, rows] = std::array::from_fn(|i| after[i] - self.before[i]);
        ensure!(rows == committed as i64, "{committed} transactions left {rows} history rows");
        let paid = self.paid.load(Relaxed);
        ensure!(
            [accounts, history] == [paid; 2] && [tellers, branches] == [if WHOLE { paid } else { 0 }; 2],
            "the history adds up to {history} and the clients paid {paid}; accounts moved by {accounts}, \
             tellers by {tellers} and branches by {branches}"
        );
        Ok(())
    }
}

pub struct SelectOnly {
    accounts: u32,
    balances: Total,
}

impl Workload for SelectOnly {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        load(db, options).await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        Ok(Self {
            accounts: options.scale * ACCOUNTS_PER_BRANCH,
            balances: Total::read(db, ALL_BALANCES).await?,
        })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        read_account(db, random.u32(1..=self.accounts)).await
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        self.balances.check(db).await
    }
}

async fn read_account(db: &mut Connection, account: u32) -> Result<()> {
    let rows = db.execute(READ_ACCOUNT, &[&account]).await?;
    ensure!(rows == 1, "account {account} has {rows} rows");
    Ok(())
}

pub async fn load(db: &mut Connection, options: &Options) -> Result<()> {
    for table in TABLES {
        db.batch(&format!("{} {table}", create_table(options))).await?;
    }
    let branches = 1..=options.scale;
    let rows = branches.clone().map(|branch| format!("{branch}\t0\t\\N\n"));
    db.copy_in("COPY pgbench_branches FROM STDIN", rows).await?;
    let rows = branches.clone().map(|branch| members(branch, TELLERS_PER_BRANCH, "\\N"));
    db.copy_in("COPY pgbench_tellers FROM STDIN", rows).await?;
    let rows = branches.map(|branch| members(branch, ACCOUNTS_PER_BRANCH, ""));
    db.copy_in("COPY pgbench_accounts FROM STDIN", rows).await?;
    db.batch("VACUUM ANALYZE pgbench_branches, pgbench_tellers, pgbench_accounts").await?;
    db.batch(KEYS).await
}

/// COPY data for the `count` tellers or accounts of a branch.
fn members(branch: u32, count: u32, filler: &str) -> String {
    ((branch - 1) * count + 1..=branch * count).fold(String::new(), |mut rows, id| {
        // Writing to a string cannot fail.
        let _ = writeln!(rows, "{id}\t{branch}\t0\t{filler}");
        rows
    })
}

/// The sums of accounts, tellers, branches and history, and the history's length.
async fn totals(db: &mut Connection) -> Result<[i64; 5]> {
    let sql =
        "SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
                      (SELECT sum(bbalance) FROM pgbench_branches), coalesce(sum(delta), 0), count(*)
               FROM pgbench_history";
    let row = db.query_one(sql, &[]).await?;
    Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?])
}
