//! Logs that are wrong under right checksums.

use std::cell::RefCell;

use cohort_shmem::Segment;
use cohort_storage::inspect::Record;
use cohort_wal::sector::{self, CAPACITY, Sector};
use cohort_wal::{Lsn, Reader, Segments};
use zerocopy::FromBytes;

use crate::memory::{Disk, Image};

/// Room for the shared state of as many readers as any run makes. Only what is used takes memory.
const SHARED_SPACE: usize = 16 << 30;

fn sector(image: &mut Image, file_size: u64, number: u64) -> &mut Sector {
    let (file, offset) = (number * sector::SIZE / file_size, number * sector::SIZE % file_size);
    let bytes = image.entry(format!("wal/{file}")).or_insert_with(|| vec![0; file_size as usize]);
    Sector::mut_from_prefix(&mut bytes[offset as usize..]).unwrap().0
}

/// The records from `start` up to the log's end or its first damage.
fn read(image: Image, file_size: u64, start: u64) -> Vec<Vec<u8>> {
    thread_local! {
        static SHARED: RefCell<Segment> = RefCell::new(Segment::new(SHARED_SPACE).unwrap());
    }
    let folder = Disk::new(image, file_size).folder().child("wal").unwrap();
    let segments = SHARED.with_borrow_mut(|shared| Segments::new(shared, folder, file_size));
    let mut reader = Reader::new(&segments, Lsn(start));
    std::iter::from_fn(|| Some(reader.next_record().ok()??.1.to_vec())).collect()
}

fn describe(payload: &[u8]) {
    _ = Record::parse(payload).map(|record| record.to_string());
}

/// The reader. An input is a row of sectors, each behind four bytes that make it lie about how full
/// it is, its number, how far the log was durable, and its checksum.
pub mod wal_sectors {
    use super::{CAPACITY, Image, describe, read, sector};

    const FILE_SIZE: u64 = 4096;

    pub fn seeds() -> Vec<Vec<u8>> {
        let sectors =
            |log: &[u8]| log.chunks(CAPACITY as usize).flat_map(|part| [&[0; 4], part].concat()).collect();
        super::wal_records::seeds().iter().map(|seed| sectors(&super::wal_records::log(seed))).collect()
    }

    pub fn run(input: &[u8]) {
        let mut image = Image::new();
        for (number, chunk) in (0u64..).zip(input.chunks(CAPACITY as usize + 4)) {
            let Some((&[unused, shift, lag, flip], bytes)) = chunk.split_first_chunk() else { break };
            let sector = sector(&mut image, FILE_SIZE, number);
            sector.bytes[..bytes.len()].copy_from_slice(bytes);
            let (used, durable) =
                (bytes.len().saturating_sub(unused.into()), number.saturating_sub(lag.into()));
            sector.seal(number ^ u64::from(shift), used as u64, durable * CAPACITY, None);
            sector.bytes[0] ^= flip;
        }
        read(image, FILE_SIZE, 0).iter().for_each(|payload| describe(payload));
    }
}

/// Recovery. An input is records with a separator between them, to follow the template's log.
pub mod wal_records {
    use super::{CAPACITY, describe, read, sector};
    use crate::folder::{TEMPLATE, try_out};
    use crate::sandbox::WAL_FILE_SIZE;

    const SEPARATOR: u8 = 0xFB;

    /// The records of real work: in short runs, and from the first on.
    pub fn seeds() -> Vec<Vec<u8>> {
        let mut records = read(try_out(TEMPLATE.image.clone()), WAL_FILE_SIZE, TEMPLATE.log_end);
        assert!(records.len() > 50, "the template does not stand up to use");
        records.retain(|record| record.len() < 2000);
        let runs = records.windows(2).chain((1..20).map(|count| &records[..count]));
        runs.map(|run| run.join(&[SEPARATOR; 2][..])).collect()
    }

    fn payloads(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || {
            let length =
                input.array_windows().position(|pair| *pair == [SEPARATOR; 2]).unwrap_or(input.len());
            let payload = input.split_off(..length);
            input = input.get(2..).unwrap_or_default();
            payload.filter(|payload| !payload.is_empty())
        })
    }

    pub(super) fn log(input: &[u8]) -> Vec<u8> {
        payloads(input)
            .flat_map(|payload| [&(payload.len() as u32).to_le_bytes(), payload].concat())
            .collect()
    }

    pub fn run(input: &[u8]) {
        payloads(input).for_each(describe);
        let (mut image, mut at, log) = (TEMPLATE.image.clone(), TEMPLATE.log_end, log(input));
        let mut rest = &log[..];
        while !rest.is_empty() {
            let sector = sector(&mut image, WAL_FILE_SIZE, at / CAPACITY);
            let length =
                std::io::Read::read(&mut rest, &mut sector.bytes[(at % CAPACITY) as usize..]).unwrap() as u64;
            sector.seal(at / CAPACITY, at % CAPACITY + length, at, None);
            at += length;
        }
        try_out(image);
    }
}
