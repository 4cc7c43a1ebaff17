//! GROUP without bags, and DISTINCT.
//!
//! Each thread folds its rows into a table of its own. Tables that are full or finished go to an
//! exchange as partial results, and each partition of those is folded once more.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;

use super::exchange::{self, Exchange, Feeder};
use super::{Operator, Role, Worker, emit_in_batches};
use crate::column::aggregate::{Accumulator, Aggregate};
use crate::column::table::{HashKeys, KeyTable};
use crate::column::{Column, Rows, Tasks, byte_size, compact, concat, member, take, tuples};
use crate::engine::eval::Scope;
use crate::engine::job::Job;
use crate::engine::run::Flow;
use crate::plan::{Expr, ExprKind};

pub struct Aggregation {
    recipe: Arc<Recipe>,
    partials: Exchange,
}

pub struct Recipe {
    pub job: Arc<Job>,
    pub key: Expr,
    pub calls: Vec<(Aggregate, Expr)>,
    /// The key is the whole result, as in DISTINCT.
    pub key_is_row: bool,
}

impl Aggregation {
    pub fn new(recipe: Recipe) -> Self {
        Self { partials: Exchange::new(&recipe.job, &recipe.key.ty), recipe: Arc::new(recipe) }
    }
}

impl Operator for Aggregation {
    fn role(&self, _: usize) -> Role {
        Role::Gathers
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        Ok(Box::new(Folder { groups: Groups::new(&self.recipe, 0)?, partials: self.partials.feeder() }))
    }

    fn drain(&mut self) -> Result<Option<Tasks>> {
        let recipe = self.recipe.clone();
        Ok(Some(exchange::drain(&[&self.partials], 1, move |share, emit| {
            let mut groups = Groups::new(&recipe, share.iter().flatten().map(|held| held.rows).sum())?;
            let partials = concat(&share.into_iter().flatten().map(|held| held.read()).collect::<Result<Vec<_>>>()?)?;
            let columns = partials.as_struct().columns();
            let numbers = groups.number(&columns[0])?;
            for (accumulator, column) in groups.accumulators.iter_mut().zip(&columns[1..]) {
                accumulator.merge(column, &numbers, groups.table.len())?;
            }
            let results = groups.into_rows(|accumulator| accumulator.finish(&recipe.job.context))?;
            emit_in_batches(&if recipe.key_is_row { member(&results, 0)? } else { results }, emit)
        })))
    }
}

struct Groups<'a> {
    recipe: &'a Recipe,
    table: KeyTable,
    /// The first value of each key, since equal keys need not look alike.
    keys: Vec<Column>,
    key_bytes: usize,
    accumulators: Vec<Box<dyn Accumulator>>,
}

impl<'a> Groups<'a> {
    fn new(recipe: &'a Recipe, capacity: usize) -> Result<Self> {
        let accumulators = recipe.calls.iter().map(|(aggregate, argument)| aggregate.accumulator(&argument.ty));
        let (table, accumulators) = (KeyTable::with_capacity(capacity), accumulators.collect::<Result<_>>()?);
        Ok(Self { recipe, table, keys: Vec::new(), key_bytes: 0, accumulators })
    }

    /// The group of each key.
    fn number(&mut self, keys: &Column) -> Result<Vec<u32>> {
        let (numbers, new_rows) = self.table.insert(&HashKeys::new(keys, &self.recipe.key.ty));
        if !new_rows.is_empty() {
            let new_keys = compact(&take(keys, &new_rows.into())?)?;
            self.key_bytes += byte_size(&new_keys);
            self.keys.push(new_keys);
        }
        Ok(numbers)
    }

    fn byte_size(&self) -> usize {
        let results = self.accumulators.iter().map(|accumulator| 16 * self.table.len() + accumulator.extra_bytes());
        self.table.byte_size() + self.key_bytes + results.sum::<usize>()
    }

    fn into_rows(self, result: impl Fn(Box<dyn Accumulator>) -> Result<Column>) -> Result<Rows> {
        let group_count = self.table.len();
        drop(self.table);
        let columns = [concat(&self.keys)].into_iter().chain(self.accumulators.into_iter().map(result));
        tuples(columns.collect::<Result<_>>()?, group_count)
    }
}

struct Folder<'a> {
    groups: Groups<'a>,
    partials: Feeder<'a>,
}

impl<'a> Worker<'a> for Folder<'a> {
    fn push(&mut self, rows: Rows, _: &Flow<'_, 'a>) -> Result<()> {
        let Recipe { job, key, calls, .. } = self.groups.recipe;
        let scope = Scope::new(job, &rows);
        let numbers = match key.kind {
            ExprKind::Literal(_) if !self.groups.table.is_empty() => vec![0; rows.len()],
            _ => self.groups.number(&scope.column(key)?)?,
        };
        for (accumulator, (aggregate, argument)) in self.groups.accumulators.iter_mut().zip(calls) {
            let values = if *aggregate == Aggregate::CountStar { rows.clone() } else { scope.column(argument)? };
            accumulator.update(&values, &numbers, self.groups.table.len())?;
        }
        if self.groups.byte_size() > job.memory.working_room() { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        let recipe = self.groups.recipe;
        if !self.groups.table.is_empty() {
            let groups = std::mem::replace(&mut self.groups, Groups::new(recipe, 0)?);
            let partials = groups.into_rows(|accumulator| accumulator.into_partials(&recipe.job.context))?;
            emit_in_batches(&partials, &mut |batch| self.partials.push(&batch))?;
        }
        self.partials.flush()
    }
}
