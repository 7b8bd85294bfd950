//! Tickets with three secondary indexes. A transaction changes a column of each, so the update is
//! never HOT, and then looks for the ticket through two of them.

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::Schema;
use crate::Connection;

const TICKETS_PER_OWNER: u32 = 10;
const STATUSES: u32 = 5;

const ASSIGN: &str =
    "UPDATE tickets SET owner = $2, status = $3, due = $4, changed_at = now(), revision = revision + 1
                      WHERE id = $1";
const OF_OWNER: &str = "SELECT id, status, title FROM tickets WHERE owner = $1";
const DUE_NEXT: &str =
    "SELECT id, owner, title FROM tickets WHERE status = $1 AND due >= $2 ORDER BY due LIMIT 10";

pub struct Indexed;

impl Schema for Indexed {
    const TABLES: &str = "
        CREATE TABLE tickets (
            id int NOT NULL, owner int NOT NULL, status int NOT NULL, due int NOT NULL,
            changed_at timestamptz NOT NULL, revision int NOT NULL, title text NOT NULL);
        INSERT INTO tickets
            SELECT n, n % ({rows} / 10), n % 5, n * 7919::bigint % {rows}, now(), 0, rpad('Ticket ' || n, 80, '.')
            FROM generate_series(1, {rows}) AS n;
        ALTER TABLE tickets ADD PRIMARY KEY (id);
        CREATE INDEX ON tickets (owner);
        CREATE INDEX ON tickets (status, due);
        CREATE INDEX ON tickets (changed_at)";
    const TOTAL: &str = "SELECT sum(revision) FROM tickets";

    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64> {
        let (ticket, owner) = (random.u32(1..=rows), random.u32(..rows / TICKETS_PER_OWNER));
        let (status, due) = (random.u32(..STATUSES), random.u32(..rows));
        db.execute("BEGIN", &[]).await?;
        db.execute(ASSIGN, &[&ticket, &owner, &status, &due]).await?;
        let found = db.query(OF_OWNER, &[&owner]).await?;
        let times = found.iter().filter(|row| row.get(0).ok() == Some(ticket)).count();
        ensure!(times == 1, "ticket {ticket} is found {times} times under its new owner");
        ensure!(
            db.execute(DUE_NEXT, &[&status, &due]).await? > 0,
            "ticket {ticket} is not found by its due time"
        );
        db.execute("COMMIT", &[]).await?;
        Ok(1)
    }
}
