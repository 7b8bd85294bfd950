//! Reading dates, times and timestamps.
//!
//! The text is cut into pieces, and each fills in the fields that its shape suggests:
//!
//! ```text
//! Fri   Jan    8,    1999   4:05:06.7   pm         -08:00
//! -     month  day   year   time        meridiem   zone
//! ```
//!
//! A bare number takes the next open place in the date. The first is the year if it has three digits or
//! more, and otherwise whatever `DateStyle` puts first.

use cohort_wire::{Error, Result, error};

use super::calendar::{MONTHS, WEEKDAYS};
use super::output::FieldOrder;
use super::zone::parse_offset;
use super::{
    Date, FIRST_DAY, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, TimeZone,
    check_zoned_time,
};
use super::{UNIX_EPOCH_TIMESTAMP, in_range, infinity, is_time, join, out_of_range, split, zone_of};
use crate::string::{is_space, trim_space};
use crate::text::literal::split_sign;
use crate::{Context, Type};

/// Longer input is refused unread.
pub(super) const MAX_INPUT_BYTES: usize = 256;
pub(super) const MAX_OFFSET_HOURS: i64 = 15;

pub(super) enum Problem {
    Syntax,
    FieldOverflow,
    /// A month or day that no date has, which hints at the wrong field order.
    MonthOrDay,
    Displacement,
    Other(Error),
}

pub(super) type Step<T = ()> = Result<T, Problem>;

impl Problem {
    pub(super) fn report(self, ty: Type, text: &str) -> Error {
        let overflow = || error!(DATETIME_FIELD_OVERFLOW, "date/time field value out of range: \"{text}\"");
        match self {
            Self::Syntax => {
                let name = if ty.name().ends_with("tz") { &ty.to_string() } else { ty.name() };
                error!(INVALID_DATETIME_FORMAT, "invalid input syntax for type {name}: \"{text}\"")
            }
            Self::FieldOverflow if ty == Type::INTERVAL => {
                error!(INTERVAL_FIELD_OVERFLOW, "interval field value out of range: \"{text}\"")
            }
            Self::FieldOverflow => overflow(),
            Self::MonthOrDay => overflow().with_hint("Perhaps you need a different \"DateStyle\" setting."),
            Self::Displacement => {
                error!(
                    INVALID_TIME_ZONE_DISPLACEMENT_VALUE,
                    "time zone displacement out of range: \"{text}\""
                )
            }
            Self::Other(error) => error,
        }
    }
}

pub(crate) fn parse(ty: Type, text: &str, context: &dyn Context) -> Result<i64> {
    let trimmed = trim_space(text);
    let (negative, word) = split_sign(trimmed);
    if !is_time(ty) && word.eq_ignore_ascii_case("infinity") {
        return Ok(infinity(ty, -i64::from(negative)));
    }
    if !is_time(ty) && trimmed.eq_ignore_ascii_case("epoch") {
        return Ok(if ty == Type::DATE { split(UNIX_EPOCH_TIMESTAMP).0 } else { UNIX_EPOCH_TIMESTAMP });
    }
    let mut reader = Reader { ty, context, fields: Fields::default() };
    let value =
        reader.read(trimmed).and_then(|()| reader.finish()).map_err(|problem| problem.report(ty, text))?;
    value.filter(|&value| in_range(ty, value)).ok_or_else(|| out_of_range(ty, &format!(": \"{text}\"")))
}

#[derive(Default)]
struct Fields {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    time: Option<i64>,
    zone: Option<Zone>,
    afternoon: Option<bool>,
    before_christ: Option<bool>,
    short_year: bool,
    month_was_named: bool,
}

enum Zone {
    SecondsEast(i64),
    Named(TimeZone),
}

struct Reader<'a> {
    ty: Type,
    context: &'a dyn Context,
    fields: Fields,
}

/// Fills in a field, which may be given only once.
fn set<T>(field: &mut Option<T>, value: T) -> Step {
    field.replace(value).map_or(Ok(()), |_| Err(Problem::Syntax))
}

pub(super) fn split_while(text: &str, belongs: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len()))
}

pub(super) fn number(digits: &str) -> Step<i64> {
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Problem::Syntax);
    }
    digits.parse().map_err(|_| Problem::FieldOverflow)
}

/// Splits `6.78` into `6` and 0.78.
pub(super) fn split_fraction(text: &str) -> Step<(&str, f64)> {
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    Ok((whole, if fraction.len() <= 1 { 0.0 } else { fraction.parse().map_err(|_| Problem::Syntax)? }))
}

/// Reads `4:05`, `4:05:06.7` or `5:06.7` as microseconds. The hours have no limit.
pub(super) fn clock(text: &str, has_hours: bool) -> Step<i64> {
    let (whole, fraction) = split_fraction(text)?;
    let mut parts = whole.split(':');
    match (parts.next(), parts.next(), parts.next(), parts.next()) {
        (Some(hours), Some(minutes), None, _) if has_hours && whole == text => {
            time_of(hours, minutes, "0", 0.0)
        }
        (Some(minutes), Some(seconds), None, _) => time_of("0", minutes, seconds, fraction),
        (Some(hours), Some(minutes), Some(seconds), None) => time_of(hours, minutes, seconds, fraction),
        _ => Err(Problem::Syntax),
    }
}

fn time_of(hours: &str, minutes: &str, seconds: &str, fraction: f64) -> Step<i64> {
    let (hours, minutes, seconds) = (number(hours)?, number(minutes)?, number(seconds)?);
    if minutes > 59 || seconds > 60 {
        return Err(Problem::FieldOverflow);
    }
    let rest =
        minutes * MICROS_PER_MINUTE + seconds * MICROS_PER_SECOND + (fraction * 1e6).round_ties_even() as i64;
    hours
        .checked_mul(MICROS_PER_HOUR)
        .and_then(|micros| micros.checked_add(rest))
        .ok_or(Problem::FieldOverflow)
}

/// The position of a name given in full, by three letters, or as one of the usual longer forms.
fn position_in(names: &[&str], word: &str) -> Option<usize> {
    let short = word.len() == 3
        || ["sept", "tues", "thur", "thurs"].iter().any(|form| form.eq_ignore_ascii_case(word));
    names.iter().position(|name| {
        if short { name.get(..word.len()) } else { Some(*name) }
            .is_some_and(|name| name.eq_ignore_ascii_case(word))
    })
}

impl Reader<'_> {
    fn read(&mut self, mut rest: &str) -> Step {
        if rest.len() > MAX_INPUT_BYTES {
            return Err(Problem::Syntax);
        }
        loop {
            rest = rest.trim_start_matches(|c: char| {
                is_space(c) || c.is_ascii_punctuation() && !matches!(c, '+' | '-' | '.')
            });
            rest = match rest.as_bytes() {
                [] => return Ok(()),
                [b'0'..=b'9', ..] => self.digits(rest)?,
                [b'+' | b'-', ..] => self.offset(rest)?,
                [b't' | b'T', b'0'..=b'9', ..] => self.time(&rest[1..])?,
                [first, ..] if first.is_ascii_alphabetic() => self.letters(rest)?,
                _ => return Err(Problem::Syntax),
            };
        }
    }

    /// Like the three after it, this reads one piece and returns what follows.
    fn digits<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (digits, rest) = split_while(text, |byte| byte.is_ascii_digit());
        let has_date = self.fields.year.and(self.fields.month).and(self.fields.day).is_some();
        let is_clock = has_date || is_time(self.ty) && matches!(digits.len(), 4 | 6) && !is_date(text);
        match *rest.as_bytes() {
            [b':', ..] => self.time(text),
            _ if is_clock => self.time(text),
            [separator @ (b'-' | b'/' | b'.'), next, ..] => {
                let named = next.is_ascii_alphabetic();
                let (date, rest) = split_while(text, |byte| {
                    byte == separator || byte.is_ascii_digit() || named && byte.is_ascii_alphabetic()
                });
                self.date(date).map(|()| rest)
            }
            // Before a time alone, a date must be in one piece.
            _ if is_time(self.ty) => Err(Problem::Syntax),
            _ if digits.len() >= 6
                && self.fields.year.or(self.fields.month).or(self.fields.day).is_none() =>
            {
                let (year, month_and_day) = digits.split_at(digits.len() - 4);
                self.set_year(year)?;
                self.fields.month = Some(number(&month_and_day[..2])?);
                self.fields.day = Some(number(&month_and_day[2..])?);
                Ok(rest)
            }
            _ => self.place(digits).map(|()| rest),
        }
    }

    fn time<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (piece, rest) = split_while(text, |byte| byte.is_ascii_digit() || matches!(byte, b':' | b'.'));
        let time = match split_fraction(piece)? {
            _ if piece.contains(':') => clock(piece, true)?,
            (digits, fraction) if digits.len() == 6 => {
                time_of(&digits[..2], &digits[2..4], &digits[4..], fraction)?
            }
            (digits, fraction) if digits.len() == 4 && (piece == digits || is_time(self.ty)) => {
                match time_of(&digits[..2], &digits[2..], "0", fraction) {
                    Err(Problem::FieldOverflow) => i64::MAX,
                    time => time?,
                }
            }
            _ => return Err(Problem::Syntax),
        };
        // A time alone has its range checked last, after whatever else is wrong with the text.
        if time > MICROS_PER_DAY && !is_time(self.ty) {
            return Err(Problem::FieldOverflow);
        }
        set(&mut self.fields.time, time).map(|()| rest)
    }

    fn offset<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (negative, unsigned) = split_sign(text);
        let (piece, rest) = split_while(unsigned.trim_start(), |byte| byte.is_ascii_digit() || byte == b':');
        let seconds = match piece.len() {
            0 => return Err(Problem::Syntax),
            3.. if !piece.contains(':') => {
                let (hours, minutes) = piece.split_at(piece.len() - 2);
                parse_offset(hours)
                    .zip(parse_offset(minutes))
                    .filter(|pair| pair.1 < 60 * 3600)
                    .map(|(h, m)| h + m / 60)
            }
            _ => parse_offset(piece),
        };
        let seconds =
            seconds.filter(|seconds| seconds / 3600 <= MAX_OFFSET_HOURS).ok_or(Problem::Displacement)?;
        set(&mut self.fields.zone, Zone::SecondsEast(if negative { -seconds } else { seconds }))
            .map(|()| rest)
    }

    fn letters<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (word, rest) = split_while(text, |byte| byte.is_ascii_alphabetic());
        let (long, after_long) =
            split_while(text, |byte| byte.is_ascii_alphanumeric() || b"+-/_.:".contains(&byte));
        if let Some(month) = position_in(&MONTHS, word) {
            if rest.starts_with(['-', '/', '.']) {
                return self.date(long).map(|()| after_long);
            }
            if is_time(self.ty) {
                return Err(Problem::Syntax);
            }
            if !self.fields.month_was_named && self.fields.day.is_none() {
                self.fields.day = self.fields.month.take();
            }
            return self.name_month(month).map(|()| rest);
        }
        let now = || self.context.time_zone().to_local(self.context.transaction_time());
        // A word that runs on, as `am-0800` does, can only be the name of a zone.
        let runs_on = rest.starts_with(['-', '/']);
        match if runs_on { long } else { word }.to_ascii_lowercase().as_str() {
            era @ ("ad" | "bc") => set(&mut self.fields.before_christ, era == "bc")?,
            half @ ("am" | "pm") => set(&mut self.fields.afternoon, half == "pm")?,
            "at" | "on" | "t" => {}
            "allballs" => set(&mut self.fields.time, 0)?,
            "yesterday" => self.set_day(split(now()).0 - 1)?,
            "today" => self.set_day(split(now()).0)?,
            "tomorrow" => self.set_day(split(now()).0 + 1)?,
            "now" => {
                let (day, time) = split(now());
                let offset = self.context.time_zone().offset_at(self.context.transaction_time());
                self.set_day(day)?;
                set(&mut self.fields.time, time)?;
                set(&mut self.fields.zone, Zone::SecondsEast(offset))?;
            }
            "j" => {
                let (digits, rest) = split_while(rest, |byte| byte.is_ascii_digit());
                return self.set_day(number(digits)?.min(i32::MAX.into()) + FIRST_DAY).map(|()| rest);
            }
            _ if !runs_on && position_in(&WEEKDAYS, word).is_some() => {}
            _ => {
                let unknown = |error| {
                    let has_day = self.fields.month.and(self.fields.day).is_some();
                    if long.contains('/') || (is_time(self.ty) || has_day) && long != word {
                        Problem::Other(error)
                    } else {
                        Problem::Syntax
                    }
                };
                let zone = TimeZone::lookup(&long.to_ascii_lowercase()).map_err(unknown)?;
                return set(&mut self.fields.zone, Zone::Named(zone)).map(|()| after_long);
            }
        }
        Ok(rest)
    }

    /// Reads a date with separators, such as `1999-01-08` or `08-Jan-99`.
    fn date(&mut self, text: &str) -> Step {
        let is_name = |part: &&str| part.starts_with(|c: char| c.is_ascii_alphabetic());
        let parts = text.split(['-', '/', '.']).filter(|part| !part.is_empty());
        for name in parts.clone().filter(is_name) {
            self.name_month(position_in(&MONTHS, name).ok_or(Problem::Syntax)?)?;
        }
        parts.filter(|part| !is_name(part)).try_for_each(|digits| self.place(digits))?;
        self.fields.year.and(self.fields.month).and(self.fields.day).map(drop).ok_or(Problem::Syntax)
    }

    fn name_month(&mut self, index: usize) -> Step {
        self.fields.month_was_named = true;
        set(&mut self.fields.month, index as i64 + 1)
    }

    /// Puts a number in the next open place of the date.
    fn place(&mut self, digits: &str) -> Step {
        let Fields { year, month, day, month_was_named, short_year, .. } = self.fields;
        let value = number(digits)?;
        let year_first = || digits.len() >= 3 || self.context.date_style().order == FieldOrder::Ymd;
        match (year, month, day) {
            (Some(year), None, None) if digits.len() == 3 && (1..=366).contains(&value) => {
                self.fields.year = None;
                self.set_day(Date::first_of(year, 1) + value - 1)
            }
            (None, None, None) if year_first() => self.set_year(digits),
            (None, Some(_), None) if month_was_named && year_first() => self.set_year(digits),
            (None, None, None) if self.context.date_style().order == FieldOrder::Dmy => {
                set(&mut self.fields.day, value)
            }
            (Some(_), Some(_), None) if month_was_named && short_year && digits.len() >= 3 => {
                self.fields.day = self.fields.year.take();
                self.set_year(digits)
            }
            (_, None, _) => set(&mut self.fields.month, value),
            (_, _, None) => set(&mut self.fields.day, value),
            _ => self.set_year(digits),
        }
    }

    fn set_year(&mut self, digits: &str) -> Step {
        self.fields.short_year = digits.len() <= 2;
        let year = i32::try_from(number(digits)?).map_err(|_| Problem::FieldOverflow)?;
        set(&mut self.fields.year, year.into())
    }

    fn set_day(&mut self, days: i64) -> Step {
        let Date { year, month, day } = Date::from_days(days);
        if year <= 0 {
            set(&mut self.fields.before_christ, true)?;
        }
        set(&mut self.fields.year, if year <= 0 { 1 - year } else { year })?;
        set(&mut self.fields.month, month)?;
        set(&mut self.fields.day, day)
    }

    fn days(&self) -> Step<i64> {
        let outside = |field: Option<i64>, last| field.is_some_and(|value| !(1..=last).contains(&value));
        if outside(self.fields.month, 12) || outside(self.fields.day, 31) {
            return Err(Problem::MonthOrDay);
        }
        let Fields { year: Some(year), month: Some(month), day: Some(day), .. } = self.fields else {
            return Err(Problem::Syntax);
        };
        let year = match (self.fields.before_christ == Some(true), self.fields.short_year) {
            (false, true) => year + if year < 70 { 2000 } else { 1900 },
            _ if year == 0 => return Err(Problem::FieldOverflow),
            (true, _) => 1 - year,
            (false, false) => year,
        };
        Date { year, month, day }.to_days().ok_or(Problem::FieldOverflow)
    }

    /// The value, or `None` if it overflows.
    fn finish(&self) -> Step<Option<i64>> {
        const NOON: i64 = 12 * MICROS_PER_HOUR;
        let time = match (self.fields.time.unwrap_or(0), self.fields.afternoon) {
            (time, None) if time <= MICROS_PER_DAY => time,
            (time, Some(afternoon)) if time < NOON + MICROS_PER_HOUR => {
                time % NOON + i64::from(afternoon) * NOON
            }
            _ => return Err(Problem::FieldOverflow),
        };
        if is_time(self.ty) {
            self.fields.time.ok_or(Problem::Syntax)?;
            let day = self
                .fields
                .year
                .or(self.fields.month)
                .or(self.fields.day)
                .map(|_| self.days())
                .transpose()?;
            let offset = |zone: &TimeZone| {
                let stated = day.and_then(|day| join(day, time)).map(|local| zone.to_utc(local));
                zone.offset_at(stated.unwrap_or_else(|| self.context.transaction_time()))
            };
            let seconds_east = match &self.fields.zone {
                _ if self.ty == Type::TIME => return Ok(Some(time)),
                Some(Zone::SecondsEast(east)) => *east,
                Some(Zone::Named(zone)) => offset(zone),
                None => offset(&self.context.time_zone()),
            };
            return check_zoned_time(time, seconds_east).map(Some).map_err(|_| Problem::Displacement);
        }
        let days = self.days()?;
        let local = join(days, time);
        Ok(match (self.ty, &self.fields.zone) {
            (Type::DATE, _) => Some(days),
            (Type::TIMESTAMPTZ, Some(Zone::SecondsEast(east))) => {
                local.map(|at| at.saturating_sub(east * MICROS_PER_SECOND))
            }
            (Type::TIMESTAMPTZ, Some(Zone::Named(zone))) => local.map(|at| zone.to_utc(at)),
            _ => local.map(|at| zone_of(self.ty, self.context).to_utc(at)),
        })
    }
}

/// Whether the text starts like `1999-01-08`, rather than like the time and zone `0405-08`.
/// `1999.008` is a date only if the name of a zone ends the text.
fn is_date(text: &str) -> bool {
    let last = text.rsplit(' ').next().unwrap_or_default();
    let ends_in_zone = last.starts_with(|c: char| c.is_ascii_alphabetic()) && last.contains(['-', '/']);
    ends_in_zone && text.as_bytes().get(4) == Some(&b'.')
        || split_while(text, |byte| byte.is_ascii_graphic()).0.matches(['-', '/', '.']).count() >= 2
}
