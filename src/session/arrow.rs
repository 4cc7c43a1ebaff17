//! Rows for a Rust program, as ordinary Arrow batches.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, TimestampMillisecondType};
use arrow_array::{Array, BinaryViewArray, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{Field as ArrowField, Schema as ArrowSchema, SchemaRef};

use super::Session;
use crate::column::print::print_single;
use crate::column::{self, Column, Lists, Rows};
use crate::diagnostic::Span;
use crate::types::{DateTime, Field, Type, boxed};

impl Session {
    /// Runs an alias and gives its rows, in order. No batch is empty.
    ///
    /// | Pig | Arrow |
    /// | --- | --- |
    /// | chararray, biginteger, bigdecimal | `Utf8View` |
    /// | bytearray | `BinaryView`; a typed value in it comes as its text |
    /// | datetime | `Timestamp(Millisecond, "+00:00")` |
    /// | tuple, bag, map | `Struct`, `List` of `Struct`, `Map` |
    /// | tuple without a schema | `List` of `BinaryView` |
    ///
    /// An unnamed field is `$0`, `$1` and so on. A relation without a schema has one list column, `fields`.
    pub fn batches(&self, alias: &str) -> Result<Vec<RecordBatch>> {
        let relation = &self.aliases.find(alias, &Span::default())?.relation;
        let batches = self.job(&self.context()?, |context| self.engine.collect(relation, context))?;
        batches.iter().filter(|rows| !rows.is_empty()).map(|rows| record_batch(rows, &relation.row_type())).collect()
    }

    /// The schema of an alias's [`batches`](Self::batches). It reads no rows.
    pub fn arrow_schema(&self, alias: &str) -> Result<SchemaRef> {
        let ty = self.aliases.find(alias, &Span::default())?.relation.row_type();
        Ok(record_batch(&column::nulls(&ty, 0), &ty)?.schema())
    }
}

fn record_batch(rows: &Rows, ty: &Type) -> Result<RecordBatch> {
    let exported = export(rows, ty)?;
    let (fields, columns) = match exported.as_struct_opt() {
        Some(tuples) => (tuples.fields().clone(), tuples.columns().to_vec()),
        None => (vec![slot("fields", &exported, false)].into(), vec![exported]),
    };
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    Ok(RecordBatch::try_new_with_options(Arc::new(ArrowSchema::new(fields)), columns, &options)?)
}

fn export(column: &Column, ty: &Type) -> Result<Column> {
    Ok(match ty {
        Type::DateTime => {
            let instant = |packed| DateTime::from_packed(packed).millis();
            Arc::new(
                column.as_primitive::<Int64Type>().unary::<_, TimestampMillisecondType>(instant).with_timezone_utc(),
            )
        }
        Type::BigInteger | Type::BigDecimal => Arc::new(printed(column).to_string_view()?),
        Type::Bytearray if column::table::any_boxed(column.as_binary_view()) => Arc::new(printed(column)),
        Type::Tuple(Some(schema)) => Arc::new(structs(column, schema, true)?),
        Type::Tuple(None) | Type::Bag(_) => {
            let Lists { offsets, items, nulls } = Lists::of(column);
            let items = export(&items, if let Type::Bag(tuple) = ty { &tuple.ty } else { &Type::Bytearray })?;
            Arc::new(ListArray::try_new(slot("item", &items, true), offsets, items, nulls)?)
        }
        Type::Map(values) => {
            let Lists { offsets, items, nulls } = Lists::of(column);
            let fields = [Field::named("key", Type::Chararray), Field::named("value", values.as_ref().clone())];
            let entries = structs(&items, &fields, false)?;
            Arc::new(MapArray::try_new(slot("entries", &entries, false), offsets, entries, nulls, false)?)
        }
        _ => column.clone(),
    })
}

fn printed(cells: &Column) -> BinaryViewArray {
    let text = |cell: &[u8]| {
        let mut text = Vec::new();
        print_single(&boxed::decode(cell), &mut text);
        text
    };
    cells.as_binary_view().iter().map(|cell| cell.map(text)).collect()
}

/// The first member of a map's entries, the key, may not be declared nullable.
fn structs(tuples: &Column, fields: &[Field], is_first_nullable: bool) -> Result<StructArray> {
    let (mut slots, mut members) = (Vec::new(), Vec::new());
    for (index, field) in fields.iter().enumerate() {
        let member = export(&column::member(tuples, index)?, &field.ty)?;
        slots.push(slot(&field.label(index), &member, index > 0 || is_first_nullable));
        members.push(member);
    }
    Ok(StructArray::try_new_with_length(slots.into(), members, tuples.nulls().cloned(), tuples.len())?)
}

fn slot(name: &str, values: &dyn Array, nullable: bool) -> Arc<ArrowField> {
    Arc::new(ArrowField::new(name, values.data_type().clone(), nullable))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_have_names_timestamps_and_maps() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("in"), "1970-01-01T01:00:01+01:00\t[k#7]\t{(x)}\n").unwrap();
        let mut session = Session::new().unwrap();
        session.settings.working_folder = folder.path().into();
        session.run("a = LOAD 'in' AS (at:datetime, m:map[int], b:{(s:chararray)});").unwrap();

        let [batch] = &session.batches("a").unwrap()[..] else { panic!("one batch") };
        assert_eq!(batch.schema(), session.arrow_schema("a").unwrap());
        assert_eq!(batch["at"].as_primitive::<TimestampMillisecondType>().value(0), 1000);
        assert_eq!(batch["m"].as_map().keys().as_string_view().value(0), "k");
        assert_eq!(batch["b"].as_list::<i32>().values().as_struct()["s"].as_string_view().value(0), "x");
    }
}
