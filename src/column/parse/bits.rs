//! One bit for each byte of a text, so that the next byte of some kind is found without a loop.

use std::marker::PhantomData;

use super::lanes::{self, Lanes, Pass};
use super::load;

/// A kind of byte.
pub trait Class {
    /// Must be `#[inline(always)]`.
    fn test<L: Lanes>(lanes: L) -> u64;
}

pub struct Bits(Vec<u8>);

impl Bits {
    /// How many bits [`Self::from`] gives at least.
    pub const WINDOW: usize = 56;

    /// Of `bytes[..end]` and a little of the padding after it. All later bits are set.
    pub fn of<C: Class>(bytes: &[u8], end: usize) -> Self {
        lanes::run(Classify::<C>(&bytes[..end + 64], PhantomData))
    }

    /// Whether places up to `end` have bits. A loader may put text of its own further on.
    #[inline(always)]
    pub fn covers(&self, end: usize) -> bool {
        end / 8 + 16 <= self.0.len()
    }

    /// The bits from `at` on, with that one lowest.
    #[inline(always)]
    pub fn from(&self, at: usize) -> u64 {
        u64::from_le_bytes(load(&self.0, at / 8)) >> (at % 8)
    }

    /// The first set bit at or after `at`.
    #[inline(always)]
    pub fn next(&self, mut at: usize) -> usize {
        loop {
            match self.from(at) {
                0 => at += Self::WINDOW,
                bits => return at + bits.trailing_zeros() as usize,
            }
        }
    }
}

struct Classify<'a, C>(&'a [u8], PhantomData<C>);

impl<C: Class> Pass for Classify<'_, C> {
    type Output = Bits;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Bits {
        let blocks = self.0.as_chunks::<64>().0;
        let mut words = vec![[0xFF; 8]; blocks.len() + 2];
        for (word, block) in words.iter_mut().zip(blocks) {
            *word = C::test(L::load(block, 0)).to_le_bytes();
        }
        Bits(words.into_flattened())
    }
}
