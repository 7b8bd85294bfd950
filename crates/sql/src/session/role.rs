//! Who a session acts as.
//!
//! ```text
//! the role that logged in ─ SET SESSION AUTHORIZATION ─► session_user ─ SET ROLE ─► current_user
//! ```
//!
//! Both steps are settings, so they are transactional like any other. Only a superuser can take
//! either of them to another role.

use cohort_wire::{Result, error};

use super::Session;
use crate::catalog::predefined;
use crate::settings::{Id, Lifetime, Name, Value as Setting};

/// The value of `role` that leaves the session user in charge.
const NO_ROLE: &str = "none";

impl Session {
    /// The role whose privileges apply.
    pub fn current_role(&self) -> u32 {
        self.catalog.role()
    }

    pub fn session_role(&self) -> u32 {
        self.catalog.current().role_named(&self.session_user()).map_or(0, |role| role.oid)
    }

    pub fn is_superuser(&self) -> bool {
        self.catalog.current().role(self.current_role()).is_some_and(|role| role.superuser)
    }

    pub fn has_privileges_of(&self, role: u32) -> bool {
        role == self.current_role() || self.is_superuser()
    }

    /// Fails unless the session may cancel the queries of a session of `target`, or terminate it.
    pub fn check_signal(&self, target: u32, terminate: bool) -> Result<()> {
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
        Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to {action}").with_detail(detail))
    }

    pub(crate) fn session_user(&self) -> String {
        self.settings.value(Id::SessionAuthorization).as_str().into()
    }

    pub(crate) fn current_user(&self) -> String {
        match self.settings.value(Id::Role).as_str() {
            NO_ROLE => self.session_user(),
            role => role.into(),
        }
    }

    /// Sets `role` or `session_authorization`, and the settings that follow from it.
    pub(super) fn switch_role(&self, id: Id, value: Setting, lifetime: Lifetime) -> Result<()> {
        self.catalog.refresh(&self.txn)?;
        let catalog = self.catalog.current();
        let is_superuser = |name: &str| catalog.role_named(name).is_some_and(|role| role.superuser);
        let (name, session_user) = (value.as_str(), self.session_user());
        let (authority, what) =
            if id == Id::Role { (&session_user, "role") } else { (&self.user, "session authorization") };
        if (id, name) != (Id::Role, NO_ROLE) && name != authority {
            if catalog.role_named(name).is_none() {
                return Err(error!(INVALID_PARAMETER_VALUE, "role \"{name}\" does not exist"));
            } else if !is_superuser(authority) {
                return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to set {what} \"{name}\""));
            }
        }
        let store = |id, value| self.settings.store(&Name::Known(id), value, lifetime);
        store(id, value)?;
        if id == Id::SessionAuthorization {
            store(Id::Role, NO_ROLE.into())?;
        }
        store(Id::IsSuperuser, Setting::Bool(is_superuser(&self.current_user())))
    }
}
