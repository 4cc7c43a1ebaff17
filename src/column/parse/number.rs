//! Every spelling of a number or a boolean that Pig accepts.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use fast_float2::FastFloat;
use num_bigint::BigInt;

pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    if text.eq_ignore_ascii_case(b"true") { Some(true) } else { text.eq_ignore_ascii_case(b"false").then_some(false) }
}

/// `3.7` and `1e3` are integers too. One out of range is none.
pub fn parse_int(text: &[u8]) -> Option<i32> {
    whole_number(trim(text))?.try_into().ok()
}

/// Like [`parse_int`], and `L` may follow.
pub fn parse_long(text: &[u8]) -> Option<i64> {
    match trim(text) {
        [number @ .., b'l' | b'L'] | number => whole_number(number),
    }
}

pub fn parse_float(text: &[u8]) -> Option<f32> {
    floating(text)
}

pub fn parse_double(text: &[u8]) -> Option<f64> {
    floating(text)
}

pub fn parse_big_integer(text: &[u8]) -> Option<BigInt> {
    big_number(text)
}

pub fn parse_big_decimal(text: &[u8]) -> Option<BigDecimal> {
    // Java's scale is an int.
    big_number::<BigDecimal>(text).filter(|number| i32::try_from(number.fractional_digit_count()).is_ok())
}

/// Java's `trim`, which takes control characters for blanks.
pub fn trim(text: &[u8]) -> &[u8] {
    let start = text.iter().position(|byte| *byte > b' ').unwrap_or(text.len());
    let end = text.iter().rposition(|byte| *byte > b' ').map_or(start, |last| last + 1);
    &text[start..end]
}

fn whole_number(text: &[u8]) -> Option<i64> {
    if unsigned(text).iter().all(u8::is_ascii_digit) {
        return str::from_utf8(text).ok()?.parse().ok();
    }
    let number = parse_double(text)?;
    (i64::MIN as f64..i64::MAX as f64).contains(&number).then_some(number as i64)
}

fn floating<T: FastFloat>(text: &[u8]) -> Option<T> {
    let text = trim(text);
    let number = match unsigned(text) {
        b"NaN" => b"NaN",
        b"Infinity" => text,
        [b'0'..=b'9' | b'.', .., b'f' | b'F' | b'd' | b'D'] => &text[..text.len() - 1],
        [b'0'..=b'9' | b'.', ..] => text,
        _ => return None,
    };
    fast_float2::parse(number).ok()
}

/// The libraries also take `1_000` and a sign after the point, which Java does not.
fn big_number<T: FromStr>(text: &[u8]) -> Option<T> {
    let text = trim(text);
    let mut mantissa = unsigned(text).iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    mantissa.all(|byte| matches!(byte, b'0'..=b'9' | b'.')).then(|| str::from_utf8(text).ok()?.parse().ok())?
}

fn unsigned(text: &[u8]) -> &[u8] {
    match text {
        [b'+' | b'-', rest @ ..] | rest => rest,
    }
}
