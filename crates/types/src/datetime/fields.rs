//! The named parts of dates, times and intervals: `extract` and `date_trunc`.

use cohort_wire::{Error, Result, error};

use super::calendar::{iso_week, monday_of, weekday};
use super::{
    Date, FIRST_DAY, Interval, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
    ZonedTime,
};
use super::{TimeZone, UNIX_EPOCH_TIMESTAMP, check, is_finite, split};
use crate::{Numeric, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    Century,
    Millennium,
    Epoch,
    Julian,
    IsoYear,
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    Zone,
    ZoneHour,
    ZoneMinute,
}

impl Unit {
    /// The name must be in lower case.
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "us" | "usec" | "usecs" | "usecond" | "useconds" | "microsecond" | "microseconds" => {
                Self::Microsecond
            }
            "ms" | "msec" | "msecs" | "msecond" | "mseconds" | "millisecond" | "milliseconds" => {
                Self::Millisecond
            }
            "s" | "sec" | "secs" | "second" | "seconds" => Self::Second,
            "m" | "min" | "mins" | "minute" | "minutes" => Self::Minute,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::Hour,
            "d" | "day" | "days" => Self::Day,
            "w" | "week" | "weeks" => Self::Week,
            "mon" | "mons" | "month" | "months" => Self::Month,
            "qtr" | "quarter" => Self::Quarter,
            "y" | "yr" | "yrs" | "year" | "years" => Self::Year,
            "dec" | "decs" | "decade" | "decades" => Self::Decade,
            "c" | "cent" | "century" | "centuries" => Self::Century,
            "mil" | "mils" | "millennium" | "millennia" => Self::Millennium,
            "epoch" => Self::Epoch,
            "j" | "julian" => Self::Julian,
            "isoyear" => Self::IsoYear,
            "dow" => Self::DayOfWeek,
            "isodow" => Self::IsoDayOfWeek,
            "doy" => Self::DayOfYear,
            "timezone" => Self::Zone,
            "timezone_hour" => Self::ZoneHour,
            "timezone_minute" => Self::ZoneMinute,
            _ => return None,
        })
    }

    /// The length of a unit shorter than a day.
    pub(super) fn micros(self) -> Option<i64> {
        [1, 1000, MICROS_PER_SECOND, MICROS_PER_MINUTE, MICROS_PER_HOUR].get(self as usize).copied()
    }

    /// The length of a unit made of months.
    pub(super) fn months(self) -> Option<i64> {
        [1, 3, 12, 120, 1200, 12_000].get((self as usize).checked_sub(Self::Month as usize)?).copied()
    }
}

fn parse_unit(name: &str, ty: Type) -> Result<Unit> {
    Unit::from_name(name)
        .or_else(|| Unit::from_name(&name.to_ascii_lowercase()))
        .ok_or_else(|| unrecognized(name, ty))
}

fn unrecognized(name: &str, ty: Type) -> Error {
    error!(INVALID_PARAMETER_VALUE, "unit \"{}\" not recognized for type {ty}", name.to_ascii_lowercase())
}

fn unsupported(name: &str, ty: Type) -> Error {
    error!(FEATURE_NOT_SUPPORTED, "unit \"{}\" not supported for type {ty}", name.to_ascii_lowercase())
}

/// `extract(name FROM value)`. Of an infinite value, a field that only cycles is `None`.
pub(crate) fn extract(name: &str, ty: Type, value: &Value, zone: &TimeZone) -> Result<Option<Numeric>> {
    let unit = parse_unit(name, ty)?;
    let (at, interval) = (value.as_int(), value.as_interval());
    let (finite, sign) = if ty == Type::INTERVAL {
        (interval.is_finite(), interval.signum())
    } else {
        (is_finite(ty, at), at)
    };
    let at = if finite { at } else { 0 };
    let field = match (ty, unit) {
        (Type::INTERVAL, _) => interval_field(unit, interval),
        (Type::TIMETZ, _) => match (ZonedTime::unpack(at), unit) {
            (zoned, Unit::Epoch) => {
                Some(Numeric::new((zoned.time - zoned.seconds_east * MICROS_PER_SECOND).into(), 6))
            }
            (zoned, Unit::Zone) => Some(zoned.seconds_east.into()),
            (zoned, Unit::ZoneHour) => Some((zoned.seconds_east / 3600).into()),
            (zoned, Unit::ZoneMinute) => Some((zoned.seconds_east / 60 % 60).into()),
            (zoned, _) => time_field(unit, zoned.time),
        },
        (Type::TIME, Unit::Epoch) => Some(Numeric::new(at.into(), 6)),
        (Type::TIME, _) => time_field(unit, at),
        (Type::DATE, Unit::Epoch) => Some((at * 86_400 - UNIX_EPOCH_TIMESTAMP / MICROS_PER_SECOND).into()),
        (Type::DATE, _) => date_field(unit, at).map(Numeric::from),
        (_, Unit::Epoch) => Some(Numeric::new(i128::from(at) - i128::from(UNIX_EPOCH_TIMESTAMP), 6)),
        (Type::TIMESTAMPTZ, Unit::Zone) => Some(zone.offset_at(at).into()),
        (Type::TIMESTAMPTZ, Unit::ZoneHour) => Some((zone.offset_at(at) / 3600).into()),
        (Type::TIMESTAMPTZ, Unit::ZoneMinute) => Some((zone.offset_at(at) / 60 % 60).into()),
        (_, Unit::Julian) => {
            let (day, time) = split(zone.to_local(at));
            Some(Numeric::from(time).over(&MICROS_PER_DAY.into())?.plus(&(day - FIRST_DAY).into())?)
        }
        _ => {
            let (day, time) = split(zone.to_local(at));
            time_field(unit, time).or_else(|| date_field(unit, day).map(Numeric::from))
        }
    };
    let field = field.ok_or_else(|| unsupported(name, ty))?;
    let grows = (Unit::Year..=Unit::IsoYear).contains(&unit)
        || ty == Type::INTERVAL && matches!(unit, Unit::Hour | Unit::Day);
    Ok(if finite { Some(field) } else { grows.then(|| Numeric::infinity(sign.signum() as i32)) })
}

fn time_field(unit: Unit, micros: i64) -> Option<Numeric> {
    let seconds = |scale| Numeric::new((micros % MICROS_PER_MINUTE).into(), scale);
    Some(match unit {
        Unit::Microsecond => seconds(0),
        Unit::Millisecond => seconds(3),
        Unit::Second => seconds(6),
        Unit::Minute => (micros / MICROS_PER_MINUTE % 60).into(),
        Unit::Hour => (micros / MICROS_PER_HOUR).into(),
        _ => return None,
    })
}

fn date_field(unit: Unit, days: i64) -> Option<i64> {
    let date = Date::from_days(days);
    // No year, century or millennium has the number zero.
    let ordinal = |year: i64, years: i64| (year - 1).div_euclid(years) + i64::from(year > 0);
    Some(match unit {
        Unit::Day => date.day,
        Unit::Week => iso_week(days).1,
        Unit::Month => date.month,
        Unit::Quarter => (date.month + 2) / 3,
        Unit::Year => ordinal(date.year, 1),
        Unit::Decade => date.year.div_euclid(10),
        Unit::Century => ordinal(date.year, 100),
        Unit::Millennium => ordinal(date.year, 1000),
        Unit::Julian => days - FIRST_DAY,
        Unit::IsoYear => ordinal(iso_week(days).0, 1),
        Unit::DayOfWeek => weekday(days),
        Unit::IsoDayOfWeek => days - monday_of(days) + 1,
        Unit::DayOfYear => days - Date::first_of(date.year, 1) + 1,
        _ => return None,
    })
}

fn interval_field(unit: Unit, interval: Interval) -> Option<Numeric> {
    let (months, days) = (i64::from(interval.months), i64::from(interval.days));
    let whole = match unit {
        Unit::Day => days,
        Unit::Week => days / 7,
        Unit::Month => months % 12,
        Unit::Quarter => months % 12 / 3 + if months < 0 { -1 } else { 1 },
        Unit::Epoch => {
            // Here a year has 365.25 days, which is five and a quarter more than its twelve months.
            let extra = i128::from(months / 12) * i128::from(MICROS_PER_DAY * 21 / 4);
            return Some(Numeric::new(interval.span() + extra, 6));
        }
        _ => match unit.months() {
            Some(step) => months / step,
            None => return time_field(unit, interval.micros),
        },
    };
    Some(whole.into())
}

/// `date_trunc(name, value)` of a timestamp, timestamptz or interval.
pub(crate) fn truncate(name: &str, ty: Type, value: &Value, zone: &TimeZone) -> Result<Value> {
    let unit = parse_unit(name, ty)?;
    let at = match value {
        _ if unit >= Unit::Zone || unit == Unit::Week && ty == Type::INTERVAL => {
            return Err(unsupported(name, ty));
        }
        _ if unit > Unit::Millennium => return Err(unrecognized(name, ty)),
        Value::Interval(interval) if interval.is_finite() => return Ok(interval.truncated(unit).into()),
        &Value::Int(at) if is_finite(ty, at) => at,
        _ => return Ok(value.clone()),
    };
    let (days, time) = split(zone.to_local(at));
    if let Some(step) = unit.micros() {
        return Ok((at - time % step).into());
    }
    let Date { year, month, .. } = Date::from_days(days);
    let first = match (unit, unit.months()) {
        (Unit::Week, _) => monday_of(days),
        (_, None) => days,
        (Unit::Decade, _) => Date::first_of(year - year.rem_euclid(10), 1),
        (_, Some(step @ ..=12)) => Date::first_of(year, month - (month - 1) % step),
        (_, Some(step)) => Date::first_of(year - (year - 1).rem_euclid(step / 12), 1),
    };
    Ok(check(ty, Some(zone.to_utc(first * MICROS_PER_DAY)))?.into())
}
