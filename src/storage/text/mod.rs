//! The scanner that all text formats share.
//!
//! Files are read in [`Chunk`]s of whole records, in parallel. A [`TextFormat`] finds the fields of a
//! chunk, and only those that the job needs are converted, a column at a time.

mod batch;
mod chunk;
mod delimiter;
mod grid;
mod lines;
mod quotes;
mod sample;
mod table;
mod tasks;

use std::fmt;
use std::ops::Range;

use anyhow::Result;

use super::InputFile;
use crate::column::Column;
use crate::column::cast::Failures;
use crate::column::parse::{PAD, Parser, Span};
use crate::types::Type;
pub use chunk::{Chunk, last_line_end};
pub use delimiter::Delimiter;
pub use grid::Grid;
pub use lines::{Lines, holds_any};
pub use quotes::{Quoting, last_record_end};
pub use sample::{Origin, sample};
pub use table::Table;
pub use tasks::{Places, scan};

pub trait TextFormat: Send + Sync {
    /// Finds the records and their fields. It may rewrite the chunk, but not move a record's start.
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>>;

    /// Whether an empty field is null, and not empty text.
    fn empty_is_null(&self) -> bool {
        false
    }

    /// Whether the first record of each file is no row.
    fn has_header(&self) -> bool {
        false
    }

    /// How many bytes at the start of the file's text hold no rows. They end with a record.
    fn preamble(&self) -> u64 {
        0
    }

    /// A field to put before the others in each row of the file.
    fn tag(&self, _file: &InputFile) -> Option<String> {
        None
    }

    /// Whether the file is no text, and so has no encoding and no lines.
    fn is_binary(&self) -> bool {
        false
    }

    /// Whether a record may hold line ends, so that only reading from the start tells where one begins.
    fn spans_lines(&self) -> bool {
        false
    }

    /// Where the last whole record in `range` ends. The range starts with a record, and at least one
    /// more byte of the file and the padding follow it.
    fn last_record_end(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        chunk::last_line_end(bytes, range)
    }
}

/// Where the fields of a chunk lie. `bytes` are the chunk's.
pub trait Records {
    fn count(&self) -> usize;

    /// Where a record starts, for messages.
    fn start(&self, row: usize) -> usize;

    fn width(&self, row: usize) -> usize;

    /// [`Span::NULL`] past the record's last field.
    fn span(&self, bytes: &[u8], row: usize, field: usize) -> Span;

    fn spans(&self, bytes: &[u8], field: usize, rows: &[u32]) -> Vec<Span> {
        rows.iter().map(|row| self.span(bytes, *row as usize, field)).collect()
    }

    /// Converts the values of one field.
    fn convert(
        &self,
        parser: Parser<'_>,
        _field: usize,
        spans: &[Span],
        ty: &Type,
        failures: &mut Failures,
    ) -> Result<Column> {
        parser.column(spans, ty, failures)
    }

    /// Appends the spans of all the record's fields.
    fn push_row(&self, bytes: &[u8], row: usize, spans: &mut Vec<Span>) {
        spans.extend((0..self.width(row)).map(|field| self.span(bytes, row, field)));
    }

    /// Those of `rows` that lose something if they are cut to `width` fields.
    fn cut_rows(&self, _bytes: &[u8], _width: usize, _rows: &[u32]) -> Failures {
        Failures::default()
    }

    /// What else was lost in finding the records.
    fn losses(&self) -> &[Loss] {
        &[]
    }
}

/// [`Records::cut_rows`] for rows of any width. Empty fields, as after a last delimiter, are no loss.
pub fn cut_rows(records: &impl Records, bytes: &[u8], width: usize, rows: &[u32]) -> Failures {
    let mut cut = Failures::default();
    let loses = |row| (width..records.width(row)).any(|field| !records.span(bytes, row, field).is_empty());
    (0..rows.len()).filter(|index| loses(rows[*index] as usize)).for_each(|index| cut.record(index));
    cut
}

/// A warning about some of a chunk's records.
pub struct Loss {
    pub what: String,
    pub count: usize,
    /// Where the first starts.
    pub at: usize,
}

/// Text that cannot be read. The scanner adds the file and the line.
#[derive(Debug)]
pub struct Malformed {
    at: u64,
    message: String,
}

impl Malformed {
    /// `at` is a place in the chunk's bytes.
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at: at.saturating_sub(PAD) as u64, message: message.into() }
    }

    /// The text holds something that the rows from which its schema was guessed did not.
    pub fn unforeseen(at: usize, text: &[u8]) -> Self {
        let (text, remedy) = (super::sample(text), "use AutoStorage('-full') to look at every row first");
        Self::new(at, format!("`{text}` does not fit the schema that was guessed from a sample; {remedy}"))
    }

    pub fn not_json(bytes: &[u8], record: Span) -> Self {
        let text = super::sample(&bytes[record.range()]);
        Self::new(record.start as usize, format!("expected a whole JSON object, but found `{text}`"))
    }

    /// Makes the place one in the file's text.
    fn in_chunk_at(self, base: u64) -> Self {
        Self { at: base + self.at, ..self }
    }
}

/// [`Malformed::in_chunk_at`], for an error that may be another.
fn in_chunk_at(error: anyhow::Error, base: u64) -> anyhow::Error {
    error.downcast::<Malformed>().map_or_else(|other| other, |bad| bad.in_chunk_at(base).into())
}

impl fmt::Display for Malformed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Malformed {}
