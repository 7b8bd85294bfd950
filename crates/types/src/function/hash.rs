//! `hashtext`, from which applications make the keys of advisory locks.
//!
//! It is Bob Jenkins's lookup3: three words take in twelve bytes at a time, and are stirred after each.

use super::Table;
use crate::Value;
use crate::ty::names::{INT4, INT8, TEXT};

/// With this, the values are those of a little-endian PostgreSQL.
const START: u32 = 0x9e37_79b9 + 3_923_095;

pub(super) fn register(t: &mut Table) {
    t.scalar("hashtext", &[TEXT], INT4, |a, _| Ok(Value::Int((hash(a[0].as_bytes(), 0) as i32).into())));
    t.scalar("hashtextextended", &[TEXT, INT8], INT8, |a, _| {
        Ok(Value::Int(hash(a[0].as_bytes(), a[1].as_int().cast_unsigned()).cast_signed()))
    });
}

fn hash(bytes: &[u8], seed: u64) -> u64 {
    let mut state = [START.wrapping_add(bytes.len() as u32); 3];
    if seed != 0 {
        state = stir(add(state, [(seed >> 32) as u32, seed as u32, 0]));
    }
    let (blocks, tail) = bytes.as_chunks();
    state = blocks.iter().fold(state, |state, block| stir(add(state, words(block))));
    let mut last = [0; 12];
    last[..tail.len()].copy_from_slice(tail);
    let [first, second, third] = words(&last);
    state = add(state, [first, second, third << 8]);
    for (round, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (to, from) = ((round + 2) % 3, state[(round + 1) % 3]);
        state[to] = (state[to] ^ from).wrapping_sub(from.rotate_left(turn));
    }
    u64::from(state[1]) << 32 | u64::from(state[2])
}

fn words(block: &[u8; 12]) -> [u32; 3] {
    std::array::from_fn(|at| u32::from_le_bytes(block.as_chunks().0[at]))
}

fn add(state: [u32; 3], words: [u32; 3]) -> [u32; 3] {
    std::array::from_fn(|at| state[at].wrapping_add(words[at]))
}

fn stir(mut state: [u32; 3]) -> [u32; 3] {
    for (round, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
        let [to, next, from] = [round, round + 1, round + 2].map(|at| at % 3);
        state[to] = state[to].wrapping_sub(state[from]) ^ state[from].rotate_left(turn);
        state[from] = state[from].wrapping_add(state[next]);
    }
    state
}
