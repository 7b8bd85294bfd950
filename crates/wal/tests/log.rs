//! The log against real files, and its insertion locks under shuttle.

use cohort_disk::Folder;
use cohort_shmem::atomic::AtomicU32;
use cohort_shmem::model::{check, spawn, unscheduled};
use cohort_shmem::{Segment, Wakeups};
use cohort_wal::insertion_locks::InsertionLocks;
use cohort_wal::record::{Fields, Kind, Payload};
use cohort_wal::{Lsn, Reader, Segments, Wal};

const SEGMENT: u64 = 4096;
const START: Lsn = Lsn(SEGMENT);

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn open(directory: &tempfile::TempDir, end: Lsn, buffers: usize) -> Wal {
    let mut segment = Segment::new(1 << 16).unwrap();
    let wakeups = leak(Wakeups::new(&mut segment, 0, 1).unwrap());
    let segments = Segments::new(&mut segment, Folder::open(directory.path()).unwrap(), SEGMENT);
    let wal = Wal::new(&mut segment, wakeups, segments, buffers);
    wal.start_at(end);
    wal.open().unwrap();
    wal
}

fn append(wal: &Wal, content: &[u8]) -> Lsn {
    wal.append(Payload::new(Kind::Message).bytes(content))
}

fn read(wal: &Wal, from: Lsn) -> Vec<Vec<u8>> {
    let mut reader = Reader::new(wal.segments(), from);
    let mut contents = Vec::new();
    while let Some((_, payload)) = reader.next_record().unwrap() {
        contents.push(Fields::parse(payload).unwrap().1.bytes().unwrap().to_vec());
    }
    contents
}

#[test]
fn records_larger_than_the_ring_and_a_segment_read_back() {
    let directory = tempfile::tempdir().unwrap();
    let wal = open(&directory, START, 8192);
    let contents: Vec<_> = [0, 1, 900, 20_000, 3].map(|len| vec![len as u8; len]).into();
    contents.iter().for_each(|content| wal.flush(append(&wal, content)));
    assert_eq!(read(&wal, START), contents);
}

#[test]
fn old_records_in_a_recycled_segment_are_not_part_of_the_log() {
    let directory = tempfile::tempdir().unwrap();
    let wal = open(&directory, START, 8192);
    let fill_segment = || (0..64).map(|_| append(&wal, &[7; 54])).last().unwrap();
    let end = fill_segment();
    assert_eq!(end, Lsn(2 * SEGMENT));
    wal.flush(end);
    wal.segments().recycle(end, Lsn(10 * SEGMENT)).unwrap();
    assert_eq!(Folder::open(directory.path()).unwrap().numbers().unwrap(), [2]);
    wal.flush(append(&wal, &[8; 54]));
    assert_eq!(read(&wal, end), [[8; 54]]);
}

#[test]
fn records_beyond_a_torn_one_do_not_come_back() {
    let directory = tempfile::tempdir().unwrap();
    let wal = open(&directory, START, 8192);
    append(&wal, b"torn");
    wal.flush(append(&wal, b"ghost"));
    Folder::open(directory.path()).unwrap().file("1").unwrap().write_at(10, b"?").unwrap();
    assert!(read(&wal, START).is_empty());

    wal.segments().erase_after(START).unwrap();
    let wal = open(&directory, START, 8192);
    wal.flush(append(&wal, b"next"));
    assert_eq!(read(&wal, START), [b"next"]);
}

#[test]
fn a_flusher_never_passes_an_unfinished_insertion() {
    const FIRST: u64 = 10;
    check(6000, || {
        let locks = leak(InsertionLocks::default());
        let bytes = leak(<[AtomicU32; 6]>::default());
        locks.start_at(FIRST);
        let threads = [0, 0, 1].map(|favourite| {
            spawn(move || {
                let insertion = locks.reserve(favourite, 2);
                let start = insertion.start;
                bytes[(start - FIRST) as usize].store(1);
                insertion.advance(start + 1);
                bytes[(start + 1 - FIRST) as usize].store(1);
                drop(insertion);
                let whole = locks.wait_until_whole(start + 2);
                assert!(whole >= start + 2);
                assert!(bytes[..(whole - FIRST) as usize].iter().all(|byte| byte.load() == 1));
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn inserters_that_overrun_the_ring_neither_deadlock_nor_lose_bytes() {
    check(200, || {
        let directory = tempfile::tempdir().unwrap();
        let wal = unscheduled(|| leak(open(&directory, START, 8192)));
        let threads = [1, 2, 3].map(|fill| spawn(move || wal.flush(append(wal, &[fill; 7000]))));
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let mut contents = read(wal, START);
        contents.sort();
        assert_eq!(contents, [1, 2, 3].map(|fill| vec![fill; 7000]));
    });
}
