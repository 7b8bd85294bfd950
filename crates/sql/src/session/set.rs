//! SET, RESET and SHOW, and the parts of a session that follow its settings.

use std::rc::Rc;

use cohort_syntax::ast::{Set, SetValue, TransactionModes};
use cohort_types::Value;
use cohort_wire::{Error, Result, error};

use super::Session;
use super::command::Sink;
use crate::catalog::predefined::READ_ALL_SETTINGS;
use crate::catalog::{Catalog, Database, EVERY_DATABASE, FIRST_ROLE, Role};
use crate::settings::{Context, Id, Lifetime, Name, SessionSettings, Source, Value as Setting, split_names};

fn lifetime(local: bool) -> Lifetime {
    if local { Lifetime::Transaction } else { Lifetime::Session }
}

/// Whether only a superuser may set it.
fn is_guarded(name: &Name) -> bool {
    name.definition().context == Context::Superuser
}

impl Session {
    fn read(&self, name: &Name, text: Option<&str>) -> Result<Setting> {
        if is_guarded(name) {
            self.follow_superuser()?;
        }
        self.settings.read(name, text)
    }

    /// Applies ALTER ROLE ... SET and ALTER DATABASE ... SET, the most specific last.
    pub(super) fn apply_stored_settings(&self, catalog: &Catalog, database: &Database, role: &Role) {
        let shared = catalog.role(FIRST_ROLE).and_then(|first| first.shared.as_ref());
        let shared = shared.map_or(&[][..], |shared| &shared.settings);
        let apply = |(name, text): &(String, String)| match Name::parse(name)? {
            // It was a superuser who stored it.
            name @ Name::Known(id) if is_guarded(&name) => {
                self.settings.store(&name, name.read(text, &self.settings.value(id))?, Lifetime::Login)
            }
            name => self.assign(&name, Some(text), Lifetime::Login),
        };
        for (source, list) in [
            (Source::Global, shared),
            (Source::Database, &database.settings),
            (Source::User, role.settings_in(EVERY_DATABASE)),
            (Source::DatabaseUser, role.settings_in(database.oid)),
        ] {
            self.settings.log_in_from(source);
            // A stored value that no longer applies must not lock everyone out.
            list.iter().filter_map(|setting| apply(setting).err()).for_each(|refusal| self.warning(refusal));
        }
    }

    /// Runs SET or RESET, and gives the command tag.
    pub(super) fn set(&self, statement: &Set) -> Result<&'static str> {
        match statement {
            Set::Value { name: written, value, local } => {
                if *local {
                    self.warn_outside_block("SET LOCAL");
                }
                let name = Name::parse(written)?;
                self.assign(&name, self.text_of(&name, value)?.as_deref(), lifetime(*local))?;
            }
            Set::Reset(Some(name)) => self.assign(&Name::parse(name)?, None, Lifetime::Session)?,
            Set::Reset(None) => self.reset_all()?,
            Set::Transaction(modes) => {
                self.warn_outside_block("SET TRANSACTION");
                self.set_modes(*modes)?;
            }
            Set::SessionCharacteristics { modes, local } => {
                let switch = |on| if on { "on" } else { "off" };
                for (id, text) in [
                    (Id::DefaultTransactionIsolation, modes.isolation.map(Setting::isolation_name)),
                    (Id::DefaultTransactionReadOnly, modes.read_only.map(switch)),
                    (Id::DefaultTransactionDeferrable, modes.deferrable.map(switch)),
                ] {
                    if text.is_some() {
                        self.assign(&Name::Known(id), text, lifetime(*local))?;
                    }
                }
            }
            Set::Snapshot(identifier) => self.import_snapshot(identifier)?,
        }
        Ok(if matches!(statement, Set::Reset(_)) { "RESET" } else { "SET" })
    }

    /// `None` stands for the default.
    fn text_of(&self, name: &Name, value: &SetValue) -> Result<Option<String>> {
        match value {
            SetValue::Default => Ok(None),
            SetValue::Current => self.examine(name.as_str()).map(Some),
            SetValue::List(arguments) => SessionSettings::join(name, arguments).map(Some),
        }
    }

    /// Applies SET or RESET to a list of the names and values that sessions are to start with.
    pub(crate) fn edit_defaults(&self, defaults: &mut Vec<(String, String)>, statement: &Set) -> Result<()> {
        let (name, value) = match statement {
            Set::Value { name, value, .. } => (Name::parse(name)?, value),
            Set::Reset(Some(name)) => (Name::parse(name)?, &SetValue::Default),
            Set::Reset(None) => {
                defaults.retain(|(name, _)| {
                    !self.is_superuser() && Name::parse(name).is_ok_and(|it| is_guarded(&it))
                });
                return Ok(());
            }
            _ => return Err(Error::unsupported("a stored SET TRANSACTION")),
        };
        let text = self.text_of(&name, value)?;
        self.read(&name, text.as_deref())?;
        defaults.retain(|(other, _)| other != name.as_str());
        defaults.extend(text.map(|text| (name.as_str().into(), text)));
        Ok(())
    }

    /// Sets a value, or resets it, and gives it as SHOW would.
    pub(crate) fn set_config(&self, name: &str, text: Option<&str>, local: bool) -> Result<String> {
        self.assign(&Name::parse(name)?, text, lifetime(local))?;
        self.settings.show(name)
    }

    pub(super) fn assign(&self, name: &Name, text: Option<&str>, lifetime: Lifetime) -> Result<()> {
        let value = self.read(name, text)?;
        match *name {
            Name::Known(id) if id.belongs_to_transaction() => {
                if text.is_none() {
                    return Err(error!(
                        FEATURE_NOT_SUPPORTED,
                        "parameter \"{}\" cannot be reset",
                        name.as_str()
                    ));
                }
                return self.set_modes(TransactionModes {
                    isolation: (id == Id::TransactionIsolation).then(|| value.as_isolation()),
                    read_only: (id == Id::TransactionReadOnly).then(|| value.as_bool()),
                    deferrable: (id == Id::TransactionDeferrable).then(|| value.as_bool()),
                });
            }
            Name::Known(id) if id.names_role() => self.switch_role(id, value, text.is_none(), lifetime)?,
            _ if text.is_none() => self.settings.reset(name, lifetime)?,
            _ => self.settings.store(name, value, lifetime)?,
        }
        self.follow_settings();
        Ok(())
    }

    pub(super) fn reset_all(&self) -> Result<()> {
        self.settings.reset_all().map(|()| self.follow_settings())
    }

    /// Takes up the server's settings, if they have been reloaded.
    #[inline]
    pub(super) fn follow_reload(&self) {
        if !Rc::ptr_eq(&self.settings.server(), &self.backend.settings.borrow()) {
            self.settings.rebase(self.backend.settings());
            self.follow_settings();
        }
    }

    /// Whether the session may see the settings that are restricted.
    pub(crate) fn reads_all_settings(&self) -> bool {
        self.has_privileges_of(READ_ALL_SETTINGS)
    }

    /// A setting's value, for the client.
    pub(crate) fn examine(&self, name: &str) -> Result<String> {
        if Name::parse(name).is_ok_and(|name| name.definition().restricted) && !self.reads_all_settings() {
            return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to examine \"{name}\"").with_detail(
                "Only roles with privileges of the \"pg_read_all_settings\" role may examine this parameter.",
            ));
        }
        self.settings.show(name)
    }

    fn follow_settings(&self) {
        self.follow_search_path();
        if self.in_transaction() {
            self.follow_transaction_timeout();
            self.apply_limits();
        }
    }

    #[inline]
    pub(super) fn follow_search_path(&self) {
        if self.settings.search_path_changed.take() {
            let path = self.settings.value(Id::SearchPath);
            self.catalog.set_search_path(split_names(path.as_str()).unwrap_or_default().into());
            let catalog = &self.catalog;
            catalog.set_role(self.chosen_role());
            let oids = [catalog.database(), catalog.role(), self.temporary_schema.get()];
            let oids = oids.map(u32::to_be_bytes);
            self.environment
                .replace(Rc::from([oids.as_flattened(), path.as_str().as_bytes(), &[0]].concat()));
        }
    }

    /// From here on the session shares no plan, since any name may mean one of its own tables.
    pub(crate) fn set_temporary_schema(&self, oid: u32) {
        self.catalog.set_temporary_schema(oid);
        self.temporary_schema.set(oid);
        self.settings.search_path_changed.set(true);
        self.follow_search_path();
    }

    /// Whether `pg_temp` comes before any schema that exists in the search path.
    pub(crate) fn creates_in_temporary_schema(&self) -> bool {
        let names = split_names(self.settings.value(Id::SearchPath).as_str()).unwrap_or_default();
        let user = self.current_user().unwrap_or_default();
        let exists = |name: &str| self.catalog.schema_oid(if name == "$user" { &user } else { name }).is_ok();
        names.iter().find(|name| *name == "pg_temp" || exists(name)).is_some_and(|name| name == "pg_temp")
    }

    /// Gives the rows of SHOW, or of SHOW ALL without a name.
    pub(super) fn show(&self, name: Option<&str>, sink: Sink<'_>) -> Result<()> {
        if let Some(name) = name {
            return sink(&[self.examine(name)?.into()]);
        }
        self.settings.describe(self.reads_all_settings()).into_iter().try_for_each(|setting| {
            sink(&[Value::from(setting.name), setting.value.into(), setting.description.into()])
        })
    }
}

/// The names of the columns that SHOW returns.
pub fn show_columns(name: Option<&str>) -> Vec<String> {
    match name {
        Some(name) => vec![Name::parse(name).map_or_else(|_| name.into(), |known| known.as_str().into())],
        None => ["name", "setting", "description"].map(String::from).into(),
    }
}
