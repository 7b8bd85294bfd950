//! Binds a query to learn about it rather than to run it: a view's columns, and what it depends on.

use cohort_syntax::ast;
use cohort_types::Type;
use cohort_wire::Result;

use super::{Binder, Origin};
use crate::catalog::{Oid, Table};
use crate::plan::{Expr, Options, OutputColumn, Slot};
use crate::session::Session;

/// What a query mentions itself, as opposed to by way of a view.
#[derive(Default)]
pub struct Analysis {
    pub columns: Vec<OutputColumn>,
    pub relations: Vec<Oid>,
    /// Relations and attribute numbers.
    pub attributes: Vec<(Oid, i16)>,
    pub types: Vec<Type>,
    /// The indexes of the primary keys that let it read columns which it does not group by.
    pub keys: Vec<Oid>,
}

/// Locks the relations that the query reads.
pub fn analyze(session: &Session, query: &ast::Query) -> Result<Analysis> {
    let mut binder = Binder::new(session, Options::default());
    binder.analysis = Some(Box::default());
    let query = binder.query(query)?;
    let columns = binder.output_columns(query.outputs(), &query.names);
    Ok(Analysis { columns, ..*binder.analysis.unwrap_or_default() })
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Binder<'_> {
    pub(super) fn depend_on_expr(&mut self, expr: &ast::Expr, bound: &Expr) {
        if let Some(analysis) = &mut self.analysis {
            add_once(&mut analysis.types, bound.ty);
            bound.args.iter().for_each(|arg| add_once(&mut analysis.types, arg.ty));
        }
        if matches!(expr.kind, ast::ExprKind::Column(_) | ast::ExprKind::Star(_)) {
            self.depend_on_columns(bound);
        }
    }

    pub(super) fn depend_on_columns(&mut self, expr: &Expr) {
        self.read_columns(expr);
        let Some(mut analysis) = self.analysis.take() else { return };
        expr.visit(&mut |node| {
            if let Some(attribute) = self.attribute(node).filter(|&(_, number)| number > 0) {
                add_once(&mut analysis.attributes, attribute);
            }
        });
        self.analysis = Some(analysis);
    }

    /// `slot` holds a column that its table's primary key determines.
    pub(super) fn depend_on_key(&mut self, slot: Slot) {
        if let (Some(analysis), Origin::Column(Some((table, _)))) =
            (&mut self.analysis, self.slots[slot].origin)
        {
            let catalog = self.session.catalog.current();
            let primary = catalog.indexes(table).iter().filter(|index| index.is_primary());
            primary.for_each(|index| add_once(&mut analysis.keys, index.oid));
        }
    }

    /// The query has a record with all the table's columns.
    pub(super) fn depend_on_row_type(&mut self, table: &Table) {
        self.depend_on_relation(table.oid);
        if let Some(analysis) = &mut self.analysis {
            table
                .live_columns()
                .for_each(|(at, _)| add_once(&mut analysis.attributes, (table.oid, at as i16 + 1)));
        }
    }

    pub(super) fn depend_on_relation(&mut self, relation: Oid) {
        if let Some(analysis) = &mut self.analysis {
            add_once(&mut analysis.relations, relation);
        }
    }
}
