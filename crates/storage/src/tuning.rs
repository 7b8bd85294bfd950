//! The part of the [`Config`] that can change while the server runs. It lives in shared memory.

use std::time::Duration;

use cohort_shmem::atomic::AtomicU64;
use zerocopy::FromZeros;

use crate::{Cluster, Config};

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Tuning {
    max_wal_size: AtomicU64,
    checkpoint_timeout_us: AtomicU64,
    wal_writer_delay_us: AtomicU64,
    logs_checkpoints: AtomicU64,
}

impl Tuning {
    pub fn set(&self, config: &Config) -> &Self {
        self.max_wal_size.store(config.max_wal_size);
        self.checkpoint_timeout_us.store(config.checkpoint_timeout.as_micros() as u64);
        self.wal_writer_delay_us.store(config.wal_writer_delay.as_micros() as u64);
        self.logs_checkpoints.store(config.logs_checkpoints.into());
        self
    }

    pub fn logs_checkpoints(&self) -> bool {
        self.logs_checkpoints.load() != 0
    }

    pub fn max_wal_size(&self) -> u64 {
        self.max_wal_size.load()
    }

    pub fn checkpoint_timeout(&self) -> Duration {
        Duration::from_micros(self.checkpoint_timeout_us.load())
    }

    pub fn wal_writer_delay(&self) -> Duration {
        Duration::from_micros(self.wal_writer_delay_us.load())
    }
}

impl Cluster {
    /// Puts into force what can change of `config`, in every process. It takes no latch.
    pub fn retune(&self, config: &Config) {
        self.tuning.set(config);
        self.checkpoints.wake();
    }
}
