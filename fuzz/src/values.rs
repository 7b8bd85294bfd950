//! The text and binary forms of every type. An input is one byte for the type, and then the value.
//! A value that is accepted must survive each of its encodings, and goes through every cast.

use cohort_types::{Cast, CastContext, DefaultContext, Type, Value, binary, equal, key, row, text};

const CONTEXT: &DefaultContext = &DefaultContext;
const SEEDS_PER_TYPE: usize = 150;

fn types() -> &'static [Type] {
    static TYPES: std::sync::LazyLock<Vec<Type>> = std::sync::LazyLock::new(|| Type::all().collect());
    &TYPES
}

fn split(input: &[u8]) -> Option<(Type, &[u8])> {
    let (&number, rest) = input.split_first()?;
    Some((*types().get(usize::from(number))?, rest))
}

/// For each type, the scripts' literals that it accepts, as `form` writes them.
fn seeds(form: impl Fn(Type, &str, &Value) -> Vec<u8>) -> Vec<Vec<u8>> {
    let (literals, mut seeds) = (crate::scripts::literals(), Vec::new());
    for (number, &ty) in types().iter().enumerate() {
        let accepted: Vec<_> = literals
            .iter()
            .filter_map(|it| Some(form(ty, it, &text::parse(ty, it, CONTEXT).ok()?)))
            .collect();
        let spread = accepted.iter().step_by(accepted.len() / SEEDS_PER_TYPE + 1);
        seeds.extend(spread.map(|value| [&[number as u8], &value[..]].concat()));
    }
    seeds
}

fn exercise(ty: Type, value: &Value) {
    let assert_same = |form, copy: cohort_wire::Result<Value>| {
        let copy = copy.unwrap_or_else(|error| panic!("{ty:?} {value:?} in {form}: {error}"));
        assert!(!ty.is_orderable() || equal(ty, value, &copy), "{ty:?} {value:?} in {form} became {copy:?}");
    };
    if let Ok(written) = text::to_string(ty, value, CONTEXT)
        && !ty.scalar().is_object_name()
    {
        assert_same("text", text::parse(ty, &written, CONTEXT));
    }
    let mut bytes = Vec::new();
    if ty.scalar() != Type::ACLITEM && binary::send(&mut bytes, ty, value, CONTEXT).is_ok() {
        assert_same("binary", binary::receive(ty, &bytes, CONTEXT));
    }
    bytes.clear();
    if !ty.is_pseudo() && row::encode(&mut bytes, ty, value).is_ok() {
        assert_same("a row", row::decode(ty, &bytes));
    }
    if ty.is_orderable() {
        key::append(&mut bytes, ty, value, key::Order::DESC);
    }
    for &to in types().iter().filter(|to| !to.is_pseudo() && !ty.is_string()) {
        if let Some(Ok(cast)) = Cast::find(ty, to, CastContext::Explicit).map(|it| it.apply(value, CONTEXT))
            && !cast.is_null()
        {
            _ = text::to_string(to, &cast, CONTEXT);
        }
    }
}

pub mod text_values {
    use super::{CONTEXT, exercise, split, text};

    pub fn seeds() -> Vec<Vec<u8>> {
        super::seeds(|_, literal, _| literal.into())
    }

    pub fn run(input: &[u8]) {
        if let Some((ty, bytes)) = split(input)
            && let Ok(value) = cohort_types::validate_utf8(bytes).and_then(|it| text::parse(ty, it, CONTEXT))
        {
            exercise(ty, &value);
        }
    }
}

pub mod binary_values {
    use super::{CONTEXT, binary, exercise, split};

    pub fn seeds() -> Vec<Vec<u8>> {
        super::seeds(|ty, _, value| {
            let mut bytes = Vec::new();
            _ = binary::send(&mut bytes, ty, value, CONTEXT);
            bytes
        })
    }

    pub fn run(input: &[u8]) {
        if let Some((ty, bytes)) = split(input)
            && let Ok(value) = binary::receive(ty, bytes, CONTEXT)
        {
            exercise(ty, &value);
        }
    }
}
