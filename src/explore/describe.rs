//! DESCRIBE and `aliases` on a terminal.

use anyhow::Result;

use super::grid::{Cell, Grid, Heading};
use super::text::shown;
use super::{Runner, Screen, members};
use crate::check::{Alias, Aliases};
use crate::diagnostic::printable;
use crate::plan::{Operator, Relation, topological};
use crate::types::{DateTime, Field, Schema, Type, Value, Zone};

/// How many rows tell what a field looks like.
const SAMPLE: usize = 200;

pub fn describe(schema: &Schema, screen: Screen) -> String {
    let mut grid = Grid { headings: ["", "field", "type"].map(|name| Heading::new(name, "")).into(), rows: Vec::new() };
    for (index, field) in schema.iter().enumerate() {
        let first = grid.rows.len();
        add_field(field, field.name.as_deref().unwrap_or(""), "", "", &mut grid.rows);
        grid.rows[first][0] = Cell::text(format!("${index}")).faint();
    }
    grid.draw(screen, "")
}

/// A row for the field, and below it rows for those inside it.
fn add_field(field: &Field, name: &str, branch: &str, trunk: &str, rows: &mut Vec<Vec<Cell>>) {
    let (mut ty, mut text) = (&field.ty, String::new());
    while let Type::Map(values) = ty {
        (ty, text) = (values, text + "map of ");
    }
    let inner = ty.schema().map_or(&[][..], |schema| schema);
    text += ty.keyword();
    if ty.is_complex() && inner.is_empty() {
        text += ", fields unknown";
    }
    rows.push(vec![Cell::default(), Cell::text(format!("{branch}{}", printable(name))), Cell::text(text)]);
    for (index, member) in inner.iter().enumerate() {
        let (fork, onward) = if index + 1 == inner.len() { ("└ ", "  ") } else { ("├ ", "│ ") };
        add_field(member, &member.label(index), &format!("{trunk}{fork}"), &format!("{trunk}{onward}"), rows);
    }
}

/// For a relation without a schema: what `$0`, `$1`... look like, if its first rows are quick to get.
pub fn describe_unknown(name: &str, relation: &Relation, runner: Runner<'_>, screen: Screen) -> Result<String> {
    let heading = format!("Schema for {name} unknown.\n");
    let is_quick = topological(std::slice::from_ref(relation)).iter().all(|node| match &node.operator {
        Operator::Load(load) => load.location.matches().is_ok(),
        other => matches!(other, Operator::Filter(_) | Operator::Foreach(_) | Operator::Limit(_) | Operator::Union),
    });
    let rows = if is_quick { runner.first(relation, SAMPLE)? } else { Vec::new() };
    let Some(width) = rows.iter().map(|row| members(row).len()).max() else { return Ok(heading) };

    let mut grid = Grid {
        headings: ["", "looks like", "first values"].map(|name| Heading::new(name, "")).into(),
        rows: Vec::new(),
    };
    let mut declared = Vec::new();
    for index in 0..width {
        let values: Vec<String> =
            rows.iter().filter_map(|row| members(row).get(index).filter(|value| !value.is_null())).map(shown).collect();
        let ty = looks_like(&values);
        grid.rows.push(vec![
            Cell::text(format!("${index}")),
            Cell::text(ty),
            Cell::text(values[..values.len().min(8)].join(", ")),
        ]);
        declared.push(format!("f{index}:{ty}"));
    }
    Ok(heading + &grid.draw(screen, &format!("to name them: AS ({})", declared.join(", "))))
}

fn looks_like(values: &[String]) -> &'static str {
    // A leading zero marks a code, which would lose it as a number.
    let is_code = |text: &str| text.len() > 1 && text.starts_with('0') && !text.starts_with("0.");
    let all = |test: &dyn Fn(&str) -> bool| !values.is_empty() && values.iter().all(|text| test(text));
    let is_between = |open, close| all(&|text| text.starts_with(open) && text.ends_with(close));
    match () {
        () if all(&|text| !is_code(text) && text.parse::<i32>().is_ok()) => "int",
        () if all(&|text| !is_code(text) && text.parse::<i64>().is_ok()) => "long",
        () if all(&|text| !is_code(text) && text.parse::<f64>().is_ok()) => "double",
        () if all(&|text| text.to_lowercase().parse::<bool>().is_ok()) => "boolean",
        () if all(&|text| text.contains('-') && DateTime::parse_iso(text.as_bytes(), Zone::UTC).is_some()) => {
            "datetime"
        }
        () if is_between("(", ")") => "tuple()",
        () if is_between("{(", ")}") => "bag{}",
        () if is_between("[", "]") && all(&|text| text.contains('#') || text == "[]") => "map[]",
        () => "chararray",
    }
}

pub fn list_aliases(aliases: &Aliases, screen: Screen) -> String {
    let row = |alias: &Alias| {
        let field = |(index, field): (usize, &Field)| format!("{}:{}", field.label(index), field.ty.keyword());
        let fields =
            alias.relation.schema.as_ref().map(|schema| schema.iter().enumerate().map(field).collect::<Vec<_>>());
        let fields = fields.map_or(Cell::of(&Value::Null), |fields| Cell::text(printable(&fields.join(", "))));
        vec![Cell::text(&alias.name), fields]
    };
    let rows: Vec<_> = aliases.iter().map(row).collect();
    if rows.is_empty() {
        return "no aliases yet; `help LOAD` shows how to make one\n".into();
    }
    Grid { headings: ["alias", "fields"].map(|name| Heading::new(name, "")).into(), rows }.draw(screen, "")
}
