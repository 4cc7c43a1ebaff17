//! How each of Pig's types lies in Arrow, and the kernels that every stage shares.
//!
//! | type | array |
//! | --- | --- |
//! | boolean, int, long, float, double | the native one |
//! | datetime | `Int64Array` of [`DateTime::packed`](crate::types::DateTime::packed) |
//! | chararray | `StringViewArray` |
//! | bytearray, biginteger, bigdecimal | `BinaryViewArray` of [`boxed`](crate::types::boxed) cells |
//! | tuple with a schema | `StructArray`; where it is null, so are its members |
//! | open tuple | `ListArray` of bytearrays |
//! | bag | `ListArray` of tuples, none of them null |
//! | map | `ListArray` of (chararray, value) tuples |
//!
//! A relation is a stream of tuple columns, so it lies just as the inside of a bag does. A null list
//! has no items. A tuple's member that nothing reads may be a `NullArray` of the right length.

pub mod aggregate;
pub mod arithmetic;
pub mod cast;
pub mod compare;
pub mod key;
mod layout;
mod operand;
pub mod parse;
pub mod print;
mod select;
pub mod table;
pub mod text;
mod values;
mod vectorized;

use anyhow::Result;
use arrow_array::ArrayRef;

pub use layout::*;
pub use operand::Operand;
pub use select::*;
pub use values::{from_values, repeat, to_values, value_at};
pub use vectorized::vectorized;

pub type Column = ArrayRef;

/// A batch of a relation: a tuple column without nulls.
pub type Rows = ArrayRef;

/// Takes batches, in order.
pub type Emit<'a> = &'a mut dyn FnMut(Rows) -> Result<()>;

/// A share of a relation, a few milliseconds of work, that any thread can produce.
pub type Task = Box<dyn FnOnce(Emit<'_>) -> Result<()> + Send>;

/// A whole relation. Tasks come in row order and run in parallel, so `next` should do only what
/// cannot be done in parallel.
pub type Tasks = Box<dyn Iterator<Item = Result<Task>> + Send>;

/// About as many rows as a batch should have to stay in the processor's cache.
pub const BATCH_ROWS: usize = 8192;
