//! Counts, sums, means and extremes of numbers.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, Float64Array, Int64Array, PrimitiveArray};
use arrow_buffer::NullBuffer;
use bigdecimal::BigDecimal;

use super::{Accumulator, grow};
use crate::column::arithmetic::big_decimal;
use crate::column::{Column, from_values, to_values, tuples};
use crate::diagnostic::Span;
use crate::runtime::Context;
use crate::types::{Type, Value};

/// Visits the values that are not null, each with its group.
#[inline]
fn for_each<T: ArrowPrimitiveType>(values: &Column, groups: &[u32], mut visit: impl FnMut(usize, T::Native)) {
    let numbers = values.as_primitive::<T>().values();
    match values.nulls().filter(|nulls| nulls.null_count() > 0) {
        None => groups.iter().zip(numbers.iter()).for_each(|(group, number)| visit(*group as usize, *number)),
        Some(nulls) => {
            let chunks = nulls.inner().bit_chunks();
            for ((groups, numbers), mut valid) in groups.chunks(64).zip(numbers.chunks(64)).zip(chunks.iter_padded()) {
                while valid != 0 {
                    let row = valid.trailing_zeros() as usize;
                    visit(groups[row] as usize, numbers[row]);
                    valid &= valid - 1;
                }
            }
        }
    }
}

/// A number for each group, which is null until the group has had a value.
struct Results<T: ArrowPrimitiveType> {
    numbers: Vec<T::Native>,
    seen: Vec<bool>,
}

impl<T: ArrowPrimitiveType> Default for Results<T> {
    fn default() -> Self {
        Self { numbers: Vec::new(), seen: Vec::new() }
    }
}

impl<T: ArrowPrimitiveType> Results<T> {
    fn resized(&mut self, group_count: usize) -> (&mut [T::Native], &mut [bool]) {
        grow(&mut self.numbers, group_count, T::Native::default());
        grow(&mut self.seen, group_count, false);
        (&mut self.numbers, &mut self.seen)
    }

    fn into_column(self) -> Column {
        let nulls = self.seen.contains(&false).then(|| NullBuffer::from(self.seen));
        Arc::new(PrimitiveArray::<T>::new(self.numbers.into(), nulls))
    }
}

pub(super) struct Count {
    with_nulls: bool,
    counts: Vec<i64>,
}

impl Count {
    pub fn new(with_nulls: bool) -> Self {
        Self { with_nulls, counts: Vec::new() }
    }
}

impl Accumulator for Count {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        grow(&mut self.counts, group_count, 0);
        let counts = self.counts.as_mut_slice();
        groups.iter().for_each(|group| counts[*group as usize] += 1);
        if let Some(nulls) = values.nulls().filter(|nulls| !self.with_nulls && nulls.null_count() > 0) {
            (!nulls.inner()).set_indices().for_each(|row| counts[groups[row] as usize] -= 1);
        }
        Ok(())
    }

    fn merge(&mut self, partials: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        grow(&mut self.counts, group_count, 0);
        for_each::<Int64Type>(partials, groups, |group, count| self.counts[group] += count);
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        Ok(Arc::new(Int64Array::from(self.counts)))
    }
}

#[derive(Default)]
pub(super) struct IntegerSum {
    sums: Results<Int64Type>,
    overflows: usize,
}

impl Accumulator for IntegerSum {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        let (sums, seen) = self.sums.resized(group_count);
        let mut overflows = 0;
        let mut add = |group: usize, number: i64| {
            let (sum, overflowed) = sums[group].overflowing_add(number);
            (sums[group], seen[group]) = (sum, true);
            overflows += usize::from(overflowed);
        };
        match values.as_primitive_opt::<Int32Type>() {
            Some(_) => for_each::<Int32Type>(values, groups, |group, number| add(group, number.into())),
            None => for_each::<Int64Type>(values, groups, add),
        }
        self.overflows += overflows;
        Ok(())
    }

    fn into_partials(self: Box<Self>, context: &Context) -> Result<Column> {
        if self.overflows > 0 {
            let what = "a sum overflowed long and wrapped around; cast to biginteger to keep it whole";
            context.warn(&Span::default(), what, self.overflows, (0, 0), String::new);
        }
        Ok(self.sums.into_column())
    }
}

#[derive(Default)]
pub(super) struct FloatSum(Results<Float64Type>);

impl Accumulator for FloatSum {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        let (sums, seen) = self.0.resized(group_count);
        let mut add = |group: usize, number: f64| (sums[group], seen[group]) = (sums[group] + number, true);
        match values.as_primitive_opt::<Float32Type>() {
            Some(_) => for_each::<Float32Type>(values, groups, |group, number| add(group, number.into())),
            None => for_each::<Float64Type>(values, groups, add),
        }
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        Ok(self.0.into_column())
    }
}

struct Extreme<T: ArrowPrimitiveType, F> {
    results: Results<T>,
    beats: F,
}

pub(super) fn extreme<T: ArrowPrimitiveType>(
    beats: impl Fn(T::Native, T::Native) -> bool + Send + 'static,
) -> Box<dyn Accumulator> {
    Box::new(Extreme::<T, _> { results: Results::default(), beats })
}

impl<T: ArrowPrimitiveType, F: Fn(T::Native, T::Native) -> bool + Send> Accumulator for Extreme<T, F> {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        let (best, seen) = self.results.resized(group_count);
        for_each::<T>(values, groups, |group, number| {
            let wins = !seen[group] | (self.beats)(number, best[group]);
            (best[group], seen[group]) = (if wins { number } else { best[group] }, true);
        });
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        Ok(self.results.into_column())
    }
}

pub(super) struct Average {
    pub sums: Box<dyn Accumulator>,
    pub counts: Count,
}

impl Accumulator for Average {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.sums.update(values, groups, group_count)?;
        self.counts.update(values, groups, group_count)?;
        Ok(())
    }

    fn merge(&mut self, partials: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.sums.merge(partials.as_struct().column(0), groups, group_count)?;
        self.counts.merge(partials.as_struct().column(1), groups, group_count)?;
        Ok(())
    }

    fn into_partials(self: Box<Self>, context: &Context) -> Result<Column> {
        let group_count = self.counts.counts.len();
        tuples(vec![self.sums.into_partials(context)?, Box::new(self.counts).into_partials(context)?], group_count)
    }

    fn finish(self: Box<Self>, context: &Context) -> Result<Column> {
        let (sums, counts) = (self.sums.finish(context)?, self.counts.counts);
        let means = |sums_as_doubles: &mut dyn Iterator<Item = f64>| {
            let means = sums_as_doubles.zip(&counts).map(|(sum, count)| sum / *count as f64);
            Arc::new(Float64Array::new(means.collect(), sums.nulls().cloned()))
        };
        if let Some(longs) = sums.as_primitive_opt::<Int64Type>() {
            return Ok(means(&mut longs.values().iter().map(|sum| *sum as f64)));
        }
        if let Some(doubles) = sums.as_primitive_opt::<Float64Type>() {
            return Ok(means(&mut doubles.values().iter().copied()));
        }
        let mean = |(sum, count): (Value, &i64)| big_decimal(&sum).map_or(Value::Null, |sum| big_mean(&sum, *count));
        let means: Vec<Value> = to_values(&sums, &Type::BigDecimal).into_iter().zip(&counts).map(mean).collect();
        from_values(&Type::BigDecimal, &means)
    }

    fn extra_bytes(&self) -> usize {
        self.sums.extra_bytes() + self.counts.counts.len() * 8
    }
}

/// Java's division under `MathContext.DECIMAL128`: 34 digits, and no more zeros at the end than the sum has.
fn big_mean(sum: &BigDecimal, count: i64) -> Value {
    let digits = std::num::NonZeroU64::MIN.saturating_add(33);
    let mean = (sum / BigDecimal::from(count)).with_precision_round(digits, bigdecimal::RoundingMode::HalfEven);
    let shortest = mean.normalized().fractional_digit_count();
    Value::BigDecimal(mean.with_scale(shortest.max(sum.fractional_digit_count().min(mean.fractional_digit_count()))))
}
