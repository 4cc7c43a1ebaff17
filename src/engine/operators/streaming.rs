//! The operators that deal with each batch on its own.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Operator, Role, Worker, stateless};
use crate::column::{Rows, filter};
use crate::engine::eval::{Scope, excerpt};
use crate::engine::job::Job;
use crate::engine::run::Flow;
use crate::engine::usage::Usage;
use crate::plan::{Expr, Item};
use crate::types::Type;

pub struct Streaming<F>(F);

fn streaming<F: Fn(Rows, &Flow<'_, '_>) -> Result<()> + Sync>(push: F) -> Streaming<F> {
    Streaming(push)
}

impl<F: Fn(Rows, &Flow<'_, '_>) -> Result<()> + Sync> Operator for Streaming<F> {
    fn role(&self, _: usize) -> Role {
        Role::Streams
    }

    fn worker<'a>(&'a self, _: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        stateless(|rows, flow| self.0(rows, flow))
    }
}

pub fn filter_rows(job: Arc<Job>, condition: Expr, usage: Usage) -> impl Operator {
    streaming(move |rows, flow| flow.emit(filter(&usage.narrow(&rows)?, &Scope::new(&job, &rows).test(&condition)?)?))
}

pub fn foreach(job: Arc<Job>, items: Vec<Item>, wanted: Vec<bool>, row_type: Type) -> impl Operator {
    streaming(move |rows, flow| {
        Scope::new(&job, &rows).generate(&items, &wanted, &row_type, &mut |made| flow.emit(made))
    })
}

/// Narrowing gives the rows of every input one layout.
pub fn union(usage: Usage) -> impl Operator {
    streaming(move |rows, flow| flow.emit(usage.narrow(&rows)?))
}

pub fn assert(job: Arc<Job>, condition: Expr, message: Option<String>, row_type: Type) -> impl Operator {
    streaming(move |rows, flow| {
        if let Some(row) = (!&Scope::new(&job, &rows).test(&condition)?).set_indices().next() {
            let message = message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
            bail!("the assertion fails for the row {}{message}", excerpt(&rows, &row_type, row));
        }
        flow.emit(rows)
    })
}
