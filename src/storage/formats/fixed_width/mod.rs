//! Piggybank's FixedWidthLoader and FixedWidthStorer.

mod load;
mod store;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;

use crate::column::Column;
use crate::types::{DateTime, Zone};
pub use load::FixedWidthLoader;
pub use store::FixedWidthStorer;

/// The end of a column that runs to the end of the line.
const OPEN: usize = i32::MAX as usize;

/// Reads `-4, 5, 6-9, 10-` as ranges of characters that count from 0.
fn parse_columns(text: &str) -> Result<Vec<Range<usize>>> {
    let column = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let number = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
        let ends = number(first, 1).zip(number(last, OPEN)).filter(|_| !range.is_empty());
        let (first, last) =
            ends.with_context(|| format!("`{range}` is not a column such as 5 or a range such as 5-9"))?;
        ensure!(first >= 1, "`{range}` starts before column 1");
        ensure!(first <= last && last <= OPEN, "`{range}` ends before it starts");
        Ok(first - 1..last)
    };
    text.trim().trim_end_matches(',').split(',').map(str::trim).map(column).collect()
}

/// Both the loader and the storer give datetimes in UTC.
fn in_utc(times: &Column) -> Column {
    let to_utc = |cell| DateTime::new(DateTime::from_packed(cell).millis(), Zone::UTC).packed();
    Arc::new(times.as_primitive::<Int64Type>().unary::<_, Int64Type>(to_utc))
}
