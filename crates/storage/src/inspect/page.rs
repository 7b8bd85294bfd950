//! Pages as text.

use std::io::{self, Write};

use cohort_disk::page::{BODY_END, BODY_START, SIZE, lsn};
use cohort_disk::{Folder, PageFolder};
use cohort_txn::Clog;
use cohort_wal::Lsn;
use zerocopy::FromBytes;

use super::{Printed, preview};
use crate::btree::{split_branch, tid_of};
use crate::files::{PAGE_BITS, Part, clog_files, page_files};
use crate::heap::{SETTLED, UNIT};
use crate::page::{Flags, HEADER_SIZE, Page, PageKind, Slot, Slotted, Version, page_flaw};
use crate::{Tid, sequence};

pub(super) fn flag_names(flags: u8) -> String {
    let names = [
        (Flags::XMIN_COMMITTED, " xmin-committed"),
        (Flags::XMAX_COMMITTED, " xmax-committed"),
        (Flags::HEAP_ONLY, " heap-only"),
        (Flags::UPDATED, " updated"),
        (Flags::HOT, " hot"),
        (Flags::KEY_CHANGED, " key-changed"),
    ];
    names.into_iter().filter(|(flag, _)| flags & flag != 0).map(|(_, name)| name).collect()
}

/// Prints a page of `pages/`. One that fails its checksum is printed too, and then reported.
pub fn page(folder: &Folder, file: u64, block: u32, out: &mut impl Write) -> Printed {
    print(&page_files(folder)?, PAGE_BITS, (file, block), |_, page| describe_page(file, block, page, out))
}

/// Likewise for `clog/`.
pub fn clog_page(folder: &Folder, file: u64, block: u32, out: &mut impl Write) -> Printed {
    print(&clog_files(folder)?, Clog::FILE_BITS, (file, block), |key, page| {
        writeln!(out, "clog/{file} block {block}: clog page, LSN {}", Lsn(lsn(page)))?;
        let names = ["no status", "committed", "aborted", "committed and aborted"];
        let statuses =
            Clog::statuses(key, page).map(|(xid, status)| (xid.0, names[usize::from(status)].into()));
        print_runs("XID", statuses, out)
    })
}

fn print(
    files: &PageFolder,
    page_bits: u32,
    (file, block): (u64, u32),
    describe: impl FnOnce(u64, &Page) -> io::Result<()>,
) -> Printed {
    let path = files.folder().path().join(file.to_string());
    let pages = files.pages_on_disk(file)?;
    if files.existing_file(file)?.is_none() {
        return Err(format!("there is no file \"{}\"", path.display()).into());
    } else if u64::from(block) >= pages.min(1 << page_bits) {
        return Err(format!("there is no block {block} in \"{}\", which has {pages}", path.display()).into());
    }
    let (key, mut page) = (file << page_bits | u64::from(block), [0; SIZE]);
    let read = files.read_patiently(key, &mut page);
    describe(key, &page)?;
    Ok(read?)
}

/// Prints one line for each run of equal descriptions.
fn print_runs(
    what: &str,
    items: impl Iterator<Item = (u64, String)>,
    out: &mut impl Write,
) -> io::Result<()> {
    items.collect::<Vec<_>>().chunk_by(|a, b| a.1 == b.1).try_for_each(|run| match run {
        [(first, text), .., (last, _)] => writeln!(out, "  {what}s {first} to {last}: {text}"),
        _ => writeln!(out, "  {what} {}: {}", run[0].0, run[0].1),
    })
}

/// It takes any bytes.
pub fn describe_page(file: u64, block: u32, page: &Page, out: &mut impl Write) -> io::Result<()> {
    write!(out, "pages/{file} block {block}: ")?;
    if Part(file).is_space_map() {
        writeln!(out, "space map")?;
        let entries = &page[BODY_START..BODY_END];
        let describe = |&entry: &u8| {
            let settled = if entry & SETTLED == 0 { "" } else { ", settled" };
            format!("room for {} bytes{settled}", usize::from(entry & !SETTLED) * UNIT)
        };
        return print_runs(
            "block",
            (u64::from(block) * entries.len() as u64..).zip(entries.iter().map(describe)),
            out,
        );
    }
    let (lsn, count) = (Lsn(lsn(page)), page.count());
    if let Some(flaw) = page_flaw(page) {
        writeln!(out, "malformed, LSN {lsn}: {flaw}")?;
        let mut lines = (0..).step_by(16).zip(page.chunks(16)).filter(|(_, line)| *line != [0; 16]);
        return lines.try_for_each(|(offset, line)| writeln!(out, "  {offset:>4}: {}", preview(line)));
    }
    let Some(kind) = PageKind::of(page) else { return writeln!(out, "never used") };
    write!(out, "{}, LSN {lsn}, ", kind.name())?;
    let free = page.free_space();
    match kind {
        PageKind::Heap => writeln!(out, "{count} slots, {free} bytes free, prune hint {}", Lsn(page.extra())),
        PageKind::Node => writeln!(out, "level {}, {count} entries, {free} bytes free", page.level()),
        PageKind::FreeList if page.extra() == 0 => writeln!(out, "the list ends here"),
        PageKind::FreeList => writeln!(out, "next free block {}", page.extra()),
        PageKind::Sequence => {
            let sequence::Item { last, is_called, range_end, left } =
                FromBytes::read_from_bytes(page.item(0)).expect("the page has no flaw");
            let used = if is_called == 0 { "not yet handed out" } else { "handed out" };
            return writeln!(out, "value {last} ({used}), logged up to {range_end}, {left} left");
        }
    }?;
    (0..count).try_for_each(|slot| {
        let text = if kind == PageKind::Heap { heap_slot(page, slot) } else { node_entry(page, slot) };
        writeln!(out, "  {slot:>3}: {text}")
    })
}

fn heap_slot(page: &Page, slot: usize) -> String {
    match page.slot(slot) {
        Slot::Unused => "unused".into(),
        Slot::Dead => "dead".into(),
        Slot::Redirect(target) => format!("redirect to {target}"),
        Slot::Item => {
            let version @ Version { xmin, xmax, cmin, cmax, flags, .. } = Version::at(page, slot);
            let Tid { page: block, slot: next } = version.next();
            let end = if *xmax == 0 { String::new() } else { format!(" xmax {xmax}/{cmax}") };
            let next =
                if version.has(Flags::UPDATED) { format!(" next ({block},{next})") } else { String::new() };
            let data = preview(&page.item(slot)[HEADER_SIZE..]);
            format!("xmin {xmin}/{cmin}{end}{next}{}, {data}", flag_names(*flags))
        }
    }
}

fn node_entry(page: &Page, slot: usize) -> String {
    let entry = page.item(slot);
    if page.level() == 0 {
        let (key, tid) = (&entry[..entry.len() - Tid::ENCODED_SIZE], tid_of(entry));
        return format!("row ({},{}), key {}", tid.page, tid.slot, preview(key));
    }
    match split_branch(entry) {
        (_, child) if slot == 0 => format!("child {child}"),
        (separator, child) => format!("child {child}, from {}", preview(separator)),
    }
}
