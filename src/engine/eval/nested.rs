//! The operators of a nested FOREACH. Each works on all the bags of a batch at once.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, Int32Array, UInt32Array};
use arrow_buffer::OffsetBuffer;

use super::Scope;
use super::generate::Factor;
use crate::column::key::Sorter;
use crate::column::table::{HashKeys, KeyTable};
use crate::column::{Column, Lists, lists, offsets_from_lengths, set_indices, take, tuples};
use crate::plan::{Expr, Nested};
use crate::types::Type;

impl Scope<'_> {
    pub(super) fn nested(&self, bag: &Expr, nested: &Nested, ty: &Type) -> Result<Column> {
        let bags = Lists::of(&self.column(bag)?);
        let inside = self.inside(&bags);
        match nested {
            Nested::Project(items) => bags.with_items(inside.tuple(items, &ty.element())?),
            Nested::Foreach(items) => {
                let factors = items.iter().map(|item| inside.factor(item)).collect::<Result<Vec<_>>>()?;
                let (rows, owners) = inside.multiply_all(&factors, &ty.element())?;
                let offsets = owners.map_or_else(|| bags.offsets.clone(), |owners| ends_among(&bags.offsets, &owners));
                lists(offsets, rows, None)
            }
            Nested::Filter(condition) => keep(&bags, &set_indices(&inside.test(condition)?)),
            Nested::Order(keys) => {
                let keys = inside.sort_keys(keys)?;
                let (mut sorter, mut order) = (Sorter::new(&keys), (0..keys.len() as u32).collect::<Vec<_>>());
                bags.ranges().for_each(|range| sorter.sort(&mut order[range]));
                lists(bags.offsets.clone(), take(&bags.items, &order.into())?, None)
            }
            Nested::Distinct => {
                let owners = Int32Array::from_iter_values(bags.owners().into_iter().map(|owner| owner as i32));
                let owned = tuples(vec![Arc::new(owners), bags.items.clone()], bags.items.len())?;
                let keys = HashKeys::new(&owned, &Type::tuple_of([Type::Int, bag.ty.element()]));
                keep(&bags, &KeyTable::with_capacity(owned.len()).insert(&keys).1.into())
            }
            Nested::Limit(count) => {
                let counts = self.column(count)?;
                let mut kept = Vec::new();
                for (range, count) in bags.ranges().zip(counts.as_primitive::<Int64Type>()) {
                    let count = count.context("the count of this LIMIT is null")?.max(0) as usize;
                    kept.extend(range.take(count).map(|item| item as u32));
                }
                keep(&bags, &kept.into())
            }
        }
    }

    pub(super) fn cross_bags(&self, bags: [&Expr; 2], ty: &Type) -> Result<Column> {
        let factor =
            |bag: &Expr| Ok(Factor::Rows(Lists { nulls: None, ..Lists::of(&self.column(bag)?) }, bag.ty.element()));
        let factors = bags.into_iter().map(factor).collect::<Result<Vec<_>>>()?;
        let (rows, owners) = self.multiply_all(&factors, &ty.element())?;
        let each_row = offsets_from_lengths(std::iter::repeat_n(1, self.rows))?;
        lists(ends_among(&each_row, &owners.context("CROSS needs bags")?), rows, None)
    }

    fn multiply_all(&self, factors: &[Factor], ty: &Type) -> Result<(Column, Option<UInt32Array>)> {
        // A combination takes at least this many bytes while it is being made.
        let most = (self.job.memory.budget / 32).clamp(1 << 20, i32::MAX as usize);
        let mut all = None;
        self.multiply(factors, ty, most, &mut |rows, owners| {
            anyhow::ensure!(
                rows.len() < most,
                "these bags would hold over {most} tuples, more than `snout.memory` allows"
            );
            all = Some((rows, owners.cloned()));
            Ok(())
        })?;
        all.context("no rows were made")
    }
}

/// The same bags with only the items at these rising places.
fn keep(bags: &Lists, places: &UInt32Array) -> Result<Column> {
    let items = if places.len() == bags.items.len() { bags.items.clone() } else { take(&bags.items, places)? };
    lists(ends_among(&bags.offsets, places), items, None)
}

/// Where each bag ends among new items, given the old item that each came from, in rising order.
fn ends_among(offsets: &OffsetBuffer<i32>, origins: &UInt32Array) -> OffsetBuffer<i32> {
    let (origins, mut place) = (origins.values(), 0);
    let ends = offsets.iter().map(|end| {
        place += origins[place..].iter().take_while(|origin| **origin < *end as u32).count();
        place as i32
    });
    OffsetBuffer::new(ends.collect())
}
