//! Functions and aggregates that make JSON of SQL values. A jsonb is made by respelling the json.

use cohort_wire::{Result, error};

use super::{both, invalid};
use crate::function::{Accumulator, Call, Table};
use crate::json::{self, Raw, write_string};
use crate::text::into_string;
use crate::ty::names::{ANY, ANYARRAY, ANYELEMENT, BOOL, JSON, JSONB, RECORD, TEXT};
use crate::{Type, Value};

pub(super) fn register(t: &mut Table) {
    for (name, from, to) in [
        ("to_json", ANYELEMENT, JSON),
        ("to_jsonb", ANYELEMENT, JSONB),
        ("array_to_json", ANYARRAY, JSON),
        ("row_to_json", RECORD, JSON),
    ] {
        t.scalar(name, &[from], to, |a, call| list(["", "", ""], a, call)).stable();
    }
    t.scalar("array_to_json", &[ANYARRAY, BOOL], JSON, in_lines).stable();
    t.scalar("row_to_json", &[RECORD, BOOL], JSON, in_lines).stable();
    for args in [&[][..], &[ANY]] {
        for (ty, name) in both!("build_array") {
            t.scalar(name, args, ty, |a, call| list(["[", ", ", "]"], a, call)).variadic().lenient().stable();
        }
        for (ty, name) in both!("build_object") {
            t.scalar(name, args, ty, |a, call| object(["{", "}"], a, call)).variadic().lenient().stable();
        }
    }
    for (ty, name) in [(JSON, "cohort_json_array"), (JSONB, "cohort_jsonb_array")] {
        t.scalar(name, &[ANY], ty, |a, call| {
            let present =
                a.iter().cloned().zip(call.args.iter().copied()).filter(|(value, _)| !value.is_null());
            let (values, types): (Vec<_>, Vec<_>) = present.unzip();
            list(["[", ", ", "]"], &values, &Call { args: &types, ..*call })
        })
        .variadic()
        .lenient()
        .stable();
    }
    for (ty, name) in both!("object") {
        t.scalar(name, &[Type::TEXT_ARRAY], ty, |a, call| {
            if a[0].elements().len() % 2 == 1 {
                return Err(error!(ARRAY_SUBSCRIPT_ERROR, "array must have even number of elements"));
            }
            object(["{", "}"], a[0].elements(), &Call { args: &[TEXT], ..*call })
        });
        t.scalar(name, &[Type::TEXT_ARRAY; 2], ty, |a, call| {
            let (keys, values) = (a[0].elements(), a[1].elements());
            if keys.len() != values.len() {
                return Err(error!(ARRAY_SUBSCRIPT_ERROR, "mismatched array dimensions"));
            }
            let pairs: Vec<_> = keys.iter().zip(values).flat_map(<[_; 2]>::from).cloned().collect();
            object(["{", "}"], &pairs, &Call { args: &[TEXT], ..*call })
        });
    }
    t.aggregate("json_agg", &[ANYELEMENT], JSON, |args| Accumulator::collect(args, JSON, aggregate_array));
    t.aggregate("jsonb_agg", &[ANYELEMENT], JSONB, |args| Accumulator::collect(args, JSONB, aggregate_array));
    t.aggregate("json_agg_strict", &[ANYELEMENT], JSON, |args| {
        Accumulator::collect(args, JSON, aggregate_present)
    });
    t.aggregate("jsonb_agg_strict", &[ANYELEMENT], JSONB, |args| {
        Accumulator::collect(args, JSONB, aggregate_present)
    });
    t.aggregate("json_object_agg", &[ANY; 2], JSON, |args| {
        Accumulator::collect(args, JSON, aggregate_object)
    });
    t.aggregate("jsonb_object_agg", &[ANY; 2], JSONB, |args| {
        Accumulator::collect(args, JSONB, aggregate_object)
    });
}

fn aggregate_array(values: &[Value], call: &Call) -> Result<Value> {
    let is_composite = call.args[0].is_array() || call.args[0] == RECORD;
    list(["[", if is_composite { ", \n " } else { ", " }, "]"], values, call)
}

fn aggregate_present(values: &[Value], call: &Call) -> Result<Value> {
    aggregate_array(&values.iter().filter(|value| !value.is_null()).cloned().collect::<Vec<_>>(), call)
}

/// If the second argument says so, each element or field after the first starts a line.
fn in_lines(a: &[Value], call: &Call) -> Result<Value> {
    let flat = list(["", "", ""], &a[..1], call)?;
    if !a[1].as_bool() {
        return Ok(flat);
    }
    let whole = Raw::new(flat.as_str());
    let (open, lines, close): (_, Vec<_>, _) = if whole.is_object() {
        ('{', whole.members().map(|(key, value)| format!("{}:{}", key.0, value.0)).collect(), '}')
    } else {
        ('[', whole.parts().map(|item| item.0.to_owned()).collect(), ']')
    };
    json::from_valid(JSON, &format!("{open}{}{close}", lines.join(",\n ")))
}

fn aggregate_object(values: &[Value], call: &Call) -> Result<Value> {
    object(["{ ", " }"], values, call)
}

/// The types of `call` repeat for as many values as there are.
fn typed<'a>(values: &'a [Value], call: &Call<'a>) -> impl Iterator<Item = (usize, (&'a Value, &'a Type))> {
    values.iter().zip(call.args.iter().cycle()).enumerate()
}

fn list([open, separator, close]: [&str; 3], values: &[Value], call: &Call) -> Result<Value> {
    let mut out = Vec::from(open);
    for (index, (value, &ty)) in typed(values, call) {
        out.extend(if index == 0 { "" } else { separator }.bytes());
        json::write(&mut out, ty, value, call.context)?;
    }
    json::from_valid(call.result, &(into_string(out) + close))
}

/// Takes keys and values in turn.
fn object([open, close]: [&str; 2], values: &[Value], call: &Call) -> Result<Value> {
    if values.len() % 2 == 1 {
        return Err(invalid("argument list must have even number of elements"));
    }
    let mut out = Vec::from(open);
    for (index, (value, &ty)) in typed(values, call) {
        if index % 2 == 1 {
            out.extend(b" : ");
            json::write(&mut out, ty, value, call.context)?;
            continue;
        }
        match value {
            Value::Null if call.result == JSONB && call.args.len() > 1 => {
                return Err(invalid(&format!("argument {}: key must not be null", index + 1)));
            }
            Value::Null => {
                return Err(error!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key"));
            }
            _ if ty.is_array() || matches!(ty, RECORD | JSON | JSONB) => {
                return Err(invalid("key value must be scalar, not array, composite, or json"));
            }
            _ => out.extend(if index == 0 { "" } else { ", " }.bytes()),
        }
        let start = out.len();
        json::write(&mut out, ty, value, call.context)?;
        if out[start] != b'"' {
            let bare = out.split_off(start);
            write_string(&mut out, &bare);
        }
    }
    json::from_valid(call.result, &(into_string(out) + close))
}
