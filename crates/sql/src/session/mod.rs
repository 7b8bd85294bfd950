//! One client's session: its state, and what it does with each message.
//!
//! ```text
//! messages ─┬─ simple ───────────────┬─ command, plan_cache ─┬─ a plan: lock, revalidate, snapshot, run
//!           └─ extended ─► portal ───┘                       └─ utility, transaction, set
//! ```
//!
//! | Subject | Files |
//! |---|---|
//! | starting, and who may do what | `backend`, `login`, `role`, `authority` |
//! | transactions | `transaction`, `two_phase`, `snapshot`, `timing` |
//! | cursors | `declare`, `cursor`, `paused`, `current_of` |
//! | LISTEN and NOTIFY | `notify`, `listeners` |
//! | being watched | `activity`, `listing`, `log` |
//!
//! All of it runs on the session's fiber and appends its replies to `output`. The server owns the
//! socket, and lends it through [`Client`] to the few statements that cannot do without it.

mod activity;
mod authority;
mod backend;
mod command;
mod context;
mod copy_stream;
mod current_of;
mod cursor;
mod declare;
mod explain;
mod extended;
mod listeners;
mod listing;
mod lock_table;
mod log;
mod login;
mod messages;
mod named;
mod notify;
mod output;
mod paused;
mod plan_cache;
mod portal;
mod referee;
mod role;
mod set;
mod simple;
mod snapshot;
mod timing;
mod transaction;
mod two_phase;
mod utility;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use bytes::BytesMut;
use cohort_storage::{Isolation, Limits, Txn, memory};
use cohort_types::{Type, Value};
use cohort_wire::Result;
use cohort_wire::backend as wire;

use self::activity::Activity;
pub(crate) use self::authority::refusal;
pub use self::backend::{Backend, Credentials};
use self::extended::Prepared;
pub use self::log::Throttle;
pub use self::login::{Login, Peer, Tls};
pub use self::messages::Flow;
use self::named::Named;
use self::notify::Notifications;
use self::output::Output;
use self::portal::Portal;
use self::timing::Timing;
use self::transaction::Transaction;
use crate::catalog::SessionCatalog;
use crate::ddl::temporary;
use crate::engine_error::OrSql;
use crate::exec;
use crate::sequence::UsedSequences;
use crate::settings::{Id, Lifetime, Name, SessionSettings, Source, Value as Setting};
use crate::table::Pending;

/// The connection, as a running statement sees it. Both calls suspend the fiber until they are done.
pub trait Client {
    /// Sends all of the session's output, by way of [`Session::poll_send`].
    fn send(&self, session: &Session) -> Result<()>;

    /// The next whole message, header included.
    fn receive(&self, session: &Session) -> Result<BytesMut>;
}

pub struct Session {
    pub txn: Txn,
    pub settings: SessionSettings,
    pub peer: Peer,
    pub(crate) catalog: SessionCatalog,
    pub(crate) backend: Rc<Backend>,
    pub(crate) exec: exec::Resources,
    pub(crate) pending: Pending,
    pub(crate) sequences: UsedSequences,
    this: Weak<Self>,
    client: Rc<dyn Client>,
    user: String,
    identity: role::Identity,
    database: String,
    activity: Activity,
    output: Output,
    timing: Timing,
    transaction: Transaction,
    notifications: Notifications,
    /// The database, role, temporary schema and search path as bytes: all that a text's meaning depends on.
    environment: RefCell<Rc<[u8]>>,
    /// The last one that the session made, or zero. The catalog knows it only after a refresh.
    temporary_schema: Cell<u32>,
    statements: RefCell<Named<Prepared>>,
    portals: RefCell<Named<Portal>>,
    paused_queries: Cell<usize>,
    /// The transaction has declared a cursor WITH HOLD.
    may_hold_cursors: Cell<bool>,
    /// The types and values of the running utility statement's parameters, for a query inside it.
    outer_parameters: RefCell<(Vec<Type>, Vec<Value>)>,
    /// An empty list that is kept for its capacity.
    spare_values: Cell<Vec<Value>>,
    /// An extended-protocol message failed, so all up to the next Sync are dropped.
    skipping: Cell<bool>,
}

impl Session {
    /// Starts a session, whose first output ends the start-up exchange. It must be [closed](Self::close).
    pub fn open(backend: &Rc<Backend>, client: Rc<dyn Client>, login: Login) -> Result<Rc<Self>> {
        let Login { user, database, settings, secret, peer } = login;
        let txn = backend.engine.connect().sql()?;
        let catalog = backend.catalog.refresh(&txn)?;
        let role = login::admit(backend, &txn, &catalog, &user)?;
        let entered = login::enter(backend, &txn, &database, role)?;
        txn.set_secret(&secret);

        let session = Rc::new_cyclic(|this| Self {
            txn,
            settings: SessionSettings::new(backend.settings()),
            peer,
            catalog: SessionCatalog::new(Rc::clone(&backend.catalog), entered.oid, role.oid),
            backend: Rc::clone(backend),
            exec: exec::Resources::default(),
            pending: Pending::default(),
            sequences: UsedSequences::default(),
            this: Weak::clone(this),
            client,
            user,
            identity: role::Identity::new(role.oid),
            database,
            activity: Activity::new(backend.engine.counts(entered.oid)),
            output: Output::default(),
            timing: Timing::default(),
            transaction: Transaction::default(),
            notifications: Notifications::default(),
            environment: RefCell::default(),
            temporary_schema: Cell::new(0),
            statements: RefCell::default(),
            portals: RefCell::default(),
            paused_queries: Cell::new(0),
            may_hold_cursors: Cell::new(false),
            outer_parameters: RefCell::default(),
            spare_values: Cell::default(),
            skipping: Cell::new(false),
        });
        let fix = |id, value| session.settings.store(&Name::Known(id), value, Lifetime::Login);
        fix(Id::SessionAuthorization, session.user().into())?;
        fix(Id::IsSuperuser, Setting::Bool(role.superuser))?;
        session.apply_stored_settings(&catalog, &entered, role);
        session.settings.log_in_from(Source::Client);
        for (name, text) in &settings {
            session.assign(&Name::parse(name)?, Some(text), Lifetime::Login)?;
        }
        session.follow_search_path();

        session.settings.report_all(|name, value| wire::parameter_status(&mut session.out(), name, value));
        wire::backend_key_data(&mut session.out(), session.txn.pid(), &secret);
        session.appear();
        session.ready_for_query();
        Ok(session)
    }

    /// Rolls back whatever is in progress, and gives up all that the session has.
    pub fn close(&self) {
        _ = memory::start_message();
        self.close_all_portals();
        self.stop_listening();
        self.abort();
        self.txn.unlock_session();
        if self.temporary_schema.get() != 0 {
            self.drop_temporary_schema();
        }
    }

    #[cold]
    fn drop_temporary_schema(&self) {
        // Neither the signal nor the time-out that ended the session may stop this.
        self.txn.clear_signals();
        self.txn.set_limits(Limits::default());
        self.txn.set_isolation(Isolation::ReadCommitted);
        self.txn.set_access(false, false);
        if let Err(error) = temporary::drop_schema(self).and_then(|()| self.txn.commit(false).sql()) {
            tracing::warn!(pid = self.txn.pid(), "could not drop temporary tables: {error}");
            self.txn.abort();
        }
    }

    fn shared(&self) -> Rc<Self> {
        self.this.upgrade().expect("a session in use is alive")
    }

    /// The role that logged in.
    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn database(&self) -> &str {
        &self.database
    }

    pub fn database_oid(&self) -> u32 {
        self.catalog.database()
    }

    /// Takes back the list that held a statement's parameters.
    fn recycle(&self, mut values: Vec<Value>) {
        const KEPT_VALUES: usize = 64;
        if (1..=KEPT_VALUES).contains(&values.capacity()) {
            values.clear();
            self.spare_values.set(values);
        }
    }
}
