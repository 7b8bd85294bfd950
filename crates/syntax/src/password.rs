//! Takes the passwords out of a text that is to be logged or shown.
//!
//! It works on tokens, since a statement with a mistake in it holds a password all the same.
//!
//! ```text
//! ALTER ROLE ann PASSWORD 'x' VALID UNTIL '2040-01-01'    ALTER ROLE ann PASSWORD '********' VALID UNTIL '2040-01-01'
//! CREATE USER ann PASWORD $$x$$                           CREATE USER ann PASWORD '********'
//! DO $$ ... PASSWORD 'x' ... $$                           DO '********'
//! ```

use std::borrow::Cow;
use std::ops::Range;

use crate::LiteralClass;
use crate::lexer::{Kind, Lexer};

pub(crate) const MASK: &str = "'********'";

/// A lone statement that starts with one of these is searched only if it [`quotes_password`].
const EVERYDAY: [&str; 7] = ["select", "update", "insert", "delete", "begin", "commit", "end"];

/// The text with a mask in the place of each password.
pub fn without_passwords(sql: &str) -> Cow<'_, str> {
    let starts_with = |word: &&str| {
        sql.as_bytes().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
    };
    if EVERYDAY.iter().any(starts_with)
        && !sql.trim_ascii_end().trim_end_matches(';').contains(';')
        && !quotes_password(sql)
    {
        return sql.into();
    }
    let (mut masked, mut copied) = (String::new(), 0);
    for span in spans(sql) {
        masked.extend([&sql[copied..span.start], MASK]);
        copied = span.end;
    }
    if masked.is_empty() { sql.into() } else { (masked + &sql[copied..]).into() }
}

/// Whether a string or a comment has a password inside, as SQL, a connection string or a URL spells one.
fn quotes_password(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let starts_value = |rest: &str| {
        rest != "'"
            && ["'", "=", "$", "%", "\\", "/*", "e'", "u&"]
                .iter()
                .any(|it| rest.trim_ascii_start().starts_with(it))
    };
    // A text may have been cut short before the `@`.
    let has_login = |rest: &str| match rest.find(['@', '/', ' ', '\'']) {
        Some(end) => rest[..end].contains(':') && rest[end..].contains('@'),
        None => rest.contains(':'),
    };
    text.split("password").skip(1).any(starts_value) || text.split("://").skip(1).any(has_login)
}

/// Where the tokens and comments lie that may be passwords.
pub(crate) fn spans(sql: &str) -> Vec<Range<usize>> {
    let (mut lexer, mut spans) = (Lexer::new(sql), Vec::<Range<usize>>::new());
    let among = |word: &str, words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    let (mut previous, mut defines_role, mut seen_password) = ("", false, false);
    // After `format('... PASSWORD %L'`, any string of the statement may be the password.
    let (mut builds_text, mut previous_end) = (false, 0);
    loop {
        let kind = lexer.next_token();
        let span = lexer.start..lexer.end;
        let text = sql.get(span.clone()).unwrap_or_default();
        let gap = previous_end..if matches!(kind, Kind::End) { sql.len() } else { span.start };
        if let Some(comment) = sql.get(gap.clone()).filter(|it| quotes_password(it)) {
            let start = gap.end - comment.trim_ascii_start().len();
            spans.push(start..start + comment.trim_ascii().len());
        }
        previous_end = span.end;
        let is_secret = match kind {
            Kind::End => return spans,
            Kind::Invalid(_) => {
                let mut rest = sql.as_bytes()[span.start..].windows("password".len());
                if defines_role
                    || builds_text
                    || quotes_password(&sql[span.start..])
                    || among(previous, &["password"])
                    || rest.any(|it| it.eq_ignore_ascii_case(b"password"))
                {
                    spans.push(span.start..sql.len());
                }
                return spans;
            }
            Kind::Literal(LiteralClass::String) | Kind::FancyString => {
                builds_text |= quotes_password(text);
                builds_text
                    || among(previous, &["password", "connection"])
                    || defines_role && !among(previous, &["until", "to", "=", ","])
            }
            _ => defines_role && among(previous, &["password"]) && !among(text, &["null", "=", ";"]),
        };
        builds_text &= text != ";";
        // A password with a stray quote in it, or with none around it, falls into several tokens.
        if let Some(last) = spans
            .last_mut()
            .filter(|it| defines_role && it.end == span.start && !among(text, &[";", ",", ")"]))
        {
            last.end = span.end;
        } else if is_secret || seen_password && defines_role && among(previous, &["=", "to"]) {
            spans.push(span);
        }
        seen_password = among(text, &["password"]) || seen_password && among(text, &["=", "to"]);
        defines_role = text != ";"
            && (defines_role
                || among(previous, &["create", "alter"]) && among(text, &["role", "user", "group"]));
        previous = text;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_password_is_left() {
        for sql in [
            "ALTER ROLE a PASSWORD 'hunter2'",
            "select 1; create user a encrypted password /* */ E'hunter2';",
            "CREATE USER a PASWORD $x$hunter2$x$",
            "CREAT USER a PASSWORD 'hunter2'",
            "CREATE USER a PASSWORD = 'hunter2'",
            "CREATE USER a PASSWORD \"hunter2\"",
            "CREATE USER a PASSWORD hunter2",
            "ALTER USER a SET PASSWORD TO 'hunter2'",
            "CREATE USER a PASSWORD 'hunter2",
            "CREATE USER a PASSWORD 'it'hunter2'",
            "CREATE USER a PASSWORD !my-hunter2",
            "CREATE USER a PASSWORD U&'hunter2'",
            "DO $$ BEGIN CREATE USER a PASSWORD 'hunter2'; END $$",
            "SELECT 'CREATE USER a PASSWORD ''hunter2'''",
            "SELECT format('CREATE USER a PASSWORD %L', 'hunter2')",
            "SELECT dblink('host=a password = hunter2', 'SELECT 1')",
            "SELECT dblink('postgres://a:hunter2",
            "CREATE SUBSCRIPTION s CONNECTION 'postgres://a:hunter2@b/c' PUBLICATION p",
            "CREATE USER MAPPING FOR a SERVER s OPTIONS (user 'a', password 'hunter2')",
            "-- CREATE USER a PASSWORD 'hunter2'\nSELECT 1",
            "SELECT 1 /* ALTER USER a PASSWORD 'hunter2' */",
            "SELECT 1x; CREATE USER a PASSWORD 'hunter2'",
        ] {
            assert!(!without_passwords(sql).contains("hunter2"), "{sql}");
            assert!(crate::parse(sql).err().is_none_or(|error| !error.message.contains("hunter2")), "{sql}");
        }
    }

    #[test]
    fn other_strings_stay() {
        for sql in [
            "ALTER ROLE a PASSWORD NULL VALID UNTIL 'infinity'; SELECT 'x'",
            "ALTER ROLE a SET search_path = 'a', 'b'",
            "SELECT 'password', 'https://example.com:8080/a' -- the password column",
            "CREATE TABLE t (password text DEFAULT 'x')",
        ] {
            assert_eq!(without_passwords(sql), sql);
        }
    }
}
