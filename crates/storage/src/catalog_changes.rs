//! Telling every backend which catalog objects have changed, so that it can refresh its cache.

use cohort_shmem::atomic::AtomicU64;
use cohort_shmem::{Latch, latches};
use zerocopy::FromZeros;

use crate::Engine;

const RING: usize = 1 << 16;

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct CatalogChanges {
    /// How many OIDs have ever been announced.
    version: AtomicU64,
    oids: Latch<[u32; RING], latches::CatalogChanges>,
}

impl CatalogChanges {
    pub fn announce(&self, oids: &[u32]) {
        let mut ring = self.oids.exclusive();
        let first = self.version.load() as usize;
        (first..).zip(oids).for_each(|(place, &oid)| ring[place % RING] = oid);
        self.version.store((first + oids.len()) as u64);
    }
}

impl Engine {
    #[inline]
    pub fn catalog_version(&self) -> u64 {
        self.cluster.catalog_changes.version.load()
    }

    /// The current version, and the OIDs changed after `since`. `None` if that is too long ago.
    pub fn catalog_changes(&self, since: u64) -> (u64, Option<Vec<u32>>) {
        let ring = self.cluster.catalog_changes.oids.shared();
        let version = self.catalog_version();
        let oids = || (since..version).map(|place| ring[place as usize % RING]).collect();
        (version, (version - since <= RING as u64).then(oids))
    }
}
