//! From a hash to the numbers of the keys that may have it.
//!
//! A slot is 32 bits: a key's number plus one in the low bits, and as much of its hash as there is room
//! for above. Eight slots make a bucket, which is searched without a branch. A full bucket overflows
//! into the next.

use super::{ABSENT, LOOKAHEAD, prefetch};
use crate::column::vectorized;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Bucket([u32; 8]);

pub struct Index {
    buckets: Vec<Bucket>,
    /// The bits of a slot that hold a number.
    number_mask: u32,
}

impl Index {
    pub fn with_capacity(keys: usize) -> Self {
        let mut buckets = 16;
        while Self::keys_per_bucket(buckets) * buckets < keys {
            buckets *= 2;
        }
        Self { buckets: vec![Bucket::default(); buckets], number_mask: (8 * buckets - 1) as u32 }
    }

    pub fn capacity(&self) -> usize {
        Self::keys_per_bucket(self.buckets.len()) * self.buckets.len()
    }

    /// A small index is kept sparse, since each overflow is a mispredicted branch and room costs nothing.
    fn keys_per_bucket(buckets: usize) -> usize {
        if buckets <= 2048 { 2 } else { 5 }
    }

    pub fn byte_size(&self) -> usize {
        size_of_val(self.buckets.as_slice())
    }

    /// Whether the table is likely too large for the processor's nearest caches.
    pub fn is_large(&self) -> bool {
        self.buckets.len() > 2048
    }

    pub fn candidates(&self, hashes: &[u64], numbers: &mut [u32]) {
        vectorized(|| {
            for (row, (hash, number)) in hashes.iter().zip(numbers).enumerate() {
                self.fetch_ahead(hashes, row);
                *number = self.candidate(*hash);
            }
        });
    }

    /// The number of some key whose hash looks alike, or [`ABSENT`] if there is none.
    #[inline(always)]
    pub fn candidate(&self, hash: u64) -> u32 {
        let (tag, mut place) = (self.tag(hash), self.home(hash));
        loop {
            let slots = &self.buckets[place].0;
            // Where the tag agrees only the number is left. Anything else is larger, and a free slot wraps around.
            let least = slots.iter().fold(u32::MAX, |least, slot| least.min((slot ^ tag).wrapping_sub(1)));
            let number = std::hint::select_unpredictable(least < self.number_mask, least, ABSENT);
            if (number != ABSENT) | (slots[7] == 0) {
                return number;
            }
            place = self.after(place);
        }
    }

    /// The first candidate that passes the test, or [`ABSENT`].
    pub fn search(&self, hash: u64, test: impl Fn(u32) -> bool) -> u32 {
        let mut place = self.home(hash);
        loop {
            let slots = &self.buckets[place].0;
            let mut numbers = slots.iter().map(|slot| (slot ^ self.tag(hash)).wrapping_sub(1));
            match numbers.find(|number| *number < self.number_mask && test(*number)) {
                None if slots[7] != 0 => place = self.after(place),
                found => return found.unwrap_or(ABSENT),
            }
        }
    }

    #[inline(always)]
    pub fn add(&mut self, hash: u64, number: u32) {
        let (slot, mut place) = (self.tag(hash) | (number + 1), self.home(hash));
        while self.buckets[place].0[7] != 0 {
            place = self.after(place);
        }
        let slots = &mut self.buckets[place].0;
        let taken: u32 = slots.iter().map(|slot| u32::from(*slot != 0)).sum();
        slots[taken as usize % 8] = slot;
    }

    /// Adds keys that are numbered from `first` on.
    pub fn add_all(&mut self, hashes: &[u64], first: u32) {
        vectorized(|| {
            for (row, hash) in hashes.iter().enumerate() {
                self.fetch_ahead(hashes, row);
                self.add(*hash, first + row as u32);
            }
        });
    }

    #[inline(always)]
    fn fetch_ahead(&self, hashes: &[u64], row: usize) {
        if let Some(ahead) = hashes.get(row + LOOKAHEAD) {
            prefetch(&self.buckets, self.home(*ahead));
        }
    }

    #[inline(always)]
    fn tag(&self, hash: u64) -> u32 {
        (hash >> 32) as u32 & !self.number_mask
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.buckets.len() - 1)
    }

    #[inline(always)]
    fn after(&self, place: usize) -> usize {
        (place + 1) & (self.buckets.len() - 1)
    }
}
