//! Which versions nobody can see any more.
//!
//! It is not enough to ask whether a version is older than the oldest snapshot, or one forgotten
//! transaction would keep every later version. A version is dead if each live snapshot falls
//! outside its lifetime:
//!
//! ```text
//!            v1              v2        v3        v4
//!  ├────────────────────┼─────────┼─────────┼──────────▶
//!         ▲                                       ▲
//!    old snapshot                              visible
//!
//!  v1 and v4 stay. v2 and v3 are dead.
//! ```
//!
//! An out-of-date list of snapshots errs only by keeping too much, so each process caches one.

use std::cell::{Cell, Ref, RefCell};

use cohort_txn::{Fate, Pin, Result, Xid};

use crate::Txn;
use crate::page::{Flags, Version};

/// A list of this many snapshots pays for its refresh with one use.
const PINS_PER_USE: usize = 2;

#[derive(Default)]
pub(crate) struct Horizon {
    /// Oldest first, up to the first that needs everything after it.
    pins: RefCell<Vec<Pin>>,
    visible: Cell<u64>,
    /// How many more uses must pass before the next refresh.
    debt: Cell<usize>,
}

pub(super) struct Judge<'a> {
    txn: &'a Txn,
    pins: Ref<'a, Vec<Pin>>,
}

impl Horizon {
    pub(super) fn refresh(&self, txn: &Txn) {
        self.visible.set(txn.transactions.visibility.visible().0);
        self.debt.set(txn.transactions.snapshot_slots_in_use() / PINS_PER_USE);
        self.pins.replace(txn.transactions.pins());
    }

    /// The `visible` that the list dates from, after a refresh if one is due.
    pub(super) fn catch_up(&self, txn: &Txn) -> u64 {
        match self.debt.get().checked_sub(1) {
            Some(debt) => self.debt.set(debt),
            None if self.visible.get() != txn.transactions.visibility.visible().0 => self.refresh(txn),
            None => {}
        }
        self.visible.get()
    }

    /// Must be dropped before the session waits.
    pub(super) fn judge<'a>(&'a self, txn: &'a Txn) -> Judge<'a> {
        Judge { txn, pins: self.pins.borrow() }
    }
}

impl Judge<'_> {
    #[inline]
    pub fn fates(&self, version: &Version) -> Result<(Fate, Fate)> {
        let transactions = self.txn.transactions;
        // In this order, a transaction that ends in between is not seen to have deleted what it
        // has yet to create.
        let ended = transactions.fate(version.xmax(), version.has(Flags::XMAX_COMMITTED))?;
        Ok((transactions.fate(version.xmin(), version.has(Flags::XMIN_COMMITTED))?, ended))
    }

    #[inline]
    pub fn is_dead(&self, version: &Version, (created, ended): (Fate, Fate)) -> bool {
        let sees =
            |pin: &Pin, xid: Xid, fate| matches!(fate, Fate::Committed(csn) if pin.view.sees(xid, csn));
        match (created, ended) {
            (Fate::Aborted, _) => true,
            (_, Fate::Committed(_)) => {
                let needs = |pin: &Pin| {
                    !sees(pin, version.xmax(), ended) && (pin.onward || sees(pin, version.xmin(), created))
                };
                !self.pins.iter().any(needs)
            }
            _ => false,
        }
    }
}
