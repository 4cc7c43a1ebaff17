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
        Self { table, vectors, beyond: set.iter().filter(|range| !range.end().is_ascii()).copied().collect() }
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
        if !self.beyond.is_empty() {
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
            (Some(ranges), Some(chunk)) => {
                let chunk = u8x16::from_array(*chunk);
                let [a, b, c, d] = ranges.map(|(first, width)| (chunk - first).saturating_sub(width));
                a.min(b).min(c.min(d)).simd_eq(u8x16::splat(0)).to_bitmask() >> (at - start)
            }
            _ => bytes[at..]
                .iter()
                .take(LANES)
                .rfold(0, |bits, byte| bits << 1 | u32::from(self.table[usize::from(*byte)])),
        }
    }
}
