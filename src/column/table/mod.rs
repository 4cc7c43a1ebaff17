//! Numbering distinct keys: the hash table behind GROUP, DISTINCT and JOIN.

mod by_group;
mod words;

use super::rows_where;
pub use by_group::ByGroup;
pub use words::{HashKeys, StoredKeys, any_boxed, joinable};
use words::{LONG_TEXT, Member, ends};

/// What [`KeyTable::find`] gives for a key that is not there.
pub const ABSENT: u32 = u32::MAX;

/// Gives each distinct key a number, in the order in which they first come.
pub struct KeyTable {
    /// The high half of a hash, then the key's number plus one. Zero is a free slot.
    slots: Vec<u64>,
    keys: StoredKeys,
}

/// Below this many slots the table stays in the processor's cache, and fetching ahead only costs time.
const CACHED_SLOTS: usize = 1 << 15;
const LOOKAHEAD: usize = 12;

impl Default for KeyTable {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl KeyTable {
    pub fn with_capacity(keys: usize) -> Self {
        let slots = (keys * 2).next_power_of_two().max(1024);
        Self { slots: vec![0; slots], keys: StoredKeys::default() }
    }

    pub fn len(&self) -> usize {
        self.keys.len
    }

    pub fn is_empty(&self) -> bool {
        self.keys.len == 0
    }

    pub fn byte_size(&self) -> usize {
        self.slots.len() * 8 + self.keys.words.len() * 16 + self.keys.arena.len()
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
        let mut new_rows = rows_where(numbers.len(), |row| numbers[row] == ABSENT);
        // A key may come twice in one batch.
        new_rows.retain(|row| {
            let found = self.search(keys, *row as usize);
            numbers[*row as usize] = found.unwrap_or_else(|slot| self.add(keys, *row as usize, slot));
            found.is_err()
        });
        (numbers, new_rows)
    }

    /// The number of each row's key, or [`ABSENT`].
    pub fn find(&self, keys: &HashKeys) -> Vec<u32> {
        // A step at a time for the whole batch, so that the cache misses of many rows overlap.
        let mut numbers = self.candidates(&keys.hashes);
        if self.keys.len == 0 {
            return numbers;
        }
        let mut doubtful = Vec::new();
        for (index, member) in keys.members.iter().enumerate() {
            self.verify(member, index, keys.members.len(), &numbers, &mut doubtful);
        }
        for row in doubtful {
            numbers[row] = self.search(keys, row).unwrap_or(ABSENT);
        }
        numbers
    }

    /// For each hash, the first key that shares its high half.
    fn candidates(&self, hashes: &[u64]) -> Vec<u32> {
        let (slots, mask) = (self.slots.as_slice(), self.slots.len() - 1);
        let far = slots.len() > CACHED_SLOTS;
        let candidate = |(row, hash): (usize, &u64)| {
            if far && let Some(ahead) = hashes.get(row + 2 * LOOKAHEAD) {
                prefetch(slots, (ahead >> 32) as usize & mask);
            }
            let mut slot = (hash >> 32) as usize & mask;
            while slots[slot] >> 32 != hash >> 32 && slots[slot] != 0 {
                slot = (slot + 1) & mask;
            }
            (slots[slot] as u32).wrapping_sub(1)
        };
        hashes.iter().enumerate().map(candidate).collect()
    }

    /// Lists the rows in which this member differs from the candidate's.
    fn verify(&self, member: &Member, index: usize, width: usize, numbers: &[u32], doubtful: &mut Vec<usize>) {
        let far = self.slots.len() > CACHED_SLOTS;
        let last = self.keys.len as u32 - 1;
        let place = |number: u32| number.min(last) as usize * width + index;
        let mut long_rows = vec![(0, 0); if member.text.is_some() { numbers.len() } else { 1 }];
        let mut long_count = 0;
        for (row, (&number, &word)) in numbers.iter().zip(&member.words).enumerate() {
            if far && let Some(ahead) = numbers.get(row + 2 * LOOKAHEAD) {
                prefetch(&self.keys.words, place(*ahead));
            }
            let stored = self.keys.words[place(number)];
            let (present, long) = (number != ABSENT, word as u8 == LONG_TEXT);
            let same = (stored as u64 == word as u64) & (long | (stored == word));
            if present & !same {
                doubtful.push(row);
            }
            long_rows[long_count] = (row, (stored >> 64) as usize);
            long_count += usize::from(present & same & long);
        }
        let Some(text) = &member.text else { return };
        let long_rows = &long_rows[..long_count];
        for (at, &(row, start)) in long_rows.iter().enumerate() {
            if far && let Some((_, ahead)) = long_rows.get(at + LOOKAHEAD) {
                prefetch(&self.keys.arena, *ahead);
            }
            let (stored, given) = (self.keys.long_text((start as u128) << 64), text.value(row));
            if stored.len() != given.len()
                || ends(given).map_or_else(|| stored != given, |given| ends(stored) != Some(given))
            {
                doubtful.push(row);
            }
        }
    }

    /// The number of one row's key, or else the free slot for it.
    fn search(&self, keys: &HashKeys, row: usize) -> Result<u32, usize> {
        let (tag, mask) = (keys.hashes[row] >> 32, self.slots.len() - 1);
        let mut slot = tag as usize & mask;
        loop {
            let number = (self.slots[slot] as u32).checked_sub(1).ok_or(slot)?;
            if self.slots[slot] >> 32 == tag && self.holds(number, keys, row) {
                return Ok(number);
            }
            slot = (slot + 1) & mask;
        }
    }

    fn holds(&self, number: u32, keys: &HashKeys, row: usize) -> bool {
        let stored = &self.keys.words[number as usize * keys.members.len()..];
        keys.members.iter().zip(stored).all(|(member, &stored)| match (&member.text, member.words[row]) {
            (Some(text), word) if word as u8 == LONG_TEXT => {
                stored as u64 == word as u64 && self.keys.long_text(stored) == text.value(row)
            }
            (_, word) => stored == word,
        })
    }

    fn add(&mut self, keys: &HashKeys, row: usize, slot: usize) -> u32 {
        for member in &keys.members {
            let mut word = member.words[row];
            if let Some(text) = member.text.as_ref().filter(|_| word as u8 == LONG_TEXT) {
                word |= (self.keys.arena.len() as u128) << 64;
                self.keys.arena.extend_from_slice(&(text.value(row).len() as u32).to_le_bytes());
                self.keys.arena.extend_from_slice(text.value(row));
            }
            self.keys.words.push(word);
        }
        self.keys.len += 1;
        self.slots[slot] = keys.hashes[row] >> 32 << 32 | self.keys.len as u64;
        // A small table is kept sparse, because each extra probe is a mispredicted branch.
        if self.keys.len * if self.slots.len() < CACHED_SLOTS { 16 } else { 2 } > self.slots.len() {
            self.grow();
        }
        self.keys.len as u32 - 1
    }

    fn grow(&mut self) {
        let mut slots = vec![0; self.slots.len() * 2];
        let mask = slots.len() - 1;
        for &entry in self.slots.iter().filter(|entry| **entry != 0) {
            let mut slot = (entry >> 32) as usize & mask;
            while slots[slot] != 0 {
                slot = (slot + 1) & mask;
            }
            slots[slot] = entry;
        }
        self.slots = slots;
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
