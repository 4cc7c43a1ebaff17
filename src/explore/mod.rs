//! Ways to look at a relation: tables, DESCRIBE, ILLUSTRATE, SUMMARIZE and PLOT. Each gives text.

mod describe;
mod grid;
pub mod help;
pub mod illustrate;
mod plot;
mod summary;
mod table;
mod text;

use std::sync::Arc;

use anyhow::Result;

use crate::column::{self, Rows};
use crate::engine::Engine;
use crate::plan::{Operator, Relation, build};
use crate::runtime::Context;
use crate::types::Value;
pub use describe::{describe, describe_unknown, list_aliases};
pub use illustrate::illustrate;
pub use plot::plot;
pub use summary::summarize;
pub use table::Table;

/// The settings that change only how results are drawn.
pub const SETTINGS: &[&str] = &["snout.rows", "snout.tables"];

/// The terminal that text is drawn for.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    pub width: usize,
    pub height: usize,
    pub colour: bool,
}

impl Screen {
    /// For tables that go to a file or a pipe, where no field is left out for want of room.
    pub const PAPER: Self = Self { width: usize::MAX, height: 100, colour: false };

    /// The text in a style, if there is colour.
    pub fn paint(self, style: anstyle::Style, text: &str) -> String {
        if self.colour && !style.is_plain() && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.into()
        }
    }

    fn dim(self, text: &str) -> String {
        self.paint(anstyle::Style::new().dimmed(), text)
    }

    fn bold(self, text: &str) -> String {
        self.paint(anstyle::Style::new().bold(), text)
    }
}

/// Runs the plans that these commands make up.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub engine: &'a Engine,
    pub context: &'a Arc<Context>,
}

impl Runner<'_> {
    fn batches(&self, relation: &Relation) -> Result<Vec<Rows>> {
        self.engine.collect(relation, self.context)
    }

    /// The first rows, each a tuple.
    fn first(&self, relation: &Relation, count: usize) -> Result<Vec<Value>> {
        let ty = relation.row_type();
        Ok(self.batches(&limited(relation, count))?.iter().flat_map(|rows| column::to_values(rows, &ty)).collect())
    }
}

/// LIMIT, which lets the engine stop reading.
pub fn limited(relation: &Relation, count: usize) -> Relation {
    build::then(relation, Operator::Limit(build::literal(Value::Long(count as i64), &build::row(relation))))
}

fn members(row: &Value) -> &[Value] {
    if let Value::Tuple(members) = row { members } else { &[] }
}
