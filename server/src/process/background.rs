//! The children that use the catalog but serve no client: start-up and vacuum.

use std::fmt::Write as _;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use cohort_sql::{Backend, Settings};
use cohort_storage::{Engine, Wait};
use cohort_wire::SqlState;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Outcome;
use super::channel::{self, Message};
use super::listeners::Transport;
use crate::auth;
use crate::configuration::Configuration;

const VACUUM_INTERVAL: Duration = Duration::from_millis(100);
const VACUUM_RETRY: Duration = Duration::from_secs(5);

/// Recovers, creates the catalog if the folder is new, and prints how to connect to `hosts`.
pub fn start_up(engine: &'static Engine, port: u16, hosts: &[(Transport, String)]) -> Outcome {
    engine.recover()?;
    let mut generated = None;
    cohort_sql::start_up(engine, || {
        let given = std::env::var("COHORT_PASSWORD").ok().filter(|password| !password.is_empty());
        auth::verifier(&given.unwrap_or_else(|| generated.insert(generate_password()).clone()))
    })?;
    engine.finish_start_up()?;
    // A server without a standard output serves all the same.
    _ = std::io::stdout().write_all(how_to_connect(port, hosts, generated.as_deref())?.as_bytes());
    Ok(())
}

fn how_to_connect(port: u16, hosts: &[(Transport, String)], generated: Option<&str>) -> Outcome<String> {
    let mut text = String::new();
    let host =
        |wanted| hosts.iter().find(|(transport, _)| *transport == wanted).map(|(_, host)| host.as_str());
    if let Some(host) = host(Transport::Tcp) {
        let host =
            if host.contains(':') { format!("[{host}]") } else { host.replace("0.0.0.0", "127.0.0.1") };
        let password = generated.map(|password| format!(":{password}")).unwrap_or_default();
        writeln!(text, "Connect with:\n    psql postgresql://postgres{password}@{host}:{port}/postgres")?;
    }
    if let Some(password) = generated {
        writeln!(text, "The password of the role postgres is {password}. It will not be shown again.")?;
    }
    if let Some(directory) = host(Transport::Unix) {
        let directory = utf8_percent_encode(directory, NON_ALPHANUMERIC);
        writeln!(
            text,
            "The folder's owner needs no password:\n    psql postgresql://postgres@{directory}:{port}/postgres"
        )?;
    }
    Ok(text)
}

fn generate_password() -> String {
    let random = || getrandom::u64().expect("the kernel supplies random bytes");
    format!("{:016x}{:016x}", random(), random())
}

/// Vacuums whatever wants it, until the supervisor shuts the channel.
pub fn vacuum(engine: &'static Engine, settings: Settings, channel: &UnixStream) -> Outcome {
    let backend = Backend::new(engine, Rc::new(settings));
    loop {
        let outcome =
            if backend.settings().autovacuum() { cohort_sql::autovacuum_round(&backend) } else { Ok(()) };
        let failure = outcome.err().filter(|error| error.code != SqlState::ADMIN_SHUTDOWN);
        channel.set_read_timeout(Some(failure.map_or(VACUUM_INTERVAL, |error| {
            tracing::warn!("automatic vacuum failed: {error}");
            VACUUM_RETRY
        })))?;
        match Wait::AutovacuumMain.during(|| channel::receive(channel)) {
            Ok(Message::Stop) => return Ok(()),
            Ok(Message::Reload(packed)) => {
                if let Some(configuration) = Configuration::unpack(packed) {
                    backend.reload(configuration.settings);
                }
            }
            Ok(Message::Connection(..)) | Err(_) => {}
        }
    }
}
