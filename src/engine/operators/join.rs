//! JOIN and CROSS, as a hash join.
//!
//! One input is built into a table and the other streams past it. If the table would not fit, both are
//! partitioned instead and each pair of partitions is joined in the same way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use arrow_array::Array;

use super::buffer::Buffer;
use super::exchange::{self, Exchange, Feeder, Share};
use super::{Operator, Role, Worker, batch_ranges, tasks_for};
use crate::column::table::{ABSENT, ByGroup, HashKeys, KeyTable, joinable};
use crate::column::{self, BATCH_ROWS, Emit, Rows, Tasks, concat, indices_with_nulls, member, take, tuples};
use crate::engine::eval::{Piece, Scope, join_pieces};
use crate::engine::job::Job;
use crate::engine::memory::{Held, Reservation};
use crate::engine::run::Flow;
use crate::engine::usage::Usage;
use crate::plan::Expr;
use crate::types::Type;

/// The ports.
pub const BUILD: usize = 0;
pub const PROBE: usize = 1;

pub struct Join {
    recipe: Arc<Recipe>,
    gathered: Buffer,
    /// Rows of (key, row), for each port. Used only if the table would not fit.
    exchanges: [Exchange; 2],
    table: Option<Arc<Table>>,
}

pub struct Recipe {
    pub job: Arc<Job>,
    /// By port.
    pub sides: [Side; 2],
    pub builds_left: bool,
    /// The type of the joined rows. `None` if matches are not paired, and rows of one side come out alone.
    pub pairs: Option<Type>,
}

pub struct Side {
    pub key: Expr,
    pub row_type: Type,
    pub usage: Usage,
    /// Its rows that have no match come out too.
    pub keeps_unmatched: bool,
}

struct Table {
    keys: KeyTable,
    rows: Rows,
    /// The rows of each key. `None` if each key has one, so that its number is its row.
    duplicates: Option<(ByGroup, Vec<u32>)>,
    /// By key. Empty if nobody asks.
    matched: Vec<AtomicBool>,
    _reservation: Option<Reservation>,
}

impl Join {
    pub fn new(recipe: Recipe) -> Self {
        let exchanges = [BUILD, PROBE].map(|port| Exchange::new(&recipe.job, &recipe.sides[port].key.ty));
        Self { gathered: Buffer::new(&recipe.job), exchanges, table: None, recipe: Arc::new(recipe) }
    }
}

impl Operator for Join {
    fn role(&self, port: usize) -> Role {
        if port == PROBE && self.table.is_some() { Role::Streams } else { Role::Gathers }
    }

    fn waits_for(&self, port: usize) -> Option<usize> {
        (port == PROBE).then_some(BUILD)
    }

    fn worker<'a>(&'a self, port: usize) -> Result<Box<dyn Worker<'a> + 'a>> {
        Ok(Box::new(Keyer { join: self, port, feeder: self.exchanges[port].feeder() }))
    }

    fn close(&mut self, port: usize) -> Result<()> {
        if port != BUILD {
            return Ok(());
        }
        let batches = self.gathered.take_in_order();
        let (rows, bytes) = batches.iter().fold((0, 0), |(rows, bytes), held| (rows + held.rows, bytes + held.bytes));
        // The table and a second copy of the rows, beside the batches.
        match self.recipe.job.memory.reserve(bytes + 56 * rows).filter(|_| rows < i32::MAX as usize) {
            Some(reservation) => self.table = Some(Arc::new(self.recipe.build(batches, Some(reservation))?)),
            None => {
                let mut feeder = self.exchanges[BUILD].feeder();
                for held in batches {
                    self.recipe.job.context.check_cancelled()?;
                    feeder.push(&held.read()?)?;
                }
                feeder.flush()?;
            }
        }
        Ok(())
    }

    fn drain(&mut self) -> Result<Option<Tasks>> {
        let recipe = self.recipe.clone();
        let Some(table) = self.table.take() else {
            let [build, probe] = &self.exchanges;
            return Ok(Some(exchange::drain(&[build, probe], 1, move |share, emit| recipe.join_share(share, emit))));
        };
        let ranges = batch_ranges(table.rows.len()).collect();
        let keeps_unmatched = recipe.sides[BUILD].keeps_unmatched;
        Ok(keeps_unmatched
            .then(|| tasks_for(ranges, move |range, emit| recipe.unmatched_built_rows(&table, range, emit))))
    }
}

struct Keyer<'a> {
    join: &'a Join,
    port: usize,
    feeder: Feeder<'a>,
}

impl<'a> Worker<'a> for Keyer<'a> {
    fn push(&mut self, rows: Rows, flow: &Flow<'_, 'a>) -> Result<()> {
        let Join { recipe, gathered, table, .. } = self.join;
        let side = &recipe.sides[self.port];
        let key = Scope::new(&recipe.job, &rows).column(&side.key)?;
        let keyed = tuples(vec![key, side.usage.narrow(&rows)?], rows.len())?;
        match table {
            _ if self.port == BUILD => gathered.add(&keyed),
            Some(table) => recipe.probe(table, &keyed, &mut |joined| flow.emit(joined)),
            None => self.feeder.push(&keyed),
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.feeder.flush()
    }
}

impl Recipe {
    fn build(&self, batches: Vec<Held>, reservation: Option<Reservation>) -> Result<Table> {
        let side = &self.sides[BUILD];
        let count = batches.iter().map(|held| held.rows).sum();
        let (mut keys, mut numbers) = (KeyTable::with_capacity(count), Vec::with_capacity(count));
        let mut rows = vec![self.no_rows(BUILD)?];
        for held in batches {
            self.job.context.check_cancelled()?;
            let keyed = held.read()?;
            numbers.extend(keys.insert(&HashKeys::new(&member(&keyed, 0)?, &side.key.ty)).0);
            rows.push(member(&keyed, 1)?);
        }
        let duplicates = (keys.len() < count).then(|| (ByGroup::new(&numbers, keys.len(), 0..count as u32), numbers));
        let matched = (0..if side.keeps_unmatched { keys.len() } else { 0 }).map(|_| AtomicBool::new(false)).collect();
        Ok(Table { keys, rows: concat(&rows)?, duplicates, matched, _reservation: reservation })
    }

    fn no_rows(&self, port: usize) -> Result<Rows> {
        self.sides[port].usage.narrow(&column::nulls(&self.sides[port].row_type, 0))
    }

    fn join_share(&self, share: Share, emit: Emit<'_>) -> Result<()> {
        let mut inputs = share.into_iter();
        let table = self.build(inputs.next().unwrap_or_default(), None)?;
        for held in inputs.flatten() {
            self.probe(&table, &held.read()?, emit)?;
        }
        batch_ranges(table.rows.len()).try_for_each(|range| self.unmatched_built_rows(&table, range, emit))
    }

    fn probe(&self, table: &Table, keyed: &Rows, emit: Emit<'_>) -> Result<()> {
        let (side, key, rows) = (&self.sides[PROBE], member(keyed, 0)?, member(keyed, 1)?);
        let mut numbers = table.keys.find(&HashKeys::new(&key, &side.key.ty));
        if let Some(valid) = joinable(&key).filter(|valid| valid.null_count() > 0) {
            (!valid.inner()).set_indices().for_each(|row| numbers[row] = ABSENT);
        }
        for flag in numbers.iter().filter_map(|number| table.matched.get(*number as usize)) {
            // Reading first keeps the threads from taking the cache line from each other.
            if !flag.load(Relaxed) {
                flag.store(true, Relaxed);
            }
        }
        let keeps_unmatched = side.keeps_unmatched;
        let rows_where = |matched: bool| {
            column::filter(
                &rows,
                &arrow_buffer::BooleanBuffer::collect_bool(numbers.len(), |row| (numbers[row] != ABSENT) == matched),
            )
        };
        match (&self.pairs, &table.duplicates) {
            (None, _) if keeps_unmatched => emit(rows_where(false)?),
            (None, _) => Ok(()),
            (Some(_), None) => {
                let rows = if keeps_unmatched || !numbers.contains(&ABSENT) { rows } else { rows_where(true)? };
                if rows.len() < numbers.len() {
                    numbers.retain(|number| *number != ABSENT);
                }
                emit(self.pair(take(&table.rows, &indices_with_nulls(numbers, ABSENT))?, rows)?)
            }
            (Some(_), Some((by_key, _))) => {
                let unmatched: &[u32] = if keeps_unmatched { &[ABSENT] } else { &[] };
                let (mut built, mut probed) = (Vec::new(), Vec::new());
                let mut flush = |built: &mut Vec<u32>, probed: &mut Vec<u32>| {
                    let built = take(&table.rows, &indices_with_nulls(std::mem::take(built), ABSENT))?;
                    emit(self.pair(built, take(&rows, &std::mem::take(probed).into())?)?)
                };
                for (row, number) in numbers.iter().enumerate() {
                    let matches = if *number == ABSENT { unmatched } else { by_key.of(*number as usize) };
                    for some in matches.chunks(BATCH_ROWS) {
                        built.extend_from_slice(some);
                        probed.resize(built.len(), row as u32);
                        if built.len() >= BATCH_ROWS {
                            flush(&mut built, &mut probed)?;
                        }
                    }
                }
                flush(&mut built, &mut probed)
            }
        }
    }

    fn unmatched_built_rows(&self, table: &Table, range: std::ops::Range<usize>, emit: Emit<'_>) -> Result<()> {
        if !self.sides[BUILD].keeps_unmatched {
            return Ok(());
        }
        let key_of = |row: usize| table.duplicates.as_ref().map_or(row, |(_, keys)| keys[row] as usize);
        let lone: Vec<u32> =
            range.filter(|row| !table.matched[key_of(*row)].load(Relaxed)).map(|row| row as u32).collect();
        let rows = take(&table.rows, &lone.into())?;
        if self.pairs.is_none() {
            return emit(rows);
        }
        let nobody = take(&self.no_rows(PROBE)?, &arrow_array::UInt32Array::new_null(rows.len()))?;
        emit(self.pair(rows, nobody)?)
    }

    fn pair(&self, built: Rows, probed: Rows) -> Result<Rows> {
        let rows = built.len();
        let piece = |column, port: usize| Piece { column, ty: self.sides[port].row_type.clone(), spread: true };
        let mut pieces = [piece(built, BUILD), piece(probed, PROBE)];
        if !self.builds_left {
            pieces.reverse();
        }
        join_pieces(&self.job, &pieces, rows, self.pairs.as_ref().unwrap_or(&Type::Tuple(None)))
    }
}
