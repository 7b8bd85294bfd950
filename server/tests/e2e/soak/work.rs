//! What the soak's clients do. No kind of work makes the live data grow, and most kinds move money,
//! so that half a transaction anywhere shows in one total.

use std::time::Instant;

use fastrand::Rng;

use super::client::Client;
use crate::harness::Failure;

type Outcome = Result<(), Failure>;
type Work = fn(&mut Client<'_>) -> Outcome;

const ACCOUNTS: i64 = 20_000;
/// A quarter of all choices fall on this many accounts.
const BUSY_ACCOUNTS: i64 = 8;
const JOBS: i64 = 2000;
const TALLIES: i64 = 2000;
const DOCUMENTS: i64 = 200;
const TEAMS: i64 = 4;

/// Each kind, with its share of the whole.
const KINDS: [(u32, &str, Work); 14] = [
    (3000, "transfer", transfer),
    (1500, "queue", take_and_add_a_job),
    (1500, "upsert", upsert),
    (300, "wide value", rewrite_a_document),
    (1000, "savepoint", forge_and_take_back),
    (1000, "serializable", go_off_call),
    (1300, "new query text", ask_in_new_words),
    (100, "burst of XIDs", use_up_xids),
    (60, "private DDL", remake_a_table),
    (3, "shared DDL", alter_a_busy_table),
    (100, "temporary table", use_a_temporary_table),
    (200, "reconnect", leave),
    (2, "held snapshot", hold_a_snapshot),
    (5, "audit", audit),
];

/// Three zeros: all the money, the teams with nobody on call, and the damaged documents.
pub const INVARIANTS: &str = "SELECT
    (SELECT sum(balance) FROM accounts) + (SELECT sum(wallet) FROM clients)
        + (SELECT sum(fee) FROM jobs) + (SELECT sum(amount) FROM tallies),
    (SELECT count(*) FROM (SELECT FROM doctors GROUP BY team HAVING NOT bool_or(on_call)) AS empty),
    (SELECT count(*) FROM documents WHERE md5(body) <> digest)";

pub fn schema(clients: u32) -> String {
    format!(
        "CREATE TABLE clients (id int PRIMARY KEY, commits bigint, wallet bigint);
         INSERT INTO clients SELECT generate_series(0, {clients} - 1), 0, 0;
         CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, padding text);
         CREATE INDEX ON accounts (balance);
         INSERT INTO accounts SELECT generate_series(1, {ACCOUNTS}), 0, repeat('x', 200);
         CREATE TABLE jobs (id bigserial PRIMARY KEY, account int REFERENCES accounts, fee int);
         INSERT INTO jobs (account, fee) SELECT generate_series(1, {JOBS}), 0;
         CREATE TABLE tallies (id int PRIMARY KEY, amount bigint);
         INSERT INTO tallies SELECT generate_series(1, {TALLIES}), 0;
         CREATE TABLE documents (id int PRIMARY KEY, body text, digest text);
         INSERT INTO documents SELECT generate_series(1, {DOCUMENTS}), '', md5('');
         CREATE TABLE doctors (id int PRIMARY KEY, team int, on_call bool);
         CREATE INDEX ON doctors (team);
         INSERT INTO doctors SELECT n, n / 2, true FROM generate_series(0, 2 * {TEAMS} - 1) AS n"
    )
}

pub fn choose(random: &mut Rng) -> (&'static str, Work) {
    let mut lot = random.u32(..KINDS.iter().map(|kind| kind.0).sum::<u32>());
    for (share, name, work) in KINDS {
        let Some(rest) = lot.checked_sub(share) else { return (name, work) };
        lot = rest;
    }
    unreachable!("the lot is below the sum of the shares")
}

fn account(random: &mut Rng) -> i64 {
    if random.u8(..4) == 0 { random.i64(1..=BUSY_ACCOUNTS) } else { random.i64(1..=ACCOUNTS) }
}

fn pay(client: &mut Client<'_>, account: i64, amount: i64) -> Result<i64, Failure> {
    client.query(&format!("UPDATE accounts SET balance = balance + {amount} WHERE id = {account}"))?;
    Ok(amount)
}

fn transfer(client: &mut Client<'_>) -> Outcome {
    let isolation = if client.random.u8(..4) == 0 { "REPEATABLE READ" } else { "READ COMMITTED" };
    let (one, other) = (account(&mut client.random), account(&mut client.random));
    let amount = client.random.i64(-99..100);
    client.transaction(isolation, |client| {
        Ok(pay(client, one.min(other), amount)? + pay(client, one.max(other), -amount)?)
    })
}

fn take_and_add_a_job(client: &mut Client<'_>) -> Outcome {
    let (account, fee) = (account(&mut client.random), client.random.i64(1..100));
    client.transaction("READ COMMITTED", |client| {
        let earned = client.query(
            "DELETE FROM jobs WHERE id = (SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING fee",
        )?[0];
        client.query(&format!("INSERT INTO jobs (account, fee) VALUES ({account}, {fee})"))?;
        Ok(fee - earned)
    })
}

fn upsert(client: &mut Client<'_>) -> Outcome {
    let (id, amount) = (client.random.i64(1..=TALLIES), client.random.i64(1..100));
    client.transaction("READ COMMITTED", |client| {
        if amount % 4 == 0 {
            let taken = client.query(&format!("DELETE FROM tallies WHERE id = {id} RETURNING amount"))?;
            return Ok(-taken.iter().sum::<i64>());
        }
        client.query(&format!(
            "INSERT INTO tallies (id, amount) VALUES ({id}, {amount})
             ON CONFLICT (id) DO UPDATE SET amount = tallies.amount + excluded.amount"
        ))?;
        Ok(amount)
    })
}

fn rewrite_a_document(client: &mut Client<'_>) -> Outcome {
    let id = client.random.i64(1..=DOCUMENTS);
    let body = format!("repeat(md5('{}'), {})", client.random.u32(..), client.random.u32(..2000));
    client.transaction("READ COMMITTED", |client| {
        client.query(&format!("UPDATE documents SET body = {body}, digest = md5({body}) WHERE id = {id}"))?;
        Ok(0)
    })
}

fn forge_and_take_back(client: &mut Client<'_>) -> Outcome {
    let (id, amount) = (account(&mut client.random), client.random.i64(-99..100));
    client.transaction("READ COMMITTED", |client| {
        client.query(&format!(
            "SAVEPOINT forgery;
             UPDATE accounts SET balance = balance + 1000000 WHERE id = {id};
             INSERT INTO jobs (account, fee) VALUES ({id}, 1000000);
             ROLLBACK TO forgery"
        ))?;
        pay(client, id, amount)
    })
}

/// Write skew: without SERIALIZABLE, both doctors of a team would leave.
fn go_off_call(client: &mut Client<'_>) -> Outcome {
    let doctor = client.random.i64(0..2 * TEAMS);
    client.transaction("SERIALIZABLE", |client| {
        let team = doctor / 2;
        let on_call =
            client.query(&format!("SELECT count(*) FROM doctors WHERE team = {team} AND on_call"))?[0];
        assert!(on_call > 0, "team {team} has nobody on call");
        client.query(&format!("UPDATE doctors SET on_call = {} WHERE id = {doctor}", on_call == 1))?;
        Ok(0)
    })
}

/// Each text needs a plan of its own, so the caches must evict.
fn ask_in_new_words(client: &mut Client<'_>) -> Outcome {
    let (id, word) = (account(&mut client.random), client.random.u32(..));
    assert_eq!(client.query(&format!("SELECT id AS name_{word} FROM accounts WHERE id = {id}"))?, [id]);
    Ok(())
}

/// Fills the commit log fast enough that several of its files come and go.
fn use_up_xids(client: &mut Client<'_>) -> Outcome {
    let burst = "SELECT WHERE pg_current_xact_id() IS NULL; ROLLBACK AND CHAIN;".repeat(500);
    client.query(&format!("BEGIN; {burst} ROLLBACK")).map(drop)
}

/// Clients share a few names, so that the catalog's size does not depend on the length of the run.
fn remake_a_table(client: &mut Client<'_>) -> Outcome {
    let number = client.random.u8(..16);
    client.transaction("READ COMMITTED", |client| {
        let found = client.query(&format!(
            "SELECT count(*) FROM pg_advisory_xact_lock({number});
             DROP TABLE IF EXISTS scratch_{number};
             CREATE TABLE scratch_{number} (id serial PRIMARY KEY, n int);
             INSERT INTO scratch_{number} (n) SELECT generate_series(1, 100);
             ALTER TABLE scratch_{number} ADD extra int DEFAULT 1;
             CREATE INDEX ON scratch_{number} (n);
             SELECT sum(extra) FROM scratch_{number} WHERE n > 50"
        ))?;
        assert_eq!(found, [1, 50]);
        Ok(0)
    })
}

fn alter_a_busy_table(client: &mut Client<'_>) -> Outcome {
    let changes = [
        "CREATE INDEX IF NOT EXISTS tallies_by_amount ON tallies (amount)",
        "DROP INDEX IF EXISTS tallies_by_amount",
        "ALTER TABLE tallies ALTER amount TYPE bigint USING amount + 0",
    ];
    let change = client.random.choice(changes).expect("a change");
    client.query(&format!("BEGIN; SET LOCAL lock_timeout = 200; LOCK tallies; {change}; COMMIT")).map(drop)
}

fn use_a_temporary_table(client: &mut Client<'_>) -> Outcome {
    let found = client.query(
        "CREATE TEMP TABLE IF NOT EXISTS notes (id int PRIMARY KEY);
         TRUNCATE notes;
         INSERT INTO notes SELECT generate_series(1, 100);
         SELECT sum(id) FROM notes",
    )?;
    assert_eq!(found, [5050]);
    Ok(())
}

/// Drops the connection, with things for the server to clear away.
fn leave(client: &mut Client<'_>) -> Outcome {
    let id = account(&mut client.random);
    client.query(&format!(
        "LISTEN news; PREPARE one AS SELECT 1; SELECT count(*) FROM pg_advisory_lock_shared(-1);
         BEGIN; DECLARE rest CURSOR FOR SELECT id FROM accounts; FETCH rest;
         UPDATE accounts SET balance = balance + 1000000 WHERE id = {id}"
    ))?;
    client.session = None;
    Ok(())
}

fn hold_a_snapshot(client: &mut Client<'_>) -> Outcome {
    const READ: &str =
        "SELECT sum(balance * id) FROM accounts; SELECT sum(fee), count(*) FROM jobs WHERE id > 0;
                        SELECT sum(commits) FROM clients; SELECT sum(length(body)) FROM documents";
    client.query("BEGIN ISOLATION LEVEL REPEATABLE READ")?;
    let first = client.query(READ)?;
    client.shared.sleep_until(Instant::now() + client.shared.longest_hold.mul_f64(client.random.f64()));
    assert_eq!(client.query(READ)?, first, "what one snapshot sees");
    client.query("COMMIT").map(drop)
}

fn audit(client: &mut Client<'_>) -> Outcome {
    assert_eq!(client.query(INVARIANTS)?, [0; 3], "{INVARIANTS}");
    assert_eq!(client.query("SELECT count(*) FROM jobs")?, [JOBS]);
    Ok(())
}
