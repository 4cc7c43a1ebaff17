//! Piggybank's CSVExcelStorage and CSVLoader.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};

use super::{Arguments, choice, column_names};
use crate::column::parse::{Span, lanes, parse_double};
use crate::column::print::{Cells, Printer};
use crate::column::{Rows, Tasks};
use crate::runtime::Context;
use crate::storage::output::Output;
use crate::storage::text::{self, Chunk, Delimiter, Grid, Lines, Quoting, Records, TextFormat, holds_any};
use crate::storage::{Loader, Location, Scan, Storer, Target, Writer};
use crate::types::{Schema, Type};

#[derive(Clone)]
pub struct CsvExcelStorage {
    delimiter: Delimiter,
    quoting: Quoting,
    line_ends: LineEnds,
    skips_header: bool,
    writes_header: bool,
}

/// How line ends are written, inside fields too.
#[derive(Clone, Copy, PartialEq)]
pub enum LineEnds {
    Unix,
    Windows,
    Unchanged,
}

impl CsvExcelStorage {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        let [delimiter, multiline, line_ends, header] = arguments.or([",", "NO_MULTILINE", "NOCHANGE", "DEFAULT"])?;
        let delimiter = Delimiter::parse(delimiter)?;
        ensure!(delimiter != Delimiter::byte(b'"'), "the delimiter cannot be a quote");
        let quoting = choice(multiline, &[("YES_MULTILINE", Quoting::Multiline), ("NO_MULTILINE", Quoting::OneLine)])?;
        let endings = [("UNIX", LineEnds::Unix), ("WINDOWS", LineEnds::Windows), ("NOCHANGE", LineEnds::Unchanged)];
        let headers = [
            ("READ_INPUT_HEADER", (false, false)),
            ("SKIP_INPUT_HEADER", (true, false)),
            ("WRITE_OUTPUT_HEADER", (false, true)),
            ("SKIP_OUTPUT_HEADER", (false, false)),
            ("DEFAULT", (false, false)),
        ];
        let (skips_header, writes_header) = choice(header, &headers)?;
        Ok(Self { delimiter, quoting, line_ends: choice(line_ends, &endings)?, skips_header, writes_header })
    }
}

impl Loader for CsvExcelStorage {
    fn schema(&self, _: &Location, _: &Arc<Context>) -> Result<Option<Schema>> {
        Ok(None)
    }

    fn scan(&self, scan: Scan, context: &Arc<Context>) -> Result<Tasks> {
        text::scan(self.clone(), scan, context)
    }
}

impl TextFormat for CsvExcelStorage {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        Ok(Box::new(Grid::new(chunk, self.delimiter, self.quoting)?))
    }

    fn has_header(&self) -> bool {
        self.skips_header
    }

    fn spans_lines(&self) -> bool {
        self.quoting == Quoting::Multiline
    }

    fn last_record_end(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        text::last_record_end(bytes, range, self.delimiter.last_byte(), self.quoting)
    }
}

impl Storer for CsvExcelStorage {
    fn create(&self, target: Target, context: &Arc<Context>) -> Result<Box<dyn Writer>> {
        let printer = CsvPrinter::new(target.schema.clone(), self.delimiter, self.line_ends);
        let header = if self.writes_header { printer.header() } else { Vec::new() };
        let encoder = move |rows: &Rows, out: &mut Vec<u8>| {
            printer.print(rows, out);
            Ok(())
        };
        Output::text_folder(&target, false, context)?.writer(&header, Box::new(encoder))
    }
}

pub struct CsvPrinter {
    row_type: Type,
    delimiter: Delimiter,
    line_ends: LineEnds,
    /// The last batch needed quotes, so this one is not first tried without them.
    expects_quotes: AtomicBool,
    disarms_formulas: bool,
}

impl CsvPrinter {
    pub fn new(schema: Option<Schema>, delimiter: Delimiter, line_ends: LineEnds) -> Self {
        Self {
            row_type: Type::Tuple(schema),
            delimiter,
            line_ends,
            expects_quotes: false.into(),
            disarms_formulas: false,
        }
    }

    /// Puts an apostrophe before text that a spreadsheet would run.
    pub fn without_formulas(self) -> Self {
        Self { disarms_formulas: true, ..self }
    }

    /// A line of the fields' names, if they have a schema.
    pub fn header(&self) -> Vec<u8> {
        let Some(schema) = self.row_type.schema() else { return Vec::new() };
        let mut names: Vec<Vec<u8>> = column_names(schema).into_iter().map(Vec::from).collect();
        for name in &mut names {
            self.quote(name, 0);
        }
        [&names.join(self.delimiter.as_bytes()), self.line_end()].concat()
    }

    pub fn print(&self, rows: &Rows, out: &mut Vec<u8>) {
        let lines = Lines { rows: Printer::new(rows, &self.row_type), delimiter: self.delimiter };
        let start = out.len();
        if self.line_ends != LineEnds::Windows && !self.disarms_formulas && !self.expects_quotes.load(Ordering::Relaxed)
        {
            let fields = lines.print(0..rows.len(), out);
            if lanes::count(&out[start..], self.special_bytes()) == fields {
                return;
            }
            out.truncate(start);
        }
        let mut has_quoted = false;
        let numbers_are_plain = !b"-.0123456789EINafinty".contains(&self.delimiter.last_byte());
        lines.print_with(0..rows.len(), self.line_end(), out, |_, printer, at, out| {
            let start = out.len();
            printer.print(at, out);
            if self.disarms_formulas
                && matches!(printer.cells, Cells::Text(..) | Cells::Boxed(..))
                && starts_formula(&out[start..])
            {
                out.insert(start, b'\'');
            }
            if !(numbers_are_plain && matches!(printer.cells, Cells::Int(_) | Cells::Long(_) | Cells::Double(_))) {
                has_quoted |= self.quote(out, start);
            }
        });
        self.expects_quotes.store(has_quoted, Ordering::Relaxed);
    }

    fn line_end(&self) -> &'static [u8] {
        if self.line_ends == LineEnds::Windows { b"\r\n" } else { b"\n" }
    }

    fn special_bytes(&self) -> [u8; 4] {
        [self.delimiter.last_byte(), b'"', b'\n', b'\r']
    }

    /// Quotes the field that `out` holds from `start` on, if it needs it.
    #[inline]
    fn quote(&self, out: &mut Vec<u8>, start: usize) -> bool {
        let end = out.len();
        if !holds_any(out, start, |byte| self.special_bytes().iter().fold(false, |is, special| is | (byte == *special)))
        {
            return false;
        }
        let needs_rewriting = holds_any(out, start, |byte| (byte == b'\n') | (byte == b'"'));
        out.push(b'"');
        if needs_rewriting {
            out.reserve(2 * (end - start));
            for at in start..end {
                match (out[at], self.line_ends) {
                    (b'"', _) => out.extend(*b"\"\""),
                    (b'\r', LineEnds::Unix) if out[at + 1] == b'\n' => {}
                    (b'\n', LineEnds::Windows) if at == start || out[at - 1] != b'\r' => out.extend(*b"\r\n"),
                    (byte, _) => out.push(byte),
                }
            }
            out.drain(start..end);
        } else {
            out[start..].rotate_right(1);
        }
        out.push(b'"');
        true
    }
}

/// Whether a spreadsheet would take the text for a formula, were it not for any apostrophes before it.
#[inline]
pub fn starts_formula(text: &[u8]) -> bool {
    let bare = &text[text.iter().take_while(|byte| **byte == b'\'').count()..];
    matches!(bare.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..]) && parse_double(bare).is_none()
}

/// The older loader: always commas, and never a line end in a field.
#[derive(Clone, Copy)]
pub struct CsvLoader;

impl CsvLoader {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        // Scripts pass it a comma, which is the only delimiter it has.
        choice(arguments.or([","])?[0], &[(",", Self)])
    }
}

impl Loader for CsvLoader {
    fn schema(&self, _: &Location, _: &Arc<Context>) -> Result<Option<Schema>> {
        Ok(None)
    }

    fn scan(&self, scan: Scan, context: &Arc<Context>) -> Result<Tasks> {
        text::scan(*self, scan, context)
    }
}

impl TextFormat for CsvLoader {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        Ok(Box::new(WithoutEmptyLast::new(Grid::new(chunk, Delimiter::COMMA, Quoting::OneLine)?, &chunk.bytes)))
    }
}

/// CSVLoader sees no field after a line's last comma.
struct WithoutEmptyLast {
    grid: Grid,
    widths: Vec<usize>,
}

impl WithoutEmptyLast {
    fn new(grid: Grid, bytes: &[u8]) -> Self {
        let width = |row| {
            let last = grid.span(bytes, row, grid.width(row) - 1);
            grid.width(row) - usize::from(last.is_empty() && bytes[last.end as usize] != b'"')
        };
        Self { widths: (0..grid.count()).map(width).collect(), grid }
    }
}

impl Records for WithoutEmptyLast {
    fn count(&self) -> usize {
        self.grid.count()
    }

    fn start(&self, row: usize) -> usize {
        self.grid.start(row)
    }

    fn width(&self, row: usize) -> usize {
        self.widths[row]
    }

    fn span(&self, bytes: &[u8], row: usize, field: usize) -> Span {
        if field < self.widths[row] { self.grid.span(bytes, row, field) } else { Span::NULL }
    }

    fn cut_rows(&self, bytes: &[u8], width: usize, rows: &[u32]) -> crate::column::cast::Failures {
        self.grid.cut_rows(bytes, width, rows)
    }
}
