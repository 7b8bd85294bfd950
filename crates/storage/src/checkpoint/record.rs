//! The `Checkpoint` record: what recovery must know of the time before a redo point.
//!
//! | Fields | |
//! |---|---|
//! | integer | the number of files that have pages |
//! | 2 integers each | a file's name, and its number of pages |
//! | bytes each, up to the end | the whole [`PrepareRecord`] of a pending two-phase transaction |

use cohort_txn::Result;
use cohort_wal::record::{Fields, Kind, Payload};

use crate::files::{Part, read_extent};
use crate::txn::PrepareRecord;

#[derive(Default)]
pub(crate) struct CheckpointRecord {
    pub sizes: Vec<(Part, u32)>,
    pub prepared: Vec<PrepareRecord>,
}

impl CheckpointRecord {
    pub fn encode(&self) -> Payload {
        let mut out = Payload::new(Kind::Checkpoint);
        out.int(self.sizes.len() as u64);
        for &(part, pages) in &self.sizes {
            out.int(part.0).int(pages);
        }
        for prepared in &self.prepared {
            out.bytes(prepared.encode().as_bytes());
        }
        out
    }

    pub fn decode(fields: &mut Fields<'_>) -> Result<Self> {
        let sizes = (0..fields.int::<u64>()?).map(|_| read_extent(fields)).collect::<Result<_>>()?;
        let mut prepared = Vec::new();
        while !fields.is_empty() {
            prepared.push(PrepareRecord::decode(&mut Fields::parse(fields.bytes()?)?.1)?);
        }
        Ok(Self { sizes, prepared })
    }
}
