//! CREATE, ALTER and DROP DATABASE.
//!
//! A database is a set of schemas in the one catalog. A session notes its own in the proc array.

use std::rc::Rc;
use std::time::Duration;

use cohort_storage::{LockMode, LockTag, Scope, Signal, Wait};
use cohort_syntax::ast::{AlterAction, DropObjects, NamedOption, OptionValue, Set};
use cohort_wire::{Error, Result, SqlState, error};

use super::dependency::{Behavior, Item, drop_items};
use super::{comment, new_oid, owner, put, skip, template};
use crate::catalog::{Class, Database, Demand, Namespace, Object, Oid, Rights, Schema, predefined};
use crate::engine_error::OrSql;
use crate::session::Session;

/// A client may have disconnected just before. Its session gets five seconds to end.
const EXIT_POLLS: u32 = 500;
const EXIT_POLL: Duration = Duration::from_millis(10);

/// The locales that sort by code point, in lower case and without hyphens.
const LOCALES: &[&str] = &["c", "posix", "c.utf8", "pgunicodefast"];

/// A database with the schema that each starts with. `oids` are for that schema and its comment.
pub fn with_contents(database: Database, [schema, comment]: [Oid; 2]) -> [Object; 3] {
    let acl = Some(Class::Schema.open_list(predefined::DATABASE_OWNER, Rights::USAGE));
    let public = Schema { acl, ..Schema::new(schema, "public", database.oid, predefined::DATABASE_OWNER) };
    [database.into(), public.into(), comment::new(comment, schema, 0, "standard public schema")]
}

pub(super) fn create(session: &Session, name: &str, options: &[NamedOption]) -> Result<()> {
    session.forbid_in_block("CREATE DATABASE")?;
    let mut database = Database::new(new_oid(session)?, name, session.current_role());
    let (mut template, mut locale, mut collate, mut ctype, mut provided) =
        ("template1", None, None, None, None);
    for option in given(options)? {
        let (text, lacking) = (option.text()?, |what: &str| Error::unsupported(what).at(option.offset));
        let word = text.to_lowercase().replace(['-', '_'], "");
        match (option.name.as_str(), word.as_str()) {
            ("owner", _) => database.owner = owner::role_named(session, text)?,
            ("template", _) => template = text,
            ("locale", _) => locale = Some(text),
            ("lc_collate", _) => collate = Some(text),
            ("lc_ctype", _) => ctype = Some(text),
            ("icu_locale" | "builtin_locale", _) => provided = Some(text),
            ("encoding", "utf8" | "unicode" | "6")
            | ("locale_provider", "libc" | "builtin" | "icu")
            | ("strategy", "wallog" | "filecopy")
            | ("tablespace", "pgdefault") => {}
            ("tablespace", _) => {
                return Err(error!(UNDEFINED_OBJECT, "tablespace \"{text}\" does not exist"));
            }
            (
                name @ ("encoding" | "locale_provider" | "strategy" | "icu_rules" | "collation_version"
                | "oid"),
                _,
            ) => {
                return Err(lacking(&format!("a database with {} \"{text}\"", name.to_uppercase())));
            }
            _ => set_option(&mut database, option)?,
        }
    }
    [locale, collate, ctype, provided].into_iter().flatten().try_for_each(check_locale)?;
    owner::check_can_become(session, database.owner)?;
    claim(session, name)?;
    let (template, objects) = open_template(session, template)?;
    database.collate = collate.or(locale).unwrap_or(&template.collate).into();
    database.ctype = ctype.or(locale).unwrap_or(&template.ctype).into();
    database.default_acls.clone_from(&template.default_acls);
    let order = provided.unwrap_or(&database.collate);
    if !sorts_by_code_point(order) {
        session.warning(
            error!(WARNING, "text will not sort as in locale \"{order}\"")
                .with_detail("Text sorts by code point, as in the locale \"C\"."),
        );
    }
    put(session, database.clone())?;
    template::copy(session, &objects, &database)
}

/// The options that do not say `DEFAULT`.
fn given(options: &[NamedOption]) -> Result<impl Iterator<Item = &NamedOption>> {
    let mut names = std::collections::HashSet::new();
    if let Some(again) = options.iter().find(|option| !names.insert(&option.name)) {
        return Err(error!(SYNTAX_ERROR, "conflicting or redundant options").at(again.offset));
    }
    Ok(options.iter().filter(|option| option.value != OptionValue::Absent))
}

/// Applies one of the options that ALTER DATABASE takes too.
fn set_option(database: &mut Database, option: &NamedOption) -> Result<()> {
    match option.name.as_str() {
        "is_template" => database.is_template = option.boolean()?,
        "allow_connections" => database.allow_connections = option.boolean()?,
        "connection_limit" => {
            let text = option.text()?;
            database.connection_limit = (text.parse().ok().filter(|&limit| limit >= -1))
                .ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "invalid connection limit: {text}"))?;
        }
        name => return Err(error!(SYNTAX_ERROR, "option \"{name}\" not recognized").at(option.offset)),
    }
    Ok(())
}

/// Any name of the form `language[_territory][.codeset]` is taken, since none changes how text sorts.
fn check_locale(name: &str) -> Result<()> {
    let language = name.split(['_', '-', '.', '@']).next().unwrap_or_default();
    let is_language = language.chars().all(|it| it.is_ascii_alphabetic())
        && (matches!(language.len(), 2 | 3) || name.contains('_'));
    if is_language || sorts_by_code_point(name) {
        return Ok(());
    }
    Err(error!(WRONG_OBJECT_TYPE, "invalid LC_COLLATE locale name: \"{name}\""))
}

fn sorts_by_code_point(locale: &str) -> bool {
    LOCALES.contains(&locale.to_lowercase().replace(['-', '_'], "").as_str())
}

/// Finds a template. If it has files to copy, it stays without other sessions until the transaction ends.
fn open_template(session: &Session, name: &str) -> Result<(Rc<Database>, Vec<Object>)> {
    let mut excluded = None;
    loop {
        let catalog = session.catalog.current();
        let database = (catalog.database_named(name))
            .ok_or_else(|| error!(INVALID_CATALOG_NAME, "template database \"{name}\" does not exist"))?;
        if !database.is_template && !session.has_privileges_of(database.owner) {
            return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to copy database \"{name}\""));
        }
        let objects = template::contents(&catalog, database.oid);
        if excluded == Some(database.oid) || objects.iter().all(|object| object.file().is_none()) {
            return Ok((Rc::clone(database), objects));
        }
        exclude_sessions(session, database, "source database", false)?;
        excluded = Some(database.oid);
    }
}

fn claim(session: &Session, name: &str) -> Result<()> {
    if session.catalog.claim_name(&session.txn, Namespace::Databases, name)? {
        return Ok(());
    }
    Err(error!(DUPLICATE_DATABASE, "database \"{name}\" already exists"))
}

pub(super) fn find(session: &Session, name: &str) -> Result<Rc<Database>> {
    session.catalog.current().require_database(name).cloned()
}

/// Finds a database, and keeps other DDL off it.
pub(super) fn open(session: &Session, name: &str, demand: Demand) -> Result<Rc<Database>> {
    let named = || find(session, name).map(|found| Some(Object::Database(found)));
    session.catalog.open_found(&session.txn, LockMode::Exclusive, demand, named)?;
    find(session, name)
}

pub(super) fn alter(session: &Session, name: &str, action: &AlterAction) -> Result<()> {
    let mut database = Database::clone(&*open(session, name, Demand::Owner)?);
    let is_current = database.oid == session.database_oid();
    match action {
        AlterAction::Rename(new) => {
            session.require_create_db("rename database")?;
            claim(session, &new.name)?;
            if is_current {
                return Err(error!(FEATURE_NOT_SUPPORTED, "current database cannot be renamed"));
            }
            exclude_sessions(session, &database, "database", false)?;
            database.name.clone_from(&new.name);
        }
        AlterAction::SetOwner(role) => return owner::set_owner(session, database.oid, role),
        AlterAction::SetOptions(options) => {
            given(options)?.try_for_each(|option| set_option(&mut database, option))?;
            if is_current && !database.allow_connections {
                return Err(error!(
                    INVALID_PARAMETER_VALUE,
                    "cannot disallow connections for current database"
                ));
            }
        }
        _ => return Err(error!(INTERNAL_ERROR, "action does not apply to a database")),
    }
    put(session, database)
}

pub(super) fn alter_setting(session: &Session, name: &str, set: &Set) -> Result<()> {
    let mut database = Database::clone(&*open(session, name, Demand::Owner)?);
    session.edit_defaults(&mut database.settings, set)?;
    put(session, database)
}

pub(super) fn drop(session: &Session, statement: &DropObjects) -> Result<()> {
    session.forbid_in_block("DROP DATABASE")?;
    for name in &statement.names {
        let database = match open(session, &name.name, Demand::Owner) {
            Err(error) if statement.if_exists && error.code == SqlState::INVALID_CATALOG_NAME => {
                skip(session, &error);
                continue;
            }
            found => found?,
        };
        if database.is_template {
            return Err(error!(WRONG_OBJECT_TYPE, "cannot drop a template database"));
        } else if database.oid == session.database_oid() {
            return Err(error!(OBJECT_IN_USE, "cannot drop the currently open database"));
        }
        exclude_sessions(session, &database, "database", statement.force)?;
        drop_items(session, &[Item::Object(database.oid)], Behavior::Quiet)?;
    }
    Ok(())
}

/// Waits for the database's other sessions to end, and keeps new ones out until the transaction does.
fn exclude_sessions(session: &Session, database: &Database, noun: &str, force: bool) -> Result<()> {
    let (txn, tag) = (&session.txn, LockTag::Object(database.oid));
    let in_use = |count: usize, one: &str, many: &str| {
        let users = if count == 1 { format!("is 1 {one}") } else { format!("are {count} {many}") };
        error!(OBJECT_IN_USE, "{noun} \"{}\" is being accessed by other users", database.name)
            .with_detail(format!("There {users} using the database."))
    };
    txn.lock(tag, LockMode::AccessExclusive, Scope::Transaction, true).sql()?;
    for polls_left in (0..=EXIT_POLLS).rev() {
        let mut others = txn.engine().sessions_in(database.oid);
        others.retain(|&pid| pid != txn.pid());
        if others.is_empty() {
            break;
        } else if polls_left == 0 {
            return Err(in_use(others.len(), "other session", "other sessions"));
        }
        for &pid in others.iter().filter(|_| force) {
            txn.engine().role_of(pid).map_or(Ok(()), |role| session.check_signal(role, true))?;
        }
        for pid in others.into_iter().filter(|_| force) {
            txn.engine().signal(pid, None, Signal::Terminate);
        }
        txn.sleep(Wait::BackendTermination, EXIT_POLL).sql()?;
    }
    match txn.engine().prepared().iter().filter(|prepared| prepared.database == database.oid).count() {
        0 => session.catalog.refresh(txn),
        count => Err(in_use(count, "prepared transaction", "prepared transactions")),
    }
}
