//! Finds where statements end in a script that arrives line by line.
//!
//! Each line is lexed once. A token that a line leaves open is remembered by its opening alone, which is
//! put before the next line:
//!
//! ```text
//! line                 lexed as
//! SELECT $f$ one;      SELECT $f$ one;      open
//! two $f$; SELECT      $f$two $f$;          ends at the semicolon
//! ```

use std::ops::Range;

use crate::lexer::{Fault, Kind, Lexer};

/// A place in a line at which a shell has something to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The statement ends before this offset.
    Statement(usize),
    /// A backslash is at this offset, outside any quotes or comment.
    Backslash(usize),
}

/// What is known of the statement so far.
#[derive(Debug, Default)]
pub struct Splitter {
    opening: String,
    unclosed: Option<char>,
    parentheses: usize,
    /// `BEGIN ATOMIC`, and each `CASE` within it.
    blocks: usize,
    after_begin: bool,
    has_tokens: bool,
}

impl Splitter {
    /// Reads up to the first stop. Without one it has read all of `line`, which includes its line end.
    pub fn feed(&mut self, line: &str) -> Option<Stop> {
        let carried = self.opening.len();
        let text = std::mem::take(&mut self.opening) + line;
        let mut lexer = Lexer::new(&text);
        self.unclosed = None;
        loop {
            let kind = lexer.next_token();
            let token = text.get(lexer.start..lexer.end).unwrap_or_default();
            let is = |word: &str| token.eq_ignore_ascii_case(word);
            let has_escapes = token.starts_with(['e', 'E']);
            let (opening, unclosed) = match kind {
                Kind::End => return None,
                Kind::Invalid(Fault::OpenComment) => {
                    (self.opening, self.unclosed) = ("/* ".repeat(comment_depth(token)), Some('*'));
                    return None;
                }
                Kind::Invalid(Fault::OpenString | Fault::OpenBits | Fault::OpenHex) => {
                    (if has_escapes { "E' " } else { "' " }, Some('\''))
                }
                Kind::Invalid(Fault::OpenIdent) => ("\" ", Some('"')),
                Kind::Invalid(Fault::OpenDollarQuote) => {
                    (token[1..].find('$').map_or(token, |at| &token[..at + 2]), Some('$'))
                }
                // A string that the next line continues keeps its escapes.
                Kind::FancyString if has_escapes => ("E''\n", None),
                _ => ("", None),
            };
            opening.clone_into(&mut self.opening);
            self.unclosed = unclosed;
            match token {
                ";" if self.parentheses + self.blocks == 0 => {
                    *self = Self::default();
                    return Some(Stop::Statement(lexer.end - carried));
                }
                "\\" => return Some(Stop::Backslash(lexer.start - carried)),
                "(" => self.parentheses += 1,
                ")" => self.parentheses = self.parentheses.saturating_sub(1),
                _ if self.after_begin && is("atomic") || self.blocks > 0 && is("case") => self.blocks += 1,
                _ if is("end") => self.blocks = self.blocks.saturating_sub(1),
                _ => {}
            }
            (self.after_begin, self.has_tokens) = (is("begin"), true);
        }
    }

    /// What has yet to be closed: a quote, `$`, `(`, or `*` for a comment.
    pub fn unclosed(&self) -> Option<char> {
        self.unclosed.or((self.parentheses > 0).then_some('('))
    }

    /// Whether it has read only spaces and whole comments since the last statement.
    pub fn is_blank(&self) -> bool {
        !self.has_tokens && self.unclosed.is_none()
    }
}

/// How many comments are open at the end of a text that starts with one.
fn comment_depth(comment: &str) -> usize {
    let (mut rest, mut depth) = (comment.as_bytes(), 0);
    loop {
        (rest, depth) = match rest {
            [b'/', b'*', rest @ ..] => (rest, depth + 1),
            [b'*', b'/', rest @ ..] => (rest, depth - 1),
            [_, rest @ ..] => (rest, depth),
            [] => return depth,
        };
    }
}

/// Where each token of the text lies.
pub fn tokens(sql: &str) -> impl Iterator<Item = Range<usize>> {
    let mut lexer = Lexer::new(sql);
    std::iter::from_fn(move || (lexer.next_token() != Kind::End).then_some(lexer.start..lexer.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The script with `|` after each statement, and `!` for each backslash that stands alone.
    fn marked(script: &str) -> String {
        let (mut splitter, mut marked) = (Splitter::default(), String::new());
        for mut line in script.split_inclusive('\n') {
            while let Some(stop) = splitter.feed(line) {
                let (end, mark, next) = match stop {
                    Stop::Statement(end) => (end, "|", end),
                    Stop::Backslash(at) => (at, "!", at + 1),
                };
                marked.extend([&line[..end], mark]);
                line = &line[next..];
            }
            marked += line;
        }
        marked
    }

    #[test]
    fn only_bare_semicolons_and_backslashes_count() {
        for expected in [
            "a;| b;|\nc !x",
            "';\n'';\\';| \";\n\"\";\";|",
            "'\n';| \"\n\";|",
            "E'\\';\n\\';';| e'a'\n\n'\\';';| E'a', '\\';|",
            "$a$ ;\n$$; $b$;\n$a$;| $$\n$;$$;| a$b$;| $1;|",
            "-- ;'\n/* ; /* ;\n*/ ;\n/ ; */;|",
            "a (b;\nc);| );|",
            "BEGIN;| f BEGIN\nATOMIC a; CASE b END; END;| CASE;| END;|",
        ] {
            assert_eq!(marked(&expected.replace('|', "").replace('!', "\\")), expected);
        }
    }
}
