//! Before a GROUP whose bags are only sorted and cut short: drops the rows that already have enough
//! better ones in their group. It only saves work, so it may forget all that it knows at any time.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::Array;

use super::{Operator, Role, Worker, stateless};
use crate::column::key::prefix;
use crate::column::table::{HashKeys, KeyTable, prefetch};
use crate::column::take;
use crate::engine::eval::Scope;
use crate::engine::job::Job;
use crate::engine::usage::Usage;
use crate::plan::{Expr, SortKey};

pub struct Trim {
    pub job: Arc<Job>,
    pub key: Expr,
    pub order: Vec<SortKey>,
    /// At least 1.
    pub count: usize,
    pub usage: Usage,
}

impl Operator for Trim {
    fn role(&self, _: usize) -> Role {
        Role::Streams
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        // For each group, the starts of its `count` best sort keys, the worst first.
        let (mut table, mut best) = (KeyTable::default(), Vec::<u128>::new());
        stateless(move |rows, flow| {
            if table.byte_size() + 16 * best.len() > self.job.memory.working_room() / 2 {
                (table, best) = Default::default();
            }
            let scope = Scope::new(&self.job, &rows);
            let (groups, _) = table.insert(&HashKeys::new(&scope.column(&self.key)?, &self.key.ty));
            let keys = scope.sort_keys(&self.order)?;
            best.resize(table.len() * self.count, u128::MAX);
            let mut kept = Vec::new();
            for (row, group) in groups.iter().enumerate() {
                prefetch(&best, groups.get(row + 16).map_or(0, |ahead| *ahead as usize * self.count));
                let (best, start) = (&mut best[*group as usize * self.count..][..self.count], prefix(&keys, row, 0));
                if start < best[0] {
                    let place = best.iter().skip(1).take_while(|other| start < **other).count();
                    (0..place).for_each(|slot| best[slot] = best[slot + 1]);
                    best[place] = start;
                    kept.push(row as u32);
                } else if start == best[0] && (keys.value_length(row) > 16 || start == u128::MAX) {
                    // What follows the start may yet make it the better one.
                    kept.push(row as u32);
                }
            }
            let narrow = self.usage.narrow(&rows)?;
            flow.emit(if kept.len() == rows.len() { narrow } else { take(&narrow, &kept.into())? })
        })
    }
}
