//! `to_date` and `to_timestamp`: reading a text by a template.

use cohort_wire::{Error, Result, error};

use super::{Field, Piece, pieces};
use crate::Type;
use crate::datetime::calendar::{MONTHS, WEEKDAYS};
use crate::datetime::input::split_while;
use crate::datetime::zone::parse_offset;
use crate::datetime::{Date, FIRST_DAY, MICROS_PER_SECOND, TimeZone, check, join};

/// What has been read of an input so far.
#[derive(Default)]
struct Reading {
    year: Option<i64>,
    month: i64,
    day: i64,
    day_of_year: i64,
    julian_day: Option<i64>,
    /// Hours, minutes, seconds and microseconds.
    clock: [i64; 4],
    has_twelve_hours: bool,
    afternoon: bool,
    before_christ: bool,
    seconds_east: Option<i64>,
}

/// `to_date` or `to_timestamp`. Fields that the input is too short for are as early as can be.
pub(crate) fn parse_template(ty: Type, input: &str, template: &str, zone: &TimeZone) -> Result<i64> {
    let (mut reading, mut rest, mut pieces) = (Reading::default(), input, pieces(template).peekable());
    while let Some(piece) = pieces.next().filter(|_| !rest.is_empty()) {
        rest = match piece {
            Piece::Literal(letter) if letter.is_alphanumeric() => &rest[rest.ceil_char_boundary(1)..],
            Piece::Literal(_) => {
                let before_zone =
                    matches!(pieces.peek(), Some(Piece::Field(Field { name: "TZH" | "OF" | "TZ", .. })));
                let separates = |next: char| !(next.is_alphanumeric() || before_zone && next == '-');
                rest.strip_prefix(separates).unwrap_or(rest)
            }
            Piece::Field(field) => {
                let is_crowded = !field.tight
                    && field.ordinal.is_empty()
                    && matches!(pieces.peek(), Some(Piece::Field(_)));
                let rest = reading.read(field, rest.trim_start(), is_crowded)?;
                rest.get(field.ordinal.len()..).unwrap_or_default().trim_start()
            }
        };
    }
    let (day, time) = reading
        .finish()
        .ok_or_else(|| error!(DATETIME_FIELD_OVERFLOW, "date/time field value out of range: \"{input}\""))?;
    let instant = |local: i64| {
        reading
            .seconds_east
            .map_or_else(|| zone.to_utc(local), |east| local.saturating_sub(east * MICROS_PER_SECOND))
    };
    check(ty, if ty == Type::DATE { Some(day) } else { join(day, time).map(instant) })
}

/// How many digits a numeric field has.
fn width_of(name: &str) -> usize {
    match name {
        "US" => 6,
        "J" => 7,
        "MS" => 3,
        "HH24" | "HH12" | "TZM" => 2,
        _ => name.strip_prefix("FF").and_then(|digit| digit.parse().ok()).unwrap_or(name.len()),
    }
}

impl Reading {
    /// Reads one field and returns what follows. A crowded number takes no more digits than its width.
    fn read<'t>(
        &mut self,
        Field { name, spelling, .. }: Field,
        text: &'t str,
        is_crowded: bool,
    ) -> Result<&'t str> {
        let invalid = |length: usize| {
            let found = &text[..text.ceil_char_boundary(length)];
            error!(INVALID_DATETIME_FORMAT, "invalid value \"{found}\" for \"{spelling}\"")
        };
        let mut rest = text;
        let mut choose = |words: &[&str], length: usize| {
            let lengths =
                words.iter().map(|word| &word[..word.len().min(length)]).map(|word| (word, word.len()));
            let found = lengths.enumerate().find(|(_, (word, length))| {
                text.get(..*length).is_some_and(|start| start.eq_ignore_ascii_case(word))
            });
            let (index, (_, length)) = found.ok_or_else(|| {
                invalid(text.find(' ').unwrap_or(text.len()))
                    .with_detail("The given value did not match any of the allowed values for this field.")
            })?;
            rest = &text[length..];
            Ok::<_, Error>(index as i64)
        };
        match name {
            "FX" => {}
            "MONTH" | "MON" => self.month = choose(&MONTHS, if name == "MON" { 3 } else { 9 })? + 1,
            "DAY" | "DY" => _ = choose(&WEEKDAYS, if name == "DY" { 3 } else { 9 })?,
            "AM" | "PM" | "A.M." | "P.M." => {
                (self.afternoon, self.has_twelve_hours) =
                    (choose(&["AM", "A.M.", "PM", "P.M."], 4)? >= 2, true);
            }
            "AD" | "BC" | "A.D." | "B.C." => {
                self.before_christ = choose(&["AD", "A.D.", "BC", "B.C."], 4)? >= 2;
            }
            "TZH" | "OF" => {
                let offset;
                (offset, rest) = split_while(text, |byte| {
                    byte.is_ascii_digit() || b"+-".contains(&byte) || byte == b':' && name == "OF"
                });
                self.seconds_east = Some(parse_offset(offset).ok_or_else(|| invalid(2))?);
            }
            _ => {
                let digits = split_while(text, |byte| byte.is_ascii_digit()).0;
                let digits = if is_crowded { &digits[..digits.len().min(width_of(name))] } else { digits };
                if digits.is_empty() {
                    return Err(invalid(width_of(name)).with_detail("Value must be an integer."));
                }
                let too_large = |_| {
                    error!(
                        DATETIME_FIELD_OVERFLOW,
                        "value for \"{spelling}\" in source string is out of range"
                    )
                };
                self.set(name, digits.parse::<i32>().map_err(too_large)?.into(), digits.len())?;
                rest = &text[digits.len()..];
            }
        }
        Ok(rest)
    }

    fn set(&mut self, name: &str, number: i64, digits: usize) -> Result<()> {
        match name {
            // A short year is the one nearest to 2020.
            "YYY" | "YY" | "Y" if digits < 4 => {
                self.year = Some(
                    number
                        + match number {
                            ..70 | 100..520 => 2000,
                            70..100 => 1900,
                            _ => 1000,
                        },
                );
            }
            "YYYY" | "YYY" | "YY" | "Y" => self.year = Some(number).filter(|&year| year != 0),
            "MM" => self.month = number,
            "DD" => self.day = number,
            "DDD" => self.day_of_year = number,
            "J" => self.julian_day = Some(number),
            "HH24" => self.clock[0] = number,
            "HH" | "HH12" if !(1..=12).contains(&number) => {
                return Err(error!(
                    INVALID_DATETIME_FORMAT,
                    "hour \"{number}\" is invalid for the 12-hour clock"
                )
                .with_hint("Use the 24-hour clock, or give an hour between 1 and 12."));
            }
            "HH" | "HH12" => (self.clock[0], self.has_twelve_hours) = (number, true),
            "MI" => self.clock[1] = number,
            "SS" => self.clock[2] = number,
            "SSSS" | "SSSSS" => {
                self.clock[..3].copy_from_slice(&[number / 3600, number / 60 % 60, number % 60]);
            }
            "MS" | "US" | "FF1" | "FF2" | "FF3" | "FF4" | "FF5" | "FF6" => {
                self.clock[3] = number * 10_i64.pow(6_usize.saturating_sub(digits) as u32);
            }
            "TZM" => {
                self.seconds_east =
                    self.seconds_east.map(|east| east + number * if east < 0 { -60 } else { 60 });
            }
            "D" | "Q" => {}
            _ => return Err(Error::unsupported(format_args!("template field \"{name}\" in input"))),
        }
        Ok(())
    }

    /// The day and the time, if the fields are in range.
    fn finish(&self) -> Option<(i64, i64)> {
        let year = self.year.map_or(0, |year| if self.before_christ { 1 - year } else { year });
        let day = match (self.julian_day, self.day_of_year) {
            (Some(julian), _) => julian + FIRST_DAY,
            (None, 0) => Date { year, month: self.month.max(1), day: self.day.max(1) }.to_days()?,
            (None, number) => {
                Some(Date::first_of(year, 1) + number - 1).filter(|&day| day < Date::first_of(year + 1, 1))?
            }
        };
        let [hour, minute, second, micros] = self.clock;
        let hour = if self.has_twelve_hours { hour % 12 + 12 * i64::from(self.afternoon) } else { hour };
        (hour < 24 && minute < 60 && second < 60 && micros < MICROS_PER_SECOND)
            .then(|| (day, ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + micros))
    }
}
