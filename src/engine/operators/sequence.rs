//! LIMIT and RANK, in which a batch depends on those before it.
//!
//! A task keeps its batches until it ends, then takes a short turn to learn where they stand, so the
//! work before and after still runs in parallel.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, Int64Array};
use parking_lot::Mutex;

use super::{Operator, Role, Worker};
use crate::column::key::Keys;
use crate::column::{BATCH_ROWS, Rows, tuples};
use crate::diagnostic::Satisfied;
use crate::engine::eval::{Piece, Scope, join_pieces};
use crate::engine::job::Job;
use crate::engine::run::Flow;
use crate::plan::{Expr, SortKey};
use crate::types::Type;

/// A task that has kept this many rows takes its turn early, and holds it to its end.
const MOST_KEPT_ROWS: usize = 64 * BATCH_ROWS;

pub trait Sequential: Sync {
    type Prepared;

    /// The part that needs no turn.
    fn prepare(&self, rows: Rows) -> Result<Self::Prepared>;

    /// Called for each batch in order.
    fn advance(&self, batch: Self::Prepared) -> Result<Rows>;

    /// No more than this many rows are still wanted.
    fn still_wanted(&self) -> Result<usize> {
        Ok(usize::MAX)
    }
}

pub struct InSequence<S>(pub S);

impl<S: Sequential> Operator for InSequence<S> {
    fn role(&self, _: usize) -> Role {
        Role::StreamsInTurn
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        Ok(Box::new(Keeper { sequential: &self.0, batches: Vec::new(), rows: 0 }))
    }
}

struct Keeper<'a, S: Sequential> {
    sequential: &'a S,
    batches: Vec<S::Prepared>,
    rows: usize,
}

impl<'a, S: Sequential> Worker<'a> for Keeper<'a, S> {
    fn push(&mut self, rows: Rows, flow: &Flow<'_, 'a>) -> Result<()> {
        self.rows += rows.len();
        self.batches.push(self.sequential.prepare(rows)?);
        if self.rows >= MOST_KEPT_ROWS.min(self.sequential.still_wanted()?) {
            self.release(flow, false)
        } else {
            Ok(())
        }
    }

    fn end_task(&mut self, flow: &Flow<'_, 'a>) -> Result<()> {
        if self.batches.is_empty() { Ok(()) } else { self.release(flow, true) }
    }
}

impl<S: Sequential> Keeper<'_, S> {
    fn release(&mut self, flow: &Flow<'_, '_>, task_has_ended: bool) -> Result<()> {
        let batches = std::mem::take(&mut self.batches);
        self.rows = 0;
        flow.wait_for_turn()?;
        let results = batches.into_iter().map(|batch| self.sequential.advance(batch)).collect::<Result<Vec<_>>>()?;
        let satisfied = self.sequential.still_wanted()? == 0;
        if task_has_ended && !satisfied {
            flow.pass_turn()?;
        }
        results.into_iter().try_for_each(|rows| flow.emit(rows))?;
        if satisfied { Err(Satisfied.into()) } else { Ok(()) }
    }
}

pub struct Limit {
    job: Arc<Job>,
    count: Expr,
    /// Worked out at first need, since it may read a scalar.
    remaining: Mutex<Option<usize>>,
}

impl Limit {
    pub fn new(job: &Arc<Job>, count: &Expr) -> Self {
        Self { job: job.clone(), count: count.clone(), remaining: Mutex::new(None) }
    }
}

impl Sequential for Limit {
    type Prepared = Rows;

    fn prepare(&self, rows: Rows) -> Result<Rows> {
        Ok(rows)
    }

    fn advance(&self, rows: Rows) -> Result<Rows> {
        let wanted = self.still_wanted()?;
        *self.remaining.lock() = Some(wanted.saturating_sub(rows.len()));
        Ok(rows.slice(0, wanted.min(rows.len())))
    }

    fn still_wanted(&self) -> Result<usize> {
        let mut remaining = self.remaining.lock();
        if remaining.is_none() {
            let count = Scope::new(&self.job, &tuples(Vec::new(), 1)?).column(&self.count)?;
            *remaining = count.as_primitive::<Int64Type>().iter().next().flatten().map(|count| count.max(0) as usize);
        }
        remaining.context("the count of this LIMIT is null")
    }
}

/// Its input is sorted by the keys.
pub struct Rank {
    pub job: Arc<Job>,
    pub keys: Vec<SortKey>,
    pub dense: bool,
    pub input_type: Type,
    pub output_type: Type,
    pub last: Mutex<LastRow>,
}

#[derive(Default)]
pub struct LastRow {
    number: i64,
    rank: i64,
    key: Option<Vec<u8>>,
}

impl Sequential for Rank {
    /// The rows, their keys, and whether each ties with the row before it in the batch.
    type Prepared = (Rows, Keys, Vec<bool>);

    fn prepare(&self, rows: Rows) -> Result<Self::Prepared> {
        let keys = Scope::new(&self.job, &rows).sort_keys(&self.keys)?;
        let ties =
            (0..keys.len()).map(|row| row > 0 && !self.keys.is_empty() && keys.value(row) == keys.value(row - 1));
        Ok((rows, keys.clone(), ties.collect()))
    }

    fn advance(&self, (rows, keys, mut ties): Self::Prepared) -> Result<Rows> {
        let mut last = self.last.lock();
        ties[0] = !self.keys.is_empty() && last.key.as_deref() == Some(keys.value(0));
        last.key = Some(keys.value(keys.len() - 1).to_vec());
        let ranks = Int64Array::from_iter_values(ties.into_iter().map(|tie| {
            last.number += 1;
            if !tie {
                last.rank = if self.dense { last.rank + 1 } else { last.number };
            }
            last.rank
        }));
        let pieces = [
            Piece { column: Arc::new(ranks), ty: Type::Long, spread: false },
            Piece { column: rows, ty: self.input_type.clone(), spread: true },
        ];
        join_pieces(&self.job, &pieces, keys.len(), &self.output_type)
    }
}
