//! The templates of `to_char`, `to_date` and `to_timestamp`, such as `FMDay, DD Mon YYYY "at" HH24:MI`.

mod read;
mod write;

use std::iter::from_fn;

pub(crate) use read::parse_template;
pub(crate) use write::Moment;

/// Where one field begins another, the longer comes first.
const FIELDS: &str = "\
    A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY \
    I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y";

#[derive(Clone, Copy)]
enum Piece<'a> {
    Literal(char),
    Field(Field<'a>),
}

#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'static str,
    /// The name as written, whose case a word in the output takes.
    spelling: &'a str,
    /// `FM`: no padding.
    tight: bool,
    /// `TH`, `th` or nothing.
    ordinal: &'a str,
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut quoted = false;
    from_fn(move || {
        loop {
            if !quoted && let Some((field, after)) = field(rest) {
                rest = after;
                return Some(Piece::Field(field));
            }
            let escaped = rest.strip_prefix('\\').filter(|after| quoted || after.starts_with('"'));
            let mut characters = escaped.unwrap_or(rest).chars();
            let character = characters.next()?;
            rest = characters.as_str();
            if character != '"' || escaped.is_some() {
                return Some(Piece::Literal(character));
            }
            quoted = !quoted;
        }
    })
}

fn field(text: &str) -> Option<(Field<'_>, &str)> {
    let (prefix, text) = take_any(text, &["FM", "fm", "TM", "tm"]);
    FIELDS.split(' ').find_map(|name| {
        let (spelling, rest) =
            text.split_at_checked(name.len()).filter(|pair| pair.0.eq_ignore_ascii_case(name))?;
        let has_one_case = spelling == name || !spelling.contains(char::is_uppercase);
        let (ordinal, rest) = take_any(rest, &["TH", "th"]);
        (has_one_case || matches!(spelling, "Day" | "Dy" | "Month" | "Mon"))
            .then_some((Field { name, spelling, tight: !prefix.is_empty(), ordinal }, rest))
    })
}

fn take_any<'a>(text: &'a str, words: &[&str]) -> (&'a str, &'a str) {
    text.split_at(words.iter().find(|word| text.starts_with(**word)).map_or(0, |word| word.len()))
}

/// The `nd` of `22nd`, in the case of `model`.
pub(crate) fn ordinal_suffix(number: i64, model: &str) -> String {
    let suffix = match (number.abs() / 10 % 10, number.abs() % 10) {
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    };
    in_case_of(model, suffix)
}

fn in_case_of(model: &str, word: &str) -> String {
    match (model.contains(char::is_uppercase), model.contains(char::is_lowercase)) {
        (true, false) => word.to_ascii_uppercase(),
        (false, true) => word.to_ascii_lowercase(),
        _ => word.to_owned(),
    }
}
