//! The views of `information_schema`. Their columns have the base types of the standard's domains.

use std::rc::Rc;

use cohort_types::{Kind, Type};
use cohort_wire::Result;

use super::constraints::{self, Constraint, Rule};
use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation};
use super::views::listed_definition;
use super::{is_view, role_name, types};
use crate::bind::writable_columns;
use crate::catalog::{Column, Object, Rights, Sequence, Table, TableKind, Timing};
use crate::deparse;

pub(super) const RELATIONS: &[Relation] = &[
    relation(13_001, "schemata", Catalog(schemata), SCHEMATA),
    relation(13_002, "tables", Catalog(tables), TABLES),
    relation(13_003, "views", Catalog(views), VIEWS),
    relation(13_004, "columns", Catalog(columns), COLUMNS),
    relation(13_005, "sequences", Catalog(sequences), SEQUENCES),
    relation(13_006, "table_constraints", Catalog(table_constraints), TABLE_CONSTRAINTS),
    relation(13_007, "key_column_usage", Catalog(key_column_usage), KEY_COLUMN_USAGE),
    relation(13_008, "constraint_column_usage", Catalog(constraint_column_usage), CONSTRAINT_COLUMN_USAGE),
    relation(13_009, "referential_constraints", Catalog(referential_constraints), REFERENTIAL_CONSTRAINTS),
    relation(13_010, "check_constraints", Catalog(check_constraints), CHECK_CONSTRAINTS),
    relation(13_011, "view_table_usage", Catalog(view_table_usage), VIEW_TABLE_USAGE),
];

pub(super) fn yes_or_no(yes: bool) -> &'static str {
    if yes { "YES" } else { "NO" }
}

fn visible_tables<'a>(out: &Output<'a>) -> impl Iterator<Item = &'a Rc<Table>> + use<'a> {
    let (session, actor) = (out.session, out.actor());
    out.tables().filter(move |table| {
        !session.catalog.is_others(table.kind, table.schema) && actor.has_business_with(table.oid)
    })
}

fn owns(out: &Output, table: &Table) -> bool {
    out.session.has_privileges_of(table.owner)
}

/// Whether the role owns the table, or has any privilege on the column.
fn sees_column(out: &Output, table: &Rc<Table>, at: usize) -> bool {
    owns(out, table) || out.actor().has_on_columns(&Object::Table(Rc::clone(table)), Rights::OF_COLUMNS, [at])
}

/// `None` if its rows cannot be changed, and otherwise whether each column can be.
fn writable(out: &Output, table: &Table) -> Result<Option<Vec<bool>>> {
    if table.is_view() {
        return writable_columns(out.session, table);
    }
    Ok(table.is_stored().then(|| vec![true; table.columns.len()]))
}

fn is_insertable(out: &Output, table: &Table) -> Result<&'static str> {
    Ok(yes_or_no(table.is_stored() || writable(out, table)?.is_some_and(|columns| columns.contains(&true))))
}

pub(super) fn set_table(out: &mut Output, table: &Table) {
    set! { out; table_catalog: out.session.database(), table_schema: out.name(table.schema), table_name: &table.name }
}

const SCHEMATA: &str = "catalog_name schema_name schema_owner default_character_set_catalog default_character_set_schema \
     default_character_set_name:name sql_path:varchar";

fn schemata(out: &mut Output) -> Result<()> {
    let actor = out.actor();
    let is_listed =
        |oid, owner| actor.has_privileges_of(owner) || actor.may(oid, Rights::USAGE | Rights::CREATE);
    for schema in out.catalog.schemas(out.session.database_oid()).filter(|it| is_listed(it.oid, it.owner)) {
        row! { out; catalog_name: out.session.database(), schema_name: &schema.name,
        schema_owner: role_name(out.catalog, schema.owner) }
    }
    Ok(())
}

const TABLES: &str = "table_catalog table_schema table_name:name table_type:varchar self_referencing_column_name:name \
     reference_generation:varchar user_defined_type_catalog user_defined_type_schema \
     user_defined_type_name:name is_insertable_into is_typed=NO commit_action:varchar";

fn tables(out: &mut Output) -> Result<()> {
    for table in visible_tables(out) {
        let kind = match table.kind {
            TableKind::Temporary => "LOCAL TEMPORARY",
            _ if is_view(table) => "VIEW",
            _ => "BASE TABLE",
        };
        row! { out; table_type: kind, is_insertable_into: is_insertable(out, table)? }
        set_table(out, table);
    }
    Ok(())
}

const VIEWS: &str = "table_catalog table_schema table_name:name view_definition check_option=NONE is_updatable \
     is_insertable_into is_trigger_updatable=NO is_trigger_deletable=NO \
     is_trigger_insertable_into=NO:varchar";

fn views(out: &mut Output) -> Result<()> {
    for table in visible_tables(out).filter(|table| is_view(table)) {
        let takes_values = is_insertable(out, table)?;
        row! { out; view_definition: listed_definition(out.session, table)?.filter(|_| owns(out, table)), is_updatable: takes_values,
        is_insertable_into: takes_values }
        set_table(out, table);
    }
    Ok(())
}

const VIEW_TABLE_USAGE: &str =
    "view_catalog view_schema view_name table_catalog table_schema table_name:name";

fn view_table_usage(out: &mut Output) -> Result<()> {
    let catalog = out.catalog;
    for view in visible_tables(out) {
        for table in view.view.iter().flat_map(|it| &it.relations).filter_map(|used| catalog.table(used.oid))
        {
            if !owns(out, table) {
                continue;
            }
            row! { out; view_catalog: out.session.database(), view_schema: out.name(view.schema),
            view_name: &view.name }
            set_table(out, table);
        }
    }
    Ok(())
}

const COLUMNS: &str = "table_catalog table_schema table_name column_name:name ordinal_position:int4 column_default \
     is_nullable data_type:varchar character_maximum_length character_octet_length numeric_precision \
     numeric_precision_radix numeric_scale datetime_precision:int4 interval_type:varchar \
     interval_precision:int4 character_set_catalog character_set_schema character_set_name \
     collation_catalog collation_schema collation_name domain_catalog domain_schema domain_name \
     udt_catalog udt_schema=pg_catalog udt_name scope_catalog scope_schema scope_name:name \
     maximum_cardinality:int4 dtd_identifier:name is_self_referencing=NO is_identity=NO \
     identity_generation identity_start identity_increment identity_maximum identity_minimum \
     identity_cycle=NO is_generated=NEVER generation_expression is_updatable:varchar";

fn columns(out: &mut Output) -> Result<()> {
    let session = out.session;
    for table in visible_tables(out) {
        let writable = writable(out, table)?.unwrap_or_default();
        for (at, column) in table.live_columns() {
            if !sees_column(out, table, at) {
                continue;
            }
            row! { out; column_name: &column.name, ordinal_position: at + 1,
            is_nullable: yes_or_no(column.not_null.is_none()), udt_catalog: session.database(),
            dtd_identifier: (at + 1).to_string(), is_updatable: yes_or_no(writable.get(at) == Some(&true)) }
            set_table(out, table);
            set_type(out, column);
            let show = |text| deparse::expression(session, text, Some(table), false);
            if let Some(identity) = column.identity {
                set! { out; is_identity: "YES",
                identity_generation: if identity.always { "ALWAYS" } else { "BY DEFAULT" } }
                if let Some(it) = out.catalog.sequence(identity.sequence) {
                    set! { out; identity_start: it.start.to_string(), identity_increment: it.increment.to_string(),
                    identity_maximum: it.max.to_string(), identity_minimum: it.min.to_string(),
                    identity_cycle: yes_or_no(it.cycle) }
                }
            } else if let Some(generated) = &column.generated {
                set! { out; is_generated: "ALWAYS", generation_expression: show(&generated.expression)? }
            } else if let Some(default) = &column.default {
                set! { out; column_default: show(default)? }
            }
        }
    }
    Ok(())
}

fn set_type(out: &mut Output, column: &Column) {
    let ty = column.ty;
    set! { out; data_type: if ty.is_array() { "ARRAY".into() } else { ty.to_string() }, udt_name: ty.name() }
    if let Some(definition) = out.catalog.enum_type(ty.oid()) {
        set! { out; data_type: if ty.is_array() { "ARRAY" } else { "USER-DEFINED" },
        udt_schema: out.name(definition.schema), udt_name: types::enum_name(definition, ty) }
    }
    if let Some(name) = &column.collation {
        set! { out; collation_catalog: out.session.database(), collation_schema: "pg_catalog", collation_name: name }
    }
    // The modifiers, as in `numeric(10,2)` or `interval day to second(3)`.
    let declared = ty.format(column.typmod);
    let (words, numbers) = declared.split_once('(').unwrap_or((&declared, ""));
    let mut numbers = numbers.split([',', ')']).map_while(|number| number.parse::<i32>().ok());
    let first = numbers.next();
    match ty.kind() {
        _ if ty.is_array() => {}
        Kind::Text | Kind::Varchar | Kind::Bpchar => {
            set! { out; character_maximum_length: first, character_octet_length: first.map_or(1 << 30, |it| it * 4) }
        }
        Kind::Int2 | Kind::Int4 | Kind::Int8 => set_integer(out, ty),
        Kind::Float4 => set! { out; numeric_precision: f32::MANTISSA_DIGITS, numeric_precision_radix: 2 },
        Kind::Float8 => set! { out; numeric_precision: f64::MANTISSA_DIGITS, numeric_precision_radix: 2 },
        Kind::Numeric => {
            set! { out; numeric_precision: first, numeric_precision_radix: 10, numeric_scale: numbers.next() }
        }
        Kind::Date => set! { out; datetime_precision: 0 },
        Kind::Time | Kind::Timetz | Kind::Timestamp | Kind::Timestamptz | Kind::Interval => {
            let fields = declared.strip_prefix("interval ").filter(|_| words != "interval");
            set! { out; datetime_precision: first.unwrap_or(6), interval_type: fields.map(str::to_uppercase) }
        }
        _ => {}
    }
}

fn set_integer(out: &mut Output, ty: Type) {
    set! { out; numeric_precision: ty.length() * 8, numeric_precision_radix: 2, numeric_scale: 0 }
}

const SEQUENCES: &str = "sequence_catalog sequence_schema sequence_name:name data_type:varchar numeric_precision \
     numeric_precision_radix numeric_scale:int4 start_value minimum_value maximum_value increment \
     cycle_option:varchar";

fn sequences(out: &mut Output) -> Result<()> {
    let (session, actor) = (out.session, out.actor());
    let is_listed = |it: &Sequence| {
        !it.identity && !session.catalog.is_others(it.kind, it.schema) && actor.has_business_with(it.oid)
    };
    for it in out.sequences().filter(|it| is_listed(it)) {
        row! { out; sequence_catalog: session.database(), sequence_schema: out.name(it.schema),
        sequence_name: &it.name, data_type: it.ty.to_string(), start_value: it.start.to_string(),
        minimum_value: it.min.to_string(), maximum_value: it.max.to_string(),
        increment: it.increment.to_string(), cycle_option: yes_or_no(it.cycle) }
        set_integer(out, it.ty);
    }
    Ok(())
}

fn visible_constraints<'a>(out: &Output<'a>) -> impl Iterator<Item = Constraint<'a>> + use<'a> {
    let session = out.session;
    constraints::all(out).into_iter().filter(|it| !session.catalog.is_others(it.table.kind, it.table.schema))
}

/// Those of the tables that the role can do more with than read.
fn changeable_constraints<'a>(out: &Output<'a>) -> impl Iterator<Item = Constraint<'a>> + use<'a> {
    let (actor, catalog) = (out.actor(), out.catalog);
    visible_constraints(out).filter(move |it| {
        let on_columns = |table| actor.has_on_columns(table, Rights::OF_COLUMNS - Rights::SELECT, []);
        actor.has_privileges_of(it.table.owner)
            || actor.may(it.table.oid, Rights::of("dDt"))
            || catalog.get(it.table.oid).is_some_and(on_columns)
    })
}

fn constraint_row(out: &mut Output, constraint: &Constraint) {
    row! { out; constraint_catalog: out.session.database(), constraint_schema: out.name(constraint.table.schema),
    constraint_name: constraint.name }
}

const TABLE_CONSTRAINTS: &str = "constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name:name \
     constraint_type is_deferrable initially_deferred enforced=YES nulls_distinct:varchar";

fn table_constraints(out: &mut Output) -> Result<()> {
    for it in changeable_constraints(out) {
        let (kind, nulls_distinct) = match it.rule {
            Rule::NotNull | Rule::Check(_) => ("CHECK", None),
            Rule::Key(index) if index.is_primary() => ("PRIMARY KEY", None),
            Rule::Key(index) => ("UNIQUE", Some(!index.nulls_not_distinct)),
            Rule::Foreign(_) => ("FOREIGN KEY", None),
        };
        constraint_row(out, &it);
        set_table(out, it.table);
        set! { out; constraint_type: kind, is_deferrable: yes_or_no(it.timing != Timing::NotDeferrable),
        initially_deferred: yes_or_no(it.timing == Timing::InitiallyDeferred),
        nulls_distinct: nulls_distinct.map(yes_or_no) }
    }
    Ok(())
}

const KEY_COLUMN_USAGE: &str = "constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name \
     column_name:name ordinal_position position_in_unique_constraint:int4";

fn key_column_usage(out: &mut Output) -> Result<()> {
    for it in visible_constraints(out).filter(|it| matches!(it.rule, Rule::Key(_) | Rule::Foreign(_))) {
        for (position, &column) in it.columns.iter().enumerate() {
            if !sees_column(out, it.table, column) {
                continue;
            }
            constraint_row(out, &it);
            set_table(out, it.table);
            set! { out; column_name: &it.table.columns[column].name, ordinal_position: position + 1 }
            if let Rule::Foreign(key) = it.rule {
                let index = out.catalog.index(key.index);
                let place =
                    index.and_then(|index| index.columns().position(|at| at == key.referenced[position]));
                set! { out; position_in_unique_constraint: place.map(|place| place + 1) }
            }
        }
    }
    Ok(())
}

const CONSTRAINT_COLUMN_USAGE: &str = "table_catalog table_schema table_name column_name constraint_catalog constraint_schema \
     constraint_name:name";

/// For a foreign key, these are the columns that it refers to.
fn constraint_column_usage(out: &mut Output) -> Result<()> {
    for it in visible_constraints(out) {
        let (table, columns) = match it.rule {
            Rule::Foreign(key) => (out.catalog.table(key.parent).unwrap_or(it.table), &key.referenced),
            _ => (it.table, &it.columns),
        };
        let is_listed = owns(out, table);
        for column in columns.iter().filter_map(|&at| table.columns.get(at)).filter(|_| is_listed) {
            constraint_row(out, &it);
            set_table(out, table);
            set! { out; column_name: &column.name }
        }
    }
    Ok(())
}

const REFERENTIAL_CONSTRAINTS: &str = "constraint_catalog constraint_schema constraint_name unique_constraint_catalog \
     unique_constraint_schema unique_constraint_name:name match_option update_rule delete_rule:varchar";

fn referential_constraints(out: &mut Output) -> Result<()> {
    for it in changeable_constraints(out) {
        let Rule::Foreign(key) = it.rule else { continue };
        constraint_row(out, &it);
        set! { out; match_option: if key.match_full { "FULL" } else { "NONE" },
        update_rule: key.on_update.keywords(), delete_rule: key.on_delete.keywords() }
        if let Some(index) = out.catalog.index(key.index).filter(|index| index.constraint.is_some()) {
            set! { out; unique_constraint_catalog: out.session.database(),
            unique_constraint_schema: out.name(index.schema), unique_constraint_name: &index.name }
        }
    }
    Ok(())
}

const CHECK_CONSTRAINTS: &str =
    "constraint_catalog constraint_schema constraint_name:name check_clause:varchar";

fn check_constraints(out: &mut Output) -> Result<()> {
    for it in visible_constraints(out) {
        let clause = match it.rule {
            _ if !owns(out, it.table) => continue,
            Rule::Check(check) => deparse::expression(out.session, &check.expression, Some(it.table), false)?,
            Rule::NotNull => format!("{} IS NOT NULL", it.table.columns[it.columns[0]].name),
            _ => continue,
        };
        constraint_row(out, &it);
        set! { out; check_clause: clause }
    }
    Ok(())
}
