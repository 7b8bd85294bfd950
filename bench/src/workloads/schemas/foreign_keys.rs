//! A double-entry ledger. A transfer and its two entries make six checks of foreign keys.

use anyhow::Result;
use fastrand::Rng;

use super::{Rule, Schema, two_of};
use crate::Connection;

const TRANSFER: &str = "INSERT INTO transfers (source, target, cents) VALUES ($1, $2, $3) RETURNING id";
const ENTER: &str = "INSERT INTO entries (transfer, account, cents) VALUES ($1, $2, $3)";
const SETTLE: &str = "UPDATE accounts SET cents = cents + $2 WHERE id = $1";

pub struct ForeignKeys;

impl Schema for ForeignKeys {
    const TABLES: &str = "
        CREATE TABLE accounts (id int PRIMARY KEY, name text NOT NULL, cents bigint NOT NULL);
        CREATE TABLE transfers (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, source int NOT NULL REFERENCES accounts,
            target int NOT NULL REFERENCES accounts, cents bigint NOT NULL CHECK (cents > 0),
            at timestamptz NOT NULL DEFAULT now());
        CREATE TABLE entries (
            transfer bigint REFERENCES transfers, account int REFERENCES accounts, cents bigint NOT NULL,
            PRIMARY KEY (transfer, account));
        CREATE INDEX ON entries (account);
        INSERT INTO accounts SELECT n, 'Account ' || n, 0 FROM generate_series(1, {rows}) AS n";
    const TOTAL: &str = "SELECT coalesce(sum(cents), 0) FROM transfers";
    const RULES: &[Rule] = &[
        (
            "a transfer has two entries, which cancel out",
            "SELECT id FROM transfers LEFT JOIN entries ON transfer = id
             GROUP BY id HAVING count(transfer) <> 2 OR sum(entries.cents) <> 0",
        ),
        (
            "a balance is the sum of the account's entries",
            "SELECT id FROM (SELECT id, cents FROM accounts UNION ALL SELECT account, -cents FROM entries) AS sides
             GROUP BY id HAVING sum(cents) <> 0",
        ),
    ];

    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64> {
        let ((source, target), cents) = (two_of(rows, random), random.i64(1..=100_000));
        // Locks that are taken in order cannot deadlock.
        let mut sides = [(source, -cents), (target, cents)];
        sides.sort_unstable();
        db.execute("BEGIN", &[]).await?;
        let transfer: i64 = db.value(TRANSFER, &[&source, &target, &cents]).await?;
        for (account, change) in sides {
            db.execute(ENTER, &[&transfer, &account, &change]).await?;
            db.execute(SETTLE, &[&account, &change]).await?;
        }
        db.execute("COMMIT", &[]).await?;
        Ok(cents)
    }
}
