//! Each workload passes its check after a short run, and fails it once its tables are tampered with.

use std::path::Path;

use cohort_bench::workloads::Tpcc;
use cohort_bench::{Connection, Kind, Options, Run, Throwaway};
use fastrand::Rng;
use futures_util::future::join_all;

const CLIENTS: usize = 4;
const TRANSACTIONS_EACH: u64 = 25;
const COMMITTED: u64 = CLIENTS as u64 * TRANSACTIONS_EACH;

/// A server with a workload's tables.
struct Loaded {
    _server: Throwaway,
    db: Connection,
    options: Options,
    random: Rng,
}

fn kind(name: &str) -> &'static Kind {
    Kind::named(name).unwrap()
}

impl Loaded {
    async fn new(kind: &Kind, options: Options, clog_pages: u32) -> Self {
        let settings = [
            ("shared_buffers".into(), "128MB".into()),
            ("transaction_buffers".into(), clog_pages.to_string()),
        ];
        let (program, folder) = (env!("CARGO_BIN_EXE_cohort-bench"), env!("CARGO_TARGET_TMPDIR"));
        let server = Throwaway::start(Path::new(program), Path::new(folder), &settings).await.unwrap();
        let mut db = Connection::open(server.settings()).await.unwrap();
        kind.init(&mut db, &options).await.unwrap();
        Self { _server: server, db, options, random: Rng::with_seed(1) }
    }

    async fn run(&mut self, kind: &Kind) -> Box<dyn Run> {
        let run = kind.before_run(&mut self.db, &self.options, CLIENTS).await.unwrap();
        let clients = (0..CLIENTS).map(|client| repeat(&*run, &self.db, client, self.random.fork()));
        join_all(clients).await;
        run
    }

    /// Two runs pass. Then each statement must make the check fail with the words beside it.
    async fn expect(&mut self, kind: &Kind, tamperings: &[(&str, &str)]) {
        self.run(kind).await.check(&mut self.db, COMMITTED).await.unwrap();
        let run = self.run(kind).await;
        run.check(&mut self.db, COMMITTED).await.unwrap();
        for (statement, words) in tamperings {
            self.db.batch(&format!("BEGIN; {statement}")).await.unwrap();
            let error = run.check(&mut self.db, COMMITTED).await.expect_err(statement).to_string();
            assert!(error.contains(words), "{statement}: {error}");
            self.db.batch("ROLLBACK").await.unwrap();
        }
    }
}

async fn repeat(run: &dyn Run, like: &Connection, client: usize, mut random: Rng) {
    let mut db = like.another().await.unwrap();
    for _ in 0..TRANSACTIONS_EACH {
        while let Err(error) = run.transaction(&mut db, client, &mut random).await {
            let code = error.downcast_ref::<cohort_bench::ServerError>().map(|error| error.code.as_str());
            assert_eq!(code, Some("40001"), "{error}");
            db.batch("ROLLBACK").await.unwrap();
        }
    }
}

async fn expect(kind: &Kind, options: Options, tamperings: &[(&str, &str)]) -> Loaded {
    let mut loaded = Loaded::new(kind, options, 16).await;
    loaded.expect(kind, tamperings).await;
    loaded
}

#[tokio::test]
async fn those_on_tpcb_tables() {
    let account = "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = 1";
    let teller = "UPDATE pgbench_tellers SET tbalance = tbalance + 1";
    let tamperings = [("DELETE FROM pgbench_history", "history rows"), (teller, "adds up to")];
    let options = Options { unlogged: true, savepoints: 10, ..Options::default() };
    let mut loaded = expect(kind("tpcb"), options, &tamperings).await;
    loaded.expect(kind("simple-update"), &[(account, "adds up to")]).await;
    loaded.expect(kind("select-only"), &[(account, "sum(abalance)")]).await;
    loaded.expect(kind("savepoints"), &[(account, "sum(abalance)")]).await;
}

#[tokio::test]
async fn wal_message() {
    let options = Options { message_bytes: 16_384, ..Options::default() };
    let mut loaded = expect(kind("wal-message"), options, &[]).await;
    let run = loaded.run(kind("wal-message")).await;
    run.check(&mut loaded.db, 2 * COMMITTED).await.unwrap_err();
}

#[tokio::test]
async fn copy() {
    let tamperings = [("INSERT INTO readings_59 VALUES (1, 1)", "readings_59 has")];
    expect(kind("copy"), Options { tables: 60, ..Options::default() }, &tamperings).await;
}

#[tokio::test]
async fn queue() {
    let tamperings = [
        ("INSERT INTO jobs VALUES (1, 'again')", "were taken or still wait"),
        ("UPDATE jobs SET id = 1 WHERE id = 1000", "another doubled"),
    ];
    for hold_snapshot in [false, true] {
        expect(kind("queue"), Options { hold_snapshot, ..Options::default() }, &tamperings).await;
    }
}

#[tokio::test]
async fn tpcc() {
    let tamperings = [
        ("DELETE FROM orders WHERE o_id = 1", "count(*) FROM orders"),
        ("UPDATE stock SET s_ytd = s_ytd + 1 WHERE s_i_id = 1", "s_ytd"),
        ("UPDATE warehouse SET w_ytd = w_ytd + 0.01", "w_ytd"),
        ("UPDATE customer SET c_delivery_cnt = 9 WHERE c_id = 1", "c_delivery_cnt"),
        ("UPDATE district SET d_ytd = d_ytd + 1", "those of its districts"),
        ("DELETE FROM history WHERE h_c_id = 1", "takings are those in the history"),
        ("UPDATE district SET d_next_o_id = d_next_o_id + 1", "numbered from 1"),
        ("INSERT INTO new_order VALUES (1, 1, 1)", "new"),
        ("UPDATE orders SET o_carrier_id = NULL WHERE o_id = 1", "new until"),
        ("DELETE FROM order_line WHERE ol_o_id = 1 AND ol_number = 1", "all of its lines"),
        ("UPDATE order_line SET ol_delivery_d = NULL WHERE ol_o_id = 1", "all of its lines"),
        ("UPDATE history SET h_c_id = 2 WHERE h_c_id = 1", "payments are those"),
        ("UPDATE customer SET c_balance = c_balance + 1 WHERE c_id = 1", "what was delivered"),
    ];
    let small = Kind::of::<Tpcc<100>>("tpcc", "", &[]);
    expect(&small, Options { scale: 2, ..Options::default() }, &tamperings).await;
}

/// A test for each of the workloads that need no options.
macro_rules! schemas {
    ($($name:ident: $tamperings:expr,)*) => {$(
        #[tokio::test]
        async fn $name() {
            expect(kind(&stringify!($name).replace('_', "-")), Options::default(), &$tamperings).await;
        }
    )*};
}

schemas! {
    hot_row: [("UPDATE counter SET n = n - 1", "the commits lead to")],
    uuid_keys: [
        ("UPDATE sessions SET id = gen_random_uuid() WHERE user_id = 1", "the clients started"),
        ("UPDATE sessions SET hits = hits + 1 WHERE user_id = 1", "sum(hits)"),
    ],
    text_keys: [("DELETE FROM visits", "count(*)"), ("UPDATE visits SET email = 'nobody'", "logged visits")],
    indexed: [("UPDATE tickets SET revision = revision + 1 WHERE id = 1", "sum(revision)")],
    foreign_keys: [
        ("UPDATE transfers SET cents = cents + 1", "sum(cents)"),
        ("DELETE FROM entries WHERE cents < 0", "two entries"),
        ("UPDATE accounts SET cents = cents + 1 WHERE id = 1", "a balance is"),
    ],
    upsert: [("DELETE FROM counters WHERE hits > 0", "sum(hits)")],
    jsonb: [
        ("UPDATE profiles SET body = jsonb_set(body, '{stats,edits}', '99') WHERE id = 1", "edits"),
        ("UPDATE profiles SET body = body - 'name' WHERE id = 1", "leaves the name"),
    ],
    serializable: [
        ("UPDATE accounts SET moves = moves + 1 WHERE customer = 1", "sum(moves)"),
        ("UPDATE accounts SET balance = -1 WHERE customer = 1", "in debt"),
        ("UPDATE accounts SET balance = balance + 1 WHERE customer = 1", "neither made nor lost"),
    ],
}

#[tokio::test]
async fn unhinted_rows_miss_the_clog_less_as_its_buffers_grow() {
    const READS: &str = "SELECT value FROM cohort_counters WHERE name = 'clog_reads'";
    let (unhinted, mut misses) = (kind("unhinted"), Vec::new());
    for clog_pages in [4, 128, 512] {
        let mut loaded = Loaded::new(unhinted, Options::default(), clog_pages).await;
        loaded.expect(unhinted, &[]).await;
        let before: u64 = loaded.db.value(READS, &[]).await.unwrap();
        let run = loaded.run(unhinted).await;
        misses.push(loaded.db.value::<u64>(READS, &[]).await.unwrap() - before);
        loaded.db.batch("DELETE FROM unhinted WHERE id = 1").await.unwrap();
        run.check(&mut loaded.db, COMMITTED).await.unwrap_err();
    }
    println!("misses: {misses:?}");
    assert!(misses[0] > misses[1] && misses[1] > COMMITTED && misses[2] == 0, "{misses:?}");
}
