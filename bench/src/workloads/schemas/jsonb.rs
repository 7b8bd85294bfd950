//! Profiles as documents of about 400 bytes. A transaction reads fields of one, and changes three.

use anyhow::Result;
use fastrand::Rng;

use super::{Rule, Schema};
use crate::Connection;

const READ: &str = r#"SELECT body ->> 'name', body -> 'address' ->> 'city', body @> '{"tags": ["member"]}'
                      FROM profiles WHERE id = $1"#;
const EDIT: &str = "UPDATE profiles
                    SET body = jsonb_set(body, '{stats,edits}', to_jsonb((body -> 'stats' ->> 'edits')::int + 1)) || $2::jsonb
                    WHERE id = $1 RETURNING body";

pub struct Jsonb;

impl Schema for Jsonb {
    const TABLES: &str = r#"
        CREATE TABLE profiles (id int NOT NULL, body jsonb NOT NULL);
        INSERT INTO profiles
            SELECT n, jsonb_build_object('name', 'Member ' || n, 'about', repeat('a', 120)) || '{
                "address": {"street": "12 Long Street", "city": "Springfield", "zip": "12345"},
                "tags": ["member", "newsletter", "beta"], "stats": {"edits": 0, "score": 4.5},
                "settings": {"theme": "dark", "alerts": true}, "status": "new", "mood": 0}'
            FROM generate_series(1, {rows}) AS n;
        ALTER TABLE profiles ADD PRIMARY KEY (id)"#;
    const TOTAL: &str = "SELECT sum((body -> 'stats' ->> 'edits')::int) FROM profiles";
    const RULES: &[Rule] = &[(
        "an edit changes the status, and leaves the name",
        "SELECT id FROM profiles WHERE body ->> 'name' IS DISTINCT FROM 'Member ' || id
         OR (body ->> 'status' = 'new') IS DISTINCT FROM (body -> 'stats' ->> 'edits' = '0')",
    )];

    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64> {
        let profile = random.u32(1..=rows);
        let patch = format!(r#"{{"status": "edited", "mood": {}}}"#, random.u8(..));
        db.execute("BEGIN", &[]).await?;
        db.query_one(READ, &[&profile]).await?;
        db.execute(EDIT, &[&profile, &patch]).await?;
        db.execute("COMMIT", &[]).await?;
        Ok(1)
    }
}
