//! The load of the crash tests, and the audit that follows each crash.
//!
//! Tellers move money between accounts. Each transfer also takes the next ticket from one hot
//! counter, so the transfers that have committed are numbered 1 to n. Clients write down every
//! ticket that they are shown and every commit that is acknowledged. After a crash:
//!
//! | Promise | Check |
//! |---|---|
//! | no acknowledged commit is lost | each acknowledged transfer exists |
//! | nothing that was shown is lost | the counter is at least the highest ticket shown, and tickets name the same transfers |
//! | nothing partial appears | the tickets are exactly 1 to n, and replaying them gives every account's balance and memo |
//! | what was rolled back stays so | no transfer has a negative ID, and no balance includes the forged amount |
//! | indexes agree with tables | lookups and range scans find what full scans do |

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;

use crate::harness::{Crowd, Failure, Server, Session, assert_index_agrees};

const TELLERS: usize = 6;
/// With their padding, the accounts alone overflow a buffer pool of 2 MB.
const ACCOUNTS: i64 = 1500;
const PADDING: usize = 1500;
/// Half of all choices fall on this many accounts, so that tellers meet before the counter too.
const BUSY_ACCOUNTS: i64 = 8;
const FORGED_AMOUNT: i64 = 1_000_000;
const COMMITS_BETWEEN_CHORES: usize = 70;

/// Cloning it gives another handle on the same records.
#[derive(Clone, Default)]
pub struct Bank(Arc<Mutex<Records>>);

/// What the clients know.
#[derive(Default)]
struct Records {
    last_id: i64,
    acknowledged: Vec<i64>,
    highest_ticket: i64,
    id_by_ticket: BTreeMap<i64, i64>,
    chores: usize,
}

/// Everything about a transfer follows from its ID.
struct Transfer {
    id: i64,
    source: i64,
    target: i64,
    amount: i64,
    /// One in eight is larger than a page. It is stored with the transfer and on the source account.
    memo: String,
}

impl Transfer {
    fn new(id: i64) -> Self {
        let mut random = Rng::with_seed(id as u64);
        let mut account =
            || if random.bool() { random.i64(1..=BUSY_ACCOUNTS) } else { random.i64(1..=ACCOUNTS) };
        let (source, target) = (account(), account());
        let length = if id % 8 == 0 { random.usize(9_000..30_000) } else { random.usize(1..60) };
        let memo = (0..length).map(|_| random.alphanumeric()).collect();
        Self { id, source, target, amount: random.i64(1..100), memo }
    }

    /// Whether it ends in ROLLBACK.
    fn is_abandoned(id: i64) -> bool {
        id % 11 == 0
    }

    /// The statements up to taking a ticket. Accounts are locked in order, so tellers never deadlock.
    fn opening(&self) -> Vec<String> {
        let Self { id, source, target, amount, memo } = self;
        let debit =
            format!("UPDATE accounts SET balance = balance - {amount}, memo = '{memo}' WHERE id = {source}");
        let credit = format!("UPDATE accounts SET balance = balance + {amount} WHERE id = {target}");
        let (first, second) = if source < target { (debit, credit) } else { (credit, debit) };
        let (low, high) = (source.min(target), source.max(target));
        vec![
            "BEGIN".to_owned(),
            first,
            format!(
                "SAVEPOINT forgery;
                 UPDATE accounts SET balance = balance + {FORGED_AMOUNT}, memo = 'forged' WHERE id = {low};
                 UPDATE accounts SET balance = balance + {FORGED_AMOUNT} WHERE id = {high};
                 INSERT INTO transfers VALUES (-{id}, -{id}, '{memo}');
                 ROLLBACK TO forgery"
            ),
            format!("SAVEPOINT kept; {second}; RELEASE kept"),
            "UPDATE counter SET ticket = ticket + 1 WHERE id = 1".to_owned(),
        ]
    }
}

impl Bank {
    pub fn open(server: &Server) -> Self {
        let padding = "x".repeat(PADDING);
        server.connect().run(&format!(
            "CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, memo text, padding text);
             CREATE INDEX accounts_by_balance ON accounts (balance);
             INSERT INTO accounts SELECT n, 0, '', '{padding}' FROM generate_series(1, {ACCOUNTS}) AS n;
             CREATE TABLE transfers (id bigint PRIMARY KEY, ticket bigint, memo text);
             CREATE UNIQUE INDEX transfers_by_ticket ON transfers (ticket);
             CREATE TABLE counter (id int PRIMARY KEY, ticket bigint);
             INSERT INTO counter VALUES (1, 0)"
        ));
        Self::default()
    }

    /// Starts all the clients, and returns after a checkpoint and `commits` more transfers, with the
    /// clients still at work.
    pub fn get_busy(&self, server: &Server, commits: usize) -> Crowd {
        let (goal, chores) = (self.commits() + commits, self.records().chores);
        let mut crowd = Crowd::default();
        let observers = [Self::read_latest, Self::read_consistently, Self::read_past_snapshot];
        for work in [Self::transfer as fn(&Self, &mut Session) -> _; TELLERS].into_iter().chain(observers) {
            let bank = self.clone();
            crowd.add(server, move |session| work(&bank, session));
        }
        let (bank, mut due) = (self.clone(), self.commits());
        crowd.add(server, move |session| bank.do_chores(session, &mut due));
        crowd.work_until("transfers to commit", || self.commits() >= goal && self.records().chores > chores);
        crowd
    }

    fn transfer(&self, session: &mut Session) -> Result<(), Failure> {
        let id = {
            let mut records = self.records();
            records.last_id += 1;
            records.last_id
        };
        let transfer = Transfer::new(id);
        for statement in transfer.opening() {
            session.try_rows(&statement)?;
        }
        // The other transfers see only command tags, which the server may send before a flush.
        if id % 3 == 0 {
            self.saw_ticket(numbers(session, "SELECT ticket FROM counter")?[0] - 1);
        }
        let memo = &transfer.memo;
        session.try_rows(&format!(
            "INSERT INTO transfers VALUES ({id}, (SELECT ticket FROM counter), '{memo}')"
        ))?;
        if Transfer::is_abandoned(id) {
            session.try_rows("ROLLBACK")?;
        } else {
            session.try_rows("COMMIT")?;
            self.records().acknowledged.push(id);
        }
        Ok(())
    }

    fn read_latest(&self, session: &mut Session) -> Result<(), Failure> {
        let sql = "SELECT ticket, id FROM transfers WHERE ticket = (SELECT ticket FROM counter)";
        if let [ticket, id] = numbers(session, sql)?[..] {
            self.saw_ticket(ticket);
            let before = self.records().id_by_ticket.insert(ticket, id);
            assert!(before.is_none_or(|before| before == id), "ticket {ticket} changed hands");
        }
        Ok(())
    }

    fn read_consistently(&self, session: &mut Session) -> Result<(), Failure> {
        let acknowledged = self.commits() as i64;
        let ticket =
            numbers(session, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT ticket FROM counter")?[0];
        self.saw_ticket(ticket);
        assert!(
            ticket >= acknowledged,
            "a new snapshot has {ticket} of {acknowledged} acknowledged transfers"
        );
        let sql =
            "SELECT sum(balance) FROM accounts; SELECT count(*) FROM transfers; SELECT ticket FROM counter";
        assert_eq!(numbers(session, sql)?, [0, ticket, ticket], "one snapshot's sum, count and ticket");
        session.try_rows("COMMIT").map(drop)
    }

    /// A row lock gives the newest version, whose commit may not be on disk yet.
    fn read_past_snapshot(&self, session: &mut Session) -> Result<(), Failure> {
        self.saw_ticket(numbers(session, "BEGIN; SELECT ticket FROM counter FOR UPDATE")?[0]);
        session.try_rows("ROLLBACK").map(drop)
    }

    fn do_chores(&self, session: &mut Session, due: &mut usize) -> Result<(), Failure> {
        if self.commits() < *due {
            // Queuing for the counter paces this session by the tellers.
            return self.read_past_snapshot(session);
        }
        *due = self.commits() + COMMITS_BETWEEN_CHORES;
        session.try_rows("CHECKPOINT")?;
        session.try_rows("VACUUM accounts, transfers, counter")?;
        self.records().chores += 1;
        Ok(())
    }

    /// Checks every promise. No client may be at work.
    pub fn audit(&self, server: &Server) {
        let mut session = server.connect();
        let records = self.records();
        let ticket = session.number("SELECT ticket FROM counter");
        assert!(
            ticket >= records.highest_ticket,
            "ticket {} was shown, {ticket} is left",
            records.highest_ticket
        );

        let mut rows = session.rows("SELECT ticket, id, memo FROM transfers");
        rows.sort_by_key(|row| row[0].parse::<i64>().unwrap());
        let column =
            |index: usize| -> Vec<i64> { rows.iter().map(|row| row[index].parse().unwrap()).collect() };
        let ids = column(1);
        assert_eq!(column(0), (1..=ticket).collect::<Vec<_>>(), "the tickets of the transfers");
        for id in &records.acknowledged {
            assert!(ids.contains(id), "transfer {id} was acknowledged, and is lost");
        }
        for (&ticket, &id) in &records.id_by_ticket {
            assert_eq!(ids[ticket as usize - 1], id, "the transfer that was shown with ticket {ticket}");
        }

        let mut expected: BTreeMap<_, _> = (1..=ACCOUNTS).map(|id| (id, (0, String::new()))).collect();
        for (row, &id) in rows.iter().zip(&ids) {
            assert!(id > 0 && !Transfer::is_abandoned(id), "transfer {id} was rolled back, and exists");
            let Transfer { source, target, amount, memo, .. } = Transfer::new(id);
            assert!(row[2] == memo, "the memo of transfer {id} is damaged");
            expected.get_mut(&target).unwrap().0 += amount;
            let account = expected.get_mut(&source).unwrap();
            *account = (account.0 - amount, memo);
        }
        for row in session.rows("SELECT id, balance, memo FROM accounts") {
            let id = row[0].parse().unwrap();
            let (balance, memo) = expected.remove(&id).unwrap_or_else(|| panic!("account {id} exists twice"));
            assert_eq!(row[1], balance.to_string(), "the balance of account {id}");
            assert!(row[2] == memo, "the memo of account {id} is not that of its last transfer");
        }
        assert!(expected.is_empty(), "accounts {:?} are lost", expected.keys());

        for (table, key) in [
            ("accounts", "id"),
            ("accounts", "balance"),
            ("transfers", "id"),
            ("transfers", "ticket"),
            ("counter", "id"),
        ] {
            assert_index_agrees(&mut session, table, key);
        }
    }

    fn saw_ticket(&self, ticket: i64) {
        let mut records = self.records();
        records.highest_ticket = records.highest_ticket.max(ticket);
    }

    fn commits(&self) -> usize {
        self.records().acknowledged.len()
    }

    fn records(&self) -> MutexGuard<'_, Records> {
        self.0.lock().unwrap()
    }
}

fn numbers(session: &mut Session, sql: &str) -> Result<Vec<i64>, Failure> {
    Ok(session.try_rows(sql)?.iter().flatten().map(|value| value.parse().unwrap()).collect())
}
