//! GROUP and COGROUP with bags: partition the rows by key, then cut each partition into bags.

use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, UInt64Array};
use arrow_buffer::BooleanBuffer;

use super::exchange::{self, Exchange, Feeder, Share};
use super::{Operator, Role, Worker};
use crate::column::table::{ByGroup, HashKeys, KeyTable};
use crate::column::{self, BATCH_ROWS, Column, Emit, Rows, Tasks, concat, member, offsets_from_lengths, take, tuples};
use crate::engine::eval::{Scope, excerpt};
use crate::engine::job::Job;
use crate::engine::run::{Flow, Positions};
use crate::engine::usage::Usage;
use crate::plan::GroupInput;
use crate::types::Type;

pub struct Grouping {
    inputs: Arc<Inputs>,
    /// Rows of (key, row, position), for each input.
    exchanges: Vec<Exchange>,
}

pub struct Inputs {
    pub job: Arc<Job>,
    pub keys: Vec<GroupInput>,
    pub row_types: Vec<Type>,
    /// What is read of the rows in each bag.
    pub usages: Vec<Usage>,
}

impl Grouping {
    pub fn new(inputs: Inputs) -> Self {
        let exchanges = inputs.keys.iter().map(|input| Exchange::new(&inputs.job, &input.key.ty)).collect();
        Self { inputs: Arc::new(inputs), exchanges }
    }
}

impl Operator for Grouping {
    fn role(&self, _: usize) -> Role {
        Role::Gathers
    }

    fn worker<'a>(&'a self, port: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        let feeder = self.exchanges[port].feeder();
        Ok(Box::new(Keyer { inputs: &self.inputs, port, feeder, positions: Positions::default() }))
    }

    fn drain(&mut self) -> Result<Option<Tasks>> {
        let (inputs, exchanges) = (self.inputs.clone(), self.exchanges.iter().collect::<Vec<_>>());
        Ok(Some(exchange::drain(&exchanges, exchanges.len(), move |share, emit| inputs.make_bags(share, emit))))
    }
}

struct Keyer<'a> {
    inputs: &'a Inputs,
    port: usize,
    feeder: Feeder<'a>,
    positions: Positions,
}

impl<'a> Worker<'a> for Keyer<'a> {
    fn push(&mut self, rows: Rows, _: &Flow<'_, 'a>) -> Result<()> {
        let key = Scope::new(&self.inputs.job, &rows).column(&self.inputs.keys[self.port].key)?;
        let first = self.positions.advance(rows.len());
        let positions = Arc::new(UInt64Array::from_iter_values(first..first + rows.len() as u64));
        self.feeder.push(&tuples(vec![key, self.inputs.usages[self.port].narrow(&rows)?, positions], rows.len())?)
    }

    fn finish(&mut self) -> Result<()> {
        self.feeder.flush()
    }
}

/// One input's rows in a share, with the group of each, and their order in the input.
struct Numbered {
    rows: Rows,
    groups: Vec<u32>,
    order: Vec<u32>,
}

impl Inputs {
    fn make_bags(&self, share: Share, emit: Emit<'_>) -> Result<()> {
        self.check_fits(&share)?;
        let (mut table, mut keys, mut numbered) = (KeyTable::default(), Vec::new(), Vec::new());
        for (input, pieces) in share.into_iter().enumerate() {
            let pieces = pieces.into_iter().map(|piece| piece.read()).collect::<Result<Vec<_>>>()?;
            if pieces.is_empty() {
                let rows = self.usages[input].narrow(&column::nulls(&self.row_types[input], 0))?;
                numbered.push(Numbered { rows, groups: Vec::new(), order: Vec::new() });
                continue;
            }
            let all = concat(&pieces)?;
            let key = member(&all, 0)?;
            let (groups, new_rows) = table.insert(&HashKeys::for_input(&key, &self.keys[input].key.ty, input));
            keys.push(take(&key, &new_rows.into())?);
            numbered.push(Numbered { rows: member(&all, 1)?, groups, order: by_position(&member(&all, 2)?) });
        }
        let keys = concat(&keys)?;
        let listed = |input: &Numbered| ByGroup::new(&input.groups, keys.len(), input.order.iter().copied());
        let bags: Vec<ByGroup> = numbered.iter().map(listed).collect();
        let mut first = 0;
        while first < keys.len() {
            let size_to =
                |end: usize| bags.iter().map(|bag| (bag.starts[end] - bag.starts[first]) as usize).sum::<usize>();
            let end = (first + 1..keys.len()).find(|end| size_to(*end) >= 2 * BATCH_ROWS).unwrap_or(keys.len());
            let mut columns = vec![keys.slice(first, end - first)];
            for (bag, input) in bags.iter().zip(&numbered) {
                let places = bag.rows[bag.starts[first] as usize..bag.starts[end] as usize].to_vec();
                let offsets = offsets_from_lengths((first..end).map(|group| bag.of(group).len()))?;
                columns.push(column::lists(offsets, take(&input.rows, &places.into())?, None)?);
            }
            let is_kept =
                |group| bags.iter().zip(&self.keys).all(|(bag, key)| !key.inner || !bag.of(first + group).is_empty());
            emit(column::filter(&tuples(columns, end - first)?, &BooleanBuffer::collect_bool(end - first, is_kept))?)?;
            first = end;
        }
        Ok(())
    }

    /// A share this large could not be split, so nearly all of it has one key.
    fn check_fits(&self, share: &Share) -> Result<()> {
        let bytes = exchange::bytes_of(share);
        let largest = share.iter().flatten().max_by_key(|held| held.rows);
        if let Some(piece) = largest.filter(|_| bytes > (self.job.memory.budget / 2).max(16 << 20)) {
            let key = excerpt(&member(&piece.read()?, 0)?, &self.keys[0].key.ty, piece.rows / 2);
            bail!("the bag for the key `{key}` takes {} MB, and `snout.memory` is too small to hold it", bytes >> 20);
        }
        Ok(())
    }
}

/// Threads bring rows out of order. Bags should not depend on that.
fn by_position(positions: &Column) -> Vec<u32> {
    let positions = positions.as_primitive::<UInt64Type>().values();
    // The rows of one task follow one another, so only those stretches need sorting.
    let (mut stretches, mut start) = (Vec::new(), 0);
    for stretch in positions.chunk_by(|a, b| a < b && Positions::same_task(*a, *b)) {
        stretches.push((stretch[0], start..start + stretch.len() as u32));
        start += stretch.len() as u32;
    }
    stretches.sort_unstable_by_key(|(position, _)| *position);
    let mut order = Vec::with_capacity(positions.len());
    stretches.into_iter().for_each(|(_, rows)| order.extend(rows));
    order
}
