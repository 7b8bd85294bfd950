//! From a stored row to values.

use std::ops::ControlFlow;
use std::rc::Rc;

use cohort_storage::{Row, Snapshot, Txn};
use cohort_types::leading::{LeadingIntegers, set_integer};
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
    leading: LeadingIntegers,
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
        let leading = LeadingIntegers::new(table.layout(), &pairs);
        let wanted =
            pairs.into_iter().map(|(column, slot)| Wanted { column, slot, ty: table.columns[column].ty });
        Self { table: Rc::clone(table), wanted: wanted.collect(), leading }
    }

    /// Puts each column in the slot of its own position.
    pub fn in_place(table: &Rc<Table>, columns: impl IntoIterator<Item = usize>) -> Self {
        Self::new(table, columns.into_iter().map(|column| (column, column)))
    }

    #[inline]
    pub fn decode(&self, txn: &Txn, row: &[u8], slots: &mut [Value]) -> Result<()> {
        match &self.wanted[self.leading.decode(row, slots)..] {
            [] => Ok(()),
            rest => self.decode_rest(rest, txn, row, slots),
        }
    }

    #[inline(never)]
    fn decode_rest(&self, wanted: &[Wanted], txn: &Txn, row: &[u8], slots: &mut [Value]) -> Result<()> {
        let mut reader = self.table.layout().reader(row)?;
        for &Wanted { column, slot, ty } in wanted {
            let place = &mut slots[slot];
            match (self.table.field(&mut reader, column)?, ty) {
                (Field::Null, _) => *place = Value::Null,
                (Field::Inline(contents), Type::INT4) if let Ok(bytes) = contents.try_into() => {
                    set_integer(place, i32::from_le_bytes(bytes).into());
                }
                (Field::Inline(contents), Type::INT8) if let Ok(bytes) = contents.try_into() => {
                    set_integer(place, i64::from_le_bytes(bytes));
                }
                (Field::Inline(contents), Type::TEXT | Type::VARCHAR)
                    if let Ok(text) = str::from_utf8(contents) =>
                {
                    *place = text.into();
                }
                (Field::Inline(contents), _) => *place = row::decode(ty, contents)?,
                (Field::External(pointer), _) => *place = self.load(txn, ty, pointer)?,
            }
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
