//! The rows of an example, running the plan on them, and pruning them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::goals::Goal;
use super::{Step, kernels};
use crate::column::key::value_key;
use crate::diagnostic::Cancelled;
use crate::explore::Runner;
use crate::plan::{ExprKind, Node, Operator, Relation, build, identity, topological};
use crate::runtime::Context;
use crate::types::Value;

/// How many rows of each input an example starts with, and how many one search adds.
pub const POOL: usize = 100;
/// While the example is still large, no step keeps more rows than this.
pub const LARGEST_TABLE: usize = 5000;
const ROUNDS: u64 = 100;
/// Past this, a slow function leaves the example longer than it need be.
const PRUNING_TIME: Duration = Duration::from_secs(5);

/// Rows for each step, by its place in [`Example::nodes`].
pub type Tables = Vec<Vec<Value>>;

pub struct Example<'a> {
    /// Reads the real data.
    pub runner: Runner<'a>,
    quiet: Arc<Context>,
    /// Chooses the numbers that stand for RANDOM's.
    round: Arc<AtomicU64>,
    /// Each after its inputs.
    pub nodes: Vec<Relation>,
    places: HashMap<usize, usize>,
    pub seeds: Vec<Seed>,
    /// For each step, whether its table holds all its real rows.
    pub is_whole: Vec<bool>,
}

/// A row of a LOAD.
#[derive(Clone)]
pub struct Seed {
    pub load: usize,
    pub row: Value,
    pub is_made_up: bool,
}

impl<'a> Example<'a> {
    pub fn new(relation: &Relation, runner: Runner<'a>, quiet: Arc<Context>) -> Result<Self> {
        let mut example = Self {
            runner,
            quiet,
            round: Arc::default(),
            nodes: Vec::new(),
            places: HashMap::new(),
            seeds: Vec::new(),
            is_whole: Vec::new(),
        };
        for original in topological(std::slice::from_ref(relation)) {
            let mut node = example.over(&original, |place| example.nodes[place].clone());
            node.transform_expressions(&mut kernels::without_chance(&original, &example.round));
            let (node, place) = (Arc::new(node), example.nodes.len());
            example.places.extend([(identity(&original), place), (identity(&node), place)]);
            example.is_whole.push(false);
            if node.inputs.is_empty() {
                let rows = runner.first(&node, POOL)?;
                example.is_whole[place] = rows.len() < POOL;
                example.seeds.extend(rows.into_iter().map(|row| Seed { load: place, row, is_made_up: false }));
            }
            example.nodes.push(node);
        }
        Ok(example)
    }

    pub fn place(&self, node: &Relation) -> usize {
        self.places[&identity(node)]
    }

    /// The node, reading other relations in place of its inputs and scalars.
    pub fn over(&self, node: &Node, stand_in: impl Fn(usize) -> Relation) -> Node {
        let mut node =
            Node { inputs: node.inputs.iter().map(|input| stand_in(self.place(input))).collect(), ..node.clone() };
        node.transform_expressions(&mut |expr| match &expr.kind {
            ExprKind::Scalar(relation) => {
                ExprKind::Scalar(stand_in(self.place(relation))).typed(expr.ty.clone(), &expr.span)
            }
            _ => expr,
        });
        node
    }

    /// A step as the rows given.
    pub fn given(&self, place: usize, rows: &[Value]) -> Relation {
        build::instead_of(&self.nodes[place], Operator::Values(rows.to_vec()), Vec::new())
    }

    /// Runs a plan that reads only given rows.
    pub fn evaluate(&self, relation: &Relation) -> Result<Vec<Value>> {
        Runner { context: &self.quiet, ..self.runner }.first(relation, LARGEST_TABLE)
    }

    pub fn tables(&self, seeds: &[Seed]) -> Result<Tables> {
        let mut tables: Tables = Vec::new();
        for (place, node) in self.nodes.iter().enumerate() {
            let rows = match (&node.operator, node.inputs.first()) {
                (_, None) => seeds.iter().filter(|seed| seed.load == place).map(|seed| seed.row.clone()).collect(),
                // It speaks of the whole relation, and need not hold for a part.
                (Operator::Assert { .. }, Some(input)) => tables[self.place(input)].clone(),
                _ => self.evaluate(&Arc::new(self.over(node, |input| self.given(input, &tables[input]))))?,
            };
            tables.push(rows);
        }
        Ok(tables)
    }

    /// Draws RANDOM's numbers again until the example shows the most, as a SAMPLE of few rows needs.
    pub fn try_other_draws(&self) -> Result<()> {
        let all: usize = (0..self.nodes.len()).map(|place| self.goals(place).len()).sum();
        let (mut best, is_drawn) = ((0, 0), Arc::strong_count(&self.round) > 1);
        for round in (0..ROUNDS).take_while(|_| is_drawn) {
            self.round.store(round, Ordering::Relaxed);
            let met = self.goals_met(&self.tables(&self.seeds)?)?.len();
            best = if met > best.0 { (met, round) } else { best };
            if met == all {
                break;
            }
        }
        self.round.store(best.1, Ordering::Relaxed);
        Ok(())
    }

    /// Drops every row that no goal needs.
    pub fn prune(&mut self) -> Result<()> {
        let goals = self.goals_met(&self.tables(&self.seeds)?)?;
        // Rows go from the back: the made-up ones first, and the start of a file last.
        self.seeds.sort_by_key(|seed| (seed.is_made_up, seed.load));
        self.drop_what_can_go(0..self.seeds.len(), &goals, Instant::now() + PRUNING_TIME)
    }

    /// Drops the whole range, or else what it can of each half.
    fn drop_what_can_go(&mut self, range: Range<usize>, goals: &[(usize, Goal)], deadline: Instant) -> Result<()> {
        if range.is_empty() || Instant::now() > deadline {
            return Ok(());
        }
        let fewer = [&self.seeds[..range.start], &self.seeds[range.end..]].concat();
        match self.tables(&fewer).and_then(|tables| self.goals_met(&tables)) {
            Ok(met) if goals.iter().all(|goal| met.contains(goal)) => self.seeds = fewer,
            Err(error) if error.is::<Cancelled>() => return Err(error),
            _ if range.len() == 1 => {}
            _ => {
                let middle = range.start + range.len() / 2;
                self.drop_what_can_go(middle..range.end, goals, deadline)?;
                self.drop_what_can_go(range.start..middle, goals, deadline)?;
            }
        }
        Ok(())
    }

    pub fn steps(&self) -> Result<Vec<Step>> {
        let real: Vec<Seed> = self.seeds.iter().filter(|seed| !seed.is_made_up).cloned().collect();
        let tables = self.tables(&self.seeds)?;
        let real_tables = if real.len() < self.seeds.len() { self.tables(&real)? } else { tables.clone() };
        let step = |((node, rows), mut real): ((&Relation, Vec<Value>), Vec<Value>)| {
            let marked = rows.into_iter().map(|row| {
                let is_made_up = !take_out(&mut real, &row);
                (row, is_made_up)
            });
            Step { node: node.clone(), rows: marked.collect() }
        };
        Ok(self.nodes.iter().zip(tables).zip(real_tables).map(step).collect())
    }
}

/// Removes one row equal to this, and says whether there was one. NaN equals itself here.
pub fn take_out(rows: &mut Vec<Value>, row: &Value) -> bool {
    let key = value_key(row);
    rows.iter().position(|other| value_key(other) == key).map(|place| rows.remove(place)).is_some()
}
