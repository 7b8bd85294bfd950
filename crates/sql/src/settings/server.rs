//! The server's settings: defaults that suit the machine, then a TOML file and the command line.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use cohort_storage::memory;
use cohort_storage::switches::{ClogUpdate, ExtensionLock, HotUpdates, Progress, Supply, Switches};
use cohort_storage::{Config, Folder};
use cohort_wire::{Result, error};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::definition::{Context, Name, Source};
use super::memory_bytes;
use super::table::{Id, MAX_BACKENDS};
use super::value::Value;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// By [`Id`].
    pub(super) known: Vec<Slot>,
    pub(super) custom: BTreeMap<Rc<str>, Value>,
    /// The name of the settings file, for display.
    pub file: Option<String>,
    loaded_at: SystemTime,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub value: Value,
    pub source: Source,
    /// The value that it has if none is given.
    pub boot: Value,
    /// A reload asked for another value.
    pub pending_restart: bool,
}

/// What the server's side of TLS is made from.
pub struct TlsSettings {
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// Both files have their default names, so the server may make them itself.
    pub has_default_files: bool,
    pub allows_tls12: bool,
    pub passphrase_command: String,
    pub command_supports_reload: bool,
}

/// What a key of the settings file may hold.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a setting must be a string, a number, a Boolean or a list of strings")]
enum FileValue {
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    List(Vec<String>),
    /// The settings whose names begin with the key and a dot.
    Table(BTreeMap<String, FileValue>),
}

impl Default for Settings {
    fn default() -> Self {
        let built_in = |id: &Id| {
            let definition = id.definition();
            definition.kind.parse(definition.name, definition.default).expect("a built-in default is valid")
        };
        let mut known: Vec<_> = Id::ALL.iter().map(built_in).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        known[Id::Backends as usize] = Value::Integer((cores as i64).min(MAX_BACKENDS));
        if let Some(bytes) = memory_bytes() {
            let megabytes = (bytes as i64 / 4) >> 20;
            known[Id::SharedBuffers as usize] = Value::Integer(megabytes.max(2) * PAGES_PER_MEGABYTE);
            known[Id::MaxTotalSessionMemory as usize] = Value::Integer((2 * megabytes).max(8));
        }
        let slot =
            |boot: Value| Slot { value: boot.clone(), source: Source::Default, boot, pending_restart: false };
        let known = known.into_iter().map(slot).collect();
        Self { known, custom: BTreeMap::new(), file: None, loaded_at: SystemTime::now() }
    }
}

const PAGES_PER_MEGABYTE: i64 = 128;

impl Settings {
    /// Applies a setting from the command line.
    pub fn set(&mut self, name: &str, text: &str) -> Result<()> {
        self.assign(name, text, Source::CommandLine)
    }

    fn assign(&mut self, name: &str, text: &str, source: Source) -> Result<()> {
        let name = Name::parse(name)?;
        name.check_context(&[Context::Postmaster, Context::Sighup, Context::Superuser, Context::User])?;
        match &name {
            Name::Known(id) if id.belongs_to_transaction() || id.names_role() => {
                return Err(error!(
                    CANT_CHANGE_RUNTIME_PARAM,
                    "parameter \"{}\" cannot be set here",
                    name.as_str()
                ));
            }
            Name::Known(id) => {
                let slot = &mut self.known[*id as usize];
                (slot.value, slot.source) = (name.read(text, &slot.value)?, source);
            }
            Name::Custom(custom) => drop(self.custom.insert(custom.clone(), text.into())),
        }
        Ok(())
    }

    /// Applies the text of a settings file.
    pub fn load(&mut self, toml: &str) -> Result<()> {
        let line = |offset| 1 + toml.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32;
        // The parser's own report quotes the line, which may hold a secret.
        let table: BTreeMap<Spanned<String>, FileValue> = toml::from_str(toml).map_err(|problem| {
            error!(
                SYNTAX_ERROR,
                "line {}: {}",
                line(problem.span().map_or(0, |span| span.start)),
                problem.message()
            )
        })?;
        table.into_iter().try_for_each(|(key, value)| {
            self.load_value(key.get_ref(), value, Source::File { line: line(key.span().start) })
        })
    }

    fn load_value(&mut self, name: &str, value: FileValue, source: Source) -> Result<()> {
        let text = match value {
            FileValue::Bool(on) => on.to_string(),
            FileValue::Integer(number) => number.to_string(),
            FileValue::Real(number) => number.to_string(),
            FileValue::Text(text) => text,
            FileValue::List(items) => items.join(", "),
            FileValue::Table(table) => {
                return (table.into_iter())
                    .try_for_each(|(key, value)| self.load_value(&format!("{name}.{key}"), value, source));
            }
        };
        self.assign(name, &text, source)
    }

    pub(crate) fn slot(&self, id: Id) -> &Slot {
        &self.known[id as usize]
    }

    pub(crate) fn loaded_at(&self) -> SystemTime {
        self.loaded_at
    }

    pub(super) fn get(&self, name: &Name) -> Option<&Value> {
        match name {
            Name::Known(id) => Some(self.value(*id)),
            Name::Custom(name) => self.custom.get(name),
        }
    }

    pub(super) fn value(&self, id: Id) -> &Value {
        &self.slot(id).value
    }

    fn count(&self, id: Id) -> u64 {
        self.value(id).as_integer() as u64
    }

    fn bytes(&self, id: Id) -> u64 {
        id.definition().kind.bytes(self.value(id))
    }

    fn list(&self, id: Id) -> Vec<String> {
        self.value(id)
            .as_str()
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(Into::into)
            .collect()
    }

    pub fn port(&self) -> u16 {
        self.count(Id::Port) as u16
    }

    pub fn listen_addresses(&self) -> Vec<String> {
        self.list(Id::ListenAddresses)
    }

    pub fn unix_socket_directories(&self) -> Vec<String> {
        self.list(Id::UnixSocketDirectories)
    }

    pub fn backends(&self) -> usize {
        self.count(Id::Backends) as usize
    }

    pub fn max_connections(&self) -> usize {
        self.count(Id::MaxConnections) as usize
    }

    pub fn is_max_connections_given(&self) -> bool {
        self.slot(Id::MaxConnections).source != Source::Default
    }

    /// `None` if TLS is off.
    pub fn tls(&self, data: &Path) -> Option<TlsSettings> {
        let text = |id| self.value(id).as_str();
        self.value(Id::Ssl).as_bool().then(|| TlsSettings {
            certificate: data.join(text(Id::SslCertFile)),
            key: data.join(text(Id::SslKeyFile)),
            has_default_files: [Id::SslCertFile, Id::SslKeyFile]
                .iter()
                .all(|&id| text(id) == id.definition().default),
            allows_tls12: text(Id::SslMinProtocolVersion) == "TLSv1.2",
            passphrase_command: text(Id::SslPassphraseCommand).into(),
            command_supports_reload: self.value(Id::SslPassphraseCommandSupportsReload).as_bool(),
        })
    }

    /// Whether a client at `address` is refused without TLS.
    pub fn requires_tls(&self, address: IpAddr) -> bool {
        match self.value(Id::RequireSsl).as_str() {
            "remote" => !address.to_canonical().is_loopback(),
            switch => switch == "on",
        }
    }

    pub fn cluster_key_command(&self) -> &str {
        self.value(Id::ClusterKeyCommand).as_str()
    }

    pub fn autovacuum(&self) -> bool {
        self.value(Id::Autovacuum).as_bool()
    }

    pub fn logs_json(&self) -> bool {
        self.value(Id::LogDestination).as_str() == "jsonlog"
    }

    /// Where the Prometheus endpoint listens, if there is to be one.
    pub fn metrics_address(&self) -> Option<(String, u16)> {
        let port = self.count(Id::MetricsPort) as u16;
        (port != 0).then(|| (self.value(Id::MetricsAddress).as_str().into(), port))
    }

    pub fn authentication_timeout(&self) -> Duration {
        Duration::from_secs(self.count(Id::AuthenticationTimeout))
    }

    pub fn memory_limits(&self) -> memory::Limits {
        let bytes = |id| self.bytes(id) as usize;
        memory::Limits { session: bytes(Id::MaxSessionMemory), server: bytes(Id::MaxTotalSessionMemory) }
    }

    pub fn engine_config(&self, data: Folder) -> Config {
        let shared_buffers = self.bytes(Id::SharedBuffers);
        Config {
            data,
            backends: self.backends(),
            max_connections: self.max_connections(),
            max_prepared_transactions: self.count(Id::MaxPreparedTransactions) as usize,
            shared_buffers,
            transaction_buffers: match self.bytes(Id::TransactionBuffers) {
                0 => (shared_buffers / 512).clamp(128 << 10, 8 << 20),
                bytes => bytes,
            },
            wal_buffers: match self.bytes(Id::WalBuffers) {
                0 => 16 << 20,
                bytes => bytes,
            },
            wal_segment_size: self.bytes(Id::WalSegmentSize),
            max_wal_size: self.bytes(Id::MaxWalSize),
            checkpoint_timeout: Duration::from_secs(self.count(Id::CheckpointTimeout)),
            wal_writer_delay: Duration::from_millis(self.count(Id::WalWriterDelay)),
            logs_checkpoints: self.value(Id::LogCheckpoints).as_bool(),
            activity_query_size: self.count(Id::TrackActivityQuerySize) as usize,
            first_xid: self.count(Id::FirstXid),
            switches: self.switches(),
        }
    }

    fn switches(&self) -> Switches {
        let (text, is_on) = (|id| self.value(id).as_str(), |id| self.value(id).as_bool());
        Switches {
            clog_update: match text(Id::ClogUpdate) {
                "locked" => ClogUpdate::Locked,
                "compare_and_swap" => ClogUpdate::CompareAndSwap,
                _ => ClogUpdate::Grouped,
            },
            wal_insert_progress: match text(Id::WalInsertProgress) {
                "locked" => Progress::Locked,
                _ => Progress::Atomic,
            },
            wal_segments: Supply { zero_fills: is_on(Id::WalInitZero), recycles: is_on(Id::WalRecycle) },
            extension_lock: match text(Id::ExtensionLock) {
                "lock_manager" => ExtensionLock::LockManager,
                _ => ExtensionLock::Light,
            },
            hot_updates: match text(Id::HotUpdates) {
                "off" => HotUpdates::Off,
                "without_prune_hint" => HotUpdates::WithoutPruneHint,
                _ => HotUpdates::On,
            },
            releases_locks_late: !is_on(Id::EarlyLockRelease),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_line_overrides_the_file() {
        let mut settings = Settings::default();
        let file =
            "shared_buffers = '4GB'\nport = 1\nlisten_addresses = ['::1', 'db']\n[app]\nregion = 'north'";
        settings.load(file).unwrap();
        settings.set("PORT", "2").unwrap();
        settings.set("checkpoint_timeout", "30min").unwrap();
        let config = settings.engine_config(Folder::at("data".as_ref()));
        assert_eq!((config.shared_buffers, config.checkpoint_timeout.as_secs()), (4 << 30, 1800));
        assert_eq!((settings.port(), settings.listen_addresses()), (2, vec!["::1".into(), "db".into()]));
        assert_eq!(settings.get(&Name::parse("App.Region").unwrap()), Some(&"north".into()));
    }

    #[test]
    fn only_loopback_may_do_without_tls() {
        let requires = |settings: &Settings| {
            ["127.0.0.9", "::1", "::ffff:127.0.0.1", "192.0.2.1", "2001:db8::1"]
                .map(|address| settings.requires_tls(address.parse().unwrap()))
        };
        let mut settings = Settings::default();
        assert_eq!(requires(&settings), [false, false, false, true, true]);
        settings.set("require_ssl", "false").unwrap();
        assert_eq!(requires(&settings), [false; 5]);
    }

    #[test]
    fn an_unknown_name_suggests_the_nearest() {
        let error = Settings::default().set("shared_bufers", "1GB").unwrap_err();
        assert_eq!(error.hint.as_deref(), Some("Perhaps you meant \"shared_buffers\"."));
    }

    #[test]
    fn what_cannot_be_honoured_is_refused() {
        for (name, text, code) in [
            ("fsync", "off", "0A000"),
            ("client_encoding", "LATIN1", "0A000"),
            ("server_version", "19", "55P02"),
            ("wal_segment_size", "3MB", "22023"),
            ("a..b", "1", "42602"),
        ] {
            assert_eq!(Settings::default().set(name, text).unwrap_err().code.0, code, "{name}");
        }
    }

    #[test]
    fn the_documentation_lists_every_setting() {
        let page = include_str!("../../../../docs/settings.md");
        for name in Id::ALL.iter().map(|id| id.definition().name) {
            assert!(page.contains(&format!("`{name}`")), "docs/settings.md lacks {name}");
        }
    }
}
