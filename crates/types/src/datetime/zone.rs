//! Time zones: finding one by name, and moving between UTC and local time.

use std::rc::Rc;

use cohort_wire::{Result, error};
use jiff::Timestamp;
use jiff::tz::{self, AmbiguousOffset, Offset};

use super::calendar::DAYS_PER_CYCLE;
use super::{Interval, MICROS_PER_SECOND, UNIX_EPOCH_TIMESTAMP};
use crate::NO_TYPMOD;
use crate::text::literal::split_sign;
use crate::text::{into_string, write_padded};

/// Abbreviations that stand for one offset all year, in minutes east of UTC.
#[rustfmt::skip]
const ABBREVIATIONS: [(&str, i32); 38] = [
    ("z", 0), ("zulu", 0), ("ut", 0), ("utc", 0), ("gmt", 0), ("wet", 0), ("bst", 60), ("cet", 60), ("met", 60),
    ("cest", 120), ("mest", 120), ("eet", 120), ("ist", 120), ("sast", 120), ("eest", 180), ("msk", 180),
    ("hkt", 480), ("awst", 480), ("jst", 540), ("kst", 540), ("acst", 570), ("aest", 600), ("aedt", 660),
    ("nzst", 720), ("nzdt", 780), ("adt", -180), ("ast", -240), ("edt", -240), ("est", -300), ("cdt", -300),
    ("cst", -360), ("mdt", -360), ("mst", -420), ("pdt", -420), ("pst", -480), ("akdt", -480), ("akst", -540),
    ("hst", -600),
];

/// The `TimeZone` setting. Cheap to clone.
#[derive(Clone, Debug)]
pub struct TimeZone(Option<Rc<Zone>>);

#[derive(Debug)]
struct Zone {
    name: String,
    rules: tz::TimeZone,
    /// The name that a zone with a single offset goes by in output, if it has one.
    abbreviation: Option<String>,
}

impl TimeZone {
    pub const UTC: Self = Self(None);

    /// Reads `Europe/Paris`, a POSIX rule such as `UTC+3` (which is west), hours east, or `INTERVAL '2h'`.
    pub fn from_setting(setting: &str) -> Result<Self> {
        let interval =
            setting.get(..8).filter(|word| word.eq_ignore_ascii_case("interval")).map(|_| &setting[8..]);
        let zone = match (interval, setting.parse::<f64>()) {
            (Some(quoted), _) => Interval::parse(quoted.trim().trim_matches('\''), NO_TYPMOD)
                .ok()
                .filter(|interval| interval.months == 0 && interval.days == 0)
                .and_then(|interval| Self::fixed(interval.micros / MICROS_PER_SECOND)),
            (_, Ok(hours)) if hours.is_finite() => Self::fixed((hours * 3600.0) as i64),
            _ => Self::named(setting),
        };
        zone.ok_or_else(|| {
            error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"TimeZone\": \"{setting}\"")
        })
    }

    /// What SHOW shows.
    pub fn name(&self) -> &str {
        self.0.as_ref().map_or("UTC", |zone| &zone.name)
    }

    /// Reads a zone in a value or in `AT TIME ZONE`, where abbreviations count too.
    pub(crate) fn lookup(name: &str) -> Result<Self> {
        let zone = match ABBREVIATIONS.iter().find(|entry| entry.0.eq_ignore_ascii_case(name)) {
            Some((_, 0)) => Some(Self::UTC),
            Some(&(_, minutes)) => Self::fixed(i64::from(minutes) * 60),
            None => Self::named(name),
        };
        zone.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "time zone \"{name}\" not recognized"))
    }

    pub(crate) fn fixed(seconds_east: i64) -> Option<Self> {
        let rules = fixed_rules(seconds_east)?;
        let mut east = Vec::new();
        write_offset(&mut east, seconds_east);
        let east = into_string(east);
        let name = format!("<{east}>{}{}", if seconds_east < 0 { '+' } else { '-' }, &east[1..]);
        Some(Self(Some(Rc::new(Zone { name, rules, abbreviation: Some(east) }))))
    }

    fn named(name: &str) -> Option<Self> {
        if name.eq_ignore_ascii_case("utc") {
            return Some(Self::UTC);
        }
        let upper = name.to_ascii_uppercase();
        let label_end =
            upper.find('>').map_or_else(|| upper.find(|c: char| !c.is_ascii_alphabetic()), |at| Some(at + 1));
        let (label, offset) = upper.split_at(label_end.unwrap_or(0));
        let zone = if let Some(rules) = tz::db().get(name).ok().filter(|rules| !rules.is_unknown()) {
            Zone { name: rules.iana_name().unwrap_or(name).to_owned(), rules, abbreviation: None }
        } else if let Some(west) = parse_offset(offset) {
            let abbreviation = Some(label.trim_matches(['<', '>']).to_owned());
            Zone { rules: fixed_rules(-west)?, abbreviation, name: upper }
        } else {
            Zone { rules: tz::TimeZone::posix(&upper).ok()?, abbreviation: None, name: upper }
        };
        Some(Self(Some(Rc::new(zone))))
    }

    /// Seconds east of UTC at a finite instant.
    pub(crate) fn offset_at(&self, instant: i64) -> i64 {
        self.0.as_ref().map_or(0, |zone| zone.rules.to_offset(within_reach(instant)).seconds().into())
    }

    pub(super) fn write_abbreviation(&self, out: &mut Vec<u8>, instant: i64) {
        match self.0.as_deref() {
            None => out.extend_from_slice(b"UTC"),
            Some(Zone { abbreviation: Some(fixed), .. }) => out.extend_from_slice(fixed.as_bytes()),
            Some(zone) => out.extend(zone.rules.to_offset_info(within_reach(instant)).abbreviation().bytes()),
        }
    }

    /// The timestamp that clocks here show at a finite instant.
    pub(crate) fn to_local(&self, instant: i64) -> i64 {
        instant.saturating_add(self.offset_at(instant) * MICROS_PER_SECOND)
    }

    /// The instant at which clocks here show `local`. Around a clock change, the later reading counts.
    pub(crate) fn to_utc(&self, local: i64) -> i64 {
        let Some(zone) = &self.0 else { return local };
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { after: offset, .. }) =
            zone.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(within_reach(local))).offset();
        local.saturating_sub(i64::from(offset.seconds()) * MICROS_PER_SECOND)
    }
}

fn fixed_rules(seconds_east: i64) -> Option<tz::TimeZone> {
    Offset::from_seconds(seconds_east.try_into().ok()?).ok().map(tz::TimeZone::fixed)
}

/// An instant under the same rules that `jiff` can hold. Far in the future, they repeat with the calendar.
fn within_reach(instant: i64) -> Timestamp {
    const CYCLE: i64 = DAYS_PER_CYCLE * 86_400;
    let seconds = instant.div_euclid(MICROS_PER_SECOND);
    let seconds = if seconds > CYCLE { CYCLE + seconds % CYCLE } else { seconds };
    Timestamp::from_second(seconds - UNIX_EPOCH_TIMESTAMP / MICROS_PER_SECOND).unwrap_or(Timestamp::MIN)
}

/// Reads `+5`, `-08:30` or `+05:30:15` as seconds.
pub(super) fn parse_offset(text: &str) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    let mut parts = digits.split(':').map(|part| part.parse::<u16>().ok().map(i64::from));
    let hours = parts.next()??;
    let mut sixtieths = || parts.next().unwrap_or(Some(0)).filter(|&part| part < 60);
    let seconds = (hours * 60 + sixtieths()?) * 60 + sixtieths()?;
    parts.next().is_none().then_some(if negative { -seconds } else { seconds })
}

/// Writes `+05`, with minutes and seconds only if needed.
pub(super) fn write_offset(out: &mut Vec<u8>, seconds: i64) {
    out.push(if seconds < 0 { b'-' } else { b'+' });
    let seconds = seconds.abs();
    write_padded(out, seconds / 3600, 2);
    for (rest, unit) in [(seconds % 3600, 60), (seconds % 60, 1)] {
        if rest != 0 {
            out.push(b':');
            write_padded(out, rest / unit, 2);
        }
    }
}
