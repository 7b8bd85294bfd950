//! What the catalog knows about each object.
//!
//! These structs are stored as JSON, so a field with a serde default can be added without touching
//! existing data. Expressions are kept as SQL text, which outlives any change to the binder. That
//! text qualifies its names, so that no search path changes its meaning.

mod index;
mod table;

use std::rc::Rc;

use cohort_storage::FileId;
use cohort_types::Type;
use serde::{Deserialize, Serialize};

pub use self::index::*;
pub use self::table::*;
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

impl Namespace {
    /// Prepared transactions store it, as part of their locks on names.
    pub fn number(self) -> u64 {
        let (kind, parent): (u64, Oid) = match self {
            Self::Roles => (1, 0),
            Self::Databases => (2, 0),
            Self::Schemas(database) => (3, database),
            Self::Relations(schema) => (4, schema),
            Self::ForeignKeys(table) => (5, table),
            Self::Types(schema) => (6, schema),
            Self::Comments(object) => (7, object),
        };
        kind << 32 | u64::from(parent)
    }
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

impl EnumType {
    pub fn ty(&self) -> Type {
        Type::enumeration(self.oid, self.array_oid)
    }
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
