//! How large the tables are, and how rows are picked from them.

use std::fmt;

use fastrand::Rng;

pub const DISTRICTS: u32 = 10;
const LAST_NAMES: u32 = 1000;
const SYLLABLES: [&str; 10] =
    ["BAR", "OUGHT", "ABLE", "PRI", "PRES", "ESE", "ANTI", "CALLY", "ATION", "EING"];

/// The names that most customers have are not those that are most asked for.
pub const NAME_SHIFT_AT_LOAD: u32 = 157;
pub const NAME_SHIFT_IN_RUN: u32 = 223;

#[derive(Clone, Copy)]
pub struct Sizes {
    pub warehouses: u32,
    pub items: u32,
    /// In each district.
    pub customers: u32,
}

impl Sizes {
    pub fn new(warehouses: u32, shrink: u32) -> Self {
        Self { warehouses, items: 100_000 / shrink, customers: 3000 / shrink }
    }

    pub fn item(self, random: &mut Rng) -> u32 {
        skewed(random, 8191, 7911, self.items) + 1
    }

    pub fn customer(self, random: &mut Rng) -> u32 {
        skewed(random, 1023, 259, self.customers) + 1
    }

    /// The first customers of a district have one name each, so every name is in use.
    pub fn names(self) -> u32 {
        LAST_NAMES.min(self.customers)
    }

    pub fn last_name(self, random: &mut Rng, shift: u32) -> String {
        last_name(skewed(random, 255, shift, self.names()))
    }

    /// Another warehouse in `percent` of the cases, if there is one, and otherwise `home`.
    pub fn warehouse(self, random: &mut Rng, home: u32, percent: u32) -> u32 {
        if self.warehouses > 1 && random.u32(..100) < percent {
            (home - 1 + random.u32(1..self.warehouses)) % self.warehouses + 1
        } else {
            home
        }
    }
}

/// The benchmark's NURand, from 0 to below `count`. The OR favours numbers with many low bits set.
fn skewed(random: &mut Rng, mask: u32, shift: u32, count: u32) -> u32 {
    ((random.u32(..=mask) | random.u32(..count)) + shift) % count
}

pub fn last_name(number: u32) -> String {
    [number / 100, number / 10 % 10, number % 10].map(|digit| SYLLABLES[digit as usize]).concat()
}

/// An amount of money, which prints as a `numeric` with two decimals.
#[derive(Clone, Copy)]
pub struct Cents(pub u32);

impl fmt::Display for Cents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.0 / 100, self.0 % 100)
    }
}
