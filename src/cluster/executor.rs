//! What an executor does with a task: rebuilds the job, and gives each bucket its turn.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::wire::{Reader, Writer};
use super::{number_zones, parts};
use crate::diagnostic::{Diagnostic, Located, Source, Span};
use crate::engine;
use crate::engine::rounds::{Parcel, Rounds};
use crate::plan::Relation;
use crate::runtime::{Context, Settings};
use crate::session::Session;
use crate::storage::{self, Location, Storer};

/// A parcel in this channel only makes sure that its bucket has a turn.
pub const WAKE: usize = u32::MAX as usize;
/// A parcel in this channel holds a [`Report`].
pub const REPORT: usize = WAKE - 1;

/// A [`Failure`] lies between these in the text of a task's error.
pub const FAILURE_MARKS: [&str; 2] = ["<snout>", "</snout>"];

const REMEMBERED_JOBS: usize = 4;

/// What the client sends.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub id: u64,
    pub version: String,
    pub plan: Vec<Json>,
    pub outputs: Vec<OrderedOutput>,
    pub settings: Json,
    pub started: i64,
    pub zones: u64,
    pub fingerprint: u64,
}

#[derive(Serialize, Deserialize)]
pub struct OrderedOutput {
    pub relation: usize,
    pub shown: bool,
    /// The storer, and where its parts go. Without it the rows go to the client.
    pub stored: Option<(usize, PathBuf)>,
    pub span: Json,
}

/// What a bucket tells the client of one turn.
#[derive(Serialize, Deserialize)]
pub struct Report {
    /// Place, what was lost, how often, and an example.
    pub losses: Vec<(Json, String, usize, String)>,
    /// Output, folder and rows.
    pub parts: Vec<(usize, PathBuf, u64)>,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub hint: Option<String>,
    pub span: Json,
}

struct Job {
    rounds: Rounds,
    outputs: Vec<(Relation, Option<Stored>, Span)>,
    settings: Settings,
    started: i64,
}

/// A storer, and the model for the folders of its parts.
type Stored = (Arc<dyn Storer>, PathBuf);

/// The sources come first, so that a failure to build the job has a place.
type Built = (Vec<Arc<Source>>, Result<Job, Diagnostic>);

/// Takes a round's parcels and sends those of the next. An error's text holds a [`Failure`].
pub fn run_task(
    order: &[u8],
    round: usize,
    parcels: impl Iterator<Item = Parcel>,
    send: &(dyn Fn(Parcel) -> Result<()> + Sync),
) -> Result<(), String> {
    let mut parcels = parcels.peekable();
    if parcels.peek().is_none() {
        return Ok(());
    }
    let built = built(order);
    let (sources, job) = built.get_or_init(|| build(order));
    let result = job.as_ref().map_err(Clone::clone);
    let result =
        result.and_then(|job| job.run(round, parcels, sources, send).map_err(|error| Diagnostic::from_error(&error)));
    result.map_err(|Diagnostic { message, hint, span, .. }| {
        let failure = serde_json::to_vec(&Failure { message, hint, span: Writer::span_among(&span, sources) });
        // As numbers, it comes through any quoting on its way.
        format!("{}{:?}{}", FAILURE_MARKS[0], failure.unwrap_or_default(), FAILURE_MARKS[1])
    })
}

/// Building may start Java or read files, so it happens once for all of a job's tasks.
fn built(order: &[u8]) -> Arc<OnceLock<Built>> {
    type Remembered = (Vec<u8>, Arc<OnceLock<Built>>);
    static JOBS: Mutex<Vec<Remembered>> = Mutex::new(Vec::new());
    let mut jobs = JOBS.lock();
    let known = jobs.iter().position(|(known, _)| known == order).map(|place| jobs.remove(place));
    let (order, job) = known.unwrap_or_else(|| (order.to_vec(), Arc::default()));
    jobs.truncate(REMEMBERED_JOBS - 1);
    jobs.insert(0, (order, job.clone()));
    job
}

fn build(order: &[u8]) -> Built {
    let mut reader = Reader::default();
    let job = Job::new(order, &mut reader).map_err(|error| Diagnostic::from_error(&error));
    (reader.sources, job)
}

impl Job {
    fn new(order: &[u8], reader: &mut Reader) -> Result<Self> {
        let order: Order =
            serde_json::from_slice(order).context("the client and an executor run different versions of snout")?;
        let version = env!("CARGO_PKG_VERSION");
        ensure!(order.version == version, "the client runs snout {}, but an executor runs {version}", order.version);
        ensure!(order.zones == number_zones(), "the client and an executor have different lists of time zones");
        reader.read(&order.plan, &mut Session::new()?)?;
        let output = |output: &OrderedOutput| {
            let stored = output.stored.clone().map(|(storer, folder)| anyhow::Ok((reader.storer(storer)?, folder)));
            Ok((reader.relation(output.relation)?, stored.transpose()?, Reader::span(&output.span, &reader.sources)?))
        };
        let outputs = order.outputs.iter().map(output).collect::<Result<Vec<_>>>()?;
        let relations: Vec<Relation> = outputs.iter().map(|(relation, ..)| relation.clone()).collect();
        let shown: Vec<bool> = order.outputs.iter().map(|output| output.shown).collect();
        let mut settings = Reader::settings(&order.settings)?;
        let context = Context::new(settings.clone(), Arc::default())?;
        let rounds = Rounds::new(&relations, &shown, &context)?;
        ensure!(
            rounds.fingerprint() == order.fingerprint,
            "an executor does not see the same input files as the client"
        );
        // A machine runs a task on each core, and each task on one thread.
        settings.set("snout.memory", (engine::budget(&settings)? / context.threads).max(1).to_string());
        settings.set("snout.threads", "1");
        Ok(Self { rounds, outputs, settings, started: order.started })
    }

    fn run(
        &self,
        round: usize,
        parcels: impl Iterator<Item = Parcel>,
        sources: &[Arc<Source>],
        send: &(dyn Fn(Parcel) -> Result<()> + Sync),
    ) -> Result<()> {
        let context = Context::started_at(self.started, self.settings.clone(), Arc::default())?;
        let mut turns = BTreeMap::new();
        for parcel in parcels {
            if parcel.round > round {
                send(parcel)?;
                continue;
            }
            let turn = match turns.entry(parcel.bucket) {
                Entry::Occupied(turn) => turn.into_mut(),
                Entry::Vacant(free) => free.insert(self.rounds.turn(round, parcel.bucket, &context)?),
            };
            if parcel.channel != WAKE {
                turn.receive(&parcel)?;
            }
        }
        for (bucket, turn) in turns {
            let opened = (0..self.outputs.len()).map(|output| self.open(output, round, &context));
            let (folders, mut writers): (Vec<_>, Vec<_>) =
                opened.collect::<Result<Vec<_>>>()?.into_iter().map(Option::unzip).unzip();
            let counts = turn.run(&writers, send)?;
            let mut parts = Vec::new();
            for (output, (folder, writer)) in folders.into_iter().zip(writers.drain(..)).enumerate() {
                if let (Some(folder), Some(mut writer)) = (folder, writer) {
                    writer.finish().and_then(|()| writer.commit()).at(&self.outputs[output].2)?;
                    parts.push((output, folder, counts[output]));
                }
            }
            let losses = context
                .take_losses()
                .into_iter()
                .map(|(span, what, count, example)| (Writer::span_among(&span, sources), what, count, example));
            let payload = serde_json::to_vec(&Report { losses: losses.collect(), parts })?;
            send(Parcel { round: self.rounds.count(), bucket, channel: REPORT, order: round as u64, payload })?;
            if round + 1 < self.rounds.count() {
                send(Parcel { round: round + 1, bucket, channel: WAKE, order: 0, payload: Vec::new() })?;
            }
        }
        Ok(())
    }

    /// A place of its own for this attempt's part of an output, if this round writes that.
    fn open(
        &self,
        output: usize,
        round: usize,
        context: &Arc<Context>,
    ) -> Result<Option<(PathBuf, Box<dyn storage::Writer>)>> {
        let (relation, stored, span) = &self.outputs[output];
        let Some((storer, model)) = stored.as_ref().filter(|_| self.rounds.round_of_output(output) == round) else {
            return Ok(None);
        };
        let folder = parts::attempt(model);
        let location = Location::new(&format!("file://{}", folder.display()), &self.settings)?;
        Ok(Some((folder, storer.create(engine::target(relation, &location), context).at(span)?)))
    }
}
