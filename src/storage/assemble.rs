//! Puts a loader's columns together as rows, converting as little as the job allows.

use anyhow::Result;

use super::Scan;
use crate::column::cast::{Failures, cast};
use crate::column::{Column, Rows, is_unused, set_indices, take, tuples, unused};
use crate::runtime::Context;
use crate::types::{Field, Schema, Type};

impl Scan {
    /// A batch of those of `rows` that pass the filter. `column` is asked for the filter's fields in
    /// all rows, and then for the other wanted fields in the rows that pass.
    pub fn assemble(
        &self,
        schema: &Schema,
        rows: &[u32],
        column: &mut dyn FnMut(usize, &[u32]) -> Result<Column>,
    ) -> Result<Rows> {
        let mut columns = vec![unused(rows.len()); schema.len()];
        let passed: Vec<u32>;
        let mut rows = rows;
        if let Some(condition) = &self.filter {
            for field in condition.fields() {
                columns[*field] = column(*field, rows)?;
            }
            let keep = condition.keep(&tuples(columns.clone(), rows.len())?)?;
            let kept = set_indices(&keep);
            passed = kept.values().iter().map(|index| rows[*index as usize]).collect();
            rows = &passed;
            let nothing = unused(rows.len());
            for (tested, wanted) in columns.iter_mut().zip(&self.wanted) {
                *tested = if *wanted && !is_unused(tested) { take(tested, &kept)? } else { nothing.clone() };
            }
        }
        for (field, (slot, wanted)) in columns.iter_mut().zip(&self.wanted).enumerate() {
            if *wanted && is_unused(slot) {
                *slot = column(field, rows)?;
            }
        }
        tuples(columns, rows.len())
    }

    /// The same for `count` rows of a file that has a schema of its own, which serves if the scan has none.
    pub(super) fn assemble_stored(
        &self,
        stored: &Schema,
        count: usize,
        context: &Context,
        column: &mut dyn FnMut(usize, &[u32]) -> Result<Column>,
    ) -> Result<Rows> {
        let rows: Vec<u32> = (0..count as u32).collect();
        if let Some(schema) = &self.schema {
            return self.assemble(schema, &rows, column);
        }
        let closed = tuples((0..stored.len()).map(|field| column(field, &rows)).collect::<Result<_>>()?, count)?;
        cast(&closed, &Type::Tuple(Some(stored.clone())), &Type::Tuple(None), context, &mut Failures::default())
    }

    /// Whether the field is wanted or the filter reads it.
    pub fn needs(&self, field: usize) -> bool {
        self.wanted.get(field) == Some(&true) || self.filter.as_ref().is_some_and(|test| test.fields().contains(&field))
    }
}

/// The warning for values that do not fit their field.
pub fn became_null(field: &Field, index: usize) -> String {
    let article = if field.ty.keyword().starts_with('i') { "an" } else { "a" };
    format!("`{}` is not {article} {}, so it became null", field.label(index), field.ty.keyword())
}

/// The start of a value, safe to show in a message.
pub fn sample(value: &[u8]) -> String {
    const SHOWN: usize = 60;
    let text = String::from_utf8_lossy(&value[..value.len().min(4 * SHOWN + 4)]);
    let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().take(SHOWN).map(escaped).chain(text.chars().nth(SHOWN).map(|_| "…".into())).collect()
}
