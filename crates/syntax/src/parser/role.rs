//! CREATE ROLE, ALTER ROLE and their synonyms.

use std::mem::discriminant;

use cohort_wire::{Error, Result, error};

use super::{Parser, redundant_option, syntax_error};
use crate::ast::{Ddl, Ident, RoleFlag, RoleName, RoleOption, Set};

const FLAGS: &[(&str, RoleFlag)] = &[
    ("superuser", RoleFlag::Superuser),
    ("createdb", RoleFlag::CreateDb),
    ("createrole", RoleFlag::CreateRole),
    ("inherit", RoleFlag::Inherit),
    ("login", RoleFlag::Login),
    ("replication", RoleFlag::Replication),
    ("bypassrls", RoleFlag::BypassRls),
];

fn reserved_role(role: &Ident) -> Error {
    error!(RESERVED_NAME, "role name \"{}\" is reserved", role.name).at(role.offset)
}

fn same_option(a: &RoleOption, b: &RoleOption) -> bool {
    match (a, b) {
        (RoleOption::Flag(a, _), RoleOption::Flag(b, _)) => a == b,
        _ => discriminant(a) == discriminant(b),
    }
}

impl Parser<'_> {
    pub(super) fn role_name(&mut self) -> Result<RoleName> {
        if self.eat_any(&["current_user", "current_role"]) {
            return Ok(RoleName::CurrentUser);
        } else if self.eat("session_user") {
            return Ok(RoleName::SessionUser);
        }
        let role = self.unreserved()?;
        match role.name.as_str() {
            "public" => Ok(RoleName::Public),
            "none" => Err(reserved_role(&role)),
            _ => Ok(RoleName::Named(role)),
        }
    }

    pub(super) fn create_role(&mut self) -> Result<Ddl> {
        let user = self.advance() == "user";
        let name = self.unreserved()?;
        if matches!(name.name.as_str(), "public" | "none") {
            return Err(reserved_role(&name));
        }
        let mut options = self.role_options(true)?;
        let login = RoleOption::Flag(RoleFlag::Login, true);
        if user && !options.iter().any(|option| same_option(option, &login)) {
            options.push(login);
        }
        Ok(Ddl::CreateRole { name, options })
    }

    pub(super) fn alter_role(&mut self) -> Result<Ddl> {
        let role = if self.eat("all") { None } else { Some(self.role_name()?) };
        let database = self.after("in database", Self::ident)?;
        match (self.stored_setting()?, role) {
            (Some(set), role) => Ok(Ddl::AlterSetting { role, database, set }),
            (None, Some(role)) if database.is_none() => {
                Ok(Ddl::AlterRole { role, options: self.role_options(false)? })
            }
            _ => Err(self.unexpected()),
        }
    }

    /// The SET or RESET of ALTER ROLE and ALTER DATABASE.
    pub(super) fn stored_setting(&mut self) -> Result<Option<Set>> {
        if self.eat("set") { self.set(false).map(Some) } else { self.after("reset", Self::reset) }
    }

    /// `ALTER GROUP`, an old way to grant and revoke membership.
    pub(super) fn alter_group(&mut self) -> Result<Ddl> {
        let role = self.role_name()?;
        let adds = self.expect_choice(&[("add user", true), ("drop user", false)])?;
        let option = if adds { RoleOption::Members } else { RoleOption::FormerMembers };
        Ok(Ddl::AlterRole { role, options: vec![option(self.list(Self::role_name)?)] })
    }

    fn role_options(&mut self, creating: bool) -> Result<Vec<RoleOption>> {
        self.eat("with");
        let mut options = Vec::new();
        while self.token(0).is_label() {
            let offset = self.offset();
            let option = self.role_option(creating)?;
            if options.iter().any(|earlier| same_option(earlier, &option)) {
                return Err(redundant_option(offset));
            }
            options.push(option);
        }
        Ok(options)
    }

    fn role_option(&mut self, creating: bool) -> Result<RoleOption> {
        self.refuse_any("", &["unencrypted password", "sysid"])?;
        Ok(if self.eat("password") {
            RoleOption::Password(self.string_or_null()?)
        } else if self.eat("encrypted password") {
            RoleOption::Password(Some(self.string()?))
        } else if self.eat("connection limit") {
            RoleOption::ConnectionLimit(self.signed_integer()?)
        } else if self.eat("valid until") {
            RoleOption::ValidUntil(self.string()?)
        } else if self.eat("user") || (creating && self.eat("role")) {
            RoleOption::Members(self.list(Self::role_name)?)
        } else if creating && self.eat_any(&["in role", "in group"]) {
            RoleOption::MemberOf(self.list(Self::role_name)?)
        } else if creating && self.eat("admin") {
            RoleOption::Admins(self.list(Self::role_name)?)
        } else {
            let Ident { name, offset } = self.ident()?;
            let word = name.strip_prefix("no").unwrap_or(&name);
            let Some(&(_, flag)) = FLAGS.iter().find(|&&(known, _)| known == word) else {
                let name = if self.is_in_password(offset) { crate::password::MASK } else { &name };
                return Err(syntax_error(format!("unrecognized role option \"{name}\""), offset));
            };
            RoleOption::Flag(flag, word == name)
        })
    }

    pub(super) fn reassign_owned(&mut self) -> Result<Ddl> {
        self.expect("owned by")?;
        let from = self.list(Self::role_name)?;
        self.expect("to")?;
        Ok(Ddl::ReassignOwned { from, to: self.role_name()? })
    }
}
