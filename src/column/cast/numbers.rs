//! Casts among numbers, booleans and datetimes, which follow Java's conversions.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrowPrimitiveType, BinaryViewArray, BooleanArray, Int32Array, Int64Array, PrimitiveArray};
use bigdecimal::BigDecimal;
use num_bigint::BigInt;
use num_traits::{AsPrimitive, ToPrimitive, Zero};

use super::{Failures, cast};
use crate::column::parse::parse;
use crate::column::print::print_double;
use crate::column::{Column, cells, from_values, to_values};
use crate::runtime::Context;
use crate::types::{DateTime, Type, Value};

/// A bigdecimal such as `1e999999999` would take hours to write out as a whole number, so it becomes null.
const MAX_ZEROS: i64 = 100_000;

pub(super) fn convert(
    column: &Column,
    from: &Type,
    to: &Type,
    context: &Context,
    failures: &mut Failures,
) -> Result<Column> {
    match (from, to) {
        (Type::Boolean, _) => {
            let flags = column.as_boolean();
            let bits = Int32Array::new(flags.values().iter().map(i32::from).collect(), flags.nulls().cloned());
            cast(&(Arc::new(bits) as Column), &Type::Int, to, context, failures)
        }
        (Type::DateTime, _) => {
            let millis: Int64Array =
                column.as_primitive::<Int64Type>().unary(|cell| DateTime::from_packed(cell).millis());
            cast(&(Arc::new(millis) as Column), &Type::Long, to, context, failures)
        }
        (_, Type::DateTime) => {
            let millis = cast(column, from, &Type::Long, context, failures)?;
            let pack = |millis| DateTime::checked(millis, context.zone).map(DateTime::packed);
            let times: Int64Array = millis.as_primitive::<Int64Type>().unary_opt(pack);
            record_new_nulls(column, &times, failures);
            Ok(Arc::new(times))
        }
        (Type::BigInteger | Type::BigDecimal, _) | (_, Type::BigInteger | Type::BigDecimal) => {
            let values = to_values(column, from).into_iter().map(|value| convert_big(value, to).unwrap_or_default());
            let converted = from_values(to, &values.collect::<Vec<_>>())?;
            record_new_nulls(column, &converted, failures);
            Ok(converted)
        }
        (Type::Int, _) => Ok(convert_native(column.as_primitive::<Int32Type>(), to)),
        (Type::Long, _) => Ok(convert_native(column.as_primitive::<Int64Type>(), to)),
        (Type::Float, _) => Ok(convert_native(column.as_primitive::<Float32Type>(), to)),
        _ => Ok(convert_native(column.as_primitive::<Float64Type>(), to)),
    }
}

/// `12L` is a long as a bytearray, but not as a chararray.
pub(super) fn text_to_long(column: &Column, context: &Context, failures: &mut Failures) -> Result<Column> {
    let text = cells(column);
    if !text.bytes_iter().any(has_long_suffix) {
        return parse(&text, &Type::Long, context, failures);
    }
    let plain: BinaryViewArray = text.iter().map(|cell| cell.filter(|cell| !has_long_suffix(cell))).collect();
    record_new_nulls(column, &plain, failures);
    parse(&plain, &Type::Long, context, failures)
}

pub(super) fn has_long_suffix(text: &[u8]) -> bool {
    matches!(text.last(), Some(b'L' | b'l'))
}

fn record_new_nulls(before: &Column, after: &dyn Array, failures: &mut Failures) {
    if after.null_count() > before.null_count() {
        (0..after.len())
            .filter(|row| after.is_null(*row) && before.is_valid(*row))
            .for_each(|row| failures.record(row));
    }
}

/// Rust's `as` wraps and saturates just as Java's casts do.
fn convert_native<T: ArrowPrimitiveType>(numbers: &PrimitiveArray<T>, to: &Type) -> Column
where
    T::Native: Zero + AsPrimitive<i32> + AsPrimitive<i64> + AsPrimitive<f32> + AsPrimitive<f64>,
{
    match to {
        Type::Int => Arc::new(numbers.unary::<_, Int32Type>(AsPrimitive::as_)),
        Type::Long => Arc::new(numbers.unary::<_, Int64Type>(AsPrimitive::as_)),
        Type::Float => Arc::new(numbers.unary::<_, Float32Type>(AsPrimitive::as_)),
        Type::Double => Arc::new(numbers.unary::<_, Float64Type>(AsPrimitive::as_)),
        _ => Arc::new(BooleanArray::from_unary(numbers, |number| !number.is_zero())),
    }
}

fn convert_big(value: Value, to: &Type) -> Option<Value> {
    let number = match value {
        Value::Float(number) => return convert_big(Value::Double(number.into()), to),
        Value::Double(number) => {
            let mut text = Vec::new();
            print_double(number, &mut text);
            BigDecimal::parse_bytes(&text, 10)?
        }
        Value::BigInteger(number) => number.into(),
        Value::BigDecimal(number) => number,
        other => other.as_long()?.into(),
    };
    let whole = || match number.fractional_digit_count() {
        scale if scale > number.digits() as i64 => Some(BigInt::ZERO),
        scale => (scale >= -MAX_ZEROS).then(|| number.with_scale(0).into_bigint_and_scale().0),
    };
    let low_bits = || (whole()? & BigInt::from(u64::MAX)).to_u64();
    Some(match to {
        Type::Boolean => Value::Boolean(!number.is_zero()),
        Type::Int => Value::Int(low_bits()? as i32),
        Type::Long => Value::Long(low_bits()? as i64),
        Type::Float => Value::Float(number.to_scientific_notation().parse().ok()?),
        Type::Double => Value::Double(number.to_scientific_notation().parse().ok()?),
        Type::BigInteger => Value::BigInteger(whole()?),
        _ => Value::BigDecimal(number),
    })
}
