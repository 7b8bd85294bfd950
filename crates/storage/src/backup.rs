//! A consistent copy of a data folder, made from outside while the server works.
//!
//! ```text
//! WAL    ────┬──────────────────────────────────────────┬──▶
//!            redo point, read first                      end, found last
//! pages           └─ each as it is when its turn comes ─┘
//! ```
//!
//! Every page is at least as new as the redo point, and no newer than the end, since the server
//! flushes the WAL before it writes a page. That is what a crash at the end could have left, so
//! ordinary recovery makes the copy whole. The server only has to keep its WAL and clog meanwhile.
//!
//! Files can change size under the copy:
//!
//! - What a file gains, or a new file, starts with changes that come after the redo point.
//! - A cut or a removal is flushed to the WAL before it happens. So whatever the copy lacks for that
//!   reason, a `Truncate` record before the end accounts for.
//! - A file that is cut and grows again may be copied half old and half new. Replay repeats the cut
//!   whatever the pages' LSNs, and then builds the new pages from nothing.
//!
//! The control file is written last, and a folder without one does not start.

use std::collections::BTreeMap;

use cohort_disk::{Folder, Keyring, page};
use cohort_txn::{Clog, Error, Result};
use cohort_wal::Lsn;

use crate::checkpoint::RETENTION;
use crate::control::Control;
use crate::files::{PAGE_BITS, Part, clog_files, page_files};
use crate::recovery::Survey;

const SETTINGS: &str = "cohort.toml";

/// How far a backup has got.
pub enum Stage {
    /// In bytes. Files may grow or shrink meanwhile, so the total is an estimate.
    Pages {
        done: u64,
        total: u64,
    },
    Wal,
}

pub struct Copied {
    pub page_bytes: u64,
    /// The WAL that the copy will replay.
    pub redo: Lsn,
    pub end: Lsn,
}

/// Copies `from` into the empty folder `to`, durably. Unlogged tables come out empty.
pub fn backup(from: &Folder, to: &Folder, mut progress: impl FnMut(Stage)) -> Result<Copied> {
    let to = &to.clone().with_cipher(from.cipher().cloned());
    // With these in place, no server takes the folder for a new one.
    let (clog, pages, wal) = (to.child("clog")?, to.child("pages")?, to.child("wal")?);
    let _retention = from.lock_shared(RETENTION)?;
    let from = &from.frozen();
    let mut control = Control::require(from)?;
    for name in [SETTINGS, Keyring::FILE] {
        if let Some(bytes) = from.read(name)? {
            to.replace(name, |file| file.write_at(0, &bytes))?;
        }
    }

    let (clog_files, page_files) = (clog_files(from)?, page_files(from)?);
    let (clog_numbers, mut numbers) = (clog_files.folder().numbers()?, page_files.folder().numbers()?);
    numbers.retain(|&number| Part(number).is_logged());
    let sizes = (clog_numbers.iter().map(|&number| clog_files.pages_on_disk(number)))
        .chain(numbers.iter().map(|&number| page_files.pages_on_disk(number)));
    let total = sizes.sum::<cohort_disk::Result<u64>>()? * page::SIZE as u64;
    let (mut done, mut newest) = (0, 0);
    let mut count = |batch: &[page::Page]| {
        newest = batch.iter().map(page::lsn).fold(newest, u64::max);
        done += size_of_val(batch) as u64;
        progress(Stage::Pages { done, total: total.max(done) });
    };
    for number in clog_numbers {
        clog_files.copy_file(number << Clog::FILE_BITS, &clog, &mut count)?;
    }
    let mut written = BTreeMap::new();
    for number in numbers {
        written.insert(number, page_files.copy_file(number << PAGE_BITS, &pages, &mut count)?);
    }

    progress(Stage::Wal);
    let (redo, segments) = (Lsn(control.redo.get()), control.segments(from)?);
    let end = segments.copy_until(&wal, redo, control.fixed_end())?;
    if end.0 <= control.checkpoint.get() {
        return Err(segments.damage(end).into());
    }
    (control.stopped_cleanly, control.log_end) = (0.into(), end.0.into());
    for (part, needed) in Survey::of(&control, &control.segments(to)?)?.checkpoint.sizes {
        let written = written.get(&part.0).copied().unwrap_or(0);
        if part.is_logged() && written < needed.into() {
            return Err(page_files.loss(part.page(written as u32).0).into());
        }
    }
    if Lsn(newest) > end {
        return Err(Error::Corrupt(format!("the WAL ends at {end}, and a page has the LSN {}", Lsn(newest))));
    }
    [&clog, &pages, &wal].into_iter().for_each(Folder::sync);
    control.write(to)?;
    Ok(Copied { page_bytes: done, redo, end })
}
