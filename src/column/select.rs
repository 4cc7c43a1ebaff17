//! Picking, joining and copying rows. Arrow's own kernels do the leaves; these walk tuples and
//! lists, where a member may be unused and a tuple may have no members at all.

use std::hint::select_unpredictable;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::{BinaryViewType, ByteViewType, Decimal128Type, StringViewType};
use arrow_array::{Array, Decimal128Array, GenericByteViewArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, NullBufferBuilder};
use arrow_schema::DataType;

use super::{Column, Lists, lists, nullable_tuples, offsets_from_lengths, unused, vectorized};

/// The rows at `indices`. A null index gives a null.
pub fn take(column: &Column, indices: &UInt32Array) -> Result<Column> {
    match column.data_type() {
        DataType::Null => Ok(unused(indices.len())),
        DataType::Struct(_) => {
            let members = column.as_struct().columns().iter().map(|member| take(member, indices));
            nullable_tuples(members.collect::<Result<_>>()?, indices.len(), take_nulls(column, indices))
        }
        DataType::List(_) => {
            let list = column.as_list::<i32>();
            let ends = list.value_offsets();
            let range =
                |index: Option<u32>| index.map_or(0..0, |i| ends[i as usize] as u32..ends[i as usize + 1] as u32);
            let offsets = offsets_from_lengths(indices.iter().map(|index| range(index).len()))?;
            let mut places = Vec::with_capacity(offsets[indices.len()] as usize);
            indices.iter().for_each(|index| places.extend(range(index)));
            lists(offsets, take(list.values(), &places.into())?, take_nulls(column, indices))
        }
        _ if column.is_empty() => Ok(arrow_array::new_null_array(column.data_type(), indices.len())),
        DataType::Utf8View => take_views(column.as_string_view(), indices),
        DataType::BinaryView => take_views(column.as_binary_view(), indices),
        _ => Ok(arrow_select::take::take(column, indices, None)?),
    }
}

/// Arrow's `take` copies the list of text buffers, which is long for the big side of a join. This shares it.
fn take_views<T: ByteViewType>(text: &GenericByteViewArray<T>, indices: &UInt32Array) -> Result<Column> {
    let (views, buffers, nulls) = text.clone().into_parts();
    let as_numbers = Decimal128Array::new(views.into_inner().into(), nulls);
    let taken = arrow_select::take::take(&as_numbers, indices, None)?;
    let (_, views, nulls) = taken.as_primitive::<Decimal128Type>().clone().into_parts();
    // SAFETY: each view is one of `text`, over the same buffers, or all zeros, which is empty text.
    Ok(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into_inner().into(), buffers, nulls) }))
}

fn take_nulls(column: &Column, indices: &UInt32Array) -> Option<NullBuffer> {
    match column.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Some(indices.iter().map(|index| index.is_some_and(|i| nulls.is_valid(i as usize))).collect()),
        None => indices.nulls().cloned(),
    }
}

/// The places of the set bits.
pub fn set_indices(mask: &BooleanBuffer) -> UInt32Array {
    let (mut indices, mut count) = (vec![0; mask.count_set_bits()], 0);
    for (mut bits, first) in mask.bit_chunks().iter_padded().zip((0..).step_by(64)) {
        let own = &mut indices[count..][..bits.count_ones() as usize];
        count += own.len();
        for index in own {
            *index = first + bits.trailing_zeros();
            bits &= bits - 1;
        }
    }
    indices.into()
}

/// The rows whose bit is set.
pub fn filter(column: &Column, keep: &BooleanBuffer) -> Result<Column> {
    if keep.count_set_bits() == column.len() { Ok(column.clone()) } else { take(column, &set_indices(keep)) }
}

/// Columns of one layout, end to end. There must be at least one.
pub fn concat(columns: &[Column]) -> Result<Column> {
    let first = columns.first().context("there are no batches to join")?;
    let rows = columns.iter().map(|column| column.len()).sum();
    match first.data_type() {
        _ if columns.len() == 1 => Ok(first.clone()),
        DataType::Null => Ok(unused(rows)),
        DataType::Struct(fields) => {
            let member = |index| {
                concat(&columns.iter().map(|column| column.as_struct().column(index).clone()).collect::<Vec<_>>())
            };
            nullable_tuples((0..fields.len()).map(member).collect::<Result<_>>()?, rows, concat_nulls(columns, rows))
        }
        DataType::List(_) => {
            let parts: Vec<Lists> = columns.iter().map(Lists::of).collect();
            let offsets = offsets_from_lengths(parts.iter().flat_map(|part| part.offsets.lengths()))?;
            let items: Vec<Column> = parts.into_iter().map(|part| part.items).collect();
            lists(offsets, concat(&items)?, concat_nulls(columns, rows))
        }
        DataType::Utf8View => Ok(concat_views::<StringViewType>(columns, rows)),
        DataType::BinaryView => Ok(concat_views::<BinaryViewType>(columns, rows)),
        _ => Ok(arrow_select::concat::concat(&columns.iter().map(AsRef::as_ref).collect::<Vec<_>>())?),
    }
}

/// Unlike Arrow's, it does not branch on each row's length.
fn concat_views<T: ByteViewType>(columns: &[Column], rows: usize) -> Column {
    let (mut views, mut buffers) = (Vec::with_capacity(rows), Vec::new());
    for text in columns.iter().map(|column| column.as_byte_view::<T>()) {
        let shift = (buffers.len() as u128) << 64;
        views.extend(text.views().iter().map(|view| view + select_unpredictable(*view as u32 > 12, shift, 0)));
        buffers.extend_from_slice(text.data_buffers());
    }
    // SAFETY: each view names the buffer that it did, at that buffer's new place.
    Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, concat_nulls(columns, rows)) })
}

fn concat_nulls(columns: &[Column], rows: usize) -> Option<NullBuffer> {
    let mut nulls = NullBufferBuilder::new(rows);
    for column in columns {
        match column.nulls() {
            Some(part) => nulls.append_buffer(part),
            None => nulls.append_n_non_nulls(column.len()),
        }
    }
    nulls.finish()
}

/// The same rows, with their text copied out of any larger buffer, such as a block of a file.
/// Whoever keeps rows for long calls this first.
pub fn compact(column: &Column) -> Result<Column> {
    match column.data_type() {
        DataType::Utf8View => Ok(compact_views(column.as_string_view())),
        DataType::BinaryView => Ok(compact_views(column.as_binary_view())),
        DataType::Struct(_) => {
            let members = column.as_struct().columns().iter().map(compact).collect::<Result<_>>()?;
            nullable_tuples(members, column.len(), column.nulls().cloned())
        }
        DataType::List(_) => {
            let lists = Lists::of(column);
            lists.with_items(compact(&lists.items)?)
        }
        _ => Ok(column.clone()),
    }
}

/// Arrow's `gc` does the same, but branches on each row's length, which is hard to predict.
fn compact_views<T: ByteViewType>(text: &GenericByteViewArray<T>) -> Column {
    const CHUNK: usize = 32;
    let outside = rows_outside(text.views());
    let total: usize = outside.iter().map(|row| text.views()[*row as usize] as u32 as usize).sum();
    if total > i32::MAX as usize {
        return Arc::new(text.gc());
    }
    let (mut views, mut bytes) = (text.views().to_vec(), Vec::with_capacity(total + CHUNK));
    for row in outside {
        let (view, start) = (views[row as usize], bytes.len());
        let length = view as u32 as usize;
        let rest = &text.data_buffers()[(view >> 64) as u32 as usize][(view >> 96) as usize..];
        match rest.first_chunk::<CHUNK>().filter(|_| length <= CHUNK) {
            Some(chunk) => bytes.extend_from_slice(chunk),
            None => bytes.extend_from_slice(&rest[..length]),
        }
        bytes.truncate(start + length);
        views[row as usize] = u128::from(view as u64) | (start as u128) << 96;
    }
    let buffers = Vec::from_iter((total > 0).then(|| Buffer::from_vec(bytes)));
    // SAFETY: each view has the bytes that it had, in itself or in the new buffer.
    Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, text.nulls().cloned()) })
}

/// The rows whose text is too long to lie in its view.
pub fn rows_outside(views: &[u128]) -> Vec<u32> {
    match vectorized(|| views.iter().fold(0, |longest, view| longest.max(*view as u32))) {
        0..=12 => Vec::new(),
        _ => rows_where(views.len(), |row| views[row] as u32 > 12),
    }
}

/// Lists rows without a branch, for tests whose outcome is hard to predict.
#[inline]
pub fn rows_where(rows: usize, test: impl Fn(usize) -> bool) -> Vec<u32> {
    let (mut listed, mut count) = (vec![0; rows], 0);
    for row in 0..rows {
        listed[count] = row as u32;
        count += usize::from(test(row));
    }
    listed.truncate(count);
    listed
}

/// About how many bytes the rows take, not counting what they share with other rows.
pub fn byte_size(column: &Column) -> usize {
    let views = |views: &[u128]| views.iter().map(|view| *view as u32 as usize * usize::from(*view as u32 > 12)).sum();
    let inner: usize = match column.data_type() {
        DataType::Utf8View => views(column.as_string_view().views()),
        DataType::BinaryView => views(column.as_binary_view().views()),
        DataType::Struct(_) => column.as_struct().columns().iter().map(byte_size).sum(),
        DataType::List(_) => byte_size(&Lists::of(column).items),
        DataType::LargeBinary => column.as_binary::<i64>().offsets().lengths().sum::<usize>() + 8 * column.len(),
        _ => 0,
    };
    let width = match column.data_type() {
        DataType::Utf8View | DataType::BinaryView => 16,
        DataType::List(_) => 4,
        other => other.primitive_width().unwrap_or(0),
    };
    inner + width * column.len()
}

/// Indices for [`take`] in which `null` stands for a null.
pub fn indices_with_nulls(mut indices: Vec<u32>, null: u32) -> UInt32Array {
    if !indices.contains(&null) {
        return indices.into();
    }
    let valid = BooleanBuffer::collect_bool(indices.len(), |place| indices[place] != null);
    indices.iter_mut().for_each(|index| *index = if *index == null { 0 } else { *index });
    UInt32Array::new(indices.into(), Some(valid.into()))
}
