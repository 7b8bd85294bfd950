//! `nextval` and its kin, and what a session remembers of the sequences that it has used.
//!
//! The engine keeps a sequence's last value, outside any transaction. With `CACHE n` a session takes
//! n values from it at once, and then hands them out by itself:
//!
//! ```text
//! CACHE 10    session a: 1, 2, 3      session b: 11, 12      the engine's last value: 20
//! ```

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cohort_storage::{FileId, LockMode, LockTag, Scope, SequenceState};
use cohort_wire::{Error, Result, error};
use foldhash::HashMap;

use crate::catalog::{Object, Oid, Rights, Sequence, TableKind, permission_denied};
use crate::engine_error::OrSql;
use crate::session::Session;

/// It keeps out ALTER and DROP, and nothing else.
const LOCK: LockMode = LockMode::RowExclusive;

#[derive(Default)]
pub struct UsedSequences {
    by_oid: RefCell<HashMap<Oid, Rc<Used>>>,
    /// The one that `nextval` was last called on.
    latest: Cell<Option<Oid>>,
}

struct Used {
    sequence: Rc<Sequence>,
    /// The state of the catalog in which `sequence` was looked up.
    stamp: (u64, u64),
    /// What the current role could do with it then.
    rights: Rights,
    /// What `currval` gives.
    current: Cell<Option<i64>>,
    /// The next and the last of the values that the session has taken ahead.
    cached: Cell<Option<(i64, i64)>>,
}

impl Used {
    #[inline]
    fn require(&self, any: Rights) -> Result<()> {
        if self.rights.meets(any) {
            Ok(())
        } else {
            Err(permission_denied(&Object::Sequence(Rc::clone(&self.sequence))))
        }
    }
}

impl UsedSequences {
    pub fn discard(&self) {
        self.by_oid.take();
        self.latest.take();
    }
}

impl Sequence {
    pub fn counter(&self) -> cohort_storage::Sequence {
        cohort_storage::Sequence(FileId(self.file))
    }

    pub fn initial_state(&self) -> SequenceState {
        SequenceState { last: self.start, is_called: false }
    }

    pub fn state(&self, session: &Session) -> Result<SequenceState> {
        self.counter().get(&session.txn, self.initial_state()).sql()
    }

    /// The first and the last of the values to take next. They stop short rather than wrap around.
    #[inline]
    fn block_after(&self, state: SequenceState) -> Option<(i64, i64)> {
        let (origin, bound) = if self.increment > 0 { (self.min, self.max) } else { (self.max, self.min) };
        let next = state.last.checked_add(if state.is_called { self.increment } else { 0 });
        let first =
            next.filter(|next| (self.min..=self.max).contains(next)).or(self.cycle.then_some(origin))?;
        if self.cache == 1 {
            return Some((first, first));
        }
        let more = (first.abs_diff(bound) / self.increment.unsigned_abs()).min(self.cache.unsigned_abs() - 1);
        Some((first, first.wrapping_add(more.cast_signed().wrapping_mul(self.increment))))
    }

    #[cold]
    fn exhausted(&self) -> Error {
        let (end, bound) = if self.increment > 0 { ("maximum", self.max) } else { ("minimum", self.min) };
        error!(
            SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
            "nextval: reached {end} value of sequence \"{}\" ({bound})", self.name
        )
    }

    #[inline]
    fn require_writable(&self, session: &Session, function: &str) -> Result<()> {
        if self.kind == TableKind::Temporary { Ok(()) } else { session.require_writable(function) }
    }
}

/// Locks a sequence. While the catalog stays the same, its definition is not looked up again.
#[inline]
fn open(session: &Session, oid: Oid) -> Result<Rc<Used>> {
    session.txn.lock(LockTag::Relation(oid), LOCK, Scope::Transaction, true).sql()?;
    session.catalog.refresh(&session.txn)?;
    let known = session.sequences.by_oid.borrow().get(&oid).cloned();
    match known {
        Some(used) if used.stamp == session.catalog.stamp() => {
            session.catalog.note_use(used.sequence.kind);
            Ok(used)
        }
        stale => look_up(session, oid, stale.as_deref()),
    }
}

#[cold]
fn look_up(session: &Session, oid: Oid, stale: Option<&Used>) -> Result<Rc<Used>> {
    let sequence = session.catalog.open_sequence(&session.txn, oid, LOCK)?;
    session.catalog.check_not_others(sequence.kind, sequence.schema)?;
    let current = Cell::new(stale.and_then(|old| old.current.get()));
    let cached =
        Cell::new(stale.filter(|old| old.sequence.file == sequence.file).and_then(|old| old.cached.get()));
    let rights =
        session.catalog.actor(&session.catalog.current()).rights(&Object::Sequence(Rc::clone(&sequence)));
    let used = Rc::new(Used { sequence, rights, stamp: session.catalog.stamp(), current, cached });
    session.sequences.by_oid.borrow_mut().insert(oid, Rc::clone(&used));
    Ok(used)
}

/// The role must have one of the `needed` privileges, if any are given.
pub fn next_value(session: &Session, oid: Oid, needed: Option<Rights>) -> Result<i64> {
    let used = open(session, oid)?;
    needed.map_or(Ok(()), |any| used.require(any))?;
    let sequence = &*used.sequence;
    sequence.require_writable(session, "nextval()")?;
    let (value, last) = used.cached.get().map_or_else(|| take_block(session, sequence), Ok)?;
    used.cached.set((value != last).then(|| (value + sequence.increment, last)));
    used.current.set(Some(value));
    session.sequences.latest.set(Some(oid));
    Ok(value)
}

#[inline]
fn take_block(session: &Session, sequence: &Sequence) -> Result<(i64, i64)> {
    // The engine asks about the present state first. It may then look ahead, to log several steps at once.
    let taken = Cell::new(None);
    let step = |state| {
        let block = sequence.block_after(state)?;
        taken.update(|first| first.or(Some(block)));
        Some(block.1)
    };
    sequence.counter().next(&session.txn, sequence.initial_state(), step).sql()?;
    taken.get().ok_or_else(|| sequence.exhausted())
}

pub fn current_value(session: &Session, oid: Oid) -> Result<i64> {
    let used = open(session, oid)?;
    used.require(Rights::USAGE | Rights::SELECT)?;
    used.current.get().ok_or_else(|| {
        error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "currval of sequence \"{}\" is not yet defined in this session", used.sequence.name
        )
    })
}

pub fn last_value(session: &Session) -> Result<i64> {
    session.catalog.refresh(&session.txn)?;
    match session.sequences.latest.get().filter(|&oid| session.catalog.current().get(oid).is_some()) {
        Some(oid) => current_value(session, oid),
        None => Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "lastval is not yet defined in this session")),
    }
}

pub fn set_value(session: &Session, oid: Oid, value: i64, is_called: bool) -> Result<()> {
    let used = open(session, oid)?;
    used.require(Rights::UPDATE)?;
    let sequence @ Sequence { name, min, max, .. } = &*used.sequence;
    sequence.require_writable(session, "setval()")?;
    if !(*min..=*max).contains(&value) {
        return Err(error!(
            NUMERIC_VALUE_OUT_OF_RANGE,
            "setval: value {value} is out of bounds for sequence \"{name}\" ({min}..{max})"
        ));
    }
    sequence.counter().set(&session.txn, SequenceState { last: value, is_called }).sql()?;
    used.cached.take();
    if is_called {
        used.current.set(Some(value));
    }
    Ok(())
}
