//! A backend's copy of the committed catalog, which all its sessions share.
//!
//! Reading the store can suspend a session, and another may then refresh the same cache:
//!
//! ```text
//! A: changes since 7 -> version 8    reads ............................. 8 is not newer: drops them
//! B:                  changes since 7 -> version 9    reads    installs 9
//! ```
//!
//! So a refresh reads first, and then installs what it read in one step, unless it was overtaken.
//!
//! It notes the version before it takes its snapshot, so its rows are no older than that version. It
//! asks for the changed OIDs after, and a commit announces them both before and after it becomes
//! visible, so the refresh never takes in a part of a commit.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use cohort_storage::{Engine, Txn};
use cohort_wire::Result;

use super::names::SearchPath;
use super::state::next_stamp;
use super::{Catalog, store};
use crate::engine_error::OrSql;

/// Past this many different search paths, their stamps are forgotten and handed out anew.
const MAX_REMEMBERED_PATHS: usize = 1024;

pub struct CatalogCache {
    engine: &'static Engine,
    /// The engine's catalog version that `catalog` has caught up with, once it has been loaded.
    version: Cell<Option<u64>>,
    catalog: RefCell<Rc<Catalog>>,
    path_stamps: RefCell<HashMap<SearchPath, u64>>,
}

impl CatalogCache {
    pub fn new(engine: &'static Engine) -> Rc<Self> {
        let catalog = RefCell::new(Rc::new(Catalog::built_in()));
        Rc::new(Self { engine, version: Cell::new(None), catalog, path_stamps: RefCell::default() })
    }

    /// The catalog with every commit that has been announced.
    pub fn refresh(&self, txn: &Txn) -> Result<Rc<Catalog>> {
        self.catch_up(txn)?;
        Ok(self.current())
    }

    /// Fills a new cache with objects that were read some other way.
    pub fn preload(&self, objects: impl Iterator<Item = super::Object>) -> Rc<Catalog> {
        objects.for_each(|it| Rc::make_mut(&mut self.catalog.borrow_mut()).set(it.oid(), Some(it)));
        self.version.set(Some(self.engine.catalog_version()));
        self.current()
    }

    #[inline]
    pub(super) fn catch_up(&self, txn: &Txn) -> Result<()> {
        if self.version.get() == Some(self.engine.catalog_version()) { Ok(()) } else { self.load(txn) }
    }

    #[inline]
    pub(super) fn current(&self) -> Rc<Catalog> {
        Rc::clone(&self.catalog.borrow())
    }

    #[inline]
    pub(super) fn stamp(&self) -> u64 {
        self.catalog.borrow().stamp()
    }

    pub(super) fn version(&self) -> u64 {
        self.version.get().unwrap_or(0)
    }

    /// A number that sessions with equal search paths share, so that a plan can tell them at a glance.
    pub(super) fn path_stamp(&self, path: &SearchPath) -> u64 {
        let mut stamps = self.path_stamps.borrow_mut();
        if stamps.len() > MAX_REMEMBERED_PATHS {
            stamps.clear();
        }
        *stamps.entry(path.clone()).or_insert_with(next_stamp)
    }

    #[cold]
    fn load(&self, txn: &Txn) -> Result<()> {
        let version = self.engine.catalog_version();
        let snapshot = txn.catalog_snapshot().sql()?;
        let changed = self.version.get().and_then(|since| self.engine.catalog_changes(since).1);
        let complete = changed.is_none();
        let objects: Vec<_> = if let Some(mut oids) = changed {
            oids.sort_unstable();
            oids.dedup();
            oids.into_iter().map(|oid| Ok((oid, store::read(txn, &snapshot, oid)?))).collect::<Result<_>>()?
        } else {
            store::read_all(txn, &snapshot)?.into_iter().map(|object| (object.oid(), Some(object))).collect()
        };
        if self.version.get() < Some(version) {
            let mut shared = self.catalog.borrow_mut();
            if complete {
                *shared = Rc::new(Catalog::built_in());
            }
            let catalog = Rc::make_mut(&mut shared);
            for (oid, object) in objects {
                catalog.set(oid, object);
            }
            self.version.set(Some(version));
        }
        Ok(())
    }
}
