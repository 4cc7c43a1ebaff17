//! Reads one file of a table whose layout and types were worked out.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrowPrimitiveType, BooleanArray, PrimitiveArray};

use super::layout::Layout;
use super::spelling::{self, Mark, Number};
use super::tally::{Kind, plain_long};
use crate::column::Column;
use crate::column::cast::{Failures, cast};
use crate::column::parse::{Parser, Short, Span, convert, parse_boolean};
use crate::storage::formats::csv::starts_formula;
use crate::storage::text::{self, Chunk, Grid, Malformed, Quoting, Records, TextFormat};
use crate::types::Type;

pub struct TableText {
    pub layout: Layout,
    /// For each field of the schema, its place in this file's rows, and its kind.
    pub fields: Vec<(Option<usize>, Kind)>,
    pub trims: bool,
}

impl TableText {
    /// The grid, and those of its rows that hold something.
    pub fn rows(&self, chunk: &mut Chunk) -> Result<(Grid, Vec<u32>), Malformed> {
        let grid = Grid::new(chunk, self.layout.delimiter, self.layout.quoting)?;
        let (bytes, delimiter) = (&chunk.bytes, self.layout.delimiter.last_byte());
        let is_blank = |row: usize| {
            let first = bytes[grid.start(row)];
            let cell = |field| trimmed(bytes, grid.span(bytes, row, field));
            (first <= b'"' || first == delimiter || first == b'`' || !first.is_ascii())
                && (0..grid.width(row)).all(|field| cell(field).is_empty() || bytes[cell(field).range()] == *b"```")
        };
        let rows = (0..grid.count() as u32).filter(|row| !is_blank(*row as usize)).collect();
        Ok((grid, rows))
    }
}

impl TextFormat for TableText {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        let (grid, rows) = self.rows(chunk)?;
        Ok(Box::new(TableRecords { format: self, grid, rows }))
    }

    fn empty_is_null(&self) -> bool {
        true
    }

    fn preamble(&self) -> u64 {
        self.layout.start
    }

    fn spans_lines(&self) -> bool {
        self.layout.quoting == Quoting::Multiline
    }

    fn last_record_end(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        text::last_record_end(bytes, range, self.layout.delimiter.last_byte(), self.layout.quoting)
    }
}

/// Without the blanks around it.
#[inline(always)]
pub fn trimmed(bytes: &[u8], span: Span) -> Span {
    let (first, last) = (bytes[span.start as usize], bytes[span.end as usize - 1]);
    if span.is_empty() | (first as i8 > b' ' as i8) & (last as i8 > b' ' as i8) {
        return span;
    }
    let text = &bytes[span.range()];
    let kept = str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim().as_bytes());
    let start = span.start as usize + kept.first().and_then(|first| text.element_offset(first)).unwrap_or(0);
    Span::new(start, start + kept.len())
}

struct TableRecords<'a> {
    format: &'a TableText,
    grid: Grid,
    rows: Vec<u32>,
}

impl TableRecords<'_> {
    fn grid_rows(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter().map(|row| self.rows[*row as usize]).collect()
    }
}

impl Records for TableRecords<'_> {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn start(&self, row: usize) -> usize {
        self.grid.start(self.rows[row] as usize)
    }

    fn width(&self, _: usize) -> usize {
        self.format.fields.len()
    }

    fn span(&self, bytes: &[u8], row: usize, field: usize) -> Span {
        self.spans(bytes, field, &[row as u32])[0]
    }

    fn spans(&self, bytes: &[u8], field: usize, rows: &[u32]) -> Vec<Span> {
        let Some((Some(place), kind)) = self.format.fields.get(field) else { return vec![Span::NULL; rows.len()] };
        let mut spans = self.grid.spans(bytes, *place, &self.grid_rows(rows));
        if self.format.trims || *kind != Kind::Text {
            for span in &mut spans {
                *span = trimmed(bytes, *span);
                // The mark that keeps a spreadsheet from running text as a formula.
                if bytes[span.start as usize] == b'\'' && starts_formula(&bytes[span.range()]) {
                    span.start += 1;
                }
            }
        }
        spans
    }

    fn cut_rows(&self, bytes: &[u8], width: usize, rows: &[u32]) -> Failures {
        let places = self.format.fields.iter().take(width).filter_map(|(place, _)| *place);
        self.grid.cut_rows(bytes, places.max().map_or(0, |last| last + 1), &self.grid_rows(rows))
    }

    fn convert(
        &self,
        parser: Parser<'_>,
        field: usize,
        spans: &[Span],
        ty: &Type,
        failures: &mut Failures,
    ) -> Result<Column> {
        // An AS clause may ask for another type than was guessed.
        let kind = match (self.format.fields.get(field).map_or(Kind::Text, |(_, kind)| *kind), ty) {
            (Kind::Long(mark), Type::Float | Type::Double) => Kind::Double(mark),
            (kind @ (Kind::Long(_) | Kind::Double(_)), Type::Int | Type::Long | Type::Float) => kind,
            (Kind::Long(mark) | Kind::Double(mark), Type::BigDecimal) if mark == Mark::Comma => Kind::Double(mark),
            (kind, _) if kind != Kind::Text && kind.ty() == *ty => kind,
            _ => return parser.column(spans, ty, failures),
        };
        let (bytes, mut unread) = (parser.text.bytes(), Failures::default());
        let number = |span: Span, mark| spelling::number(&bytes[span.range()], mark);
        let column = match kind {
            Kind::Long(mark) => {
                let whole = |span| if let Number::Whole(number) = number(span, mark)? { Some(number) } else { None };
                numbers::<Int64Type>(spans, &mut unread, |span| plain_long(bytes, span), whole)
            }
            Kind::Double(mark) => {
                let is_plain = |span: Span| mark == Mark::Point && !spelling::has_leading_zero(&bytes[span.range()]);
                let quick = |span| f64::read(bytes, span, true).filter(|_| is_plain(span));
                numbers::<Float64Type>(spans, &mut unread, quick, |span| number(span, mark)?.value())
            }
            Kind::DateTime(order) => {
                let read =
                    |span: Span| Some(spelling::datetime(&bytes[span.range()], order, parser.context.zone)?.packed());
                numbers::<Int64Type>(spans, &mut unread, read, |_| None)
            }
            _ => {
                let (values, nulls) = convert(spans, &mut unread, |span| parse_boolean(&bytes[span.range()]), |_| None);
                Arc::new(BooleanArray::new(values.into(), nulls))
            }
        };
        let nulls = (unread.first..spans.len()).filter(|row| unread.count > 0 && column.is_null(*row));
        for row in nulls.filter(|row| !spelling::is_missing(&bytes[spans[*row].range()])) {
            // A good number is not given up just because the sample had none like it.
            if matches!(kind, Kind::Long(mark) | Kind::Double(mark) if number(spans[row], mark).is_some()) {
                return Err(Malformed::unforeseen(spans[row].start as usize, &bytes[spans[row].range()]).into());
            }
            failures.record(row);
        }
        if (kind.ty(), ty) == (Type::Long, &Type::Int) {
            return narrowed(&column, failures);
        }
        cast(&column, &kind.ty(), ty, parser.context, failures)
    }
}

fn numbers<T: ArrowPrimitiveType>(
    spans: &[Span],
    failures: &mut Failures,
    quick: impl Fn(Span) -> Option<T::Native>,
    thorough: impl Fn(Span) -> Option<T::Native>,
) -> Column {
    let (values, nulls) = convert(spans, failures, quick, thorough);
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls))
}

/// Longs as ints. One that is too large is null, as in any LOAD, where a cast would wrap it.
fn narrowed(longs: &Column, failures: &mut Failures) -> Result<Column> {
    let ints = arrow_cast::cast(longs, &arrow_schema::DataType::Int32)?;
    if ints.null_count() > longs.null_count() {
        (0..ints.len()).filter(|row| ints.is_null(*row) && longs.is_valid(*row)).for_each(|row| failures.record(row));
    }
    Ok(ints)
}
