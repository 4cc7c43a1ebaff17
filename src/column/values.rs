//! Between columns and single values.

use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BooleanArray, Float32Array, Float64Array, Int32Array, Int64Array, StringViewArray};
use arrow_buffer::NullBuffer;

use super::{Column, is_unused, lists, nullable_tuples, offsets_from_lengths, take};
use crate::types::{DateTime, Type, Value, boxed};

pub fn value_at(column: &Column, ty: &Type, row: usize) -> Value {
    if column.is_null(row) || is_unused(column) {
        return Value::Null;
    }
    let items = |ty: &Type| {
        let list = column.as_list::<i32>();
        let ends = list.value_offsets();
        (ends[row]..ends[row + 1]).map(|item| value_at(list.values(), ty, item as usize)).collect::<Vec<_>>()
    };
    match ty {
        Type::Boolean => Value::Boolean(column.as_boolean().value(row)),
        Type::Int => Value::Int(column.as_primitive::<Int32Type>().value(row)),
        Type::Long => Value::Long(column.as_primitive::<Int64Type>().value(row)),
        Type::Float => Value::Float(column.as_primitive::<Float32Type>().value(row)),
        Type::Double => Value::Double(column.as_primitive::<Float64Type>().value(row)),
        Type::DateTime => Value::DateTime(DateTime::from_packed(column.as_primitive::<Int64Type>().value(row))),
        Type::Chararray => Value::Chararray(column.as_string_view().value(row).into()),
        Type::Bytearray | Type::BigInteger | Type::BigDecimal => boxed::decode(column.as_binary_view().value(row)),
        Type::Tuple(_) => Value::Tuple(match column.as_struct_opt() {
            Some(closed) => {
                closed.columns().iter().enumerate().map(|(i, member)| value_at(member, ty.member(i), row)).collect()
            }
            None => items(&Type::Bytearray),
        }),
        Type::Bag(tuple) => Value::Bag(items(&tuple.ty)),
        Type::Map(_) => Value::Map(items(&ty.element()).into_iter().filter_map(entry).collect()),
    }
}

fn entry(pair: Value) -> Option<(String, Value)> {
    let Value::Tuple(pair) = pair else { return None };
    match <[Value; 2]>::try_from(pair) {
        Ok([Value::Chararray(key), value]) => Some((key, value)),
        _ => None,
    }
}

pub fn to_values(column: &Column, ty: &Type) -> Vec<Value> {
    (0..column.len()).map(|row| value_at(column, ty, row)).collect()
}

/// One value, `rows` times.
pub fn repeat(value: &Value, ty: &Type, rows: usize) -> Result<Column> {
    take(&from_values(ty, [value])?, &vec![0; rows].into())
}

/// A column of values that have the type already: see [`super::cast::cast_value`] for those that may not.
/// A bytearray column takes any value, and tuples are padded or cut to their schema.
pub fn from_values<'a>(ty: &Type, values: impl IntoIterator<Item = &'a Value>) -> Result<Column> {
    build(ty, &values.into_iter().collect::<Vec<_>>())
}

fn build(ty: &Type, values: &[&Value]) -> Result<Column> {
    macro_rules! simple {
        ($array:ty, $variant:ident, $convert:expr) => {{
            let cells = values.iter().map(|value| match value {
                Value::$variant(inner) => Ok(Some($convert(inner))),
                Value::Null => Ok(None),
                other => mismatch(other, ty),
            });
            Arc::new(cells.collect::<Result<$array>>()?)
        }};
    }
    let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
    Ok(match ty {
        Type::Boolean => simple!(BooleanArray, Boolean, bool::clone),
        Type::Int => simple!(Int32Array, Int, i32::clone),
        Type::Long => simple!(Int64Array, Long, i64::clone),
        Type::Float => simple!(Float32Array, Float, f32::clone),
        Type::Double => simple!(Float64Array, Double, f64::clone),
        Type::DateTime => simple!(Int64Array, DateTime, |time: &DateTime| time.packed()),
        Type::Chararray => simple!(StringViewArray, Chararray, String::as_str),
        Type::Bytearray | Type::BigInteger | Type::BigDecimal => boxed_cells(values),
        Type::Tuple(Some(schema)) => {
            let rows = items_of(values, ty)?;
            let members = schema.iter().enumerate().map(|(index, field)| {
                from_values(&field.ty, rows.iter().map(|row| row.get(index).unwrap_or(&Value::Null)))
            });
            nullable_tuples(members.collect::<Result<_>>()?, values.len(), nulls())?
        }
        Type::Tuple(None) | Type::Bag(_) => {
            let rows = items_of(values, ty)?;
            let item_type = if let Type::Bag(tuple) = ty { &tuple.ty } else { &Type::Bytearray };
            let items = from_values(item_type, rows.iter().copied().flatten())?;
            lists(offsets_from_lengths(rows.iter().map(|row| row.len()))?, items, nulls())?
        }
        Type::Map(value_type) => {
            let maps = values.iter().map(|value| match value {
                Value::Map(entries) => Ok(entries.as_slice()),
                Value::Null => Ok([].as_slice()),
                other => mismatch(other, ty),
            });
            let maps = maps.collect::<Result<Vec<_>>>()?;
            let entries = || maps.iter().copied().flatten();
            let keys = StringViewArray::from_iter_values(entries().map(|(key, _)| key));
            let count = keys.len();
            let members = vec![Arc::new(keys) as Column, from_values(value_type, entries().map(|(_, value)| value))?];
            lists(offsets_from_lengths(maps.iter().map(|map| map.len()))?, super::tuples(members, count)?, nulls())?
        }
    })
}

fn boxed_cells(values: &[&Value]) -> Column {
    let mut cells = BinaryViewBuilder::with_capacity(values.len());
    let mut cell = Vec::new();
    for value in values {
        cell.clear();
        boxed::encode(value, &mut cell);
        cells.append_option((!value.is_null()).then_some(&cell));
    }
    Arc::new(cells.finish())
}

fn items_of<'a>(values: &[&'a Value], ty: &Type) -> Result<Vec<&'a [Value]>> {
    let items = |value: &&'a Value| match (value, ty) {
        (Value::Tuple(items), Type::Tuple(_)) | (Value::Bag(items), Type::Bag(_)) => Ok(items.as_slice()),
        (Value::Null, _) => Ok([].as_slice()),
        (other, _) => mismatch(other, ty),
    };
    values.iter().map(items).collect()
}

fn mismatch<T>(value: &Value, ty: &Type) -> Result<T> {
    bail!("found a value of type {} where {} was declared", value.outer_type().keyword(), ty.keyword())
}
