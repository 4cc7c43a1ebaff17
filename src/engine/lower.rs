//! From a rewritten plan to the steps that run it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::cache::ColumnCache;
use super::graph::Graph;
use super::inputs::Inputs;
use super::job::Job;
use super::operators::aggregate::{self, Aggregation};
use super::operators::buffer::Buffer;
use super::operators::group::{self, Grouping};
use super::operators::join::{self, Join};
use super::operators::sequence::{InSequence, Limit, Rank};
use super::operators::sort::{Order, Sort};

use super::operators::{self, load, output, streaming};
use super::rewrite::Shared;
use super::rounds::SCALAR;
use super::usage::{self, Usages};
use crate::plan::{Expr, ExprKind, JoinKind, Operator, Relation, Rewritten, build, identity, topological};
use crate::types::Value;

/// The part of a plan that runs here and now. On one machine it is the whole.
pub struct Part<'a> {
    pub has: &'a dyn Fn(&Relation) -> bool,
    /// The steps that give rows from outside the part, by the node and the port that take them.
    pub received: HashMap<(usize, usize), usize>,
    /// Which of how many shares of each LOAD to read.
    pub share: Option<(usize, usize)>,
}

impl Part<'_> {
    pub fn whole() -> Self {
        Self { has: &|_| true, received: HashMap::new(), share: None }
    }
}

/// Adds the steps for a part of a plan to the graph, and gives the step of each node, by its identity.
pub fn lower(
    roots: &[Relation],
    part: Part<'_>,
    graph: &mut Graph<'_>,
    job: &Arc<Job>,
    inputs: &Inputs,
    cache: Option<&Arc<ColumnCache>>,
) -> Result<HashMap<usize, usize>> {
    let nodes = topological(roots);
    let shared = Shared::among(&nodes, roots);
    let mut lowering = Lowering {
        graph,
        received: part.received,
        share: part.share,
        job,
        inputs,
        cache,
        usages: Usages::new(&nodes, roots),
        limits: limits(&nodes, &shared),
        sizes: inputs.estimates(&nodes),
        steps: HashMap::new(),
        scalar_steps: HashMap::new(),
    };
    let nodes: Vec<Relation> = nodes.into_iter().filter(part.has).collect();
    // A filter on a LOAD that nothing else reads becomes part of the scan.
    let is_scanned = |node: &Relation| match (&node.operator, node.inputs.as_slice()) {
        (Operator::Filter(_), [input]) if matches!(input.operator, Operator::Load(_)) => {
            (part.has)(input) && !shared.has(input) && load::fields_of(input, lowering.usages.of(input)).is_some()
        }
        _ => false,
    };
    let filters: HashMap<usize, &Relation> =
        nodes.iter().filter(|node| is_scanned(node)).map(|filter| (identity(&filter.inputs[0]), filter)).collect();
    for node in nodes.iter().filter(|node| !filters.contains_key(&identity(node))) {
        let step = match node.inputs.first().filter(|input| filters.contains_key(&identity(input))) {
            Some(scanned) => lowering.scan(scanned, Some(node))?,
            None => lowering.step(node)?,
        };
        lowering.steps.insert(identity(node), step);
    }
    Ok(lowering.steps)
}

/// The nodes of which only the first rows are wanted, and how many.
fn limits(nodes: &[Relation], shared: &Shared) -> HashMap<usize, usize> {
    let mut limits = HashMap::new();
    for node in nodes.iter().rev().filter(|node| node.inputs.len() == 1 && !shared.has(&node.inputs[0])) {
        let limit = match &node.operator {
            Operator::Limit(count) => match &count.kind {
                ExprKind::Literal(Value::Long(count)) => usize::try_from(*count).ok().map(|count| count.max(1)),
                _ => None,
            },
            Operator::Foreach(items) if !items.iter().any(|item| item.makes_rows()) => {
                limits.get(&identity(node)).copied()
            }
            Operator::Rank { .. } => limits.get(&identity(node)).copied(),
            _ => None,
        };
        limits.extend(limit.map(|limit| (identity(&node.inputs[0]), limit)));
    }
    limits
}

struct Lowering<'l, 'g> {
    graph: &'l mut Graph<'g>,
    received: HashMap<(usize, usize), usize>,
    share: Option<(usize, usize)>,
    job: &'l Arc<Job>,
    inputs: &'l Inputs,
    cache: Option<&'l Arc<ColumnCache>>,
    usages: Usages,
    limits: HashMap<usize, usize>,
    sizes: HashMap<usize, f64>,
    steps: HashMap<usize, usize>,
    scalar_steps: HashMap<usize, usize>,
}

impl<'g> Lowering<'_, 'g> {
    fn step(&mut self, node: &Relation) -> Result<usize> {
        let (job, own) = (self.job.clone(), self.usages.of(node).clone());
        let input_type = || node.inputs[0].row_type();
        Ok(match node.operator.clone() {
            Operator::Load(_) => self.scan(node, None)?,
            Operator::Values(values) => {
                let is_first = self.share.is_none_or(|(share, _)| share == 0);
                self.add(node, load::values(if is_first { &values } else { &[] }, &node.row_type())?)
            }
            Operator::Filter(condition) => self.add(node, streaming::filter_rows(job, condition, own)),
            Operator::Foreach(items) => {
                let wanted =
                    usage::of_items(&items, &own, &node.row_type()).iter().map(usage::Usage::is_read).collect();
                self.add(node, streaming::foreach(job, items, wanted, node.row_type()))
            }
            Operator::Union => self.add(node, streaming::union(own)),
            Operator::Assert { condition, message } => {
                self.add(node, streaming::assert(job, condition, message, input_type()))
            }
            Operator::Group(keys) => {
                let row_types = node.inputs.iter().map(|input| input.row_type()).collect();
                self.add(
                    node,
                    Grouping::new(group::Inputs { job, keys, row_types, usages: usage::passed_on(node, &own) }),
                )
            }
            Operator::Distinct => {
                let recipe = aggregate::Recipe {
                    job,
                    key: build::row(node),
                    calls: Vec::new(),
                    usages: Vec::new(),
                    key_is_row: true,
                };
                self.add(node, Aggregation::new(recipe)?)
            }
            Operator::Rewritten(Rewritten::Aggregate { key, calls }) => {
                let usages = usage::of_arguments(&calls, &own);
                self.add(node, Aggregation::new(aggregate::Recipe { job, key, calls, usages, key_is_row: false })?)
            }

            Operator::Join { keys, kind } => {
                let keeps = |side| kind == side || kind == JoinKind::Full;
                self.join(node, keys, [keeps(JoinKind::Left), keeps(JoinKind::Right)], true)
            }
            Operator::Cross => {
                let same_key = build::literal(Value::Int(0), &build::row(node));
                self.join(node, [same_key.clone(), same_key], [false; 2], true)
            }
            Operator::Rewritten(Rewritten::AntiJoin { keys }) => self.join(node, keys, [true, false], false),
            Operator::Order(keys) => {
                let (usage, limit) =
                    (usage::of_inputs(node, &own).remove(0), self.limits.get(&identity(node)).copied());
                self.add(node, Sort::new(Order { job, keys, usage, limit }))
            }
            Operator::Limit(count) => self.add(node, InSequence(Limit::new(&job, &count))),
            Operator::Rank { keys, dense } => {
                let (input_type, output_type) = (input_type(), node.row_type());
                self.add(node, InSequence(Rank { job, keys, dense, input_type, output_type, last: Default::default() }))
            }
            Operator::Stream(streamer) => self.add(node, Buffer::feeding(&job, &streamer)),
        })
    }

    fn scan(&mut self, node: &Relation, filter: Option<&Relation>) -> Result<usize> {
        let Operator::Load(load) = &node.operator else { anyhow::bail!("only a LOAD can be scanned") };
        let mut scan = load::scan_of(node, load, self.inputs.files(load).to_vec(), self.usages.of(node));
        if let Some((filter, Operator::Filter(condition))) = filter.map(|filter| (filter, &filter.operator)) {
            scan = load::with_filter(scan, self.job, condition, self.usages.of(filter));
        }
        let after = filter.map(|filter| self.scalars_of(filter)).unwrap_or_default();
        let source = load::load(self.job.clone(), load.clone(), scan, self.cache.cloned(), self.share);
        Ok(self.graph.add(source, Vec::new(), after, &node.span))
    }

    /// Builds the table from the side that looks smaller.
    fn join(&mut self, node: &Relation, keys: [Expr; 2], keeps_unmatched: [bool; 2], pairs: bool) -> usize {
        let builds_left = self.sizes[&identity(&node.inputs[0])] < self.sizes[&identity(&node.inputs[1])];
        let by_port = if builds_left { [0, 1] } else { [1, 0] };
        let usages = usage::passed_on(node, self.usages.of(node));
        let sides = by_port.map(|side| join::Side {
            key: keys[side].clone(),
            row_type: node.inputs[side].row_type(),
            usage: usages[side].clone(),
            keeps_unmatched: keeps_unmatched[side],
        });
        let recipe = join::Recipe { job: self.job.clone(), sides, builds_left, pairs: pairs.then(|| node.row_type()) };
        let (inputs, after) = (by_port.map(|side| self.input(node, side)).into(), self.scalars_of(node));
        self.graph.add(Join::new(recipe), inputs, after, &node.span)
    }

    fn add(&mut self, node: &Relation, operator: impl operators::Operator + 'g) -> usize {
        let inputs = (0..node.inputs.len()).map(|port| self.input(node, port)).collect();
        let after = self.scalars_of(node);
        self.graph.add(operator, inputs, after, &node.span)
    }

    fn input(&self, node: &Relation, port: usize) -> usize {
        self.received.get(&(identity(node), port)).copied().unwrap_or_else(|| self.steps[&identity(&node.inputs[port])])
    }

    fn scalars_of(&mut self, node: &Relation) -> Vec<usize> {
        let step_of = |relation: Relation| {
            *self.scalar_steps.entry(identity(&relation)).or_insert_with(|| {
                let input = self
                    .received
                    .get(&(identity(&relation), SCALAR))
                    .copied()
                    .unwrap_or_else(|| self.steps[&identity(&relation)]);
                let scalar = output::Scalar { job: self.job.clone(), relation, row: Default::default() };
                self.graph.add(scalar, vec![input], Vec::new(), &node.span)
            })
        };
        node.scalars().into_iter().map(step_of).collect()
    }
}
