//! Plays a script's steps, and keeps track of the sessions that are blocked.
//!
//! The next step starts only when every session is either idle or waits, directly or through
//! others, for an idle one. Nothing moves in that state, so the output does not depend on timing.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::output::{self, Detail, MARKER};
use super::parse::{Action, Item, Step};
use super::target::Target;
use crate::harness::{Event, PATIENCE, Session, wait_until};

/// How long to listen for a step's answer before asking whether the step is blocked.
const GLANCE: Duration = Duration::from_millis(5);

/// What `pg_blocking_pids` gives in place of a PID for a prepared transaction.
const PREPARED_TRANSACTION: i32 = 0;

pub struct Player {
    sessions: BTreeMap<String, Session>,
    /// The sessions with an unfinished step, oldest first.
    busy: Vec<String>,
    /// Asks who blocks whom.
    monitor: Option<Session>,
    detail: Detail,
    extended: bool,
    target: Target,
}

impl Player {
    pub fn new(target: Target) -> Self {
        Self {
            sessions: BTreeMap::new(),
            busy: Vec::new(),
            monitor: None,
            detail: Detail::Default,
            extended: false,
            target,
        }
    }

    /// The script with its actual output.
    pub fn play(&mut self, items: &[Item]) -> String {
        let mut transcript = String::new();
        for item in items {
            transcript += &item.source;
            for line in self.perform(&item.action) {
                transcript += format!("{MARKER} {line}").trim_end_matches(' ');
                transcript.push('\n');
            }
        }
        assert!(self.busy.is_empty(), "{transcript}\nthe script ends while {:?} wait", self.busy);
        transcript
    }

    fn perform(&mut self, action: &Action) -> Vec<String> {
        match action {
            Action::Nothing => {}
            Action::Step(step) => return self.step(step),
            Action::Errors(detail) => self.detail = *detail,
            Action::Protocol { extended } => self.extended = *extended,
            Action::Disconnect(name) => {
                self.disconnect(name);
                let finished = self.settle();
                return self.labelled(&finished);
            }
            Action::Set(setting) => self.target.set(setting),
            Action::Restart | Action::Crash | Action::Stored(_) => {
                match action {
                    Action::Stored(name) => self.target.start_on_stored(name),
                    Action::Crash => self.target.server().crash_and_start(),
                    _ => self.target.server().restart(),
                }
                self.sessions.clear();
                self.busy.clear();
                self.monitor = None;
            }
        }
        Vec::new()
    }

    fn step(&mut self, step: &Step) -> Vec<String> {
        let name = &step.session;
        if self.busy.contains(name) {
            return vec![format!("(not sent: {name} still waits)")];
        }
        if !self.sessions.contains_key(name) {
            self.sessions.insert(name.clone(), self.target.connect());
        }
        let sql = self.sessions.iter().fold(step.sql.clone(), |sql, (name, session)| {
            sql.replace(&format!("{{pid:{name}}}"), &session.pid().to_string())
        });
        let session = self.sessions.get_mut(name).unwrap();
        session.supply_copy_data(step.copy_data.clone());
        if self.extended {
            session.send_extended(&sql);
        } else {
            session.send(&sql);
        }
        self.busy.push(name.clone());

        let own = step.to_its_end.then(|| self.collect(name, PATIENCE).expect("the step to end"));
        let mut finished = self.settle();
        let own = own.or_else(|| finished.pop_if(|(other, _)| other == name).map(|(_, events)| events));
        let mut lines =
            own.map_or_else(|| vec!["(waits)".to_owned()], |own| output::lines(&own, self.detail));
        lines.extend(self.labelled(&finished));
        lines
    }

    /// Waits until nothing moves. Gives the answers that came meanwhile, in the order of their steps.
    fn settle(&mut self) -> Vec<(String, Vec<Event>)> {
        let order = self.busy.clone();
        let mut answers = HashMap::new();
        wait_until("each session to finish or block", || {
            for name in self.busy.clone() {
                answers.extend(self.collect(&name, GLANCE).map(|events| (name, events)));
            }
            self.all_are_stuck()
        });
        order.iter().filter_map(|name| answers.remove_entry(name)).collect()
    }

    fn collect(&mut self, name: &str, timeout: Duration) -> Option<Vec<Event>> {
        let events = self.sessions.get_mut(name).unwrap().poll(timeout)?;
        self.busy.retain(|other| other != name);
        if matches!(events.last(), Some(Event::Closed)) {
            self.disconnect(name);
        }
        Some(events)
    }

    /// Grows the set of stuck sessions outwards from those that wait only for idle ones.
    /// A session that runs, or is part of a deadlock, never joins it.
    fn all_are_stuck(&mut self) -> bool {
        let mut unsettled = HashMap::new();
        for pid in self.busy.iter().map(|name| self.sessions[name].pid()) {
            unsettled.insert(pid, self.monitor.get_or_insert_with(|| self.target.connect()).blockers_of(pid));
        }
        loop {
            let may_move = |pid| unsettled.contains_key(pid) || !self.controls(*pid);
            let stuck =
                unsettled.iter().find(|(_, blockers)| !blockers.is_empty() && !blockers.iter().any(may_move));
            let Some((&pid, _)) = stuck else { return unsettled.is_empty() };
            unsettled.remove(&pid);
        }
    }

    /// Any other blocker, such as vacuum or a session that has just ended, lets go by itself.
    fn controls(&self, pid: i32) -> bool {
        pid == PREPARED_TRANSACTION || self.sessions.values().any(|session| session.pid() == pid)
    }

    fn disconnect(&mut self, name: &str) {
        assert!(self.sessions.remove(name).is_some(), "no session is called {name}");
        self.busy.retain(|other| other != name);
    }

    fn labelled(&self, finished: &[(String, Vec<Event>)]) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, events) in finished {
            lines.extend(output::lines(events, self.detail).iter().map(|line| format!("{name}: {line}")));
        }
        lines
    }
}
