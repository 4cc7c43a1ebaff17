//! Lists of parts of the first argument's text, which are not copied.

use anyhow::Result;
use arrow_array::Array;
use arrow_buffer::OffsetBuffer;

use super::call::Call;
use super::entry::Fitted;
use crate::column::text::{Home, TextBuilder, nulls_at};
use crate::column::{Column, Lists, lists, offsets_from_lengths, tuples};
use crate::types::Type;

pub(super) struct PartLists(Lists);

/// The list of one row.
pub(super) struct Parts<'a> {
    items: &'a mut TextBuilder,
    home: Home<'a>,
    first: usize,
}

impl Parts<'_> {
    #[inline(always)]
    pub fn push(&mut self, part: &str) {
        self.items.push_part(self.home, part);
    }

    #[inline(always)]
    pub fn push_option(&mut self, part: Option<&str>) {
        match part {
            Some(part) => self.push(part),
            None => self.items.push_null(),
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.items.count() - self.first
    }

    #[inline]
    pub fn truncate(&mut self, count: usize) {
        self.items.truncate(self.first + count);
    }
}

impl PartLists {
    /// `fill` answers false, having added nothing, to make the list null.
    #[inline]
    pub fn build(call: &Call<'_>, mut fill: impl FnMut(usize, &str, &mut Parts<'_>) -> Result<bool>) -> Result<Self> {
        let texts = call.texts(0);
        let (mut items, mut null_rows) = (TextBuilder::over(texts), Vec::new());
        let mut lengths = Vec::with_capacity(call.rows);
        for row in 0..call.rows {
            let mut parts = Parts { first: items.count(), items: &mut items, home: Home::of(texts, row) };
            if call.is_null(row) || !fill(row, texts.value(row), &mut parts)? {
                null_rows.push(row as u32);
            }
            lengths.push(parts.count());
        }
        let nulls = nulls_at(&null_rows, call.rows);
        Ok(Self(Lists { offsets: offsets_from_lengths(lengths)?, items: items.finish()?, nulls }))
    }

    /// A function that gives each list as a tuple without a schema.
    pub fn as_tuples(build: fn(&Call<'_>) -> Result<Self>) -> Fitted {
        let fitted = Fitted::new(Type::Tuple(None), move |call| {
            let Self(lists) = build(call)?;
            lists.with_items(call.cast(&lists.items, &Type::Chararray, &Type::Bytearray)?)
        });
        Fitted { pieces: Some(Box::new(move |call| build(call)?.into_bags())), ..fitted }
    }

    /// Bags of tuples with one chararray.
    pub fn into_bags(self) -> Result<Column> {
        self.0.with_items(tuples(vec![self.0.items.clone()], self.0.items.len())?)
    }

    /// Bags of tuples without a schema.
    pub fn into_open_bags(self, call: &Call<'_>) -> Result<Column> {
        let cells = call.cast(&self.0.items, &Type::Chararray, &Type::Bytearray)?;
        self.0.with_items(lists(OffsetBuffer::from_repeated_length(1, cells.len()), cells, None)?)
    }
}
