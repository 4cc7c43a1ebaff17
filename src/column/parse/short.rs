//! Numbers of up to 16 plain characters, read a word at a time with no branch on their length.
//!
//! Any other spelling gives `None`, and is left to the thorough readers.

use super::Span;

pub const WORD: usize = 8;

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

pub trait Short: Sized {
    /// Without `wide`, it reads only what fits one `WORD`, which is quicker.
    fn read(bytes: &[u8], span: Span, wide: bool) -> Option<Self>;
}

impl Short for i64 {
    #[inline(always)]
    fn read(bytes: &[u8], span: Span, wide: bool) -> Option<Self> {
        let (negative, span) = sign(bytes, span);
        let digits = if wide { two_words::integer(bytes, span) } else { one_word::integer(bytes, span) }? as i64;
        Some(if negative { -digits } else { digits })
    }
}

impl Short for i32 {
    #[inline(always)]
    fn read(bytes: &[u8], span: Span, wide: bool) -> Option<Self> {
        i64::read(bytes, span, wide)?.try_into().ok()
    }
}

/// Both the digits and the power of ten are exact, so their quotient is rounded right.
impl Short for f64 {
    #[inline(always)]
    fn read(bytes: &[u8], span: Span, wide: bool) -> Option<Self> {
        let (negative, digits, scale) = decimal(bytes, span, wide)?;
        let magnitude = digits as i64 as f64 / POWERS_OF_TEN[scale % 16];
        Some(f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63))
    }
}

impl Short for f32 {
    #[inline(always)]
    fn read(bytes: &[u8], span: Span, wide: bool) -> Option<Self> {
        let (negative, digits, scale) = decimal(bytes, span, wide)?;
        let magnitude = digits as i32 as f32 / POWERS_OF_TEN[scale % 16] as f32;
        (digits <= 1 << f32::MANTISSA_DIGITS && scale <= 10)
            .then(|| f32::from_bits(magnitude.to_bits() | u32::from(negative) << 31))
    }
}

#[inline(always)]
pub fn load<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut loaded = [0; N];
    loaded.copy_from_slice(&bytes[at..at + N]);
    loaded
}

#[inline(always)]
fn decimal(bytes: &[u8], span: Span, wide: bool) -> Option<(bool, u64, usize)> {
    let (negative, span) = sign(bytes, span);
    let (digits, scale) = if wide { two_words::decimal(bytes, span) } else { one_word::decimal(bytes, span) }?;
    Some((negative, digits, scale))
}

#[inline(always)]
fn sign(bytes: &[u8], span: Span) -> (bool, Span) {
    let negative = bytes[span.start as usize] == b'-';
    (negative, Span { start: span.start + u32::from(negative), ..span })
}

/// The value of eight digits, one to a byte, with the first in the lowest.
#[inline(always)]
fn eight_digits(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[inline(always)]
fn sixteen_digits(words: u128) -> u64 {
    eight_digits(words as u64) * 100_000_000 + eight_digits((words >> 64) as u64)
}

macro_rules! readers {
    ($module:ident, $word:ty, $value:ident) => {
        mod $module {
            use super::*;

            const SIZE: usize = size_of::<$word>();
            const ONES: $word = <$word>::MAX / 0xFF;

            /// The characters as digits, at the word's end, and the top bit of each that is no digit.
            #[inline(always)]
            fn characters(bytes: &[u8], span: Span) -> Option<($word, $word)> {
                let spare = SIZE.wrapping_sub(span.end.wrapping_sub(span.start) as usize);
                if spare >= SIZE {
                    return None;
                }
                let loaded = <$word>::from_le_bytes(load(bytes, span.end as usize - SIZE));
                let word = (loaded ^ ONES * 0x30) & <$word>::MAX << (8 * spare);
                Some((word, (word.wrapping_add(ONES * 0x76) | word) & ONES * 0x80))
            }

            #[inline(always)]
            pub fn integer(bytes: &[u8], span: Span) -> Option<u64> {
                let (word, others) = characters(bytes, span)?;
                (others == 0).then(|| $value(word))
            }

            /// The digits without the point, and how many came after it.
            #[inline(always)]
            pub fn decimal(bytes: &[u8], span: Span) -> Option<(u64, usize)> {
                let (word, others) = characters(bytes, span)?;
                let point = others >> 7;
                let word = word ^ point.wrapping_mul((b'.' ^ 0x30) as $word);
                let before = point.wrapping_sub((point != 0) as $word);
                let bad = (word & point.wrapping_mul(0xFF)) | (point & before);
                if (bad != 0) | ((point != 0) & (span.len() == 1)) {
                    return None;
                }
                let scale = point.leading_zeros() as usize / 8 % SIZE;
                Some(($value(word & !before | (word & before) << 8), scale))
            }
        }
    };
}

readers!(one_word, u64, eight_digits);
readers!(two_words, u128, sixteen_digits);
