//! The steps of a job, and the order in which their sources are read.
//!
//! Each source is read once, and its rows are pushed through every step that streams from it. If a step
//! cannot take rows yet, as when a relation is joined with itself, they wait for it in a buffer.

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::job::Job;
use super::operators::Operator;
use super::operators::buffer::Buffer;
use super::run;
use crate::diagnostic::{Located, Span};

pub struct Graph<'a> {
    pub steps: Vec<Step<'a>>,
    job: Arc<Job>,
}

pub struct Step<'a> {
    pub operator: Box<dyn Operator + 'a>,
    pub span: Span,
    pub consumers: Vec<Port>,
    /// It has given all its rows.
    done: bool,
    /// It wants no more rows.
    pub satisfied: bool,
    inputs: Vec<usize>,
    /// Steps that must be done before this one takes or gives rows, such as its scalars.
    after: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Port {
    pub step: usize,
    pub number: usize,
}

impl<'a> Graph<'a> {
    pub fn new(job: &Arc<Job>) -> Self {
        Self { steps: Vec::new(), job: job.clone() }
    }

    /// Sources that were added first are read first, where there is a choice.
    pub fn add(&mut self, operator: impl Operator + 'a, inputs: Vec<usize>, after: Vec<usize>, span: &Span) -> usize {
        let step = self.steps.len();
        for (number, input) in inputs.iter().enumerate() {
            self.steps[*input].consumers.push(Port { step, number });
        }
        let (operator, span) = (Box::new(operator), span.clone());
        self.steps.push(Step { operator, span, consumers: Vec::new(), done: false, satisfied: false, inputs, after });
        step
    }

    pub fn execute(mut self) -> Result<()> {
        while self.steps.iter().any(|step| !step.done) {
            let (source, blocked) = self.next_source().context("the job's steps wait for each other")?;
            blocked.into_iter().for_each(|port| self.buffer_before(port));
            let span = self.steps[source].span.clone();
            if let Some(tasks) = self.steps[source].operator.drain().at(&span)? {
                let ports = self.reach(source);
                for step in run::pour(tasks, source, &self.steps, &ports, &self.job)? {
                    self.steps[step].satisfied = true;
                }
            }
            self.steps[source].done = true;
            for port in self.steps[source].consumers.clone() {
                let step = &mut self.steps[port.step];
                step.operator.close(port.number).at(&step.span)?;
            }
        }
        Ok(())
    }

    /// A step that can be drained, and the ports in its way. One with none in its way comes first.
    fn next_source(&self) -> Option<(usize, Vec<Port>)> {
        let is_ready =
            |step: &Step<'_>| !step.done && step.inputs.iter().chain(&step.after).all(|need| self.steps[*need].done);
        let ready = || (0..self.steps.len()).filter(|step| is_ready(&self.steps[*step]));
        let blocked = |source| self.reach(source).into_iter().filter(|port| self.is_blocked(*port)).collect::<Vec<_>>();
        if let Some(source) = ready().find(|source| blocked(*source).is_empty()) {
            return Some((source, Vec::new()));
        }
        // Draining a source whose every consumer is blocked would only move its rows to a buffer.
        let source = ready().find(|source| !self.steps[*source].consumers.iter().all(|port| self.is_blocked(*port)))?;
        Some((source, blocked(source)))
    }

    fn is_blocked(&self, port: Port) -> bool {
        let step = &self.steps[port.step];
        let other_port = step.operator.waits_for(port.number).map(|number| step.inputs[number]);
        step.after.iter().copied().chain(other_port).any(|need| !self.steps[need].done)
    }

    /// The ports that a source's rows stream to, up to any that is blocked. Each comes after those that feed it.
    fn reach(&self, source: usize) -> Vec<Port> {
        let (mut order, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut stack: Vec<_> = self.steps[source].consumers.iter().map(|port| (*port, false)).collect();
        while let Some((port, expanded)) = stack.pop() {
            if expanded {
                order.push(port);
            } else if seen.insert(port) {
                stack.push((port, true));
                let step = &self.steps[port.step];
                if step.operator.role(port.number).streams() && !self.is_blocked(port) {
                    stack.extend(step.consumers.iter().map(|next| (*next, false)));
                }
            }
        }
        order.reverse();
        order
    }

    fn buffer_before(&mut self, port: Port) {
        let producer = self.steps[port.step].inputs[port.number];
        self.steps[producer].consumers.retain(|consumer| *consumer != port);
        let span = self.steps[port.step].span.clone();
        let buffer = self.add(Buffer::new(&self.job), vec![producer], Vec::new(), &span);
        self.steps[buffer].consumers.push(port);
        self.steps[port.step].inputs[port.number] = buffer;
    }
}
