//! The five transactions, under READ COMMITTED, with a round trip for each statement.
//!
//! They cannot deadlock: a warehouse is locked before a district, that before stock or a customer,
//! and the rows of one table in the order of their keys.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::choices::{Cents, DISTRICTS, NAME_SHIFT_IN_RUN, Sizes};
use super::consistency::Totals;
use crate::Connection;

/// A client during one transaction.
pub struct Terminal<'a> {
    pub db: &'a mut Connection,
    pub random: &'a mut Rng,
    pub sizes: Sizes,
    pub totals: &'a Totals,
    /// Its warehouse.
    pub home: u32,
    pub district: u32,
}

impl Terminal<'_> {
    /// Orders 5 to 15 items. One order in 100 ends with an unknown item, and is rolled back.
    pub async fn new_order(self) -> Result<()> {
        const TERMS: &str =
            "SELECT c_discount, c_last, c_credit, w_tax FROM customer JOIN warehouse ON w_id = c_w_id
                             WHERE c_w_id = $1 AND c_d_id = $2 AND c_id = $3";
        const NUMBER: &str =
            "UPDATE district SET d_next_o_id = d_next_o_id + 1 WHERE d_w_id = $1 AND d_id = $2
                              RETURNING d_next_o_id - 1, d_tax";
        const ORDER: &str = "INSERT INTO orders VALUES ($1, $2, $3, $4, LOCALTIMESTAMP, NULL, $5, $6)";
        const QUEUE: &str = "INSERT INTO new_order VALUES ($1, $2, $3)";
        const ITEM: &str = "SELECT i_price, i_name, i_data FROM item WHERE i_id = $1";
        const TAKE: &str = "
            UPDATE stock SET s_quantity = s_quantity - $3 + CASE WHEN s_quantity - $3 < 10 THEN 91 ELSE 0 END,
                s_ytd = s_ytd + $3, s_order_cnt = s_order_cnt + 1, s_remote_cnt = s_remote_cnt + $4
            WHERE s_w_id = $1 AND s_i_id = $2
            RETURNING s_quantity, s_dist_01, s_dist_02, s_dist_03, s_dist_04, s_dist_05,
                s_dist_06, s_dist_07, s_dist_08, s_dist_09, s_dist_10, s_data";
        const LINE: &str = "INSERT INTO order_line VALUES ($1, $2, $3, $4, $5, $6, NULL, $7, $8, $9)";

        let Self { db, random, sizes, totals, home, district } = self;
        let customer = sizes.customer(random);
        let mut lines: Vec<_> = (0..random.u32(5..=15))
            .map(|_| (sizes.warehouse(random, home, 1), sizes.item(random), random.u32(1..=10)))
            .collect();
        if random.u32(..100) == 0 {
            lines[0] = (home, sizes.items + 1, 1);
        }
        lines.sort_unstable_by_key(|&(supplier, item, _)| (item, supplier));
        let is_local = lines.iter().all(|&(supplier, ..)| supplier == home);

        db.execute("BEGIN", &[]).await?;
        db.query_one(TERMS, &[&home, &district, &customer]).await?;
        let order: u32 = db.value(NUMBER, &[&home, &district]).await?;
        db.execute(ORDER, &[&home, &district, &order, &customer, &lines.len(), &is_local]).await?;
        db.execute(QUEUE, &[&home, &district, &order]).await?;
        for (number, (supplier, item, quantity)) in (1..).zip(&lines) {
            let Some(found) = db.query_opt(ITEM, &[item]).await? else {
                ensure!(*item > sizes.items, "item {item} is missing");
                return db.execute("ROLLBACK", &[]).await.map(drop);
            };
            let amount = Cents((found.get::<f64>(0)? * 100.0).round() as u32 * quantity);
            let stock = db.query_one(TAKE, &[supplier, item, quantity, &u8::from(*supplier != home)]).await?;
            let note: String = stock.get(district as usize)?;
            db.execute(LINE, &[&home, &district, &order, &number, item, supplier, quantity, &amount, &note])
                .await?;
        }
        db.execute("COMMIT", &[]).await?;
        totals.orders.add(1);
        totals.units_sold.add(lines.iter().map(|&(.., quantity)| quantity).sum::<u32>());
        Ok(())
    }

    /// Takes a payment. 15% come from customers of another warehouse.
    pub async fn payment(mut self) -> Result<()> {
        const WAREHOUSE: &str = "UPDATE warehouse SET w_ytd = w_ytd + $2 WHERE w_id = $1
                                 RETURNING w_name, w_street_1, w_street_2, w_city, w_state, w_zip";
        const DISTRICT: &str = "UPDATE district SET d_ytd = d_ytd + $3 WHERE d_w_id = $1 AND d_id = $2
                                RETURNING d_name, d_street_1, d_street_2, d_city, d_state, d_zip";
        const CUSTOMER: &str = "
            UPDATE customer SET c_balance = c_balance - $4, c_ytd_payment = c_ytd_payment + $4,
                c_payment_cnt = c_payment_cnt + 1
            WHERE c_w_id = $1 AND c_d_id = $2 AND c_id = $3
            RETURNING c_credit, c_first, c_middle, c_last, c_street_1, c_street_2, c_city, c_state, c_zip,
                c_phone, c_since, c_credit_lim, c_discount, c_balance";
        const BAD_CREDIT: &str = "UPDATE customer SET c_data = left($4 || c_data, 500)
                                  WHERE c_w_id = $1 AND c_d_id = $2 AND c_id = $3 RETURNING left(c_data, 200)";
        const RECORD: &str = "INSERT INTO history VALUES ($1, $2, $3, $4, $5, LOCALTIMESTAMP, $6, $7)";

        let (home, district, amount) = (self.home, self.district, Cents(self.random.u32(100..=500_000)));
        let their_warehouse = self.sizes.warehouse(self.random, home, 15);
        let their_district = if their_warehouse == home { district } else { self.random.u32(1..=DISTRICTS) };

        self.db.execute("BEGIN", &[]).await?;
        let customer = self.find_customer(their_warehouse, their_district).await?;
        let db = self.db;
        let warehouse_name: String = db.value(WAREHOUSE, &[&home, &amount]).await?;
        let district_name: String = db.value(DISTRICT, &[&home, &district, &amount]).await?;
        let credit: String =
            db.value(CUSTOMER, &[&their_warehouse, &their_district, &customer, &amount]).await?;
        if credit == "BC" {
            let note = format!("{customer} {their_district} {their_warehouse} {district} {home} {amount} ");
            db.execute(BAD_CREDIT, &[&their_warehouse, &their_district, &customer, &note]).await?;
        }
        let note = format!("{warehouse_name}    {district_name}");
        db.execute(RECORD, &[&their_warehouse, &their_district, &customer, &home, &district, &amount, &note])
            .await?;
        db.execute("COMMIT", &[]).await?;
        self.totals.cents_paid.add(amount.0);
        Ok(())
    }

    /// Shows a customer's last order.
    pub async fn order_status(mut self) -> Result<()> {
        const CUSTOMER: &str = "SELECT c_balance, c_first, c_middle, c_last FROM customer
                                WHERE c_w_id = $1 AND c_d_id = $2 AND c_id = $3";
        const ORDER: &str = "SELECT o_id, o_ol_cnt, o_entry_d, o_carrier_id FROM orders
                             WHERE o_w_id = $1 AND o_d_id = $2 AND o_c_id = $3 ORDER BY o_id DESC LIMIT 1";
        const LINES: &str =
            "SELECT ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d FROM order_line
                             WHERE ol_w_id = $1 AND ol_d_id = $2 AND ol_o_id = $3";

        let (home, district) = (self.home, self.district);
        self.db.execute("BEGIN", &[]).await?;
        let customer = self.find_customer(home, district).await?;
        self.db.query_one(CUSTOMER, &[&home, &district, &customer]).await?;
        let order = self.db.query_one(ORDER, &[&home, &district, &customer]).await?;
        let (order, lines): (u32, u64) = (order.get(0)?, order.get(1)?);
        let found = self.db.execute(LINES, &[&home, &district, &order]).await?;
        ensure!(found == lines, "order {order} shows {found} of its {lines} lines");
        self.db.execute("COMMIT", &[]).await.map(drop)
    }

    /// Delivers the oldest order of each district, and charges the customer.
    pub async fn delivery(self) -> Result<()> {
        const OLDEST: &str = "SELECT no_o_id FROM new_order WHERE no_w_id = $1 AND no_d_id = $2
                              ORDER BY no_o_id LIMIT 1 FOR UPDATE";
        const DEQUEUE: &str = "DELETE FROM new_order WHERE no_w_id = $1 AND no_d_id = $2 AND no_o_id = $3";
        const ORDER: &str =
            "UPDATE orders SET o_carrier_id = $4 WHERE o_w_id = $1 AND o_d_id = $2 AND o_id = $3
                             RETURNING o_c_id";
        const LINES: &str = "UPDATE order_line SET ol_delivery_d = LOCALTIMESTAMP
                             WHERE ol_w_id = $1 AND ol_d_id = $2 AND ol_o_id = $3";
        const PRICE: &str =
            "SELECT sum(ol_amount) FROM order_line WHERE ol_w_id = $1 AND ol_d_id = $2 AND ol_o_id = $3";
        const CHARGE: &str =
            "UPDATE customer SET c_balance = c_balance + $4, c_delivery_cnt = c_delivery_cnt + 1
                              WHERE c_w_id = $1 AND c_d_id = $2 AND c_id = $3";

        let Self { db, random, totals, home, .. } = self;
        let (carrier, mut delivered) = (random.u32(1..=10), 0);
        db.execute("BEGIN", &[]).await?;
        for district in 1..=DISTRICTS {
            let Some(oldest) = db.query_opt(OLDEST, &[&home, &district]).await? else { continue };
            let order: u32 = oldest.get(0)?;
            db.execute(DEQUEUE, &[&home, &district, &order]).await?;
            let customer: u32 = db.value(ORDER, &[&home, &district, &order, &carrier]).await?;
            db.execute(LINES, &[&home, &district, &order]).await?;
            let price: String = db.value(PRICE, &[&home, &district, &order]).await?;
            db.execute(CHARGE, &[&home, &district, &customer, &price]).await?;
            delivered += 1;
        }
        db.execute("COMMIT", &[]).await?;
        totals.deliveries.add(delivered);
        Ok(())
    }

    /// Counts the items of a district's last 20 orders that are running out.
    pub async fn stock_level(self) -> Result<()> {
        const NEXT: &str = "SELECT d_next_o_id FROM district WHERE d_w_id = $1 AND d_id = $2";
        const LOW: &str = "
            SELECT count(DISTINCT s_i_id) FROM order_line JOIN stock ON s_w_id = ol_w_id AND s_i_id = ol_i_id
            WHERE ol_w_id = $1 AND ol_d_id = $2 AND ol_o_id >= $3 - 20 AND ol_o_id < $3 AND s_quantity < $4";

        let Self { db, random, home, district, .. } = self;
        db.execute("BEGIN", &[]).await?;
        let next: u32 = db.value(NEXT, &[&home, &district]).await?;
        db.execute(LOW, &[&home, &district, &next, &random.u32(10..=20)]).await?;
        db.execute("COMMIT", &[]).await.map(drop)
    }

    /// 40% of the customers know their number. For the rest, it takes the middle one of their name.
    async fn find_customer(&mut self, warehouse: u32, district: u32) -> Result<u32> {
        const NAMED: &str =
            "SELECT c_id FROM customer WHERE c_w_id = $1 AND c_d_id = $2 AND c_last = $3 ORDER BY c_first";

        if self.random.u32(..100) < 40 {
            return Ok(self.sizes.customer(self.random));
        }
        let name = self.sizes.last_name(self.random, NAME_SHIFT_IN_RUN);
        let named = self.db.query(NAMED, &[&warehouse, &district, &name]).await?;
        named
            .get(named.len().saturating_sub(1) / 2)
            .with_context(|| format!("no customer is named {name}"))?
            .get(0)
    }
}
