//! What a script means: a graph of typed operators, with names resolved and casts explicit.
//!
//! The checker lowers the rest of the language onto these few: SPLIT and SAMPLE are filters, CUBE is
//! a FOREACH and a GROUP, and `*` is the flattened row.

pub mod build;
mod expr;
mod walk;

use std::sync::Arc;

use anyhow::Result;

use crate::column::aggregate::Aggregate;
use crate::column::{Rows, Tasks};
use crate::diagnostic::Span;
use crate::runtime::Context;
use crate::storage::{Loader, Location};
use crate::types::{FunctionSpec, Schema, Type, Value};
pub use expr::*;
pub use walk::{identity, topological};

/// An alias is one of these, so redefining a name never changes what was built on it.
pub type Relation = Arc<Node>;

#[derive(Clone)]
pub struct Node {
    pub operator: Operator,
    pub inputs: Vec<Relation>,
    /// `None` if each row has its own width. Operators then box typed fields as they join rows together.
    pub schema: Option<Schema>,
    /// `None` for a step that the user did not name.
    pub alias: Option<String>,
    /// The statement.
    pub span: Span,
}

/// Expressions read the row of the input that they belong to.
#[derive(Clone)]
pub enum Operator {
    Load(Load),
    /// Rows given outright, as tuples.
    Values(Vec<Value>),
    Filter(Expr),
    Foreach(Vec<Item>),
    /// GROUP and COGROUP, with one key for each input, all of one shape. Several keys make a tuple, and
    /// ALL is the literal `'all'`. Rows are the key and a bag for each input.
    Group(Vec<GroupInput>),
    /// Two inputs, with keys of one shape, and rows that are the left's fields and then the right's.
    Join {
        keys: [Expr; 2],
        kind: JoinKind,
    },
    /// Two inputs.
    Cross,
    /// The inputs' rows have the shape of the result's already.
    Union,
    Distinct,
    Order(Vec<SortKey>),
    /// A long that reads no row.
    Limit(Expr),
    /// Puts the rank before each row. With no keys it numbers the rows.
    Rank {
        keys: Vec<SortKey>,
        dense: bool,
    },
    /// Passes rows on, and fails the job at one whose condition is not true.
    Assert {
        condition: Expr,
        message: Option<String>,
    },
    Stream(Arc<dyn Streamer>),
    /// Only the engine's rewrites make these. An alias never holds one.
    Rewritten(Rewritten),
}

#[derive(Clone)]
pub enum Rewritten {
    /// A GROUP that builds no bags. Rows are the key, then each result.
    Aggregate { key: Expr, calls: Vec<(Summary, Expr)> },
    /// The rows of the left input that have no match in the right one.
    AntiJoin { keys: [Expr; 2] },
}

/// What a GROUP without bags keeps of each group.
#[derive(Clone)]
pub enum Summary {
    Fold(Aggregate),
    /// A bag of the first rows in some order. The argument is (row, whether the row counts, each sort key).
    First {
        count: usize,
        descending: Vec<bool>,
    },
}

#[derive(Clone)]
pub struct Load {
    pub location: Location,
    pub spec: FunctionSpec,
    pub loader: Arc<dyn Loader>,
}

#[derive(Clone)]
pub struct GroupInput {
    pub key: Expr,
    /// INNER: drop the groups in which this input's bag is empty.
    pub inner: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

/// STREAM's command.
pub trait Streamer: Send + Sync {
    /// Takes the input's batches in order, and gives rows of the node's schema.
    fn stream(&self, input: Box<dyn Iterator<Item = Result<Rows>> + Send>, context: &Arc<Context>) -> Result<Tasks>;
}

impl Node {
    /// The tuple type of the rows.
    pub fn row_type(&self) -> Type {
        Type::Tuple(self.schema.clone())
    }
}
