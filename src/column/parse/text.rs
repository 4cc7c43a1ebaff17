//! A block of text, places in it, and columns that point into it without copying.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use anyhow::Result;
use arrow_array::builder::{BinaryViewBuilder, StringViewBuilder};
use arrow_array::types::ByteViewType;
use arrow_array::{Array, BinaryViewArray, GenericByteViewArray, StringViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::Bits;
use crate::column::text::view;
use crate::runtime::Context;
use crate::types::boxed;

/// Spare bytes before and after a text, so that a vector can be loaded around any place in it.
pub const PAD: usize = 128;

/// The longest value that a view holds by itself.
const INLINE: usize = 12;

/// Where a value lies in a [`Text`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// No value. It lies in the padding, so kernels may read it like any other.
    pub const NULL: Self = Self { start: PAD as u32 / 2, end: PAD as u32 / 2 };

    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline(always)]
    pub fn nonempty(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }
}

/// Bytes with [`PAD`] spare ones on each side.
pub struct Text {
    buffer: Buffer,
    content: Range<usize>,
    utf8: OnceCell<bool>,
    brackets: OnceCell<Bits>,
}

impl Text {
    /// `content` must lie at least [`PAD`] from each end. Spans must not cut a character in two.
    pub fn new(padded: Vec<u8>, content: Range<usize>) -> Self {
        debug_assert!(content.start >= PAD && content.end + PAD <= padded.len());
        Self { buffer: Buffer::from_vec(padded), content, utf8: OnceCell::new(), brackets: OnceCell::new() }
    }

    /// Spares the check of the whole block: `true` if it is known to be UTF-8, `false` to check each value.
    pub fn assume_utf8(self, utf8: bool) -> Self {
        Self { utf8: utf8.into(), ..self }
    }

    /// All bytes, with the padding. Spans count from here.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer
    }

    #[inline(always)]
    pub fn get(&self, span: Span) -> &[u8] {
        &self.buffer[span.range()]
    }

    pub fn is_utf8(&self) -> bool {
        *self.utf8.get_or_init(|| simdutf8::basic::from_utf8(&self.buffer[self.content.clone()]).is_ok())
    }

    /// Where the marks of tuples, bags and maps lie.
    pub(super) fn brackets(&self) -> &Bits {
        self.brackets.get_or_init(|| Bits::of::<super::nested::Brackets>(&self.buffer, self.content.end))
    }

    /// The memory back, unless a column still points into it.
    pub fn reclaim(self) -> Option<Vec<u8>> {
        self.buffer.into_vec().ok()
    }

    pub(super) fn strings(&self, spans: &[Span], empty_is_null: bool, context: &Context) -> Result<StringViewArray> {
        let is_bad = |span: &Span| simdutf8::basic::from_utf8(self.get(*span)).is_err();
        let Some(row) = (!self.is_utf8()).then(|| spans.iter().position(is_bad)).flatten() else {
            return Ok(self.views(spans, empty_is_null));
        };
        if context.settings.get("snout.encoding") != Some("lossy") {
            return Err(NotUtf8::new(row, self.get(spans[row])).into());
        }
        let mut strings = StringViewBuilder::with_capacity(spans.len());
        strings.extend(self.values(spans, empty_is_null).map(|value| value.map(String::from_utf8_lossy)));
        Ok(strings.finish())
    }

    pub(super) fn bytearrays(&self, spans: &[Span], empty_is_null: bool) -> BinaryViewArray {
        if self.utf8.get() == Some(&true) || !spans.iter().any(|span| boxed::is_boxed(self.get(*span))) {
            return self.views(spans, empty_is_null);
        }
        let mut cells = BinaryViewBuilder::with_capacity(spans.len());
        let mut cell = Vec::new();
        for value in self.values(spans, empty_is_null) {
            cell.clear();
            boxed::encode_bytes(value.unwrap_or_default(), &mut cell);
            cells.append_option(value.and(Some(&cell)));
        }
        cells.finish()
    }

    fn values(&self, spans: &[Span], empty_is_null: bool) -> impl Iterator<Item = Option<&[u8]>> {
        spans.iter().map(move |span| is_valid(*span, empty_is_null).then(|| self.get(*span)))
    }

    /// For chararrays, the caller has checked that the values are UTF-8.
    fn views<T: ByteViewType>(&self, spans: &[Span], empty_is_null: bool) -> GenericByteViewArray<T> {
        let bytes = self.bytes();
        let (mut any_empty, mut any_long) = (false, false);
        let mut views = Vec::with_capacity(spans.len());
        for (slot, span) in views.spare_capacity_mut().iter_mut().zip(spans) {
            let (start, length) = (span.start as usize, span.len());
            let value = &bytes[start..start + length + 16];
            slot.write(view(u128::from_le_bytes(super::load(value, 0)), length, 0, start));
            (any_empty, any_long) = (any_empty | (length == 0), any_long | (length > INLINE));
        }
        // SAFETY: the loop wrote a view for each span. Pushing them would take a third longer.
        unsafe { views.set_len(spans.len()) };
        let valid = || BooleanBuffer::collect_bool(spans.len(), |row| is_valid(spans[row], empty_is_null));
        let nulls = any_empty.then(|| NullBuffer::new(valid())).filter(|nulls| nulls.null_count() > 0);
        let buffers = if any_long { vec![self.buffer.clone()] } else { Vec::new() };
        // SAFETY: each view has its value's length and first bytes, zeros after a short value, and the
        // place of a long one in buffer 0, which slicing checked. Checking again costs more than building.
        unsafe { GenericByteViewArray::new_unchecked(views.into(), buffers, nulls) }
    }
}

#[inline(always)]
fn is_valid(span: Span, empty_is_null: bool) -> bool {
    (span != Span::NULL) & !(empty_is_null & span.is_empty())
}

/// Gathers values into a [`Text`] of their own.
pub struct BlockBuilder {
    /// Bytes appended here belong to the value that [`Self::end_value`] ends.
    pub bytes: Vec<u8>,
    spans: Vec<Span>,
    start: usize,
}

impl BlockBuilder {
    pub fn with_capacity(values: usize) -> Self {
        let mut bytes = Vec::with_capacity(2 * PAD + 16 * values);
        bytes.resize(PAD, 0);
        Self { bytes, spans: Vec::with_capacity(values), start: PAD }
    }

    #[inline]
    pub fn end_value(&mut self) {
        self.spans.push(Span::new(self.start, self.bytes.len()));
        // Keeps two broken halves of a character from passing for UTF-8 together.
        self.bytes.push(b'\n');
        self.start = self.bytes.len();
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.bytes.truncate(self.start);
        self.spans.push(Span::NULL);
    }

    pub fn push_all(&mut self, cells: &BinaryViewArray) {
        let views = crate::column::print::Views::of(cells);
        for row in 0..cells.len() {
            if cells.is_null(row) {
                self.push_null();
            } else {
                views.append(row, &mut self.bytes);
                self.end_value();
            }
        }
    }

    pub fn finish(mut self) -> (Text, Vec<Span>) {
        let end = self.bytes.len();
        self.bytes.resize(end + PAD, 0);
        (Text::new(self.bytes, PAD..end), self.spans)
    }
}

/// Bytes that are not UTF-8 were needed as a chararray.
#[derive(Debug)]
pub struct NotUtf8 {
    pub row: usize,
    sample: Vec<u8>,
}

impl NotUtf8 {
    pub fn new(row: usize, bytes: &[u8]) -> Self {
        Self { row, sample: bytes.iter().take(60).copied().collect() }
    }
}

impl fmt::Display for NotUtf8 {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "`{}` is not UTF-8 text; name the file's encoding, as in `SET snout.encoding 'windows-1252';`, \
             or set it to 'lossy' to replace such bytes",
            self.sample.escape_ascii()
        )
    }
}

impl std::error::Error for NotUtf8 {}
