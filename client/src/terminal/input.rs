//! Where lines come from: a file, a pipe, or a person with an editor and a history.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use crate::shell::Halt;

const HISTORY_ENTRIES: usize = 2000;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct Input {
    source: Source,
    name: String,
    /// The number of the line that was read last.
    pub line_number: usize,
    /// Whether the last piece that was read ended its line.
    pub is_between_lines: bool,
}

enum Source {
    /// Locked for each read, so that several inputs can share it.
    Standard,
    File(BufReader<File>),
    Terminal(Box<Terminal>),
}

struct Terminal {
    editor: DefaultEditor,
    history: Option<PathBuf>,
    /// A pasted text, or an entry of the history, can have many lines.
    waiting: VecDeque<String>,
}

impl Input {
    fn new(source: Source, name: &str) -> Self {
        Self { source, name: name.to_owned(), line_number: 0, is_between_lines: true }
    }

    pub fn standard() -> Self {
        Self::new(Source::Standard, "<stdin>")
    }

    pub fn file(path: &str) -> Result<Self> {
        if path == "-" {
            return Ok(Self::standard());
        }
        let file = File::open(expand_home(path)).with_context(|| format!("cannot read {path}"))?;
        Ok(Self::new(Source::File(BufReader::new(file)), path))
    }

    pub fn terminal() -> Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.history_ignore_space(true).build();
        let mut editor = DefaultEditor::with_config(config)?;
        let path = std::env::var_os("COHORT_HISTORY")
            .map_or_else(|| expand_home("~/.cohort_history"), PathBuf::from);
        let create = |path: &PathBuf| OpenOptions::new().append(true).create(true).mode(0o600).open(path);
        // The editor sets the mode of the file, which must not happen to a device such as /dev/null.
        let history = Some(path).filter(|path| create(path).is_ok() && path.is_file());
        if let Some(path) = &history
            && let Err(error) = editor.load_history(path)
        {
            eprintln!("cannot read {}: {error}", path.display());
        }
        Ok(Self::new(Source::Terminal(Box::new(Terminal { editor, history, waiting: VecDeque::new() })), ""))
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.source, Source::Terminal(_))
    }

    /// The next line with its line end, or the first `limit` bytes of a file's. Empty at the end.
    pub fn piece(&mut self, prompt: &str, limit: u64) -> Result<Vec<u8>> {
        let mut piece = Vec::new();
        match &mut self.source {
            Source::Standard => io::stdin().lock().take(limit).read_until(b'\n', &mut piece),
            Source::File(file) => file.take(limit).read_until(b'\n', &mut piece),
            Source::Terminal(terminal) => return terminal.line(prompt),
        }
        .with_context(|| format!("cannot read {}", self.name))?;
        if self.line_number == 0 && piece.starts_with(BYTE_ORDER_MARK) {
            piece.drain(..BYTE_ORDER_MARK.len());
        }
        self.line_number += usize::from(self.is_between_lines);
        self.is_between_lines = piece.ends_with(b"\n");
        Ok(piece)
    }

    /// The file's name and a line's number, unless a person types the lines.
    pub fn place(&self, line: usize) -> Option<(String, usize)> {
        (!self.is_terminal()).then(|| (self.name.clone(), line))
    }

    /// Drops the rest of a pasted text.
    pub fn discard_waiting(&mut self) {
        if let Source::Terminal(terminal) = &mut self.source {
            terminal.waiting.clear();
        }
    }

    pub fn remember(&mut self, entry: &str) {
        if let Source::Terminal(terminal) = &mut self.source
            && !may_hold_password(entry)
            && matches!(terminal.editor.add_history_entry(entry.trim_end()), Ok(true))
            && let Some(path) = &terminal.history
            && let Err(error) = terminal.editor.append_history(path)
        {
            eprintln!("cannot write {}: {error}", path.display());
            terminal.history = None;
        }
    }
}

impl Terminal {
    fn line(&mut self, prompt: &str) -> Result<Vec<u8>> {
        if self.waiting.is_empty() {
            match self.editor.readline(prompt) {
                Ok(text) => self.waiting.extend(text.split('\n').map(|line| format!("{line}\n"))),
                Err(ReadlineError::Eof) => {}
                Err(ReadlineError::Interrupted) => return Err(Halt::Interrupted.into()),
                Err(error) => {
                    eprintln!("cannot read the terminal: {error}");
                    return Err(Halt::Quit.into());
                }
            }
        }
        Ok(self.waiting.pop_front().unwrap_or_default().into_bytes())
    }
}

pub fn expand_home(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
        .unwrap_or_else(|| path.into())
}

/// The word counts anywhere, since it may be within a string: connection settings, or a `DO` block.
fn may_hold_password(entry: &str) -> bool {
    let has_login = |url: &str| url.split_once('@').is_some_and(|(login, _)| login.contains(':'));
    entry.to_ascii_lowercase().contains("password")
        || entry.split("://").skip(1).any(has_login)
        || cohort_syntax::without_passwords(entry) != entry
}

#[cfg(test)]
mod tests {
    use super::may_hold_password;

    #[test]
    fn passwords_are_recognized() {
        for entry in ["alter role a\nPassWord 'x';", "CREATE USER a PASWORD 'x';", "\\c postgres://a:x@h/d"] {
            assert!(may_hold_password(entry), "{entry}");
        }
        assert!(!may_hold_password("\\c postgres://a@h:1/d"));
    }
}
