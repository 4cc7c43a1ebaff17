//! PLOT: bars, a line or a histogram, whichever suits the fields.

use anyhow::{Result, bail};
use arrow_array::Array;
use unicode_width::UnicodeWidthStr;

use super::summary::{Histogram, brief, position, profiles};
use super::table::names;
use super::text::{cut, grouped, padded, rounded};
use super::{Runner, Screen, members};
use crate::column;
use crate::diagnostic::{Diagnostic, counted, printable};
use crate::plan::{Relation, build};
use crate::types::{DateTime, Type, Value};

const INK: anstyle::Style = anstyle::AnsiColor::Cyan.on_default();

struct Bar {
    label: String,
    length: f64,
    /// The length, as it is printed.
    figure: String,
}

pub fn plot(relation: &Relation, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let screen = Screen { width: screen.width.clamp(30, 120), ..screen };
    let room = screen.height.saturating_sub(5).max(5);
    let types: Vec<&Type> = relation.schema.as_deref().unwrap_or_default().iter().map(|field| &field.ty).collect();
    let is_axis = |ty: &Type| ty.is_number() || *ty == Type::DateTime;
    // Big numbers and untyped amounts are read as doubles.
    let amount = |index: usize| {
        let field = build::member(&build::row(relation), index);
        let is_plain = matches!(field.ty, Type::Int | Type::Long | Type::Float | Type::DateTime);
        if is_plain { field } else { build::cast(&field, &Type::Double) }
    };
    let picture = match types[..] {
        [ty] if is_axis(ty) => histogram(&build::project(relation, vec![amount(0)]), room.min(24), runner, screen)?,
        [ty] if !ty.is_complex() => frequencies(relation, room, runner, screen)?,
        [x, y] if is_axis(x) && (y.is_number() || *y == Type::Bytearray) => {
            line(&build::project(relation, vec![amount(0), amount(1)]), room.min(16), runner, screen)?
        }
        [_, y] if y.is_number() || *y == Type::Bytearray => {
            let label = build::member(&build::row(relation), 0);
            labelled(&build::project(relation, vec![label, amount(1)]), room, runner, screen)?
        }
        _ => bail!(
            Diagnostic::unplaced("PLOT takes one field, or two of which the second is a number")
                .with_hint("choose them in brackets: PLOT (FOREACH sales GENERATE town, amount);")
        ),
    };
    let title = names(relation).into_iter().rev().collect::<Vec<_>>().join(" by ");
    Ok(format!("{}\n{picture}", screen.bold(&cut(&printable(&title), screen.width))))
}

fn labelled(relation: &Relation, room: usize, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let rows = runner.first(relation, room + 1)?;
    let text = |value: &Value| if value.is_null() { "∅".into() } else { brief(value) };
    let bar = |row: &Value| {
        let [label, amount] = members(row) else { return None };
        let length = position(amount);
        let figure = length.filter(|_| amount.as_long().is_none()).map_or_else(|| text(amount), rounded);
        Some(Bar { label: text(label), length: length.unwrap_or(0.0), figure })
    };
    let more =
        if rows.len() > room { format!("the first {}; there are more", counted(room, "row")) } else { String::new() };
    Ok(bars(&rows.iter().take(room).filter_map(bar).collect::<Vec<_>>(), &more, screen))
}

fn frequencies(relation: &Relation, room: usize, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let (rows, profiles) = profiles(relation, runner)?;
    let Some(profile) = profiles.first() else { return Ok(String::new()) };
    let about = if profile.is_exact() { "" } else { "≈" };
    let bar = |(value, count): (&Value, u64)| Bar {
        label: brief(value),
        length: count as f64,
        figure: format!("{about}{}", grouped(count)),
    };
    let note = format!(
        "{}, {about}{} distinct, {}",
        counted(rows as usize, "row"),
        grouped(profile.distinct()),
        counted((rows - profile.count) as usize, "null")
    );
    Ok(bars(&profile.commonest(room, 1).into_iter().map(bar).collect::<Vec<_>>(), &note, screen))
}

fn histogram(relation: &Relation, bins: usize, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let (rows, profiles) = profiles(relation, runner)?;
    let Some((profile, histogram)) =
        profiles.first().and_then(|profile| Some((profile, Histogram::of(profile, bins)?)))
    else {
        return Ok(bars(&[], "", screen));
    };
    let Histogram { start, step, counts } = histogram;
    let (about, like) = (if profile.is_exact() { "" } else { "≈" }, profile.extremes.as_ref().map(|ends| &ends[0]));
    let is_whole = matches!(profile.ty, Type::Int | Type::Long);
    let bar = |(bin, count): (usize, &u64)| {
        let [from, to] = [0.0, if is_whole { step - 1.0 } else { step }]
            .map(|end| tick(start + bin as f64 * step + end, like, step));
        let label = if from == to { from } else { format!("{from} – {to}") };
        Bar { label, length: *count as f64, figure: format!("{about}{}", grouped(*count)) }
    };
    let note = format!("{}, {}", counted(rows as usize, "row"), counted((rows - profile.count) as usize, "null"));
    Ok(bars(&counts.iter().enumerate().map(bar).collect::<Vec<_>>(), &note, screen))
}

/// A place on an axis of values like this one, as exact as marks `step` apart need.
fn tick(place: f64, like: Option<&Value>, step: f64) -> String {
    const DAY: f64 = 86_400_000.0;
    match like {
        Some(Value::DateTime(time)) => {
            let text = super::text::shown(&Value::DateTime(DateTime::new(place as i64, time.zone())));
            text.chars().take(if step >= DAY { "2020-01-01".len() } else { "2020-01-01T00:00:00".len() }).collect()
        }
        // Steps of 0.1 miss zero by a hair.
        _ if place.abs() < step / 1e6 => rounded(0.0),
        _ => rounded(place),
    }
}

/// Negative bars go left from the axis.
fn bars(bars: &[Bar], note: &str, screen: Screen) -> String {
    let widest = |text: fn(&Bar) -> &str| bars.iter().map(|bar| text(bar).width()).max().unwrap_or(0);
    let (label_width, figure_width) = (widest(|bar| &bar.label).min(screen.width / 2 - 4), widest(|bar| &bar.figure));
    let (least, most) =
        bars.iter().fold((0.0_f64, 0.0_f64), |(least, most), bar| (least.min(bar.length), most.max(bar.length)));
    let scale =
        screen.width.saturating_sub(label_width + figure_width + 4) as f64 / (most - least).max(f64::MIN_POSITIVE);
    let left_width = (-least * scale).round() as usize;
    let mut text = String::new();
    for Bar { label, length, figure } in bars {
        let eighths = (length.abs() * scale * 8.0).ceil() as usize;
        let (left, right) = match *length < 0.0 {
            true => ("█".repeat(eighths.div_ceil(8).min(left_width)), String::new()),
            false => (String::new(), "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]),
        };
        let (label, left) = (padded(&cut(label, label_width), label_width), format!("{left:>left_width$}"));
        text +=
            &format!("{label} {figure:>figure_width$} {}│{}\n", screen.paint(INK, &left), screen.paint(INK, &right));
    }
    let note = if bars.is_empty() && note.is_empty() { "there is nothing to draw" } else { note };
    if note.is_empty() { text } else { text + &screen.dim(note) + "\n" }
}

/// Joins the points from left to right, in Braille dots: two across and four down in each character.
fn line(relation: &Relation, height: usize, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let (ty, mut points, mut like) = (relation.row_type(), Vec::new(), None);
    for rows in runner.batches(relation)? {
        let (xs, ys) = (column::member(&rows, 0)?, column::member(&rows, 1)?);
        for row in 0..rows.len() {
            let x = column::value_at(&xs, ty.member(0), row);
            if let Some(point) = position(&x).zip(position(&column::value_at(&ys, ty.member(1), row))) {
                points.push(point);
                like.get_or_insert(x);
            }
        }
    }
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (Some(&(left, _)), Some(&(right, _))) = (points.first(), points.last()) else {
        return Ok(bars(&[], "", screen));
    };
    let (low, high) =
        points.iter().fold((f64::MAX, f64::MIN), |(low, high), point| (low.min(point.1), high.max(point.1)));
    let labels = [(0, rounded(high)), (height - 1, rounded(low))];
    let margin = labels.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
    let width = screen.width.saturating_sub(margin + 2).max(10);

    let scaled = |value: f64, from: f64, to: f64, dots: usize| {
        if from == to { dots as f64 / 2.0 } else { (value - from) / (to - from) * (dots - 1) as f64 }
    };
    let dot =
        |(x, y): (f64, f64)| (scaled(x, left, right, 2 * width).round(), scaled(y, high, low, 4 * height).round());
    let mut canvas = vec![vec![0_u8; width]; height];
    let mut from = dot(points[0]);
    for to in points.iter().map(|point| dot(*point)) {
        let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs()).max(1.0);
        for share in (0..=steps as usize).map(|step| step as f64 / steps) {
            let [x, y] =
                [(from.0, to.0), (from.1, to.1)].map(|(from, to)| (from + (to - from) * share).round() as usize);
            canvas[y / 4][x / 2] |= [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]][y % 4][x % 2];
        }
        from = to;
    }

    let mut text = String::new();
    for (index, row) in canvas.iter().enumerate() {
        let label = labels.iter().find(|(line, _)| *line == index).map_or("", |(_, label)| label);
        let dots = row
            .iter()
            .map(|dots| if *dots == 0 { ' ' } else { char::from_u32(0x2800 + u32::from(*dots)).unwrap_or(' ') });
        text += &format!("{label:>margin$} │{}\n", screen.paint(INK, dots.collect::<String>().trim_end()));
    }
    let [first, last] = [left, right].map(|end| tick(end, like.as_ref(), (right - left) / 4.0));
    let gap = width.saturating_sub(first.len());
    Ok(text + &format!("{:margin$} └{}\n{:margin$}  {first}{last:>gap$}\n", "", "─".repeat(width), ""))
}
