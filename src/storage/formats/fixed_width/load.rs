//! Cuts lines at fixed places, and trims the pieces.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{in_utc, parse_columns};
use crate::column::cast::Failures;
use crate::column::parse::lanes::Lanes;
use crate::column::parse::{Bits, Class, Parser, Span};
use crate::column::{Column, Tasks, vectorized};
use crate::runtime::Context;
use crate::storage::formats::Arguments;
use crate::storage::text::{self, Chunk, Grid, Records, TextFormat};
use crate::storage::{Loader, Location, Scan};
use crate::syntax::parse_schema;
use crate::types::{Field, Schema, Type};

#[derive(Clone)]
pub struct FixedWidthLoader {
    columns: Vec<Range<usize>>,
    skips_header: bool,
    schema: Schema,
}

impl FixedWidthLoader {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        let [columns, header, schema] = arguments.or(["", "USE_HEADER", ""])?;
        let mut columns = parse_columns(columns)?;
        let schema = match schema.trim() {
            "" => (0..columns.len()).map(|index| Field::named(format!("f{index}"), Type::Bytearray)).collect(),
            text => parse_schema(text)?,
        };
        ensure!(schema.len() <= columns.len(), "the schema has {} fields for {} columns", schema.len(), columns.len());
        columns.truncate(schema.len());
        Ok(Self { columns, skips_header: header.eq_ignore_ascii_case("SKIP_HEADER"), schema })
    }
}

impl Loader for FixedWidthLoader {
    fn schema(&self, _: &Location, _: &Arc<Context>) -> Result<Option<Schema>> {
        Ok(Some(self.schema.clone()))
    }

    fn scan(&self, scan: Scan, context: &Arc<Context>) -> Result<Tasks> {
        text::scan(self.clone(), scan, context)
    }
}

impl TextFormat for FixedWidthLoader {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        let lines = Grid::line_spans(chunk)?;
        // A line that is not UTF-8 is taken to have a byte for each character.
        let is_wide = |line: &[u8]| !line.is_ascii() && simdutf8::basic::from_utf8(line).is_ok();
        let is_wide = match chunk.is_utf8 {
            Some(true) => Vec::new(),
            _ => lines.iter().map(|line| is_wide(&chunk.bytes[line.range()])).collect(),
        };
        let ink = Bits::of::<Ink>(&chunk.bytes, chunk.content.end);
        Ok(Box::new(Columns { columns: &self.columns, lines, is_wide, ink }))
    }

    fn has_header(&self) -> bool {
        self.skips_header
    }
}

/// What trimming keeps.
struct Ink;

impl Class for Ink {
    #[inline(always)]
    fn test<L: Lanes>(lanes: L) -> u64 {
        lanes.at_least(b'!')
    }
}

struct Columns<'a> {
    columns: &'a [Range<usize>],
    lines: Vec<Span>,
    /// For each line, whether it has characters of several bytes. Empty if all is ASCII.
    is_wide: Vec<bool>,
    ink: Bits,
}

impl Columns<'_> {
    #[inline(always)]
    fn cut_ascii(&self, bytes: &[u8], column: Range<usize>, rows: &[u32], spans: &mut [Span]) {
        for (span, row) in spans.iter_mut().zip(rows) {
            *span = self.cut_bytes(bytes, self.lines[*row as usize].range(), &column);
        }
    }

    #[inline(always)]
    fn cut_bytes(&self, bytes: &[u8], line: Range<usize>, column: &Range<usize>) -> Span {
        self.trimmed(bytes, line.end.min(line.start + column.start), line.end.min(line.start + column.end))
    }

    #[inline(always)]
    fn trimmed(&self, bytes: &[u8], start: usize, end: usize) -> Span {
        if end - start > Bits::WINDOW {
            std::hint::cold_path();
            let last = bytes[start..end].iter().rposition(|byte| *byte > b' ');
            return last.map_or(Span::NULL, |last| Span::new(self.ink.next(start), start + last + 1));
        }
        let ink = self.ink.from(start) & ((1 << (end - start)) - 1);
        let trimmed = Span::new(start + ink.trailing_zeros() as usize, start + 64 - ink.leading_zeros() as usize);
        std::hint::select_unpredictable(ink == 0, Span::NULL, trimmed)
    }
}

impl Records for Columns<'_> {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn start(&self, row: usize) -> usize {
        self.lines[row].start as usize
    }

    fn width(&self, _: usize) -> usize {
        self.columns.len()
    }

    #[inline(always)]
    fn span(&self, bytes: &[u8], row: usize, field: usize) -> Span {
        let (Some(column), line) = (self.columns.get(field), self.lines[row].range()) else { return Span::NULL };
        if self.is_wide.get(row) == Some(&true) {
            let start = after_characters(bytes, line.clone(), column.start);
            return self.trimmed(bytes, start, after_characters(bytes, start..line.end, column.len()));
        }
        self.cut_bytes(bytes, line, column)
    }

    fn spans(&self, bytes: &[u8], field: usize, rows: &[u32]) -> Vec<Span> {
        let (Some(column), []) = (self.columns.get(field).cloned(), self.is_wide.as_slice()) else {
            return rows.iter().map(|row| self.span(bytes, *row as usize, field)).collect();
        };
        let mut spans = vec![Span::NULL; rows.len()];
        vectorized(
            #[inline(always)]
            || self.cut_ascii(bytes, column, rows, &mut spans),
        );
        spans
    }

    fn convert(
        &self,
        parser: Parser<'_>,
        _: usize,
        spans: &[Span],
        ty: &Type,
        failures: &mut Failures,
    ) -> Result<Column> {
        let column = parser.column(spans, ty, failures)?;
        Ok(if *ty == Type::DateTime { in_utc(&column) } else { column })
    }
}

/// The place after so many characters of UTF-8, or the end of the range.
fn after_characters(bytes: &[u8], range: Range<usize>, mut count: usize) -> usize {
    let starts_character = |byte: &u8| (*byte as i8) >= -0x40;
    let mut at = range.start;
    // Each character has at least one byte, so this never steps too far.
    while count > 0 && at < range.end {
        let end = range.end.min(at + count);
        count -= bytes[at..end].iter().filter(|byte| starts_character(byte)).count();
        at = end;
    }
    at + bytes[at..range.end].iter().take_while(|byte| !starts_character(byte)).count()
}
