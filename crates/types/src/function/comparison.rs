//! Comparison operators.

use std::cmp::Ordering;

use super::{ScalarFn, Table, Tag};
use crate::order::check_comparable;
use crate::{Type, Value, compare};

/// The bits say whether it holds for greater, equal and less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq = 0b010,
    Ne = 0b101,
    Lt = 0b001,
    Le = 0b011,
    Gt = 0b100,
    Ge = 0b110,
}

impl Comparison {
    #[inline]
    pub fn holds(self, ordering: Ordering) -> bool {
        self as u8 >> (ordering as i8 + 1) & 1 == 1
    }

    /// The comparison that says the same with its operands swapped.
    pub fn commuted(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

macro_rules! operator {
    ($symbol:literal, $comparison:ident) => {
        ($symbol, Comparison::$comparison, |a, call| {
            check_comparable(&a[0], &a[1])?;
            Ok(Comparison::$comparison.holds(compare(call.args[0], &a[0], &a[1])).into())
        })
    };
}

const OPERATORS: [(&str, Comparison, ScalarFn); 6] = [
    operator!("=", Eq),
    operator!("<>", Ne),
    operator!("<", Lt),
    operator!("<=", Le),
    operator!(">", Gt),
    operator!(">=", Ge),
];

/// Types that are held alike, so that any two of a family compare without a cast.
const FAMILIES: [&[Type]; 3] =
    [&[Type::INT2, Type::INT4, Type::INT8], &[Type::FLOAT4, Type::FLOAT8], &[Type::TEXT, Type::NAME]];

/// The types with an order of their own. varchar borrows that of text, and the reg* types that of oid.
pub(super) fn ordered_types() -> impl Iterator<Item = Type> {
    let own = |ty: &Type| {
        ty.is_orderable()
            && !ty.is_array()
            && !ty.is_object_name()
            && ![Type::VARCHAR, Type::PG_NODE_TREE, Type::CIDR].contains(ty)
    };
    Type::all().filter(own).chain([Type::ANYARRAY, Type::ANYENUM])
}

pub(super) fn register(t: &mut Table) {
    for left in ordered_types() {
        let family = FAMILIES.into_iter().find(|family| family.contains(&left));
        for &right in family.unwrap_or(&[left]) {
            for (symbol, comparison, body) in OPERATORS {
                t.scalar(symbol, &[left, right], Type::BOOL, body).tag = Tag::Compare(comparison);
            }
        }
    }
    for &(symbol, comparison, body) in &OPERATORS[..2] {
        for right in [Type::XID, Type::INT4] {
            t.scalar(symbol, &[Type::XID, right], Type::BOOL, body).tag = Tag::Compare(comparison);
        }
    }
    for ty in [Type::CID, Type::ACLITEM] {
        t.scalar("=", &[ty, ty], Type::BOOL, OPERATORS[0].2).tag = Tag::Compare(Comparison::Eq);
    }
    t.scalar("num_nulls", &[Type::ANY], Type::INT4, |a, _| Ok(count_nulls(a).into())).variadic().lenient();
    t.scalar("num_nonnulls", &[Type::ANY], Type::INT4, |a, _| Ok((a.len() as i64 - count_nulls(a)).into()))
        .variadic()
        .lenient();
}

fn count_nulls(values: &[Value]) -> i64 {
    values.iter().filter(|value| value.is_null()).count() as i64
}
