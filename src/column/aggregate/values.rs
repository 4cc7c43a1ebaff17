//! Accumulators whose results are not of a fixed size.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{Array, BinaryViewArray};

use super::{Accumulator, Aggregate};
use crate::column::key::compare_values;
use crate::column::{
    Column, arithmetic, byte_size, cells, compact, concat, from_values, indices_with_nulls, take, to_values,
};
use crate::runtime::Context;
use crate::types::{Type, Value};

pub(super) struct TextExtreme {
    pub least: bool,
    pub results: Vec<Option<Vec<u8>>>,
    pub bytes: usize,
}

impl Accumulator for TextExtreme {
    fn update(&mut self, values: &Column, groups: &[u32], group_count: usize) -> Result<()> {
        self.results.resize(group_count, None);
        for (text, group) in cells(values).iter().zip(groups) {
            match (text, &mut self.results[*group as usize]) {
                (Some(text), Some(best)) if (text < best.as_slice()) == self.least => text.clone_into(best),
                (Some(text), empty @ None) => {
                    self.bytes += text.len() + 16;
                    *empty = Some(text.to_vec());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn into_partials(self: Box<Self>, _: &Context) -> Result<Column> {
        Ok(Arc::new(self.results.iter().map(Option::as_deref).collect::<BinaryViewArray>().to_string_view()?))
    }

    fn extra_bytes(&self) -> usize {
        self.bytes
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
