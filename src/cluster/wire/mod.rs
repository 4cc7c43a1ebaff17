//! Plans as JSON, for executors of the same version.
//!
//! Shared things stay shared: each source, recipe, expression and node is written once, after all that
//! it refers to, and is referred to by its place among its kind.

mod read;
mod write;

pub use read::Reader;
pub use write::Writer;

use crate::plan::{Arithmetic, Comparison, JoinKind};

/// Plain choices go by their place in these lists.
const ARITHMETIC: [Arithmetic; 5] =
    [Arithmetic::Add, Arithmetic::Subtract, Arithmetic::Multiply, Arithmetic::Divide, Arithmetic::Remainder];
const COMPARISONS: [Comparison; 6] = [
    Comparison::Equal,
    Comparison::NotEqual,
    Comparison::Less,
    Comparison::LessOrEqual,
    Comparison::Greater,
    Comparison::GreaterOrEqual,
];
const JOINS: [JoinKind; 4] = [JoinKind::Inner, JoinKind::Left, JoinKind::Right, JoinKind::Full];
