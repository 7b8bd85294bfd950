//! The changes that can be made to a page. Normal running and recovery apply the same ones with
//! the same code, and each depends on nothing but its own page.
//!
//! In a `Pages` record, each page's changes follow a 0 and the page's file and number. A change is
//! its tag, then its fields. `slots`, `data`, `middle` and `entry` are bytes, and the rest integers.
//!
//! | Tag | Change | Fields |
//! |---|---|---|
//! | 1 | `Init` | kind, level |
//! | 2 | `SetNextFree` | page |
//! | 3 | `InsertRow` | slot, XID, data |
//! | 4 | `EndRow` | slot, XID, flags, next page, next slot |
//! | 5 | `UpdateRow` | slot, new slot, XID, flags, lengths of the prefix and the suffix that stay, middle |
//! | 6 to 9 | `ClearXmin`, `ClearXmax`, `FreeSlots`, `KillSlots` | slots |
//! | 10, 11 | `Redirect`, `Relink` | slot, target |
//! | 12 | `InsertEntry` | index, entry |
//! | 13 | `RemoveEntries` | first, count |

use cohort_txn::{Result, Xid};
use cohort_wal::record::{Fields, Payload, malformed};
use zerocopy::{FromZeros, IntoBytes};

use super::{Flags, HEADER_SIZE, Page, PageKind, Slot, Slotted, Version};
use crate::Tid;

/// Who is writing. The command is not logged: it means nothing once the session is gone.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub xid: Xid,
    pub command: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    Init {
        kind: u8,
        level: u8,
    },
    SetNextFree(u32),

    InsertRow {
        slot: u8,
        stamp: Stamp,
        data: &'a [u8],
    },
    /// Deletes a version, or says that `next`, on another page, replaces it.
    EndRow {
        slot: u8,
        stamp: Stamp,
        flags: u8,
        next: Tid,
    },
    /// Replaces a version on the same page. Only the bytes that differ are given.
    UpdateRow {
        slot: u8,
        new_slot: u8,
        stamp: Stamp,
        flags: u8,
        prefix: usize,
        suffix: usize,
        middle: &'a [u8],
    },
    /// Takes back the creation, or the deletion, of the versions in these slots.
    ClearXmin(&'a [u8]),
    ClearXmax(&'a [u8]),
    FreeSlots(&'a [u8]),
    KillSlots(&'a [u8]),
    Redirect {
        slot: u8,
        target: u8,
    },
    /// Makes a HOT chain skip pruned versions. If `target` is `slot`, the chain ends there.
    Relink {
        slot: u8,
        target: u8,
    },

    InsertEntry {
        index: usize,
        entry: &'a [u8],
    },
    RemoveEntries {
        first: usize,
        count: usize,
    },
}

/// The prune hint of a page whose deletions have not been examined yet.
const UNEXAMINED: u64 = 1;

fn create(page: &mut Page, slot: u8, stamp: Stamp, flags: u8, len: usize) -> &mut [u8] {
    let version =
        Version { xmin: stamp.xid.0.into(), cmin: stamp.command.into(), flags, ..Version::new_zeroed() };
    let (header, data) = page.place(slot.into(), HEADER_SIZE + len).split_at_mut(HEADER_SIZE);
    header.copy_from_slice(version.as_bytes());
    data
}

fn end(page: &mut Page, slot: u8, stamp: Stamp, flags: u8, next: Tid) {
    let version = Version::at_mut(page, slot.into());
    (version.xmax, version.cmax) = (stamp.xid.0.into(), stamp.command.into());
    (version.next_page, version.next_slot) = (next.page.into(), next.slot as u8);
    version.flags = version.flags & !Flags::OF_XMAX | flags;
    // A later hint stands: this version cannot be pruned before `visible` moves either.
    page.set_extra(page.extra().max(UNEXAMINED));
}

impl<'a> Change<'a> {
    pub fn init(kind: PageKind, level: u8) -> Self {
        Self::Init { kind: kind as u8, level }
    }

    pub fn update(page: &Page, slot: u8, new_slot: u8, stamp: Stamp, flags: u8, new: &'a [u8]) -> Self {
        let old = &page.item(slot.into())[HEADER_SIZE..];
        let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[prefix..], &new[prefix..]);
        let words = old.rchunks_exact(8).zip(new.rchunks_exact(8)).take_while(|(a, b)| a == b).count() * 8;
        let rest = old[..old.len() - words].iter().rev().zip(new[..new.len() - words].iter().rev());
        let suffix = words + rest.take_while(|(a, b)| a == b).count();
        Self::UpdateRow { slot, new_slot, stamp, flags, prefix, suffix, middle: &new[..new.len() - suffix] }
    }

    /// `number` is the page's place in its file.
    #[inline]
    pub fn apply(&self, page: &mut Page, number: u32) {
        debug_assert!(self.fits(page), "recovery would refuse this change");
        match *self {
            Self::Init { kind, level } => page.init(kind, level),
            Self::SetNextFree(next) => page.set_extra(next.into()),
            Self::InsertRow { slot, stamp, data } => {
                create(page, slot, stamp, 0, data.len()).copy_from_slice(data);
            }
            Self::EndRow { slot, stamp, flags, next } => end(page, slot, stamp, flags, next),
            Self::UpdateRow { slot, new_slot, stamp, flags, prefix, suffix, middle } => {
                let heap_only = if flags & Flags::HOT == 0 { 0 } else { Flags::HEAP_ONLY };
                let data = create(page, new_slot, stamp, heap_only, prefix + middle.len() + suffix);
                data[prefix..][..middle.len()].copy_from_slice(middle);
                let (old, new) = (page.item_range(slot.into()), page.item_range(new_slot.into()));
                page.copy_within(
                    old.start + HEADER_SIZE..old.start + HEADER_SIZE + prefix,
                    new.start + HEADER_SIZE,
                );
                page.copy_within(old.end - suffix..old.end, new.end - suffix);
                end(page, slot, stamp, flags, Tid { page: number, slot: new_slot.into() });
            }
            Self::ClearXmin(slots) => {
                slots.iter().for_each(|&slot| Version::at_mut(page, slot.into()).xmin = Xid::NONE.0.into());
                page.set_extra(UNEXAMINED);
            }
            Self::ClearXmax(slots) => {
                let nobody = Stamp { xid: Xid::NONE, command: 0 };
                slots.iter().for_each(|&slot| end(page, slot, nobody, 0, Tid::default()));
            }
            Self::FreeSlots(slots) => slots.iter().for_each(|&slot| page.set_slot(slot.into(), Slot::Unused)),
            Self::KillSlots(slots) => slots.iter().for_each(|&slot| page.set_slot(slot.into(), Slot::Dead)),
            Self::Redirect { slot, target } => page.set_slot(slot.into(), Slot::Redirect(target)),
            Self::Relink { slot, target } => {
                let version = Version::at_mut(page, slot.into());
                version.next_slot = target;
                if target == slot {
                    version.flags = version.flags & !Flags::HOT | Flags::KEY_CHANGED;
                }
            }
            Self::InsertEntry { index, entry } => page.insert(index, entry),
            Self::RemoveEntries { first, count } => page.remove(first, count),
        }
    }

    #[inline]
    pub fn encode(&self, out: &mut Payload) {
        match *self {
            Self::Init { kind, level } => out.int(1u8).int(kind).int(level),
            Self::SetNextFree(next) => out.int(2u8).int(next),
            Self::InsertRow { slot, stamp, data } => out.int(3u8).int(slot).int(stamp.xid.0).bytes(data),
            Self::EndRow { slot, stamp, flags, next } => {
                out.int(4u8).int(slot).int(stamp.xid.0).int(flags).int(next.page).int(next.slot)
            }
            Self::UpdateRow { slot, new_slot, stamp, flags, prefix, suffix, middle } => {
                out.int(5u8).int(slot).int(new_slot).int(stamp.xid.0).int(flags);
                out.int(prefix as u64).int(suffix as u64).bytes(middle)
            }
            Self::ClearXmin(slots) => out.int(6u8).bytes(slots),
            Self::ClearXmax(slots) => out.int(7u8).bytes(slots),
            Self::FreeSlots(slots) => out.int(8u8).bytes(slots),
            Self::KillSlots(slots) => out.int(9u8).bytes(slots),
            Self::Redirect { slot, target } => out.int(10u8).int(slot).int(target),
            Self::Relink { slot, target } => out.int(11u8).int(slot).int(target),
            Self::InsertEntry { index, entry } => out.int(12u8).int(index as u64).bytes(entry),
            Self::RemoveEntries { first, count } => out.int(13u8).int(first as u64).int(count as u64),
        };
    }

    /// `None` at the end of a page's changes.
    pub fn decode(fields: &mut Fields<'a>) -> Result<Option<Self>> {
        let stamp = |fields: &mut Fields<'_>| fields.int().map(|xid| Stamp { xid: Xid(xid), command: 0 });
        let mut ahead = *fields;
        if fields.is_empty() || ahead.int::<u8>()? == 0 {
            return Ok(None);
        }
        Ok(Some(match fields.int::<u8>()? {
            1 => Self::Init { kind: fields.int()?, level: fields.int()? },
            2 => Self::SetNextFree(fields.int()?),
            3 => Self::InsertRow { slot: fields.int()?, stamp: stamp(fields)?, data: fields.bytes()? },
            4 => Self::EndRow {
                slot: fields.int()?,
                stamp: stamp(fields)?,
                flags: fields.int()?,
                next: Tid { page: fields.int()?, slot: fields.int()? },
            },
            5 => Self::UpdateRow {
                slot: fields.int()?,
                new_slot: fields.int()?,
                stamp: stamp(fields)?,
                flags: fields.int()?,
                prefix: fields.int()?,
                suffix: fields.int()?,
                middle: fields.bytes()?,
            },
            6 => Self::ClearXmin(fields.bytes()?),
            7 => Self::ClearXmax(fields.bytes()?),
            8 => Self::FreeSlots(fields.bytes()?),
            9 => Self::KillSlots(fields.bytes()?),
            10 => Self::Redirect { slot: fields.int()?, target: fields.int()? },
            11 => Self::Relink { slot: fields.int()?, target: fields.int()? },
            12 => Self::InsertEntry { index: fields.int()?, entry: fields.bytes()? },
            13 => Self::RemoveEntries { first: fields.int()?, count: fields.int()? },
            _ => return Err(malformed().into()),
        }))
    }
}
