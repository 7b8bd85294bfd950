//! The setting `quote_all_identifiers`.
//!
//! Printed text has its keywords in upper case, apart from `true`, `false` and the standard's type names.
//! Any other bare word in lower case is a name.

use cohort_syntax::quote_ident;

use crate::session::Session;
use crate::settings::Id;

/// The type names, and parts of them, that begin with a word which could also be a name.
const TYPE_PHRASES: [&str; 2] = ["double precision", "without time zone"];

/// Printed text as the session wants to see it.
pub fn as_configured(session: &Session, text: String) -> String {
    if session.settings.value(Id::QuoteAllIdentifiers).as_bool() { quote_all(&text) } else { text }
}

fn quote_all(mut text: &str) -> String {
    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '$';
    let (mut out, mut in_type_name) = (String::new(), false);
    while let Some(first) = text.chars().next() {
        let length = match first {
            '\'' | '"' => text[1..].find(first).map(|end| end + 2),
            _ if is_word(first) => text.find(|it| !is_word(it)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        let is_lower = first.is_ascii_lowercase() || first == '_';
        if is_lower {
            in_type_name |= quote_ident(token) != token || TYPE_PHRASES.iter().any(|it| text.starts_with(it));
        } else {
            in_type_name &= first == ' ';
        }
        let quote = if is_lower && !in_type_name { "\"" } else { "" };
        out.extend([quote, token, quote]);
        text = rest;
    }
    out
}
