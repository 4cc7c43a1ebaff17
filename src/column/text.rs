//! Building columns of text or bytes, as views into an existing column wherever the bytes lie there already.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::GenericByteViewArray;
use arrow_array::types::{BinaryViewType, ByteViewType, StringViewType};
use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBuffer};

use super::Column;

pub type TextBuilder = ViewBuilder<StringViewType>;
pub type BytesBuilder = ViewBuilder<BinaryViewType>;

/// A view holds this many bytes itself.
const INLINE: usize = 12;

/// Marks the length of a written value, whose view is made at the end: reading bytes back right after they
/// were written stalls the processor.
const PENDING: u128 = 1 << 31;

pub struct ViewBuilder<T> {
    views: Vec<u128>,
    null_rows: Vec<u32>,
    shared: Vec<Buffer>,
    written: Vec<u8>,
    has_pending: bool,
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
        Self { views: Vec::with_capacity(capacity), null_rows, shared, written, has_pending: false, kind: PhantomData }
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
    #[inline(always)]
    pub fn push_part(&mut self, home: Home<'_>, value: &T::Native) {
        let bytes: &[u8] = value.as_ref();
        let offset = bytes.as_ptr().addr().wrapping_sub(home.bytes.as_ptr().addr());
        let rest = home.bytes.get(offset..).unwrap_or_default();
        let is_shared = self.shared.get(home.index as usize).is_some_and(|own| own.as_ptr() == home.bytes.as_ptr());
        match rest.first_chunk() {
            Some(start) if (bytes.len() <= INLINE) | ((bytes.len() <= rest.len()) & is_shared) => {
                self.views.push(view(u128::from_le_bytes(*start), bytes.len(), home.index, offset));
            }
            _ => self.push_elsewhere(value),
        }
    }

    #[cold]
    fn push_elsewhere(&mut self, value: &T::Native) {
        self.push(value);
    }

    /// Adds the value that `print` appends.
    #[inline(always)]
    pub fn write<R>(&mut self, print: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let offset = self.written.len();
        let result = print(&mut self.written);
        self.has_pending = true;
        self.views.push((self.written.len() - offset) as u128 | PENDING | (offset as u128) << 96);
        result
    }

    /// All that has been written, end to end, for a change that keeps each value's length.
    pub fn written_mut(&mut self) -> &mut [u8] {
        &mut self.written
    }

    pub fn finish(self) -> Result<Column> {
        Ok(Arc::new(self.finish_array()?))
    }

    pub fn finish_array(mut self) -> Result<GenericByteViewArray<T>> {
        if self.has_pending {
            self.settle_views()?;
        }
        let nulls = nulls_at(&self.null_rows, self.views.len());
        if !self.written.is_empty() {
            self.shared.push(Buffer::from_vec(self.written));
        }
        // SAFETY: each view was made from a `T::Native` that lies in the buffer it names, or from written bytes,
        // which were checked in one pass. Arrow's check of every view costs more than most kernels.
        Ok(unsafe { GenericByteViewArray::new_unchecked(self.views.into(), self.shared, nulls) })
    }

    fn settle_views(&mut self) -> Result<()> {
        ensure!(i32::try_from(self.written.len()).is_ok(), "the text of one batch is longer than 2 GB");
        self.written.extend([0; 16]);
        let (mut is_torn, buffer) = (false, self.shared.len() as u32);
        for slot in self.views.iter_mut().filter(|slot| **slot & PENDING != 0) {
            let (length, offset) = ((*slot ^ PENDING) as u32 as usize, (*slot >> 96) as usize);
            let start = self.written[offset..].first_chunk().copied().unwrap_or_default();
            // A value must not start in the middle of a character.
            is_torn |= start[0] & 0xC0 == 0x80;
            *slot = view(u128::from_le_bytes(start), length, buffer, offset);
        }
        let is_text = || !is_torn && simdutf8::basic::from_utf8(&self.written).is_ok();
        ensure!(!T::IS_UTF8 || is_text(), "found bytes that are not UTF-8 where a chararray is needed");
        Ok(())
    }
}

/// Nulls in just those rows. Listing the few is quicker than a bit for each row.
pub fn nulls_at(rows: &[u32], count: usize) -> Option<NullBuffer> {
    (!rows.is_empty()).then(|| {
        let mut valid = BooleanBufferBuilder::new(count);
        valid.append_n(count, true);
        rows.iter().for_each(|row| valid.set_bit(*row as usize, false));
        NullBuffer::new(valid.finish())
    })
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
