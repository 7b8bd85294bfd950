//! Transfers under SERIALIZABLE. A customer has two accounts, and may overdraw one while their sum
//! stays at 0 or above. Under snapshot isolation, write skew would break that:
//!
//! ```text
//!  A: reads 100 + 100, takes 150 from the first  ─┐
//!  B: reads 100 + 100, takes 150 from the second ─┴─ both commit, and the sum is -100
//! ```

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Rule, Schema, two_of};
use crate::Connection;

const FUNDS: &str = "SELECT sum(balance) FROM accounts WHERE customer = $1";
const MOVE: &str =
    "UPDATE accounts SET balance = balance + $3, moves = moves + 1 WHERE customer = $1 AND kind = $2";

pub struct Serializable;

impl Schema for Serializable {
    const TABLES: &str = "
        CREATE TABLE accounts (customer int NOT NULL, kind int NOT NULL, balance bigint NOT NULL, moves int NOT NULL);
        INSERT INTO accounts SELECT n / 2 + 1, n % 2, 100, 0 FROM generate_series(0, 2 * {rows} - 1) AS n;
        ALTER TABLE accounts ADD PRIMARY KEY (customer, kind)";
    const TOTAL: &str = "SELECT sum(moves) FROM accounts";
    const RULES: &[Rule] = &[
        ("no customer is in debt", "SELECT customer FROM accounts GROUP BY customer HAVING sum(balance) < 0"),
        ("money is neither made nor lost", "SELECT 1 FROM accounts HAVING sum(balance) <> 100 * count(*)"),
    ];

    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64> {
        let (source, target) = two_of(rows, random);
        db.execute("BEGIN ISOLATION LEVEL SERIALIZABLE", &[]).await?;
        let funds: i64 = db.value(FUNDS, &[&source]).await?;
        // A later transfer could pay off the debt before the final check.
        ensure!(funds >= 0, "customer {source} is in debt");
        let amount = random.i64(1..=200).min(funds);
        // Locks that are taken in order cannot deadlock.
        let mut sides = [(source, -amount), (target, amount)];
        sides.sort_unstable();
        for (customer, change) in sides {
            db.execute(MOVE, &[&customer, &random.u8(..2), &change]).await?;
        }
        db.execute("COMMIT", &[]).await?;
        Ok(2)
    }
}
