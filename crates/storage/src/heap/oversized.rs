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

use super::insert::insert;
use super::scan::TICKS_PER_PAGE;
use super::update::end_version;
use super::{Heap, MAX_ROW, Tid};
use crate::Txn;
use crate::buffer::{Guard, PageMut, PageRef};
use crate::page::{Flags, HEADER_SIZE, Slot, Slotted, Version};

pub(crate) const CHUNK: usize = MAX_ROW - Tid::ENCODED_SIZE;
const MAX_VALUE: usize = 1 << 30;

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
        let mut pointer = [0; 12];
        pointer[..5].copy_from_slice(&next.to_bytes());
        pointer[5..9].copy_from_slice(&(bytes.len() as u32).to_le_bytes());
        pointer[9..].copy_from_slice(&txn.xid()?.to_le_bytes()[..3]);
        Ok(pointer)
    }

    fn for_each_chunk<G: Guard>(
        self,
        txn: &Txn,
        pointer: [u8; 12],
        mut each: impl FnMut(&mut G, u16) -> Result<()>,
    ) -> Result<()> {
        let mut tid = Tid::from_bytes(*pointer.first_chunk().expect("in range"));
        let len = u32::from_le_bytes(*pointer[5..].first_chunk().expect("in range")) as usize;
        for _ in 0..len.div_ceil(CHUNK) {
            txn.interrupts.tick(TICKS_PER_PAGE)?;
            let mut page: G = txn.engine().latch(self.0.values().page(tid.page))?;
            let slot = tid.slot.into();
            let is_ours = page.slot(slot) == Slot::Item
                && Version::at(&page, slot).xmin.to_bytes()[..3] == pointer[9..];
            let next = is_ours.then(|| page.item(slot)[HEADER_SIZE..].first_chunk().copied()).flatten();
            let missing = || {
                Error::Corrupt(format!(
                    "a chunk is missing from page {} of file {}",
                    tid.page,
                    self.0.values().0
                ))
            };
            let next = next.ok_or_else(missing)?;
            each(&mut page, tid.slot)?;
            tid = Tid::from_bytes(next);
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
