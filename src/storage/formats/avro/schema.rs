//! Avro's schemas, which are JSON.

use serde_json::{Value as Json, json};

use crate::storage::formats::column_names;
use crate::types::{Schema, Type};

/// The record that Pig writes for a schema: every field may be null. `taken` holds the records' names so far.
pub fn record(name: &str, schema: &Schema, taken: &mut Vec<String>) -> Json {
    let mut name = avro_name(name);
    while taken.contains(&name) {
        name.push('_');
    }
    taken.push(name.clone());
    let fields = column_names(schema).into_iter().zip(schema.iter());
    let fields =
        fields.map(|(name, field)| json!({"name": avro_name(&name), "type": nullable(&name, &field.ty, taken)}));
    json!({"type": "record", "name": name, "fields": fields.collect::<Json>()})
}

fn nullable(name: &str, ty: &Type, taken: &mut Vec<String>) -> Json {
    json!(["null", required(name, ty, taken)])
}

fn required(name: &str, ty: &Type, taken: &mut Vec<String>) -> Json {
    match ty {
        Type::Chararray | Type::BigInteger | Type::BigDecimal => json!("string"),
        Type::Bytearray => json!("bytes"),
        // Pig writes a plain long. Readers that know the mark see a time.
        Type::DateTime => json!({"type": "long", "logicalType": "timestamp-millis"}),
        Type::Tuple(Some(schema)) => record(name, schema, taken),
        Type::Tuple(None) => json!({"type": "array", "items": ["null", "bytes"]}),
        Type::Bag(tuple) => json!({"type": "array", "items": required(name, &tuple.ty, taken)}),
        Type::Map(values) => json!({"type": "map", "values": nullable(name, values, taken)}),
        number => json!(number.keyword()),
    }
}

/// `a::b` becomes `a__b`.
fn avro_name(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// Pig knows no logical types, so its scripts expect a timestamp as a long and a decimal as bytes.
pub fn without_logical_types(schema: &mut Json) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(without_logical_types),
        Json::Object(entries) => {
            entries.remove("logicalType");
            let nested =
                entries.iter_mut().filter(|(key, _)| matches!(key.as_str(), "type" | "fields" | "items" | "values"));
            nested.for_each(|(_, inner)| without_logical_types(inner));
        }
        _ => {}
    }
}
