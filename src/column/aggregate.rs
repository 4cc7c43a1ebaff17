//! Folding values by group. GROUP and the bag functions share it.

use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BinaryViewArray, Float64Array, Int64Array, PrimitiveArray};
use arrow_buffer::NullBuffer;
use bigdecimal::BigDecimal;

use super::arithmetic::{self, big_decimal};
use super::key::{compare_values, ordered_double};
use super::{
    Column, Lists, byte_size, cells, compact, concat, from_values, indices_with_nulls, member, take, to_values, tuples,
};
use crate::diagnostic::Span;
use crate::runtime::Context;
use crate::types::{Type, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    /// The values that are not null.
    Count,
    /// All rows.
    CountStar,
    Sum,
    Avg,
    Min,
    Max,
    /// Any one value that is not null, of any type.
    Any,
}

/// The running results of one aggregate, for groups numbered from 0.
pub trait Accumulator: Send {
    /// `groups` gives the group of each value, and each is below `group_count`.
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()>;

    /// The same for the partial results of another accumulator.
    fn merge(&mut self, partials: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.update(partials, groups, group_count)
    }

    fn into_partials(self: Box<Self>, context: &Context) -> Result<Column>;

    fn finish(self: Box<Self>, context: &Context) -> Result<Column> {
        self.into_partials(context)
    }

    /// Memory beyond some 16 bytes a group.
    fn extra_bytes(&self) -> usize {
        0
    }
}

impl Aggregate {
    /// Folds the first member of each bag's tuples, which has type `ty`. A null bag gives null.
    pub fn over_bags(self, bags: &Column, ty: &Type, context: &Context) -> Result<Column> {
        let bags = Lists::of(bags);
        let values = if self == Self::CountStar { bags.items.clone() } else { member(&bags.items, 0)? };
        let mut accumulator = self.accumulator(ty)?;
        accumulator.update(&values, &bags.owners(), bags.offsets.len() - 1)?;
        let results = accumulator.finish(context)?;
        Ok(match self {
            Self::Count | Self::CountStar => {
                Arc::new(Int64Array::new(results.as_primitive::<Int64Type>().values().clone(), bags.nulls))
            }
            _ => results,
        })
    }

    /// The type of the result for values of type `ty`. Bytearrays must be cast to double first.
    pub fn result_type(self, ty: &Type) -> Type {
        match (self, ty) {
            (Self::Count | Self::CountStar, _) | (Self::Sum, Type::Int) => Type::Long,
            (Self::Avg, Type::BigInteger | Type::BigDecimal) => Type::BigDecimal,
            (Self::Avg, _) | (Self::Sum, Type::Float) => Type::Double,
            _ => ty.clone(),
        }
    }

    pub fn accumulator(self, ty: &Type) -> Result<Box<dyn Accumulator>> {
        let least = self == Self::Min;
        // As in Java's `Math.min` and `Math.max`, NaN wins either way.
        let beats = move |new: f64, old: f64| {
            !old.is_nan() && (new.is_nan() || (ordered_double(new) < ordered_double(old)) == least)
        };
        Ok(match (self, ty) {
            (Self::Count | Self::CountStar, _) => Box::new(Count::new(self == Self::CountStar)),
            (Self::Any, _) => Box::new(AnyValue { kept: Vec::new(), count: 0, bytes: 0, places: Vec::new() }),
            (Self::Avg, _) => Box::new(Average { sums: Self::Sum.accumulator(ty)?, counts: Count::new(false) }),
            (Self::Sum, Type::Int | Type::Long) => Box::<IntegerSum>::default(),
            (Self::Sum, Type::Float | Type::Double) => Box::<FloatSum>::default(),
            (Self::Sum | Self::Min | Self::Max, Type::BigInteger | Type::BigDecimal) => {
                Box::new(BigFold { aggregate: self, ty: ty.clone(), results: Vec::new() })
            }
            (Self::Min | Self::Max, Type::Int) => extreme::<Int32Type>(move |new, old| (new < old) == least),
            (Self::Min | Self::Max, Type::Long | Type::DateTime) => {
                extreme::<Int64Type>(move |new, old| (new < old) == least)
            }
            (Self::Min | Self::Max, Type::Float) => {
                extreme::<Float32Type>(move |new, old| beats(new.into(), old.into()))
            }
            (Self::Min | Self::Max, Type::Double) => extreme::<Float64Type>(beats),
            (Self::Min | Self::Max, Type::Chararray) => Box::new(TextExtreme { least, results: Vec::new(), bytes: 0 }),
            _ => bail!("values of type {ty} cannot be aggregated"),
        })
    }
}

/// Visits the values that are not null, each with its group.
#[inline]
fn for_each<T: ArrowPrimitiveType>(values: &Column, groups: &[u32], mut visit: impl FnMut(usize, T::Native)) {
    let numbers = values.as_primitive::<T>().values();
    match values.nulls().filter(|nulls| nulls.null_count() > 0) {
        None => groups.iter().zip(numbers.iter()).for_each(|(group, number)| visit(*group as usize, *number)),
        Some(nulls) => nulls.valid_indices().for_each(|row| visit(groups[row] as usize, numbers[row])),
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
        self.numbers.resize(group_count, T::Native::default());
        self.seen.resize(group_count, false);
        (&mut self.numbers, &mut self.seen)
    }

    fn into_column(self) -> Column {
        let nulls = self.seen.contains(&false).then(|| NullBuffer::from(self.seen));
        Arc::new(PrimitiveArray::<T>::new(self.numbers.into(), nulls))
    }
}

struct Count {
    with_nulls: bool,
    counts: Vec<i64>,
}

impl Count {
    fn new(with_nulls: bool) -> Self {
        Self { with_nulls, counts: Vec::new() }
    }
}

impl Accumulator for Count {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.counts.resize(group_count, 0);
        let counts = self.counts.as_mut_slice();
        groups.iter().for_each(|group| counts[*group as usize] += 1);
        if let Some(nulls) = values.nulls().filter(|nulls| !self.with_nulls && nulls.null_count() > 0) {
            (!nulls.inner()).set_indices().for_each(|row| counts[groups[row] as usize] -= 1);
        }
        Ok(())
    }

    fn merge(&mut self, partials: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.counts.resize(group_count, 0);
        for_each::<Int64Type>(partials, groups, |group, count| self.counts[group] += count);
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        Ok(Arc::new(Int64Array::from(self.counts)))
    }
}

#[derive(Default)]
struct IntegerSum {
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
struct FloatSum(Results<Float64Type>);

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

fn extreme<T: ArrowPrimitiveType>(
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

struct TextExtreme {
    least: bool,
    results: Vec<Option<Vec<u8>>>,
    bytes: usize,
}

impl Accumulator for TextExtreme {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.results.resize(group_count, None);
        for (text, group) in cells(values).iter().zip(groups) {
            match (text, &mut self.results[*group as usize]) {
                (Some(text), Some(best)) if (text < best.as_slice()) == self.least => text.clone_into(best),
                (Some(text), empty @ None) => {
                    self.bytes += text.len() + 16;
                    *empty = Some(text.to_vec());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        Ok(Arc::new(self.results.iter().map(Option::as_deref).collect::<BinaryViewArray>().to_string_view()?))
    }

    fn extra_bytes(&self) -> usize {
        self.bytes
    }
}

struct AnyValue {
    kept: Vec<Column>,
    count: u32,
    bytes: usize,
    /// For each group, where its value lies among those kept.
    places: Vec<u32>,
}

impl Accumulator for AnyValue {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.places.resize(group_count, u32::MAX);
        let mut firsts = Vec::new();
        for (row, group) in groups.iter().enumerate().filter(|(row, _)| values.is_valid(*row)) {
            if self.places[*group as usize] == u32::MAX {
                self.places[*group as usize] = self.count;
                self.count += 1;
                firsts.push(row as u32);
            }
        }
        let kept = compact(&take(values, &firsts.into())?)?;
        self.bytes += byte_size(&kept);
        self.kept.push(kept);
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        take(&concat(&self.kept)?, &indices_with_nulls(self.places, u32::MAX))
    }

    fn extra_bytes(&self) -> usize {
        self.bytes
    }
}

struct BigFold {
    aggregate: Aggregate,
    ty: Type,
    results: Vec<Value>,
}

impl Accumulator for BigFold {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.results.resize(group_count, Value::Null);
        for (value, group) in to_values(values, &self.ty).into_iter().zip(groups).filter(|(value, _)| !value.is_null())
        {
            let result = &mut self.results[*group as usize];
            match self.aggregate {
                _ if result.is_null() => *result = value,
                Aggregate::Sum => *result = arithmetic::big(arithmetic::Arithmetic::Add, result, &value),
                Aggregate::Min if compare_values(&value, result).is_lt() => *result = value,
                Aggregate::Max if compare_values(&value, result).is_gt() => *result = value,
                _ => {}
            }
        }
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        from_values(&self.ty, &self.results)
    }

    fn extra_bytes(&self) -> usize {
        self.results.len() * 64
    }
}

struct Average {
    sums: Box<dyn Accumulator>,
    counts: Count,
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
