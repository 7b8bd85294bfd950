//! A server under test, and the data that is loaded into it.
//!
//! Tables are loaded into a new schema with a random name, and only such a schema is ever dropped. `init`
//! renames it after its contents, and so later runs find a data set whole or not at all.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cohort_client::Settings;

use crate::sweep::Case;
use crate::throwaway::Setting;
use crate::{Connection, Load, Throwaway, Trial};

/// The comment on the generator's schemas.
const MARK: &str = "Made by cohort-bench";
/// Besides the clients: for the checks, the sampling and a held snapshot.
const SPARE_CONNECTIONS: u32 = 16;
/// PostgreSQL has room for only so many locks in a transaction.
const TABLES_PER_DROP: usize = 100;

pub enum Place {
    Url(Settings),
    Throwaway { parent: PathBuf, settings: Vec<Setting> },
}

pub struct Server {
    pub label: String,
    pub place: Place,
    /// What `version()` gives, once the server has been reached.
    pub version: String,
    throwaway: Option<Throwaway>,
    /// The name of the data set that is ready, and its schema.
    data: Option<(String, String)>,
    /// The schema that this process has made and must drop.
    scratch: Option<String>,
}

impl Server {
    /// An empty `label` is filled in by [`start`](Self::start).
    pub fn new(label: &str, place: Place) -> Self {
        Self {
            label: label.into(),
            place,
            version: String::new(),
            throwaway: None,
            data: None,
            scratch: None,
        }
    }

    /// Starts a throwaway server, or makes sure that the URL has one.
    pub async fn start(&mut self, clients: u32, backends: Option<u32>) -> Result<()> {
        if let Place::Throwaway { parent, settings } = &self.place {
            let mut all = vec![("max_connections".into(), (clients + SPARE_CONNECTIONS).to_string())];
            all.extend(
                settings.iter().cloned().chain(backends.map(|it| ("backends".into(), it.to_string()))),
            );
            // Unlike its path, this stays the same program if it is built again meanwhile.
            self.throwaway = Some(Throwaway::start(Path::new("/proc/self/exe"), parent, &all).await?);
        }
        let sql = "SELECT version(), to_regclass('pg_catalog.cohort_counters')";
        let row = self.connect().await?.query_one(sql, &[]).await?;
        self.version = row.get(0)?;
        if self.label.is_empty() {
            let words = if row.text(1)?.is_some() { "Cohort" } else { &self.version };
            let mut words: Vec<_> = words.split(' ').take(2).map(str::to_owned).collect();
            words.extend(self.settings().iter().map(|(name, value)| format!("{name}={value}")));
            self.label = words.join(" ");
        }
        Ok(())
    }

    /// Leaves nothing behind of what was started or loaded.
    pub async fn stop(&mut self) -> Result<()> {
        if let Place::Throwaway { .. } = self.place {
            (self.throwaway, self.scratch) = (None, None);
        }
        self.unload().await
    }

    /// The settings that a throwaway server was asked to have.
    pub fn settings(&self) -> &[Setting] {
        if let Place::Throwaway { settings, .. } = &self.place { settings } else { &[] }
    }

    fn address(&self) -> &Settings {
        match &self.place {
            Place::Url(settings) => settings,
            Place::Throwaway { .. } => self.throwaway.as_ref().expect("it has been started").settings(),
        }
    }

    pub async fn connect(&self) -> Result<Connection> {
        Connection::open(self.address()).await.context("cannot connect")
    }

    /// For sessions that work in `schema`.
    fn session(&self, schema: &str, case: &Case) -> Result<Settings> {
        let mut settings = self.address().clone();
        let given = settings.get("options").unwrap_or_default();
        let commit = if case.options.synchronous_commit { "on" } else { "off" };
        settings.set(
            "options",
            format!("{given} -c search_path={schema} -c synchronous_commit={commit}").trim(),
        )?;
        Ok(settings)
    }

    /// Finds the data that `case` needs, or else loads it. Gives its schema.
    pub async fn load(&mut self, case: &Case) -> Result<String> {
        let name = data_name(case);
        if let Some((_, schema)) = self.data.as_ref().filter(|(ready, _)| *ready == name) {
            return Ok(schema.clone());
        }
        self.unload().await?;
        let sql = "SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = $1";
        let schema = if let Some(kept) = self.connect().await?.query_opt(sql, &[&name]).await? {
            ensure!(
                kept.text(0)? == Some(MARK),
                "the schema {name} exists, and cohort-bench did not make it"
            );
            name.clone()
        } else {
            let schema = format!("cohort_bench_{:016x}", fastrand::u64(..));
            let mut db = Connection::open(&self.session(&schema, case)?).await?;
            self.scratch = Some(schema.clone());
            db.batch(&format!("CREATE SCHEMA {schema}; COMMENT ON SCHEMA {schema} IS '{MARK}'")).await?;
            case.kind.init(&mut db, &case.options).await.context("cannot load the data")?;
            // So that writing out the load does not slow the first run. Not every role may ask for it.
            _ = db.batch("CHECKPOINT").await;
            schema
        };
        Ok(self.data.insert((name, schema)).1.clone())
    }

    /// Loads the data that `case` needs, to stay. Gives its schema, and whether that is new.
    pub async fn keep(&mut self, case: &Case) -> Result<(String, bool)> {
        let (name, _) = (data_name(case), self.load(case).await?);
        if let Some(scratch) = &self.scratch {
            self.connect().await?.batch(&format!("ALTER SCHEMA {scratch} RENAME TO {name}")).await?;
        }
        self.data = None;
        Ok((name, self.scratch.take().is_some()))
    }

    async fn unload(&mut self) -> Result<()> {
        self.data = None;
        let Some(schema) = &self.scratch else { return Ok(()) };
        let drop = async {
            let mut db = self.connect().await?;
            let sql = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = $1";
            for tables in db.query(sql, &[schema]).await?.chunks(TABLES_PER_DROP) {
                let tables = tables.iter().map(|row| row.get(0)).collect::<Result<Vec<String>>>()?;
                db.batch(&format!("DROP TABLE {} CASCADE", tables.join(", "))).await?;
            }
            db.batch(&format!("DROP SCHEMA IF EXISTS {schema} CASCADE")).await
        };
        drop.await.with_context(|| format!("cannot drop the schema {schema}"))?;
        self.scratch = None;
        Ok(())
    }

    pub async fn trial(&mut self, case: &Case, load: Load, progress: impl Fn(Duration)) -> Result<Trial> {
        let schema = self.load(case).await?;
        let session = self.session(&schema, case)?;
        Trial::run(&session, self.throwaway.as_ref(), (case.kind, &case.options), load, progress).await
    }
}

/// Such as `cohort_bench_tpcb_100_unlogged`.
fn data_name(case: &Case) -> String {
    let Case { kind, options, .. } = case;
    let tables = if options.tables > 1 { format!("_{}_tables", options.tables) } else { String::new() };
    let unlogged = if options.unlogged { "_unlogged" } else { "" };
    format!("cohort_bench_{}_{}{tables}{unlogged}", kind.data.replace('-', "_"), options.scale)
}
