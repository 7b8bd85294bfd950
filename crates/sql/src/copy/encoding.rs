//! The `ENCODING` option, for the encodings that have one byte for each character.

use std::borrow::Cow;

use cohort_wire::{Error, Result, error};
use encoding_rs::mem;

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Utf8,
    /// The library's table of that name is Windows-1252.
    Latin1,
    Other(&'static encoding_rs::Encoding),
}

impl Encoding {
    pub fn named(name: &str) -> Result<Self> {
        let word = name.to_lowercase().replace(['-', '_'], "");
        let label = match word.as_str() {
            "utf8" | "unicode" | "sqlascii" => return Ok(Self::Utf8),
            "latin1" | "iso88591" => return Ok(Self::Latin1),
            "latin2" | "iso88592" => "iso-8859-2".into(),
            "latin9" | "iso885915" => "iso-8859-15".into(),
            other => format!(
                "windows-{}",
                other.strip_prefix("windows").or(other.strip_prefix("win")).unwrap_or_default()
            ),
        };
        let found = encoding_rs::Encoding::for_label(label.as_bytes()).filter(|found| found.is_single_byte());
        found.map(Self::Other).ok_or_else(|| {
            Error::unsupported(format_args!("COPY encoding \"{name}\""))
                .with_hint("Convert the data to UTF-8.")
        })
    }

    /// Appends the data to `out` as UTF-8.
    pub fn decode(self, data: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let text = match self {
            Self::Utf8 => {
                out.extend_from_slice(data);
                return Ok(());
            }
            Self::Latin1 => Some(mem::decode_latin1(data)),
            Self::Other(encoding) => encoding.decode_without_bom_handling_and_without_replacement(data),
        };
        out.extend_from_slice(text.ok_or_else(untranslatable)?.as_bytes());
        Ok(())
    }

    #[inline]
    pub fn encode(self, utf8: &[u8]) -> Result<Cow<'_, [u8]>> {
        let text = || cohort_types::validate_utf8(utf8);
        let (bytes, is_lossy) = match self {
            Self::Utf8 => (utf8.into(), false),
            Self::Latin1 if mem::is_utf8_latin1(utf8) => (mem::encode_latin1_lossy(text()?), false),
            Self::Latin1 => (utf8.into(), true),
            Self::Other(encoding) => {
                let (bytes, _, is_lossy) = encoding.encode(text()?);
                (bytes, is_lossy)
            }
        };
        if is_lossy { Err(untranslatable()) } else { Ok(bytes) }
    }
}

fn untranslatable() -> Error {
    error!(UNTRANSLATABLE_CHARACTER, "a character in the COPY data has no equivalent in the other encoding")
}
