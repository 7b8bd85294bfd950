//! How a system relation is declared, and how its rows are written.
//!
//! Its columns are one string. A type serves the names before it that have none:
//!
//! ```text
//! "oid:oid datname:name datistemplate datallowconn=t:bool datconnlimit=-1:int4 limit?:int2 note:text"
//! ```
//!
//! A row names only the columns that differ from their defaults. A default follows `=`. Without one it is
//! NULL, except that a table's columns of fixed width are NOT NULL and start as zero, unless marked `?`.

use std::rc::Rc;

use cohort_types::{Array, DefaultContext, Dimension, Interval, NO_TYPMOD, Type, Value, text};
use cohort_wire::Result;

use super::{FIRST_VIEW_OID, INFORMATION_SCHEMA};
use crate::catalog::{Actor, Catalog, Column, Index, NotNull, Object, Oid, PG_CATALOG, Sequence, Table};
use crate::session::Session;

pub(super) type Fill = fn(&mut Output) -> Result<()>;

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// It lists a kind of object that does not exist here.
    Empty,
    /// The rows follow from the catalog, and are kept until that changes.
    Catalog(Fill),
    /// The rows are made for each scan.
    Live(Fill),
}

pub(super) struct Relation {
    /// PostgreSQL's, where it has a fixed one. See [`FIRST_VIEW_OID`] for the rest.
    pub oid: Oid,
    pub name: &'static str,
    pub source: Source,
    columns: &'static str,
}

pub(super) const fn relation(
    oid: Oid,
    name: &'static str,
    source: Source,
    columns: &'static str,
) -> Relation {
    Relation { oid, name, source, columns }
}

impl Relation {
    pub fn schema(&self) -> Oid {
        if self.oid > INFORMATION_SCHEMA { INFORMATION_SCHEMA } else { PG_CATALOG }
    }

    /// Each column, with its default.
    pub fn columns(&self) -> Vec<(Column, Value)> {
        let (mut columns, mut ty) = (Vec::new(), Type::TEXT);
        for word in self.columns.split(' ').rev() {
            let word = word.split_once(':').map_or(word, |(word, type_name)| {
                ty = Type::from_name(type_name).expect("a system column has a built-in type");
                word
            });
            let (name, default) = word.split_once('=').unzip();
            let mut column = Column::new(name.unwrap_or(word).trim_end_matches('?'), ty, NO_TYPMOD);
            let is_required = self.oid < FIRST_VIEW_OID && ty.length() > 0 && !word.ends_with('?');
            column.not_null = is_required.then(|| NotNull { oid: 0, name: String::new() });
            let zero = is_required.then_some(if matches!(ty, Type::CHAR | Type::NAME) { "" } else { "0" });
            let default = default.or(zero).and_then(|it| text::parse(ty, it, &DefaultContext).ok());
            columns.push((column, default.into()));
        }
        columns.reverse();
        columns
    }
}

/// The rows of one relation while they are made, and what they are made from.
pub(super) struct Output<'a> {
    pub session: &'a Session,
    pub catalog: &'a Catalog,
    columns: Vec<(Column, Value)>,
    /// Rows mostly name their columns in order, so the search for one starts after the last.
    position: usize,
    pub rows: Vec<Vec<Value>>,
}

impl<'a> Output<'a> {
    pub fn new(session: &'a Session, catalog: &'a Catalog, relation: &Relation) -> Self {
        Self { session, catalog, columns: relation.columns(), position: 0, rows: Vec::new() }
    }

    pub fn start_row(&mut self) {
        self.rows.push(self.columns.iter().map(|(_, default)| default.clone()).collect());
        self.position = 0;
    }

    /// Sets a column of the last row.
    pub fn set(&mut self, name: &str, value: Value) {
        let mut positions = (self.position..self.columns.len()).chain(0..self.position);
        let position = positions.find(|&at| self.columns[at].0.name == name);
        self.position = position.unwrap_or_else(|| unreachable!("no system column is named {name}"));
        if let Some(row) = self.rows.last_mut() {
            row[self.position] = value;
        }
    }

    /// The relations of the session's database, oldest first.
    pub fn relations(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let mut relations: Vec<_> = self.catalog.relations(self.session.database_oid()).collect();
        relations.sort_unstable_by_key(|relation| relation.oid());
        relations.into_iter()
    }

    /// Views and system relations too.
    pub fn tables(&self) -> impl Iterator<Item = &'a Rc<Table>> + use<'a> {
        self.relations().filter_map(|it| if let Object::Table(table) = it { Some(table) } else { None })
    }

    pub fn indexes(&self) -> impl Iterator<Item = &'a Rc<Index>> + use<'a> {
        self.relations().filter_map(|it| if let Object::Index(index) = it { Some(index) } else { None })
    }

    pub fn sequences(&self) -> impl Iterator<Item = &'a Rc<Sequence>> + use<'a> {
        self.relations()
            .filter_map(|it| if let Object::Sequence(sequence) = it { Some(sequence) } else { None })
    }

    /// The current role.
    pub fn actor(&self) -> Actor<'a> {
        self.session.catalog.actor(self.catalog)
    }

    pub fn name(&self, oid: Oid) -> Option<&'a str> {
        self.catalog.get(oid).map(Object::name)
    }
}

/// What a column can be set to.
pub(super) trait Field {
    fn value(self) -> Value;
}

macro_rules! fields {
    ($($($source:ty),* => |$it:ident| $value:expr;)*) => {$($(
        impl Field for $source {
            fn value(self) -> Value {
                let $it = self;
                Value::from($value)
            }
        }
    )*)*};
}

fields! {
    Value, bool, i16, i32, u32, i64, &str, String, Array, Interval => |it| it;
    &String => |it| it.as_str();
    char => |it| u32::from(it);
    usize, u64 => |it| it as i64;
    f32 => |it| f64::from(it);
    Type => |it| it.oid();
}

impl<T: Field> Field for Option<T> {
    fn value(self) -> Value {
        self.map_or(Value::Null, Field::value)
    }
}

/// An array, or NULL if there are no elements.
pub(super) fn array(elements: impl IntoIterator<Item = impl Field>) -> Option<Array> {
    let values: Vec<_> = elements.into_iter().map(Field::value).collect();
    (!values.is_empty()).then(|| Array::new(values))
}

/// An `int2vector` or `oidvector`, whose subscripts count from zero.
pub(super) fn vector(elements: impl IntoIterator<Item = impl Field>) -> Option<Array> {
    let values: Vec<_> = elements.into_iter().map(Field::value).collect();
    Array::with_dimensions(vec![Dimension { lower: 0, length: values.len() as i32 }], values).ok()
}

/// Sets columns of the last row.
macro_rules! set {
    ($out:ident; $($column:ident: $value:expr),* $(,)?) => {{$(
        let value = $crate::catalog::system::relation::Field::value($value);
        $out.set(stringify!($column), value);
    )*}};
}

/// Adds a row.
macro_rules! row {
    ($out:ident; $($fields:tt)*) => {{
        $out.start_row();
        set!($out; $($fields)*)
    }};
}
