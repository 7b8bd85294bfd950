//! Acting on queued events: foreign key checks and actions, and deferrable unique keys.
//!
//! A child locks its parent FOR KEY SHARE, and a parent that gives up its key holds the conflicting
//! lock before it looks for children. So of any two that race, one waits and then sees the other:
//!
//! ```text
//! A: insert child 7    lock parent 7 ............ commit
//! B:                        delete parent 7: waits ...... looks for children, finds 7: 23503
//! ```
//!
//! B looks with the latest snapshot at every isolation level, or it would miss A's row. Above READ
//! COMMITTED it may not change a child that its own snapshot cannot see, and gets 40001 instead.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cohort_storage::{Age, Intent, Isolation, LockMode, Outcome, Row, RowBuf, RowMode, Snapshot, WaitPolicy};
use cohort_types::{Cast, CastContext, Value, apply_typmod};
use cohort_wire::{Error, Result, error};

use super::link::Link;
use super::pending::{Event, Events, Kind};
use super::{Decoder, KeyMaker, Updater, Writer, bind_default, violation};
use crate::catalog::{Action, Object, Oid};
use crate::engine_error::OrSql;
use crate::session::Session;

/// How many keys share one pass over a child table that has no index.
const KEYS_PER_PASS: usize = 256 * 1024;
/// A round with fewer events takes them strictly in order, which decides what error comes first.
const MIN_EVENTS_TO_GATHER: usize = 32;

/// Events of one sort are for the same end of the same constraint.
type Sort = (Oid, Kind);

/// The links that a session has used since the catalog last changed.
#[derive(Default)]
pub(super) struct Links {
    stamp: Cell<(u64, u64)>,
    links: RefCell<BTreeMap<Oid, Rc<Link>>>,
}

impl Links {
    /// `None` if the constraint has been dropped.
    fn get(&self, session: &Session, oid: Oid) -> Result<Option<Rc<Link>>> {
        let (mut links, stamp) = (self.links.borrow_mut(), session.catalog.stamp());
        if self.stamp.replace(stamp) != stamp {
            links.clear();
        }
        if let Some(link) = links.get(&oid) {
            return Ok(Some(Rc::clone(link)));
        }
        let catalog = session.catalog.current();
        let Some(key) = catalog.foreign_key(oid) else { return Ok(None) };
        Ok(Some(Rc::clone(links.entry(oid).or_insert(Rc::new(Link::new(&catalog, key)?)))))
    }

    /// Locks the table at the other end from the event.
    fn open(&self, session: &Session, event: Event<'_>) -> Result<Option<Rc<Link>>> {
        let Some(link) = self.get(session, event.constraint)? else { return Ok(None) };
        let (table, mode) = match action(&link, event.kind) {
            _ if event.kind == Kind::Child => (link.key.parent, LockMode::RowShare),
            Action::Check | Action::Restrict => (link.key.table, LockMode::RowShare),
            _ => (link.key.table, LockMode::RowExclusive),
        };
        session.catalog.lock(&session.txn, table, mode)?;
        self.get(session, event.constraint)
    }
}

fn action(link: &Link, kind: Kind) -> Action {
    if kind == Kind::ParentDeleted { link.key.on_delete } else { link.key.on_update }
}

/// One pass over the queue.
struct Round<'a> {
    session: &'a Session,
    /// The snapshot for finding parents. It is dropped when an action writes.
    snapshot: Option<Snapshot>,
    buffer: Vec<u8>,
    newer: RowBuf,
}

pub(super) fn enforce(session: &Session, links: &Links, queue: &[u8]) -> Result<()> {
    let mut round = Round { session, snapshot: None, buffer: Vec::new(), newer: RowBuf::default() };
    let (mut events, mut values) = (Events(queue), Vec::new());
    let mut opened: Vec<(Sort, Option<Rc<Link>>)> = Vec::new();
    // How many of the next events of each sort have been handled ahead of their turn.
    let mut gathered: HashMap<Sort, usize> = HashMap::new();
    let may_gather = Events(queue).nth(MIN_EVENTS_TO_GATHER).is_some();
    while let Some(event) = events.next() {
        session.txn.tick().sql()?;
        let sort = (event.constraint, event.kind);
        if event.kind == Kind::Duplicate {
            check_unique(session, event)?;
            continue;
        } else if let Some(ahead @ 1..) = gathered.get_mut(&sort) {
            *ahead -= 1;
            continue;
        }
        let place = opened.iter().position(|(other, _)| *other == sort).unwrap_or(opened.len());
        if place == opened.len() {
            opened.push((sort, links.open(session, event)?));
            round.snapshot = None;
        }
        let Some(link) = &opened[place].1 else { continue };
        if round.is_settled(link, event, &mut values)? {
            continue;
        }
        let mut keys = vec![values.clone()];
        if may_gather && !link.has_child_index(&session.txn.latest_snapshot().sql()?) {
            for later in
                events.clone().filter(|later| (later.constraint, later.kind) == sort).take(KEYS_PER_PASS)
            {
                *gathered.entry(sort).or_default() += 1;
                if !round.is_settled(link, later, &mut values)? {
                    keys.push(values.clone());
                }
            }
        }
        round.visit_children(link, event.kind, &keys)?;
    }
    Ok(())
}

impl Round<'_> {
    /// Reads the event's key into `values`, and tells whether the parent table alone satisfies it.
    #[inline]
    fn is_settled(&mut self, link: &Link, event: Event<'_>, values: &mut Vec<Value>) -> Result<bool> {
        let txn = &self.session.txn;
        if event.kind != Kind::Child {
            link.parent.watch.read(event, values)?;
            return Ok(action(link, event.kind) == Action::Check
                && self.lock_parent(link, &txn.latest_snapshot().sql()?, values)?);
        }
        link.child.watch.read(event, values)?;
        link.as_parent(self.session, values, |values| {
            // A parent may have been committed since the snapshot that the round has been using.
            if let Some(snapshot) = self.snapshot.take()
                && self.lock_parent(link, &snapshot, values)?
            {
                self.snapshot = Some(snapshot);
                return Ok(true);
            }
            let snapshot = txn.snapshot(Intent::Write).sql()?;
            let found = self.lock_parent(link, &snapshot, values);
            self.snapshot = Some(snapshot);
            found
        })
    }

    #[inline]
    fn lock_parent(&mut self, link: &Link, snapshot: &Snapshot, values: &[Value]) -> Result<bool> {
        let (session, parent, newer) = (self.session, &link.parent, &mut self.newer);
        let values = &values[..link.key.columns.len()];
        parent.find(session, snapshot, values, &mut self.buffer, |row| {
            let heap = parent.table.heap();
            match heap
                .lock(&session.txn, snapshot, row.tid, RowMode::KeyShare, WaitPolicy::Wait, newer)
                .sql()?
            {
                Outcome::Done(()) => Ok(true),
                _ if is_repeatable(session) => Err(concurrent_update()),
                Outcome::Newer => Ok(!parent.watch.differs(row.data, newer.row().data)?),
                Outcome::Gone | Outcome::Busy => Ok(false),
            }
        })
    }

    /// Deals with the children of keys that have no parent.
    fn visit_children(&mut self, link: &Link, kind: Kind, keys: &[Vec<Value>]) -> Result<()> {
        let (session, txn) = (self.session, &self.session.txn);
        if kind == Kind::Child {
            // The row may have gone or changed since. Another's row can only predate a NOT VALID key.
            return link.for_each_child(session, &txn.latest_snapshot().sql()?, keys, false, |row, key| {
                if txn.xid_if_assigned() == Some(row.xmin) { Err(link.orphan(session, key)) } else { Ok(()) }
            });
        }
        let action = action(link, kind);
        if matches!(action, Action::Check | Action::Restrict) {
            self.refuse_children(link, keys, action)?;
        } else {
            self.change_children(link, kind, keys)?;
        }
        if txn.isolation() == Isolation::Serializable {
            // The latest snapshot has taken no read locks. This comes last, so that a violation is told as such.
            link.for_each_child(session, &txn.snapshot(Intent::Write).sql()?, keys, true, |_, _| Ok(()))?;
        }
        Ok(())
    }

    fn change_children(&mut self, link: &Link, kind: Kind, keys: &[Vec<Value>]) -> Result<()> {
        let (session, txn, heap) = (self.session, &self.session.txn, link.child.table.heap());
        self.snapshot = None;
        let own = is_repeatable(session).then(|| txn.snapshot(Intent::Write)).transpose().sql()?;
        let snapshot = txn.latest_snapshot().sql()?;
        link.for_each_child(session, &snapshot, keys, true, |row, key| {
            if let Some(own) = &own
                && heap.fetch(txn, &snapshot, row.tid, &mut self.newer).sql()?
                && own.age_of(txn, &self.newer).sql()? == Age::TooNew
            {
                return Err(concurrent_update());
            }
            self.follow(link, row, |row, newer| act(session, link, kind, &snapshot, row, key, newer))
                .map(drop)
        })?;
        if action(link, kind) == Action::SetDefault {
            // The default may be the very key that has gone.
            let mut gone = Vec::new();
            for key in keys {
                if !self.lock_parent(link, &txn.latest_snapshot().sql()?, key)? {
                    gone.push(key.clone());
                }
            }
            self.refuse_children(link, &gone, Action::Check)?;
        }
        Ok(())
    }

    fn refuse_children(&mut self, link: &Link, keys: &[Vec<Value>], action: Action) -> Result<()> {
        let (session, txn, heap) = (self.session, &self.session.txn, link.child.table.heap());
        let snapshot = txn.latest_snapshot().sql()?;
        link.for_each_child(session, &snapshot, keys, true, |row, key| {
            let lock = |row: Row<'_>, newer: &mut RowBuf| {
                heap.lock(txn, &snapshot, row.tid, RowMode::KeyShare, WaitPolicy::Wait, newer).sql()
            };
            if self.follow(link, row, lock)? {
                Err(link.still_referenced(session, key, action))
            } else {
                Ok(())
            }
        })
    }

    /// Tries `attempt` on a child, and on its newer versions while they keep the key. Returns whether
    /// one succeeded.
    fn follow(
        &mut self,
        link: &Link,
        row: Row<'_>,
        mut attempt: impl FnMut(Row<'_>, &mut RowBuf) -> Result<Outcome<()>>,
    ) -> Result<bool> {
        let mut outcome = attempt(row, &mut self.newer)?;
        while outcome != Outcome::Done(()) {
            if is_repeatable(self.session) {
                return Err(concurrent_update());
            }
            let current = std::mem::take(&mut self.newer);
            if outcome != Outcome::Newer || link.child.watch.differs(row.data, current.row().data)? {
                return Ok(false);
            }
            outcome = attempt(current.row(), &mut self.newer)?;
        }
        Ok(true)
    }
}

/// Deletes or updates one child of the parent that had `key`.
fn act(
    session: &Session,
    link: &Link,
    kind: Kind,
    snapshot: &Snapshot,
    row: Row<'_>,
    key: &[Value],
    newer: &mut RowBuf,
) -> Result<Outcome<()>> {
    let (table, action) = (&link.child.table, action(link, kind));
    let (updater, columns) = match kind {
        Kind::ParentDeleted if action == Action::Cascade => {
            return once(&link.deleter, || Writer::new(session, table))?
                .delete(session, snapshot, row, newer);
        }
        Kind::ParentDeleted => (&link.on_delete, &link.key.cleared),
        _ => (&link.on_update, &link.key.columns),
    };
    let value = |(place, &column): (usize, &usize)| {
        let column = &table.columns[column];
        match action {
            Action::Cascade => {
                let from = link.parent.table.columns[link.key.referenced[place]].ty;
                let cast = Cast::find(from, column.ty, CastContext::Explicit)
                    .ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {from} to {}", column.ty))?;
                let value = cast.apply(&key[columns.len() + place], session)?;
                apply_typmod(value, column.ty, column.typmod, CastContext::Assignment)
            }
            Action::SetDefault => {
                bind_default(session, column)?.map_or(Ok(Value::Null), |default| default.eval(session, &[]))
            }
            _ => Ok(Value::Null),
        }
    };
    let values = columns.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?;
    let updater = once(updater, || Updater::new(session, table, columns))?;
    updater.update(session, snapshot, row, &values, newer)?.and_then(|_| Ok(()))
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

fn is_repeatable(session: &Session) -> bool {
    session.txn.isolation() != Isolation::ReadCommitted
}

fn concurrent_update() -> Error {
    error!(SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")
}

/// Fails if two live rows have the event's key. It waits for those who are writing one.
fn check_unique(session: &Session, event: Event<'_>) -> Result<()> {
    let (catalog, txn) = (session.catalog.current(), &session.txn);
    let Some(Object::Index(index)) = catalog.get(event.constraint) else { return Ok(()) };
    let Some(table) = catalog.table(index.table) else { return Ok(()) };
    let (tree, heap, found) = (index.btree(), table.heap(), &mut RowBuf::default());
    if !tree.find_live(txn, heap, event.key, None, found).sql()?
        || !tree.find_live(txn, heap, event.key, Some(found.row().tid), found).sql()?
    {
        return Ok(());
    }
    let mut values = vec![Value::Null; table.columns.len()];
    Decoder::in_place(table, index.columns()).decode(txn, found.row().data, &mut values)?;
    Err(violation::unique(session, table, &KeyMaker::new(session, table, index)?, &values))
}
