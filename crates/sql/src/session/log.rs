//! What sessions write to the server's log: statements, errors, and their own starts and ends.
//!
//! No password and no bound parameter's value gets there. The server escapes whatever does.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cohort_syntax::ast::{CopyKind, StatementKind};
use cohort_syntax::without_passwords;
use cohort_types::{Context, datetime};
use cohort_wire::{Error, SqlState};

use super::Session;
use super::command::{Action, Command};
use crate::plan;
use crate::settings::Id;

const PERIOD: Duration = Duration::from_secs(10);
const ERRORS_PER_PERIOD: u64 = 100;

/// The classes of error whose messages name objects and conditions, and never quote a value.
const VALUE_FREE: [&str; 9] = ["23", "25", "40", "42501", "53", "55", "57", "58", "XX"];
/// The classes that say that the server is in trouble, and not the statement.
const SERIOUS: [&str; 3] = ["53", "58", "XX"];

/// Lets only so many lines of one kind into the log in ten seconds.
pub struct Throttle {
    what: &'static str,
    lines: u64,
    /// When the period began, and how many lines were wanted in it.
    recent: Cell<Option<(Instant, u64)>>,
}

impl Throttle {
    pub const fn new(what: &'static str, lines: u64) -> Self {
        Self { what, lines, recent: Cell::new(None) }
    }

    pub fn admits(&self) -> bool {
        let now = Instant::now();
        let (mut since, mut wanted) = self.recent.get().unwrap_or((now, 0));
        if now - since >= PERIOD {
            if wanted > self.lines {
                tracing::info!("{} more {} were not logged", wanted - self.lines, self.what);
            }
            (since, wanted) = (now, 0);
        }
        self.recent.set(Some((since, wanted + 1)));
        wanted < self.lines
    }
}

thread_local! {
    static ERRORS: Throttle = const { Throttle::new("errors", ERRORS_PER_PERIOD) };
    /// A flood of ordinary errors must not hide these.
    static SERIOUS_ERRORS: Throttle = const { Throttle::new("serious errors", ERRORS_PER_PERIOD) };
}

macro_rules! log {
    ($level:ident, $session:expr, $($rest:tt)*) => {
        tracing::$level!(pid = $session.txn.pid(), user = $session.user(), dbname = $session.database(), $($rest)*)
    };
}

/// What a statement changes, by which `log_statement` chooses.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    #[default]
    Nothing,
    Rows,
    Definitions,
}

fn is_among(error: &Error, classes: &[&str]) -> bool {
    classes.iter().any(|class| error.code.0.starts_with(class))
}

impl Session {
    pub(crate) fn application_name(&self) -> String {
        self.settings.value(Id::ApplicationName).as_str().into()
    }

    /// Precedes a Query or an Execute.
    #[inline]
    pub(super) fn log_statement(&self, verb: &str, sql: &str, effect: impl FnOnce() -> Effect) {
        if self.settings.hot.borrow().logs_statements {
            self.log_if_chosen(verb, sql, effect());
        }
    }

    #[cold]
    fn log_if_chosen(&self, verb: &str, sql: &str, effect: Effect) {
        let least = match self.settings.value(Id::LogStatement).as_str() {
            "ddl" => Effect::Definitions,
            "mod" => Effect::Rows,
            _ => Effect::Nothing,
        };
        if effect >= least {
            log!(info, self, "{verb}: {}", without_passwords(sql));
        }
    }

    pub(super) fn effect_of_command(&self, command: &Command) -> Effect {
        match &command.action {
            Action::Utility(statement) => self.effect_of(statement),
            Action::Plan(plan) if !matches!(plan.command, plan::Command::Select) => Effect::Rows,
            Action::Plan(_) | Action::Nothing => Effect::Nothing,
        }
    }

    pub(super) fn effect_of(&self, statement: &StatementKind) -> Effect {
        use StatementKind as Kind;
        match statement {
            Kind::Ddl(_) => Effect::Definitions,
            Kind::Insert(_) | Kind::Update(_) | Kind::Delete(_) | Kind::Truncate { .. } => Effect::Rows,
            Kind::Copy(copy) => match &copy.kind {
                CopyKind::In { .. } => Effect::Rows,
                CopyKind::Out { .. } => Effect::Nothing,
                CopyKind::OutOfStatement(statement) => self.effect_of(statement),
            },
            Kind::Prepare { statement, .. } => self.effect_of(&statement.kind),
            Kind::Explain { options, statement }
                if options.iter().any(|it| it.name == "analyze" && it.boolean().unwrap_or(false)) =>
            {
                self.effect_of(&statement.kind)
            }
            // The protocol can prepare an EXECUTE of itself, so only one step is followed.
            Kind::Execute { name, .. } => match self.statements.borrow().get(name).map(|it| &it.command) {
                Some(command) if command.plan().is_some() => self.effect_of_command(command),
                Some(_) => Effect::Definitions,
                None => Effect::Nothing,
            },
            _ => Effect::Nothing,
        }
    }

    /// Follows a Query or an Execute that has succeeded.
    #[inline]
    pub(super) fn log_if_slow(&self, verb: &str, sql: &str) {
        let least = self.settings.hot.borrow().slow_statement_micros;
        if let Some(least) = least {
            let micros = (datetime::now() - self.statement_time()).max(0);
            if micros >= least {
                log!(
                    info,
                    self,
                    "duration: {:.3} ms  {verb}: {}",
                    micros as f64 / 1e3,
                    without_passwords(sql)
                );
            }
        }
    }

    /// The detail is left out, since it quotes rows. So is a message that may quote a secret.
    pub(super) fn log_error(&self, error: &Error, sql: &str, has_parameters: bool) {
        let is_serious = is_among(error, &SERIOUS);
        if !if is_serious { &SERIOUS_ERRORS } else { &ERRORS }.with(Throttle::admits) {
            return;
        }
        let masked = without_passwords(sql);
        let is_withheld = (has_parameters || masked != sql) && !is_among(error, &VALUE_FREE);
        let message =
            if is_withheld { "(withheld: it may quote a parameter or a password)" } else { &error.message };
        let is_wanted =
            !matches!(self.settings.value(Id::LogMinErrorStatement).as_str(), "log" | "fatal" | "panic");
        let (state_code, statement) = (error.code.0, (is_wanted && !sql.is_empty()).then_some(&*masked));
        if is_serious {
            log!(warn, self, error_severity = "ERROR", state_code, statement, "{message}");
        } else {
            log!(info, self, error_severity = "ERROR", state_code, statement, "{message}");
        }
    }

    pub(super) fn log_connection(&self) {
        if self.settings.value(Id::LogConnections).as_bool() {
            let remote_host = self.peer.address.map_or("[local]".into(), |address| address.ip().to_string());
            let (remote_port, tls) =
                (self.peer.address.map(|it| it.port()), self.peer.tls.map(|it| it.version));
            let application_name = self.application_name();
            log!(info, self, remote_host, remote_port, tls, application_name, "connection authorized");
        }
    }

    pub(super) fn log_end(&self, cause: Option<&Error>, micros: i64) {
        let is_ordinary = |code| matches!(code, SqlState::CONNECTION_FAILURE | SqlState::ADMIN_SHUTDOWN);
        if let Some(error) = cause.filter(|error| !is_ordinary(error.code) && ERRORS.with(Throttle::admits)) {
            log!(info, self, error_severity = "FATAL", state_code = error.code.0, "{}", error.message);
        }
        if self.settings.value(Id::LogDisconnections).as_bool() {
            log!(info, self, "disconnection: session time: {:.3} s", micros as f64 / 1e6);
        }
    }
}
