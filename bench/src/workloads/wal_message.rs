//! Commits one message to the WAL. It touches no table, so it measures the WAL alone.

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::{Connection, Options, Workload};

const EMIT: &str = "SELECT pg_logical_emit_message(true, 'bench', repeat('x', $1))";
const POSITION: &str = "SELECT pg_wal_lsn_diff(pg_current_wal_insert_lsn(), '0/0')";

pub struct WalMessage {
    bytes: u64,
    start: u64,
}

impl Workload for WalMessage {
    async fn init(_: &mut Connection, _: &Options) -> Result<()> {
        Ok(())
    }

    async fn before_run(db: &mut Connection, options: &Options, _: usize) -> Result<Self> {
        Ok(Self { bytes: options.message_bytes.into(), start: db.value(POSITION, &[]).await? })
    }

    async fn transaction(&self, db: &mut Connection, _: usize, _: &mut Rng) -> Result<()> {
        db.execute(EMIT, &[&self.bytes]).await.map(drop)
    }

    async fn check(&self, db: &mut Connection, committed: u64) -> Result<()> {
        let (bytes, grown) = (self.bytes, db.value::<u64>(POSITION, &[]).await?.saturating_sub(self.start));
        ensure!(
            grown >= committed * bytes,
            "{committed} messages of {bytes} bytes left {grown} bytes of WAL"
        );
        Ok(())
    }
}
