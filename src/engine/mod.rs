//! Rewrites a plan and runs it.

use std::sync::Arc;

use anyhow::Result;

use crate::column::Rows;
use crate::diagnostic::Span;
use crate::plan::Relation;
use crate::runtime::Context;
use crate::storage::{Append, Location, Storer};

/// Runs jobs, and remembers parsed columns between them.
#[derive(Default)]
pub struct Engine {
    /// More jobs are likely to follow, as at the prompt, so columns are worth keeping.
    pub keep_columns: bool,
}

pub struct Output<'a> {
    pub relation: Relation,
    pub destination: Destination<'a>,
    pub span: Span,
}

pub enum Destination<'a> {
    Store {
        location: Location,
        storer: Arc<dyn Storer>,
    },
    /// DUMP and its kin. Outputs of this kind get their rows one after the other, in the order given.
    Show(&'a dyn Viewer),
    /// The rows are computed and dropped, as ASSERT needs.
    Discard,
}

pub trait Viewer: Sync {
    /// Like [`Writer::encode`](crate::storage::Writer::encode). The result may fail with
    /// [`Satisfied`](crate::diagnostic::Satisfied) to get no more rows.
    fn view(&self, rows: &Rows) -> Result<Append<'_>>;

    /// Called after the last rows, and before the next viewer's first.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl Engine {
    /// Runs the outputs as one job, which reads each input as few times as it can, and gives the number
    /// of rows in each. The STOREs appear only if all succeeds. No output may depend on another's files.
    pub fn run(&self, outputs: &[Output<'_>], context: &Arc<Context>) -> Result<Vec<u64>> {
        todo!("{} {}", outputs.len(), context.threads)
    }

    /// All rows of a relation, in order.
    pub fn collect(&self, relation: &Relation, context: &Arc<Context>) -> Result<Vec<Rows>> {
        todo!("{:?} {}", relation.alias, context.threads)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExplainFormat {
    Text,
    Dot,
}

/// The steps that would run.
pub fn explain(relations: &[Relation], format: ExplainFormat, context: &Context) -> Result<String> {
    todo!("{} {format:?} {}", relations.len(), context.threads)
}
