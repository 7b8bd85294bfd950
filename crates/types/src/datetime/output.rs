//! Writing dates and times, and the `DateStyle` setting that governs it.
//!
//! | Style | Date | Timestamp with time zone |
//! |---|---|---|
//! | ISO | `1997-12-17` | `1997-12-17 07:37:16-08` |
//! | SQL | `12/17/1997` | `12/17/1997 07:37:16 PST` |
//! | Postgres | `12-17-1997` | `Wed Dec 17 07:37:16 1997 PST` |
//! | German | `17.12.1997` | `17.12.1997 07:37:16 PST` |

use std::fmt;

use cohort_wire::{Result, error};

use super::calendar::{MONTHS, WEEKDAYS, weekday};
use super::zone::write_offset;
use super::{
    Date, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, ZonedTime, is_finite, split, zone_of,
};
use crate::text::{append, write_padded};
use crate::{Context, Type};

/// The `DateStyle` setting. `Display` gives what SHOW shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DateStyle {
    format: Format,
    pub(super) order: FieldOrder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Format {
    #[default]
    Iso,
    Sql,
    Postgres,
    German,
    /// Only for JSON: no setting selects it.
    Iso8601,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum FieldOrder {
    #[default]
    Mdy,
    Dmy,
    Ymd,
}

impl DateStyle {
    /// Applies a setting such as `ISO, DMY`. What it leaves out stays as it is.
    pub fn updated(mut self, setting: &str) -> Result<Self> {
        fn agree<T: Copy + PartialEq>(slot: &mut Option<T>, value: T) -> bool {
            *slot.get_or_insert(value) == value
        }
        let invalid = |detail: &str| {
            error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"DateStyle\": \"{setting}\"")
                .with_detail(detail)
        };
        let (mut format, mut order) = (None, None);
        for word in setting.to_ascii_lowercase().split(',').map(str::trim) {
            let consistent = match word {
                "iso" => agree(&mut format, Format::Iso),
                "sql" => agree(&mut format, Format::Sql),
                "postgres" | "postgresql" => agree(&mut format, Format::Postgres),
                "german" => agree(&mut format, Format::German),
                "ymd" => agree(&mut order, FieldOrder::Ymd),
                "dmy" | "euro" | "european" => agree(&mut order, FieldOrder::Dmy),
                "mdy" | "us" | "noneuro" | "noneuropean" => agree(&mut order, FieldOrder::Mdy),
                "default" => {
                    self = Self::default();
                    true
                }
                _ => return Err(invalid(&format!("Unrecognized key word: \"{word}\"."))),
            };
            if !consistent {
                return Err(invalid("Conflicting \"DateStyle\" specifications."));
            }
        }
        let implied = if format == Some(Format::German) { FieldOrder::Dmy } else { self.order };
        Ok(Self { format: format.unwrap_or(self.format), order: order.unwrap_or(implied) })
    }
}

impl fmt::Display for DateStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = ["ISO", "SQL", "Postgres", "German"][self.format as usize];
        write!(f, "{format}, {}", ["MDY", "DMY", "YMD"][self.order as usize])
    }
}

pub(crate) fn write(out: &mut Vec<u8>, ty: Type, value: i64, context: &dyn Context) {
    write_in_style(out, ty, value, context.date_style(), context);
}

/// The form that JSON has, such as `1997-12-17T07:37:16-08:00`.
pub(crate) fn write_iso_8601(out: &mut Vec<u8>, ty: Type, value: i64, context: &dyn Context) {
    write_in_style(out, ty, value, DateStyle { format: Format::Iso8601, order: FieldOrder::Ymd }, context);
}

fn write_in_style(out: &mut Vec<u8>, ty: Type, value: i64, style: DateStyle, context: &dyn Context) {
    if ty == Type::TIME {
        return write_time(out, value.unsigned_abs());
    }
    if ty == Type::TIMETZ {
        let ZonedTime { time, seconds_east } = ZonedTime::unpack(value);
        write_time(out, time.unsigned_abs());
        return write_offset(out, seconds_east);
    }
    if !is_finite(ty, value) {
        return out.extend_from_slice(if value < 0 { b"-infinity" } else { b"infinity" });
    }
    let zone = zone_of(ty, context);
    let local = zone.to_local(value);
    let (days, time) = if ty == Type::DATE { (value, 0) } else { split(local) };
    let mut date = Date::from_days(days);
    let before_christ = date.year <= 0;
    if before_christ {
        date.year = 1 - date.year;
    }
    if ty == Type::DATE {
        write_date(out, date, style);
    } else if style.format == Format::Postgres {
        let (name, month, day) =
            (&WEEKDAYS[weekday(days) as usize][..3], &MONTHS[date.month as usize - 1][..3], date.day);
        match style.order {
            FieldOrder::Dmy => append(out, format_args!("{name} {day:02} {month} ")),
            _ => append(out, format_args!("{name} {month} {day:02} ")),
        }
        write_time(out, time as u64);
        append(out, format_args!(" {:04}", date.year));
    } else {
        write_date(out, date, style);
        out.push(if style.format == Format::Iso8601 { b'T' } else { b' ' });
        write_time(out, time as u64);
    }
    if ty == Type::TIMESTAMPTZ && matches!(style.format, Format::Iso | Format::Iso8601) {
        write_offset(out, (local - value) / MICROS_PER_SECOND);
        if style.format == Format::Iso8601 && (local - value) % MICROS_PER_HOUR == 0 {
            out.extend(b":00");
        }
    } else if ty == Type::TIMESTAMPTZ {
        out.push(b' ');
        zone.write_abbreviation(out, value);
    }
    if before_christ {
        out.extend_from_slice(b" BC");
    }
}

fn write_date(out: &mut Vec<u8>, date: Date, style: DateStyle) {
    let (year, month, day) = ((date.year, 4), (date.month, 2), (date.day, 2));
    let local = if style.order == FieldOrder::Dmy { [day, month, year] } else { [month, day, year] };
    let (fields, separator) = match style.format {
        Format::Iso | Format::Iso8601 => ([year, month, day], b'-'),
        Format::Sql => (local, b'/'),
        Format::Postgres => (local, b'-'),
        Format::German => ([day, month, year], b'.'),
    };
    for (number, width) in fields {
        write_padded(out, number, width);
        out.push(separator);
    }
    out.pop();
}

/// Writes `04:05:06.78`, with as many hours as there are.
pub(super) fn write_time(out: &mut Vec<u8>, micros: u64) {
    write_padded(out, (micros / MICROS_PER_HOUR as u64) as i64, 2);
    let rest = (micros % MICROS_PER_HOUR as u64) as i64;
    for number in [rest / MICROS_PER_MINUTE, rest / MICROS_PER_SECOND % 60] {
        out.extend([b':', b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]);
    }
    if rest % MICROS_PER_SECOND != 0 {
        out.push(b'.');
        write_padded(out, rest % MICROS_PER_SECOND, 6);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}
