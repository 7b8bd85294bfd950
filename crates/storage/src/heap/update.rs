//! Updating and deleting rows, and taking that back.

use arrayvec::ArrayVec;
use cohort_shmem::counters::Stat;
use cohort_txn::Result;

use super::claim::Request;
use super::insert::{footprint, insert, unused_slots};
use super::prune::{prune, try_prune};
use super::{Changes, Heap, MAX_SLOTS, Outcome, RowBuf, Tally, Tid, Updated, WaitPolicy, space_map};
use crate::buffer::PageMut;
use crate::files::PageKey;
use crate::page::{Change, Flags, Page, Slot, Slotted, Version};
use crate::{RowMode, Snapshot, Txn};

/// The setting `hot_updates`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HotUpdates {
    #[default]
    On,
    /// Every new version gets index entries, so only vacuum can free the old one's slot.
    Off,
    /// A page that is short of room is pruned whether or not its hint says that this can help.
    WithoutPruneHint,
}

fn slot_with_room(page: &Page, room: usize) -> Option<u8> {
    if page.free_space() >= room { unused_slots(page).next() } else { None }
}

/// Marks a version as deleted, or as replaced by `next`.
pub(super) fn end_version(txn: &Txn, page: &mut PageMut, slot: u16, flags: u8, next: Tid) -> Result<()> {
    let part = page.key().part();
    let stamp = txn.stamp(part)?;
    space_map::before_write(txn, page)?;
    txn.engine().change(page, &[Change::EndRow { slot: slot as u8, stamp, flags, next }])?;
    txn.engine().tally(part, Tally { deleted: 1, ..Tally::default() });
    txn.count_versions(part, -1, 1);
    Ok(())
}

/// Wipes the transaction's XID from the versions of a page that it chooses.
pub(crate) fn undo(
    txn: &Txn,
    key: PageKey,
    creation: impl Fn(usize, &Version) -> bool,
    ending: impl Fn(&Version) -> bool,
) -> Result<()> {
    let mut page = txn.engine().write(key)?;
    let (mut created, mut ended) = (ArrayVec::<u8, MAX_SLOTS>::new(), ArrayVec::<u8, MAX_SLOTS>::new());
    for slot in (0..page.count()).filter(|&slot| page.slot(slot) == Slot::Item) {
        let version = Version::at(&page, slot);
        created.extend(creation(slot, version).then_some(slot as u8));
        ended.extend(ending(version).then_some(slot as u8));
    }
    // The write that listed the page may have failed, and left a new page without even a header.
    if created.is_empty() && ended.is_empty() {
        return Ok(());
    }
    txn.engine().change(&mut page, &[Change::ClearXmin(&created), Change::ClearXmax(&ended)])?;
    txn.engine().tally(
        key.part(),
        Tally { inserted: ended.len() as u32, deleted: created.len() as u32, ..Tally::default() },
    );
    let lost = created.len() as i64 - ended.len() as i64;
    txn.count_versions(key.part(), -lost, lost);
    Ok(())
}

impl Heap {
    /// Follows the ending of the version at `tid`, with its page still latched.
    #[inline]
    fn after_write(self, txn: &Txn, tid: Tid) -> Result<()> {
        txn.locker.leave_row_queue(Some(self.id(tid)));
        txn.track(|tracker| tracker.wrote_row(self.0.0, Some(self.id(tid))))
    }

    /// Replaces the version at `tid`, which came from a scan or from [`Outcome::Newer`].
    pub fn update(
        self,
        txn: &Txn,
        snapshot: &Snapshot,
        tid: Tid,
        row: &[u8],
        changes: Changes,
        newer: &mut RowBuf,
    ) -> Result<Outcome<Updated>> {
        let (mode, key_flag) = if changes == Changes::Key {
            (RowMode::Update, Flags::KEY_CHANGED)
        } else {
            (RowMode::NoKeyUpdate, 0)
        };
        let request = Request { snapshot, mode, policy: WaitPolicy::Wait, only_lock: false };
        let (room, stamp, flags) = (footprint(row)?, txn.stamp(self.part())?, Flags::UPDATED | key_flag);

        let in_page = self.claim(txn, tid, request, newer)?.and_then(|mut page| -> Result<_> {
            if slot_with_room(&page, room).is_none() {
                // What a transaction has outgrown does not wait for `visible` to move.
                let version = Version::at(&page, tid.slot.into());
                if txn.is_mine(version.xmin()) && version.has(Flags::HEAP_ONLY) {
                    prune(txn, &mut page).map(drop)
                } else {
                    try_prune(txn, &mut page)
                }?;
            }
            let Some(slot) = slot_with_room(&page, room) else { return Ok(None) };
            let new = Tid { slot: slot.into(), ..tid };
            let is_hot = changes == Changes::Plain
                && txn.engine().cluster.config.switches.hot_updates != HotUpdates::Off;
            space_map::before_write(txn, &mut page)?;
            txn.locker.start_version(self.id(new), Some(self.id(tid)))?;
            let change = Change::update(
                &page,
                tid.slot as u8,
                slot,
                stamp,
                if is_hot { flags | Flags::HOT } else { flags },
                row,
            );
            txn.engine().change(&mut page, &[change])?;
            self.after_write(txn, tid)?;
            let moved = u32::from(!is_hot);
            txn.engine()
                .tally(self.part(), Tally { inserted: moved, deleted: moved, hot_updated: 1 - moved });
            txn.count_versions(self.part(), 0, 1);
            if is_hot { Stat::HotUpdates } else { Stat::NonHotUpdates }.add(1);
            Ok(Some(Updated { tid: new, needs_index_entries: !is_hot }))
        })?;
        if in_page != Outcome::Done(None) {
            return in_page.and_then(|updated| Ok(updated.expect("just checked")));
        }

        // The new version goes elsewhere first, and the old one is claimed anew, so that two heap
        // pages are never latched together.
        let new = insert(txn, self.part(), row)?;
        let outcome = self.claim(txn, tid, request, newer)?.and_then(|mut page| -> Result<_> {
            txn.locker.start_version(self.id(new), Some(self.id(tid)))?;
            end_version(txn, &mut page, tid.slot, flags, new)?;
            self.after_write(txn, tid)?;
            Stat::NonHotUpdates.add(1);
            Ok(Updated { tid: new, needs_index_entries: true })
        })?;
        if !matches!(outcome, Outcome::Done(_)) {
            self.retract(txn, new)?;
        }
        Ok(outcome)
    }

    pub fn delete(self, txn: &Txn, snapshot: &Snapshot, tid: Tid, newer: &mut RowBuf) -> Result<Outcome<()>> {
        let request = Request { snapshot, mode: RowMode::Update, policy: WaitPolicy::Wait, only_lock: false };
        self.claim(txn, tid, request, newer)?.and_then(|mut page| {
            end_version(txn, &mut page, tid.slot, Flags::KEY_CHANGED, Tid::default())?;
            if Version::at(&page, tid.slot.into()).is_withdrawn() {
                txn.locker.wake_watchers();
            }
            self.after_write(txn, tid)?;
            Ok(())
        })
    }

    /// Takes back a row that this command inserted.
    pub fn retract(self, txn: &Txn, tid: Tid) -> Result<()> {
        undo(txn, self.part().page(tid.page), |slot, _| slot == tid.slot.into(), |_| false)?;
        txn.locker.wake_watchers();
        Ok(())
    }
}
