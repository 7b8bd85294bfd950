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
use crate::settings::{Id, Lifetime, Name, Value as Setting};

/// The value of `role` that leaves the session user in charge.
const NO_ROLE: &str = "none";

impl Session {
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
