//! `pg_settings`, and the time zones that a setting can name.

use cohort_types::Interval;
use cohort_wire::Result;

use super::relation::Source::Live;
use super::relation::{Output, Relation, array, relation};
use crate::session::Session;
use crate::settings::{self, Id, Kind, Name, Source};

pub(super) const RELATIONS: &[Relation] = &[
    relation(12_000, "pg_settings", Live(pg_settings), PG_SETTINGS),
    relation(12_002, "pg_timezone_names", Live(pg_timezone_names), PG_TIMEZONE_NAMES),
];

/// A setting, with each value as a bare number of its unit.
struct Setting {
    id: Id,
    kind: Kind,
    current: String,
    reset: String,
    boot: String,
}

fn all_settings(session: &Session) -> Vec<Setting> {
    let describe = |&id: &Id| {
        let (definition, current) = (id.definition(), session.settings.value(id));
        let bare = |value: &settings::Value| Kind::Text.show(value);
        Setting {
            id,
            kind: definition.kind,
            reset: bare(&session.settings.reset_value(&Name::Known(id))),
            current: bare(&current),
            boot: bare(&session.settings.server().slot(id).boot),
        }
    };
    let reads_all = session.reads_all_settings();
    let mut all: Vec<_> =
        Id::ALL.iter().filter(|id| reads_all || !id.definition().restricted).map(describe).collect();
    all.sort_by_cached_key(|setting| setting.id.definition().name.to_ascii_lowercase());
    all
}

impl Setting {
    fn unit(&self) -> Option<&'static str> {
        if let Kind::Integer(unit, ..) = self.kind {
            Some(unit.name()).filter(|name| !name.is_empty())
        } else {
            None
        }
    }

    fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Bool => "bool",
            Kind::Integer(..) => "integer",
            Kind::Real(..) => "real",
            Kind::Enum(_) => "enum",
            Kind::Text | Kind::List | Kind::Names => "string",
        }
    }

    fn range(&self) -> (Option<String>, Option<String>) {
        let bounds = match self.kind {
            Kind::Integer(_, min, max) => Some([min, max].map(settings::Value::Integer)),
            Kind::Real(min, max) => Some([min, max].map(settings::Value::Real)),
            _ => None,
        };
        bounds.map(|[min, max]| (Kind::Text.show(&min), Kind::Text.show(&max))).unzip()
    }
}

const PG_SETTINGS: &str = "name setting unit category short_desc extra_desc context vartype source min_val max_val:text \
     enumvals:_text boot_val reset_val sourcefile:text sourceline:int4 pending_restart:bool";

fn pg_settings(out: &mut Output) -> Result<()> {
    let (session, server) = (out.session, out.session.settings.server().clone());
    for it in all_settings(session) {
        let source = session.settings.source(it.id);
        let (file, line) = match source {
            Source::File { line } if session.reads_all_settings() => {
                (server.file.as_deref(), Some(line as i32))
            }
            _ => (None, None),
        };
        let (definition, (min, max)) = (it.id.definition(), it.range());
        let choices = if let Kind::Enum(choices) = it.kind { choices } else { &[] };
        row! { out; name: definition.name, setting: &it.current, unit: it.unit(),
        short_desc: definition.description, context: format!("{:?}", definition.context).to_lowercase(),
        vartype: it.type_name(), source: source.name(), min_val: min, max_val: max,
        enumvals: array(choices.iter().copied()), boot_val: &it.boot, reset_val: &it.reset,
        sourcefile: file, sourceline: line, pending_restart: server.slot(it.id).pending_restart }
    }
    Ok(())
}

const PG_TIMEZONE_NAMES: &str = "name abbrev:text utc_offset:interval is_dst:bool";

fn pg_timezone_names(out: &mut Output) -> Result<()> {
    let (zones, now) = (jiff::tz::db(), jiff::Timestamp::now());
    for name in zones.available() {
        let Ok(zone) = zones.get(name.as_str()) else { continue };
        let info = zone.to_offset_info(now);
        let micros = i64::from(info.offset().seconds()) * 1_000_000;
        row! { out; name: name.as_str(), abbrev: info.abbreviation(),
        utc_offset: Interval { micros, ..Interval::ZERO }, is_dst: info.dst().is_dst() }
    }
    Ok(())
}
