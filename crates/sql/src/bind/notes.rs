//! What binding found out about each node of a syntax tree, for printing that tree with its types.
//!
//! Nodes are known by their addresses, so notes are good for as long as the tree stays where it is.

use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

use cohort_syntax::ast::{self, FromItem};
use cohort_types::Type;
use cohort_wire::{Error, Result};

use super::scope::Range;
use super::{Binder, Clause, Query};
use crate::catalog::{Object, Table};
use crate::plan::{Expr, Options};
use crate::session::Session;

#[derive(Default)]
pub struct Notes {
    /// The type and typmod of each expression, before any cast that its context applies.
    pub exprs: HashMap<*const ast::Expr, (Type, i32)>,
    /// The types that each call takes its arguments as.
    pub calls: HashMap<*const ast::Call, Vec<Type>>,
    pub sources: HashMap<*const FromItem, SourceNote>,
    /// The output columns of each query.
    pub queries: HashMap<*const ast::Query, Vec<(String, Type)>>,
    /// The columns that each `(record).*` stands for.
    pub fields: HashMap<*const ast::Expr, Vec<(String, Type)>>,
}

pub struct SourceNote {
    /// The table or view, if the item names one.
    pub table: Option<Rc<Table>>,
    pub columns: Vec<(String, Type)>,
}

impl Notes {
    pub fn of_query(session: &Session, query: &ast::Query) -> Result<Self> {
        Self::take(session, |binder| binder.query(query).map(drop))
    }

    /// `expr` may read the columns of `table`.
    pub fn of_expr(session: &Session, expr: &ast::Expr, table: Option<&Rc<Table>>) -> Result<Self> {
        Self::take(session, |binder| match table {
            Some(table) => binder.row_expr(table, expr, Clause::Transform).map(drop),
            None => {
                binder.scoped(|binder| binder.within(Clause::Default, |binder| binder.expr(expr))).map(drop)
            }
        })
    }

    fn take(session: &Session, bind: impl FnOnce(&mut Binder<'_>) -> Result<()>) -> Result<Self> {
        let mut binder = Binder::new(session, Options::default());
        binder.notes = Some(Box::default());
        bind(&mut binder).map_err(Error::without_offset)?;
        Ok(*binder.notes.unwrap_or_default())
    }
}

impl Binder<'_> {
    pub(super) fn note_expr(&mut self, node: &ast::Expr, bound: &Expr) {
        if let Some(notes) = &mut self.notes {
            notes.exprs.insert(ptr::from_ref(node), (bound.ty, bound.typmod));
        }
    }

    pub(super) fn note_call(&mut self, node: &ast::Call, types: &[Type]) {
        if let Some(notes) = &mut self.notes {
            notes.calls.insert(ptr::from_ref(node), types.to_vec());
        }
    }

    pub(super) fn note_query(&mut self, node: &ast::Query, bound: &Query) {
        if let Some(notes) = &mut self.notes {
            notes.queries.insert(
                ptr::from_ref(node),
                bound.names.iter().cloned().zip(bound.targets.iter().map(|output| output.ty)).collect(),
            );
        }
    }

    pub(super) fn note_fields(&mut self, node: &ast::Expr, fields: &[(String, Expr)]) {
        if let Some(notes) = &mut self.notes {
            notes.fields.insert(ptr::from_ref(node), named_types(fields));
        }
    }

    pub(super) fn note_source(&mut self, node: &FromItem, range: &Range) -> Result<()> {
        let Some(notes) = &mut self.notes else { return Ok(()) };
        let catalog = self.session.catalog.current();
        let relation = match node {
            FromItem::Table { name, .. } if !range.is_cte => {
                self.session.catalog.find_relation(&catalog, name)?
            }
            _ => None,
        };
        let table = relation.and_then(|relation| match relation {
            Object::Sequence(it) => Some(crate::catalog::sequence_as_table(it).into()),
            _ => catalog.table(relation.oid()).cloned(),
        });
        let columns = named_types(&range.columns);
        notes.sources.insert(ptr::from_ref(node), SourceNote { table, columns });
        Ok(())
    }
}

fn named_types(columns: &[(String, Expr)]) -> Vec<(String, Type)> {
    columns.iter().map(|(name, column)| (name.clone(), column.ty)).collect()
}
