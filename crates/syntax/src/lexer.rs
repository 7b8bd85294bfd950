//! Splits text into tokens.
//!
//! The lexer finds where each token ends and what kind it is, and allocates nothing. The parser and
//! the fingerprint both run on it, so they cannot disagree about what is a literal.
//!
//! ```text
//! SELECT  "Id"         <>        -         1              /* note */  'a'
//! Word    QuotedIdent  Operator  Operator  Literal(Int4)              Literal(String)
//! ```

use crate::{LiteralClass, MAX_IDENTIFIER_BYTES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or an identifier without quotes.
    Word,
    QuotedIdent,
    /// `U&"..."`, with its `UESCAPE` clause if it has one.
    UnicodeIdent,
    /// A decimal number without underscores, or a `'...'` in one piece. These get slots.
    Literal(LiteralClass),
    /// `0x1F`, `1_000`
    FancyNumber,
    /// `E'...'`, `U&'...'`, `$$...$$`, or a string continued on another line.
    FancyString,
    /// `B'...'`, `X'...'`
    Bits,
    Parameter,
    Operator,
    /// `::`, `:=`, `..`, `=>`, or any one character that begins no other token.
    Punctuation,
    End,
    Invalid(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    OpenComment,
    OpenString,
    OpenBits,
    OpenHex,
    OpenDollarQuote,
    OpenIdent,
    EmptyIdent,
    LongOperator,
    NumberJunk,
    ParameterJunk,
    NoDigits { radix: u8 },
    Uescape,
}

impl Fault {
    pub fn message(self) -> &'static str {
        match self {
            Self::OpenComment => "unterminated /* comment",
            Self::OpenString => "unterminated quoted string",
            Self::OpenBits => "unterminated bit string literal",
            Self::OpenHex => "unterminated hexadecimal string literal",
            Self::OpenDollarQuote => "unterminated dollar-quoted string",
            Self::OpenIdent => "unterminated quoted identifier",
            Self::EmptyIdent => "zero-length delimited identifier",
            Self::LongOperator => "operator too long",
            Self::NumberJunk => "trailing junk after numeric literal",
            Self::ParameterJunk => "trailing junk after parameter",
            Self::NoDigits { radix: 2 } => "invalid binary integer",
            Self::NoDigits { radix: 8 } => "invalid octal integer",
            Self::NoDigits { .. } => "invalid hexadecimal integer",
            Self::Uescape => "UESCAPE must be followed by a simple string literal",
        }
    }
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    /// Where the latest token starts.
    pub start: usize,
    /// Where the latest token ends.
    pub end: usize,
    /// The value of the latest `Int4` or `Int8` literal.
    pub integer: i64,
    /// Up to here lie signs cut from the end of an operator. Each is a token, with no need to rescan.
    signs_end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(sql: &'a str) -> Self {
        Self { bytes: sql.as_bytes(), start: 0, end: 0, integer: 0, signs_end: 0 }
    }

    /// Moves to the next token. Words and plain integers take the shortest path.
    #[inline]
    pub fn next_token(&mut self) -> Kind {
        loop {
            self.start = self.end;
            let Some(&first) = self.bytes.get(self.start) else { return Kind::End };
            self.end += 1;
            if starts_word(first) {
                self.skip(continues_word);
                let prefix = self.end == self.start + 1 && matches!(self.byte(self.end), b'\'' | b'&');
                return if prefix { self.prefixed(first) } else { Kind::Word };
            }
            if is_space(first) {
                continue;
            }
            return match (first, self.byte(self.end)) {
                (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => self.number(),
                (b'-', b'-') => {
                    self.skip(|byte| !is_newline(byte));
                    continue;
                }
                (b'/', b'*') if self.block_comment() => continue,
                (b'/', b'*') => self.unterminated(Fault::OpenComment),
                (b'\'', _) => self.string(self.start, false, Kind::Literal(LiteralClass::String)),
                (b'"', _) => self.quoted_ident(self.start),
                (b'$', _) => self.dollar(),
                (b':', b':' | b'=') | (b'.', b'.') => {
                    self.end += 1;
                    Kind::Punctuation
                }
                _ if is_operator(first) => self.operator(),
                _ => Kind::Punctuation,
            };
        }
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = &self.bytes[self.end..];
        self.end += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    fn unterminated(&mut self, fault: Fault) -> Kind {
        self.end = self.bytes.len();
        Kind::Invalid(fault)
    }

    fn block_comment(&mut self) -> bool {
        block_comment_end(self.bytes, self.start).map(|end| self.end = end).is_some()
    }

    /// After a word of one letter that may be the prefix of a quoted token.
    fn prefixed(&mut self, letter: u8) -> Kind {
        let next = self.end;
        match (letter.to_ascii_lowercase(), self.byte(next), self.byte(next + 1)) {
            (b'e', b'\'', _) => self.string(next, true, Kind::FancyString),
            (letter @ (b'b' | b'x'), b'\'', _) => match self.string(next, false, Kind::FancyString) {
                Kind::FancyString => Kind::Bits,
                _ => Kind::Invalid(if letter == b'b' { Fault::OpenBits } else { Fault::OpenHex }),
            },
            (b'u', b'&', b'\'') => match self.string(next + 1, false, Kind::FancyString) {
                Kind::FancyString => self.uescape(Kind::FancyString),
                invalid => invalid,
            },
            (b'u', b'&', b'"') => match self.quoted_ident(next + 1) {
                Kind::QuotedIdent => self.uescape(Kind::UnicodeIdent),
                invalid => invalid,
            },
            _ => Kind::Word,
        }
    }

    fn string(&mut self, mut quote: usize, backslashes: bool, mut kind: Kind) -> Kind {
        while let Some(end) = quoted_end(self.bytes, quote, backslashes) {
            self.end = end;
            let Some(next) = continuation(self.bytes, end) else { return kind };
            (quote, kind) = (next, Kind::FancyString);
        }
        self.unterminated(Fault::OpenString)
    }

    fn quoted_ident(&mut self, quote: usize) -> Kind {
        let Some(end) = quoted_end(self.bytes, quote, false) else {
            return self.unterminated(Fault::OpenIdent);
        };
        self.end = end;
        if end == quote + 2 { Kind::Invalid(Fault::EmptyIdent) } else { Kind::QuotedIdent }
    }

    /// Takes a following `UESCAPE 'c'` into the token.
    fn uescape(&mut self, kind: Kind) -> Kind {
        let word = blank_end(self.bytes, self.end);
        let length = self.bytes[word..].iter().take_while(|&&byte| continues_word(byte)).count();
        if !self.bytes[word..word + length].eq_ignore_ascii_case(b"uescape") {
            return kind;
        }
        let quote = blank_end(self.bytes, word + length);
        if self.byte(quote) == b'\'' {
            return self.string(quote, false, kind);
        }
        (self.start, self.end) = (quote, quote);
        self.skip(|byte| !is_space(byte));
        Kind::Invalid(Fault::Uescape)
    }

    /// `$1`, `$tag$...$tag$`, or a stray dollar sign.
    fn dollar(&mut self) -> Kind {
        if self.byte(self.end).is_ascii_digit() {
            self.skip(|byte| byte.is_ascii_digit());
            return self.unless_junk(Kind::Parameter, Fault::ParameterJunk);
        }
        self.skip(|byte| byte != b'$' && continues_word(byte));
        if self.byte(self.end) != b'$' {
            self.end = self.start + 1;
            return Kind::Punctuation;
        }
        let (tag, body) = (&self.bytes[self.start..=self.end], &self.bytes[self.end + 1..]);
        match body.windows(tag.len()).position(|window| window[0] == b'$' && window == tag) {
            Some(length) => {
                self.end += 1 + length + tag.len();
                Kind::FancyString
            }
            None => self.unterminated(Fault::OpenDollarQuote),
        }
    }

    fn unless_junk(&mut self, kind: Kind, fault: Fault) -> Kind {
        if !starts_word(self.byte(self.end)) {
            return kind;
        }
        self.skip(continues_word);
        Kind::Invalid(fault)
    }

    #[inline]
    fn number(&mut self) -> Kind {
        let mut value = 0_i64;
        self.end = self.start;
        while let digit @ b'0'..=b'9' = self.byte(self.end) {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            self.end += 1;
        }
        let next = self.byte(self.end);
        // Eighteen digits cannot have wrapped.
        if next == b'.' || starts_word(next) || self.end - self.start > 18 {
            return self.general_number();
        }
        self.integer_literal(value)
    }

    #[inline]
    fn integer_literal(&mut self, value: i64) -> Kind {
        self.integer = value;
        Kind::Literal(if i32::try_from(value).is_ok() { LiteralClass::Int4 } else { LiteralClass::Int8 })
    }

    fn general_number(&mut self) -> Kind {
        self.end = self.start;
        if let Some(radix) = radix_prefix(&self.bytes[self.start..]) {
            return self.radix_number(radix);
        }
        self.digits();
        if self.byte(self.end) == b'.' && self.byte(self.end + 1) != b'.' {
            self.end += 1;
            self.digits();
        }
        if matches!(self.byte(self.end), b'e' | b'E') {
            let signed = matches!(self.byte(self.end + 1), b'+' | b'-');
            let exponent = self.end + 1 + usize::from(signed);
            if self.byte(exponent).is_ascii_digit() {
                self.end = exponent;
                self.digits();
            } else if signed {
                self.end = exponent;
                return Kind::Invalid(Fault::NumberJunk);
            }
        }
        let text = &self.bytes[self.start..self.end];
        let kind = match str::from_utf8(text).map(str::parse) {
            Ok(Ok(value)) => self.integer_literal(value),
            _ if text.contains(&b'_') => Kind::FancyNumber,
            _ => Kind::Literal(LiteralClass::Number),
        };
        self.unless_junk(kind, Fault::NumberJunk)
    }

    /// Decimal digits, with single underscores between them.
    fn digits(&mut self) {
        while self.byte(self.end).is_ascii_digit() {
            let underscore = self.byte(self.end + 1) == b'_' && self.byte(self.end + 2).is_ascii_digit();
            self.end += 1 + usize::from(underscore);
        }
    }

    fn radix_number(&mut self, radix: u8) -> Kind {
        self.skip(continues_word);
        let body = &self.bytes[self.start + 2..self.end];
        let body = body.strip_prefix(b"_").unwrap_or(body);
        let is_digit = |&byte: &u8| char::from(byte).is_digit(radix.into());
        if body.is_empty() {
            Kind::Invalid(Fault::NoDigits { radix })
        } else if body.split(|&byte| byte == b'_').all(|run| !run.is_empty() && run.iter().all(is_digit)) {
            Kind::FancyNumber
        } else {
            Kind::Invalid(Fault::NumberJunk)
        }
    }

    #[inline]
    fn operator(&mut self) -> Kind {
        if self.start < self.signs_end || !is_operator(self.byte(self.end)) {
            return Kind::Operator;
        }
        self.long_operator()
    }

    /// An operator stops where a comment starts. It gives up trailing signs, so that `a<-1` compares,
    /// unless it holds a character that standard SQL has no use for.
    fn long_operator(&mut self) -> Kind {
        while is_operator(self.byte(self.end))
            && !matches!(&self.bytes[self.end..], [b'-', b'-', ..] | [b'/', b'*', ..])
        {
            self.end += 1;
        }
        if self.bytes[self.start..self.end].iter().all(|byte| b"+-*/<>=".contains(byte)) {
            self.signs_end = self.end;
            while self.end > self.start + 1 && matches!(self.bytes[self.end - 1], b'+' | b'-') {
                self.end -= 1;
            }
        }
        match &self.bytes[self.start..self.end] {
            b"=>" => Kind::Punctuation,
            text if text.len() > MAX_IDENTIFIER_BYTES => Kind::Invalid(Fault::LongOperator),
            _ => Kind::Operator,
        }
    }
}

const STARTS_WORD: u8 = 1;
const CONTINUES_WORD: u8 = 2;
const SPACE: u8 = 4;
const OPERATOR: u8 = 8;

static BYTE_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => STARTS_WORD | CONTINUES_WORD,
            b'0'..=b'9' | b'$' => CONTINUES_WORD,
            b' ' | b'\t'..=b'\r' => SPACE,
            b'+' | b'-' | b'*' | b'/' | b'<' | b'>' | b'=' | b'~' | b'!' | b'@' | b'#' | b'%' | b'^'
            | b'&' | b'|' | b'`' | b'?' => OPERATOR,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn starts_word(byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & STARTS_WORD != 0
}

fn continues_word(byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & CONTINUES_WORD != 0
}

fn is_operator(byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & OPERATOR != 0
}

pub fn is_space(byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & SPACE != 0
}

fn is_newline(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The radix of a number that starts with `0x`, `0o` or `0b`.
pub fn radix_prefix(number: &[u8]) -> Option<u8> {
    match number {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

/// The position after the quote that closes the one at `open`. A doubled quote closes nothing.
pub fn quoted_end(bytes: &[u8], open: usize, backslashes: bool) -> Option<usize> {
    let quote = bytes[open];
    let mut at = open + 1;
    loop {
        at += bytes.get(at..)?.iter().position(|&byte| byte == quote || (backslashes && byte == b'\\'))?;
        if bytes[at] == quote && bytes.get(at + 1) != Some(&quote) {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The quote that continues a string which ends at `at`. Only spaces and `--` comments may come
/// between them, and a line break must.
pub fn continuation(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut new_line = false;
    loop {
        match bytes[at..] {
            [b'\'', ..] if new_line => return Some(at),
            [b'-', b'-', ..] => at += bytes[at..].iter().position(|&byte| is_newline(byte))?,
            [byte, ..] if is_space(byte) => {
                new_line |= is_newline(byte);
                at += 1;
            }
            _ => return None,
        }
    }
}

/// The position after the comment that opens at `at`. Comments nest.
fn block_comment_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match bytes.get(at..at + 2)? {
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            b"/*" => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
}

/// The position after any spaces and complete comments at `at`.
pub fn blank_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at = match bytes[at..] {
            [b'-', b'-', ..] => at + bytes[at..].iter().take_while(|&&byte| !is_newline(byte)).count(),
            [b'/', b'*', ..] if let Some(end) = block_comment_end(bytes, at) => end,
            [byte, ..] if is_space(byte) => at + 1,
            _ => return at,
        }
    }
}
