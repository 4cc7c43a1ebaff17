//! DUMP on a terminal.

use anyhow::Result;
use arrow_array::Array;
use arrow_array::cast::AsArray;
use parking_lot::Mutex;

use super::grid::{Cell, Grid, Heading};
use super::text::LONGEST;
use super::{Screen, limited, members};
use crate::column::{self, Column, Rows};
use crate::diagnostic::counted;
use crate::engine::Viewer;
use crate::plan::{Node, Operator, Relation};
use crate::runtime::Settings;
use crate::storage::Append;
use crate::types::{Type, Value};

/// When all rows are wanted, they come in tables of this many.
const PAGE: usize = 1000;
/// The frame, the headings, three remarks, the statement and the next prompt.
const OTHER_LINES: usize = 10;

type Print<'a> = Box<dyn Fn(&str) -> Result<()> + Sync + 'a>;

/// Draws rows as they arrive: the first screen of them, or as many as `snout.rows` says.
pub struct Table<'a> {
    relation: Relation,
    most: Option<usize>,
    screen: Screen,
    print: Print<'a>,
    /// The rows not drawn yet, and the number of all rows so far.
    state: Mutex<(Vec<Vec<Cell>>, usize)>,
}

impl<'a> Table<'a> {
    pub fn new(
        relation: &Relation,
        screen: Screen,
        settings: &Settings,
        print: impl Fn(&str) -> Result<()> + Sync + 'a,
    ) -> Result<Self> {
        let most = match settings.get("snout.rows").map(str::to_lowercase).as_deref() {
            Some("all") => None,
            None | Some("screen") => Some(screen.height.saturating_sub(OTHER_LINES).max(5)),
            Some(_) => settings.count("snout.rows")?,
        };
        Ok(Self { relation: relation.clone(), most, screen, print: Box::new(print), state: Mutex::default() })
    }

    /// The rows to send. One more than is shown tells that there are more.
    pub fn relation(&self) -> Relation {
        self.most.map_or_else(|| self.relation.clone(), |most| limited(&self.relation, most.saturating_add(1)))
    }

    fn draw(&self, rows: Vec<Vec<Cell>>, remark: &str) -> Result<()> {
        let grid = grid_of(&self.relation, rows);
        (self.print)(&match (grid.fits(self.screen), grid.rows.len()) {
            (true, _) => grid.draw(self.screen, remark),
            (false, ..=3) => grid.transposed().draw(self.screen, remark),
            (false, _) => grid.draw(self.screen, &format!("{remark}\nLIMIT to three rows or fewer to see every field")),
        })
    }
}

impl Viewer for Table<'_> {
    fn view(&self, rows: &Rows) -> Result<Append<'_>> {
        let ty = self.relation.row_type();
        let rows: Vec<Vec<Cell>> = (0..rows.len()).map(|row| cells(rows, &ty, row)).collect();
        Ok(Box::new(move || {
            let (waiting, count) = &mut *self.state.lock();
            for row in rows {
                *count += 1;
                if self.most.is_some_and(|most| *count > most) {
                    break;
                }
                if waiting.len() == PAGE {
                    self.draw(std::mem::take(waiting), "")?;
                }
                waiting.push(row);
            }
            Ok(())
        }))
    }

    fn finish(&self) -> Result<()> {
        let (rows, count) = std::mem::take(&mut *self.state.lock());
        let remark = match self.most.filter(|most| count > *most) {
            Some(most) => {
                format!("the first {}; there are more (SET snout.rows all; shows them)", counted(most, "row"))
            }
            None => counted(count, "row"),
        };
        self.draw(rows, &remark)
    }
}

/// Rows of a relation under its headings.
pub fn grid_of(relation: &Node, rows: Vec<Vec<Cell>>) -> Grid {
    let headings = match &relation.schema {
        Some(schema) => {
            let names = names(relation);
            schema.iter().zip(&names).map(|(field, name)| Heading::new(name, field.ty.keyword())).collect()
        }
        None => {
            let width = rows.iter().map(Vec::len).max().unwrap_or(1);
            (0..width).map(|index| Heading::new(&format!("${index}"), "bytearray")).collect()
        }
    };
    let mut grid = Grid { headings, rows };
    grid.align_points();
    let fields = relation.schema.as_deref().unwrap_or_default().iter().enumerate();
    fields.filter(|(_, field)| field.ty == Type::DateTime).for_each(|(column, _)| grid.shorten_dates(column));
    grid
}

/// Each field's name or, if it has none, the expression that made it.
pub fn names(relation: &Node) -> Vec<String> {
    let mut maker = relation;
    while let (
        Operator::Filter(_) | Operator::Distinct | Operator::Order(_) | Operator::Limit(_) | Operator::Assert { .. },
        [input],
    ) = (&maker.operator, maker.inputs.as_slice())
    {
        maker = input;
    }
    let mut made = Vec::new();
    if let Operator::Foreach(items) = &maker.operator {
        for item in items {
            let width = if item.flatten { item.expr.ty.schema().map_or(2, |schema| schema.len()) } else { 1 };
            let text = item.expr.span.text().split_whitespace().collect::<Vec<_>>().join(" ");
            made.extend(std::iter::repeat_n(
                Some(text).filter(|text| width == 1 && !text.contains("..") && text != "*"),
                width,
            ));
        }
    }
    let fields = relation.schema.as_deref().unwrap_or_default().iter().enumerate();
    fields
        .map(|(index, field)| field.name.clone().or_else(|| made.get(index)?.clone()).unwrap_or(field.label(index)))
        .collect()
}

fn cells(rows: &Rows, ty: &Type, row: usize) -> Vec<Cell> {
    let Some(fields) = rows.as_struct_opt() else {
        return members(&column::value_at(rows, ty, row)).iter().map(Cell::of).collect();
    };
    let cell = |(index, field): (usize, &Column)| {
        let cell = Cell::of(&start_of(field, ty.member(index), row));
        match (ty.member(index), field.as_list_opt::<i32>()) {
            (Type::Bag(_), Some(bags)) => cell.of_bag(bags.value_length(row) as usize),
            _ => cell,
        }
    };
    fields.columns().iter().enumerate().map(cell).collect()
}

/// A value with only as much of each bag as could be shown, since one bag may hold a whole file.
fn start_of(column: &Column, ty: &Type, row: usize) -> Value {
    match (ty, column.as_list_opt::<i32>(), column.as_struct_opt()) {
        _ if column.is_null(row) => Value::Null,
        (Type::Bag(tuple), Some(bags), _) => {
            let tuples = bags.value(row);
            Value::Bag(
                (0..tuples.len().min(LONGEST / "(),".len())).map(|row| start_of(&tuples, &tuple.ty, row)).collect(),
            )
        }
        (_, _, Some(tuples)) => {
            let fields = tuples.columns().iter().enumerate();
            Value::Tuple(fields.map(|(index, field)| start_of(field, ty.member(index), row)).collect())
        }
        _ => column::value_at(column, ty, row),
    }
}
