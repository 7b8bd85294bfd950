//! Whether a page's bytes follow its layout. The accessors trust that they do, so whoever reads a
//! page that may be damaged under a valid checksum asks here first.

use cohort_disk::page::{BODY_END, BODY_START};

use super::slotted::{HOLES, KIND, LOWEST, get, slot_at, span};
use super::{HEADER_SIZE, Page, PageKind, Slotted};
use crate::btree::{CHILD_SIZE, MAX_ENTRY};
use crate::heap::MAX_SLOTS;
use crate::{MAX_KEY, Tid, sequence};

impl PageKind {
    pub const ALL: [Self; 4] = [Self::Heap, Self::Node, Self::FreeList, Self::Sequence];

    /// `None` for a page that was never used, and for an unknown kind.
    pub fn of(page: &Page) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as u8 == page[KIND])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Heap => "heap page",
            Self::Node => "B-tree node",
            Self::FreeList => "free-list page",
            Self::Sequence => "sequence page",
        }
    }
}

/// The first thing that is wrong with a slotted page. It takes any bytes.
pub fn page_flaw(page: &Page) -> Option<String> {
    let Some(kind) = PageKind::of(page) else {
        let is_blank = page[BODY_START..BODY_END].iter().all(|&byte| byte == 0);
        return (!is_blank).then(|| format!("the page has contents, and the unknown kind {}", page[KIND]));
    };
    let (count, lowest) = (page.count(), get(page, LOWEST));
    let (counts, lengths) = match kind {
        PageKind::Heap => (0..=MAX_SLOTS, HEADER_SIZE..=BODY_END),
        PageKind::Node if page.level() == 0 => {
            (0..=BODY_END, Tid::ENCODED_SIZE..=MAX_KEY + Tid::ENCODED_SIZE)
        }
        PageKind::Node => (1..=BODY_END, CHILD_SIZE..=MAX_ENTRY),
        PageKind::FreeList => (0..=0, 0..=0),
        PageKind::Sequence => (1..=1, size_of::<sequence::Item>()..=size_of::<sequence::Item>()),
    };
    if !counts.contains(&count) || !(slot_at(count)..=BODY_END).contains(&lowest) {
        return Some(format!("a {} cannot have {count} slots and items from offset {lowest}", kind.name()));
    }
    let mut items = Vec::with_capacity(count);
    for slot in 0..count {
        match span(page, slot) {
            (0 | 1 | 256..512, 0) if kind == PageKind::Heap => {}
            (offset, len) if lengths.contains(&len) && offset >= lowest && offset + len <= BODY_END => {
                items.push((offset, len, slot));
            }
            (offset, len) => return Some(format!("slot {slot} cannot have {len} bytes at offset {offset}")),
        }
    }
    items.sort_unstable();
    if let Some([(.., first), (.., second)]) = items.array_windows().find(|[a, b]| a.0 + a.1 > b.0) {
        return Some(format!("the items of slots {first} and {second} overlap"));
    }
    let holes = BODY_END - lowest - items.iter().map(|(_, len, _)| len).sum::<usize>();
    let recorded = get(page, HOLES);
    (holes != recorded)
        .then(|| format!("the page has {holes} bytes in holes, and its header says {recorded}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_without_a_flaw_is_safe_to_read_and_to_fill() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut flawed = 0;
        for _ in 0..5000 {
            let mut page = [0; _];
            page.init(random.u8(1..=2), random.u8(..2));
            (0..8).for_each(|index| page.insert(index, &[7; 40]));
            assert_eq!(page_flaw(&page), None);
            page[random.usize(BODY_START..slot_at(8))] = random.u8(..);
            if page_flaw(&page).is_some() {
                flawed += 1;
                continue;
            }
            assert!((0..page.count()).all(|slot| page.item(slot).len() <= 40));
            page.insert(0, &vec![1; page.free_space() - super::super::SLOT_SIZE]);
        }
        assert!(flawed > 3000, "{flawed}");
    }
}
