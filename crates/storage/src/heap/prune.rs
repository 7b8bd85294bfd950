//! Removing the dead versions of one page, without touching any index.
//!
//! ```text
//! index ─▶ 1: v1 ─▶ 2: v2 ─▶ 3: v3 ─▶ 4: v4      one old snapshot sees v2, and all others v4
//! index ─▶ 1: redirect ─▶ 2: v2 ────▶ 4: v4      slot 3 is unused
//! index ─▶ 1: redirect ─────────────▶ 4: v4      after that snapshot has ended
//! ```
//!
//! A dead heap-only version frees its slot, and its chain is linked past it. A dead root keeps its
//! slot for the index entries: as a redirect if the chain goes on, and otherwise as a dead slot for
//! vacuum. Pruning also wipes aborted XIDs, and sets hints.
//!
//! The page's prune hint spares attempts that cannot succeed. It is 0 if no version has ended, and
//! otherwise the `visible` from which another try is worthwhile.

use arrayvec::ArrayVec;
use cohort_shmem::counters::Stat;
use cohort_txn::{Fate, Result, Xid};

use super::{HotUpdates, MAX_SLOTS};
use crate::buffer::PageMut;
use crate::files::PageKey;
use crate::page::{Change, Flags, Page, Slot, Slotted, Version};
use crate::{Snapshot, Txn};

/// A reader that steps over this many ended versions stops to prune.
const WORTH_PRUNING: usize = 12;

type Slots = ArrayVec<u8, MAX_SLOTS>;

/// What is left on a page.
#[derive(Default)]
pub(super) struct Survivors {
    /// Not ended, whether or not their creation has committed.
    pub live: usize,
    /// Ended by a committed transaction, but still visible to some snapshot.
    pub held: usize,
    /// Created or ended by a running transaction.
    pub unsettled: usize,
}

/// Prunes if the hint says that it may help.
#[inline]
pub(super) fn try_prune(txn: &Txn, page: &mut PageMut) -> Result<()> {
    let (engine, hint) = (txn.engine(), page.extra());
    let ignores_hint = engine.cluster.config.switches.hot_updates == HotUpdates::WithoutPruneHint;
    if ignores_hint || hint != 0 && engine.horizon.catch_up(txn) >= hint {
        prune(txn, page)?;
    }
    Ok(())
}

/// Prunes a page that `snapshot` has just read, if that will save later readers some work and nobody
/// is using it. `ended` is how many ended versions the reader stepped over.
#[inline]
pub(super) fn prune_in_passing(txn: &Txn, snapshot: &Snapshot, key: PageKey, ended: usize) -> Result<()> {
    let needs_hints = snapshot.has_missed_hint();
    if !needs_hints && ended < WORTH_PRUNING {
        return Ok(());
    }
    txn.engine().in_passing(|| match txn.engine().cluster.pool.idle(key) {
        Some(mut page) if needs_hints => prune(txn, &mut page).map(drop),
        Some(mut page) => try_prune(txn, &mut page),
        None => Ok(()),
    })
}

/// The first survivor of the chain from `slot` on.
fn first_survivor(page: &Page, is_dead: &[bool; MAX_SLOTS], mut slot: usize) -> Option<u8> {
    while is_dead[slot] {
        let version = Version::at(page, slot);
        slot = version.hot_successor().filter(|&next| page.slot(next) == Slot::Item)?;
    }
    Some(slot as u8)
}

pub(super) fn prune(txn: &Txn, page: &mut PageMut) -> Result<Survivors> {
    let engine = txn.engine();
    let visible = engine.horizon.catch_up(txn);
    let judge = engine.horizon.judge(txn);
    let flushed = engine.cluster.wal.flushed();
    let mut survivors = Survivors::default();
    let (mut dead, mut reprieved, mut linked) = (Slots::new(), Slots::new(), Slots::new());
    let mut has_ended_versions = false;

    for slot in 0..page.count() {
        match page.slot(slot) {
            Slot::Item => {}
            Slot::Redirect(_) => {
                linked.push(slot as u8);
                continue;
            }
            Slot::Unused | Slot::Dead => continue,
        }
        let version = Version::at_mut(page.hint(), slot);
        if version.xmax() == Xid::NONE && version.has(Flags::XMIN_COMMITTED) {
            survivors.live += 1;
            continue;
        }
        let (created, ended) = judge.fates(version)?;
        for (fate, hint) in [(created, Flags::XMIN_COMMITTED), (ended, Flags::XMAX_COMMITTED)] {
            if matches!(fate, Fate::Committed(csn) if csn <= flushed) {
                version.flags |= hint;
            }
        }
        // A version that leads off the page stays until its transaction ends, for those who follow.
        if judge.is_dead(version, (created, ended)) || version.has(Flags::HOT) && txn.has_outgrown(version) {
            dead.push(slot as u8);
            continue;
        }
        survivors.live += usize::from(ended == Fate::Aborted);
        survivors.held += usize::from(matches!(ended, Fate::Committed(_)));
        survivors.unsettled +=
            usize::from(matches!((created, ended), (Fate::Running(_), _) | (_, Fate::Running(_))));
        if ended != Fate::Aborted {
            has_ended_versions = true;
            linked.extend(version.has(Flags::HOT).then_some(slot as u8));
        } else if version.xmax() != Xid::NONE {
            reprieved.push(slot as u8);
        }
    }
    drop(judge);

    Stat::PruneAttempts.add(1);
    Stat::PruneSuccesses.add((!dead.is_empty()).into());
    if !dead.is_empty() || !reprieved.is_empty() {
        remove(txn, page, [&dead, &reprieved, &linked])?;
        engine.count_versions(page.key().part(), 0, -(dead.len() as i64));
    }
    page.hint().set_extra(if has_ended_versions { visible + 1 } else { 0 });
    Ok(survivors)
}

/// `reprieved` have an aborted `xmax`, and `linked` are the survivors that lead to another slot.
fn remove(txn: &Txn, page: &mut PageMut, [dead, reprieved, linked]: [&[u8]; 3]) -> Result<()> {
    let is_dead = &mut [false; MAX_SLOTS];
    dead.iter().for_each(|&slot| is_dead[usize::from(slot)] = true);
    let (mut freed, mut killed) = (Slots::new(), Slots::new());
    let mut changes = Vec::new();
    for &slot in linked.iter().chain(dead) {
        let index = usize::from(slot);
        let start = match page.slot(index) {
            Slot::Redirect(target) => target.into(),
            _ if !is_dead[index] => {
                let next = Version::at(page, index).next_slot;
                if is_dead[usize::from(next)] {
                    let target = first_survivor(page, is_dead, next.into()).unwrap_or(slot);
                    changes.push(Change::Relink { slot, target });
                }
                continue;
            }
            _ if Version::at(page, index).has(Flags::HEAP_ONLY) => {
                freed.push(slot);
                continue;
            }
            _ => index,
        };
        match first_survivor(page, is_dead, start) {
            Some(target) if usize::from(target) == start => {}
            Some(target) => changes.push(Change::Redirect { slot, target }),
            None => killed.push(slot),
        }
    }
    let lists = [
        (reprieved, Change::ClearXmax(reprieved)),
        (&killed, Change::KillSlots(&killed)),
        (&freed, Change::FreeSlots(&freed)),
    ];
    changes.extend(lists.into_iter().filter(|(slots, _)| !slots.is_empty()).map(|(_, change)| change));
    txn.engine().change(page, &changes)
}
