//! FLATTEN, and the fields that it gives.

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;

use super::internal_call;
use super::scope::{Named, prefixed};
use super::typing::{declare, fit};
use crate::builtins::Kernel;
use crate::column::table::any_boxed;
use crate::column::{self, Column};
use crate::diagnostic::Diagnostic;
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
            let rows = internal_call("rows_of", AsBag { width: schema.len() }, vec![expr.clone()], Type::bag(None));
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
struct AsBag {
    /// The fields that the schema has room for.
    width: usize,
}

impl Kernel for AsBag {
    fn call(&self, arguments: &[Column], rows: usize, _context: &Context) -> Result<Column> {
        let values = &arguments[0];
        if !any_boxed(values.as_binary_view()) {
            let one_each = column::offsets_from_lengths(std::iter::repeat_n(1, rows))?;
            return column::lists(one_each.clone(), column::lists(one_each, values.clone(), None)?, None);
        }
        let bag = |value| {
            let tuples = match value {
                Value::Bag(tuples) => tuples,
                Value::Tuple(_) => vec![value],
                Value::Map(entries) => {
                    entries.into_iter().map(|(key, value)| Value::Tuple(vec![Value::Chararray(key), value])).collect()
                }
                single => vec![Value::Tuple(vec![single])],
            };
            let width = |tuple: &Value| if let Value::Tuple(members) = tuple { members.len() } else { 1 };
            if let Some(width) = tuples.iter().map(width).find(|width| *width > self.width) {
                let error = Diagnostic::unplaced(format!(
                    "FLATTEN of this bytearray gives {width} fields, but its schema has {}",
                    self.width
                ));
                bail!(error.with_hint("name them all with AS (a, b, ...), or cast it first, as in FLATTEN((bag{})x)"));
            }
            Ok(Value::Bag(tuples))
        };
        let bags = column::to_values(values, &Type::Bytearray).into_iter().map(bag).collect::<Result<Vec<_>>>()?;
        column::from_values(&Type::bag(None), &bags)
    }
}
