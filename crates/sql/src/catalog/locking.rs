//! Finding an object and locking it, and reserving a name for a new one.
//!
//! All these locks last until the transaction ends.

use std::rc::Rc;

use cohort_storage::{LockMode, LockTag, Scope, Txn};
use cohort_syntax::ast::QualifiedName;
use cohort_wire::{Result, error};

use super::names::undefined_relation;
use super::{Demand, Namespace, Object, Oid, Sequence, SessionCatalog, Table};
use crate::engine_error::OrSql;

impl SessionCatalog {
    /// Finds a table and locks it until the transaction ends.
    pub fn open_table(
        &self,
        txn: &Txn,
        name: &QualifiedName,
        mode: LockMode,
        demand: Demand,
    ) -> Result<Rc<Table>> {
        self.usable_table(name, self.open_relation(txn, name, mode, demand, true)?)
    }

    /// What has been found under `name`, if it is a table that the session can use.
    pub fn usable_table(&self, name: &QualifiedName, found: Option<Object>) -> Result<Rc<Table>> {
        match found {
            Some(Object::Table(table)) => self.check_not_others(table.kind, table.schema).map(|()| table),
            Some(other) => Err(error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", other.name())
                .with_detail("This operation is not supported for indexes.")),
            None => Err(undefined_relation(name)),
        }
    }

    /// Locks a relation until the transaction ends, and takes in any change to it.
    #[inline]
    pub fn lock(&self, txn: &Txn, oid: Oid, mode: LockMode) -> Result<()> {
        txn.lock(LockTag::Relation(oid), mode, Scope::Transaction, true).sql()?;
        self.refresh(txn)
    }

    /// Locks an object until the transaction ends, and gives its latest definition if it still exists.
    pub fn open_oid(&self, txn: &Txn, oid: Oid, mode: LockMode) -> Result<Option<Object>> {
        self.lock(txn, oid, mode)?;
        Ok(self.current().get(oid).cloned().inspect(|object| self.note_object(object)))
    }

    pub fn open_sequence(&self, txn: &Txn, oid: Oid, mode: LockMode) -> Result<Rc<Sequence>> {
        match self.open_oid(txn, oid, mode)? {
            Some(Object::Sequence(sequence)) => Ok(sequence),
            Some(other) => {
                let kind = if matches!(other, Object::Index(_)) { "indexes" } else { "tables" };
                Err(error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", other.name())
                    .with_detail(format!("This operation is not supported for {kind}.")))
            }
            None => Err(error!(INTERNAL_ERROR, "could not open relation with OID {oid}")),
        }
    }

    /// Finds and locks a relation. A role that does not meet the demand never joins the queue for the lock.
    ///
    /// Without `wait`, a lock that cannot be had at once is an error.
    pub fn open_relation(
        &self,
        txn: &Txn,
        name: &QualifiedName,
        mode: LockMode,
        demand: Demand,
        wait: bool,
    ) -> Result<Option<Object>> {
        self.refresh(txn)?;
        self.check_usage(name)?;
        self.lock_named(txn, name, mode, wait, |found| self.require(found, demand))
    }

    /// Like [`Self::open_relation`], but it waits, and it is an error if there is none.
    pub fn open_existing(
        &self,
        txn: &Txn,
        name: &QualifiedName,
        mode: LockMode,
        demand: Demand,
    ) -> Result<Object> {
        self.check_schema(name)?;
        self.open_relation(txn, name, mode, demand, true)?.ok_or_else(|| undefined_relation(name))
    }

    /// For an index, the lock is taken on its table.
    ///
    /// While the session waits for the lock, the relation may be dropped, and the name given to
    /// another. So the name is looked up again afterwards, until it leads to what was locked.
    pub(super) fn lock_named(
        &self,
        txn: &Txn,
        name: &QualifiedName,
        mode: LockMode,
        wait: bool,
        check: impl Fn(&Object) -> Result<()>,
    ) -> Result<Option<Object>> {
        let mut locked = None;
        loop {
            self.refresh(txn)?;
            let catalog = self.current();
            if let Some(dropped) = locked.filter(|&oid| catalog.get(oid).is_none()) {
                txn.unlock(LockTag::Relation(dropped), mode, Scope::Transaction);
            }
            let Some(found) = self.find_relation(&catalog, name)? else { return Ok(None) };
            check(found)?;
            let table = found.table_or_self();
            if locked == Some(table) {
                self.note_object(found);
                return Ok(Some(found.clone()));
            }
            if !txn.lock(LockTag::Relation(table), mode, Scope::Transaction, wait).sql()? {
                return Err(error!(LOCK_NOT_AVAILABLE, "could not obtain lock on relation \"{name}\""));
            }
            locked = Some(table);
        }
    }

    /// Locks what `find` gives, and asks again until it gives what has been locked.
    pub fn open_found(
        &self,
        txn: &Txn,
        mode: LockMode,
        demand: Demand,
        find: impl Fn() -> Result<Option<Object>>,
    ) -> Result<Option<Object>> {
        let mut locked = None;
        loop {
            let found = find()?;
            found.iter().try_for_each(|found| self.require(found, demand))?;
            let Some(oid) = found.as_ref().map(Object::oid).filter(|&oid| locked != Some(oid)) else {
                return Ok(found);
            };
            self.lock(txn, oid, mode)?;
            locked = Some(oid);
        }
    }

    /// Keeps a schema or a type from being dropped or renamed until the transaction ends.
    pub fn depend_on(&self, txn: &Txn, oid: Oid) -> Result<()> {
        let found = self.open_oid(txn, oid, LockMode::AccessShare)?;
        found
            .map(drop)
            .ok_or_else(|| error!(UNDEFINED_OBJECT, "object with OID {oid} was concurrently dropped"))
    }

    /// Reserves a name until the transaction ends, or returns false if an object has it. If another
    /// transaction has reserved it, this waits to see whether that one commits.
    pub fn claim_name(&self, txn: &Txn, namespace: Namespace, name: &str) -> Result<bool> {
        self.reserve(txn, namespace, name, true)
    }

    /// Without `wait`, a name that another transaction has reserved counts as taken.
    pub fn reserve(&self, txn: &Txn, namespace: Namespace, name: &str, wait: bool) -> Result<bool> {
        if let Namespace::Relations(schema) | Namespace::Types(schema) = namespace {
            self.depend_on(txn, schema)?;
        }
        let is_free = || self.refresh(txn).map(|()| self.current().find(namespace, name).is_none());
        if !is_free()? {
            return Ok(false);
        }
        let tag = LockTag::name(namespace.number(), name);
        if !txn.lock(tag, LockMode::Exclusive, Scope::Transaction, wait).sql()? {
            return Ok(false);
        }
        let free = is_free()?;
        if !free {
            txn.unlock(tag, LockMode::Exclusive, Scope::Transaction);
        }
        Ok(free)
    }
}
