//! Talking to the workers that run Java or Python, one for each core.
//!
//! A message is a length and a [`wire`](super::wire) value. We send `(verb, instance, arguments)`, and the worker
//! answers `(kind, warnings, content)`. The kind is `ok`; `error`, with the text, the row and any missing class;
//! or `ask`, with a question for [`Services`], after whose answer the worker goes on.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use anyhow::{Context as _, Result, anyhow, bail};
use foldhash::HashMap;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::process::{Channel, Process, is_readable};
use super::services::Services;
use super::wire::{Decoder, Encoder, members, printed, text};
use crate::diagnostic::{Diagnostic, Span};
use crate::runtime::{Context, Progress};
use crate::types::Value;

const MAX_WORKERS: usize = 32;

/// A language's side of a pool.
pub trait Launcher: Send + Sync {
    /// The channel to a new worker.
    fn launch(&self, context: &Context) -> Result<(Arc<Process>, Channel)>;

    /// The content of `open`, which makes an instance.
    fn opening(&self, what: &[Value], _context: &Context) -> Value {
        Value::Tuple(what.to_vec())
    }

    /// What to do about a failure.
    fn advice(&self, failure: &str, missing: Option<&str>) -> Option<String>;
}

/// Workers start when they are first needed, and again after one has died.
pub struct Pool<L: ?Sized = dyn Launcher> {
    slots: Vec<Mutex<Option<Link>>>,
    rotation: AtomicUsize,
    pub launcher: L,
}

struct Link {
    channel: Channel,
    process: Arc<Process>,
    /// The instances that the worker holds, each with the job that it was made for.
    opened: HashMap<i64, Weak<Progress>>,
    request: Encoder,
    reply: Vec<u8>,
    services: Services,
}

pub fn worker_count() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS))
}

impl<L: Launcher> Pool<L> {
    pub fn new(launcher: L) -> Arc<Self> {
        Arc::new(Self { slots: (0..worker_count()).map(|_| Mutex::default()).collect(), rotation: 0.into(), launcher })
    }

    /// A number for [`Instance::on`], which gives the workers turns.
    pub fn next_worker(&self) -> usize {
        self.rotation.fetch_add(1, Ordering::Relaxed)
    }

    /// Lets the workers go. No job may be running.
    pub fn stop(&self) {
        self.slots.iter().for_each(|slot| *slot.lock() = None);
    }
}

/// A function, loader or storer in use. Each worker makes its own object of it, afresh for each job.
pub struct Instance {
    pub name: String,
    pub span: Span,
    pool: Arc<Pool>,
    id: i64,
    what: Vec<Value>,
}

/// A worker, held for one instance.
pub struct Turn<'a> {
    /// The instance has just been made.
    pub is_new: bool,
    /// Describes a row of the request's batch, for errors.
    pub describe_row: Option<&'a dyn Fn(usize) -> String>,
    link: MappedMutexGuard<'a, Link>,
    instance: &'a Instance,
    context: &'a Context,
}

impl Instance {
    pub fn new(pool: Arc<Pool>, name: &str, span: &Span, what: Vec<Value>) -> Self {
        Self { name: name.into(), span: span.clone(), pool, id: unique_number(), what }
    }

    /// Takes the first free worker, so that a job of one task needs only one.
    pub fn on_any<'a>(&'a self, context: &'a Context) -> Result<Turn<'a>> {
        match self.pool.slots.iter().find_map(Mutex::try_lock) {
            Some(slot) => self.turn(slot, context),
            None => self.on(fastrand::usize(..), context),
        }
    }

    /// Takes the same worker for the same number.
    pub fn on<'a>(&'a self, worker: usize, context: &'a Context) -> Result<Turn<'a>> {
        self.turn(self.pool.slots[worker % self.pool.slots.len()].lock(), context)
    }

    /// One request while planning, to an object made just for it.
    pub fn query(&self, verb: &str, arguments: &[Value], context: &Context) -> Result<Value> {
        let answer = self.on(0, context)?.request(verb, arguments);
        self.close(context).and(answer)
    }

    /// Has each worker finish with its object.
    pub fn close(&self, context: &Context) -> Result<()> {
        self.pool.slots.iter().try_for_each(|slot| {
            let Ok(mut link) = MutexGuard::try_map(slot.lock(), Option::as_mut) else { return Ok(()) };
            if link.opened.remove(&self.id).is_none() || link.process.status().is_some() {
                return Ok(());
            }
            Turn { is_new: false, describe_row: None, link, instance: self, context }.request("close", &[]).map(drop)
        })
    }

    fn turn<'a>(&'a self, mut slot: MutexGuard<'a, Option<Link>>, context: &'a Context) -> Result<Turn<'a>> {
        context.check_cancelled()?;
        let link = match slot.take().filter(|link| link.process.status().is_none()) {
            Some(link) => link,
            None => {
                let (process, channel) = self.pool.launcher.launch(context)?;
                let (opened, request, reply, services) = Default::default();
                Link { channel, process, opened, request, reply, services }
            }
        };
        let (link, job) = (MutexGuard::map(slot, |slot| slot.insert(link)), Arc::downgrade(&context.progress));
        let is_new = !link.opened.get(&self.id).is_some_and(|made_for| made_for.ptr_eq(&job));
        let mut turn = Turn { is_new, describe_row: None, link, instance: self, context };
        if is_new {
            turn.request("open", members(&self.pool.launcher.opening(&self.what, context)))?;
            turn.link.opened.insert(self.id, job);
        }
        Ok(turn)
    }
}

pub fn unique_number() -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Turn<'_> {
    pub fn request(&mut self, verb: &str, arguments: &[Value]) -> Result<Value> {
        self.exchange(verb, |out| out.value(&Value::Tuple(arguments.to_vec())))?.value()
    }

    /// Sends the tuple that `arguments` writes, and gives the content of the reply.
    pub fn exchange(&mut self, verb: &str, arguments: impl FnOnce(&mut Encoder)) -> Result<Decoder<'_>> {
        let id = self.instance.id;
        self.send_and_receive(|out| {
            out.tuple(3);
            out.text(verb);
            out.value(&Value::Long(id));
            arguments(out);
        })?;
        loop {
            let mut reply = Decoder(&self.link.reply);
            reply.tuple()?;
            let kind = reply.text()?;
            members(&reply.value()?).iter().for_each(|warning| self.warn(members(warning)));
            let (start, is_question) = (self.link.reply.len() - reply.0.len(), kind == Some(b"ask"));
            if kind == Some(b"ok") {
                return Ok(Decoder(&self.link.reply[start..]));
            }
            let content = reply.value()?;
            if !is_question {
                // A failed object is not used again.
                self.link.opened.remove(&id);
                bail!(self.failure(members(&content)));
            }
            let answer = match self.link.services.answer(members(&content), &self.instance.span, self.context) {
                Ok(answer) => vec![Value::Null, answer],
                Err(error) => vec![text(format!("{error:#}")), Value::Null],
            };
            self.send_and_receive(|out| out.value(&Value::Tuple(answer)))?;
        }
    }

    /// A worker that stops answering, or that Ctrl-C interrupts, is killed.
    fn send_and_receive(&mut self, write: impl FnOnce(&mut Encoder)) -> Result<()> {
        let Link { channel, process, request, reply, .. } = &mut *self.link;
        request.bytes.resize(4, 0);
        request.needs_converting = false;
        write(request);
        request.bytes.push(request.needs_converting.into());
        let length = i32::try_from(request.bytes.len() - 4).ok();
        let length = length.with_context(|| format!("the values for {} take over 2 GB at once", self.instance.name))?;
        request.bytes[..4].copy_from_slice(&length.to_le_bytes());
        let mut transfer = || -> Result<()> {
            channel.requests.write_all(&request.bytes)?;
            while !is_readable(&channel.replies) {
                self.context.check_cancelled()?;
            }
            let mut length = [0; 4];
            channel.replies.read_exact(&mut length)?;
            reply.resize(u32::from_le_bytes(length) as usize, 0);
            Ok(channel.replies.read_exact(reply)?)
        };
        transfer().or_else(|_| {
            let status = process.kill().map(|status| format!(" ({status})")).unwrap_or_default();
            self.context.check_cancelled()?;
            Err(anyhow!("the process that runs {} ended{status}", self.instance.name))
        })
    }

    fn warn(&self, warning: &[Value]) {
        if let [kind, Value::Int(count), first] = warning {
            let (what, first) = (format!("{} warned of {}", self.instance.name, printed(kind)), printed(first));
            self.context.warn(&self.instance.span, &what, *count as usize, (0, 0), || first);
        }
    }

    fn failure(&self, parts: &[Value]) -> Diagnostic {
        let [failure, row, missing] = parts else { return Diagnostic::unplaced("the reply is garbled") };
        let row = row.as_long().and_then(|row| usize::try_from(row).ok());
        let input = row.zip(self.describe_row).map(|(row, describe)| format!(" on {}", describe(row)));
        let (name, failure) = (&self.instance.name, printed(failure));
        let error =
            Diagnostic::error(&self.instance.span, format!("{name} failed{}: {failure}", input.unwrap_or_default()));
        Diagnostic { hint: self.instance.pool.launcher.advice(&failure, missing.as_str()), ..error }
    }
}
