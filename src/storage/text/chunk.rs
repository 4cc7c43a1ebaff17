//! Reads a file as chunks of whole records, into buffers that are used again.

use std::cell::Cell;
use std::ops::Range;

use anyhow::Result;
use memchr::{memchr2, memrchr2};

use super::{Malformed, TextFormat};
use crate::column::parse::{PAD, Span, Text};
use crate::storage::input::{Source, Stream, fill};

/// The longest line, or record of several lines.
pub const MAX_RECORD: usize = 256 << 20;

/// How far past its range a task reads at first, to find the end of its last line.
const OVERHANG: usize = 1024;

thread_local! {
    /// A buffer that is still in this core's cache.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Whole records. In text the last ends with a line end, and [`PAD`] zeros follow it.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub content: Range<usize>,
    /// Where `bytes[PAD]` lies in the file's text.
    pub base: u64,
    /// The chunk starts the file.
    pub is_first: bool,
    /// Set by whoever has found out: see [`Text::assume_utf8`].
    pub is_utf8: Option<bool>,
}

impl Chunk {
    fn new(mut bytes: Vec<u8>, mut content: Range<usize>, base: u64, is_text: bool) -> Option<Self> {
        let is_first = base == 0 && content.start == PAD;
        content.start += if is_first { mark_length(&bytes[content.clone()]) } else { 0 };
        grow(&mut bytes, content.end);
        if !matches!(bytes[content.clone()].last()?, b'\n' | b'\r') && is_text {
            bytes[content.end] = b'\n';
            content.end += 1;
        }
        bytes[content.end..][..PAD].fill(0);
        Some(Self { bytes, content, base, is_first, is_utf8: None })
    }

    /// A first chunk that holds a copy of `text`. `None` if that is empty.
    pub fn of(text: &[u8]) -> Option<Self> {
        Self::new([&[0; PAD], text].concat(), PAD..PAD + text.len(), 0, true)
    }

    /// The lines that start in a range of a plain file, if any do.
    pub fn read(source: &Source, range: Range<u64>) -> Result<Option<Self>> {
        // The byte before the range tells whether a line starts with it.
        let base = range.start.saturating_sub(1);
        let (limit, file_end) = (PAD + (range.end - base) as usize, PAD + (source.input.size - base) as usize);
        let (mut bytes, mut filled) = (SPARE.take(), PAD);
        let mut overhang = OVERHANG;
        loop {
            let end = file_end.min(limit + overhang);
            grow(&mut bytes, end);
            source.read_at(&mut bytes[filled..end], base + (filled - PAD) as u64)?;
            filled = end;
            let line_after = |from| line_after(&bytes[..filled], from).or((filled == file_end).then_some(filled));
            let start = if range.start == 0 { Some(PAD) } else { line_after(PAD) };
            let Some(start) = start.filter(|start| *start < limit) else {
                SPARE.set(bytes);
                return Ok(None);
            };
            if let Some(end) = line_after(limit - 1) {
                return Ok(Self::new(bytes, start..end, base, true));
            }
            if overhang >= MAX_RECORD {
                let start = memrchr2(b'\n', b'\r', &bytes[..limit]).map_or(PAD, |end| end + 1);
                return Err(too_long("the line", start).in_chunk_at(base).into());
            }
            overhang = MAX_RECORD.min(8 * overhang);
        }
    }

    /// Leaves out what lies before a place in the file's text, and says whether anything is left.
    pub fn skip_to(&mut self, offset: u64) -> bool {
        self.content.start = self.content.start.max(PAD + offset.saturating_sub(self.base) as usize);
        !self.content.is_empty()
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[self.content.clone()]
    }

    /// Puts text that is not in the file where a span can reach it.
    pub fn attach(&mut self, text: &str) -> Span {
        let span = Span::new(self.content.end + PAD, self.content.end + PAD + text.len());
        grow(&mut self.bytes, span.end as usize);
        self.bytes[span.range()].copy_from_slice(text.as_bytes());
        span
    }

    pub fn into_text(self) -> Text {
        let text = Text::new(self.bytes, self.content);
        match self.is_utf8 {
            Some(is_utf8) => text.assume_utf8(is_utf8),
            None => text,
        }
    }
}

/// Keeps the text's buffer for this thread's next chunk, unless a column still points into it.
pub fn recycle(text: Text) {
    SPARE.set(text.reclaim().filter(|bytes| bytes.len() <= 8 << 20).unwrap_or_default());
}

/// Cuts a stream into chunks.
pub struct Chunks {
    stream: Option<Stream>,
    size: usize,
    /// What has been read of the next chunk.
    rest: Vec<u8>,
    base: u64,
}

impl Chunks {
    pub fn new(stream: Stream, size: usize) -> Self {
        Self { stream: Some(stream), size, rest: Vec::new(), base: 0 }
    }

    pub fn next(&mut self, format: &dyn TextFormat) -> Result<Option<Chunk>> {
        let Some(mut stream) = self.stream.take() else { return Ok(None) };
        let (mut bytes, mut filled) = (SPARE.take(), PAD + self.rest.len());
        grow(&mut bytes, filled);
        bytes[PAD..filled].copy_from_slice(&self.rest);
        loop {
            let wanted = filled + self.size.max(filled - PAD);
            grow(&mut bytes, wanted);
            filled += fill(&mut stream, &mut bytes[filled..wanted])?;
            if filled < wanted {
                return Ok(Chunk::new(bytes, PAD..filled, self.base, !format.is_binary()));
            }
            // The last byte waits: a CR there may be the first half of a line end.
            let start = PAD + if self.base == 0 { mark_length(&bytes[PAD..filled - 1]) } else { 0 };
            if let Some(end) = format.last_record_end(&bytes, start..filled - 1) {
                self.rest.clear();
                self.rest.extend_from_slice(&bytes[end..filled]);
                self.stream = Some(stream);
                let base = self.base;
                self.base += (end - PAD) as u64;
                return Ok(Chunk::new(bytes, PAD..end, base, !format.is_binary()));
            }
            if filled - PAD >= MAX_RECORD {
                let what =
                    if format.spans_lines() { "a quote or tag is never closed, or the record" } else { "the line" };
                return Err(too_long(what, PAD).in_chunk_at(self.base).into());
            }
        }
    }
}

/// Where the last whole line in `range` ends. The byte after the range must be there.
pub fn last_line_end(bytes: &[u8], range: Range<usize>) -> Option<usize> {
    let end = range.end - usize::from(bytes[range.end - 1..].starts_with(b"\r\n"));
    Some(range.start + memrchr2(b'\n', b'\r', bytes.get(range.start..end)?)? + 1)
}

/// The start of the first line after `from`, if the bytes reach far enough to tell.
fn line_after(bytes: &[u8], from: usize) -> Option<usize> {
    let end = from + memchr2(b'\n', b'\r', &bytes[from..])?;
    match bytes[end..] {
        [b'\r'] => None,
        [b'\r', b'\n', ..] => Some(end + 2),
        _ => Some(end + 1),
    }
}

/// The length of the byte order mark that the text starts with, or 0.
fn mark_length(text: &[u8]) -> usize {
    if text.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 }
}

/// Makes room for text up to `end`, a line end and the padding.
fn grow(bytes: &mut Vec<u8>, end: usize) {
    if bytes.len() <= end + PAD {
        bytes.reserve_exact(end + 4 * PAD - bytes.len());
        bytes.resize(end + 4 * PAD, 0);
    }
}

fn too_long(what: &str, at: usize) -> Malformed {
    Malformed::new(at, format!("{what} is longer than the limit of {} MB", MAX_RECORD >> 20))
}
