//! Unique keys.
//!
//! An index has an entry for each version that some snapshot may need, so equal keys are normal.
//! What must be unique is the *live* row, and finding that out can mean waiting for a transaction.
//! So an inserter first clears the existing entries with no latch held, and then inserts on the
//! condition that there are still no others.
//!
//! Usually all entries of a key are in one leaf, whose latch makes that one step. When they may
//! straddle a fence, a latch chosen by the key's hash does.

use std::hash::BuildHasher;

use cohort_txn::Result;
use rustc_hash::FxBuildHasher;

use super::descend::{Cut, Fences};
use super::scan::Walk;
use super::{Btree, Bytes, leaf_entry, tid_of};
use crate::heap::Liveness;
use crate::page::Slotted;
use crate::{Engine, Heap, RowBuf, Tid, Txn, WaitPolicy};

#[derive(Clone, Copy)]
struct Check<'a> {
    heap: Heap,
    key: &'a [u8],
    except: Option<Tid>,
    policy: WaitPolicy,
}

impl Btree {
    /// Inserts unless a live row has the key, and then returns that row's TID instead.
    pub fn insert_unique(self, txn: &Txn, heap: Heap, key: &[u8], tid: Tid) -> Result<Option<Tid>> {
        self.insert_checked(txn, Check { heap, key, except: None, policy: WaitPolicy::Wait }, tid)
    }

    /// Inserts unless a row that is or may become live has the key, and tells whether it did.
    pub fn try_insert_unique(self, txn: &Txn, heap: Heap, key: &[u8], tid: Tid) -> Result<bool> {
        Ok(self
            .insert_checked(txn, Check { heap, key, except: None, policy: WaitPolicy::GiveUp }, tid)?
            .is_none())
    }

    /// Inserts regardless, and tells whether the key must be checked later with [`Self::find_live`].
    pub fn insert_deferred(self, txn: &Txn, key: &[u8], tid: Tid) -> Result<bool> {
        let mut entry = Bytes::new();
        leaf_entry(&mut entry, key, tid)?;
        if self.insert_if_alone(txn.engine(), key, &entry, |_| false)? {
            return txn.track(|tracker| tracker.wrote_key(self.0.0, key)).map(|()| false);
        }
        self.insert(txn, key, tid).map(|()| true)
    }

    /// For building an index beside writers: adds the entry for the chain at `root` unless they
    /// have. Returns false if the key is to be `unique` and two live rows have it.
    pub fn insert_missing(self, txn: &Txn, heap: Heap, key: &[u8], root: Tid, unique: bool) -> Result<bool> {
        if !unique {
            return self.insert(txn, key, root).map(|()| true);
        }
        let check = Check { heap, key, except: Some(root), policy: WaitPolicy::Wait };
        if self.insert_checked(txn, check, root)?.is_none() {
            return Ok(true);
        }
        // If the row has ended since it was read, an old snapshot may still need its entry.
        self.insert(txn, key, root)?;
        Ok(!matches!(heap.liveness(txn, root, WaitPolicy::Wait, &mut RowBuf::default())?, Liveness::Live))
    }

    /// Finds the live row with this key, other than `except`. It waits for concurrent writers.
    pub fn find_live(
        self,
        txn: &Txn,
        heap: Heap,
        key: &[u8],
        except: Option<Tid>,
        found: &mut RowBuf,
    ) -> Result<bool> {
        Ok(self
            .check(txn, Check { heap, key, except, policy: WaitPolicy::Wait }, found, &mut Vec::new())?
            .is_some())
    }

    fn insert_checked(self, txn: &Txn, check: Check<'_>, tid: Tid) -> Result<Option<Tid>> {
        let mut entry = Bytes::new();
        leaf_entry(&mut entry, check.key, tid)?;
        let table = txn.engine().file_or_add(check.heap.0.main())?;
        let (mut cleared, mut generation, mut found, mut duplicate) =
            (Vec::new(), 0, RowBuf::default(), None);
        while duplicate.is_none() {
            let is_cleared =
                |tid| cleared.binary_search(&tid).is_ok() && table.slot_generation.load() == generation;
            if self.insert_if_alone(txn.engine(), check.key, &entry, is_cleared)? {
                break;
            }
            generation = table.slot_generation.load();
            cleared.clear();
            duplicate = self.check(txn, check, &mut found, &mut cleared)?;
        }
        // A duplicate that the transaction has looked for and missed is a serialization failure.
        txn.track(|tracker| tracker.wrote_key(self.0.0, check.key)).map(|()| duplicate)
    }

    /// Returns the first row in the way, and lists the entries before it in `cleared`, in order.
    fn check(
        self,
        txn: &Txn,
        check: Check<'_>,
        found: &mut RowBuf,
        cleared: &mut Vec<Tid>,
    ) -> Result<Option<Tid>> {
        let (engine, Check { heap, key, except, policy }) = (txn.engine(), check);
        let Some(table) = engine.file(heap.0.main()) else { return Ok(None) };
        let (mut walk, mut dead) = (Walk::new(self, Cut::Before(key), Cut::After(key), false), Vec::new());
        loop {
            let generation = table.slot_generation.load();
            if !walk.advance(engine)? {
                return Ok(None);
            }
            for &root in &walk.tids {
                match heap.liveness(txn, root, policy, found)? {
                    Liveness::Live if except.is_none_or(|tid| tid != root && tid != found.row().tid) => {
                        return Ok(Some(found.row().tid));
                    }
                    Liveness::Busy => return Ok(Some(root)),
                    Liveness::Dead => dead.push(root),
                    Liveness::Live | Liveness::Ended => {}
                }
                cleared.push(root);
            }
            if !dead.is_empty() {
                walk.kill(engine, &mut dead, || table.slot_generation.load() == generation)?;
            }
        }
    }

    fn insert_if_alone(
        self,
        engine: &Engine,
        key: &[u8],
        entry: &[u8],
        is_cleared: impl Fn(Tid) -> bool,
    ) -> Result<bool> {
        let latches = engine.cluster.unique_keys;
        let latch = &latches[FxBuildHasher.hash_one((self.0, key)) as usize % latches.len()];
        let mut fences = Fences::new();
        let mut leaf = self.leaf_with_room(engine, entry, &mut fences)?;
        let straddles = |fence: &[u8]| fence.len() > key.len() && fence.starts_with(key);
        let _key;
        if straddles(&fences.low) || straddles(&fences.high) || latch.try_shared().is_none() {
            drop(leaf);
            _key = latch.exclusive();
            let mut walk = Walk::new(self, Cut::Before(key), Cut::After(key), false);
            while walk.advance(engine)? {
                if !walk.tids.iter().all(|&tid| is_cleared(tid)) {
                    return Ok(false);
                }
            }
            leaf = self.leaf_with_room(engine, entry, &mut fences)?;
        }
        let index = Cut::Before(entry).position(&leaf, &fences);
        let has_key = |index: &usize| leaf.item(*index).starts_with(key);
        let mut neighbours =
            (0..index).rev().take_while(has_key).chain((index..leaf.count()).take_while(has_key));
        let is_alone = neighbours.all(|index| is_cleared(tid_of(leaf.item(index))));
        if is_alone {
            Self::put(engine, &mut leaf, index, entry)?;
        }
        Ok(is_alone)
    }
}
