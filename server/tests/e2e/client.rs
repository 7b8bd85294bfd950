//! The `cohort-client` library against the real server.

use std::time::Duration;

use cohort_client::{CACHED_STATEMENTS, Client, Error, Isolation, Retry, SqlState};

use crate::harness::{Server, Session};

const INSERT: &str = "INSERT INTO t VALUES ($1, $2)";
const INCREMENT: &str = "UPDATE t SET v = v + 1 WHERE id = $1";

/// A server with the rows (1, 0) and (2, 0) in a table `t`, a client, and a second session.
async fn connect() -> (Server, Client, Session) {
    let server = Server::new();
    let mut other = server.connect();
    other.run("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0)");
    let client = Client::connect(&server.url()).await.unwrap();
    (server, client, other)
}

async fn values(client: &Client) -> Vec<i32> {
    client.query("SELECT v FROM t ORDER BY id", &[]).await.unwrap().iter().map(|row| row.get("v")).collect()
}

#[tokio::test]
async fn values_make_the_round_trip() {
    let (_server, client, _) = connect().await;
    let sql = "SELECT $1::bigint, $2::text, $3::bool, $4::float8, $5::bytea, $6::int";
    let row = client
        .query_one(sql, &[&i64::MIN, &"naïve", &true, &0.1, &&[0_u8, 255][..], &None::<i32>])
        .await
        .unwrap();
    assert_eq!((row.get(0), row.get(1), row.get(2), row.get(3)), (i64::MIN, "naïve", true, 0.1));
    assert_eq!((row.get(4), row.get(5)), (vec![0_u8, 255], None::<i32>));

    assert_eq!(client.copy_in("COPY t FROM STDIN", ["3\t3", "0\n4\t40\n"]).await.unwrap(), 2);
    assert_eq!(client.execute("DELETE FROM t WHERE id < $1", &[&3]).await.unwrap(), 2);
    assert!(client.query_opt("SELECT v FROM t WHERE id = $1", &[&1]).await.unwrap().is_none());
    assert_eq!(values(&client).await, [30, 40]);
}

#[tokio::test]
async fn connects_over_the_unix_socket() {
    let server = Server::new();
    let url =
        format!("postgres://postgres@/postgres?host={}&port={}", server.data().display(), server.port());
    let client = Client::connect(&url).await.unwrap();
    assert_eq!(client.query_one("SELECT 1", &[]).await.unwrap().get::<_, i32>(0), 1);
}

#[tokio::test]
async fn errors_say_what_happened() {
    let (mut server, client, _) = connect().await;
    let error = client.execute(INSERT, &[&1, &0]).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "duplicate key value violates unique constraint \"t_pkey\" (SQLSTATE 23505)"
    );
    assert_eq!(error.as_db_error().unwrap().constraint(), Some("t_pkey"));
    assert!(!error.is_conflict() && !error.is_closed());

    server.crash();
    assert!(client.execute(INSERT, &[&3, &0]).await.unwrap_err().is_closed());
}

/// Only a statement that stayed prepared can be caught out by a change of its columns.
#[tokio::test]
async fn statements_are_cached_until_they_go_stale() {
    const ALL: &str = "SELECT * FROM t";
    let (_server, client, mut other) = connect().await;
    assert_eq!(client.query(ALL, &[]).await.unwrap()[0].len(), 2);
    other.run("DROP TABLE t; CREATE TABLE t (a int, b int, c int); INSERT INTO t VALUES (1, 2, 3)");
    assert_eq!(client.query(ALL, &[]).await.unwrap_err().code(), Some(&SqlState::FEATURE_NOT_SUPPORTED));
    assert_eq!(client.query(ALL, &[]).await.unwrap()[0].len(), 3);

    for n in 0..CACHED_STATEMENTS.get() as i32 {
        assert_eq!(client.query_one(&format!("SELECT {n}"), &[]).await.unwrap().get::<_, i32>(0), n);
    }
    other.run("DROP TABLE t; CREATE TABLE t (a int); INSERT INTO t VALUES (1)");
    assert_eq!(client.query(ALL, &[]).await.unwrap()[0].len(), 1);
}

#[tokio::test]
async fn a_pipeline_runs_in_order() {
    let (_server, client, _) = connect().await;
    let mut pipeline = client.pipeline();
    for _ in 0..300 {
        pipeline = pipeline.push(INCREMENT, &[&1]).push("SELECT v FROM t WHERE id = $1", &[&1]);
    }
    let outcomes = pipeline.run().await.unwrap();
    assert!(outcomes.iter().all(|outcome| outcome.affected == 1));
    let seen: Vec<i32> = outcomes.iter().flat_map(|outcome| &outcome.rows).map(|row| row.get(0)).collect();
    assert_eq!(seen, (1..=300).collect::<Vec<_>>());
}

/// The future is dropped while the first statement is blocked, and the second runs all the same.
#[tokio::test]
async fn a_pipeline_does_not_wait_for_answers() {
    let (_server, client, mut other) = connect().await;
    let pid = client.query_one("SELECT pg_backend_pid()", &[]).await.unwrap().get(0);
    client.execute(INCREMENT, &[&0]).await.unwrap();
    other.run("BEGIN; SELECT v FROM t WHERE id = 1 FOR UPDATE");
    let is_blocked = async {
        while other.blockers_of(pid).is_empty() {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        result = client.pipeline().push(INCREMENT, &[&1]).push(INCREMENT, &[&2]).run() => panic!("{result:?}"),
        () = is_blocked => {}
    }
    other.run("COMMIT");
    assert_eq!(values(&client).await, [1, 1]);
}

#[tokio::test]
async fn a_pipeline_is_atomic_only_inside_a_transaction() {
    let (_server, mut client, _) = connect().await;
    let fails_midway = async |client: &Client| {
        client.pipeline().push(INCREMENT, &[&1]).push(INSERT, &[&1, &0]).push(INCREMENT, &[&2]).run().await
    };
    let error = client.transaction(Isolation::ReadCommitted, fails_midway).await.unwrap_err();
    assert_eq!(error.code(), Some(&SqlState::UNIQUE_VIOLATION));
    assert_eq!(values(&client).await, [0, 0]);

    assert_eq!(fails_midway(&client).await.unwrap_err().code(), Some(&SqlState::UNIQUE_VIOLATION));
    assert_eq!(values(&client).await, [1, 1]);
}

/// Runs an increment whose first `conflicts` attempts lose to `other`. Gives the number of attempts too.
async fn increment_against(
    client: &mut Client,
    other: &mut Session,
    conflicts: u32,
) -> (Result<u64, Error>, u32) {
    let mut attempts = 0;
    let body = async |tx: &Client| {
        attempts += 1;
        tx.execute(INCREMENT, &[&2]).await?;
        if attempts <= conflicts {
            other.run("UPDATE t SET v = v + 10 WHERE id = 1");
        }
        tx.execute(INCREMENT, &[&1]).await
    };
    (client.transaction(Isolation::RepeatableRead, body).await, attempts)
}

#[tokio::test]
async fn a_serialization_failure_is_retried_up_to_the_limit() {
    let (_server, mut client, mut other) = connect().await;
    client.set_retry(Retry { attempts: 3, first_pause: Duration::from_millis(1), ..Retry::default() });
    let (result, attempts) = increment_against(&mut client, &mut other, 2).await;
    assert_eq!((result.unwrap(), attempts), (1, 3));
    assert_eq!(values(&client).await, [21, 1]);

    let (result, attempts) = increment_against(&mut client, &mut other, 5).await;
    assert_eq!((result.unwrap_err().code(), attempts), (Some(&SqlState::T_R_SERIALIZATION_FAILURE), 3));
    assert_eq!(values(&client).await, [51, 1]);
}

#[tokio::test]
async fn a_deadlock_is_retried() {
    let (_server, mut client, mut other) = connect().await;
    client.batch("SET deadlock_timeout = '10ms'").await.unwrap();
    other.run("SET deadlock_timeout = '1h'; BEGIN; UPDATE t SET v = v + 10 WHERE id = 2");
    let mut attempts = 0;
    let body = async |tx: &Client| {
        attempts += 1;
        tx.execute(INCREMENT, &[&1]).await?;
        if attempts == 1 {
            other.send("UPDATE t SET v = v + 10 WHERE id = 1; COMMIT");
            let sql = format!("SELECT pg_blocking_pids({})", other.pid());
            while tx.query_one(&sql, &[]).await?.get::<_, Vec<i32>>(0).is_empty() {}
        }
        tx.execute(INCREMENT, &[&2]).await.inspect_err(|_| drop(other.finish().unwrap()))
    };
    client.transaction(Isolation::ReadCommitted, body).await.unwrap();
    assert_eq!(attempts, 2);
    assert_eq!(values(&client).await, [11, 11]);
}

#[tokio::test]
async fn contending_tasks_lose_no_update() {
    let (server, client, _) = connect().await;
    let mut tasks = tokio::task::JoinSet::new();
    for _ in 0..4 {
        let mut client = Client::connect(&server.url()).await.unwrap();
        client.set_retry(Retry { attempts: u32::MAX, ..Retry::default() });
        tasks.spawn(async move {
            for _ in 0..25 {
                let body = async |tx: &Client| {
                    let v: i32 = tx.query_one("SELECT v FROM t WHERE id = 1", &[]).await?.get(0);
                    tx.execute("UPDATE t SET v = $1 WHERE id = 1", &[&(v + 1)]).await
                };
                client.transaction(Isolation::RepeatableRead, body).await.unwrap();
            }
        });
    }
    tasks.join_all().await;
    assert_eq!(values(&client).await, [100, 0]);
}

#[tokio::test]
async fn any_other_error_rolls_back_at_once() {
    let (_server, mut client, _) = connect().await;
    let mut attempts = 0;
    let body = async |tx: &Client| -> Result<(), Box<dyn std::error::Error>> {
        attempts += 1;
        tx.execute(INCREMENT, &[&1]).await?;
        Err("second thoughts".into())
    };
    let error = client.transaction(Isolation::ReadCommitted, body).await.unwrap_err();
    assert_eq!((error.to_string().as_str(), attempts), ("second thoughts", 1));
    assert_eq!(values(&client).await, [0, 0]);
}

#[tokio::test]
async fn a_swallowed_error_does_not_pass_for_a_commit() {
    let (_server, mut client, _) = connect().await;
    for recovers in [false, true] {
        let body = async |tx: &Client| {
            tx.execute(INCREMENT, &[&1]).await?;
            tx.batch("SAVEPOINT s; SELECT 1 / 0").await.unwrap_err();
            if recovers { tx.batch("ROLLBACK TO s").await } else { Ok(()) }
        };
        let error = client.transaction(Isolation::ReadCommitted, body).await.err();
        assert_eq!(
            error.as_ref().and_then(Error::code),
            (!recovers).then_some(&SqlState::IN_FAILED_SQL_TRANSACTION)
        );
        assert_eq!(values(&client).await, [i32::from(recovers), 0]);
    }
}

#[tokio::test]
async fn a_dropped_transaction_rolls_back() {
    let (_server, mut client, _) = connect().await;
    let updated = tokio::sync::Notify::new();
    let body = async |tx: &Client| {
        tx.execute(INCREMENT, &[&1]).await?;
        updated.notify_one();
        std::future::pending::<Result<(), Error>>().await
    };
    tokio::select! {
        result = client.transaction(Isolation::ReadCommitted, body) => panic!("{result:?}"),
        () = updated.notified() => {}
    }
    assert_eq!(values(&client).await, [0, 0]);
}
