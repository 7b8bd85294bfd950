//! A mix like TPC-C: a wholesaler takes orders, is paid, and delivers.
//!
//! ```text
//!  warehouse ─10─ district ─3,000─ customer ── history
//!      │                              │
//!   100,000                         orders ── new_order     until it is delivered
//!      │                              │
//!    stock ── item             5 to 15 order_line
//! ```
//!
//! Each client is a terminal of one warehouse. Unlike the benchmark's, it neither types nor thinks,
//! and it waits for its deliveries. So the figures cannot be compared with published ones.

mod choices;
mod consistency;
mod load;
mod transactions;

use anyhow::Result;
use choices::Sizes;
use consistency::Totals;
use fastrand::Rng;
use transactions::Terminal;

use crate::{Connection, Options, Workload};

/// Tests divide the numbers of items and customers by `SHRINK`.
pub struct Tpcc<const SHRINK: u32 = 1> {
    sizes: Sizes,
    totals: Totals,
}

impl<const SHRINK: u32> Workload for Tpcc<SHRINK> {
    async fn init(db: &mut Connection, options: &Options) -> Result<()> {
        load::load(db, Sizes::new(options.scale, SHRINK)).await
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        Ok(Self { sizes: Sizes::new(options.scale, SHRINK), totals: Totals::read(db).await? })
    }

    async fn transaction(&self, db: &mut Connection, client: usize, random: &mut Rng) -> Result<()> {
        let (kind, home) = (random.u32(..100), client as u32 % self.sizes.warehouses + 1);
        let district = random.u32(1..=choices::DISTRICTS);
        let terminal = Terminal { db, random, sizes: self.sizes, totals: &self.totals, home, district };
        match kind {
            0..45 => terminal.new_order().await,
            45..88 => terminal.payment().await,
            88..92 => terminal.order_status().await,
            92..96 => terminal.delivery().await,
            _ => terminal.stock_level().await,
        }
    }

    async fn check(&self, db: &mut Connection, _: u64) -> Result<()> {
        self.totals.check(db).await
    }
}
