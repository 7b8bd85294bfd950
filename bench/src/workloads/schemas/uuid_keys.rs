//! A session store. Each user has one session, under a random uuid that the clients remember.
//!
//! Half of the transactions read a session, 30% touch it, and 20% replace it with a new one. A key
//! may go stale while a client uses it, and then the statement finds no row.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::load;
use crate::workloads::invariants::Total;
use crate::{Connection, Options, Workload};

const TABLES: &str = "
    CREATE TABLE sessions (
        id uuid NOT NULL DEFAULT gen_random_uuid(), user_id int NOT NULL, hits int NOT NULL DEFAULT 0,
        seen_at timestamptz NOT NULL DEFAULT now(), data text NOT NULL);
    INSERT INTO sessions (user_id, data) SELECT n - 1, repeat('d', 200) FROM generate_series(1, {rows}) AS n;
    ALTER TABLE sessions ADD PRIMARY KEY (id)";

const READ: &str = "SELECT user_id, seen_at, data FROM sessions WHERE id = $1";
const TOUCH: &str = "UPDATE sessions SET hits = hits + 1, seen_at = now() WHERE id = $1";
const END: &str = "DELETE FROM sessions WHERE id = $1 RETURNING hits";
const START: &str = "INSERT INTO sessions (user_id, data) VALUES ($1, repeat('d', 200)) RETURNING id";

pub struct UuidKeys {
    /// By user.
    keys: Vec<Mutex<String>>,
    hits: Total,
}

impl Workload for UuidKeys {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        load(db, TABLES, options).await
    }

    async fn before_run(db: &mut Connection, _: &Options, _: usize) -> Result<Self> {
        let hits = Total::read(db, "SELECT sum(hits) FROM sessions").await?;
        Ok(Self { keys: stored_keys(db).await?.into_iter().map(Mutex::new).collect(), hits })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        let user = random.usize(..self.keys.len());
        let key = self.keys[user].lock().unwrap().clone();
        match random.u32(..100) {
            0..50 => _ = db.execute(READ, &[&key]).await?,
            50..80 => self.hits.add(db.execute(TOUCH, &[&key]).await? as i64),
            _ => {
                db.execute("BEGIN", &[]).await?;
                let Some(ended) = db.query_opt(END, &[&key]).await? else {
                    return db.execute("ROLLBACK", &[]).await.map(drop);
                };
                let key = db.value(START, &[&user]).await?;
                db.execute("COMMIT", &[]).await?;
                *self.keys[user].lock().unwrap() = key;
                self.hits.add(-ended.get::<i64>(0)?);
            }
        }
        Ok(())
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        let remembered = self.keys.iter().map(|key| key.lock().unwrap().clone());
        ensure!(remembered.eq(stored_keys(db).await?), "the sessions are not those that the clients started");
        self.hits.check(db).await
    }
}

async fn stored_keys(db: &mut Connection) -> Result<Vec<String>> {
    db.query("SELECT id FROM sessions ORDER BY user_id", &[]).await?.iter().map(|row| row.get(0)).collect()
}
