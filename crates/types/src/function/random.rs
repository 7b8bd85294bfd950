//! Random numbers and UUIDs.

use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use cohort_wire::{Result, error};
use fastrand::Rng;
use uuid::Uuid;

use super::Table;
use crate::datetime::UNIX_EPOCH_TIMESTAMP;
use crate::ty::names::{BOOL, FLOAT4, FLOAT8, INT2, INT4, INT8, TIMESTAMPTZ, UUID};
use crate::{Type, Value};

thread_local! {
    /// Seeded by the operating system at first use, so that forked processes draw different numbers.
    pub(super) static RANDOM: RefCell<Rng> = RefCell::new(Rng::with_seed(Uuid::new_v4().as_u64_pair().0));
}

/// Whether TABLESAMPLE takes a row. The arguments are its ctid, whether its page decides, and a percentage.
fn in_sample(args: &[Value], seed: [i64; 2]) -> Result<Value> {
    if args[2].is_null() {
        return Err(error!(INVALID_TABLESAMPLE_ARGUMENT, "TABLESAMPLE parameter cannot be null"));
    }
    let percent = args[2].as_float();
    if !(0.0..=100.0).contains(&percent) {
        return Err(error!(INVALID_TABLESAMPLE_ARGUMENT, "sample percentage must be between 0 and 100"));
    }
    let place = args[0].as_int() >> if args[1].as_bool() { 16 } else { 0 };
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((place, seed));
    Ok((Rng::with_seed(hash).f64() * 100.0 < percent).into())
}

fn register_samples(t: &mut Table) {
    t.scalar("cohort_in_sample", &[Type::TID, BOOL, FLOAT4, FLOAT8], BOOL, |a, _| {
        if a[3].is_null() {
            return Err(error!(
                INVALID_TABLESAMPLE_REPEAT,
                "TABLESAMPLE REPEATABLE parameter cannot be null"
            ));
        }
        in_sample(a, [a[3].as_float().to_bits() as i64, 0])
    })
    .lenient();
    // Without a seed, the last argument tells the samples of one statement apart.
    t.scalar("cohort_in_sample", &[Type::TID, BOOL, FLOAT4, INT8], BOOL, |a, call| {
        in_sample(a, [call.context.statement_time(), a[3].as_int()])
    })
    .stable()
    .lenient();
}

pub(super) fn register(t: &mut Table) {
    register_samples(t);
    t.scalar("random", &[], FLOAT8, |_, _| Ok(RANDOM.with_borrow_mut(Rng::f64).into())).volatile();
    for ty in [INT4, INT8] {
        t.scalar("random", &[ty, ty], ty, |a, _| random_between(a[0].as_int(), a[1].as_int())).volatile();
    }
    for count in 0..=2 {
        let normal = t.scalar("random_normal", &[FLOAT8; 2][..count], FLOAT8, |a, _| {
            // The Box-Muller transform.
            let (radius, turn) = RANDOM.with_borrow_mut(|random| (1.0 - random.f64(), random.f64()));
            let standard = (-2.0 * radius.ln()).sqrt() * (turn * std::f64::consts::TAU).sin();
            Ok((a.first().map_or(0.0, Value::as_float) + a.get(1).map_or(1.0, Value::as_float) * standard)
                .into())
        });
        normal.volatile().parameters = &["mean", "stddev"][..count];
        normal.defaults = &["0", "1"][..count];
    }
    for name in ["gen_random_uuid", "uuidv4"] {
        t.scalar(name, &[], UUID, |_, _| Ok(Value::Uuid(Uuid::new_v4().into_bytes()))).volatile();
    }
    t.scalar("uuidv7", &[], UUID, |_, _| Ok(Value::Uuid(Uuid::now_v7().into_bytes()))).volatile();
    t.scalar("uuid_extract_version", &[UUID], INT2, |a, _| {
        Ok(standard(&a[0]).map(|uuid| uuid.get_version_num() as i64).into())
    });
    t.scalar("uuid_extract_timestamp", &[UUID], TIMESTAMPTZ, |a, _| {
        let since_1970 = standard(&a[0]).and_then(|uuid| uuid.get_timestamp()).map(|time| time.to_unix());
        let micros = |(seconds, nanos): (u64, u32)| {
            (seconds as i64)
                .checked_mul(1_000_000)?
                .checked_add(i64::from(nanos / 1000) + UNIX_EPOCH_TIMESTAMP)
        };
        Ok(since_1970.and_then(micros).into())
    });
}

/// A UUID of the variant that has versions.
fn standard(value: &Value) -> Option<Uuid> {
    Uuid::from_slice(value.as_bytes()).ok().filter(|uuid| uuid.get_variant() == uuid::Variant::RFC4122)
}

fn random_between(low: i64, high: i64) -> Result<Value> {
    if low > high {
        return Err(error!(INVALID_PARAMETER_VALUE, "lower bound must be less than or equal to upper bound"));
    }
    Ok(RANDOM.with_borrow_mut(|random| random.i64(low..=high)).into())
}
