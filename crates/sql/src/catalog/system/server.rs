//! The system relations that describe the server: its databases, schemas, settings and counters.

use std::rc::Rc;

use cohort_types::Value;

use super::{FIRST_VIEW_OID, letter, text_array};
use crate::catalog::{Database, Namespace, Oid};
use crate::session::Session;
use crate::settings::{self, Id, Kind, Name};

const UTF8_ENCODING: i32 = 6;
const DEFAULT_TABLESPACE: Oid = 1663;

fn databases(session: &Session) -> Vec<Rc<Database>> {
    let catalog = session.catalog.current();
    catalog
        .members(Namespace::Databases)
        .filter_map(|object| catalog.database(object.oid()))
        .cloned()
        .collect()
}

relation! {
    PG_DATABASE = "pg_database", 1262; |session| databases(session);
    |database| {
        oid: OID = database.oid,
        datname: NAME = database.name.as_str(),
        datdba: OID = database.owner,
        encoding: INT4 = UTF8_ENCODING,
        datlocprovider: CHAR = letter(b'c'),
        datistemplate: BOOL = false,
        datallowconn: BOOL = true,
        dathasloginevt: BOOL = false,
        datconnlimit: INT4 = -1,
        datfrozenxid: XID = 0,
        datminmxid: XID = 0,
        dattablespace: OID = DEFAULT_TABLESPACE,
        datcollate: TEXT = "C",
        datctype: TEXT = "C",
        datlocale: TEXT = Value::Null,
        daticurules: TEXT = Value::Null,
        datcollversion: TEXT = Value::Null,
        datacl: ACLITEM_ARRAY = Value::Null,
    }
}

relation! {
    PG_NAMESPACE = "pg_namespace", 2615;
    |session| session.catalog.current().schemas(session.catalog.database()).cloned().collect::<Vec<_>>();
    |schema| {
        oid: OID = schema.oid,
        nspname: NAME = schema.name.as_str(),
        nspowner: OID = schema.owner,
        nspacl: ACLITEM_ARRAY = Value::Null,
    }
}

relation! {
    COHORT_COUNTERS = "cohort_counters", FIRST_VIEW_OID + 1; |session| session.txn.engine().counters();
    |(name, value)| {
        name: TEXT = name,
        value: INT8 = value as i64,
    }
}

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
        let boot = definition.kind.parse(definition.name, definition.default);
        Setting {
            id,
            kind: definition.kind,
            reset: bare(session.settings.read(&Name::Known(id), None).as_ref().unwrap_or(&current)),
            current: bare(&current),
            boot: boot.map_or_else(|_| definition.default.into(), |value| bare(&value)),
        }
    };
    let mut all: Vec<_> = Id::ALL.iter().map(describe).collect();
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

    fn source(&self) -> &'static str {
        if self.current != self.reset {
            "session"
        } else if self.current == self.boot {
            "default"
        } else {
            "override"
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

relation! {
    PG_SETTINGS = "pg_settings", FIRST_VIEW_OID; |session| all_settings(session);
    |setting| {
        name: TEXT = setting.id.definition().name,
        setting: TEXT = setting.current.as_str(),
        unit: TEXT = setting.unit(),
        category: TEXT = Value::Null,
        short_desc: TEXT = setting.id.definition().description,
        extra_desc: TEXT = Value::Null,
        context: TEXT = format!("{:?}", setting.id.definition().context).to_lowercase(),
        vartype: TEXT = setting.type_name(),
        source: TEXT = setting.source(),
        min_val: TEXT = setting.range().0,
        max_val: TEXT = setting.range().1,
        enumvals: TEXT_ARRAY = if let Kind::Enum(choices) = setting.kind { text_array(choices) } else { None },
        boot_val: TEXT = setting.boot.as_str(),
        reset_val: TEXT = setting.reset.as_str(),
        sourcefile: TEXT = Value::Null,
        sourceline: INT4 = Value::Null,
        pending_restart: BOOL = false,
    }
}
