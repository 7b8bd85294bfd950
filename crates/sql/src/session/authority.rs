//! Who may run each kind of statement.
//!
//! The matches here have no catch-all arm, so a new statement does not compile until it says how it is
//! guarded. A right that depends on an object is checked where the object is locked, because the name
//! may lead to another one by then. Opening a relation takes a [`Demand`] for that reason.

use cohort_syntax::ast::{Ddl, StatementKind};
use cohort_wire::{Error, Result, error};

use super::Session;
use crate::catalog::{Demand, Rights, Role, predefined};

pub fn refusal(action: &str, detail: impl Into<String>) -> Error {
    error!(INSUFFICIENT_PRIVILEGE, "permission denied to {action}").with_detail(detail)
}

#[expect(clippy::match_same_arms, reason = "each arm says where its check is")]
impl Session {
    pub(super) fn authorize(&self, statement: &StatementKind) -> Result<()> {
        use StatementKind as Kind;
        match statement {
            Kind::Ddl(ddl) => self.catalog.refresh(&self.txn).and_then(|()| self.authorize_ddl(ddl)),
            Kind::Checkpoint => {
                self.catalog.refresh(&self.txn)?;
                let detail =
                    "Only roles with privileges of the \"pg_checkpoint\" role may execute this command.";
                let is_allowed = self.has_privileges_of(predefined::CHECKPOINT);
                is_allowed.then_some(()).ok_or_else(|| refusal("execute CHECKPOINT command", detail))
            }
            // When the plan starts to run.
            Kind::Query(_) | Kind::Insert(_) | Kind::Update(_) | Kind::Delete(_) => Ok(()),
            Kind::Execute { .. } | Kind::DeclareCursor(_) | Kind::Explain { .. } => Ok(()),
            // As each table is opened.
            Kind::Copy(_)
            | Kind::Lock { .. }
            | Kind::Truncate { .. }
            | Kind::Vacuum(_)
            | Kind::Analyze(_) => Ok(()),
            // For each setting, and for each prepared transaction.
            Kind::Transaction(_) => Ok(()),
            Kind::Set(_) | Kind::Show(_) => self.catalog.refresh(&self.txn),
            // These touch only the session's own state, or what is open to all.
            Kind::SetConstraints { .. }
            | Kind::Listen(_)
            | Kind::Unlisten(_)
            | Kind::Notify { .. }
            | Kind::Prepare { .. }
            | Kind::Deallocate(_)
            | Kind::Fetch { .. }
            | Kind::Close(_)
            | Kind::Discard(_) => Ok(()),
        }
    }

    fn authorize_ddl(&self, ddl: &Ddl) -> Result<()> {
        match ddl {
            Ddl::CreateSchema { .. } => {
                self.catalog.require_on(self.database_oid(), Demand::AnyOf(Rights::CREATE))
            }
            Ddl::CreateDatabase { .. } => self.require_create_db("create database"),
            Ddl::CreateRole { .. } if self.has_attribute(|role| role.create_role) => Ok(()),
            Ddl::CreateRole { .. } => {
                Err(refusal("create role", "Only roles with the CREATEROLE attribute may create roles."))
            }
            // As the schema is chosen.
            Ddl::CreateTable(_)
            | Ddl::CreateTableAs(_)
            | Ddl::CreateView(_)
            | Ddl::CreateSequence { .. }
            | Ddl::CreateEnum { .. } => Ok(()),
            // As the object or the role is opened.
            Ddl::CreateIndex(_)
            | Ddl::Alter { .. }
            | Ddl::AlterRole { .. }
            | Ddl::AlterSetting { .. }
            | Ddl::AlterDefaultPrivileges(_)
            | Ddl::Drop(_)
            | Ddl::DropOwned { .. }
            | Ddl::ReassignOwned { .. }
            | Ddl::Reindex { .. }
            | Ddl::Comment { .. } => Ok(()),
            // As the grantor is chosen.
            Ddl::Grant(_) | Ddl::GrantRole(_) => Ok(()),
        }
    }

    /// Attributes are never inherited. A superuser has them all.
    pub(crate) fn has_attribute(&self, attribute: impl Fn(&Role) -> bool) -> bool {
        self.catalog.current().role(self.current_role()).is_some_and(|role| role.superuser || attribute(role))
    }

    pub(crate) fn require_create_db(&self, action: &str) -> Result<()> {
        let is_allowed = self.has_attribute(|role| role.create_db);
        is_allowed
            .then_some(())
            .ok_or_else(|| error!(INSUFFICIENT_PRIVILEGE, "permission denied to {action}"))
    }
}
