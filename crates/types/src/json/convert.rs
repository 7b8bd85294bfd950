//! SQL values as JSON, and JSON as SQL values.

use cohort_wire::{Result, error};

use super::{Raw, from_valid, write_string};
use crate::value::make_room;
use crate::{Array, Context, Dimension, Kind, Type, Value, datetime, text};

/// Appends what `to_json` makes of a value.
pub(crate) fn write(out: &mut Vec<u8>, ty: Type, value: &Value, context: &dyn Context) -> Result<()> {
    match (value, ty.kind()) {
        (Value::Null, _) => out.extend(b"null"),
        (Value::Array(array), _) => {
            write_rows(out, ty.scalar(), array.dimensions(), array.values(), context)?;
        }
        (Value::Record(record), _) => {
            out.push(b'{');
            for (index, (ty, field)) in record.fields().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_string(out, record.name(index).as_bytes());
                out.push(b':');
                write(out, ty, field, context)?;
            }
            out.push(b'}');
        }
        (Value::Bool(truth), _) => out.extend(truth.to_string().bytes()),
        (_, Kind::Json | Kind::Jsonb) => out.extend_from_slice(value.as_bytes()),
        (Value::Text(text), _) => write_string(out, text.as_bytes()),
        (&Value::Int(at), Kind::Date | Kind::Timestamp | Kind::Timestamptz) => {
            out.push(b'"');
            datetime::write_iso_8601(out, ty, at, context);
            out.push(b'"');
        }
        _ => {
            let shown = text::to_string(ty, value, context)?;
            let is_number = ty.is_integer() || matches!(ty, Type::FLOAT4 | Type::FLOAT8 | Type::NUMERIC);
            if is_number && shown.ends_with(|last: char| last.is_ascii_digit()) {
                out.extend(shown.bytes());
            } else {
                write_string(out, shown.as_bytes());
            }
        }
    }
    make_room(out.len())
}

fn write_rows(
    out: &mut Vec<u8>,
    ty: Type,
    shape: &[Dimension],
    values: &[Value],
    context: &dyn Context,
) -> Result<()> {
    out.push(b'[');
    let row_length = shape.first().map_or(1, |dimension| values.len() / dimension.length as usize);
    for (index, row) in values.chunks(row_length).enumerate() {
        out.extend((index > 0).then_some(b','));
        if shape.len() > 1 {
            write_rows(out, ty, &shape[1..], row, context)?;
        } else {
            write(out, ty, &row[0], context)?;
        }
    }
    out.push(b']');
    Ok(())
}

/// What a JSON value gives in a column of type `ty`.
pub(crate) fn read(ty: Type, json: Raw, context: &dyn Context) -> Result<Value> {
    match json.kind() {
        "null" => Ok(Value::Null),
        _ if matches!(ty, Type::JSON | Type::JSONB) => from_valid(ty, json.0),
        "array" if ty.is_array() => read_rows(ty.scalar(), json, 1, context),
        kind if ty.is_array() && kind != "string" => {
            Err(error!(INVALID_TEXT_REPRESENTATION, "expected JSON array"))
        }
        _ => text::parse(ty, &json.unquoted()?, context),
    }
}

fn read_rows(ty: Type, json: Raw, depth: usize, context: &dyn Context) -> Result<Value> {
    crate::array::check_dimension_count(depth)?;
    if json.parts().all(Raw::is_array) {
        let rows = json.parts().map(|row| read_rows(ty, row, depth + 1, context));
        return Ok(Array::from_rows(&rows.collect::<Result<Vec<_>>>()?)?.into());
    }
    Ok(Array::new(json.parts().map(|item| read(ty, item, context)).collect::<Result<_>>()?).into())
}
