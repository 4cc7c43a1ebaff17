//! Finds every field of delimited text in one pass, and gives the spans of any column from that.

use std::ops::Range;

use super::delimiter::FILLER;
use super::quotes::{self, Quotes, Quoting};
use super::{Chunk, Delimiter, Malformed, Records};
use crate::column::cast::Failures;
use crate::column::parse::Span;
use crate::column::parse::lanes::{self, Lanes, Pass};

/// How many times 64 bytes are searched at one go.
const STRETCH: usize = 64;

pub struct Grid {
    /// Field `i` of the chunk starts at `bounds[i]`, and its delimiter or line end lies just before `bounds[i + 1]`.
    bounds: Vec<u32>,
    rows: Rows,
    count: usize,
    has_returns: bool,
    has_quotes: bool,
    has_fillers: bool,
}

enum Rows {
    /// All have this many fields.
    Even(usize),
    /// The first field of each, and one more.
    Ragged(Vec<u32>),
}

impl Grid {
    pub fn new(chunk: &mut Chunk, delimiter: Delimiter, quoting: Quoting) -> Result<Self, Malformed> {
        let (delimiter, has_fillers) = delimiter.mark_in(chunk);
        let (bytes, range) = (chunk.bytes.as_slice(), chunk.content.clone());
        let found = match quoting {
            Quoting::None => lanes::run(Index::<false> { bytes, range, delimiter, quoting }),
            _ => lanes::run(Index::<true> { bytes, range, delimiter, quoting }),
        };
        chunk.is_utf8 = chunk.is_utf8.or(found.is_ascii.then_some(true));
        let rows = Rows::find(&chunk.bytes, &found.bounds, found.lines);
        let (has_returns, has_quotes) = (found.has_returns, found.quotes.has_seen_any());
        let grid = Self { bounds: found.bounds, rows, count: found.lines, has_returns, has_quotes, has_fillers };
        for field in found.irregular.into_iter().filter(|field| field + 1 < grid.bounds.len()) {
            let span = grid.trimmed(&chunk.bytes, grid.raw(field));
            quotes::straighten(&mut chunk.bytes, span.range(), quoting)?;
        }
        found.quotes.check_closed(quoting)?;
        Ok(grid)
    }

    /// Where each line lies, without its end.
    pub fn line_spans(chunk: &mut Chunk) -> Result<Vec<Span>, Malformed> {
        let lines = Self::lines(chunk)?;
        Ok((0..lines.count).map(|line| lines.trimmed(&chunk.bytes, lines.raw(line))).collect())
    }

    /// One field to a line.
    pub fn lines(chunk: &mut Chunk) -> Result<Self, Malformed> {
        Self::new(chunk, Delimiter::NONE, Quoting::None)
    }

    #[inline(always)]
    fn fields_of(&self, row: usize) -> Range<usize> {
        match &self.rows {
            Rows::Even(width) => row * width..(row + 1) * width,
            Rows::Ragged(firsts) => firsts[row] as usize..firsts[row + 1] as usize,
        }
    }

    #[inline(always)]
    fn raw(&self, field: usize) -> Span {
        let ends = &self.bounds[field..field + 2];
        Span { start: ends[0], end: ends[1] - 1 }
    }

    #[inline(always)]
    fn raw_in_row(&self, row: usize, field: usize) -> Span {
        let fields = self.fields_of(row);
        let raw = self.raw((fields.start + field).min(fields.end - 1));
        std::hint::select_unpredictable(field < fields.len(), raw, Span::NULL)
    }

    /// Without the first part of a line end or of a delimiter.
    #[inline(always)]
    fn trimmed(&self, bytes: &[u8], mut span: Span) -> Span {
        if self.has_returns {
            span.end -= u32::from(!span.is_empty() & (bytes[span.end as usize - 1] == b'\r'));
        }
        while self.has_fillers && !span.is_empty() && bytes[span.end as usize - 1] == FILLER {
            span.end -= 1;
        }
        span
    }

    #[inline(always)]
    fn cleaned(&self, bytes: &[u8], raw: Span) -> Span {
        let span = self.trimmed(bytes, raw);
        if self.has_quotes { quotes::unquoted(bytes, span) } else { span }
    }
}

impl Records for Grid {
    fn count(&self) -> usize {
        self.count
    }

    fn start(&self, row: usize) -> usize {
        self.bounds[self.fields_of(row).start] as usize
    }

    #[inline]
    fn width(&self, row: usize) -> usize {
        self.fields_of(row).len()
    }

    #[inline(always)]
    fn span(&self, bytes: &[u8], row: usize, field: usize) -> Span {
        self.cleaned(bytes, self.raw_in_row(row, field))
    }

    fn spans(&self, bytes: &[u8], field: usize, rows: &[u32]) -> Vec<Span> {
        let mut spans: Vec<Span> = match self.rows {
            Rows::Even(width) if field < width => {
                let bounds = &self.bounds[field..];
                let span = move |row: &u32| {
                    let ends = &bounds[*row as usize * width..][..2];
                    Span { start: ends[0], end: ends[1] - 1 }
                };
                rows.iter().map(span).collect()
            }
            _ => rows.iter().map(|row| self.raw_in_row(*row as usize, field)).collect(),
        };
        if self.has_returns || self.has_quotes || self.has_fillers {
            spans.iter_mut().for_each(|span| *span = self.cleaned(bytes, *span));
        }
        spans
    }

    fn cut_rows(&self, bytes: &[u8], width: usize, rows: &[u32]) -> Failures {
        match self.rows {
            Rows::Even(even) if even <= width => Failures::default(),
            _ => super::cut_rows(self, bytes, width, rows),
        }
    }
}

impl Rows {
    fn find(bytes: &[u8], bounds: &[u32], lines: usize) -> Self {
        let starts_line = |bound: &u32| matches!(bytes[*bound as usize - 1], b'\n' | b'\r');
        let width = ((bounds.len() - 1) / lines.max(1)).max(1);
        if lines * width == bounds.len() - 1
            && (width == 1 || bounds.iter().skip(width).step_by(width).all(starts_line))
        {
            return Self::Even(width);
        }
        let (mut firsts, mut row) = (vec![0; lines + 2], 1);
        for (field, bound) in bounds.iter().enumerate().skip(1) {
            firsts[row] = field as u32;
            row += usize::from(starts_line(bound));
        }
        Self::Ragged(firsts)
    }
}

/// What 64 bytes hold, as masks.
pub struct Marks {
    /// The last byte of each line end.
    pub line_ends: u64,
    /// Those and the delimiters.
    pub field_ends: u64,
    pub returns: u64,
    /// The bytes that are part of the text.
    pub within: u64,
}

impl Marks {
    /// Of the `lanes` that were loaded from `at`, in text that stops at `end`.
    #[inline(always)]
    pub fn find<L: Lanes>(lanes: L, bytes: &[u8], at: usize, end: usize, delimiter: u8) -> Self {
        let (mut line_ends, returns) = (lanes.equal(b'\n'), lanes.equal(b'\r'));
        if returns != 0 {
            line_ends |= returns & !(line_ends >> 1 | u64::from(bytes[at + 64] == b'\n') << 63);
        }
        let mut within = u64::MAX;
        if end - at < 64 {
            std::hint::cold_path();
            within = (1 << (end - at)) - 1;
        }
        let field_ends = line_ends | lanes.equal(delimiter) & !returns;
        Self { line_ends: line_ends & within, field_ends: field_ends & within, returns, within }
    }
}

struct Index<'a, const QUOTED: bool> {
    bytes: &'a [u8],
    range: Range<usize>,
    delimiter: u8,
    quoting: Quoting,
}

struct Found {
    bounds: Vec<u32>,
    lines: usize,
    is_ascii: bool,
    has_returns: bool,
    quotes: Quotes,
    /// The quoted fields that are more than text between two quotes.
    irregular: Vec<usize>,
}

impl<const QUOTED: bool> Pass for Index<'_, QUOTED> {
    type Output = Found;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Found {
        let mut bounds = Vec::with_capacity(self.range.len() / 4 + 128);
        bounds.push(self.range.start as u32);
        let (mut lines, mut beyond_ascii, mut returns) = (0, 0, 0);
        let (mut quotes, mut irregular) = (Quotes::new(self.range.start), Vec::new());
        // Where a place is stored depends on the masks before it. Finding a stretch of masks first keeps
        // the loads of the text from waiting for that.
        let (mut ends, mut flags) = ([0; STRETCH], [0; STRETCH]);
        for start in self.range.clone().step_by(64 * STRETCH) {
            let count = STRETCH.min((self.range.end - start).div_ceil(64));
            let mut flagged_blocks = 0u64;
            for block in 0..count {
                let at = start + 64 * block;
                let lanes = L::load(self.bytes, at);
                let mut marks = Marks::find(lanes, self.bytes, at, self.range.end, self.delimiter);
                if QUOTED {
                    flags[block] = quotes.hide_quoted(lanes, self.bytes, at, &mut marks, self.quoting);
                    flagged_blocks |= u64::from(flags[block] != 0) << block;
                }
                ends[block] = marks.field_ends;
                lines += marks.line_ends.count_ones() as usize;
                beyond_ascii |= lanes.at_least(0x80);
                returns |= marks.returns;
            }
            let mut firsts = [0; STRETCH];
            for block in 0..count {
                firsts[block] = if QUOTED { bounds.len() - 1 } else { 0 };
                L::push_places(ends[block], (start + 64 * block + 1) as u32, &mut bounds);
            }
            while flagged_blocks != 0 {
                let block = flagged_blocks.trailing_zeros() as usize;
                list_flagged(flags[block], ends[block], firsts[block], &mut irregular);
                flagged_blocks &= flagged_blocks - 1;
            }
        }
        irregular.dedup();
        Found { bounds, lines, is_ascii: beyond_ascii == 0, has_returns: returns != 0, quotes, irregular }
    }
}

/// Appends the number of each field that has a flag, counting from `first`.
#[inline(always)]
fn list_flagged(mut flags: u64, ends: u64, first: usize, fields: &mut Vec<usize>) {
    while flags != 0 {
        let ends_before = ends & !flags & (flags - 1);
        fields.push(first + ends_before.count_ones() as usize);
        let later_ends = ends ^ ends_before;
        flags &= later_ends | later_ends.wrapping_neg();
    }
}
