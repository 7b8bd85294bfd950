//! The operations of a plan.
//!
//! A node produces a row by writing slots of the frame and calling its consumer. Fields marked
//! "pruned" are filled in last, by [`super::prune`], once it is known which slots anything reads.

use std::rc::Rc;

use cohort_types::Type;
use cohort_types::key::Order;

use super::{Expr, Slot};
use crate::bind::{ConflictUpdate, Grouping, Relation, RowLock, Window};
use crate::catalog::{Index, Oid};
use crate::table::{Decoder, Updater, Writer};

pub enum Node {
    /// One row of no columns.
    Single,
    Values {
        slots: Vec<Slot>,
        rows: Vec<Vec<Expr>>,
    },
    Scan(Box<Scan>),
    Filter {
        input: Box<Node>,
        conditions: Vec<Expr>,
    },
    Compute {
        input: Box<Node>,
        values: Vec<(Slot, Expr)>,
    },
    /// For each input row, runs set-returning calls side by side until all have ended. Any other
    /// expression counts as a set of one.
    Expand {
        input: Box<Node>,
        calls: Vec<(Slot, Expr)>,
        ordinality: Option<Slot>,
    },
    /// Runs `inner` for each row of `outer`. The join's conditions are part of `inner`.
    /// A left join has `padding` (pruned): the slots to set to NULL when `inner` yields nothing.
    NestedLoop {
        outer: Box<Node>,
        inner: Box<Node>,
        padding: Option<Vec<Slot>>,
    },
    HashJoin(Box<HashJoin>),
    /// The rows of each in turn.
    Append(Vec<Node>),
    Matching(Box<Matching>),
    Recursion(Box<Recursion>),
    Stored(Box<Stored>),
    /// Drops the stored rows of these subplans before it runs its input.
    Forget {
        input: Box<Node>,
        subplans: Vec<usize>,
    },
    Aggregate {
        input: Box<Node>,
        grouping: Grouping,
    },
    /// The input is sorted by the window's keys. `saved` (pruned) travels with each row.
    Window {
        input: Box<Node>,
        window: Window,
        saved: Vec<Slot>,
    },
    Distinct(Box<Distinct>),
    Sort(Box<Sort>),
    Limit(Box<Limit>),
    Lock(Box<Lock>),
    Insert(Box<Insert>),
    Change(Box<Change>),
}

/// A node, and what to make of each of its rows.
pub struct Subplan {
    pub node: Node,
    pub outputs: Vec<Expr>,
    pub types: Rc<[Type]>,
    /// A guess at how many rows it yields.
    pub rows: f64,
    /// That of a WITH query.
    pub name: String,
}

/// A guess at how many rows a node yields in one run, and at the work that takes.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub rows: f64,
    pub cost: f64,
}

pub struct Scan {
    pub relation: Relation,
    pub index: Option<IndexScan>,
    /// For an OR: scans that between them find all rows, and maybe more. They apply none of the conditions.
    pub alternatives: Vec<IndexScan>,
    /// Takes the place of `index` if its guard fails or, without a guard, if its range proves wide.
    pub fallback: Option<Box<Scan>>,
    /// What `ctid` must equal, if the rows are to be fetched by that.
    pub tids: Option<KeyMatch>,
    pub conditions: Vec<Expr>,
    /// Rows for which this is false cannot make the cut of the sort above: see [`Sort::bar`].
    pub bar: Option<Expr>,
    /// What the conditions and the bar read (pruned).
    pub early: Columns,
    /// What else is read, and decoded only for rows that pass (pruned).
    pub late: Columns,
    /// The rows are to be updated or deleted, so the executor keeps the stored form of the current one.
    pub is_target: bool,
    pub estimate: Estimate,
}

/// Some columns of a relation.
#[derive(Default)]
pub struct Columns {
    /// `None` if there are no ordinary columns to decode.
    pub decoder: Option<Decoder>,
    pub system: bool,
}

pub struct IndexScan {
    pub index: Rc<Index>,
    /// What the leading keys must equal.
    pub prefix: Vec<KeyMatch>,
    /// Bounds on the key after those, in the order of values, whichever way the index sorts them.
    pub low: Option<KeyBound>,
    pub high: Option<KeyBound>,
    /// In place of bounds, a LIKE pattern whose fixed start that key must have.
    pub pattern: Option<Expr>,
    pub backward: bool,
    /// No two visible rows share the prefix.
    pub unique: bool,
    /// What the parameters must meet for a partial index to have all the rows.
    pub guard: Vec<Expr>,
    /// The conditions that the prefix and the range come from.
    pub conditions: Vec<Expr>,
}

pub enum KeyMatch {
    Value(Expr),
    /// Any element of an array.
    AnyOf(Expr),
    /// `IS NULL`, with a NULL of the key's type.
    Null(Expr),
}

impl KeyMatch {
    pub fn expr(&self) -> &Expr {
        let (Self::Value(expr) | Self::AnyOf(expr) | Self::Null(expr)) = self;
        expr
    }
}

pub struct KeyBound {
    pub value: Expr,
    pub inclusive: bool,
    /// In a comparison of rows, the values for the next keys.
    pub further: Vec<Expr>,
}

/// Without keys, this is a nested loop over a stored copy of `build`.
pub struct HashJoin {
    pub probe: Node,
    pub build: Node,
    pub probe_keys: Vec<Expr>,
    pub build_keys: Vec<Expr>,
    /// What a pair with equal keys must also meet.
    pub conditions: Vec<Expr>,
    /// The slots of `build` that the table stores (pruned).
    pub saved: Vec<Slot>,
    /// Probe rows without a match are kept, with NULL in `saved`.
    pub keeps_probe: bool,
    /// Build rows without a match are kept, with NULL in these slots of `probe` (pruned).
    pub keeps_build: Option<Vec<Slot>>,
    /// The slots of `probe` that go to a temporary file if the join spills (pruned). `None` if it must not.
    pub probed: Option<Vec<Slot>>,
    pub kept: Option<Kept>,
    /// For a semi join or an anti join: a probe row passes once, if it has a match or if it has none.
    pub wants_match: Option<bool>,
    pub estimate: Estimate,
}

/// A hash table that is built once and serves every run of its join.
#[derive(Clone, Copy)]
pub struct Kept {
    /// Where the executor notes that it has the table.
    pub slot: Slot,
    /// The probe side has at most one row, so the table only pays from the second run on.
    pub is_lazy: bool,
}

/// Passes on the first row with each value of the keys.
pub struct Distinct {
    pub input: Node,
    pub keys: Vec<Expr>,
    pub arrival: Arrival,
    /// The slots that go to a temporary file with a row (pruned).
    pub saved: Vec<Slot>,
}

/// How the rows come to a [`Distinct`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Unordered,
    /// In an order that must be kept.
    Ordered,
    /// Those with equal keys are neighbours.
    Grouped,
}

/// INTERSECT or EXCEPT. Both sides put their rows in the slots of `columns`.
pub struct Matching {
    pub left: Node,
    pub right: Node,
    pub columns: Vec<Expr>,
    pub keeps_matches: bool,
    pub all: bool,
}

/// Yields the rows of `first`, then runs `step` on the rows last yielded until there are none.
pub struct Recursion {
    pub first: Node,
    pub step: Node,
    pub columns: Vec<Expr>,
    pub all: bool,
    /// The [`Stored::subplan`] under which `step` finds those rows.
    pub working_table: usize,
}

/// The rows of a WITH query, which its first reader runs to the end.
pub struct Stored {
    pub subplan: usize,
    pub slots: Vec<Slot>,
    /// Slots that the subplan may write, although another reader's row is in them.
    pub shared: Vec<Slot>,
    /// What the subplan reads of enclosing queries.
    pub outer: Vec<Expr>,
}

pub struct Sort {
    pub input: Node,
    pub keys: Vec<(Expr, Order)>,
    /// The slots that travel with each row (pruned).
    pub saved: Vec<Slot>,
    /// Where the limit above says how many rows it will take.
    pub bound: Option<Slot>,
    /// Where it puts the first key of the last row that makes the cut so far, for the scan below to test.
    pub bar: Option<Slot>,
}

pub struct Limit {
    pub input: Node,
    pub count: Option<Expr>,
    pub skip: Option<Expr>,
    /// `WITH TIES`: rows past the count pass while these stay equal.
    pub ties: Vec<Expr>,
    /// See [`Sort::bound`].
    pub bound: Option<Slot>,
}

pub struct Lock {
    pub input: Node,
    pub locks: Vec<(RowLock, Reload)>,
    pub recheck: Vec<Recheck>,
}

/// How to put a newer version of a row in the place of the one that was scanned (pruned).
#[derive(Default)]
pub struct Reload {
    pub columns: Columns,
    pub slots: Vec<Slot>,
}

/// A step in deciding whether a joined row still qualifies once a newer version is in its place.
pub enum Recheck {
    Require(Expr),
    /// An outer join: unless the conditions hold, the slots become NULL.
    Pad {
        conditions: Vec<Expr>,
        slots: Vec<Slot>,
    },
    Compute(Slot, Expr),
}

/// Yields each row once it is stored, in the slots of `relation`.
pub struct Insert {
    pub input: Node,
    pub relation: Relation,
    /// One for each column.
    pub values: Vec<Expr>,
    pub writer: Writer,
    /// Rows may be stored later, many at a time.
    pub batched: bool,
    pub conflict: Option<Conflict>,
}

/// ON CONFLICT. A row that is updated instead is yielded like an inserted one.
pub struct Conflict {
    pub arbiters: Vec<Oid>,
    /// Where the row that is in the way goes. It is all NULL if there is none.
    pub existing: Relation,
    /// `None` for DO NOTHING.
    pub update: Option<(ConflictUpdate, Updater)>,
    /// What is read of the existing row (pruned).
    pub read: Columns,
    /// The columns that are read of the result, and that the update leaves alone (pruned).
    pub kept: Vec<usize>,
}

/// An UPDATE or DELETE. It yields each row that it has changed.
pub struct Change {
    pub input: Node,
    pub relation: Relation,
    pub action: Action,
    pub reload: Reload,
    pub recheck: Vec<Recheck>,
}

pub enum Action {
    Delete(Writer),
    Update {
        updater: Updater,
        values: Vec<Expr>,
        /// The values go in consecutive slots from this one on.
        first: Slot,
        /// Where the system columns of the new version go, if anything may read them.
        system: Option<Slot>,
    },
}

impl Node {
    pub fn filtered(self, conditions: Vec<Expr>) -> Self {
        if conditions.is_empty() { self } else { Self::Filter { input: Box::new(self), conditions } }
    }

    /// `order` is what the rows are sorted by.
    pub fn distinct(self, keys: Vec<Expr>, order: &[(Expr, Order)]) -> Self {
        let is_key = |expr: &Expr| keys.iter().any(|key| key.as_slot() == expr.as_slot());
        let leading: Vec<_> = order.iter().map(|(expr, _)| expr).take_while(|expr| is_key(expr)).collect();
        let arrival = if order.is_empty() {
            Arrival::Unordered
        } else if keys.iter().all(|key| leading.iter().any(|expr| expr.as_slot() == key.as_slot())) {
            Arrival::Grouped
        } else {
            Arrival::Ordered
        };
        Self::Distinct(Box::new(Distinct { input: self, keys, arrival, saved: Vec::new() }))
    }

    pub fn computing(self, values: Vec<(Slot, Expr)>) -> Self {
        if values.is_empty() { self } else { Self::Compute { input: Box::new(self), values } }
    }
}

impl Subplan {
    pub fn new(node: Node, outputs: Vec<Expr>, rows: f64) -> Self {
        Self {
            node,
            types: outputs.iter().map(|output| output.ty).collect(),
            outputs,
            rows,
            name: String::new(),
        }
    }
}
