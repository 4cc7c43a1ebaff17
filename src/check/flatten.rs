//! FLATTEN, and the fields that it gives.

use anyhow::Result;

use super::internal_call;
use super::scope::{Named, prefixed};
use super::typing::{declare, fit};
use crate::builtins::Kernel;
use crate::column::{self, Column};
use crate::plan::Expr;
use crate::runtime::Context;
use crate::syntax::ast::Spanned;
use crate::types::{Field, Schema, Type, Value};

/// What to flatten, and the schema that it gives. `None` for a value that FLATTEN leaves alone.
pub fn flatten(value: &Named, declared: Option<&Spanned<Schema>>) -> Result<Option<(Expr, Option<Schema>)>> {
    let (expr, prefix) = (&value.expr, value.name.as_deref());
    let found: Option<Schema> = match &expr.ty {
        Type::Tuple(_) | Type::Bag(_) => expr.ty.schema().filter(|schema| !schema.is_empty()).cloned(),
        Type::Map(values) if **values == Type::Bytearray && declared.is_none() => None,
        Type::Map(values) => {
            Some(vec![Field::named("key", Type::Chararray), Field::named("value", values.as_ref().clone())].into())
        }
        // A key is what most scripts flatten, and is no bag.
        Type::Bytearray if prefix != Some("group") => {
            let schema = declared.map_or_else(|| vec![value.field()].into(), |declared| declared.value.clone());
            let rows = internal_call("rows_of", AsBag, vec![expr.clone()], Type::bag(None));
            return Ok(Some((fit(&rows, &Type::bag(Some(schema.clone()))), Some(schema))));
        }
        _ => return Ok(None),
    };
    let found = found.map(|schema| schema.iter().map(|field| prefixed(prefix, field)).collect());
    let mut schema = match (declared, found) {
        (Some(declared), Some(found)) => declare(&declared.value, &found, &declared.span)?,
        (Some(declared), None) => declared.value.clone(),
        (None, found) => return Ok(Some((expr.clone(), found))),
    };
    let ty = match (&expr.ty, schema.clone().as_ref()) {
        (Type::Map(_), [key, value]) => {
            schema = vec![Field { ty: Type::Chararray, ..key.clone() }, value.clone()].into();
            Type::map(value.ty.clone())
        }
        (Type::Bag(_), _) => Type::bag(Some(schema.clone())),
        _ => Type::Tuple(Some(schema.clone())),
    };
    Ok(Some((fit(expr, &ty), Some(schema))))
}

/// Gives the rows that FLATTEN makes of each value. A bytearray may turn out to hold a bag, as a
/// value of a map read from JSON does.
struct AsBag;

impl Kernel for AsBag {
    fn call(&self, arguments: &[Column], _rows: usize, _context: &Context) -> Result<Column> {
        let rows = |value| match value {
            Value::Bag(tuples) => tuples,
            Value::Tuple(_) => vec![value],
            Value::Map(entries) => {
                entries.into_iter().map(|(key, value)| Value::Tuple(vec![Value::Chararray(key), value])).collect()
            }
            single => vec![Value::Tuple(vec![single])],
        };
        let values = arguments.iter().flat_map(|argument| column::to_values(argument, &Type::Bytearray));
        column::from_values(&Type::bag(None), &values.map(|value| Value::Bag(rows(value))).collect::<Vec<_>>())
    }
}
