//! Every transaction adds 1 to the same row, so commits queue for its lock.

use anyhow::Result;
use fastrand::Rng;

use super::Schema;
use crate::Connection;

pub struct HotRow;

impl Schema for HotRow {
    const TABLES: &str = "
        CREATE TABLE counter (id int PRIMARY KEY, n bigint NOT NULL);
        INSERT INTO counter VALUES (1, 0)";
    const TOTAL: &str = "SELECT n FROM counter";

    async fn transaction(db: &mut Connection, _: u32, _: &mut Rng) -> Result<i64> {
        db.execute("UPDATE counter SET n = n + 1 WHERE id = 1", &[]).await?;
        Ok(1)
    }
}
