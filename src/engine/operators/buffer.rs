//! Keeps rows, in order, until the step after it can take them.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Operator, Role, Worker, stateless, tasks_for};
use crate::column::{Rows, Tasks, compact};
use crate::engine::job::Job;
use crate::engine::memory::Held;
use crate::engine::run::current_task;
use crate::plan::Streamer;

pub struct Buffer {
    job: Arc<Job>,
    /// Each with the task that brought it.
    batches: Mutex<Vec<(u64, Held)>>,
    /// STREAM's command, which takes the rows one after another.
    streamer: Option<Arc<dyn Streamer>>,
}

impl Buffer {
    pub fn new(job: &Arc<Job>) -> Self {
        Self { job: job.clone(), batches: Mutex::default(), streamer: None }
    }

    pub fn feeding(job: &Arc<Job>, streamer: &Arc<dyn Streamer>) -> Self {
        Self { streamer: Some(streamer.clone()), ..Self::new(job) }
    }

    pub fn add(&self, rows: &Rows) -> Result<()> {
        let held = self.job.memory.hold(compact(rows)?)?;
        self.batches.lock().push((current_task(), held));
        Ok(())
    }

    pub fn take_in_order(&mut self) -> Vec<Held> {
        let mut batches = std::mem::take(self.batches.get_mut());
        batches.sort_by_key(|(task, _)| *task);
        batches.into_iter().map(|(_, held)| held).collect()
    }
}

impl Operator for Buffer {
    fn role(&self, _: usize) -> Role {
        Role::Gathers
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        stateless(|rows, _| self.add(&rows))
    }

    fn drain(&mut self) -> Result<Option<Tasks>> {
        let batches = self.take_in_order();
        match &self.streamer {
            _ if batches.is_empty() => Ok(None),
            Some(streamer) => {
                streamer.stream(Box::new(batches.into_iter().map(|held| held.read())), &self.job.context).map(Some)
            }
            None => Ok(Some(tasks_for(batches, |held, emit| emit(held.read()?)))),
        }
    }
}
