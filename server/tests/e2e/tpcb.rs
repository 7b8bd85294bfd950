//! TPC-B through the load generator: its invariants hold, and it writes little WAL.

use cohort_bench::{Connection, Kind, Length, Load, Options, Trial};

use crate::harness::Server;

const WAL_BYTES_PER_TRANSACTION: u64 = 350;

fn tpcb() -> &'static Kind {
    Kind::named("tpcb").unwrap()
}

async fn loaded_server() -> (Server, Connection) {
    let server = Server::with(&["max_wal_size=1GB"]);
    let mut client = Connection::open(&server.url().parse().unwrap()).await.unwrap();
    tpcb().init(&mut client, &Options::default()).await.unwrap();
    (server, client)
}

async fn wal_per_transaction(server: &Server, transactions: u64, seed: u64) -> u64 {
    let mut session = server.connect();
    let start = session.value("SELECT pg_current_wal_lsn()");
    let load = Load { clients: 4, threads: 1, rate: None, length: Length::Transactions(transactions), seed };
    let settings = server.url().parse().unwrap();
    let trial = Trial::run(&settings, None, (tpcb(), &Options::default()), load, drop).await.unwrap();
    assert_eq!(trial.transactions, transactions);
    session.number(&format!("SELECT pg_current_wal_lsn() - '{start}'::pg_lsn")) as u64 / transactions
}

#[tokio::test]
async fn writes_little_wal_even_after_a_checkpoint() {
    let (server, mut client) = loaded_server().await;
    let from_the_start = wal_per_transaction(&server, 2000, 1).await;
    client.batch("CHECKPOINT").await.unwrap();
    let after_checkpoint = wal_per_transaction(&server, 300, 2).await;
    assert!(
        [from_the_start, after_checkpoint]
            .iter()
            .all(|bytes| (1..=WAL_BYTES_PER_TRANSACTION).contains(bytes)),
        "{from_the_start} bytes per transaction, and {after_checkpoint} after a checkpoint"
    );
}

#[tokio::test]
async fn the_check_notices_a_lost_commit_or_update() {
    let (_server, mut client) = loaded_server().await;
    let workload = tpcb().before_run(&mut client, &Options::default(), 1).await.unwrap();
    workload.transaction(&mut client, 0, &mut fastrand::Rng::with_seed(1)).await.unwrap();
    workload.check(&mut client, 1).await.unwrap();

    let error = workload.check(&mut client, 2).await.unwrap_err();
    assert_eq!(error.to_string(), "2 transactions left 1 history rows");
    client.batch("UPDATE pgbench_tellers SET tbalance = tbalance + 1 WHERE tid = 1").await.unwrap();
    let error = workload.check(&mut client, 1).await.unwrap_err();
    assert!(error.to_string().starts_with("the history adds up to"), "{error}");
}
