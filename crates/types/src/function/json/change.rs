//! Functions and operators that give a changed copy of a document.

use std::collections::HashSet;

use cohort_wire::{Result, error};

use super::{both, invalid, raw, tree};
use crate::function::{Call, Table};
use crate::json::{self, Node};
use crate::ty::names::{BOOL, INT4, JSON, JSONB, TEXT};
use crate::value::make_room;
use crate::{Type, Value};

/// What happens at the end of a path.
enum Edit<'a> {
    Delete,
    Set { value: Node<'a>, create: bool },
    Insert { value: Node<'a>, after: bool },
}

pub(super) fn register(t: &mut Table) {
    let path = Type::TEXT_ARRAY;
    for name in ["||", "jsonb_concat"] {
        t.scalar(name, &[JSONB; 2], JSONB, |a, _| concatenate(tree(&a[0])?, tree(&a[1])?).to_value());
    }
    t.scalar("-", &[JSONB, TEXT], JSONB, |a, _| delete_keys(&a[0], &a[1..]));
    t.scalar("-", &[JSONB, path], JSONB, |a, _| delete_keys(&a[0], a[1].elements()));
    t.scalar("-", &[JSONB, INT4], JSONB, |a, _| match raw(&a[0]).kind() {
        "array" => edit(&a[0], &[a[1].as_int().to_string().into()], Edit::Delete),
        "object" => Err(invalid("cannot delete from object using integer index")),
        _ => Err(invalid("cannot delete from scalar")),
    });
    t.scalar("#-", &[JSONB, path], JSONB, |a, _| edit(&a[0], a[1].elements(), Edit::Delete));
    let args = [JSONB, path, JSONB, BOOL];
    for count in [3, 4] {
        t.scalar("jsonb_set", &args[..count], JSONB, |a, _| {
            edit(
                &a[0],
                a[1].elements(),
                Edit::Set { value: tree(&a[2])?, create: a.get(3).is_none_or(Value::as_bool) },
            )
        })
        .parameters = &["jsonb_in", "path", "replacement", "create_if_missing"][..count];
        t.scalar("jsonb_insert", &args[..count], JSONB, |a, _| {
            edit(
                &a[0],
                a[1].elements(),
                Edit::Insert { value: tree(&a[2])?, after: a.get(3).is_some_and(Value::as_bool) },
            )
        })
        .parameters = &["jsonb_in", "path", "replacement", "insert_after"][..count];
    }
    for count in 3..=5 {
        let set =
            t.scalar("jsonb_set_lax", &[JSONB, path, JSONB, BOOL, TEXT][..count], JSONB, set_lax).lenient();
        set.parameters =
            &["jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment"][..count];
        set.defaults = &["true", "use_json_null"][..count - 3];
    }
    t.scalar("cohort_jsonb_assign", &args[..3], JSONB, assign);
    for (ty, name) in both!("strip_nulls") {
        t.scalar(name, &[ty], ty, strip_nulls);
        t.scalar(name, &[ty, BOOL], ty, strip_nulls);
    }
}

/// `jsonb_set`, with a last argument that says what a NULL replacement means.
fn set_lax(a: &[Value], _: &Call) -> Result<Value> {
    if a[0].is_null() || a[1].is_null() || a.get(3).is_some_and(Value::is_null) {
        return Ok(Value::Null);
    }
    let set = |value| {
        edit(&a[0], a[1].elements(), Edit::Set { value, create: a.get(3).is_none_or(Value::as_bool) })
    };
    match a.get(4).map_or("use_json_null", Value::as_str) {
        _ if !a[2].is_null() && !a.get(4).is_some_and(Value::is_null) => set(tree(&a[2])?),
        "use_json_null" => set(Node::parse("null")?),
        "delete_key" => edit(&a[0], a[1].elements(), Edit::Delete),
        "return_target" => Ok(a[0].clone()),
        "raise_exception" => Err(error!(NULL_VALUE_NOT_ALLOWED, "JSON value must not be null")),
        _ => Err(invalid(
            "null_value_treatment must be \"delete_key\", \"return_target\", \"use_json_null\", or \"raise_exception\"",
        )),
    }
}

/// Two objects merge. Otherwise whatever is not an array counts as an array of one.
fn concatenate<'a>(left: Node<'a>, right: Node<'a>) -> Node<'a> {
    let items = |node| if let Node::Array(items) = node { items } else { vec![node] };
    match (left, right) {
        (Node::Object(left), Node::Object(right)) => Node::object(left.into_iter().chain(right).collect()),
        (left, right) => Node::Array(items(left).into_iter().chain(items(right)).collect()),
    }
}

fn delete_keys(document: &Value, keys: &[Value]) -> Result<Value> {
    let keys: HashSet<_> = keys.iter().filter(|key| !key.is_null()).map(Value::as_str).collect();
    let mut node = tree(document)?;
    match &mut node {
        Node::Object(members) => members.retain(|member| !keys.contains(&*member.0)),
        Node::Array(items) => {
            items.retain(|item| !matches!(item, Node::String(text) if keys.contains(&**text)));
        }
        _ => return Err(invalid("cannot delete from scalar")),
    }
    node.to_value()
}

/// One step of an assignment to a subscript. Unlike `jsonb_set`, it pads an array with nulls.
fn assign(a: &[Value], _: &Call) -> Result<Value> {
    let (mut root, path) = (tree(&a[0])?, a[1].elements());
    let index =
        path.first().filter(|step| !step.is_null()).and_then(|step| step.as_str().parse::<i32>().ok());
    match (&mut root, index) {
        (Node::Array(items), Some(index)) => {
            let too_low = || invalid(&format!("path element at position 1 is out of range: {index}"));
            let at = if index < 0 { items.len() } else { 0 }
                .checked_add_signed(index as isize)
                .ok_or_else(too_low)?;
            make_room(at * size_of::<Node>())?;
            items.resize_with(items.len().max(at + 1), || Node::Null);
            items[at] = tree(&a[2])?;
            root.to_value()
        }
        (scalar, _) if scalar.is_scalar() => Err(invalid("cannot replace existing key")
            .with_detail("The path assumes key is a composite object, but it is a scalar value.")),
        _ => edit(&a[0], path, Edit::Set { value: tree(&a[2])?, create: true }),
    }
}

/// A path that leads nowhere leaves the document as it is.
fn edit<'a>(document: &'a Value, path: &'a [Value], edit: Edit<'a>) -> Result<Value> {
    let mut root = tree(document)?;
    match (&root, &edit) {
        (scalar, Edit::Delete) if scalar.is_scalar() => return Err(invalid("cannot delete path in scalar")),
        (scalar, _) if scalar.is_scalar() => return Err(invalid("cannot set path in scalar")),
        (_, Edit::Delete | Edit::Set { create: false, .. }) if document.as_bytes().len() == 2 => {
            return Ok(document.clone());
        }
        _ => {}
    }
    let mut here = &mut root;
    for (number, step) in (1..).zip(path) {
        if step.is_null() {
            return Err(error!(NULL_VALUE_NOT_ALLOWED, "path element at position {number} is null"));
        }
        // Where the step leads, or else where something new would go.
        let place = match &*here {
            Node::Object(members) => Node::search(members, step.as_str()),
            Node::Array(items) => {
                let index = step.as_str().parse::<i32>().map_err(|_| {
                    error!(
                        INVALID_TEXT_REPRESENTATION,
                        "path element at position {number} is not an integer: \"{}\"",
                        step.as_str()
                    )
                })?;
                match if index < 0 { items.len() } else { 0 }.checked_add_signed(index as isize) {
                    Some(at) if at < items.len() => Ok(at),
                    beyond => Err(beyond.map_or(0, |_| items.len())),
                }
            }
            _ => break,
        };
        if number == path.len() {
            apply(here, step.as_str(), place, edit)?;
            break;
        }
        here = match (here, place) {
            (Node::Object(members), Ok(at)) => &mut members[at].1,
            (Node::Array(items), Ok(at)) => &mut items[at],
            _ => break,
        };
    }
    root.to_value()
}

fn apply<'a>(parent: &mut Node<'a>, key: &'a str, place: Result<usize, usize>, edit: Edit<'a>) -> Result<()> {
    let (range, value) = match (edit, place) {
        (Edit::Delete, Ok(at)) => (at..at + 1, None),
        (Edit::Set { value, .. }, Ok(at)) => (at..at + 1, Some(value)),
        (Edit::Insert { .. }, Ok(_)) if matches!(parent, Node::Object(_)) => {
            return Err(invalid("cannot replace existing key")
                .with_hint("Try using the function jsonb_set to replace key value."));
        }
        (Edit::Insert { value, after: true }, Ok(at)) => (at + 1..at + 1, Some(value)),
        (Edit::Insert { value, .. } | Edit::Set { value, create: true }, Ok(at) | Err(at)) => {
            (at..at, Some(value))
        }
        _ => return Ok(()),
    };
    match parent {
        Node::Object(members) => drop(members.splice(range, value.map(|value| (key.into(), value)))),
        Node::Array(items) => drop(items.splice(range, value)),
        _ => {}
    }
    Ok(())
}

/// Copies the tokens, without space, and takes back each null member and, if asked, each null element.
fn strip_nulls(a: &[Value], call: &Call) -> Result<Value> {
    let in_arrays = a.get(1).is_some_and(Value::as_bool);
    let mut kept: Vec<&str> = Vec::new();
    for token in raw(&a[0]).tokens() {
        match (token, &kept[..]) {
            ("null", [.., ":"]) => kept.truncate(kept.len() - 2),
            ("null", [_, ..]) if in_arrays => {}
            (",", [.., "," | "[" | "{"]) => {}
            ("]" | "}", [.., ","]) => drop(kept.splice(kept.len() - 1.., [token])),
            _ => kept.push(token),
        }
    }
    json::from_valid(call.result, &kept.concat())
}
