//! `pg_constraint`, and the constraints of a table in one form.

use std::rc::Rc;

use cohort_wire::Result;

use super::relation::Source::Catalog;
use super::relation::{Output, Relation, array, relation};
use crate::catalog::{Action, Check, ForeignKey, Index, Oid, Table, Timing};
use crate::table::bind_check;

pub(super) const RELATIONS: &[Relation] =
    &[relation(2606, "pg_constraint", Catalog(pg_constraint), PG_CONSTRAINT)];

pub(super) struct Constraint<'a> {
    pub oid: Oid,
    pub name: &'a str,
    pub table: &'a Rc<Table>,
    /// Positions in the table.
    pub columns: Vec<usize>,
    pub timing: Timing,
    pub rule: Rule<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Rule<'a> {
    NotNull,
    Check(&'a Check),
    Key(&'a Index),
    Foreign(&'a ForeignKey),
}

/// Those of the session's database, oldest first.
pub(super) fn all<'a>(out: &Output<'a>) -> Vec<Constraint<'a>> {
    let mut all = Vec::new();
    for table in out.tables().filter(|table| table.is_stored()) {
        let mut add = |oid, name, columns, timing, rule| {
            all.push(Constraint { oid, name, table, columns, timing, rule });
        };
        for (at, column) in table.live_columns() {
            if let Some(rule) = &column.not_null {
                add(rule.oid, &rule.name, vec![at], Timing::NotDeferrable, Rule::NotNull);
            }
        }
        for check in &table.checks {
            let bound = bind_check(out.session, table, &check.expression);
            let columns = bound.map(|bound| bound.columns().collect()).unwrap_or_default();
            add(check.oid, &check.name, columns, Timing::NotDeferrable, Rule::Check(check));
        }
        for index in out.catalog.indexes(table.oid) {
            if let Some(key) = index.constraint {
                add(key.oid, &index.name, index.columns().collect(), key.timing, Rule::Key(index));
            }
        }
        for key in out.catalog.foreign_keys(table.oid).iter().filter(|key| key.table == table.oid) {
            add(key.oid, &key.name, key.columns.clone(), key.timing, Rule::Foreign(key));
        }
    }
    all.sort_unstable_by_key(|constraint| constraint.oid);
    all
}

fn letter(action: Action) -> char {
    match action {
        Action::Check => 'a',
        Action::Restrict => 'r',
        Action::Cascade => 'c',
        Action::SetNull => 'n',
        Action::SetDefault => 'd',
    }
}

const PG_CONSTRAINT: &str = "oid:oid conname:name connamespace:oid contype:char condeferrable condeferred conenforced=t \
     convalidated=t:bool conrelid contypid conindid conparentid confrelid:oid confupdtype confdeltype \
     confmatchtype:char conislocal=t:bool coninhcount:int2 connoinherit conperiod:bool conkey \
     confkey:_int2 conpfeqop conppeqop conffeqop:_oid confdelsetcols:_int2 conexclop:_oid \
     conbin:pg_node_tree";

fn pg_constraint(out: &mut Output) -> Result<()> {
    let numbers = |positions: &[usize]| array(positions.iter().map(|at| at + 1));
    for it in all(out) {
        row! { out; oid: it.oid, conname: it.name, connamespace: it.table.schema,
        condeferrable: it.timing != Timing::NotDeferrable, condeferred: it.timing == Timing::InitiallyDeferred,
        conrelid: it.table.oid, confupdtype: ' ', confdeltype: ' ', confmatchtype: ' ',
        conkey: numbers(&it.columns) }
        match it.rule {
            Rule::NotNull => set! { out; contype: 'n' },
            Rule::Check(check) => {
                set! { out; contype: 'c', convalidated: check.validated, conbin: &check.expression }
            }
            Rule::Key(index) => {
                set! { out; contype: if index.is_primary() { 'p' } else { 'u' }, conindid: index.oid,
                connoinherit: true }
            }
            Rule::Foreign(key) => {
                set! { out; contype: 'f', convalidated: key.validated, conindid: key.index, confrelid: key.parent,
                confupdtype: letter(key.on_update), confdeltype: letter(key.on_delete),
                confmatchtype: if key.match_full { 'f' } else { 's' }, connoinherit: true,
                confkey: numbers(&key.referenced),
                confdelsetcols: numbers(&key.cleared).filter(|_| key.cleared != key.columns) }
            }
        }
    }
    Ok(())
}
