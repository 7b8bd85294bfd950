//! `to_char`: filling in a template.

use cohort_wire::{Result, error};

use super::{Field, Piece, in_case_of, ordinal_suffix, pieces};
use crate::datetime::calendar::{MONTHS, WEEKDAYS, iso_week, weekday};
use crate::datetime::zone::write_offset;
use crate::datetime::{
    Date, FIRST_DAY, Interval, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, TimeZone, split,
};
use crate::text::{append, into_string};
use crate::value::make_room;

const ROMAN_MONTHS: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];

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
        if let Some(zone) = zone {
            zone.write_abbreviation(&mut name, instant);
        }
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
