//! Finds where JSON values begin and end, without reading them.

use crate::column::parse::lanes::Lanes;
use crate::column::parse::{Bits, Class, Span};

/// Where the bytes that may end a value lie in a text.
pub struct Stops {
    strings: Bits,
    words: Bits,
}

struct EndsString;

impl Class for EndsString {
    #[inline(always)]
    fn test<L: Lanes>(lanes: L) -> u64 {
        lanes.equal(b'"') | lanes.equal(b'\\') | lanes.equal(b'\n')
    }
}

struct EndsWord;

impl Class for EndsWord {
    #[inline(always)]
    fn test<L: Lanes>(lanes: L) -> u64 {
        lanes.equal(b',') | lanes.equal(b'}') | lanes.equal(b']') | !lanes.at_least(b'!')
    }
}

impl Stops {
    pub fn of(bytes: &[u8], end: usize) -> Self {
        Self { strings: Bits::of::<EndsString>(bytes, end), words: Bits::of::<EndsWord>(bytes, end) }
    }

    /// Whether the string that is this span has a backslash.
    #[inline(always)]
    pub fn has_escapes(&self, string: Span) -> bool {
        self.strings.next(string.start as usize + 1) + 1 < string.end as usize
    }

    /// Reads within one span.
    #[inline(always)]
    pub fn scanner<'a>(&'a self, bytes: &'a [u8], span: Span) -> Scanner<'a> {
        Scanner { bytes, stops: self, at: span.start as usize, end: span.end as usize }
    }
}

/// Each method gives `None` if the text is not JSON, or stops short.
pub struct Scanner<'a> {
    pub bytes: &'a [u8],
    stops: &'a Stops,
    pub at: usize,
    pub end: usize,
}

impl Scanner<'_> {
    /// Moves past the value that starts here.
    #[inline(always)]
    pub fn value(&mut self) -> Option<Span> {
        let start = self.at;
        self.at = match self.bytes[start] {
            b'"' => self.after_string(start)?,
            b'{' | b'[' => self.after_brackets(start)?,
            _ => self.stops.words.next(start),
        };
        (start < self.at && self.at <= self.end).then(|| Span::new(start, self.at))
    }

    /// Moves past an object or an array, and appends its values, with the key before each of an object's.
    pub fn parts(&mut self, parts: &mut Vec<Span>) -> Option<()> {
        let closing = match self.token()? {
            b'{' => b'}',
            b'[' => b']',
            _ => return None,
        };
        if self.peek()? == closing {
            return self.token().map(drop);
        }
        loop {
            if closing == b'}' {
                self.peek().filter(|byte| *byte == b'"')?;
                parts.push(self.value()?);
                self.token().filter(|byte| *byte == b':')?;
            }
            self.peek()?;
            parts.push(self.value()?);
            match self.token()? {
                b',' => {}
                other => return (other == closing).then_some(()),
            }
        }
    }

    /// Moves past any blanks, and gives the byte after them.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.at += self.bytes[self.at..self.end].iter().position(|byte| !byte.is_ascii_whitespace())?;
        Some(self.bytes[self.at])
    }

    fn token(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    #[inline(always)]
    fn after_string(&self, start: usize) -> Option<usize> {
        let mut at = start + 1;
        loop {
            at = self.stops.strings.next(at);
            match self.bytes[at] {
                b'"' => return Some(at + 1),
                b'\\' if at < self.end => at += 2,
                _ => return None,
            }
        }
    }

    /// Only counts the depth, so that no nesting is too deep.
    fn after_brackets(&self, start: usize) -> Option<usize> {
        let (mut at, mut depth) = (start, 0usize);
        while at < self.end {
            let byte = self.bytes[at];
            at = if byte == b'"' { self.after_string(at)? } else { at + 1 };
            // `[` and `{` differ in one bit, as do `]` and `}`.
            depth = depth + usize::from(byte | 0x20 == b'{') - usize::from(byte | 0x20 == b'}');
            if depth == 0 {
                return Some(at);
            }
        }
        None
    }
}

/// The text of a string, which is put in `scratch` if it has escapes.
pub fn key_text<'a>(bytes: &'a [u8], stops: &Stops, key: Span, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let inside = &bytes[key.start as usize + 1..key.end as usize - 1];
    if !stops.has_escapes(key) {
        return inside;
    }
    scratch.clear();
    unescape(inside, scratch);
    scratch
}

/// Appends the text of a string's inside. A bad escape stays as it is written.
pub fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    let unit = |text: &[u8]| u16::from_str_radix(str::from_utf8(text.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok();
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..backslash]);
        text = &text[backslash..];
        let simple = text.get(1).and_then(|letter| b"\"\\/bfnrt".iter().position(|known| known == letter));
        let units = std::iter::from_fn(|| unit(text).inspect(|_| text = &text[6..]));
        let before = out.len();
        for character in char::decode_utf16(units) {
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        if out.len() == before {
            out.push(simple.map_or(b'\\', |index| b"\"\\/\x08\x0C\n\r\t"[index]));
            text = &text[1 + usize::from(simple.is_some())..];
        }
    }
    out.extend_from_slice(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_give_their_characters() {
        let mut out = Vec::new();
        unescape(br#"a\"\\\n \u00f1\ud83d\ude00 \ud83d! \q \u12"#, &mut out);
        assert_eq!(String::from_utf8(out).unwrap(), "a\"\\\n ñ😀 \u{FFFD}! \\q \\u12");
    }
}
