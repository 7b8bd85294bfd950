//! `LIKE other` in CREATE TABLE.

use std::rc::Rc;

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, Constraint, Ident, LikeProperty, LikeTable, SequenceOptions, SequenceValue};
use cohort_wire::{Result, error};

use super::{alter_table, column, comment, current_table, edit_table, naming, new_file, new_oid, put};
use crate::catalog::{Check, Column, Demand, Index, Oid, Rights, Table};
use crate::session::Session;

pub(super) struct Like<'a> {
    pub clause: &'a LikeTable,
    pub source: Rc<Table>,
    /// Where each of the source's columns has gone.
    positions: Vec<usize>,
}

impl<'a> Like<'a> {
    pub fn open(session: &Session, clause: &'a LikeTable) -> Result<Self> {
        let source = session.catalog.open_table(
            &session.txn,
            &clause.table,
            LockMode::AccessShare,
            Demand::AnyOf(Rights::SELECT),
        );
        let source = source.map_err(|error| error.at(clause.table.offset))?;
        Ok(Self { clause, positions: vec![0; source.columns.len()], source })
    }

    fn includes(&self, property: LikeProperty) -> bool {
        self.clause.including.contains(&property)
    }

    /// Returns the columns' NOT NULL constraints.
    pub fn append_columns(&mut self, session: &Session, table: &mut Table) -> Result<Vec<Constraint>> {
        let (catalog, mut not_null) = (session.catalog.current(), Vec::new());
        for (from, old) in self.source.live_columns() {
            let at = table.columns.len();
            self.positions[from] = at;
            let mut new =
                Column { collation: old.collation.clone(), ..Column::new(&old.name, old.ty, old.typmod) };
            let property =
                if old.generated.is_some() { LikeProperty::Generated } else { LikeProperty::Defaults };
            if self.includes(property) && old.identity.is_none() {
                new = Column {
                    not_null: None,
                    missing: None,
                    statistics: None,
                    acl: Vec::new(),
                    ..old.clone()
                };
            }
            column::push(session, table, new)?;
            if let Some(identity) = old.identity.filter(|_| self.includes(LikeProperty::Identity))
                && let Some(sequence) = catalog.sequence(identity.sequence)
            {
                let options = Box::new(SequenceOptions {
                    increment: Some(sequence.increment),
                    min: Some(SequenceValue::Given(sequence.min)),
                    max: Some(SequenceValue::Given(sequence.max)),
                    start: Some(sequence.start),
                    cache: Some(sequence.cache),
                    cycle: Some(sequence.cycle),
                    ..SequenceOptions::default()
                });
                column::make_identity(
                    session,
                    table,
                    at,
                    &ast::Identity { always: identity.always, options },
                )?;
            }
            // A system relation's columns are NOT NULL without a constraint to copy.
            if let Some(rule) = old.not_null.as_ref().filter(|_| !self.source.is_system()) {
                not_null.push(Constraint {
                    name: Some(Ident { name: rule.name.clone(), offset: 0 }),
                    ..column::not_null(&old.name)
                });
            }
        }
        Ok(not_null)
    }

    /// Copies what belongs to the table as a whole, once that is in the catalog.
    pub fn finish(&self, session: &Session, table: Oid) -> Result<()> {
        let catalog = session.catalog.current();
        let copy_comment = |from: (Oid, usize), to: (Oid, usize)| {
            let text = catalog.comment(from.0, from.1).filter(|_| self.includes(LikeProperty::Comments));
            comment::set(session, to.0, to.1, text)
        };
        for (from, _) in self.source.live_columns() {
            copy_comment((self.source.oid, from + 1), (table, self.positions[from] + 1))?;
        }
        for check in self.source.checks.iter().filter(|_| self.includes(LikeProperty::Constraints)) {
            let (oid, own) = (new_oid(session)?, current_table(session, table)?);
            if alter_table::constraint_oid(session, &own, &check.name).is_ok() {
                return Err(error!(
                    DUPLICATE_OBJECT,
                    "constraint \"{}\" for relation \"{}\" already exists", check.name, own.name
                ));
            }
            edit_table(session, table, |table| {
                table.checks.push(Check { oid, validated: true, ..check.clone() });
            })?;
            copy_comment((check.oid, 0), (oid, 0))?;
        }
        for index in catalog.indexes(self.source.oid).iter().filter(|_| self.includes(LikeProperty::Indexes))
        {
            copy_comment(
                (index.oid, 0),
                (self.copy_index(session, &*current_table(session, table)?, index)?, 0),
            )?;
        }
        Ok(())
    }

    fn copy_index(&self, session: &Session, table: &Table, old: &Index) -> Result<Oid> {
        if old.is_primary()
            && session.catalog.current().indexes(table.oid).iter().any(|other| other.is_primary())
        {
            return Err(error!(
                INVALID_TABLE_DEFINITION,
                "multiple primary keys for table \"{}\" are not allowed", table.name
            ));
        }
        let (oid, file) = (new_oid(session)?, new_file(session, table)?);
        let mut index = Index {
            oid,
            file,
            schema: table.schema,
            table: table.oid,
            valid_from: 0,
            invalid: false,
            ..old.clone()
        };
        let plain = index.keys.iter_mut().filter(|key| key.expression.is_none()).map(|key| &mut key.column);
        for column in plain.chain(&mut index.include).chain(&mut index.inputs) {
            *column = self.positions[*column];
        }
        if let Some(constraint) = &mut index.constraint {
            constraint.oid = new_oid(session)?;
        }
        let columns = index.keys.iter().map(|key| key.column).chain(index.include.iter().copied());
        let names = columns.map(|at| table.columns.get(at).map_or("expr", |column| &column.name)).collect();
        let (names, label) = match index.constraint {
            Some(constraint) if constraint.primary => (Vec::new(), "pkey"),
            Some(_) => (names, "key"),
            None => (names, "idx"),
        };
        index.name = naming::generate(&table.name, &names, label, |name| {
            naming::try_claim(session, table.schema, name)
        })?;
        put(session, index).map(|()| oid)
    }
}
