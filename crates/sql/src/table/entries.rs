//! From a row to its entry in one index.

use std::rc::Rc;

use cohort_storage::MAX_KEY;
use cohort_syntax::{parse_expr, quote_ident};
use cohort_types::{Value, key};
use cohort_wire::{Error, Result, error};

use super::violation::{describe_key, with_table};
use crate::bind::Clause;
use crate::catalog::{Index, Table};
use crate::plan::RowExpr;
use crate::session::Session;

/// An index with its expressions bound. Rows are given by column position, and need only have
/// [`Index::columns`].
pub struct KeyMaker {
    pub index: Rc<Index>,
    expressions: Box<[Option<RowExpr>]>,
    predicate: Option<RowExpr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    /// The row does not meet the predicate.
    None,
    /// Other rows may have the key. In most unique indexes, that goes for one with a NULL in it.
    Shared,
    Unique,
}

impl KeyMaker {
    pub fn new(session: &Session, table: &Rc<Table>, index: &Rc<Index>) -> Result<Self> {
        let value = |text| RowExpr::value(session, table, &parse_expr(text)?, Clause::IndexExpression);
        let check = |text| RowExpr::value(session, table, &parse_expr(text)?, Clause::IndexPredicate);
        let expressions = index.keys.iter().map(|key| key.expression.as_deref().map(value).transpose());
        Ok(Self {
            index: Rc::clone(index),
            expressions: expressions.collect::<Result<_>>().map_err(Error::without_offset)?,
            predicate: index.predicate.as_deref().map(check).transpose().map_err(Error::without_offset)?,
        })
    }

    /// Replaces `out` with the row's key.
    #[inline]
    pub fn encode(
        &self,
        session: &Session,
        table: &Table,
        row: &[Value],
        out: &mut Vec<u8>,
    ) -> Result<Entry> {
        if let Some(predicate) = &self.predicate
            && predicate.eval(session, row)? != Value::Bool(true)
        {
            return Ok(Entry::None);
        }
        out.clear();
        let (index, mut has_null) = (&*self.index, false);
        for (part, expression) in index.keys.iter().zip(&self.expressions) {
            let value = match expression {
                None => &row[part.column],
                Some(expression) => &expression.eval(session, row)?,
            };
            has_null |= value.is_null();
            key::append(out, part.ty, value, part.order);
        }
        if out.len() > MAX_KEY {
            let (size, name) = (out.len(), &index.name);
            let error = error!(
                PROGRAM_LIMIT_EXCEEDED,
                "index row size {size} exceeds btree maximum {MAX_KEY} for index \"{name}\""
            )
            .with_hint("Values larger than 1/3 of a buffer page cannot be indexed.");
            return Err(with_table(error, session, table).with_constraint(name));
        }
        let is_unique =
            (index.unique || index.constraint.is_some()) && (index.nulls_not_distinct || !has_null);
        Ok(if is_unique { Entry::Unique } else { Entry::Shared })
    }

    /// `(a, lower(b))=(1, x)`
    pub fn describe(&self, session: &Session, table: &Rc<Table>, row: &[Value]) -> Result<String> {
        let parts = self.index.keys.iter().zip(&self.expressions).map(|(part, expression)| {
            Ok(match expression {
                Some(bound) => (
                    crate::deparse::index_key(
                        session,
                        part.expression.as_deref().unwrap_or_default(),
                        table,
                        true,
                    )?,
                    part.ty,
                    bound.eval(session, row)?,
                ),
                None => {
                    (quote_ident(&table.columns[part.column].name).into(), part.ty, row[part.column].clone())
                }
            })
        });
        describe_key(session, parts.collect::<Result<Vec<_>>>()?)
    }
}
