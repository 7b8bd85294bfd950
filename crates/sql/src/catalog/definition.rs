//! What the catalog knows about each object.
//!
//! These structs are stored as JSON, so a field with a serde default can be added without touching
//! existing data. Expressions are kept as SQL text, which outlives any change to the binder. That
//! text qualifies its names, so that no search path changes its meaning.

use std::cell::OnceCell;
use std::rc::Rc;

use cohort_storage::{Btree, FileId, Heap};
use cohort_types::Type;
use cohort_types::key::Order;
use cohort_types::row::{Field, Layout, Reader};
use cohort_wire::{Error, Result, error};
use serde::{Deserialize, Serialize};

use super::{Acl, DefaultAcl, Role, StoredSettings};

/// Identifies an object among all those of the server, whatever its kind.
pub type Oid = u32;

/// A row of the catalog's heap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Object {
    Role(Rc<Role>),
    Database(Rc<Database>),
    Schema(Rc<Schema>),
    Table(Rc<Table>),
    Index(Rc<Index>),
    Sequence(Rc<Sequence>),
    ForeignKey(Rc<ForeignKey>),
    Enum(Rc<EnumType>),
    Comment(Rc<Comment>),
}

macro_rules! objects_from {
    ($($variant:ident($definition:ty)),*) => {$(
        impl From<$definition> for Object {
            fn from(definition: $definition) -> Self {
                Self::$variant(Rc::new(definition))
            }
        }
    )*};
}

objects_from! {
    Role(Role), Database(Database), Schema(Schema), Table(Table), Index(Index), Sequence(Sequence),
    ForeignKey(ForeignKey), Enum(EnumType), Comment(Comment)
}

/// A set of names within which each is unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Roles,
    Databases,
    /// The schemas of this database.
    Schemas(Oid),
    /// The tables, views, indexes and sequences of this schema.
    Relations(Oid),
    /// The foreign keys of this table.
    ForeignKeys(Oid),
    /// The enum types of this schema.
    Types(Oid),
    /// The comments on this object and on its columns.
    Comments(Oid),
}

impl Object {
    pub fn oid(&self) -> Oid {
        match self {
            Self::Role(role) => role.oid,
            Self::Database(database) => database.oid,
            Self::Schema(schema) => schema.oid,
            Self::Table(table) => table.oid,
            Self::Index(index) => index.oid,
            Self::Sequence(sequence) => sequence.oid,
            Self::ForeignKey(key) => key.oid,
            Self::Enum(ty) => ty.oid,
            Self::Comment(comment) => comment.oid,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Role(role) => &role.name,
            Self::Database(database) => &database.name,
            Self::Schema(schema) => &schema.name,
            Self::Table(table) => &table.name,
            Self::Index(index) => &index.name,
            Self::Sequence(sequence) => &sequence.name,
            Self::ForeignKey(key) => &key.name,
            Self::Enum(ty) => &ty.name,
            Self::Comment(comment) => &comment.key,
        }
    }

    pub fn namespace(&self) -> Namespace {
        match self {
            Self::Role(_) => Namespace::Roles,
            Self::Database(_) => Namespace::Databases,
            Self::Schema(schema) => Namespace::Schemas(schema.database),
            Self::Table(table) => Namespace::Relations(table.schema),
            Self::Index(index) => Namespace::Relations(index.schema),
            Self::Sequence(sequence) => Namespace::Relations(sequence.schema),
            Self::ForeignKey(key) => Namespace::ForeignKeys(key.table),
            Self::Enum(ty) => Namespace::Types(ty.schema),
            Self::Comment(comment) => Namespace::Comments(comment.target),
        }
    }

    /// That of a relation or a type.
    pub fn schema(&self) -> Option<Oid> {
        if let Namespace::Relations(schema) | Namespace::Types(schema) = self.namespace() {
            Some(schema)
        } else {
            None
        }
    }

    /// The objects that its columns' types and its SQL text name, other than its own table.
    pub fn needs(&self) -> Vec<Oid> {
        match self {
            Self::Table(table) => {
                let columns =
                    table.columns.iter().flat_map(|column| column.needs().chain(column.enum_type()));
                let checks = table.checks.iter().flat_map(|check| check.types.iter().copied());
                let query = table
                    .view
                    .iter()
                    .flat_map(|view| view.relations.iter().map(|used| &used.oid).chain(&view.needs));
                columns.chain(checks).chain(query.copied()).collect()
            }
            Self::Index(index) => index.types.clone(),
            _ => Vec::new(),
        }
    }

    /// The OIDs of the constraints that are part of its definition.
    pub fn constraints(&self) -> Vec<Oid> {
        match self {
            Self::Table(table) => {
                let not_null = table.columns.iter().filter_map(|column| Some(column.not_null.as_ref()?.oid));
                not_null.chain(table.checks.iter().map(|check| check.oid)).collect()
            }
            Self::Index(index) => index.constraint.iter().map(|constraint| constraint.oid).collect(),
            _ => Vec::new(),
        }
    }

    /// Its own OID, and those.
    pub fn oids(&self) -> Vec<Oid> {
        [self.oid()].into_iter().chain(self.constraints()).collect()
    }

    /// The table of an index, and otherwise the object itself. It is what a lock is taken on.
    pub fn table_or_self(&self) -> Oid {
        if let Self::Index(index) = self { index.table } else { self.oid() }
    }

    /// The file that holds the object's rows or entries.
    pub fn file(&self) -> Option<FileId> {
        match self {
            Self::Table(table) if table.is_stored() => Some(FileId(table.file)),
            Self::Index(index) => Some(FileId(index.file)),
            Self::Sequence(sequence) => Some(FileId(sequence.file)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Database {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
    #[serde(default)]
    pub acl: Option<Acl>,
    /// -1 for none. It does not bind superusers.
    pub connection_limit: i32,
    pub allow_connections: bool,
    pub is_template: bool,
    /// The names of locales, which are only shown. Text sorts by code point.
    pub collate: String,
    pub ctype: String,
    pub settings: StoredSettings,
    #[serde(default)]
    pub default_acls: Vec<DefaultAcl>,
}

impl Database {
    pub fn new(oid: Oid, name: &str, owner: Oid) -> Self {
        Self {
            oid,
            name: name.into(),
            owner,
            connection_limit: -1,
            allow_connections: true,
            is_template: false,
            collate: "C".into(),
            ctype: "C".into(),
            settings: Vec::new(),
            acl: None,
            default_acls: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub oid: Oid,
    pub name: String,
    /// [`super::EVERY_DATABASE`] for a system schema.
    pub database: Oid,
    pub owner: Oid,
    #[serde(default)]
    pub acl: Option<Acl>,
    #[serde(default)]
    pub default_acls: Vec<DefaultAcl>,
}

impl Schema {
    /// How the name of a session's temporary schema begins.
    pub const TEMPORARY_PREFIX: &str = "pg_temp_";

    pub fn new(oid: Oid, name: &str, database: Oid, owner: Oid) -> Self {
        Self { oid, name: name.into(), database, owner, acl: None, default_acls: Vec::new() }
    }

    pub fn is_temporary(&self) -> bool {
        self.name.starts_with(Self::TEMPORARY_PREFIX)
    }
}

/// A table or a view. Its indexes are objects of their own: see [`super::Catalog::indexes`].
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
    /// Its rows are made on demand by [`super::system::scan`].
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

/// A B-tree. Its key is each of `keys` in turn, as [`cohort_types::key::append`] writes them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub table: Oid,
    pub file: u32,
    pub keys: Vec<IndexKey>,
    /// `INCLUDE`. Every scan visits the heap, so these columns are not stored in the index.
    #[serde(default)]
    pub include: Vec<usize>,
    /// Only the rows for which this is true have entries.
    #[serde(default)]
    pub predicate: Option<String>,
    /// The columns that the predicate and the keys' expressions read.
    #[serde(default)]
    pub inputs: Vec<usize>,
    /// The enum types that they name.
    #[serde(default)]
    pub types: Vec<Oid>,
    /// No snapshot sees two rows with one key. That does not hold for a deferrable constraint.
    pub unique: bool,
    /// Keys that hold a NULL can be duplicates too.
    pub nulls_not_distinct: bool,
    /// The constraint that the index enforces, and shares its name with.
    pub constraint: Option<KeyConstraint>,
    /// A snapshot whose `csn()` is lower may see rows that the index lacks, and must not use it.
    pub valid_from: u64,
    /// It is being built or dropped beside writers, or that has failed. Writers maintain it, and nobody reads it.
    #[serde(default)]
    pub invalid: bool,
    /// Storage parameters, as `name=value`.
    pub options: Vec<String>,
}

impl Index {
    pub fn btree(&self) -> Btree {
        Btree(FileId(self.file))
    }

    pub fn is_primary(&self) -> bool {
        self.constraint.is_some_and(|constraint| constraint.primary)
    }

    pub fn is_deferrable(&self) -> bool {
        self.constraint.is_some_and(|constraint| constraint.timing != Timing::NotDeferrable)
    }

    /// Whether it has an entry for every row, made of columns alone.
    pub fn is_plain(&self) -> bool {
        self.predicate.is_none() && self.keys.iter().all(|key| key.expression.is_none())
    }

    /// The columns that decide a row's entry.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        let plain = self.keys.iter().filter(|key| key.expression.is_none());
        plain.map(|key| key.column).chain(self.inputs.iter().copied())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexKey {
    /// A position in the table, or [`Self::NO_COLUMN`] for an expression.
    pub column: usize,
    #[serde(default)]
    pub expression: Option<String>,
    pub ty: Type,
    pub order: Order,
    /// The operator class and the collation as declared, unless they are the defaults. All sort alike.
    #[serde(default)]
    pub class: Option<String>,
    #[serde(default)]
    pub collation: Option<String>,
}

impl IndexKey {
    /// Past the end of any row or frame.
    pub const NO_COLUMN: usize = i32::MAX as usize;
}

/// `PRIMARY KEY` or `UNIQUE`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyConstraint {
    pub oid: Oid,
    pub primary: bool,
    #[serde(default)]
    pub timing: Timing,
}

/// When a constraint is checked, unless SET CONSTRAINTS says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timing {
    #[default]
    NotDeferrable,
    InitiallyImmediate,
    InitiallyDeferred,
}

/// Says that each row of `table`, the child, has a row with the same key in `parent`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub columns: Vec<usize>,
    pub parent: Oid,
    /// The parent's column for each of `columns`.
    pub referenced: Vec<usize>,
    /// The parent's unique index on those columns.
    pub index: Oid,
    /// A key may be all NULL, but not partly.
    pub match_full: bool,
    pub on_update: Action,
    pub on_delete: Action,
    /// The columns that `ON DELETE SET ...` assigns.
    pub cleared: Vec<usize>,
    pub timing: Timing,
    /// False if it was added `NOT VALID`.
    pub validated: bool,
}

/// What becomes of the children when their parent's key goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// It is an error, unless another parent has the key by the time of the check.
    Check,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

impl Action {
    pub fn keywords(self) -> &'static str {
        match self {
            Self::Check => "NO ACTION",
            Self::Restrict => "RESTRICT",
            Self::Cascade => "CASCADE",
            Self::SetNull => "SET NULL",
            Self::SetDefault => "SET DEFAULT",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sequence {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    #[serde(default)]
    pub acl: Option<Acl>,
    pub kind: TableKind,
    pub file: u32,
    pub ty: Type,
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cache: i64,
    pub cycle: bool,
    /// The table and column that it is dropped with.
    pub owned_by: Option<(Oid, usize)>,
    /// That column is an identity column, which cannot do without it.
    pub identity: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EnumType {
    pub oid: Oid,
    pub array_oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    #[serde(default)]
    pub acl: Option<Acl>,
    /// In ascending order.
    pub labels: Vec<Label>,
}

/// Only its name can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub oid: Oid,
    pub name: String,
    pub order: f32,
}

/// An order is never NaN.
impl Eq for Label {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    pub oid: Oid,
    /// An object or a constraint.
    pub target: Oid,
    /// Counted from one. Zero for the whole target.
    pub column: usize,
    /// `column` as a name.
    pub key: String,
    pub text: String,
}

impl EnumType {
    pub fn ty(&self) -> Type {
        Type::enumeration(self.oid, self.array_oid)
    }
}
