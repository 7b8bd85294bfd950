//! Locks that outlive their session: those of a prepared transaction, which has a slot of its own.

use cohort_txn::{Csn, Error, ProcId, Result, Xid};
use cohort_wal::record::{Fields, Kind, Payload, malformed};

use crate::holds::Slots;
use crate::manager::Manager;
use crate::mode::{Class, Key, Modes};
use crate::objects::strong_table;
use crate::{Locker, Locks, RowId};

/// A lock as it is logged, in eight integers: its key's class, id and detail, its mode's bit, and four
/// words of slots. One on a page that has no mode says that its rows are no longer locked.
#[derive(Clone, Copy)]
pub struct SavedLock {
    pub(crate) key: Key,
    pub(crate) mode: Modes,
    pub(crate) slots: Slots,
}

impl SavedLock {
    pub fn encode(&self, out: &mut Payload) {
        out.int(self.key.class as u32).int(self.key.id).int(self.key.detail).int(self.mode.0);
        for word in self.slots.0 {
            out.int(word);
        }
    }

    /// Reads up to the end of a record.
    pub fn decode_all(fields: &mut Fields<'_>) -> Result<Vec<Self>> {
        std::iter::from_fn(|| (!fields.is_empty()).then(|| Self::decode(fields))).collect()
    }

    fn decode(fields: &mut Fields<'_>) -> Result<Self> {
        const CLASSES: [Class; 6] =
            [Class::Relation, Class::Object, Class::Name, Class::Advisory, Class::AdvisoryPair, Class::Page];
        let class = *CLASSES.get(fields.int::<usize>()?).ok_or_else(malformed)?;
        Ok(Self {
            key: Key { class, id: fields.int()?, detail: fields.int()? },
            mode: Modes::from_logged(fields.int()?).ok_or_else(malformed)?,
            slots: Slots([fields.int()?, fields.int()?, fields.int()?, fields.int()?]),
        })
    }
}

impl Manager<'_> {
    fn grant(&mut self, owner: ProcId, lock: SavedLock) -> Result<()> {
        let SavedLock { key, mode, slots } = lock;
        if mode == Modes::default() {
            self.holds.for_each_on(key, |hold| {
                if hold.owner == owner {
                    hold.slots.remove_all(slots);
                }
            });
            return Ok(());
        }
        let is_new = !self.holds.on(key).any(|hold| (hold.owner, hold.mode) == (owner, mode));
        self.holds.listed_mut(key, owner, mode, 0)?.add_all(slots);
        if is_new && let Some(table) = strong_table(key, mode) {
            self.locks.fast_path.strong_count(table).fetch_add(1);
        }
        Ok(())
    }

    /// Logs that `owner`, if it is a prepared transaction, now has `row` locked in `mode`, or in none.
    pub(crate) fn log_if_prepared(&self, owner: ProcId, row: RowId, mode: Modes) {
        let xid = self.prepared[owner.index()];
        if xid != 0 {
            let (mut record, mut slots) = (Payload::new(Kind::PreparedLock), Slots::default());
            slots.set(row.slot, true);
            SavedLock { key: Key::page(row.page), mode, slots }.encode(record.int(xid));
            self.locks.transactions.wal.append(&record);
        }
    }

    fn listed(&self, owner: ProcId) -> Vec<SavedLock> {
        self.holds
            .listed(owner)
            .map(|hold| SavedLock { key: hold.key, mode: hold.mode, slots: hold.slots })
            .collect()
    }
}

impl Locker {
    /// Gives `owner` a copy of each of the transaction's locks, and has them logged before they can change.
    pub fn share_with(
        &self,
        owner: ProcId,
        xid: Xid,
        log: impl FnOnce(&[SavedLock]) -> Result<()>,
    ) -> Result<()> {
        let mut manager = self.locks.manager();
        let mut locks = manager.listed(self.proc);
        let objects = self.objects.borrow();
        locks.extend(objects.of_transaction().map(|(key, mode)| SavedLock {
            key,
            mode,
            slots: Slots::default(),
        }));
        if !manager.holds.has_room_for(locks.len()) {
            return Err(Error::OutOfSharedMemory("locks"));
        }
        log(&locks)?;
        manager.prepared[owner.index()] = xid.0;
        locks.into_iter().try_for_each(|lock| manager.grant(owner, lock))
    }
}

impl Locks {
    pub fn saved(&self, owner: ProcId) -> Vec<SavedLock> {
        self.manager().listed(owner)
    }

    pub fn restore(&self, owner: ProcId, xid: Xid, lock: SavedLock) -> Result<()> {
        let mut manager = self.manager();
        manager.prepared[owner.index()] = xid.0;
        manager.grant(owner, lock)
    }

    /// Releases all that a prepared transaction holds, once it has committed or aborted.
    pub fn release_prepared(&self, owner: ProcId, needs: Csn) {
        let mut manager = self.manager();
        let locks = manager.listed(owner);
        manager.holds.remove_listed(owner, 0, needs.0, usize::MAX);
        for SavedLock { key, mode, .. } in locks.into_iter().filter(|lock| lock.key.class != Class::Page) {
            if let Some(table) = strong_table(key, mode) {
                self.fast_path.strong_count(table).fetch_sub(1);
            }
            manager.advance_queue(key);
        }
        self.ended[owner.index()].fetch_add(1);
        manager.wake_watchers(owner);
    }
}
