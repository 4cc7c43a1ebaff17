//! Text in which every part of a datetime has a fixed place, as in `2021-03-09 14:05`. Most dates in files are
//! so, and are read and printed here without a loop over their characters.

use super::iso::two_digits;
use super::{Civil, Date, HOUR, MINUTE, SECOND};

const LETTERS: &[u8; 7] = b"yMdHmsS";
const WORD: usize = 8;

pub struct Layout {
    /// The text, with a `0` for each digit.
    zeros: [u8; Self::MAX_LENGTH],
    /// `0xFF` at each digit.
    digits: [u8; Self::MAX_LENGTH],
    length: usize,
    /// Where each part starts, in the order of [`LETTERS`].
    places: [Option<u8>; LETTERS.len()],
}

impl Layout {
    pub const MAX_LENGTH: usize = 32;

    /// The template holds each of `yyyy`, `MM`, `dd`, `HH`, `mm`, `ss` and `SSS` at most once, among other bytes.
    pub const fn new(template: &[u8]) -> Self {
        let (zeros, digits) = ([0; Self::MAX_LENGTH], [0; Self::MAX_LENGTH]);
        let mut layout = Self { zeros, digits, length: template.len(), places: [None; LETTERS.len()] };
        let mut at = template.len();
        while at > 0 {
            at -= 1;
            layout.zeros[at] = template[at];
            let mut part = 0;
            while part < LETTERS.len() {
                if template[at] == LETTERS[part] {
                    (layout.zeros[at], layout.digits[at], layout.places[part]) = (b'0', 0xFF, Some(at as u8));
                }
                part += 1;
            }
        }
        layout
    }

    /// `None` for text of another shape or a day that does not exist, and for a layout without a year.
    #[inline(always)]
    pub fn read(&self, text: &[u8]) -> Option<Civil> {
        if text.len() != self.length || text.len() < WORD || !self.has_shape(text) {
            return None;
        }
        let pair = |at: u8| i64::from((text[usize::from(at)] & 15) * 10 + (text[usize::from(at) + 1] & 15));
        let [year, month, day, hour, minute, second, milli] = self.places;
        let date = Date::new(pair(year?) * 100 + pair(year? + 2), month.map_or(1, pair), day.map_or(1, pair))?;
        let (hour, minute, second) = (hour.map_or(0, pair), minute.map_or(0, pair), second.map_or(0, pair));
        let milli = milli.map_or(0, |at| pair(at) * 10 + pair(at + 1) % 10);
        (hour < 24 && minute < 60 && second < 60)
            .then_some(Civil { date, time: hour * HOUR + minute * MINUTE + second * SECOND + milli })
    }

    /// Compares eight bytes at a time. Where a digit is due, a byte may differ from `0` by 9 at most.
    #[inline(always)]
    fn has_shape(&self, text: &[u8]) -> bool {
        let word = |bytes: &[u8], at: usize| bytes[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
        let misfits = |at| {
            let (difference, digits) = (word(text, at) ^ word(&self.zeros, at), word(&self.digits, at));
            (difference | difference.wrapping_add(digits & 0x0606_0606_0606_0606)) & !(digits & 0x0F0F_0F0F_0F0F_0F0F)
        };
        let last = text.len() - WORD;
        (0..last).step_by(WORD).fold(misfits(last), |all, at| all | misfits(at)) == 0
    }

    /// Answers false, having printed nothing, if the year does not have four digits.
    #[inline(always)]
    pub fn print(&self, civil: Civil, out: &mut Vec<u8>) -> bool {
        let (date, start) = (civil.date, out.len());
        if !(1..10_000).contains(&date.year) {
            return false;
        }
        out.extend_from_slice(&self.zeros);
        let text = &mut out[start..];
        let mut put = |place: Option<u8>, offset: usize, pair: i64| {
            place.into_iter().for_each(|at| text[usize::from(at) + offset..][..2].copy_from_slice(&two_digits(pair)));
        };
        let [year, month, day, hour, minute, second, milli] = self.places;
        put(year, 0, (date.year / 100).into());
        put(year, 2, (date.year % 100).into());
        put(month, 0, date.month.into());
        put(day, 0, date.day.into());
        if hour.or(minute).or(second).or(milli).is_some() {
            put(hour, 0, civil.hour());
            put(minute, 0, civil.minute());
            put(second, 0, civil.second());
            put(milli, 0, civil.millisecond() / 10);
            put(milli, 1, civil.millisecond() % 100);
        }
        out.truncate(start + self.length);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_its_own_shape() {
        let (layout, text) = (Layout::new(b"dd.MM.yyyy HH:mm:ss,SSS"), *b"29.02.2020 23:59:07,045");
        let mut printed = Vec::new();
        assert!(layout.print(layout.read(&text).unwrap(), &mut printed));
        assert_eq!(printed, text);
        for (at, byte) in (0..text.len()).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
            let mut changed = text;
            changed[at] = byte;
            assert_eq!(
                layout.has_shape(&changed),
                byte == text[at] || (byte.is_ascii_digit() && text[at].is_ascii_digit())
            );
        }
    }
}
