//! What an example should show of each operator.

use std::sync::Arc;

use anyhow::Result;

use super::example::{Example, Tables};
use crate::explore::members;
use crate::plan::{ExprKind, JoinKind, Operator, Relation};
use crate::types::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// A row comes out.
    Yields,
    /// A row goes in that does not come out.
    Drops,
    /// Rows of all inputs meet on a key.
    Pairs,
    /// An outer join pads a row.
    Pads,
    /// A group has two rows or more.
    Gathers,
    /// Two rows come out, which an order needs, and which makes an input or the result look like a table.
    Several,
}

impl Example<'_> {
    pub fn goals(&self, place: usize) -> Vec<Goal> {
        let mut goals = vec![Goal::Yields];
        match &self.nodes[place].operator {
            Operator::Filter(_) | Operator::Distinct => goals.push(Goal::Drops),
            Operator::Limit(count) if matches!(unconverted(count), Some(..=4)) => goals.push(Goal::Drops),
            Operator::Join { kind: JoinKind::Inner, .. } => {}
            Operator::Join { .. } => goals.extend([Goal::Pairs, Goal::Pads]),
            Operator::Group(inputs) if inputs.len() > 1 => goals.extend([Goal::Pairs, Goal::Gathers]),
            Operator::Group(_) => goals.push(Goal::Gathers),
            Operator::Load(_) | Operator::Order(_) | Operator::Rank { .. } | Operator::Cross => {
                goals.push(Goal::Several)
            }
            _ => {}
        }
        if place + 1 == self.nodes.len() && !goals.contains(&Goal::Several) {
            goals.push(Goal::Several);
        }
        goals
    }

    pub fn goals_met(&self, tables: &Tables) -> Result<Vec<(usize, Goal)>> {
        let mut met = Vec::new();
        for place in 0..self.nodes.len() {
            for goal in self.goals(place) {
                if self.shows(place, goal, tables)? {
                    met.push((place, goal));
                }
            }
        }
        Ok(met)
    }

    pub fn shows(&self, place: usize, goal: Goal, tables: &Tables) -> Result<bool> {
        let (node, rows) = (&self.nodes[place], &tables[place]);
        let sizes = |row: &Value| -> Vec<usize> {
            members(row).iter().skip(1).map(|bag| if let Value::Bag(tuples) = bag { tuples.len() } else { 0 }).collect()
        };
        let pairs = || {
            Ok::<_, anyhow::Error>(
                self.evaluate(&inner(&self.over(node, |input| self.given(input, &tables[input]))))?.len(),
            )
        };
        Ok(match (goal, &node.operator) {
            (Goal::Yields, _) => !rows.is_empty(),
            (Goal::Several, _) => rows.len() > 1,
            (Goal::Drops, _) => node.inputs.iter().any(|input| tables[self.place(input)].len() > rows.len()),
            (Goal::Gathers, _) => rows.iter().any(|row| sizes(row).iter().any(|size| *size > 1)),
            (Goal::Pairs, Operator::Group(_)) => rows.iter().any(|row| !sizes(row).contains(&0)),
            (Goal::Pairs, _) => pairs()? > 0,
            (Goal::Pads, _) => pairs()? < rows.len(),
        })
    }
}

/// An outer join as an inner one.
pub fn inner(join: &crate::plan::Node) -> Relation {
    let mut node = join.clone();
    if let Operator::Join { kind, .. } = &mut node.operator {
        *kind = JoinKind::Inner;
    }
    Arc::new(node)
}

/// The number in `LIMIT a 3`.
fn unconverted(count: &crate::plan::Expr) -> Option<i64> {
    match &count.kind {
        ExprKind::Cast(inner) => unconverted(inner),
        ExprKind::Literal(value) => value.as_long(),
        _ => None,
    }
}
