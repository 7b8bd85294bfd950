//! Intervals, and arithmetic between them and timestamps.

use cohort_wire::{Error, Result, error};

use super::{Date, MICROS_PER_DAY, TimeZone, Unit, check, infinity, is_finite, join, split};
use crate::numeric::division_by_zero;
use crate::{Type, float};

pub(super) const DAYS_PER_MONTH: i64 = 30;

/// Months and days are kept apart from the time, since their length depends on when they start.
///
/// `==` compares the fields. To SQL, `1 mon` equals `30 days`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

pub(crate) fn interval_overflow() -> Error {
    error!(DATETIME_FIELD_OVERFLOW, "interval out of range")
}

impl Interval {
    pub const ZERO: Self = Self::from_micros(0);
    const INFINITY: Self = Self { months: i32::MAX, days: i32::MAX, micros: i64::MAX };
    const NEGATIVE_INFINITY: Self = Self { months: i32::MIN, days: i32::MIN, micros: i64::MIN };

    pub const fn from_micros(micros: i64) -> Self {
        Self { months: 0, days: 0, micros }
    }

    /// A finite interval, if the fields fit.
    pub(crate) fn new(months: i128, days: i128, micros: i128) -> Result<Self> {
        match (months.try_into(), days.try_into(), micros.try_into()) {
            (Ok(months), Ok(days), Ok(micros)) => {
                Some(Self { months, days, micros }).filter(|new| new.is_finite())
            }
            _ => None,
        }
        .ok_or_else(interval_overflow)
    }

    pub(super) fn infinity(sign: i64) -> Self {
        if sign < 0 { Self::NEGATIVE_INFINITY } else { Self::INFINITY }
    }

    pub fn is_finite(self) -> bool {
        self != Self::INFINITY && self != Self::NEGATIVE_INFINITY
    }

    pub(crate) fn signum(self) -> i64 {
        self.span().signum() as i64
    }

    fn wide(self) -> (i128, i128, i128) {
        (self.months.into(), self.days.into(), self.micros.into())
    }

    /// The length in microseconds, with 30 days to a month and 24 hours to a day.
    pub fn span(self) -> i128 {
        let days = i64::from(self.months) * DAYS_PER_MONTH + i64::from(self.days);
        i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(self.micros)
    }

    pub(crate) fn negated(self) -> Result<Self> {
        let (months, days, micros) = self.wide();
        if self.is_finite() { Self::new(-months, -days, -micros) } else { Ok(Self::infinity(-self.signum())) }
    }

    pub(crate) fn plus(self, other: Self) -> Result<Self> {
        let (a, b) = (self.wide(), other.wide());
        match (self.is_finite(), other.is_finite()) {
            (true, true) => Self::new(a.0 + b.0, a.1 + b.1, a.2 + b.2),
            (false, false) if self != other => Err(interval_overflow()),
            (false, _) => Ok(self),
            (true, false) => Ok(other),
        }
    }

    pub(crate) fn times(self, factor: f64) -> Result<Self> {
        if factor.is_infinite() && self.signum() != 0 {
            return Ok(Self::infinity(self.signum() * factor.signum() as i64));
        }
        self.scaled(|field| field * factor)
    }

    pub(crate) fn over(self, divisor: f64) -> Result<Self> {
        if divisor == 0.0 { Err(division_by_zero()) } else { self.scaled(|field| field / divisor) }
    }

    /// Scales each field. A fraction of a month spills into days, and one of a day into the time.
    fn scaled(self, scale: impl Fn(f64) -> f64) -> Result<Self> {
        if !self.is_finite() {
            let scaled = scale(f64::INFINITY * self.signum() as f64);
            return if scaled.is_nan() {
                Err(interval_overflow())
            } else {
                Ok(Self::infinity(scaled as i64))
            };
        }
        let tidy = |float: f64| (float * 1e6).round_ties_even() / 1e6;
        let whole = |float: f64| float::to_integer(float).map(i128::from).ok_or_else(interval_overflow);
        let (months, days) = (scale(self.months.into()), scale(self.days.into()));
        let spilled_days = tidy(months.fract() * DAYS_PER_MONTH as f64);
        let seconds = tidy((days.fract() + spilled_days - spilled_days.trunc()) * 86_400.0);
        let carried_days = (seconds / 86_400.0).trunc();
        let micros = scale(self.micros as f64) + (seconds - carried_days * 86_400.0) * 1e6;
        Self::new(
            whole(months.trunc())?,
            whole(days.trunc() + spilled_days.trunc() + carried_days)?,
            whole(micros)?,
        )
    }

    /// Turns each 24 hours into a day, or each 30 days into a month, or both, and makes the signs agree.
    pub(crate) fn justified(self, hours: bool, days: bool) -> Result<Self> {
        if !self.is_finite() {
            return Ok(self);
        }
        let (per_day, per_month) = (i128::from(MICROS_PER_DAY), i128::from(DAYS_PER_MONTH));
        let mut fields = self.wide();
        if days {
            fields = (0, fields.0 * per_month + fields.1, fields.2);
        }
        if hours {
            let micros = fields.1 * per_day + fields.2;
            (fields.1, fields.2) = (micros / per_day, micros % per_day);
        }
        if days {
            (fields.0, fields.1) = (fields.1 / per_month, fields.1 % per_month);
        }
        Self::new(fields.0, fields.1, fields.2)
    }

    /// Drops whatever is finer than `unit`.
    pub(crate) fn truncated(self, unit: Unit) -> Self {
        match (unit.months(), unit.micros()) {
            (Some(step), _) => Self { months: self.months - self.months % step as i32, days: 0, micros: 0 },
            (_, Some(step)) => Self { micros: self.micros - self.micros % step, ..self },
            _ => Self { micros: 0, ..self },
        }
    }

    /// `end - start`, in days and time.
    pub(crate) fn between(end: i64, start: i64) -> Result<Self> {
        match (is_finite(Type::TIMESTAMP, end), is_finite(Type::TIMESTAMP, start)) {
            (true, true) => Self::new(0, 0, i128::from(end) - i128::from(start))?.justified(true, false),
            _ if end == start => Err(interval_overflow()),
            _ => Ok(Self::infinity(end.cmp(&start) as i64)),
        }
    }
}

/// `timestamp + interval`. Months and then days move along the zone's calendar; the time simply passes.
pub(crate) fn shift(timestamp: i64, interval: Interval, zone: &TimeZone) -> Result<i64> {
    let ty = Type::TIMESTAMP;
    if !interval.is_finite() {
        let end = infinity(ty, interval.signum());
        return if timestamp == !end { check(ty, None) } else { Ok(end) };
    }
    if !is_finite(ty, timestamp) {
        return Ok(timestamp);
    }
    let move_day = |at: i64, to: &dyn Fn(i64) -> Option<i64>| {
        let (day, time) = split(zone.to_local(at));
        check(ty, to(day).and_then(|day| join(day, time)).map(|local| zone.to_utc(local)))
    };
    let mut at = timestamp;
    if interval.months != 0 {
        at = move_day(at, &|day| Date::from_days(day).plus_months(interval.months.into()).to_days())?;
    }
    if interval.days != 0 {
        at = move_day(at, &|day| Some(day + i64::from(interval.days)))?;
    }
    check(ty, at.checked_add(interval.micros))
}

/// `end - start` field by field, as one states a person's age.
pub(crate) fn age(end: i64, start: i64, zone: &TimeZone) -> Result<Interval> {
    if !is_finite(Type::TIMESTAMP, end) || !is_finite(Type::TIMESTAMP, start) {
        return Interval::between(end, start);
    }
    if end < start {
        return age(start, end, zone)?.negated();
    }
    let ((end_day, end_time), (start_day, start_time)) =
        (split(zone.to_local(end)), split(zone.to_local(start)));
    let (end, start) = (Date::from_days(end_day), Date::from_days(start_day));
    let (borrowed, micros) = split(end_time - start_time);
    let mut days = end.day - start.day + borrowed;
    let mut months = (end.year - start.year) * 12 + end.month - start.month;
    if days < 0 {
        days += start.days_in_month();
        months -= 1;
    }
    Interval::new(months.into(), days.into(), micros.into())
}
