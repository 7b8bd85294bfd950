//! A session's settings: the few that it changed, over the server's.
//!
//! Changes are transactional. An entry holds the value in force and the one that outlasts the
//! transaction, and an undo log holds each entry as it was before its first change since a savepoint.
//!
//! ```text
//!                              current  lasting   undo log
//! BEGIN; SET x = 1                1        1      [x was 0]
//! SAVEPOINT s; SET LOCAL x = 2    2        1      [x was 0 | x was 1]
//! COMMIT                          1        1      []
//! ```

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use cohort_syntax::ast::IsolationLevel;
use cohort_types::{DateStyle, IntervalStyle, TimeZone};
use cohort_wire::backend::Severity;
use cohort_wire::{Result, error};

use super::definition::{Context, Name, Source, unrecognized};
use super::value::{Kind, Value};
use super::{Id, Settings};

const MAX_CHANGED: usize = 10_000;

const ISOLATION_NAMES: [(IsolationLevel, &str); 4] = [
    (IsolationLevel::ReadUncommitted, "read uncommitted"),
    (IsolationLevel::ReadCommitted, "read committed"),
    (IsolationLevel::RepeatableRead, "repeatable read"),
    (IsolationLevel::Serializable, "serializable"),
];

impl Value {
    pub fn as_isolation(&self) -> IsolationLevel {
        let found = ISOLATION_NAMES.iter().find(|(_, name)| *name == self.as_str());
        found.map_or(IsolationLevel::ReadCommitted, |(level, _)| *level)
    }

    pub fn isolation_name(level: IsolationLevel) -> &'static str {
        ISOLATION_NAMES[level as usize].1
    }
}

impl Id {
    /// Whether it is a view of the transaction's [`Characteristics`].
    pub fn belongs_to_transaction(self) -> bool {
        matches!(self, Self::TransactionIsolation | Self::TransactionReadOnly | Self::TransactionDeferrable)
    }

    pub fn names_role(self) -> bool {
        matches!(self, Self::Role | Self::SessionAuthorization)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Characteristics {
    pub isolation: IsolationLevel,
    pub read_only: bool,
    pub deferrable: bool,
}

/// How long a new value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Transaction,
    Session,
    /// For the session, and as the value that RESET returns to.
    Login,
}

/// The values that every statement reads, ready for use.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is a setting")]
pub struct Hot {
    pub new_transactions: Characteristics,
    pub synchronous_commit: bool,
    pub statement_timeout: Option<Duration>,
    pub lock_timeout: Option<Duration>,
    pub transaction_timeout: Option<Duration>,
    pub idle_in_transaction_timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    pub deadlock_timeout: Duration,
    pub logs_lock_waits: bool,
    pub logs_statements: bool,
    pub slow_statement_micros: Option<i64>,
    pub extra_float_digits: i32,
    pub date_style: DateStyle,
    pub interval_style: IntervalStyle,
    pub escapes_bytea: bool,
    /// Foreign keys are neither checked nor acted on.
    pub is_replica: bool,
    pub time_zone: TimeZone,
    work_mem: usize,
}

impl Hot {
    fn new(value: impl Fn(Id) -> Value, time_zone: TimeZone) -> Self {
        let time = |id| Duration::from_millis(value(id).as_integer() as u64);
        let timeout = |id| Some(time(id)).filter(|time| !time.is_zero());
        Self {
            new_transactions: Characteristics {
                isolation: value(Id::DefaultTransactionIsolation).as_isolation(),
                read_only: value(Id::DefaultTransactionReadOnly).as_bool(),
                deferrable: value(Id::DefaultTransactionDeferrable).as_bool(),
            },
            synchronous_commit: value(Id::SynchronousCommit).as_str() != "off",
            statement_timeout: timeout(Id::StatementTimeout),
            lock_timeout: timeout(Id::LockTimeout),
            transaction_timeout: timeout(Id::TransactionTimeout),
            idle_in_transaction_timeout: timeout(Id::IdleInTransactionSessionTimeout),
            idle_timeout: timeout(Id::IdleSessionTimeout),
            deadlock_timeout: time(Id::DeadlockTimeout),
            logs_statements: value(Id::LogStatement).as_str() != "none",
            logs_lock_waits: value(Id::LogLockWaits).as_bool(),
            slow_statement_micros: Some(value(Id::LogMinDurationStatement).as_integer() * 1000)
                .filter(|&it| it >= 0),
            extra_float_digits: value(Id::ExtraFloatDigits).as_integer() as i32,
            date_style: DateStyle::default().updated(value(Id::DateStyle).as_str()).unwrap_or_default(),
            interval_style: match value(Id::IntervalStyle).as_str() {
                "iso_8601" => IntervalStyle::Iso8601,
                _ => IntervalStyle::Postgres,
            },
            is_replica: value(Id::SessionReplicationRole).as_str() == "replica",
            escapes_bytea: value(Id::ByteaOutput).as_str() == "escape",
            time_zone,
            work_mem: (value(Id::WorkMem).as_integer() as usize) << 10,
        }
    }
}

/// A stored zone was valid when it was set.
fn zone(value: &Value) -> TimeZone {
    TimeZone::from_setting(value.as_str()).unwrap_or(TimeZone::UTC)
}

/// The session's own value. Without one, the server's counts, whatever that is at the time.
type Own = Option<(Value, Source)>;

#[derive(Clone, Debug, Default)]
struct Entry {
    current: Own,
    lasting: Own,
    reset: Own,
    /// The [`Changes::epoch`] in which it was last put in the undo log.
    logged_in: u64,
}

#[derive(Debug, Default)]
struct Changes {
    entries: BTreeMap<Name, Entry>,
    undo: Vec<(Name, Entry)>,
    /// Advances at every point that a rollback could return to.
    epoch: u64,
    /// Changed settings that the client follows, with the value that it last heard.
    unreported: Vec<(Id, Value)>,
}

/// A setting as SHOW ALL lists it.
#[derive(Clone, Debug)]
pub struct Description {
    pub name: &'static str,
    pub value: String,
    pub description: &'static str,
}

#[derive(Debug)]
pub struct SessionSettings {
    server: RefCell<Rc<Settings>>,
    /// Where the values that are being stored for [`Lifetime::Login`] come from.
    login_source: Cell<Source>,
    changes: RefCell<Changes>,
    pub(crate) hot: RefCell<Hot>,
    pub(crate) transaction: Cell<Characteristics>,
    pub(crate) search_path_changed: Cell<bool>,
}

impl SessionSettings {
    pub(crate) fn new(server: Rc<Settings>) -> Self {
        let hot = Hot::new(|id| server.value(id).clone(), zone(server.value(Id::TimeZone)));
        Self {
            server: RefCell::new(server),
            login_source: Cell::new(Source::Override),
            changes: RefCell::new(Changes { epoch: 1, ..Changes::default() }),
            transaction: Cell::new(hot.new_transactions),
            hot: RefCell::new(hot),
            search_path_changed: Cell::new(true),
        }
    }

    fn get(&self, name: &Name) -> Option<Value> {
        let transaction = self.transaction.get();
        match name {
            Name::Known(Id::TransactionIsolation) => {
                Some(Value::isolation_name(transaction.isolation).into())
            }
            Name::Known(Id::TransactionReadOnly) => Some(Value::Bool(transaction.read_only)),
            Name::Known(Id::TransactionDeferrable) => Some(Value::Bool(transaction.deferrable)),
            _ => match self.changes.borrow().entries.get(name) {
                Some(entry) => Some(self.resolve(name, &entry.current)),
                None => self.server().get(name).cloned(),
            },
        }
    }

    fn resolve(&self, name: &Name, own: &Own) -> Value {
        match own {
            Some((value, _)) => value.clone(),
            None => self.server().get(name).cloned().unwrap_or_else(|| "".into()),
        }
    }

    #[inline]
    pub(crate) fn server(&self) -> Ref<'_, Rc<Settings>> {
        self.server.borrow()
    }

    /// Moves to the server's new settings. The session's own values stay on top.
    #[cold]
    pub(crate) fn rebase(&self, server: Rc<Settings>) {
        let before: Vec<_> = Id::ALL.iter().map(|&id| (id, self.value(id))).collect();
        self.server.replace(server);
        before.into_iter().for_each(|(id, old)| self.follow(id, old));
    }

    pub(crate) fn log_in_from(&self, source: Source) {
        self.login_source.set(source);
    }

    pub(crate) fn value(&self, id: Id) -> Value {
        self.get(&Name::Known(id)).unwrap_or_else(|| self.server().value(id).clone())
    }

    pub(crate) fn source(&self, id: Id) -> Source {
        match self.entry(&Name::Known(id)).current {
            Some((_, source)) => source,
            None if id.belongs_to_transaction() => Source::Override,
            None => self.server().slot(id).source,
        }
    }

    /// The value that RESET returns to.
    pub(crate) fn reset_value(&self, name: &Name) -> Value {
        self.resolve(name, &self.entry(name).reset)
    }

    pub fn show(&self, name: &str) -> Result<String> {
        let parsed = Name::parse(name).map_err(|_| unrecognized(name))?;
        let value = self.get(&parsed).ok_or_else(|| unrecognized(name))?;
        Ok(parsed.definition().kind.show(&value))
    }

    fn show_known(&self, id: Id) -> String {
        id.definition().kind.show(&self.value(id))
    }

    /// Every known setting, by name.
    pub fn describe(&self, with_restricted: bool) -> Vec<Description> {
        let describe = |&id: &Id| Description {
            name: id.definition().name,
            value: self.show_known(id),
            description: id.definition().description,
        };
        let visible = Id::ALL.iter().filter(|id| with_restricted || !id.definition().restricted);
        let mut all: Vec<_> = visible.map(describe).collect();
        all.sort_by_cached_key(|setting| setting.name.to_ascii_lowercase());
        all
    }

    /// In bytes.
    pub fn work_mem(&self) -> usize {
        self.hot.borrow().work_mem
    }

    /// In bytes.
    pub fn maintenance_work_mem(&self) -> usize {
        Id::MaintenanceWorkMem.definition().kind.bytes(&self.value(Id::MaintenanceWorkMem)) as usize
    }

    /// In kilobytes.
    pub fn temp_file_limit(&self) -> Option<u64> {
        self.value(Id::TempFileLimit).as_integer().try_into().ok()
    }

    /// Whether `client_min_messages` lets such a message through.
    pub(crate) fn admits(&self, severity: Severity) -> bool {
        !matches!(
            (severity, self.value(Id::ClientMinMessages).as_str()),
            (Severity::Notice, "warning" | "error") | (Severity::Warning, "error")
        )
    }

    /// Checks the text of a new value. Without a text, gives the value that RESET returns to.
    pub(crate) fn read(&self, name: &Name, text: Option<&str>) -> Result<Value> {
        let superuser = self.value(Id::IsSuperuser).as_bool();
        name.check_context(if superuser { &[Context::User, Context::Superuser] } else { &[Context::User] })?;
        let Some(text) = text else { return Ok(self.reset_value(name)) };
        name.read(text, &self.resolve(name, &self.entry(name).current))
    }

    fn entry(&self, name: &Name) -> Entry {
        self.changes.borrow().entries.get(name).cloned().unwrap_or_default()
    }

    /// Stores a value from [`Self::read`].
    pub(crate) fn store(&self, name: &Name, value: Value, lifetime: Lifetime) -> Result<()> {
        let source = if lifetime == Lifetime::Login { self.login_source.get() } else { Source::Session };
        self.put(name, Some((value, source)), lifetime)
    }

    pub(crate) fn reset(&self, name: &Name, lifetime: Lifetime) -> Result<()> {
        self.put(name, self.entry(name).reset, lifetime)
    }

    fn put(&self, name: &Name, value: Own, lifetime: Lifetime) -> Result<()> {
        let mut entry = self.entry(name);
        let mut changes = self.changes.borrow_mut();
        if changes.entries.len() >= MAX_CHANGED && !changes.entries.contains_key(name) {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "a session can set at most {MAX_CHANGED} parameters"));
        }
        if lifetime == Lifetime::Login {
            entry.reset.clone_from(&value);
        } else if entry.logged_in != changes.epoch {
            changes.undo.push((name.clone(), entry.clone()));
            entry.logged_in = changes.epoch;
        }
        drop(changes);
        if lifetime != Lifetime::Transaction {
            entry.lasting.clone_from(&value);
        }
        entry.current = value;
        self.install(name, entry);
        Ok(())
    }

    fn install(&self, name: &Name, entry: Entry) {
        let old = self.get(name);
        self.changes.borrow_mut().entries.insert(name.clone(), entry);
        if let (&Name::Known(id), Some(old)) = (name, old) {
            self.follow(id, old);
        }
    }

    /// Updates all that follows from a setting, if its value is no longer `old`.
    fn follow(&self, id: Id, old: Value) {
        let new = self.value(id);
        if new == old {
            return;
        }
        let time_zone = if id == Id::TimeZone { zone(&new) } else { self.hot.borrow().time_zone.clone() };
        self.hot.replace(Hot::new(|id| self.value(id), time_zone));
        if id == Id::SearchPath || id.names_role() {
            self.search_path_changed.set(true);
        }
        let unreported = &mut self.changes.borrow_mut().unreported;
        if id.definition().reported && unreported.iter().all(|(other, _)| *other != id) {
            unreported.push((id, old));
        }
    }

    /// Leaves the session's roles as they are.
    pub(crate) fn reset_all(&self) -> Result<()> {
        let mut entries = self.changes.borrow().entries.clone();
        entries
            .retain(|name, _| !matches!(name, Name::Known(id) if id.names_role() || *id == Id::IsSuperuser));
        entries.into_iter().try_for_each(|(name, entry)| self.put(&name, entry.reset, Lifetime::Session))
    }

    /// Joins the arguments of SET into the text of one value.
    pub(crate) fn join(name: &Name, arguments: &[String]) -> Result<String> {
        match (name.definition().kind, arguments) {
            (Kind::Names, _) => {
                Ok(arguments.iter().map(|it| cohort_syntax::quote_ident(it)).collect::<Vec<_>>().join(", "))
            }
            (Kind::List, _) | (_, [_]) => Ok(arguments.join(", ")),
            _ => Err(error!(INVALID_PARAMETER_VALUE, "SET {} takes only one argument", name.as_str())),
        }
    }

    /// A point for [`Self::roll_back`]. The transaction's start is 0.
    pub(crate) fn mark(&self) -> usize {
        let mut changes = self.changes.borrow_mut();
        changes.epoch += 1;
        changes.undo.len()
    }

    pub(crate) fn roll_back(&self, mark: usize) {
        for (name, entry) in self.take_log(mark).into_iter().rev() {
            self.install(&name, entry);
        }
    }

    #[inline]
    pub(crate) fn commit(&self) {
        for (name, _) in self.take_log(0) {
            let entry = self.entry(&name);
            self.install(&name, Entry { current: entry.lasting.clone(), ..entry });
        }
    }

    #[inline]
    fn take_log(&self, from: usize) -> Vec<(Name, Entry)> {
        let mut changes = self.changes.borrow_mut();
        changes.epoch += 1;
        if changes.undo.len() > from { changes.undo.split_off(from) } else { Vec::new() }
    }

    /// Gives every setting that the client follows.
    pub(crate) fn report_all(&self, mut report: impl FnMut(&str, &str)) {
        self.changes.borrow_mut().unreported.clear();
        for &id in Id::ALL.iter().filter(|id| id.definition().reported) {
            report(id.definition().name, &self.show_known(id));
        }
    }

    /// Gives those that differ from what the client last heard.
    #[inline]
    pub(crate) fn report_changes(&self, mut report: impl FnMut(&str, &str)) {
        let unreported = std::mem::take(&mut self.changes.borrow_mut().unreported);
        for (id, heard) in unreported {
            if self.value(id) != heard {
                report(id.definition().name, &self.show_known(id));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings() -> SessionSettings {
        SessionSettings::new(Rc::default())
    }

    fn set(settings: &SessionSettings, name: &str, text: Option<&str>, lifetime: Lifetime) {
        let name = Name::parse(name).unwrap();
        settings.store(&name, settings.read(&name, text).unwrap(), lifetime).unwrap();
    }

    #[test]
    fn a_local_value_ends_with_the_transaction() {
        let settings = settings();
        set(&settings, "work_mem", Some("1MB"), Lifetime::Session);
        set(&settings, "work_mem", Some("2MB"), Lifetime::Transaction);
        assert_eq!(settings.work_mem(), 2 << 20);
        settings.commit();
        assert_eq!(settings.work_mem(), 1 << 20);
    }

    #[test]
    fn a_rollback_returns_to_its_mark_every_time() {
        let settings = settings();
        assert!(settings.show("app.x").is_err());
        set(&settings, "app.x", Some("1"), Lifetime::Session);
        let mark = settings.mark();
        for _ in 0..2 {
            set(&settings, "app.x", Some("2"), Lifetime::Session);
            set(&settings, "app.x", Some("3"), Lifetime::Transaction);
            assert_eq!(settings.changes.borrow().undo.len(), 2);
            settings.roll_back(mark);
            assert_eq!(settings.show("app.x").unwrap(), "1");
        }
        settings.roll_back(0);
        assert_eq!(settings.show("app.x").unwrap(), "");
    }

    #[test]
    fn reset_returns_to_the_value_given_at_login() {
        let settings = settings();
        set(&settings, "lock_timeout", Some("2s"), Lifetime::Login);
        set(&settings, "lock_timeout", Some("3s"), Lifetime::Session);
        set(&settings, "lock_timeout", None, Lifetime::Session);
        assert_eq!(settings.show("lock_timeout").unwrap(), "2s");
    }

    #[test]
    fn only_a_net_change_is_reported() {
        let settings = settings();
        set(&settings, "application_name", Some("kept"), Lifetime::Session);
        set(&settings, "search_path", Some("passing"), Lifetime::Transaction);
        settings.commit();
        let mut heard = Vec::new();
        settings.report_changes(|name, value| heard.push(format!("{name}={value}")));
        assert_eq!(heard, ["application_name=kept"]);
    }
}
