//! The server that a script talks to: a fresh Cohort, or a scratch database on PostgreSQL.

use std::env;

use super::stored;
use crate::harness::{Address, Server, Session};

pub enum Target {
    /// It starts on first use, so that the script can choose settings before.
    Cohort {
        server: Option<Box<Server>>,
        settings: Vec<String>,
    },
    Reference {
        database: String,
    },
}

impl Target {
    /// Cohort, unless `COHORT_REFERENCE` is set.
    pub fn from_environment() -> Self {
        if env::var_os("COHORT_REFERENCE").is_none() {
            return Self::Cohort { server: None, settings: Vec::new() };
        }
        let database = format!("cohort_script_{}", fastrand::u64(..));
        connect_to_reference("postgres").run(&format!("CREATE DATABASE {database}"));
        Self::Reference { database }
    }

    pub fn connect(&mut self) -> Session {
        match self {
            Self::Cohort { .. } => self.server().connect(),
            Self::Reference { database } => connect_to_reference(database),
        }
    }

    pub fn set(&mut self, setting: &str) {
        match self {
            Self::Cohort { server: None, settings } => settings.push(setting.to_owned()),
            _ => self.server().set(setting),
        }
    }

    pub fn start_on_stored(&mut self, name: &str) {
        let settings = if let Self::Cohort { settings, .. } = self { settings.clone() } else { Vec::new() };
        stored::start_on(self.server(), name, &settings);
    }

    pub fn server(&mut self) -> &mut Server {
        let Self::Cohort { server, settings } = self else { panic!("scripts cannot control PostgreSQL") };
        server.get_or_insert_with(|| {
            Box::new(Server::with(&settings.iter().map(String::as_str).collect::<Vec<_>>()))
        })
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        if let Self::Reference { database } = self {
            // A failure to clean up must not hide the script's own result.
            let _ = connect_to_reference("postgres").try_rows(&format!("DROP DATABASE {database} (FORCE)"));
        }
    }
}

fn connect_to_reference(database: &str) -> Session {
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("COHORT_REFERENCE needs {name}"));
    let address = Address::Tcp(variable("PGHOST"), variable("PGPORT").parse().expect("a port in PGPORT"));
    Session::open(&address, &variable("PGUSER"), database, Some(&variable("PGPASSWORD")))
        .expect("PostgreSQL to accept a session")
}
