//! JSON as a format of the text scanner.

use std::ops::Range;

use anyhow::Result;

use super::convert::Converter;
use super::objects::{Matching, Objects};
use super::scanner::Stops;
use crate::column::Column;
use crate::column::cast::Failures;
use crate::column::parse::{Parser, Span};
use crate::storage::text::{Chunk, Grid, Loss, Malformed, Records, Table, TextFormat, last_line_end};
use crate::types::{Schema, Type};

pub struct JsonText {
    pub schema: Schema,
    pub matching: Matching,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Each line is a row, of nulls if it is no object.
    Lines,
    /// Each line that is an object is a row of one map.
    Maps { nested: bool },
    /// Each object is a row, and nothing but blanks and an array's marks may stand between them.
    Objects { spans_lines: bool },
}

impl TextFormat for JsonText {
    fn split(&self, chunk: &mut Chunk) -> Result<Box<dyn Records + '_>> {
        let stops = Stops::of(&chunk.bytes, chunk.content.end);
        let records = self.records(chunk, &stops)?;
        let table = match self.layout {
            Layout::Maps { .. } => whole_objects(&chunk.bytes, &stops, &records),
            _ => self.fields(&chunk.bytes, &stops, &records)?,
        };
        Ok(Box::new(JsonRecords { format: self, stops, table }))
    }

    fn spans_lines(&self) -> bool {
        self.layout == Layout::Objects { spans_lines: true }
    }

    fn last_record_end(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        if !self.spans_lines() {
            return last_line_end(bytes, range);
        }
        Some(documents(bytes, &Stops::of(bytes, range.end), range.clone(), drop)).filter(|end| *end > range.start)
    }
}

impl JsonText {
    /// The lines, or else the objects and then any text that is none.
    pub fn records(&self, chunk: &mut Chunk, stops: &Stops) -> Result<Vec<Span>, Malformed> {
        if !self.spans_lines() {
            return Grid::line_spans(chunk);
        }
        let mut found = Vec::new();
        let end = documents(&chunk.bytes, stops, chunk.content.clone(), |object| found.push(object));
        found.extend(Span::new(end, chunk.content.end).nonempty());
        Ok(found)
    }

    fn fields(&self, bytes: &[u8], stops: &Stops, records: &[Span]) -> Result<Table, Malformed> {
        let mut table = Table::new(self.schema.len(), records.len());
        let mut objects = Objects::new(bytes, stops, &self.matching, &self.schema);
        for record in records {
            let is_read = objects.read(*record, table.push_nulls(record.start));
            match (is_read, self.layout) {
                (true, _) if objects.loses_key() => {
                    table.lose(
                        "a key that the sample lacked was left out; AutoStorage('-full') finds all keys",
                        record.start,
                    );
                }
                (true, _) => {}
                (false, Layout::Lines) => {
                    table.lose("a line is not a JSON object, so it became a row of nulls", record.start)
                }
                (false, _) if bytes[record.range()].trim_ascii().is_empty() => table.pop(),
                (false, _) => return Err(Malformed::not_json(bytes, *record)),
            }
        }
        Ok(table)
    }
}

fn whole_objects(bytes: &[u8], stops: &Stops, lines: &[Span]) -> Table {
    let (mut table, mut parts) = (Table::new(1, lines.len()), Vec::new());
    for line in lines {
        let mut scanner = stops.scanner(bytes, *line);
        let Some(opening) = scanner.peek() else { continue };
        let start = scanner.at;
        parts.clear();
        if opening == b'{' && scanner.parts(&mut parts).is_some() && scanner.peek().is_none() {
            table.push_nulls(line.start)[0] = Span::new(start, scanner.at);
        } else {
            table.lose("a line is not a JSON object, so it was skipped", line.start);
        }
    }
    table
}

/// Gives each whole object at the start of the range to `found`, and then the place where they stop.
fn documents(bytes: &[u8], stops: &Stops, range: Range<usize>, mut found: impl FnMut(Span)) -> usize {
    let mut scanner = stops.scanner(bytes, Span::new(range.start, range.end));
    loop {
        let Some(byte) = scanner.peek() else { return range.end };
        let start = scanner.at;
        match byte {
            b'[' | b',' | b']' => scanner.at += 1,
            _ => match scanner.value().filter(|_| byte == b'{') {
                Some(object) => found(object),
                None => return start,
            },
        }
    }
}

struct JsonRecords<'a> {
    format: &'a JsonText,
    stops: Stops,
    table: Table,
}

impl Records for JsonRecords<'_> {
    fn count(&self) -> usize {
        self.table.count()
    }

    fn start(&self, row: usize) -> usize {
        self.table.start(row)
    }

    fn width(&self, _: usize) -> usize {
        self.table.width
    }

    #[inline(always)]
    fn span(&self, bytes: &[u8], row: usize, field: usize) -> Span {
        self.table.span(bytes, row, field)
    }

    fn convert(
        &self,
        parser: Parser<'_>,
        _: usize,
        spans: &[Span],
        ty: &Type,
        failures: &mut Failures,
    ) -> Result<Column> {
        let boxes_nested = self.format.layout == Layout::Maps { nested: true };
        Converter { parser, stops: &self.stops, matching: &self.format.matching, boxes_nested }
            .column(spans, ty, failures)
    }

    fn losses(&self) -> &[Loss] {
        self.table.losses()
    }
}
