//! Properties of the text, binary, row and key forms, over seeded random values of every type.

use std::hash::{DefaultHasher, Hasher};

use cohort_types::key::{self, Order};
use cohort_types::row::{self, Field, Layout};
use cohort_types::{
    CastContext, DefaultContext, NO_TYPMOD, Type, Value, apply_typmod, binary, compare, equal, hash, text,
};
use cohort_wire::SqlState;
use fastrand::Rng;

use crate::values::{pick, storable_types, value, value_or_null};

fn key_of(ty: Type, value: &Value, order: Order) -> Vec<u8> {
    let mut bytes = Vec::new();
    key::append(&mut bytes, ty, value, order);
    bytes
}

fn hash_of(ty: Type, value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    hash(ty, value, &mut hasher);
    hasher.finish()
}

fn stored(layout: &Layout, values: &[Value]) -> Vec<u8> {
    let mut bytes = Vec::new();
    layout.write(&mut bytes, values).unwrap();
    bytes
}

fn random_row(rng: &mut Rng) -> (Vec<Type>, Vec<Value>) {
    let choices =
        if rng.bool() { storable_types() } else { vec![Type::INT4, Type::INT8, Type::BOOL, Type::TEXT] };
    let types: Vec<_> = (0..pick(rng, &[1, 3, 8, 9, 70])).map(|_| pick(rng, &choices)).collect();
    let draw = pick(rng, &[value, value_or_null]);
    let values = types.iter().map(|&ty| draw(rng, ty)).collect();
    (types, values)
}

#[test]
fn text_and_binary_forms_read_back() {
    let mut rng = Rng::with_seed(1);
    for ty in storable_types() {
        for _ in 0..300 {
            let value = value(&mut rng, ty);
            let shown = text::to_string(ty, &value, &DefaultContext).unwrap();
            assert_eq!(text::parse(ty, &shown, &DefaultContext).as_ref(), Ok(&value), "{ty} {shown}");
            let mut bytes = Vec::new();
            binary::write(&mut bytes, ty, &value).unwrap();
            assert_eq!(binary::parse(ty, &bytes).as_ref(), Ok(&value), "{ty} {shown}");
        }
    }
}

#[test]
fn keys_order_as_values_do_and_none_begins_another() {
    let mut rng = Rng::with_seed(2);
    for ty in storable_types() {
        for _ in 0..1000 {
            let (a, b) = (value_or_null(&mut rng, ty), value_or_null(&mut rng, ty));
            let order = Order { descending: rng.bool(), nulls_first: rng.bool() };
            let reversed = if a.is_null() || b.is_null() { order.nulls_first } else { order.descending };
            let expected = if reversed { compare(ty, &b, &a) } else { compare(ty, &a, &b) };
            let (a_key, b_key) = (key_of(ty, &a, order), key_of(ty, &b, order));
            assert_eq!(a_key.cmp(&b_key), expected, "{ty} {a:?} {b:?} {order:?}");
            assert_eq!(a_key.starts_with(&b_key), expected.is_eq(), "{ty} {a:?} {b:?}");
            assert_eq!(equal(ty, &a, &b), expected.is_eq());
            assert!(expected.is_ne() || hash_of(ty, &a) == hash_of(ty, &b));
            assert_eq!(matches!(a_key[0], 0x00 | 0xFF), a.is_null());
        }
    }
}

#[test]
fn integer_keys_keep_their_order_where_their_length_changes() {
    let edges = (0..64).map(|bit| 1_i64 << bit).flat_map(|edge| [edge, edge.wrapping_neg()]);
    let mut numbers: Vec<_> = edges.flat_map(|edge| [edge.wrapping_sub(1), edge]).chain(-300..300).collect();
    numbers.sort_unstable();
    numbers.dedup();
    assert!(numbers.iter().map(|&n| key_of(Type::INT8, &n.into(), Order::ASC)).is_sorted_by(|a, b| a < b));
}

#[test]
fn the_documented_examples_hold() {
    let columns = [(Type::INT2, Value::Int(5)), (Type::INT8, Value::Int(1000)), (Type::TEXT, "ab".into())];
    let key: Vec<_> = columns.iter().flat_map(|(ty, value)| key_of(*ty, value, Order::ASC)).collect();
    assert_eq!(key, [0x85, 0xF8, 0x03, 0xE8, 0x01, 0x61, 0x62, 0x00]);
    let layout = Layout::new([Type::INT4, Type::INT8, Type::TEXT]);
    assert_eq!(stored(&layout, &[7.into(), Value::Null, "hi".into()]), [7, 2, 7, 0, 0, 0, 3, b'h', b'i']);
}

#[test]
fn rows_read_back_in_any_order_after_a_column_is_added() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..500 {
        let (mut types, mut values) = random_row(&mut rng);
        let bytes = stored(&Layout::new(types.clone()), &values);
        types.push(Type::INT4);
        values.push(Value::Null);
        let layout = Layout::new(types);
        let mut reader = layout.reader(&bytes).unwrap();
        assert_eq!(reader.column_count(), values.len() - 1);
        for _ in 0..20 {
            let column = rng.usize(..values.len());
            assert_eq!(reader.value(column, |_| unreachable!()).unwrap(), values[column]);
        }
    }
}

#[test]
fn a_record_can_be_stored_but_not_received() {
    let inner = Value::record([Type::TEXT, Type::INT4].into(), vec!["a".into(), Value::Null]);
    let (record, mut bytes) = (Value::record([Type::RECORD].into(), vec![inner]), Vec::new());
    row::encode(&mut bytes, Type::RECORD, &record).unwrap();
    assert_eq!(row::decode(Type::RECORD, &bytes), Ok(record));
    assert_eq!(binary::parse(Type::RECORD, &bytes).unwrap_err().code, SqlState::FEATURE_NOT_SUPPORTED);
}

#[test]
fn fields_can_be_copied_or_moved_out_of_line() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..300 {
        let (types, values) = random_row(&mut rng);
        let layout = Layout::new(types.clone());
        let (bytes, mut copy, mut outside) = (stored(&layout, &values), Vec::new(), Vec::new());
        let (mut reader, mut writer) = (layout.reader(&bytes).unwrap(), layout.writer(&mut copy));
        for (column, &ty) in types.iter().enumerate() {
            match reader.field(column).unwrap() {
                Field::Inline(contents) if row::fixed_width(ty).is_none() && rng.bool() => {
                    writer.field(Field::External([outside.len() as u8; 12]));
                    outside.push(contents.to_vec());
                }
                field => writer.field(field),
            }
        }
        let mut reader = layout.reader(&copy).unwrap();
        for (column, value) in values.iter().enumerate() {
            assert_eq!(
                &reader.value(column, |pointer| Ok(outside[usize::from(pointer[0])].clone())).unwrap(),
                value
            );
        }
    }
}

#[test]
fn overwriting_gives_the_bytes_of_a_fresh_row() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..500 {
        let (types, mut values) = random_row(&mut rng);
        let layout = Layout::new(types.clone());
        let (mut bytes, column) = (stored(&layout, &values), rng.usize(..types.len()));
        let new = value_or_null(&mut rng, types[column]);
        let possible =
            row::fixed_width(types[column]).is_some() && !new.is_null() && !values[column].is_null();
        assert_eq!(layout.overwrite(&mut bytes, column, &new), Ok(possible));
        if possible {
            values[column] = new;
        }
        assert_eq!(bytes, stored(&layout, &values));
    }
}

#[test]
fn a_string_written_directly_is_stored_as_its_value_is() {
    let (mut rng, mut written) = (Rng::with_seed(6), 0);
    for _ in 0..1000 {
        let ty = pick(&mut rng, &[Type::VARCHAR, Type::BPCHAR]);
        let (layout, string) = (Layout::new([ty]), value(&mut rng, ty));
        let typmod =
            if rng.bool() { NO_TYPMOD } else { ty.typmod(&[pick(&mut rng, &[1, 3, 84, 600])]).unwrap() };
        let mut bytes = Vec::new();
        if layout.writer(&mut bytes).text_form(string.as_str(), typmod) {
            assert_eq!(
                bytes,
                stored(&layout, &[apply_typmod(string, ty, typmod, CastContext::Assignment).unwrap()])
            );
            written += 1;
        }
    }
    assert!(written > 500);
}

#[test]
fn an_integer_written_directly_is_stored_as_its_value_is() {
    for (ty, largest) in
        [(Type::INT2, i16::MAX.into()), (Type::INT4, i32::MAX.into()), (Type::INT8, i64::MAX)]
    {
        let layout = Layout::new([ty]);
        let written = |text: &str| {
            let mut bytes = Vec::new();
            let is_written = layout.writer(&mut bytes).text_form(text, NO_TYPMOD);
            is_written.then_some(bytes)
        };
        for number in [0, -1, 258, largest, -largest - 1] {
            assert_eq!(written(&format!(" {number} ")), Some(stored(&layout, &[number.into()])));
        }
        for refused in ["", "1.5", &(i128::from(largest) + 1).to_string()] {
            assert_eq!(written(refused), None);
        }
    }
}

#[test]
fn a_damaged_row_reads_as_something_or_as_corrupt() {
    let (mut rng, mut refused) = (Rng::with_seed(7), 0);
    for _ in 0..2000 {
        let (types, values) = random_row(&mut rng);
        let layout = Layout::new(types.clone());
        let mut bytes = stored(&layout, &values);
        let at = rng.usize(..bytes.len());
        if rng.bool() {
            bytes[at] = rng.u8(..);
        } else {
            bytes.truncate(at);
        }
        let outcome = layout.reader(&bytes).and_then(|mut reader| {
            types.iter().enumerate().try_for_each(|(column, &ty)| {
                text::to_string(ty, &reader.value(column, |_| Ok(Vec::new()))?, &DefaultContext).map(drop)
            })
        });
        if let Err(error) = outcome {
            assert_eq!(error.code, SqlState::DATA_CORRUPTED);
            refused += 1;
        }
    }
    assert!(refused > 1000);
}
