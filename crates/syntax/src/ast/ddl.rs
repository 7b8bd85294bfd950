//! Statements that change the catalog.

use super::{
    DefaultPrivileges, Expr, Grant, GrantRole, Ident, NamedOption, QualifiedName, Query, RoleName,
    RoleOption, Set, TypeName,
};

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a statement holds it in a box")]
pub enum Ddl {
    CreateTable(CreateTable),
    CreateTableAs(CreateTableAs),
    CreateIndex(CreateIndex),
    CreateView(CreateView),
    CreateSequence {
        name: QualifiedName,
        persistence: Persistence,
        if_not_exists: bool,
        options: SequenceOptions,
    },
    /// Without a name, the schema is named after its owner.
    CreateSchema {
        name: Option<Ident>,
        owner: Option<RoleName>,
        if_not_exists: bool,
    },
    /// `CONNECTION LIMIT` is the option `connection_limit`. `DEFAULT` is an absent value.
    CreateDatabase {
        name: Ident,
        options: Vec<NamedOption>,
    },
    CreateEnum {
        name: QualifiedName,
        labels: Vec<String>,
    },
    /// `CREATE USER` has `LOGIN` among its options, unless it says `NOLOGIN`.
    CreateRole {
        name: Ident,
        options: Vec<RoleOption>,
    },
    /// `ALTER kind [IF EXISTS] name actions`. Only tables, indexes and views take several actions.
    Alter {
        kind: ObjectKind,
        name: QualifiedName,
        if_exists: bool,
        actions: Vec<AlterAction>,
    },
    AlterRole {
        role: RoleName,
        options: Vec<RoleOption>,
    },
    /// `ALTER ROLE {role | ALL} [IN DATABASE database] SET ...` and `ALTER DATABASE database SET ...`
    AlterSetting {
        role: Option<RoleName>,
        database: Option<Ident>,
        set: Set,
    },
    AlterDefaultPrivileges(DefaultPrivileges),
    Drop(DropObjects),
    DropOwned {
        roles: Vec<RoleName>,
        cascade: bool,
    },
    ReassignOwned {
        from: Vec<RoleName>,
        to: RoleName,
    },
    /// `REINDEX kind name`, of an index, table, schema or database. `CONCURRENTLY` is an option.
    Reindex {
        kind: ObjectKind,
        name: Option<QualifiedName>,
        options: Vec<NamedOption>,
    },
    /// `IS NULL` and `IS ''` both give no text.
    Comment {
        target: CommentTarget,
        text: Option<String>,
    },
    Grant(Grant),
    GrantRole(GrantRole),
}

/// The names of schemas, databases and roles are never qualified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Table,
    Index,
    Sequence,
    View,
    Type,
    Schema,
    Database,
    Role,
}

impl ObjectKind {
    /// As in a command tag.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Table => "TABLE",
            Self::Index => "INDEX",
            Self::Sequence => "SEQUENCE",
            Self::View => "VIEW",
            Self::Type => "TYPE",
            Self::Schema => "SCHEMA",
            Self::Database => "DATABASE",
            Self::Role => "ROLE",
        }
    }
}

/// A part of a definition, with its text for the catalog to keep. The text parses to the same tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Sourced<T> {
    pub node: T,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    Permanent,
    Unlogged,
    Temporary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCommit {
    PreserveRows,
    DeleteRows,
    Drop,
}

/// What CREATE TABLE and CREATE TABLE AS have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewTable {
    pub name: QualifiedName,
    pub persistence: Persistence,
    pub if_not_exists: bool,
    /// `WITH (fillfactor = 100)`
    pub options: Vec<NamedOption>,
    pub on_commit: Option<OnCommit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub table: NewTable,
    pub columns: Vec<ColumnDef>,
    /// Those of the columns and those of the table, in the order written.
    pub constraints: Vec<Constraint>,
    pub like: Vec<LikeTable>,
}

/// `LIKE table [INCLUDING ...]` among a new table's columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LikeTable {
    pub table: QualifiedName,
    /// How many of [`CreateTable::columns`] come before it.
    pub position: usize,
    pub including: Vec<LikeProperty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LikeProperty {
    Comments,
    Compression,
    Constraints,
    Defaults,
    Generated,
    Identity,
    Indexes,
    Statistics,
    Storage,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTableAs {
    pub table: NewTable,
    pub columns: Vec<Ident>,
    pub query: Box<Query>,
    pub with_data: bool,
}

/// A column. Its constraints, NOT NULL included, are listed with the table's.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDef {
    pub name: Ident,
    pub type_name: TypeName,
    pub collation: Option<QualifiedName>,
    pub default: Option<ColumnDefault>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnDefault {
    /// `DEFAULT expr`
    Expr(Sourced<Expr>),
    Identity(Identity),
    /// `GENERATED ALWAYS AS (expr) [STORED | VIRTUAL]`
    Generated {
        expr: Sourced<Expr>,
        stored: bool,
    },
}

/// `GENERATED {ALWAYS | BY DEFAULT} AS IDENTITY [(options)]`
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub always: bool,
    pub options: Box<SequenceOptions>,
}

/// A table constraint, or a column constraint written as one.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: Option<Ident>,
    pub kind: ConstraintKind,
    pub deferrable: bool,
    pub initially_deferred: bool,
    pub not_valid: bool,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConstraintKind {
    NotNull(Ident),
    Check(Sourced<Expr>),
    /// `PRIMARY KEY` or `UNIQUE`
    Unique {
        primary: bool,
        columns: Vec<Ident>,
        include: Vec<Ident>,
        nulls_not_distinct: bool,
        options: Vec<NamedOption>,
    },
    /// `{PRIMARY KEY | UNIQUE} USING INDEX index`
    UniqueUsingIndex {
        primary: bool,
        index: Ident,
    },
    ForeignKey(ForeignKey),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForeignKey {
    pub columns: Vec<Ident>,
    pub table: QualifiedName,
    /// Empty for the primary key.
    pub referenced: Vec<Ident>,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
    /// `ON DELETE SET {NULL | DEFAULT} (columns)`. Empty for all of the key's.
    pub on_delete_columns: Vec<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferentialAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

/// Always of a B-tree.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a clause of its own")]
pub struct CreateIndex {
    pub name: Option<Ident>,
    pub table: QualifiedName,
    pub unique: bool,
    pub concurrently: bool,
    pub if_not_exists: bool,
    pub keys: Vec<IndexKey>,
    pub include: Vec<Ident>,
    pub nulls_not_distinct: bool,
    pub options: Vec<NamedOption>,
    pub predicate: Option<Sourced<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IndexKey {
    /// A plain column is an [`super::ExprKind::Column`] of one part.
    pub expr: Sourced<Expr>,
    pub collation: Option<QualifiedName>,
    pub operator_class: Option<QualifiedName>,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub temporary: bool,
    pub columns: Vec<Ident>,
    /// `WITH [LOCAL | CASCADED] CHECK OPTION` is the option `check_option`.
    pub options: Vec<NamedOption>,
    pub query: Sourced<Box<Query>>,
}

/// A field is `None` if its clause is absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SequenceOptions {
    pub data_type: Option<TypeName>,
    pub increment: Option<i64>,
    pub min: Option<SequenceValue>,
    pub max: Option<SequenceValue>,
    pub start: Option<i64>,
    pub restart: Option<SequenceValue>,
    pub cache: Option<i64>,
    pub cycle: Option<bool>,
    pub owned_by: Option<SequenceOwner>,
    /// `SEQUENCE NAME`, of an identity column.
    pub name: Option<QualifiedName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SequenceValue {
    /// `NO MINVALUE`, `NO MAXVALUE`, or `RESTART` alone.
    Default,
    Given(i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SequenceOwner {
    None,
    Column { table: QualifiedName, column: Ident },
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterAction {
    Rename(Ident),
    SetSchema(Ident),
    SetOwner(RoleName),
    /// `SET (name = value)`, or the options of `ALTER DATABASE`.
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
    /// `SET LOGGED` or `SET UNLOGGED`
    SetPersistence(Persistence),
    AddColumn {
        column: ColumnDef,
        constraints: Vec<Constraint>,
        if_not_exists: bool,
    },
    DropColumn {
        name: Ident,
        if_exists: bool,
        cascade: bool,
    },
    RenameColumn {
        from: Ident,
        to: Ident,
    },
    AlterColumn {
        name: Ident,
        change: ColumnChange,
    },
    AddConstraint(Constraint),
    DropConstraint {
        name: Ident,
        if_exists: bool,
        cascade: bool,
    },
    RenameConstraint {
        from: Ident,
        to: Ident,
    },
    AlterConstraint {
        name: Ident,
        deferrable: bool,
        initially_deferred: bool,
    },
    ValidateConstraint(Ident),
    /// Advice on storage or replication, which changes no result: `SET STORAGE`, `CLUSTER ON`,
    /// `REPLICA IDENTITY` and their kin. The column or index that it names must exist.
    Advice {
        column: Option<Ident>,
        index: Option<Ident>,
    },
    /// The options of `ALTER SEQUENCE`.
    Sequence(Box<SequenceOptions>),
    AddEnumLabel {
        label: String,
        if_not_exists: bool,
        position: LabelPosition,
    },
    RenameEnumLabel {
        from: String,
        to: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    SetType {
        type_name: TypeName,
        collation: Option<QualifiedName>,
        using: Option<Expr>,
    },
    SetDefault(Sourced<Expr>),
    DropDefault,
    SetNotNull,
    DropNotNull,
    AddIdentity(Identity),
    /// `SET GENERATED ...`, `SET sequence_option` and `RESTART`
    AlterIdentity {
        always: Option<bool>,
        options: Box<SequenceOptions>,
    },
    DropIdentity {
        if_exists: bool,
    },
    SetExpression(Sourced<Expr>),
    DropExpression {
        if_exists: bool,
    },
    /// `DEFAULT` is -1.
    SetStatistics(i32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelPosition {
    Last,
    Before(String),
    After(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a clause of its own")]
pub struct DropObjects {
    pub kind: ObjectKind,
    pub names: Vec<QualifiedName>,
    pub if_exists: bool,
    pub cascade: bool,
    /// Of an index.
    pub concurrently: bool,
    /// `WITH (FORCE)`, of a database.
    pub force: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommentTarget {
    Object { kind: ObjectKind, name: QualifiedName },
    Column { table: QualifiedName, column: Ident },
    Constraint { table: QualifiedName, constraint: Ident },
}
