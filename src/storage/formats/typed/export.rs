//! From Pig's types and columns to those that the libraries write.

use std::sync::Arc;

use crate::storage::sample;
use anyhow::{Context as _, Result, bail, ensure};
use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, ListArray, MapArray, RecordBatch, StructArray, new_null_array};
use arrow_array::{DictionaryArray, Int32Array, StringArray};
use arrow_avro::schema::AVRO_ENUM_SYMBOLS_METADATA_KEY;
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field as FileField, Fields, SchemaRef, TimeUnit};

use super::import::type_of;
use super::reworded;
use crate::column::cast::{Failures, cast};
use crate::column::print::Printer;
use crate::column::{Column, Lists, Rows, data_type, member};
use crate::runtime::Context;
use crate::storage::formats::{column_names, plain_items};
use crate::types::{DateTime, Schema, Type};

/// Marks a column of text that holds big numbers, which have no fixed precision or scale.
pub const PIG_TYPE: &str = "pig.type";

/// The file's columns for a schema.
pub fn fields(schema: &Schema) -> Fields {
    column_names(schema).iter().zip(schema.iter()).map(|(name, member)| field(name, &member.ty)).collect()
}

fn field(name: &str, ty: &Type) -> FileField {
    let own = match ty {
        Type::BigInteger | Type::BigDecimal => {
            return field(name, &Type::Chararray).with_metadata([(PIG_TYPE.into(), ty.keyword().into())].into());
        }
        Type::DateTime => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
        Type::Tuple(Some(schema)) => DataType::Struct(fields(schema)),
        Type::Tuple(None) => DataType::List(field("element", &Type::Bytearray).into()),
        Type::Bag(tuple) => DataType::List(field("element", plain_items(ty).unwrap_or(&tuple.ty)).into()),
        Type::Map(values) => {
            let key = field("key", &Type::Chararray).with_nullable(false);
            return FileField::new_map(name, "key_value", key, field("value", values), false, true);
        }
        simple => data_type(simple),
    };
    FileField::new(name, own, true)
}

/// The rows, converted by position to the file's columns.
pub fn batch(rows: &Rows, row_type: &Type, schema: &SchemaRef, context: &Context) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new(schema.clone(), members(rows, row_type, schema.fields(), context).map_err(reworded)?)?)
}

fn members(tuples: &Column, ty: &Type, fields: &Fields, context: &Context) -> Result<Vec<ArrayRef>> {
    let width =
        ty.schema().map_or_else(|| Lists::of(tuples).offsets.lengths().max().unwrap_or(0), |schema| schema.len());
    ensure!(width <= fields.len(), "a row has {width} fields, and the file's schema only {}", fields.len());
    let convert = |(index, field): (usize, &Arc<FileField>)| {
        let array = array(&member(tuples, index)?, ty.member(index), field, context)?;
        let is_complete =
            field.is_nullable() || array.data_type().is_null() || array.null_count() == tuples.null_count();
        ensure!(is_complete, "it is null, which the file's schema does not allow");
        Ok(array)
    };
    let named = |(index, field): (usize, _)| {
        convert((index, field)).with_context(|| format!("cannot store `{}`", field.name()))
    };
    fields.iter().enumerate().map(named).collect()
}

fn array(column: &Column, ty: &Type, field: &FileField, context: &Context) -> Result<ArrayRef> {
    let (own, nulls) = (field.data_type(), column.nulls().cloned());
    Ok(match (own, ty) {
        _ if column.logical_null_count() == column.len() => new_null_array(own, column.len()),
        (DataType::Struct(fields), Type::Tuple(_)) => {
            let members = members(column, ty, fields, context)?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), members, nulls, column.len())?)
        }
        (DataType::Map(entry, is_sorted), Type::Map(_)) => {
            let lists = Lists::of(column);
            let entries = array(&lists.items, &ty.element(), entry, context)?.as_struct().clone();
            Arc::new(MapArray::try_new(entry.clone(), lists.offsets, entries, nulls, *is_sorted)?)
        }
        (DataType::List(item), Type::Bag(_) | Type::Tuple(None)) => {
            let lists = Lists::of(column);
            let items = match (ty, ty.schema().map(|schema| &schema[..])) {
                // A list of plain values is a bag of tuples with one member.
                (_, Some([only])) if !matches!(item.data_type(), DataType::Struct(_)) => {
                    array(&member(&lists.items, 0)?, &only.ty, item, context)?
                }
                (Type::Bag(tuple), _) => array(&lists.items, &tuple.ty, item, context)?,
                _ => array(&lists.items, &Type::Bytearray, item, context)?,
            };
            Arc::new(ListArray::try_new(item.clone(), lists.offsets, items, nulls)?)
        }
        (DataType::Dictionary(..), _) => {
            symbols(&cast(column, ty, &Type::Chararray, context, &mut Failures::default())?, field)?
        }
        (DataType::Union(..), _) => bail!("it is a union of several types, which cannot be written"),
        _ if *ty != Type::Bytearray && own.is_nested() => bail!("it is of type {ty}, and not {}", type_of(field)),
        _ => {
            let (wanted, mut failures) = (type_of(field), Failures::default());
            let converted = cast(column, ty, &wanted, context, &mut failures)?;
            ensure!(failures.count == 0, "a value is not of type {}", wanted.keyword());
            if wanted.is_complex() {
                array(&converted, &wanted, field, context)?
            } else {
                simple(&converted, &wanted, own, context)?
            }
        }
    })
}

fn simple(column: &Column, ty: &Type, own: &DataType, context: &Context) -> Result<ArrayRef> {
    let strictly =
        |array: &dyn Array, to| cast_with_options(array, to, &CastOptions { safe: false, ..Default::default() });
    Ok(match (ty, own) {
        (Type::DateTime, DataType::Timestamp(_, zone)) => {
            let millis = column.as_primitive::<Int64Type>().unary(|cell| DateTime::from_packed(cell).millis());
            let times: arrow_array::TimestampMillisecondArray = millis;
            strictly(&times.with_timezone_opt(zone.clone()), own)?
        }
        (Type::BigInteger | Type::BigDecimal, _) => {
            strictly(&cast(column, ty, &Type::Chararray, context, &mut Failures::default())?, own)?
        }
        (Type::Bytearray, DataType::FixedSizeBinary(_)) => {
            strictly(&simple(column, ty, &DataType::Binary, context)?, own)?
        }
        (Type::Bytearray, _) => strictly(&plain_bytes(column), own)?,
        _ => strictly(column, own)?,
    })
}

/// The values of an Avro enum, by their places in its list.
fn symbols(texts: &Column, field: &FileField) -> Result<ArrayRef> {
    let known: Vec<String> =
        serde_json::from_str(field.metadata().get(AVRO_ENUM_SYMBOLS_METADATA_KEY).map_or("[]", |list| list))?;
    let place = |text: &str| {
        let place = known.iter().position(|symbol| symbol == text).map(|place| place as i32);
        place.with_context(|| format!("`{}` is not one of {}", sample(text.as_bytes()), known.join(", ")))
    };
    let places: Int32Array =
        texts.as_string_view().iter().map(|text| text.map(place).transpose()).collect::<Result<_>>()?;
    Ok(Arc::new(DictionaryArray::try_new(places, Arc::new(StringArray::from(known)))?))
}

/// A value of another type inside a bytearray becomes its text.
fn plain_bytes(column: &Column) -> ArrayRef {
    if !column.as_binary_view().iter().flatten().any(crate::types::boxed::is_boxed) {
        return column.clone();
    }
    let printer = Printer::new(column, &Type::Bytearray);
    let (mut cells, mut cell) = (BinaryViewBuilder::with_capacity(column.len()), Vec::new());
    for row in 0..column.len() {
        cell.clear();
        printer.print(row, &mut cell);
        cells.append_option(column.is_valid(row).then_some(&cell));
    }
    Arc::new(cells.finish())
}
