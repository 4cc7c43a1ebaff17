//! Splits an operator into a half that shrinks each bucket's rows, and a half that finishes the work.

use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::rewrite::Halves;
use crate::plan::{ExprKind, Node, Operator, Relation, Rewritten, build, identity};

/// Adds the first halves to `local`.
pub fn split(node: Relation, local: &mut HashSet<usize>) -> Relation {
    let mut first_half = |half: Relation| {
        local.insert(identity(&half));
        half
    };
    match &node.operator {
        Operator::Distinct => build::with_inputs(&node, vec![first_half(Arc::new(Node::clone(&node)))]),
        Operator::Limit(count) if matches!(count.kind, ExprKind::Literal(_)) => {
            build::with_inputs(&node, vec![first_half(Arc::new(Node::clone(&node)))])
        }
        Operator::Rewritten(Rewritten::Aggregate { key, calls }) => {
            let Some(halves) = Halves::of(calls) else { return node };
            let partials = first_half(build::aggregate(&node, &node.inputs[0], key.clone(), halves.first()));
            let row = build::row(&partials);
            halves.second(&node, &partials, build::member(&row, 0), |half| build::member(&row, 1 + half))
        }
        _ => node,
    }
}
