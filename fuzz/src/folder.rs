//! A data folder with something of everything in it, and the trial of a changed copy.

use std::sync::LazyLock;

use cohort_storage::verify::Problem;
use cohort_storage::{Cluster, Engine, Role};

use crate::memory::{Disk, Image};
use crate::sandbox::{self, Server};

const LONGEST_FILE: u64 = 4 << 20;

const FILL: [&str; 6] = [
    "CREATE TABLE tall (id serial, key text PRIMARY KEY, n int, body text);
     INSERT INTO tall (key, n) SELECT repeat('k', 1000) || n, n FROM generate_series(1, 30) AS n",
    "DELETE FROM tall WHERE key < repeat('k', 1000) || 2; UPDATE t SET v = 1",
    "VACUUM",
    "UPDATE tall SET body = repeat('x', 9000) WHERE n = 7; UPDATE t SET v = 2",
    "BEGIN; INSERT INTO t VALUES (9); DELETE FROM t WHERE id = 2; ROLLBACK",
    "CHECKPOINT",
];

pub const WORK: [&str; 9] = [
    "SELECT *, length(body) FROM tall; SELECT * FROM wide; SELECT * FROM t WHERE id > 0 ORDER BY id DESC",
    "UPDATE t SET v = v + 1; UPDATE t SET id = id + 10",
    "INSERT INTO tall (key) SELECT repeat('k', 1000) || n FROM generate_series(40, 44) AS n",
    "BEGIN; SAVEPOINT s; DELETE FROM t; INSERT INTO t VALUES (0); ROLLBACK TO s; COMMIT",
    "DELETE FROM tall WHERE key > 'k'",
    "VACUUM",
    "TRUNCATE wide; SELECT pg_logical_emit_message(true, 'a', 'b')",
    "BEGIN; INSERT INTO wide VALUES (1); SELECT FROM t FOR SHARE; PREPARE TRANSACTION 'p'",
    "ROLLBACK PREPARED 'p'",
];

pub struct Template {
    pub image: Image,
    pub log_end: u64,
}

pub static TEMPLATE: LazyLock<Template> = LazyLock::new(|| {
    let disk = Disk::new(Image::new(), LONGEST_FILE);
    let server = Server::create(&disk);
    server.administer(&FILL);
    let mut image = disk.take();
    // With a copy there, recovery could put a changed page right again.
    image.iter_mut().filter(|(name, _)| name.ends_with("double-write")).for_each(|(_, bytes)| bytes.clear());
    Template { image, log_end: server.engine.flush_lsn() }
});

/// Recovery and the checker may refuse the folder. If neither does, it must stand up to use.
pub fn try_out(image: Image) -> Image {
    let disk = Disk::new(image, LONGEST_FILE);
    let cluster = Cluster::new(&sandbox::config(&disk)).unwrap();
    let (engine, mut problems) = (Engine::attach(cluster, Role::Recovery), Vec::<Problem>::new());
    if engine.recover().is_ok() && cohort_sql::verify(engine, &mut problems).is_ok() && problems.is_empty() {
        Server::on(engine).attempt(&WORK);
    }
    _ = engine.finish_start_up();
    cluster.discard().unwrap();
    disk.take()
}
