//! Sets of characters, scanned sixteen bytes at a time.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use wide::u8x16;

const LANES: usize = 16;
/// Enough for `\w`, `\S`, `.` and TOKENIZE's delimiters.
const VECTOR_RANGES: usize = 4;

#[derive(Clone)]
pub struct CharClass {
    /// The ASCII members.
    table: [bool; 256],
    /// The same as first bytes and widths, if there are few enough ranges.
    vectors: Option<[(u8x16, u8x16); VECTOR_RANGES]>,
    /// The ranges that reach beyond ASCII.
    beyond: Vec<ClassUnicodeRange>,
    /// The first and last byte of the widest ASCII range.
    widest: Option<(u8, u8)>,
}

pub fn set_of(characters: impl IntoIterator<Item = char>) -> ClassUnicode {
    ClassUnicode::new(characters.into_iter().map(|character| ClassUnicodeRange::new(character, character)))
}

pub fn complement(mut set: ClassUnicode) -> ClassUnicode {
    set.negate();
    set
}

impl CharClass {
    pub fn new(set: &ClassUnicode) -> Self {
        let ascii = set.iter().filter(|range| range.start().is_ascii());
        let ascii: Vec<(u8, u8)> = ascii.map(|range| (range.start() as u8, range.end().min('\x7F') as u8)).collect();
        let mut table = [false; 256];
        ascii.iter().for_each(|(first, last)| table[usize::from(*first)..=usize::from(*last)].fill(true));
        let vectors = (1..=VECTOR_RANGES).contains(&ascii.len()).then(|| {
            std::array::from_fn(|index| ascii[index % ascii.len()])
                .map(|(first, last)| (u8x16::splat(first), u8x16::splat(last - first)))
        });
        let beyond = set.iter().filter(|range| !range.end().is_ascii()).copied().collect();
        Self { table, vectors, beyond, widest: ascii.into_iter().max_by_key(|(first, last)| last - first) }
    }

    pub fn is_ascii(&self) -> bool {
        self.beyond.is_empty()
    }

    /// Whether every character is a member. Most text lies within the widest range, which is quick to test.
    #[inline]
    pub fn covers(&self, text: &str) -> bool {
        let is_within = |(first, last): (u8, u8)| {
            text.bytes().fold(0, |most, byte| byte.wrapping_sub(first).max(most)) <= last - first
        };
        (text.len() > 4 * LANES && self.widest.is_some_and(is_within)) || self.run_end(text, 0) == text.len()
    }

    /// Replaces each ASCII member.
    pub fn overwrite(&self, bytes: &mut [u8], new: u8) {
        let (chunks, rest) = bytes.as_chunks_mut::<LANES>();
        let one_by_one = |bytes: &mut [u8]| {
            bytes.iter_mut().filter(|byte| self.table[usize::from(**byte)]).for_each(|byte| *byte = new)
        };
        match &self.vectors {
            Some(ranges) => chunks.iter_mut().for_each(|chunk| {
                let (old, found) = (u8x16::from_array(*chunk), lanes_within(ranges, chunk));
                *chunk = ((found & u8x16::splat(new)) | (!found & old)).to_array();
            }),
            None => one_by_one(chunks.as_flattened_mut()),
        }
        one_by_one(rest);
    }

    /// The length of the character at `at`, if there is one and it is a member.
    #[inline]
    pub fn member_at(&self, text: &str, at: usize) -> Option<usize> {
        match *text.as_bytes().get(at)? {
            byte if self.table[usize::from(byte)] => Some(1),
            0..0x80 => None,
            _ => self.wide_member_at(text, at),
        }
    }

    #[cold]
    fn wide_member_at(&self, text: &str, at: usize) -> Option<usize> {
        let character = text.get(at..)?.chars().next()?;
        let range = self.beyond.get(self.beyond.partition_point(|range| range.end() < character))?;
        (range.start() <= character).then(|| character.len_utf8())
    }

    /// Where the run of members that starts at `at` ends.
    #[inline(always)]
    pub fn run_end(&self, text: &str, mut at: usize) -> usize {
        loop {
            at = self.ascii_run_end(text.as_bytes(), at);
            match text.as_bytes().get(at).filter(|byte| !byte.is_ascii()).and_then(|_| self.wide_member_at(text, at)) {
                Some(length) => at += length,
                None => return at,
            }
        }
    }

    #[inline(always)]
    fn ascii_run_end(&self, bytes: &[u8], mut at: usize) -> usize {
        if self.vectors.is_none() || bytes.len() < LANES {
            return at + bytes[at..].iter().take_while(|byte| self.table[usize::from(**byte)]).count();
        }
        loop {
            let length = self.members(bytes, at).trailing_ones() as usize;
            at += length;
            if length < LANES {
                return at;
            }
        }
    }

    /// Calls `piece` with the text before each member, until it answers false, and gives the text that is left.
    #[inline]
    pub fn split<'a>(&self, text: &'a str, mut piece: impl FnMut(&'a str) -> bool) -> &'a str {
        let mut start = 0;
        if !self.is_ascii() {
            for (at, length) in (0..text.len()).filter_map(|at| Some((at, self.member_at(text, at)?))) {
                if !piece(&text[std::mem::replace(&mut start, at + length)..at]) {
                    break;
                }
            }
            return &text[start..];
        }
        // One loop over the bits of 64 bytes ends less often, and so is mispredicted less, than four loops.
        for block in (0..text.len()).step_by(4 * LANES) {
            let starts = (block..text.len().min(block + 4 * LANES)).step_by(LANES);
            let mut found =
                starts.fold(0, |found, at| found | u64::from(self.members(text.as_bytes(), at)) << (at - block));
            while found != 0 {
                let at = block + found.trailing_zeros() as usize;
                found &= found - 1;
                if !piece(&text[std::mem::replace(&mut start, at + 1)..at]) {
                    return &text[start..];
                }
            }
        }
        &text[start..]
    }

    /// A bit for each of the sixteen bytes from `at` that is an ASCII member.
    #[inline(always)]
    fn members(&self, bytes: &[u8], at: usize) -> u32 {
        // Near the end, the last sixteen bytes are read and the bits moved down.
        let start = at.min(bytes.len().wrapping_sub(LANES));
        match (&self.vectors, bytes[start..].first_chunk::<LANES>()) {
            (Some(ranges), Some(chunk)) => lanes_within(ranges, chunk).to_bitmask() >> (at - start),
            _ => bytes[at..]
                .iter()
                .take(LANES)
                .rfold(0, |bits, byte| bits << 1 | u32::from(self.table[usize::from(*byte)])),
        }
    }
}

/// All bits of each byte that lies in one of the ranges.
#[inline(always)]
fn lanes_within(ranges: &[(u8x16, u8x16); VECTOR_RANGES], chunk: &[u8; LANES]) -> u8x16 {
    let chunk = u8x16::from_array(*chunk);
    let [a, b, c, d] = ranges.map(|(first, width)| (chunk - first).saturating_sub(width));
    a.min(b).min(c.min(d)).simd_eq(u8x16::splat(0))
}
