//! When a commit may be seen.
//!
//! A commit is *published*, and its row locks are released, before its record is flushed. The next
//! writer of a hot row need not wait for the disk, so one flush can cover many commits to one row.
//! But nobody may be shown what a crash could take back:
//!
//! ```text
//!  WAL:   ── A ──── B ──── C (async) ──── D ────▶
//!                      ▲                  ▲
//!            flushed = visible        published
//! ```
//!
//! - Snapshots read at `visible`, so plain readers see A and B, and never wait.
//! - A session that looks further, as an UPDATE of D's row must, notes D's CSN as its `needs`. Its
//!   output is held back until `visible` reaches that. Its own commit is just such a case.
//! - An asynchronous commit is visible at once, unless an unflushed synchronous one precedes it.
//!
//! `late_release` is the other way, with locks held until the flush.

use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Segment, Wakeups, Watermark};
use cohort_wal::Lsn;
use zerocopy::FromZeros;

use crate::Csn;

#[derive(FromZeros)]
#[repr(C)]
struct Commits {
    published: AtomicU64,
    last_synchronous: AtomicU64,
}

pub struct Visibility {
    commits: &'static Commits,
    flushed: Watermark,
    visible: Watermark,
}

impl Visibility {
    pub(crate) fn new(segment: &mut Segment, wakeups: &'static Wakeups, flushed: Watermark) -> Self {
        Self { commits: segment.shared(), flushed, visible: Watermark::new(segment, wakeups) }
    }

    #[inline]
    pub fn visible(&self) -> Csn {
        Lsn(self.visible.get())
    }

    pub fn visible_mark(&self) -> Watermark {
        self.visible
    }

    /// Every commit up to here has its fate recorded.
    #[inline]
    pub fn published(&self) -> Csn {
        Lsn(self.commits.published.load())
    }

    /// Only one group's leader calls this at a time, in CSN order.
    pub(crate) fn publish(&self, csn: Csn, synchronous: bool) {
        if synchronous {
            self.commits.last_synchronous.store_release(csn.0);
        }
        self.commits.published.store(csn.0);
        self.advance();
    }

    /// Called after each publication and after flushes. Each side stores its own value before it
    /// reads the other's, so whichever comes last sees both.
    pub fn advance(&self) {
        let published = self.commits.published.load();
        let last_synchronous = self.commits.last_synchronous.load();
        let flushed = self.flushed.get();
        self.visible.raise(if flushed >= last_synchronous { published } else { published.min(flushed) });
    }
}
