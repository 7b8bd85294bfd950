//! The records of two-phase commit. An ordinary commit record ends a prepared transaction too.
//!
//! | Record | Fields |
//! |---|---|
//! | `Prepare` | XID; GID as bytes; database; owner; microseconds since 1970; 1 if serializable; the number of effects; each one's [`EffectKind`] and its file or OID; then [`SavedLock`]s up to the end |
//! | `PreparedLock` | XID; a [`SavedLock`] that has followed its row to a new version, or left a reused slot |
//! | `AbortPrepared` | XID |

use cohort_lock::SavedLock;
use cohort_txn::{Result, Xid};
use cohort_wal::record::{Fields, Kind, Payload, malformed};

use super::effects::{Effect, EffectKind};

pub(crate) struct PrepareRecord {
    pub xid: Xid,
    pub gid: Vec<u8>,
    pub database: u32,
    pub owner: u32,
    pub micros: u64,
    pub is_serializable: bool,
    pub effects: Vec<Effect>,
    pub locks: Vec<SavedLock>,
}

impl PrepareRecord {
    pub fn encode(&self) -> Payload {
        let mut out = Payload::new(Kind::Prepare);
        out.int(self.xid.0).bytes(&self.gid).int(self.database).int(self.owner).int(self.micros);
        out.int(self.is_serializable).int(self.effects.len() as u64);
        for &(kind, value) in &self.effects {
            out.int(kind as u32).int(value);
        }
        self.locks.iter().for_each(|lock| lock.encode(&mut out));
        out
    }

    pub fn decode(fields: &mut Fields<'_>) -> Result<Self> {
        Ok(Self {
            xid: Xid(fields.int()?),
            gid: fields.bytes()?.into(),
            database: fields.int()?,
            owner: fields.int()?,
            micros: fields.int()?,
            is_serializable: fields.int::<u8>()? != 0,
            effects: (0..fields.int::<u64>()?).map(|_| read_effect(fields)).collect::<Result<_>>()?,
            locks: SavedLock::decode_all(fields)?,
        })
    }
}

fn read_effect(fields: &mut Fields<'_>) -> Result<Effect> {
    let kinds = [EffectKind::CreatedFile, EffectKind::DroppedFile, EffectKind::ChangedCatalog];
    Ok((*kinds.get(fields.int::<usize>()?).ok_or_else(malformed)?, fields.int()?))
}
