//! From the types and arrays that the libraries give to Pig's.

use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, TimestampMillisecondType};
use arrow_array::{Array, ArrayRef, ListArray, UInt32Array};
use arrow_avro::schema::AVRO_NAME_METADATA_KEY;
use arrow_schema::{DataType, Field as FileField, FieldRef, Fields, TimeUnit};

use super::export::PIG_TYPE;
use crate::column::cast::{Failures, cast};
use crate::column::{Column, Lists, data_type, lists, nullable_tuples, nulls, offsets_from_lengths, take, tuples};
use crate::runtime::Context;
use crate::storage::formats::names;
use crate::types::{DateTime, Field, Schema, Type, boxed};

pub fn schema(fields: &Fields) -> Schema {
    script_names(fields).into_iter().zip(fields).map(|(name, field)| Field::named(name, type_of(field))).collect()
}

/// The column that a script knows by that name, or else by that name in another case, as Hive leaves it.
pub fn named(fields: &Fields, name: &str) -> Option<usize> {
    fields.iter().position(|field| field.name() == name).or_else(|| {
        let names = script_names(fields);
        let exact = names.iter().position(|own| own == name);
        exact.or_else(|| names.iter().position(|own| own.eq_ignore_ascii_case(name)))
    })
}

/// The columns' names, with those that a script could not write replaced.
fn script_names(fields: &Fields) -> Vec<String> {
    let mut taken = fields.iter().map(|field| field.name().clone()).collect();
    let name = |(position, field): (usize, &FieldRef)| match field.name() {
        own if own.split("::").all(|part| names::usable(part, position) == part) => own.clone(),
        own => names::unique(names::usable(own, position), &mut taken),
    };
    fields.iter().enumerate().map(name).collect()
}

pub fn type_of(field: &FileField) -> Type {
    use DataType::*;
    match (field.data_type(), field.metadata().get(PIG_TYPE).map(String::as_str)) {
        (UInt64, _) | (_, Some("biginteger")) => Type::BigInteger,
        (Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..), _) | (_, Some("bigdecimal")) => {
            Type::BigDecimal
        }
        (Boolean, _) => Type::Boolean,
        (Int8 | Int16 | Int32 | UInt8 | UInt16, _) => Type::Int,
        (Int64 | UInt32, _) => Type::Long,
        (Float16 | Float32, _) => Type::Float,
        (Float64, _) => Type::Double,
        (Date32 | Date64 | Timestamp(..), _) => Type::DateTime,
        (Null | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) | Union(..), _) => Type::Bytearray,
        (Dictionary(_, values), _) => type_of(&FileField::new("", values.as_ref().clone(), true)),
        (Struct(members), _) => Type::Tuple(Some(schema(members))),
        (Map(entry, _), _) => Type::map(type_of(entry).member(1).clone()),
        (List(item) | LargeList(item) | FixedSizeList(item, _), _) => match type_of(item) {
            ty @ Type::Tuple(_) => {
                Type::Bag(Arc::new(Field { name: item.metadata().get(AVRO_NAME_METADATA_KEY).cloned(), ty }))
            }
            other => Type::bag(Some(vec![Field::unnamed(other)].into())),
        },
        _ => Type::Chararray,
    }
}

/// The array as a column of `ty`. The members of tuples are matched by name, if any name matches.
pub fn column(
    array: &ArrayRef,
    field: &FileField,
    ty: &Type,
    context: &Context,
    failures: &mut Failures,
) -> Result<Column> {
    match (array.data_type(), ty) {
        (DataType::Null, _) => Ok(nulls(ty, array.len())),
        (DataType::Struct(fields), Type::Tuple(Some(schema))) => {
            let by_name = schema.iter().map(|member| named(fields, member.name.as_ref()?)).collect::<Vec<_>>();
            let has_names = by_name.iter().any(Option::is_some);
            let members = schema.iter().enumerate().map(|(position, member)| {
                let index = if has_names { by_name[position] } else { (position < fields.len()).then_some(position) };
                let Some(index) = index else { return Ok(nulls(&member.ty, array.len())) };
                column(array.as_struct().column(index), &fields[index], &member.ty, context, failures)
            });
            let tuples = tuples(members.collect::<Result<_>>()?, array.len())?;
            // Taking with null places makes the members null too, as our layout asks.
            let places = |nulls| UInt32Array::new((0..array.len() as u32).collect(), Some(nulls));
            array.nulls().cloned().map_or(Ok(tuples.clone()), |nulls| take(&tuples, &places(nulls)))
        }
        (DataType::Map(entry, _), Type::Map(_)) => {
            let map = array.as_map();
            let list = ListArray::try_new(
                entry.clone(),
                map.offsets().clone(),
                Arc::new(map.entries().clone()),
                map.nulls().cloned(),
            )?;
            items(&(Arc::new(list) as ArrayRef), entry, &ty.element(), context, failures)
        }
        (DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _), Type::Bag(tuple)) => {
            items(&arrow_cast::cast(array, &DataType::List(item.clone()))?, item, &tuple.ty, context, failures)
        }
        _ => {
            let own = type_of(field);
            let natural = match own.is_complex() {
                true => column(array, field, &own, context, failures)?,
                false => simple(array, &own, context, failures)?,
            };
            cast(&natural, &own, ty, context, failures)
        }
    }
}

/// Lists, with their items as tuples.
fn items(
    list: &ArrayRef,
    item: &FileField,
    tuple: &Type,
    context: &Context,
    failures: &mut Failures,
) -> Result<Column> {
    let mut parts = Lists::of(list);
    let is_null = |row| parts.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
    if parts.ranges().enumerate().any(|(row, range)| is_null(row) && !range.is_empty()) {
        let kept = || parts.ranges().enumerate().map(|(row, range)| if is_null(row) { 0..0 } else { range });
        let places = UInt32Array::from_iter_values(kept().flatten().map(|place| place as u32));
        let offsets = offsets_from_lengths(kept().map(|range| range.len()))?;
        parts = Lists { offsets, items: arrow_select::take::take(&parts.items, &places, None)?, nulls: parts.nulls };
    }
    let count = parts.items.len();
    let items = match (item.data_type(), tuple.schema().map(|schema| &schema[..])) {
        (DataType::Struct(_), _) => column(&parts.items, item, tuple, context, failures)?,
        (_, Some([only])) => tuples(vec![column(&parts.items, item, &only.ty, context, failures)?], count)?,
        _ => {
            let own = Type::tuple_of([type_of(item)]);
            let single = tuples(vec![column(&parts.items, item, own.member(0), context, failures)?], count)?;
            cast(&single, &own, tuple, context, failures)?
        }
    };
    // A bag holds no null tuple, so one of nulls stands in.
    let items = match items.as_struct_opt() {
        Some(closed) => nullable_tuples(closed.columns().to_vec(), count, None)?,
        None => Lists { nulls: None, ..Lists::of(&items) }.with_items(Lists::of(&items).items)?,
    };
    lists(parts.offsets, items, parts.nulls)
}

fn simple(array: &ArrayRef, ty: &Type, context: &Context, failures: &mut Failures) -> Result<Column> {
    match (ty, array.data_type()) {
        (_, DataType::Dictionary(_, values)) => simple(&arrow_cast::cast(array, values)?, ty, context, failures),
        (_, DataType::Union(..)) => union(array, context, failures),
        (Type::BigInteger | Type::BigDecimal, _) => {
            cast(&arrow_cast::cast(array, &DataType::Utf8View)?, &Type::Chararray, ty, context, failures)
        }
        (Type::DateTime, own) => {
            let zone = if let DataType::Timestamp(_, zone) = own { zone.clone() } else { None };
            let is_instant = zone.is_some();
            let times = arrow_cast::cast(array, &DataType::Timestamp(TimeUnit::Millisecond, zone))?;
            let make = if is_instant { DateTime::checked } else { DateTime::from_local_lenient };
            let packed = times.as_primitive::<TimestampMillisecondType>().unary_opt::<_, Int64Type>(|millis| {
                DateTime::checked(millis, context.zone).and_then(|_| make(millis, context.zone)).map(DateTime::packed)
            });
            (array.null_count()..packed.null_count()).for_each(|_| failures.record(0));
            Ok(Arc::new(packed))
        }
        (Type::Bytearray, DataType::FixedSizeBinary(_)) => {
            simple(&arrow_cast::cast(array, &DataType::Binary)?, ty, context, failures)
        }
        (Type::Bytearray, _) => Ok(escaped(arrow_cast::cast(array, &DataType::BinaryView)?)),
        (Type::Chararray, own) if !arrow_cast::can_cast_types(own, &DataType::Utf8View) => {
            bail!("it has a column of type {own}")
        }
        _ => Ok(arrow_cast::cast(array, &data_type(ty))?),
    }
}

/// Bytes that look like a boxed value are boxed themselves.
fn escaped(bytes: Column) -> Column {
    if !bytes.as_binary_view().iter().flatten().any(boxed::is_boxed) {
        return bytes;
    }
    let (mut cells, mut cell) = (BinaryViewBuilder::with_capacity(bytes.len()), Vec::new());
    for value in bytes.as_binary_view() {
        cell.clear();
        boxed::encode_bytes(value.unwrap_or_default(), &mut cell);
        cells.append_option(value.and(Some(&cell)));
    }
    Arc::new(cells.finish())
}

/// Each value keeps its type inside a bytearray.
fn union(array: &ArrayRef, context: &Context, failures: &mut Failures) -> Result<Column> {
    let (union, mut ids, mut branches) = (array.as_union(), Vec::new(), Vec::new());
    for (id, field) in union.fields().iter() {
        ids.push(id);
        branches.push(column(union.child(id), field, &Type::Bytearray, context, failures)?);
    }
    let branch = |row| ids.iter().position(|id| *id == union.type_id(row)).unwrap_or(0);
    let places: Vec<(usize, usize)> = (0..union.len()).map(|row| (branch(row), union.value_offset(row))).collect();
    Ok(arrow_select::interleave::interleave(&branches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places)?)
}
