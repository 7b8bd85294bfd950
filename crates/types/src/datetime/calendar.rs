//! The Gregorian calendar, over a wider range of years than date libraries cover.
//!
//! The calendar repeats every 400 years, weekdays included. So a date is moved into the cycle that
//! starts in 2000, handled there by `jiff`, and moved back.

use jiff::SignedDuration;
use jiff::civil::{self, date};

pub(super) const DAYS_PER_CYCLE: i64 = 146_097;
const YEARS_PER_CYCLE: i64 = 400;
const EPOCH: civil::Date = date(2000, 1, 1);

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// A day by its calendar fields. The year 0 is 1 BC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Date {
    pub(crate) year: i64,
    pub(crate) month: i64,
    pub(crate) day: i64,
}

impl Date {
    pub(crate) fn from_days(days: i64) -> Self {
        let within = EPOCH.saturating_add(SignedDuration::from_hours(24 * days.rem_euclid(DAYS_PER_CYCLE)));
        let year = i64::from(within.year()) + days.div_euclid(DAYS_PER_CYCLE) * YEARS_PER_CYCLE;
        Self { year, month: within.month().into(), day: within.day().into() }
    }

    /// Days since 2000-01-01, if there is such a date.
    pub(crate) fn to_days(self) -> Option<i64> {
        let within = EPOCH.duration_until(self.within_cycle()?).as_hours() / 24;
        Some((self.year - 2000).div_euclid(YEARS_PER_CYCLE) * DAYS_PER_CYCLE + within)
    }

    fn within_cycle(self) -> Option<civil::Date> {
        let year = 2000 + self.year.rem_euclid(YEARS_PER_CYCLE) as i16;
        civil::Date::new(year, self.month.try_into().ok()?, self.day.try_into().ok()?).ok()
    }

    pub(super) fn first_of(year: i64, month: i64) -> i64 {
        Self { year, month, day: 1 }.to_days().unwrap_or_default()
    }

    pub(super) fn days_in_month(self) -> i64 {
        Self { day: 1, ..self }.within_cycle().map_or(0, |first| first.days_in_month().into())
    }

    /// The same day of another month, or that month's last day.
    pub(super) fn plus_months(self, months: i64) -> Self {
        let total = self.year * 12 + self.month - 1 + months;
        let moved = Self { year: total.div_euclid(12), month: total.rem_euclid(12) + 1, day: self.day };
        Self { day: self.day.min(moved.days_in_month()), ..moved }
    }
}

/// Sunday is 0.
pub(super) fn weekday(days: i64) -> i64 {
    (days + 6).rem_euclid(7)
}

pub(super) fn monday_of(days: i64) -> i64 {
    days - weekday(days - 1)
}

/// The ISO year and week, which are those of the week's Thursday.
pub(super) fn iso_week(days: i64) -> (i64, i64) {
    let thursday = monday_of(days) + 3;
    let year = Date::from_days(thursday).year;
    (year, (thursday - Date::first_of(year, 1)) / 7 + 1)
}
