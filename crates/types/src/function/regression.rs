//! Aggregates of pairs `(y, x)`: covariance, correlation and linear regression.

use super::{Accumulator, Table};
use crate::Value;
use crate::ty::names::{FLOAT8, INT8};

/// Sums over the pairs without a NULL. The products are of distances from the mean.
#[derive(Clone, Debug, Default)]
pub(super) struct Pairs {
    count: f64,
    x: f64,
    y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Pairs {
    pub(super) fn add(&mut self, y: f64, x: f64) {
        (self.count, self.x, self.y) = (self.count + 1.0, self.x + x, self.y + y);
        let (dx, dy) = (x * self.count - self.x, y * self.count - self.y);
        let weight = 1.0 / (self.count * (self.count - 1.0).max(1.0));
        self.xx += dx * dx * weight;
        self.yy += dy * dy * weight;
        self.xy += dx * dy * weight;
    }

    fn unless_empty(&self, result: f64) -> Value {
        (self.count > 0.0).then_some(result).into()
    }
}

fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    (divisor != 0.0).then(|| dividend / divisor)
}

pub(super) fn register(t: &mut Table) {
    macro_rules! aggregates {
        ($($name:literal, $result:ident, $finish:expr;)*) => {
            $(t.aggregate($name, &[FLOAT8; 2], $result, |args| Accumulator::pairs(args, $finish));)*
        };
    }
    aggregates! {
        "regr_count", INT8, |p| (p.count as i64).into();
        "regr_avgx", FLOAT8, |p| ratio(p.x, p.count).into();
        "regr_avgy", FLOAT8, |p| ratio(p.y, p.count).into();
        "regr_sxx", FLOAT8, |p| p.unless_empty(p.xx);
        "regr_syy", FLOAT8, |p| p.unless_empty(p.yy);
        "regr_sxy", FLOAT8, |p| p.unless_empty(p.xy);
        "regr_slope", FLOAT8, |p| ratio(p.xy, p.xx).into();
        "regr_intercept", FLOAT8, |p| ratio(p.x * p.xy, p.xx).map(|rise| (p.y - rise) / p.count).into();
        "regr_r2", FLOAT8, |p| (p.xx != 0.0).then(|| ratio(p.xy * p.xy, p.xx * p.yy).unwrap_or(1.0)).into();
        "covar_pop", FLOAT8, |p| ratio(p.xy, p.count).into();
        "covar_samp", FLOAT8, |p| ratio(p.xy, (p.count - 1.0).max(0.0)).into();
        "corr", FLOAT8, |p| ratio(p.xy, (p.xx * p.yy).sqrt()).into();
    }
}
