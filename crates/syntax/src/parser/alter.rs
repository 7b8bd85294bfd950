//! ALTER of tables, indexes, views, sequences, types, schemas and databases.

use cohort_wire::{Result, error};

use super::constraint::Attributes;
use super::statement::UNSUPPORTED_OBJECTS;
use super::{Parser, set_once, syntax_error};
use crate::ast::{AlterAction, ColumnChange, Ddl, Ident, LabelPosition, ObjectKind, Persistence};

#[rustfmt::skip]
const UNSUPPORTED_ACTIONS: &[&str] = &[
    "attach partition", "depends on extension", "detach partition", "disable rule", "disable trigger",
    "enable always", "enable replica", "enable row level security", "enable rule", "enable trigger",
    "force row level security", "inherit", "no depends on extension", "no inherit", "not of", "of",
    "options (",
];

/// Actions that ask for what always holds, or that matter only to logical replication.
#[rustfmt::skip]
const IDLE_ACTIONS: &[&str] = &[
    "disable row level security", "no force row level security", "replica identity default",
    "replica identity full", "replica identity nothing", "set access method default", "set without cluster",
    "set without oids",
];

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Ddl> {
        self.refuse_any("ALTER", UNSUPPORTED_OBJECTS)?;
        self.refuse_any("ALTER", &["system", "table all in tablespace", "index all in tablespace"])?;
        if self.eat("default privileges") {
            return self.default_privileges();
        } else if self.peek_at(2) != "rename" && self.eat("group") {
            return self.alter_group();
        }
        let kind = self.object_kind()?;
        let is_relation =
            matches!(kind, ObjectKind::Table | ObjectKind::Index | ObjectKind::Sequence | ObjectKind::View);
        if kind == ObjectKind::Role && self.peek_at(1) != "rename" {
            return self.alter_role();
        }
        let if_exists = is_relation && self.eat("if exists");
        let name = if kind == ObjectKind::Table { self.relation()? } else { self.object_name(kind)? };
        let actions = if self.eat("rename to") {
            vec![AlterAction::Rename(
                self.ident_if(self.at_name() || (kind == ObjectKind::Role && self.at_unreserved()))?,
            )]
        } else if (kind == ObjectKind::Type || (is_relation && kind != ObjectKind::Index))
            && self.eat("set schema")
        {
            vec![AlterAction::SetSchema(self.ident()?)]
        } else if matches!(kind, ObjectKind::Table | ObjectKind::View) && self.eat("rename") {
            vec![self.rename_part()?]
        } else if kind == ObjectKind::Sequence && !matches!(self.peek(), "owner" | "set") {
            vec![AlterAction::Sequence(self.sequence_options(true)?)]
        } else if is_relation {
            self.list(|p| p.relation_action(kind, &name.name))?
        } else if kind != ObjectKind::Role && self.eat("owner to") {
            vec![AlterAction::SetOwner(self.role_name()?)]
        } else if kind == ObjectKind::Type {
            vec![self.enum_action()?]
        } else if kind == ObjectKind::Database {
            self.refuse_any("ALTER DATABASE ...", &["set tablespace", "refresh collation version"])?;
            if let Some(set) = self.stored_setting()? {
                let database = Some(Ident { name: name.name, offset: name.offset });
                return Ok(Ddl::AlterSetting { role: None, database, set });
            }
            vec![AlterAction::SetOptions(self.database_options()?)]
        } else {
            return Err(self.unexpected());
        };
        Ok(Ddl::Alter { kind, name, if_exists, actions })
    }

    fn rename_part(&mut self) -> Result<AlterAction> {
        let constraint = !self.eat("column") && self.eat("constraint");
        let from = self.ident()?;
        self.expect("to")?;
        let to = self.ident()?;
        Ok(if constraint {
            AlterAction::RenameConstraint { from, to }
        } else {
            AlterAction::RenameColumn { from, to }
        })
    }

    fn relation_action(&mut self, kind: ObjectKind, table: &str) -> Result<AlterAction> {
        self.refuse_any(&format!("ALTER {} ...", kind.keyword()), UNSUPPORTED_ACTIONS)?;
        let persistence = [("set logged", Persistence::Permanent), ("set unlogged", Persistence::Unlogged)];
        Ok(if self.eat("add") {
            self.add_action(table)?
        } else if self.eat("drop") {
            let constraint = !self.eat("column") && self.eat("constraint");
            let (if_exists, name, cascade) = (self.eat("if exists"), self.ident()?, self.cascade());
            if constraint {
                AlterAction::DropConstraint { name, if_exists, cascade }
            } else {
                AlterAction::DropColumn { name, if_exists, cascade }
            }
        } else if let Some(advice) = self.table_advice()? {
            advice
        } else if self.eat("alter constraint") {
            self.alter_constraint()?
        } else if self.eat_any(&["alter column", "alter"]) {
            if self.token(0).is_number() {
                return Err(self.unsupported("ALTER COLUMN by number"));
            }
            let name = self.ident()?;
            if self.column_advice("set storage", "set compression")? {
                AlterAction::Advice { column: Some(name), index: None }
            } else {
                AlterAction::AlterColumn { name, change: self.column_change()? }
            }
        } else if self.eat("validate constraint") {
            AlterAction::ValidateConstraint(self.ident()?)
        } else if self.eat("owner to") {
            AlterAction::SetOwner(self.role_name()?)
        } else if let Some(persistence) = self.choose(&persistence) {
            AlterAction::SetPersistence(persistence)
        } else if self.eat("reset") {
            AlterAction::ResetOptions(self.storage_parameters()?)
        } else {
            self.expect("set")?;
            AlterAction::SetOptions(self.storage_parameters()?)
        })
    }

    fn table_advice(&mut self) -> Result<Option<AlterAction>> {
        let mut index = None;
        if self.eat_any(&["cluster on", "replica identity using index"]) {
            index = Some(self.ident()?);
        } else if self.at("set tablespace") {
            self.tablespace("set tablespace")?;
        } else if !self.eat_any(IDLE_ACTIONS) {
            if !self.at("set access method") {
                return Ok(None);
            }
            self.sole_choice("set access method", "heap", "table access method")?;
        }
        Ok(Some(AlterAction::Advice { column: None, index }))
    }

    /// Whether one of the two phrases came next, with its value. Large values are always stored one way.
    pub(super) fn column_advice(&mut self, storage: &str, compression: &str) -> Result<bool> {
        let (what, choices): (_, &[&str]) = if self.eat(storage) {
            ("storage type", &["default", "plain", "external", "extended", "main"])
        } else if self.eat(compression) {
            ("compression method", &["default", "pglz", "lz4"])
        } else {
            return Ok(false);
        };
        if !self.eat_any(choices) {
            return Err(error!(INVALID_PARAMETER_VALUE, "invalid {what} \"{}\"", self.name()?));
        }
        Ok(true)
    }

    fn add_action(&mut self, table: &str) -> Result<AlterAction> {
        if self.at_table_constraint() {
            return self.table_constraint().map(AlterAction::AddConstraint);
        }
        self.eat("column");
        let if_not_exists = self.eat("if not exists");
        let mut constraints = Vec::new();
        let column = self.column_def(table, &mut constraints)?;
        Ok(AlterAction::AddColumn { column, constraints, if_not_exists })
    }

    fn alter_constraint(&mut self) -> Result<AlterAction> {
        let name = self.ident()?;
        self.refuse_any("ALTER CONSTRAINT ...", &["inherit", "no inherit", "enforced", "not valid"])?;
        let Attributes { deferrable, initially_deferred, .. } = self.constraint_attributes(true)?;
        Ok(AlterAction::AlterConstraint { name, deferrable, initially_deferred })
    }

    fn column_change(&mut self) -> Result<ColumnChange> {
        self.refuse_any("ALTER COLUMN ...", &["options ("])?;
        self.refuse("set (", "a column option")?;
        self.refuse("reset (", "a column option")?;
        Ok(if self.eat_any(&["set data type", "type"]) {
            ColumnChange::SetType {
                type_name: self.type_name()?,
                collation: self.after("collate", Self::qualified_name)?,
                using: self.after("using", Self::expr)?,
            }
        } else if self.eat("set default") {
            ColumnChange::SetDefault(self.sourced(Self::expr)?)
        } else if self.eat("drop default") {
            ColumnChange::DropDefault
        } else if self.eat("set not null") {
            ColumnChange::SetNotNull
        } else if self.eat("drop not null") {
            ColumnChange::DropNotNull
        } else if self.eat("set expression as") {
            ColumnChange::SetExpression(self.parens(|p| p.sourced(Self::expr))?)
        } else if self.eat("drop expression") {
            ColumnChange::DropExpression { if_exists: self.eat("if exists") }
        } else if self.eat("set statistics") {
            ColumnChange::SetStatistics(if self.eat("default") { -1 } else { self.signed_integer()? })
        } else if self.eat("add") {
            ColumnChange::AddIdentity(self.identity()?)
        } else if self.eat("drop identity") {
            ColumnChange::DropIdentity { if_exists: self.eat("if exists") }
        } else {
            self.alter_identity()?
        })
    }

    fn alter_identity(&mut self) -> Result<ColumnChange> {
        let (mut always, mut options) = (None, Box::default());
        loop {
            if !self.at("restart") {
                self.expect("set")?;
                if matches!(self.peek(), "as" | "restart" | "owned") {
                    let message = format!("sequence option \"{}\" not supported here", self.peek());
                    return Err(syntax_error(message, self.offset()));
                }
            }
            let offset = self.offset();
            if !self.sequence_option(&mut options)? {
                set_once(&mut always, self.generated_always()?, offset)?;
            }
            if !matches!(self.peek(), "set" | "restart") {
                return Ok(ColumnChange::AlterIdentity { always, options });
            }
        }
    }

    fn enum_action(&mut self) -> Result<AlterAction> {
        let others =
            ["add attribute", "alter attribute", "drop attribute", "drop value", "rename attribute", "set ("];
        self.refuse_any("ALTER TYPE ...", &others)?;
        if self.eat("rename value") {
            let from = self.string()?;
            self.expect("to")?;
            return Ok(AlterAction::RenameEnumLabel { from, to: self.string()? });
        }
        self.expect("add value")?;
        let (if_not_exists, label) = (self.eat("if not exists"), self.string()?);
        let position = match self.choose(&[("before", true), ("after", false)]) {
            Some(true) => LabelPosition::Before(self.string()?),
            Some(false) => LabelPosition::After(self.string()?),
            None => LabelPosition::Last,
        };
        Ok(AlterAction::AddEnumLabel { label, if_not_exists, position })
    }
}
