//! How long or large work asks whether it may go on, in code that knows nothing of sessions.
//!
//! The server installs a referee, which lets other sessions run, and fails if the statement has been
//! cancelled or is out of time or memory. Its errors must be passed on. Without one, all is allowed.

use std::sync::OnceLock;

use crate::Result;

/// Work on fewer bytes than this is not worth asking about.
const SMALL_BYTES: usize = 16 << 10;

static REFEREE: OnceLock<fn(usize) -> Result<()>> = OnceLock::new();

/// `referee` is given the bytes that its caller is about to allocate.
pub fn install(referee: fn(usize) -> Result<()>) {
    REFEREE.get_or_init(|| referee);
}

/// To be called before allocating this much at once.
#[inline]
pub fn reserve(bytes: usize) -> Result<()> {
    if bytes < SMALL_BYTES { Ok(()) } else { ask(bytes) }
}

/// To be called at each step through an input of this size.
#[inline]
pub fn step(input_bytes: usize) -> Result<()> {
    if input_bytes < SMALL_BYTES { Ok(()) } else { ask(0) }
}

fn ask(bytes: usize) -> Result<()> {
    REFEREE.get().map_or(Ok(()), |referee| referee(bytes))
}
