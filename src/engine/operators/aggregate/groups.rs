//! One table of groups, and their running results.

use std::ops::Range;

use anyhow::Result;

use super::Recipe;
use crate::column::aggregate::{Accumulator, FirstRows};
use crate::column::table::{HashKeys, KeyTable, StoredKeys};
use crate::column::{Column, Rows, byte_size, compact, concat, take, tuples};
use crate::plan::{Expr, Summary};
use crate::types::Type;

pub struct Groups {
    table: KeyTable,
    /// The first value of each key, once there is one that the table cannot give back.
    originals: Vec<Column>,
    original_bytes: usize,
    accumulators: Vec<Box<dyn Accumulator>>,
}

/// Keys, and for each call their values or partial results.
pub struct Batch {
    pub keys: HashKeys,
    /// Needed only if the keys are not lossless.
    pub key_column: Column,
    pub values: Vec<Column>,
    pub are_partials: bool,
}

/// Groups that take no more rows.
pub struct Finished {
    pub len: usize,
    key_type: Type,
    keys: StoredKeys,
    originals: Option<Column>,
    results: Vec<Column>,
}

impl Batch {
    /// From rows of a key and each partial result.
    pub fn of_partials(rows: &Rows, key_type: &Type) -> Self {
        let mut values = arrow_array::cast::as_struct_array(rows).columns().to_vec();
        let key_column = values.remove(0);
        Self { keys: HashKeys::new(&key_column, key_type), key_column, values, are_partials: true }
    }

    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let rows = rows.to_vec().into();
        let key_column = if self.keys.lossless { self.key_column.slice(0, 0) } else { take(&self.key_column, &rows)? };
        let values = self.values.iter().map(|values| take(values, &rows)).collect::<Result<_>>()?;
        Ok(Self { keys: self.keys.take(&rows)?, key_column, values, are_partials: self.are_partials })
    }
}

impl Groups {
    pub fn new(recipe: &Recipe, capacity: usize) -> Result<Self> {
        let accumulators = recipe.calls.iter().map(|(summary, argument)| accumulator(summary, argument));
        let (table, accumulators) = (KeyTable::with_capacity(capacity), accumulators.collect::<Result<_>>()?);
        Ok(Self { table, originals: Vec::new(), original_bytes: 0, accumulators })
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn byte_size(&self) -> usize {
        let results = self.accumulators.iter().map(|accumulator| 16 * self.len() + accumulator.extra_bytes());
        self.table.byte_size() + self.original_bytes + results.sum::<usize>()
    }

    pub fn add(&mut self, batch: &Batch, key_type: &Type) -> Result<()> {
        let known = self.len();
        let (numbers, new_rows) = self.table.insert(&batch.keys);
        if !new_rows.is_empty() && (!batch.keys.lossless || !self.originals.is_empty()) {
            if self.originals.is_empty() && known > 0 {
                self.originals.push(self.table.keys().column(key_type, 0..known)?);
            }
            let new_keys = match batch.keys.lossless {
                true => self.table.keys().column(key_type, known..self.len())?,
                false => compact(&take(&batch.key_column, &new_rows.into())?)?,
            };
            self.original_bytes += byte_size(&new_keys);
            self.originals.push(new_keys);
        }
        self.fold(&batch.values, &numbers, batch.are_partials)
    }

    /// Adds values to groups that are here already.
    pub fn fold(&mut self, values: &[Column], numbers: &[u32], are_partials: bool) -> Result<()> {
        let group_count = self.len();
        self.accumulators.iter_mut().zip(values).try_for_each(|(accumulator, values)| match are_partials {
            true => accumulator.merge(values, numbers, group_count),
            false => accumulator.update(values, numbers, group_count),
        })
    }

    /// There must be at least one group.
    pub fn finish(self, recipe: &Recipe, as_partials: bool) -> Result<Finished> {
        let (len, context) = (self.len(), &recipe.job.context);
        let keys = self.table.into_keys();
        let result = |accumulator: Box<dyn Accumulator>| {
            if as_partials { accumulator.into_partials(context) } else { accumulator.finish(context) }
        };
        let results = self.accumulators.into_iter().map(result).collect::<Result<_>>()?;
        let originals = (!self.originals.is_empty()).then(|| concat(&self.originals)).transpose()?;
        Ok(Finished { len, key_type: recipe.key.ty.clone(), keys, originals, results })
    }
}

impl Finished {
    /// Rows of the key and each result.
    pub fn rows(&self, groups: Range<usize>) -> Result<Rows> {
        let slice = |column: &Column| column.slice(groups.start, groups.len());
        let keys = match &self.originals {
            Some(originals) => slice(originals),
            None => self.keys.column(&self.key_type, groups.clone())?,
        };
        tuples([keys].into_iter().chain(self.results.iter().map(slice)).collect(), groups.len())
    }
}

fn accumulator(summary: &Summary, argument: &Expr) -> Result<Box<dyn Accumulator>> {
    match summary {
        Summary::Fold(aggregate) => aggregate.accumulator(&argument.ty),
        Summary::First { count, descending } => {
            let order = descending
                .iter()
                .enumerate()
                .map(|(key, descending)| (argument.ty.member(2 + key).clone(), *descending));
            Ok(Box::new(FirstRows::new(*count, order.collect())))
        }
    }
}
