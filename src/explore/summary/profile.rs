//! What one pass learns about one field. Each thread keeps its own profile, and they merge at the end.
//!
//! Every distinct value is counted until there are too many. From then on a HyperLogLog estimates
//! their number, and a random sample stands for them.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrowPrimitiveType, BinaryViewArray};
use foldhash::quality::FixedState;
use hashbrown::HashTable;

use crate::column::key::{compare_values, ordered_double};
use crate::column::{self, Column};
use crate::types::{DateTime, Type, Value};

/// 2^14 registers estimate a count to within about 0.8%.
const REGISTER_BITS: u32 = 14;
const SAMPLE_SIZE: usize = 20_000;

#[derive(Clone)]
pub struct Profile {
    pub ty: Type,
    /// The values that are not null.
    pub count: u64,
    pub sum: f64,
    pub extremes: Option<[Value; 2]>,
    /// How many distinct values may be counted exactly.
    limit: usize,
    tally: Tally,
}

#[derive(Clone)]
enum Tally {
    /// The table holds each value's hash, count and place in the list.
    Exact(HashTable<(u64, u64, usize)>, Vec<Value>),
    Estimated(Estimate),
}

#[derive(Clone)]
struct Estimate {
    registers: Vec<u8>,
    /// Each value had a chance of one in `weight` to get here.
    sample: Vec<Value>,
    weight: u64,
    random: fastrand::Rng,
}

impl Profile {
    pub fn new(ty: Type, limit: usize) -> Self {
        Self { ty, count: 0, sum: 0.0, extremes: None, limit, tally: Tally::Exact(HashTable::new(), Vec::new()) }
    }

    /// The column is of a simple type.
    pub fn add(&mut self, column: &Column) -> anyhow::Result<()> {
        let column =
            &column.nulls().map_or_else(|| Ok(column.clone()), |nulls| column::filter(column, nulls.inner()))?;
        if column.is_empty() {
            return Ok(());
        }
        let (hashes, extremes) = match self.ty {
            Type::Int => self.numbers::<Int32Type>(column, i64::from, f64::from),
            Type::Long => self.numbers::<Int64Type>(column, |number| number, |number| number as f64),
            Type::Float => self.numbers::<Float32Type>(column, |number| ordered_double(number.into()), f64::from),
            Type::Double => self.numbers::<Float64Type>(column, ordered_double, |number| number),
            Type::DateTime => {
                let millis = |packed| DateTime::from_packed(packed).millis();
                self.numbers::<Int64Type>(column, millis, |packed| millis(packed) as f64)
            }
            Type::Boolean => keys(column.as_boolean().values().iter().map(i64::from).collect()),
            _ => texts(&column::cells(column), matches!(self.tally, Tally::Estimated(_))),
        };
        let ty = self.ty.clone();
        let value = |row| column::value_at(column, &ty, row);
        self.count += column.len() as u64;
        self.widen(extremes.map(|rows| rows.map(value)));
        match &mut self.tally {
            Tally::Exact(table, values) => {
                hashes.iter().enumerate().for_each(|(row, hash)| count_in(table, values, *hash, 1, || value(row)));
            }
            Tally::Estimated(estimate) => {
                hashes.iter().for_each(|hash| estimate.note(*hash));
                estimate.draw(hashes.len() as u64, |row| value(row as usize));
            }
        }
        if matches!(&self.tally, Tally::Exact(table, _) if table.len() > self.limit) {
            self.estimated();
        }
        Ok(())
    }

    pub fn merge(&mut self, mut other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        if let (Tally::Exact(table, values), Tally::Exact(more, their)) = (&mut self.tally, &other.tally) {
            more.iter()
                .for_each(|(hash, count, place)| count_in(table, values, *hash, *count, || their[*place].clone()));
        } else {
            let theirs = other.estimated().clone();
            self.estimated().merge(theirs);
        }
        self.widen(other.extremes);
    }

    /// Call it once all rows are in.
    pub fn finish(&mut self) {
        if let Tally::Exact(_, values) = &self.tally {
            self.extremes = extremes_of(values);
        }
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.tally, Tally::Exact(..))
    }

    pub fn distinct(&self) -> u64 {
        match &self.tally {
            Tally::Exact(table, _) => table.len() as u64,
            Tally::Estimated(estimate) => estimate.distinct().min(self.count),
        }
    }

    /// Values, each with the number of rows that it stands for.
    pub fn weighted(&self) -> Vec<(&Value, u64)> {
        match &self.tally {
            Tally::Exact(table, values) => table.iter().map(|(_, count, place)| (&values[*place], *count)).collect(),
            Tally::Estimated(estimate) => estimate.sample.iter().map(|value| (value, estimate.weight)).collect(),
        }
    }

    /// The values that come at least `least` times, the commonest first.
    pub fn commonest(&self, most: usize, least: u64) -> Vec<(&Value, u64)> {
        let mut counts = self.weighted();
        if let Tally::Estimated(estimate) = &self.tally {
            counts.sort_by(|a, b| compare_values(a.0, b.0));
            // Fewer hits than this may be chance.
            let runs = counts.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() >= 20);
            counts = runs.map(|run| (run[0].0, run.len() as u64 * estimate.weight)).collect();
        }
        let order = |a: &(&Value, u64), b: &(&Value, u64)| b.1.cmp(&a.1).then_with(|| compare_values(a.0, b.0));
        counts.retain(|(_, count)| *count >= least);
        if counts.len() > most {
            counts.select_nth_unstable_by(most, order);
            counts.truncate(most);
        }
        counts.sort_by(order);
        counts
    }

    fn numbers<T: ArrowPrimitiveType>(
        &mut self,
        column: &Column,
        key: impl Fn(T::Native) -> i64,
        real: impl Fn(T::Native) -> f64,
    ) -> (Vec<u64>, Option<[usize; 2]>) {
        let numbers = column.as_primitive::<T>().values();
        self.sum += numbers.iter().map(|number| real(*number)).sum::<f64>();
        keys(numbers.iter().map(|number| key(*number)).collect())
    }

    fn widen(&mut self, others: Option<[Value; 2]>) {
        let all: Vec<Value> = self.extremes.take().into_iter().chain(others).flatten().collect();
        self.extremes = extremes_of(&all);
    }

    /// Gives up counting exactly.
    fn estimated(&mut self) -> &mut Estimate {
        loop {
            match self.tally {
                Tally::Estimated(ref mut estimate) => return estimate,
                Tally::Exact(ref table, ref values) => {
                    let random = fastrand::Rng::with_seed(self.count);
                    let mut estimate =
                        Estimate { registers: vec![0; 1 << REGISTER_BITS], sample: Vec::new(), weight: 1, random };
                    estimate.weight = (self.count / SAMPLE_SIZE as u64).next_power_of_two();
                    for (hash, count, place) in table {
                        estimate.note(*hash);
                        estimate.draw(*count, |_| values[*place].clone());
                    }
                    self.extremes = extremes_of(values);
                    self.tally = Tally::Estimated(estimate);
                }
            }
        }
    }
}

#[inline]
fn count_in(
    table: &mut HashTable<(u64, u64, usize)>,
    values: &mut Vec<Value>,
    hash: u64,
    count: u64,
    value: impl FnOnce() -> Value,
) {
    match table.find_mut(hash, |entry| entry.0 == hash) {
        Some(entry) => entry.1 += count,
        None => {
            table.insert_unique(hash, (hash, count, values.len()), |entry| entry.0);
            values.push(value());
        }
    }
}

fn extremes_of(values: &[Value]) -> Option<[Value; 2]> {
    let order = |a: &&Value, b: &&Value| match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Long(a), Value::Long(b)) => a.cmp(b),
        (Value::Bytearray(a), Value::Bytearray(b)) => a.cmp(b),
        _ => compare_values(a, b),
    };
    Some([values.iter().min_by(order)?.clone(), values.iter().max_by(order)?.clone()])
}

/// The hash of each key, and the rows of the least and the greatest.
fn keys(keys: Vec<i64>) -> (Vec<u64>, Option<[usize; 2]>) {
    let row_of = |wanted: Option<i64>| keys.iter().position(|key| Some(*key) == wanted);
    let extremes = row_of(keys.iter().copied().min()).zip(row_of(keys.iter().copied().max()));
    (keys.into_iter().map(|key| FixedState::default().hash_one(key)).collect(), extremes.map(Into::into))
}

fn texts(cells: &BinaryViewArray, wants_extremes: bool) -> (Vec<u64>, Option<[usize; 2]>) {
    // A view holds text of up to twelve bytes itself, after its length, and the first four of any longer text.
    let hash = |(row, view): (usize, &u128)| match *view as u32 {
        0..=12 => FixedState::default().hash_one(view),
        _ => FixedState::default().hash_one(cells.value(row)),
    };
    let start = |row: usize| ((cells.views()[row] >> 32) as u32).swap_bytes();
    let order = |a: usize, b: usize| start(a).cmp(&start(b)).then_with(|| cells.value(a).cmp(cells.value(b)));
    let extremes = wants_extremes.then(|| {
        let [mut least, mut greatest] = [0, 0];
        for row in 1..cells.len() {
            if order(row, least) == Ordering::Less {
                least = row;
            } else if order(row, greatest) == Ordering::Greater {
                greatest = row;
            }
        }
        [least, greatest]
    });
    (cells.views().iter().enumerate().map(hash).collect(), extremes)
}

impl Estimate {
    #[inline]
    fn note(&mut self, hash: u64) {
        let register = &mut self.registers[(hash >> (64 - REGISTER_BITS)) as usize];
        *register = (*register).max((hash << REGISTER_BITS | 1).leading_zeros() as u8 + 1);
    }

    /// Samples from the next `count` values, by skipping a geometric number of them each time.
    fn draw(&mut self, count: u64, value: impl Fn(u64) -> Value) {
        let miss = (1.0 - 1.0 / self.weight as f64).ln();
        let mut skip = || ((1.0 - self.random.f64()).ln() / miss) as u64;
        let mut row = skip();
        while row < count {
            self.sample.push(value(row));
            row += 1 + skip();
        }
        while self.sample.len() > 2 * SAMPLE_SIZE {
            self.thin();
        }
    }

    fn thin(&mut self) {
        self.sample.retain(|_| self.random.bool());
        self.weight *= 2;
    }

    fn merge(&mut self, mut other: Self) {
        while self.weight != other.weight {
            if self.weight < other.weight { self.thin() } else { other.thin() }
        }
        self.sample.append(&mut other.sample);
        self.registers.iter_mut().zip(other.registers).for_each(|(mine, theirs)| *mine = theirs.max(*mine));
    }

    /// After Flajolet and others (2007), with linear counting while many registers are empty.
    fn distinct(&self) -> u64 {
        let size = self.registers.len() as f64;
        let empty = self.registers.iter().filter(|register| **register == 0).count() as f64;
        let harmonic: f64 = self.registers.iter().map(|register| (-f64::from(*register)).exp2()).sum();
        let raw = 0.7213 / (1.0 + 1.079 / size) * size * size / harmonic;
        (if raw <= 2.5 * size && empty > 0.0 { size * (size / empty).ln() } else { raw }).round() as u64
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Int64Array, StringViewArray};

    use super::*;

    #[test]
    fn estimates_stay_close_when_profiles_merge() {
        let mut halves = [Profile::new(Type::Long, 1000), Profile::new(Type::Long, 1000)];
        for batch in 0..40 {
            let numbers = (batch * 5000..(batch + 1) * 5000).map(|number| if number % 4 == 0 { 7 } else { number });
            halves[usize::from(batch % 5 == 0)]
                .add(&(Arc::new(Int64Array::from_iter_values(numbers)) as Column))
                .unwrap();
        }
        let [mut whole, other] = halves;
        whole.merge(other);
        whole.finish();
        assert!(whole.distinct().abs_diff(150_000) < 4500, "{}", whole.distinct());
        assert_eq!(whole.extremes, Some([Value::Long(1), Value::Long(199_999)]));
        let [(value, count)] = whole.commonest(3, 2)[..] else { panic!("only 7 repeats") };
        assert!(*value == Value::Long(7) && count.abs_diff(50_000) < 3000, "{count}");
    }

    #[test]
    fn extremes_of_text_survive_the_switch_to_estimates() {
        let mut profile = Profile::new(Type::Chararray, 2);
        for words in [[Some("a long piece of text"), Some("m"), Some("n")], [Some("zz"), None, Some("zzz")]] {
            profile.add(&(Arc::new(StringViewArray::from_iter(words)) as Column)).unwrap();
        }
        profile.finish();
        let expected = ["a long piece of text", "zzz"].map(|text| Value::Chararray(text.into()));
        assert_eq!((profile.count, profile.distinct(), profile.extremes), (5, 5, Some(expected)));
    }
}
