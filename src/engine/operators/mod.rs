//! The steps that rows pass through.
//!
//! Rows are pushed into an operator's ports from many threads. A streaming operator passes them on at
//! once. One that gathers gives its rows in `drain`, after all its inputs have ended.

pub mod aggregate;
pub mod buffer;
mod exchange;
pub mod group;
pub mod join;
pub mod load;
pub mod output;
pub mod sequence;
pub mod sort;
pub mod streaming;

use anyhow::Result;

use super::run::Flow;
use crate::column::{BATCH_ROWS, Emit, Rows, Task, Tasks};

pub trait Operator: Sync {
    fn role(&self, port: usize) -> Role;

    /// The state of one thread, for one port, while one source is read.
    fn worker<'a>(&'a self, port: usize) -> Result<Box<dyn Worker<'a> + 'a>>;

    /// A port that must be closed before this one takes rows.
    fn waits_for(&self, _port: usize) -> Option<usize> {
        None
    }

    /// No more rows will come to the port.
    fn close(&mut self, _port: usize) -> Result<()> {
        Ok(())
    }

    /// The rows that are still to come once every port is closed.
    fn drain(&mut self) -> Result<Option<Tasks>> {
        Ok(None)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Streams,
    /// It streams, and its tasks take turns.
    StreamsInTurn,
    Gathers,
    /// It passes nothing on, and its tasks take turns.
    Writes,
}

impl Role {
    pub fn streams(self) -> bool {
        matches!(self, Self::Streams | Self::StreamsInTurn)
    }

    pub fn takes_turns(self) -> bool {
        matches!(self, Self::StreamsInTurn | Self::Writes)
    }
}

pub trait Worker<'a> {
    /// Takes a batch that is not empty.
    fn push(&mut self, rows: Rows, flow: &Flow<'_, 'a>) -> Result<()>;

    fn end_task(&mut self, _flow: &Flow<'_, 'a>) -> Result<()> {
        Ok(())
    }

    /// The source has no more tasks.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A worker that keeps nothing between batches.
pub fn stateless<'a>(push: impl FnMut(Rows, &Flow<'_, 'a>) -> Result<()> + 'a) -> Result<Box<dyn Worker<'a> + 'a>> {
    struct Stateless<F>(F);
    impl<'a, F: FnMut(Rows, &Flow<'_, 'a>) -> Result<()>> Worker<'a> for Stateless<F> {
        fn push(&mut self, rows: Rows, flow: &Flow<'_, 'a>) -> Result<()> {
            self.0(rows, flow)
        }
    }
    Ok(Box::new(Stateless(push)))
}

/// One task for each share of the work.
pub fn tasks_for<T: Send + 'static>(
    shares: Vec<T>,
    work: impl Fn(T, Emit<'_>) -> Result<()> + Send + Sync + 'static,
) -> Tasks {
    let work = std::sync::Arc::new(work);
    Box::new(shares.into_iter().map(move |share| {
        let work = work.clone();
        Ok(Box::new(move |emit: Emit<'_>| work(share, emit)) as Task)
    }))
}

/// Cuts `0..count` into ranges of a batch's size.
pub fn batch_ranges(count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..count).step_by(BATCH_ROWS).map(move |start| start..count.min(start + BATCH_ROWS))
}
