//! A time with time zone, packed into an integer that orders as it does: by the time in UTC, and then from
//! east to west.

use super::{MICROS_PER_DAY, MICROS_PER_SECOND};

/// The low bits hold the zone, as seconds west of the farthest east that they can express.
const ZONE_BITS: u32 = 18;
const FARTHEST_EAST: i64 = 1 << (ZONE_BITS - 1);

#[derive(Clone, Copy, Debug)]
pub(crate) struct ZonedTime {
    /// Microseconds since local midnight.
    pub(crate) time: i64,
    pub(crate) seconds_east: i64,
}

impl ZonedTime {
    pub(crate) fn unpack(packed: i64) -> Self {
        let seconds_east = FARTHEST_EAST - packed.rem_euclid(1 << ZONE_BITS);
        Self { time: (packed >> ZONE_BITS) + seconds_east * MICROS_PER_SECOND, seconds_east }
    }

    pub(crate) fn pack(self) -> i64 {
        (self.time - self.seconds_east * MICROS_PER_SECOND) << ZONE_BITS | (FARTHEST_EAST - self.seconds_east)
    }

    /// The same moment on the clocks of another zone.
    pub(crate) fn in_zone(self, seconds_east: i64) -> Self {
        let time = self.time + (seconds_east - self.seconds_east) * MICROS_PER_SECOND;
        Self { time: time.rem_euclid(MICROS_PER_DAY), seconds_east }
    }
}
