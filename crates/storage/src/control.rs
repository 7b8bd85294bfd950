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

use cohort_disk::{Folder, checksum, cipher};
use cohort_txn::{Error, Result};
use cohort_wal::sector;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

const NAME: &str = "control";
const MAGIC: [u8; 8] = *b"CohortDB";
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

impl Control {
    /// For a new folder. The log starts with its second segment, so that no LSN is 0.
    pub fn new(folder: &Folder, segment_size: u64) -> Self {
        let redo = (segment_size / sector::SIZE * sector::capacity(folder)).into();
        let (version, segment_size) = (FORMAT_VERSION.into(), segment_size.into());
        Self { magic: MAGIC, version, stopped_cleanly: 1.into(), segment_size, redo, ..Self::new_zeroed() }
    }

    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let Some(bytes) = folder.read(NAME)? else { return Ok(None) };
        let problem =
            |what: &str| Error::Corrupt(format!("data folder \"{}\" {what}", folder.path().display()));
        let version =
            bytes.strip_prefix(&MAGIC).and_then(<[u8]>::first_chunk).map(|bytes| u32::from_le_bytes(*bytes));
        if let Some(other) = version.filter(|&version| version != FORMAT_VERSION) {
            return Err(problem(&format!(
                "has format version {other}, and this server reads version {FORMAT_VERSION}"
            )));
        }
        let damaged = || problem("has a damaged control file");
        let (control, rest) = Self::read_from_prefix(&bytes).map_err(|_| damaged())?;
        let seal = rest.strip_prefix(&checksum(0, control.as_bytes()).to_le_bytes()).ok_or_else(damaged)?;
        match (folder.cipher(), seal.len()) {
            (None, 0) => Ok(Some(control)),
            (None, cipher::OVERHEAD) => Err(problem("is encrypted, and has lost its file \"keys\"")),
            (Some(cipher), cipher::OVERHEAD)
                if cipher.decryptor().decrypt(0, control.as_bytes(), &mut seal.to_vec()) =>
            {
                Ok(Some(control))
            }
            _ => Err(damaged()),
        }
    }

    /// From outside a server, whose write may spoil one read.
    pub fn require(folder: &Folder) -> Result<Self> {
        let missing = || format!("data folder \"{}\" has no control file", folder.path().display());
        Self::read(folder).or_else(|_| Self::read(folder))?.ok_or_else(|| Error::Corrupt(missing()))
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
}
