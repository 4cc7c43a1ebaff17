//! Tuples, bags and maps: `(1,a)`, `{(1),(2)}` and `[k#v]`.
//!
//! Each level is cut into the spans of its parts, which are then converted a column at a time. As in
//! Pig there is no quoting, text between the parts is passed over, and the last member of a tuple
//! runs to the closing bracket.

use anyhow::Result;
use arrow_buffer::NullBuffer;

use super::{NotUtf8, Parser, Span};
use crate::column::cast::Failures;
use crate::column::{Column, lists, nullable_tuples, offsets_from_lengths, tuples};
use crate::types::Type;

pub fn column(parser: Parser<'_>, spans: &[Span], ty: &Type, failures: &mut Failures) -> Result<Column> {
    let mut parts = Vec::with_capacity(2 * spans.len());
    let mut lengths = Vec::with_capacity(spans.len());
    let mut valid = Vec::with_capacity(spans.len());
    let members = if let Type::Tuple(Some(schema)) = ty { schema.len() } else { 0 };
    for (row, span) in spans.iter().enumerate() {
        let first = parts.len();
        let mut cursor = Cursor { bytes: &parser.text.bytes()[..span.end as usize], at: span.start as usize };
        let is_whole = cursor.value(ty, &mut parts).is_some();
        if !is_whole {
            parts.truncate(first);
            parts.resize(first + members, Span::NULL);
            if !span.is_empty() {
                failures.record(row);
            }
        }
        valid.push(is_whole);
        lengths.push((parts.len() - first) / if matches!(ty, Type::Map(_)) { 2 } else { 1 });
    }
    let nulls = Some(NullBuffer::from(valid)).filter(|nulls| nulls.null_count() > 0);
    let offsets = offsets_from_lengths(lengths)?;
    let mut convert = |first: usize, stride: usize, part_type: &Type, empty_is_null: bool| {
        let spans: Vec<Span> = parts.iter().copied().skip(first).step_by(stride).collect();
        let (parser, mut inner) = (Parser { empty_is_null, ..parser }, Failures::default());
        if members > 0 {
            return parser.column(&spans, part_type, failures);
        }
        trace_to_lists(parser.column(&spans, part_type, &mut inner), inner, &offsets, failures)
    };
    let items = match ty {
        Type::Tuple(Some(schema)) => {
            let columns = schema.iter().enumerate().map(|(index, field)| convert(index, members, &field.ty, false));
            return nullable_tuples(columns.collect::<Result<_>>()?, spans.len(), nulls);
        }
        Type::Map(values) => {
            tuples(vec![convert(0, 2, &Type::Chararray, false)?, convert(1, 2, values, true)?], parts.len() / 2)?
        }
        Type::Bag(tuple) => convert(0, 1, &tuple.ty, false)?,
        _ => convert(0, 1, &Type::Bytearray, false)?,
    };
    lists(offsets, items, nulls)
}

/// Traces what went wrong in converting the items of lists back to the lists that hold them.
pub fn trace_to_lists(items: Result<Column>, inner: Failures, offsets: &[i32], outer: &mut Failures) -> Result<Column> {
    let owner = |item: usize| offsets.partition_point(|start| *start <= item as i32) - 1;
    (0..inner.count).for_each(|_| outer.record(owner(inner.first)));
    items.map_err(|mut error| {
        if let Some(bad) = error.downcast_mut::<NotUtf8>() {
            bad.row = owner(bad.row);
        }
        error
    })
}

/// Reads one value. Each method gives `None` if the text is broken.
struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    /// Moves past a tuple, bag or map, and appends its members, its tuples, or its keys and values.
    fn value(&mut self, ty: &Type, parts: &mut Vec<Span>) -> Option<()> {
        match ty {
            Type::Bag(tuple) => self.bag(&tuple.ty, parts),
            Type::Map(_) => self.map(parts),
            Type::Tuple(Some(schema)) if !schema.is_empty() => {
                self.until(b'(', b'(')?;
                for (index, field) in schema.iter().enumerate() {
                    let start = self.at;
                    if field.ty.is_complex() && !matches!(self.bytes.get(start), Some(b',' | b')')) {
                        self.skip(&field.ty, parts)?;
                    }
                    let ending = if index + 1 == schema.len() { b')' } else { b',' };
                    self.until(ending, ending)?;
                    parts.push(self.since(start));
                }
                Some(())
            }
            _ => self.open_tuple(parts, ty.schema().is_none()),
        }
    }

    fn skip(&mut self, ty: &Type, parts: &mut Vec<Span>) -> Option<()> {
        let count = parts.len();
        self.value(ty, parts)?;
        parts.truncate(count);
        Some(())
    }

    fn open_tuple(&mut self, parts: &mut Vec<Span>, keep: bool) -> Option<()> {
        self.until(b'(', b'(')?;
        loop {
            let start = self.at;
            let ending = self.balanced(b')')?;
            parts.extend(keep.then(|| self.since(start)));
            if ending == b')' {
                return Some(());
            }
        }
    }

    fn bag(&mut self, tuple: &Type, parts: &mut Vec<Span>) -> Option<()> {
        self.until(b'{', b'{')?;
        while self.until(b'(', b'}')? == b'(' {
            self.at -= 1;
            let start = self.at;
            self.skip(tuple, parts)?;
            parts.push(Span::new(start, self.at));
            if self.until(b',', b'}')? == b'}' {
                break;
            }
        }
        Some(())
    }

    fn map(&mut self, parts: &mut Vec<Span>) -> Option<()> {
        self.until(b'[', b'[')?;
        if self.bytes.get(self.at) == Some(&b']') {
            self.at += 1;
            return Some(());
        }
        let first = parts.len();
        loop {
            let start = self.at;
            self.until(b'#', b'#')?;
            let key = self.since(start).nonempty()?;
            let start = self.at;
            let ending = self.balanced(b']')?;
            parts.extend([key, self.since(start)]);
            if ending == b']' {
                drop_repeated_keys(self.bytes, parts, first);
                return Some(());
            }
        }
    }

    /// Moves past the next of two bytes, and gives it.
    #[inline]
    fn until(&mut self, one: u8, other: u8) -> Option<u8> {
        self.at += self.bytes[self.at..].iter().position(|byte| *byte == one || *byte == other)? + 1;
        Some(self.bytes[self.at - 1])
    }

    /// Moves past the next comma or `closing` that is outside all brackets, and gives it.
    fn balanced(&mut self, closing: u8) -> Option<u8> {
        let mut depth = 0usize;
        loop {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            match byte {
                _ if depth == 0 && (byte == b',' || byte == closing) => return Some(byte),
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
    }

    /// From `start` up to the byte just passed.
    fn since(&self, start: usize) -> Span {
        Span::new(start, self.at - 1)
    }
}

/// Of the keys and values in `parts[first..]`, keeps the last entry for each key.
pub fn drop_repeated_keys(bytes: &[u8], parts: &mut Vec<Span>, first: usize) {
    let entries = parts[first..].as_chunks::<2>().0;
    let key = |entry: &[Span; 2]| &bytes[entry[0].range()];
    let repeats = |index: usize| entries[..index].iter().any(|earlier| key(earlier) == key(&entries[index]));
    if entries.len() <= 16 && !(1..entries.len()).any(repeats) {
        return;
    }
    let last: foldhash::HashMap<&[u8], usize> = entries.iter().map(key).zip(0..).collect();
    let kept = entries.iter().enumerate().filter(|(index, entry)| last[key(entry)] == *index);
    let kept: Vec<Span> = kept.flat_map(|(_, entry)| *entry).collect();
    parts.splice(first.., kept);
}
