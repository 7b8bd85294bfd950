//! Whether a change can be made to a page. A running server makes only changes that can. Recovery
//! asks first, since a record and a page can each be intact and still not belong together.

use super::{Change, HEADER_SIZE, Page, SLOT_SIZE, Slot, Slotted};

impl Change<'_> {
    #[inline]
    pub fn fits(&self, page: &Page) -> bool {
        let count = page.count();
        // The length of a version's data.
        let row = |slot: u8| {
            (usize::from(slot) < count).then(|| page.item_range(slot.into()).len())?.checked_sub(HEADER_SIZE)
        };
        let has_room = |slot: u8, len: usize| {
            let slot = usize::from(slot);
            let needed = HEADER_SIZE + len + if slot == count { SLOT_SIZE } else { 0 };
            slot <= count && page.slot(slot) == Slot::Unused && needed <= page.free_space()
        };
        match *self {
            Self::Init { .. } => true,
            _ if page.is_new() => false,
            Self::SetNextFree(_) => true,
            Self::InsertRow { slot, data, .. } => has_room(slot, data.len()),
            Self::EndRow { slot, .. } | Self::Relink { slot, .. } => row(slot).is_some(),
            Self::UpdateRow { slot, new_slot, prefix, suffix, middle, .. } => {
                row(slot).is_some_and(|len| prefix.max(suffix) <= len)
                    && has_room(new_slot, prefix + middle.len() + suffix)
            }
            Self::ClearXmin(slots) | Self::ClearXmax(slots) => slots.iter().all(|&slot| row(slot).is_some()),
            // Unused slots at the end of a page vanish as the others are freed.
            Self::FreeSlots(slots) => slots.iter().enumerate().all(|(done, &slot)| {
                (usize::from(slot)..count)
                    .any(|later| page.slot(later) != Slot::Unused && !slots[..done].contains(&(later as u8)))
            }),
            Self::KillSlots(slots) => slots.iter().all(|&slot| usize::from(slot) < count),
            Self::Redirect { slot, .. } => usize::from(slot) < count,
            Self::InsertEntry { index, entry } => {
                index <= count && entry.len() + SLOT_SIZE <= page.free_space()
            }
            Self::RemoveEntries { first, count: removed } => first.saturating_add(removed) <= count,
        }
    }
}

#[cfg(test)]
mod tests {
    use cohort_wal::record::{Fields, Kind, Payload};

    use super::*;
    use crate::page::PageKind;

    #[test]
    fn any_change_that_fits_can_be_applied() {
        let (mut random, mut page) = (fastrand::Rng::with_seed(1), [0; _]);
        let mut applied = [0; 14];
        Change::init(PageKind::Heap, 0).apply(&mut page, 0);
        for _ in 0..100_000 {
            let (mut payload, tag) = (Payload::new(Kind::Pages), random.u8(1..=13));
            payload.int(tag);
            for _ in 0..random.usize(..8) {
                payload.int(random.u8(..4));
            }
            payload.bytes(&vec![1; random.usize(..4) * 900]);
            let mut fields = Fields::parse(payload.as_bytes()).unwrap().1;
            if let Ok(Some(change)) = Change::decode(&mut fields)
                && change.fits(&page)
            {
                change.apply(&mut page, 0);
                applied[usize::from(tag)] += 1;
            }
        }
        assert!(!applied[1..].contains(&0), "{applied:?}");
    }
}
