//! Seeded random values, drawn so that extremes and equal pairs are common.

use cohort_types::{Array, DefaultContext, Interval, Kind, Numeric, Type, Value, text};
use fastrand::Rng;

/// Every type that a column can have, but for those that only the catalog makes values of.
pub fn storable_types() -> Vec<Type> {
    Type::all()
        .filter(|ty| {
            !ty.is_pseudo() && !ty.is_vector() && !matches!(ty.kind(), Kind::Aclitem | Kind::PgNodeTree)
        })
        .collect()
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn value_or_null(rng: &mut Rng, ty: Type) -> Value {
    if rng.u8(..8) == 0 { Value::Null } else { value(rng, ty) }
}

pub fn value(rng: &mut Rng, ty: Type) -> Value {
    let parse = |text: &str| text::parse(ty, text, &DefaultContext).unwrap();
    if let Some(element) = ty.element() {
        let array = Array::new((0..rng.usize(..4)).map(|_| value_or_null(rng, element)).collect());
        return match rng.u8(..6) {
            0 => Array::from_rows(&[array.clone().into(), array.into()]).unwrap().into(),
            _ => array.into(),
        };
    }
    match ty.kind() {
        Kind::Bool => rng.bool().into(),
        Kind::Int2 => signed(rng, 16).into(),
        Kind::Int4 => signed(rng, 32).into(),
        Kind::Int8 | Kind::Xid8 | Kind::PgLsn => signed(rng, 64).into(),
        Kind::Char => Value::Int(rng.i64(0..256)),
        Kind::Tid => (signed(rng, 49) & ((1 << 48) - 1)).into(),
        Kind::Float4 | Kind::Float8 if rng.bool() => {
            parse(pick(rng, &["0", "-0", "1", "-2.5", "NaN", "inf", "-inf"]))
        }
        Kind::Float4 => {
            f64::from(Some(f32::from_bits(rng.u32(..))).filter(|x| x.is_finite()).unwrap_or(1.0)).into()
        }
        Kind::Float8 => Some(f64::from_bits(rng.u64(..))).filter(|x| x.is_finite()).unwrap_or(1.0).into(),
        Kind::Numeric if rng.bool() => parse(pick(
            rng,
            &["0", "0.00", "1", "1.0", "-1.00", "10", "NaN", "inf", "-inf", "1e60", "-1e-60"],
        )),
        Kind::Numeric => Numeric::new(rng.i128(..) >> rng.u32(..128), rng.u8(..6)).into(),
        Kind::Text | Kind::Varchar | Kind::Bpchar | Kind::Name => {
            let length = pick(rng, &[0, 1, 2, 3, 8, 300]);
            let pieces =
                ["a", "B", " ", " ", "é", "\u{1}", "%", "_", "\\", "\"", ",", "{", "(", "[", "1", "NULL"];
            parse(&(0..length).map(|_| pick(rng, &pieces)).collect::<String>())
        }
        Kind::Bytea => (0..rng.usize(..4)).map(|_| pick(rng, &[0, 1, 255])).collect::<Vec<u8>>().into(),
        Kind::Date | Kind::Timestamp | Kind::Timestamptz if rng.u8(..3) == 0 => {
            parse(pick(rng, &["infinity", "-infinity", "4714-11-24 BC", "294276-12-31 23:59:59.999999"]))
        }
        Kind::Date => signed(rng, 32).clamp(-2_000_000, 2_145_031_948).into(),
        Kind::Timestamp | Kind::Timestamptz => signed(rng, 58).into(),
        Kind::Time => signed(rng, 37).abs().into(),
        Kind::Interval if rng.bool() => {
            parse(pick(rng, &["1 mon", "30 days", "720:00", "0", "infinity", "-infinity"]))
        }
        Kind::Interval => {
            Interval { months: signed(rng, 32) as i32, days: signed(rng, 32) as i32, micros: signed(rng, 63) }
                .into()
        }
        Kind::Uuid => Value::Uuid(i128::from(signed(rng, 64)).to_be_bytes()),
        Kind::Json | Kind::Jsonb => parse(&json(rng, 3)),
        Kind::Timetz => {
            parse(pick(rng, &["00:00+15:59", "24:00-15:59:59", "12:00+01", "11:00Z", "11:00:00.5-03:30"]))
        }
        Kind::Inet if rng.bool() => parse(pick(rng, &["10.1.2.3/8", "10.0.0.1/16", "::1/64", "1.2.3.4/0"])),
        Kind::Inet | Kind::Cidr => {
            parse(pick(rng, &["10.0.0.0/8", "10.0.0.0/16", "10.0.0.1", "::/0", "ffff::1"]))
        }
        _ => (signed(rng, 32) as u32).into(),
    }
}

fn json(rng: &mut Rng, depth: u8) -> String {
    let (count, shape) = (rng.usize(..3), rng.u8(..=depth.min(2)));
    let mut parts = |keys: &[&str]| {
        (0..count).map(|_| [pick(rng, keys), &json(rng, depth - 1)].concat()).collect::<Vec<_>>().join(" ,")
    };
    match shape {
        1 => format!("[{}]", parts(&[""])),
        2 => format!("{{{}}}", parts(&["\"a\":", "\"B\" : ", "\"\":", "\"aa\":"])),
        _ => pick(rng, &["null", "true", "1", "1.0", "-2e3", "\"a\"", r#""\u00e9\n\"""#]).to_owned(),
    }
}

fn signed(rng: &mut Rng, bits: u32) -> i64 {
    match rng.u8(..8) {
        0 => pick(rng, &[i64::MIN, i64::MAX]) >> (64 - bits),
        1 | 2 => rng.i64(-2..=2),
        _ => rng.i64(..) >> rng.u32(64 - bits..64),
    }
}
