//! Dates, times, timestamps and intervals.
//!
//! All count from 2000-01-01 in the proleptic Gregorian calendar: a date in days, a timestamp in
//! microseconds. A timestamptz counts in UTC, and becomes a local timestamp through a [`TimeZone`].

mod calendar;
mod fields;
mod input;
mod interval;
mod interval_text;
mod output;
mod template;
mod timetz;
mod zone;

use std::time::{SystemTime, UNIX_EPOCH};

use cohort_wire::{Error, Result, error};

pub(crate) use self::calendar::Date;
pub(crate) use self::fields::{Unit, extract, truncate};
pub(crate) use self::input::parse;
pub use self::interval::Interval;
pub(crate) use self::interval::{age, interval_overflow, shift};
pub use self::interval_text::IntervalStyle;
pub use self::output::DateStyle;
pub(crate) use self::output::{write, write_iso_8601};
pub(crate) use self::template::{Moment, ordinal_suffix, parse_template};
pub(crate) use self::timetz::ZonedTime;
pub use self::zone::TimeZone;
use crate::{Context, Type};

pub(crate) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub(crate) const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub(crate) const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
/// 1970-01-01, as a timestamp.
pub(crate) const UNIX_EPOCH_TIMESTAMP: i64 = -10_957 * MICROS_PER_DAY;

/// Julian day 0, in 4714 BC, is the first of both dates and timestamps.
const FIRST_DAY: i64 = -2_451_545;
/// The first days too late for a date (in the year 5874898) and for a timestamp (in 294277).
const DATE_END: i64 = 2_145_031_949;
const TIMESTAMP_END: i64 = 106_751_983;

/// The present moment, as a timestamptz.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64 + UNIX_EPOCH_TIMESTAMP
}

/// The date or timestamp `infinity`, or `-infinity` if `sign` is negative.
pub(crate) fn infinity(ty: Type, sign: i64) -> i64 {
    let greatest = if ty == Type::DATE { i32::MAX.into() } else { i64::MAX };
    if sign < 0 { !greatest } else { greatest }
}

pub(crate) fn is_finite(ty: Type, value: i64) -> bool {
    value != infinity(ty, value)
}

fn in_range(ty: Type, value: i64) -> bool {
    match ty {
        Type::DATE => (FIRST_DAY..DATE_END).contains(&value),
        Type::TIMETZ => true,
        Type::TIME => (0..=MICROS_PER_DAY).contains(&value),
        _ => (FIRST_DAY * MICROS_PER_DAY..TIMESTAMP_END * MICROS_PER_DAY).contains(&value),
    }
}

/// Passes on a finite date, time or timestamp that is in range. `None` stands for an overflow.
pub(crate) fn check(ty: Type, value: Option<i64>) -> Result<i64> {
    value.filter(|&value| in_range(ty, value)).ok_or_else(|| out_of_range(ty, ""))
}

pub(crate) fn check_received(ty: Type, value: i64) -> Result<i64> {
    if ty != Type::TIME && !is_finite(ty, value) { Ok(value) } else { check(ty, Some(value)) }
}

/// Packs a timetz whose parts are in range. Every new one comes through here, since a zone such as
/// `UTC+20` would give a value that neither its text nor its binary form could bring back.
pub(crate) fn check_zoned_time(time: i64, seconds_east: i64) -> Result<i64> {
    if seconds_east.abs() / 3600 > input::MAX_OFFSET_HOURS {
        return Err(error!(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement out of range"));
    }
    Ok(ZonedTime { time: check(Type::TIME, Some(time))?, seconds_east }.pack())
}

fn out_of_range(ty: Type, suffix: &str) -> Error {
    error!(DATETIME_FIELD_OVERFLOW, "{} out of range{suffix}", ty.name().trim_end_matches("tz"))
}

/// The day of a timestamp, and the time within it.
pub(crate) fn split(timestamp: i64) -> (i64, i64) {
    (timestamp.div_euclid(MICROS_PER_DAY), timestamp.rem_euclid(MICROS_PER_DAY))
}

pub(crate) fn join(day: i64, time: i64) -> Option<i64> {
    day.checked_mul(MICROS_PER_DAY)?.checked_add(time)
}

/// Rounds to a multiple of `step`, with ties away from zero.
pub(crate) fn round_micros(micros: i64, step: i64) -> Option<i64> {
    Some(micros.checked_add(step / 2 * micros.signum())? / step * step)
}

/// The zone in which a value of this type has its calendar fields. Only a timestamptz has a real one.
pub(crate) fn zone_of(ty: Type, context: &dyn Context) -> TimeZone {
    if ty == Type::TIMESTAMPTZ { context.time_zone() } else { TimeZone::UTC }
}

fn is_time(ty: Type) -> bool {
    matches!(ty, Type::TIME | Type::TIMETZ)
}

/// Casts among dates, times and timestamps. Infinity has no time.
pub(crate) fn convert(from: Type, to: Type, value: i64, context: &dyn Context) -> Result<Option<i64>> {
    if !is_finite(from, value) {
        return Ok((!is_time(to)).then(|| infinity(to, value)));
    }
    if from == Type::TIMETZ {
        return Ok(Some(ZonedTime::unpack(value).time));
    }
    if to == Type::TIMETZ {
        let (zone, is_bare) = (context.time_zone(), from == Type::TIME);
        let seconds_east = zone.offset_at(if is_bare { context.transaction_time() } else { value });
        let time = if is_bare { value } else { split(zone.to_local(value)).1 };
        return check_zoned_time(time, seconds_east).map(Some);
    }
    let local = match from {
        Type::DATE if value >= TIMESTAMP_END => return Err(out_of_range(from, " for timestamp")),
        Type::DATE => value * MICROS_PER_DAY,
        _ => zone_of(from, context).to_local(value),
    };
    let converted = match to {
        Type::DATE => split(local).0,
        Type::TIME => split(local).1,
        _ => zone_of(to, context).to_utc(local),
    };
    check(to, Some(converted)).map(Some)
}
