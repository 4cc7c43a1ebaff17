//! Sorts rows into partitions by the hash of their key, so that each can be finished alone: on its own
//! thread, in the processor's cache, and within the memory budget.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::tasks_for;
use crate::column::table::{ByGroup, HashKeys};
use crate::column::{Emit, Rows, Tasks, byte_size, compact, concat, member, take};
use crate::engine::job::Job;
use crate::engine::memory::Held;
use crate::types::Type;

const PARTITIONS: usize = 256;

/// Each level of partitioning takes one byte from the low half of the hash.
const LEVELS: u32 = 4;

/// Rows whose first member is their key.
pub struct Exchange {
    job: Arc<Job>,
    key_type: Type,
    level: u32,
    partitions: Mutex<Vec<Vec<Held>>>,
}

/// One thread's way in. It gathers rows until there are enough to be worth cutting up.
pub struct Feeder<'a> {
    exchange: &'a Exchange,
    batches: Vec<Rows>,
    partitions: Vec<u32>,
    bytes: usize,
}

/// The rows of one or more partitions, for each input.
pub type Share = Vec<Vec<Held>>;

impl Exchange {
    pub fn new(job: &Arc<Job>, key_type: &Type) -> Self {
        Self { job: job.clone(), key_type: key_type.clone(), level: 0, partitions: Mutex::default() }
    }

    pub fn feeder(&self) -> Feeder<'_> {
        Feeder { exchange: self, batches: Vec::new(), partitions: Vec::new(), bytes: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.partitions.lock().is_empty()
    }

    fn empty_at(&self, level: u32) -> Self {
        Self { level, ..Self::new(&self.job, &self.key_type) }
    }
}

impl Feeder<'_> {
    pub fn push(&mut self, rows: &Rows) -> Result<()> {
        let Exchange { job, key_type, level, .. } = self.exchange;
        let hashes = HashKeys::new(&member(rows, 0)?, key_type).hashes;
        self.partitions.extend(hashes.iter().map(|hash| (hash >> (8 * level)) as u32 % PARTITIONS as u32));
        self.bytes += byte_size(rows) + 8 * rows.len();
        self.batches.push(compact(rows)?);
        if self.bytes > (job.memory.working_room() / 3).min(8 << 20) { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.partitions.is_empty() {
            return Ok(());
        }
        let rows = concat(&std::mem::take(&mut self.batches))?;
        let sorted = ByGroup::new(&self.partitions, PARTITIONS, 0..rows.len() as u32);
        let mut pieces = Vec::new();
        for partition in (0..PARTITIONS).filter(|partition| !sorted.of(*partition).is_empty()) {
            let piece = compact(&take(&rows, &sorted.of(partition).to_vec().into())?)?;
            pieces.push((partition, self.exchange.job.memory.hold(piece)?));
        }
        let mut partitions = self.exchange.partitions.lock();
        partitions.resize_with(PARTITIONS, Vec::new);
        pieces.into_iter().for_each(|(partition, piece)| partitions[partition].push(piece));
        self.partitions.clear();
        self.bytes = 0;
        Ok(())
    }
}

/// Tasks that give each share to `finish`. The rows of the first `resident` inputs fit in a thread's
/// memory, unless they have so few keys that they cannot be split.
pub fn drain(
    inputs: &[&Exchange],
    resident: usize,
    finish: impl Fn(Share, Emit<'_>) -> Result<()> + Send + Sync + 'static,
) -> Tasks {
    let template = inputs[0].empty_at(0);
    tasks_for(shares(inputs), move |share, emit| split_or_finish(share, &template, resident, &finish, emit))
}

pub fn bytes_of(share: &[Vec<Held>]) -> usize {
    share.iter().flatten().map(|held| held.bytes).sum()
}

/// Small partitions go together, since each task has a cost.
fn shares(inputs: &[&Exchange]) -> Vec<Share> {
    let least = (inputs[0].job.memory.working_room() / 8).min(256 << 10);
    let mut partitions: Vec<_> =
        inputs.iter().map(|input| std::mem::take(&mut *input.partitions.lock()).into_iter()).collect();
    let (mut shares, mut room) = (Vec::<Share>::new(), 0);
    for _ in 0..PARTITIONS {
        let partition: Share = partitions.iter_mut().map(|input| input.next().unwrap_or_default()).collect();
        let bytes = bytes_of(&partition);
        match shares.last_mut() {
            _ if partition.iter().all(Vec::is_empty) => {}
            Some(share) if bytes < room => {
                room -= bytes;
                share.iter_mut().zip(partition).for_each(|(input, pieces)| input.extend(pieces));
            }
            _ => {
                room = least.saturating_sub(bytes);
                shares.push(partition);
            }
        }
    }
    shares
}

fn split_or_finish(
    share: Share,
    from: &Exchange,
    resident: usize,
    finish: &dyn Fn(Share, Emit<'_>) -> Result<()>,
    emit: Emit<'_>,
) -> Result<()> {
    if bytes_of(&share[..resident]) <= from.job.memory.working_room() / 3 || from.level + 1 == LEVELS {
        return finish(share, emit);
    }
    let finer: Vec<Exchange> = share.iter().map(|_| from.empty_at(from.level + 1)).collect();
    for (pieces, exchange) in share.into_iter().zip(&finer) {
        let mut feeder = exchange.feeder();
        for piece in pieces {
            from.job.context.check_cancelled()?;
            feeder.push(&piece.read()?)?;
        }
        feeder.flush()?;
    }
    match <[Share; 1]>::try_from(shares(&finer.iter().collect::<Vec<_>>())) {
        // It is all one key, or as good as.
        Ok([share]) => finish(share, emit),
        Err(shares) => {
            shares.into_iter().try_for_each(|share| split_or_finish(share, &finer[0], resident, finish, emit))
        }
    }
}
