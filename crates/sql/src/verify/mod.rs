//! Checking a whole data folder. The engine checks pages, and this says what should be in them.
//!
//! The catalog is read with the same distrust as any table, so whatever is left of a damaged one
//! still leads to the tables that it names.

mod objects;
mod table;

use std::collections::HashMap;
use std::rc::Rc;

use bytes::BytesMut;
use cohort_storage::verify::{Verifier, Watcher};
use cohort_storage::{Engine, FileId, Folder, Sequence, inspect};
use cohort_wire::{Error, Result};

use self::objects::{database_of, title};
use crate::catalog::{Catalog, Database, FIRST_ROLE, Object, Role, store};
use crate::engine_error::OrSql;
use crate::session::{Backend, Client, Login, Peer, Session};
use crate::settings::Settings;

/// Tells `watcher` of every problem, and changes nothing. The engine must have recovered, and have no
/// transactions but prepared ones. An error means that the check could not be finished.
pub fn verify(engine: &'static Engine, watcher: &mut dyn Watcher) -> Result<()> {
    let verifier = Verifier::new(engine, watcher).sql()?;
    verifier.logs().sql()?;
    let backend = Backend::new(engine, Rc::new(Settings::default()));
    let objects = objects::read(&verifier)?;
    let catalog = backend.catalog.preload(objects.iter().map(|(_, object)| opened_up(object)));
    // Start-up would take it for a new catalog, and the files for leftovers.
    if catalog.role(FIRST_ROLE).is_none() && verifier.has_unread_rows() {
        verifier.report(store::HEAP.0, None, "it has lost its first role");
    }
    for (tid, object) in &objects {
        objects::check(&verifier, &catalog, *tid, object);
    }

    let mut tables = Vec::new();
    for (_, object) in &objects {
        match object {
            Object::Table(table) if table.is_stored() => {
                tables.push((database_of(&catalog, table.schema), table));
            }
            Object::Sequence(it) => verifier.sequence(Sequence(FileId(it.file))),
            _ => {}
        }
    }
    tables.sort_by_key(|(database, table)| (database.map(|database| database.oid), table.oid));
    for group in tables.chunk_by(|a, b| a.0 == b.0) {
        let session = group[0].0.map_or(Ok(None), |database| enter(&backend, &catalog, database))?;
        let checked = group.iter().try_for_each(|(_, table)| {
            table::check(&verifier, session.as_deref(), table, catalog.indexes(table.oid))
        });
        session.inspect(|session| session.close());
        checked?;
    }
    verifier.finish().sql()
}

/// The definition under which nothing keeps the checker's sessions out.
fn opened_up(object: &Object) -> Object {
    match object {
        Object::Role(role) => Role { can_login: true, superuser: true, ..Role::clone(role) }.into(),
        Object::Database(it) => Database::new(it.oid, &it.name, it.owner).into(),
        _ => object.clone(),
    }
}

struct Nobody;

impl Client for Nobody {
    fn send(&self, _: &Session) -> Result<()> {
        Ok(())
    }

    fn receive(&self, _: &Session) -> Result<BytesMut> {
        Err(Error::unsupported("input during a check"))
    }
}

/// A session to compute keys in, unless the catalog has lost its roles.
fn enter(backend: &Rc<Backend>, catalog: &Catalog, database: &Database) -> Result<Option<Rc<Session>>> {
    let Some(role) = catalog.role(FIRST_ROLE) else { return Ok(None) };
    let (user, database) = (role.name.clone(), database.name.clone());
    let login = Login { user, database, settings: Vec::new(), secret: Vec::new(), peer: Peer::default() };
    Session::open(backend, Rc::new(Nobody), login).map(Some)
}

/// What each file holds, by its [`FileId`], as far as the catalog's pages on disk tell.
/// It needs no engine, and works beside a server.
pub fn file_names(folder: &Folder) -> Result<HashMap<u32, String>> {
    let mut catalog = Catalog::built_in();
    inspect::versions(folder, store::HEAP, |row, load| {
        if let Ok(object) = objects::decode(row, load) {
            catalog.set(object.oid(), Some(object));
        }
    })
    .sql()?;
    let named = catalog.objects().filter_map(|object| Some((object.file()?, title(&catalog, object))));
    Ok(named.chain(objects::catalog_files()).map(|(file, name)| (file.0, name)).collect())
}
