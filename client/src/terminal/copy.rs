//! The data of COPY, and `\copy`, which is COPY with a file on the client's side.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Context, Result, bail};
use postgres_protocol::message::frontend;

use crate::backslash::first_word;
use crate::input::{Input, expand_home};
use crate::interrupt;
use crate::shell::{Halt, Reply, Shell};

const CHUNK_BYTES: usize = 64 << 10;

/// Where a COPY's data comes from or goes to.
pub enum Route<'a> {
    /// From the lines after the statement, up to `\.`, or to standard output.
    Inline(&'a mut Input),
    From(Input),
    To(Target),
}

/// A file that is created only once the server has accepted the COPY, so a mistake destroys nothing.
pub struct Target {
    path: String,
    file: Option<BufWriter<File>>,
}

impl Target {
    fn with(&mut self, action: impl FnOnce(&mut BufWriter<File>) -> std::io::Result<()>) -> Result<()> {
        let done = match &mut self.file {
            Some(file) => action(file),
            none => {
                File::create(expand_home(&self.path)).and_then(|it| action(none.insert(BufWriter::new(it))))
            }
        };
        done.with_context(|| format!("cannot write {}", self.path))
    }

    pub fn write(&mut self, data: &[u8]) -> Result<()> {
        self.with(|file| file.write_all(data))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.with(Write::flush)
    }
}

impl Shell {
    /// `table FROM file options`, or `table TO file options`, where the table may be a query in parentheses.
    pub fn copy(&mut self, text: &str, input: &mut Input) -> Result<()> {
        let mut depth = 0;
        let direction = cohort_syntax::tokens(text).find(|span| {
            let token = &text[span.clone()];
            depth += i32::from(token == "(") - i32::from(token == ")");
            depth == 0 && (token.eq_ignore_ascii_case("from") || token.eq_ignore_ascii_case("to"))
        });
        let direction = direction.context("usage: \\copy table FROM|TO file [options]")?;
        let (head, tail) = text.split_at(direction.end);
        let is_in = text[direction].eq_ignore_ascii_case("from");
        let (path, options) = first_word(tail.trim_end().trim_end_matches(';'))?;
        let is_keyword = |word| !tail.trim_start().starts_with('\'') && path.eq_ignore_ascii_case(word);
        let place = input.place(input.line_number).filter(|(_, line)| *line > 0);
        let mut route = match is_in {
            _ if path.is_empty() => bail!("\\copy needs a file"),
            _ if is_keyword("program") => bail!("\\copy runs no programs: pipe to or from cohort-client"),
            _ if is_keyword("stdin") || is_keyword("stdout") || is_keyword("pstdout") => Route::Inline(input),
            true if is_keyword("pstdin") => Route::From(Input::standard()),
            true => Route::From(Input::file(&path)?),
            false => Route::To(Target { path: path.clone(), file: None }),
        };
        self.execute(
            &format!("COPY {head} {} {options}", if is_in { "STDIN" } else { "STDOUT" }),
            place,
            &mut route,
        )
    }

    /// Sends the data, and stops early if the server refuses some.
    pub fn copy_in(&mut self, is_binary: bool, route: &mut Route<'_>, reply: &mut Reply<'_>) -> Result<()> {
        if matches!(route, Route::Inline(input) if input.is_terminal()) {
            eprintln!("Enter the rows, and then \\. on a line of its own.");
        }
        let mut has_ended = false;
        while !has_ended && reply.outcome.is_ok() {
            let mut chunk = Vec::new();
            let filled = match route {
                _ if interrupt::is_raised() => Err(Halt::Interrupted.into()),
                Route::Inline(input) => fill(&mut chunk, input, !is_binary),
                Route::From(input) => fill(&mut chunk, input, false),
                Route::To(_) => Ok(true),
            };
            match filled {
                Ok(is_last) => {
                    frontend::CopyData::new(&chunk[..])?.write(&mut self.connection.outbox);
                    has_ended = is_last;
                }
                Err(error) => {
                    frontend::copy_fail("stopped by the client", &mut self.connection.outbox)?;
                    reply.outcome = Err(error);
                }
            }
            if has_ended {
                frontend::copy_done(&mut self.connection.outbox);
            }
            self.connection.send();
            // A ReadyForQuery can only follow an error, and so is left for the caller.
            while !has_ended
                && reply.outcome.is_ok()
                && let Some(message) = self.connection.received()?
            {
                self.show(message, route, reply)?;
            }
        }
        Ok(())
    }
}

/// Reads about a chunk's worth. Says whether the data has ended.
fn fill(chunk: &mut Vec<u8>, input: &mut Input, heeds_marker: bool) -> Result<bool> {
    while chunk.len() < CHUNK_BYTES {
        let starts_line = input.is_between_lines;
        let piece = input.piece(">> ", CHUNK_BYTES as u64)?;
        if piece.is_empty()
            || heeds_marker && starts_line && matches!(&piece[..], b"\\." | b"\\.\n" | b"\\.\r\n")
        {
            return Ok(true);
        }
        chunk.extend(piece);
    }
    Ok(false)
}
