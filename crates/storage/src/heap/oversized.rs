//! Values too large to stay in their row.
//!
//! Such a value is a list of chunks in a second heap beside the table's. Chunks are created and
//! deleted by the same transactions as the rows that use them, so they are pruned by the same rules
//! and need no index. A chunk is the TID of the next one, then its bytes. The row keeps a pointer:
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 5 | TID of the first chunk |
//! | 5 | 4 | length of the value |
//! | 9 | 3 | low bytes of the XID that stored it, as a check |

use cohort_txn::{Error, Result};
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, IntoBytes, transmute};

use super::insert::insert;
use super::scan::TICKS_PER_PAGE;
use super::update::end_version;
use super::{Heap, MAX_ROW, Tid};
use crate::Txn;
use crate::buffer::{Guard, PageMut, PageRef};
use crate::page::{Flags, HEADER_SIZE, Page, Slot, Slotted, Version};

pub(crate) const CHUNK: usize = MAX_ROW - Tid::ENCODED_SIZE;
const MAX_VALUE: usize = 1 << 30;

#[derive(Clone, Copy, FromBytes, IntoBytes)]
#[repr(C)]
pub(crate) struct Pointer {
    first: [u8; Tid::ENCODED_SIZE],
    len: U32,
    xid: [u8; 3],
}

impl Pointer {
    pub fn from_bytes(bytes: [u8; 12]) -> Self {
        transmute!(bytes)
    }

    pub fn first(self) -> Tid {
        Tid::from_bytes(self.first)
    }

    pub fn value_len(self) -> usize {
        self.len.get() as usize
    }

    /// The next chunk's TID and this one's bytes, if `slot` holds a chunk of this value.
    pub fn chunk(self, page: &Page, slot: usize) -> Option<(Tid, &[u8])> {
        if page.slot(slot) != Slot::Item || Version::at(page, slot).xmin.to_bytes()[..3] != self.xid {
            return None;
        }
        page.item(slot)[HEADER_SIZE..]
            .split_first_chunk()
            .map(|(next, bytes)| (Tid::from_bytes(*next), bytes))
    }
}

impl Heap {
    pub fn store_value(self, txn: &Txn, bytes: &[u8]) -> Result<[u8; 12]> {
        if bytes.len() > MAX_VALUE {
            return Err(Error::Limit(format!("a value cannot be longer than {MAX_VALUE} bytes")));
        }
        let mut next = Tid::default();
        for chunk in bytes.chunks(CHUNK).rev() {
            txn.interrupts.tick(TICKS_PER_PAGE)?;
            next = insert(txn, self.0.values(), &[&next.to_bytes(), chunk].concat())?;
        }
        let [a, b, c, ..] = txn.xid()?.to_le_bytes();
        Ok(transmute!(Pointer { first: next.to_bytes(), len: (bytes.len() as u32).into(), xid: [a, b, c] }))
    }

    fn for_each_chunk<G: Guard>(
        self,
        txn: &Txn,
        pointer: [u8; 12],
        mut each: impl FnMut(&mut G, u16) -> Result<()>,
    ) -> Result<()> {
        let (part, pointer) = (self.0.values(), Pointer::from_bytes(pointer));
        let mut tid = pointer.first();
        for _ in 0..pointer.value_len().div_ceil(CHUNK) {
            txn.interrupts.tick(TICKS_PER_PAGE)?;
            let mut page: G = txn.engine().latch(part.page(tid.page))?;
            let missing =
                || Error::Corrupt(format!("a chunk is missing from page {} of file {}", tid.page, part.0));
            let (next, _) = pointer.chunk(&page, tid.slot.into()).ok_or_else(missing)?;
            each(&mut page, tid.slot)?;
            tid = next;
        }
        Ok(())
    }

    /// Appends the value to `out`. The row that points at it must be visible to a live snapshot.
    pub fn load_value(self, txn: &Txn, pointer: [u8; 12], out: &mut Vec<u8>) -> Result<()> {
        self.for_each_chunk(txn, pointer, |page: &mut PageRef, slot| {
            out.extend_from_slice(&page.item(slot.into())[HEADER_SIZE + Tid::ENCODED_SIZE..]);
            Ok(())
        })
    }

    /// The transaction must have ended the last row that points at it.
    pub fn delete_value(self, txn: &Txn, pointer: [u8; 12]) -> Result<()> {
        self.for_each_chunk(txn, pointer, |page: &mut PageMut, slot| {
            end_version(txn, page, slot, Flags::KEY_CHANGED, Tid::default())
        })
    }
}
