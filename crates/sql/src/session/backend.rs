//! What the sessions of one process share.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::SystemTime;

use cohort_storage::{Engine, timestamp};
use cohort_wire::Result;

use super::listeners::Listeners;
use super::plan_cache::PlanCache;
use crate::catalog::{CatalogCache, FIRST_ROLE, Namespace};
use crate::engine_error::OrSql;
use crate::settings::Settings;

pub struct Backend {
    pub engine: &'static Engine,
    /// Asks the server to read its settings again, and tells whether it could ask.
    pub request_reload: OnceCell<fn() -> bool>,
    pub(super) settings: RefCell<Rc<Settings>>,
    pub(crate) catalog: Rc<CatalogCache>,
    pub(super) plans: PlanCache,
    pub(super) listeners: Rc<Listeners>,
    pub(super) paused_queries: Cell<usize>,
}

/// What a password is checked against.
pub enum Credentials {
    Verifier(String),
    /// The role does not exist, or has no password that is still valid. `secret` is the same in every process and is
    /// unknown to clients, so a convincing challenge can be made up from it.
    Missing {
        secret: String,
    },
}

impl Backend {
    pub fn new(engine: &'static Engine, settings: Rc<Settings>) -> Rc<Self> {
        cohort_wire::pace::install(super::referee::referee);
        Rc::new(Self {
            engine,
            request_reload: OnceCell::new(),
            settings: RefCell::new(settings),
            catalog: CatalogCache::new(engine),
            plans: PlanCache::default(),
            listeners: Listeners::new(engine),
            paused_queries: Cell::new(0),
        })
    }

    pub fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().clone()
    }

    /// Each session takes the new settings up with its next statement.
    pub fn reload(&self, settings: Settings) {
        self.settings.replace(Rc::new(settings));
    }

    /// The OID and the name of each. While every session slot is taken, there are none.
    pub fn databases(&self) -> Vec<(u32, String)> {
        let catalog = self.engine.connect().ok().and_then(|txn| self.catalog.refresh(&txn).ok());
        let databases = catalog.iter().flat_map(|catalog| catalog.members(Namespace::Databases));
        databases.map(|database| (database.oid(), database.name().into())).collect()
    }

    /// It gives its proc array slot straight back, so clients that never log in use up none.
    pub fn credentials(&self, user: &str) -> Result<Credentials> {
        let catalog = self.catalog.refresh(&self.engine.connect().sql()?)?;
        let shared = catalog.role(FIRST_ROLE).and_then(|first| first.shared.as_ref());
        let secret = shared.map(|shared| shared.decoy_secret.clone()).unwrap_or_default();
        let now = timestamp(SystemTime::now());
        let role =
            catalog.role_named(user).filter(|role| role.valid_until.is_none_or(|end| Some(end) >= now));
        let verifier = role.and_then(|role| role.password.clone());
        Ok(verifier.map_or(Credentials::Missing { secret }, Credentials::Verifier))
    }
}
