//! Errors and notices from the server.
//!
//! ```text
//! ERROR:  column "nmae" does not exist (42703)
//! LINE 2:   nmae
//!           ^
//! ```

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::Result;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::ErrorFields;
use unicode_width::UnicodeWidthStr;

use crate::table::printable;

/// How many characters of a long line are shown on each side of an error's position.
const EXCERPT_REACH: usize = 34;

pub struct Report(HashMap<u8, String>);

impl Report {
    pub fn read(fields: ErrorFields<'_>) -> Result<Self> {
        Ok(Self(
            fields.map(|it| Ok((it.type_(), String::from_utf8_lossy(it.value_bytes()).into()))).collect()?,
        ))
    }

    fn field(&self, tag: u8) -> &str {
        self.0.get(&tag).map_or("", String::as_str)
    }

    /// The line of `sql` that it points into, from 0, and the text of that line before and from the position.
    pub fn position<'a>(&self, sql: &'a str) -> Option<(usize, &'a str, &'a str)> {
        let characters =
            self.field(b'P').parse::<usize>().ok()?.checked_sub(1).filter(|_| !sql.is_empty())?;
        let at = sql.char_indices().nth(characters).map_or(sql.trim_end().len(), |(at, _)| at);
        let (before, after) = sql.split_at(at);
        Some((before.matches('\n').count(), before.rsplit('\n').next()?, after.lines().next().unwrap_or("")))
    }

    pub fn show(&self, sql: &str) -> String {
        let mut text = format!("{}:  {}", self.field(b'S'), self.field(b'M'));
        if self.field(b'S') == "ERROR" {
            write!(text, " ({})", self.field(b'C')).ok();
        }
        if let Some((line, before, after)) = self.position(sql) {
            let cut = |at: Option<(usize, char)>| at.map(|(at, _)| at);
            let before = cut(before.char_indices().nth_back(EXCERPT_REACH))
                .filter(|&at| at > 0)
                .map_or(before.to_owned(), |at| format!("...{}", &before[at..]));
            let after = cut(after.char_indices().nth(EXCERPT_REACH))
                .map_or(after.to_owned(), |at| format!("{}...", &after[..at]));
            let lead = format!("LINE {}: {}", line + 1, before.replace('\t', " "));
            write!(text, "\n{lead}{}\n{}^", after.replace('\t', " "), " ".repeat(printable(&lead).width()))
                .ok();
        }
        for (tag, label) in [(b'D', "DETAIL"), (b'H', "HINT"), (b'q', "QUERY"), (b'W', "CONTEXT")] {
            if let Some(value) = self.0.get(&tag) {
                write!(text, "\n{label}:  {value}").ok();
            }
        }
        printable(&text).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Report;

    fn excerpt(sql: &str, position: usize) -> String {
        let shown = Report([(b'P', position.to_string())].into()).show(sql);
        shown.split_once('\n').unwrap().1.to_owned()
    }

    #[test]
    fn the_caret_counts_columns() {
        assert_eq!(excerpt("é\r\n\t日本 x\r\ny", 8), "LINE 2:  日本 x\n              ^");
        assert_eq!(excerpt("a +\n", 5), "LINE 1: a +\n           ^");
        let long = excerpt(&format!("{0}x{0}", "é".repeat(500)), 501);
        let (line, caret) = long.split_once('\n').unwrap();
        assert!(line.chars().count() <= 84 && line.chars().nth(caret.len() - 1) == Some('x'), "{long}");
    }
}
