//! Records: row constructors, whole rows, and their fields.
//!
//! Every record has the one type `record`. Where its fields are known, the typmod of its expression is a
//! position in [`Binder::shapes`], and so travels through subqueries and CASE as any typmod does.

use std::rc::Rc;

use cohort_syntax::ast;
use cohort_types::{Kind, NO_TYPMOD, Type};
use cohort_wire::{Result, error};

use super::scope::Range;
use super::{Binder, Origin, Query, Source, Subquery};
use crate::plan::{Expr, Op, RowType};

/// The name, type and typmod of each field.
pub(super) type Shape = Vec<(String, Type, i32)>;

impl Binder<'_> {
    /// The typmod of the records that have these fields.
    pub(super) fn shape_typmod(&mut self, shape: Shape) -> i32 {
        let known = self.shapes.iter().position(|known| *known == shape);
        known.unwrap_or_else(|| {
            self.shapes.push(shape);
            self.shapes.len() - 1
        }) as i32
    }

    pub(super) fn row(&mut self, fields: &[ast::Expr], offset: u32) -> Result<Expr> {
        let fields = self.expanded(fields)?;
        let shape = (1..).zip(&fields).map(|(number, field)| (format!("f{number}"), field.ty, field.typmod));
        let typmod = self.shape_typmod(shape.collect());
        Ok(Expr::row(fields, offset).with_typmod(typmod))
    }

    /// A record whose value knows the names of its fields.
    pub(super) fn named_row(&mut self, fields: Vec<(String, Expr)>, offset: u32) -> Expr {
        let shape = fields.iter().map(|(name, field)| (name.clone(), field.ty, field.typmod));
        let typmod = self.shape_typmod(shape.collect());
        let names = Some(fields.iter().map(|(name, _)| name.as_str().into()).collect());
        let row = RowType { names, types: fields.iter().map(|(_, field)| field.ty).collect() };
        let fields = fields.into_iter().map(|(_, field)| field).collect();
        Expr::new(Op::Row(Rc::new(row)), fields, Type::RECORD, offset).with_typmod(typmod)
    }

    /// All the columns of a range as one value.
    pub(super) fn whole_row(&mut self, name: &[String], offset: u32) -> Result<Expr> {
        let range = self.witnessed_range(name, offset)?;
        let mut columns: Vec<_> = range.expand(offset).collect();
        if range.is_scalar {
            return Ok(columns.remove(0).1);
        }
        Ok(range.if_present(self.named_row(columns, offset)))
    }

    /// A subquery or the like gets a witness only once its whole row is read, since that hinders planning.
    fn witnessed_range(&mut self, name: &[String], offset: u32) -> Result<Range> {
        let range = self.range(name, offset)?;
        let is_wanting = range.nullable
            && range.witness.is_none()
            && range.is_derived
            && !range.is_scalar
            && !range.columns.is_empty();
        let place = self.scopes.iter().enumerate().find_map(|(level, scope)| {
            Some((level, scope.ranges.iter().position(|own| std::ptr::eq(own, range))?))
        });
        let Some((level, at)) = place.filter(|_| is_wanting) else {
            return Ok(range.clone());
        };
        let slot = self.new_slot(Origin::Column(None), level + 1);
        let scope = &mut self.scopes[level];
        scope.unwitnessed.push(at);
        scope.ranges[at].witness = Some(slot);
        Ok(scope.ranges[at].clone())
    }

    /// Puts a subquery that fills the witness around each source of the current query that needs one.
    pub(super) fn fill_witnesses(&mut self, query: &mut Query) {
        let scope = self.scope();
        for range in scope.unwitnessed.iter().map(|&at| &scope.ranges[at]) {
            let mut targets: Vec<_> = range.columns.iter().map(|(_, column)| column.clone()).collect();
            let slots: Vec<_> = targets.iter().filter_map(Expr::as_slot).chain(range.witness).collect();
            targets.push(Expr::constant(0, Type::TID, 0));
            let mut sources: Vec<_> = query.from.iter_mut().collect();
            while let Some(source) = sources.pop() {
                match source {
                    Source::Join(join) => sources.extend([&mut join.left, &mut join.right]),
                    source if source.slots().contains(slots[0]) => {
                        let inner =
                            std::mem::replace(source, Source::Values { slots: Vec::new(), rows: Vec::new() });
                        let names = vec![String::new(); targets.len()];
                        let query = Query { from: vec![inner], targets, names, ..Query::default() };
                        *source = Source::Subquery(Box::new(Subquery { query, name: None, slots }));
                        break;
                    }
                    _ => {}
                }
            }
        }
    }

    /// The fields of a record, if they are known.
    pub(super) fn known_fields(&self, record: &Expr) -> Option<Vec<(String, Expr)>> {
        let shape = self.shapes.get(usize::try_from(record.typmod).ok()?)?;
        let field = |(at, (name, ty, typmod)): (usize, &(String, Type, i32))| {
            let field = match record.op {
                Op::Row(_) => record.args[at].clone(),
                _ => record.clone().wrap(Op::Field(at), *ty).with_typmod(*typmod),
            };
            (name.clone(), field)
        };
        (record.ty == Type::RECORD).then(|| shape.iter().enumerate().map(field).collect())
    }

    /// `(base).*`
    pub(super) fn all_fields(&mut self, base: &ast::Expr) -> Result<Vec<(String, Expr)>> {
        let record = self.expr(base)?;
        if record.ty != Type::RECORD {
            return Err(error!(WRONG_OBJECT_TYPE, "type {} is not composite", record.ty));
        }
        self.known_fields(&record)
            .ok_or_else(|| error!(WRONG_OBJECT_TYPE, "record type has not been registered"))
    }

    /// `(base).name`
    pub(super) fn field(&mut self, base: &ast::Expr, name: Option<&str>, offset: u32) -> Result<Expr> {
        let Some(name) = name else {
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "row expansion via \"*\" is not supported here").at(offset)
            );
        };
        let record = self.expr(base)?;
        let ty = record.ty;
        if ty != Type::RECORD {
            let message =
                format!("column notation .{name} applied to type {ty}, which is not a composite type");
            return Err(error!(WRONG_OBJECT_TYPE, "{message}").at(record.start()));
        }
        let field = self.known_fields(&record).into_iter().flatten().find(|(field, _)| field == name);
        let missing = || error!(UNDEFINED_COLUMN, "could not identify column \"{name}\" in record data type");
        field.map(|(_, field)| field).ok_or_else(|| missing().at(base.offset))
    }
}

/// The typmod for a call that passes on records, as `array_agg` and `unnest` do, if those are all alike.
pub(super) fn shared_shape(args: &[Expr], result: Type) -> i32 {
    let typmods = args.iter().filter(|arg| arg.ty.kind() == Kind::Record).map(|arg| arg.typmod);
    let shared = typmods.reduce(|a, b| if a == b { a } else { NO_TYPMOD });
    shared.filter(|_| result.kind() == Kind::Record).unwrap_or(NO_TYPMOD)
}
