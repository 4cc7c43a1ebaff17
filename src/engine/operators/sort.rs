//! ORDER.
//!
//! Each thread sorts its rows into runs, which are cut into blocks and may go to disk. The keys at the
//! blocks' starts then split the whole into ranges, and each task sorts the slices of one range.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, UInt64Array};
use arrow_buffer::BooleanBuffer;
use parking_lot::Mutex;

use super::{Operator, Role, Worker, tasks_for};
use crate::column::key::{self, Keys, Sorter};
use crate::column::{BATCH_ROWS, Emit, Rows, Tasks, byte_size, compact, concat, filter, member, take, tuples};
use crate::engine::eval::Scope;
use crate::engine::job::Job;
use crate::engine::memory::Held;
use crate::engine::run::{Flow, Positions};
use crate::engine::usage::Usage;
use crate::plan::SortKey;

/// A run of this size is sorted within the processor's cache. Later ones grow, so that there are few.
const FIRST_RUN_BYTES: usize = 8 << 20;
const BLOCKS_PER_RUN: usize = 128;

/// A range takes about this many blocks from each run. Its first and last are partly read in vain.
const BLOCKS_PER_SLICE: usize = 4;

pub struct Sort {
    order: Arc<Order>,
    runs: Mutex<Vec<Vec<Arc<Block>>>>,
}

pub struct Order {
    pub job: Arc<Job>,
    /// They must give the same values each time, since they are worked out twice.
    pub keys: Vec<SortKey>,
    pub usage: Usage,
    /// Only this many rows are wanted. More may come out.
    pub limit: Option<usize>,
}

/// Sorted rows of (row, position). The position breaks ties, so that no two keys are equal.
struct Block {
    first_key: Vec<u8>,
    held: Held,
}

impl Sort {
    pub fn new(order: Order) -> Self {
        Self { order: Arc::new(order), runs: Mutex::default() }
    }
}

impl Operator for Sort {
    fn role(&self, _: usize) -> Role {
        Role::Gathers
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        let positions = Positions::default();
        Ok(Box::new(RunMaker {
            sort: self,
            batches: Vec::new(),
            rows: 0,
            bytes: 0,
            sorted_bytes: 0,
            positions,
            cutoff: None,
        }))
    }

    fn drain(&mut self) -> Result<Option<Tasks>> {
        let (order, runs) = (self.order.clone(), std::mem::take(self.runs.get_mut()));
        if let [run] = runs.as_slice() {
            return Ok(Some(tasks_for(run.clone(), |block, emit| emit(member(&block.held.read()?, 0)?))));
        }
        Ok(Some(tasks_for(ranges(&runs, order.job.memory.working_room() / 4), move |range, emit| {
            order.merge(range, emit)
        })))
    }
}

struct RunMaker<'a> {
    sort: &'a Sort,
    batches: Vec<Rows>,
    rows: usize,
    bytes: usize,
    sorted_bytes: usize,
    positions: Positions,
    /// With a limit: the key of the last row that is still in the running.
    cutoff: Option<Vec<u8>>,
}

impl<'a> Worker<'a> for RunMaker<'a> {
    fn push(&mut self, rows: Rows, _: &Flow<'_, 'a>) -> Result<()> {
        let order = &self.sort.order;
        let first = self.positions.advance(rows.len());
        let positions = Arc::new(UInt64Array::from_iter_values(first..first + rows.len() as u64));
        let mut placed = tuples(vec![order.usage.narrow(&rows)?, positions], rows.len())?;
        if let Some(cutoff) = &self.cutoff {
            // The first part of the key rules out nearly every row.
            let keys = Scope::new(&order.job, &rows).sort_keys(&order.keys[..1])?;
            placed =
                filter(&placed, &BooleanBuffer::collect_bool(keys.len(), |row| keys.value(row) <= cutoff.as_slice()))?;
        }
        self.add(compact(&placed)?);
        let run_bytes = (self.sorted_bytes / 16).max(FIRST_RUN_BYTES).min(order.job.memory.working_room() / 3);
        match order.limit {
            _ if self.bytes > run_bytes => self.finish(),
            Some(limit) if self.rows > limit.saturating_mul(2).max(BATCH_ROWS) => self.keep_best(limit),
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        self.sorted_bytes += self.bytes;
        let least_rows = (16 << 10) * self.rows / self.bytes.max(1);
        let (placed, keys, sorted) = self.sorted()?;
        let block = |rows: &[u32]| {
            let held = self.sort.order.job.memory.hold(compact(&take(&placed, &rows.to_vec().into())?)?)?;
            Ok(Arc::new(Block { first_key: keys.value(rows[0] as usize).to_vec(), held }))
        };
        let block_rows = (sorted.len() / BLOCKS_PER_RUN).max(least_rows).clamp(1, BATCH_ROWS);
        let run = sorted.chunks(block_rows).map(block).collect::<Result<_>>()?;
        self.sort.runs.lock().push(run);
        Ok(())
    }
}

impl RunMaker<'_> {
    fn add(&mut self, placed: Rows) {
        if !placed.is_empty() {
            self.rows += placed.len();
            self.bytes += byte_size(&placed);
            self.batches.push(placed);
        }
    }

    /// Empties the maker. Gives its rows, their keys, and their order up to any limit.
    fn sorted(&mut self) -> Result<(Rows, Keys, Vec<u32>)> {
        let placed = concat(&std::mem::take(&mut self.batches))?;
        (self.rows, self.bytes) = (0, 0);
        let keys = self.sort.order.keys_of(&placed)?;
        let mut sorted = Sorter::sorted_rows(&keys);
        sorted.truncate(self.sort.order.limit.unwrap_or(usize::MAX));
        Ok((placed, keys, sorted))
    }

    fn keep_best(&mut self, limit: usize) -> Result<()> {
        let (placed, keys, sorted) = self.sorted()?;
        self.cutoff = sorted.get(limit.saturating_sub(1)).map(|last| keys.value(*last as usize).to_vec());
        self.add(compact(&take(&placed, &sorted.into())?)?);
        Ok(())
    }
}

/// The keys from `low` up to but without `high`, and the blocks that may hold them.
struct Range {
    low: Vec<u8>,
    high: Option<Vec<u8>>,
    blocks: Vec<Arc<Block>>,
}

fn ranges(runs: &[Vec<Arc<Block>>], most_bytes: usize) -> Vec<Range> {
    let mut blocks: Vec<&Block> = runs.iter().flatten().map(AsRef::as_ref).collect();
    blocks.sort_unstable_by_key(|block| &block.first_key);
    let (mut lows, mut count, mut bytes) = (Vec::new(), 0, 0);
    for block in blocks {
        if count == 0 {
            lows.push(block.first_key.as_slice());
        }
        (count, bytes) = (count + 1, bytes + block.held.bytes);
        if count >= BLOCKS_PER_SLICE * runs.len() || (bytes > most_bytes && count >= runs.len()) {
            (count, bytes) = (0, 0);
        }
    }
    let range = |(place, low): (usize, &&[u8])| {
        let high = lows.get(place + 1).copied();
        let overlapping = runs.iter().flat_map(|run| {
            let first = run.partition_point(|block| block.first_key.as_slice() <= *low).saturating_sub(1);
            &run[first..run.partition_point(|block| high.is_none_or(|high| block.first_key.as_slice() < high))]
        });
        Range { low: low.to_vec(), high: high.map(<[u8]>::to_vec), blocks: overlapping.cloned().collect() }
    };
    lows.iter().enumerate().map(range).collect()
}

impl Order {
    fn keys_of(&self, placed: &Rows) -> Result<Keys> {
        let (rows, positions) = (member(placed, 0)?, member(placed, 1)?);
        let parts = Scope::new(&self.job, &rows).key_parts(&self.keys)?;
        Ok(key::encode(&parts, rows.len(), Some(positions.as_primitive::<UInt64Type>().values())))
    }

    fn merge(&self, range: Range, emit: Emit<'_>) -> Result<()> {
        let lengths: Vec<usize> = range.blocks.iter().map(|block| block.held.rows).collect();
        let placed = concat(&range.blocks.into_iter().map(|block| block.held.read()).collect::<Result<Vec<_>>>()?)?;
        let (rows, keys) = (member(&placed, 0)?, self.keys_of(&placed)?);
        let mut start = 0;
        let mut sorted = Vec::with_capacity(keys.len());
        for length in lengths {
            let block: Vec<u32> = (start..start + length as u32).collect();
            let below = |bound: &[u8]| block.partition_point(|row| keys.value(*row as usize) < bound);
            sorted.extend_from_slice(&block[below(&range.low)..range.high.as_deref().map_or(length, below)]);
            start += length as u32;
        }
        Sorter::new(&keys).sort(&mut sorted);
        sorted.chunks(BATCH_ROWS).try_for_each(|batch| emit(take(&rows, &batch.to_vec().into())?))
    }
}
