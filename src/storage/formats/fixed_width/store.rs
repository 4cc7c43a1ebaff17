//! Writes fields at fixed places, aligned right.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow_array::cast::AsArray;
use bigdecimal::{BigDecimal, RoundingMode};

use super::{OPEN, in_utc, parse_columns};
use crate::column::parse::parse_big_decimal;
use crate::column::print::{Cells, Printer};
use crate::column::{Rows, tuples};
use crate::diagnostic::Span;
use crate::runtime::Context;
use crate::storage::assemble::sample;
use crate::storage::formats::{Arguments, column_names};
use crate::storage::output::Output;
use crate::storage::text::{Delimiter, Lines, holds_any};
use crate::storage::{Storer, Target, Writer};
use crate::types::Type;

pub struct FixedWidthStorer {
    columns: Vec<Range<usize>>,
    writes_header: bool,
}

impl FixedWidthStorer {
    pub fn new(arguments: Arguments<'_>) -> Result<Self> {
        let [columns, header] = arguments.or(["", "NO_HEADER"])?;
        let columns = parse_columns(columns)?;
        ensure!(columns.is_sorted_by(|left, right| left.end <= right.start), "the columns must run from left to right");
        Ok(Self { columns, writes_header: header.eq_ignore_ascii_case("WRITE_HEADER") })
    }
}

impl Storer for FixedWidthStorer {
    fn create(&self, target: Target, context: &Arc<Context>) -> Result<Box<dyn Writer>> {
        let names = target.schema.as_ref().map(column_names).unwrap_or_default();
        let row_type = Type::Tuple(target.schema.clone());
        let layout = Layout { columns: self.columns.clone(), names, row_type, context: context.clone() };
        layout.check_width(layout.names.len())?;
        let mut header = Vec::new();
        if self.writes_header && !layout.names.is_empty() {
            for (position, name) in layout.names.iter().enumerate() {
                let start = header.len();
                header.extend_from_slice(name.as_bytes());
                layout.align(position, false, &mut header, start)?;
            }
            header.push(b'\n');
        }
        Output::text_folder(&target, false, context)?
            .writer(&header, Box::new(move |rows, out| layout.print(rows, out)))
    }
}

struct Layout {
    columns: Vec<Range<usize>>,
    names: Vec<String>,
    row_type: Type,
    context: Arc<Context>,
}

impl Layout {
    fn print(&self, rows: &Rows, out: &mut Vec<u8>) -> Result<()> {
        let rows = match rows.as_struct_opt() {
            Some(closed) => {
                let shown =
                    closed.columns().iter().enumerate().map(|(index, member)| match self.row_type.member(index) {
                        Type::DateTime => in_utc(member),
                        _ => member.clone(),
                    });
                tuples(shown.collect(), rows.len())?
            }
            None => rows.clone(),
        };
        let lines = Lines { rows: Printer::new(&rows, &self.row_type), delimiter: Delimiter::NONE };
        for row in 0..rows.len() {
            self.check_width(lines.width(row))?;
            for position in 0..lines.width(row) {
                let ((printer, at), start) = (lines.field(row, position), out.len());
                printer.print(at, out);
                self.align(position, matches!(printer.cells, Cells::Float(_) | Cells::Double(_)), out, start)?;
            }
            out.push(b'\n');
        }
        Ok(())
    }

    fn check_width(&self, fields: usize) -> Result<()> {
        ensure!(fields <= self.columns.len(), "a row has {fields} fields for {} columns", self.columns.len());
        Ok(())
    }

    /// Moves the value in `out[start..]` to the right end of its column.
    #[inline]
    fn align(&self, position: usize, may_round: bool, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let column = &self.columns[position];
        let mut length = out.len() - start;
        if holds_any(out, start, |byte| (byte as i8) < b' ' as i8) {
            if out[start..].iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
                bail!("`{}` holds a line end in `{}`", self.name(position), sample(&out[start..]));
            }
            length = str::from_utf8(&out[start..]).map_or(length, |text| text.chars().count());
        }
        if length > column.len() {
            length = self.shorten(position, may_round, out, start)?;
        }
        let gap = column.start - position.checked_sub(1).map_or(0, |before| self.columns[before].end);
        let (blanks, end) = (gap + if column.end == OPEN { 0 } else { column.len() - length }, out.len());
        out.resize(end + blanks, b' ');
        out.copy_within(start..end, start + blanks);
        out[start..start + blanks].fill(b' ');
        Ok(())
    }

    #[cold]
    fn shorten(&self, position: usize, may_round: bool, out: &mut Vec<u8>, start: usize) -> Result<usize> {
        let (width, name, value) = (self.columns[position].len(), self.name(position), sample(&out[start..]));
        let number = parse_big_decimal(&out[start..]).filter(|_| may_round);
        let Some(shorter) = number.and_then(|number| rounded(&number, width)) else {
            bail!("`{name}` is `{value}`, which is wider than its {width} characters");
        };
        out.truncate(start);
        out.extend_from_slice(shorter.as_bytes());
        let what = format!("`{name}` was rounded to fit its {width} characters");
        self.context.warn(&Span::default(), &what, 1, (0, 0), move || format!("`{value}`"));
        Ok(shorter.len())
    }

    fn name(&self, position: usize) -> String {
        self.names.get(position).cloned().unwrap_or_else(|| format!("${position}"))
    }
}

/// With as many decimals as fit.
fn rounded(number: &BigDecimal, width: usize) -> Option<String> {
    let whole_digits = (number.digits() as i64 - number.fractional_digit_count()).max(1);
    let scales = (0..=(width as i64 - whole_digits - 1).max(0)).rev();
    let mut texts = scales.map(|scale| number.with_scale_round(scale, RoundingMode::HalfUp).to_plain_string());
    texts.find(|text| text.len() <= width)
}
