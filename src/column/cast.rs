//! Casts between any two types.

use anyhow::Result;

use super::Column;
use crate::runtime::Context;
use crate::types::{Type, Value};

/// The values that a conversion turned into null. The caller words the warning, since it knows the place.
#[derive(Debug, Clone, Copy, Default)]
pub struct Failures {
    pub count: usize,
    /// The first row that failed, if any did.
    pub first: usize,
}

impl Failures {
    #[cold]
    pub fn record(&mut self, row: usize) {
        self.first = if self.count == 0 { row } else { self.first.min(row) };
        self.count += 1;
    }
}

/// Converts a column. A value that does not fit becomes null. A cast to bytearray boxes the values,
/// which keep their type. A tuple is padded or cut to the new schema, and may be opened or closed.
pub fn cast(column: &Column, from: &Type, to: &Type, context: &Context, failures: &mut Failures) -> Result<Column> {
    todo!("{column:?} {from} {to} {} {failures:?}", context.threads)
}

/// The same for one value of any type.
pub fn cast_value(value: Value, to: &Type, context: &Context) -> Result<Value> {
    todo!("{value:?} {to} {}", context.threads)
}
