//! Building and taking apart tuples, lists and text.

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryViewArray, ListArray, NullArray, StructArray, UInt32Array, new_null_array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, Fields};

use super::{Column, take};
use crate::types::Type;

pub fn data_type(ty: &Type) -> DataType {
    match ty {
        Type::Boolean => DataType::Boolean,
        Type::Int => DataType::Int32,
        Type::Long | Type::DateTime => DataType::Int64,
        Type::Float => DataType::Float32,
        Type::Double => DataType::Float64,
        Type::Chararray => DataType::Utf8View,
        Type::Bytearray | Type::BigInteger | Type::BigDecimal => DataType::BinaryView,
        Type::Tuple(Some(schema)) => DataType::Struct(schema.iter().map(|field| slot(data_type(&field.ty))).collect()),
        Type::Tuple(None) => DataType::List(slot(DataType::BinaryView)),
        Type::Bag(_) | Type::Map(_) => DataType::List(slot(data_type(&ty.element()))),
    }
}

/// Arrow's fields all go without a name, so that types of one shape have one layout.
fn slot(data_type: DataType) -> FieldRef {
    Arc::new(Field::new("", data_type, true))
}

pub fn nulls(ty: &Type, rows: usize) -> Column {
    new_null_array(&data_type(ty), rows)
}

/// Stands for a member that nothing reads.
pub fn unused(rows: usize) -> Column {
    Arc::new(NullArray::new(rows))
}

pub fn is_unused(column: &Column) -> bool {
    column.data_type().is_null()
}

/// Tuples with a schema, none of them null. A batch of rows is made so.
pub fn tuples(members: Vec<Column>, rows: usize) -> Result<Column> {
    nullable_tuples(members, rows, None)
}

/// Tuples with a schema. The members must already be null wherever `nulls` says so.
pub fn nullable_tuples(members: Vec<Column>, rows: usize, nulls: Option<NullBuffer>) -> Result<Column> {
    let fields: Fields = members.iter().map(|member| slot(member.data_type().clone())).collect();
    Ok(Arc::new(StructArray::try_new_with_length(fields, members, nulls, rows)?))
}

/// Bags, maps or open tuples: list `i` holds `items[offsets[i]..offsets[i + 1]]`.
pub fn lists(offsets: OffsetBuffer<i32>, items: Column, nulls: Option<NullBuffer>) -> Result<Column> {
    Ok(Arc::new(ListArray::try_new(slot(items.data_type().clone()), offsets, items, nulls)?))
}

/// A column of bags, maps or open tuples, taken apart. The offsets start at 0 and end at `items.len()`.
#[derive(Clone)]
pub struct Lists {
    pub offsets: OffsetBuffer<i32>,
    pub items: Column,
    pub nulls: Option<NullBuffer>,
}

impl Lists {
    pub fn of(column: &Column) -> Self {
        let list = column.as_list::<i32>();
        let (first, last) = (list.offsets()[0], list.offsets()[list.len()]);
        let offsets = match first {
            0 => list.offsets().clone(),
            _ => OffsetBuffer::new(list.offsets().iter().map(|offset| offset - first).collect()),
        };
        let whole = (last - first) as usize == list.values().len();
        let items =
            if whole { list.values().clone() } else { list.values().slice(first as usize, (last - first) as usize) };
        Self { offsets, items, nulls: list.nulls().cloned() }
    }

    /// Where each list's items lie.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + '_ {
        self.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// For each item, the list that holds it.
    pub fn owners(&self) -> Vec<u32> {
        let mut owners = Vec::with_capacity(self.items.len());
        for (owner, end) in self.offsets[1..].iter().enumerate() {
            owners.resize(*end as usize, owner as u32);
        }
        owners
    }

    /// The same lists around other items, one for one.
    pub fn with_items(&self, items: Column) -> Result<Column> {
        lists(self.offsets.clone(), items, self.nulls.clone())
    }
}

/// Offsets for lists of the given lengths.
pub fn offsets_from_lengths(lengths: impl IntoIterator<Item = usize>) -> Result<OffsetBuffer<i32>> {
    let mut total = 0;
    let ends = lengths.into_iter().map(|length| {
        total += length;
        total as i32
    });
    let offsets: Vec<i32> = std::iter::once(0).chain(ends).collect();
    ensure!(i32::try_from(total).is_ok(), "the bags of one batch hold over {} tuples", i32::MAX);
    Ok(OffsetBuffer::new(offsets.into()))
}

/// One member of every tuple. An open tuple that is too short gives null.
pub fn member(tuples: &Column, index: usize) -> Result<Column> {
    if let Some(closed) = tuples.as_struct_opt() {
        return Ok(closed.columns().get(index).cloned().unwrap_or_else(|| unused(tuples.len())));
    }
    let open = Lists::of(tuples);
    let places: UInt32Array = open.ranges().map(|mut range| range.nth(index).map(|place| place as u32)).collect();
    take(&open.items, &places)
}

/// The cells of a chararray, bytearray or big-number column.
pub fn cells(column: &Column) -> BinaryViewArray {
    match column.as_string_view_opt() {
        Some(text) => text.clone().to_binary_view(),
        None => column.as_binary_view().clone(),
    }
}
