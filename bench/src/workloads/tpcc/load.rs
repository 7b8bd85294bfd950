//! Fills the nine tables. The data come from a fixed seed, so every server gets the same.

use std::fmt::{Display, Write};
use std::ops::RangeInclusive;

use anyhow::Result;
use fastrand::Rng;

use super::choices::{Cents, DISTRICTS, NAME_SHIFT_AT_LOAD, Sizes, last_name};
use crate::Connection;

const INDEXES: &str = "
    ALTER TABLE warehouse ADD PRIMARY KEY (w_id);
    ALTER TABLE district ADD PRIMARY KEY (d_w_id, d_id);
    ALTER TABLE customer ADD PRIMARY KEY (c_w_id, c_d_id, c_id);
    ALTER TABLE orders ADD PRIMARY KEY (o_w_id, o_d_id, o_id);
    ALTER TABLE new_order ADD PRIMARY KEY (no_w_id, no_d_id, no_o_id);
    ALTER TABLE order_line ADD PRIMARY KEY (ol_w_id, ol_d_id, ol_o_id, ol_number);
    ALTER TABLE item ADD PRIMARY KEY (i_id);
    ALTER TABLE stock ADD PRIMARY KEY (s_w_id, s_i_id);
    CREATE INDEX ON customer (c_w_id, c_d_id, c_last, c_first);
    CREATE UNIQUE INDEX ON orders (o_w_id, o_d_id, o_c_id, o_id)";
const VACUUM: &str =
    "VACUUM ANALYZE warehouse, district, customer, history, orders, new_order, order_line, item, stock";

const OPENING_DAY: &str = "2026-01-01 09:00";
/// What each customer has paid so far.
const FIRST_PAYMENT: i64 = 10;
const NULL: &str = "\\N";

pub async fn load(db: &mut Connection, sizes: Sizes) -> Result<()> {
    db.batch(include_str!("tables.sql")).await?;
    let mut loader = Loader { sizes, random: Rng::with_seed(0), pending: Vec::new() };
    loader.items();
    for warehouse in 1..=sizes.warehouses {
        loader.warehouse(warehouse);
        for district in 1..=DISTRICTS {
            loader.customers(warehouse, district);
            loader.orders(warehouse, district);
        }
        for (table, rows) in loader.pending.drain(..) {
            db.copy_in(&format!("COPY {table} FROM STDIN"), rows.as_bytes().chunks(1 << 16)).await?;
        }
    }
    db.batch(INDEXES).await?;
    db.batch(VACUUM).await
}

struct Loader {
    sizes: Sizes,
    random: Rng,
    /// COPY data by table.
    pending: Vec<(&'static str, String)>,
}

impl Loader {
    fn add(&mut self, table: &'static str, fields: &[&dyn Display]) {
        let place = self.pending.iter().position(|&(name, _)| name == table).unwrap_or_else(|| {
            self.pending.push((table, String::new()));
            self.pending.len() - 1
        });
        let rows = &mut self.pending[place].1;
        // Writing to a string cannot fail.
        fields.iter().for_each(|field| _ = write!(rows, "{field}\t"));
        rows.pop();
        rows.push('\n');
    }

    fn text(&mut self, length: RangeInclusive<usize>) -> String {
        (0..self.random.usize(length)).map(|_| self.random.alphanumeric()).collect()
    }

    /// Five fields: two lines of street, city, state and zip code.
    fn address(&mut self) -> String {
        [10..=20, 10..=20, 10..=20, 2..=2, 9..=9].map(|length| self.text(length)).join("\t")
    }

    /// A tax or a discount of up to `percent`.
    fn rate(&mut self, percent: u32) -> String {
        format!("0.{:04}", self.random.u32(..=percent * 100))
    }

    /// One in ten is of a brand.
    fn description(&mut self) -> String {
        if self.random.u32(..10) == 0 { self.text(18..=42) + "ORIGINAL" } else { self.text(26..=50) }
    }

    fn items(&mut self) {
        for item in 1..=self.sizes.items {
            let (image, price) = (self.random.u32(1..=10_000), Cents(self.random.u32(100..=10_000)));
            let (name, data) = (self.text(14..=24), self.description());
            self.add("item", &[&item, &image, &name, &price, &data]);
        }
    }

    fn warehouse(&mut self, warehouse: u32) {
        let paid = FIRST_PAYMENT * i64::from(self.sizes.customers);
        let (tax, name, address) = (self.rate(20), self.text(6..=10), self.address());
        self.add("warehouse", &[&warehouse, &(paid * i64::from(DISTRICTS)), &tax, &name, &address]);
        for district in 1..=DISTRICTS {
            let (tax, name, address) = (self.rate(20), self.text(6..=10), self.address());
            let next_order = self.sizes.customers + 1;
            self.add("district", &[&warehouse, &district, &next_order, &paid, &tax, &name, &address]);
        }
        for item in 1..=self.sizes.items {
            let (quantity, data) = (self.random.u32(10..=100), self.description());
            let by_district = [(); DISTRICTS as usize].map(|()| self.text(24..=24)).join("\t");
            self.add("stock", &[&warehouse, &item, &quantity, &0, &0, &0, &data, &by_district]);
        }
    }

    fn customers(&mut self, warehouse: u32, district: u32) {
        for customer in 1..=self.sizes.customers {
            let key = format!("{warehouse}\t{district}\t{customer}");
            let last = if customer <= self.sizes.names() {
                last_name(customer - 1)
            } else {
                self.sizes.last_name(&mut self.random, NAME_SHIFT_AT_LOAD)
            };
            let person =
                [self.text(8..=16), "OE".into(), last, self.address(), self.text(16..=16)].join("\t");
            let credit = if self.random.u32(..10) == 0 { "BC" } else { "GC" };
            let terms = format!("{credit}\t50000\t{}", self.rate(50));
            let (data, note) = (self.text(300..=500), self.text(12..=24));
            self.add(
                "customer",
                &[&key, &person, &OPENING_DAY, &terms, &-FIRST_PAYMENT, &FIRST_PAYMENT, &1, &0, &data],
            );
            self.add("history", &[&key, &warehouse, &district, &OPENING_DAY, &FIRST_PAYMENT, &note]);
        }
    }

    /// One for each customer. The newest 30% are not delivered yet.
    fn orders(&mut self, warehouse: u32, district: u32) {
        let mut customers: Vec<_> = (1..=self.sizes.customers).collect();
        self.random.shuffle(&mut customers);
        for (order, customer) in (1..).zip(customers) {
            let key = format!("{warehouse}\t{district}\t{order}");
            let is_new = order > self.sizes.customers * 7 / 10;
            let carrier = if is_new { NULL.into() } else { self.random.u32(1..=10).to_string() };
            let (lines, delivered) = (self.random.u32(5..=15), if is_new { NULL } else { OPENING_DAY });
            self.add("orders", &[&key, &customer, &OPENING_DAY, &carrier, &lines, &true]);
            if is_new {
                self.add("new_order", &[&key]);
            }
            for line in 1..=lines {
                let (item, note) = (self.random.u32(1..=self.sizes.items), self.text(24..=24));
                let amount = Cents(if is_new { self.random.u32(1..=999_999) } else { 0 });
                self.add("order_line", &[&key, &line, &item, &warehouse, &delivered, &5, &amount, &note]);
            }
        }
    }
}
