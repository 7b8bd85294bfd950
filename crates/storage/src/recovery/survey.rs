//! The first pass over the log, from the redo point to its end. A backup makes it too.
//!
//! It learns which pages were cut off later, so that replay need not bring those back:
//!
//! ```text
//! checkpoint: 90 pages    change page 70    cut to 50    change page 40    cut to 60
//! only 50 must exist      is skipped                     is replayed
//! ```

use cohort_txn::Result;
use cohort_wal::record::{Fields, Kind};
use cohort_wal::{Lsn, Segments};
use rustc_hash::FxHashMap;

use crate::checkpoint::CheckpointRecord;
use crate::control::Control;
use crate::files::{Part, read_extent};

/// When each file is cut, and to how many pages. A cut that a later one goes below is left out.
#[derive(Default)]
pub(crate) struct Cuts(FxHashMap<Part, Vec<(Lsn, u32)>>);

impl Cuts {
    fn add(&mut self, part: Part, lsn: Lsn, pages: u32) {
        let cuts = self.0.entry(part).or_default();
        cuts.truncate(cuts.partition_point(|&(_, kept)| kept < pages));
        cuts.push((lsn, pages));
    }

    /// How many of the file's pages outlast everything after `lsn`.
    #[inline]
    pub fn kept_after(&self, part: Part, lsn: Lsn) -> u32 {
        let next = self.0.get(&part).and_then(|cuts| cuts.get(cuts.partition_point(|&(at, _)| at <= lsn)));
        next.map_or(u32::MAX, |&(_, pages)| pages)
    }
}

pub(crate) struct Survey {
    pub end: Lsn,
    pub cuts: Cuts,
    /// Its sizes are lowered to what no cut has taken since, so these pages must be on disk.
    pub checkpoint: CheckpointRecord,
    /// The size of that record, or 0 in a folder that has had no checkpoint.
    pub checkpoint_size: u64,
}

impl Survey {
    pub fn of(control: &Control, segments: &Segments) -> Result<Self> {
        let (mut cuts, mut checkpoint, mut checkpoint_size) =
            (Cuts::default(), CheckpointRecord::default(), 0);
        let (mut end, checkpoint_start) = (Lsn(control.redo.get()), Lsn(control.checkpoint.get()));
        let mut reader = control.reader(segments, end);
        while let Some((lsn, payload)) = reader.next_record()? {
            let (kind, mut fields) = Fields::parse(payload)?;
            if kind == Kind::Checkpoint && end == checkpoint_start {
                (checkpoint, checkpoint_size) = (CheckpointRecord::decode(&mut fields)?, lsn.0 - end.0);
            }
            while kind == Kind::Truncate && !fields.is_empty() {
                let (part, pages) = read_extent(&mut fields)?;
                cuts.add(part, lsn, pages);
            }
            end = lsn;
        }
        if checkpoint_start.0 != 0 && checkpoint_size == 0 {
            return Err(segments.damage(end.min(checkpoint_start)).into());
        }
        for (part, pages) in &mut checkpoint.sizes {
            *pages = cuts.kept_after(*part, Lsn::default()).min(*pages);
        }
        Ok(Self { end, cuts, checkpoint, checkpoint_size })
    }
}
