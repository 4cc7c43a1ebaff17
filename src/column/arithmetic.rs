//! Pig's arithmetic: integers wrap, and division by zero is null.

use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::PrimitiveArray;
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use bigdecimal::BigDecimal;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use super::cast::Failures;
use super::{Column, Operand, from_values, nulls, to_values, value_at, vectorized};
use crate::types::{Type, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The rows in which the answer is not the mathematical one.
#[derive(Default)]
pub struct Mishaps {
    pub overflows: Failures,
    pub divisions_by_zero: Failures,
}

pub fn apply(operator: Arithmetic, operands: [&Operand; 2], ty: &Type, mishaps: &mut Mishaps) -> Result<Column> {
    let [left, right] = operands;
    let rows = Operand::rows(operands);
    if operands.iter().any(|operand| operand.is_null_constant()) {
        return Ok(nulls(ty, rows));
    }
    macro_rules! integers {
        ($arrow:ty) => {
            match operator {
                // Signs tell an overflow in vector instructions, which `overflowing_add` does not compile to.
                Arithmetic::Add => zip::<$arrow>(
                    operands,
                    mishaps,
                    |a, b| (a.wrapping_add(b), (a ^ a.wrapping_add(b)) & (b ^ a.wrapping_add(b)) < 0),
                    None,
                ),
                Arithmetic::Subtract => zip::<$arrow>(operands, mishaps, |a, b| a.overflowing_sub(b), None),
                Arithmetic::Multiply => zip::<$arrow>(operands, mishaps, |a, b| a.overflowing_mul(b), None),
                Arithmetic::Divide => zip::<$arrow>(
                    operands,
                    mishaps,
                    |a, b| a.overflowing_div(if b == 0 { 1 } else { b }),
                    Some(|b| b == 0),
                ),
                Arithmetic::Remainder => {
                    zip::<$arrow>(operands, mishaps, |a, b| (a.checked_rem(b).unwrap_or(0), false), Some(|b| b == 0))
                }
            }
        };
    }
    macro_rules! floats {
        ($arrow:ty) => {
            match operator {
                Arithmetic::Add => zip::<$arrow>(operands, mishaps, |a, b| (a + b, false), None),
                Arithmetic::Subtract => zip::<$arrow>(operands, mishaps, |a, b| (a - b, false), None),
                Arithmetic::Multiply => zip::<$arrow>(operands, mishaps, |a, b| (a * b, false), None),
                // Pig tests the divisor with `equals`, to which -0.0 is not zero.
                Arithmetic::Divide => {
                    zip::<$arrow>(operands, mishaps, |a, b| (a / b, false), Some(|b| b.to_bits() == 0))
                }
                Arithmetic::Remainder => zip::<$arrow>(operands, mishaps, |a, b| (a % b, false), Some(|b| b == 0.0)),
            }
        };
    }
    Ok(match ty {
        Type::Int => integers!(Int32Type),
        Type::Long => integers!(Int64Type),
        Type::Float => floats!(Float32Type),
        Type::Double => floats!(Float64Type),
        Type::BigInteger | Type::BigDecimal => {
            let result = |row| {
                let [a, b] = [left, right].map(|operand| value_at(&operand.column, ty, operand.place(row)));
                let result = big(operator, &a, &b);
                if result.is_null() && !a.is_null() && !b.is_null() {
                    mishaps.divisions_by_zero.record(row);
                }
                result
            };
            from_values(ty, &(0..rows).map(result).collect::<Vec<_>>())?
        }
        _ => bail!("arithmetic needs numbers, not values of type {ty}"),
    })
}

/// `compute` gives a result and whether it overflowed. A divisor that `is_zero` gives null.
fn zip<T: ArrowPrimitiveType>(
    operands: [&Operand; 2],
    mishaps: &mut Mishaps,
    compute: impl Fn(T::Native, T::Native) -> (T::Native, bool),
    is_zero: Option<fn(T::Native) -> bool>,
) -> Column {
    let [left, right] = operands;
    let [a, b] = operands.map(|operand| operand.column.as_primitive::<T>().values().as_ref());
    let mut results = vec![T::Native::default(); Operand::rows(operands)];
    let any_overflow = vectorized(|| {
        let step = |any: bool, (result, (a, b)): (&mut T::Native, (T::Native, T::Native))| {
            let overflowed;
            (*result, overflowed) = compute(a, b);
            any | overflowed
        };
        match (left.constant, right.constant) {
            (true, false) => results.iter_mut().zip(b.iter().map(|b| (a[0], *b))).fold(false, step),
            (false, true) => results.iter_mut().zip(a.iter().map(|a| (*a, b[0]))).fold(false, step),
            _ => results.iter_mut().zip(a.iter().copied().zip(b.iter().copied())).fold(false, step),
        }
    });
    let mut valid = Operand::valid(operands);
    let record = |failures: &mut Failures, failed: &dyn Fn(usize) -> bool| {
        let counts = |row: &usize| failed(*row) && valid.as_ref().is_none_or(|valid| valid.is_valid(*row));
        (0..results.len()).filter(counts).for_each(|row| failures.record(row));
    };
    if any_overflow {
        record(&mut mishaps.overflows, &|row| compute(a[left.place(row)], b[right.place(row)]).1);
    }
    if let Some(is_zero) = is_zero.filter(|is_zero| b.iter().any(|b| is_zero(*b))) {
        let by_zero = |row| is_zero(b[right.place(row)]);
        record(&mut mishaps.divisions_by_zero, &by_zero);
        let defined = NullBuffer::new(BooleanBuffer::collect_bool(results.len(), |row| !by_zero(row)));
        valid = NullBuffer::union(valid.as_ref(), Some(&defined));
    }
    Arc::new(PrimitiveArray::<T>::new(results.into(), valid))
}

pub fn negate(column: &Column, ty: &Type) -> Result<Column> {
    Ok(match ty {
        Type::Int => Arc::new(column.as_primitive::<Int32Type>().unary::<_, Int32Type>(i32::wrapping_neg)),
        Type::Long => Arc::new(column.as_primitive::<Int64Type>().unary::<_, Int64Type>(i64::wrapping_neg)),
        Type::Float => Arc::new(column.as_primitive::<Float32Type>().unary::<_, Float32Type>(|number| -number)),
        Type::Double => Arc::new(column.as_primitive::<Float64Type>().unary::<_, Float64Type>(|number| -number)),
        _ => {
            let negated = to_values(column, ty).into_iter().map(|value| match value {
                Value::BigInteger(number) => Value::BigInteger(-number),
                Value::BigDecimal(number) => Value::BigDecimal(-number),
                _ => Value::Null,
            });
            from_values(ty, &negated.collect::<Vec<_>>())?
        }
    })
}

pub(super) fn big_decimal(value: &Value) -> Option<BigDecimal> {
    match value {
        Value::BigInteger(number) => Some(number.clone().into()),
        Value::BigDecimal(number) => Some(number.clone()),
        _ => None,
    }
}

/// Two bigintegers or two bigdecimals. The scale of a result is the one that Java gives it.
pub(super) fn big(operator: Arithmetic, left: &Value, right: &Value) -> Value {
    match (left, right) {
        (Value::BigInteger(a), Value::BigInteger(b)) => Value::BigInteger(match operator {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            _ if b.is_zero() => return Value::Null,
            Arithmetic::Divide => a / b,
            Arithmetic::Remainder => (a % b + b.abs()) % b,
        }),
        (Value::BigDecimal(a), Value::BigDecimal(b)) => {
            let (scale_a, scale_b) = (a.fractional_digit_count(), b.fractional_digit_count());
            Value::BigDecimal(match operator {
                Arithmetic::Add => (a + b).with_scale(scale_a.max(scale_b)),
                Arithmetic::Subtract => (a - b).with_scale(scale_a.max(scale_b)),
                Arithmetic::Multiply => (a * b).with_scale(scale_a + scale_b),
                _ if b.is_zero() => return Value::Null,
                // Pig takes this scale from Hive.
                Arithmetic::Divide => divide_half_up(a, b, (scale_a + b.digits() as i64 + 1).max(6)),
                Arithmetic::Remainder => a % b,
            })
        }
        _ => Value::Null,
    }
}

fn divide_half_up(dividend: &BigDecimal, divisor: &BigDecimal, scale: i64) -> BigDecimal {
    let ((a, scale_a), (b, scale_b)) = (dividend.as_bigint_and_exponent(), divisor.as_bigint_and_exponent());
    let shift = scale + scale_b - scale_a;
    let power = BigInt::from(10).pow(shift.unsigned_abs() as u32);
    let (a, b) = if shift >= 0 { (a * power, b) } else { (a, b * power) };
    let magnitude = (a.abs() * 2 + b.abs()) / (b.abs() * 2);
    BigDecimal::new(if a.sign() == b.sign() { magnitude } else { -magnitude }, scale)
}
