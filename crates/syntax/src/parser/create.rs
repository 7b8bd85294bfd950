//! CREATE: which kind of object, and the rules for indexes, views, schemas, databases and enums.

use cohort_wire::Result;

use super::statement::UNSUPPORTED_OBJECTS;
use super::value::option;
use super::{Parser, syntax_error};
use crate::ast::{
    CreateIndex, CreateView, Ddl, Expr, ExprKind, Ident, IndexKey, NamedOption, ObjectKind, OptionValue,
    Persistence,
};

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Ddl> {
        let or_replace = self.eat("or replace");
        let persistence = self.persistence();
        self.refuse_any("CREATE", UNSUPPORTED_OBJECTS)?;
        self.refuse_any(
            "CREATE",
            &["constraint trigger", "default conversion", "recursive view", "trusted"],
        )?;
        if self.eat("view") {
            return self.create_view(or_replace, persistence);
        }
        match self.peek() {
            _ if or_replace => Err(self.unexpected()),
            "table" => self.create_table(persistence),
            "sequence" => self.create_sequence(persistence),
            _ if persistence != Persistence::Permanent => Err(self.unexpected()),
            "unique" | "index" => self.create_index(),
            "schema" => self.create_schema(),
            "database" => self.create_database(),
            "type" => self.create_type(),
            "role" | "user" | "group" => self.create_role(),
            _ => Err(self.unexpected()),
        }
    }

    pub(super) fn persistence(&mut self) -> Persistence {
        if self.eat_any(&[
            "temp",
            "temporary",
            "local temp",
            "local temporary",
            "global temp",
            "global temporary",
        ]) {
            Persistence::Temporary
        } else if self.eat("unlogged") {
            Persistence::Unlogged
        } else {
            Persistence::Permanent
        }
    }

    fn create_index(&mut self) -> Result<Ddl> {
        let unique = self.eat("unique");
        self.expect("index")?;
        let concurrently = self.eat("concurrently");
        let if_not_exists = self.eat("if not exists");
        let name = (if_not_exists || !self.at("on")).then(|| self.ident()).transpose()?;
        self.expect("on")?;
        let table = self.relation()?;
        self.sole_choice("using", "btree", "index access method")?;
        let keys = self.paren_list(Self::index_key)?;
        let include = self.include()?;
        let nulls_not_distinct = self.nulls_not_distinct();
        let options = self.with_storage_parameters()?;
        self.tablespace("tablespace")?;
        let predicate = self.after("where", |p| p.sourced(Self::expr))?;
        Ok(Ddl::CreateIndex(CreateIndex {
            name,
            table,
            unique,
            concurrently,
            if_not_exists,
            keys,
            include,
            nulls_not_distinct,
            options,
            predicate,
        }))
    }

    pub(super) fn include(&mut self) -> Result<Vec<Ident>> {
        Ok(self.after("include", Self::column_list)?.unwrap_or_default())
    }

    pub(super) fn nulls_not_distinct(&mut self) -> bool {
        !self.eat("nulls distinct") && self.eat("nulls not distinct")
    }

    pub(super) fn index_key(&mut self) -> Result<IndexKey> {
        let expr = if self.at("(") {
            self.parens(|p| p.sourced(Self::expr))?
        } else if self.at_windowless_function() {
            self.sourced(Self::windowless_function)?
        } else {
            self.sourced(|p| {
                p.ident().map(|Ident { name, offset }| Expr { kind: ExprKind::Column(vec![name]), offset })
            })?
        };
        let collation = self.after("collate", Self::qualified_name)?;
        let operator_class =
            (self.at_name() && !self.at_nulls_order()).then(|| self.qualified_name()).transpose()?;
        if operator_class.is_some() {
            self.refuse("(", "an operator class with parameters")?;
        }
        let descending = self.descending();
        Ok(IndexKey {
            expr,
            collation,
            operator_class,
            descending,
            nulls_first: self.nulls_first(descending),
        })
    }

    pub(super) fn reindex(&mut self) -> Result<Ddl> {
        let mut options = self.utility_options()?;
        self.refuse_any("REINDEX", &["system"])?;
        let kind = self.expect_choice(&[
            ("index", ObjectKind::Index),
            ("table", ObjectKind::Table),
            ("schema", ObjectKind::Schema),
            ("database", ObjectKind::Database),
        ])?;
        let offset = self.offset();
        options.extend(self.eat("concurrently").then(|| option("concurrently", OptionValue::Absent, offset)));
        let name =
            (kind != ObjectKind::Database || self.at_name()).then(|| self.object_name(kind)).transpose()?;
        Ok(Ddl::Reindex { kind, name, options })
    }

    fn create_view(&mut self, or_replace: bool, persistence: Persistence) -> Result<Ddl> {
        let (name, columns) = (self.qualified_name()?, self.optional_column_list()?);
        let mut options = self.with_storage_parameters()?;
        self.expect("as")?;
        let query = self.sourced(Self::query)?;
        let offset = self.offset();
        let check = self.choose(&[
            ("with check option", "cascaded"),
            ("with cascaded check option", "cascaded"),
            ("with local check option", "local"),
        ]);
        options.extend(check.map(|check| option("check_option", OptionValue::Text(check.into()), offset)));
        if persistence == Persistence::Unlogged {
            return Err(syntax_error(
                "views cannot be unlogged because they do not have storage",
                name.offset,
            ));
        }
        let temporary = persistence == Persistence::Temporary;
        Ok(Ddl::CreateView(CreateView { name, or_replace, temporary, columns, options, query }))
    }

    fn create_schema(&mut self) -> Result<Ddl> {
        self.advance();
        let if_not_exists = self.eat("if not exists");
        let name = (!self.at("authorization")).then(|| self.ident()).transpose()?;
        let owner = self.after("authorization", Self::role_name)?;
        self.refuse_any("CREATE SCHEMA ...", &["create", "grant"])?;
        Ok(Ddl::CreateSchema { name, owner, if_not_exists })
    }

    fn create_database(&mut self) -> Result<Ddl> {
        self.advance();
        Ok(Ddl::CreateDatabase { name: self.ident()?, options: self.database_options()? })
    }

    pub(super) fn database_options(&mut self) -> Result<Vec<NamedOption>> {
        self.eat("with");
        let mut options = Vec::new();
        while self.at_name() {
            let offset = self.offset();
            let name = if self.eat("connection limit") { "connection_limit".into() } else { self.name()? };
            self.eat("=");
            let value =
                if self.eat("default") { OptionValue::Absent } else { OptionValue::Text(self.scalar()?) };
            options.push(NamedOption { name, value, offset });
        }
        Ok(options)
    }

    fn create_type(&mut self) -> Result<Ddl> {
        self.advance();
        let name = self.qualified_name()?;
        self.refuse("as range", "a range type")?;
        self.refuse("as (", "a composite type")?;
        if matches!(self.peek(), "(" | ";" | "") {
            return Err(self.unsupported("a base type"));
        }
        self.expect("as enum")?;
        let labels = if self.eat("( )") { Vec::new() } else { self.paren_list(Self::string)? };
        Ok(Ddl::CreateEnum { name, labels })
    }
}
