//! From Pig's text to typed columns.

use anyhow::Result;
use arrow_array::BinaryViewArray;

use super::Column;
use super::cast::Failures;
use crate::runtime::Context;
use crate::types::Type;

/// Reads plain (not boxed) text as any type, as a loader does. Bad text becomes null.
pub fn parse(text: &BinaryViewArray, ty: &Type, context: &Context, failures: &mut Failures) -> Result<Column> {
    todo!("{text:?} {ty} {} {failures:?}", context.threads)
}
