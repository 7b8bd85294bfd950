//! The text form of intervals.
//!
//! Output is `1 year 2 mons -3 days +04:05:06`. Input may also be `@ 1.5 hours ago`, SQL's
//! `1-2 3 4:05:06`, or ISO 8601's `P1Y2M3DT4H5M6S` and `P0001-02-03T04:05:06`.

use cohort_wire::Result;

use super::input::{MAX_INPUT_BYTES, Problem, Step, clock, number, split_fraction, split_while};
use super::interval::DAYS_PER_MONTH;
use super::output::write_time;
use super::{Interval, MICROS_PER_DAY, MICROS_PER_MINUTE, Unit};
use crate::Type;
use crate::string::{is_space, trim_space};
use crate::text::append;
use crate::text::literal::split_sign;
use crate::typmod::interval_fields;

/// The `IntervalStyle` setting, which decides how intervals are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IntervalStyle {
    #[default]
    Postgres,
    Iso8601,
}

impl Interval {
    /// The typmod gives the unit of a last number that has none.
    pub(crate) fn parse(text: &str, typmod: i32) -> Result<Self> {
        let trimmed = trim_space(text);
        let (negative, word) = split_sign(trimmed);
        if word.eq_ignore_ascii_case("infinity") {
            return Ok(Self::infinity(-i64::from(negative)));
        }
        let mut sum = Sum::default();
        match trimmed.strip_prefix('P') {
            _ if trimmed.len() > MAX_INPUT_BYTES => Err(Problem::Syntax),
            Some(rest) => sum.read_iso(rest),
            None => sum.read_words(trimmed, typmod),
        }
        .and_then(|()| if sum.seen == 0 { Err(Problem::Syntax) } else { sum.check_range() })
        .map_err(|problem| problem.report(Type::INTERVAL, text))?;
        Self::new(sum.months, sum.days, sum.micros)
    }

    pub(crate) fn write(self, out: &mut Vec<u8>, style: IntervalStyle) {
        if !self.is_finite() {
            return out.extend_from_slice(if self.days < 0 { b"-infinity" } else { b"infinity" });
        }
        if style == IntervalStyle::Iso8601 {
            return self.write_iso(out);
        }
        // A positive field shows its sign after a negative one.
        let mut plus = "";
        let start = out.len();
        for (count, unit) in [(self.months / 12, "year"), (self.months % 12, "mon"), (self.days, "day")] {
            if count != 0 {
                let (sign, plural) = (if count > 0 { plus } else { "" }, if count == 1 { "" } else { "s" });
                append(out, format_args!("{sign}{count} {unit}{plural} "));
                plus = if count < 0 { "+" } else { "" };
            }
        }
        if self.micros == 0 && out.len() > start {
            out.pop();
        } else {
            out.extend(if self.micros < 0 { "-" } else { plus }.bytes());
            write_time(out, self.micros.unsigned_abs());
        }
    }

    fn write_iso(self, out: &mut Vec<u8>) {
        let fields = |out: &mut Vec<u8>, fields: &[(i64, char)]| {
            for (count, unit) in fields.iter().filter(|field| field.0 != 0) {
                append(out, format_args!("{count}{unit}"));
            }
        };
        let (months, minutes) = (i64::from(self.months), self.micros / MICROS_PER_MINUTE);
        out.push(b'P');
        fields(out, &[(months / 12, 'Y'), (months % 12, 'M'), (self.days.into(), 'D')]);
        out.extend((self.micros != 0 || self == Self::ZERO).then_some(b'T'));
        fields(out, &[(minutes / 60, 'H'), (minutes % 60, 'M')]);
        if self.micros % MICROS_PER_MINUTE != 0 || self == Self::ZERO {
            append(out, format_args!("{}S", (self.micros % MICROS_PER_MINUTE) as f64 / 1e6));
        }
    }
}

#[derive(Default)]
struct Sum {
    months: i128,
    days: i128,
    micros: i128,
    /// One bit for each unit that has been given.
    seen: u32,
}

/// Splits off a signed run of digits and the punctuation that can join them.
fn split_quantity<'t>(text: &'t str, joiners: &[u8]) -> (bool, &'t str, &'t str) {
    let (negative, unsigned) = split_sign(text);
    let (quantity, rest) =
        split_while(unsigned.trim_start(), |byte| byte.is_ascii_digit() || joiners.contains(&byte));
    (negative, quantity, rest)
}

impl Sum {
    fn claim(&mut self, unit: Unit) -> Step {
        let repeated = self.seen & 1 << unit as u32 != 0;
        self.seen |= 1 << unit as u32;
        if repeated { Err(Problem::Syntax) } else { Ok(()) }
    }

    /// Adds so many of a unit. A fraction spills into the finer fields, but that of a year only into months.
    fn add(&mut self, negative: bool, quantity: &str, unit: Unit) -> Step {
        let (whole, fraction) = split_fraction(quantity)?;
        let whole = if whole.is_empty() && quantity.len() > 1 { 0 } else { number(whole)? };
        let (whole, fraction) =
            if negative { (-i128::from(whole), -fraction) } else { (whole.into(), fraction) };
        let part = |step: i64| (fraction * step as f64).round_ties_even() as i128;
        let spilled_days = match (unit, unit.months(), unit.micros()) {
            (Unit::Month, ..) if i32::try_from(whole).is_ok() => {
                self.months += whole;
                fraction * DAYS_PER_MONTH as f64
            }
            (Unit::Week | Unit::Day, ..) => {
                let step = if unit == Unit::Week { 7 } else { 1 };
                self.days += whole * i128::from(step);
                fraction * f64::from(step)
            }
            (Unit::Quarter, ..) | (_, None, None) => return Err(Problem::Syntax),
            (_, Some(step), _) => {
                i32::try_from(whole).map_err(|_| Problem::FieldOverflow)?;
                self.months += whole * i128::from(step) + part(step);
                0.0
            }
            (_, _, Some(step)) => {
                self.micros += whole * i128::from(step) + part(step);
                0.0
            }
        };
        self.days += spilled_days as i128;
        self.micros += (spilled_days.fract() * MICROS_PER_DAY as f64).round_ties_even() as i128;
        self.check_range()?;
        if unit == Unit::Second && fraction != 0.0 {
            self.claim(Unit::Millisecond)?;
            self.claim(Unit::Microsecond)?;
        }
        self.claim(unit)
    }

    fn check_range(&self) -> Step {
        let fits = i32::try_from(self.days).is_ok() && i64::try_from(self.micros).is_ok();
        if fits { Ok(()) } else { Err(Problem::FieldOverflow) }
    }

    fn add_clock(&mut self, negative: bool, text: &str, has_hours: bool) -> Step {
        self.micros += i128::from(clock(text, has_hours)?) * if negative { -1 } else { 1 };
        [Unit::Hour, Unit::Minute, Unit::Second, Unit::Millisecond, Unit::Microsecond]
            .into_iter()
            .try_for_each(|unit| self.claim(unit))
    }

    fn read_words(&mut self, text: &str, typmod: i32) -> Step {
        let (fields, last_unit) = interval_fields(typmod);
        let skip = |text| str::trim_start_matches(text, |c| is_space(c) || matches!(c, '@' | ','));
        let lower = text.to_ascii_lowercase();
        let ago = lower.strip_suffix("ago");
        let mut rest = skip(ago.unwrap_or(&lower));
        let mut terms = Vec::new();
        while !rest.is_empty() {
            let (negative, quantity, after) = split_quantity(rest, b".:-");
            if quantity.is_empty() || quantity.starts_with('.') && !rest.starts_with('.') {
                return Err(Problem::Syntax);
            }
            let (word, after) = split_while(skip(after), |byte| byte.is_ascii_alphabetic());
            rest = skip(after);
            terms.push((negative, quantity, word, rest));
        }
        // Of two faults, the later one is reported.
        for (negative, quantity, word, rest) in terms.into_iter().rev() {
            if !word.is_empty() {
                self.add(negative, quantity, Unit::from_name(word).ok_or(Problem::Syntax)?)?;
            } else if quantity.contains(':') {
                self.add_clock(negative, quantity, fields != "minute to second")?;
            } else if let Some((years, months)) = quantity.split_once('-') {
                if number(months)? >= 12 {
                    return Err(Problem::FieldOverflow);
                }
                self.add(negative, years, Unit::Year)?;
                self.add(negative, months, Unit::Month)?;
            } else if rest.is_empty() {
                self.add(negative, quantity, last_unit)?;
            } else if last_unit == Unit::Hour || split_quantity(rest, b":").1.contains(':') {
                self.add(negative, quantity, Unit::Day)?;
            } else {
                return Err(Problem::Syntax);
            }
        }
        if ago.is_some() {
            (self.months, self.days, self.micros) = (-self.months, -self.days, -self.micros);
        }
        Ok(())
    }

    fn read_iso(&mut self, text: &str) -> Step {
        let (date, time) = text.split_once('T').unwrap_or((text, ""));
        self.read_iso_half(
            date,
            '-',
            &[('Y', Unit::Year), ('M', Unit::Month), ('D', Unit::Day), ('W', Unit::Week)],
        )?;
        self.read_iso_half(time, ':', &[('H', Unit::Hour), ('M', Unit::Minute), ('S', Unit::Second)])
    }

    /// Reads numbers that either each end in a letter, or stand in order between separators.
    fn read_iso_half(&mut self, mut text: &str, separator: char, units: &[(char, Unit)]) -> Step {
        if text.ends_with(|c: char| c.is_ascii_digit()) {
            return text
                .splitn(3, separator)
                .zip(units)
                .try_for_each(|(part, unit)| self.add(false, part, unit.1));
        }
        while !text.is_empty() {
            let (negative, quantity, rest) = split_quantity(text, b".");
            let &(_, unit) = units.iter().find(|unit| rest.starts_with(unit.0)).ok_or(Problem::Syntax)?;
            self.add(negative, quantity, unit)?;
            text = &rest[1..];
        }
        Ok(())
    }
}
