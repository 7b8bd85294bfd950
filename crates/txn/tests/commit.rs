//! The commit path and snapshots: under shuttle where they race, and plainly where they don't.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cohort_disk::Folder;
use cohort_shmem::model::{check, spawn, unscheduled};
use cohort_shmem::{Segment, Wakeups};
use cohort_txn::{Clog, ClogUpdate, Csn, Fate, ProcId, Sizes, SnapshotSlots, Transactions, Xid};
use cohort_wal::record::{Fields, Kind};
use cohort_wal::{Lsn, Reader, Segments, Wal};

const SEGMENT: u64 = 1 << 16;
const SLOTS: usize = 8;

struct World {
    txns: &'static Transactions,
    wal: &'static Wal,
    segment: Segment,
    _directory: tempfile::TempDir,
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl World {
    fn new(clog_buffers: usize) -> Self {
        Self::with(clog_buffers, ClogUpdate::Grouped)
    }

    fn with(clog_buffers: usize, clog_update: ClogUpdate) -> Self {
        let directory = tempfile::tempdir_in("/dev/shm").unwrap();
        let folder = Folder::open(directory.path()).unwrap();
        let mut segment = Segment::new(1 << 26).unwrap();
        let wakeups = leak(Wakeups::new(&mut segment, 0, SLOTS).unwrap());
        let segments = Segments::new(&mut segment, folder.child("wal").unwrap(), SEGMENT);
        let wal = leak(Wal::new(&mut segment, wakeups, segments, 1 << 16, 4096));
        wal.segments().create(1).unwrap();
        wal.open(Lsn(wal.segments().size())).unwrap();
        let sizes = Sizes { processes: 2, proc_slots: SLOTS, clog_buffers };
        let mut txns = Transactions::new(&mut segment, wakeups, wal, folder.child("clog").unwrap(), sizes);
        txns.clog_update = clog_update;
        let txns = leak(txns);
        txns.start();
        Self { txns, wal, segment, _directory: directory }
    }

    fn begin(&self) -> (ProcId, Xid) {
        let proc = self.txns.procs.register(0..SLOTS).unwrap();
        (proc, self.txns.assign_xid(proc).unwrap())
    }

    fn commit_one(&self) -> Xid {
        let (proc, xid) = self.begin();
        self.txns.commit(proc, proc, false).unwrap();
        self.txns.procs.unregister(proc);
        xid
    }

    fn logged_commits(&self) -> Vec<(Xid, Csn)> {
        self.wal.flush(self.wal.reserved());
        let (mut reader, mut commits) =
            (Reader::new(self.wal.segments(), Lsn(self.wal.segments().size())), Vec::new());
        while let Some((lsn, payload)) = reader.next_record().unwrap() {
            let (kind, mut fields) = Fields::parse(payload).unwrap();
            while kind == Kind::Commit && !fields.is_empty() {
                commits.push((Xid(fields.int().unwrap()), lsn));
            }
        }
        commits.sort();
        commits
    }

    fn counter(&self, name: &str) -> u64 {
        let mut all = self.txns.group_counters().into_iter().chain(self.txns.clog.counters());
        all.find(|(counter, _)| *counter == name).unwrap().1
    }

    /// Pushes every earlier XID out of the ring.
    fn turn_the_ring(&self) {
        (0..34_000).for_each(|_| _ = self.commit_one());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.segment.discard().unwrap();
    }
}

/// Commits each transaction on a thread of its own, and checks that each was applied exactly once.
fn commit_concurrently(world: &World, running: &[(ProcId, Xid)]) -> Vec<(Xid, Csn)> {
    let txns = world.txns;
    let commit = |&(proc, xid)| {
        spawn(move || {
            let csn = txns.commit(proc, proc, false).unwrap();
            assert_eq!(txns.fate(xid, false).unwrap(), Fate::Committed(csn));
            assert_eq!(txns.procs.xid(proc), Xid::NONE);
            assert!(txns.visibility.published() >= csn);
            (xid, csn)
        })
    };
    let threads: Vec<_> = running.iter().map(commit).collect();
    let results: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    let mut logged = unscheduled(|| world.logged_commits());
    logged.retain(|(xid, _)| running.iter().any(|(_, member)| member == xid));
    assert_eq!(logged, results);
    results
}

/// Threads are switched at every atomic operation, so this includes a leader detaching the list,
/// and a new group forming, between a member's read of the head and its push.
#[test]
fn each_member_is_applied_and_woken_once_however_groups_form() {
    static GROUP_COUNTS_SEEN: AtomicU64 = AtomicU64::new(0);
    check(1500, || {
        let world = unscheduled(|| World::new(4));
        let running = unscheduled(|| [world.begin(), world.begin(), world.begin()]);
        commit_concurrently(&world, &running);
        assert_eq!(world.counter("commit_group_members"), 3);
        GROUP_COUNTS_SEEN.fetch_or(1 << world.counter("commit_groups"), Relaxed);
    });
    assert_eq!(GROUP_COUNTS_SEEN.load(Relaxed), 0b1110, "one, two and three groups all occur");
}

/// The three statuses share a byte or two of the clog.
#[test]
fn lone_commits_lose_no_status_and_precede_no_redo_point_without_it() {
    for clog_update in [ClogUpdate::Locked, ClogUpdate::CompareAndSwap] {
        check(400, move || {
            let world = unscheduled(|| World::with(4, clog_update));
            let (txns, running) = (world.txns, unscheduled(|| [world.begin(), world.begin(), world.begin()]));
            let statuses = move || running.map(|(_, xid)| txns.clog.is_committed(xid).unwrap());
            let checkpoint = spawn(move || (txns.between_groups(|| txns.wal.reserved()), statuses()));
            let commits = commit_concurrently(&world, &running);
            let (redo, written) = checkpoint.join().unwrap();
            assert!(commits.iter().zip(written).all(|(&(_, csn), is_written)| is_written || csn > redo));
            assert_eq!((statuses(), world.counter("commit_groups")), ([true; 3], 3));
        });
    }
}

#[test]
fn a_group_spans_clog_pages_one_of_which_was_evicted() {
    static SPANNING_GROUPS: AtomicU64 = AtomicU64::new(0);
    check(300, || {
        let world = unscheduled(|| World::new(2));
        let next_page = || world.txns.xids.resume_at(world.txns.xids.limit() + Clog::XIDS_PER_PAGE + 1);
        let (earlier, running) = unscheduled(|| {
            let (earlier, old) = (world.commit_one(), world.begin());
            for _ in 0..2 {
                next_page();
                world.commit_one();
            }
            assert!(world.counter("clog_evictions") >= 2);
            (earlier, [old, world.begin()])
        });
        let results = commit_concurrently(&world, &running);
        SPANNING_GROUPS.fetch_add((results[0].1 == results[1].1).into(), Relaxed);
        for xid in [earlier, running[0].1, running[1].1] {
            assert!(world.txns.clog.is_committed(xid).unwrap());
        }
    });
    assert!(SPANNING_GROUPS.load(Relaxed) > 0);
}

#[test]
fn a_pruner_finds_a_snapshot_or_is_no_newer_than_it() {
    check(1500, || {
        let world = unscheduled(|| World::new(4));
        let (txns, (proc, _)) = (world.txns, unscheduled(|| world.begin()));
        let reader =
            spawn(move || SnapshotSlots::new(txns, 0).take(ProcId(0), Csn::default(), false).unwrap().0);
        txns.commit(proc, proc, false).unwrap();
        let pins = txns.pins();
        let view = reader.join().unwrap();
        assert!(pins.iter().any(|pin| pin.view == view || pin.onward && pin.view.csn <= view.csn));
    });
}

#[test]
fn a_synchronous_commit_is_visible_after_its_flush_and_not_before() {
    check(1000, || {
        let world = unscheduled(|| World::new(4));
        let (txns, wal, (proc, _)) = (world.txns, world.wal, unscheduled(|| world.begin()));
        let flush = move || {
            wal.flush(wal.reserved());
            txns.visibility.advance();
        };
        let writer = spawn(flush);
        let csn = txns.commit(proc, proc, true).unwrap();
        assert!(txns.visibility.visible() < csn || wal.flushed() >= csn);
        writer.join().unwrap();
        assert_eq!(txns.visibility.visible() >= csn, wal.flushed() >= csn);
    });
}

#[test]
fn a_csn_outlives_the_ring_only_while_a_snapshot_saw_it_running() {
    let world = World::new(4);
    let slots = SnapshotSlots::new(world.txns, 0);
    let fate = |xid| world.txns.fate(xid, false).unwrap();
    let (before, (seen_proc, seen), (slow_proc, slow), (aborted_proc, aborted)) =
        (world.commit_one(), world.begin(), world.begin(), world.begin());
    let (view, place) = slots.take(ProcId(0), Csn::default(), false).unwrap();
    let csn = world.txns.commit(seen_proc, seen_proc, false).unwrap();
    world.txns.abort(aborted_proc);
    let after = world.commit_one();

    world.turn_the_ring();
    assert_eq!([before, after].map(fate), [Fate::LONG_COMMITTED; 2]);
    assert_eq!(
        [seen, slow, aborted].map(fate),
        [Fate::Committed(csn), Fate::Running(slow_proc), Fate::Aborted]
    );
    assert_eq!([before, after].map(|xid| view.sees(xid, Lsn(1))), [true, false]);

    slots.release(place);
    world.txns.commit(slow_proc, slow_proc, false).unwrap();
    world.turn_the_ring();
    assert_eq!([seen, slow].map(fate), [Fate::LONG_COMMITTED; 2]);
}
