//! Odd input gets an error or a sound value, and never a panic.

use cohort_types::function::{self, Body, Call};
use cohort_types::{Array, Cast, CastContext, DefaultContext, Type, Value};
use cohort_types::{apply_typmod, binary, common_type, resolve_function, text, validate_utf8};
use cohort_wire::Result;
use fastrand::Rng;

use crate::values::{pick, storable_types, value, value_or_null};

/// A sound value of a type survives that type's binary form.
fn assert_sound(ty: Type, outcome: Result<Value>, origin: &dyn std::fmt::Debug) {
    if let Some(value) = outcome.ok().filter(|value| !value.is_null() && !ty.is_pseudo()) {
        let mut bytes = Vec::new();
        binary::write(&mut bytes, ty, &value).unwrap();
        let read = binary::parse(ty, &bytes).unwrap_or_else(|error| panic!("{error} from {origin:?}"));
        assert_eq!(format!("{read:?}"), format!("{value:?}"), "from {origin:?}");
    }
}

#[test]
fn every_function_is_reachable_and_takes_extreme_arguments() {
    let mut functions: Vec<_> = function::all().collect();
    functions.sort_by_key(|function| function.name);
    let mut rng = Rng::with_seed(1);
    for function in functions.into_iter().filter(|function| {
        ![Type::RECORD, Type::ANYENUM, Type::ACLITEM].iter().any(|ty| function.args.contains(ty))
            && function.result != Type::RECORD
    }) {
        let concrete = |&ty: &Type| match ty {
            Type::ANYARRAY | Type::ANYCOMPATIBLEARRAY => Type::INT4_ARRAY,
            _ if ty.is_pseudo() => Type::INT4,
            _ => ty,
        };
        let types: Vec<_> = function.args.iter().map(concrete).collect();
        let resolved = resolve_function(function.name, function::named(function.name), &types).unwrap();
        assert!(std::ptr::eq(resolved.function, function), "{function:?}");
        let call = Call { context: &DefaultContext, args: &resolved.args, result: resolved.result };
        // These rightly make up to a gigabyte out of a large integer.
        let bulky = ["repeat", "lpad", "rpad", "array_fill", "factorial"].contains(&function.name);
        for _ in 0..if bulky { 0 } else { 40 } {
            let draw = if function.strict { value } else { value_or_null };
            let args: Vec<_> = types.iter().map(|&ty| draw(&mut rng, ty)).collect();
            let outcome = match function.body {
                Body::Scalar(body) => body(&args, &call),
                Body::Binary(body) => body(&args[0], &args[1], &call),
                Body::Set(body) => {
                    body(&args, &call).and_then(|rows| rows.take(3).last().unwrap_or(Ok(Value::Null)))
                }
                Body::Aggregate(start) => {
                    let mut state = start(&resolved.args);
                    state
                        .add(&args)
                        .and_then(|()| state.add(&args))
                        .and_then(|()| state.result(&DefaultContext))
                }
            };
            assert_sound(resolved.result, outcome, &(function.name, &args));
        }
    }
}

#[test]
fn every_cast_takes_extreme_values() {
    let (types, mut rng) = (storable_types(), Rng::with_seed(2));
    let pairs = types.iter().flat_map(|&from| types.iter().map(move |&to| (from, to)));
    for cast in pairs.filter_map(|(from, to)| Cast::find(from, to, CastContext::Explicit)) {
        for _ in 0..20 {
            let value = value(&mut rng, cast.from);
            assert_sound(cast.to, cast.apply(&value, &DefaultContext), &(cast, &value));
        }
    }
}

#[test]
fn mangled_input_is_read_or_refused() {
    let mut rng = Rng::with_seed(3);
    let noise = [
        "-",
        "+",
        ".",
        ":",
        "/",
        " ",
        "T",
        "e",
        "é",
        "{",
        "}",
        "\"",
        "\\",
        "0",
        "99999999999",
        "jan",
        "P",
        "J",
        "pm",
    ];
    for ty in storable_types() {
        for _ in 0..400 {
            let value = value(&mut rng, ty);
            let mut shown = text::to_string(ty, &value, &DefaultContext).unwrap();
            for _ in 0..rng.u8(1..4) {
                let start = shown.floor_char_boundary(rng.usize(..=shown.len()));
                let end = shown.floor_char_boundary(start + rng.usize(..6));
                shown.replace_range(start..end, pick(&mut rng, &noise));
            }
            if ty.kind() != Type::NUMERIC.kind() || !shown.contains('e') {
                assert_sound(ty, text::parse(ty, &shown, &DefaultContext), &shown);
            }
            let mut bytes = Vec::new();
            binary::write(&mut bytes, ty, &value).unwrap();
            bytes.insert(rng.usize(..=bytes.len()), pick(&mut rng, &[0, 1, 255]));
            bytes.pop();
            assert_sound(ty, binary::parse(ty, &bytes), &bytes);
        }
    }
}

#[test]
fn strings_must_be_utf8_without_nul() {
    let problem = |bytes| validate_utf8(bytes).unwrap_err().message.clone();
    assert_eq!(validate_utf8("né".as_bytes()), Ok("né"));
    assert_eq!(problem(b"a\0"), "invalid byte sequence for encoding \"UTF8\": 0x00");
    assert_eq!(problem(b"a\xE2\x28\xA1b"), "invalid byte sequence for encoding \"UTF8\": 0xe2 0x28 0xa1");
}

#[test]
fn only_an_explicit_cast_cuts_more_than_blanks() {
    let typmod = Type::VARCHAR.typmod(&[2]).unwrap();
    let assign = |text: &str| apply_typmod(text.into(), Type::VARCHAR, typmod, CastContext::Assignment);
    assert_eq!(assign("éa  "), Ok("éa".into()));
    assert_eq!(assign("abc").unwrap_err().message, "value too long for type character varying(2)");
}

#[test]
fn typmods_print_and_steer_input() {
    for (ty, modifiers, name) in [
        (Type::NUMERIC, &[8, -2][..], "numeric(8,-2)"),
        (Type::BPCHAR, &[], "bpchar"),
        (Type::VARCHAR.array().unwrap(), &[5], "character varying(5)[]"),
        (Type::TIMESTAMPTZ, &[3], "timestamp(3) with time zone"),
        (Type::INTERVAL, &[0x7FFF, 2], "interval(2)"),
    ] {
        assert_eq!(ty.format(ty.typmod(modifiers).unwrap()), name);
    }
    for (fields, input, output) in [
        ("day", "2", "2 days"),
        ("year", "1 year 7 mons", "1 year"),
        ("minute to second", "1:30", "00:01:30"),
    ] {
        let typmod = Type::interval_typmod(fields, None).unwrap();
        let value =
            text::parse_with_typmod(Type::INTERVAL, typmod, CastContext::Explicit, input, &DefaultContext)
                .unwrap();
        assert_eq!(Type::INTERVAL.format(typmod), format!("interval {fields}"));
        assert_eq!(text::to_string(Type::INTERVAL, &value, &DefaultContext).unwrap(), output);
    }
}

#[test]
fn branches_meet_at_their_widest_type() {
    assert_eq!(common_type("CASE", &[Type::UNKNOWN, Type::UNKNOWN]), Ok(Type::TEXT));
    assert_eq!(
        common_type("CASE", &[Type::INT2, Type::UNKNOWN, Type::NUMERIC, Type::INT8]),
        Ok(Type::NUMERIC)
    );
    assert_eq!(common_type("CASE", &[Type::VARCHAR, Type::TEXT]), Ok(Type::VARCHAR));
    let mismatch = common_type("UNION", &[Type::INT4, Type::TEXT]).unwrap_err();
    assert_eq!(mismatch.message, "UNION types integer and text cannot be matched");
}

#[test]
fn arrays_are_subscripted_sliced_and_grown() {
    let parse =
        |text| text::parse(Type::INT4_ARRAY, text, &DefaultContext).unwrap().as_array().unwrap().clone();
    let grid = parse("[0:1][1:3]={{1,2,3},{4,5,6}}");
    assert_eq!([grid.get(&[1, 2]), grid.get(&[2, 1]), grid.get(&[1])], [5.into(), Value::Null, Value::Null]);
    assert_eq!(grid.slice(&[(None, None), (Some(2), Some(9))]), parse("{{2,3},{5,6}}"));
    assert_eq!(grid.slice(&[(Some(1), Some(0))]), Array::default());
    let mut list = parse("{1}");
    list.set(&[-1], 7.into()).unwrap();
    assert_eq!(list, parse("[-1:1]={7,NULL,1}"));
    assert!(list.set(&[i64::MAX], 0.into()).is_err() && list.set(&[2_000_000_000], 0.into()).is_err());
}

#[test]
fn a_vector_in_binary_is_one_row_from_zero_without_nulls() {
    let is_accepted = |literal| {
        let (ty, mut bytes) = (Type::INT2.array().unwrap(), Vec::new());
        binary::write(&mut bytes, ty, &text::parse(ty, literal, &DefaultContext).unwrap()).unwrap();
        binary::receive(Type::INT2VECTOR, &bytes, &DefaultContext).is_ok()
    };
    let literals = ["[0:1]={1,2}", "{1,2}", "[0:1]={1,NULL}", "[0:0][0:0]={{1}}"];
    assert_eq!(literals.map(is_accepted), [true, false, false, false]);
}
