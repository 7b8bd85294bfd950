//! Reads rows whose XIDs lie clog pages apart, so that the clog's buffers decide the cost.
//!
//! ```text
//!  clog page:   0            1            2        ...  256 * scale - 1
//!  rows:        ✓ ✗          ✓ ✗          ✓ ✗           ✓ ✗        committed, rolled back
//! ```
//!
//! Cohort asks the clog only about an XID that is not among the newest 32,768, is above the floor
//! that vacuum has reached, and has no hint in its row. So loading skips XIDs, the table is never
//! vacuumed, and rows are read by `ctid`: a table scan or an index scan would leave hints.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::{Connection, Options, Workload};

const PAGES_PER_SCALE: u32 = 256;
const XIDS_PER_PAGE: u32 = 32_768;
const ROWS_PER_READ: usize = 20;

const TABLES: &str = "
    CREATE TABLE unhinted (id int NOT NULL, filler char(500) DEFAULT '') WITH (autovacuum_enabled = off);
    CREATE TABLE places (id int NOT NULL, place text NOT NULL)";
const INSERT: &str = "INSERT INTO unhinted (id) VALUES ($1) RETURNING ctid";
const READ: &str = "SELECT coalesce(sum(id), 0) FROM unhinted WHERE ctid = ANY ($1::tid[])";

pub struct Unhinted {
    /// Each row's `ctid`, with its id if it was committed and otherwise 0.
    rows: Vec<(String, u64)>,
}

impl Workload for Unhinted {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        db.batch(TABLES).await?;
        let mut places = Vec::new();
        for id in 1..=options.scale * PAGES_PER_SCALE {
            for (end, visible) in [("COMMIT", id), ("ROLLBACK", 0)] {
                db.execute("BEGIN", &[]).await?;
                places.push(format!("{visible}\t{}\n", db.value::<String>(INSERT, &[&id]).await?));
                db.execute(end, &[]).await?;
            }
            let skipped = db.execute("SELECT consume_xids($1)", &[&XIDS_PER_PAGE]).await;
            skipped.context("this workload needs Cohort's function to skip XIDs, and a superuser")?;
        }
        db.copy_in("COPY places FROM STDIN", places).await.map(drop)
    }

    async fn before_run(db: &mut Connection, _: &Options, _: usize) -> Result<Self> {
        let places = db.query("SELECT place, id FROM places", &[]).await?;
        let rows: Vec<_> = places.iter().map(|row| Ok((row.get(0)?, row.get(1)?))).collect::<Result<_>>()?;
        ensure!(rows.len() >= ROWS_PER_READ, "the table of places has lost its rows");
        Ok(Self { rows })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        // One from each stretch of the table, so that none comes twice.
        let stretches = self.rows.chunks(self.rows.len().div_ceil(ROWS_PER_READ));
        read(db, stretches.map(|stretch| &stretch[random.usize(..stretch.len())])).await
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        read(db, self.rows.iter()).await
    }
}

/// Fails unless just the committed ones of `rows` are found.
async fn read(db: &mut Connection, rows: impl Iterator<Item = &(String, u64)>) -> Result<()> {
    let (places, ids): (Vec<_>, Vec<u64>) = rows.map(|(place, id)| (place.as_str(), *id)).unzip();
    let found: u64 = db.value(READ, &[&format!("{{\"{}\"}}", places.join("\",\""))]).await?;
    let committed: u64 = ids.iter().sum();
    ensure!(
        found == committed,
        "the ids that were read add up to {found}, and the committed ones to {committed}"
    );
    Ok(())
}
