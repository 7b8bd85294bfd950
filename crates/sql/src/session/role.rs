//! Who a session acts as.
//!
//! ```text
//! the role that logged in ─ SET SESSION AUTHORIZATION ─► session_user ─ SET ROLE ─► current_user
//! ```
//!
//! Both steps are settings, so they are transactional like any other. A setting holds a name, which may
//! pass to another role at any time. So the session notes the role that each name meant when it was set.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cohort_wire::{Result, error};

use super::{Session, refusal};
use crate::catalog::{Oid, Path, predefined};
use crate::settings::{Id, Lifetime, Name, Value as Setting};

/// The value of `role` that leaves the session user in charge.
const NO_ROLE: &str = "none";

pub(super) struct Identity {
    login: Oid,
    /// By setting and value.
    meanings: RefCell<BTreeMap<(Id, String), Oid>>,
}

impl Identity {
    pub fn new(login: Oid) -> Self {
        Self { login, meanings: RefCell::default() }
    }
}

impl Session {
    pub(crate) fn login_role(&self) -> Oid {
        self.identity.login
    }

    fn role_in(&self, id: Id) -> Option<Oid> {
        self.identity.meanings.borrow().get(&(id, self.settings.value(id).as_str().into())).copied()
    }

    /// The role that the settings make current.
    pub(super) fn chosen_role(&self) -> Oid {
        self.role_in(Id::Role).unwrap_or_else(|| self.session_role())
    }

    /// The role whose privileges apply.
    pub(crate) fn current_role(&self) -> Oid {
        self.catalog.role()
    }

    pub(crate) fn session_role(&self) -> Oid {
        self.role_in(Id::SessionAuthorization).unwrap_or(self.identity.login)
    }

    pub(crate) fn is_superuser(&self) -> bool {
        self.catalog.current().is_superuser(self.current_role())
    }

    pub(crate) fn has_privileges_of(&self, role: Oid) -> bool {
        self.catalog.current().reaches(self.database_oid(), self.current_role(), role, Path::Inherit)
    }

    /// Fails unless the session may cancel the queries of a session of `target`, or terminate it.
    pub(crate) fn check_signal(&self, target: Oid, terminate: bool) -> Result<()> {
        let (action, what) = if terminate {
            ("terminate process", "terminate processes")
        } else {
            ("cancel query", "cancel queries")
        };
        let detail = if self.is_superuser() {
            return Ok(());
        } else if self.catalog.current().role(target).is_none_or(|role| role.superuser) {
            format!(
                "Only roles with the SUPERUSER attribute may {what} of roles with the SUPERUSER attribute."
            )
        } else if self.has_privileges_of(target) || self.has_privileges_of(predefined::SIGNAL_BACKEND) {
            return Ok(());
        } else {
            let (whose, this) = if terminate {
                ("process is being terminated", "terminate this process")
            } else {
                ("query is being canceled", "cancel this query")
            };
            format!(
                "Only roles with privileges of the role whose {whose} or with privileges of the \
                 \"pg_signal_backend\" role may {this}."
            )
        };
        Err(refusal(action, detail))
    }

    fn role_name(&self, role: Oid) -> Result<String> {
        let name = self.catalog.current().role(role).map(|role| role.name.clone());
        name.ok_or_else(|| error!(UNDEFINED_OBJECT, "invalid role OID: {role}"))
    }

    pub(crate) fn session_user(&self) -> Result<String> {
        self.role_name(self.session_role())
    }

    pub(crate) fn current_user(&self) -> Result<String> {
        self.role_name(self.current_role())
    }

    /// Sets `role` or `session_authorization`, and the settings that follow from it.
    pub(super) fn switch_role(
        &self,
        id: Id,
        value: Setting,
        is_reset: bool,
        lifetime: Lifetime,
    ) -> Result<()> {
        self.catalog.refresh(&self.txn)?;
        let (catalog, name, login) = (self.catalog.current(), value.as_str(), self.identity.login);
        if id == Id::SessionAuthorization && is_reset && name == self.user {
            self.identity.meanings.borrow_mut().remove(&(id, name.into()));
        } else if (id, name) != (Id::Role, NO_ROLE) {
            let role = catalog.role_named(name).map(|role| role.oid);
            let role =
                role.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "role \"{name}\" does not exist"))?;
            let (is_allowed, what) = match id {
                Id::Role => {
                    (catalog.reaches(self.database_oid(), self.session_role(), role, Path::Set), "role")
                }
                _ => (role == login || catalog.is_superuser(login), "session authorization"),
            };
            if !is_allowed {
                return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to set {what} \"{name}\""));
            }
            self.identity.meanings.borrow_mut().insert((id, name.into()), role);
        }
        self.settings.search_path_changed.set(true);
        let store = |id, value| self.settings.store(&Name::Known(id), value, lifetime);
        store(id, value)?;
        if id == Id::SessionAuthorization {
            store(Id::Role, NO_ROLE.into())?;
        }
        store(Id::IsSuperuser, Setting::Bool(catalog.is_superuser(self.chosen_role())))
    }

    /// Brings `is_superuser` up to date, since ALTER ROLE may have changed that.
    pub(super) fn follow_superuser(&self) -> Result<()> {
        self.catalog.refresh(&self.txn)?;
        let now = Setting::Bool(self.is_superuser());
        if self.settings.value(Id::IsSuperuser) == now {
            return Ok(());
        }
        self.settings.store(&Name::Known(Id::IsSuperuser), now, Lifetime::Transaction)
    }
}
