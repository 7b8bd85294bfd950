//! Locks on tables and other objects, and advisory locks.
//!
//! They are granted in arrival order, with one exception: a session goes ahead of a waiter that is
//! waiting for it anyway.

use cohort_shmem::atomic::fence;
use cohort_txn::{Interrupts, Result};
use rustc_hash::FxHashMap;

use crate::fast_path::SLOTS;
use crate::manager::Manager;
use crate::mode::{Key, Modes};
use crate::queues::State;
use crate::{Epoch, LockMode, LockTag, Locker};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Transaction,
    Session,
}

/// How often a lock has been taken in each scope.
#[derive(Clone, Copy, Default)]
struct Counts {
    transaction: u64,
    session: u64,
}

impl Counts {
    fn of(&mut self, scope: Scope) -> &mut u64 {
        match scope {
            Scope::Transaction => &mut self.transaction,
            Scope::Session => &mut self.session,
        }
    }
}

#[derive(Clone, Copy)]
struct WeakLock {
    table: u32,
    mode: LockMode,
    epoch: Epoch,
    count: u64,
}

/// What one session holds.
#[derive(Default)]
pub(crate) struct HeldObjects {
    /// Mirrors the session's fast path slots, oldest first. A count of 0 is a hole.
    weak: Vec<WeakLock>,
    others: FxHashMap<(LockTag, LockMode), Counts>,
    /// The transaction's share of `others`, oldest first.
    taken: Vec<(LockTag, LockMode, Epoch)>,
}

impl HeldObjects {
    pub fn of_transaction(&self) -> impl Iterator<Item = (Key, Modes)> {
        let weak = self
            .weak
            .iter()
            .filter(|lock| lock.count > 0)
            .map(|lock| (LockTag::Relation(lock.table), lock.mode));
        let others = self.others.iter().filter(|(_, counts)| counts.transaction > 0).map(|(lock, _)| *lock);
        weak.chain(others).map(|(tag, mode)| (tag.into(), mode.into()))
    }
}

pub(crate) fn strong_table(key: Key, mode: Modes) -> Option<u32> {
    key.relation().filter(|_| mode.is_strong())
}

impl Locker {
    /// Takes a lock without the latch if it can: one already held, or a weak one on a table.
    #[inline]
    pub fn try_quickly(&self, tag: LockTag, mode: LockMode, scope: Scope) -> bool {
        let mut held = self.objects.borrow_mut();
        if !held.others.is_empty() && held.others.contains_key(&(tag, mode)) {
            self.note(&mut held, tag, mode, scope);
            return true;
        }
        let (LockTag::Relation(table), true, Scope::Transaction) = (tag, mode.is_weak(), scope) else {
            return false;
        };
        if let Some(lock) =
            held.weak.iter_mut().find(|lock| (lock.table, lock.mode) == (table, mode) && lock.count > 0)
        {
            lock.count += 1;
            return true;
        }
        let slot = held.weak.len();
        if slot == SLOTS {
            return false;
        }
        self.locks.fast_path.fill(self.proc, slot, table, mode.into());
        if self.locks.fast_path.strong_count(table).load() != 0 {
            self.clear_weak(slot, table);
            return false;
        }
        held.weak.push(WeakLock { table, mode, epoch: self.epoch.get(), count: 1 });
        true
    }

    fn note(&self, held: &mut HeldObjects, tag: LockTag, mode: LockMode, scope: Scope) {
        let count = held.others.entry((tag, mode)).or_default().of(scope);
        *count += 1;
        if *count == 1 && scope == Scope::Transaction {
            held.taken.push((tag, mode, self.epoch.get()));
        }
    }

    /// Takes a lock that [`Self::try_quickly`] could not. Without `wait` it may return false.
    pub fn acquire(
        &self,
        tag: LockTag,
        mode: LockMode,
        scope: Scope,
        wait: Option<&Interrupts>,
    ) -> Result<bool> {
        let key = Key::from(tag);
        let strong = strong_table(key, mode.into()).map(|table| self.locks.fast_path.strong_count(table));
        if let Some(count) = strong {
            count.fetch_add(1);
        }
        let outcome = self.queue_for(key, mode.into(), wait);
        if outcome == Ok(true) {
            self.note(&mut self.objects.borrow_mut(), tag, mode, scope);
        } else if let Some(count) = strong {
            count.fetch_sub(1);
        }
        outcome
    }

    fn queue_for(&self, key: Key, mode: Modes, wait: Option<&Interrupts>) -> Result<bool> {
        let me = self.proc;
        let mut manager = self.locks.manager();
        let mine = manager.modes_held(key, me);
        let waiting_for_me = manager.queues.queue(key).find(|(_, other)| mine.conflict_with(other.mode));
        let waiting_for_me = waiting_for_me.map(|(_, other)| other.ticket);
        let ticket = waiting_for_me.unwrap_or_else(|| manager.queues.new_ticket());
        let entry = &mut manager.queues.waits[me.index()];
        (entry.key, entry.version, entry.mode, entry.ticket, entry.is_upgrade) =
            (key, key, mode, ticket, false);
        manager.queues.insert(me);
        loop {
            manager.queues.waits[me.index()].state = State::Asleep;
            let outcome = match wait {
                _ if manager.blockers(me, false).is_empty() => {
                    manager.holds.add_object(key, me, mode).map(|()| true)
                }
                None => Ok(false),
                // Two sessions that each want to strengthen their lock need no time-out to tell.
                Some(_)
                    if waiting_for_me.is_some()
                        && let Err(deadlock) = manager.resolve_deadlock(me) =>
                {
                    Err(deadlock)
                }
                Some(interrupts) => {
                    drop(manager);
                    self.sleep(interrupts)?;
                    manager = self.locks.manager();
                    continue;
                }
            };
            manager.leave_queue(me);
            if outcome != Ok(true) {
                manager.advance_queue(key);
            }
            return outcome;
        }
    }

    fn clear_weak(&self, slot: usize, table: u32) {
        self.locks.fast_path.clear(self.proc, slot);
        fence();
        self.wake_strong(table);
    }

    #[inline]
    fn wake_strong(&self, table: u32) {
        if self.locks.fast_path.strong_count(table).load() != 0 {
            self.locks.manager().advance_queue(LockTag::Relation(table).into());
        }
    }

    /// Takes one count off a lock, or all, and tells whether there was one.
    fn drop_counts(
        &self,
        held: &mut HeldObjects,
        (tag, mode): (LockTag, LockMode),
        scope: Scope,
        all: bool,
    ) -> bool {
        let Some(counts) = held.others.get_mut(&(tag, mode)) else { return false };
        let Some(rest) = counts.of(scope).checked_sub(1) else { return false };
        *counts.of(scope) = if all { 0 } else { rest };
        if counts.transaction + counts.session == 0 {
            held.others.remove(&(tag, mode));
            let key = Key::from(tag);
            let mut manager = self.locks.manager();
            manager.holds.remove_object(key, self.proc, mode.into());
            if let Some(table) = strong_table(key, mode.into()) {
                self.locks.fast_path.strong_count(table).fetch_sub(1);
            }
            manager.advance_queue(key);
        }
        true
    }

    /// Undoes one acquisition, and tells whether there was one.
    pub fn unlock(&self, tag: LockTag, mode: LockMode, scope: Scope) -> bool {
        let mut held = self.objects.borrow_mut();
        let is_it =
            |lock: &WeakLock| (LockTag::Relation(lock.table), lock.mode) == (tag, mode) && lock.count > 0;
        let Some(slot) = held.weak.iter().position(is_it).filter(|_| scope == Scope::Transaction) else {
            return self.drop_counts(&mut held, (tag, mode), scope, false);
        };
        held.weak[slot].count -= 1;
        if held.weak[slot].count == 0 {
            self.clear_weak(slot, held.weak[slot].table);
        }
        true
    }

    pub fn unlock_session(&self) {
        let mut held = self.objects.borrow_mut();
        for lock in held.others.keys().copied().collect::<Vec<_>>() {
            self.drop_counts(&mut held, lock, Scope::Session, true);
        }
    }

    pub(crate) fn release_objects(&self, epoch: Epoch) {
        let mut held = self.objects.borrow_mut();
        while let Some((tag, mode, _)) = held.taken.pop_if(|(.., taken)| *taken >= epoch) {
            self.drop_counts(&mut held, (tag, mode), Scope::Transaction, true);
        }
        let kept = held.weak.partition_point(|lock| lock.epoch < epoch);
        if kept < held.weak.len() {
            (kept..held.weak.len()).for_each(|slot| self.locks.fast_path.clear(self.proc, slot));
            fence();
            held.weak.drain(kept..).for_each(|lock| self.wake_strong(lock.table));
        }
    }

    /// Whether the transaction has a table locked against ordinary reads or writes.
    #[inline]
    pub fn holds_strong_table_lock(&self) -> bool {
        self.objects
            .borrow()
            .taken
            .iter()
            .any(|&(tag, mode, _)| strong_table(tag.into(), mode.into()).is_some())
    }

    /// Whether another session is queued for `tag`.
    pub fn is_wanted(&self, tag: LockTag) -> bool {
        self.locks.manager().queues.queue(tag.into()).next().is_some()
    }
}

impl Manager<'_> {
    fn modes_held(&self, key: Key, owner: cohort_txn::ProcId) -> Modes {
        let mut modes =
            key.relation().map(|table| self.locks.fast_path.modes(owner, table)).unwrap_or_default();
        self.holds.on(key).filter(|hold| hold.owner == owner).for_each(|hold| modes |= hold.mode);
        modes
    }
}
