//! Moves each FILTER towards its LOAD, where the loader can skip the rows that fail.

use std::sync::Arc;

use super::Shared;
use super::slice::projection;
use crate::engine::usage::Usage;
use crate::plan::build::{self, all_of, conjuncts, substitute, with_inputs};
use crate::plan::{Expr, ExprKind, JoinKind, Node, Operator, Relation};

/// A filter that moves further than this saves little more, and each step copies a node.
const MOST_STEPS: usize = 16;

pub fn push_down(node: &Relation, shared: &Shared) -> Option<Relation> {
    let Operator::Filter(condition) = &node.operator else { return None };
    let pushed = Pusher { filter: node, shared }.below(&node.inputs[0], condition, MOST_STEPS)?;
    Some(Arc::new(Node { alias: node.alias.clone(), ..Node::clone(&pushed) }))
}

struct Pusher<'a> {
    filter: &'a Node,
    shared: &'a Shared,
}

impl Pusher<'_> {
    fn filtered(&self, input: &Relation, condition: &Expr, steps: usize) -> Relation {
        self.below(input, condition, steps).unwrap_or_else(|| self.above(input, condition))
    }

    fn above(&self, input: &Relation, condition: &Expr) -> Relation {
        let operator = Operator::Filter(condition.clone());
        Arc::new(Node { operator, inputs: vec![input.clone()], schema: input.schema.clone(), ..self.filter.clone() })
    }

    /// `node` with the condition applied somewhere inside it.
    fn below(&self, node: &Relation, condition: &Expr, steps: usize) -> Option<Relation> {
        let steps = steps.checked_sub(1).filter(|_| !self.shared.has(node))?;
        match &node.operator {
            Operator::Filter(first) => {
                let both = all_of([conjuncts(first), conjuncts(condition)].concat())?;
                Some(self.above(&node.inputs[0], &both))
            }
            _ if condition.is_volatile() => None,
            Operator::Order(_) | Operator::Union => Some(with_inputs(
                node,
                node.inputs.iter().map(|input| self.filtered(input, condition, steps)).collect(),
            )),
            Operator::Foreach(items) => {
                let (row, read) = (projection(node)?, Usage::of_row_in(condition));
                let is_copied = |expr: &Expr| expr.is_path() || matches!(expr.kind, ExprKind::Literal(_));
                let is_free = items
                    .iter()
                    .enumerate()
                    .all(|(place, item)| is_copied(&item.expr) || !read.member(place).is_read());
                (is_free && !row.is_volatile()).then(|| {
                    with_inputs(node, vec![self.filtered(&node.inputs[0], &substitute(condition, &row), steps)])
                })
            }
            Operator::Join { kind, .. } => self.on_sides(node, *kind, condition, steps),
            Operator::Cross => self.on_sides(node, JoinKind::Inner, condition, steps),
            _ => None,
        }
    }

    /// Each part of the condition that reads one side goes to it, unless the join pads that side with nulls.
    fn on_sides(&self, join: &Relation, kind: JoinKind, condition: &Expr, steps: usize) -> Option<Relation> {
        let (width, left_width) = (join.schema.as_ref()?.len(), join.inputs[0].schema.as_ref()?.len());
        let sides = [(0..left_width, JoinKind::Left), (left_width..width, JoinKind::Right)];
        let (mut rest, mut inputs) = (conjuncts(condition), join.inputs.clone());
        let part_count = rest.len();
        for ((fields, preserving), input) in sides.into_iter().zip(&mut inputs) {
            let reads_only_side = |part: &Expr| {
                let read = Usage::of_row_in(part);
                (0..width).all(|field| fields.contains(&field) || !read.member(field).is_read())
            };
            let may_move = kind == JoinKind::Inner || kind == preserving;
            if let Some(own) = all_of(rest.extract_if(.., |part| may_move && reads_only_side(part)).collect()) {
                let row = build::row(input);
                // The other side's places are never read.
                let field = |field: usize| build::member(&row, field.saturating_sub(fields.start));
                let wide_row = build::tuple((0..fields.end).map(field).collect(), &row);
                *input = self.filtered(input, &substitute(&own, &wide_row), steps);
            }
        }
        let (moved, joined) = (rest.len() < part_count, with_inputs(join, inputs));
        moved.then(|| all_of(rest).map_or_else(|| joined.clone(), |rest| self.above(&joined, &rest)))
    }
}
