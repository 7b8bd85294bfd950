//! What can be locked, and which modes conflict.

use std::fmt;

use zerocopy::FromZeros;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LockTag {
    Relation(u32),
    Object(u32),
    /// The hash of a name that is being created.
    Name(u64),
    /// The right to add a page to the table with this file.
    Extension(u32),
    Advisory {
        database: u32,
        key: u64,
        pair: bool,
    },
}

impl LockTag {
    /// The hash is FNV-1a. A prepared transaction logs it, so it must be the same in every build.
    pub fn name(namespace: u64, name: &str) -> Self {
        let bytes = namespace.to_le_bytes().into_iter().chain(name.bytes());
        Self::Name(
            bytes.fold(0xCBF2_9CE4_8422_2325, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
            }),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LockMode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

impl LockMode {
    /// The modes of ordinary reads and writes. They do not conflict with each other.
    pub(crate) fn is_weak(self) -> bool {
        self <= Self::RowExclusive
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RowMode {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

impl RowMode {
    pub fn conflicts_with(self, other: Self) -> bool {
        Modes::from(self).conflict_with(other.into())
    }
}

/// A row version: its page's key, and its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowId {
    pub page: u64,
    pub slot: u8,
}

/// A set of modes: the eight of [`LockMode`] in the low bits, then the four of [`RowMode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromZeros)]
#[repr(transparent)]
pub(crate) struct Modes(pub u16);

/// For each mode, those that it conflicts with.
const CONFLICTS: [u16; 12] = [
    0b1000_0000, // AccessShare
    0b1100_0000, // RowShare
    0b1111_0000, // RowExclusive
    0b1111_1000, // ShareUpdateExclusive
    0b1110_1100, // Share
    0b1111_1100, // ShareRowExclusive
    0b1111_1110, // Exclusive
    0b1111_1111, // AccessExclusive
    0b1000 << 8, // FOR KEY SHARE
    0b1100 << 8, // FOR SHARE
    0b1110 << 8, // FOR NO KEY UPDATE
    0b1111 << 8, // FOR UPDATE
];

impl Modes {
    /// `None` unless it is a single mode, or none at all.
    pub fn from_logged(bits: u16) -> Option<Self> {
        (bits.count_ones() <= 1 && bits >> CONFLICTS.len() == 0).then_some(Self(bits))
    }

    /// Whether any of these conflicts with the single mode `wanted`.
    #[inline]
    pub fn conflict_with(self, wanted: Self) -> bool {
        self.0 & CONFLICTS[wanted.0.trailing_zeros() as usize] != 0
    }

    /// Whether this single mode conflicts with a weak one.
    pub fn is_strong(self) -> bool {
        Self(0b111).conflict_with(self)
    }

    pub fn lock_mode(self) -> Option<LockMode> {
        use LockMode::{
            AccessExclusive, AccessShare, Exclusive, RowExclusive, RowShare, Share, ShareRowExclusive,
            ShareUpdateExclusive,
        };
        let all = [
            AccessShare,
            RowShare,
            RowExclusive,
            ShareUpdateExclusive,
            Share,
            ShareRowExclusive,
            Exclusive,
            AccessExclusive,
        ];
        all.into_iter().find(|&mode| self == mode.into())
    }

    pub fn name(self) -> &'static str {
        const NAMES: [&str; 12] = [
            "AccessShareLock",
            "RowShareLock",
            "RowExclusiveLock",
            "ShareUpdateExclusiveLock",
            "ShareLock",
            "ShareRowExclusiveLock",
            "ExclusiveLock",
            "AccessExclusiveLock",
            "FOR KEY SHARE",
            "FOR SHARE",
            "FOR NO KEY UPDATE",
            "FOR UPDATE",
        ];
        NAMES[self.0.trailing_zeros() as usize]
    }
}

impl From<LockMode> for Modes {
    fn from(mode: LockMode) -> Self {
        Self(1 << mode as u16)
    }
}

impl From<RowMode> for Modes {
    fn from(mode: RowMode) -> Self {
        Self(0x100 << mode as u16)
    }
}

impl std::ops::BitOrAssign for Modes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A prepared transaction logs the numbers of those up to `Page`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
#[repr(u32)]
pub(crate) enum Class {
    Relation = 0,
    Object,
    Name,
    Advisory,
    AdvisoryPair,
    /// Row locks are held by page,
    Page,
    /// and waited for by row.
    Row,
    Extension,
}

/// Any lockable thing, as the shared tables store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
#[repr(C)]
pub(crate) struct Key {
    pub id: u64,
    /// An advisory lock's database, or a row's slot.
    pub detail: u32,
    pub class: Class,
}

impl Key {
    pub fn page(page: u64) -> Self {
        Self { id: page, detail: 0, class: Class::Page }
    }

    pub fn row(row: RowId) -> Self {
        Self { id: row.page, detail: row.slot.into(), class: Class::Row }
    }

    pub fn tag(self) -> Option<LockTag> {
        let Self { id, detail: database, class } = self;
        match class {
            Class::Relation => Some(LockTag::Relation(id as u32)),
            Class::Object => Some(LockTag::Object(id as u32)),
            Class::Extension => Some(LockTag::Extension(id as u32)),
            Class::Name => Some(LockTag::Name(id)),
            Class::Advisory | Class::AdvisoryPair => {
                Some(LockTag::Advisory { database, key: id, pair: class == Class::AdvisoryPair })
            }
            Class::Page | Class::Row => None,
        }
    }

    pub fn relation(self) -> Option<u32> {
        (self.class == Class::Relation).then_some(self.id as u32)
    }

    /// A number below `1 << bits`.
    #[inline]
    pub fn hash(self, bits: u32) -> usize {
        let mixed = self.id ^ (u64::from(self.detail) << 24).rotate_left(self.class as u32);
        (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)) as usize
    }
}

impl From<LockTag> for Key {
    fn from(tag: LockTag) -> Self {
        let (id, detail, class) = match tag {
            LockTag::Relation(oid) => (oid.into(), 0, Class::Relation),
            LockTag::Object(oid) => (oid.into(), 0, Class::Object),
            LockTag::Extension(file) => (file.into(), 0, Class::Extension),
            LockTag::Name(hash) => (hash, 0, Class::Name),
            LockTag::Advisory { database, key, pair: false } => (key, database, Class::Advisory),
            LockTag::Advisory { database, key, pair: true } => (key, database, Class::AdvisoryPair),
        };
        Self { id, detail, class }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (high, low) = (self.id >> 32, self.id as u32);
        match self.class {
            Class::Relation => write!(f, "relation {low}"),
            Class::Object => write!(f, "object {low}"),
            Class::Extension => write!(f, "extension of file {low}"),
            Class::Name => write!(f, "the name of a new object"),
            Class::Advisory => write!(f, "advisory lock [{},{high},{low},1]", self.detail),
            Class::AdvisoryPair => write!(f, "advisory lock [{},{high},{low},2]", self.detail),
            Class::Page | Class::Row => write!(f, "tuple ({low},{}) of file {high}", self.detail),
        }
    }
}
