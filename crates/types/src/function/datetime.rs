//! Functions and operators of dates, times and intervals.

use cohort_wire::{Result, error};

use super::{Call, Table};
use crate::datetime::{self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::datetime::{UNIX_EPOCH_TIMESTAMP, ZonedTime, check, convert, is_finite, zone_of};
use crate::ty::names::{
    BOOL, DATE, FLOAT8, INT4, INTERVAL, NUMERIC, TEXT, TIME, TIMESTAMP, TIMESTAMPTZ, TIMETZ,
};
use crate::{Interval, Numeric, TimeZone, Type, Value, float};

pub(super) fn register(t: &mut Table) {
    for name in ["now", "transaction_timestamp", "current_timestamp"] {
        t.scalar(name, &[], TIMESTAMPTZ, |_, call| Ok(call.context.transaction_time().into())).stable();
    }
    t.scalar("statement_timestamp", &[], TIMESTAMPTZ, |_, call| Ok(call.context.statement_time().into()))
        .stable();
    t.scalar("clock_timestamp", &[], TIMESTAMPTZ, |_, _| Ok(datetime::now().into())).volatile();
    for (name, ty) in
        [("current_date", DATE), ("current_time", TIMETZ), ("localtime", TIME), ("localtimestamp", TIMESTAMP)]
    {
        t.scalar(name, &[], ty, |_, call| {
            Ok(convert(TIMESTAMPTZ, call.result, call.context.transaction_time(), call.context)?.into())
        })
        .stable();
    }
    register_arithmetic(t);
    register_constructors(t);
    register_zoned_times(t);
    for ty in [DATE, TIME, TIMETZ, TIMESTAMP, TIMESTAMPTZ, INTERVAL] {
        t.binary("extract", [TEXT, ty], NUMERIC, |unit, value, call| {
            Ok(extract(unit, call.args[1], value, call)?.into())
        })
        .zoned();
        t.scalar("date_part", &[TEXT, ty], FLOAT8, date_part).zoned();
        if ty != TIME && ty != TIMETZ {
            t.scalar("isfinite", &[ty], BOOL, |a, call| {
                Ok((is_finite(call.args[0], a[0].as_int()) && a[0].as_interval().is_finite()).into())
            });
        }
    }
    for args in [&[TEXT, TIMESTAMP][..], &[TEXT, TIMESTAMPTZ], &[TEXT, TIMESTAMPTZ, TEXT], &[TEXT, INTERVAL]]
    {
        t.scalar("date_trunc", args, args[1], |a, call| {
            let zone = a.get(2).map_or_else(|| Ok(zone_of(call.result, call.context)), zone_argument)?;
            datetime::truncate(a[0].as_str(), call.result, &a[1], &zone)
        })
        .zoned();
    }
    for (ty, other) in [(TIMESTAMP, TIMESTAMPTZ), (TIMESTAMPTZ, TIMESTAMP)] {
        t.scalar("timezone", &[TEXT, ty], other, |a, call| at_time_zone(&zone_argument(&a[0])?, &a[1], call));
        t.scalar("timezone", &[INTERVAL, ty], other, |a, call| {
            at_time_zone(&zone_argument(&a[0])?, &a[1], call)
        });
        t.scalar("timezone", &[ty], other, |a, call| at_time_zone(&call.context.time_zone(), &a[0], call))
            .stable();
        t.scalar("date_bin", &[INTERVAL, ty, ty], ty, |a, _| {
            bin(a[0].as_interval(), a[1].as_int(), a[2].as_int())
        });
        t.scalar("age", &[ty, ty], INTERVAL, |a, call| age(a[0].as_int(), &a[1], call)).zoned();
        t.scalar("age", &[ty], INTERVAL, |a, call| {
            let today =
                convert(TIMESTAMPTZ, DATE, call.context.transaction_time(), call.context)?.unwrap_or(0);
            age(convert(DATE, call.args[0], today, call.context)?.unwrap_or(0), &a[0], call)
        })
        .stable();
    }
    for ty in [TIME, TIMESTAMP, TIMESTAMPTZ] {
        for (first, second) in [(ty, ty), (ty, INTERVAL), (INTERVAL, ty), (INTERVAL, INTERVAL)] {
            t.scalar("overlaps", &[ty, first, ty, second], BOOL, |a, call| {
                Ok(overlaps(period(&a[..2], call)?, period(&a[2..], call)?).into())
            })
            .lenient()
            .zoned();
        }
    }
    t.scalar("justify_hours", &[INTERVAL], INTERVAL, |a, _| {
        Ok(a[0].as_interval().justified(true, false)?.into())
    });
    t.scalar("justify_days", &[INTERVAL], INTERVAL, |a, _| {
        Ok(a[0].as_interval().justified(false, true)?.into())
    });
    t.scalar("justify_interval", &[INTERVAL], INTERVAL, |a, _| {
        Ok(a[0].as_interval().justified(true, true)?.into())
    });
}

fn register_arithmetic(t: &mut Table) {
    t.scalar("+", &[DATE, INT4], DATE, |a, _| add_days(a[0].as_int(), a[1].as_int()));
    t.scalar("+", &[INT4, DATE], DATE, |a, _| add_days(a[1].as_int(), a[0].as_int()));
    t.scalar("-", &[DATE, INT4], DATE, |a, _| add_days(a[0].as_int(), -a[1].as_int()));
    t.scalar("-", &[DATE, DATE], INT4, |a, _| {
        if !a.iter().all(|date| is_finite(DATE, date.as_int())) {
            return Err(error!(DATETIME_FIELD_OVERFLOW, "cannot subtract infinite dates"));
        }
        Ok((a[0].as_int() - a[1].as_int()).into())
    });
    t.scalar("+", &[DATE, TIME], TIMESTAMP, |a, call| {
        add(DATE, &a[0], Interval::from_micros(a[1].as_int()), call)
    });
    t.scalar("+", &[TIME, DATE], TIMESTAMP, |a, call| {
        add(DATE, &a[1], Interval::from_micros(a[0].as_int()), call)
    });
    for ty in [DATE, TIME, TIMETZ, TIMESTAMP, TIMESTAMPTZ, INTERVAL] {
        let result = if ty == DATE { TIMESTAMP } else { ty };
        t.scalar("+", &[ty, INTERVAL], result, |a, call| add(call.args[0], &a[0], a[1].as_interval(), call))
            .zoned();
        t.scalar("-", &[ty, INTERVAL], result, |a, call| {
            subtract(call.args[0], &a[0], a[1].as_interval(), call)
        })
        .zoned();
        if ty != INTERVAL {
            t.scalar("+", &[INTERVAL, ty], result, |a, call| {
                add(call.args[1], &a[1], a[0].as_interval(), call)
            })
            .zoned();
        }
    }
    for ty in [TIMESTAMP, TIMESTAMPTZ] {
        t.scalar(
            "-",
            &[ty, ty],
            INTERVAL,
            |a, _| Ok(Interval::between(a[0].as_int(), a[1].as_int())?.into()),
        );
    }
    for args in [&[TIMESTAMPTZ, INTERVAL][..], &[TIMESTAMPTZ, INTERVAL, TEXT]] {
        t.scalar("date_add", args, TIMESTAMPTZ, |a, call| add_in_zone(a, a[1].as_interval(), call)).stable();
        t.scalar("date_subtract", args, TIMESTAMPTZ, |a, call| {
            add_in_zone(a, a[1].as_interval().negated()?, call)
        })
        .stable();
    }
    t.scalar("-", &[TIME, TIME], INTERVAL, |a, _| {
        Ok(Interval::from_micros(a[0].as_int() - a[1].as_int()).into())
    });
    t.scalar("-", &[INTERVAL], INTERVAL, |a, _| Ok(a[0].as_interval().negated()?.into()));
    t.scalar("*", &[INTERVAL, FLOAT8], INTERVAL, |a, _| {
        Ok(a[0].as_interval().times(a[1].as_float())?.into())
    });
    t.scalar("*", &[FLOAT8, INTERVAL], INTERVAL, |a, _| {
        Ok(a[1].as_interval().times(a[0].as_float())?.into())
    });
    t.scalar("/", &[INTERVAL, FLOAT8], INTERVAL, |a, _| Ok(a[0].as_interval().over(a[1].as_float())?.into()));
}

fn register_zoned_times(t: &mut Table) {
    for zone in [TEXT, INTERVAL] {
        t.scalar("timezone", &[zone, TIMETZ], TIMETZ, |a, call| {
            let seconds_east = zone_argument(&a[0])?.offset_at(call.context.transaction_time());
            let moved = ZonedTime::unpack(a[1].as_int()).in_zone(seconds_east);
            Ok(datetime::check_zoned_time(moved.time, seconds_east)?.into())
        })
        .stable();
    }
    t.scalar("+", &[DATE, TIMETZ], TIMESTAMPTZ, |a, call| on_date(&a[0], &a[1], call));
    t.scalar("+", &[TIMETZ, DATE], TIMESTAMPTZ, |a, call| on_date(&a[1], &a[0], call));
}

fn on_date(date: &Value, time: &Value, call: &Call) -> Result<Value> {
    let ZonedTime { time, seconds_east } = ZonedTime::unpack(time.as_int());
    add(DATE, date, Interval::from_micros(time - seconds_east * MICROS_PER_SECOND), call)
}

fn register_constructors(t: &mut Table) {
    let fields = [INT4, INT4, INT4, INT4, INT4, FLOAT8, TEXT];
    t.scalar("make_date", &fields[..3], DATE, |a, _| Ok(make_date(a)?.into()));
    t.scalar("make_time", &fields[3..6], TIME, |a, _| Ok(make_time(a)?.into()));
    t.scalar("make_timestamp", &fields[..6], TIMESTAMP, make_timestamp);
    t.scalar("make_timestamptz", &fields[..6], TIMESTAMPTZ, make_timestamp).stable();
    t.scalar("make_timestamptz", &fields, TIMESTAMPTZ, make_timestamp).stable();
    for count in 0..7 {
        t.scalar("make_interval", &[INT4; 6][..count], INTERVAL, make_interval);
    }
    let all =
        t.scalar("make_interval", &[INT4, INT4, INT4, INT4, INT4, INT4, FLOAT8], INTERVAL, make_interval);
    (all.parameters, all.defaults) =
        (&["years", "months", "weeks", "days", "hours", "mins", "secs"], &["0"; 7]);
    t.scalar("to_timestamp", &[FLOAT8], TIMESTAMPTZ, |a, _| match a[0].as_float() {
        seconds if seconds.is_infinite() => Ok(datetime::infinity(TIMESTAMPTZ, seconds as i64).into()),
        seconds => {
            let micros = (seconds + (UNIX_EPOCH_TIMESTAMP / MICROS_PER_SECOND) as f64) * 1e6;
            Ok(check(TIMESTAMPTZ, float::to_integer(micros))?.into())
        }
    });
}

fn add_days(date: i64, days: i64) -> Result<Value> {
    Ok(if is_finite(DATE, date) { check(DATE, Some(date + days))? } else { date }.into())
}

fn add(ty: Type, value: &Value, interval: Interval, call: &Call) -> Result<Value> {
    let start = match ty {
        INTERVAL => return Ok(value.as_interval().plus(interval)?.into()),
        TIME if !interval.is_finite() => {
            return Err(error!(DATETIME_FIELD_OVERFLOW, "cannot add infinite interval to time"));
        }
        TIME => {
            return Ok((value.as_int() + interval.micros % MICROS_PER_DAY).rem_euclid(MICROS_PER_DAY).into());
        }
        TIMETZ => {
            let zoned = ZonedTime::unpack(value.as_int());
            return Ok(ZonedTime { time: add(TIME, &zoned.time.into(), interval, call)?.as_int(), ..zoned }
                .pack()
                .into());
        }
        DATE => midnight(value, call)?,
        _ => value.as_int(),
    };
    Ok(datetime::shift(start, interval, &zone_of(ty, call.context))?.into())
}

/// Unlike a timestamp, a time or an interval can take away what is too negative to be negated.
fn subtract(ty: Type, value: &Value, interval: Interval, call: &Call) -> Result<Value> {
    match ty {
        TIME | TIMETZ if interval.is_finite() => {
            add(ty, value, Interval::from_micros(-(interval.micros % MICROS_PER_DAY)), call)
        }
        INTERVAL if interval.is_finite() && value.as_interval().is_finite() => {
            let (left, less) = (value.as_interval(), |a: i64, b: i64| i128::from(a) - i128::from(b));
            let (months, days) = (
                less(left.months.into(), interval.months.into()),
                less(left.days.into(), interval.days.into()),
            );
            Ok(Interval::new(months, days, less(left.micros, interval.micros))?.into())
        }
        _ => add(ty, value, interval.negated()?, call),
    }
}

fn add_in_zone(a: &[Value], interval: Interval, call: &Call) -> Result<Value> {
    let zone = a.get(2).map_or_else(|| Ok(call.context.time_zone()), zone_argument)?;
    Ok(datetime::shift(a[0].as_int(), interval, &zone)?.into())
}

fn midnight(date: &Value, call: &Call) -> Result<i64> {
    Ok(convert(DATE, TIMESTAMP, date.as_int(), call.context)?.unwrap_or(0))
}

fn age(end: i64, start: &Value, call: &Call) -> Result<Value> {
    Ok(datetime::age(end, start.as_int(), &zone_of(call.args[0], call.context))?.into())
}

fn extract(field: &Value, ty: Type, value: &Value, call: &Call) -> Result<Option<Numeric>> {
    datetime::extract(field.as_str(), ty, value, &zone_of(ty, call.context))
}

fn date_part(a: &[Value], call: &Call) -> Result<Value> {
    let part = match call.args[1] {
        DATE => extract(&a[0], TIMESTAMP, &midnight(&a[1], call)?.into(), call)?,
        ty => extract(&a[0], ty, &a[1], call)?,
    };
    Ok(part.map(|part| part.to_float(FLOAT8)).transpose()?.into())
}

fn zone_argument(zone: &Value) -> Result<TimeZone> {
    let Value::Interval(offset) = zone else { return TimeZone::lookup(zone.as_str()) };
    if offset.months != 0 || offset.days != 0 {
        return Err(error!(INVALID_PARAMETER_VALUE, "interval time zone must not include months or days"));
    }
    TimeZone::fixed(offset.micros / MICROS_PER_SECOND)
        .ok_or_else(|| error!(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement out of range"))
}

fn at_time_zone(zone: &TimeZone, value: &Value, call: &Call) -> Result<Value> {
    let (ty, at) = (call.result, value.as_int());
    if !is_finite(ty, at) {
        return Ok(at.into());
    }
    Ok(check(ty, Some(if ty == TIMESTAMP { zone.to_local(at) } else { zone.to_utc(at) }))?.into())
}

fn bin(stride: Interval, at: i64, origin: i64) -> Result<Value> {
    if !is_finite(TIMESTAMP, at) {
        return Ok(at.into());
    }
    if !is_finite(TIMESTAMP, origin) {
        return Err(error!(DATETIME_FIELD_OVERFLOW, "origin out of range"));
    }
    if !stride.is_finite() {
        return Err(error!(DATETIME_FIELD_OVERFLOW, "timestamps cannot be binned into infinite intervals"));
    }
    if stride.months != 0 {
        return Err(error!(
            FEATURE_NOT_SUPPORTED,
            "timestamps cannot be binned into intervals containing months or years"
        ));
    }
    if stride.span() <= 0 {
        return Err(error!(DATETIME_FIELD_OVERFLOW, "stride must be greater than zero"));
    }
    let start = i128::from(at) - (i128::from(at) - i128::from(origin)).rem_euclid(stride.span());
    Ok(check(TIMESTAMP, start.try_into().ok())?.into())
}

/// A start and an end. Given one NULL end, a period starts at the other and has an unknown end.
type Period = Option<(i64, Option<i64>)>;

/// Reads two ends in either order, or a start and a length.
fn period(a: &[Value], call: &Call) -> Result<Period> {
    let end = match a[1] {
        Value::Interval(_) if a[0].is_null() => Value::Null,
        Value::Interval(length) => add(call.args[0], &a[0], length, call)?,
        _ => a[1].clone(),
    };
    let known = || [&a[0], &end].into_iter().filter(|end| !end.is_null()).map(Value::as_int);
    Ok(known().min().map(|start| (start, known().max().filter(|_| known().count() == 2))))
}

fn overlaps(one: Period, other: Period) -> Option<bool> {
    let (one, other) = (one?, other?);
    let (earlier, later) = if one.0 <= other.0 { (one, other) } else { (other, one) };
    if earlier.0 < later.0 && later.0 < earlier.1? {
        return Some(true);
    }
    earlier.1.and(later.1).map(|_| earlier.0 == later.0)
}

fn make_date(a: &[Value]) -> Result<i64> {
    let [year, month, day] = [0, 1, 2].map(|index| a[index].as_int());
    let days = Date { year: year + i64::from(year < 0), month, day }.to_days().filter(|_| year != 0);
    let invalid =
        || error!(DATETIME_FIELD_OVERFLOW, "date field value out of range: {year}-{month:02}-{day:02}");
    check(DATE, Some(days.ok_or_else(invalid)?))
}

fn make_time(a: &[Value]) -> Result<i64> {
    let (hour, minute, second) = (a[0].as_int(), a[1].as_int(), a[2].as_float());
    let valid = (0..=24).contains(&hour) && (0..60).contains(&minute) && (0.0..=60.0).contains(&second);
    let time = valid.then(|| {
        hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + (second * 1e6).round_ties_even() as i64
    });
    let invalid =
        |_| error!(DATETIME_FIELD_OVERFLOW, "time field value out of range: {hour}:{minute:02}:{second:02}");
    check(TIME, time).map_err(invalid)
}

fn make_timestamp(a: &[Value], call: &Call) -> Result<Value> {
    let zone = a.get(6).map_or_else(|| Ok(zone_of(call.result, call.context)), zone_argument)?;
    let local = datetime::join(make_date(a)?, make_time(&a[3..])?);
    Ok(check(call.result, local.map(|local| zone.to_utc(local)))?.into())
}

/// Years, months, weeks, days, hours, minutes and seconds, as far as they are given.
fn make_interval(a: &[Value], _: &Call) -> Result<Value> {
    let field =
        |index: usize, unit: i64| i128::from(a.get(index).map_or(0, Value::as_int)) * i128::from(unit);
    let seconds = float::to_integer(a.get(6).map_or(0.0, Value::as_float) * 1e6)
        .ok_or_else(datetime::interval_overflow)?;
    let micros = field(4, MICROS_PER_HOUR) + field(5, MICROS_PER_MINUTE) + i128::from(seconds);
    Ok(Interval::new(field(0, 12) + field(1, 1), field(2, 7) + field(3, 1), micros)?.into())
}
