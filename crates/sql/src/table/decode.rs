//! From a stored row to values.

use std::ops::ControlFlow;
use std::rc::Rc;

use cohort_storage::{Row, Snapshot, Txn};
use cohort_types::row::{self, Field};
use cohort_types::{Type, Value};
use cohort_wire::{Error, Result};

use crate::catalog::Table;
use crate::engine_error::OrSql;

/// Reads some of a table's columns.
#[derive(Clone, Debug)]
pub struct Decoder {
    table: Rc<Table>,
    /// In the order of the row, so that it is passed over once.
    wanted: Box<[Wanted]>,
}

#[derive(Clone, Copy, Debug)]
struct Wanted {
    column: usize,
    slot: usize,
    ty: Type,
}

impl Decoder {
    /// Takes the position of each column, with the slot that its value goes to.
    pub fn new(table: &Rc<Table>, wanted: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut pairs: Vec<_> = wanted.into_iter().collect();
        pairs.sort_unstable();
        pairs.dedup();
        let wanted =
            pairs.into_iter().map(|(column, slot)| Wanted { column, slot, ty: table.columns[column].ty });
        Self { table: Rc::clone(table), wanted: wanted.collect() }
    }

    /// Puts each column in the slot of its own position.
    pub fn in_place(table: &Rc<Table>, columns: impl IntoIterator<Item = usize>) -> Self {
        Self::new(table, columns.into_iter().map(|column| (column, column)))
    }

    #[inline]
    pub fn decode(&self, txn: &Txn, row: &[u8], slots: &mut [Value]) -> Result<()> {
        if self.wanted.is_empty() {
            return Ok(());
        }
        let mut reader = self.table.layout().reader(row)?;
        for &Wanted { column, slot, ty } in &self.wanted {
            slots[slot] = match self.table.field(&mut reader, column)? {
                Field::Null => Value::Null,
                Field::Inline(contents) => row::decode(ty, contents)?,
                Field::External(pointer) => self.load(txn, ty, pointer)?,
            };
        }
        Ok(())
    }

    #[cold]
    fn load(&self, txn: &Txn, ty: Type, pointer: row::Pointer) -> Result<Value> {
        let mut contents = Vec::new();
        self.table.heap().load_value(txn, pointer, &mut contents).sql()?;
        row::decode(ty, &contents)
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
