//! Gathers lines into statements, runs them, and prints what comes back.

use std::fmt;
use std::io::{self, BufWriter, Stdout, Write};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use cohort_client::types::Type;
use cohort_syntax::{Splitter, Stop};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{Field, Message};

use crate::connection::{Connection, Lost, values};
use crate::copy::Route;
use crate::input::Input;
use crate::interrupt;
use crate::report::Report;
use crate::table::{Column, Style, Table, printable};

const NUMBERS: [Type; 7] =
    [Type::INT2, Type::INT4, Type::INT8, Type::FLOAT4, Type::FLOAT8, Type::NUMERIC, Type::OID];

/// Why a script stops, when there is nothing more to say about it.
#[derive(Debug, PartialEq, Eq)]
pub enum Halt {
    Quit,
    /// The server's error has been printed.
    Failed,
    Interrupted,
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Halt {}

pub struct Shell {
    pub connection: Connection,
    pub out: BufWriter<Stdout>,
    pub style: Style,
    pub quiet: bool,
    pub timing: bool,
    /// How many `\i` are under way.
    pub depth: usize,
    /// The key that `\unrestrict` must give before any other backslash command runs.
    pub restriction: Option<String>,
}

/// A statement that has not ended yet.
#[derive(Default)]
struct Draft {
    splitter: Splitter,
    text: String,
    first_line: usize,
}

impl Shell {
    pub fn new(connection: Connection, style: Style, quiet: bool) -> Self {
        let out = BufWriter::new(io::stdout());
        Self { connection, out, style, quiet, timing: false, depth: 0, restriction: None }
    }

    /// Serves a person, for whom an error ends nothing but the rest of what they entered.
    pub fn converse(&mut self) -> Result<()> {
        let mut input = Input::terminal()?;
        self.introduce()?;
        writeln!(self.out, "\\? gives help, and \\q quits.\n")?;
        self.out.flush()?;
        while let Err(error) = self.read(&mut input) {
            input.discard_waiting();
            match error.downcast_ref() {
                Some(Halt::Quit) => break,
                Some(_) => {}
                None if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
                    return Err(error);
                }
                None => eprintln!("{}", printable(&format!("{error:#}"))),
            }
            if error.is::<Lost>() {
                interrupt::aim(None);
                let again = Connection::open(self.connection.settings.clone(), self.connection.may_prompt);
                self.connection = again.map_err(|error| Lost(format!("{error:#}")))?;
                eprintln!("Connected again, in a new session.");
            }
        }
        Ok(())
    }

    pub fn introduce(&mut self) -> io::Result<()> {
        let connection = &self.connection;
        let version = connection.parameters.get("server_version").map_or("unknown", String::as_str);
        let encryption = connection.transport.encryption.as_deref().unwrap_or("no TLS");
        let line = format!("Connected to {} (server {version}, {encryption}).", connection.label());
        writeln!(self.out, "{}", printable(&line))
    }

    /// Such as `shop=> `. `-` or what is unclosed replaces `=` within a statement, and `*` or `!` follows it
    /// within a transaction or a failed one.
    fn prompt(&self, splitter: &Splitter) -> String {
        let progress = splitter.unclosed().unwrap_or(if splitter.is_blank() { '=' } else { '-' });
        let transaction = match self.connection.status {
            b'T' => "*",
            b'E' => "!",
            _ => "",
        };
        let is_superuser = self.connection.parameters.get("is_superuser").is_some_and(|it| it == "on");
        let database = self.connection.settings.database();
        format!("{}{progress}{transaction}{} ", printable(&database), if is_superuser { '#' } else { '>' })
    }

    /// Runs the input up to its end or its first error.
    pub fn read(&mut self, input: &mut Input) -> Result<()> {
        let mut draft = Draft::default();
        loop {
            let prompt = if input.is_terminal() { self.prompt(&draft.splitter) } else { String::new() };
            let line = input.piece(&prompt, u64::MAX)?;
            if input.is_terminal() {
                interrupt::clear();
            }
            if line.is_empty() {
                // A script's last statement needs no semicolon.
                return if input.is_terminal() { Ok(()) } else { self.submit(&mut draft, input) };
            }
            let place = input.place(input.line_number);
            let result = str::from_utf8(&line)
                .map_err(|_| anyhow!("the text is not UTF-8"))
                .and_then(|line| self.take_line(line, &mut draft, input));
            match place {
                Some((name, number)) => result.with_context(|| format!("{name}:{number}"))?,
                None => result?,
            }
        }
    }

    fn take_line(&mut self, mut line: &str, draft: &mut Draft, input: &mut Input) -> Result<()> {
        if input.is_terminal() && draft.splitter.is_blank() {
            match line.trim().trim_end_matches(';') {
                "exit" | "quit" => return self.backslash("q", input),
                "help" => return self.backslash("?", input),
                _ => {}
            }
        }
        let number = input.line_number;
        loop {
            if draft.splitter.is_blank() {
                *draft = Draft { first_line: number, ..Draft::default() };
            }
            match draft.splitter.feed(line) {
                None => {
                    draft.text += line;
                    return Ok(());
                }
                Some(Stop::Statement(end)) => {
                    draft.text += &line[..end];
                    line = line[end..].trim_start_matches(' ');
                    input.remember(&draft.text);
                    self.submit(draft, input)?;
                }
                Some(Stop::Backslash(at)) => {
                    draft.text += &line[..at];
                    if draft.splitter.is_blank() {
                        input.remember(line);
                    } else {
                        draft.text.push('\n');
                    }
                    return self.backslash(&line[at + 1..], input);
                }
            }
        }
    }

    fn submit(&mut self, draft: &mut Draft, input: &mut Input) -> Result<()> {
        let Draft { text, first_line, .. } = std::mem::take(draft);
        if cohort_syntax::tokens(&text).next().is_none() {
            return Ok(());
        }
        self.execute(&text, input.place(first_line), &mut Route::Inline(input))
    }

    /// Runs a simple query that comes from no script.
    pub fn execute_alone(&mut self, sql: &str) -> Result<()> {
        self.execute(sql, None, &mut Route::Inline(&mut Input::standard()))
    }

    /// Runs a simple query. `place` is where its text starts.
    pub fn execute(
        &mut self,
        sql: &str,
        place: Option<(String, usize)>,
        route: &mut Route<'_>,
    ) -> Result<()> {
        if interrupt::is_raised() {
            return Err(Halt::Interrupted.into());
        }
        let start = Instant::now();
        self.connection.start(sql)?;
        let mut reply = Reply { sql, place, table: None, is_copying_out: false, outcome: Ok(()) };
        loop {
            match self.connection.receive()? {
                Message::ReadyForQuery(_) => break,
                Message::CopyInResponse(it) => self.copy_in(it.format() == 1, route, &mut reply)?,
                message => self.show(message, route, &mut reply)?,
            }
        }
        self.out.flush()?;
        if self.timing {
            eprintln!("Time: {:.3} ms", start.elapsed().as_secs_f64() * 1000.0);
        }
        if interrupt::is_raised() { Err(Halt::Interrupted.into()) } else { reply.outcome }
    }

    pub fn show(&mut self, message: Message, route: &mut Route<'_>, reply: &mut Reply<'_>) -> Result<()> {
        match message {
            Message::RowDescription(description) => {
                let column = |it: Field<'_>| {
                    let is_number = NUMBERS.iter().any(|ty| ty.oid() == it.type_oid());
                    Ok(Column { name: it.name().to_owned(), is_number })
                };
                reply.table = Some(Table::new(description.fields().map(column).collect()?, self.style));
            }
            Message::DataRow(_) if interrupt::is_raised() => reply.table = None,
            Message::DataRow(row) if let Some(table) = &mut reply.table => {
                table.push(&values(&row)?, &mut self.out)?;
            }
            Message::CopyOutResponse(_) => reply.is_copying_out = !matches!(route, Route::To(_)),
            Message::CopyData(data) => match route {
                Route::To(file) if reply.outcome.is_ok() => reply.outcome = file.write(data.data()),
                Route::To(_) => {}
                _ => self.out.write_all(data.data())?,
            },
            Message::CommandComplete(body) => {
                let tag = body.tag()?;
                let is_write = ["INSERT", "UPDATE", "DELETE", "MERGE"].iter().any(|it| tag.starts_with(it));
                let had_output = std::mem::take(&mut reply.is_copying_out) || reply.table.is_some();
                if let Some(table) = reply.table.take() {
                    table.finish(&mut self.out)?;
                }
                if let (Route::To(file), Ok(())) = (route, &reply.outcome) {
                    reply.outcome = file.finish();
                }
                let wants_tag = !had_output || is_write && !self.style.bare;
                if wants_tag && !self.quiet && !self.style.csv && reply.outcome.is_ok() {
                    writeln!(self.out, "{}", printable(tag))?;
                }
            }
            Message::ErrorResponse(body) => {
                reply.table = None;
                if reply.outcome.is_ok() {
                    reply.outcome = Err(Halt::Failed.into());
                    self.report(&Report::read(body.fields())?, reply)?;
                }
            }
            Message::NoticeResponse(body) => self.report(&Report::read(body.fields())?, reply)?,
            Message::NotificationResponse(it) => {
                self.out.flush()?;
                let text = format!("NOTIFY {} from {}: {}", it.channel()?, it.process_id(), it.message()?);
                eprintln!("{}", printable(&text));
            }
            _ => {}
        }
        Ok(())
    }

    fn report(&mut self, report: &Report, reply: &Reply<'_>) -> io::Result<()> {
        self.out.flush()?;
        let within = report.position(reply.sql).map_or(0, |(line, ..)| line);
        let place = reply.place.as_ref().map(|(name, line)| format!("{name}:{}: ", line + within));
        writeln!(io::stderr(), "{}{}", place.unwrap_or_default(), report.show(reply.sql))
    }
}

/// What has come back for a query so far.
pub struct Reply<'a> {
    sql: &'a str,
    place: Option<(String, usize)>,
    table: Option<Table>,
    /// Whether COPY writes to standard output, where its tag would pass for data.
    is_copying_out: bool,
    pub outcome: Result<()>,
}
