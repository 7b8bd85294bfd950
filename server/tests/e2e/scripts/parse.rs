//! Splits a script into steps and directives, leaving out its expected output.

use super::output::{Detail, MARKER};

pub struct Item {
    /// The lines that it was made from.
    pub source: String,
    pub action: Action,
}

pub enum Action {
    Nothing,
    Step(Step),
    Errors(Detail),
    Protocol { extended: bool },
    Disconnect(String),
    Set(String),
    Restart,
    Crash,
    Stored(String),
}

pub struct Step {
    pub session: String,
    pub sql: String,
    pub copy_data: Option<String>,
    /// Whether the script stays at this step even while it is blocked.
    pub to_its_end: bool,
}

impl Action {
    pub fn controls_server(&self) -> bool {
        matches!(self, Self::Set(_) | Self::Restart | Self::Crash | Self::Stored(_))
    }
}

pub fn parse(script: &str) -> Vec<Item> {
    let mut lines = script.split_inclusive('\n').filter(|line| !line.starts_with(MARKER));
    let mut items = Vec::new();
    while let Some(line) = lines.next() {
        let mut source = line.to_owned();
        let action = if line.trim().is_empty() || line.starts_with("--") {
            Action::Nothing
        } else if let Some(words) = line.strip_prefix('\\') {
            directive(words.trim())
        } else {
            Action::Step(step(&mut source, &mut lines))
        };
        if !source.ends_with('\n') {
            source.push('\n');
        }
        items.push(Item { source, action });
    }
    items
}

fn directive(words: &str) -> Action {
    match words.split_once(' ').unwrap_or((words, "")) {
        ("errors", "code") => Action::Errors(Detail::Code),
        ("errors", "default") => Action::Errors(Detail::Default),
        ("errors", "full") => Action::Errors(Detail::Full),
        ("protocol", "simple") => Action::Protocol { extended: false },
        ("protocol", "extended") => Action::Protocol { extended: true },
        ("disconnect", session) => Action::Disconnect(session.to_owned()),
        ("server", setting) => Action::Set(setting.to_owned()),
        ("restart", "") => Action::Restart,
        ("crash", "") => Action::Crash,
        ("stored", name) => Action::Stored(name.to_owned()),
        _ => panic!("unknown directive \\{words}"),
    }
}

/// Reads the rest of the step whose first line is in `source`, and appends it there.
fn step<'a>(source: &mut String, lines: &mut impl Iterator<Item = &'a str>) -> Step {
    while !source.trim_end().ends_with(';') {
        let line = lines.next().unwrap_or_else(|| panic!("no `;` ends the step {source}"));
        source.push_str(line);
    }
    let is_label = |label: &str| label.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '!'));
    let labelled = source.split_once(": ").filter(|(label, _)| is_label(label));
    let (label, sql) = labelled.unwrap_or(("main", source));
    let mut step = Step {
        session: label.trim_end_matches('!').to_owned(),
        sql: sql.trim().to_owned(),
        copy_data: None,
        to_its_end: label.ends_with('!'),
    };
    if step.sql.to_uppercase().contains("FROM STDIN") {
        let data = step.copy_data.insert(String::new());
        loop {
            let line = lines.next().unwrap_or_else(|| panic!("no `\\.` ends the data of {}", step.sql));
            source.push_str(line);
            if line.trim_end() == "\\." {
                break;
            }
            data.push_str(line);
        }
    }
    step
}
