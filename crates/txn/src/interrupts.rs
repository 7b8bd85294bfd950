//! Cancels and time-outs. They are flags that a session looks at where it can stop safely.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cohort_shmem::atomic::AtomicU32;
use cohort_shmem::{Wait, Wakeups, alarm, fiber, host, memory};

use crate::{Error, ProcArray, ProcId, Result};

/// How many units of work, each about a row's worth, pass between looks at the clock.
const TICKS_PER_CHECK: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Cancel = 1,
    Terminate = 2,
    Shutdown = 4,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub statement_deadline: Option<Instant>,
    pub transaction_deadline: Option<Instant>,
    pub lock_timeout: Option<Duration>,
    pub deadlock_timeout: Duration,
    /// A wait that outlasts `deadlock_timeout` is logged.
    pub logs_lock_waits: bool,
}

impl Default for Limits {
    fn default() -> Self {
        let deadlock_timeout = Duration::from_secs(1);
        Self {
            statement_deadline: None,
            transaction_deadline: None,
            lock_timeout: None,
            deadlock_timeout,
            logs_lock_waits: false,
        }
    }
}

/// One session's side of it.
pub struct Interrupts {
    pub proc: ProcId,
    pub limits: Cell<Limits>,
    signals: &'static AtomicU32,
    wakeups: &'static Wakeups,
    ticks: Cell<u32>,
}

impl Interrupts {
    pub fn new(procs: &ProcArray, proc: ProcId) -> Self {
        let signals = &procs.get(proc).signals;
        Self { proc, limits: Cell::default(), signals, wakeups: procs.wakeups, ticks: Cell::new(0) }
    }

    /// A cancel is reported once. The order to end the session stays.
    pub fn check(&self) -> Result<()> {
        let signals = self.signals.load();
        if signals & Signal::Shutdown as u32 != 0 {
            return Err(Error::Shutdown);
        } else if signals & Signal::Terminate as u32 != 0 {
            return Err(Error::Terminated);
        } else if signals != 0 {
            self.clear_cancel();
            return Err(Error::Cancelled);
        }
        let limits = self.limits.get();
        let has_passed = |deadline: Option<Instant>| deadline.is_some_and(|deadline| deadline <= host::now());
        if has_passed(limits.transaction_deadline) {
            Err(Error::TransactionTimeout)
        } else if has_passed(limits.statement_deadline) {
            Err(Error::StatementTimeout)
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn clear_cancel(&self) {
        if self.signals.load() != 0 {
            self.signals.fetch_and(!(Signal::Cancel as u32));
        }
    }

    pub fn clear_signals(&self) {
        self.signals.store(0);
    }

    /// Accounts for some work. Now and then, and when the [`alarm`] rings, it checks and lets other sessions run.
    #[inline]
    pub fn tick(&self, units: u32) -> Result<()> {
        let ticks = self.ticks.get() + units;
        if ticks < TICKS_PER_CHECK && !alarm::is_ringing() {
            self.ticks.set(ticks);
            return Ok(());
        }
        self.look_up()
    }

    #[inline(never)]
    fn look_up(&self) -> Result<()> {
        self.ticks.set(0);
        fiber::share_cpu(host::now());
        self.check()?;
        Ok(memory::answer_alarm()?)
    }

    /// Sleeps until woken, `until`, or a time-out. It may return early.
    pub fn park(&self, why: Wait, until: Option<Instant>) -> Result<()> {
        self.check()?;
        let limits = self.limits.get();
        let deadline =
            [until, limits.statement_deadline, limits.transaction_deadline].into_iter().flatten().min();
        self.wakeups.park(why, self.proc.index(), deadline);
        Ok(())
    }
}
