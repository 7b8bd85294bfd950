//! Finding a match a byte at a time, so that a long search can be cancelled and can share the CPU.
//!
//! ```text
//! forward    from the start       ───────────────▶|       where the first match ends
//! backward   from there                   |◀──────        where it starts
//! longest    from there                   ───────────▶|   where the longest one ends
//! ```

use std::cell::RefCell;
use std::ops::Range;

use cohort_wire::{Error, Result, error, pace};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};

const BYTES_PER_STEP: usize = 16;

pub(super) struct Stepwise {
    forward: Automaton,
    backward: Automaton,
    longest: Automaton,
}

struct Automaton {
    dfa: DFA,
    /// A search takes it away, since another session may search before that one ends.
    cache: RefCell<Option<Cache>>,
    is_reverse: bool,
    anchored: Anchored,
}

fn too_complex<E>(_: E) -> Error {
    error!(INVALID_REGULAR_EXPRESSION, "invalid regular expression: regular expression is too complex")
}

impl Stepwise {
    pub fn new(pattern: &str, config: syntax::Config) -> Result<Self> {
        let build = |kind, anchored, is_reverse| {
            pace::step(usize::MAX)?;
            let dfa = DFA::builder()
                .syntax(config)
                .thompson(thompson::Config::new().reverse(is_reverse).which_captures(WhichCaptures::None))
                .configure(DFA::config().match_kind(kind).skip_cache_capacity_check(true))
                .build(pattern)
                .map_err(too_complex)?;
            Ok::<_, Error>(Automaton { dfa, cache: RefCell::default(), is_reverse, anchored })
        };
        Ok(Self {
            forward: build(MatchKind::LeftmostFirst, Anchored::No, false)?,
            backward: build(MatchKind::All, Anchored::Yes, true)?,
            longest: build(MatchKind::All, Anchored::Yes, false)?,
        })
    }

    /// The first match from the byte `from` on.
    pub fn find(&self, text: &str, mut from: usize, longest: bool) -> Result<Option<Range<usize>>> {
        let bytes = text.as_bytes();
        while let Some(end) = self.forward.run(bytes, from..bytes.len())? {
            // An empty match can fall inside a character.
            if !text.is_char_boundary(end) {
                from = end + 1;
                continue;
            }
            let start = self.backward.run(bytes, from..end)?.unwrap_or(end);
            let further = if longest { self.longest.run(bytes, start..bytes.len())? } else { None };
            return Ok(Some(start..further.unwrap_or(end)));
        }
        Ok(None)
    }
}

impl Automaton {
    /// Walks through the range, and gives the last place at which it had a match.
    fn run(&self, text: &[u8], range: Range<usize>) -> Result<Option<usize>> {
        let byte_before = |place: usize| place.checked_sub(1).map(|at| text[at]);
        let byte_after = |place: usize| text.get(place).copied();
        let (dfa, mut cache) = (&self.dfa, self.cache.take().unwrap_or_else(|| self.dfa.create_cache()));
        let behind = if self.is_reverse { byte_after(range.end) } else { byte_before(range.start) };
        let config = start::Config::new().anchored(self.anchored).look_behind(behind);
        let (mut state, mut found) = (dfa.start_state(&mut cache, &config).map_err(too_complex)?, None);
        for step in 0..=range.len() {
            if step % BYTES_PER_STEP == 0 {
                pace::step(usize::MAX)?;
            }
            let place = if self.is_reverse { range.end - step } else { range.start + step };
            // A match shows only once the byte beyond it has been seen.
            state = match if self.is_reverse { byte_before(place) } else { byte_after(place) } {
                Some(byte) => dfa.next_state(&mut cache, state, byte),
                None => dfa.next_eoi_state(&mut cache, state),
            }
            .map_err(too_complex)?;
            if state.is_match() {
                found = Some(place);
            } else if state.is_dead() {
                break;
            }
        }
        self.cache.replace(Some(cache));
        Ok(found)
    }
}
