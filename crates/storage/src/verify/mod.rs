//! Looking for damage, in an engine that nobody else is using.
//!
//! The engine does not know what a file is for, so the SQL layer leads. It names the files, has each
//! table's live rows read to it, and says which entries they should have:
//!
//! ```text
//! heap ──▶ live rows ──▶ keys, sorted ──▶ IndexCheck::expect ◀── the leaves, in order ◀── B-tree
//! ```
//!
//! So each page is read once, but for the heap pages behind entries that no live row claims. Nothing
//! here trusts a page or writes one. A problem is reported and stepped over, and what merely follows
//! from it, such as the entries that point into an unreadable page, is not reported again.

mod heap;
mod index;
mod logs;
mod tree;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::{self, Display};

use cohort_txn::Result;
pub use heap::LiveRow;
pub(crate) use heap::read_value;
pub use index::IndexCheck;
pub use logs::checksums;

use crate::files::{PageKey, Part};
pub use crate::page::page_flaw;
use crate::page::{Page, PageKind};
use crate::{Engine, FileId, Sequence, Tid};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The table, index or sequence, if it is known.
    pub object: Option<String>,
    /// The path within the data folder. Empty if the message has it.
    pub file: String,
    pub block: Option<u32>,
    pub message: String,
}

impl Problem {
    pub fn new(file: impl Into<String>, block: Option<u32>, message: impl Display) -> Self {
        Self { object: None, file: file.into(), block, message: message.to_string() }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = (!self.file.is_empty()).then(|| self.file.clone());
        let place = [self.object.clone(), file, self.block.map(|block| format!("block {block}"))];
        match place.into_iter().flatten().collect::<Vec<_>>().join(", ").as_str() {
            "" => f.write_str(&self.message),
            place => write!(f, "{place}: {}", self.message),
        }
    }
}

/// What an error says about a page, for a problem that names the page itself.
fn without_place(error: &impl Display) -> String {
    let text = error.to_string();
    match text.strip_prefix("invalid page in block ").and_then(|rest| rest.rsplit_once("\": ")) {
        Some((_, reason)) => format!("invalid page: {reason}"),
        None => text,
    }
}

/// Whoever wants to hear of a check as it goes.
pub trait Watcher {
    fn problem(&mut self, problem: Problem);

    /// Something that is worth knowing, but is no damage.
    fn note(&mut self, _text: &str) {}

    /// In pages.
    fn progress(&mut self, _done: u64, _total: u64) {}
}

impl Watcher for Vec<Problem> {
    fn problem(&mut self, problem: Problem) {
        self.push(problem);
    }
}

pub struct Verifier<'a> {
    engine: &'a Engine,
    watcher: RefCell<&'a mut dyn Watcher>,
    names: RefCell<HashMap<FileId, String>>,
    /// The files that nobody has gone through yet.
    unread: RefCell<BTreeSet<u64>>,
    /// What the clog has answered instead of a status. Each is reported once.
    clog_errors: RefCell<HashSet<String>>,
    done: Cell<u64>,
    total: u64,
}

impl<'a> Verifier<'a> {
    pub fn new(engine: &'a Engine, watcher: &'a mut dyn Watcher) -> Result<Self> {
        let mut unread = BTreeSet::from_iter(engine.cluster.pool.files.folder().numbers()?);
        unread.extend(engine.cluster.files.sizes().into_iter().map(|(part, _)| part.0));
        Ok(Self {
            engine,
            watcher: RefCell::new(watcher),
            names: RefCell::default(),
            total: unread.iter().map(|&part| u64::from(engine.pages(Part(part)))).sum(),
            unread: RefCell::new(unread),
            clog_errors: RefCell::default(),
            done: Cell::new(0),
        })
    }

    /// Says what a file holds, and whether that should survive a crash.
    pub fn claim(&self, file: FileId, name: String, is_logged: bool) {
        let other = self.names.borrow_mut().insert(file, name);
        if let Some(other) = other {
            self.report(file, None, format_args!("the file belongs to {other} too"));
        }
        if file.main().is_logged() != is_logged {
            self.report(file, None, "the file's name and the catalog disagree on whether it is logged");
        }
        self.check_oid(file, file.0 >> 1);
    }

    /// Reports, under `file`, an OID that the allocator would hand out again.
    pub fn check_oid(&self, file: FileId, oid: u32) {
        if u64::from(oid) >= self.engine.cluster.oids.next() {
            self.report(file, None, format_args!("the OID {oid} has not been handed out yet"));
        }
    }

    /// Reports a problem with a file, or with one of its rows.
    pub fn report(&self, file: FileId, row: Option<Tid>, message: impl Display) {
        match row {
            Some(tid) => self.report_slot(file.main().page(tid.page), tid.slot.into(), message),
            None => self.report_in(file.main(), None, message),
        }
    }

    fn report_in(&self, part: Part, block: Option<u32>, message: impl Display) {
        let object = self.names.borrow().get(&part.file()).cloned();
        let problem = Problem { object, ..Problem::new(format!("pages/{}", part.0), block, message) };
        self.watcher.borrow_mut().problem(problem);
    }

    fn report_page(&self, key: PageKey, message: impl Display) {
        self.report_in(key.part(), Some(key.number()), message);
    }

    fn report_slot(&self, key: PageKey, slot: usize, message: impl Display) {
        self.report_page(key, format_args!("slot {slot}: {message}"));
    }

    /// Whether there are tables, indexes or sequences that nobody has gone through yet.
    pub fn has_unread_rows(&self) -> bool {
        self.unread.borrow().iter().any(|&part| !Part(part).is_space_map())
    }

    /// Starts on a file, and returns how many pages it has.
    fn begin(&self, part: Part) -> u32 {
        self.unread.borrow_mut().remove(&part.0);
        self.engine.pages(part)
    }

    /// A copy of a page that was never used or is of one of these `kinds`, and safe to read.
    fn fetch(&self, key: PageKey, kinds: &[PageKind]) -> Result<Page, String> {
        let page = *self.engine.read(key).map_err(|error| without_place(&error))?;
        match (page_flaw(&page), PageKind::of(&page)) {
            (Some(flaw), _) => Err(flaw),
            (_, Some(kind)) if !kinds.contains(&kind) => {
                Err(format!("a {} does not belong here", kind.name()))
            }
            _ => Ok(page),
        }
    }

    /// Like [`Self::fetch`], for the one time that a page is counted and its problems are reported.
    fn visit(&self, key: PageKey, kinds: &[PageKind]) -> Option<Page> {
        self.done.set(self.done.get() + 1);
        self.watcher.borrow_mut().progress(self.done.get().min(self.total), self.total);
        self.fetch(key, kinds).inspect_err(|flaw| self.report_page(key, flaw)).ok()
    }

    pub fn sequence(&self, sequence: Sequence) {
        let part = sequence.0.main();
        for number in 0..self.begin(part) {
            self.visit(part.page(number), if number == 0 { &[PageKind::Sequence] } else { &[] });
        }
    }

    /// Goes through the files that are left: space maps, and those that the catalog does not name.
    pub fn finish(self) -> Result<()> {
        let (files, prepared) = (&self.engine.cluster.pool.files, self.engine.cluster.prepared_files());
        for part in self.unread.take().into_iter().map(Part) {
            if part.is_space_map() {
                for key in (0..files.pages_on_disk(part.0)?).map(|number| part.page(number as u32)) {
                    if let Err(error) = self.engine.read(key) {
                        self.report_page(key, without_place(&error));
                    }
                }
                continue;
            }
            if !self.names.borrow().contains_key(&part.file()) && !prepared.contains(&part.file()) {
                let note = format!("pages/{} belongs to nothing, and the next start removes it", part.0);
                self.watcher.borrow_mut().note(&note);
            }
            for number in 0..self.engine.pages(part) {
                self.visit(part.page(number), &PageKind::ALL);
            }
        }
        Ok(())
    }
}
