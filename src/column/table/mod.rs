//! Numbering distinct keys: the hash table behind GROUP, DISTINCT and JOIN.

mod by_group;
mod index;
mod words;

use arrow_array::BinaryViewArray;

use super::{rows_where, vectorized};
pub use by_group::ByGroup;
use index::Index;
pub use words::{HashKeys, StoredKeys, any_boxed, joinable};
use words::{LONG_TEXT, ends, hash_of_stored};

/// What [`KeyTable::find`] gives for a key that is not there.
pub const ABSENT: u32 = u32::MAX;

/// Gives each distinct key a number, in the order in which they first come.
///
/// Lookups go a step at a time for a whole batch, so that the cache misses of many rows overlap.
pub struct KeyTable {
    index: Index,
    keys: StoredKeys,
}

/// How many rows ahead to fetch.
const LOOKAHEAD: usize = 24;

impl Default for KeyTable {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl KeyTable {
    pub fn with_capacity(keys: usize) -> Self {
        Self { index: Index::with_capacity(keys), keys: StoredKeys::default() }
    }

    pub fn len(&self) -> usize {
        self.keys.len
    }

    pub fn is_empty(&self) -> bool {
        self.keys.len == 0
    }

    pub fn byte_size(&self) -> usize {
        self.index.byte_size() + self.keys.words.len() * 16 + self.keys.arena.len()
    }

    pub fn keys(&self) -> &StoredKeys {
        &self.keys
    }

    pub fn into_keys(self) -> StoredKeys {
        self.keys
    }

    /// The number of each row's key, and the rows that brought a new one.
    pub fn insert(&mut self, keys: &HashKeys) -> (Vec<u32>, Vec<u32>) {
        let mut numbers = self.find(keys);
        if !numbers.contains(&ABSENT) {
            return (numbers, Vec::new());
        }
        let mut new_rows = rows_where(numbers.len(), |row| numbers[row] == ABSENT);
        self.make_room(new_rows.len(), keys.members.len());
        let mut count = 0;
        vectorized(|| {
            for place in 0..new_rows.len() {
                let row = new_rows[place] as usize;
                // A key may come twice in one batch.
                let found =
                    if self.index.candidate(keys.hashes[row]) == ABSENT { ABSENT } else { self.search(keys, row) };
                numbers[row] = if found == ABSENT { self.add(keys, row) } else { found };
                new_rows[count] = row as u32;
                count += usize::from(found == ABSENT);
            }
        });
        new_rows.truncate(count);
        (numbers, new_rows)
    }

    /// The number of each row's key, or [`ABSENT`].
    pub fn find(&self, keys: &HashKeys) -> Vec<u32> {
        let mut numbers = vec![ABSENT; keys.hashes.len()];
        if self.is_empty() {
            return numbers;
        }
        self.index.candidates(&keys.hashes, &mut numbers);
        if !self.index.is_large() && self.all_match(keys, &numbers) {
            return numbers;
        }
        let mut doubtful = Vec::new();
        for (place, member) in keys.members.iter().enumerate() {
            let stored = (&self.keys.words[place..], keys.members.len());
            match &member.text {
                None => self.each_stored(stored, &numbers, |row, word| {
                    if (word != member.words[row]) & (numbers[row] != ABSENT) {
                        doubtful.push(row);
                    }
                }),
                Some(text) => self.verify_with_text(stored, &member.words, text, &numbers, &mut doubtful),
            }
        }
        doubtful.into_iter().for_each(|row| numbers[row] = self.search(keys, row));
        numbers
    }

    /// Whether each row's candidate is its key, for keys of one or two short members. In a small table that
    /// is the rule, and quick to see.
    fn all_match(&self, keys: &HashKeys, numbers: &[u32]) -> bool {
        fn same<const N: usize>(stored: &[u128], numbers: &[u32], given: impl Iterator<Item = [u128; N]>) -> bool {
            let stored = stored.as_chunks::<N>().0;
            numbers.iter().zip(given).all(|(number, words)| stored.get(*number as usize) == Some(&words))
        }
        match keys.members.as_slice() {
            members if members.iter().any(|member| member.text.is_some()) => false,
            [only] => same(&self.keys.words, numbers, only.words.iter().map(|word| [*word])),
            [first, second] => {
                same(&self.keys.words, numbers, first.words.iter().zip(second.words.iter()).map(|(a, b)| [*a, *b]))
            }
            _ => false,
        }
    }

    /// Visits each row with one word of its candidate, or with any word if it has none.
    #[inline(always)]
    fn each_stored(&self, (words, width): (&[u128], usize), numbers: &[u32], mut visit: impl FnMut(usize, u128)) {
        let last = self.len() as u32 - 1;
        let place = |number: u32| number.min(last) as usize * width;
        let far = self.index.is_large();
        for (row, number) in numbers.iter().enumerate() {
            if far && let Some(ahead) = numbers.get(row + LOOKAHEAD) {
                prefetch(words, place(*ahead));
            }
            visit(row, words[place(*number)]);
        }
    }

    /// Lists the rows in which a member with long texts differs from the candidate's.
    fn verify_with_text(
        &self,
        stored: (&[u128], usize),
        words: &[u128],
        text: &BinaryViewArray,
        numbers: &[u32],
        doubtful: &mut Vec<usize>,
    ) {
        let (mut long_rows, mut count) = (vec![(0, 0); numbers.len()], 0);
        self.each_stored(stored, numbers, |row, stored| {
            let (word, present) = (words[row], numbers[row] != ABSENT);
            let long = word as u8 == LONG_TEXT;
            let same = (stored as u64 == word as u64) & (long | (stored == word));
            if present & !same {
                doubtful.push(row);
            }
            long_rows[count] = (row, (stored >> 64) as usize);
            count += usize::from(present & same & long);
        });
        for (at, &(row, start)) in long_rows[..count].iter().enumerate() {
            if let Some((_, ahead)) = long_rows.get(at + LOOKAHEAD) {
                prefetch(&self.keys.arena, *ahead);
                prefetch(&self.keys.arena, *ahead + 31);
            }
            let (stored, given) = (self.keys.long_text((start as u128) << 64), text.value(row));
            if stored.len() != given.len()
                || ends(given).map_or_else(|| stored != given, |given| ends(stored) != Some(given))
            {
                doubtful.push(row);
            }
        }
    }

    /// The number of one row's key, the slow way.
    #[inline(never)]
    fn search(&self, keys: &HashKeys, row: usize) -> u32 {
        self.index.search(keys.hashes[row], |number| {
            let stored = &self.keys.words[number as usize * keys.members.len()..];
            keys.members.iter().zip(stored).all(|(member, &stored)| match (&member.text, member.words[row]) {
                (Some(text), word) if word as u8 == LONG_TEXT => {
                    stored as u64 == word as u64 && self.keys.long_text(stored) == text.value(row)
                }
                (_, word) => stored == word,
            })
        })
    }

    #[inline(always)]
    fn add(&mut self, keys: &HashKeys, row: usize) -> u32 {
        let StoredKeys { words, arena, len } = &mut self.keys;
        for member in &keys.members {
            let mut word = member.words[row];
            if let Some(text) = member.text.as_ref().filter(|_| word as u8 == LONG_TEXT).map(|text| text.value(row)) {
                word |= (arena.len() as u128) << 64;
                reserve_far_ahead(arena, 4 + text.len());
                arena.extend_from_slice(&(text.len() as u32).to_le_bytes());
                arena.extend_from_slice(text);
            }
            words.push(word);
        }
        self.index.add(keys.hashes[row], *len as u32);
        *len += 1;
        *len as u32 - 1
    }

    fn make_room(&mut self, more_keys: usize, width: usize) {
        reserve_far_ahead(&mut self.keys.words, more_keys * width);
        if self.len() + more_keys <= self.index.capacity() {
            return;
        }
        let growth = if self.len() < 1 << 15 { 3 } else { 1 };
        // The old index goes first, so that the new one can take its memory.
        self.index = Index::with_capacity(0);
        self.index = Index::with_capacity((self.len() + more_keys) * growth);
        let (mut hashes, mut first) = (Vec::new(), 0);
        for words in self.keys.words.chunks(1024 * width) {
            hashes.clear();
            hashes.extend(words.chunks(width).map(hash_of_stored));
            self.index.add_all(&hashes, first);
            first += hashes.len() as u32;
        }
    }
}

/// Makes room, and far more if a large vector has to move. Moving touches fresh pages, which cost more than
/// the copying does, while room that is never touched costs nothing.
#[inline]
pub fn reserve_far_ahead<T>(items: &mut Vec<T>, more: usize) {
    if items.capacity() - items.len() < more {
        let bytes = size_of_val(items.as_slice());
        items.reserve(more + if bytes < 2 << 20 { 0 } else { 7 * bytes.min(64 << 20) / size_of::<T>() });
    }
}

/// Asks the processor to fetch an item that will be read soon.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::{from_values, to_values};
    use crate::types::{Type, Value};

    fn numbers(ty: &Type, values: &[Value]) -> Vec<u32> {
        KeyTable::default().insert(&HashKeys::new(&from_values(ty, values).unwrap(), ty)).0
    }

    #[test]
    fn texts_of_every_length_are_told_apart() {
        let texts: Vec<_> = (0..3000).map(|n| Value::Chararray(format!("{}{n}", "x".repeat(n % 24)))).collect();
        let keys = HashKeys::new(&from_values(&Type::Chararray, &texts).unwrap(), &Type::Chararray);
        let mut table = KeyTable::default();
        let all: Vec<u32> = (0..3000).collect();
        assert_eq!(table.insert(&keys), (all.clone(), all.clone()));
        assert_eq!(table.insert(&keys), (all, vec![]));
    }

    #[test]
    fn a_null_tuple_is_not_a_tuple_of_nulls() {
        let values = [Value::Null, Value::Tuple(vec![Value::Null]), Value::Tuple(vec![Value::Int(0)]), Value::Null];
        assert_eq!(numbers(&Type::tuple_of([Type::Int]), &values), [0, 1, 2, 0]);
    }

    #[test]
    fn lossless_keys_come_back_from_their_words() {
        let ty = Type::tuple_of([Type::Chararray, Type::tuple_of([Type::Double, Type::Int])]);
        let inner =
            [Value::Null, Value::Tuple(vec![Value::Null; 2]), Value::Tuple(vec![Value::Double(-2.5), Value::Int(-1)])];
        let key = |length: usize| Value::Tuple(vec![Value::Chararray("é".repeat(length)), inner[length % 3].clone()]);
        let values: Vec<Value> = (0..20).map(key).chain([Value::Null]).collect();
        let (keys, mut table) = (HashKeys::new(&from_values(&ty, &values).unwrap(), &ty), KeyTable::default());
        table.insert(&keys);
        assert!(keys.lossless);
        assert_eq!(to_values(&table.keys().column(&ty, 0..21).unwrap(), &ty), values);
    }

    #[test]
    fn boxed_text_equals_plain_bytes() {
        let values = [Value::Chararray("7".into()), Value::Bytearray(b"7".to_vec()), Value::Int(7), Value::Int(7)];
        assert_eq!(numbers(&Type::Bytearray, &values), [0, 0, 1, 1]);
    }
}
