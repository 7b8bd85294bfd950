//! The functions that describe the catalog's objects. Given an OID that names none, they return NULL.

use cohort_types::{Array, Type, Value};
use cohort_wire::{Error, Result, SqlState};

use super::definition::{SessionFunction, lenient, oid, records, rows, stable, typed};
use crate::catalog::system::{self, routines, types};
use crate::catalog::{Object, Oid, TableKind};
use crate::deparse;
use crate::session::Session;

const ANYENUM: Type = Type::ANYENUM;
const BOOL: Type = Type::BOOL;
const INT4: Type = Type::INT4;
const NAME: Type = Type::NAME;
const NODE: Type = Type::PG_NODE_TREE;
const OID: Type = Type::OID;
const REGCLASS: Type = Type::REGCLASS;
const TEXT: Type = Type::TEXT;

/// Each takes the OID of a kind of object that does not exist here.
const OF_ABSENT: &[&str] = &[
    "pg_get_function_sqlbody",
    "pg_get_partition_constraintdef",
    "pg_get_partkeydef",
    "pg_get_statisticsobjdef",
    "pg_get_statisticsobjdef_columns",
    "pg_get_triggerdef",
];
const ABSENT_IS_VISIBLE: &[&str] = &[
    "pg_conversion_is_visible",
    "pg_statistics_obj_is_visible",
    "pg_ts_config_is_visible",
    "pg_ts_dict_is_visible",
    "pg_ts_parser_is_visible",
    "pg_ts_template_is_visible",
];

pub static FUNCTIONS: &[SessionFunction] = &[
    lenient(stable(&["format_type"], &[OID, INT4], TEXT, |s, a| printed(s, || Ok(format_type(s, a))))),
    stable(&["pg_get_expr"], &[NODE, OID], TEXT, expression),
    stable(&["pg_get_expr"], &[NODE, OID, BOOL], TEXT, expression),
    stable(&["pg_get_indexdef"], &[OID], TEXT, index_definition),
    stable(&["pg_get_indexdef"], &[OID, INT4, BOOL], TEXT, index_definition),
    stable(&["pg_get_constraintdef"], &[OID], TEXT, constraint_definition),
    stable(&["pg_get_constraintdef"], &[OID, BOOL], TEXT, constraint_definition),
    stable(&["pg_get_viewdef"], &[OID], TEXT, view_definition),
    stable(&["pg_get_viewdef"], &[OID, BOOL], TEXT, view_definition),
    stable(&["pg_get_viewdef"], &[OID, INT4], TEXT, view_definition),
    stable(&["pg_get_viewdef"], &[TEXT], TEXT, view_definition),
    stable(&["pg_get_viewdef"], &[TEXT, BOOL], TEXT, view_definition),
    stable(&["pg_get_ruledef"], &[OID], TEXT, rule_definition),
    stable(&["pg_get_ruledef"], &[OID, BOOL], TEXT, rule_definition),
    stable(&["pg_get_function_arguments", "pg_get_function_identity_arguments"], &[OID], TEXT, |_, a| {
        Ok(routines::get(oid(&a[0])).map(|it| it.arguments(", ")).into())
    }),
    stable(&["pg_get_function_result"], &[OID], TEXT, |_, a| {
        let prefix = |it: &routines::Entry| {
            if it.routine.is_some_and(super::Routine::returns_set) { "SETOF " } else { "" }
        };
        Ok(routines::get(oid(&a[0])).map(|it| format!("{}{}", prefix(it), it.result)).into())
    }),
    stable(&["pg_get_functiondef"], &[OID], TEXT, |_, a| match routines::get(oid(&a[0])) {
        Some(_) => Err(Error::unsupported("the definition of a built-in function")),
        None => Ok(Value::Null),
    }),
    stable(OF_ABSENT, &[OID], TEXT, |_, _| Ok(Value::Null)),
    stable(&["pg_get_triggerdef"], &[OID, BOOL], TEXT, |_, _| Ok(Value::Null)),
    stable(&["pg_get_userbyid"], &[OID], NAME, |s, a| {
        let (catalog, oid) = (s.catalog.current(), oid(&a[0]));
        Ok(system::role_name(&catalog, oid)
            .map_or_else(|| format!("unknown (OID={oid})").into(), Value::from))
    }),
    stable(&["oidvectortypes"], &[Type::OIDVECTOR], TEXT, |s, a| {
        let names = a[0].elements().iter().filter_map(|ty| format_type(s, &[ty.clone(), Value::Null]));
        Ok(names.collect::<Vec<_>>().join(", ").into())
    }),
    stable(&["pg_tablespace_location"], &[OID], TEXT, |_, a| {
        Ok(system::TABLESPACES.iter().any(|it| it.0 == oid(&a[0])).then_some("").into())
    }),
    // Visibility
    stable(&["pg_table_is_visible"], &[OID], BOOL, |s, a| {
        let catalog = s.catalog.current();
        let is_relation =
            |it: &&Object| matches!(it, Object::Table(_) | Object::Index(_) | Object::Sequence(_));
        Ok(catalog.get(oid(&a[0])).filter(is_relation).map(|it| s.catalog.is_visible(&catalog, it)).into())
    }),
    stable(&["pg_type_is_visible"], &[OID], BOOL, |s, a| Ok(is_type_visible(s, oid(&a[0])).into())),
    stable(&["pg_function_is_visible", "pg_operator_is_visible"], &[OID], BOOL, |_, a| {
        Ok(routines::get(oid(&a[0])).map(|it| super::schema(&it.name) != system::INFORMATION_SCHEMA).into())
    }),
    stable(&["pg_collation_is_visible"], &[OID], BOOL, |_, a| {
        Ok(types::COLLATIONS.iter().any(|it| it.0 == oid(&a[0])).then_some(true).into())
    }),
    stable(&["pg_opclass_is_visible", "pg_opfamily_is_visible"], &[OID], BOOL, |_, a| {
        Ok(types::OPERATOR_CLASSES.iter().any(|it| it.0 == oid(&a[0])).then_some(true).into())
    }),
    stable(ABSENT_IS_VISIBLE, &[OID], BOOL, |_, _| Ok(Value::Null)),
    // Comments
    stable(&["obj_description"], &[OID], TEXT, |s, a| description(s, &a[0], 0, None)),
    stable(&["obj_description", "shobj_description"], &[OID, NAME], TEXT, |s, a| {
        description(s, &a[0], 0, Some(a[1].as_str()))
    }),
    stable(&["col_description"], &[OID, INT4], TEXT, |s, a| {
        description(s, &a[0], a[1].as_int() as usize, Some("pg_class"))
    }),
    // Names
    typed(&["to_regclass"], &[TEXT], REGCLASS, to_oid),
    typed(&["to_regtype"], &[TEXT], Type::REGTYPE, to_oid),
    typed(&["to_regnamespace"], &[TEXT], Type::REGNAMESPACE, to_oid),
    typed(&["to_regrole"], &[TEXT], Type::REGROLE, to_oid),
    typed(&["to_regproc"], &[TEXT], Type::REGPROC, to_oid),
    typed(&["to_regprocedure"], &[TEXT], Type::REGPROCEDURE, to_oid),
    typed(&["to_regcollation"], &[TEXT], Type::REGCOLLATION, to_oid),
    stable(&["pg_encoding_to_char"], &[INT4], NAME, |_, a| {
        Ok(ENCODINGS.iter().find(|it| i64::from(it.0) == a[0].as_int()).map_or("", |it| it.1).into())
    }),
    stable(&["pg_char_to_encoding"], &[NAME], INT4, |_, a| {
        let name = a[0].as_str().replace('-', "");
        Ok(ENCODINGS.iter().find(|it| it.1.eq_ignore_ascii_case(&name)).map_or(-1, |it| it.0).into())
    }),
    // Relations
    stable(&["pg_relation_is_publishable"], &[REGCLASS], BOOL, |s, a| {
        let is_logged =
            |it: &Object| matches!(it, Object::Table(it) if it.is_stored() && it.kind == TableKind::Logged);
        Ok(s.catalog.current().get(oid(&a[0])).map(is_logged).into())
    }),
    stable(&["pg_relation_filenode"], &[REGCLASS], OID, |s, a| {
        Ok(s.catalog.current().get(oid(&a[0])).and_then(Object::file).map(|file| file.0).into())
    }),
    // There are no extensions.
    records(
        &[("name", NAME), ("default_version", TEXT), ("comment", TEXT)],
        stable(&["pg_available_extensions"], &[], Type::RECORD, |_, _| Ok(Value::Null)),
    ),
    // No relation is a partition.
    records(
        &[("relid", REGCLASS), ("parentrelid", REGCLASS), ("isleaf", BOOL), ("level", INT4)],
        stable(&["pg_partition_tree"], &[REGCLASS], Type::RECORD, |_, _| Ok(Value::Null)),
    ),
    records(
        &[("relid", REGCLASS)],
        stable(&["pg_partition_ancestors"], &[REGCLASS], REGCLASS, |_, _| Ok(Value::Null)),
    ),
    stable(&["pg_indexam_has_property"], &[OID, TEXT], BOOL, |_, a| {
        let known = ["can_order", "can_unique", "can_multi_col", "can_include", "can_exclude"];
        let found = known.iter().find(|it| it.eq_ignore_ascii_case(a[1].as_str()));
        Ok(found.filter(|_| oid(&a[0]) == types::BTREE_METHOD).map(|&it| it != "can_exclude").into())
    }),
    stable(&["pg_index_column_has_property"], &[REGCLASS, INT4, TEXT], BOOL, |s, a| {
        Ok(key_property(s, a).into())
    }),
    records(
        &[("option_name", TEXT), ("option_value", TEXT)],
        stable(&["pg_options_to_table"], &[Type::TEXT_ARRAY], Type::RECORD, |_, a| {
            let split = |option: &str| {
                option.split_once('=').map_or_else(
                    || vec![option.into(), Value::Null],
                    |(name, value)| vec![name.into(), value.into()],
                )
            };
            Ok(rows(a[0].elements().iter().map(|option| split(option.as_str()))))
        }),
    ),
    records(
        &[("x", Type::ANYELEMENT), ("n", INT4)],
        stable(&["_pg_expandarray"], &[Type::ANYARRAY], Type::RECORD, |_, a| {
            Ok(rows(
                (1..).zip(a[0].elements()).map(|(number, element)| vec![element.clone(), Value::Int(number)]),
            ))
        }),
    ),
    // Enums
    lenient(typed(&["enum_first"], &[ANYENUM], ANYENUM, |s, _, c| {
        Ok(labels(s, c.args[0], &[]).first().cloned().into())
    })),
    lenient(typed(&["enum_last"], &[ANYENUM], ANYENUM, |s, _, c| Ok(labels(s, c.args[0], &[]).pop().into()))),
    lenient(typed(&["enum_range"], &[ANYENUM], Type::ANYARRAY, |s, _, c| {
        Ok(Array::new(labels(s, c.args[0], &[])).into())
    })),
    lenient(typed(&["enum_range"], &[ANYENUM, ANYENUM], Type::ANYARRAY, |s, a, c| {
        Ok(Array::new(labels(s, c.args[0], a)).into())
    })),
];

const ENCODINGS: [(i32, &str); 3] = [(0, "SQL_ASCII"), (system::UTF8_ENCODING, "UTF8"), (8, "LATIN1")];

/// Whether the argument at `position` is there, and asks for the form with fewer parentheses.
fn is_pretty(args: &[Value], position: usize) -> bool {
    args.get(position).is_some_and(|pretty| *pretty != Value::Bool(false))
}

/// SQL text for an object as the system relations list it.
fn printed(session: &Session, print: impl FnOnce() -> Result<Option<String>>) -> Result<Value> {
    let text = session.catalog.as_listed(&session.txn, print)?;
    Ok(text.map(|text| deparse::as_configured(session, text)).into())
}

fn format_type(session: &Session, args: &[Value]) -> Option<String> {
    let Value::Int(number) = args[0] else { return None };
    let typmod = (!args[1].is_null()).then(|| args[1].as_int() as i32);
    let unknown = if number == 0 { "-" } else { "???" };
    Some(system::format_type(session, oid(&args[0]), typmod).unwrap_or_else(|| unknown.into()))
}

/// A `pg_node_tree` holds an expression as the catalog stores it.
fn expression(session: &Session, args: &[Value]) -> Result<Value> {
    printed(session, || {
        let (catalog, relation) = (session.catalog.current(), oid(&args[1]));
        let table = catalog.table(relation);
        if table.is_none() && relation != 0 {
            return Ok(None);
        }
        deparse::expression(session, args[0].as_str(), table, is_pretty(args, 2)).map(Some)
    })
}

fn index_definition(session: &Session, args: &[Value]) -> Result<Value> {
    let column = args.get(1).map_or(0, Value::as_int);
    printed(session, || deparse::index_definition(session, oid(&args[0]), column, is_pretty(args, 2)))
}

fn constraint_definition(session: &Session, args: &[Value]) -> Result<Value> {
    printed(session, || deparse::constraint_definition(session, oid(&args[0]), is_pretty(args, 1)))
}

fn view_definition(session: &Session, args: &[Value]) -> Result<Value> {
    let oid = match &args[0] {
        Value::Text(name) => system::object_oid(session, REGCLASS, name.as_str())?,
        other => oid(other),
    };
    printed(session, || {
        let Some(table) = session.catalog.current().table(oid).cloned() else { return Ok(None) };
        system::view_definition(session, &table, is_pretty(args, 1))
    })
}

/// The only rules are those of views.
fn rule_definition(session: &Session, args: &[Value]) -> Result<Value> {
    let query = view_definition(session, args)?;
    let view = session.catalog.object_name(REGCLASS, oid(&args[0])).filter(|_| !query.is_null());
    let query = query.as_str();
    Ok(view
        .map(|view| format!("CREATE RULE \"_RETURN\" AS\n    ON SELECT TO {view} DO INSTEAD {query}"))
        .into())
}

/// A type is visible if its name needs no schema.
fn is_type_visible(session: &Session, oid: Oid) -> Option<bool> {
    let name = system::format_type(session, oid, None)?;
    Some(
        cohort_syntax::parse_type_name(&name).is_ok_and(|parsed| parsed.name.schema.is_none())
            || Type::from_oid(oid).is_some(),
    )
}

/// If `class` is given, the system relation of that name must be the one that lists the object.
fn description(session: &Session, target: &Value, column: usize, class: Option<&str>) -> Result<Value> {
    let catalog = session.catalog.as_listed(&session.txn, || Ok(session.catalog.current()))?;
    let is_listed = |listing| class.is_none() || catalog.get(listing).map(Object::name) == class;
    Ok(system::description(&catalog, oid(target), column).filter(|it| is_listed(it.0)).map(|it| it.1).into())
}

fn to_oid(session: &Session, args: &[Value], callee: &super::Callee) -> Result<Value> {
    match system::object_oid(session, callee.result, args[0].as_str()) {
        Err(error) if NO_SUCH_NAME.contains(&error.code) => Ok(Value::Null),
        found => found.map(Value::from),
    }
}

const NO_SUCH_NAME: [SqlState; 7] = [
    SqlState::UNDEFINED_TABLE,
    SqlState::UNDEFINED_OBJECT,
    SqlState::UNDEFINED_FUNCTION,
    SqlState::AMBIGUOUS_FUNCTION,
    SqlState::INVALID_SCHEMA_NAME,
    SqlState::INVALID_NAME,
    SqlState::FEATURE_NOT_SUPPORTED,
];

fn key_property(session: &Session, args: &[Value]) -> Option<bool> {
    let catalog = session.catalog.current();
    let order = catalog.index(oid(&args[0]))?.keys.get(usize::try_from(args[1].as_int() - 1).ok()?)?.order;
    Some(match args[2].as_str().to_ascii_lowercase().as_str() {
        "asc" => !order.descending,
        "desc" => order.descending,
        "nulls_first" => order.nulls_first,
        "nulls_last" => !order.nulls_first,
        "orderable" | "search_array" | "search_nulls" => true,
        "distance_orderable" | "returnable" => false,
        _ => return None,
    })
}

/// The values of an enum that lie between the `bounds`. NULL, or no bounds, sets no limit.
fn labels(session: &Session, ty: Type, bounds: &[Value]) -> Vec<Value> {
    let bound = |at: usize, open| bounds.get(at).filter(|it| !it.is_null()).map_or(open, Value::as_float);
    let range = bound(0, f64::NEG_INFINITY)..=bound(1, f64::INFINITY);
    let catalog = session.catalog.current();
    let orders =
        catalog.enum_type(ty.oid()).into_iter().flat_map(|it| &it.labels).map(|it| f64::from(it.order));
    orders.filter(|order| range.contains(order)).map(Value::from).collect()
}
