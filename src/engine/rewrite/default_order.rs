//! In Pig's local mode GROUP, JOIN and DISTINCT come out in key order, and people rely on it. Ours hash,
//! so a sort is added wherever the order can be seen and the job is small or its rows are looked at.

use std::collections::HashSet;

use crate::plan::build::{self, choose, is_null, member};
use crate::plan::{Expr, Item, JoinKind, Operator, Relation, Rewritten, SortKey, Summary, identity, topological};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expectation {
    /// Only what is shown is in key order.
    Shown,
    /// So is what is stored, limited, numbered or streamed.
    Stored,
    /// So are ties in ORDER, and the insides of bags.
    Everywhere,
}

impl Expectation {
    pub fn for_input_of(bytes: u64) -> Self {
        match bytes >> 20 {
            0..4 => Self::Everywhere,
            4..64 => Self::Stored,
            _ => Self::Shown,
        }
    }
}

/// The nodes whose order matters.
pub fn observed(roots: &[Relation], shown: &[bool], expectation: Expectation) -> HashSet<usize> {
    let stored = expectation >= Expectation::Stored;
    let watched = roots.iter().zip(shown).filter(|(_, shown)| **shown || stored);
    let mut observed: HashSet<usize> = watched.map(|(root, _)| identity(root)).collect();
    for node in topological(roots).iter().rev() {
        let own = observed.contains(&identity(node));
        let of_inputs = match node.operator {
            Operator::Filter(_) | Operator::Foreach(_) | Operator::Assert { .. } | Operator::Union => own,
            Operator::Limit(_) | Operator::Rank { .. } | Operator::Stream(_) => own || stored,
            Operator::Order(_) | Operator::Group(_) => expectation == Expectation::Everywhere,
            Operator::Rewritten(Rewritten::Aggregate { ref calls, .. }) => {
                expectation == Expectation::Everywhere
                    && calls.iter().any(|(summary, _)| matches!(summary, Summary::First { .. }))
            }
            _ => false,
        };
        observed.extend(node.inputs.iter().map(identity).filter(|_| of_inputs));
    }
    observed
}

pub fn sorted(node: Relation, observed: bool) -> Relation {
    match &node.operator {
        _ if !observed => node,
        Operator::Group(_) | Operator::Rewritten(Rewritten::Aggregate { .. }) => {
            order_by(&node, member(&build::row(&node), 0))
        }
        Operator::Distinct => order_by(&node, build::row(&node)),
        Operator::Join { keys, kind } => sorted_join(&node, keys, *kind),
        _ => node,
    }
}

fn order_by(node: &Relation, key: Expr) -> Relation {
    build::then(node, Operator::Order(vec![SortKey { expr: key, descending: false }]))
}

/// The keys ride through the join beside the rows, since a row without a schema cannot give them back.
fn sorted_join(node: &Relation, keys: &[Expr; 2], kind: JoinKind) -> Relation {
    let keyed =
        [0, 1].map(|side| build::project(&node.inputs[side], vec![keys[side].clone(), build::row(&node.inputs[side])]));
    let types =
        keyed.iter().flat_map(|side| [0, 1].map(|field| side.row_type().member(field).clone())).collect::<Vec<_>>();
    let keys = [0, 1].map(|side| member(&build::row(&keyed[side]), 0));
    let joined = build::node(Operator::Join { keys, kind }, keyed.into(), types, node);
    let [left_key, left, right_key, right] = [0, 1, 2, 3].map(|field| member(&build::row(&joined), field));
    let key = match kind {
        JoinKind::Inner | JoinKind::Left => left_key,
        JoinKind::Right => right_key,
        JoinKind::Full => choose(&is_null(&left_key), right_key, left_key.clone()),
    };
    let items = [left, right].map(|expr| Item { expr, flatten: true });
    build::instead_of(node, Operator::Foreach(items.into()), vec![order_by(&joined, key)])
}
