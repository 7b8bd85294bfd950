//! From a stored row to values.

use std::ops::ControlFlow;
use std::rc::Rc;

use cohort_storage::{Row, Snapshot, Txn};
use cohort_types::Value;
use cohort_types::leading::Leading;
use cohort_types::row::{self, Field, Form};
use cohort_wire::{Error, Result};

use crate::catalog::Table;
use crate::engine_error::OrSql;

/// Reads some of a table's columns.
#[derive(Clone, Debug)]
pub struct Decoder {
    table: Rc<Table>,
    /// In the order of the row, so that it is passed over once.
    wanted: Box<[Wanted]>,
    leading: Leading,
}

#[derive(Clone, Copy, Debug)]
struct Wanted {
    column: usize,
    slot: usize,
    form: Form,
}

impl Decoder {
    /// Takes the position of each column, with the slot that its value goes to.
    pub fn new(table: &Rc<Table>, wanted: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut pairs: Vec<_> = wanted.into_iter().collect();
        pairs.sort_unstable();
        pairs.dedup();
        let leading = Leading::new(table.layout(), &pairs);
        let wanted = pairs.into_iter().map(|(column, slot)| Wanted {
            column,
            slot,
            form: Form::of(table.columns[column].ty),
        });
        Self { table: Rc::clone(table), wanted: wanted.collect(), leading }
    }

    /// Puts each column in the slot of its own position.
    pub fn in_place(table: &Rc<Table>, columns: impl IntoIterator<Item = usize>) -> Self {
        Self::new(table, columns.into_iter().map(|column| (column, column)))
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "it is the inner loop of scans")]
    pub fn decode(&self, txn: &Txn, row: &[u8], slots: &mut [Value]) -> Result<()> {
        self.leading.decode(row, slots).map_or_else(|| self.decode_any(txn, row, slots), Ok)
    }

    #[inline(never)]
    fn decode_any(&self, txn: &Txn, row: &[u8], slots: &mut [Value]) -> Result<()> {
        let mut reader = self.table.layout().reader(row)?;
        for Wanted { column, slot, form } in &self.wanted {
            let place = &mut slots[*slot];
            match self.table.field(&mut reader, *column)? {
                Field::Null => *place = Value::Null,
                Field::Inline(contents) => form.decode(contents, place)?,
                Field::External(pointer) => form.decode(&self.load(txn, pointer)?, place)?,
            }
        }
        Ok(())
    }

    #[cold]
    fn load(&self, txn: &Txn, pointer: row::Pointer) -> Result<Vec<u8>> {
        let mut contents = Vec::new();
        self.table.heap().load_value(txn, pointer, &mut contents).sql()?;
        Ok(contents)
    }
}

/// Adapts the result of a scan's callback: an error ends the scan.
#[inline]
pub fn until_error(result: Result<()>) -> ControlFlow<Error> {
    result.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

/// Calls `each` with every row that the snapshot sees.
pub fn for_each_row(
    txn: &Txn,
    table: &Table,
    snapshot: &Snapshot,
    mut each: impl FnMut(Row<'_>) -> Result<()>,
) -> Result<()> {
    table.heap().scan(txn, snapshot, |row| until_error(each(row))).sql()?.break_value().map_or(Ok(()), Err)
}
