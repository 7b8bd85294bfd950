//! A session's queue of constraint checks and foreign key actions.
//!
//! ```text
//!  a row is written ─┬─▶ due ───── the statement ends ─────────────────────────▶ enforce
//!                    └─▶ held ──── the statement ends ─▶ deferred ── commit ───▶ enforce
//! ```
//!
//! Enforcing may write rows and so queue more, which the next round takes. A cascade of any depth
//! therefore needs no stack.
//!
//! An event holds its key by value, because the row version that caused it may be pruned before its
//! turn comes. Events lie end to end, 14 bytes each for an `integer` key:
//!
//! ```text
//! kind: 1 byte | constraint's OID: 4 | length: 4 | the key, encoded as a row
//! ```

use std::cell::RefCell;
use std::rc::Rc;

use cohort_syntax::ast::QualifiedName;
use cohort_wire::{Result, error};
use imbl::{OrdMap, Vector};

use super::enforce::{Links, enforce};
use crate::catalog::{Catalog, Namespace, Object, Oid, Table, Timing};
use crate::session::Session;

const HEADER_BYTES: usize = 9;
/// The most that one statement may queue, which is some 300 million integer keys.
const MAX_QUEUED_BYTES: usize = u32::MAX as usize;
/// A buffer that has grown past this is freed after use.
const MAX_KEPT_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A child has this key.
    Child,
    /// The parent with this key was deleted.
    ParentDeleted,
    /// A parent's key changed. The event has the old key and then the new.
    ParentUpdated,
    /// A deferrable unique index has more than one entry with this key, which is in the index's form.
    Duplicate,
}

#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub kind: Kind,
    /// The foreign key or the index.
    pub constraint: Oid,
    pub key: &'a [u8],
}

impl Event<'_> {
    fn append_to(self, queue: &mut Vec<u8>) {
        queue.push(self.kind as u8);
        queue.extend_from_slice(&self.constraint.to_le_bytes());
        queue.extend_from_slice(&(self.key.len() as u32).to_le_bytes());
        queue.extend_from_slice(self.key);
    }
}

/// Reads a queue.
#[derive(Clone)]
pub(super) struct Events<'a>(pub &'a [u8]);

impl<'a> Iterator for Events<'a> {
    type Item = Event<'a>;

    #[inline]
    fn next(&mut self) -> Option<Event<'a>> {
        let (&[kind, constraint @ .., _, _, _, _], _) = self.0.split_first_chunk::<HEADER_BYTES>()?;
        let (length, rest) = self.0[HEADER_BYTES - 4..].split_first_chunk()?;
        let key;
        (key, self.0) = rest.split_at(u32::from_le_bytes(*length) as usize);
        let kind =
            [Kind::Child, Kind::ParentDeleted, Kind::ParentUpdated, Kind::Duplicate][usize::from(kind)];
        Some(Event { kind, constraint: Oid::from_le_bytes(constraint), key })
    }
}

#[derive(Default)]
pub struct Pending {
    links: Links,
    due: RefCell<Vec<u8>>,
    held: RefCell<Vec<u8>>,
    /// `None` until the transaction defers something or runs SET CONSTRAINTS.
    state: RefCell<Option<Rc<State>>>,
    /// The state at each savepoint, by its depth. Depths ascend.
    savepoints: RefCell<Vec<(usize, Option<Rc<State>>)>>,
}

/// What outlasts a statement. The collections are persistent, so a savepoint costs little.
#[derive(Clone, Default)]
struct State {
    /// What each statement has deferred.
    deferred: Vector<Rc<Vec<u8>>>,
    /// Whether SET CONSTRAINTS ALL has deferred them.
    all: Option<bool>,
    /// Likewise for those that have been named since.
    named: OrdMap<Oid, bool>,
}

impl Pending {
    #[inline]
    pub(super) fn push(&self, event: Event<'_>, timing: Timing) -> Result<()> {
        let mut queue =
            if self.is_deferred(event.constraint, timing) { &self.held } else { &self.due }.borrow_mut();
        if queue.len() + event.key.len() > MAX_QUEUED_BYTES {
            return Err(error!(OUT_OF_MEMORY, "out of memory")
                .with_detail("The statement has queued more than 4 GB of constraint checks."));
        }
        event.append_to(&mut queue);
        Ok(())
    }

    #[inline]
    fn is_deferred(&self, constraint: Oid, timing: Timing) -> bool {
        let set = |state: &Rc<State>| state.named.get(&constraint).copied().or(state.all);
        timing != Timing::NotDeferrable
            && self.state.borrow().as_ref().and_then(set).unwrap_or(timing == Timing::InitiallyDeferred)
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut State) -> T) -> T {
        edit(Rc::make_mut(self.state.borrow_mut().get_or_insert_default()))
    }

    /// Enforces all that is not deferred.
    #[inline]
    pub fn end_statement(&self, session: &Session) -> Result<()> {
        if self.due.borrow().is_empty() && self.held.borrow().is_empty() {
            Ok(())
        } else {
            self.drain(session)
        }
    }

    fn drain(&self, session: &Session) -> Result<()> {
        while !self.due.borrow().is_empty() {
            let mut round = self.due.take();
            enforce(session, &self.links, &round)?;
            if round.capacity() <= MAX_KEPT_BYTES && self.due.borrow().is_empty() {
                round.clear();
                self.due.replace(round);
            }
        }
        let held = self.held.take();
        if !held.is_empty() {
            self.edit(|state| state.deferred.push_back(Rc::new(held)));
        }
        Ok(())
    }

    /// Enforces everything.
    #[inline]
    pub fn before_commit(&self, session: &Session) -> Result<()> {
        self.end_statement(session)?;
        if self.state.borrow().is_none() { Ok(()) } else { self.set_constraints(session, &[], false) }
    }

    /// SET CONSTRAINTS. No names stand for ALL.
    pub fn set_constraints(&self, session: &Session, names: &[QualifiedName], deferred: bool) -> Result<()> {
        session.catalog.refresh(&session.txn)?;
        if names.is_empty() {
            self.edit(|state| (state.all, state.named) = (Some(deferred), OrdMap::new()));
        }
        for name in names {
            for (constraint, timing) in constraints_named(session, name)? {
                if deferred && timing == Timing::NotDeferrable {
                    return Err(error!(WRONG_OBJECT_TYPE, "constraint \"{}\" is not deferrable", name.name));
                }
                self.edit(|state| state.named.insert(constraint, deferred));
            }
        }
        if !deferred {
            for queue in self.edit(|state| std::mem::take(&mut state.deferred)) {
                // Each was deferred once, and stays so unless a setting now says otherwise.
                Events(&queue).try_for_each(|event| self.push(event, Timing::InitiallyDeferred))?;
            }
        }
        self.end_statement(session)
    }

    /// Refuses `command` if a write to the table has a check still to come.
    pub fn check_none_on(&self, catalog: &Catalog, table: &Table, command: &str) -> Result<()> {
        let written = |event: Event<'_>| match catalog.get(event.constraint)? {
            Object::ForeignKey(key) => Some(if event.kind == Kind::Child { key.table } else { key.parent }),
            Object::Index(index) => Some(index.table),
            _ => None,
        };
        let state = self.state.borrow();
        let mut events = state.iter().flat_map(|state| &state.deferred).flat_map(|queue| Events(queue));
        if events.any(|event| written(event) == Some(table.oid)) {
            return Err(error!(
                OBJECT_IN_USE,
                "cannot {command} \"{}\" because it has pending trigger events", table.name
            ));
        }
        Ok(())
    }

    pub fn savepoint(&self, depth: usize) {
        self.savepoints.borrow_mut().push((depth, self.state.borrow().clone()));
    }

    /// Goes back to the queue and the settings of the savepoint, and keeps the savepoint.
    pub fn rollback_to(&self, depth: usize) {
        self.release(depth + 1);
        self.forget_statement();
        if let Some((_, state)) = self.savepoints.borrow().last() {
            self.state.borrow_mut().clone_from(state);
        }
    }

    /// Forgets the savepoint and deeper ones.
    pub fn release(&self, depth: usize) {
        let mut savepoints = self.savepoints.borrow_mut();
        while savepoints.pop_if(|(other, _)| *other >= depth).is_some() {}
    }

    /// Follows a commit or an abort.
    #[inline]
    pub fn end_transaction(&self) {
        self.forget_statement();
        self.state.take();
        self.savepoints.borrow_mut().clear();
    }

    #[inline]
    fn forget_statement(&self) {
        for queue in [&self.due, &self.held] {
            if !queue.borrow().is_empty() {
                queue.take();
            }
        }
    }
}

/// All the constraints of this name in the first schema that has any.
fn constraints_named(session: &Session, name: &QualifiedName) -> Result<Vec<(Oid, Timing)>> {
    let catalog = session.catalog.current();
    let schemas = match &name.schema {
        Some(schema) => vec![session.catalog.schema_oid(schema)?],
        None => session.catalog.search_schemas(true).iter().map(|schema| schema.oid).collect(),
    };
    let of_relation = |relation: &Object| match relation {
        Object::Index(index) if index.name == name.name => Some((index.oid, index.constraint?.timing)),
        Object::Table(table) if table.constraint_names().any(|other| other == name.name) => {
            Some((table.oid, Timing::NotDeferrable))
        }
        _ => {
            let key = catalog.find(Namespace::ForeignKeys(relation.oid()), &name.name)?;
            Some((key.oid(), catalog.foreign_key(key.oid())?.timing))
        }
    };
    let in_schema = |schema| catalog.members(Namespace::Relations(schema)).filter_map(of_relation).collect();
    (schemas.into_iter().map(in_schema).find(|found: &Vec<_>| !found.is_empty()))
        .ok_or_else(|| error!(UNDEFINED_OBJECT, "constraint \"{}\" does not exist", name.name))
}
