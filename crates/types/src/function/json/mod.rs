//! Functions and operators of json and jsonb. This file has those that read.

mod build;
mod change;

use std::rc::Rc;

use cohort_wire::{Error, Result, SqlState, error};

use super::{Call, Rows, Table};
use crate::json::{self, Node, Raw};
use crate::ty::names::{BOOL, INT4, JSON, JSONB, RECORD, TEXT};
use crate::{Type, Value};

/// How many strings of a contained document are looked for in the text of the other.
const SOUGHT_STRINGS: usize = 8;

/// Each type with its own name for a function that both have.
macro_rules! both {
    ($name:literal) => {
        [(JSON, concat!("json_", $name)), (JSONB, concat!("jsonb_", $name))]
    };
}
use both;

pub(super) fn register(t: &mut Table) {
    build::register(t);
    change::register(t);
    for ty in [JSON, JSONB] {
        for (field, path, result) in [("->", "#>", ty), ("->>", "#>>", TEXT)] {
            t.binary(field, [ty, TEXT], result, |document, key, call| {
                output(raw(document).member(key.as_bytes(), call.args[0] == JSONB)?, call.result)
            });
            t.scalar(field, &[ty, INT4], result, |a, call| {
                // To these operators alone, a jsonb scalar is an array of itself.
                let (document, index) = (raw(&a[0]), a[1].as_int());
                let is_itself = call.args[0] == JSONB
                    && matches!(index, 0 | -1)
                    && !document.is_array()
                    && !document.is_object();
                output(if is_itself { Some(document) } else { element(document, index) }, call.result)
            });
            t.scalar(path, &[ty, Type::TEXT_ARRAY], result, |a, call| follow(&a[0], a[1].elements(), call));
        }
    }
    for ((ty, name), (_, as_text)) in both!("extract_path").into_iter().zip(both!("extract_path_text")) {
        for (name, result) in [(name, ty), (as_text, TEXT)] {
            t.scalar(name, &[ty, TEXT], result, |a, call| follow(&a[0], &a[1..], call)).variadic();
        }
    }
    for (ty, name) in both!("typeof") {
        t.scalar(name, &[ty], TEXT, |a, _| Ok(raw(&a[0]).kind().into()));
    }
    for (ty, name) in both!("array_length") {
        t.scalar(name, &[ty], INT4, |a, _| match raw(&a[0]) {
            array if array.is_array() => Ok((array.parts().count() as i64).into()),
            other if other.is_object() => Err(invalid("cannot get array length of a non-array")),
            _ => Err(invalid("cannot get array length of a scalar")),
        });
    }
    t.scalar("jsonb_pretty", &[JSONB], TEXT, |a, _| tree(&a[0])?.to_text(true));
    t.binary("@>", [JSONB; 2], BOOL, |whole, part, _| contains(whole, part));
    t.binary("<@", [JSONB; 2], BOOL, |part, whole, _| contains(whole, part));
    for name in ["?", "jsonb_exists"] {
        t.scalar(name, &[JSONB, TEXT], BOOL, |a, _| Ok(has_keys(&a[0], &a[1..])?.any(|has| has).into()));
    }
    t.scalar("?|", &[JSONB, Type::TEXT_ARRAY], BOOL, |a, _| {
        Ok(has_keys(&a[0], a[1].elements())?.any(|has| has).into())
    });
    t.scalar("?&", &[JSONB, Type::TEXT_ARRAY], BOOL, |a, _| {
        Ok(has_keys(&a[0], a[1].elements())?.all(|has| has).into())
    });
    for ty in [TEXT, JSON, JSONB] {
        t.scalar("cohort_is_json", &[ty], BOOL, |a, _| is_json(&a[0], |_| true));
        t.scalar("cohort_is_json_array", &[ty], BOOL, |a, _| is_json(&a[0], |kind| kind == "array"));
        t.scalar("cohort_is_json_object", &[ty], BOOL, |a, _| is_json(&a[0], |kind| kind == "object"));
        t.scalar("cohort_is_json_scalar", &[ty], BOOL, |a, _| {
            is_json(&a[0], |kind| !matches!(kind, "array" | "object"))
        });
    }
    register_sets(t);
}

fn is_json(text: &Value, is_wanted: fn(&str) -> bool) -> Result<Value> {
    match json::parse(JSON, text.as_str()) {
        Err(error) if error.code != SqlState::INVALID_TEXT_REPRESENTATION => Err(error),
        parsed => Ok((parsed.is_ok() && is_wanted(raw(text).kind())).into()),
    }
}

fn register_sets(t: &mut Table) {
    for (ty, name) in both!("object_keys") {
        t.set(name, &[ty], TEXT, |a, call| {
            rows(object(&a[0], "object_keys", call)?.members().map(|(key, _)| output(Some(key), TEXT)))
        });
    }
    t.set("json_array_elements", &[JSON], JSON, elements).columns = &[("value", JSON)];
    t.set("jsonb_array_elements", &[JSONB], JSONB, elements).columns = &[("value", JSONB)];
    for (ty, name) in both!("array_elements_text") {
        t.set(name, &[ty], TEXT, elements).columns = &[("value", TEXT)];
    }
    t.set("json_each", &[JSON], RECORD, |a, call| each(a, JSON, call)).columns =
        &[("key", TEXT), ("value", JSON)];
    t.set("jsonb_each", &[JSONB], RECORD, |a, call| each(a, JSONB, call)).columns =
        &[("key", TEXT), ("value", JSONB)];
    for (ty, name) in both!("each_text") {
        t.set(name, &[ty], RECORD, |a, call| each(a, TEXT, call)).columns = &[("key", TEXT), ("value", TEXT)];
    }
    // The second argument stands for the column definition list: a record with its names and types.
    for (ty, name) in both!("to_record") {
        t.scalar(name, &[ty, RECORD], RECORD, |a, call| {
            to_record(object(&a[0], "to_record", call)?, &a[1], call)
        })
        .stable();
    }
    for (ty, name) in both!("to_recordset") {
        t.set(name, &[ty, RECORD], RECORD, |a, call| {
            let prefix = call.args[0];
            if !raw(&a[0]).is_array() || !raw(&a[0]).parts().all(Raw::is_object) {
                return Err(invalid(&format!(
                    "argument of {prefix}_to_recordset must be an array of objects"
                )));
            }
            rows(raw(&a[0]).parts().map(|object| to_record(object, &a[1], call)))
        })
        .stable();
    }
}

fn invalid(problem: &str) -> Error {
    error!(INVALID_PARAMETER_VALUE, "{problem}")
}

fn raw(value: &Value) -> Raw<'_> {
    Raw::new(value.as_str())
}

fn tree(value: &Value) -> Result<Node<'_>> {
    Node::parse(value.as_str())
}

/// A part of a document as a value of the document's type, or as text.
#[inline]
fn output(part: Option<Raw>, ty: Type) -> Result<Value> {
    Ok(match part {
        Some(Raw(text)) if ty != TEXT => text.into(),
        None | Some(Raw("null")) => Value::Null,
        Some(part) => (*part.unquoted()?).into(),
    })
}

/// A negative index counts from the end.
fn element(array: Raw, index: i64) -> Option<Raw> {
    let index = if index < 0 { index + array.parts().count() as i64 } else { index };
    array.parts().nth(index.try_into().ok()?).filter(|_| array.is_array())
}

fn follow(document: &Value, path: &[Value], call: &Call) -> Result<Value> {
    let mut here = Some(raw(document));
    for step in path {
        here = match here.filter(|_| !step.is_null()) {
            Some(array) if array.is_array() => {
                step.as_str().parse::<i32>().ok().and_then(|at| element(array, at.into()))
            }
            Some(other) => other.member(step.as_bytes(), call.args[0] == JSONB)?,
            None => None,
        };
    }
    output(here, call.result)
}

fn contains(whole: &Value, part: &Value) -> Result<Value> {
    // A jsonb spells equal strings alike, so most documents are ruled out without being parsed.
    let strings = raw(part).tokens().filter(|token| token.starts_with('"'));
    if !strings.take(SOUGHT_STRINGS).all(|string| whole.as_str().contains(string)) {
        return Ok(false.into());
    }
    Ok(match (tree(whole)?, tree(part)?) {
        (Node::Array(items), scalar) if scalar.is_scalar() => items.contains(&scalar),
        (whole, part) => whole.contains(&part)?,
    }
    .into())
}

/// For each string but NULL, whether it is a key, an element or the whole of the document.
fn has_keys<'a>(document: &'a Value, wanted: &'a [Value]) -> Result<impl Iterator<Item = bool>> {
    let document = raw(document);
    let candidates = document.parts().step_by(if document.is_object() { 2 } else { 1 }).chain([document]);
    let strings = candidates.filter(|part| part.kind() == "string").map(Raw::unquoted);
    let mut keys = strings.collect::<Result<Vec<_>>>()?;
    keys.sort_unstable();
    Ok(wanted
        .iter()
        .filter(|key| !key.is_null())
        .map(move |key| keys.binary_search(&key.as_str().into()).is_ok()))
}

fn rows(values: impl Iterator<Item = Result<Value>>) -> Result<Rows> {
    Ok(Box::new(values.collect::<Result<Vec<_>>>()?.into_iter().map(Ok)))
}

fn object<'a>(value: &'a Value, function: &str, call: &Call) -> Result<Raw<'a>> {
    let found = match raw(value) {
        object if object.is_object() => return Ok(object),
        _ if function.starts_with("each") => "a non-object",
        other if other.is_array() => "an array",
        _ => "a scalar",
    };
    Err(invalid(&format!("cannot call {}_{function} on {found}", call.args[0])))
}

fn elements(a: &[Value], call: &Call) -> Result<Rows> {
    match raw(&a[0]) {
        array if array.is_array() => rows(array.parts().map(|item| output(Some(item), call.result))),
        other if other.is_object() => Err(invalid("cannot extract elements from an object")),
        _ => Err(invalid("cannot extract elements from a scalar")),
    }
}

fn each(a: &[Value], ty: Type, call: &Call) -> Result<Rows> {
    let (names, types): (Rc<[_]>, Rc<[_]>) = (Rc::from(["key".into(), "value".into()]), Rc::from([TEXT, ty]));
    rows(object(&a[0], if ty == TEXT { "each_text" } else { "each" }, call)?.members().map(|(key, value)| {
        let fields = vec![output(Some(key), TEXT)?, output(Some(value), ty)?];
        Ok(Value::named_record(Rc::clone(&names), Rc::clone(&types), fields))
    }))
}

fn to_record(object: Raw, model: &Value, call: &Call) -> Result<Value> {
    let Value::Record(model) = model else { return Ok(Value::Null) };
    let mut record = (**model).clone();
    for (index, &ty) in model.types.iter().enumerate() {
        record.values[index] = json::read(
            ty,
            object.member(model.name(index).as_bytes(), false)?.unwrap_or(Raw("null")),
            call.context,
        )?;
    }
    Ok(Value::Record(record.into()))
}
