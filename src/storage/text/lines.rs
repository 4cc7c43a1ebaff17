//! Prints rows as lines of delimited text.

use super::Delimiter;
use crate::column::print::{Cells, Printer, print_lines};

/// A batch of rows, made ready for printing.
pub struct Lines<'a> {
    pub rows: Printer<'a>,
    pub delimiter: Delimiter,
}

impl<'a> Lines<'a> {
    /// Appends a line for each of the rows, with nothing quoted. Gives the number of fields.
    pub fn print(&self, rows: impl Iterator<Item = usize>, out: &mut Vec<u8>) -> usize {
        let (columns @ [_, ..], [delimiter]) = (self.rows.members(), self.delimiter.as_bytes()) else {
            return self.print_with(rows, b"\n", out, |_, printer, at, out| printer.print(at, out));
        };
        let rows: Vec<u32> = rows.map(|row| row as u32).collect();
        print_lines(columns, &rows, *delimiter, out);
        rows.len() * columns.len()
    }

    /// The same, with `print` writing each field from its position, its column and its place in that.
    #[inline]
    pub fn print_with(
        &self,
        rows: impl Iterator<Item = usize>,
        line_end: &[u8],
        out: &mut Vec<u8>,
        mut print: impl FnMut(usize, &Printer<'a>, usize, &mut Vec<u8>),
    ) -> usize {
        let mut fields = 0;
        for row in rows {
            let width = self.width(row);
            for position in 0..width {
                if position > 0 {
                    self.delimiter.print(out);
                }
                let (printer, at) = self.field(row, position);
                print(position, printer, at, out);
            }
            line_end.iter().for_each(|byte| out.push(*byte));
            fields += width.max(1);
        }
        fields
    }

    #[inline(always)]
    pub fn width(&self, row: usize) -> usize {
        match &self.rows.cells {
            Cells::OpenTuple(items) => items.of(row).len(),
            _ => self.rows.members().len(),
        }
    }

    /// The column that holds a field of a row, and the field's place in it.
    #[inline(always)]
    pub fn field(&self, row: usize, position: usize) -> (&Printer<'a>, usize) {
        match &self.rows.cells {
            Cells::OpenTuple(items) => (&items.printer, items.of(row).start + position),
            _ => (&self.rows.members()[position], row),
        }
    }
}

/// Whether a byte of `out[start..]` passes the test, which no letter may. It tests whole vectors, so that
/// short fields take no loop.
#[inline(always)]
pub fn holds_any(out: &mut Vec<u8>, start: usize, test: impl Fn(u8) -> bool) -> bool {
    let end = out.len();
    out.extend_from_slice(&[b'a'; 16]);
    let vectors = out[start..].as_chunks::<16>().0;
    let found = vectors.iter().any(|vector| vector.iter().fold(false, |found, byte| found | test(*byte)));
    out.truncate(end);
    found
}
