//! Matching a regular expression as POSIX does: of the matches that start first, the longest wins.

use std::ops::Range;

use regex_automata::meta::{self, BuildError};
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

pub(super) struct Regex {
    /// Prefers the first alternative, and finds where the match starts.
    first: meta::Regex,
    /// Absent if a quantifier asks for the shortest.
    longest: Option<meta::Regex>,
}

pub(super) struct Found<'t> {
    text: &'t str,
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
        Ok(Self { first: build(MatchKind::LeftmostFirst)?, longest })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.first.is_match(text)
    }

    /// The first match that starts at the byte `start` or later.
    pub fn find_at<'t>(&self, text: &'t str, start: usize) -> Option<Found<'t>> {
        let start = self.first.find(Input::new(text).range(start..))?.start();
        let regex = self.longest.as_ref().unwrap_or(&self.first);
        let mut captures = regex.create_captures();
        regex.captures(Input::new(text).range(start..).anchored(Anchored::Yes), &mut captures);
        Some(Found { text, captures })
    }
}

impl<'t> Found<'t> {
    /// How many groups the pattern has, counting the whole match as group 0.
    pub fn groups(&self) -> usize {
        self.captures.group_len()
    }

    pub fn whole(&self) -> Range<usize> {
        self.range(0).unwrap_or_default()
    }

    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        self.captures.get_group(group).map(|span| span.range())
    }

    pub fn text(&self, group: usize) -> Option<&'t str> {
        self.range(group).map(|range| &self.text[range])
    }
}
