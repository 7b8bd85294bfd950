//! Small applications, each built around one feature of SQL.
//!
//! Most are a [`Schema`]: their tables and invariants are plain SQL, and [`OnSchema`] runs them.

mod foreign_keys;
mod hot_row;
mod indexed;
mod jsonb;
mod serializable;
mod text_keys;
mod upsert;
mod uuid_keys;

use std::marker::PhantomData;

use anyhow::Result;
use fastrand::Rng;
pub use foreign_keys::ForeignKeys;
pub use hot_row::HotRow;
pub use indexed::Indexed;
pub use jsonb::Jsonb;
pub use serializable::Serializable;
pub use text_keys::TextKeys;
pub use upsert::Upsert;
pub use uuid_keys::UuidKeys;

use super::invariants::{Rule, Total, check_rules};
use crate::{Connection, Options, Workload};

const ROWS_PER_SCALE: u32 = 10_000;

pub trait Schema: Send + Sync + 'static {
    /// Creates and fills the tables. `{rows}` stands for the size that the scale asks for.
    const TABLES: &str;
    /// The query of the [`Total`] that transactions add to.
    const TOTAL: &str;
    const RULES: &[Rule] = &[];

    /// Runs one transaction, and tells how much it added to the total.
    async fn transaction(db: &mut Connection, rows: u32, random: &mut Rng) -> Result<i64>;
}

pub struct OnSchema<S> {
    rows: u32,
    total: Total,
    schema: PhantomData<S>,
}

impl<S: Schema> Workload for OnSchema<S> {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        load(db, S::TABLES, options).await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        let total = Total::read(db, S::TOTAL).await?;
        Ok(Self { rows: options.scale * ROWS_PER_SCALE, total, schema: PhantomData })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, random: &mut Rng) -> Result<()> {
        self.total.add(S::transaction(db, self.rows, random).await?);
        Ok(())
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        self.total.check(db).await?;
        check_rules(db, S::RULES).await
    }
}

/// Runs `tables`, and vacuums those that it filled. One that is analyzed while empty would look
/// small to PostgreSQL's planner for the whole run.
async fn load(db: &mut Connection, tables: &str, options: &Options) -> Result<()> {
    db.batch(&tables.replace("{rows}", &(options.scale * ROWS_PER_SCALE).to_string())).await?;
    for table in tables.split("INSERT INTO ").skip(1).filter_map(|rest| rest.split_whitespace().next()) {
        db.batch(&format!("VACUUM ANALYZE {table}")).await?;
    }
    Ok(())
}

/// Two different numbers from 1 to `rows`.
fn two_of(rows: u32, random: &mut Rng) -> (u32, u32) {
    let first = random.u32(..rows);
    (first + 1, (first + random.u32(1..rows)) % rows + 1)
}
