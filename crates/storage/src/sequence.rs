//! Sequences: counters that no rollback takes back.
//!
//! Values are logged a range at a time, and the steps within a range only change the page. After a
//! crash the counter resumes at the end of its range, and after a clean stop where it was.
//!
//! A sequence's file has one page with one item:
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 8 + 1 | the last value, and whether it has been handed out |
//! | 9 | 8 | the last value of the logged range |
//! | 17 | 2 | how many values of that range are left |

use cohort_disk::page;
use cohort_txn::Result;
use cohort_wal::Lsn;
use zerocopy::little_endian::{I64, U16};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::buffer::PageMut;
use crate::page::{Change, PageKind, Slotted};
use crate::{FileId, Txn};

const RANGE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sequence(pub FileId);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SequenceState {
    pub last: i64,
    pub is_called: bool,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Item {
    pub last: I64,
    pub is_called: u8,
    pub range_end: I64,
    pub left: U16,
}

impl Item {
    fn at(state: SequenceState) -> Self {
        Self {
            last: state.last.into(),
            is_called: state.is_called.into(),
            range_end: state.last.into(),
            left: 0.into(),
        }
    }

    fn state(self) -> SequenceState {
        SequenceState { last: self.last.get(), is_called: self.is_called != 0 }
    }
}

impl Sequence {
    /// A sequence that has never been written is in the `initial` state.
    fn open(self, txn: &Txn, initial: SequenceState) -> Result<(PageMut, Item)> {
        let (engine, part) = (txn.engine(), self.0.main());
        engine.extend_to(part, 1)?;
        let page = engine.write(part.page(0))?;
        let mut item = Item::read_from_bytes(page.item(0)).unwrap_or(Item::at(initial));
        if part.is_logged() && page::lsn(&page) <= engine.cluster.checkpoints.last_crash().0 {
            (item.last, item.left) = (item.range_end, 0.into());
        }
        txn.depend_on_record(Lsn(page::lsn(&page)));
        Ok((page, item))
    }

    fn log(txn: &Txn, page: &mut PageMut, item: Item) -> Result<()> {
        txn.engine().change(
            page,
            &[Change::init(PageKind::Sequence, 0), Change::InsertEntry { index: 0, entry: item.as_bytes() }],
        )?;
        txn.depend_on_record(Lsn(page::lsn(page)));
        Ok(())
    }

    /// `step` gives the value that follows a state, or `None` at the sequence's bound.
    pub fn next(
        self,
        txn: &Txn,
        initial: SequenceState,
        step: impl Fn(SequenceState) -> Option<i64>,
    ) -> Result<Option<i64>> {
        let (mut page, mut item) = self.open(txn, initial)?;
        let Some(value) = step(item.state()) else { return Ok(None) };
        (item.last, item.is_called) = (value.into(), 1);
        if item.left > 0 {
            item.left -= 1;
            page.dirty().item_mut(0).copy_from_slice(item.as_bytes());
        } else {
            let values =
                std::iter::successors(Some(value), |&last| step(SequenceState { last, is_called: true }));
            let (left, end) = values.take(RANGE).enumerate().last().unwrap_or((0, value));
            Self::log(txn, &mut page, Item { range_end: end.into(), left: (left as u16).into(), ..item })?;
        }
        Ok(Some(value))
    }

    pub fn get(self, txn: &Txn, initial: SequenceState) -> Result<SequenceState> {
        if txn.engine().pages(self.0.main()) == 0 {
            return Ok(initial);
        }
        self.open(txn, initial).map(|(_, item)| item.state())
    }

    pub fn set(self, txn: &Txn, state: SequenceState) -> Result<()> {
        self.open(txn, state).and_then(|(mut page, _)| Self::log(txn, &mut page, Item::at(state)))
    }
}
