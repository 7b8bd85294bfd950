//! Matching a regular expression as POSIX does: of the matches that start first, the longest wins.

use std::cell::OnceCell;
use std::ops::Range;

use cohort_wire::Result;
use regex_automata::meta::{self, BuildError};
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use super::stepwise_match::Stepwise;

/// A search takes at worst the text's size times the compiled pattern's. Past this it goes stepwise.
const MAX_UNINTERRUPTED_WORK: usize = 1 << 26;

pub(super) struct Regex {
    /// Prefers the first alternative, and finds where the match starts.
    first: meta::Regex,
    /// Absent if a quantifier asks for the shortest.
    longest: Option<meta::Regex>,
    /// The longest text that is searched in one go.
    quick_bytes: usize,
    source: (String, syntax::Config),
    stepwise: OnceCell<Stepwise>,
}

pub(super) struct Found<'t> {
    text: &'t str,
    whole: Range<usize>,
    captures: Captures,
}

impl Regex {
    pub fn new(pattern: &str, config: syntax::Config) -> Result<Self, Box<BuildError>> {
        let build = |kind| {
            let mut builder = meta::Builder::new();
            builder
                .syntax(config)
                .configure(meta::Config::new().match_kind(kind))
                .build(pattern)
                .map_err(Box::new)
        };
        let unescaped: String =
            format!(" {pattern}").split('\\').flat_map(|piece| piece.chars().skip(1).chain([' '])).collect();
        let is_lazy = ["*?", "+?", "??", "}?", "?U:"].iter().any(|mark| unescaped.contains(mark));
        let longest = (!is_lazy).then(|| build(MatchKind::All)).transpose()?;
        let first = build(MatchKind::LeftmostFirst)?;
        let quick_bytes = MAX_UNINTERRUPTED_WORK / first.memory_usage().max(1);
        Ok(Self { first, longest, quick_bytes, source: (pattern.into(), config), stepwise: OnceCell::new() })
    }

    fn stepwise(&self) -> Result<&Stepwise> {
        if let Some(built) = self.stepwise.get() {
            return Ok(built);
        }
        let built = Stepwise::new(&self.source.0, self.source.1)?;
        Ok(self.stepwise.get_or_init(|| built))
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        if text.len() <= self.quick_bytes {
            return Ok(self.first.is_match(text));
        }
        Ok(self.stepwise()?.find(text, 0, false)?.is_some())
    }

    /// The first match that starts at the byte `start` or later.
    pub fn find_at<'t>(&self, text: &'t str, start: usize) -> Result<Option<Found<'t>>> {
        let is_quick = text.len() <= self.quick_bytes;
        let span = if is_quick {
            self.first.find(Input::new(text).range(start..)).map(|found| found.start()..text.len())
        } else {
            self.stepwise()?.find(text, start, self.longest.is_some())?
        };
        let Some(span) = span else { return Ok(None) };
        let regex = self.longest.as_ref().unwrap_or(&self.first);
        let mut captures = regex.create_captures();
        if is_quick || captures.group_info().all_group_len() > 1 {
            regex.captures(Input::new(text).range(span.clone()).anchored(Anchored::Yes), &mut captures);
        }
        let whole = captures.get_match().map_or(span, |found| found.range());
        Ok(Some(Found { text, whole, captures }))
    }
}

impl<'t> Found<'t> {
    /// How many groups the pattern has, counting the whole match as group 0.
    pub fn groups(&self) -> usize {
        self.captures.group_info().all_group_len()
    }

    pub fn whole(&self) -> Range<usize> {
        self.whole.clone()
    }

    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        if group == 0 { Some(self.whole()) } else { self.captures.get_group(group).map(|span| span.range()) }
    }

    pub fn text(&self, group: usize) -> Option<&'t str> {
        self.range(group).map(|range| &self.text[range])
    }
}

#[test]
fn a_stepwise_search_finds_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    let atoms =
        ["a", "b", "é", ".", "a*", "(a|ab)", "(b+?)", "^", "$", "|", r"(?-u:\b)", r"(?-u:\B)", "( )?"];
    let mut pick = |from: &[&str], most| {
        (0..random.usize(..most)).map(|_| from[random.usize(..from.len())]).collect::<String>()
    };
    for _ in 0..300 {
        let (pattern, text) = (pick(&atoms, 5), pick(&["a", "b", "é", " "], 9));
        let quick = Regex::new(&pattern, syntax::Config::new()).unwrap();
        let slow = Regex { quick_bytes: 0, ..Regex::new(&pattern, syntax::Config::new()).unwrap() };
        for (start, _) in text.char_indices() {
            let groups = |regex: &Regex| {
                let found = regex.find_at(&text, start).unwrap()?;
                Some((0..found.groups()).map(|group| found.range(group)).collect::<Vec<_>>())
            };
            assert_eq!(groups(&slow), groups(&quick), "{pattern} in {text} from {start}");
        }
    }
}
