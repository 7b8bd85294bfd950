//! Functions and operators of inet and cidr.

use cohort_wire::{Error, Result, error};

use super::Table;
use crate::Value;
use crate::network::Network;
use crate::ty::names::{BOOL, CIDR, INET, INT4, INT8, TEXT};

pub(super) fn register(t: &mut Table) {
    t.scalar(">>", &[INET; 2], BOOL, |a, _| Ok(covers(&a[0], &a[1], 1).into()));
    t.scalar("<<", &[INET; 2], BOOL, |a, _| Ok(covers(&a[1], &a[0], 1).into()));
    t.scalar(">>=", &[INET; 2], BOOL, |a, _| Ok(covers(&a[0], &a[1], 0).into()));
    t.scalar("<<=", &[INET; 2], BOOL, |a, _| Ok(covers(&a[1], &a[0], 0).into()));
    t.scalar("&&", &[INET; 2], BOOL, |a, _| Ok((covers(&a[0], &a[1], 0) || covers(&a[1], &a[0], 0)).into()));
    t.scalar("host", &[INET], TEXT, |a, _| Ok(Network::of(&a[0]).host().to_string().into()));
    t.scalar("family", &[INET], INT4, |a, _| Ok(Value::Int(Network::of(&a[0]).version().into())));
    t.scalar("masklen", &[INET], INT4, |a, _| Ok(Value::Int(Network::of(&a[0]).prefix.into())));
    t.scalar("network", &[INET], CIDR, |a, _| Ok(Network::of(&a[0]).without_host().into()));
    t.scalar("broadcast", &[INET], INET, |a, _| {
        let network = Network::of(&a[0]);
        Ok(Network { address: network.address | network.host_mask(), ..network }.into())
    });
    t.scalar("netmask", &[INET], INET, |a, _| Ok(host(&a[0], !Network::of(&a[0]).host_mask())));
    t.scalar("hostmask", &[INET], INET, |a, _| Ok(host(&a[0], Network::of(&a[0]).host_mask())));
    t.scalar("abbrev", &[INET], TEXT, |a, _| Ok(Network::of(&a[0]).show(INET).into()));
    t.scalar("abbrev", &[CIDR], TEXT, |a, _| match Network::of(&a[0]) {
        network if network.width == 32 => {
            let (host, count) = (network.host().to_string(), network.prefix.div_ceil(8).max(1));
            let octets: Vec<_> = host.split('.').take(count.into()).collect();
            Ok(format!("{}/{}", octets.join("."), network.prefix).into())
        }
        _ => Err(Error::unsupported("abbrev of an IPv6 cidr")),
    });
    t.scalar("inet_same_family", &[INET; 2], BOOL, |a, _| Ok(same_family(a, "").is_ok().into()));
    t.scalar("inet_merge", &[INET; 2], CIDR, |a, _| {
        let (left, right) = same_family(a, "cannot merge addresses from different families")?;
        let common = (left.address ^ right.address).leading_zeros() as u8 - (128 - left.width);
        Ok(Network { prefix: common.min(left.prefix).min(right.prefix), ..left }.without_host().into())
    });
    t.scalar("~", &[INET], INET, |a, _| {
        let network = Network::of(&a[0]);
        Ok(Network { address: network.address ^ last_address(network), ..network }.into())
    });
    t.scalar("&", &[INET; 2], INET, |a, _| bitwise(a, "AND", |left, right| left & right));
    t.scalar("|", &[INET; 2], INET, |a, _| bitwise(a, "OR", |left, right| left | right));
    t.scalar("+", &[INET, INT8], INET, |a, _| step(&a[0], a[1].as_int().into()));
    t.scalar("+", &[INT8, INET], INET, |a, _| step(&a[1], a[0].as_int().into()));
    t.scalar("-", &[INET, INT8], INET, |a, _| step(&a[0], -i128::from(a[1].as_int())));
    t.scalar("-", &[INET; 2], INT8, |a, _| {
        let (left, right) = same_family(a, "cannot subtract inet values of different sizes")?;
        let distance = left.address.wrapping_sub(right.address).cast_signed();
        Ok(i64::try_from(distance).map_err(|_| out_of_range())?.into())
    });
    for ty in [INET, CIDR] {
        t.scalar("set_masklen", &[ty, INT4], ty, |a, call| {
            let mut network = Network::of(&a[0]);
            network.prefix = match a[1].as_int() {
                -1 => network.width,
                length if (0..=network.width.into()).contains(&length) => length as u8,
                length => return Err(error!(INVALID_PARAMETER_VALUE, "invalid mask length: {length}")),
            };
            Ok(if call.result == CIDR { network.without_host() } else { network }.into())
        });
    }
}

/// Whether `inner` lies in `outer`, with a prefix at least `longer` bits longer.
fn covers(outer: &Value, inner: &Value, longer: u8) -> bool {
    let (outer, inner) = (Network::of(outer), Network::of(inner));
    inner.prefix >= outer.prefix + longer
        && Network { prefix: outer.prefix, ..inner }.without_host() == outer.without_host()
}

fn last_address(family: Network) -> u128 {
    Network { prefix: 0, ..family }.host_mask()
}

/// A single host of the same family as `model`.
fn host(model: &Value, bits: u128) -> Value {
    let model = Network::of(model);
    Network { address: bits & last_address(model), prefix: model.width, ..model }.into()
}

fn same_family(a: &[Value], refusal: &str) -> Result<(Network, Network)> {
    let (left, right) = (Network::of(&a[0]), Network::of(&a[1]));
    if left.width == right.width {
        Ok((left, right))
    } else {
        Err(error!(INVALID_PARAMETER_VALUE, "{refusal}"))
    }
}

fn bitwise(a: &[Value], name: &str, combine: fn(u128, u128) -> u128) -> Result<Value> {
    let (left, right) = same_family(a, &format!("cannot {name} inet values of different sizes"))?;
    Ok(Network {
        address: combine(left.address, right.address),
        prefix: left.prefix.max(right.prefix),
        ..left
    }
    .into())
}

fn step(from: &Value, count: i128) -> Result<Value> {
    let network = Network::of(from);
    let address = network.address.checked_add_signed(count).filter(|&to| to <= last_address(network));
    Ok(Network { address: address.ok_or_else(out_of_range)?, ..network }.into())
}

fn out_of_range() -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "result is out of range")
}
