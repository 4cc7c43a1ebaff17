//! Building columns of text or bytes, as views into an existing column wherever the bytes lie there already.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::GenericByteViewArray;
use arrow_array::builder::make_view;
use arrow_array::types::{BinaryViewType, ByteViewType, StringViewType};
use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBuffer};

use super::Column;

pub type TextBuilder = ViewBuilder<StringViewType>;
pub type BytesBuilder = ViewBuilder<BinaryViewType>;

/// A view holds this many bytes itself.
const INLINE: usize = 12;

pub struct ViewBuilder<T> {
    views: Vec<u128>,
    null_rows: Vec<u32>,
    shared: Vec<Buffer>,
    written: Vec<u8>,
    /// Some written value starts in the middle of a UTF-8 character.
    is_torn: bool,
    kind: PhantomData<T>,
}

/// The memory that one value of the builder's source column lies in.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    bytes: &'a [u8],
    index: u32,
}

impl<'a> Home<'a> {
    #[inline]
    pub fn of<T: ByteViewType>(source: &'a GenericByteViewArray<T>, row: usize) -> Self {
        let view = source.views()[row];
        let index = (view >> 64) as u32;
        match source.data_buffers().get(index as usize) {
            Some(buffer) if view as u32 as usize > INLINE => Self { bytes: buffer, index },
            _ => Self { bytes: source.views().inner(), index: u32::MAX },
        }
    }
}

impl<T: ByteViewType> ViewBuilder<T> {
    pub fn new(capacity: usize) -> Self {
        let (null_rows, shared, written) = Default::default();
        Self { views: Vec::with_capacity(capacity), null_rows, shared, written, is_torn: false, kind: PhantomData }
    }

    /// A builder whose values may be parts of the source's.
    pub fn over<S: ByteViewType>(source: &GenericByteViewArray<S>) -> Self {
        Self { shared: source.data_buffers().to_vec(), ..Self::new(source.views().len()) }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.views.len()
    }

    /// Keeps the first `count` values.
    pub fn truncate(&mut self, count: usize) {
        self.views.truncate(count);
        while self.null_rows.pop_if(|row| *row as usize >= count).is_some() {}
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.null_rows.push(self.views.len() as u32);
        self.views.push(0);
    }

    #[inline]
    pub fn push(&mut self, value: &T::Native) {
        self.write(|out| out.extend_from_slice(value.as_ref()));
    }

    /// Adds the value without copying it if it lies in `home`.
    #[inline]
    pub fn push_part(&mut self, home: Home<'_>, value: &T::Native) {
        let bytes: &[u8] = value.as_ref();
        let offset = bytes.as_ptr().addr().wrapping_sub(home.bytes.as_ptr().addr());
        let rest = home.bytes.get(offset..).unwrap_or_default();
        let is_shared = || self.shared.get(home.index as usize).is_some_and(|own| own.as_ptr() == home.bytes.as_ptr());
        match rest.first_chunk() {
            Some(start) if bytes.len() <= INLINE || (bytes.len() <= rest.len() && is_shared()) => {
                self.views.push(view(u128::from_le_bytes(*start), bytes.len(), home.index, offset));
            }
            _ => self.push(value),
        }
    }

    /// Adds the value that `print` appends.
    #[inline]
    pub fn write<R>(&mut self, print: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let offset = self.written.len();
        let result = print(&mut self.written);
        let value = &self.written[offset..];
        self.is_torn |= value.first().is_some_and(|first| first & 0xC0 == 0x80);
        self.views.push(make_view(value, self.shared.len() as u32, offset as u32));
        result
    }

    pub fn finish(self) -> Result<Column> {
        Ok(Arc::new(self.finish_array()?))
    }

    pub fn finish_array(mut self) -> Result<GenericByteViewArray<T>> {
        ensure!(u32::try_from(self.written.len()).is_ok(), "the text of one batch is longer than 4 GB");
        let is_text = || !self.is_torn && simdutf8::basic::from_utf8(&self.written).is_ok();
        ensure!(!T::IS_UTF8 || is_text(), "found bytes that are not UTF-8 where a chararray is needed");
        let nulls = (!self.null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(self.views.len());
            valid.append_n(self.views.len(), true);
            self.null_rows.iter().for_each(|row| valid.set_bit(*row as usize, false));
            NullBuffer::new(valid.finish())
        });
        if !self.written.is_empty() {
            self.shared.push(Buffer::from_vec(self.written));
        }
        // SAFETY: each view was made from a `T::Native` that lies in the buffer it names, or from written bytes,
        // which were checked above in one pass. Arrow's check of every view costs more than most kernels.
        Ok(unsafe { GenericByteViewArray::new_unchecked(self.views.into(), self.shared, nulls) })
    }
}

/// The view of a value, given the 16 bytes from its start. It has no branch, since lengths are hard to predict.
#[inline]
pub(super) fn view(start: u128, length: usize, buffer: u32, offset: usize) -> u128 {
    const MASKS: [u128; INLINE + 2] = {
        let mut masks = [u32::MAX as u128; INLINE + 2];
        let mut length = 0;
        while length <= INLINE {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let place = std::hint::select_unpredictable(length > INLINE, u64::from(buffer) | (offset as u64) << 32, 0);
    length as u128 | (start & MASKS[length.min(INLINE + 1)]) << 32 | u128::from(place) << 64
}

#[cfg(test)]
mod tests {
    use arrow_array::{Array, StringViewArray};

    use super::*;

    #[test]
    fn parts_equal_copies() {
        let source = StringViewArray::from_iter_values(["short", "a value that is too long to lie in its view", "x"]);
        let (mut built, mut expected) = (TextBuilder::over(&source), Vec::new());
        for (row, text) in source.iter().flatten().enumerate() {
            for part in (0..=text.len()).flat_map(|cut| [&text[cut..], &text[..cut], "text from somewhere else"]) {
                built.push_part(Home::of(&source, row), part);
                built.push_null();
                expected.extend([Some(part), None]);
            }
        }
        let built = built.finish_array().unwrap();
        built.to_data().validate_full().unwrap();
        assert_eq!(built.iter().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn written_text_must_be_utf8() {
        let mut torn = TextBuilder::new(2);
        "é".bytes().for_each(|byte| torn.write(|out| out.push(byte)));
        assert!(torn.finish().is_err());
    }
}
