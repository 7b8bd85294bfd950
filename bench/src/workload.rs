//! What a workload is, and the options that it may take. The workloads themselves are in `workloads/`.

use anyhow::Result;
use fastrand::Rng;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde::Serialize;

use crate::{Connection, workloads};

/// A schema, a transaction on it, and invariants.
///
/// A value of the type stands for one run, and is shared by all of its clients on all threads.
#[expect(async_fn_in_trait, reason = "a client stays on one thread")]
pub trait Workload: Sized + Send + Sync + 'static {
    /// Creates and fills the tables, in an empty schema. Of the options it may read only `scale`,
    /// `unlogged` and `tables`.
    async fn init(db: &mut Connection, options: &Options) -> Result<()>;

    /// Readies the tables, which earlier runs may have used, and reads what the check needs to know.
    async fn before_run(db: &mut Connection, options: &Options, clients: usize) -> Result<Self>;

    /// Runs one transaction, up to its commit. After a serialization failure or a deadlock it is rolled
    /// back, and called again with `random` as it was.
    async fn transaction(&self, db: &mut Connection, client: usize, random: &mut Rng) -> Result<()>;

    /// Fails unless the tables are as `committed` transactions must leave them.
    async fn check(&self, db: &mut Connection, committed: u64) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Options {
    pub scale: u32,
    pub unlogged: bool,
    pub synchronous_commit: bool,
    pub savepoints: u32,
    pub message_bytes: u32,
    pub tables: u32,
    pub hold_snapshot: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            scale: 1,
            unlogged: false,
            synchronous_commit: true,
            savepoints: 1,
            message_bytes: 256,
            tables: 1,
            hold_snapshot: false,
        }
    }
}

/// Names one of the [`Options`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    Scale,
    Unlogged,
    SynchronousCommit,
    Savepoints,
    MessageBytes,
    Tables,
    HoldSnapshot,
}

impl Knob {
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Scale => "--scale",
            Self::Unlogged => "--unlogged",
            Self::SynchronousCommit => "--synchronous-commit",
            Self::Savepoints => "--savepoints",
            Self::MessageBytes => "--message-bytes",
            Self::Tables => "--tables",
            Self::HoldSnapshot => "--hold-snapshot",
        }
    }

    /// For a switch, 0 is off.
    pub(crate) fn set(self, mut options: Options, value: u32) -> Options {
        match self {
            Self::Scale => options.scale = value,
            Self::Unlogged => options.unlogged = value != 0,
            Self::SynchronousCommit => options.synchronous_commit = value != 0,
            Self::Savepoints => options.savepoints = value,
            Self::MessageBytes => options.message_bytes = value,
            Self::Tables => options.tables = value,
            Self::HoldSnapshot => options.hold_snapshot = value != 0,
        }
        options
    }

    /// Its value in words, unless that goes without saying.
    pub(crate) fn describe(self, options: &Options) -> Option<String> {
        match self {
            Self::Scale => Some(format!("scale {}", options.scale)),
            Self::Unlogged => options.unlogged.then(|| "unlogged".into()),
            Self::SynchronousCommit => (!options.synchronous_commit).then(|| "asynchronous".into()),
            Self::Savepoints => Some(counted(options.savepoints as usize, "savepoint")),
            Self::MessageBytes => Some(format!("{} bytes", options.message_bytes)),
            Self::Tables => Some(counted(options.tables as usize, "table")),
            Self::HoldSnapshot => options.hold_snapshot.then(|| "held snapshot".into()),
        }
    }
}

/// "1 table", "2 tables".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

type Pending<'a, T = ()> = LocalBoxFuture<'a, Result<T>>;

/// A [`Workload`]'s type as a value, with its name.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    pub about: &'static str,
    /// The options that it takes.
    pub knobs: &'static [Knob],
    /// The name of the workload whose tables it uses.
    pub(crate) data: &'static str,
    init: for<'a> fn(&'a mut Connection, &'a Options) -> Pending<'a>,
    before_run: for<'a> fn(&'a mut Connection, &'a Options, usize) -> Pending<'a, Box<dyn Run>>,
}

impl Kind {
    pub const fn of<W: Workload>(name: &'static str, about: &'static str, knobs: &'static [Knob]) -> Self {
        Self {
            name,
            about,
            knobs,
            data: name,
            init: |db, options| W::init(db, options).boxed_local(),
            before_run: |db, options, clients| {
                W::before_run(db, options, clients)
                    .map(|run| Ok(Box::new(Erased(run?)) as Box<dyn Run>))
                    .boxed_local()
            },
        }
    }

    /// Says that its `init` makes the same tables as that of the workload `data`.
    pub const fn on_data_of(self, data: &'static str) -> Self {
        Self { data, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        workloads::ALL.iter().find(|kind| kind.name == name)
    }

    pub async fn init(&self, db: &mut Connection, options: &Options) -> Result<()> {
        (self.init)(db, options).await
    }

    pub async fn before_run(
        &self,
        db: &mut Connection,
        options: &Options,
        clients: usize,
    ) -> Result<Box<dyn Run>> {
        (self.before_run)(db, options, clients).await
    }
}

/// A value of any [`Workload`].
pub trait Run: Send + Sync {
    fn transaction<'a>(&'a self, db: &'a mut Connection, client: usize, random: &'a mut Rng) -> Pending<'a>;
    fn check<'a>(&'a self, db: &'a mut Connection, committed: u64) -> Pending<'a>;
}

struct Erased<W>(W);

impl<W: Workload> Run for Erased<W> {
    fn transaction<'a>(&'a self, db: &'a mut Connection, client: usize, random: &'a mut Rng) -> Pending<'a> {
        self.0.transaction(db, client, random).boxed_local()
    }

    fn check<'a>(&'a self, db: &'a mut Connection, committed: u64) -> Pending<'a> {
        self.0.check(db, committed).boxed_local()
    }
}
