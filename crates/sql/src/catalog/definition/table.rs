//! Tables and views, with their columns and the constraints that need no index.

use std::cell::OnceCell;

use cohort_storage::{FileId, Heap};
use cohort_types::Type;
use cohort_types::row::{Field, Layout, Reader};
use cohort_wire::{Error, Result, error};
use serde::{Deserialize, Serialize};

use super::Oid;
use crate::catalog::Acl;

/// A table or a view. Its indexes are objects of their own: see [`crate::catalog::Catalog::indexes`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    #[serde(default)]
    pub acl: Option<Acl>,
    pub kind: TableKind,
    /// Meaningless for a view or a system relation.
    pub file: u32,
    pub columns: Columns,
    pub checks: Vec<Check>,
    /// Storage parameters, as `name=value`.
    pub options: Vec<String>,
    #[serde(default)]
    pub on_commit: OnCommit,
    #[serde(default)]
    pub view: Option<View>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub query: String,
    /// The relations that the query itself names.
    pub relations: Vec<UsedRelation>,
    /// The enum types, the sequences and the indexes of primary keys that it needs.
    pub needs: Vec<Oid>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsedRelation {
    pub oid: Oid,
    /// The positions of the columns that the query reads.
    pub columns: Vec<usize>,
}

impl View {
    pub fn reads(&self, relation: Oid, column: usize) -> bool {
        self.relations.iter().any(|used| used.oid == relation && used.columns.contains(&column))
    }
}

/// What each commit does to a temporary table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnCommit {
    #[default]
    PreserveRows,
    DeleteRows,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    Logged,
    Unlogged,
    /// Unlogged, and in the temporary schema of the one session that may use it.
    Temporary,
    /// Its rows are made on demand by [`crate::catalog::system::scan`].
    System,
}

impl Table {
    pub fn is_system(&self) -> bool {
        self.kind == TableKind::System
    }

    pub fn is_view(&self) -> bool {
        self.view.is_some()
    }

    /// Whether it has a heap.
    pub fn is_stored(&self) -> bool {
        !self.is_system() && !self.is_view()
    }

    pub fn heap(&self) -> Heap {
        Heap(FileId(self.file))
    }

    pub fn layout(&self) -> &Layout {
        self.columns.layout.get_or_init(|| Layout::new(self.columns.iter().map(|column| column.ty)))
    }

    /// A field of a stored row, which may be older than the column.
    #[inline]
    pub fn field<'a>(&'a self, reader: &mut Reader<'a>, column: usize) -> Result<Field<'a>> {
        if column < reader.column_count() {
            return reader.field(column);
        }
        Ok(self.columns[column].missing.as_deref().map_or(Field::Null, Field::Inline))
    }

    /// The columns that have not been dropped, with their positions.
    pub fn live_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.dropped)
    }

    /// The position of the column of this name.
    pub fn find_column(&self, name: &str) -> Option<usize> {
        self.live_columns().find(|(_, column)| column.name == name).map(|(position, _)| position)
    }

    /// Likewise, but it is an error if there is none.
    pub fn require_column(&self, name: &str) -> Result<usize> {
        self.find_column(name).ok_or_else(|| undefined_column(&self.name, name))
    }

    /// The names of the NOT NULL and CHECK constraints.
    pub fn constraint_names(&self) -> impl Iterator<Item = &str> {
        let not_null = self.columns.iter().filter_map(|column| column.not_null.as_ref());
        not_null.map(|rule| rule.name.as_str()).chain(self.checks.iter().map(|check| check.name.as_str()))
    }
}

pub fn undefined_column(relation: &str, name: &str) -> Error {
    error!(UNDEFINED_COLUMN, "column \"{name}\" of relation \"{relation}\" does not exist")
}

/// A table's columns, as a slice. Positions count from zero and never change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Columns {
    list: Vec<Column>,
    #[serde(skip)]
    layout: OnceCell<Layout>,
}

impl Columns {
    pub fn edit(&mut self) -> &mut Vec<Column> {
        self.layout.take();
        &mut self.list
    }
}

impl From<Vec<Column>> for Columns {
    fn from(list: Vec<Column>) -> Self {
        Self { list, layout: OnceCell::new() }
    }
}

impl std::ops::Deref for Columns {
    type Target = [Column];

    #[inline]
    fn deref(&self) -> &[Column] {
        &self.list
    }
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Eq for Columns {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub typmod: i32,
    pub not_null: Option<NotNull>,
    /// It names sequences by OID. That of a serial or identity column calls `nextval`.
    pub default: Option<String>,
    /// The enum types that the default or the generation expression names.
    #[serde(default)]
    pub types: Vec<Oid>,
    /// The sequences that the default names.
    #[serde(default)]
    pub sequences: Vec<Oid>,
    #[serde(default)]
    pub generated: Option<Generated>,
    /// As declared, unless that is the default. All sort alike.
    #[serde(default)]
    pub collation: Option<String>,
    /// `SET STATISTICS`, which is only shown.
    #[serde(default)]
    pub statistics: Option<i16>,
    #[serde(default)]
    pub identity: Option<Identity>,
    /// The field's contents in the rows that were stored before the column was added.
    #[serde(default)]
    pub missing: Option<Vec<u8>>,
    /// What has been granted on this column alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub acl: Acl,
    /// A dropped column keeps its position, because stored rows still have the field.
    pub dropped: bool,
}

impl Column {
    /// The enum type that it holds, or holds arrays of.
    pub fn enum_type(&self) -> Option<Oid> {
        Some(self.ty.scalar()).filter(|ty| ty.is_enum() && !self.dropped).map(Type::oid)
    }

    pub fn is_virtual(&self) -> bool {
        self.generated.as_ref().is_some_and(|generated| !generated.stored)
    }

    /// What its default or its generation expression names.
    pub fn needs(&self) -> impl Iterator<Item = Oid> {
        self.sequences.iter().chain(&self.types).copied()
    }

    pub fn new(name: impl Into<String>, ty: Type, typmod: i32) -> Self {
        Self {
            name: name.into(),
            ty,
            typmod,
            not_null: None,
            default: None,
            types: Vec::new(),
            sequences: Vec::new(),
            generated: None,
            collation: None,
            statistics: None,
            identity: None,
            missing: None,
            acl: Acl::new(),
            dropped: false,
        }
    }
}

/// `GENERATED ALWAYS AS (expression)`. A virtual column is computed on writing too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generated {
    pub expression: String,
    pub stored: bool,
}

/// `GENERATED {ALWAYS | BY DEFAULT} AS IDENTITY`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub always: bool,
    pub sequence: Oid,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotNull {
    pub oid: Oid,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub oid: Oid,
    pub name: String,
    pub expression: String,
    /// The enum types that the expression names.
    #[serde(default)]
    pub types: Vec<Oid>,
    /// False if it was added `NOT VALID`, so that older rows may break it.
    pub validated: bool,
}
