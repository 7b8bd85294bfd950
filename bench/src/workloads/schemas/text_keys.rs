//! Members keyed by e-mail address. A visit reads one, lists the next ten, and is counted and logged.
//!
//! The keys have the collation `C`, so that every server compares them alike.

use anyhow::Result;
use fastrand::Rng;

use super::{Rule, Schema};
use crate::Connection;

const READ: &str = "SELECT name, visits FROM members WHERE email = $1";
const LIST: &str = "SELECT email, name FROM members WHERE email > $1 ORDER BY email LIMIT 10";
const COUNT: &str = "UPDATE members SET visits = visits + 1 WHERE email = $1";
const LOG: &str = "INSERT INTO visits (email, path) VALUES ($1, $2)";

pub struct TextKeys;

impl Schema for TextKeys {
    const TABLES: &str = r#"
        CREATE TABLE members (email text COLLATE "C" NOT NULL, name text NOT NULL, visits int NOT NULL);
        CREATE TABLE visits (email text COLLATE "C" NOT NULL, path text NOT NULL, at timestamptz DEFAULT now());
        INSERT INTO members
            SELECT 'member.' || n || '@mail.example.com', 'Member ' || n, 0 FROM generate_series(1, {rows}) AS n;
        ALTER TABLE members ADD PRIMARY KEY (email);
        CREATE INDEX ON visits (email)"#;
    const TOTAL: &str = "SELECT count(*) FROM visits";
    const RULES: &[Rule] = &[(
        "a member's count is that of the logged visits",
        "SELECT email FROM members FULL JOIN (SELECT email, count(*) FROM visits GROUP BY email) AS log USING (email)
         WHERE visits IS DISTINCT FROM coalesce(count, 0)",
    )];

    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64> {
        let email = format!("member.{}@mail.example.com", random.u32(1..=rows));
        db.execute("BEGIN", &[]).await?;
        db.query_one(READ, &[&email]).await?;
        db.execute(LIST, &[&email]).await?;
        db.execute(COUNT, &[&email]).await?;
        db.execute(LOG, &[&email, &format!("/articles/{}", random.u16(..))]).await?;
        db.execute("COMMIT", &[]).await?;
        Ok(1)
    }
}
