//! The benchmark's consistency conditions, and the totals that tie the tables to the commits.

use anyhow::Result;

use crate::Connection;
use crate::workloads::invariants::{Rule, Total, check_rules};

const RULES: &[Rule] = &[
    (
        "a warehouse's takings are those of its districts",
        "SELECT w_id FROM warehouse JOIN district ON d_w_id = w_id GROUP BY w_id, w_ytd HAVING w_ytd <> sum(d_ytd)",
    ),
    (
        "a district's takings are those in the history",
        "SELECT d_id FROM district
         LEFT JOIN (SELECT h_w_id, h_d_id, sum(h_amount) AS paid FROM history GROUP BY 1, 2) AS payments
             ON h_w_id = d_w_id AND h_d_id = d_id
         WHERE d_ytd IS DISTINCT FROM paid",
    ),
    (
        "a district's orders are numbered from 1 up to its next number",
        "SELECT d_id FROM district
         LEFT JOIN (SELECT o_w_id, o_d_id, count(*), max(o_id) FROM orders GROUP BY 1, 2) AS numbers
             ON o_w_id = d_w_id AND o_d_id = d_id
         WHERE count IS DISTINCT FROM d_next_o_id - 1 OR max <> count",
    ),
    (
        "a district's new orders are its latest, without a gap",
        "SELECT d_id FROM district JOIN new_order ON no_w_id = d_w_id AND no_d_id = d_id
         GROUP BY d_w_id, d_id, d_next_o_id
         HAVING max(no_o_id) <> d_next_o_id - 1 OR count(*) <> d_next_o_id - min(no_o_id)",
    ),
    (
        "an order is new until it has a carrier",
        "SELECT o_id FROM orders LEFT JOIN new_order ON no_w_id = o_w_id AND no_d_id = o_d_id AND no_o_id = o_id
         WHERE (o_carrier_id IS NULL) = (no_o_id IS NULL)",
    ),
    (
        "an order has all of its lines, which are delivered once it has a carrier",
        "SELECT o_id FROM orders
         FULL JOIN (SELECT ol_w_id, ol_d_id, ol_o_id, count(*) AS lines, count(ol_delivery_d) AS delivered
                    FROM order_line GROUP BY 1, 2, 3) AS counts
             ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
         WHERE lines IS DISTINCT FROM o_ol_cnt OR delivered <> CASE WHEN o_carrier_id IS NULL THEN 0 ELSE lines END",
    ),
    (
        "a customer's payments are those in the history",
        "SELECT c_id FROM customer
         LEFT JOIN (SELECT h_c_w_id, h_c_d_id, h_c_id, count(*), sum(h_amount) AS paid
                    FROM history GROUP BY 1, 2, 3) AS payments
             ON h_c_w_id = c_w_id AND h_c_d_id = c_d_id AND h_c_id = c_id
         WHERE c_ytd_payment IS DISTINCT FROM paid OR c_payment_cnt <> count",
    ),
    (
        "a customer's balance is what was delivered, less what was paid",
        "SELECT c_id FROM customer
         LEFT JOIN (SELECT o_w_id, o_d_id, o_c_id, sum(ol_amount) AS charged
                    FROM orders JOIN order_line ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
                    WHERE ol_delivery_d IS NOT NULL AND ol_amount > 0 GROUP BY 1, 2, 3) AS charges
             ON o_w_id = c_w_id AND o_d_id = c_d_id AND o_c_id = c_id
         WHERE c_balance <> coalesce(charged, 0) - c_ytd_payment",
    ),
];

pub struct Totals {
    pub orders: Total,
    pub units_sold: Total,
    pub cents_paid: Total,
    pub deliveries: Total,
}

impl Totals {
    pub async fn read(db: &mut Connection) -> Result<Self> {
        Ok(Self {
            orders: Total::read(db, "SELECT count(*) FROM orders").await?,
            units_sold: Total::read(db, "SELECT sum(s_ytd) FROM stock").await?,
            cents_paid: Total::read(db, "SELECT (sum(w_ytd) * 100)::bigint FROM warehouse").await?,
            deliveries: Total::read(db, "SELECT sum(c_delivery_cnt) FROM customer").await?,
        })
    }

    /// Checks the rules too.
    pub async fn check(&self, db: &mut Connection) -> Result<()> {
        for total in [&self.orders, &self.units_sold, &self.cents_paid, &self.deliveries] {
            total.check(db).await?;
        }
        check_rules(db, RULES).await
    }
}
