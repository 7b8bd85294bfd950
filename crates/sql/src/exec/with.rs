//! WITH queries.

use std::rc::Rc;

use cohort_wire::Result;

use super::spill::lookup::KeySet;
use super::{Consumer, Executor, Flow, Spool, finished};
use crate::plan::{Recursion, Stored};
use crate::session::Session;

impl<'a> Executor<'a> {
    pub(super) fn stored(&mut self, stored: &Stored, out: &mut Consumer<'_, 'a>) -> Flow {
        let rows = if let Some(Some(rows)) = self.stored.get(stored.subplan) {
            Rc::clone(rows)
        } else {
            let shared: Vec<_> = stored.shared.iter().map(|&slot| self.frame[slot].clone()).collect();
            let rows = self.store(stored.subplan)?;
            self.restore(&stored.shared, &shared);
            rows
        };
        (0..rows.len()).try_for_each(|number| {
            self.tick()?;
            rows.read(number, |row| self.restore(&stored.slots, row))?;
            out(self)
        })
    }

    /// Runs a subplan to its end, and keeps its rows.
    fn store(&mut self, id: usize) -> Result<Rc<Spool<&'a Session>>> {
        let subplan = &self.subplans[id];
        let mut rows = Spool::new(self.session, subplan.outputs.len());
        // The reader may be in the middle of an UPDATE of its own.
        let target = std::mem::take(self.target);
        finished(self.run(&subplan.node, &mut |executor| {
            executor.with_values(&subplan.outputs, |row| rows.push(row))?;
            Ok(())
        }))?;
        *self.target = target;
        Ok(Rc::clone(self.stored_rows(id).insert(Rc::new(rows))))
    }

    pub(super) fn stored_rows(&mut self, subplan: usize) -> &mut Option<Rc<Spool<&'a Session>>> {
        self.stored.resize(self.subplans.len(), None);
        &mut self.stored[subplan]
    }

    /// Runs those of the subplans that nothing has read, last first as PostgreSQL does.
    pub(super) fn finish_writers(&mut self, writers: &[usize]) -> Result<()> {
        for &id in writers.iter().rev() {
            if self.stored_rows(id).is_none() {
                let subplan = &self.subplans[id];
                finished(self.run(&subplan.node, &mut |executor| {
                    Ok(executor.with_values(&subplan.outputs, |_| Ok(()))?)
                }))?;
            }
        }
        Ok(())
    }

    pub(super) fn recursion(&mut self, recursion: &Recursion, out: &mut Consumer<'_, 'a>) -> Flow {
        let Recursion { first, step, columns, all, working_table } = recursion;
        let mut seen = KeySet::new(self.session, columns.iter().map(|column| column.ty).collect());
        let mut term = first;
        loop {
            let mut rows = Spool::new(self.session, columns.len());
            self.run(term, &mut |executor| {
                let is_new = executor.with_values(columns, |row| {
                    let is_new = *all || seen.insert(row)?;
                    if is_new {
                        rows.push(row)?;
                    }
                    Ok(is_new)
                })?;
                if is_new { out(executor) } else { Ok(()) }
            })?;
            if rows.len() == 0 {
                return Ok(());
            }
            *self.stored_rows(*working_table) = Some(Rc::new(rows));
            term = step;
        }
    }
}
