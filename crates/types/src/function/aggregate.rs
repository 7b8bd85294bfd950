//! Aggregates.

use std::cmp::Ordering;

use cohort_wire::{Result, error};

use super::regression::Pairs;
use super::{Arithmetic, Call, ScalarFn, Table};
use crate::array::{MAX_ELEMENTS, too_large};
use crate::numeric::Sum;
use crate::text::into_string;
use crate::ty::names::{
    ANYARRAY, ANYELEMENT, ANYNONARRAY, BOOL, BYTEA, FLOAT4, FLOAT8, INT2, INT4, INT8, INTERVAL, NUMERIC, TEXT,
};
use crate::value::make_room;
use crate::{Array, Context, Interval, Numeric, Type, Value, compare};

/// The running state of one aggregate over one group.
#[derive(Clone, Debug)]
pub struct Accumulator {
    /// The type of the first argument.
    ty: Type,
    /// How many rows have counted.
    count: i64,
    state: State,
}

#[derive(Clone, Debug)]
#[repr(u8)]
enum State {
    Count,
    Sum {
        total: Total,
        average: bool,
    },
    /// The least value so far if `keep` is `Less`, and otherwise the greatest.
    Extreme {
        best: Value,
        keep: Ordering,
    },
    Fold {
        result: Value,
        combine: fn(&Value, &Value) -> Value,
    },
    Spread {
        moments: Box<Moments>,
        sample: bool,
        root: bool,
    },
    Array {
        values: Vec<Value>,
        bytes: usize,
    },
    Pairs {
        sums: Box<Pairs>,
        finish: fn(&Pairs) -> Value,
    },
    String(Vec<u8>),
    /// Every argument of every row, for a function to make the result of.
    Collect {
        values: Vec<Value>,
        bytes: usize,
        types: Box<Types>,
        build: ScalarFn,
    },
}

#[derive(Clone, Debug)]
struct Types {
    args: Vec<Type>,
    result: Type,
}

#[derive(Clone, Debug)]
enum Total {
    Integer(i128),
    Float(f64),
    Numeric(Sum),
    Interval(Interval),
}

#[derive(Clone, Debug)]
enum Moments {
    /// The sum, and the sum of squared distances from the mean, which loses less than that of squares.
    Float {
        sum: f64,
        deviation: f64,
    },
    Exact {
        sum: Numeric,
        squares: Numeric,
    },
}

impl Accumulator {
    fn new(args: &[Type], state: State) -> Self {
        Self { ty: args.first().copied().unwrap_or(Type::VOID), count: 0, state }
    }

    fn sum(args: &[Type], average: bool) -> Self {
        let total = match args[0] {
            FLOAT4 | FLOAT8 => Total::Float(if average { 0.0 } else { -0.0 }),
            NUMERIC => Total::Numeric(Sum::default()),
            INTERVAL => Total::Interval(Interval::ZERO),
            _ => Total::Integer(0),
        };
        Self::new(args, State::Sum { total, average })
    }

    fn fold(args: &[Type], combine: fn(&Value, &Value) -> Value) -> Self {
        Self::new(args, State::Fold { result: Value::Null, combine })
    }

    pub(super) fn collect(args: &[Type], result: Type, build: ScalarFn) -> Self {
        let types = Box::new(Types { args: args.to_vec(), result });
        Self::new(args, State::Collect { values: Vec::new(), bytes: 0, types, build })
    }

    pub(super) fn pairs(args: &[Type], finish: fn(&Pairs) -> Value) -> Self {
        Self::new(args, State::Pairs { sums: Box::default(), finish })
    }

    fn spread(args: &[Type], sample: bool, root: bool) -> Self {
        let moments = match args[0] {
            FLOAT4 | FLOAT8 => Moments::Float { sum: 0.0, deviation: 0.0 },
            _ => Moments::Exact { sum: Numeric::ZERO, squares: Numeric::ZERO },
        };
        Self::new(args, State::Spread { moments: moments.into(), sample, root })
    }

    /// Takes in the arguments of one row. NULLs are skipped here, where the aggregate skips them.
    #[inline]
    pub fn add(&mut self, args: &[Value]) -> Result<()> {
        match (&mut self.state, args) {
            (State::Sum { total: Total::Integer(total), .. }, [Value::Int(number)]) => {
                *total += i128::from(*number);
            }
            (_, []) | (State::Count, [Value::Int(_)]) => {}
            (_, [value, rest @ ..]) => return self.add_value(value, rest),
        }
        self.count += 1;
        Ok(())
    }

    #[inline(never)]
    fn add_value(&mut self, value: &Value, rest: &[Value]) -> Result<()> {
        match &mut self.state {
            State::Array { .. } | State::Collect { .. } => self.add_other(value, rest)?,
            _ if value.is_null() => return Ok(()),
            State::Count => {}
            State::Sum { total: Total::Float(total), average } => {
                let ty = if *average { FLOAT8 } else { self.ty };
                *total = Arithmetic::Add.floats(ty, *total, value.as_float())?;
            }
            State::Sum { total: Total::Numeric(total), .. } => total.add(value.as_numeric())?,
            State::Extreme { best, keep } => {
                if self.count == 0 || compare(self.ty, best, value) != *keep {
                    best.assign(value);
                }
            }
            _ => self.add_other(value, rest)?,
        }
        self.count += 1;
        Ok(())
    }

    /// Apart from [`Self::add_value`], so that the commoner aggregates do not pay for its stack frame.
    #[inline(never)]
    fn add_other(&mut self, value: &Value, rest: &[Value]) -> Result<()> {
        match &mut self.state {
            State::Sum { total: Total::Interval(total), .. } => *total = total.plus(value.as_interval())?,
            State::Count | State::Sum { .. } | State::Extreme { .. } => {}
            State::Fold { result, combine } => {
                *result = if self.count == 0 { value.clone() } else { combine(result, value) }
            }
            State::Pairs { sums, .. } => {
                if let [Value::Float(x)] = rest {
                    sums.add(value.as_float(), *x);
                }
            }
            State::Spread { moments, .. } => moments.add(value, self.count)?,
            State::Array { values, bytes } => {
                if self.ty.is_array() {
                    check_row(values.first(), value)?;
                }
                if values.len() == MAX_ELEMENTS {
                    return Err(too_large());
                }
                *bytes += value.heap_size();
                make_room(*bytes)?;
                values.push(value.clone());
            }
            State::Collect { values, bytes, .. } => {
                for value in [value].into_iter().chain(rest) {
                    *bytes += value.heap_size();
                    values.push(value.clone());
                }
                make_room(*bytes + size_of_val(&values[..]))?;
            }
            State::String(bytes) => {
                let separator = rest.first().filter(|_| self.count > 0).map_or(&[][..], Value::as_bytes);
                make_room(bytes.len() + separator.len() + value.as_bytes().len())?;
                bytes.extend_from_slice(separator);
                bytes.extend_from_slice(value.as_bytes());
            }
        }
        Ok(())
    }

    /// The result so far. More rows may follow, as in a window.
    pub fn result(&self, context: &dyn Context) -> Result<Value> {
        Ok(match &self.state {
            State::Count => self.count.into(),
            State::Pairs { sums, finish } => finish(sums),
            _ if self.count == 0 => Value::Null,
            State::Sum { total, average: false } => match total {
                Total::Integer(total) if self.ty == INT8 => Numeric::new(*total, 0).into(),
                Total::Integer(total) => INT8.check_integer((*total).try_into().ok())?.into(),
                Total::Float(total) => (*total).into(),
                Total::Numeric(total) => total.total()?.into(),
                Total::Interval(total) => (*total).into(),
            },
            State::Sum { total, average: true } => match total {
                Total::Integer(total) => Numeric::new(*total, 0).over(&self.count.into())?.into(),
                Total::Float(total) => (total / self.count as f64).into(),
                Total::Numeric(total) => total.total()?.over(&self.count.into())?.into(),
                Total::Interval(total) => total.over(self.count as f64)?.into(),
            },
            State::Extreme { best: result, .. } | State::Fold { result, .. } => result.clone(),
            State::Spread { moments, sample, root } => {
                moments.finish(self.count, self.count - i64::from(*sample), *root)?
            }
            State::Array { values, .. } if self.ty.is_array() => Array::from_rows(values)?.into(),
            State::Array { values, .. } => Array::new(values.clone()).into(),
            State::Collect { values, types, build, .. } => {
                build(values, &Call { context, args: &types.args, result: types.result })?
            }
            State::String(bytes) if self.ty == BYTEA => bytes.as_slice().into(),
            State::String(bytes) => into_string(bytes.clone()).into(),
        })
    }

    /// Roughly how much memory the state holds beyond its own size.
    #[inline]
    pub fn heap_size(&self) -> usize {
        match &self.state {
            State::Extreme { best: value, .. } | State::Fold { result: value, .. } => value.heap_size(),
            State::Array { values, bytes } | State::Collect { values, bytes, .. } => {
                values.capacity() * size_of::<Value>() + bytes
            }
            State::String(bytes) => bytes.capacity(),
            _ => 0,
        }
    }
}

impl Moments {
    fn add(&mut self, value: &Value, earlier: i64) -> Result<()> {
        match self {
            Self::Float { sum, deviation } => {
                let (x, count) = (value.as_float(), (earlier + 1) as f64);
                *sum = Arithmetic::Add.floats(FLOAT8, *sum, x)?;
                let distance = x * count - *sum;
                *deviation += distance * distance / (count * earlier.max(1) as f64);
            }
            Self::Exact { sum, squares } => {
                let x =
                    if let Value::Int(number) = value { &Numeric::from(*number) } else { value.as_numeric() };
                (*sum, *squares) = (sum.plus(x)?, squares.plus(&x.times(x)?)?);
            }
        }
        Ok(())
    }

    /// The variance with `freedom` as its divisor, or its root.
    fn finish(&self, count: i64, freedom: i64, root: bool) -> Result<Value> {
        Ok(match self {
            _ if freedom == 0 => Value::Null,
            Self::Float { deviation, .. } => {
                let variance = deviation / freedom as f64;
                if root { variance.sqrt() } else { variance }.into()
            }
            Self::Exact { sum, squares } => {
                let excess = squares.times(&count.into())?.minus(&sum.times(sum)?)?;
                if excess.signum() <= 0 {
                    return Ok(Numeric::ZERO.into());
                }
                let variance = excess.over(&Numeric::new(i128::from(count) * i128::from(freedom), 0))?;
                if root { variance.sqrt_to(variance.scale())? } else { variance }.into()
            }
        })
    }
}

/// Whether an array can be the next row of an `array_agg`.
fn check_row(first: Option<&Value>, row: &Value) -> Result<()> {
    let Some(row) = row.as_array() else {
        return Err(error!(NULL_VALUE_NOT_ALLOWED, "cannot accumulate null arrays"));
    };
    match first.and_then(Value::as_array) {
        None if row.values().is_empty() => {
            Err(error!(ARRAY_SUBSCRIPT_ERROR, "cannot accumulate empty arrays"))
        }
        Some(first) if first.dimensions() != row.dimensions() => {
            Err(error!(ARRAY_SUBSCRIPT_ERROR, "cannot accumulate arrays of different dimensionality"))
        }
        _ => Ok(()),
    }
}

pub(super) fn register(t: &mut Table) {
    for args in [&[][..], &[Type::ANY]] {
        t.aggregate("count", args, INT8, |args| Accumulator::new(args, State::Count));
    }
    for (ty, sum, average) in [
        (INT2, INT8, NUMERIC),
        (INT4, INT8, NUMERIC),
        (INT8, NUMERIC, NUMERIC),
        (NUMERIC, NUMERIC, NUMERIC),
        (FLOAT4, FLOAT4, FLOAT8),
        (FLOAT8, FLOAT8, FLOAT8),
        (INTERVAL, INTERVAL, INTERVAL),
    ] {
        t.aggregate("sum", &[ty], sum, |args| Accumulator::sum(args, false));
        t.aggregate("avg", &[ty], average, |args| Accumulator::sum(args, true));
        if ty != INTERVAL {
            t.aggregate("var_pop", &[ty], average, |args| Accumulator::spread(args, false, false));
            t.aggregate("stddev_pop", &[ty], average, |args| Accumulator::spread(args, false, true));
            for (variance, deviation) in [("variance", "stddev"), ("var_samp", "stddev_samp")] {
                t.aggregate(variance, &[ty], average, |args| Accumulator::spread(args, true, false));
                t.aggregate(deviation, &[ty], average, |args| Accumulator::spread(args, true, true));
            }
        }
    }
    let without = [BOOL, Type::UUID, Type::CHAR, Type::NAME, Type::JSONB];
    for ty in super::comparison::ordered_types().filter(|ty| !without.contains(ty)) {
        t.aggregate("min", &[ty], ty, |args| {
            Accumulator::new(args, State::Extreme { best: Value::Null, keep: Ordering::Less })
        });
        t.aggregate("max", &[ty], ty, |args| {
            Accumulator::new(args, State::Extreme { best: Value::Null, keep: Ordering::Greater })
        });
    }
    for name in ["bool_and", "every"] {
        t.aggregate(name, &[BOOL], BOOL, |args| {
            Accumulator::fold(args, |a, b| (a.as_bool() && b.as_bool()).into())
        });
    }
    t.aggregate("bool_or", &[BOOL], BOOL, |args| {
        Accumulator::fold(args, |a, b| (a.as_bool() || b.as_bool()).into())
    });
    for ty in [INT2, INT4, INT8] {
        t.aggregate("bit_and", &[ty], ty, |args| {
            Accumulator::fold(args, |a, b| (a.as_int() & b.as_int()).into())
        });
        t.aggregate("bit_or", &[ty], ty, |args| {
            Accumulator::fold(args, |a, b| (a.as_int() | b.as_int()).into())
        });
        t.aggregate("bit_xor", &[ty], ty, |args| {
            Accumulator::fold(args, |a, b| (a.as_int() ^ b.as_int()).into())
        });
    }
    t.aggregate("any_value", &[ANYELEMENT], ANYELEMENT, |args| {
        Accumulator::fold(args, |first, _| first.clone())
    });
    for ty in [ANYNONARRAY, ANYARRAY] {
        t.aggregate("array_agg", &[ty], ANYARRAY, |args| {
            Accumulator::new(args, State::Array { values: Vec::new(), bytes: 0 })
        });
    }
    for ty in [TEXT, BYTEA] {
        t.aggregate("string_agg", &[ty, ty], ty, |args| Accumulator::new(args, State::String(Vec::new())));
    }
}
