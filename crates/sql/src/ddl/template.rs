//! Copying the contents of a template into a new database.
//!
//! An OID is unique in the whole server, so each copy gets a new one, and so does each mention of it:
//! in definitions, in the `reg*` constants of stored text, and in `reg*` columns.

use std::collections::BTreeMap;
use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_types::{Type, Value};
use cohort_wire::Result;

use super::{current_table, new_oid, put, rewrite, stored};
use crate::catalog::{Catalog, Database, Namespace, Object, Oid, Table, TableKind};
use crate::engine_error::OrSql;
use crate::session::Session;

/// What a copy of the database has, each object after those that it is a part of.
pub(super) fn contents(catalog: &Catalog, database: Oid) -> Vec<Object> {
    let schemas = catalog.members(Namespace::Schemas(database));
    let mut objects: Vec<_> =
        schemas.filter(|schema| !matches!(schema, Object::Schema(it) if it.is_temporary())).collect();
    let mut next = 0;
    while let Some(&object) = objects.get(next) {
        next += 1;
        objects.extend(catalog.contents(object.oid()));
        objects.extend(catalog.members(Namespace::ForeignKeys(object.oid())));
        objects.extend(object.oids().into_iter().flat_map(|oid| catalog.members(Namespace::Comments(oid))));
    }
    objects.into_iter().cloned().collect()
}

/// No other session may be able to change what is in the files of `objects`.
pub(super) fn copy(session: &Session, objects: &[Object], to: &Database) -> Result<()> {
    let (txn, catalog) = (&session.txn, session.catalog.current());
    let oids = Oids::new(session, objects)?;
    for object in objects {
        let mut copy = object.clone();
        oids.apply(&mut copy);
        let new_file = || {
            let is_unlogged = match object {
                Object::Sequence(it) => it.kind == TableKind::Unlogged,
                Object::Index(it) => catalog.table(it.table).is_some_and(|it| it.kind == TableKind::Unlogged),
                _ => matches!(object, Object::Table(it) if it.kind == TableKind::Unlogged),
            };
            txn.create_file(!is_unlogged).sql().map(|file| file.0)
        };
        match (&mut copy, object) {
            (Object::Schema(schema), _) => Rc::make_mut(schema).database = to.oid,
            (Object::Table(table), _) if table.is_stored() => Rc::make_mut(table).file = new_file()?,
            (Object::Index(index), _) => Rc::make_mut(index).file = new_file()?,
            (Object::Sequence(sequence), Object::Sequence(old)) => {
                Rc::make_mut(sequence).file = new_file()?;
                sequence.counter().set(txn, old.state(session)?).sql()?;
            }
            _ => {}
        }
        put(session, copy)?;
    }
    // The expressions of indexes name the new database's types.
    session.catalog.within_database(to.oid, || {
        let mut tables = objects.iter().filter_map(|it| catalog.table(it.oid())).filter(|it| it.is_stored());
        tables.try_for_each(|old| copy_rows(session, old, &oids))
    })
}

fn copy_rows(session: &Session, old: &Rc<Table>, oids: &Oids) -> Result<()> {
    session.catalog.lock(&session.txn, old.oid, LockMode::AccessShare)?;
    let names_objects = |ty: Type| [Type::REGCLASS, Type::REGTYPE, Type::REGNAMESPACE].contains(&ty.scalar());
    let columns: Vec<_> = old.live_columns().filter(|(_, it)| names_objects(it.ty)).map(|it| it.0).collect();
    rewrite::fill(session, old, &current_table(session, oids.get(old.oid))?, |row| {
        rewrite::map_columns(row, &columns, &|oid| Value::from(oids.get(oid.as_int() as Oid)))
    })
}

/// The copy's OID for each of the template's.
struct Oids(BTreeMap<Oid, Oid>);

impl Oids {
    /// The order stays the same, since that of a table's indexes and constraints can be seen.
    fn new(session: &Session, objects: &[Object]) -> Result<Self> {
        let mut old: Vec<_> = objects.iter().flat_map(Object::oids).collect();
        for object in objects {
            if let Object::Enum(ty) = object {
                old.extend(ty.labels.iter().map(|label| label.oid).chain([ty.array_oid]));
            }
        }
        old.sort_unstable();
        old.into_iter().map(|oid| Ok((oid, new_oid(session)?))).collect::<Result<_>>().map(Self)
    }

    fn get(&self, oid: Oid) -> Oid {
        self.0.get(&oid).copied().unwrap_or(oid)
    }

    fn set<'a>(&self, oids: impl IntoIterator<Item = &'a mut Oid>) {
        for oid in oids {
            *oid = self.get(*oid);
        }
    }

    fn set_type(&self, ty: &mut Type) {
        if let Some(array) = ty.scalar().array().filter(|_| ty.scalar().is_enum()) {
            let scalar = Type::enumeration(self.get(ty.scalar().oid()), self.get(array.oid()));
            *ty = scalar.array().filter(|_| ty.is_array()).unwrap_or(scalar);
        }
    }

    /// Changes the numbers in constants such as `'16390'::regclass` and `'{16390,16395}'::regclass[]`.
    fn in_text(&self, text: &str) -> String {
        const CAST: &str = "'::reg";
        let mut out = String::new();
        for piece in text.split_inclusive(CAST) {
            let Some((before, constant)) = piece.strip_suffix(CAST).and_then(|it| it.rsplit_once('\''))
            else {
                out += piece;
                continue;
            };
            out.extend([before, "'"]);
            for item in constant.split_inclusive(['{', ',', '}']) {
                let number = item.trim_end_matches(['{', ',', '}']);
                out += &number.parse().map_or_else(|_| number.into(), |oid| self.get(oid).to_string());
                out += &item[number.len()..];
            }
            out += CAST;
        }
        out
    }

    fn apply(&self, object: &mut Object) {
        for text in stored::texts(object) {
            *text = self.in_text(text);
        }
        match object {
            Object::Role(_) | Object::Database(_) => {}
            Object::Schema(schema) => self.set([&mut Rc::make_mut(schema).oid]),
            Object::Table(table) => self.apply_to_table(Rc::make_mut(table)),
            Object::Index(index) => {
                let it = Rc::make_mut(index);
                self.set([&mut it.oid, &mut it.schema, &mut it.table]);
                self.set(it.types.iter_mut().chain(it.constraint.as_mut().map(|key| &mut key.oid)));
                it.keys.iter_mut().for_each(|key| self.set_type(&mut key.ty));
            }
            Object::Sequence(sequence) => {
                let it = Rc::make_mut(sequence);
                self.set([&mut it.oid, &mut it.schema]);
                self.set(it.owned_by.as_mut().map(|(table, _)| table));
            }
            Object::ForeignKey(key) => {
                let it = Rc::make_mut(key);
                self.set([&mut it.oid, &mut it.table, &mut it.parent, &mut it.index]);
            }
            Object::Enum(ty) => {
                let it = Rc::make_mut(ty);
                self.set([&mut it.oid, &mut it.array_oid, &mut it.schema]);
                self.set(it.labels.iter_mut().map(|label| &mut label.oid));
            }
            Object::Comment(comment) => {
                let it = Rc::make_mut(comment);
                self.set([&mut it.oid, &mut it.target]);
            }
        }
    }

    fn apply_to_table(&self, table: &mut Table) {
        self.set([&mut table.oid, &mut table.schema]);
        for column in table.columns.edit() {
            column.missing = None;
            self.set_type(&mut column.ty);
            self.set(column.types.iter_mut().chain(&mut column.sequences));
            self.set(column.not_null.as_mut().map(|rule| &mut rule.oid));
            self.set(column.identity.as_mut().map(|identity| &mut identity.sequence));
        }
        for check in &mut table.checks {
            self.set(check.types.iter_mut().chain([&mut check.oid]));
        }
        if let Some(view) = &mut table.view {
            self.set(view.relations.iter_mut().map(|used| &mut used.oid).chain(&mut view.needs));
        }
    }
}
