//! Numbers as Java prints them.

use bigdecimal::BigDecimal;
use num_traits::Signed;

use super::append_short;

const ZEROS: u64 = 0x3030_3030_3030_3030;
const EIGHT_DIGITS: u64 = 100_000_000;

/// Where Java writes a floating number without an exponent.
const PLAIN: std::ops::Range<f64> = 1e-3..1e7;

/// Up to 16 characters, with the first lowest, and how many they are.
pub type Characters = (u128, usize);

#[inline(always)]
pub fn print_long(number: i64, out: &mut Vec<u8>) {
    match short_long(number) {
        Some((text, length)) => append_short(text.to_le_bytes(), length, out),
        None => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
    }
}

/// Appends a double as Java prints it.
#[inline(always)]
pub fn print_double(number: f64, out: &mut Vec<u8>) {
    match short_double(number) {
        Some((text, length)) => append_short(text.to_le_bytes(), length, out),
        None => print_shortest(number, zmij::Buffer::new().format(number.abs()), out),
    }
}

#[inline(always)]
pub(super) fn short_long(number: i64) -> Option<Characters> {
    let text = match number.unsigned_abs() {
        small @ ..EIGHT_DIGITS => without_leading_zeros(small),
        large if large < EIGHT_DIGITS * EIGHT_DIGITS => {
            let (high, length) = without_leading_zeros(large / EIGHT_DIGITS);
            (high | u128::from(digits(large % EIGHT_DIGITS) | ZEROS) << (8 * length), length + 8)
        }
        _ => return None,
    };
    signed(text, number < 0)
}

/// A double with few decimals. No two decimals of 15 digits are one double, so any that read back are the shortest.
#[inline(always)]
pub(super) fn short_double(number: f64) -> Option<Characters> {
    let magnitude = number.abs();
    // Adding 2 to the 52nd rounds to a whole number, and leaves that in the low bits.
    let (rounded, shift) = (magnitude * 1e8 + (1u64 << 52) as f64, (1u64 << 52) as f64);
    if !((PLAIN.contains(&magnitude) | (magnitude == 0.0)) & ((rounded - shift) / 1e8 == magnitude)) {
        return None;
    }
    let scaled = rounded.to_bits() - shift.to_bits();
    let ((whole, length), decimals) = (without_leading_zeros(scaled / EIGHT_DIGITS), digits(scaled % EIGHT_DIGITS));
    let after = (u128::from(decimals | ZEROS) << 8 | u128::from(b'.')) << (8 * length);
    signed((whole | after, length + 9 - (decimals | 1).leading_zeros() as usize / 8), number.is_sign_negative())
}

#[inline(always)]
fn signed((text, length): Characters, is_negative: bool) -> Option<Characters> {
    let length = length + usize::from(is_negative);
    (length <= 16).then_some((std::hint::select_unpredictable(is_negative, text << 8 | u128::from(b'-'), text), length))
}

pub fn print_float(number: f32, out: &mut Vec<u8>) {
    print_shortest(number.into(), zmij::Buffer::new().format(number.abs()), out);
}

/// Plainly, unless the scale is negative or the number is below a millionth.
pub fn print_big_decimal(number: &BigDecimal, out: &mut Vec<u8>) {
    let (unscaled, scale) = number.as_bigint_and_scale();
    let digits = unscaled.magnitude().to_string().into_bytes();
    let exponent = digits.len() as i64 - 1 - scale;
    out.extend(unscaled.is_negative().then_some(b'-'));
    if scale >= 0 && exponent >= -6 {
        return place_point(&digits, exponent, out);
    }
    place_point(&digits, 0, out);
    out.extend_from_slice(if exponent < 0 { b"E" } else { b"E+" });
    print_long(exponent, out);
}

/// Lays out the shortest digits that read back, which `text` holds in a form of its own.
fn print_shortest(number: f64, text: &str, out: &mut Vec<u8>) {
    if number.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    out.extend(number.is_sign_negative().then_some(b'-'));
    if number.is_infinite() {
        return out.extend_from_slice(b"Infinity");
    }
    if number == 0.0 || PLAIN.contains(&number.abs()) {
        return out.extend_from_slice(text.as_bytes());
    }
    // Java gives two digits at least, and the second is not 0 for the smallest double and float.
    let text = match text {
        "5e-324" => "4.9e-324",
        "1e-45" if number.abs() == f64::from(f32::from_bits(1)) => "1.4e-45",
        other => other,
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let zeros = whole.bytes().chain(decimals.bytes()).take_while(|digit| *digit == b'0').count();
    let mut digits = whole.bytes().chain(decimals.bytes()).skip(zeros);
    out.extend([digits.next().unwrap_or(b'0'), b'.', digits.next().unwrap_or(b'0')]);
    out.extend(digits);
    while let [.., b'0'..=b'9', b'0'] = out[..] {
        out.pop();
    }
    out.push(b'E');
    print_long(exponent.parse().unwrap_or(0) + whole.len() as i64 - 1 - zeros as i64, out);
}

/// Puts the point after digit number `exponent`, counting from 0, unless that is the last.
fn place_point(digits: &[u8], exponent: i64, out: &mut Vec<u8>) {
    let (whole, decimals) = digits.split_at((exponent + 1).max(0) as usize);
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if !decimals.is_empty() {
        out.push(b'.');
        out.extend((exponent + 1..0).map(|_| b'0'));
        out.extend_from_slice(decimals);
    }
}

/// Up to eight digits, with no branch on how many.
#[inline(always)]
fn without_leading_zeros(number: u64) -> Characters {
    let digits = digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    (((digits | ZEROS) >> (8 * zeros)).into(), 8 - zeros)
}

/// Eight digits, one to a byte, with the first in the lowest.
#[inline(always)]
fn digits(number: u64) -> u64 {
    static FOURS: [u32; 10_000] = {
        let (mut table, mut number) = ([0; 10_000], 0);
        while number < 10_000 {
            let digits = [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
            table[number] = u32::from_le_bytes([digits[0] as u8, digits[1] as u8, digits[2] as u8, digits[3] as u8]);
            number += 1;
        }
        table
    };
    let number = number as u32;
    u64::from(FOURS[number as usize / 10_000]) | u64::from(FOURS[number as usize % 10_000]) << 32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed<T>(print: impl Fn(T, &mut Vec<u8>), number: T) -> String {
        let mut out = Vec::new();
        print(number, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn floating_numbers_switch_form_where_java_does() {
        for text in ["0.0", "-0.0", "0.001", "9.99E-4", "100.0", "9999999.999", "1.0E7", "-1.2345678E7", "1.0E100"] {
            assert_eq!(printed(print_double, text.parse().unwrap()), text);
        }
        for text in ["0.1", "0.001", "1.0E-4", "1234.5677", "1.6777216E7", "1.4E-45", "NaN", "-Infinity"] {
            assert_eq!(printed(print_float, text.parse().unwrap()), text);
        }
    }

    #[test]
    fn random_numbers_have_the_digits_of_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let whole = random.i64(..) >> random.u32(..64);
            assert_eq!(printed(print_long, whole), whole.to_string());
            let number = whole as f64 / 10f64.powi(random.i32(0..12));
            let text = printed(print_double, number);
            assert_eq!(text.parse(), Ok(number));
            if PLAIN.contains(&number.abs()) {
                assert_eq!(text.len(), format!("{number:?}").len(), "{text}");
            }
        }
    }

    #[test]
    fn big_decimals_keep_their_scale() {
        for text in ["1.500", "-0.000001", "1E-7", "1.2E+5", "0", "0.00", "120"] {
            assert_eq!(printed(print_big_decimal, &text.parse().unwrap()), text);
        }
    }
}
