//! Nested loops and hash joins.

use cohort_types::Value;
use cohort_wire::Result;

use super::hash_table::HashTable;
use super::{Consumer, Executor, Flow, finished};
use crate::plan::{HashJoin, Node, Slot};

impl<'a> Executor<'a> {
    pub(super) fn nested_loop(
        &mut self,
        outer: &Node,
        inner: &Node,
        padding: Option<&[Slot]>,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        self.run(outer, &mut |executor| {
            let Some(padding) = padding else { return executor.run(inner, out) };
            let mut is_matched = false;
            executor.run(inner, &mut |executor| {
                is_matched = true;
                out(executor)
            })?;
            if is_matched {
                return Ok(());
            }
            executor.set_null(padding);
            out(executor)
        })
    }

    pub(super) fn hash_join(&mut self, join: &HashJoin, out: &mut Consumer<'_, 'a>) -> Flow {
        let table = self.build(join)?;
        if table.len() == 0 && !join.keeps_probe {
            return Ok(());
        }
        let mut matched = vec![false; if join.keeps_build.is_some() { table.len() } else { 0 }];
        let mut keys = vec![Value::Null; join.probe_keys.len()];
        self.run(&join.probe, &mut |executor| {
            let (mut is_matched, mut has_null) = (false, false);
            for (key, expr) in keys.iter_mut().zip(&join.probe_keys) {
                *key = executor.eval(expr)?;
                has_null |= key.is_null();
            }
            let mut cursor = table.search(&keys);
            while !has_null && let Some(number) = table.next(&mut cursor, &keys) {
                executor.tick()?;
                executor.restore(&join.saved, table.row(number).1);
                if executor.all_hold(&join.conditions)? {
                    is_matched = true;
                    if let Some(matched) = matched.get_mut(number) {
                        *matched = true;
                    }
                    out(executor)?;
                }
            }
            if is_matched || !join.keeps_probe {
                return Ok(());
            }
            executor.set_null(&join.saved);
            out(executor)
        })?;
        self.set_null(join.keeps_build.as_deref().unwrap_or_default());
        for number in (0..matched.len()).filter(|&number| !matched[number]) {
            self.tick()?;
            self.restore(&join.saved, table.row(number).1);
            out(self)?;
        }
        Ok(())
    }

    fn build(&mut self, join: &HashJoin) -> Result<HashTable<'a>> {
        let mut table =
            HashTable::new(self.session, join.build_keys.iter().map(|key| key.ty), join.saved.len());
        finished(self.run(&join.build, &mut |executor| {
            let base = executor.push_values(&join.build_keys)?;
            let keys = &executor.stack[base..];
            if join.keeps_build.is_some() || !keys.iter().any(Value::is_null) {
                table.insert(keys, join.saved.iter().map(|&slot| &executor.frame[slot]))?;
            }
            executor.stack.truncate(base);
            Ok(())
        }))?;
        table.order_chains();
        Ok(table)
    }
}
