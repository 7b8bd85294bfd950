//! The locks that are held and waited for, for people to look at.

use cohort_txn::{ProcId, Xid};

use crate::mode::{Class, Key, Modes};
use crate::queues::{State, Wait};
use crate::{LockMode, LockTag, Locks, RowId, RowMode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Tag(LockTag),
    /// A turn at a row.
    Row(RowId),
    /// The end of a transaction that has written.
    Xid(Xid),
    /// The end of whichever transaction a slot is in.
    Transaction(ProcId),
}

#[derive(Clone, Copy, Debug)]
pub struct Listed {
    pub target: Target,
    pub mode: LockMode,
    pub proc: ProcId,
    pub is_fast_path: bool,
    /// If it is not granted: since when, in microseconds from 1970, or 0 if that is not known yet.
    pub waits_since: Option<u64>,
}

/// The modes that PostgreSQL shows for a turn at a row.
fn turn_mode(mode: Modes) -> LockMode {
    let shown = [
        (RowMode::KeyShare, LockMode::AccessShare),
        (RowMode::Share, LockMode::RowShare),
        (RowMode::NoKeyUpdate, LockMode::Exclusive),
    ];
    shown.into_iter().find(|&(row, _)| mode == row.into()).map_or(LockMode::AccessExclusive, |(_, it)| it)
}

impl Locks {
    /// How many of a slot's transactions have ended.
    pub fn transactions_ended(&self, proc: ProcId) -> u32 {
        self.ended[proc.index()].load()
    }

    /// Whether `proc` is at the front of a row's queue, and waits for a transaction there.
    pub fn watches_transaction(&self, proc: ProcId) -> bool {
        self.manager().queues.waits[proc.index()].watches.get().is_some()
    }

    /// Each lock with its holder or waiter. Locks on rows show only where somebody waits.
    pub fn list(&self) -> Vec<Listed> {
        let held = |target, mode, proc| Listed { target, mode, proc, is_fast_path: false, waits_since: None };
        let tagged =
            |key: Key, mode: Modes, proc| Some(held(Target::Tag(key.tag()?), mode.lock_mode()?, proc));
        let (procs, manager) = (&self.transactions.procs, self.manager());
        let mut all: Vec<_> =
            manager.holds.all().filter_map(|it| tagged(it.key, it.mode, it.owner)).collect();
        for proc in procs.ids() {
            let weak = self.fast_path.held(proc);
            let weak = weak.filter_map(|(table, mode)| tagged(LockTag::Relation(table).into(), mode, proc));
            all.extend(weak.map(|lock| Listed { is_fast_path: true, ..lock }));
            let xid = Some(procs.xid(proc)).filter(|&xid| xid != Xid::NONE);
            all.extend(xid.map(|xid| held(Target::Xid(xid), LockMode::Exclusive, proc)));

            let Wait { key, mode, state, watches, since, .. } = manager.queues.waits[proc.index()];
            let wanted = |lock| Listed { waits_since: Some(since), ..lock };
            let end = |target| wanted(held(target, LockMode::Share, proc));
            let row = Target::Row(RowId { page: key.id, slot: key.detail as u8 });
            let turn = held(row, turn_mode(mode), proc);
            match watches.get() {
                _ if state == State::Idle => {}
                _ if key.class != Class::Row => all.extend(tagged(key, mode, proc).map(wanted)),
                holder if mode.lock_mode().is_some() => all.extend(holder.map(Target::Transaction).map(end)),
                None => all.push(wanted(turn)),
                Some(holder) => match procs.xid(holder) {
                    Xid::NONE => all.extend([turn, end(Target::Transaction(holder))]),
                    xid => all.extend([turn, end(Target::Xid(xid))]),
                },
            }
        }
        all
    }
}
