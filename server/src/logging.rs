//! The log on standard error: one line for each event, as text or as JSON.
//!
//! ```text
//! 2027-01-02T13:00:00.123456Z  INFO ERROR: division by zero pid=4103 state_code="22012" statement="select 1/0"
//! {"timestamp":"2027-01-02T13:00:00.123456Z","error_severity":"ERROR","message":"division by zero","pid":4103}
//! ```
//!
//! Clients choose much of what is logged, so none of it can begin a line. Control characters are
//! escaped, and long values are cut until the line fits in one write that a pipe keeps whole.

use std::fmt::{self, Debug, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

/// For the values of one line. Their names and the time bring it to no more than 4096 bytes.
const VALUE_BYTES: usize = 3700;
const CUT: &str = "...";

static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn start() {
    tracing_subscriber::fmt().with_writer(std::io::stderr).event_format(Format).init();
}

pub fn use_json(is_json: bool) {
    IS_JSON.store(is_json, Relaxed);
}

struct Value {
    name: &'static str,
    text: String,
    is_number: bool,
}

#[derive(Default)]
struct Values(Vec<Value>);

impl Values {
    fn push(&mut self, field: &Field, text: &str, is_number: bool) {
        let text = text[..text.ceil_char_boundary(VALUE_BYTES + 1)].into();
        self.0.push(Value { name: field.name(), text, is_number });
    }

    fn take(&mut self, name: &str) -> Option<String> {
        self.0.iter().position(|value| value.name == name).map(|place| self.0.remove(place).text)
    }

    /// Escapes the values. The short ones stay whole, and the long ones share what room is left.
    fn escape(&mut self, is_quoted: impl Fn(&str) -> bool) {
        let mut by_length: Vec<_> = self.0.iter_mut().collect();
        by_length.sort_by_key(|value| std::cmp::Reverse(value.text.len()));
        let mut room = VALUE_BYTES;
        while let Some(value) = by_length.pop() {
            value.text = escape(&value.text, is_quoted(value.name), room / (by_length.len() + 1));
            room = room.saturating_sub(value.text.len());
        }
    }
}

impl Visit for Values {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.push(field, value, false);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.push(field, &value.to_string(), true);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.push(field, &value.to_string(), true);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.push(field, &format!("{value:?}"), false);
    }
}

/// As the inside of a JSON string, of about `room` bytes at most.
fn escape(text: &str, is_quoted: bool, room: usize) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if escaped.len() >= room {
            return escaped + CUT;
        }
        match character {
            '\n' => escaped.push_str("\\n"),
            '\t' => escaped.push_str("\\t"),
            '\\' => escaped.push_str("\\\\"),
            '"' if is_quoted => escaped.push_str("\\\""),
            _ if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') => {
                _ = write!(escaped, "\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

fn write_line(out: &mut Writer<'_>, level: Level, mut values: Values, is_json: bool) -> fmt::Result {
    // Why a process gives up is written for a terminal, and may have lines of advice.
    let is_advice = level == Level::ERROR && !is_json;
    let advice = is_advice.then(|| values.take("message")).flatten();
    values.escape(|name| is_json || name != "message");
    let severity = values.take("error_severity");
    let message = advice.map(|text| text.replace('\n', "\n\t")).or_else(|| values.take("message"));
    let message = message.unwrap_or_default();
    if is_json {
        out.write_str("{\"timestamp\":\"")?;
        SystemTime.format_time(out)?;
        let severity = severity.as_deref().unwrap_or(match level {
            Level::ERROR => "FATAL",
            Level::WARN => "WARNING",
            _ => "LOG",
        });
        write!(out, "\",\"error_severity\":\"{severity}\",\"message\":\"{message}\"")?;
    } else {
        SystemTime.format_time(out)?;
        write!(out, " {level:>5} {}{message}", severity.map(|severity| severity + ": ").unwrap_or_default())?;
    }
    for Value { name, text, is_number } in values.0 {
        let quote = if is_number { "" } else { "\"" };
        if is_json { write!(out, ",\"{name}\":") } else { write!(out, " {name}=") }?;
        write!(out, "{quote}{text}{quote}")?;
    }
    out.write_str(if is_json { "}\n" } else { "\n" })
}

struct Format;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for Format
{
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let mut values = Values::default();
        event.record(&mut values);
        write_line(&mut out, *event.metadata().level(), values, IS_JSON.load(Relaxed))
    }
}
