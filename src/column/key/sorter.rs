//! Sorting rows by their keys.

use arrow_array::Array;

use super::Keys;

/// The first 16 bytes from `depth` on, padded with zeros, as a number that orders as they do.
#[inline]
pub fn prefix(keys: &Keys, row: usize, depth: usize) -> u128 {
    let ends = keys.value_offsets();
    let (start, end) = (ends[row] as usize + depth, ends[row + 1] as usize);
    let length = end.saturating_sub(start).min(16);
    let whole = keys.value_data().get(start..).and_then(<[u8]>::first_chunk).copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..length].copy_from_slice(&keys.value_data()[end - length..end]);
        padded
    });
    u128::from_be_bytes(whole) & !u128::MAX.unbounded_shr(8 * length as u32)
}

/// Sorts rows by their keys. Rows with equal keys come in the order of their numbers.
pub struct Sorter<'a> {
    keys: &'a Keys,
    /// Twelve bytes of a key, then its row.
    entries: Vec<u128>,
    ties: Vec<(std::ops::Range<usize>, usize)>,
}

impl<'a> Sorter<'a> {
    pub fn new(keys: &'a Keys) -> Self {
        Self { keys, entries: Vec::new(), ties: Vec::new() }
    }

    pub fn sorted_rows(keys: &'a Keys) -> Vec<u32> {
        let mut rows: Vec<u32> = (0..keys.len() as u32).collect();
        Self::new(keys).sort(&mut rows);
        rows
    }

    /// Sorts on twelve bytes at a time, and looks further only into rows that tie.
    pub fn sort(&mut self, rows: &mut [u32]) {
        if rows.len() < 2 {
            return;
        }
        self.entries.clear();
        self.entries.extend(rows.iter().map(|row| u128::from(*row)));
        self.ties.push((0..rows.len(), 0));
        while let Some((range, depth)) = self.ties.pop() {
            let entries = &mut self.entries[range.clone()];
            let depth = depth + shared_bytes(self.keys, entries, depth);
            for entry in entries.iter_mut() {
                *entry = prefix(self.keys, *entry as u32 as usize, depth) >> 32 << 32 | u128::from(*entry as u32);
            }
            entries.sort_unstable();
            let mut start = range.start;
            for tie in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
                if tie.len() > 1 && self.keys.value_length(tie[0] as u32 as usize) as usize > depth + 12 {
                    self.ties.push((start..start + tie.len(), depth + 12));
                }
                start += tie.len();
            }
        }
        rows.iter_mut().zip(&self.entries).for_each(|(row, entry)| *row = *entry as u32);
    }
}

/// How many bytes from `depth` on, up to 16, are the same in all these keys. Skipping them saves a round.
fn shared_bytes(keys: &Keys, entries: &[u128], depth: usize) -> usize {
    if entries.len() < 32 {
        return 0;
    }
    let first = prefix(keys, entries[0] as u32 as usize, depth);
    let differing = entries.iter().fold(0, |bits, entry| bits | (prefix(keys, *entry as u32 as usize, depth) ^ first));
    differing.leading_zeros() as usize / 8
}
