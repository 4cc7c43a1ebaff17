//! GROUP without bags, and DISTINCT.
//!
//! A thread folds rows into a table of its own for as long as that is small. Many groups go to tables
//! that all threads share, split by hash, so that no group is held twice and there is nothing to merge.
//! A shared table that outgrows its memory goes to an exchange as partial results, to be folded later.

mod groups;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use arrow_array::UInt64Array;
use arrow_array::cast::AsArray;
use parking_lot::Mutex;

use super::exchange::{self, Exchange};
use super::{Operator, Role, Worker, batch_ranges, tasks_for};
use crate::column::aggregate::Aggregate;
use crate::column::table::{ByGroup, HashKeys};
use crate::column::{Column, Emit, Rows, Tasks, member, tuples, unused};
use crate::engine::eval::Scope;
use crate::engine::job::Job;
use crate::engine::run::{Flow, Positions};
use crate::engine::usage::Usage;
use crate::plan::{Expr, ExprKind, Summary};
use groups::{Batch, Finished, Groups};

/// A thread's own table has at most this many groups, so that it stays near the processor.
const MOST_OWN_GROUPS: usize = 200_000;

pub struct Aggregation {
    recipe: Arc<Recipe>,
    shared: Vec<Mutex<Groups>>,
    overflow: Exchange,
}

pub struct Recipe {
    pub job: Arc<Job>,
    pub key: Expr,
    pub calls: Vec<(Summary, Expr)>,
    /// What is read of each call's argument.
    pub usages: Vec<Usage>,
    /// The key is the whole result, as in DISTINCT.
    pub key_is_row: bool,
}

impl Aggregation {
    pub fn new(recipe: Recipe) -> Result<Self> {
        // Enough tables that a thread mostly finds one free.
        let tables = (4 * recipe.job.threads).next_power_of_two().min(64);
        let shared = (0..tables).map(|_| Groups::new(&recipe, 0).map(Mutex::new)).collect::<Result<_>>()?;
        Ok(Self { overflow: Exchange::new(&recipe.job, &recipe.key.ty), shared, recipe: Arc::new(recipe) })
    }

    fn add_shared(&self, batch: &Batch) -> Result<()> {
        let (job, count) = (&self.recipe.job, self.shared.len());
        let tables: Vec<u32> = batch.keys.hashes.iter().map(|hash| *hash as u32 & (count as u32 - 1)).collect();
        let by_table = ByGroup::new(&tables, count, 0..tables.len() as u32);
        let parts = (0..count).filter(|table| !by_table.of(*table).is_empty());
        let mut parts = parts
            .map(|table| Ok((&self.shared[table], batch.take(by_table.of(table))?)))
            .collect::<Result<Vec<_>>>()?;
        while !parts.is_empty() {
            let free = parts.iter().enumerate().find_map(|(place, (table, _))| Some((place, table.try_lock()?)));
            let (place, mut groups) = free.unwrap_or_else(|| (0, parts[0].0.lock()));
            groups.add(&parts.swap_remove(place).1, &self.recipe.key.ty)?;
            if groups.byte_size() > job.memory.working_room() * job.threads / count {
                let full = std::mem::replace(&mut *groups, Groups::new(&self.recipe, 0)?);
                drop(groups);
                self.put_aside(full)?;
            }
        }
        Ok(())
    }

    fn put_aside(&self, groups: Groups) -> Result<()> {
        let (partials, mut feeder) = (groups.finish(&self.recipe, true)?, self.overflow.feeder());
        batch_ranges(partials.len).try_for_each(|range| feeder.push(&partials.rows(range)?))?;
        feeder.flush()
    }
}

impl Operator for Aggregation {
    fn role(&self, _: usize) -> Role {
        Role::Gathers
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        Ok(Box::new(Folder {
            aggregation: self,
            own: Some(Groups::new(&self.recipe, 0)?),
            positions: Positions::default(),
        }))
    }

    fn drain(&mut self) -> Result<Option<Tasks>> {
        let recipe = self.recipe.clone();
        let tables =
            std::mem::take(&mut self.shared).into_iter().map(Mutex::into_inner).filter(|groups| groups.len() > 0);
        if self.overflow.is_empty() {
            return Ok(Some(results(tables.collect(), recipe)));
        }
        tables.into_iter().try_for_each(|groups| self.put_aside(groups))?;
        Ok(Some(exchange::drain(&[&self.overflow], 1, move |share, emit| {
            let mut groups = Groups::new(&recipe, 0)?;
            for held in share.into_iter().flatten() {
                groups.add(&Batch::of_partials(&held.read()?, &recipe.key.ty), &recipe.key.ty)?;
            }
            let finished = groups.finish(&recipe, false)?;
            batch_ranges(finished.len).try_for_each(|range| recipe.emit(&finished, range, emit))
        })))
    }
}

/// A task for each batch of groups. The first task to need a table finishes it.
fn results(tables: Vec<Groups>, recipe: Arc<Recipe>) -> Tasks {
    let mut shares = Vec::new();
    for groups in tables {
        let ranges = batch_ranges(groups.len());
        let table = Arc::new((Mutex::new(Some(groups)), OnceLock::new()));
        shares.extend(ranges.map(|range| (table.clone(), range)));
    }
    // The first batch of every table comes first, so that the tables are finished side by side.
    shares.sort_by_key(|(_, range)| range.start > 0);
    tasks_for(shares, move |(table, range), emit| {
        let (groups, finished) = &*table;
        match finished.get_or_init(|| groups.lock().take().map(|groups| groups.finish(&recipe, false))) {
            Some(Ok(finished)) => recipe.emit(finished, range, emit),
            Some(Err(error)) => Err(anyhow!("{error:#}")),
            None => Ok(()),
        }
    })
}

impl Recipe {
    fn emit(&self, finished: &Finished, groups: Range<usize>, emit: Emit<'_>) -> Result<()> {
        let rows = finished.rows(groups)?;
        emit(if self.key_is_row { member(&rows, 0)? } else { rows })
    }

    fn arguments(&self, scope: &Scope<'_>, rows: usize, first_position: u64) -> Result<Vec<Column>> {
        let argument = |((summary, argument), usage): (&(Summary, Expr), &Usage)| match summary {
            Summary::Fold(Aggregate::CountStar) => Ok(unused(rows)),
            Summary::Fold(_) => usage.narrow(&scope.column(argument)?),
            Summary::First { .. } => {
                let mut members = usage.narrow(&scope.column(argument)?)?.as_struct().columns().to_vec();
                members.push(Arc::new(UInt64Array::from_iter_values(first_position..first_position + rows as u64)));
                tuples(members, rows)
            }
        };
        self.calls.iter().zip(&self.usages).map(argument).collect()
    }
}

struct Folder<'a> {
    aggregation: &'a Aggregation,
    /// `None` once it has grown too large.
    own: Option<Groups>,
    positions: Positions,
}

impl<'a> Worker<'a> for Folder<'a> {
    fn push(&mut self, rows: Rows, _: &Flow<'_, 'a>) -> Result<()> {
        let recipe = &self.aggregation.recipe;
        let scope = Scope::new(&recipe.job, &rows);
        let values = recipe.arguments(&scope, rows.len(), self.positions.advance(rows.len()))?;
        if let (ExprKind::Literal(_), Some(own)) = (&recipe.key.kind, self.own.as_mut().filter(|own| own.len() > 0)) {
            return own.fold(&values, &vec![0; rows.len()], false);
        }
        let key_column = scope.column(&recipe.key)?;
        let batch = Batch { keys: HashKeys::new(&key_column, &recipe.key.ty), key_column, values, are_partials: false };
        let Some(own) = &mut self.own else { return self.aggregation.add_shared(&batch) };
        let before = own.len();
        own.add(&batch, &recipe.key.ty)?;
        // While most rows still bring a new key, the table is far from its final size.
        let is_growing_fast = 2 * (own.len() - before) > rows.len() && own.len() > MOST_OWN_GROUPS / 4;
        let is_large = own.len() > MOST_OWN_GROUPS || own.byte_size() > recipe.job.memory.working_room() / 2;
        if is_growing_fast || is_large { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        let Some(own) = self.own.take().filter(|own| own.len() > 0) else { return Ok(()) };
        let (recipe, aggregation) = (&self.aggregation.recipe, self.aggregation);
        let partials = own.finish(recipe, true)?;
        batch_ranges(partials.len)
            .try_for_each(|range| aggregation.add_shared(&Batch::of_partials(&partials.rows(range)?, &recipe.key.ty)))
    }
}
