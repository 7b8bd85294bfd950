//! Takes the fields of a message apart, refusing any that runs past the message's end.

use crate::{Error, Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0
            .split_off(..count)
            .ok_or_else(|| error!(PROTOCOL_VIOLATION, "insufficient data left in message"))
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(N)?);
        Ok(array)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// A length and that many bytes. The length -1 stands for NULL.
    #[inline]
    pub fn value(&mut self) -> Result<Option<&'a [u8]>> {
        match self.i32()? {
            -1 => Ok(None),
            length => self.bytes(usize::try_from(length).unwrap_or(usize::MAX)).map(Some),
        }
    }

    /// UTF-8 text that ends at a zero byte.
    #[inline]
    pub fn string(&mut self) -> Result<&'a str> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.0)
            .map_err(|_| error!(PROTOCOL_VIOLATION, "invalid string in message"))?
            .to_bytes();
        self.0 = &self.0[text.len() + 1..];
        str::from_utf8(text).map_err(|error| Error::invalid_utf8(&text[error.valid_up_to()..]))
    }

    #[inline]
    pub fn end(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(error!(PROTOCOL_VIOLATION, "invalid message format")) }
    }
}
