//! Writes rows without quotes, as PigStorage and MultiStorage do, unless they would not load back.

use anyhow::Result;
use memchr::{memchr2, memchr3, memmem};

use crate::column::Rows;
use crate::column::parse::lanes;
use crate::column::print::{Cells, Printer};
use crate::diagnostic::Diagnostic;
use crate::runtime::Context;
use crate::storage::Target;
use crate::storage::assemble::sample;
use crate::storage::text::{Delimiter, Lines};
use crate::types::{Type, boxed};

pub struct PlainText {
    row_type: Type,
    delimiter: Delimiter,
    /// For each field, or for all if there is no schema, whether a delimiter or line end in it is an error.
    guarded: Vec<bool>,
}

impl PlainText {
    pub fn new(target: &Target, delimiter: Delimiter, context: &Context) -> Result<Self> {
        let is_allowed = context.settings.flag("snout.bare_delimiters")? == Some(true);
        let guarded = target.from_loader.iter().map(|loaded| *loaded && !is_allowed).collect();
        Ok(Self { row_type: Type::Tuple(target.schema.clone()), delimiter, guarded })
    }

    pub fn lines<'a>(&self, rows: &'a Rows) -> Lines<'a> {
        Lines { rows: Printer::new(rows, &self.row_type), delimiter: self.delimiter }
    }

    pub fn print(&self, rows: &Rows, out: &mut Vec<u8>) -> Result<()> {
        let (lines, start) = (self.lines(rows), out.len());
        let fields = lines.print(0..rows.len(), out);
        self.check(&lines, rows.len(), &[], &out[start..], fields)
    }

    /// `printed` holds so many `fields`: all those of the rows but the `omitted` ones.
    pub fn check(
        &self,
        lines: &Lines<'_>,
        rows: usize,
        omitted: &[usize],
        printed: &[u8],
        fields: usize,
    ) -> Result<()> {
        let mark = self.delimiter.last_byte();
        if !self.guarded.contains(&true) || lanes::count(printed, [mark, b'\n', b'\r']) == fields {
            return Ok(());
        }
        let is_open = self.row_type.schema().is_none();
        let is_guarded = |position: &usize| {
            self.guarded.get(if is_open { 0 } else { *position }) == Some(&true) && !omitted.contains(position)
        };
        let mut text = Vec::new();
        for row in (0..rows).filter(|row| lines.width(*row) > 1 + omitted.len()) {
            for position in (0..lines.width(row)).filter(is_guarded) {
                let (printer, at) = lines.field(row, position);
                text.clear();
                match printer.cells {
                    Cells::Text(..) => printer.print(at, &mut text),
                    Cells::Boxed(cells, _) if boxed::text_of(cells.value(at)).is_some() => printer.print(at, &mut text),
                    _ => {}
                }
                if memchr3(mark, b'\n', b'\r', &text).is_some() {
                    self.check_value(&text, position)?;
                }
            }
        }
        Ok(())
    }

    fn check_value(&self, text: &[u8], position: usize) -> Result<(), Diagnostic> {
        let holds = match (memchr2(b'\n', b'\r', text), memmem::find(text, self.delimiter.as_bytes())) {
            (Some(_), _) => "a line end",
            (_, Some(_)) => "the delimiter",
            _ => return Ok(()),
        };
        let name =
            self.row_type.schema().map_or_else(|| format!("${position}"), |schema| schema[position].label(position));
        let message =
            format!("`{name}` holds {holds} in `{}`, so the rows would not load back as they are", sample(text));
        Err(Diagnostic::unplaced(message).with_hint(
            "store with CSVExcelStorage, which quotes such text, or write it bare with `SET snout.bare_delimiters true;`",
        ))
    }
}
