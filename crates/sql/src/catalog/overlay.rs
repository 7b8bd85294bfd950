//! The catalog as one session sees it: what is committed, with its transaction's own DDL on top.
//!
//! A transaction that has run no DDL reads the backend's catalog directly. Its first change makes a
//! private copy, the overlay. Locks keep other transactions off the objects that it has changed, so
//! their commits can be applied to the overlay in turn. A savepoint is a pointer to the overlay of
//! the moment.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cohort_storage::{LockMode, Txn};
use cohort_wire::{Result, error};
use imbl::OrdMap;

use super::names::SearchPath;
use super::{Catalog, CatalogCache, Object, Oid, TableKind, past, store};

/// The version of an overlay that shows the past, and so takes in no commits.
const FROZEN: u64 = u64::MAX;

pub struct SessionCatalog {
    cache: Rc<CatalogCache>,
    pub(super) path: RefCell<SearchPath>,
    path_stamp: Cell<u64>,
    used_temporary: Cell<bool>,
    overlay: RefCell<Option<Rc<Overlay>>>,
    /// The overlay at each savepoint, by its depth. Depths ascend.
    savepoints: RefCell<Vec<(usize, Option<Rc<Overlay>>)>>,
    past: RefCell<Option<Box<Past>>>,
}

/// What the transaction's snapshot sees, once that has been asked for.
struct Past {
    committed: Rc<Catalog>,
    /// With the changes of the overlay that has this stamp.
    with_changes: Option<(u64, Rc<Catalog>)>,
}

#[derive(Clone)]
struct Overlay {
    catalog: Rc<Catalog>,
    /// The version of the committed catalog that lies under the changes.
    version: u64,
    /// What this transaction has made of each object that it touched.
    changes: OrdMap<Oid, Option<Object>>,
}

impl SessionCatalog {
    pub fn new(cache: Rc<CatalogCache>, database: Oid, role: Oid) -> Self {
        let path =
            SearchPath { database, role, names: ["$user".into(), "public".into()].into(), temporary: None };
        Self {
            path_stamp: Cell::new(cache.path_stamp(&path)),
            path: RefCell::new(path),
            cache,
            used_temporary: Cell::new(false),
            overlay: RefCell::default(),
            savepoints: RefCell::default(),
            past: RefCell::default(),
        }
    }

    pub fn database(&self) -> Oid {
        self.path.borrow().database
    }

    pub fn role(&self) -> Oid {
        self.path.borrow().role
    }

    pub fn set_role(&self, role: Oid) {
        let mut path = self.path.borrow_mut();
        path.role = role;
        self.path_stamp.set(self.cache.path_stamp(&path));
    }

    /// Runs `work` with names leading to the objects of another database.
    pub fn within_database<T>(&self, database: Oid, work: impl FnOnce() -> T) -> T {
        let enter = |database| {
            let mut path = self.path.borrow_mut();
            let before = std::mem::replace(&mut path.database, database);
            self.path_stamp.set(self.cache.path_stamp(&path));
            before
        };
        let own = enter(database);
        let result = work();
        enter(own);
        result
    }

    /// Takes the schema names of the `search_path` setting.
    pub fn set_search_path(&self, names: Rc<[String]>) {
        let mut path = self.path.borrow_mut();
        if path.names != names {
            path.names = names;
            self.path_stamp.set(self.cache.path_stamp(&path));
        }
    }

    /// The session's temporary schema, if it has one.
    pub fn temporary_schema(&self) -> Option<Oid> {
        self.path.borrow().temporary.filter(|&oid| self.current().get(oid).is_some())
    }

    /// Whether a relation of this kind in this schema is a temporary one of another session.
    pub fn is_others(&self, kind: TableKind, schema: Oid) -> bool {
        kind == TableKind::Temporary && self.temporary_schema() != Some(schema)
    }

    pub fn check_not_others(&self, kind: TableKind, schema: Oid) -> Result<()> {
        if self.is_others(kind, schema) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot access temporary tables of other sessions"));
        }
        Ok(())
    }

    /// Makes `pg_temp` mean this schema.
    pub fn set_temporary_schema(&self, schema: Oid) {
        let mut path = self.path.borrow_mut();
        path.temporary = Some(schema);
        self.path_stamp.set(self.cache.path_stamp(&path));
    }

    /// Whether the transaction has opened, created or changed a temporary relation.
    #[inline]
    pub fn has_used_temporary(&self) -> bool {
        self.used_temporary.get()
    }

    #[inline]
    pub fn note_use(&self, kind: TableKind) {
        if kind == TableKind::Temporary {
            self.used_temporary.set(true);
        }
    }

    pub(super) fn note_object(&self, object: &Object) {
        match object {
            Object::Table(table) => self.note_use(table.kind),
            Object::Sequence(sequence) => self.note_use(sequence.kind),
            _ => {}
        }
    }

    /// The catalog as of the last refresh.
    pub fn current(&self) -> Rc<Catalog> {
        self.overlay.borrow().as_ref().map_or_else(|| self.cache.current(), |own| Rc::clone(&own.catalog))
    }

    /// Runs `describe` with the catalog that the system relations list as the current one. It must
    /// change nothing and read no file, since the objects may be gone.
    pub fn as_listed<T>(&self, txn: &Txn, describe: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(catalog) = self.listed(txn)? else { return describe() };
        let frozen = Overlay { catalog, version: FROZEN, changes: OrdMap::new() };
        let own = self.overlay.replace(Some(Rc::new(frozen)));
        let result = describe();
        self.overlay.replace(own);
        result
    }

    /// `None` if it is the current one.
    fn listed(&self, txn: &Txn) -> Result<Option<Rc<Catalog>>> {
        let own = self.overlay.borrow().clone();
        if own.as_ref().is_some_and(|own| own.version == FROZEN) {
            return Ok(None);
        }
        if self.past.borrow().is_none()
            && let Some(snapshot) = txn.past_catalog_snapshot()
        {
            let committed = past::load(txn, &snapshot, &self.cache.current())?;
            self.past.replace(Some(Box::new(Past { committed, with_changes: None })));
        }
        let mut past = self.past.borrow_mut();
        let Some(Past { committed, with_changes }) = past.as_deref_mut() else { return Ok(None) };
        let Some(own) = own else { return Ok(Some(Rc::clone(committed))) };
        with_changes.take_if(|(stamp, _)| *stamp != own.catalog.stamp());
        let (_, catalog) = with_changes.get_or_insert_with(|| {
            let laid = past::with_changes(committed, &self.cache.current(), &own.changes);
            (own.catalog.stamp(), laid.unwrap_or_else(|| Rc::clone(&own.catalog)))
        });
        Ok(Some(Rc::clone(catalog)))
    }

    /// Whether the transaction has run DDL.
    #[inline]
    pub fn has_own_changes(&self) -> bool {
        self.overlay.borrow().is_some()
    }

    /// While this stays the same, every name means what it did.
    #[inline]
    pub fn stamp(&self) -> (u64, u64) {
        let overlay = self.overlay.borrow();
        (
            overlay.as_ref().map_or_else(|| self.cache.stamp(), |own| own.catalog.stamp()),
            self.path_stamp.get(),
        )
    }

    /// Takes in what other transactions have committed. When there is nothing, it is one atomic load.
    #[inline]
    pub fn refresh(&self, txn: &Txn) -> Result<()> {
        self.cache.catch_up(txn)?;
        if let Some(overlay) = &mut *self.overlay.borrow_mut()
            && overlay.version != self.cache.version()
            && overlay.version != FROZEN
        {
            Rc::make_mut(overlay).catch_up(&self.cache, txn);
        }
        Ok(())
    }

    /// Creates or redefines an object, which the caller has locked. No role that it names can be dropped meanwhile.
    pub fn put(&self, txn: &Txn, object: Object) -> Result<()> {
        let named = self.current().get(object.oid()).map(Object::roles).unwrap_or_default();
        for role in object.roles().into_iter().filter(|role| named.binary_search(role).is_err()) {
            if self.open_oid(txn, role, LockMode::AccessShare)?.is_none() {
                return Err(error!(UNDEFINED_OBJECT, "role {role} was concurrently dropped"));
            }
        }
        self.note_object(&object);
        self.change(txn, object.oid(), Some(object))
    }

    /// Removes an object, which the caller has locked. Its file goes at commit.
    pub fn remove(&self, txn: &Txn, object: &Object) -> Result<()> {
        if let Some(file) = object.file() {
            txn.drop_file(file);
        }
        self.change(txn, object.oid(), None)
    }

    /// Removes an object, and leaves its file to the caller.
    pub fn forget(&self, txn: &Txn, oid: Oid) -> Result<()> {
        self.change(txn, oid, None)
    }

    fn change(&self, txn: &Txn, oid: Oid, object: Option<Object>) -> Result<()> {
        let catalog = self.current();
        let stale = catalog.get(oid).map(|old| catalog.stale_comments(old, object.as_ref()));
        // Held any longer, it would have to be copied below.
        drop(catalog);
        stale.into_iter().flatten().try_for_each(|comment| self.change(txn, comment, None))?;
        store::write(txn, oid, object.as_ref())?;
        let mut overlay = self.overlay.borrow_mut();
        let overlay = Rc::make_mut(overlay.get_or_insert_with(|| {
            Rc::new(Overlay {
                catalog: self.cache.current(),
                version: self.cache.version(),
                changes: OrdMap::new(),
            })
        }));
        Rc::make_mut(&mut overlay.catalog).set(oid, object.clone());
        overlay.changes.insert(oid, object);
        Ok(())
    }

    pub fn savepoint(&self, depth: usize) {
        self.savepoints.borrow_mut().push((depth, self.overlay.borrow().clone()));
    }

    /// Undoes the DDL since the savepoint, and keeps the savepoint.
    pub fn rollback_to(&self, depth: usize) {
        self.release(depth + 1);
        if let Some((_, overlay)) = self.savepoints.borrow().last() {
            self.overlay.borrow_mut().clone_from(overlay);
        }
    }

    /// Forgets the savepoint and deeper ones.
    pub fn release(&self, depth: usize) {
        let mut savepoints = self.savepoints.borrow_mut();
        while savepoints.pop_if(|(other, _)| *other >= depth).is_some() {}
    }

    /// Follows a commit or an abort. Committed changes come back by way of the next refresh.
    #[inline]
    pub fn end_transaction(&self) {
        self.overlay.take();
        self.past.take();
        self.used_temporary.set(false);
        self.savepoints.borrow_mut().clear();
    }
}

impl Overlay {
    #[cold]
    fn catch_up(&mut self, cache: &CatalogCache, txn: &Txn) {
        let committed = cache.current();
        // The list may run ahead of the cache. Those objects are then copied again the next time.
        if let (_, Some(changed)) = txn.engine().catalog_changes(self.version) {
            for oid in changed.into_iter().filter(|oid| !self.changes.contains_key(oid)) {
                Rc::make_mut(&mut self.catalog).set(oid, committed.get(oid).cloned());
            }
        } else {
            self.catalog = committed;
            for (&oid, object) in &self.changes {
                Rc::make_mut(&mut self.catalog).set(oid, object.clone());
            }
        }
        self.version = cache.version();
    }
}
