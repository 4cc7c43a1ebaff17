//! Accumulators whose results are not of a fixed size.

use std::cmp::Ordering;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{Array, BinaryViewArray};

use super::{Accumulator, Aggregate, grow};
use crate::column::key::compare_values;
use crate::column::table::prefetch;
use crate::column::{
    Column, arithmetic, byte_size, cells, compact, concat, from_values, indices_with_nulls, rows_where, take, to_values,
};
use crate::runtime::Context;
use crate::types::{Type, Value};

#[derive(Default)]
pub(super) struct TextExtreme {
    greatest: bool,
    /// For each group, its best text's first 16 bytes as a number. They mostly decide.
    heads: Vec<u128>,
    /// For each group, where its best text lies.
    places: Vec<Option<(usize, u32)>>,
    texts: Vec<u8>,
}

impl TextExtreme {
    pub fn new(least: bool) -> Self {
        Self { greatest: !least, ..Self::default() }
    }

    fn text(&self, (start, length): (usize, u32)) -> &[u8] {
        &self.texts[start..][..length as usize]
    }
}

impl Accumulator for TextExtreme {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        grow(&mut self.heads, group_count, if self.greatest { 0 } else { u128::MAX });
        grow(&mut self.places, group_count, None);
        let texts = cells(values);
        let head = |row: usize| {
            let (text, mut padded) = (texts.value(row), [0; 16]);
            u128::from_be_bytes(text.first_chunk().copied().unwrap_or_else(|| {
                padded[..text.len()].copy_from_slice(text);
                padded
            }))
        };
        let hopeful = rows_where(groups.len(), |row| {
            prefetch(&self.heads, groups.get(row + 24).map_or(0, |ahead| *ahead as usize));
            let (own, best) = (head(row), self.heads[groups[row] as usize]);
            texts.is_valid(row) & ((own == best) | ((own > best) == self.greatest))
        });
        hopeful.iter().for_each(|row| prefetch(&self.places, groups[*row as usize] as usize));
        for row in hopeful.into_iter().map(|row| row as usize) {
            let (text, group) = (texts.value(row), groups[row] as usize);
            let against = |best| head(row).cmp(&self.heads[group]).then_with(|| text.cmp(self.text(best)));
            let start = match self.places[group] {
                Some(best) if against(best) != if self.greatest { Ordering::Greater } else { Ordering::Less } => {
                    continue;
                }
                Some((start, room)) if text.len() <= room as usize => {
                    self.texts[start..][..text.len()].copy_from_slice(text);
                    start
                }
                _ => {
                    self.texts.extend_from_slice(text);
                    self.texts.len() - text.len()
                }
            };
            (self.heads[group], self.places[group]) = (head(row), Some((start, text.len() as u32)));
        }
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        let texts: BinaryViewArray = self.places.iter().map(|place| place.map(|place| self.text(place))).collect();
        Ok(Arc::new(texts.to_string_view()?))
    }

    fn extra_bytes(&self) -> usize {
        self.texts.len() + 24 * self.places.len()
    }
}

pub(super) struct AnyValue {
    pub kept: Vec<Column>,
    pub count: u32,
    pub bytes: usize,
    /// For each group, where its value lies among those kept.
    pub places: Vec<u32>,
}

impl Accumulator for AnyValue {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.places.resize(group_count, u32::MAX);
        let mut firsts = Vec::new();
        for (row, group) in groups.iter().enumerate().filter(|(row, _)| values.is_valid(*row)) {
            if self.places[*group as usize] == u32::MAX {
                self.places[*group as usize] = self.count;
                self.count += 1;
                firsts.push(row as u32);
            }
        }
        let kept = compact(&take(values, &firsts.into())?)?;
        self.bytes += byte_size(&kept);
        self.kept.push(kept);
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        take(&concat(&self.kept)?, &indices_with_nulls(self.places, u32::MAX))
    }

    fn extra_bytes(&self) -> usize {
        self.bytes
    }
}

pub(super) struct BigFold {
    pub aggregate: Aggregate,
    pub ty: Type,
    pub results: Vec<Value>,
}

impl Accumulator for BigFold {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.results.resize(group_count, Value::Null);
        for (value, group) in to_values(values, &self.ty).into_iter().zip(groups).filter(|(value, _)| !value.is_null())
        {
            let result = &mut self.results[*group as usize];
            match self.aggregate {
                _ if result.is_null() => *result = value,
                Aggregate::Sum => *result = arithmetic::big(arithmetic::Arithmetic::Add, result, &value),
                Aggregate::Min if compare_values(&value, result).is_lt() => *result = value,
                Aggregate::Max if compare_values(&value, result).is_gt() => *result = value,
                _ => {}
            }
        }
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        from_values(&self.ty, &self.results)
    }

    fn extra_bytes(&self) -> usize {
        self.results.len() * 64
    }
}
