//! Indexes, and the constraints that rest on them: primary, unique and foreign keys.

use cohort_storage::{Btree, FileId};
use cohort_types::Type;
use cohort_types::key::Order;
use serde::{Deserialize, Serialize};

use super::Oid;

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
