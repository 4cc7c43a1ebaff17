//! Functions that fold a bag.

use anyhow::{Result, ensure};
use arrow_buffer::NullBuffer;

use super::call::{Call, Cell, numbers_of, range_of};
use super::entry::Form::Fit;
use super::entry::{Builtin, Fitted, bag_of, entry};
use super::{CallSite, type_named};
use crate::column::aggregate::Aggregate;
use crate::column::{Column, from_values, lists, member, offsets_from_lengths, take, tuples};
use crate::diagnostic::Diagnostic;
use crate::types::{Type, Value};

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "COUNT",
        "The number of tuples whose first field is not null.",
        &[("rows:bag -> long", Fit(|call, params| fold(Aggregate::Count, call, params)))],
        &[("COUNT({(1),(null),(3)})", "2")],
    ),
    entry(
        "COUNT_STAR",
        "The number of tuples.",
        &[("rows:bag -> long", Fit(|call, params| fold(Aggregate::CountStar, call, params)))],
        &[("COUNT_STAR({(1),(null),(3)})", "3")],
    ),
    entry(
        "SUM IntSum LongSum FloatSum DoubleSum BigIntegerSum BigDecimalSum",
        "The sum of a column, or null if it has no values. Ints add up to a long, floats and bytearrays to a double.",
        &[("rows:bag -> number", Fit(|call, params| fold(Aggregate::Sum, call, params)))],
        &[("SUM({(1),(2),(4)})", "7")],
    ),
    entry(
        "AVG IntAvg LongAvg FloatAvg DoubleAvg BigIntegerAvg BigDecimalAvg",
        "The mean of the values that are not null: a double, or for big numbers a bigdecimal of up to 34 digits.",
        &[("rows:bag -> number", Fit(|call, params| fold(Aggregate::Avg, call, params)))],
        &[("AVG({(1),(2),(6)})", "3.0")],
    ),
    entry(
        "MIN IntMin LongMin FloatMin DoubleMin BigIntegerMin BigDecimalMin StringMin DateTimeMin",
        "The least number, text or datetime of a column. Bytearrays are read as doubles.",
        &[("rows:bag -> value", Fit(|call, params| fold(Aggregate::Min, call, params)))],
        &[("MIN({(3),(1),(2)})", "1")],
    ),
    entry(
        "MAX IntMax LongMax FloatMax DoubleMax BigIntegerMax BigDecimalMax StringMax DateTimeMax",
        "The greatest number, text or datetime of a column. Bytearrays are read as doubles.",
        &[("rows:bag -> value", Fit(|call, params| fold(Aggregate::Max, call, params)))],
        &[("MAX({('fig'),('pear')})", "pear")],
    ),
    entry(
        "COV stats.COV",
        "The covariance of each pair of columns, dividing by their length. DEFINE may give the columns' names.",
        &[("x:bag, y:bag... -> bag", Fit(|_, params| of_pairs(params, covariance)))],
        &[("COV({(1.0),(3.0)}, {(8.0),(2.0)})", "{(var0,var1,-3.0)}")],
    )
    .with_options(usize::MAX),
    entry(
        "COR stats.COR",
        "The correlation of each pair of columns. DEFINE may give the columns' names.",
        &[(
            "x:bag, y:bag... -> bag",
            Fit(|_, params| of_pairs(params, |x, y| covariance(x, y) / (covariance(x, x) * covariance(y, y)).sqrt())),
        )],
        &[("COR({(1.0),(3.0)}, {(8.0),(2.0)})", "{(var0,var1,-1.0)}")],
    )
    .with_options(usize::MAX),
];

fn fold(aggregate: Aggregate, call: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    let mut ty = params[0].member(0).clone();
    if !matches!(aggregate, Aggregate::Count | Aggregate::CountStar) {
        if let Some(schema) = params[0].schema().filter(|schema| schema.len() > 1) {
            let hint = format!("name the column, as in `bag.{}`", schema[0].label(0));
            return Err(Diagnostic::unplaced("the bag must have one column").with_hint(hint).into());
        }
        if ty == Type::Bytearray {
            ty = type_in_name(&call.spec.name).unwrap_or(Type::Double);
            params[0] = bag_of(ty.clone());
        }
        let is_ordered = matches!(aggregate, Aggregate::Min | Aggregate::Max);
        let fits = ty.is_number() || (is_ordered && matches!(ty, Type::Chararray | Type::DateTime));
        ensure!(fits, "the column must hold numbers, not values of type {}", ty.keyword());
    }
    let returns = aggregate.result_type(&ty);
    let fitted = Fitted::new(returns, move |call| aggregate.over_bags(&call.columns[0], &ty, call.context));
    Ok(Fitted { aggregate: Some(aggregate), ..fitted })
}

/// The long of `LongSum`.
fn type_in_name(name: &str) -> Option<Type> {
    let short = name.rsplit('.').next()?;
    type_named(&short.get(..short.len().checked_sub(3)?)?.to_lowercase().replace("string", "chararray"))
}

fn of_pairs(params: &mut [Type], statistic: fn(&[f64], &[f64]) -> f64) -> Result<Fitted> {
    params.fill(bag_of(Type::Double));
    Ok(Fitted::new(Type::opaque_bag(), move |call| each_pair(call, statistic)))
}

fn each_pair(call: &Call<'_>, statistic: fn(&[f64], &[f64]) -> f64) -> Result<Column> {
    let bags: Vec<_> = (0..call.columns.len()).map(|index| call.lists(index)).collect();
    let columns = bags.iter().map(|bags| member(&bags.items, 0)).collect::<Result<Vec<_>>>()?;
    let pairs: Vec<_> = (0..bags.len()).flat_map(|x| (x + 1..bags.len()).map(move |y| (x, y))).collect();
    let numbers = |index: usize, row| &numbers_of::<f64>(&columns[index])[range_of(&bags[index], row)];
    // As in Pig, a null among the numbers makes the whole result null.
    let is_whole = |row| {
        let has_null = |index: usize| {
            columns[index].null_count() > 0 && range_of(&bags[index], row).any(|item| columns[index].is_null(item))
        };
        !call.is_null(row)
            && (0..bags.len()).all(|index| !has_null(index) && numbers(index, row).len() == numbers(0, row).len())
    };
    let whole: NullBuffer = (0..call.rows).map(is_whole).collect();
    let each = || whole.valid_indices().flat_map(|row| pairs.iter().map(move |(x, y)| (row, *x, *y)));
    let name = |index| Value::Chararray(call.option(index).map_or_else(|| format!("var{index}"), String::from));
    let names = from_values(&Type::Bytearray, &(0..bags.len()).map(name).collect::<Vec<_>>())?;
    let (xs, ys): (Vec<u32>, Vec<u32>) = each().map(|(_, x, y)| (x as u32, y as u32)).unzip();
    let results = f64::column(each().map(|(row, x, y)| statistic(numbers(x, row), numbers(y, row))).collect(), None);
    let rows = tuples(vec![take(&names, &xs.into())?, take(&names, &ys.into())?, results.clone()], results.len())?;
    let open =
        call.cast(&rows, &Type::tuple_of([Type::Bytearray, Type::Bytearray, Type::Double]), &Type::Tuple(None))?;
    lists(offsets_from_lengths(whole.iter().map(|is_whole| usize::from(is_whole) * pairs.len()))?, open, Some(whole))
}

fn covariance(xs: &[f64], ys: &[f64]) -> f64 {
    let count = xs.len() as f64;
    let [x_mean, y_mean] = [xs, ys].map(|numbers| numbers.iter().sum::<f64>() / count);
    xs.iter().zip(ys).fold(0.0, |sum, (x, y)| sum + (x - x_mean) * (y - y_mean)) / count
}
