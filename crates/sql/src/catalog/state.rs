//! One state of the whole catalog, in memory.
//!
//! The maps are persistent: a copy is a few pointers, and a change to the copy shares all but one
//! path of nodes with the original. So a statement, a savepoint and the backend can each keep a
//! state of their own, and a change costs the same however many objects there are.

use std::cell::Cell;
use std::rc::Rc;

use cohort_types::Type;
use cohort_wire::{Result, error};
use imbl::{HashMap, OrdMap, OrdSet};

use super::{
    Comment, Database, EnumType, ForeignKey, Index, Namespace, Object, Oid, Role, Schema, Sequence, Table,
    system,
};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    objects: OrdMap<Oid, Object>,
    names: HashMap<Namespace, OrdMap<Rc<str>, Oid>>,
    indexes: ByTable<Index>,
    /// Under both the child and the parent.
    foreign_keys: ByTable<ForeignKey>,
    sequences: ByTable<Sequence>,
    /// Each object that is needed, with one that needs it.
    users: OrdSet<(Oid, Oid)>,
    /// The names of the constraints that have no index, each with its table.
    constraints: OrdSet<(Rc<str>, Oid)>,
    /// The table of each constraint that is not an object of its own.
    constrained: OrdMap<Oid, Oid>,
    /// The stamp of the last change to what a type's name or label means.
    types_stamp: u64,
    /// The enum type that each array type belongs to.
    elements: OrdMap<Oid, Oid>,
    stamp: u64,
}

/// The objects of one kind that belong to each table, oldest first.
#[derive(Clone, Debug)]
struct ByTable<T>(OrdMap<Oid, Rc<[Rc<T>]>>);

impl<T> Default for ByTable<T> {
    fn default() -> Self {
        Self(OrdMap::new())
    }
}

impl<T> ByTable<T> {
    fn get(&self, table: Oid) -> &[Rc<T>] {
        self.0.get(&table).map_or(&[], |list| list)
    }

    fn set(&mut self, table: Oid, object: &Rc<T>, is_present: bool, oid: impl Fn(&T) -> Oid) {
        let mut list = self.get(table).to_vec();
        list.retain(|other| oid(other) != oid(object));
        if is_present {
            list.insert(list.partition_point(|other| oid(other) < oid(object)), Rc::clone(object));
        }
        if list.is_empty() {
            self.0.remove(&table);
        } else {
            self.0.insert(table, list.into());
        }
    }
}

macro_rules! getters {
    ($($getter:ident $kind:ident),*) => {$(
        pub fn $getter(&self, oid: Oid) -> Option<&Rc<$kind>> {
            if let Some(Object::$kind(found)) = self.get(oid) { Some(found) } else { None }
        }
    )*};
}

impl Catalog {
    /// The objects that are part of the program, and so are not stored.
    pub fn built_in() -> Self {
        let mut catalog = Self::default();
        for object in system::objects() {
            catalog.set(object.oid(), Some(object));
        }
        catalog
    }

    /// Within one process, two states with the same stamp have the same contents. It is never zero.
    #[inline]
    pub fn stamp(&self) -> u64 {
        self.stamp
    }

    pub fn get(&self, oid: Oid) -> Option<&Object> {
        self.objects.get(&oid)
    }

    getters!(role Role, database Database, schema Schema, table Table, index Index, sequence Sequence, foreign_key ForeignKey);

    /// Every object of every database, by OID.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// The objects of one namespace, by name.
    pub fn members(&self, namespace: Namespace) -> impl Iterator<Item = &Object> {
        self.names.get(&namespace).into_iter().flat_map(OrdMap::values).filter_map(|&oid| self.get(oid))
    }

    pub fn find(&self, namespace: Namespace, name: &str) -> Option<&Object> {
        self.get(*self.names.get(&namespace)?.get(name)?)
    }

    pub fn role_named(&self, name: &str) -> Option<&Rc<Role>> {
        self.role(self.find(Namespace::Roles, name)?.oid())
    }

    pub fn database_named(&self, name: &str) -> Option<&Rc<Database>> {
        self.database(self.find(Namespace::Databases, name)?.oid())
    }

    pub fn require_role(&self, name: &str) -> Result<&Rc<Role>> {
        self.role_named(name).ok_or_else(|| error!(UNDEFINED_OBJECT, "role \"{name}\" does not exist"))
    }

    pub fn require_database(&self, name: &str) -> Result<&Rc<Database>> {
        let missing = || error!(INVALID_CATALOG_NAME, "database \"{name}\" does not exist");
        self.database_named(name).ok_or_else(missing)
    }

    pub fn schema_named(&self, database: Oid, name: &str) -> Option<&Rc<Schema>> {
        let within = |database| self.find(Namespace::Schemas(database), name);
        self.schema(within(super::EVERY_DATABASE).or_else(|| within(database))?.oid())
    }

    /// The schemas that a database has, the system's first.
    pub fn schemas(&self, database: Oid) -> impl Iterator<Item = &Rc<Schema>> {
        let members = [super::EVERY_DATABASE, database].map(|owner| self.members(Namespace::Schemas(owner)));
        members.into_iter().flatten().filter_map(|object| self.schema(object.oid()))
    }

    /// The database of a schema, a relation or a type.
    pub fn database_of(&self, object: &Object) -> Option<Oid> {
        Some(self.schema(object.schema().unwrap_or(object.oid()))?.database)
    }

    /// The tables, indexes and sequences of a database.
    pub fn relations(&self, database: Oid) -> impl Iterator<Item = &Object> {
        self.schemas(database).flat_map(|schema| self.members(Namespace::Relations(schema.oid)))
    }

    /// An enum type, by its OID or by that of its array type.
    pub fn enum_type(&self, oid: Oid) -> Option<&Rc<EnumType>> {
        let oid = self.elements.get(&oid).map_or(oid, |&element| element);
        if let Some(Object::Enum(found)) = self.get(oid) { Some(found) } else { None }
    }

    pub fn enum_types(&self, database: Oid) -> impl Iterator<Item = &Rc<EnumType>> {
        let members = self.schemas(database).flat_map(|schema| self.members(Namespace::Types(schema.oid)));
        members.filter_map(|object| self.enum_type(object.oid()))
    }

    /// The comment on an object or constraint, or on its column of this number. Zero is the whole.
    pub fn comment(&self, target: Oid, column: usize) -> Option<&str> {
        match self.find(Namespace::Comments(target), &column.to_string())? {
            Object::Comment(comment) => Some(&comment.text),
            _ => None,
        }
    }

    /// Those of every database.
    pub fn comments(&self) -> impl Iterator<Item = &Rc<Comment>> {
        self.objects().filter_map(|object| if let Object::Comment(it) = object { Some(it) } else { None })
    }

    /// The tables, views and indexes that [need](Object::needs) the object, oldest first.
    pub fn users(&self, needed: Oid) -> impl Iterator<Item = &Object> {
        self.users.range((needed, 0)..=(needed, Oid::MAX)).filter_map(|&(_, user)| self.get(user))
    }

    /// Whether any table of the schema has a constraint of this name.
    pub fn has_constraint(&self, schema: Oid, name: &str) -> bool {
        let mut holders = self.constraints.range((Rc::from(name), 0)..=(Rc::from(name), Oid::MAX));
        holders.any(|&(_, table)| self.table(table).is_some_and(|table| table.schema == schema))
            || matches!(self.find(Namespace::Relations(schema), name), Some(Object::Index(index)) if index.constraint.is_some())
    }

    /// The relations and the types of a schema.
    pub fn contents(&self, schema: Oid) -> impl Iterator<Item = &Object> {
        self.members(Namespace::Relations(schema)).chain(self.members(Namespace::Types(schema)))
    }

    /// The comments whose targets are gone once `new` has replaced `old`.
    pub fn stale_comments(&self, old: &Object, new: Option<&Object>) -> Vec<Oid> {
        let kept = new.map(Object::oids).unwrap_or_default();
        let is_stale = |comment: &&Object| match (comment, new) {
            (Object::Comment(it), Some(Object::Table(table))) if it.column > 0 => {
                table.columns[it.column - 1].dropped
            }
            (Object::Comment(it), _) => !kept.contains(&it.target),
            _ => false,
        };
        let comments = old.oids().into_iter().flat_map(|oid| self.members(Namespace::Comments(oid)));
        comments.filter(is_stale).map(Object::oid).collect()
    }

    /// Zero while there are no enum types.
    pub(super) fn types_stamp(&self) -> u64 {
        self.types_stamp
    }

    /// A table's indexes, oldest first.
    pub fn indexes(&self, table: Oid) -> &[Rc<Index>] {
        self.indexes.get(table)
    }

    /// The foreign keys that have the table as their child or their parent, oldest first.
    pub fn foreign_keys(&self, table: Oid) -> &[Rc<ForeignKey>] {
        self.foreign_keys.get(table)
    }

    pub fn owned_sequences(&self, table: Oid) -> &[Rc<Sequence>] {
        self.sequences.get(table)
    }

    /// Adds, replaces or removes an object.
    ///
    /// The changes of a commit may be applied in any order: if a name has passed from one object to
    /// another, it ends up with the new one either way.
    pub fn set(&mut self, oid: Oid, object: Option<Object>) {
        if let Some(old) = self.objects.remove(&oid) {
            if let Some(names) = self.names.get_mut(&old.namespace())
                && names.get(old.name()) == Some(&oid)
            {
                names.remove(old.name());
            }
            self.attach(&old, false);
        }
        if let Some(object) = object {
            self.names.entry(object.namespace()).or_default().insert(object.name().into(), oid);
            self.attach(&object, true);
            self.objects.insert(oid, object);
        }
        self.stamp = next_stamp();
    }

    /// The table of a CHECK, NOT NULL, UNIQUE or PRIMARY KEY constraint.
    pub fn constraint_table(&self, constraint: Oid) -> Option<&Rc<Table>> {
        self.table(*self.constrained.get(&constraint)?)
    }

    fn attach(&mut self, object: &Object, is_present: bool) {
        for needed in object.needs() {
            include(&mut self.users, (needed, object.oid()), is_present);
        }
        for constraint in object.constraints() {
            if is_present {
                self.constrained.insert(constraint, object.table_or_self());
            } else {
                self.constrained.remove(&constraint);
            }
        }
        match object {
            Object::Index(index) => self.indexes.set(index.table, index, is_present, |index| index.oid),
            Object::Table(table) => {
                for name in table.constraint_names() {
                    include(&mut self.constraints, (name.into(), table.oid), is_present);
                }
            }
            Object::ForeignKey(key) => {
                include(&mut self.constraints, (key.name.as_str().into(), key.table), is_present);
                for table in [key.table, key.parent] {
                    self.foreign_keys.set(table, key, is_present, |key| key.oid);
                }
            }
            Object::Sequence(sequence) => {
                if let Some((table, _)) = sequence.owned_by {
                    self.sequences.set(table, sequence, is_present, |sequence| sequence.oid);
                }
            }
            Object::Enum(ty) => {
                if is_present {
                    Type::name_enum(ty.oid, &ty.name);
                    self.elements.insert(ty.array_oid, ty.oid);
                } else {
                    self.elements.remove(&ty.array_oid);
                }
                self.types_stamp = if self.elements.is_empty() { 0 } else { next_stamp() };
            }
            Object::Schema(it) if self.members(Namespace::Types(it.oid)).next().is_some() => {
                self.types_stamp = next_stamp();
            }
            _ => {}
        }
    }
}

fn include<T: Ord + Clone>(set: &mut OrdSet<T>, member: T, is_present: bool) {
    if is_present {
        set.insert(member);
    } else {
        set.remove(&member);
    }
}

pub(super) fn next_stamp() -> u64 {
    thread_local!(static LAST: Cell<u64> = const { Cell::new(0) });
    LAST.set(LAST.get() + 1);
    LAST.get()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn database(oid: Oid, name: &str) -> Object {
        Object::Database(Rc::new(Database::new(oid, name, 0)))
    }

    #[test]
    fn a_reused_name_ends_up_with_the_new_object_in_either_order() {
        let mut before = Catalog::default();
        before.set(1, Some(database(1, "shop")));
        let changes = [(1, None), (2, Some(database(2, "shop")))];
        for order in [[0, 1], [1, 0]] {
            let mut after = before.clone();
            for (oid, object) in order.map(|step| changes[step].clone()) {
                after.set(oid, object);
            }
            assert_eq!(after.database_named("shop").map(|found| found.oid), Some(2));
            assert_ne!(after.stamp(), before.stamp());
        }
        assert_eq!(before.database_named("shop").map(|found| found.oid), Some(1));
    }
}
