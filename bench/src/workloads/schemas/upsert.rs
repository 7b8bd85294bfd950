//! Counters that are created on first use. Four in five transactions meet an existing one.

use anyhow::Result;
use fastrand::Rng;

use super::Schema;
use crate::Connection;

const COUNT: &str = "INSERT INTO counters (site, page, hits) VALUES ($1, $2, $3)
                     ON CONFLICT (site, page) DO UPDATE SET hits = counters.hits + excluded.hits, seen_at = now()
                     RETURNING hits";

pub struct Upsert;

impl Schema for Upsert {
    const TABLES: &str = "
        CREATE TABLE counters (
            site int NOT NULL, page text NOT NULL, hits bigint NOT NULL, seen_at timestamptz NOT NULL DEFAULT now());
        INSERT INTO counters SELECT n % 100, '/page/' || n, 0 FROM generate_series(1, {rows}) AS n;
        ALTER TABLE counters ADD PRIMARY KEY (site, page)";
    const TOTAL: &str = "SELECT sum(hits) FROM counters";

    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64> {
        let page = if random.u32(..5) == 0 { random.u32(..) } else { random.u32(1..=rows) };
        let hits = random.i64(1..=10);
        db.execute(COUNT, &[&(page % 100), &format!("/page/{page}"), &hits]).await?;
        Ok(hits)
    }
}
