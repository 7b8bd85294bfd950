//! The control file, which says where recovery starts. It fits one sector, so it is overwritten in
//! place, which works on a full disk too.
//!
//! | Offset | Size | |
//! |---|---|---|
//! | 0 | 8 | `CohortDB` |
//! | 8 | 4 | format version of the whole folder |
//! | 12 | 4 | 1 after a clean stop, otherwise 0 |
//! | 16 | 8 | size of a WAL segment |
//! | 24 | 8 | redo point: every change before it is in the data files |
//! | 32 | 8 + 8 | the XID and the OID from which counting may resume |
//! | 48 | 8 + 8 | the clog's floor, and its first page that has not been created |
//! | 64 | 8 | where the WAL ended at the last crash |
//! | 72 | 8 | where the checkpoint's record starts, or 0 if there has been none |
//! | 80 | 8 | 0, or exactly where the WAL ends: in a backup, and while recovery erases what follows |
//! | 88 | 4 | checksum of all the above |
//! | 92 | 32 | only in an encrypted folder: a salt, and a tag over the fields |
//!
//! The first 12 bytes are the same in every version of the format, so any server can name another.

use cohort_disk::{Folder, checksum, cipher};
use cohort_shmem::Segment;
use cohort_txn::{Error, Result};
use cohort_wal::{Lsn, Reader, Segments, sector};
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

const NAME: &str = "control";
const MAGIC: [u8; 8] = *b"CohortDB";
/// `docs/formats.md` says when to raise it, and what else to do then.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Control {
    magic: [u8; 8],
    pub version: U32,
    pub stopped_cleanly: U32,
    pub segment_size: U64,
    pub redo: U64,
    pub xid_limit: U64,
    pub oid_limit: U64,
    pub xid_floor: U64,
    pub clog_pages: U64,
    pub last_crash: U64,
    pub checkpoint: U64,
    pub log_end: U64,
}

fn problem(folder: &Folder, what: &str) -> Error {
    Error::Corrupt(format!("data folder \"{}\" {what}", folder.path().display()))
}

fn check_version(folder: &Folder, control: &[u8]) -> Result<()> {
    match control.strip_prefix(&MAGIC).and_then(<[u8]>::first_chunk).map(|bytes| u32::from_le_bytes(*bytes)) {
        Some(other) if other != FORMAT_VERSION => Err(problem(
            folder,
            &format!("has format version {other}, and this server reads version {FORMAT_VERSION}"),
        )),
        _ => Ok(()),
    }
}

/// Refuses a folder of another format version. It needs no key.
pub fn check_format(folder: &Folder) -> Result<()> {
    check_version(folder, &folder.read(NAME)?.unwrap_or_default())
}

impl Control {
    /// For a new folder. The log starts with its second segment, so that no LSN is 0.
    pub fn new(folder: &Folder, segment_size: u64) -> Self {
        let redo = (segment_size / sector::SIZE * sector::capacity(folder)).into();
        let (version, segment_size) = (FORMAT_VERSION.into(), segment_size.into());
        Self { magic: MAGIC, version, stopped_cleanly: 1.into(), segment_size, redo, ..Self::new_zeroed() }
    }

    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let Some(bytes) = folder.read(NAME)? else { return Ok(None) };
        check_version(folder, &bytes)?;
        let damaged = || problem(folder, "has a damaged control file");
        let (control, rest) = Self::read_from_prefix(&bytes).map_err(|_| damaged())?;
        let seal = rest.strip_prefix(&checksum(0, control.as_bytes()).to_le_bytes()).ok_or_else(damaged)?;
        match (folder.cipher(), seal.len()) {
            (None, 0) => Ok(Some(control)),
            (None, cipher::OVERHEAD) => Err(problem(folder, "is encrypted, and has lost its file \"keys\"")),
            (Some(cipher), cipher::OVERHEAD)
                if cipher.decryptor().decrypt(0, control.as_bytes(), &mut seal.to_vec()) =>
            {
                Ok(Some(control))
            }
            _ => Err(damaged()),
        }
    }

    /// It reads twice if need be, since a running server's write may spoil one read.
    pub fn require(folder: &Folder) -> Result<Self> {
        Self::read(folder)
            .or_else(|_| Self::read(folder))?
            .ok_or_else(|| problem(folder, "has no control file"))
    }

    pub fn write(&self, folder: &Folder) -> Result<()> {
        let mut bytes = [self.as_bytes(), &checksum(0, self.as_bytes()).to_le_bytes()].concat();
        if let Some(cipher) = folder.cipher() {
            let mut seal = [0; cipher::OVERHEAD];
            cipher.encryptor().encrypt(0, self.as_bytes(), &mut seal);
            bytes.extend(seal);
        }
        Ok(match folder.existing_file(NAME)? {
            Some(file) => file.write_at(0, &bytes).map(|()| file.sync()),
            None => folder.replace(NAME, |file| file.write_at(0, &bytes)),
        }?)
    }

    /// The log of `folder`, for reading from outside a server.
    pub fn segments(&self, folder: &Folder) -> Result<Segments> {
        let mut memory =
            Segment::new(1 << 20).map_err(|error| Error::Io(format!("could not map memory: {error}")))?;
        Ok(Segments::new(&mut memory, folder.child("wal")?, self.segment_size.get()))
    }

    pub fn fixed_end(&self) -> Option<Lsn> {
        (self.log_end != 0).then(|| Lsn(self.log_end.get()))
    }

    /// Reads as far as recovery does.
    pub fn reader<'a>(&self, segments: &'a Segments, from: Lsn) -> Reader<'a> {
        let reader = Reader::new(segments, from);
        if let Some(end) = self.fixed_end() { reader.until(end) } else { reader }
    }
}
