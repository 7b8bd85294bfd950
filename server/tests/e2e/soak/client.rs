//! One client of the soak: its pace, its connection, and what it knows to be committed.
//!
//! Each client has a row that counts its transactions, and every transaction that it begins checks
//! that count. It may exceed the acknowledged commits only by those that a kill left unanswered.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::{Plan, work};
use crate::harness::{Address, Failure, Server, Session, seed, wait_for};

/// A lost conflict, a deadlock, a lock timeout.
const EXPECTED_ERRORS: [&str; 3] = ["40001", "40P01", "55P03"];
const LONGEST_NAP: Duration = Duration::from_millis(500);

pub struct Shared {
    address: Address,
    mean_pause: Duration,
    pub longest_hold: Duration,
    /// Counts the starts and ends of kills, so it is odd during one.
    pub upheavals: AtomicU32,
    stopped: AtomicBool,
    outcomes: Mutex<BTreeMap<(&'static str, String), u64>>,
}

impl Shared {
    pub fn new(server: &Server, plan: &Plan) -> Self {
        Self {
            address: server.unix(),
            mean_pause: Duration::from_secs(plan.clients.into()) / plan.rate,
            longest_hold: plan.length / 40,
            upheavals: AtomicU32::new(0),
            stopped: AtomicBool::new(false),
            outcomes: Mutex::default(),
        }
    }

    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// With this, a panic in one thread ends the others.
    pub fn stop_on_drop(&self) -> impl Drop {
        struct Guard<'a>(&'a Shared);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.stop();
            }
        }
        Guard(self)
    }

    pub fn sleep_until(&self, moment: Instant) {
        while !self.is_stopped() && Instant::now() < moment {
            thread::sleep(moment.saturating_duration_since(Instant::now()).min(LONGEST_NAP));
        }
    }

    pub fn done(&self) -> u64 {
        self.outcomes.lock().unwrap().values().sum()
    }

    /// How often each kind of work ended in each way.
    pub fn tally(&self) -> String {
        let outcomes = self.outcomes.lock().unwrap();
        let lines = outcomes.iter().map(|((kind, outcome), count)| format!("{count:9} {kind}: {outcome}"));
        let kills = format!("{:9} kills", self.upheavals.load(Ordering::SeqCst) / 2);
        lines.chain([kills]).collect::<Vec<_>>().join("\n")
    }
}

pub struct Client<'a> {
    pub id: u32,
    pub random: Rng,
    pub shared: &'a Shared,
    pub session: Option<Session>,
    /// The count of upheavals just before the session was opened.
    opened_at: u32,
    acknowledged: i64,
    /// Commits since then that got no answer.
    unanswered: i64,
    /// Whether a PREPARE TRANSACTION was acknowledged, and its end not yet asked for.
    is_prepared: bool,
}

impl<'a> Client<'a> {
    pub fn new(id: u32, shared: &'a Shared) -> Self {
        let random = Rng::with_seed(seed() << 32 | u64::from(id));
        Self {
            id,
            random,
            shared,
            session: None,
            opened_at: 0,
            acknowledged: 0,
            unanswered: 0,
            is_prepared: false,
        }
    }

    pub fn run(mut self) -> Self {
        let shared = self.shared;
        let _stop = shared.stop_on_drop();
        loop {
            shared.sleep_until(Instant::now() + shared.mean_pause.mul_f64(2.0 * self.random.f64()));
            if shared.is_stopped() {
                return self;
            }
            let (kind, work) = work::choose(&mut self.random);
            let result = self.connect().and_then(|()| work(&mut self));
            let outcome = result.map_or_else(|failure| self.recover(kind, &failure), |()| "done".to_owned());
            *shared.outcomes.lock().unwrap().entry((kind, outcome)).or_default() += 1;
        }
    }

    fn connect(&mut self) -> Result<(), Failure> {
        if self.session.is_some() {
            return Ok(());
        }
        self.opened_at = wait_for("a kill to end", || {
            let upheavals = self.shared.upheavals.load(Ordering::SeqCst);
            upheavals.is_multiple_of(2).then_some(upheavals).or_else(|| {
                thread::sleep(LONGEST_NAP);
                None
            })
        });
        self.session = Some(Session::open(&self.shared.address, "postgres", "postgres", None)?);
        self.finish_prepared()
    }

    /// Fails the test unless the work had a right to fail in this way.
    fn recover(&mut self, kind: &str, failure: &Failure) -> String {
        match failure {
            Failure::Error(report) if EXPECTED_ERRORS.contains(&report.code()) => {
                if let Err(failure) = self.query("ROLLBACK") {
                    self.recover(kind, &failure);
                }
                report.code().to_owned()
            }
            _ => {
                let was_killed = self.shared.upheavals.load(Ordering::SeqCst) != self.opened_at;
                assert!(was_killed && failure.is_shutdown(), "client {}, {kind}: {failure:?}", self.id);
                self.session = None;
                "cut off".to_owned()
            }
        }
    }

    /// Every value that `sql` gives. A lone statement uses either protocol.
    pub fn query(&mut self, sql: &str) -> Result<Vec<i64>, Failure> {
        let session = self.session.as_mut().expect("a session");
        if !sql.contains(';') && self.random.bool() {
            session.send_extended(sql);
        } else {
            session.send(sql);
        }
        Ok(session.finish()?.iter().flatten().map(|value| value.parse().expect("an integer")).collect())
    }

    /// Runs `body` in a transaction, and commits it, at times in two phases. `body` says how much
    /// money it has put into the database, which comes out of this client's wallet.
    pub fn transaction(
        &mut self,
        isolation: &str,
        body: impl FnOnce(&mut Self) -> Result<i64, Failure>,
    ) -> Result<(), Failure> {
        let id = self.id;
        self.query(&format!("BEGIN ISOLATION LEVEL {isolation}"))?;
        let spent = body(self)?;
        let count = self.query(&format!(
            "UPDATE clients SET commits = commits + 1, wallet = wallet - {spent} WHERE id = {id} RETURNING commits"
        ))?[0];
        self.check_commits(count - 1);
        match self.random.u32(..20) {
            0 => return self.query("ROLLBACK").map(drop),
            1 => {
                self.end(&format!("PREPARE TRANSACTION '{id}'"))?;
                self.is_prepared = true;
                self.query("SELECT 1")?;
                self.is_prepared = false;
                self.query(&format!("COMMIT PREPARED '{id}'"))?;
            }
            _ => self.end("COMMIT")?,
        }
        (self.acknowledged, self.unanswered) = (count, 0);
        Ok(())
    }

    fn end(&mut self, sql: &str) -> Result<(), Failure> {
        let result = self.query(sql).map(drop);
        self.unanswered += i64::from(result.as_ref().err().is_none_or(Failure::is_shutdown));
        result
    }

    fn check_commits(&self, found: i64) {
        let Self { id, acknowledged, unanswered, .. } = *self;
        assert!(
            (acknowledged..=acknowledged + unanswered).contains(&found),
            "client {id} finds {found} commits, after {acknowledged} acknowledged and {unanswered} unanswered"
        );
    }

    /// Commits the transaction that an earlier session left prepared, if there is one.
    fn finish_prepared(&mut self) -> Result<(), Failure> {
        let id = self.id;
        let exists =
            self.query(&format!("SELECT count(*) FROM pg_prepared_xacts WHERE gid = '{id}'"))? == [1];
        assert!(exists || !self.is_prepared, "client {id} has lost a prepared transaction");
        self.is_prepared = false;
        if exists {
            self.query(&format!("COMMIT PREPARED '{id}'"))?;
        }
        Ok(())
    }

    /// The last check of this client's commits.
    pub fn settle(mut self, server: &Server) {
        self.session = Some(server.connect());
        self.finish_prepared().unwrap();
        let found = self.query(&format!("SELECT commits FROM clients WHERE id = {}", self.id)).unwrap();
        self.check_commits(found[0]);
    }
}
