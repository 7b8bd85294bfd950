//! TPC-B: add an amount to an account, a teller and a branch, and record it in a history.
//!
//! The tables and the transaction are those of pgbench, so either tool runs on the other's data.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::{Connection, Options, Workload};

const TELLERS_PER_BRANCH: i32 = 10;
const ACCOUNTS_PER_BRANCH: i32 = 100_000;
const LARGEST_AMOUNT: i32 = 5_000;
/// Account numbers are 32 bits wide.
const LARGEST_SCALE: u32 = (i32::MAX / ACCOUNTS_PER_BRANCH) as u32;

const TABLES: &str = "
    CREATE TABLE pgbench_branches (bid int NOT NULL, bbalance int, filler char(88));
    CREATE TABLE pgbench_tellers (tid int NOT NULL, bid int, tbalance int, filler char(84));
    CREATE TABLE pgbench_accounts (aid int NOT NULL, bid int, abalance int, filler char(84));
    CREATE TABLE pgbench_history (tid int, bid int, aid int, delta int, mtime timestamp, filler char(22))";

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

/// The scale is the number of branches, each with 10 tellers and 100,000 accounts.
pub struct Tpcb {
    branches: i32,
    before: Totals,
}

impl Workload for Tpcb {
    async fn init(client: &mut Connection, options: &Options) -> Result<()> {
        let scale = options.scale;
        ensure!((1..=LARGEST_SCALE).contains(&scale), "the scale must be between 1 and {LARGEST_SCALE}");
        let branches = 1..=scale as i32;
        client.batch(TABLES).await?;
        let rows = branches.clone().map(|branch| format!("{branch}\t0\t\\N\n"));
        client.copy_in("COPY pgbench_branches FROM STDIN", rows).await?;
        let rows = branches.clone().map(|branch| members(branch, TELLERS_PER_BRANCH, "\\N"));
        client.copy_in("COPY pgbench_tellers FROM STDIN", rows).await?;
        let rows = branches.map(|branch| members(branch, ACCOUNTS_PER_BRANCH, ""));
        client.copy_in("COPY pgbench_accounts FROM STDIN", rows).await?;
        client.batch("VACUUM ANALYZE pgbench_branches, pgbench_tellers, pgbench_accounts").await?;
        client.batch(KEYS).await
    }

    async fn before_run(client: &mut Connection, _: &Options, _: usize) -> Result<Self> {
        const ADVICE: &str = "no TPC-B data: run `cohort-bench init tpcb` first";
        let row = client.query_one("SELECT count(*) FROM pgbench_branches", &[]).await.context(ADVICE)?;
        let branches: i64 = row.get(0)?;
        ensure!((1..=i64::from(LARGEST_SCALE)).contains(&branches), ADVICE);
        Ok(Self { branches: branches as i32, before: Totals::read(client).await? })
    }

    async fn transaction(&self, tx: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        let account = random.i32(1..=self.branches * ACCOUNTS_PER_BRANCH);
        let teller = random.i32(1..=self.branches * TELLERS_PER_BRANCH);
        let branch = random.i32(1..=self.branches);
        let amount = random.i32(-LARGEST_AMOUNT..=LARGEST_AMOUNT);
        tx.execute("BEGIN", &[]).await?;
        tx.execute(UPDATE_ACCOUNT, &[&amount, &account]).await?;
        tx.query_one(READ_ACCOUNT, &[&account]).await?;
        tx.execute(UPDATE_TELLER, &[&amount, &teller]).await?;
        tx.execute(UPDATE_BRANCH, &[&amount, &branch]).await?;
        tx.execute(RECORD, &[&teller, &branch, &account, &amount]).await?;
        tx.execute("COMMIT", &[]).await.map(drop)
    }

    async fn check(&self, client: &mut Connection, committed: u64) -> Result<()> {
        let after = Totals::read(client).await?;
        let recorded = after.history_rows - self.before.history_rows;
        ensure!(recorded == committed as i64, "{committed} transactions left {recorded} history rows");
        let [accounts, tellers, branches, history] =
            std::array::from_fn(|i| after.sums[i] - self.before.sums[i]);
        ensure!(
            [accounts, tellers, branches] == [history; 3],
            "the history adds up to {history}, but accounts moved by {accounts}, tellers by {tellers} \
             and branches by {branches}"
        );
        Ok(())
    }
}

/// COPY data for the `count` tellers or accounts of a branch.
fn members(branch: i32, count: i32, filler: &str) -> String {
    ((branch - 1) * count + 1..=branch * count).fold(String::new(), |mut rows, id| {
        // Writing to a string cannot fail.
        let _ = writeln!(rows, "{id}\t{branch}\t0\t{filler}");
        rows
    })
}

/// The check compares changes in these, because pgbench empties the history but keeps the balances.
struct Totals {
    /// Of accounts, tellers, branches and history.
    sums: [i64; 4],
    history_rows: i64,
}

impl Totals {
    async fn read(client: &mut Connection) -> Result<Self> {
        let sql = "SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
                          (SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history),
                          (SELECT count(*) FROM pgbench_history)";
        let row = client.query_one(sql, &[]).await?;
        let column = |index| row.text(index)?.map_or(Ok(0), |_| row.get(index));
        Ok(Self { sums: [column(0)?, column(1)?, column(2)?, column(3)?], history_rows: column(4)? })
    }
}
