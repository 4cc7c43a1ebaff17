//! Lets the tasks that run side by side do one thing each in the order of their rows.

use std::collections::BTreeMap;

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use crate::diagnostic::Satisfied;
use crate::storage::Append;

pub struct Gate<'a> {
    state: Mutex<State<'a>>,
    moved: Condvar,
    /// How many tasks may leave work behind before the next one has to wait.
    patience: u64,
}

struct State<'a> {
    /// The task whose turn it is.
    turn: u64,
    /// Work that later tasks have left for whoever reaches it.
    waiting: BTreeMap<u64, Vec<Append<'a>>>,
    /// The turn of this task and of later ones will never come.
    closed_from: u64,
}

impl<'a> Gate<'a> {
    pub fn new(first_task: u64, threads: usize) -> Self {
        let state = State { turn: first_task, waiting: BTreeMap::new(), closed_from: u64::MAX };
        Self { state: Mutex::new(state), moved: Condvar::new(), patience: 3 * threads as u64 }
    }

    /// Returns when every earlier task has passed.
    pub fn wait_for_turn(&self, task: u64) -> Result<()> {
        self.wait(task, 0).map(drop)
    }

    /// Passes the gate. The work runs in its turn, on this thread or on another.
    pub fn pass(&self, task: u64, work: Vec<Append<'a>>) -> Result<()> {
        let mut state = self.wait(task, self.patience)?;
        state.waiting.insert(task, work);
        // While work runs the turn stays on its task, whose entry is gone, so nobody else starts.
        while let Some(work) = {
            let turn = state.turn;
            state.waiting.remove(&turn)
        } {
            let result =
                parking_lot::MutexGuard::unlocked(&mut state, || work.into_iter().try_for_each(|append| append()));
            match result {
                Ok(()) => state.turn += 1,
                Err(_) => state.closed_from = state.turn,
            }
            self.moved.notify_all();
            result?;
        }
        Ok(())
    }

    /// Frees the tasks from this one on, which would otherwise wait for ever.
    pub fn close_from(&self, task: u64) {
        let mut state = self.state.lock();
        state.closed_from = state.closed_from.min(task);
        self.moved.notify_all();
    }

    fn wait(&self, task: u64, lead: u64) -> Result<parking_lot::MutexGuard<'_, State<'a>>> {
        let mut state = self.state.lock();
        self.moved.wait_while(&mut state, |state| task > state.turn + lead && task < state.closed_from);
        if task < state.closed_from { Ok(state) } else { Err(Satisfied.into()) }
    }
}
