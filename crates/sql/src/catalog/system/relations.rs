//! The system relations that describe tables and indexes.

use std::iter;
use std::rc::Rc;

use cohort_storage::Engine;
use cohort_types::{Array, Dimension, NO_TYPMOD, Value};

use super::{FIRST_VIEW_OID, PG_CLASS_OID, letter, sequences, text_array, types};
use crate::catalog::{Column, Index, IndexKey, Object, Oid, Sequence, Table, TableKind};
use crate::session::Session;

const HEAP_METHOD: Oid = 2;
const BTREE_METHOD: Oid = 403;

/// A table, one of its indexes, or a sequence as the table that it reads as.
struct Class {
    engine: &'static Engine,
    table: Rc<Table>,
    index: Option<Rc<Index>>,
    has_indexes: bool,
    sequence: Option<Rc<Sequence>>,
}

/// Those of the session's database, in the order of their creation.
fn classes(session: &Session) -> Vec<Class> {
    let (catalog, engine) = (session.catalog.current(), session.txn.engine());
    let class = |object: &Object| match object {
        Object::Index(index) => {
            let table = Rc::clone(catalog.table(index.table)?);
            Some(Class { engine, table, index: Some(Rc::clone(index)), has_indexes: false, sequence: None })
        }
        Object::Table(table) => Some(Class {
            engine,
            table: Rc::clone(table),
            index: None,
            has_indexes: !catalog.indexes(table.oid).is_empty(),
            sequence: None,
        }),
        Object::Sequence(sequence) => Some(Class {
            engine,
            table: Rc::new(sequences::as_table(sequence)),
            index: None,
            has_indexes: false,
            sequence: Some(Rc::clone(sequence)),
        }),
        _ => None,
    };
    let mut classes: Vec<_> = catalog.relations(session.catalog.database()).filter_map(class).collect();
    classes.sort_unstable_by_key(Class::oid);
    classes
}

impl Class {
    fn either<'a, T>(&'a self, table: impl FnOnce(&'a Table) -> T, index: impl FnOnce(&'a Index) -> T) -> T {
        self.index.as_deref().map_or_else(|| table(&self.table), index)
    }

    fn oid(&self) -> Oid {
        self.either(|table| table.oid, |index| index.oid)
    }

    fn kind(&self) -> u8 {
        if self.sequence.is_some() {
            return b'S';
        }
        self.either(
            |table| if table.is_system() && table.oid >= FIRST_VIEW_OID { b'v' } else { b'r' },
            |_| b'i',
        )
    }

    fn pages(&self) -> u32 {
        let heap_pages =
            |table: &Table| if table.is_system() { 0 } else { table.heap().stats(self.engine).pages };
        self.either(heap_pages, |index| index.btree().pages(self.engine))
    }

    /// An estimate, or -1 if there is none.
    fn rows(&self) -> f64 {
        f64::from(if self.table.is_system() {
            -1.0
        } else {
            self.table.heap().stats(self.engine).rows as f32
        })
    }

    /// Each column with the relation's OID and its own number.
    fn attributes(self) -> impl Iterator<Item = (Oid, i16, Column)> {
        let indexed = |key: &IndexKey| match self.table.columns.get(key.column) {
            Some(column) => Column::new(&column.name, column.ty, column.typmod),
            None => Column::new("expr", key.ty, NO_TYPMOD),
        };
        let columns =
            self.either(|table| table.columns.to_vec(), |index| index.keys.iter().map(indexed).collect());
        let oid = self.oid();
        (1..).zip(columns).map(move |(number, column)| (oid, number, column))
    }
}

relation! {
    PG_CLASS = "pg_class", PG_CLASS_OID; |session| classes(session);
    |class| {
        oid: OID = class.oid(),
        relname: NAME = class.either(|table| table.name.as_str(), |index| &index.name),
        relnamespace: OID = class.table.schema,
        reltype: OID = 0,
        reloftype: OID = 0,
        relowner: OID = class.table.owner,
        relam: OID = class.either(|_| if class.kind() == b'r' { HEAP_METHOD } else { 0 }, |_| BTREE_METHOD),
        relfilenode: OID = class.either(|table| table.file, |index| index.file),
        reltablespace: OID = 0,
        relpages: INT4 = i32::try_from(class.pages()).unwrap_or(i32::MAX),
        reltuples: FLOAT4 = class.rows(),
        relallvisible: INT4 = 0,
        relallfrozen: INT4 = 0,
        reltoastrelid: OID = 0,
        relhasindex: BOOL = class.has_indexes,
        relisshared: BOOL = false,
        relpersistence: CHAR = letter(match class.sequence.as_ref().map_or(class.table.kind, |sequence| sequence.kind) { TableKind::Unlogged => b'u', TableKind::Temporary => b't', _ => b'p' }),
        relkind: CHAR = letter(class.kind()),
        relnatts: INT2 = class.either(|table| table.columns.len(), |index| index.keys.len()) as i16,
        relchecks: INT2 = i16::try_from(class.either(|table| table.checks.len(), |_| 0)).unwrap_or(i16::MAX),
        relhasrules: BOOL = false,
        relhastriggers: BOOL = false,
        relhassubclass: BOOL = false,
        relrowsecurity: BOOL = false,
        relforcerowsecurity: BOOL = false,
        relispopulated: BOOL = true,
        relreplident: CHAR = letter(if class.index.is_some() || class.table.is_system() { b'n' } else { b'd' }),
        relispartition: BOOL = false,
        relrewrite: OID = 0,
        relfrozenxid: XID = 0,
        relminmxid: XID = 0,
        relacl: ACLITEM_ARRAY = Value::Null,
        reloptions: TEXT_ARRAY = text_array(class.either(|table| &table.options, |index| &index.options)),
        relpartbound: PG_NODE_TREE = Value::Null,
    }
}

relation! {
    PG_ATTRIBUTE = "pg_attribute", 1249; |session| classes(session).into_iter().flat_map(Class::attributes);
    |(relation, number, column)| {
        attrelid: OID = relation,
        attname: NAME = column.name.as_str(),
        atttypid: OID = column.ty.oid(),
        attlen: INT2 = column.ty.length(),
        attnum: INT2 = number,
        atttypmod: INT4 = column.typmod,
        attndims: INT2 = i16::from(column.ty.is_array()),
        attbyval: BOOL = types::by_value(column.ty),
        attalign: CHAR = types::alignment(column.ty),
        attstorage: CHAR = types::storage(column.ty),
        attcompression: CHAR = letter(0),
        attnotnull: BOOL = column.not_null.is_some(),
        atthasdef: BOOL = column.default.is_some() && column.identity.is_none(),
        atthasmissing: BOOL = column.missing.is_some(),
        attidentity: CHAR = letter(column.identity.map_or(0, |identity| if identity.always { b'a' } else { b'd' })),
        attgenerated: CHAR = letter(0),
        attisdropped: BOOL = column.dropped,
        attislocal: BOOL = true,
        attinhcount: INT2 = 0,
        attcollation: OID = types::collation(column.ty),
        attstattarget: INT2 = Value::Null,
        attacl: ACLITEM_ARRAY = Value::Null,
        attoptions: TEXT_ARRAY = Value::Null,
        attfdwoptions: TEXT_ARRAY = Value::Null,
        attmissingval: ANYARRAY = Value::Null,
    }
}

/// One number for each key column. Subscripts count from zero, as in PostgreSQL's vector types.
fn vector(index: &Index, number: impl Fn(&IndexKey) -> i64) -> Option<Array> {
    let dimension = Dimension { lower: 0, length: index.keys.len() as i32 };
    Array::with_dimensions(vec![dimension], index.keys.iter().map(|key| number(key).into()).collect()).ok()
}

relation! {
    PG_INDEX = "pg_index", 2610; |session| classes(session).into_iter().filter_map(|class| class.index);
    |index| {
        indexrelid: OID = index.oid,
        indrelid: OID = index.table,
        indnatts: INT2 = index.keys.len() as i16,
        indnkeyatts: INT2 = index.keys.len() as i16,
        indisunique: BOOL = index.unique || index.is_deferrable(),
        indnullsnotdistinct: BOOL = index.nulls_not_distinct,
        indisprimary: BOOL = index.is_primary(),
        indisexclusion: BOOL = false,
        indimmediate: BOOL = !index.is_deferrable(),
        indisclustered: BOOL = false,
        indisvalid: BOOL = true,
        indcheckxmin: BOOL = false,
        indisready: BOOL = true,
        indislive: BOOL = true,
        indisreplident: BOOL = false,
        indkey: INT2VECTOR = vector(&index, |key| if key.expression.is_some() { 0 } else { key.column as i64 + 1 }),
        indcollation: OIDVECTOR = vector(&index, |key| types::collation(key.ty).into()),
        indclass: OIDVECTOR = vector(&index, |_| 0),
        indoption: INT2VECTOR = vector(&index, |key| i64::from(key.order.descending) | i64::from(key.order.nulls_first) << 1),
        indexprs: PG_NODE_TREE = Value::Null,
        indpred: PG_NODE_TREE = index.predicate.as_deref(),
    }
}

// No table inherits or is partitioned.
relation! {
    PG_INHERITS = "pg_inherits", 2611; |_| iter::empty();
    |()| {
        inhrelid: OID = Value::Null,
        inhparent: OID = Value::Null,
        inhseqno: INT4 = Value::Null,
        inhdetachpending: BOOL = Value::Null,
    }
}

relation! {
    PG_PARTITIONED_TABLE = "pg_partitioned_table", 3350; |_| iter::empty();
    |()| {
        partrelid: OID = Value::Null,
        partstrat: CHAR = Value::Null,
        partnatts: INT2 = Value::Null,
        partdefid: OID = Value::Null,
        partattrs: INT2VECTOR = Value::Null,
        partclass: OIDVECTOR = Value::Null,
        partcollation: OIDVECTOR = Value::Null,
        partexprs: PG_NODE_TREE = Value::Null,
    }
}
