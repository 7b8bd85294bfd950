//! CREATE TABLE and the definitions of columns.

use cohort_wire::Result;

use super::{Parser, syntax_error};
use crate::ast::{
    ColumnDef, ColumnDefault, Constraint, ConstraintKind, CreateTable, CreateTableAs, Ddl, Identity,
    LikeProperty, LikeTable, NewTable, OnCommit, Persistence,
};

const LIKE_PROPERTIES: &[(&str, LikeProperty)] = &[
    ("comments", LikeProperty::Comments),
    ("compression", LikeProperty::Compression),
    ("constraints", LikeProperty::Constraints),
    ("defaults", LikeProperty::Defaults),
    ("generated", LikeProperty::Generated),
    ("identity", LikeProperty::Identity),
    ("indexes", LikeProperty::Indexes),
    ("statistics", LikeProperty::Statistics),
    ("storage", LikeProperty::Storage),
];

impl Parser<'_> {
    pub(super) fn create_table(&mut self, persistence: Persistence) -> Result<Ddl> {
        self.advance();
        let if_not_exists = self.eat("if not exists");
        let name = self.qualified_name()?;
        let table = NewTable { name, persistence, if_not_exists, options: Vec::new(), on_commit: None };
        self.refuse("partition of", "table partitioning")?;
        self.refuse("of", "a typed table")?;
        // The columns of CREATE TABLE AS have no types.
        if !self.at("(") || (self.token(1).is_label() && matches!(self.peek_at(2), "," | ")")) {
            return self.create_table_as(table);
        }
        let mut create =
            CreateTable { table, columns: Vec::new(), constraints: Vec::new(), like: Vec::new() };
        if !self.eat("( )") {
            self.paren_list(|p| p.table_element(&mut create))?;
        }
        self.refuse("inherits", "table inheritance")?;
        self.refuse("partition by", "table partitioning")?;
        self.table_storage(&mut create.table)?;
        Ok(Ddl::CreateTable(create))
    }

    fn create_table_as(&mut self, mut table: NewTable) -> Result<Ddl> {
        let columns = self.optional_column_list()?;
        self.table_storage(&mut table)?;
        self.expect("as")?;
        self.refuse_any("CREATE TABLE AS", &["execute"])?;
        let query = self.query()?;
        let with_data = self.eat("with data") || !self.eat("with no data");
        Ok(Ddl::CreateTableAs(CreateTableAs { table, columns, query, with_data }))
    }

    fn table_storage(&mut self, table: &mut NewTable) -> Result<()> {
        self.sole_choice("using", "heap", "table access method")?;
        if !self.eat("without oids") {
            table.options = self.with_storage_parameters()?;
        }
        table.on_commit = self.choose(&[
            ("on commit preserve rows", OnCommit::PreserveRows),
            ("on commit delete rows", OnCommit::DeleteRows),
            ("on commit drop", OnCommit::Drop),
        ]);
        self.tablespace("tablespace")
    }

    fn table_element(&mut self, create: &mut CreateTable) -> Result<()> {
        if self.eat("like") {
            create.like.push(self.like_table(create.columns.len())?);
        } else if self.at_table_constraint() {
            create.constraints.push(self.table_constraint()?);
        } else {
            create.columns.push(self.column_def(&create.table.name.name, &mut create.constraints)?);
        }
        Ok(())
    }

    fn like_table(&mut self, position: usize) -> Result<LikeTable> {
        let table = self.qualified_name()?;
        let mut including = Vec::new();
        while let Some(include) = self.choose(&[("including", true), ("excluding", false)]) {
            let properties = if self.eat("all") {
                LIKE_PROPERTIES.iter().map(|&(_, property)| property).collect()
            } else {
                vec![self.expect_choice(LIKE_PROPERTIES)?]
            };
            including.retain(|property| !properties.contains(property));
            if include {
                including.extend(properties);
            }
        }
        Ok(LikeTable { table, position, including })
    }

    /// A column of `table`. Its constraints are added to `constraints`.
    pub(super) fn column_def(&mut self, table: &str, constraints: &mut Vec<Constraint>) -> Result<ColumnDef> {
        let (name, type_name) = self.typed_column()?;
        while self.column_advice("storage", "compression")? {}
        self.refuse_any("a column's", &["options ("])?;
        let mut column = ColumnDef { name, type_name, collation: None, default: None };
        let mut nullable = None;
        loop {
            let offset = self.offset();
            if let Some(collation) = self.after("collate", Self::qualified_name)? {
                if column.collation.replace(collation).is_some() {
                    return Err(syntax_error("multiple COLLATE clauses not allowed", offset));
                }
                continue;
            }
            let name = self.after("constraint", Self::ident)?;
            let mut declare_nullable = |wanted: bool| {
                (nullable.replace(wanted) == Some(!wanted))
                    .then_some("conflicting NULL/NOT NULL declarations")
            };
            let conflict = if self.eat("null") {
                declare_nullable(true)
            } else if let Some(default) = self.column_default()? {
                let conflict = column.default.as_ref().map(|earlier| default_conflict(earlier, &default));
                column.default = Some(default);
                conflict
            } else if let Some(kind) = self.column_constraint(&column.name)? {
                let not_null = matches!(kind, ConstraintKind::NotNull(_));
                constraints.push(self.constraint_with_attributes(name, kind, offset, true)?);
                if not_null { declare_nullable(false) } else { None }
            } else {
                return if name.is_some() { Err(self.unexpected()) } else { Ok(column) };
            };
            if let Some(conflict) = conflict {
                let message = format!("{conflict} for column \"{}\" of table \"{table}\"", column.name.name);
                return Err(syntax_error(message, offset));
            }
        }
    }

    fn column_default(&mut self) -> Result<Option<ColumnDefault>> {
        Ok(Some(if self.eat("default") {
            ColumnDefault::Expr(self.sourced(Self::restricted_expr)?)
        } else if self.eat("generated always as (") {
            let expr = self.sourced(Self::expr)?;
            self.expect(")")?;
            ColumnDefault::Generated { expr, stored: !self.eat("virtual") && self.eat("stored") }
        } else if self.at("generated") {
            ColumnDefault::Identity(self.identity()?)
        } else {
            return Ok(None);
        }))
    }

    /// `GENERATED ALWAYS` or `GENERATED BY DEFAULT`
    pub(super) fn generated_always(&mut self) -> Result<bool> {
        self.expect_choice(&[("generated always", true), ("generated by default", false)])
    }

    pub(super) fn identity(&mut self) -> Result<Identity> {
        let always = self.generated_always()?;
        self.expect("as identity")?;
        let options = if self.at("(") { self.parens(|p| p.sequence_options(true))? } else { Box::default() };
        Ok(Identity { always, options })
    }
}

fn default_conflict(first: &ColumnDefault, second: &ColumnDefault) -> &'static str {
    use ColumnDefault::{Expr, Generated, Identity};
    match (first, second) {
        (Expr(_), Expr(_)) => "multiple default values specified",
        (Identity(_), Identity(_)) => "multiple identity specifications",
        (Generated { .. }, Generated { .. }) => "multiple generation clauses specified",
        (Expr(_), Identity(_)) | (Identity(_), Expr(_)) => "both default and identity specified",
        (Expr(_), _) | (_, Expr(_)) => "both default and generation expression specified",
        _ => "both identity and generation expression specified",
    }
}
