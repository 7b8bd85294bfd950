//! The shared segment, latches, wake-ups and fibers.
