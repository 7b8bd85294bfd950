//! WAL records as text.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::Write;

use cohort_disk::Folder;
use cohort_lock::SavedLock;
use cohort_txn::{DurableCounter, Result};
use cohort_wal::Lsn;
use cohort_wal::record::{Fields, HEADER, Kind, malformed};

use super::page::flag_names;
use super::{Printed, preview};
use crate::checkpoint::CheckpointRecord;
use crate::control::Control;
use crate::files::{Part, read_extent};
use crate::page::{Change, Flags, PageKind};
use crate::txn::PrepareRecord;

/// Which records to show. A record's LSN is that of its end.
#[derive(Clone, Copy, Default)]
pub struct Filter {
    /// Those after this, or after the redo point. Before that point it must be a record's LSN.
    pub from: Option<Lsn>,
    /// Those up to this.
    pub to: Option<Lsn>,
    pub xid: Option<u64>,
    /// The number of a file in `pages/`.
    pub file: Option<u64>,
}

/// A decoded record.
pub struct Record<'a> {
    kind: Kind,
    xids: Vec<u64>,
    files: Vec<u64>,
    /// What a record that changes no page says.
    text: String,
    changes: Vec<(u64, u32, Change<'a>)>,
}

impl<'a> Record<'a> {
    /// It takes any bytes.
    pub fn parse(payload: &'a [u8]) -> Result<Self> {
        let (kind, mut fields) = Fields::parse(payload)?;
        let mut record =
            Self { kind, xids: Vec::new(), files: Vec::new(), text: String::new(), changes: Vec::new() };
        record.text = record.read(&mut fields)?;
        if fields.is_empty() { Ok(record) } else { Err(malformed().into()) }
    }

    fn xid(&mut self, fields: &mut Fields<'_>) -> Result<u64> {
        Ok(fields.int().inspect(|&xid| self.xids.push(xid))?)
    }

    fn sizes(&mut self, sizes: &[(Part, u32)]) -> String {
        self.files.extend(sizes.iter().map(|(part, _)| part.0));
        let line = |(part, pages): &(Part, u32)| format!("\n    pages/{} has {pages} blocks", part.0);
        sizes.iter().map(line).collect()
    }

    fn read(&mut self, fields: &mut Fields<'a>) -> Result<String> {
        Ok(match self.kind {
            Kind::Commit => {
                let xids = until_end(fields, |fields| Ok(self.xid(fields)?.to_string()))?;
                format!("xid {}", xids.join(", "))
            }
            Kind::CounterLimit => {
                let counter = if fields.int::<u8>()? == DurableCounter::XIDS { "XIDs" } else { "OIDs" };
                format!("{counter} below {} may be in use", fields.int::<u64>()?)
            }
            Kind::Pages => until_end(fields, |fields| self.read_page(fields)).map(|_| String::new())?,
            Kind::Truncate => self.sizes(&until_end(fields, read_extent)?),
            Kind::Checkpoint => {
                let CheckpointRecord { sizes, prepared } = CheckpointRecord::decode(fields)?;
                self.xids.extend(prepared.iter().map(|record| record.xid.0));
                let sizes = self.sizes(&sizes);
                format!("with prepared xids {:?}{sizes}", self.xids)
            }
            Kind::Message => {
                let (xid, prefix) = (self.xid(fields)?, fields.bytes()?.escape_ascii());
                format!("xid {xid}, prefix \"{prefix}\", {}", preview(fields.bytes()?))
            }
            Kind::Prepare => {
                let PrepareRecord { xid, gid, database, effects, locks, .. } = PrepareRecord::decode(fields)?;
                self.xids.push(xid.0);
                let (xid, gid, effects, locks) = (xid.0, gid.escape_ascii(), effects.len(), locks.len());
                format!("xid {xid} as \"{gid}\" in database {database}, {effects} effects, {locks} locks")
            }
            Kind::PreparedLock => {
                format!("xid {}, {} locks", self.xid(fields)?, SavedLock::decode_all(fields)?.len())
            }
            Kind::AbortPrepared => format!("xid {}", self.xid(fields)?),
        })
    }

    fn read_page(&mut self, fields: &mut Fields<'a>) -> Result<()> {
        let (_, (Part(file), block)): (u8, _) = (fields.int()?, read_extent(fields)?);
        self.files.push(file);
        while let Some(change) = Change::decode(fields)? {
            if let Change::InsertRow { stamp, .. }
            | Change::EndRow { stamp, .. }
            | Change::UpdateRow { stamp, .. } = change
            {
                self.xids.push(stamp.xid.0);
            }
            self.changes.push((file, block, change));
        }
        Ok(())
    }
}

fn until_end<'a, T>(
    fields: &mut Fields<'a>,
    mut read: impl FnMut(&mut Fields<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    std::iter::from_fn(|| (!fields.is_empty()).then(|| read(fields))).collect()
}

/// A change's name, and its details.
fn describe(change: &Change<'_>) -> (&'static str, String) {
    match *change {
        Change::Init { kind, level } => {
            let name =
                PageKind::ALL.into_iter().find(|&known| known as u8 == kind).map_or("?", PageKind::name);
            ("Init", format!("{name}, level {level}"))
        }
        Change::SetNextFree(next) => ("SetNextFree", format!("block {next}")),
        Change::InsertRow { slot, stamp, data } => {
            ("InsertRow", format!("slot {slot}, xid {}, {}", stamp.xid.0, preview(data)))
        }
        Change::EndRow { slot, stamp, flags, next } => {
            let is_update = flags & Flags::UPDATED != 0;
            let next = if is_update { format!(" next ({},{})", next.page, next.slot) } else { String::new() };
            ("EndRow", format!("slot {slot}, xid {}{next}{}", stamp.xid.0, flag_names(flags)))
        }
        Change::UpdateRow { slot, new_slot, stamp, flags, prefix, suffix, middle } => {
            let (xid, flags, middle) = (stamp.xid.0, flag_names(flags), preview(middle));
            (
                "UpdateRow",
                format!(
                    "slot {slot} to {new_slot}, xid {xid}{flags}, keeps {prefix} + {suffix} around {middle}"
                ),
            )
        }
        Change::ClearXmin(slots) => ("ClearXmin", format!("slots {slots:?}")),
        Change::ClearXmax(slots) => ("ClearXmax", format!("slots {slots:?}")),
        Change::FreeSlots(slots) => ("FreeSlots", format!("slots {slots:?}")),
        Change::KillSlots(slots) => ("KillSlots", format!("slots {slots:?}")),
        Change::Redirect { slot, target } => ("Redirect", format!("slot {slot} to {target}")),
        Change::Relink { slot, target } => ("Relink", format!("slot {slot} to {target}")),
        Change::InsertEntry { index, entry } => ("InsertEntry", format!("at {index}, {}", preview(entry))),
        Change::RemoveEntries { first, count } => ("RemoveEntries", format!("{count} from {first}")),
    }
}

/// One line, and one more for each change to a page.
impl Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:?} {}", self.kind, self.text).trim_end().replace(" \n", "\n"))?;
        self.changes.iter().try_for_each(|(file, block, change)| {
            let (name, details) = describe(change);
            write!(f, "\n    pages/{file} block {block}: {name} {details}")
        })
    }
}

/// Gives `each` the chosen records, with their LSNs and sizes.
fn for_each(
    folder: &Folder,
    filter: Filter,
    mut each: impl FnMut(Lsn, usize, &Record<'_>) -> Printed,
) -> Printed {
    let control = Control::require(folder)?;
    let (segments, redo) = (control.segments(folder)?, Lsn(control.redo.get()));
    let from = filter.from.unwrap_or(redo);
    let mut reader = control.reader(&segments, from.min(redo));
    if from < redo && !matches!(control.reader(&segments, from).next_record(), Ok(Some(_))) {
        return Err(format!("no record starts at {from}, or that part of the WAL has been recycled").into());
    }
    while let Some((lsn, payload)) = reader.next_record()? {
        if filter.to.is_some_and(|to| lsn > to) {
            return Ok(());
        }
        let record = Record::parse(payload).map_err(|error| format!("the record at {lsn}: {error}"))?;
        let has = |list: &[u64], wanted: Option<u64>| wanted.is_none_or(|wanted| list.contains(&wanted));
        if lsn > from && has(&record.xids, filter.xid) && has(&record.files, filter.file) {
            each(lsn, HEADER + payload.len(), &record)?;
        }
    }
    Ok(())
}

pub fn wal(folder: &Folder, filter: Filter, out: &mut impl Write) -> Printed {
    for_each(folder, filter, |lsn, size, record| Ok(writeln!(out, "{lsn} {size:>5} bytes  {record}")?))
}

/// Counts records and bytes by kind. Those that change pages go by their first change other than `Init`.
pub fn wal_summary(folder: &Folder, filter: Filter, out: &mut impl Write) -> Printed {
    let mut kinds = BTreeMap::<String, (usize, usize)>::new();
    let outcome = for_each(folder, filter, |_, size, record| {
        let change = record.changes.iter().find(|(.., change)| !matches!(change, Change::Init { .. }));
        let name = format!("{:?} {}", record.kind, change.map_or("", |(.., change)| describe(change).0));
        let (records, bytes) = kinds.entry(name).or_default();
        (*records, *bytes) = (*records + 1, *bytes + size);
        Ok(())
    });
    let total = kinds.values().fold((0, 0), |sum, kind| (sum.0 + kind.0, sum.1 + kind.1));
    let mut rows = Vec::from_iter(kinds);
    rows.sort_by_key(|(_, (_, bytes))| std::cmp::Reverse(*bytes));
    writeln!(out, "{:<22}{:>12}{:>14}{:>8}", "kind", "records", "bytes", "share")?;
    for (name, (records, bytes)) in rows.into_iter().chain([("total".into(), total)]) {
        let share = 100.0 * bytes as f64 / total.1.max(1) as f64;
        writeln!(out, "{name:<22}{records:>12}{bytes:>14}{share:>7.1}%")?;
    }
    outcome
}
