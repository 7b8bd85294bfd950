//! The files of a data folder, as text for people who study the engine.
//!
//! It needs no engine and takes no lock, so it works beside a server. It then shows what is on disk,
//! which for pages can be as old as the last checkpoint.

mod page;
mod wal;

use std::collections::HashMap;
use std::error::Error;
use std::io::Write;

use cohort_disk::Folder;
use cohort_disk::page::SIZE;
use cohort_txn::Clog;
pub use cohort_wal::Lsn;
pub use page::{clog_page, describe_page, page};
pub use wal::{Filter, Record, wal, wal_summary};

use crate::Heap;
use crate::control::Control;
use crate::files::{PAGE_BITS, Part, page_files};
use crate::page::{HEADER_SIZE, Page, PageKind, Slot, Slotted, Version, page_flaw};
use crate::verify::read_value;

/// The error is the folder's or the output's.
pub type Printed = Result<(), Box<dyn Error>>;

pub fn was_stopped_cleanly(folder: &Folder) -> cohort_txn::Result<bool> {
    Ok(Control::require(folder)?.stopped_cleanly != 0)
}

pub fn control(folder: &Folder, out: &mut impl Write) -> Printed {
    let control = Control::require(folder)?;
    let lsn = |value: u64| if value == 0 { "none".into() } else { Lsn(value).to_string() };
    let state = if control.stopped_cleanly == 0 { "running, crashed or a backup" } else { "stopped cleanly" };
    for (name, value) in [
        ("format version", control.version.to_string()),
        ("state", state.into()),
        ("WAL segment size", control.segment_size.to_string()),
        ("redo point", lsn(control.redo.get())),
        ("checkpoint record", lsn(control.checkpoint.get())),
        ("XIDs resume at", control.xid_limit.to_string()),
        ("OIDs resume at", control.oid_limit.to_string()),
        ("clog floor", control.xid_floor.to_string()),
        ("clog pages", control.clog_pages.to_string()),
        ("last crash", lsn(control.last_crash.get())),
        ("fixed end of WAL", lsn(control.log_end.get())),
    ] {
        writeln!(out, "{name:<19}{value}")?;
    }
    Ok(())
}

/// Lists the numbered files. `names` says what each [`FileId`](crate::FileId) holds.
pub fn files<S: std::hash::BuildHasher>(
    folder: &Folder,
    names: &HashMap<u32, String, S>,
    out: &mut impl Write,
) -> Printed {
    let segment_size = Control::require(folder)?.segments(folder)?.size();
    writeln!(out, "{:<18}{:>14}  holds", "file", "bytes")?;
    for name in ["pages", "clog", "wal"] {
        let child = folder.child(name)?;
        for number in child.numbers()? {
            let Some(file) = child.existing_file(&number.to_string())? else { continue };
            let range =
                |each: u64| [number, number.saturating_add(1)].map(|number| number.saturating_mul(each));
            let holds = match name {
                "pages" => {
                    let owner =
                        names.get(&Part(number).file().0).map_or("(not in the catalog on disk)", |name| name);
                    let fork = ["", ": space map", ": oversized values", ": space map of oversized values"];
                    format!("{owner}{}", fork[number as usize % fork.len()])
                }
                "clog" => {
                    let [first, end] = range(Clog::XIDS_PER_PAGE << Clog::FILE_BITS);
                    format!("XIDs {first} to {}", end - 1)
                }
                _ => {
                    let [first, end] = range(segment_size).map(Lsn);
                    format!("WAL from {first} to {end}")
                }
            };
            writeln!(out, "{:<18}{:>14}  {holds}", format!("{name}/{number}"), file.size()?)?;
        }
    }
    Ok(())
}

/// Gives `each` the bytes of every version on a heap's intact pages, whatever its fate, and a way to
/// load oversized values. Those that have no `xmax` come last.
pub fn versions(
    folder: &Folder,
    heap: Heap,
    mut each: impl FnMut(&[u8], &dyn Fn([u8; 12]) -> Result<Vec<u8>, String>),
) -> cohort_txn::Result<()> {
    let files = page_files(folder)?;
    let fetch = |part: Part, number: u32| {
        let mut page: Page = [0; SIZE];
        let is_intact = number < 1 << PAGE_BITS && files.read(part.page(number).0, &mut page).is_ok();
        (is_intact && PageKind::of(&page) == Some(PageKind::Heap) && page_flaw(&page).is_none())
            .then_some(page)
    };
    let fetch_values = |number| fetch(heap.0.values(), number).ok_or_else(String::new);
    let pages = files.pages_on_disk(heap.0.main().0)? as u32;
    for has_ended in [true, false] {
        for page in (0..pages).filter_map(|number| fetch(heap.0.main(), number)) {
            for slot in (0..page.count()).filter(|&slot| page.slot(slot) == Slot::Item) {
                if (Version::at(&page, slot).xmax != 0) == has_ended {
                    each(&page.item(slot)[HEADER_SIZE..], &|pointer| {
                        read_value(pointer, fetch_values, |_| true)
                    });
                }
            }
        }
    }
    Ok(())
}

/// The first of some bytes, in hexadecimal and as text.
fn preview(bytes: &[u8]) -> String {
    const SHOWN: usize = 24;
    let shown = &bytes[..bytes.len().min(SHOWN)];
    let hex = shown.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat();
    let printable = |&byte: &u8| if (b' '..=b'~').contains(&byte) { byte as char } else { '.' };
    let text: String = shown.iter().map(printable).collect();
    format!("{} bytes {hex}{} |{text}|", bytes.len(), if bytes.len() > SHOWN { ".." } else { "" })
}
