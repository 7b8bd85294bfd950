//! Committing in groups, so that the latches of the commit path are taken once per group.
//!
//! A committer pushes itself on a lock-free list. Whoever finds the list empty is the leader. It
//! waits for the previous leader to finish, and meanwhile others pile up behind it:
//!
//! ```text
//! head ─▶ C ─▶ B ─▶ A (leader: it found the list empty)
//! ```
//!
//! A then detaches the whole list with one exchange, so a committer is either in this group or
//! finds the list empty and leads the next. For all its members the leader
//!
//! 1. appends one commit record, whose LSN is their CSN;
//! 2. sets their statuses in the clog, latching each bank once;
//! 3. records their CSN and clears them from the proc array;
//! 4. publishes the CSN, and wakes them.
//!
//! Nobody waits for a group to form: without contention each has one member. The leader never
//! waits for a clog page either, because each member pins its own before it joins. Nor does it
//! flush: see `visibility`. To commit without groups, see `lone_commit`.

use std::cell::RefCell;

use cohort_shmem::atomic::{AtomicU32, AtomicU64};
use cohort_shmem::counters::Histogram;
use cohort_shmem::{Critical, Latch, Padded, Wait, Wakeups, latches, spin_until};
use cohort_wal::Lsn;
use cohort_wal::record::{Fields, Kind, Payload};
use zerocopy::FromZeros;

use crate::{ClogUpdate, Csn, Fate, ProcId, Result, Transactions, Xid};

/// Links hold a slot's number plus one.
const END: u32 = 0;
const PENDING: u64 = 0;

/// What a committer hands to its leader, and gets back.
#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Member {
    next: AtomicU32,
    synchronous: AtomicU32,
    backend: AtomicU32,
    /// The slot that holds the XID: the member's own, or a prepared transaction's.
    owner: AtomicU32,
    /// PENDING until the leader is done with this member.
    csn: AtomicU64,
    /// How far the leader has got, for people to look at.
    is_in_clog: AtomicU32,
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Groups {
    head: Padded<AtomicU32>,
    /// Commits are logged and published under this, which makes their order the same in both.
    pub leader: Latch<Counters, latches::CommitGroup>,
    /// Shared by the lone commits that are published but not yet in the clog.
    pub setting_status: Padded<Latch<(), latches::CommitStatus>>,
}

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Counters {
    groups: u64,
    members: u64,
    across_backends: u64,
}

impl Counters {
    pub fn add_group(&mut self, members: usize, is_across_backends: bool) {
        self.groups += 1;
        self.members += members as u64;
        self.across_backends += u64::from(is_across_backends);
        Histogram::CommitGroupMembers.add(members as u64);
    }
}

/// A leader's working memory.
#[derive(Default)]
struct Scratch {
    members: Vec<ProcId>,
    xids: Vec<Xid>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
    static RECORD: RefCell<Payload> = RefCell::default();
}

impl Transactions {
    /// Has the session in slot `me` commit the transaction in slot `owner`. It is published on
    /// return, but not flushed. On an error nothing has happened.
    pub fn commit(&self, me: ProcId, owner: ProcId, synchronous: bool) -> Result<Csn> {
        self.clog.pin(self.procs.xid(owner))?;
        self.note_committer(owner);
        Ok(match self.clog_update {
            ClogUpdate::Grouped => self.commit_in_group(me, owner, synchronous),
            ClogUpdate::Locked | ClogUpdate::CompareAndSwap => self.commit_alone(owner, synchronous),
        })
    }

    fn commit_in_group(&self, me: ProcId, owner: ProcId, synchronous: bool) -> Csn {
        let member = &self.procs.get(me).member;
        member.synchronous.store_release(synchronous.into());
        member.backend.store_release(Wakeups::this_backend().map_or(u32::MAX, |backend| backend as u32));
        member.owner.store_release(owner.0);
        member.csn.store_release(PENDING);
        member.is_in_clog.store_release(0);
        let previous = loop {
            let head = self.groups.head.load();
            member.next.store_release(head);
            if self.groups.head.compare_and_set(head, me.0 + 1) {
                break head;
            }
        };
        if previous == END {
            self.lead(me);
        }
        let is_done = || member.csn.load() != PENDING;
        while !spin_until(is_done) {
            self.procs.wakeups.park(Wait::XactGroupUpdate, me.index(), None);
        }
        Lsn(member.csn.load())
    }

    fn lead(&self, me: ProcId) {
        let _critical = Critical::enter();
        let mut scratch = SCRATCH.take();
        let Scratch { members, xids } = &mut scratch;
        let member = |id: ProcId| &self.procs.get(id).member;
        let owner = |id: ProcId| ProcId(member(id).owner.load());

        let mut counters = self.groups.leader.exclusive();
        let follow = |link: u32| link.checked_sub(1).map(ProcId);
        members.extend(std::iter::successors(follow(self.groups.head.swap(END)), |&id| {
            follow(member(id).next.load())
        }));
        xids.extend(members.iter().map(|&id| self.procs.xid(owner(id))));

        let csn = self.log_commit(xids);
        self.clog.commit_pinned(xids, csn);
        members.iter().for_each(|&id| member(id).is_in_clog.store_release(1));
        self.finish(members.iter().map(|&id| owner(id)), Fate::Committed(csn));
        self.visibility.publish(csn, members.iter().any(|&id| member(id).synchronous.load() != 0));

        let is_elsewhere = |&id: &ProcId| member(id).backend.load() != member(me).backend.load();
        counters.add_group(members.len(), members.iter().any(is_elsewhere));
        drop(counters);

        // A member may commit again as soon as it has its CSN, so nothing of it is read after that.
        for id in members.drain(..) {
            member(id).csn.store_release(csn.0);
            if id != me {
                self.procs.wake(id);
            }
        }
        xids.clear();
        SCRATCH.set(scratch);
    }

    #[inline]
    pub(crate) fn log_commit(&self, xids: &[Xid]) -> Csn {
        let mut record = RECORD.take();
        record.restart(Kind::Commit);
        xids.iter().for_each(|xid| _ = record.int(xid.0));
        let csn = self.wal.append(&record);
        RECORD.set(record);
        csn
    }

    /// Runs `action` while no group is half done. A checkpoint takes its redo point here: every
    /// commit before that point is then in the clog pages that it goes on to write.
    pub fn between_groups<T>(&self, action: impl FnOnce() -> T) -> T {
        let _leader = self.groups.leader.exclusive();
        self.outwait_lone_commits();
        action()
    }

    /// Replays a commit record, and returns its XIDs.
    pub fn redo_commit(&self, csn: Csn, mut fields: Fields<'_>) -> Result<Vec<Xid>> {
        let mut xids = Vec::new();
        while !fields.is_empty() {
            let xid = Xid(fields.int()?);
            self.clog.pin(xid)?;
            self.clog.commit_pinned(&mut [xid], csn);
            xids.push(xid);
        }
        Ok(xids)
    }

    /// Whether the last commit that `member` asked for has been set in the clog.
    pub fn is_in_clog(&self, member: ProcId) -> bool {
        self.procs.get(member).member.is_in_clog.load() != 0
    }

    pub fn group_counters(&self) -> [(&'static str, u64); 3] {
        let counters = self.groups.leader.shared();
        [
            ("commit_groups", counters.groups),
            ("commit_group_members", counters.members),
            ("commit_groups_across_backends", counters.across_backends),
        ]
    }
}
