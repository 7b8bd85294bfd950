//! Upkeep of the data folder: start-up, VACUUM and ANALYZE, and the automatic vacuum.

use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{Btree, Engine, FileId, Heap, LockMode, LockTag, Scope, SessionKind, Txn};
use cohort_syntax::ast::{Ident, Maintenance, QualifiedName};
use cohort_wire::{Error, Result, error};

use crate::catalog::{
    Catalog, CatalogCache, Class, Database, Demand, FIRST_DATABASE, FIRST_ROLE, Object, Oid, PUBLIC_SCHEMA,
    Rights, Role, SharedByRoles, Table, predefined, store, system, undefined_relation,
};
use crate::ddl::autovacuum_enabled;
use crate::engine_error::OrSql;
use crate::session::{Backend, Session};

/// The name of the first role and of the first database.
const FIRST_NAME: &str = "postgres";

/// Vacuum's lock admits readers and writers, and keeps out DDL and other vacuums.
const VACUUM_LOCK: LockMode = LockMode::ShareUpdateExclusive;

/// Vacuuming `pg_class` means vacuuming the heap that holds the whole catalog.
const CATALOG_TABLE: Oid = system::PG_CLASS_OID;

/// Options that steer how PostgreSQL goes about it, and have nothing to steer here.
const IDLE_VACUUM_OPTIONS: &[&str] = &[
    "freeze",
    "disable_page_skipping",
    "process_main",
    "process_toast",
    "truncate",
    "skip_database_stats",
    "analyze",
];

/// Runs once after recovery, before any session. `password` gives the first role's SCRAM verifier,
/// and is called only if the catalog is new.
pub fn start_up(engine: &'static Engine, password: impl FnOnce() -> String) -> Result<()> {
    let txn = engine.connect().sql()?;
    let cache = CatalogCache::new(engine);
    let catalog = cache.refresh(&txn)?;
    if catalog.role(FIRST_ROLE).is_none() {
        if !engine.orphans(&HashSet::new()).sql()?.is_empty() {
            return Err(error!(DATA_CORRUPTED, "the catalog has lost its first role; run \"cohort check\""));
        }
        for object in first_objects(engine, password())? {
            store::write(&txn, object.oid(), Some(&object))?;
        }
    }
    crate::ddl::temporary::drop_orphans(&txn, &catalog)?;
    txn.commit(true).sql()?;
    let catalog = cache.refresh(&txn)?;
    // A crash leaves behind the files of tables that were being created or dropped.
    let files = catalog.objects().filter_map(Object::file);
    let live: HashSet<_> = files.chain([FileId::CATALOG, FileId::CATALOG_INDEX]).collect();
    engine.remove_orphans(&live).sql()
}

fn first_objects(engine: &Engine, password: String) -> Result<Vec<Object>> {
    let role = Role {
        superuser: true,
        can_login: true,
        create_db: true,
        create_role: true,
        replication: true,
        bypass_rls: true,
        password: Some(password),
        shared: Some(SharedByRoles {
            decoy_secret: crate::ddl::password::random_secret()?,
            settings: Vec::new(),
        }),
        ..Role::new(FIRST_ROLE, FIRST_NAME)
    };
    let template = |oid, name, allow_connections| {
        let mut acl = Class::Database.open_list(FIRST_ROLE, Rights::CONNECT);
        acl.sort_unstable();
        Database {
            is_template: true,
            allow_connections,
            acl: Some(acl),
            ..Database::new(oid, name, FIRST_ROLE)
        }
    };
    let mut objects: Vec<_> = [role].into_iter().chain(predefined::roles()).map(Object::from).collect();
    for database in [
        Database::new(FIRST_DATABASE, FIRST_NAME, FIRST_ROLE),
        template(1, "template1", true),
        template(4, "template0", false),
    ] {
        let public =
            if database.oid == FIRST_DATABASE { PUBLIC_SCHEMA } else { engine.allocate_oid().sql()? };
        objects.extend(crate::ddl::database::with_contents(database, [public, engine.allocate_oid().sql()?]));
    }
    Ok(objects)
}

/// VACUUM. Each table is done in a transaction of its own, so that its lock is soon released.
pub fn vacuum(session: &Session, statement: &Maintenance) -> Result<()> {
    let options = Options::parse(statement, "VACUUM")?;
    for (oid, name) in named_targets(session, statement, &options)? {
        let (txn, tag) = (&session.txn, LockTag::Relation(oid));
        let rewrites = options.full && oid != CATALOG_TABLE;
        let mode = if rewrites { LockMode::AccessExclusive } else { VACUUM_LOCK };
        if txn.lock(tag, mode, Scope::Transaction, !options.skip_locked).sql()? {
            session.catalog.refresh(txn)?;
            if let Some(table) = session.catalog.current().table(oid).filter(|_| rewrites) {
                crate::ddl::compact(session, table)?;
            } else if let Some((heap, indexes)) = files(&session.catalog.current(), oid) {
                txn.engine().count_vacuum(oid, false, || heap.vacuum(txn, &indexes, false, tag)).sql()?;
                if options.analyzes {
                    txn.engine().count_analyze(oid);
                }
                options.report(session, oid, heap);
            } else if !statement.tables.is_empty() {
                warn_gone(session, "vacuum", &name);
            }
        } else if !statement.tables.is_empty() {
            warn_skipped(session, "vacuum", &name);
        }
        session.commit_and_continue()?;
    }
    Ok(())
}

/// ANALYZE. The engine keeps the planner's estimates up by itself, so this only takes the locks.
pub fn analyze(session: &Session, statement: &Maintenance) -> Result<()> {
    let options = Options::parse(statement, "ANALYZE")?;
    for (oid, name) in named_targets(session, statement, &options)? {
        let (txn, tag) = (&session.txn, LockTag::Relation(oid));
        if !txn.lock(tag, VACUUM_LOCK, Scope::Transaction, !options.skip_locked).sql()? {
            warn_skipped(session, "analyze", &name);
            continue;
        }
        session.catalog.refresh(txn)?;
        if session.catalog.current().get(oid).is_none() && !statement.tables.is_empty() {
            warn_gone(session, "analyze", &name);
        }
        txn.engine().count_analyze(oid);
        if !session.in_transaction_block() {
            txn.unlock(tag, VACUUM_LOCK, Scope::Transaction);
        }
    }
    Ok(())
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an option of the statement")]
struct Options {
    analyzes: bool,
    verb: String,
    verbose: bool,
    skip_locked: bool,
    full: bool,
}

impl Options {
    fn parse(statement: &Maintenance, command: &str) -> Result<Self> {
        let mut options = Self { verb: command.to_lowercase(), ..Self::default() };
        let is_vacuum = command == "VACUUM";
        let mut analyzes = !is_vacuum;
        for option in &statement.options {
            match option.name.as_str() {
                "verbose" => options.verbose = option.boolean()?,
                "skip_locked" => options.skip_locked = option.boolean()?,
                "buffer_usage_limit" => drop(option.text()?),
                "parallel" | "index_cleanup" if is_vacuum => {}
                "full" if is_vacuum => options.full = option.boolean()?,
                name @ "only_database_stats" if is_vacuum => {
                    if option.boolean()? {
                        return Err(Error::unsupported(format_args!("VACUUM {}", name.to_uppercase())));
                    }
                }
                name if is_vacuum && IDLE_VACUUM_OPTIONS.contains(&name) => {
                    analyzes |= option.boolean()? && name == "analyze";
                }
                name => {
                    return Err(
                        error!(SYNTAX_ERROR, "unrecognized {command} option \"{name}\"").at(option.offset)
                    );
                }
            }
        }
        if !analyzes && statement.tables.iter().any(|(_, columns)| !columns.is_empty()) {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "ANALYZE option must be specified when a column list is provided"
            ));
        }
        Ok(Self { analyzes, ..options })
    }

    fn report(&self, session: &Session, oid: Oid, heap: Heap) {
        if self.verbose {
            let (name, stats) = (name_of(session, oid), heap.stats(session.txn.engine()));
            let detail = format!(
                "{} pages, about {} rows, {} dead but not yet removable.",
                stats.pages, stats.rows, stats.dead
            );
            session.info(error!(SUCCESSFUL_COMPLETION, "finished vacuuming \"{name}\"").with_detail(detail));
        }
    }
}

/// The tables that the statement names, or else all those of the database.
fn targets(session: &Session, statement: &Maintenance) -> Result<Vec<Oid>> {
    session.catalog.refresh(&session.txn)?;
    let catalog = session.catalog.current();
    if statement.tables.is_empty() {
        let tables = catalog.relations(session.database_oid()).filter_map(stored_table);
        return Ok(tables.map(|table| table.oid).chain([CATALOG_TABLE]).collect());
    }
    let named = statement.tables.iter().map(|(name, columns)| target(session, &catalog, name, columns));
    named.filter_map(Result::transpose).collect()
}

fn target(
    session: &Session,
    catalog: &Catalog,
    name: &QualifiedName,
    columns: &[Ident],
) -> Result<Option<Oid>> {
    session.catalog.check_schema(name)?;
    let found = session.catalog.find_relation(catalog, name)?.ok_or_else(|| undefined_relation(name))?;
    let Some(table) = catalog.table(found.oid()).filter(|table| !table.is_view()) else {
        session.warning(error!(
            WARNING,
            "skipping \"{}\" --- cannot vacuum non-tables or special system tables", name.name
        ));
        return Ok(None);
    };
    columns.iter().try_for_each(|column| table.require_column(&column.name).map(drop))?;
    Ok(Some(if table.is_system() { CATALOG_TABLE } else { table.oid }))
}

/// Those that the role may maintain, with their names for the warning that one has been dropped by the time its turn comes.
fn named_targets(
    session: &Session,
    statement: &Maintenance,
    options: &Options,
) -> Result<Vec<(Oid, String)>> {
    // A name is looked up under a brief lock, so that it is judged after any DDL in progress.
    for (name, _) in statement.tables.iter().filter(|_| !options.skip_locked) {
        if let Some(found) =
            session.catalog.open_relation(&session.txn, name, LockMode::AccessShare, Demand::Lookup, true)?
        {
            let table = found.table_or_self();
            session.txn.unlock(LockTag::Relation(table), LockMode::AccessShare, Scope::Transaction);
        }
    }
    let (targets, catalog) = (targets(session, statement)?, session.catalog.current());
    let actor = session.catalog.actor(&catalog);
    let owns_all = catalog.get(session.database_oid()).is_some_and(|database| actor.owns(database));
    let named = targets.into_iter().map(|oid| (oid, name_of(session, oid)));
    let permitted = named.filter(|(oid, name)| {
        let is_permitted = owns_all || actor.may(*oid, Rights::MAINTAIN);
        if !is_permitted {
            session.warning(error!(WARNING, "permission denied to {} \"{name}\", skipping it", options.verb));
        }
        is_permitted
    });
    Ok(permitted.collect())
}

fn warn_skipped(session: &Session, verb: &str, name: &str) {
    session.warning(error!(LOCK_NOT_AVAILABLE, "skipping {verb} of \"{name}\" --- lock not available"));
}

fn warn_gone(session: &Session, verb: &str, name: &str) {
    session.warning(error!(UNDEFINED_TABLE, "skipping {verb} of \"{name}\" --- relation no longer exists"));
}

fn name_of(session: &Session, oid: Oid) -> String {
    session.catalog.current().get(oid).map(|object| object.name().into()).unwrap_or_default()
}

fn stored_table(object: &Object) -> Option<&Rc<Table>> {
    match object {
        Object::Table(table) if table.is_stored() => Some(table),
        _ => None,
    }
}

/// A table's heap and indexes, unless it has been dropped.
fn files(catalog: &Catalog, oid: Oid) -> Option<(Heap, Vec<Btree>)> {
    if oid == CATALOG_TABLE {
        return Some((store::HEAP, vec![store::INDEX]));
    }
    Some((catalog.table(oid)?.heap(), catalog.indexes(oid).iter().map(|index| index.btree()).collect()))
}

/// Vacuums each table that needs it and can be locked at once, and then lets the commit log forget
/// the XIDs that no table needs. A table that fails does not hold up the others.
pub fn autovacuum_round(backend: &Rc<Backend>) -> Result<()> {
    let engine = backend.engine;
    let txn = engine.connect().sql()?;
    // Taken first: a table that the catalog below does not have yet holds no older XID.
    let mut floor = engine.oldest_running_xid();
    let catalog = backend.catalog.refresh(&txn)?;
    let tables = catalog
        .objects()
        .filter_map(stored_table)
        .map(|table| (table.oid, table.heap(), autovacuum_enabled(table)));
    let mut outcome = Ok(());
    for (oid, heap, enabled) in tables.chain([(CATALOG_TABLE, store::HEAP, true)]) {
        if enabled && heap.wants_vacuum(engine) {
            let vacuumed = as_worker(&txn, &catalog, oid, || vacuum_if_free(&backend.catalog, &txn, oid));
            outcome = outcome.and(vacuumed.inspect_err(|_| txn.abort()));
        }
        floor = floor.min(heap.stats(engine).xid_floor);
    }
    engine.raise_xid_floor(floor);
    if engine.counts_want_sweeping() {
        engine.sweep_counts(|oid| catalog.get(oid).is_some());
    }
    outcome
}

/// Shows the vacuum of a table in `pg_stat_activity`.
fn as_worker<T>(txn: &Txn, catalog: &Catalog, oid: Oid, vacuum: impl FnOnce() -> T) -> T {
    let name = |oid| catalog.get(oid).map_or("", Object::name);
    let (status, now) = (txn.status(), cohort_types::datetime::now());
    let schema = catalog.table(oid).map_or("", |table| name(table.schema));
    status.set_active(Some(&format!("autovacuum: VACUUM {schema}.{}", name(oid))), now);
    status.set_transaction_start(Some(now));
    status.start(SessionKind::VacuumWorker, None, None);
    status.attend(vacuum)
}

fn vacuum_if_free(cache: &CatalogCache, txn: &Txn, oid: Oid) -> Result<()> {
    let tag = LockTag::Relation(oid);
    if txn.lock(tag, VACUUM_LOCK, Scope::Transaction, false).sql()?
        && let Some((heap, indexes)) = files(&*cache.refresh(txn)?, oid)
    {
        txn.engine().count_vacuum(oid, true, || heap.vacuum(txn, &indexes, true, tag)).sql()?;
    }
    txn.commit(false).sql()
}
