//! Statements that name an object of any kind: DROP and COMMENT.

use cohort_wire::Result;

use super::Parser;
use super::statement::UNSUPPORTED_OBJECTS;
use crate::ast::{CommentTarget, Ddl, DropObjects, ObjectKind, QualifiedName};

impl Parser<'_> {
    pub(super) fn object_kind(&mut self) -> Result<ObjectKind> {
        self.expect_choice(&[
            ("table", ObjectKind::Table),
            ("index", ObjectKind::Index),
            ("sequence", ObjectKind::Sequence),
            ("view", ObjectKind::View),
            ("type", ObjectKind::Type),
            ("schema", ObjectKind::Schema),
            ("database", ObjectKind::Database),
            ("role", ObjectKind::Role),
            ("user", ObjectKind::Role),
            ("group", ObjectKind::Role),
        ])
    }

    pub(super) fn object_name(&mut self, kind: ObjectKind) -> Result<QualifiedName> {
        let ident = match kind {
            ObjectKind::Schema | ObjectKind::Database => self.ident()?,
            ObjectKind::Role => self.unreserved()?,
            _ => return self.qualified_name(),
        };
        Ok(QualifiedName::unqualified(ident.name, ident.offset))
    }

    pub(super) fn drop_objects(&mut self) -> Result<Ddl> {
        self.refuse_any("DROP", UNSUPPORTED_OBJECTS)?;
        if self.eat("owned by") {
            return Ok(Ddl::DropOwned { roles: self.list(Self::role_name)?, cascade: self.cascade() });
        }
        let kind = self.object_kind()?;
        let concurrently = kind == ObjectKind::Index && self.eat("concurrently");
        let if_exists = self.eat("if exists");
        let (names, force) = if kind == ObjectKind::Database {
            (vec![self.object_name(kind)?], self.drop_database_options()?)
        } else {
            (self.list(|p| p.object_name(kind))?, false)
        };
        let cascade = !matches!(kind, ObjectKind::Database | ObjectKind::Role) && self.cascade();
        Ok(Ddl::Drop(DropObjects { kind, names, if_exists, cascade, concurrently, force }))
    }

    /// Whether `[WITH] (FORCE)` follows.
    fn drop_database_options(&mut self) -> Result<bool> {
        let present = self.eat("with") || self.at("(");
        if present {
            self.paren_list(|p| p.expect("force"))?;
        }
        Ok(present)
    }

    pub(super) fn comment(&mut self) -> Result<Ddl> {
        self.expect("on")?;
        self.refuse_any("COMMENT ON", UNSUPPORTED_OBJECTS)?;
        let target = if self.eat("column") {
            let (table, column) = self.table_and_column("column name must be qualified")?;
            CommentTarget::Column { table, column }
        } else if self.eat("constraint") {
            let constraint = self.ident()?;
            self.expect("on")?;
            if self.token(1).is_label() && self.peek_at(1) != "is" {
                self.refuse("domain", "COMMENT ON a domain's constraint")?;
            }
            CommentTarget::Constraint { table: self.qualified_name()?, constraint }
        } else {
            let kind = self.object_kind()?;
            CommentTarget::Object { kind, name: self.object_name(kind)? }
        };
        self.expect("is")?;
        Ok(Ddl::Comment { target, text: self.string_or_null()?.filter(|text| !text.is_empty()) })
    }
}
