//! What goes wrong in one life of the server, and when.
//!
//! Most operations are WAL writes and syncs, so a cut at a random one would seldom fall between the
//! steps of a checkpoint. Half of the lives therefore aim at a kind of operation, such as a rename
//! in `wal/`, with every kind equally likely, and end at one of those or just after it.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use cohort_storage::host;

use crate::chance::{self, micros, one_in, pick, within};
use crate::scheduler::scheduler;

const EIO: i32 = 5;
/// How long after space returns a writer may still be refused.
const REFUSAL_GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write,
    Reserve,
    Truncate,
    Sync,
    Create,
    Rename,
    Remove,
    SyncFolder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Wal,
    Pages,
    Clog,
    DoubleWrite,
    Other,
}

impl Area {
    pub fn of(path: &Path) -> Self {
        match path.iter().nth(2).and_then(|name| name.to_str()) {
            _ if path.ends_with("double-write") => Self::DoubleWrite,
            Some("wal") if !path.ends_with("draft") => Self::Wal,
            Some("pages") => Self::Pages,
            Some("clog") => Self::Clog,
            _ => Self::Other,
        }
    }
}

/// A sync that the disk only pretends to do. A run with one must fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[expect(clippy::enum_variant_names, reason = "they are the words of the command line")]
pub enum Ignored {
    WalSync,
    DoubleWriteSync,
    DirectorySync,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    PowerCut,
    /// The processes die, and the kernel's cache stays.
    Kill,
    /// The server ends itself after an I/O error.
    Halt,
    CleanStop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    #[default]
    Recovery,
    /// The data is being compared with the model.
    Check,
    Work,
    /// The disk has been full, and a commit has succeeded since.
    Relief,
    Stop,
}

#[derive(Default)]
struct Plan {
    /// How the life ends. For [`Ending::Halt`] a sync fails.
    ending: Ending,
    /// From when on `countdown` runs.
    armed_in: Phase,
    /// The operations left until the end.
    countdown: u64,
    /// A kind of operation that may cut the countdown short.
    aim: Option<(Action, Area)>,
    /// In microseconds. A quick disk lets backends flush the WAL themselves.
    sync_time: Range<u64>,
    /// Where syncs take much longer, so that work elsewhere overtakes them.
    slow_area: Option<Area>,
    shortens_writes: bool,
    fails_at_random: bool,
    /// When the disk is full, counted from `origin`.
    full: Range<Duration>,
    /// The start of the work, or at times of the life.
    origin: Option<Duration>,

    phase: Phase,
    has_failed: bool,
    ended: Option<Ending>,
}

thread_local! {
    static PLAN: RefCell<Plan> = RefCell::default();
    static KINDS_SEEN: RefCell<Vec<(Action, Area)>> = const { RefCell::new(Vec::new()) };
    static IGNORED: Cell<Option<Ignored>> = const { Cell::new(None) };
}

pub fn ignore(sync: Option<Ignored>) {
    IGNORED.set(sync);
}

pub fn ignored() -> Option<Ignored> {
    IGNORED.get()
}

/// Plans a life in which nothing goes wrong, and which stops as soon as the data is checked.
pub fn plan_calm() {
    PLAN.set(Plan { ending: Ending::CleanStop, sync_time: 10..20, ..Plan::default() });
}

pub fn plan_trouble() {
    let is_full = one_in(5);
    let starts_full = is_full && one_in(4);
    let full_from = if starts_full { Duration::ZERO } else { micros(0..30_000) };
    let armed_in = match within(0..20) {
        _ if is_full => pick(&[Phase::Work, Phase::Relief]),
        0..4 => Phase::Recovery,
        4 => Phase::Check,
        5 => Phase::Stop,
        _ => Phase::Work,
    };
    let aim = KINDS_SEEN.with_borrow(|kinds| (!kinds.is_empty() && one_in(2)).then(|| pick(kinds)));
    let plan = Plan {
        ending: match within(0..20) {
            0..2 => Ending::Kill,
            2..5 => Ending::Halt,
            5 => Ending::CleanStop,
            _ => Ending::PowerCut,
        },
        armed_in,
        countdown: match armed_in {
            _ if aim.is_some() => 600,
            Phase::Work => within(0..500),
            _ => within(0..80),
        },
        aim,
        sync_time: pick(&[20..200, 100..1500, 20..5000]),
        slow_area: one_in(3)
            .then(|| pick(&[Area::Wal, Area::Wal, Area::Pages, Area::DoubleWrite, Area::Other])),
        shortens_writes: one_in(4),
        fails_at_random: one_in(8),
        full: full_from..full_from + if is_full { micros(1000..300_000) } else { Duration::ZERO },
        origin: starts_full.then(|| scheduler().clock()),
        ..Plan::default()
    };
    tracing::info!("planned: {:?} from {armed_in:?} on, aimed at {aim:?}, full {:?}", plan.ending, plan.full);
    PLAN.set(plan);
}

impl Plan {
    fn time(&self) -> Option<Duration> {
        self.origin.map(|origin| scheduler().clock().saturating_sub(origin))
    }

    /// Counts an operation, and tells whether the planned end has come.
    fn is_due(&mut self, kind: (Action, Area)) -> bool {
        if self.phase < self.armed_in {
            return false;
        }
        if self.aim == Some(kind) && one_in(2) {
            (self.aim, self.countdown) = (None, within(0..6));
        }
        let is_due = self.countdown == 0;
        self.countdown = self.countdown.saturating_sub((kind.0 != Action::Read).into());
        is_due
    }
}

pub fn enter(phase: Phase) {
    tracing::info!("{phase:?} begins");
    PLAN.with_borrow_mut(|plan| {
        plan.phase = phase;
        if phase == Phase::Work {
            plan.origin.get_or_insert(scheduler().clock());
        }
    });
}

pub fn phase() -> Phase {
    PLAN.with_borrow(|plan| plan.phase)
}

/// Whether it is time to shut the server down.
pub fn wants_stop() -> bool {
    PLAN.with_borrow(|plan| match plan.time().filter(|_| plan.phase >= Phase::Work) {
        Some(time) if plan.armed_in == Phase::Stop => time > plan.full.end,
        Some(_) => plan.ending == Ending::CleanStop && plan.countdown == 0 && !is_full(),
        None => false,
    })
}

pub fn is_full() -> bool {
    PLAN.with_borrow(|plan| plan.time().is_some_and(|time| plan.full.contains(&time)))
}

/// Whether a writer may be told that the disk is full.
pub fn may_refuse_writes() -> bool {
    PLAN.with_borrow(|plan| {
        let refusals = plan.full.start..plan.full.end + REFUSAL_GRACE;
        !plan.full.is_empty() && plan.time().is_some_and(|time| refusals.contains(&time))
    })
}

pub fn note_commit() {
    let was_full = |plan: &Plan| !plan.full.is_empty() && plan.time() > Some(plan.full.end);
    if phase() == Phase::Work && PLAN.with_borrow(was_full) {
        chance::count("faults: full disks that work went on after");
        enter(Phase::Relief);
    }
}

/// Whether an operation has returned EIO in this life.
pub fn has_failed() -> bool {
    PLAN.with_borrow(|plan| plan.has_failed)
}

/// Whether `message` tells of such an operation.
pub fn explains(message: &str) -> bool {
    has_failed() && message.contains(&io::Error::from_raw_os_error(EIO).to_string())
}

/// Whether `message` tells of a disk that is full indeed.
pub fn lacks_space(message: &str) -> bool {
    may_refuse_writes() && message.contains(&io::Error::from(io::ErrorKind::StorageFull).to_string())
}

pub fn shortens_write() -> bool {
    let shortens = PLAN.with_borrow(|plan| plan.shortens_writes) && one_in(5);
    chance::add("faults: short writes", shortens.into());
    shortens
}

pub fn end(ending: Ending) -> ! {
    tracing::info!("{ending:?}");
    PLAN.with_borrow_mut(|plan| plan.ended = Some(ending));
    scheduler().kill_all()
}

pub fn ended() -> Ending {
    PLAN.with_borrow(|plan| plan.ended.expect("the life is over"))
}

/// Does an operation on a range of a file, unless it fails or the life ends first. Other processes
/// run before and after it takes effect.
pub fn operate<T>(
    action: Action,
    area: Area,
    place: (&Path, u64, usize),
    effect: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let is_sync = matches!(action, Action::Sync | Action::SyncFolder);
    let time = PLAN.with_borrow(|plan| match is_sync {
        true if plan.slow_area == Some(area) => micros(5000..20_000),
        true => micros(plan.sync_time.clone()),
        false => micros(0..40),
    });
    host::sleep(time / 2);
    tracing::trace!("{:?} {}: {action:?} {place:?}", scheduler().clock(), scheduler().running());
    chance::note((action, place, scheduler().clock()));
    chance::count("disk: operations");
    KINDS_SEEN.with_borrow_mut(|kinds| {
        if !kinds.contains(&(action, area)) {
            kinds.push((action, area));
        }
    });

    let (due, fails_at_random) = PLAN
        .with_borrow_mut(|plan| (plan.is_due((action, area)).then_some(plan.ending), plan.fails_at_random));
    if let Some(ending @ (Ending::PowerCut | Ending::Kill)) = due {
        end(ending);
    }
    if due == Some(Ending::Halt) && is_sync || fails_at_random && one_in(100) {
        tracing::info!("EIO for {action:?} {place:?}");
        chance::count(if is_sync { "faults: failed syncs" } else { "faults: EIO" });
        PLAN.with_borrow_mut(|plan| plan.has_failed = true);
        return Err(io::Error::from_raw_os_error(EIO));
    }
    let outcome = effect();
    host::sleep(time / 2);
    outcome
}
