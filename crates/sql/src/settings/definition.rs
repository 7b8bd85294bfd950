//! What is known about a setting, how its name is looked up, and how a value for it is checked.

use std::rc::Rc;

use cohort_types::{DateStyle, TimeZone};
use cohort_wire::{Error, Result, error};
use serde::{Deserialize, Serialize};

use super::table::Id;
use super::value::{Kind, Value, invalid};

const MAX_NAME_BYTES: usize = 1024;

/// Who may change a setting, under the names that `pg_settings` uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// Nobody.
    Internal,
    /// The server's configuration, at start.
    Postmaster,
    /// The server's configuration, at start and at a reload.
    Sighup,
    Superuser,
    User,
}

/// Where a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Default,
    File {
        line: u32,
    },
    CommandLine,
    /// The server set it for the session.
    Override,
    /// `ALTER ROLE ALL SET`
    Global,
    Database,
    User,
    DatabaseUser,
    Client,
    Session,
}

impl Source {
    /// As `pg_settings` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::File { .. } => "configuration file",
            Self::CommandLine => "command line",
            Self::Override => "override",
            Self::Global => "global",
            Self::Database => "database",
            Self::User => "user",
            Self::DatabaseUser => "database user",
            Self::Client => "client",
            Self::Session => "session",
        }
    }
}

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    pub context: Context,
    pub kind: Kind,
    pub default: &'static str,
    pub description: &'static str,
    /// Whether the client is told of each change.
    pub reported: bool,
    /// Whether its value is kept from ordinary roles, and out of the log.
    pub restricted: bool,
    /// The values that Cohort can honour. Empty means every valid one.
    only: &'static [&'static str],
}

pub const fn setting(name: &'static str, context: Context, kind: Kind, default: &'static str) -> Definition {
    Definition {
        name,
        context,
        kind,
        default,
        description: "",
        reported: false,
        restricted: false,
        only: &[],
    }
}

/// A setting that clients send and that cannot change a result here.
pub const fn inert(name: &'static str, kind: Kind, default: &'static str) -> Definition {
    setting(name, Context::User, kind, default).about("Accepted without effect.")
}

impl Definition {
    pub const fn about(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    pub const fn reported(self) -> Self {
        Self { reported: true, ..self }
    }

    pub const fn restricted(self) -> Self {
        Self { restricted: true, ..self }
    }

    pub const fn only(self, only: &'static [&'static str]) -> Self {
        Self { only, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Known(Id),
    /// A dotted name in lower case, defined by being set.
    Custom(Rc<str>),
}

impl Name {
    pub fn parse(name: &str) -> Result<Self> {
        if let Some(id) = Id::ALL.iter().find(|id| id.definition().name.eq_ignore_ascii_case(name)) {
            return Ok(Self::Known(*id));
        }
        if !name.contains('.') {
            return Err(unrecognized(name));
        }
        let starts = |c: char| c.is_ascii_alphabetic() || c == '_' || !c.is_ascii();
        let is_identifier = |part: &str| {
            part.starts_with(starts) && part.chars().all(|c| starts(c) || c.is_ascii_digit() || c == '$')
        };
        if name.len() > MAX_NAME_BYTES || !name.split('.').all(is_identifier) {
            return Err(error!(INVALID_NAME, "invalid configuration parameter name \"{name}\"").with_detail(
                "Custom parameter names must be two or more simple identifiers separated by dots.",
            ));
        }
        Ok(Self::Custom(name.to_ascii_lowercase().into()))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Known(id) => id.definition().name,
            Self::Custom(name) => name,
        }
    }

    pub fn definition(&self) -> &'static Definition {
        const CUSTOM: Definition = setting("", Context::User, Kind::Text, "");
        match self {
            Self::Known(id) => id.definition(),
            Self::Custom(_) => &CUSTOM,
        }
    }

    /// Refuses a change by anyone whose authority is not among `contexts`.
    pub fn check_context(&self, contexts: &[Context]) -> Result<()> {
        let name = self.as_str();
        let fixed = |when| error!(CANT_CHANGE_RUNTIME_PARAM, "parameter \"{name}\" cannot be changed{when}");
        match self.definition().context {
            context if contexts.contains(&context) => Ok(()),
            Context::Internal => Err(fixed("")),
            Context::Postmaster => Err(fixed(" without restarting the server")),
            Context::Sighup => Err(fixed(" now")),
            Context::Superuser | Context::User => {
                Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to set parameter \"{name}\""))
            }
        }
    }

    /// Reads and checks a value that is to replace `current`.
    pub fn read(&self, text: &str, current: &Value) -> Result<Value> {
        let definition = self.definition();
        let value = match self {
            Self::Known(Id::DateStyle) => {
                DateStyle::default().updated(current.as_str())?.updated(text)?.to_string().as_str().into()
            }
            Self::Known(Id::TimeZone) => TimeZone::from_setting(text)?.name().into(),
            Self::Known(Id::ClientEncoding) => encoding_name(text).into(),
            Self::Known(Id::ApplicationName) => printable_name(text).as_str().into(),
            _ => definition.kind.parse(self.as_str(), text)?,
        };
        if *self == Self::Known(Id::WalSegmentSize) && value.as_integer().count_ones() != 1 {
            return Err(invalid(definition.name, text).with_detail("The size must be a power of two."));
        }
        if !definition.only.is_empty() && !definition.only.contains(&&*definition.kind.show(&value)) {
            return Err(Error::unsupported(format_args!("{} = '{text}'", definition.name)));
        }
        Ok(value)
    }
}

/// The error for an unknown name, with the nearest known one as a hint.
pub fn unrecognized(name: &str) -> Error {
    let error = error!(UNDEFINED_OBJECT, "unrecognized configuration parameter \"{name}\"");
    if name.len() > MAX_NAME_BYTES || name.contains('.') {
        return error;
    }
    let name = name.to_ascii_lowercase();
    let known = Id::ALL.iter().map(|id| id.definition().name);
    match known.min_by_key(|known| strsim::osa_distance(&name, &known.to_ascii_lowercase())) {
        Some(nearest) => error.with_hint(format!("Perhaps you meant \"{nearest}\".")),
        None => error,
    }
}

/// Encodings are named without regard to case or punctuation: `'utf-8'` is UTF8.
fn encoding_name(text: &str) -> &str {
    let letters: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
    match letters.to_ascii_lowercase().as_str() {
        "utf8" | "unicode" => "UTF8",
        "sqlascii" => "SQL_ASCII",
        _ => text,
    }
}

/// Cuts a name to the length of an identifier, and escapes each byte that is not printable ASCII.
fn printable_name(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(cohort_syntax::MAX_IDENTIFIER_BYTES)];
    kept.bytes()
        .map(
            |byte| {
                if matches!(byte, b' '..=b'~') { char::from(byte).into() } else { format!("\\x{byte:02x}") }
            },
        )
        .collect()
}
