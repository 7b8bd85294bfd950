//! Reading the catalog from pages that may be damaged, and checking that its objects fit together.

use std::rc::Rc;

use cohort_storage::verify::{IndexCheck, Verifier};
use cohort_storage::{FileId, Tid};
use cohort_wire::{Error, Result};

use crate::catalog::{Catalog, Database, Index, Object, Oid, Table, TableKind, store};

pub(super) fn catalog_files() -> [(FileId, String); 2] {
    [(store::HEAP.0, "the catalog".into()), (store::INDEX.0, "the catalog's index".into())]
}

pub(super) fn decode(
    row: &[u8],
    load: &dyn Fn([u8; 12]) -> Result<Vec<u8>, String>,
) -> Result<Object, String> {
    let loaded = store::pointer_in(row).map(load).transpose()?;
    serde_json::from_slice(loaded.as_deref().or(row.get(1..)).unwrap_or_default())
        .map_err(|cause| format!("the row is no definition: {cause}"))
}

/// Checks the catalog's own files, and returns each object that can be read, with its place.
pub(super) fn read(verifier: &Verifier<'_>) -> Result<Vec<(Tid, Object)>> {
    catalog_files().into_iter().for_each(|(file, name)| verifier.claim(file, name, true));
    let (mut objects, mut entries, mut is_complete) = (Vec::new(), Vec::new(), true);
    verifier.heap(store::HEAP, |row| {
        match decode(row.data, &|pointer| verifier.value(store::HEAP, pointer)) {
            Ok(object) => {
                let mut entry = object.oid().to_be_bytes().to_vec();
                IndexCheck::make_entry(&mut entry, row.root);
                entries.push(entry);
                objects.push((row.tid, object));
            }
            Err(flaw) => {
                verifier.report(store::HEAP.0, Some(row.tid), flaw);
                is_complete = false;
            }
        }
        Ok::<_, Error>(())
    })?;
    entries.sort_unstable();
    let mut index = IndexCheck::new(verifier, store::INDEX, store::HEAP, is_complete);
    entries.iter().for_each(|entry| index.expect(entry, true));
    index.finish();
    Ok(objects)
}

pub(super) fn database_of(catalog: &Catalog, schema: Oid) -> Option<&Rc<Database>> {
    catalog.database(catalog.schema(schema)?.database)
}

/// `table shop.public.orders`
pub(super) fn title(catalog: &Catalog, object: &Object) -> String {
    let (kind, schema) = match object {
        Object::Table(table) => (if table.is_view() { "view" } else { "table" }, table.schema),
        Object::Index(index) => ("index", index.schema),
        Object::Sequence(sequence) => ("sequence", sequence.schema),
        _ => return format!("\"{}\"", object.name()),
    };
    let database = database_of(catalog, schema).map_or("?", |database| &database.name);
    format!(
        "{kind} {database}.{}.{}",
        catalog.schema(schema).map_or("?", |schema| &schema.name),
        object.name()
    )
}

/// Whether the index reads only columns that the table has.
pub(super) fn fits(index: &Index, table: &Table) -> bool {
    index.columns().all(|column| table.columns.get(column).is_some_and(|column| !column.dropped))
}

/// Checks what an object refers to, and claims its file.
pub(super) fn check(verifier: &Verifier<'_>, catalog: &Catalog, tid: Tid, object: &Object) {
    let title = title(catalog, object);
    let report = |flaw: &str| verifier.report(store::HEAP.0, Some(tid), format_args!("{title} {flaw}"));
    let (kind, mut needs) = match object {
        Object::Role(_) | Object::Comment(_) => (None, Vec::new()),
        Object::Database(it) => (None, vec![it.owner]),
        Object::Schema(it) => (None, vec![it.database]),
        Object::Table(it) => (Some(it.kind), vec![it.schema]),
        Object::Index(it) => (catalog.table(it.table).map(|table| table.kind), vec![it.schema, it.table]),
        Object::Sequence(it) => (Some(it.kind), vec![it.schema]),
        Object::ForeignKey(it) => (None, vec![it.table, it.parent, it.index]),
        Object::Enum(it) => (None, vec![it.schema]),
    };
    needs.extend(object.needs().into_iter().chain(object.roles()));
    needs.sort_unstable();
    needs.dedup();
    for oid in needs.into_iter().filter(|&oid| catalog.get(oid).is_none()) {
        report(&format!("refers to the object {oid}, which does not exist"));
    }
    if let Object::Index(index) = object
        && catalog.table(index.table).is_some_and(|table| !fits(index, table))
    {
        report("reads a column that its table lacks");
    }
    if catalog.find(object.namespace(), object.name()).is_some_and(|other| other.oid() != object.oid()) {
        report("shares its name with another object");
    }
    object.oids().into_iter().for_each(|oid| verifier.check_oid(store::HEAP.0, oid));
    if let Some(file) = object.file() {
        verifier.claim(file, title.clone(), kind.is_none_or(|kind| kind == TableKind::Logged));
    }
}
