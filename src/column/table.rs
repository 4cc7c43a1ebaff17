//! Numbering distinct keys: the hash table behind GROUP, DISTINCT and JOIN.
//!
//! Each member of a key becomes one 16-byte word, so that most rows are hashed and compared without
//! following a pointer. The low byte of a word is the length of up to 15 bytes that follow, or a marker.

use std::hash::BuildHasher;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BinaryViewArray};
use arrow_buffer::NullBuffer;

use super::key::{keys_of, ordered_double, value_key};
use super::{Column, cells};
use crate::types::{DateTime, Type, boxed};

/// Text over 15 bytes. A hash of it fills the low half; in the table, the high half says where it lies.
const LONG_TEXT: u8 = 0xFF;
const NULL: u8 = 0xFE;
const NUMBER: u8 = 0xFD;

/// What [`KeyTable::find`] gives for a key that is not there.
pub const ABSENT: u32 = u32::MAX;

/// The keys of a batch, ready for lookups.
pub struct HashKeys {
    members: Vec<Member>,
    /// The table uses the high half. The low half is free for partitioning.
    pub hashes: Vec<u64>,
}

struct Member {
    words: Vec<u128>,
    /// Present if any word is [`LONG_TEXT`].
    text: Option<BinaryViewArray>,
}

impl HashKeys {
    pub fn new(key: &Column, ty: &Type) -> Self {
        Self::for_input(key, ty, 0)
    }

    /// Keys that hold a null equal only those of the same `input`, as COGROUP needs.
    pub fn for_input(key: &Column, ty: &Type, input: usize) -> Self {
        let mut members = Vec::new();
        split(key, ty, (input as u128) << 32 | u128::from(NULL), &mut members);
        let mut hashes = vec![0x243f_6a88_85a3_08d3; key.len()];
        for member in &members {
            hashes.iter_mut().zip(&member.words).for_each(|(hash, word)| *hash = mix(*hash, *word));
        }
        Self { members, hashes }
    }
}

/// Which keys have no null, neither as a whole nor as a member. Only those can join.
pub fn joinable(key: &Column) -> Option<NullBuffer> {
    let members = key.as_struct_opt().map_or([].as_slice(), |tuples| tuples.columns());
    members.iter().fold(key.nulls().cloned(), |valid, member| NullBuffer::union(valid.as_ref(), member.nulls()))
}

#[inline]
fn mix(hash: u64, word: u128) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(word as u64 ^ hash, (word >> 64) as u64 ^ 0xa409_3822_299f_31d1), 0x9e37_79b9_7f4a_7c15)
}

fn split(key: &Column, ty: &Type, null: u128, members: &mut Vec<Member>) {
    fn numbers<T: Copy>(values: &[T], bits: impl Fn(T) -> i64) -> Member {
        let word = |value: &T| u128::from(bits(*value) as u64) << 64 | u128::from(NUMBER);
        Member { words: values.iter().map(word).collect(), text: None }
    }
    let first = members.len();
    match ty {
        Type::Int => members.push(numbers(key.as_primitive::<Int32Type>().values(), i64::from)),
        Type::Long => members.push(numbers(key.as_primitive::<Int64Type>().values(), |long| long)),
        Type::Float => members.push(numbers(key.as_primitive::<Float32Type>().values(), |x| ordered_double(x.into()))),
        Type::Double => members.push(numbers(key.as_primitive::<Float64Type>().values(), ordered_double)),
        Type::DateTime => {
            members
                .push(numbers(key.as_primitive::<Int64Type>().values(), |cell| DateTime::from_packed(cell).millis()));
        }
        Type::Boolean => members.push(numbers(&key.as_boolean().values().iter().collect::<Vec<_>>(), i64::from)),
        Type::Chararray => members.push(text(cells(key))),
        Type::Bytearray => members.push(text(unboxed(cells(key)))),
        Type::Tuple(Some(schema)) => {
            for (member, field) in key.as_struct().columns().iter().zip(schema.iter()) {
                // Each level has its own null, since a null tuple is not a tuple of nulls.
                split(member, &field.ty, null + 0x100, members);
            }
        }
        _ => members.push(text(BinaryViewArray::from(&keys_of(key, ty)))),
    }
    if let Some(nulls) = key.nulls().filter(|nulls| nulls.null_count() > 0) {
        for row in (!nulls.inner()).set_indices() {
            members[first..].iter_mut().for_each(|member| member.words[row] = null);
        }
    }
}

/// Whether any cell may hold something other than its own bytes.
pub fn any_boxed(cells: &BinaryViewArray) -> bool {
    cells.views().iter().fold(false, |any, view| any | ((view >> 32) as u8 == boxed::MARK))
}

/// Cells that are equal as bytes if their values are equal.
fn unboxed(cells: BinaryViewArray) -> BinaryViewArray {
    if !any_boxed(&cells) {
        return cells;
    }
    let mut plain = arrow_array::builder::BinaryViewBuilder::with_capacity(cells.len());
    for cell in cells.iter().map(Option::unwrap_or_default) {
        match boxed::text_of(cell).filter(|text| !boxed::is_boxed(text)) {
            Some(text) => plain.append_value(text),
            None => plain.append_value([&[boxed::MARK], value_key(&boxed::decode(cell)).as_slice()].concat()),
        }
    }
    plain.finish()
}

fn text(cells: BinaryViewArray) -> Member {
    // Arrow holds up to 12 bytes in the view. The others are listed without a branch, then fetched.
    let mut outside = vec![0u32; cells.len()];
    let mut count = 0;
    let inline = cells.views().iter().enumerate().map(|(row, view)| {
        outside[count] = row as u32;
        count += usize::from(*view as u32 > 12);
        view >> 32 << 8 | u128::from(*view as u8)
    });
    let mut words: Vec<u128> = inline.collect();
    let mut has_long = false;
    for row in outside[..count].iter().map(|row| *row as usize) {
        let bytes = cells.value(row);
        words[row] = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(head), Some(tail)) if bytes.len() < 16 => {
                let tail = u128::from(u64::from_le_bytes(*tail)) << (8 * (bytes.len() - 8));
                (tail | u128::from(u64::from_le_bytes(*head))) << 8 | bytes.len() as u128
            }
            _ => {
                has_long = true;
                u128::from(foldhash::fast::FixedState::default().hash_one(bytes) | u64::from(LONG_TEXT))
            }
        };
    }
    Member { words, text: has_long.then_some(cells) }
}

/// Gives each distinct key a number, in the order in which they first come.
pub struct KeyTable {
    /// The high half of a hash, then the key's number plus one. Zero is a free slot.
    slots: Vec<u64>,
    /// The words of each key, one key after another.
    words: Vec<u128>,
    /// Long texts, each after its length.
    arena: Vec<u8>,
    len: usize,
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
        Self { slots: vec![0; slots], words: Vec::new(), arena: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn byte_size(&self) -> usize {
        self.slots.len() * 8 + self.words.len() * 16 + self.arena.len()
    }

    /// The number of each row's key, and the rows that brought a new one.
    pub fn insert(&mut self, keys: &HashKeys) -> (Vec<u32>, Vec<u32>) {
        let mut numbers = self.find(keys);
        let mut new_rows = Vec::new();
        for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == ABSENT) {
            *number = self.search(keys, row).unwrap_or_else(|slot| {
                new_rows.push(row as u32);
                self.add(keys, row, slot)
            });
        }
        (numbers, new_rows)
    }

    /// The number of each row's key, or [`ABSENT`].
    pub fn find(&self, keys: &HashKeys) -> Vec<u32> {
        // A step at a time for the whole batch, so that the cache misses of many rows overlap.
        let mut numbers = self.candidates(&keys.hashes);
        if self.len == 0 {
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
        let last = self.len as u32 - 1;
        let place = |number: u32| number.min(last) as usize * width + index;
        let mut long_rows = vec![(0, 0); if member.text.is_some() { numbers.len() } else { 1 }];
        let mut long_count = 0;
        for (row, (&number, &word)) in numbers.iter().zip(&member.words).enumerate() {
            if far && let Some(ahead) = numbers.get(row + 2 * LOOKAHEAD) {
                prefetch(&self.words, place(*ahead));
            }
            let stored = self.words[place(number)];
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
                prefetch(&self.arena, *ahead);
            }
            if self.long_text(start) != text.value(row) {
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
        let stored = &self.words[number as usize * keys.members.len()..];
        keys.members.iter().zip(stored).all(|(member, &stored)| match (&member.text, member.words[row]) {
            (Some(text), word) if word as u8 == LONG_TEXT => {
                stored as u64 == word as u64 && self.long_text((stored >> 64) as usize) == text.value(row)
            }
            (_, word) => stored == word,
        })
    }

    #[inline]
    fn long_text(&self, start: usize) -> &[u8] {
        let Some((length, rest)) = self.arena[start..].split_first_chunk() else { return &[] };
        &rest[..u32::from_le_bytes(*length) as usize]
    }

    fn add(&mut self, keys: &HashKeys, row: usize, slot: usize) -> u32 {
        for member in &keys.members {
            let mut word = member.words[row];
            if let Some(text) = member.text.as_ref().filter(|_| word as u8 == LONG_TEXT) {
                word |= (self.arena.len() as u128) << 64;
                self.arena.extend_from_slice(&(text.value(row).len() as u32).to_le_bytes());
                self.arena.extend_from_slice(text.value(row));
            }
            self.words.push(word);
        }
        self.len += 1;
        self.slots[slot] = keys.hashes[row] >> 32 << 32 | self.len as u64;
        // A small table is kept sparse, because each extra probe is a mispredicted branch.
        if self.len * if self.slots.len() < CACHED_SLOTS { 16 } else { 2 } > self.slots.len() {
            self.grow();
        }
        self.len as u32 - 1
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

/// Lists rows by group. Group `g` has `rows[starts[g]..starts[g + 1]]`, in their given order.
pub struct ByGroup {
    pub starts: Vec<u32>,
    pub rows: Vec<u32>,
}

impl ByGroup {
    /// `rows` visits each row that has a group once.
    pub fn new(groups: &[u32], group_count: usize, rows: impl Iterator<Item = u32> + Clone) -> Self {
        let mut starts = vec![0u32; group_count + 2];
        rows.clone().for_each(|row| starts[groups[row as usize] as usize + 2] += 1);
        (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut listed = vec![0; starts[group_count + 1] as usize];
        for row in rows {
            let next = &mut starts[groups[row as usize] as usize + 1];
            listed[*next as usize] = row;
            *next += 1;
        }
        starts.pop();
        Self { starts, rows: listed }
    }

    #[inline]
    pub fn of(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::from_values;
    use crate::types::Value;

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
    fn boxed_text_equals_plain_bytes() {
        let values = [Value::Chararray("7".into()), Value::Bytearray(b"7".to_vec()), Value::Int(7), Value::Int(7)];
        assert_eq!(numbers(&Type::Bytearray, &values), [0, 0, 1, 1]);
    }
}
