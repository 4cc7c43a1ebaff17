//! Tuples, bags and maps: `(1,a)`, `{(1),(2)}` and `[k#v]`.
//!
//! Each level is cut into the spans of its parts, which are then converted a column at a time. As in
//! Pig there is no quoting, text between the parts is passed over, and the last member of a tuple
//! runs to the closing bracket.

use anyhow::Result;
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};

use super::lanes::Lanes;
use super::{Bits, Class, NotUtf8, Parser, Span, load};
use crate::column::cast::Failures;
use crate::column::{Column, lists, nullable_tuples, tuples};
use crate::types::{Field, Type};

pub fn column(parser: Parser<'_>, spans: &[Span], ty: &Type, failures: &mut Failures) -> Result<Column> {
    // The parts come in items of so many: members, or a key and a value.
    let members = ty.schema().filter(|schema| !schema.is_empty());
    let width = members.map_or(if matches!(ty, Type::Map(_)) { 2 } else { 1 }, |schema| schema.len());
    let is_tuple = members.is_some() && matches!(ty, Type::Tuple(_));
    let (mut parts, mut offsets) = (Vec::with_capacity(4 * width * spans.len()), Vec::with_capacity(spans.len() + 1));
    let mut valid = BooleanBufferBuilder::new(spans.len());
    valid.append_n(spans.len(), true);
    offsets.push(0);
    let (bytes, marks) = (parser.text.bytes(), parser.text.brackets());
    for (row, span) in spans.iter().enumerate() {
        let first = parts.len();
        if span.nonempty().and_then(|span| Cursor::new(bytes, marks, span)?.value(ty, &mut parts)).is_none() {
            parts.truncate(first);
            parts.resize(first + if is_tuple { width } else { 0 }, Span::NULL);
            valid.set_bit(row, false);
            span.nonempty().inspect(|_| failures.record(row));
        }
        offsets.push((parts.len() as u32 / width as u32) as i32);
    }
    let nulls = Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0);
    let mut convert = |position: usize, part_type: &Type, empty_is_null: bool| {
        let spans: Vec<Span> = parts.chunks_exact(width).map(|item| item[position]).collect();
        let (parser, mut inner) = (Parser { empty_is_null, ..parser }, Failures::default());
        trace_to_lists(parser.column(&spans, part_type, &mut inner), inner, &offsets, failures)
    };
    let count = parts.len() / width;
    let items = match (ty, members) {
        (_, Some(schema)) => {
            let columns = schema.iter().enumerate().map(|(position, field)| convert(position, &field.ty, false));
            let columns = columns.collect::<Result<_>>()?;
            if is_tuple {
                return nullable_tuples(columns, count, nulls);
            }
            tuples(columns, count)?
        }
        (Type::Tuple(Some(_)), _) => return nullable_tuples(Vec::new(), spans.len(), nulls),
        (Type::Map(values), _) => tuples(vec![convert(0, &Type::Chararray, false)?, convert(1, values, true)?], count)?,
        (Type::Bag(tuple), _) => convert(0, &tuple.ty, false)?,
        _ => convert(0, &Type::Bytearray, false)?,
    };
    lists(OffsetBuffer::new(offsets.into()), items, nulls)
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

/// The bytes that a [`Cursor`] stops at.
pub struct Brackets;

impl Class for Brackets {
    #[inline(always)]
    fn test<L: Lanes>(lanes: L) -> u64 {
        let mut marks = 0;
        for byte in *b"(){}[],#" {
            marks |= lanes.equal(byte);
        }
        marks
    }
}

/// Reads one value, from mark to mark. Each method gives `None` if the text is broken.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    /// Up to the value's end.
    bytes: &'a [u8],
    marks: &'a Bits,
    /// Just after the last mark.
    at: usize,
    /// The marks still ahead in the window that starts at `base`.
    ahead: u64,
    base: usize,
}

impl<'a> Cursor<'a> {
    const WINDOW: u64 = (1 << Bits::WINDOW) - 1;

    #[inline(always)]
    fn new(bytes: &'a [u8], marks: &'a Bits, span: Span) -> Option<Self> {
        let (at, bytes) = (span.start as usize, &bytes[..span.end as usize]);
        marks.covers(bytes.len()).then(|| Self { bytes, marks, at, ahead: marks.from(at) & Self::WINDOW, base: at })
    }

    /// Moves past a tuple, bag or map, and appends its parts.
    #[inline(always)]
    fn value(&mut self, ty: &Type, parts: &mut Vec<Span>) -> Option<()> {
        let members = ty.schema().map_or([].as_slice(), |schema| schema);
        match ty {
            Type::Map(_) => self.map(parts),
            Type::Bag(_) => self.bag(members, parts),
            _ => {
                self.until(b'(', b'(')?;
                if members.is_empty() { self.open_tuple(parts) } else { self.members(members, parts) }
            }
        }
    }

    /// The cursor after a value. Taking it by copy lets the callers keep theirs in registers.
    fn skipped(mut self, ty: &Type, parts: &mut Vec<Span>) -> Option<Self> {
        let count = parts.len();
        self.value(ty, parts)?;
        parts.truncate(count);
        Some(self)
    }

    #[inline(always)]
    fn members(&mut self, members: &[Field], parts: &mut Vec<Span>) -> Option<()> {
        for (index, field) in members.iter().enumerate() {
            let start = self.at;
            if field.ty.is_complex() && !matches!(self.bytes.get(start), Some(b',' | b')')) {
                *self = self.skipped(&field.ty, parts)?;
            }
            let ending = if index + 1 == members.len() { b')' } else { b',' };
            self.until(ending, ending)?;
            parts.push(self.since(start));
        }
        Some(())
    }

    #[inline(always)]
    fn open_tuple(&mut self, parts: &mut Vec<Span>) -> Option<()> {
        loop {
            let start = self.at;
            let ending = self.balanced(b')')?;
            parts.push(self.since(start));
            if ending == b')' {
                return Some(());
            }
        }
    }

    /// Appends the members of its tuples or, if they have no schema, the tuples whole.
    #[inline(always)]
    fn bag(&mut self, members: &[Field], parts: &mut Vec<Span>) -> Option<()> {
        self.until(b'{', b'{')?;
        while self.until(b'(', b'}')? == b'(' {
            if members.is_empty() {
                let start = self.at - 1;
                while self.balanced(b')')? != b')' {}
                parts.push(Span::new(start, self.at));
            } else {
                self.members(members, parts)?;
            }
            if self.until(b',', b'}')? == b'}' {
                break;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn map(&mut self, parts: &mut Vec<Span>) -> Option<()> {
        self.until(b'[', b'[')?;
        if self.bytes.get(self.at) == Some(&b']') {
            return self.next_mark().map(drop);
        }
        let first = parts.len();
        loop {
            let start = self.at;
            self.until(b'#', b'#')?;
            let key = self.since(start).nonempty()?;
            let start = self.at;
            let ending = self.balanced(b']')?;
            parts.push(key);
            parts.push(self.since(start));
            if ending == b']' {
                drop_repeated_keys(self.bytes, parts, first);
                return Some(());
            }
        }
    }

    #[inline(always)]
    fn next_mark(&mut self) -> Option<u8> {
        while self.ahead == 0 {
            self.base += Bits::WINDOW;
            self.ahead = (self.base < self.bytes.len()).then(|| self.marks.from(self.base))? & Self::WINDOW;
        }
        self.at = self.base + self.ahead.trailing_zeros() as usize + 1;
        self.ahead &= self.ahead - 1;
        self.bytes.get(self.at - 1).copied()
    }

    /// Moves past the next of two marks, and gives it.
    #[inline(always)]
    fn until(&mut self, one: u8, other: u8) -> Option<u8> {
        loop {
            match self.next_mark()? {
                mark if mark == one || mark == other => return Some(mark),
                _ => {}
            }
        }
    }

    /// Moves past the next comma or `closing` that is outside all brackets, and gives it.
    #[inline(always)]
    fn balanced(&mut self, closing: u8) -> Option<u8> {
        let mut depth = 0usize;
        loop {
            match self.next_mark()? {
                mark if depth == 0 && (mark == b',' || mark == closing) => return Some(mark),
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
    }

    /// From `start` up to the mark just passed.
    #[inline(always)]
    fn since(&self, start: usize) -> Span {
        Span::new(start, self.at - 1)
    }
}

/// Of the keys and values in `parts[first..]`, keeps the last entry for each key.
#[inline]
pub fn drop_repeated_keys(bytes: &[u8], parts: &mut Vec<Span>, first: usize) {
    let entries = parts[first..].as_chunks::<2>().0;
    // Keys that differ in their length or their last bytes mostly get different bits.
    let (mut seen, mut may_repeat) = ([0u64; 4], false);
    for [key, _] in entries {
        let ending = u64::from_be_bytes(load(bytes, key.end as usize - 8)) << (64 - 8 * key.len().clamp(1, 8));
        let hash = ((ending.swap_bytes() ^ key.len() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize;
        may_repeat |= seen[hash / 64] >> (hash % 64) & 1 == 1;
        seen[hash / 64] |= 1 << (hash % 64);
    }
    if may_repeat {
        keep_last_of_each(bytes, parts, first);
    }
}

fn keep_last_of_each(bytes: &[u8], parts: &mut Vec<Span>, first: usize) {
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
