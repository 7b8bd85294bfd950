//! VACUUM and ANALYZE.

use cohort_storage::{Heap, LockMode, LockTag, Scope};
use cohort_syntax::ast::{Ident, Maintenance, QualifiedName};
use cohort_wire::{Error, Result, error};

use super::{CATALOG_TABLE, VACUUM_LOCK, files, stored_table};
use crate::catalog::{Catalog, Demand, Oid, Rights, undefined_relation};
use crate::engine_error::OrSql;
use crate::session::Session;

/// Options that steer how PostgreSQL goes about it, and have nothing to steer here.
const IDLE_VACUUM_OPTIONS: &[&str] =
    &["freeze", "disable_page_skipping", "process_main", "process_toast", "truncate", "skip_database_stats"];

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
        options.analyzes = !is_vacuum;
        for option in &statement.options {
            match option.name.as_str() {
                "verbose" => options.verbose = option.boolean()?,
                "skip_locked" => options.skip_locked = option.boolean()?,
                "buffer_usage_limit" => drop(option.text()?),
                "parallel" | "index_cleanup" if is_vacuum => {}
                "full" if is_vacuum => options.full = option.boolean()?,
                "only_database_stats" if is_vacuum => {
                    if option.boolean()? {
                        return Err(Error::unsupported("VACUUM ONLY_DATABASE_STATS"));
                    }
                }
                "analyze" if is_vacuum => options.analyzes |= option.boolean()?,
                name if is_vacuum && IDLE_VACUUM_OPTIONS.contains(&name) => _ = option.boolean()?,
                name => {
                    return Err(
                        error!(SYNTAX_ERROR, "unrecognized {command} option \"{name}\"").at(option.offset)
                    );
                }
            }
        }
        if !options.analyzes && statement.tables.iter().any(|(_, columns)| !columns.is_empty()) {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "ANALYZE option must be specified when a column list is provided"
            ));
        }
        Ok(options)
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
fn targets(session: &Session, statement: &Maintenance, verb: &str) -> Result<Vec<Oid>> {
    session.catalog.refresh(&session.txn)?;
    let catalog = session.catalog.current();
    if statement.tables.is_empty() {
        let tables = catalog.relations(session.database_oid()).filter_map(stored_table);
        return Ok(tables.map(|table| table.oid).chain([CATALOG_TABLE]).collect());
    }
    let named = statement.tables.iter().map(|(name, columns)| target(session, &catalog, name, columns, verb));
    named.filter_map(Result::transpose).collect()
}

fn target(
    session: &Session,
    catalog: &Catalog,
    name: &QualifiedName,
    columns: &[Ident],
    verb: &str,
) -> Result<Option<Oid>> {
    session.catalog.check_schema(name)?;
    let found = session.catalog.find_relation(catalog, name)?.ok_or_else(|| undefined_relation(name))?;
    let Some(table) = catalog.table(found.oid()).filter(|table| !table.is_view()) else {
        session.warning(error!(
            WARNING,
            "skipping \"{}\" --- cannot {verb} non-tables or special system tables", name.name
        ));
        return Ok(None);
    };
    columns.iter().try_for_each(|column| table.require_column(&column.name).map(drop))?;
    Ok(Some(if table.is_system() { CATALOG_TABLE } else { table.oid }))
}

/// The tables that the role may maintain. Each comes with its name, since it may be dropped before its turn.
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
    let (targets, catalog) = (targets(session, statement, &options.verb)?, session.catalog.current());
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
