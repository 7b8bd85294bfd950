//! The log against real files, and its insertion locks under shuttle.

use cohort_disk::Folder;
use cohort_shmem::atomic::AtomicU32;
use cohort_shmem::model::{check, spawn, unscheduled};
use cohort_shmem::{Segment, Wakeups};
use cohort_wal::insertion_locks::InsertionLocks;
use cohort_wal::record::{Fields, Kind, Payload};
use cohort_wal::{Lsn, Progress, Reader, Segments, Wal, sector};

const FILE_SIZE: u64 = 4096;
const SEGMENT: u64 = FILE_SIZE / sector::SIZE * sector::CAPACITY;
const START: Lsn = Lsn(SEGMENT);

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn open(directory: &tempfile::TempDir, end: Lsn, buffers: usize) -> Wal {
    let mut segment = Segment::new(1 << 16).unwrap();
    let wakeups = leak(Wakeups::new(&mut segment, 0, 1).unwrap());
    let folder = Folder::at(directory.path());
    let segments = Segments::new(&mut segment, folder.clone(), FILE_SIZE);
    if folder.numbers().unwrap().is_empty() {
        segments.create(1).unwrap();
    }
    let wal = Wal::new(&mut segment, wakeups, segments, buffers, 0);
    wal.open(end).unwrap();
    wal
}

fn append(wal: &Wal, content: &[u8]) -> Lsn {
    wal.append(Payload::new(Kind::Message).bytes(content))
}

fn try_read(wal: &Wal, from: Lsn) -> Result<Vec<Vec<u8>>, String> {
    let mut reader = Reader::new(wal.segments(), from);
    let mut contents = Vec::new();
    while let Some((_, payload)) = reader.next_record().map_err(|error| error.to_string())? {
        contents.push(Fields::parse(payload).unwrap().1.bytes().unwrap().to_vec());
    }
    Ok(contents)
}

fn read(wal: &Wal, from: Lsn) -> Vec<Vec<u8>> {
    try_read(wal, from).unwrap()
}

fn overwrite(directory: &tempfile::TempDir, segment: &str, offset: u64, bytes: &[u8]) {
    Folder::at(directory.path()).file(segment).unwrap().write_at(offset, bytes).unwrap();
}

/// With its header, a record of this fills one sector.
const ONE_SECTOR: [u8; 489] = [7; _];

#[test]
fn records_larger_than_the_ring_and_a_segment_read_back() {
    let directory = tempfile::tempdir().unwrap();
    let wal = open(&directory, START, 8192);
    let contents: Vec<_> = [0, 1, 900, 20_000, 3].map(|len| vec![len as u8; len]).into();
    contents.iter().for_each(|content| wal.flush(append(&wal, content)));
    assert_eq!(read(&wal, START), contents);

    let copy = tempfile::tempdir().unwrap();
    assert_eq!(wal.segments().copy_until(&Folder::at(copy.path()), START, None).unwrap(), wal.flushed());
    assert_eq!(read(&open(&copy, wal.flushed(), 8192), START), contents);
}

#[test]
fn old_records_in_a_recycled_segment_are_not_part_of_the_log() {
    let directory = tempfile::tempdir().unwrap();
    let wal = open(&directory, START, 8192);
    let fill_segment = || (0..8).map(|_| append(&wal, &ONE_SECTOR)).last().unwrap();
    assert_eq!(fill_segment(), Lsn(2 * SEGMENT));
    wal.flush(wal.reserved());
    wal.segments().recycle(wal.flushed(), Lsn(10 * SEGMENT)).unwrap();
    assert_eq!(Folder::at(directory.path()).numbers().unwrap(), [2, 3]);
    wal.flush(fill_segment());
    assert_eq!(read(&wal, Lsn(2 * SEGMENT)).len(), 8);
}

#[test]
fn records_beyond_a_torn_one_do_not_come_back() {
    let directory = tempfile::tempdir().unwrap();
    let wal = open(&directory, START, 8192);
    append(&wal, &ONE_SECTOR);
    wal.flush(append(&wal, b"ghost"));
    overwrite(&directory, "1", 0, &[0; 512]);
    assert!(read(&wal, START).is_empty());

    wal.segments().erase_after(START).unwrap();
    assert_eq!(std::fs::read(directory.path().join("1")).unwrap(), [0; FILE_SIZE as usize]);
}

#[test]
fn damage_is_never_taken_for_the_end() {
    let damaged = |damage: &dyn Fn(&tempfile::TempDir)| {
        let directory = tempfile::tempdir().unwrap();
        let wal = open(&directory, START, 8192);
        (0..20).for_each(|_| wal.flush(append(&wal, &ONE_SECTOR)));
        wal.note_flushed().unwrap();
        damage(&directory);
        try_read(&wal, START).unwrap_err()
    };
    for (segment, offset, bytes) in [
        ("1", 1024, &[0; 512][..]),
        ("2", 0, &[0; 4096]),
        ("3", 512, &[0; 512]),
        ("3", 0, &[0; 4096]),
        ("3", 1536, b"last flush"),
    ] {
        let error = damaged(&|directory| overwrite(directory, segment, offset, bytes));
        assert!(
            error.contains(&format!("/{segment}\" is damaged in the sector at offset {offset} ")),
            "{error}"
        );
    }
    for segment in ["1", "2", "3"] {
        let error = damaged(&|directory| Folder::at(directory.path()).remove(segment).unwrap());
        assert!(error.ends_with(&format!("/{segment}\" is missing")), "{error}");
    }
    let error = damaged(&|directory| Folder::at(directory.path()).file("3").unwrap().truncate(512).unwrap());
    assert!(error.ends_with("has 512 bytes instead of 4096"), "{error}");
}

#[test]
fn a_flusher_never_passes_an_unfinished_insertion() {
    race_inserters_and_flushers(6000, Progress::Atomic);
    race_inserters_and_flushers(2000, Progress::Locked);
}

fn race_inserters_and_flushers(schedules: usize, progress: Progress) {
    const FIRST: u64 = 10;
    check(schedules, move || {
        let locks = leak(InsertionLocks::default());
        locks.choose(progress);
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
