//! Type modifiers, such as the 10 of `varchar(10)`, packed into an `i32` as PostgreSQL's clients expect.
//!
//! | Type | Typmod |
//! |---|---|
//! | `varchar(n)`, `char(n)` | `n + 4` |
//! | `numeric(p, s)` | `(p << 16 \| s & 0x7FF) + 4` |
//! | `time(p)`, `timestamp(p)`, `timestamptz(p)` | `p` |
//! | `interval fields(p)` | `fields << 16 \| p`, each all ones if not given |

use cohort_wire::{Result, error};

use crate::datetime::{self, Unit, ZonedTime};
use crate::string::first_chars;
use crate::{CastContext, Kind, Text, Type, Value};

pub const NO_TYPMOD: i32 = -1;

const OFFSET: i32 = 4;
const MAX_STRING_LENGTH: i32 = 10_485_760;
const MAX_NUMERIC_PRECISION: i32 = 1000;
const MAX_TIME_PRECISION: i32 = 6;
const ANY_PRECISION: i32 = 0xFFFF;

const ALL_FIELDS: i32 = 0x7FFF;
const MONTH: i32 = 1 << 1;
const YEAR: i32 = 1 << 2;
const DAY: i32 = 1 << 3;
const HOUR: i32 = 1 << 10;
const MINUTE: i32 = 1 << 11;
const SECOND: i32 = 1 << 12;

/// Each field list of an interval, with its mask and the finest unit it keeps.
const INTERVAL_FIELDS: [(&str, i32, Unit); 14] = [
    ("", ALL_FIELDS, Unit::Second),
    ("year", YEAR, Unit::Year),
    ("month", MONTH, Unit::Month),
    ("day", DAY, Unit::Day),
    ("hour", HOUR, Unit::Hour),
    ("minute", MINUTE, Unit::Minute),
    ("second", SECOND, Unit::Second),
    ("year to month", YEAR | MONTH, Unit::Month),
    ("day to hour", DAY | HOUR, Unit::Hour),
    ("day to minute", DAY | HOUR | MINUTE, Unit::Minute),
    ("day to second", DAY | HOUR | MINUTE | SECOND, Unit::Second),
    ("hour to minute", HOUR | MINUTE, Unit::Minute),
    ("hour to second", HOUR | MINUTE | SECOND, Unit::Second),
    ("minute to second", MINUTE | SECOND, Unit::Second),
];

/// The field list of an interval's typmod, and its finest unit.
pub(crate) fn interval_fields(typmod: i32) -> (&'static str, Unit) {
    let &(name, _, unit) =
        INTERVAL_FIELDS.iter().find(|entry| entry.1 == typmod >> 16).unwrap_or(&INTERVAL_FIELDS[0]);
    (name, unit)
}

/// The `n` of `varchar(n)` or `char(n)`.
pub(crate) fn string_length(typmod: i32) -> Option<usize> {
    (typmod >= OFFSET).then(|| (typmod - OFFSET) as usize)
}

fn precision_and_scale(typmod: i32) -> (i32, i32) {
    ((typmod - OFFSET) >> 16, (typmod - OFFSET) << 21 >> 21)
}

impl Type {
    /// Encodes the modifiers of `varchar(10)` or `numeric(8, 2)`. None give [`NO_TYPMOD`].
    /// Those of an interval are PostgreSQL's field mask and then the precision.
    pub fn typmod(self, modifiers: &[i32]) -> Result<i32> {
        let invalid = |problem: &str| Err(error!(INVALID_PARAMETER_VALUE, "{problem}"));
        let limit = MAX_NUMERIC_PRECISION;
        match (self.kind(), modifiers) {
            (_, []) => Ok(NO_TYPMOD),
            (Kind::Varchar | Kind::Bpchar, &[length]) => {
                let name = if self.kind() == Kind::Varchar { "varchar" } else { "char" };
                match length {
                    ..1 => invalid(&format!("length for type {name} must be at least 1")),
                    1..=MAX_STRING_LENGTH => Ok(length + OFFSET),
                    _ => invalid(&format!("length for type {name} cannot exceed {MAX_STRING_LENGTH}")),
                }
            }
            (Kind::Numeric, &[precision]) => self.typmod(&[precision, 0]),
            (Kind::Numeric, &[precision, _]) if !(1..=limit).contains(&precision) => {
                invalid(&format!("NUMERIC precision {precision} must be between 1 and {limit}"))
            }
            (Kind::Numeric, &[_, scale]) if !(-limit..=limit).contains(&scale) => {
                invalid(&format!("NUMERIC scale {scale} must be between -{limit} and {limit}"))
            }
            (Kind::Numeric, &[precision, scale]) => Ok((precision << 16 | scale & 0x7FF) + OFFSET),
            (Kind::Numeric, _) => invalid("invalid NUMERIC type modifier"),
            (Kind::Time | Kind::Timetz | Kind::Timestamp | Kind::Timestamptz, &[precision]) => {
                time_precision(self, precision)
            }
            (Kind::Interval, &[mask] | &[mask, _]) => {
                match INTERVAL_FIELDS.iter().find(|entry| entry.1 == mask) {
                    Some((fields, ..)) => Self::interval_typmod(fields, modifiers.get(1).copied()),
                    None => invalid("invalid INTERVAL type modifier"),
                }
            }
            (
                Kind::Varchar
                | Kind::Bpchar
                | Kind::Time
                | Kind::Timetz
                | Kind::Timestamp
                | Kind::Timestamptz
                | Kind::Interval,
                _,
            ) => invalid("invalid type modifier"),
            _ => Err(error!(
                SYNTAX_ERROR,
                "type modifier is not allowed for type \"{}\"",
                self.scalar().name()
            )),
        }
    }

    /// Encodes `interval day to second(3)`, given `"day to second"` (or `""`) and the precision.
    pub fn interval_typmod(fields: &str, precision: Option<i32>) -> Result<i32> {
        let entry = INTERVAL_FIELDS.iter().find(|entry| entry.0.eq_ignore_ascii_case(fields));
        let mask = entry.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "invalid INTERVAL type modifier"))?.1;
        Ok(match precision {
            None if mask == ALL_FIELDS => NO_TYPMOD,
            None => mask << 16 | ANY_PRECISION,
            Some(precision) => mask << 16 | time_precision(Self::INTERVAL, precision)?,
        })
    }

    /// `format_type(type, typmod)`
    pub fn format(self, typmod: i32) -> String {
        if let Some(element) = self.element().filter(|_| !self.is_vector()) {
            return element.format(typmod) + "[]";
        }
        match self {
            // A bare `character` would mean `character(1)`.
            Self::BPCHAR if typmod < 0 => self.name().to_owned(),
            Self::VARCHAR | Self::BPCHAR if typmod > OFFSET => format!("{self}({})", typmod - OFFSET),
            Self::NUMERIC if typmod >= OFFSET => {
                let (precision, scale) = precision_and_scale(typmod);
                format!("numeric({precision},{scale})")
            }
            Self::TIME | Self::TIMETZ | Self::TIMESTAMP | Self::TIMESTAMPTZ if typmod >= 0 => {
                self.to_string().replacen(' ', &format!("({typmod}) "), 1)
            }
            Self::INTERVAL if typmod >= 0 => {
                let name = format!("interval {}", interval_fields(typmod).0);
                match typmod & ANY_PRECISION {
                    ANY_PRECISION => name.trim_end().to_owned(),
                    precision => format!("{}({precision})", name.trim_end()),
                }
            }
            _ => self.to_string(),
        }
    }
}

fn time_precision(ty: Type, precision: i32) -> Result<i32> {
    if precision < 0 {
        let name = ty.scalar().name().to_ascii_uppercase();
        return Err(error!(INVALID_PARAMETER_VALUE, "{name}({precision}) precision must not be negative"));
    }
    Ok(precision.min(MAX_TIME_PRECISION))
}

/// Pads, rounds or refuses a value. Only an explicit cast may cut a string short. NULL stays NULL.
pub fn apply_typmod(value: Value, ty: Type, typmod: i32, context: CastContext) -> Result<Value> {
    let round = |micros, precision: i32| {
        datetime::round_micros(micros, 10_i64.pow((MAX_TIME_PRECISION - precision).max(0) as u32))
    };
    Ok(match (&value, ty.kind()) {
        _ if typmod < 0 => value,
        (Value::Array(array), _) => {
            array.try_map(|item| apply_typmod(item.clone(), ty.scalar(), typmod, context))?.into()
        }
        (Value::Text(text), Kind::Varchar | Kind::Bpchar) if let Some(length) = string_length(typmod) => {
            if ty == Type::VARCHAR && text.as_bytes().len() <= length {
                return Ok(value);
            }
            let text = text.as_str();
            let kept = first_chars(text, length);
            if context != CastContext::Explicit && text[kept.len()..].bytes().any(|byte| byte != b' ') {
                return Err(error!(
                    STRING_DATA_RIGHT_TRUNCATION,
                    "value too long for type {}",
                    ty.format(typmod)
                ));
            }
            let blanks = if ty == Type::BPCHAR { length - kept.chars().count() } else { 0 };
            if blanks == 0 && kept.len() == text.len() { value } else { Text::padded(kept, blanks).into() }
        }
        (Value::Numeric(number), _) if typmod >= OFFSET => {
            let (precision, scale) = precision_and_scale(typmod);
            number.constrain(precision, scale)?.into()
        }
        (&Value::Int(micros), Kind::Time | Kind::Timestamp | Kind::Timestamptz)
            if datetime::is_finite(ty, micros) =>
        {
            // The last second of the last year rounds up to a time that could not be read back.
            datetime::check(ty, round(micros, typmod))?.into()
        }
        (&Value::Int(packed), Kind::Timetz) => {
            let zoned = ZonedTime::unpack(packed);
            ZonedTime { time: round(zoned.time, typmod).unwrap_or(zoned.time), ..zoned }.pack().into()
        }
        (Value::Interval(interval), _) if interval.is_finite() => {
            let mut interval = match interval_fields(typmod).1 {
                Unit::Second => *interval,
                unit => interval.truncated(unit),
            };
            interval.micros =
                round(interval.micros, typmod & ANY_PRECISION).ok_or_else(datetime::interval_overflow)?;
            interval.into()
        }
        _ => value,
    })
}
