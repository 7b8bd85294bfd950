//! GRANT, REVOKE and ALTER DEFAULT PRIVILEGES.

use cohort_wire::{Result, error};

use super::{Parser, set_once, syntax_error};
use crate::ast::{
    Ddl, DefaultPrivileges, Grant, GrantObjects, GrantRole, Ident, ObjectKind, Privilege, RoleName,
};

#[rustfmt::skip]
const UNSUPPORTED_TARGETS: &[&str] = &[
    "domain", "foreign data wrapper", "foreign server", "function", "language", "large object", "parameter",
    "procedure", "routine", "tablespace",
];

type Target = (ObjectKind, GrantObjects);

impl Parser<'_> {
    pub(super) fn grant(&mut self, revoke: bool) -> Result<Ddl> {
        let option_only = revoke && self.eat("grant option for");
        let revoked_option = (revoke && self.peek_at(1) == "option").then(|| self.ident()).transpose()?;
        if revoked_option.is_some() {
            self.expect("option for")?;
        }
        let privileges = self.privileges()?;
        if option_only || (revoked_option.is_none() && self.at("on")) {
            self.grant_privileges(revoke, option_only, privileges, Self::grant_target).map(Ddl::Grant)
        } else {
            self.grant_roles(revoke, revoked_option.as_ref(), privileges).map(Ddl::GrantRole)
        }
    }

    fn privileges(&mut self) -> Result<Vec<Privilege>> {
        if self.eat_any(&["all privileges", "all"]) {
            return Ok(vec![Privilege { name: None, columns: self.optional_column_list()? }]);
        }
        self.refuse_any("the privilege", &["alter system"])?;
        self.list(|p| {
            let name = p.ident_if(p.at_name() || matches!(p.peek(), "select" | "references" | "create"))?;
            Ok(Privilege { name: Some(name), columns: p.optional_column_list()? })
        })
    }

    fn grant_privileges(
        &mut self,
        revoke: bool,
        option_only: bool,
        privileges: Vec<Privilege>,
        target: fn(&mut Self) -> Result<Target>,
    ) -> Result<Grant> {
        self.expect("on")?;
        let (kind, objects) = target(self)?;
        self.expect(if revoke { "from" } else { "to" })?;
        let grantees = self.list(|p| {
            p.eat("group");
            p.role_name()
        })?;
        let grant_option = option_only || (!revoke && self.eat("with grant option"));
        let (granted_by, cascade) = self.grantor_and_cascade(revoke)?;
        Ok(Grant { revoke, privileges, kind, objects, grantees, grant_option, granted_by, cascade })
    }

    fn grantor_and_cascade(&mut self, revoke: bool) -> Result<(Option<RoleName>, bool)> {
        Ok((self.after("granted by", Self::role_name)?, revoke && self.cascade()))
    }

    fn grant_target(&mut self) -> Result<Target> {
        let in_schemas =
            [("all tables in schema", ObjectKind::Table), ("all sequences in schema", ObjectKind::Sequence)];
        if let Some(kind) = self.choose(&in_schemas) {
            return Ok((kind, GrantObjects::AllInSchemas(self.list(Self::ident)?)));
        } else if self.eat_any(&[
            "all functions in schema",
            "all procedures in schema",
            "all routines in schema",
        ]) {
            return Ok((ObjectKind::Table, GrantObjects::Routines(self.list(Self::ident)?)));
        }
        // A lone `schema` or `language` is a table's name.
        let mut kind = None;
        if !matches!(self.peek_at(1), "to" | "from" | "," | ".") {
            self.refuse_any("a privilege on", UNSUPPORTED_TARGETS)?;
            kind = self.choose(&[
                ("table", ObjectKind::Table),
                ("sequence", ObjectKind::Sequence),
                ("type", ObjectKind::Type),
                ("schema", ObjectKind::Schema),
                ("database", ObjectKind::Database),
            ]);
        }
        let kind = kind.unwrap_or(ObjectKind::Table);
        Ok((kind, GrantObjects::Named(self.list(|p| p.object_name(kind))?)))
    }

    fn grant_roles(
        &mut self,
        revoke: bool,
        revoked_option: Option<&Ident>,
        roles: Vec<Privilege>,
    ) -> Result<GrantRole> {
        let roles = roles.into_iter().map(|role| match role.name {
            Some(name) if role.columns.is_empty() => Ok(name),
            Some(_) => {
                Err(error!(INVALID_GRANT_OPERATION, "column names cannot be included in GRANT/REVOKE ROLE"))
            }
            None => Err(self.unexpected()),
        });
        let roles = roles.collect::<Result<_>>()?;
        self.expect(if revoke { "from" } else { "to" })?;
        let members = self.list(Self::role_name)?;
        let (mut admin, mut inherit, mut set) = (None, None, None);
        let mut note_option = |option: &Ident, value| match option.name.as_str() {
            "admin" => set_once(&mut admin, value, option.offset),
            "inherit" => set_once(&mut inherit, value, option.offset),
            "set" => set_once(&mut set, value, option.offset),
            name => Err(syntax_error(format!("unrecognized role option \"{name}\""), option.offset)),
        };
        if let Some(option) = revoked_option {
            note_option(option, false)?;
        } else if !revoke {
            self.list_after("with", |p| {
                let option = p.ident_if(true)?;
                note_option(&option, p.expect_choice(&[("option", true), ("true", true), ("false", false)])?)
            })?;
        }
        let (granted_by, cascade) = self.grantor_and_cascade(revoke)?;
        Ok(GrantRole { revoke, roles, members, admin, inherit, set, granted_by, cascade })
    }

    pub(super) fn default_privileges(&mut self) -> Result<Ddl> {
        let (mut roles, mut schemas) = (None, None);
        loop {
            let offset = self.offset();
            if self.eat_any(&["for role", "for user"]) {
                set_once(&mut roles, self.list(Self::role_name)?, offset)?;
            } else if self.eat("in schema") {
                set_once(&mut schemas, self.list(Self::ident)?, offset)?;
            } else {
                break;
            }
        }
        let revoke = self.expect_choice(&[("grant", false), ("revoke", true)])?;
        let option_only = revoke && self.eat("grant option for");
        let privileges = self.privileges()?;
        let grant = self.grant_privileges(revoke, option_only, privileges, Self::future_objects)?;
        let (roles, schemas) = (roles.unwrap_or_default(), schemas.unwrap_or_default());
        Ok(Ddl::AlterDefaultPrivileges(DefaultPrivileges { roles, schemas, grant }))
    }

    fn future_objects(&mut self) -> Result<Target> {
        self.refuse_any("a privilege on", &["large objects"])?;
        if self.eat_any(&["functions", "routines"]) {
            return Ok((ObjectKind::Table, GrantObjects::Routines(Vec::new())));
        }
        let kind = self.expect_choice(&[
            ("tables", ObjectKind::Table),
            ("sequences", ObjectKind::Sequence),
            ("types", ObjectKind::Type),
            ("schemas", ObjectKind::Schema),
        ])?;
        Ok((kind, GrantObjects::Future))
    }
}
