//! Enums. A value is its label's sort order, `pg_enum.enumsortorder`, and the catalog knows the label.
//!
//! An order never changes. A label added between two others takes a number between theirs, so no stored row
//! or index key is rewritten:
//!
//! ```text
//! AS ENUM ('sad', 'happy')           sad 1            happy 2
//! ADD VALUE 'ok' BEFORE 'happy'      sad 1   ok 1.5   happy 2
//! ```

use cohort_wire::{Result, error};

use crate::{Context, Type, Value};

pub(crate) fn parse(ty: Type, label: &str, context: &dyn Context) -> Result<Value> {
    let invalid = || error!(INVALID_TEXT_REPRESENTATION, "invalid input value for enum {ty}: \"{label}\"");
    Ok(f64::from(context.enum_order(ty.oid(), label).ok_or_else(invalid)?).into())
}

pub(crate) fn write(out: &mut Vec<u8>, ty: Type, order: f64, context: &dyn Context) -> Result<()> {
    let invalid = || error!(INVALID_BINARY_REPRESENTATION, "invalid internal value for enum: {order}");
    out.extend_from_slice(context.enum_label(ty.oid(), order as f32).ok_or_else(invalid)?.as_bytes());
    Ok(())
}
