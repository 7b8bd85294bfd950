//! The checks that read files as they are on disk: of the WAL, of the clog, and of bare checksums.

use cohort_disk::{Folder, PageFolder, page};
use cohort_txn::{Clog, Result, Xid};
use cohort_wal::{Lsn, Reader};

use super::{Problem, Verifier, Watcher, without_place};
use crate::control::Control;
use crate::files::{PAGE_BITS, Part};
use crate::inspect::Record;
use crate::page::Page;

/// Reads every page of the chosen files in `folder`. `flaw` is given the key and contents of each intact one.
fn scan(
    folder: &Folder,
    (name, page_bits): (&str, u32),
    watcher: &mut dyn Watcher,
    is_chosen: impl Fn(u64) -> bool,
    flaw: impl Fn(u64, &Page) -> Option<String>,
) -> Result<()> {
    let (files, mut page) = (PageFolder::new(folder.child(name)?, page_bits), [0; page::SIZE]);
    for number in files.folder().numbers()?.into_iter().filter(|&number| is_chosen(number)) {
        for block in 0..files.pages_on_disk(number)?.min(1 << page_bits) {
            let key = number << page_bits | block;
            let found = files
                .read(key, &mut page)
                .map_or_else(|error| Some(without_place(&error)), |()| flaw(key, &page));
            if let Some(message) = found {
                watcher.problem(Problem::new(format!("{name}/{number}"), Some(block as u32), message));
            }
        }
    }
    Ok(())
}

/// What can still be checked in a folder that cannot be opened.
pub fn checksums(folder: &Folder, watcher: &mut dyn Watcher) -> Result<()> {
    scan(folder, ("clog", Clog::FILE_BITS), watcher, |_| true, |_, _| None)?;
    scan(folder, ("pages", PAGE_BITS), watcher, |number| Part(number).is_logged(), |_, _| None)
}

impl Verifier<'_> {
    /// Checks the clog, and the WAL from the redo point on.
    pub fn logs(&self) -> Result<()> {
        let (cluster, watcher) = (self.engine.cluster, &mut **self.watcher.borrow_mut());
        let (next, end) = (cluster.transactions.next_xid(), cluster.wal.reserved());
        let flaw = |key, page: &Page| {
            let lsn = Lsn(page::lsn(page));
            let odd =
                Clog::statuses(key, page).find(|&(xid, status)| status == 3 || status != 0 && xid >= next);
            match odd {
                Some((xid, 3)) => Some(format!("XID {} is both committed and aborted", xid.0)),
                Some((xid, _)) => Some(format!("XID {} has a status, and the next XID is {}", xid.0, next.0)),
                None => {
                    (lsn > end).then(|| format!("the page's LSN {lsn} lies past the end of the WAL, {end}"))
                }
            }
        };
        scan(&cluster.folder, ("clog", Clog::FILE_BITS), watcher, |_| true, flaw)?;
        // Rows lead to the other pages that are needed. Later transactions will need the last one.
        let clog = &cluster.transactions.clog;
        let last = clog.created().saturating_mul(Clog::XIDS_PER_PAGE).checked_sub(1);
        if let Some(Err(error)) = last.map(|xid| clog.is_committed(Xid(xid))) {
            self.clog_errors.borrow_mut().insert(error.to_string());
            watcher.problem(Problem::new("clog", None, error));
        }
        if let Err(error) = self.wal(watcher) {
            watcher.problem(Problem::new("wal", None, error));
        }
        Ok(())
    }

    fn wal(&self, watcher: &mut dyn Watcher) -> Result<()> {
        let cluster = self.engine.cluster;
        let mut reader =
            Reader::new(cluster.wal.segments(), Lsn(Control::require(&cluster.folder)?.redo.get()));
        while let Some((lsn, payload)) = reader.next_record()? {
            if let Err(error) = Record::parse(payload) {
                watcher.problem(Problem::new("wal", None, format_args!("the record at {lsn}: {error}")));
            }
        }
        let (end, flushed) = (reader.position(), cluster.wal.flushed());
        if end < flushed {
            watcher.problem(Problem::new(
                "wal",
                None,
                format_args!("the log ends at {end}, before {flushed}"),
            ));
        }
        Ok(())
    }
}
