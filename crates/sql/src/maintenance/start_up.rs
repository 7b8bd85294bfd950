//! What happens to the catalog between recovery and the first session.

use std::collections::HashSet;

use cohort_storage::{Engine, FileId};
use cohort_wire::{Result, error};

use crate::catalog::{
    CatalogCache, Class, Database, FIRST_DATABASE, FIRST_ROLE, Object, PUBLIC_SCHEMA, Rights, Role,
    SharedByRoles, predefined, store,
};
use crate::ddl;
use crate::engine_error::OrSql;

/// The name of the first role and of the first database.
const FIRST_NAME: &str = "postgres";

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
    ddl::temporary::drop_orphans(&txn, &catalog)?;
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
        shared: Some(SharedByRoles { decoy_secret: ddl::password::random_secret()?, settings: Vec::new() }),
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
        objects.extend(ddl::database::with_contents(database, [public, engine.allocate_oid().sql()?]));
    }
    Ok(objects)
}
