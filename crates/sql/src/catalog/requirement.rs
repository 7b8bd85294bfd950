//! The privileges that a plan needs for one mention of a relation.
//!
//! ```text
//! UPDATE v SET a = 1 WHERE b = 2       v      the current role    UPDATE (a), SELECT (b)
//!                                      └─ t   the view's owner    UPDATE (a), SELECT (all that v reads)
//! ```
//!
//! The binder collects them whatever the role. They are checked when the plan starts to run, once for
//! each state of the catalog: see [`super::Dependencies::authorize`].

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use cohort_wire::Result;

use super::{Actor, Oid, Rights, SessionCatalog, Table, permission_denied};

#[derive(Debug)]
pub struct Requirement {
    table: Rc<Table>,
    /// The owner of the view that makes the mention. Otherwise it is the current role that needs them.
    role: Option<Oid>,
    rights: Cell<Rights>,
    /// For a statement's target, the view that it is written through. That view's rights are then its own.
    through: OnceCell<Rc<Self>>,
    /// The positions of the columns that each right is used on.
    columns: RefCell<BTreeSet<(Rights, usize)>>,
}

impl Requirement {
    /// Stands for a system column, which takes a privilege on the whole table.
    pub const SYSTEM_COLUMN: usize = usize::MAX;

    pub(super) fn new(table: Rc<Table>, role: Option<Oid>, rights: Rights) -> Self {
        Self { table, role, rights: Cell::new(rights), through: OnceCell::new(), columns: RefCell::default() }
    }

    pub fn add(&self, right: Rights, columns: impl IntoIterator<Item = usize>) {
        self.rights.set(self.rights.get() | right);
        self.columns.borrow_mut().extend(columns.into_iter().map(|column| (right, column)));
    }

    /// The positions of the columns that a query sees.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.table.live_columns().map(|(position, _)| position)
    }

    pub fn write_through(&self, view: &Rc<Self>) {
        _ = self.through.set(Rc::clone(view));
    }

    fn rights(&self) -> Rights {
        self.through.get().map_or(self.rights.get(), |view| view.rights())
    }

    pub(super) fn check(&self, names: &SessionCatalog) -> Result<()> {
        let catalog = names.current();
        let Some(object) = catalog.get(self.table.oid) else { return Ok(()) };
        let actor = Actor::new(&catalog, names.database(), self.role.unwrap_or(names.role()), None);
        let columns = self.columns.borrow();
        let is_held = |(right, ..): (Rights, char, &str)| {
            let used = columns.range((right, 0)..=(right, usize::MAX));
            actor.has_on_columns(object, right, used.map(|&(_, column)| column))
        };
        if actor.superuser || self.rights().each().all(is_held) {
            Ok(())
        } else {
            Err(permission_denied(object))
        }
    }
}
