//! A job queue. A client adds a job and commits, then takes the oldest free job and commits.
//!
//! The queue stays short, but it leaves a dead row for each job. A snapshot that is held meanwhile
//! shows whether the server can clear away rows which that snapshot never saw.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::{Connection, Options, Workload};

/// The jobs that wait at the start of a run.
const BACKLOG: u64 = 1000;

const TABLE: &str = "CREATE TABLE jobs (id bigserial PRIMARY KEY, payload text NOT NULL)";
const FILL: &str = "INSERT INTO jobs (payload) SELECT repeat('x', 100) FROM generate_series(1, $1::int)";
const ADD: &str = "INSERT INTO jobs (payload) VALUES (repeat('x', 100))";
const TAKE: &str = "DELETE FROM jobs WHERE id = (SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id";

pub struct Queue {
    taken: Mutex<Vec<u64>>,
    /// The session that holds a snapshot, until the check.
    holder: Mutex<Option<Connection>>,
}

impl Workload for Queue {
    async fn init(db: &mut Connection, _: &Options) -> Result<()> {
        db.batch(TABLE).await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        db.batch("TRUNCATE jobs RESTART IDENTITY").await?;
        db.execute(FILL, &[&BACKLOG]).await?;
        db.batch("VACUUM ANALYZE jobs").await?;
        let mut holder = if options.hold_snapshot { Some(db.another().await?) } else { None };
        if let Some(holder) = &mut holder {
            holder.batch("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM jobs").await?;
        }
        Ok(Self { taken: Mutex::default(), holder: Mutex::new(holder) })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, _: &mut Rng) -> Result<()> {
        db.execute(ADD, &[]).await?;
        // There is none if others took all that this statement's snapshot has.
        if let Some(job) = db.query_opt(TAKE, &[]).await? {
            self.taken.lock().unwrap().push(job.get(0)?);
        }
        Ok(())
    }

    async fn check(&self, db: &mut Connection, committed: u64) -> Result<()> {
        let holder = self.holder.lock().unwrap().take();
        if let Some(mut holder) = holder {
            let seen = waiting(&mut holder).await?;
            holder.batch("COMMIT").await?;
            ensure!(
                seen.into_iter().eq(1..=BACKLOG),
                "the held snapshot no longer sees the jobs that it saw"
            );
        }
        let mut jobs = waiting(db).await?;
        jobs.extend(self.taken.lock().unwrap().iter());
        jobs.sort_unstable();
        let (added, found) = (BACKLOG + committed, jobs.len());
        ensure!(found as u64 == added, "{added} jobs were added, but {found} were taken or still wait");
        ensure!(jobs.into_iter().eq(1..=added), "one job was lost, and another doubled");
        Ok(())
    }
}

async fn waiting(db: &mut Connection) -> Result<Vec<u64>> {
    db.query("SELECT id FROM jobs ORDER BY id", &[]).await?.iter().map(|job| job.get(0)).collect()
}
