//! SUMMARIZE: a profile of every field, from one pass on all cores.

mod profile;

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, Int32Array};
use parking_lot::Mutex;

use super::grid::{Cell, Grid, Heading};
use super::table::names;
use super::text::{cut, grouped, rounded, shown};
use super::{Runner, Screen};
use crate::column::cast::{Failures, cast};
use crate::column::{self, Column, Lists, Rows};
use crate::diagnostic::counted;
use crate::engine::{Destination, Output, Viewer};
use crate::plan::Relation;
use crate::runtime::Context;
use crate::storage::Append;
use crate::types::{DateTime, Type, Value};
pub use profile::Profile;

/// Distinct values are counted exactly up to the first in one field, and about the second in all.
const EXACT_LIMITS: (usize, usize) = (100_000, 2_000_000);
/// From this width on, each field takes one line and not two.
const WIDE: usize = 150;

pub fn summarize(relation: &Relation, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let (rows, profiles) = profiles(relation, runner)?;
    let mut labels = Vec::new();
    for (name, field) in names(relation).iter().zip(relation.schema.as_deref().unwrap_or_default()) {
        label(name, &field.ty, &mut labels);
    }
    labels.extend((labels.len()..profiles.len()).map(|index| (format!("${index}"), "bytearray".into())));

    let lines = labels.iter().zip(&profiles).map(|((name, ty), profile)| line(name, ty, profile, rows));
    let titles = ["field", "type", "nulls", "distinct", "min", "max", "mean", "histogram", "commonest", ""];
    let mut grid = Grid::default();
    if screen.width >= WIDE {
        grid.headings = titles[..9].iter().map(|title| Heading::new(title, "")).collect();
        grid.rows = lines
            .map(|(mut cells, commonest)| {
                cells.push(Cell::text(commonest.join(", ")));
                cells
            })
            .collect();
    } else {
        grid.headings = titles.chunks(2).map(|pair| Heading::new(pair[0], pair[1])).collect();
        for (mut cells, commonest) in lines {
            cells.extend((0..2).map(|place| Cell::text(commonest.get(place).cloned().unwrap_or_default())));
            grid.rows.extend([0, 1].map(|first| cells.iter().skip(first).step_by(2).cloned().collect()));
        }
    }
    let note = if profiles.iter().all(Profile::is_exact) { "" } else { "; ≈ marks an estimate" };
    Ok(grid.draw(screen, &format!("{}{note}", counted(rows as usize, "row"))))
}

/// The number of rows, and a profile for each of their simple parts.
pub fn profiles(relation: &Relation, runner: Runner<'_>) -> Result<(u64, Vec<Profile>)> {
    let profiler = Profiler { ty: relation.row_type(), context: runner.context, idle: Mutex::default() };
    // So that an empty relation has profiles too.
    profiler.view(&column::nulls(&profiler.ty, 0)).map(drop)?;
    let output =
        Output { relation: relation.clone(), destination: Destination::Show(&profiler), span: relation.span.clone() };
    let rows = runner.engine.run(&[output], runner.context)?.iter().sum();
    let mut whole: Vec<Profile> = Vec::new();
    for (index, part) in profiler.idle.into_inner().into_iter().flat_map(|profiles| profiles.into_iter().enumerate()) {
        match whole.get_mut(index) {
            Some(profile) => profile.merge(part),
            None => whole.push(part),
        }
    }
    whole.iter_mut().for_each(Profile::finish);
    Ok((rows, whole))
}

struct Profiler<'a> {
    ty: Type,
    context: &'a Context,
    /// A thread takes one set of profiles for a batch, and puts it back.
    idle: Mutex<Vec<Vec<Profile>>>,
}

impl Viewer for Profiler<'_> {
    fn view(&self, rows: &Rows) -> Result<Append<'_>> {
        let mut parts = Vec::new();
        if self.ty.schema().is_some() {
            self.split(rows, &self.ty, &mut parts)?;
        } else {
            for index in 0..Lists::of(rows).offsets.lengths().max().unwrap_or(0) {
                parts.push((column::member(rows, index)?, Type::Bytearray));
            }
        }
        let mut profiles = self.idle.lock().pop().unwrap_or_default();
        let limit = EXACT_LIMITS.0.min(EXACT_LIMITS.1 / parts.len().max(1));
        profiles.extend(parts.iter().skip(profiles.len()).map(|(_, ty)| Profile::new(ty.clone(), limit)));
        profiles.iter_mut().zip(&parts).try_for_each(|(profile, (column, _))| profile.add(column))?;
        self.idle.lock().push(profiles);
        Ok(Box::new(|| Ok(())))
    }
}

impl Profiler<'_> {
    /// A tuple stands for its members, and a bag or a map for its size. [`label`] goes the same way.
    fn split(&self, column: &Column, ty: &Type, parts: &mut Vec<(Column, Type)>) -> Result<()> {
        match ty {
            Type::Tuple(Some(schema)) => {
                for (field, member) in schema.iter().zip(column.as_struct().columns()) {
                    self.split(member, &field.ty, parts)?;
                }
            }
            Type::Tuple(None) | Type::Bag(_) | Type::Map(_) => {
                let sizes = column.as_list::<i32>().offsets().lengths().map(|size| size as i32).collect();
                parts.push((Arc::new(Int32Array::new(sizes, column.nulls().cloned())), Type::Int));
            }
            Type::BigInteger | Type::BigDecimal => {
                parts.push((cast(column, ty, &Type::Double, self.context, &mut Failures::default())?, Type::Double));
            }
            _ => parts.push((column.clone(), ty.clone())),
        }
        Ok(())
    }
}

fn label(name: &str, ty: &Type, labels: &mut Vec<(String, String)>) {
    match ty {
        Type::Tuple(Some(schema)) => {
            schema
                .iter()
                .enumerate()
                .for_each(|(index, field)| label(&format!("{name}.{}", field.label(index)), &field.ty, labels));
        }
        _ if ty.is_complex() => labels.push((name.into(), format!("{} size", ty.keyword()))),
        Type::BigInteger | Type::BigDecimal => labels.push((name.into(), format!("{} ≈", ty.keyword()))),
        _ => labels.push((name.into(), ty.keyword().into())),
    }
}

/// The cells of one field, and its commonest values.
fn line(name: &str, ty: &str, profile: &Profile, rows: u64) -> (Vec<Cell>, Vec<String>) {
    let about = if profile.is_exact() { "" } else { "≈" };
    let nulls = Cell::number(grouped(rows - profile.count));
    let extreme = |end: usize| profile.extremes.as_ref().map_or(String::new(), |ends| brief(&ends[end]));
    let mean = match (profile.sum / profile.count as f64, &profile.extremes) {
        (mean, Some([Value::DateTime(first), _])) => {
            brief(&Value::DateTime(DateTime::new(mean as i64, first.zone()))).split('T').next().unwrap_or("").into()
        }
        (mean, Some(_)) if profile.ty.is_number() => rounded(mean),
        _ => String::new(),
    };
    let share = |(value, count): (&Value, u64)| {
        let percent = 100.0 * count as f64 / rows as f64;
        let share =
            if percent < 1.0 { format!("{about}{} rows", grouped(count)) } else { format!("{about}{percent:.0}%") };
        format!("{} ({share})", cut(&brief(value), 24))
    };
    let cells = vec![
        Cell::text(crate::diagnostic::printable(name)),
        Cell::text(ty).faint(),
        if rows == profile.count { nulls.faint() } else { nulls },
        Cell::number(format!("{about}{}", grouped(profile.distinct()))),
        Cell::text(extreme(0)),
        Cell::text(extreme(1)),
        Cell::text(mean),
        Cell::text(Histogram::of(profile, 10).map_or(String::new(), |histogram| histogram.sparkline())),
    ];
    (cells, profile.commonest(3, 2).into_iter().map(share).collect())
}

/// A value without the zeros that most datetimes end in.
pub fn brief(value: &Value) -> String {
    match (value, shown(value)) {
        (Value::DateTime(_), text) => text.replace("T00:00:00.000Z", "").replace(".000", ""),
        (_, text) if text.is_empty() => "''".into(),
        (_, text) => text,
    }
}

/// A number or a datetime as a point on an axis.
pub fn position(value: &Value) -> Option<f64> {
    let number = match *value {
        Value::Float(number) => number.into(),
        Value::Double(number) => number,
        Value::DateTime(time) => time.millis() as f64,
        ref other => other.as_long()? as f64,
    };
    number.is_finite().then_some(number)
}

pub struct Histogram {
    pub start: f64,
    pub step: f64,
    pub counts: Vec<u64>,
}

impl Histogram {
    /// At most so many bins of one round width.
    pub fn of(profile: &Profile, bins: usize) -> Option<Self> {
        let points: Vec<(f64, u64)> =
            profile.weighted().iter().filter_map(|(value, count)| Some((position(value)?, *count))).collect();
        let ends = profile.extremes.iter().flatten().filter_map(position).chain(points.iter().map(|point| point.0));
        let (least, most) = (ends.clone().reduce(f64::min)?, ends.reduce(f64::max)?);
        let finest = most / bins as f64 - least / bins as f64;
        let is_whole = matches!(profile.ty, Type::Int | Type::Long);
        let finest = if is_whole || finest < f64::MIN_POSITIVE { finest.max(1.0) } else { finest };
        let unit = 10_f64.powf(finest.log10().floor());
        let round =
            [1.0, 2.0, 5.0, 10.0, 20.0].map(|factor| factor * unit).map(|step| ((least / step).floor() * step, step));
        // The last bin of fractions takes in its upper end, or a round maximum would get a bin to itself.
        let needed = |(start, step): (f64, f64)| {
            let reach = most / step - start / step;
            (if is_whole { reach.floor() + 1.0 } else { reach.ceil().max(1.0) }) as usize
        };
        let round = round.into_iter().find(|choice| needed(*choice) <= bins);
        let (start, step) = round.filter(|_| profile.ty != Type::DateTime).unwrap_or((least, finest));
        let bins = needed((start, step)).clamp(1, bins);
        let mut counts = vec![0; bins];
        points.iter().for_each(|(point, count)| counts[(((point - start) / step) as usize).min(bins - 1)] += count);
        Some(Self { start, step, counts })
    }

    fn sparkline(&self) -> String {
        let tallest = self.counts.iter().copied().max().unwrap_or(0).max(1);
        let blocks = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        self.counts.iter().map(|count| blocks[(count * 8).div_ceil(tallest) as usize]).collect()
    }
}
