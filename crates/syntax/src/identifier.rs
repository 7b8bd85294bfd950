//! Identifiers outside statements: quoting them, and reading dotted names from values.

use std::borrow::Cow;

use cohort_wire::{Result, error};

use crate::ast::QualifiedName;
use crate::keyword::{self, Category};
use crate::lexer::{Kind, Lexer, is_space, quoted_end};

/// Identifiers are cut to this many bytes.
pub const MAX_IDENTIFIER_BYTES: usize = 63;

pub(crate) fn truncate(name: &str) -> String {
    name[..name.floor_char_boundary(MAX_IDENTIFIER_BYTES)].to_owned()
}

/// The name in a complete `"..."`.
pub(crate) fn unquote(quoted: &str) -> String {
    truncate(&quoted[1..quoted.len() - 1].replace("\"\"", "\""))
}

/// The identifiers of a text that are too long, each with what it is cut to.
pub fn long_identifiers(sql: &str) -> Vec<(String, String)> {
    let (mut lexer, mut found) = (Lexer::new(sql), Vec::new());
    loop {
        let name = match lexer.next_token() {
            Kind::End | Kind::Invalid(_) => return found,
            // The statement meets the same error at its next check.
            _ if cohort_wire::pace::step(sql.len()).is_err() => return found,
            _ if lexer.end - lexer.start <= MAX_IDENTIFIER_BYTES => continue,
            Kind::Word => sql[lexer.start..lexer.end].to_ascii_lowercase(),
            Kind::QuotedIdent => sql[lexer.start + 1..lexer.end - 1].replace("\"\"", "\""),
            _ => continue,
        };
        if name.len() > MAX_IDENTIFIER_BYTES {
            let cut = truncate(&name);
            found.push((name, cut));
        }
    }
}

/// Puts a name in double quotes, unless it reads back the same without them.
pub fn quote_ident(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|c| matches!(c, 'a'..='z' | '_'))
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && keyword::category(name) == Category::Unreserved;
    if plain { Cow::Borrowed(name) } else { Cow::Owned(format!("\"{}\"", name.replace('"', "\"\""))) }
}

/// Splits a dotted name, as the input of `regclass` is. Keywords need no quotes here.
pub fn parse_qualified_name(text: &str) -> Result<QualifiedName> {
    let parts = split_identifiers(text, '.').filter(|parts| !parts.is_empty());
    let parts = parts.ok_or_else(|| error!(INVALID_NAME, "invalid name syntax"))?;
    qualify(parts, 0)
        .map_err(|name| error!(SYNTAX_ERROR, "improper relation name (too many dotted names): {name}"))
}

/// Splits a list such as `search_path`'s `"$user", public`, folding the names that are not quoted.
/// Gives `None` if it is malformed.
pub fn split_identifiers(text: &str, separator: char) -> Option<Vec<String>> {
    let space = |c: char| u8::try_from(c).is_ok_and(is_space);
    let mut names = Vec::new();
    let mut rest = text.trim_matches(space);
    while !rest.is_empty() {
        if !names.is_empty() {
            rest = rest.strip_prefix(separator)?.trim_start_matches(space);
        }
        let end;
        if rest.starts_with('"') {
            end = quoted_end(rest.as_bytes(), 0, false)?;
            names.push(unquote(&rest[..end]));
        } else {
            end = Some(rest.find(|c| c == separator || space(c)).unwrap_or(rest.len()))
                .filter(|&end| end > 0)?;
            names.push(truncate(&rest[..end].to_ascii_lowercase()));
        }
        rest = rest[end..].trim_start_matches(space);
    }
    Some(names)
}

/// Makes a name of up to three parts. With more, gives them back joined by dots.
pub(crate) fn qualify(mut parts: Vec<String>, offset: u32) -> Result<QualifiedName, String> {
    if parts.len() > 3 {
        return Err(parts.join("."));
    }
    let name = parts.pop().unwrap_or_default();
    let schema = parts.pop();
    Ok(QualifiedName { database: parts.pop(), schema, name, offset })
}
