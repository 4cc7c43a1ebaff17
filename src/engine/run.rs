//! Reads one source on all threads, and pushes its rows through the steps that stream from it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;

use super::gate::Gate;
use super::graph::{Port, Step};
use super::job::Job;
use super::operators::{Role, Worker};
use crate::column::{Rows, Task, Tasks};
use crate::diagnostic::{Located, Satisfied, Span};
use crate::storage::Append;

/// A long script is a deep chain of calls. Stack that is not touched costs nothing.
const STACK_BYTES: usize = 256 << 20;

/// A task that has prepared this many writes waits for its turn instead of preparing more.
const MOST_PENDING_WRITES: usize = 48;

thread_local! {
    static CURRENT_TASK: Cell<u64> = const { Cell::new(0) };
}

/// The number of the task that this thread is on. Within a job, the numbers rise with the rows.
pub fn current_task() -> u64 {
    CURRENT_TASK.get()
}

/// Runs the tasks, and gives the steps that want no more rows.
pub fn pour(tasks: Tasks, source: usize, steps: &[Step<'_>], ports: &[Port], job: &Job) -> Result<Vec<usize>> {
    let threads = tasks.size_hint().1.unwrap_or(usize::MAX).clamp(1, job.threads);
    let run = Run::new(tasks, &steps[source], steps, ports, job);
    job.memory.share_room_among(run.stops.iter().filter(|stop| stop.role == Role::Gathers).count());
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // A thread that cannot start leaves its share to the others.
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || run.work()).ok();
        }
        run.work();
    });
    // Input past the last row that anyone wants may be as bad as it likes.
    let needed_until = run.unwanted_from(&run.first_stops);
    match run.failure.into_inner() {
        Some((task, error)) if task <= needed_until => Err(error),
        _ => {
            let satisfied = ports.iter().zip(&run.stops).filter(|(_, stop)| stop.satisfied_at.load(Relaxed) != NEVER);
            Ok(satisfied.map(|(port, _)| port.step).collect())
        }
    }
}

const NEVER: u64 = u64::MAX;

struct Run<'a> {
    job: &'a Job,
    /// `None` once it has ended or failed.
    tasks: Mutex<Option<Tasks>>,
    source_span: &'a Span,
    first_stops: Vec<usize>,
    stops: Vec<Stop<'a>>,
    /// The error of the earliest task that had one.
    failure: Mutex<Option<(u64, anyhow::Error)>>,
    failed_at: AtomicU64,
}

/// A port that the rows reach.
struct Stop<'a> {
    step: &'a Step<'a>,
    port: usize,
    role: Role,
    next: Vec<usize>,
    gate: Gate<'a>,
    /// The task in which it had all that it wants, or in which all that it feeds had.
    satisfied_at: AtomicU64,
}

impl<'a> Run<'a> {
    fn new(tasks: Tasks, source: &'a Step<'a>, steps: &'a [Step<'a>], ports: &[Port], job: &'a Job) -> Self {
        let places: HashMap<Port, usize> = ports.iter().enumerate().map(|(place, port)| (*port, place)).collect();
        let next = |step: &Step<'_>| step.consumers.iter().filter_map(|port| places.get(port).copied()).collect();
        let stop = |port: &Port| {
            let step = &steps[port.step];
            let role = step.operator.role(port.number);
            Stop {
                step,
                port: port.number,
                role,
                next: if role.streams() { next(step) } else { Vec::new() },
                gate: Gate::new(job.next_task.load(Relaxed), job.threads),
                satisfied_at: AtomicU64::new(if step.satisfied { 0 } else { NEVER }),
            }
        };
        let run = Self {
            job,
            tasks: Mutex::new(Some(tasks)),
            source_span: &source.span,
            first_stops: next(source),
            stops: ports.iter().map(stop).collect(),
            failure: Mutex::new(None),
            failed_at: AtomicU64::new(NEVER),
        };
        run.spread_satisfaction();
        run
    }

    fn work(&self) {
        let Some(lane) = self.guard(0, || Lane::new(self)) else { return };
        while let Some((number, task)) = self.next_task() {
            self.guard(number, || lane.run(number, task));
        }
        // Even after a failure, which may turn out to lie past the last row that is wanted.
        self.guard(0, || self.job.context.check_cancelled().and_then(|()| lane.finish()));
    }

    /// Records an error or a panic, so that no other thread waits for this one.
    fn guard<T>(&self, task: u64, action: impl FnOnce() -> Result<T>) -> Option<T> {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(action));
        match outcome.unwrap_or_else(|_| Err(anyhow!("snout hit a fault of its own; please report it"))) {
            Ok(result) => return Some(result),
            Err(error) if error.is::<Satisfied>() => {}
            Err(error) => self.fail(task, error),
        }
        None
    }

    fn next_task(&self) -> Option<(u64, Result<Task>)> {
        let mut tasks = self.tasks.lock();
        let wanted = self.failed_at.load(Relaxed) == NEVER && self.unwanted_from(&self.first_stops) == NEVER;
        let task = tasks.as_mut().filter(|_| wanted).and_then(Iterator::next);
        if !matches!(task, Some(Ok(_))) {
            *tasks = None;
        }
        task.map(|task| (self.job.next_task.fetch_add(1, Relaxed), task))
    }

    /// Earlier tasks run on, so that the error reported is the first in the input.
    fn fail(&self, task: u64, error: anyhow::Error) {
        let mut failure = self.failure.lock();
        if failure.as_ref().is_none_or(|(earlier, _)| task < *earlier) {
            *failure = Some((task, error));
        }
        self.failed_at.fetch_min(task, Relaxed);
        self.stops.iter().for_each(|stop| stop.gate.close_from(task));
    }

    /// The task after which none of these stops wants rows.
    fn unwanted_from(&self, stops: &[usize]) -> u64 {
        stops.iter().map(|stop| self.stops[*stop].satisfied_at.load(Relaxed)).max().unwrap_or(NEVER)
    }

    fn spread_satisfaction(&self) {
        for stop in self.stops.iter().rev().filter(|stop| !stop.next.is_empty()) {
            let task = self.unwanted_from(&stop.next);
            if task != NEVER {
                stop.satisfy(task);
            }
        }
    }
}

impl Stop<'_> {
    fn satisfy(&self, task: u64) {
        self.satisfied_at.fetch_min(task, Relaxed);
        self.gate.close_from(task + 1);
    }
}

/// One thread's workers.
struct Lane<'r, 'a> {
    run: &'r Run<'a>,
    workers: Vec<RefCell<Box<dyn Worker<'a> + 'a>>>,
    /// For each stop, the writes of this task. `None` once the task has passed the stop's gate.
    pending: Vec<RefCell<Option<Vec<Append<'a>>>>>,
}

impl<'r, 'a> Lane<'r, 'a> {
    fn new(run: &'r Run<'a>) -> Result<Self> {
        let worker = |stop: &Stop<'a>| Ok(RefCell::new(stop.step.operator.worker(stop.port).at(&stop.step.span)?));
        let workers = run.stops.iter().map(worker).collect::<Result<_>>()?;
        Ok(Self { run, workers, pending: run.stops.iter().map(|_| RefCell::default()).collect() })
    }

    fn run(&self, number: u64, task: Result<Task>) -> Result<()> {
        CURRENT_TASK.set(number);
        self.pending.iter().for_each(|pending| *pending.borrow_mut() = Some(Vec::new()));
        self.run.job.context.check_cancelled()?;
        let emit = &mut |rows| self.deliver(&self.run.first_stops, rows);
        match task.and_then(|task| task(emit)).at(self.run.source_span) {
            Err(error) if !error.is::<Satisfied>() => return Err(error),
            _ if self.is_abandoned() => return Err(Satisfied.into()),
            _ => {}
        }
        (0..self.workers.len())
            .try_for_each(|stop| self.call(stop, |worker, flow| worker.end_task(flow).and_then(|()| flow.pass_turn())))
    }

    fn finish(&self) -> Result<()> {
        let stops = self.workers.iter().zip(&self.run.stops);
        stops.into_iter().try_for_each(|(worker, stop)| worker.borrow_mut().finish().at(&stop.step.span))
    }

    /// An earlier task has failed.
    fn is_abandoned(&self) -> bool {
        self.run.failed_at.load(Relaxed) < current_task()
    }

    fn deliver(&self, stops: &[usize], rows: Rows) -> Result<()> {
        self.run.job.context.check_cancelled()?;
        for &stop in stops.iter().filter(|_| !rows.is_empty()) {
            self.call(stop, |worker, flow| worker.push(rows.clone(), flow))?;
        }
        if self.run.unwanted_from(stops) <= current_task() || self.is_abandoned() {
            Err(Satisfied.into())
        } else {
            Ok(())
        }
    }

    fn call(&self, place: usize, action: impl FnOnce(&mut dyn Worker<'a>, &Flow<'_, 'a>) -> Result<()>) -> Result<()> {
        let stop = &self.run.stops[place];
        if stop.satisfied_at.load(Relaxed) < current_task() {
            return Ok(());
        }
        match action(self.workers[place].borrow_mut().as_mut(), &Flow { lane: self, stop: place }) {
            Err(error) if error.is::<Satisfied>() && self.is_abandoned() => Err(error),
            Err(error) if error.is::<Satisfied>() => {
                stop.satisfy(current_task());
                self.run.spread_satisfaction();
                Ok(())
            }
            result => result.at(&stop.step.span),
        }
    }
}

/// A worker's way to the steps after it, and to its turn.
pub struct Flow<'l, 'a> {
    lane: &'l Lane<'l, 'a>,
    stop: usize,
}

impl<'a> Flow<'_, 'a> {
    pub fn emit(&self, rows: Rows) -> Result<()> {
        self.lane.deliver(&self.lane.run.stops[self.stop].next, rows)
    }

    /// Has the write run after those of all earlier rows.
    pub fn write_in_turn(&self, write: Append<'a>) -> Result<()> {
        let mut pending = self.lane.pending[self.stop].borrow_mut();
        let pending = pending.get_or_insert_default();
        pending.push(write);
        if pending.len() >= MOST_PENDING_WRITES {
            self.wait_for_turn()?;
            pending.drain(..).try_for_each(|write| write())?;
        }
        Ok(())
    }

    pub fn wait_for_turn(&self) -> Result<()> {
        self.lane.run.stops[self.stop].gate.wait_for_turn(current_task())
    }

    /// Lets the next task have its turn. The end of a task does so anyway.
    pub fn pass_turn(&self) -> Result<()> {
        let stop = &self.lane.run.stops[self.stop];
        match self.lane.pending[self.stop].take() {
            Some(writes) if stop.role.takes_turns() => stop.gate.pass(current_task(), writes),
            _ => Ok(()),
        }
    }
}

/// Numbers the rows that one worker gets, so that all workers' numbers rise in the order of the input.
#[derive(Default)]
pub struct Positions {
    next: u64,
}

impl Positions {
    const ROW_BITS: u32 = 36;

    /// The position of the first of these rows.
    pub fn advance(&mut self, rows: usize) -> u64 {
        let first = self.next.max(current_task() << Self::ROW_BITS);
        self.next = first + rows as u64;
        first
    }

    pub fn same_task(a: u64, b: u64) -> bool {
        a >> Self::ROW_BITS == b >> Self::ROW_BITS
    }
}
