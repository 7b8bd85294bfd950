//! Each transaction is one COPY into a table picked at random. With one table, all clients extend
//! the same file. With thousands, they seldom meet. The tables are emptied before each run.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::create_table;
use crate::{Connection, Options, Workload};

const ROWS_PER_COPY: u64 = 1000;
/// Few enough for any server's lock table.
const TABLES_PER_TRANSACTION: usize = 50;

pub struct BulkCopy {
    data: String,
    /// How many have committed, by table.
    copies: Vec<AtomicU64>,
}

impl Workload for BulkCopy {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        let columns = "(id int NOT NULL, sensor int NOT NULL, note text)";
        for_each_table(db, options, |table| format!("{} readings_{table} {columns};", create_table(options)))
            .await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        for_each_table(db, options, |table| format!("TRUNCATE readings_{table};")).await?;
        let rows: Vec<_> =
            (1..=ROWS_PER_COPY).map(|id| format!("{id}\t{}\treading number {id}\n", id % 7)).collect();
        Ok(Self { data: rows.concat(), copies: (0..options.tables).map(|_| AtomicU64::new(0)).collect() })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        let table = random.usize(..self.copies.len());
        db.copy_in(&format!("COPY readings_{table} FROM STDIN"), [&self.data]).await?;
        self.copies[table].fetch_add(1, Relaxed);
        Ok(())
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        for (table, copies) in self.copies.iter().enumerate() {
            let row = db
                .query_one(&format!("SELECT count(*), coalesce(sum(id), 0) FROM readings_{table}"), &[])
                .await?;
            let (rows, sum): (u64, u64) = (row.get(0)?, row.get(1)?);
            let copied = copies.load(Relaxed) * ROWS_PER_COPY;
            ensure!(rows == copied, "readings_{table} has {rows} rows, but {copied} were copied in");
            ensure!(
                2 * sum == copied * (ROWS_PER_COPY + 1),
                "readings_{table} has other rows than were copied in"
            );
        }
        Ok(())
    }
}

async fn for_each_table(
    db: &mut Connection,
    options: &Options,
    statement: impl Fn(u32) -> String,
) -> Result<()> {
    let statements: Vec<_> = (0..options.tables).map(statement).collect();
    for batch in statements.chunks(TABLES_PER_TRANSACTION) {
        db.batch(&batch.concat()).await?;
    }
    Ok(())
}
