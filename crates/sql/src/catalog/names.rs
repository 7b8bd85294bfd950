//! From names to objects and back, by way of the search path.

use std::rc::Rc;

use cohort_storage::Txn;
use cohort_syntax::ast::{QualifiedName, TypeName};
use cohort_syntax::{parse_qualified_name, parse_type_name, quote_ident};
use cohort_types::Type;
use cohort_wire::{Error, Result, error};

use super::{
    AclItem, Actor, Catalog, Demand, EVERY_DATABASE, EnumType, Namespace, Object, Oid, PG_CATALOG, PUBLIC,
    Rights, Schema, SessionCatalog, permission_denied,
};

/// Everything besides the catalog that decides what a name means.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SearchPath {
    pub database: Oid,
    pub role: Oid,
    /// As written: some may not exist, and `$user` stands for the role's name.
    pub names: Rc<[String]>,
    /// The session's temporary schema, whose creation may have been rolled back.
    pub temporary: Option<Oid>,
}

impl SearchPath {
    pub fn actor<'a>(&self, catalog: &'a Catalog) -> Actor<'a> {
        Actor::new(catalog, self.database, self.role, self.temporary)
    }

    /// A name in `nextval('s')` is looked up for each statement, so the usual cases come first.
    fn may_use(&self, catalog: &Catalog, schema: &Schema) -> bool {
        let admits =
            |it: &AclItem| [PUBLIC, self.role].contains(&it.grantee) && it.rights.meets(Rights::USAGE);
        schema.acl.iter().flatten().any(admits)
            || catalog.is_superuser(self.role)
            || self.actor(catalog).may(schema.oid, Rights::USAGE)
    }

    /// Those that the role may use. With `implicit`, `pg_temp` and `pg_catalog` come first unless the path gives them a place.
    fn schemas<'a>(&self, catalog: &'a Catalog, implicit: bool) -> Vec<&'a Rc<Schema>> {
        let user = catalog.role(self.role).map_or("", |role| &role.name);
        let mut schemas: Vec<&Rc<Schema>> = Vec::new();
        for name in self.names.iter() {
            let found = self.schema(catalog, if name == "$user" { user } else { name });
            let found = found.filter(|found| self.may_use(catalog, found));
            schemas.extend(found.filter(|found| schemas.iter().all(|schema| schema.oid != found.oid)));
        }
        for first in [PG_CATALOG].into_iter().chain(self.temporary) {
            if implicit && schemas.iter().all(|schema| schema.oid != first) {
                schemas.splice(..0, catalog.schema(first));
            }
        }
        schemas
    }

    fn schema<'a>(&self, catalog: &'a Catalog, name: &str) -> Option<&'a Rc<Schema>> {
        if name == "pg_temp" {
            catalog.schema(self.temporary?)
        } else {
            catalog.schema_named(self.database, name)
        }
    }

    fn find<'a>(&self, catalog: &'a Catalog, name: &str) -> Option<&'a Object> {
        self.schemas(catalog, true)
            .iter()
            .find_map(|schema| catalog.find(Namespace::Relations(schema.oid), name))
    }
}

impl SessionCatalog {
    /// `current_schemas(implicit)`
    pub fn search_schemas(&self, implicit: bool) -> Vec<Rc<Schema>> {
        self.path.borrow().schemas(&self.current(), implicit).into_iter().cloned().collect()
    }

    /// Looks up a table, an index or a sequence, and takes no lock.
    pub fn find_relation<'a>(
        &self,
        catalog: &'a Catalog,
        name: &QualifiedName,
    ) -> Result<Option<&'a Object>> {
        self.check_database(catalog, name)?;
        Ok(match &name.schema {
            Some(schema) => self
                .path
                .borrow()
                .schema(catalog, schema)
                .and_then(|schema| catalog.find(Namespace::Relations(schema.oid), &name.name)),
            None => self.path.borrow().find(catalog, &name.name),
        })
    }

    /// Fails if the name is qualified by a schema that does not exist, or that the role may not use.
    pub fn check_schema(&self, name: &QualifiedName) -> Result<()> {
        name.schema
            .as_ref()
            .map_or(Ok(()), |schema| self.schema_oid(schema).and_then(|_| self.check_usage(name)))
    }

    /// Fails only for the second of those reasons.
    pub fn check_usage(&self, name: &QualifiedName) -> Result<()> {
        let (catalog, path) = (self.current(), self.path.borrow());
        match name.schema.as_ref().and_then(|schema| path.schema(&catalog, schema)) {
            Some(schema) if !path.may_use(&catalog, schema) => {
                Err(permission_denied(&Object::Schema(Rc::clone(schema))))
            }
            _ => Ok(()),
        }
    }

    /// The schema that a new relation of this name goes in.
    pub fn creation_schema(&self, name: &QualifiedName) -> Result<Oid> {
        self.check_database(&self.current(), name)?;
        let schema = match name.schema.as_deref() {
            Some(schema) => self.schema_oid(schema)?,
            None => (self.search_schemas(false).first().map(|schema| schema.oid))
                .ok_or_else(|| error!(INVALID_SCHEMA_NAME, "no schema has been selected to create in"))?,
        };
        self.require_on(schema, Demand::AnyOf(Rights::CREATE))?;
        if let Some(system) = self.current().schema(schema).filter(|it| it.database == EVERY_DATABASE) {
            return Err(error!(
                INSUFFICIENT_PRIVILEGE,
                "permission denied to create \"{}.{}\"", system.name, name.name
            )
            .with_detail("System catalog modifications are currently disallowed."));
        }
        Ok(schema)
    }

    /// Looks up an enum type, unless a built-in type comes first under that name. It takes no lock.
    pub fn find_enum(&self, name: &QualifiedName) -> Result<Option<Rc<EnumType>>> {
        let (catalog, path) = (self.current(), self.path.borrow());
        self.check_database(&catalog, name)?;
        if catalog.types_stamp() == 0 {
            return Ok(None);
        }
        let schemas = match &name.schema {
            Some(schema) => path.schema(&catalog, schema).into_iter().collect(),
            None => path.schemas(&catalog, true),
        };
        let mut reached =
            schemas.iter().take_while(|it| it.oid != PG_CATALOG || Type::from_name(&name.name).is_none());
        let found = reached.find_map(|schema| catalog.find(Namespace::Types(schema.oid), &name.name));
        Ok(found.and_then(|found| catalog.enum_type(found.oid())).cloned())
    }

    /// A built-in type, an enum or an array of one.
    pub fn type_of(&self, oid: Oid) -> Option<Type> {
        Type::from_oid(oid).or_else(|| {
            let ty = self.current().enum_type(oid)?.ty();
            if ty.oid() == oid { Some(ty) } else { ty.array() }
        })
    }

    /// A type's SQL name. That of an enum is qualified only if the search path would miss it.
    pub fn type_name(&self, ty: Type) -> String {
        let catalog = self.current();
        let Some(own) = catalog.enum_type(ty.oid()) else { return ty.to_string() };
        let found = self.find_enum(&QualifiedName::unqualified(&own.name, 0));
        let schema =
            catalog.schema(own.schema).filter(|_| !matches!(found, Ok(Some(found)) if found.oid == own.oid));
        let prefix = schema.map(|schema| format!("{}.", quote_ident(&schema.name))).unwrap_or_default();
        format!("{prefix}{}{}", quote_ident(&own.name), if ty.is_array() { "[]" } else { "" })
    }

    fn named_type(&self, name: &QualifiedName) -> Result<Type> {
        if let Some(found) = self.find_enum(name)? {
            return Ok(found.ty());
        }
        if let Some(element) = name.name.strip_prefix('_')
            && let Some(found) = self.find_enum(&QualifiedName { name: element.into(), ..name.clone() })?
            && let Some(array) = found.ty().array()
        {
            return Ok(array);
        }
        // The standard's domains stand for the types that they are over.
        match (name.schema.as_deref(), name.name.as_str()) {
            (Some("information_schema"), "sql_identifier") => return Ok(Type::NAME),
            (Some("information_schema"), "character_data" | "yes_or_no") => return Ok(Type::VARCHAR),
            (Some("information_schema"), "cardinal_number") => return Ok(Type::INT4),
            (Some("information_schema"), "time_stamp") => return Ok(Type::TIMESTAMPTZ),
            _ => {}
        }
        if name.schema.as_ref().is_some_and(|schema| schema != "pg_catalog") {
            self.check_schema(name)?;
            return Err(error!(UNDEFINED_OBJECT, "type \"{name}\" does not exist"));
        }
        Type::lookup(&name.name)
    }

    /// The type and its typmod.
    pub fn resolve_type(&self, name: &TypeName) -> Result<(Type, i32)> {
        let resolve = || {
            let ty = self.named_type(&name.name)?;
            let typmod = ty.typmod(&name.modifiers)?;
            let array = || {
                ty.array().ok_or_else(|| error!(UNDEFINED_OBJECT, "type \"{}[]\" does not exist", name.name))
            };
            Ok((if name.array_dimensions == 0 { ty } else { array()? }, typmod))
        };
        resolve().map_err(|error: Error| error.at(name.name.offset))
    }

    /// The input function of regclass, regtype and regnamespace.
    pub fn object_oid(&self, txn: &Txn, ty: Type, text: &str) -> Result<Oid> {
        self.refresh(txn)?;
        let oid = || {
            if ty == Type::REGTYPE {
                return Ok(self.resolve_type(&parse_type_name(text)?)?.0.oid());
            }
            let name = parse_qualified_name(text)?;
            if ty == Type::REGCLASS {
                self.check_schema(&name)?;
                self.find_relation(&self.current(), &name)?
                    .map(Object::oid)
                    .ok_or_else(|| undefined_relation(&name))
            } else if name.schema.is_some() {
                Err(error!(INVALID_NAME, "invalid name syntax"))
            } else {
                self.schema_oid(&name.name)
            }
        };
        oid().map_err(Error::without_offset)
    }

    /// Their output function. A relation's name is qualified only if the search path would miss it.
    pub fn object_name(&self, ty: Type, oid: Oid) -> Option<String> {
        if ty == Type::REGTYPE {
            return self.type_of(oid).map(|ty| self.type_name(ty));
        }
        let catalog = self.current();
        let object = catalog.get(oid)?;
        let name = quote_ident(object.name());
        match (ty, object.namespace()) {
            (Type::REGNAMESPACE, Namespace::Schemas(_)) => Some(name.into()),
            (Type::REGCLASS, Namespace::Relations(_)) if self.is_visible(&catalog, object) => {
                Some(name.into())
            }
            (Type::REGCLASS, Namespace::Relations(schema)) => {
                Some(format!("{}.{name}", quote_ident(&catalog.schema(schema)?.name)))
            }
            _ => None,
        }
    }

    /// Whether the relation's name alone leads to it.
    pub fn is_visible(&self, catalog: &Catalog, relation: &Object) -> bool {
        self.path.borrow().find(catalog, relation.name()).is_some_and(|found| found.oid() == relation.oid())
    }

    pub fn schema_oid(&self, name: &str) -> Result<Oid> {
        let found = self.path.borrow().schema(&self.current(), name).map(|schema| schema.oid);
        found.ok_or_else(|| error!(INVALID_SCHEMA_NAME, "schema \"{name}\" does not exist"))
    }

    fn check_database(&self, catalog: &Catalog, name: &QualifiedName) -> Result<()> {
        match &name.database {
            Some(given) if catalog.database(self.database()).is_none_or(|own| own.name != *given) => Err(
                error!(FEATURE_NOT_SUPPORTED, "cross-database references are not implemented: \"{name}\""),
            ),
            _ => Ok(()),
        }
    }
}

pub fn undefined_relation(name: &QualifiedName) -> Error {
    let schema = name.schema.as_ref().map(|schema| format!("{schema}.")).unwrap_or_default();
    error!(UNDEFINED_TABLE, "relation \"{schema}{}\" does not exist", name.name)
}
