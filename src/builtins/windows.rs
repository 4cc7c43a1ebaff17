//! Piggybank's window functions, which work on a sorted bag.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{Array, Float64Array, Int64Array, UInt32Array};

use super::call::{Call, Cell, numbers_of, range_of};
use super::entry::Form::Fit;
use super::entry::{Builtin, Fitted, entry};
use super::sets::keyed_column;
use super::{CallSite, type_named};
use crate::column::aggregate::Aggregate;
use crate::column::key::keys_of;
use crate::column::{Column, Lists, concat, from_values, lists, member, offsets_from_lengths, take, to_values, tuples};
use crate::types::{Field, Type, Value};

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        ".Over",
        "For each tuple of a sorted bag, a function of the window from `before` tuples back to `after` ahead. \
         -1 is unbounded, and the default runs from the start to the tuple itself. The functions are `count`; \
         `sum`, `avg`, `min` and `max`, each with a type as in `sum(int)`; `row_number`, `first_value`, \
         `last_value` and `cume_dist`; `lead` and `lag`, with a distance and a default; `ntile`, with a count; and \
         `rank`, `dense_rank` and `percent_rank`, with the sort columns, counted from 0. DEFINE may name and type \
         the result, as in `'total:long'`.",
        &[("items:bag, function:chararray, [before:int], [after:int], [more:any...] -> bag", Fit(over))],
        &[
            ("Over({(3),(10),(2)}, 'sum(int)')", "{(3),(13),(15)}"),
            ("Over({(3),(10),(2)}, 'max(int)', 0, 1)", "{(10),(10),(2)}"),
            ("Over({(7),(7),(9)}, 'rank', -1, -1, 0)", "{(1),(1),(3)}"),
            ("Over({(7),(8),(9)}, 'lag', 1, 0, 1, -1)", "{(-1),(7),(8)}"),
        ],
    )
    .with_options(1),
    entry(
        ".Stitch",
        "The tuples of the first bag, each followed by the fields at the same place in the other bags.",
        &[("bags:bag... -> bag", Fit(stitch))],
        &[("Stitch({(1),(2)}, {('a'),('b')})", "{(1,a),(2,b)}")],
    ),
];

#[derive(Clone, Copy)]
enum Analytic {
    Fold(Aggregate),
    RowNumber,
    FirstValue,
    LastValue,
    /// Lead is 1, and lag -1.
    Shift(i64),
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
}

impl Analytic {
    fn named(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().split('(').next().unwrap_or_default() {
            "count" => Self::Fold(Aggregate::Count),
            "sum" => Self::Fold(Aggregate::Sum),
            "avg" => Self::Fold(Aggregate::Avg),
            "min" => Self::Fold(Aggregate::Min),
            "max" => Self::Fold(Aggregate::Max),
            "row_number" => Self::RowNumber,
            "first_value" => Self::FirstValue,
            "last_value" => Self::LastValue,
            "lead" => Self::Shift(1),
            "lag" => Self::Shift(-1),
            "rank" => Self::Rank,
            "dense_rank" => Self::DenseRank,
            "percent_rank" => Self::PercentRank,
            "cume_dist" => Self::CumeDist,
            "ntile" => Self::Ntile,
            _ => bail!("`{name}` is not a window function"),
        })
    }
}

struct Over {
    function: Analytic,
    /// The type that the first column is read as.
    input: Type,
    before: Option<i64>,
    after: Option<i64>,
    /// The whole numbers among the arguments after the window.
    numbers: Vec<i64>,
}

fn over(call: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    let constant = |index: usize| call.arguments.get(index).map(|argument| argument.constant.as_ref());
    let number = |index, default| constant(index).map_or(Some(default), |value| value?.as_long());
    let (Some(name), Some(before), Some(after)) =
        (constant(1).flatten().and_then(Value::as_str), number(2, -1), number(3, 0))
    else {
        bail!("the function and the window must be constants");
    };
    let (function, mut input) = (Analytic::named(name)?, params[0].member(0).clone());
    if let Analytic::Fold(aggregate @ (Aggregate::Sum | Aggregate::Avg | Aggregate::Min | Aggregate::Max)) = function {
        let named = name.split(['(', ')']).nth(1).and_then(|keyword| type_named(&keyword.to_lowercase()));
        input = if input == Type::Bytearray { named.filter(|ty| *ty != input).unwrap_or(Type::Double) } else { input };
        ensure!(input.is_number() || matches!(aggregate, Aggregate::Min | Aggregate::Max), "`{name}` needs numbers");
    }
    let numbers: Vec<i64> = (4..params.len()).map_while(|index| number(index, 0)).collect();
    let is_ranking = matches!(function, Analytic::Rank | Analytic::DenseRank | Analytic::PercentRank | Analytic::Ntile);
    ensure!(
        !is_ranking || !numbers.is_empty(),
        "`{name}` needs a number after the window, as in `'{name}', -1, -1, 1`"
    );
    let natural = match function {
        Analytic::Fold(aggregate) => aggregate.result_type(&input),
        Analytic::FirstValue | Analytic::LastValue | Analytic::Shift(_) => input.clone(),
        Analytic::PercentRank | Analytic::CumeDist => Type::Double,
        _ => Type::Int,
    };
    let field = declared_result(call, &params[0], &natural)?;
    let bound = |rows| Some(rows).filter(|rows| *rows != -1);
    let (over, declared) =
        (Over { function, input, before: bound(before), after: bound(after), numbers }, field.ty.clone());
    Ok(Fitted::new(Type::bag(Some(vec![field].into())), move |call| {
        let bags = call.lists(0);
        bags.with_items(tuples(vec![call.cast(&over.run(call, &bags)?, &natural, &declared)?], bags.items.len())?)
    }))
}

/// DEFINE gives `name:type`, a type, or `true` for the name of the bag's column with `_over` after it.
fn declared_result(call: &CallSite<'_>, bag: &Type, natural: &Type) -> Result<Field> {
    let Some(option) = call.spec.arguments.first() else { return Ok(Field::unnamed(natural.clone())) };
    if option.eq_ignore_ascii_case("true") {
        let name = bag.schema().and_then(|schema| schema.first()?.name.as_ref()).map(|name| format!("{name}_over"));
        return Ok(Field { name, ty: natural.clone() });
    }
    let (name, keyword) = option.split_once(':').unwrap_or(("result", option));
    let ty = type_named(&keyword.trim().to_lowercase()).with_context(|| format!("`{keyword}` is not a type"))?;
    Ok(Field::named(name, ty))
}

impl Over {
    fn run(&self, call: &Call<'_>, bags: &Lists) -> Result<Column> {
        let values = || call.cast(&member(&bags.items, 0)?, call.types[0].member(0), &self.input);
        let pick = |source: &Column, place: &dyn Fn(&Range<usize>, usize) -> Option<usize>| {
            take(source, &each_item(bags).map(|(bag, item)| Some(place(&bag, item)? as u32)).collect::<UInt32Array>())
        };
        match self.function {
            Analytic::Fold(aggregate) => self.fold(aggregate, call, bags, &values()?),
            Analytic::RowNumber => Ok(by_position(bags, |index, _| index as i32 + 1)),
            Analytic::CumeDist => Ok(by_position(bags, |index, count| (index + 1) as f64 / count as f64)),
            Analytic::Ntile => {
                Ok(by_position(bags, |index, count| (index * self.numbers[0].min(count) / count) as i32 + 1))
            }
            Analytic::FirstValue => {
                pick(&values()?, &|bag, item| step(bag, item, self.before.map(|rows| -rows), bag.start))
            }
            Analytic::LastValue => pick(&values()?, &|bag, item| self.window(bag, item).last()),
            Analytic::Shift(direction) => {
                let (distance, owners) = (direction * self.numbers.first().unwrap_or(&1), bags.owners());
                let defaults = call.columns.get(5).map(|defaults| call.cast(defaults, &call.types[5], &self.input));
                let default = |item: usize| call.columns.get(5).map(|_| owners.len() + owners[item] as usize);
                let source = concat(&[values()].into_iter().chain(defaults).collect::<Result<Vec<_>>>()?)?;
                pick(&source, &|bag, item| step(bag, item, Some(distance), item).or_else(|| default(item)))
            }
            Analytic::Rank | Analytic::DenseRank | Analytic::PercentRank => self.rank(call, bags),
        }
    }

    fn window(&self, bag: &Range<usize>, item: usize) -> Range<usize> {
        let within = |place: i64| place.clamp(bag.start as i64, bag.end as i64) as usize;
        let start = self.before.map_or(bag.start, |rows| within(item as i64 - rows));
        start..self.after.map_or(bag.end, |rows| within(item as i64 + rows + 1)).max(start)
    }

    fn rank(&self, call: &Call<'_>, bags: &Lists) -> Result<Column> {
        let keys = self
            .numbers
            .iter()
            .map(|column| keyed_column(bags, &call.types[0], *column))
            .collect::<Result<Vec<_>>>()?;
        let mut rank = 0;
        let ranks = each_item(bags).map(|(bag, item)| {
            rank = match self.function {
                _ if item == bag.start => 1,
                _ if keys.iter().all(|(_, keys)| keys.value(item) == keys.value(item - 1)) => rank,
                Analytic::DenseRank => rank + 1,
                _ => item - bag.start + 1,
            };
            (rank, bag.len())
        });
        Ok(match self.function {
            Analytic::PercentRank => {
                f64::column(ranks.map(|(rank, count)| (rank - 1) as f64 / (count - 1) as f64).collect(), None)
            }
            _ => i32::column(ranks.map(|(rank, _)| rank as i32).collect(), None),
        })
    }

    fn fold(&self, aggregate: Aggregate, call: &Call<'_>, bags: &Lists, values: &Column) -> Result<Column> {
        let known = |item: &usize| values.is_valid(*item);
        let widened = |ty| call.cast(values, &self.input, ty);
        match (aggregate, &self.input) {
            (Aggregate::Count, _) => self
                .sweep(call, bags, 0, |count: i64, item| count + i64::from(known(&item)))
                .map(|counts| i64::column(counts, None)),
            (Aggregate::Min | Aggregate::Max, _) => {
                let keys = keys_of(values, &self.input);
                let is_better = |item, best: u32| {
                    keys.value(item).cmp(keys.value(best as usize)).is_gt() == (aggregate == Aggregate::Max)
                };
                let keep = |best: Option<u32>, item| {
                    if known(&item) && best.is_none_or(|best| is_better(item, best)) { Some(item as u32) } else { best }
                };
                take(values, &self.sweep(call, bags, None, keep)?.into())
            }
            (Aggregate::Sum, Type::Int | Type::Long) => {
                let longs = widened(&Type::Long)?;
                let longs = numbers_of::<i64>(&longs);
                let add = |sum: Option<i64>, item| {
                    if known(&item) { Some(longs[item].wrapping_add(sum.unwrap_or(0))) } else { sum }
                };
                Ok(Arc::new(Int64Array::from(self.sweep(call, bags, None, add)?)))
            }
            (_, Type::BigInteger | Type::BigDecimal) => {
                let windows = || each_item(bags).map(|(bag, item)| self.window(&bag, item));
                let offsets = offsets_from_lengths(windows().map(|window| window.len()))?;
                let items = take(values, &UInt32Array::from_iter_values(windows().flatten().map(|item| item as u32)))?;
                aggregate.over_bags(
                    &lists(offsets, tuples(vec![items.clone()], items.len())?, None)?,
                    &self.input,
                    call.context,
                )
            }
            _ => {
                let doubles = widened(&Type::Double)?;
                let doubles = numbers_of::<f64>(&doubles);
                let add = |(sum, count): (f64, f64), item| {
                    if known(&item) { (sum + doubles[item], count + 1.0) } else { (sum, count) }
                };
                let result =
                    |(sum, count)| (count > 0.0).then(|| if aggregate == Aggregate::Avg { sum / count } else { sum });
                Ok(Arc::new(self.sweep(call, bags, (0.0, 0.0), add)?.into_iter().map(result).collect::<Float64Array>()))
            }
        }
    }

    /// Folds each window. One that starts where the last did only takes in the new items.
    fn sweep<S: Copy>(&self, call: &Call<'_>, bags: &Lists, empty: S, add: impl Fn(S, usize) -> S) -> Result<Vec<S>> {
        let (mut state, mut covered) = (empty, 0..0);
        let states = each_item(bags).map(|(bag, item)| {
            call.context.check_cancelled()?;
            let window = self.window(&bag, item);
            let (from, start) = if window.start == covered.start && window.end >= covered.end {
                (state, covered.end)
            } else {
                (empty, window.start)
            };
            (state, covered) = ((start..window.end).fold(from, &add), window);
            Ok(state)
        });
        states.collect()
    }
}

/// Each tuple's place, with the places of its bag.
fn each_item(bags: &Lists) -> impl Iterator<Item = (Range<usize>, usize)> {
    bags.ranges().flat_map(|bag| bag.clone().map(move |item| (bag.clone(), item)))
}

/// The place so far from an item, if it is in the bag.
fn step(bag: &Range<usize>, item: usize, distance: Option<i64>, unbounded: usize) -> Option<usize> {
    distance
        .map_or(Some(unbounded), |distance| item.checked_add_signed(distance as isize))
        .filter(|place| bag.contains(place))
}

fn by_position<T: Cell>(bags: &Lists, value: impl Fn(i64, i64) -> T) -> Column {
    T::column(each_item(bags).map(|(bag, item)| value((item - bag.start) as i64, bag.len() as i64)).collect(), None)
}

fn stitch(_: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    let schemas: Option<Vec<_>> = params.iter().map(Type::schema).collect();
    let fitted = match schemas {
        Some(schemas) => {
            Fitted::new(Type::bag(Some(schemas.iter().flat_map(|schema| schema.to_vec()).collect())), stitch_columns)
        }
        None => Fitted::new(Type::bag(None), stitch_values),
    };
    Ok(fitted.named("stitched"))
}

fn stitch_columns(call: &Call<'_>) -> Result<Column> {
    let (first, mut members) = (call.lists(0), Vec::new());
    for bags in call.columns.iter().map(Lists::of) {
        let places = |(row, wanted): (usize, usize)| {
            range_of(&bags, row).map(|item| Some(item as u32)).chain(std::iter::repeat(None)).take(wanted)
        };
        let aligned = match bags.offsets == first.offsets {
            true => bags.items.clone(),
            false => take(&bags.items, &first.offsets.lengths().enumerate().flat_map(places).collect())?,
        };
        members.extend_from_slice(aligned.as_struct().columns());
    }
    first.with_items(tuples(members, first.items.len())?)
}

fn stitch_values(call: &Call<'_>) -> Result<Column> {
    let first = call.lists(0);
    let mut stitched = vec![Vec::new(); first.items.len()];
    for (bags, ty) in call.columns.iter().map(Lists::of).zip(call.types) {
        let mut items = to_values(&bags.items, &ty.element());
        for (place, item) in first.ranges().zip(bags.ranges()).flat_map(|(places, items)| places.zip(items)) {
            if let Value::Tuple(fields) = &mut items[item] {
                stitched[place].append(fields);
            }
        }
    }
    first.with_items(from_values(&Type::Tuple(None), &stitched.into_iter().map(Value::Tuple).collect::<Vec<_>>())?)
}
