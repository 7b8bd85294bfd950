//! Functions and operators of inet and cidr.

use cohort_wire::error;

use super::Table;
use crate::Value;
use crate::network::Network;
use crate::ty::names::{BOOL, CIDR, INET, INT4, TEXT};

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
