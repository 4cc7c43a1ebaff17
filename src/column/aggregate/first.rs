//! The first few rows of each group in some order: a nested ORDER and LIMIT without the bag.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, UInt32Array};
use arrow_buffer::OffsetBuffer;

use super::{Accumulator, grow};
use crate::column::key::{self, KeyPart, Keys, prefix};
use crate::column::table::{prefetch, reserve_far_ahead};
use crate::column::{
    Column, Lists, byte_size, compact, concat, lists, member, offsets_from_lengths, rows_where, take, tuples,
};
use crate::runtime::Context;
use crate::types::Type;

/// It takes tuples of (row, whether the row counts, each sort key, the row's position).
pub struct FirstRows {
    count: usize,
    /// The type of each sort key, and whether it descends.
    order: Vec<(Type, bool)>,
    /// For each group, the start of the key that a row must beat, so that most rows read nothing else.
    bars: Vec<u128>,
    /// For each group, its best rows among those kept, in order.
    best: Vec<Vec<Entry>>,
    best_count: usize,
    kept: Kept,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The start of the row's key, high half first. It mostly spares a look at the whole.
    start: [u64; 2],
    row: u32,
}

impl Entry {
    #[inline]
    fn start(&self) -> u128 {
        u128::from(self.start[0]) << 64 | u128::from(self.start[1])
    }
}

/// Every row that has been among the best since the last clean-up, and its key.
#[derive(Default)]
struct Kept {
    rows: Vec<Column>,
    row_bytes: usize,
    keys: Vec<u8>,
    key_starts: Vec<i64>,
}

impl Kept {
    fn key(&self, row: u32) -> &[u8] {
        let end = self.key_starts.get(row as usize + 1).map_or(self.keys.len(), |end| *end as usize);
        &self.keys[self.key_starts[row as usize] as usize..end]
    }

    fn add_key(&mut self, key: &[u8]) -> u32 {
        reserve_far_ahead(&mut self.key_starts, 1);
        reserve_far_ahead(&mut self.keys, key.len());
        self.key_starts.push(self.keys.len() as i64);
        self.keys.extend_from_slice(key);
        self.key_starts.len() as u32 - 1
    }

    fn add_rows(&mut self, rows: &Column) -> Result<()> {
        let rows = compact(rows)?;
        self.row_bytes += byte_size(&rows);
        self.rows.push(rows);
        Ok(())
    }
}

impl FirstRows {
    /// `count` is at least 1.
    pub fn new(count: usize, order: Vec<(Type, bool)>) -> Self {
        Self { count, order, bars: Vec::new(), best: Vec::new(), best_count: 0, kept: Kept::default() }
    }

    fn offer(&mut self, rows: &Column, keys: &Keys, groups: &[u32], counts: impl Fn(usize) -> bool) -> Result<()> {
        let is_hopeful = |row: usize| {
            prefetch(&self.bars, groups.get(row + 24).map_or(0, |ahead| *ahead as usize));
            prefix(keys, row, 0) <= self.bars[groups[row] as usize]
        };
        let mut hopeful = rows_where(groups.len(), is_hopeful);
        hopeful.iter().for_each(|row| prefetch(&self.best, groups[*row as usize] as usize));
        for best in hopeful.iter().map(|row| &self.best[groups[*row as usize] as usize]) {
            prefetch(best, 0);
            prefetch(best, best.len().saturating_sub(1));
        }
        hopeful.retain(|row| counts(*row as usize) && self.admit(keys, *row as usize, groups[*row as usize] as usize));
        self.kept.add_rows(&take(rows, &hopeful.into())?)?;
        if self.kept.key_starts.len() > 4 * self.best_count + (1 << 16) { self.clean_up() } else { Ok(()) }
    }

    fn admit(&mut self, keys: &Keys, row: usize, group: usize) -> bool {
        let (best, key, start) = (&mut self.best[group], keys.value(row), prefix(keys, row, 0));

        let mut place = best.iter().filter(|rival| rival.start() < start).count();
        place +=
            best[place..].iter().take_while(|rival| rival.start() == start && self.kept.key(rival.row) < key).count();
        if place == self.count {
            return false;
        }
        let entry = Entry { start: [(start >> 64) as u64, start as u64], row: self.kept.add_key(key) };
        if best.len() < self.count {
            best.reserve_exact(if best.is_empty() { self.count.min(4) } else { 0 });
            best.push(entry);
            self.best_count += 1;
        }
        (place + 1..best.len()).rev().for_each(|later| best[later] = best[later - 1]);
        best[place] = entry;
        if let Some(last) = best.get(self.count - 1) {
            self.bars[group] = last.start();
        }
        true
    }

    /// Drops the rows that have been beaten. The others come to lie in the order of their groups.
    fn clean_up(&mut self) -> Result<()> {
        let (rows, old) = (self.best_rows()?, std::mem::take(&mut self.kept));
        self.best.iter_mut().flatten().for_each(|entry| entry.row = self.kept.add_key(old.key(entry.row)));
        self.kept.add_rows(&rows)
    }

    fn best_rows(&self) -> Result<Column> {
        take(
            &concat(&self.kept.rows)?,
            &UInt32Array::from_iter_values(self.best.iter().flatten().map(|entry| entry.row)),
        )
    }

    fn bags(&self, items: Column) -> Result<Column> {
        lists(offsets_from_lengths(self.best.iter().map(Vec::len))?, items, None)
    }

    fn resize(&mut self, group_count: usize) {
        grow(&mut self.bars, group_count, u128::MAX);
        grow(&mut self.best, group_count, Vec::new());
    }
}

impl Accumulator for FirstRows {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.resize(group_count);
        let members = values.as_struct().columns();
        let parts = members[2..].iter().zip(&self.order);
        let parts: Vec<_> = parts
            .map(|(column, (ty, descending))| KeyPart { column: column.clone(), ty, descending: *descending })
            .collect();
        let positions = members[2 + parts.len()].as_primitive::<UInt64Type>().values();
        let (keys, counts) = (key::encode(&parts, values.len(), Some(positions)), members[1].as_boolean());
        self.offer(&members[0], &keys, groups, |row| counts.is_valid(row) && counts.value(row))
    }

    /// The partial result of a group is a bag of (row, key).
    fn merge(&mut self, partials: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.resize(group_count);
        let bags = Lists::of(partials);
        let groups: Vec<u32> = bags.owners().into_iter().map(|owner| groups[owner as usize]).collect();
        self.offer(&member(&bags.items, 0)?, member(&bags.items, 1)?.as_binary(), &groups, |_| true)
    }

    fn into_partials(mut self: Box<Self>, _: &Context) -> Result<Column> {
        self.clean_up()?;
        let Kept { rows, keys, mut key_starts, .. } = std::mem::take(&mut self.kept);
        key_starts.push(keys.len() as i64);
        let keys = Keys::new(OffsetBuffer::new(key_starts.into()), keys.into(), None);
        self.bags(tuples(vec![concat(&rows)?, Arc::new(keys)], self.best_count)?)
    }

    fn finish(self: Box<Self>, _: &Context) -> Result<Column> {
        self.bags(self.best_rows()?)
    }

    fn extra_bytes(&self) -> usize {
        40 * self.best.len()
            + 32 * self.best_count
            + self.kept.row_bytes
            + self.kept.keys.len()
            + 8 * self.kept.key_starts.len()
    }
}
