//! What the operators of one job share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Context as _, Result};
use parking_lot::RwLock;

use super::memory::Memory;
use crate::column::Column;
use crate::plan::{Relation, identity};
use crate::runtime::Context;

pub struct Job {
    pub context: Arc<Context>,
    pub memory: Arc<Memory>,
    pub threads: usize,
    /// Tasks are numbered from 1, in the order in which they are handed out.
    pub next_task: AtomicU64,
    /// The row of each relation that is read as a scalar, once it is known.
    scalars: RwLock<HashMap<usize, Column>>,
}

impl Job {
    pub fn new(context: &Arc<Context>, memory: Memory, threads: usize) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            memory: Arc::new(memory),
            threads,
            next_task: 1.into(),
            scalars: RwLock::default(),
        })
    }

    pub fn set_scalar(&self, relation: &Relation, row: Column) {
        self.scalars.write().insert(identity(relation), row);
    }

    pub fn scalar(&self, relation: &Relation) -> Result<Column> {
        self.scalars.read().get(&identity(relation)).cloned().context("a scalar was read before it was computed")
    }
}
