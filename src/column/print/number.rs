//! Numbers as Java prints them.

use bigdecimal::BigDecimal;
use num_traits::Signed;

use super::append_short;

const ZEROS: u64 = 0x3030_3030_3030_3030;
const EIGHT_DIGITS: u64 = 100_000_000;

/// Where Java writes a floating number without an exponent.
const PLAIN: std::ops::Range<f64> = 1e-3..1e7;

#[inline(always)]
pub fn print_long(number: i64, out: &mut Vec<u8>) {
    append_short(*b"-", usize::from(number < 0), out);
    match number.unsigned_abs() {
        small @ ..EIGHT_DIGITS => print_small(small, out),
        large if large < EIGHT_DIGITS * EIGHT_DIGITS => {
            print_small(large / EIGHT_DIGITS, out);
            out.extend_from_slice(&(digits(large % EIGHT_DIGITS) | ZEROS).to_le_bytes());
        }
        huge => out.extend_from_slice(itoa::Buffer::new().format(huge).as_bytes()),
    }
}

/// Appends a double as Java prints it.
#[inline(always)]
pub fn print_double(number: f64, out: &mut Vec<u8>) {
    // No two decimals of 15 digits are one double, so if these read back they are the shortest that do.
    let magnitude = number.abs();
    let scaled = (magnitude * 1e8 + 0.5) as i64;
    if !(PLAIN.contains(&magnitude) && scaled as f64 / 1e8 == magnitude) {
        return print_shortest(number, zmij::Buffer::new().format(magnitude), out);
    }
    append_short(*b"-", usize::from(number < 0.0), out);
    print_small(scaled as u64 / EIGHT_DIGITS, out);
    out.push(b'.');
    let decimals = digits(scaled as u64 % EIGHT_DIGITS);
    append_short((decimals | ZEROS).to_le_bytes(), 8 - (decimals | 1).leading_zeros() as usize / 8, out);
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
fn print_small(number: u64, out: &mut Vec<u8>) {
    let digits = digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    append_short(((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros, out);
}

/// Eight digits, one to a byte, with the first in the lowest. Each step divides all lanes at once.
#[inline(always)]
fn digits(number: u64) -> u64 {
    let number = number as u32;
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let pairs = (fours - hundreds * 100) << 16 | hundreds;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    (pairs - tens * 10) << 8 | tens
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
