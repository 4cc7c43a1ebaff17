//! The character between fields.

use anyhow::{Result, bail};
use memchr::memmem;

use super::Chunk;
use crate::column::print::append_short;

/// A delimiter of several bytes is overwritten with fillers and one marker. UTF-8 holds neither.
pub const FILLER: u8 = 0xFD;
const MARKER: u8 = 0xFE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Delimiter {
    bytes: [u8; 4],
    length: usize,
}

impl Delimiter {
    pub const TAB: Self = Self::byte(b'\t');
    pub const COMMA: Self = Self::byte(b',');
    /// Leaves each line whole.
    pub const NONE: Self = Self::byte(b'\n');

    pub const fn byte(byte: u8) -> Self {
        Self { bytes: [byte, 0, 0, 0], length: 1 }
    }

    /// Reads one character, or `\t`, `\x1F` or `\u0001` with the backslash still in it.
    pub fn parse(text: &str) -> Result<Self> {
        let unquoted = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(text);
        let byte = match unquoted.split_at_checked(2) {
            _ if unquoted.chars().count() == 1 => {
                let mut bytes = [0; 4];
                bytes[..unquoted.len()].copy_from_slice(unquoted.as_bytes());
                return Ok(Self { bytes, length: unquoted.len() });
            }
            Some((r"\t", "")) => Some(b'\t'),
            Some((r"\x", digits)) => u8::from_str_radix(digits, 16).ok(),
            // Pig reads these digits as decimal.
            Some((r"\u", digits)) => digits.parse().ok().or(u8::from_str_radix(digits, 16).ok()),
            _ => None,
        };
        match byte {
            Some(byte) => Ok(Self::byte(byte)),
            None => bail!("the delimiter must be one character, such as ',' or '\\t', not `{text}`"),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// The byte to search for. Text that lacks it lacks the delimiter.
    pub fn last_byte(self) -> u8 {
        self.bytes[self.length - 1]
    }

    #[inline(always)]
    pub fn print(self, out: &mut Vec<u8>) {
        append_short(self.bytes, self.length, out);
    }

    /// The one byte at which to cut this chunk, and whether fillers stand before it.
    pub fn mark_in(self, chunk: &mut Chunk) -> (u8, bool) {
        if self.length == 1 {
            chunk.is_utf8 = (!self.last_byte().is_ascii()).then_some(false);
            return (self.last_byte(), false);
        }
        let is_utf8 = simdutf8::basic::from_utf8(chunk.text()).is_ok();
        chunk.is_utf8 = Some(is_utf8);
        let places: Vec<usize> = memmem::find_iter(chunk.text(), self.as_bytes()).collect();
        // A Latin-1 file holds the same character as one byte.
        if let ([], false, [lead @ (0xC2 | 0xC3), last]) = (places.as_slice(), is_utf8, self.as_bytes()) {
            return (lead << 6 | last & 0x3F, false);
        }
        for place in places {
            let bytes = &mut chunk.bytes[chunk.content.start + place..][..self.length];
            bytes.fill(FILLER);
            bytes[self.length - 1] = MARKER;
        }
        (MARKER, true)
    }
}
