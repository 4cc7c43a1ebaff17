//! From Pig's text to typed columns.
//!
//! Loaders and casts meet here: both give a [`Text`] and the [`Span`] of each value in it, and a
//! [`Parser`] converts one column at a time.

mod bits;
pub mod lanes;
mod nested;
mod number;
mod short;
mod text;

use std::sync::Arc;

use anyhow::Result;
use arrow_array::builder::BinaryViewBuilder;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrowPrimitiveType, BinaryViewArray, BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::cast::Failures;
use super::{Column, value_at, vectorized};
use crate::runtime::Context;
use crate::types::{DateTime, Type, Value, boxed};
pub use bits::{Bits, Class};
pub use nested::{drop_repeated_keys, trace_to_lists};
pub use number::*;
pub use short::{Short, load};
pub use text::{BlockBuilder, NotUtf8, PAD, Span, Text};

/// Reads plain (not boxed) text as any type, as a loader does. Bad text becomes null.
pub fn parse(text: &BinaryViewArray, ty: &Type, context: &Context, failures: &mut Failures) -> Result<Column> {
    if *ty == Type::Chararray
        && let Ok(strings) = text.clone().to_string_view()
    {
        return Ok(Arc::new(strings));
    }
    let mut copy = BlockBuilder::with_capacity(text.len());
    copy.push_all(text);
    let (text, spans) = copy.finish();
    Parser::new(&text, context).column(&spans, ty, failures)
}

/// The same for one value.
pub fn parse_value(text: &[u8], ty: &Type, context: &Context) -> Result<Value> {
    if let Some(value) = parse_simple(text, ty, context) {
        return Ok(value);
    }
    let column = parse(&BinaryViewArray::from_iter_values([text]), ty, context, &mut Failures::default())?;
    Ok(value_at(&column, ty, 0))
}

/// `None` for text and for tuples, bags and maps.
fn parse_simple(text: &[u8], ty: &Type, context: &Context) -> Option<Value> {
    let value = match ty {
        Type::Boolean => parse_boolean(text).map(Value::Boolean),
        Type::Int => parse_int(text).map(Value::Int),
        Type::Long => parse_long(text).map(Value::Long),
        Type::Float => parse_float(text).map(Value::Float),
        Type::Double => parse_double(text).map(Value::Double),
        Type::BigInteger => parse_big_integer(text).map(Value::BigInteger),
        Type::BigDecimal => parse_big_decimal(text).map(Value::BigDecimal),
        Type::DateTime => DateTime::parse_iso(text, context.zone).map(Value::DateTime),
        _ => return None,
    };
    Some(value.unwrap_or_default())
}

/// Converts values that lie in one block of text.
#[derive(Clone, Copy)]
pub struct Parser<'a> {
    pub text: &'a Text,
    pub context: &'a Context,
    /// Whether empty text is null even as a chararray or bytearray. As any other type it always is.
    pub empty_is_null: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a Text, context: &'a Context) -> Self {
        Self { text, context, empty_is_null: false }
    }

    /// Fails with [`NotUtf8`] if a chararray is not text.
    pub fn column(self, spans: &[Span], ty: &Type, failures: &mut Failures) -> Result<Column> {
        let bytes = self.text.bytes();
        Ok(match ty {
            Type::Int => self.numbers::<Int32Type>(spans, failures, parse_int),
            Type::Long => self.numbers::<Int64Type>(spans, failures, parse_long),
            Type::Float => self.numbers::<Float32Type>(spans, failures, parse_float),
            Type::Double => self.numbers::<Float64Type>(spans, failures, parse_double),
            Type::DateTime => {
                let time = |span| Some(DateTime::parse_iso(&bytes[Span::range(span)], self.context.zone)?.packed());
                let (values, nulls) = convert(spans, failures, |span| time(span.nonempty()?), |_| None);
                Arc::new(PrimitiveArray::<Int64Type>::new(values.into(), nulls))
            }
            Type::Boolean => {
                let (values, nulls) = convert(spans, failures, |span| parse_boolean(&bytes[span.range()]), |_| None);
                Arc::new(BooleanArray::new(values.into(), nulls))
            }
            Type::BigInteger | Type::BigDecimal => self.big_numbers(spans, ty, failures),
            Type::Chararray => Arc::new(self.text.strings(spans, self.empty_is_null, self.context)?),
            Type::Bytearray => Arc::new(self.text.bytearrays(spans, self.empty_is_null)),
            Type::Tuple(_) | Type::Bag(_) | Type::Map(_) => nested::column(self, spans, ty, failures)?,
        })
    }

    fn numbers<T: ArrowPrimitiveType<Native: Short>>(
        self,
        spans: &[Span],
        failures: &mut Failures,
        thorough: fn(&[u8]) -> Option<T::Native>,
    ) -> Column {
        let bytes = self.text.bytes();
        let thorough = |span: Span| thorough(&bytes[span.range()]);
        let (values, nulls) = vectorized(
            #[inline(always)]
            || {
                if spans.iter().fold(0, |longest, span| longest.max(span.end - span.start)) as usize > short::WORD {
                    convert(
                        spans,
                        failures,
                        #[inline(always)]
                        |span| Short::read(bytes, span, true),
                        thorough,
                    )
                } else {
                    convert(
                        spans,
                        failures,
                        #[inline(always)]
                        |span| Short::read(bytes, span, false),
                        thorough,
                    )
                }
            },
        );
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls))
    }

    fn big_numbers(self, spans: &[Span], ty: &Type, failures: &mut Failures) -> Column {
        let mut cells = BinaryViewBuilder::with_capacity(spans.len());
        let mut cell = Vec::new();
        for (row, span) in spans.iter().enumerate() {
            let value = parse_simple(self.text.get(*span), ty, self.context).unwrap_or_default();
            if value.is_null() && !span.is_empty() {
                failures.record(row);
            }
            cell.clear();
            boxed::encode(&value, &mut cell);
            cells.append_option((!value.is_null()).then_some(&cell));
        }
        Arc::new(cells.finish())
    }
}

/// Tries `quick` and then `thorough` on each value. Empty text is null without being a failure.
#[inline(always)]
pub fn convert<T: Default>(
    spans: &[Span],
    failures: &mut Failures,
    quick: impl Fn(Span) -> Option<T>,
    thorough: impl Fn(Span) -> Option<T>,
) -> (Vec<T>, Option<NullBuffer>) {
    let mut valid = BooleanBufferBuilder::new(spans.len());
    valid.append_n(spans.len(), true);
    let mut rare = |row, span: Span| {
        span.nonempty().and_then(&thorough).unwrap_or_else(|| {
            valid.set_bit(row, false);
            if !span.is_empty() {
                failures.record(row);
            }
            T::default()
        })
    };
    let rare: &mut dyn FnMut(usize, Span) -> T = &mut rare;
    let mut values = Vec::new();
    values.resize_with(spans.len(), T::default);
    for (row, (value, span)) in values.iter_mut().zip(spans).enumerate() {
        *value = quick(*span).unwrap_or_else(|| {
            std::hint::cold_path();
            rare(row, *span)
        });
    }
    (values, Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0))
}

#[cfg(test)]
mod tests;
