//! What the database may hold, going by what its clients were told.
//!
//! Each writer has rows and tables of its own, and a share in every account's balance. Its
//! transactions run one after another, and each leaves its stamp in the writer's row of `progress`.
//! That one row therefore says which of the writer's possible states the rest must match.
//!
//! ```text
//! states:   17 ──▶ 23 ──▶ 31 ──▶ 40         31 and 23 were acknowledged with synchronous_commit
//!           sure                 COMMIT sent    off. A crash may leave any of the four, and no other.
//! ```

use std::collections::{BTreeMap, BTreeSet};

pub const WRITERS: usize = 5;
pub const ACCOUNTS: usize = 40;
/// The table that all writers use.
pub const SHARED_TABLE: &str = "items";

/// The number of a transaction. No two attempts have the same.
pub type Stamp = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub stamp: Stamp,
    /// How many times its body repeats the stamp.
    pub repeats: u64,
}

#[derive(Clone, Default)]
pub struct Table {
    pub rows: BTreeMap<u64, Row>,
    /// Whether it has an index besides its primary key.
    pub is_indexed: bool,
}

/// All that one writer's transactions have done, up to one of them.
#[derive(Clone)]
pub struct State {
    pub stamp: Stamp,
    pub is_synchronous: bool,
    pub balances: [i64; ACCOUNTS],
    pub tables: BTreeMap<String, Table>,
}

/// A two-phase transaction that has not been seen to end.
#[derive(Clone)]
pub struct Prepared {
    pub state: State,
    /// PREPARE was acknowledged, and no ROLLBACK PREPARED sent.
    pub must_survive: bool,
    /// It may hold locks that keep readers out.
    pub has_ddl: bool,
}

pub struct Writer {
    /// The first is sure to be durable.
    pub states: Vec<State>,
    pub prepared: Option<Prepared>,
    /// The states before those, back to the start of the last backup.
    earlier: Vec<State>,
}

impl Writer {
    pub fn latest(&self) -> &State {
        self.states.last().expect("there is always one")
    }

    /// Settles on the state that a recovered server has.
    pub fn recover_to(&mut self, stamp: Stamp) {
        let possible: Vec<_> = self.states.iter().map(|state| state.stamp).collect();
        assert!(stamp >= possible[0], "commit {} is lost: its writer is back at {stamp}", possible[0]);
        assert!(possible.contains(&stamp), "transaction {stamp} is there, but did not commit");
        self.states.retain(|state| state.stamp == stamp);
    }
}

pub struct Model {
    pub has_schema: bool,
    /// Then nothing is known of its prepared transactions.
    pub is_backup: bool,
    pub writers: Vec<Writer>,
    /// The values of the sequence that clients have been shown.
    pub numbers: BTreeSet<u64>,
    /// Whether the unlogged table has been written since the last shutdown began.
    pub loses_notes: bool,
    last_stamp: Stamp,
    aborted: BTreeSet<Stamp>,
}

impl Model {
    pub fn new() -> Self {
        let tables = [(SHARED_TABLE.into(), Table { is_indexed: true, ..Table::default() })].into();
        let first = State { stamp: 0, is_synchronous: true, balances: [0; _], tables };
        Self {
            has_schema: false,
            is_backup: false,
            writers: (0..WRITERS)
                .map(|_| Writer { states: vec![first.clone()], prepared: None, earlier: Vec::new() })
                .collect(),
            numbers: BTreeSet::new(),
            loses_notes: false,
            last_stamp: 0,
            aborted: BTreeSet::new(),
        }
    }

    pub fn new_stamp(&mut self) -> Stamp {
        self.last_stamp += 1;
        self.last_stamp
    }

    pub fn abort(&mut self, writer: usize, stamp: Stamp) {
        self.writers[writer].states.retain(|state| state.stamp != stamp);
        self.aborted.insert(stamp);
    }

    /// A client has learnt that a transaction committed. Unless its own client waived that, it must
    /// now be durable, and so must those before it.
    pub fn show(&mut self, stamp: Stamp) {
        assert!(!self.aborted.contains(&stamp), "a client was shown transaction {stamp}, which aborted");
        for Writer { states, earlier, .. } in &mut self.writers {
            let shown = states.iter().position(|state| state.stamp == stamp);
            let sure =
                shown.and_then(|shown| states[..=shown].iter().rposition(|state| state.is_synchronous));
            earlier.extend(states.drain(..sure.unwrap_or(0)));
        }
    }

    /// A shutdown makes every commit durable.
    pub fn stop_cleanly(&mut self) {
        for Writer { states, earlier, .. } in &mut self.writers {
            earlier.extend(states.drain(..states.len() - 1));
        }
    }

    pub fn start_backup(&mut self) {
        self.writers.iter_mut().for_each(|writer| writer.earlier.clear());
    }

    /// What the last backup may hold: any state since its start.
    pub fn of_backup(&self) -> Self {
        let copy = |Writer { states, earlier, .. }: &Writer| Writer {
            states: [&earlier[..], states].concat(),
            prepared: None,
            earlier: Vec::new(),
        };
        let writers = self.writers.iter().map(copy).collect();
        let last_stamp = self.last_stamp;
        Self { has_schema: true, is_backup: true, loses_notes: true, writers, last_stamp, ..Self::new() }
    }
}
