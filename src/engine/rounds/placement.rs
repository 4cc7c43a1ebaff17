//! Which round runs each node, and how rows get from one round to a later one.

use std::collections::{HashMap, HashSet};

use crate::engine::usage::{self, Usage, Usages};
use crate::plan::{Expr, ExprKind, Operator, Relation, Rewritten, SortKey, build, identity};

/// The port through which a node reads a scalar.
pub const SCALAR: usize = usize::MAX;

#[derive(Clone)]
pub enum Route {
    /// Rows stay in their bucket.
    Stay,
    Hash(Expr),
    /// Each bucket gets a range of the keys. It takes a round more, to choose the ranges from a sample.
    Range(Vec<SortKey>),
    First,
    All,
}

/// Rows that one round sends to a later one.
pub struct Channel {
    pub from: Relation,
    pub usage: Usage,
    pub route: Route,
    /// The identity of the node that takes them, or for a scalar of `from`, and the port.
    pub to: (usize, usize),
    pub round: usize,
}

pub struct Placement {
    rounds: HashMap<usize, usize>,
    pub channels: Vec<Channel>,
}

impl Route {
    fn rounds(&self) -> usize {
        match self {
            Self::Stay => 0,
            Self::Range(_) => 2,
            _ => 1,
        }
    }

    /// How a node needs an input's rows, if it is to see all that belong together.
    fn needed_by(node: &Relation, port: usize) -> Self {
        // The key is worked out by the sender and again by the node, and both must get the same.
        let by = |key: &Expr| match key.is_volatile() || key.contains(|kind| matches!(kind, ExprKind::Scalar(_))) {
            true => Self::First,
            false => Self::Hash(key.clone()),
        };
        let all_by = |keys: &[Expr]| {
            if keys.iter().any(|key| matches!(by(key), Self::First)) { Self::First } else { by(&keys[port]) }
        };
        match &node.operator {
            Operator::Group(_) | Operator::Join { .. } | Operator::Rewritten(Rewritten::AntiJoin { .. }) => {
                all_by(&node.expressions())
            }
            Operator::Rewritten(Rewritten::Aggregate { key, .. }) => by(key),
            Operator::Distinct => Self::Hash(build::row(node)),
            Operator::Order(keys) => Self::Range(keys.clone()),
            Operator::Limit(_) | Operator::Rank { .. } => Self::First,
            Operator::Cross if port == 1 => Self::All,
            _ => Self::Stay,
        }
    }
}

impl Placement {
    /// `nodes` are in topological order. Those that are `local` work on each bucket as it is.
    pub fn new(nodes: &[Relation], usages: &Usages, local: &HashSet<usize>) -> Self {
        let needs = |node: &Relation| -> Vec<(Relation, usize, Route)> {
            let route = |port| if local.contains(&identity(node)) { Route::Stay } else { Route::needed_by(node, port) };
            let inputs = node.inputs.iter().enumerate().map(|(port, input)| (input.clone(), port, route(port)));
            inputs.chain(node.scalars().into_iter().map(|scalar| (scalar, SCALAR, Route::All))).collect()
        };
        let earliest = |sources: &HashMap<usize, usize>| {
            let mut rounds = HashMap::<usize, usize>::new();
            for node in nodes {
                let round = needs(node).iter().map(|(need, _, route)| rounds[&identity(need)] + route.rounds()).max();
                rounds.insert(identity(node), round.or_else(|| sources.get(&identity(node)).copied()).unwrap_or(0));
            }
            rounds
        };
        // Rows that wait are shuffled again in every round, so files are read as late as possible.
        let first_try = earliest(&HashMap::new());
        let mut latest = HashMap::<usize, usize>::new();
        for node in nodes.iter().rev() {
            let own = *latest.entry(identity(node)).or_insert(first_try[&identity(node)]);
            for (need, _, route) in needs(node) {
                let round = own.saturating_sub(route.rounds());
                latest.entry(identity(&need)).and_modify(|other| *other = round.min(*other)).or_insert(round);
            }
        }
        let rounds = earliest(&latest);

        let mut channels = Vec::<Channel>::new();
        for node in nodes {
            let (round, read) = (rounds[&identity(node)], usage::of_inputs(node, usages.of(node)));
            for (from, port, route) in needs(node).into_iter().filter(|(need, ..)| rounds[&identity(need)] < round) {
                let to = (identity(if port == SCALAR { &from } else { node }), port);
                if !channels.iter().any(|channel| (channel.to, channel.round) == (to, round)) {
                    channels.push(Channel {
                        usage: read.get(port).cloned().unwrap_or(Usage::All),
                        from,
                        route,
                        to,
                        round,
                    });
                }
            }
        }
        Self { rounds, channels }
    }

    pub fn round_of(&self, node: &Relation) -> usize {
        self.rounds[&identity(node)]
    }

    pub fn round_count(&self) -> usize {
        self.rounds.values().max().map_or(0, |last| last + 1)
    }
}
