//! The templates of `to_char`, `to_date` and `to_timestamp`, such as `FMDay, DD Mon YYYY "at" HH24:MI`.

use std::iter::from_fn;

use cohort_wire::{Error, Result, error};

use super::calendar::{MONTHS, WEEKDAYS, iso_week, weekday};
use super::input::split_while;
use super::zone::{parse_offset, write_offset};
use super::{
    Date, FIRST_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, TimeZone, check, join, split,
};
use crate::text::{append, into_string};
use crate::value::make_room;
use crate::{Interval, Type};

/// Where one field begins another, the longer comes first.
const FIELDS: &str = "\
    A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY \
    I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y";
const ROMAN_MONTHS: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];

#[derive(Clone, Copy)]
enum Piece<'a> {
    Literal(char),
    Field(Field<'a>),
}

#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'static str,
    /// The name as written, whose case a word in the output takes.
    spelling: &'a str,
    /// `FM`: no padding.
    tight: bool,
    /// `TH`, `th` or nothing.
    ordinal: &'a str,
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut quoted = false;
    from_fn(move || {
        loop {
            if !quoted && let Some((field, after)) = field(rest) {
                rest = after;
                return Some(Piece::Field(field));
            }
            let escaped = rest.strip_prefix('\\').filter(|after| quoted || after.starts_with('"'));
            let mut characters = escaped.unwrap_or(rest).chars();
            let character = characters.next()?;
            rest = characters.as_str();
            if character != '"' || escaped.is_some() {
                return Some(Piece::Literal(character));
            }
            quoted = !quoted;
        }
    })
}

fn field(text: &str) -> Option<(Field<'_>, &str)> {
    let (prefix, text) = take_any(text, &["FM", "fm", "TM", "tm"]);
    FIELDS.split(' ').find_map(|name| {
        let (spelling, rest) =
            text.split_at_checked(name.len()).filter(|pair| pair.0.eq_ignore_ascii_case(name))?;
        let has_one_case = spelling == name || !spelling.contains(char::is_uppercase);
        let (ordinal, rest) = take_any(rest, &["TH", "th"]);
        (has_one_case || matches!(spelling, "Day" | "Dy" | "Month" | "Mon"))
            .then_some((Field { name, spelling, tight: !prefix.is_empty(), ordinal }, rest))
    })
}

fn take_any<'a>(text: &'a str, words: &[&str]) -> (&'a str, &'a str) {
    text.split_at(words.iter().find(|word| text.starts_with(**word)).map_or(0, |word| word.len()))
}

/// The `nd` of `22nd`, in the case of `model`.
pub(crate) fn ordinal_suffix(number: i64, model: &str) -> String {
    let suffix = match (number.abs() / 10 % 10, number.abs() % 10) {
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    };
    in_case_of(model, suffix)
}

fn in_case_of(model: &str, word: &str) -> String {
    match (model.contains(char::is_uppercase), model.contains(char::is_lowercase)) {
        (true, false) => word.to_ascii_uppercase(),
        (false, true) => word.to_ascii_lowercase(),
        _ => word.to_owned(),
    }
}

/// What a template is filled in from.
pub(crate) struct Moment {
    date: Date,
    time: i64,
    /// The day's number. An interval has none.
    day: Option<i64>,
    seconds_east: i64,
    zone_name: String,
}

impl Moment {
    /// Of a finite timestamp, or timestamptz if there is a zone.
    pub(crate) fn at(instant: i64, zone: Option<&TimeZone>) -> Self {
        let (seconds_east, mut name) = (zone.map_or(0, |zone| zone.offset_at(instant)), Vec::new());
        zone.inspect(|zone| zone.write_abbreviation(&mut name, instant));
        let (day, time) = split(instant + seconds_east * MICROS_PER_SECOND);
        Self { date: Date::from_days(day), time, day: Some(day), seconds_east, zone_name: into_string(name) }
    }

    pub(crate) fn after(interval: Interval) -> Self {
        let months = i64::from(interval.months);
        let date = Date { year: months / 12, month: months % 12, day: interval.days.into() };
        Self { date, time: interval.micros, day: None, seconds_east: 0, zone_name: String::new() }
    }

    pub(crate) fn format(&self, template: &str) -> Result<String> {
        let mut out = Vec::new();
        for piece in pieces(template) {
            match piece {
                Piece::Literal(character) => append(&mut out, format_args!("{character}")),
                Piece::Field(field) => self.write(&mut out, field)?,
            }
            make_room(out.len())?;
        }
        Ok(into_string(out))
    }

    fn day(&self) -> Result<i64> {
        self.day.ok_or_else(|| {
            error!(INVALID_DATETIME_FORMAT, "invalid format specification for an interval value")
                .with_hint("Intervals are not tied to specific calendar dates.")
        })
    }

    fn write(&self, out: &mut Vec<u8>, Field { name, spelling, tight, ordinal }: Field) -> Result<()> {
        if let Some((number, width)) = self.number(name)? {
            let is_fraction = matches!(name, "MS" | "US") || name.starts_with("FF");
            let width =
                if tight && !is_fraction { 0 } else { width + usize::from(number < 0 && name != "DD") };
            append(out, format_args!("{number:0width$}"));
            out.extend(ordinal_suffix(number, ordinal).bytes().take(ordinal.len()));
            return Ok(());
        }
        let dotted = |word: &str| {
            word.chars()
                .flat_map(|letter| [letter, '.'])
                .step_by(if name.contains('.') { 1 } else { 2 })
                .collect()
        };
        let month = || self.day().map(|_| self.date.month as usize - 1);
        let (word, width): (String, _) = match name {
            "AM" | "PM" | "A.M." | "P.M." => {
                (dotted(if self.time / MICROS_PER_HOUR % 24 < 12 { "AM" } else { "PM" }), 0)
            }
            "AD" | "BC" | "A.D." | "B.C." => {
                (dotted(self.day().map(|_| if self.date.year > 0 { "AD" } else { "BC" })?), 0)
            }
            "MONTH" => (MONTHS[month()?].into(), 9),
            "MON" => (MONTHS[month()?][..3].into(), 0),
            "RM" => (ROMAN_MONTHS[month()?].into(), 4),
            "DAY" => (WEEKDAYS[weekday(self.day()?) as usize].into(), 9),
            "DY" => (WEEKDAYS[weekday(self.day()?) as usize][..3].into(), 0),
            "TZ" => (self.day().map(|_| self.zone_name.clone())?, 0),
            "TZH" => (
                format!(
                    "{}{:02}",
                    if self.seconds_east < 0 { '-' } else { '+' },
                    self.seconds_east.abs() / 3600
                ),
                0,
            ),
            "OF" => return self.day().map(|_| write_offset(out, self.seconds_east / 60 * 60)),
            "Y,YYY" => {
                (format!("{},{:03}", self.year(self.date.year) / 1000, self.year(self.date.year) % 1000), 0)
            }
            _ => return Ok(()),
        };
        append(out, format_args!("{:1$}", in_case_of(spelling, &word), if tight { 0 } else { width }));
        Ok(())
    }

    /// A year as it is spoken of, so that 0 is 1 (BC).
    fn year(&self, year: i64) -> i64 {
        if year <= 0 && self.day.is_some() { 1 - year } else { year }
    }

    /// A numeric field, and its width.
    fn number(&self, name: &str) -> Result<Option<(i64, usize)>> {
        let (Date { year, month, day }, hour) = (self.date, self.time / MICROS_PER_HOUR);
        let fraction =
            |digits: usize| (self.time % MICROS_PER_SECOND / 10_i64.pow(6 - digits as u32), digits);
        let last_digits = |year| {
            (
                if name.len() == 4 {
                    self.year(year)
                } else {
                    self.year(year) % 10_i64.pow(name.len() as u32)
                },
                name.len(),
            )
        };
        let of_year = || self.day().map(|day| day - Date::first_of(year, 1) + 1);
        let iso_day = || self.day().map(|day| weekday(day - 1) + 1);
        Ok(Some(match name {
            "HH" | "HH12" => (if hour % 12 == 0 { 12 } else { hour % 12 }, 2),
            "HH24" => (hour, 2),
            "MI" => (self.time / MICROS_PER_MINUTE % 60, 2),
            "SS" => (self.time / MICROS_PER_SECOND % 60, 2),
            "SSSS" | "SSSSS" => (self.time / MICROS_PER_SECOND, 0),
            "MS" => fraction(3),
            "US" => fraction(6),
            _ if name.starts_with("FF") => fraction(usize::from(name.as_bytes()[2] - b'0')),
            "YYYY" | "YYY" | "YY" | "Y" => last_digits(year),
            "IYYY" | "IYY" | "IY" | "I" => last_digits(iso_week(self.day()?).0),
            "CC" => (if year > 0 { (year + 99) / 100 } else { year / 100 - 1 }, 2),
            "Q" => ((month + 2) / 3, 0),
            "MM" => (month, 2),
            "WW" => ((of_year()? + 6) / 7, 2),
            "IW" => (iso_week(self.day()?).1, 2),
            "W" => ((day + 6) / 7, 0),
            "DDD" => (of_year()?, 3),
            "IDDD" => (7 * (iso_week(self.day()?).1 - 1) + iso_day()?, 3),
            "DD" => (day, 2),
            "D" => (weekday(self.day()?) + 1, 0),
            "ID" => (iso_day()?, 0),
            "J" => (self.day()? - FIRST_DAY, 0),
            "TZM" => (self.seconds_east.abs() / 60 % 60, 2),
            _ => return Ok(None),
        }))
    }
}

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
                let width = match name {
                    "US" => 6,
                    "J" => 7,
                    "MS" => 3,
                    "HH24" | "HH12" | "TZM" => 2,
                    _ => name.strip_prefix("FF").and_then(|digit| digit.parse().ok()).unwrap_or(name.len()),
                };
                let digits = split_while(text, |byte| byte.is_ascii_digit()).0;
                let digits = if is_crowded { &digits[..digits.len().min(width)] } else { digits };
                if digits.is_empty() {
                    return Err(invalid(width).with_detail("Value must be an integer."));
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
