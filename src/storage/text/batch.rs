//! From a chunk of text to batches of rows, and warnings for what does not fit.

use anyhow::Result;
use arrow_buffer::OffsetBuffer;

use super::chunk::recycle;
use super::tasks::Job;
use super::{Chunk, Malformed, Records};
use crate::column::cast::Failures;
use crate::column::parse::{NotUtf8, PAD, Parser, Span};
use crate::column::{BATCH_ROWS, Column, Emit, Rows, lists};
use crate::storage::assemble::{became_null, sample};
use crate::types::{Field, Type};

impl Job {
    pub fn emit_chunk(&self, file: usize, mut chunk: Chunk, emit: Emit<'_>) -> Result<()> {
        let base = chunk.base;
        let blame = |error: anyhow::Error| match error.is::<Malformed>() {
            true => self.places.blame(file, super::in_chunk_at(error, base)),
            false => error,
        };
        if !chunk.skip_to(self.format.preamble()) {
            return Ok(());
        }
        let records = self.format.split(&mut chunk).map_err(blame)?;
        let tag = self.format.tag(&self.scan.files[file]).map(|tag| chunk.attach(&tag));
        let first = usize::from(chunk.is_first && self.format.has_header());
        let text = chunk.into_text();
        let parser = Parser { empty_is_null: self.format.empty_is_null(), ..Parser::new(&text, &self.context) };
        let reader = Reader { job: self, file, base, parser, records: &*records, tag };
        for loss in records.losses() {
            reader.warn(&loss.what, loss.count, reader.line_from(loss.at));
        }
        let all: Vec<u32> = (first as u32..records.count() as u32).collect();
        let batches = all.len().div_ceil(BATCH_ROWS).max(1);
        for rows in all.chunks(all.len().div_ceil(batches).max(1)) {
            let batch = reader.batch(rows).map_err(blame)?;
            if !batch.is_empty() {
                emit(batch)?;
            }
        }
        recycle(text);
        Ok(())
    }
}

struct Reader<'a> {
    job: &'a Job,
    file: usize,
    base: u64,
    parser: Parser<'a>,
    records: &'a dyn Records,
    tag: Option<Span>,
}

impl Reader<'_> {
    fn batch(&self, rows: &[u32]) -> Result<Rows> {
        let scan = &self.job.scan;
        let Some(schema) = &scan.schema else { return self.open_tuples(rows) };
        if scan.declared {
            let width = schema.len().saturating_sub(usize::from(self.tag.is_some()));
            let cut = self.records.cut_rows(self.parser.text.bytes(), width, rows);
            if cut.count > 0 {
                let what =
                    format!("a row has more fields than the schema's {}, so the rest were dropped", schema.len());
                self.warn(&what, cut.count, self.line_from(self.records.start(rows[cut.first] as usize)));
            }
        }
        scan.assemble(schema, rows, &mut |index, rows| self.column(index, &schema[index], rows))
    }

    fn column(&self, index: usize, field: &Field, rows: &[u32]) -> Result<Column> {
        let position = index.saturating_sub(usize::from(self.tag.is_some()));
        let spans = match self.tag {
            Some(tag) if index == 0 => vec![tag; rows.len()],
            _ => self.records.spans(self.parser.text.bytes(), position, rows),
        };
        let mut failures = Failures::default();
        let column = self.records.convert(self.parser, position, &spans, &field.ty, &mut failures);
        if failures.count > 0 {
            self.warn(&became_null(field, index), failures.count, spans[failures.first]);
        }
        column.map_err(|error| match error.downcast_ref::<NotUtf8>().and_then(|bad| spans.get(bad.row)) {
            Some(span) => Malformed::new(span.start as usize, error.to_string()).into(),
            None => error,
        })
    }

    fn open_tuples(&self, rows: &[u32]) -> Result<Rows> {
        let mut spans = Vec::with_capacity(rows.len() * self.records.width(rows[0] as usize).min(16));
        let mut offsets = Vec::with_capacity(rows.len() + 1);
        offsets.push(0);
        for row in rows {
            spans.extend(self.tag);
            self.records.push_row(self.parser.text.bytes(), *row as usize, &mut spans);
            offsets.push(spans.len() as i32);
        }
        let cells = self.records.convert(self.parser, 0, &spans, &Type::Bytearray, &mut Failures::default())?;
        lists(OffsetBuffer::new(offsets.into()), cells, None)
    }

    /// As much of a line as a message shows.
    fn line_from(&self, start: usize) -> Span {
        let rest = self.parser.text.bytes()[start..].iter().take(PAD);
        Span::new(start, start + rest.take_while(|byte| !matches!(byte, b'\n' | b'\r')).count())
    }

    fn warn(&self, what: &str, count: usize, example: Span) {
        let offset = self.base + u64::from(example.start).saturating_sub(PAD as u64);
        let (file, text) = (self.file, sample(self.parser.text.get(example)));
        let place = self.job.places.clone();
        let example = move || format!("`{text}` in {}", place.describe(file, offset));
        self.job.context.warn(&self.job.scan.span, what, count, (file, offset), example);
    }
}
