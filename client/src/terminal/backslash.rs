//! The shell's own commands. Each runs to the end of its line.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use cohort_client::Settings;

use crate::connection::{Connection, Lost};
use crate::input::Input;
use crate::shell::{Halt, Shell};

const MAX_INCLUDE_DEPTH: usize = 64;

const HELP: &str = r"SQL runs at its semicolon. Ctrl-C cancels it, and Ctrl-R searches the history.

  \q                          quit
  \?                          this help
  \c [DATABASE [USER]]        connect anew; DATABASE may be a URL or key=value
  \conninfo                   describe the connection
  \l [PATTERN]                list databases
  \du [PATTERN]               list roles
  \dn [PATTERN]               list schemas
  \dt \dv \di \ds [PATTERN]   list tables, views, indexes or sequences
  \d [NAME]                   list relations, or describe one
  \x [on|off]                 print each column on a line of its own
  \csv [on|off]               print CSV
  \timing [on|off]            print how long each statement takes
  \echo TEXT                  print the text
  \i FILE                     run a file
  \copy TABLE FROM|TO FILE    COPY with a file on this machine, and any options

In a PATTERN, such as sales.order*, * is any text and ? is any character.
";

impl Shell {
    /// `text` is what follows the backslash.
    pub fn backslash(&mut self, text: &str, input: &mut Input) -> Result<()> {
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (name, rest) = (name.trim_end_matches(';'), rest.trim());
        let argument = rest.trim_end_matches(';');
        if let Some(key) = &self.restriction {
            ensure!(
                name == "unrestrict" && rest == key,
                "backslash commands are restricted until \\unrestrict"
            );
            self.restriction = None;
            return Ok(());
        }
        match name {
            "q" | "quit" => return Err(Halt::Quit.into()),
            "?" => self.out.write_all(HELP.as_bytes())?,
            "c" | "connect" => self.connect(argument)?,
            "conninfo" => self.introduce()?,
            "x" => self.style.expanded = self.switch("Expanded output", self.style.expanded, argument)?,
            "csv" => self.style.csv = self.switch("CSV output", self.style.csv, argument)?,
            "timing" => self.timing = self.switch("Timing", self.timing, argument)?,
            "echo" => writeln!(self.out, "{rest}")?,
            "i" | "include" => self.include(argument)?,
            "copy" => self.copy(rest, input)?,
            // pg_dump brackets its output with these, so that no text from a server can pass for a command.
            "restrict" if !rest.is_empty() => self.restriction = Some(rest.to_owned()),
            "d" | "dt" | "dv" | "di" | "ds" | "dn" | "du" | "l" => self.describe(name, argument)?,
            _ => bail!("invalid command \\{name}: \\? lists the commands"),
        }
        Ok(self.out.flush()?)
    }

    fn switch(&self, what: &str, is_on: bool, argument: &str) -> Result<bool> {
        let is_on = match argument.to_ascii_lowercase().as_str() {
            "" => !is_on,
            "on" => true,
            "off" => false,
            _ => bail!("expected on or off, not \"{argument}\""),
        };
        if !self.quiet {
            eprintln!("{what} is {}.", if is_on { "on" } else { "off" });
        }
        Ok(is_on)
    }

    fn include(&mut self, argument: &str) -> Result<()> {
        ensure!(!argument.is_empty(), "\\i needs a file");
        ensure!(
            self.depth < MAX_INCLUDE_DEPTH,
            "files include one another more than {MAX_INCLUDE_DEPTH} deep"
        );
        let path =
            if argument.starts_with(['\'', '"']) { first_word(argument)?.0 } else { argument.to_owned() };
        let mut input = Input::file(&path)?;
        self.depth += 1;
        let result = self.read(&mut input);
        self.depth -= 1;
        result
    }

    /// What is not given, or is `-`, stays as it was. If it fails, the old connection stays.
    fn connect(&mut self, argument: &str) -> Result<()> {
        let (old, mut new) = (&self.connection.settings, Settings::default());
        let argument = argument.strip_prefix("-reuse-previous=on").unwrap_or(argument);
        let (database, mut rest) = first_word(argument)?;
        if Settings::recognizes(&database) {
            new = if rest.is_empty() { database.parse()? } else { argument.parse()? };
        } else {
            new.set("dbname", &old.database())?;
            let mut word = database;
            for name in ["dbname", "user", "host", "port"] {
                if !matches!(word.as_str(), "" | "-") {
                    new.set(name, &word)?;
                }
                (word, rest) = first_word(rest)?;
            }
        }
        let (mut moved, mut settings) = (old.clone(), old.clone());
        moved.extend(new.clone());
        // What was given for one server or role is not offered to another.
        for (name, depends_on) in
            [("password", &["user", "host", "hostaddr", "port"][..]), ("hostaddr", &["host"])]
        {
            if depends_on.iter().any(|it| moved.get(it) != old.get(it)) {
                settings.unset(name);
            }
        }
        settings.extend(new);
        let opened = Connection::open(settings, self.connection.may_prompt);
        self.connection = match opened {
            // The old session is not the one that was lost.
            Err(error) if error.is::<Lost>() => bail!("{error:#}"),
            opened => opened?,
        };
        if !self.quiet && !self.style.csv {
            self.introduce()?;
        }
        Ok(())
    }
}

/// The first word without its quotes, and the rest. Within quotes, a doubled quote stands for one.
pub fn first_word(text: &str) -> Result<(String, &str)> {
    let text = text.trim_start();
    let Some(quote @ ("'" | "\"")) = text.get(..1) else {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        return Ok((word.to_owned(), rest.trim_start()));
    };
    let (quoted, rest) = text.split_at(cohort_syntax::tokens(text).next().map_or(1, |token| token.end));
    let inner = quoted[1..].strip_suffix(quote).context("unterminated quoted string")?;
    Ok((inner.replace(&quote.repeat(2), quote), rest.trim_start()))
}
