//! DISTINCT, UNION, INTERSECT and EXCEPT.

use cohort_types::{Value, equal};

use super::partitions::{Input, Keyed, PARTITIONS, Partitions};
use super::{Consumer, Executor, Flow};
use crate::plan::{Arrival, Distinct, Expr, Matching, Slot};

impl<'a> Executor<'a> {
    pub(super) fn distinct(&mut self, distinct: &Distinct, out: &mut Consumer<'_, 'a>) -> Flow {
        let (input, keyed) = (Input::Node(&distinct.input), Keyed::new(&distinct.keys, &distinct.saved));
        if distinct.arrival != Arrival::Grouped {
            return self.unseen(input, &keyed, distinct.arrival == Arrival::Unordered, out);
        }
        let mut last = None::<Vec<Value>>;
        self.feed(input, &keyed, |executor, keys| {
            let repeats = |last: &Vec<_>| {
                keyed.keys.iter().zip(last).zip(keys).all(|((key, a), b)| equal(key.ty, a, b))
            };
            if last.as_ref().is_some_and(repeats) {
                return Ok(());
            }
            keys.clone_into(last.get_or_insert_default());
            out(executor)
        })
    }

    fn unseen(
        &mut self,
        input: Input<'_, 'a>,
        keyed: &Keyed<'_>,
        may_spill: bool,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let (mut seen, mut overflow) = (keyed.table(self.session, 0), None::<Partitions<'a>>);
        self.feed(input, keyed, |executor, keys| match &mut overflow {
            Some(_) if seen.contains(keys) => Ok(()),
            Some(overflow) => Ok(overflow.push(keys, keyed.values(executor.frame))?),
            None if seen.find_or_insert(keys, [])?.1 => {
                if may_spill && seen.is_full(0) {
                    overflow = Some(keyed.partitions(executor.session));
                }
                out(executor)
            }
            None => Ok(()),
        })?;
        drop(seen);
        let Some(mut overflow) = overflow else { return Ok(()) };
        (0..PARTITIONS)
            .try_for_each(|number| self.unseen(Input::Partition(&mut overflow, number), keyed, true, out))
    }

    pub(super) fn matching(&mut self, matching: &Matching, out: &mut Consumer<'_, 'a>) -> Flow {
        let slots: Vec<Slot> = matching.columns.iter().filter_map(Expr::as_slot).collect();
        let sides = [Input::Node(&matching.left), Input::Node(&matching.right)];
        self.match_sides(matching, sides, &Keyed::new(&matching.columns, &slots), out)
    }

    /// Counts the rows of the right side. With ALL, each row of the left side uses up one that equals it.
    fn match_sides(
        &mut self,
        matching: &Matching,
        [left, right]: [Input<'_, 'a>; 2],
        keyed: &Keyed<'_>,
        out: &mut Consumer<'_, 'a>,
    ) -> Flow {
        let &Matching { keeps_matches, all, .. } = matching;
        let (mut table, mut counts) = (keyed.table(self.session, 0), Vec::<u64>::new());
        let mut overflow = None::<[Partitions<'a>; 2]>;
        let mut spill = |executor: &Self, side: usize, row: &[Value]| {
            let both = overflow.get_or_insert_with(|| {
                let first = keyed.partitions(executor.session);
                [keyed.partitions(executor.session).aligned_with(&first), first]
            });
            Ok(both[side].push(row, row)?)
        };
        self.feed(right, keyed, |executor, row| {
            match table.find(row) {
                Some(number) => counts[number] += u64::from(all),
                None if table.is_full(0) => return spill(executor, 1, row),
                None => {
                    table.insert(row, [])?;
                    counts.push(1);
                }
            }
            Ok(())
        })?;
        // A plain EXCEPT adds the rows that it passes on to those that it leaves out.
        let remembers = !keeps_matches && !all;
        self.feed(left, keyed, |executor, row| {
            let is_matched = match table.find(row) {
                Some(_) if remembers => true,
                Some(number) => {
                    counts[number].checked_sub(1).inspect(|&rest| counts[number] = rest).is_some()
                }
                None if table.is_full(0) => return spill(executor, 0, row),
                None if remembers => table.insert(row, []).map(|_| false)?,
                None => false,
            };
            if is_matched == keeps_matches { out(executor) } else { Ok(()) }
        })?;
        drop((table, counts));
        let Some([mut left, mut right]) = overflow else { return Ok(()) };
        (0..PARTITIONS).try_for_each(|number| {
            let sides = [Input::Partition(&mut left, number), Input::Partition(&mut right, number)];
            self.match_sides(matching, sides, keyed, out)
        })
    }
}
