//! Functions and operators of arrays.

use std::collections::HashSet;
use std::iter::repeat_n;

use cohort_wire::{Result, error, pace};

use super::{Call, Table};
use crate::array::{MAX_ELEMENTS, element_count, too_large};
use crate::key::{self, Order};
use crate::text::{self, into_string};
use crate::ty::names::{ANYARRAY, ANYCOMPATIBLE, ANYCOMPATIBLEARRAY, ANYELEMENT, BOOL, INT4, TEXT};
use crate::value::make_room;
use crate::{Array, Dimension, Type, Value, equal};

/// Below this many pairs, comparing them all is quicker than building a set.
const FEW_PAIRS: usize = 1024;

pub(super) fn register(t: &mut Table) {
    register_shapes(t);
    register_elements(t);
    register_orders(t);
    register_sets_and_strings(t);
}

fn register_shapes(t: &mut Table) {
    t.scalar("cardinality", &[ANYARRAY], INT4, |a, _| Ok((a[0].elements().len() as i64).into()));
    t.scalar("array_ndims", &[ANYARRAY], INT4, |a, _| {
        Ok(Some(shape(&a[0]).len() as i64).filter(|&n| n > 0).into())
    });
    t.scalar("array_length", &[ANYARRAY, INT4], INT4, |a, _| Ok(dimension(a).map(|d| d.length).into()));
    t.scalar("array_lower", &[ANYARRAY, INT4], INT4, |a, _| Ok(dimension(a).map(|d| d.lower).into()));
    t.scalar("array_upper", &[ANYARRAY, INT4], INT4, |a, _| Ok(dimension(a).map(Dimension::upper).into()));
    t.scalar("array_dims", &[ANYARRAY], TEXT, |a, _| {
        let bounds = shape(&a[0]).iter().map(|d| format!("[{}:{}]", d.lower, d.upper()));
        Ok(bounds.reduce(|all, next| all + &next).into())
    });
}

fn register_elements(t: &mut Table) {
    let (array, item) = (ANYCOMPATIBLEARRAY, ANYCOMPATIBLE);
    for (append_name, prepend_name, cat_name) in
        [("||", "||", "||"), ("array_append", "array_prepend", "array_cat")]
    {
        t.scalar(append_name, &[array, item], array, |a, _| insert(&a[0], &a[1], a[0].elements().len()))
            .lenient();
        t.scalar(prepend_name, &[item, array], array, |a, _| insert(&a[1], &a[0], 0)).lenient();
        t.scalar(cat_name, &[array, array], array, |a, _| concatenate(&a[0], &a[1])).lenient();
    }
    for args in [&[array, item][..], &[array, item, INT4]] {
        t.scalar("array_position", args, INT4, |a, call| {
            if a.get(2).is_some_and(Value::is_null) {
                return Err(error!(NULL_VALUE_NOT_ALLOWED, "initial position must not be null"));
            }
            Ok(positions(a, call)?.find(|&at| at >= a.get(2).map_or(i64::MIN, Value::as_int)).into())
        })
        .lenient();
    }
    t.scalar("array_positions", &[array, item], Type::INT4_ARRAY, |a, call| {
        let found = Array::new(positions(a, call)?.map(Value::Int).collect());
        Ok(a[0].as_array().map(|_| found).into())
    })
    .lenient();
    t.scalar("array_remove", &[array, item], array, remove).lenient();
    t.scalar("array_replace", &[array, item, item], array, |a, call| {
        let replace = |old: &Value| Ok(if equal(call.args[1], old, &a[1]) { &a[2] } else { old }.clone());
        Ok(a[0].as_array().map(|array| array.try_map(replace)).transpose()?.into())
    })
    .lenient();
    t.scalar("array_fill", &[ANYELEMENT, Type::INT4_ARRAY], ANYARRAY, fill).lenient();
    t.scalar("array_fill", &[ANYELEMENT, Type::INT4_ARRAY, Type::INT4_ARRAY], ANYARRAY, fill).lenient();
    t.scalar("cohort_array_assign", &[ANYARRAY, Type::INT4_ARRAY, TEXT, ANYARRAY], ANYARRAY, assign_slice)
        .lenient();
}

fn register_orders(t: &mut Table) {
    t.scalar("array_shuffle", &[ANYARRAY], ANYARRAY, |a, _| shuffle(&a[0])).volatile();
    t.scalar("array_sample", &[ANYARRAY, INT4], ANYARRAY, |a, _| {
        let first = shape(&a[0]).first().copied().unwrap_or(Dimension::from_one(0));
        if !(0..=first.length.into()).contains(&a[1].as_int()) {
            return Err(error!(
                INVALID_PARAMETER_VALUE,
                "sample size must be between 0 and {}", first.length
            ));
        }
        let last = i64::from(first.lower) + a[1].as_int() - 1;
        Ok(shuffle(&a[0])?.as_array().map(|array| array.slice(&[(None, Some(last))])).into())
    })
    .volatile();
    t.scalar("array_reverse", &[ANYARRAY], ANYARRAY, |a, _| rearrange(&a[0], |rows| rows.reverse()));
    t.scalar("trim_array", &[ANYARRAY, INT4], ANYARRAY, |a, _| {
        let first = shape(&a[0]).first().copied().unwrap_or(Dimension::from_one(0));
        if !(0..=first.length.into()).contains(&a[1].as_int()) {
            return Err(error!(
                ARRAY_SUBSCRIPT_ERROR,
                "number of elements to trim must be between 0 and {}", first.length
            ));
        }
        Ok(a[0].as_array().map(|array| array.slice(&[(None, Some(first.upper() - a[1].as_int()))])).into())
    });
    for count in 1..=3 {
        t.scalar("array_sort", &[ANYARRAY, BOOL, BOOL][..count], ANYARRAY, |a, call| {
            let descending = a.get(1).is_some_and(Value::as_bool);
            let order = Order { descending, nulls_first: a.get(2).map_or(descending, Value::as_bool) };
            rearrange(&a[0], |rows| {
                rows.sort_by_cached_key(|row| {
                    let mut bytes = Vec::new();
                    row.iter().for_each(|item| key::append(&mut bytes, call.result.scalar(), item, order));
                    bytes
                });
            })
        });
    }
}

fn register_sets_and_strings(t: &mut Table) {
    t.scalar("@>", &[ANYARRAY, ANYARRAY], BOOL, |a, call| {
        Ok((!any_has_presence(&a[1], &a[0], false, call)?).into())
    });
    t.scalar("<@", &[ANYARRAY, ANYARRAY], BOOL, |a, call| {
        Ok((!any_has_presence(&a[0], &a[1], false, call)?).into())
    });
    t.scalar("&&", &[ANYARRAY, ANYARRAY], BOOL, |a, call| {
        Ok(any_has_presence(&a[0], &a[1], true, call)?.into())
    });
    t.scalar("array_to_string", &[ANYARRAY, TEXT], TEXT, join).stable();
    t.scalar("array_to_string", &[ANYARRAY, TEXT, TEXT], TEXT, join).stable().lenient();
    for args in [&[TEXT; 2][..], &[TEXT; 3]] {
        t.scalar("string_to_array", args, Type::TEXT_ARRAY, |a, _| split(a)).lenient();
        t.set("string_to_table", args, TEXT, |a, _| Ok(super::set::elements(split(a)?))).lenient();
    }
}

fn shape(array: &Value) -> &[Dimension] {
    array.as_array().map_or(&[], Array::dimensions)
}

/// The dimension of the first argument that the second one numbers.
pub(super) fn dimension(a: &[Value]) -> Option<Dimension> {
    shape(&a[0]).get(usize::try_from(a[1].as_int() - 1).ok()?).copied()
}

/// An array of one dimension, with the lower bound of `model`.
fn like(model: &Value, values: Vec<Value>) -> Result<Value> {
    let lower = shape(model).first().map_or(1, |dimension| dimension.lower);
    Ok(Array::with_dimensions(vec![Dimension { lower, length: values.len() as i32 }], values)?.into())
}

/// Puts the rows of the first dimension in another order.
fn rearrange(array: &Value, order: impl FnOnce(&mut [&[Value]])) -> Result<Value> {
    let row_length = shape(array).first().map_or(1, |first| array.elements().len() / first.length as usize);
    let mut rows: Vec<_> = array.elements().chunks(row_length).collect();
    order(&mut rows);
    Ok(Array::with_dimensions(shape(array).to_vec(), rows.concat())?.into())
}

fn shuffle(array: &Value) -> Result<Value> {
    rearrange(array, |rows| super::random::RANDOM.with_borrow_mut(|random| random.shuffle(rows)))
}

/// Takes the array, the bounds that are given, a `+` or `-` for each bound that is given or left out, and
/// the new elements.
fn assign_slice(a: &[Value], _: &Call) -> Result<Value> {
    if a[1].elements().iter().any(Value::is_null) {
        return Err(error!(NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null"));
    }
    let mut given = a[1].elements().iter().map(Value::as_int);
    let mut bound = |mark: u8| if mark == b'+' { given.next() } else { None };
    let marks = a[2].as_bytes().as_chunks().0;
    let bounds: Vec<_> = marks.iter().map(|&[from, to]| (bound(from), bound(to))).collect();
    let mut array = a[0].as_array().cloned().unwrap_or_default();
    if !a[3].is_null() {
        array.set_slice(&bounds, a[3].elements())?;
    }
    Ok(array.into())
}

fn insert(array: &Value, item: &Value, at: usize) -> Result<Value> {
    if shape(array).len() > 1 {
        return Err(error!(DATA_EXCEPTION, "argument must be empty or one-dimensional array"));
    }
    let (before, after) = array.elements().split_at(at);
    like(array, [before, std::slice::from_ref(item), after].concat())
}

/// Joins along the first dimension. An operand with one dimension fewer is a single row.
fn concatenate(a: &Value, b: &Value) -> Result<Value> {
    let (dimensions, rows) = match (shape(a), shape(b)) {
        ([], _) if !b.is_null() => return Ok(b.clone()),
        (_, []) => return Ok(a.clone()),
        (left @ [_, inner @ ..], [added, same @ ..]) if inner == same => (left, added.length),
        (outer @ [_, inner @ ..], row) | (row, outer @ [_, inner @ ..]) if inner == row => (outer, 1),
        _ => return Err(error!(ARRAY_SUBSCRIPT_ERROR, "cannot concatenate incompatible arrays")),
    };
    let mut dimensions = dimensions.to_vec();
    dimensions[0].length += rows;
    make_room(element_count(&dimensions)? * size_of::<Value>())?;
    Ok(Array::with_dimensions(dimensions, [a.elements(), b.elements()].concat())?.into())
}

fn require_flat(array: &Value, action: &str) -> Result<()> {
    if shape(array).len() > 1 {
        return Err(cohort_wire::Error::unsupported(format_args!("{action} multidimensional arrays")));
    }
    Ok(())
}

fn positions(a: &[Value], call: &Call) -> Result<impl Iterator<Item = i64>> {
    require_flat(&a[0], "searching for elements in")?;
    let (ty, first) = (call.args[1], shape(&a[0]).first().map_or(1, |dimension| dimension.lower.into()));
    Ok((first..).zip(a[0].elements()).filter(move |(_, item)| equal(ty, item, &a[1])).map(|(at, _)| at))
}

fn remove(a: &[Value], call: &Call) -> Result<Value> {
    require_flat(&a[0], "removing elements from")?;
    let kept = a[0].elements().iter().filter(|item| !equal(call.args[1], item, &a[1]));
    if a[0].is_null() { Ok(Value::Null) } else { like(&a[0], kept.cloned().collect()) }
}

fn fill(a: &[Value], _: &Call) -> Result<Value> {
    if a[1..].iter().any(|list| list.is_null() || list.elements().iter().any(Value::is_null)) {
        return Err(error!(NULL_VALUE_NOT_ALLOWED, "dimension values cannot be null"));
    }
    let lengths = a[1].elements().iter().map(|length| Dimension { lower: 1, length: length.as_int() as i32 });
    let mut dimensions: Vec<_> = lengths.collect();
    if let Some(lowers) = a.get(2).map(Value::elements) {
        if lowers.len() != dimensions.len() {
            return Err(error!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts"));
        }
        dimensions
            .iter_mut()
            .zip(lowers)
            .for_each(|(dimension, lower)| dimension.lower = lower.as_int() as i32);
    }
    let count = element_count(&dimensions)?;
    make_room(count * (size_of::<Value>() + a[0].heap_size()))?;
    let values = gather(repeat_n(&a[0], count).cloned().map(Ok))?;
    Ok(Array::with_dimensions(dimensions, values)?.into())
}

/// Whether some element of `wanted` is in `among`, or if not `present`, is missing from it. NULL is never found.
fn any_has_presence(wanted: &Value, among: &Value, present: bool, call: &Call) -> Result<bool> {
    let (ty, wanted, among) = (call.args[0].scalar(), wanted.elements(), among.elements());
    let key = move |value| {
        let mut bytes = Vec::new();
        key::append(&mut bytes, ty, value, Order::ASC);
        bytes
    };
    let many = wanted.len() > 4 && wanted.len() * among.len() > FEW_PAIRS;
    let paced_key = |value| pace::step(size_of_val(among)).map(|()| key(value));
    let set = many.then(|| among.iter().map(paced_key).collect::<Result<HashSet<_>>>()).transpose()?;
    for item in wanted {
        pace::step(size_of_val(wanted))?;
        let is_found = match &set {
            _ if item.is_null() => false,
            Some(set) => set.contains(&key(item)),
            None => among.iter().any(|other| equal(ty, item, other)),
        };
        if is_found == present {
            return Ok(true);
        }
    }
    Ok(false)
}

fn join(a: &[Value], call: &Call) -> Result<Value> {
    if a[0].is_null() || a[1].is_null() {
        return Ok(Value::Null);
    }
    let stand_in = a.get(2).filter(|text| !text.is_null());
    let items = a[0].elements().iter().filter_map(|item| if item.is_null() { stand_in } else { Some(item) });
    let mut out = Vec::new();
    for (index, item) in items.enumerate() {
        out.extend_from_slice(if index == 0 { b"" } else { a[1].as_bytes() });
        text::write(&mut out, call.args[0].scalar(), item, call.context)?;
        make_room(out.len())?;
    }
    Ok(into_string(out).into())
}

/// An array of one dimension, within the size limit.
pub(super) fn collect(items: impl Iterator<Item = Value>) -> Result<Value> {
    Ok(Array::new(gather(items.map(Ok))?).into())
}

/// The elements for an array, within the size limit.
pub(super) fn gather(items: impl Iterator<Item = Result<Value>>) -> Result<Vec<Value>> {
    let mut values = Vec::with_capacity(items.size_hint().0.min(MAX_ELEMENTS));
    for item in items {
        if values.len() == MAX_ELEMENTS {
            return Err(too_large());
        }
        pace::step(size_of_val(&values[..]))?;
        values.push(item?);
    }
    Ok(values)
}

fn split(a: &[Value]) -> Result<Value> {
    let item =
        |piece: &str| Some(Value::from(piece)).filter(|item| Some(item) != a.get(2)).unwrap_or_default();
    match (a[0].as_str(), a[1].as_str()) {
        _ if a[0].is_null() => Ok(Value::Null),
        ("", _) => Ok(Array::default().into()),
        (text, _) if a[1].is_null() => collect(text.split_inclusive(|_| true).map(item)),
        (text, "") => collect([item(text)].into_iter()),
        (text, separator) => collect(text.split(separator).map(item)),
    }
}
