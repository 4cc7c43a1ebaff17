//! Numbers and strings.

use bigdecimal::BigDecimal;
use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, recognize};

use super::input::{Input, Parsed, absent, mistake, unfinished};
use super::token;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{Name, Spanned};
use crate::syntax::pieces::{line_length, quoted_length, word_length};
use crate::types::Value;

pub fn scalar(input: Input<'_>) -> Parsed<'_, Value> {
    let words = [("NULL", Value::Null), ("TRUE", Value::Boolean(true)), ("FALSE", Value::Boolean(false))];
    alt((number, string.map(|text| Value::Chararray(text.value)), |input| token::one_of(input, &words))).parse(input)
}

/// With any minus sign, so that the least int can be written.
pub fn number(input: Input<'_>) -> Parsed<'_, Value> {
    let input = input.trimmed();
    let Ok((after, digits)) = digits(input.text) else { return absent() };
    let suffix = &after[..word_length(after)];
    let is_whole = !digits.contains(['.', 'e', 'E']);
    let value = match suffix.to_uppercase().as_str() {
        "" if is_whole => digits.parse().map(Value::Int).or_else(|_| digits.parse().map(Value::Long)).ok(),
        "" => digits.parse().ok().map(Value::Double),
        "L" => digits.parse().ok().map(Value::Long),
        "F" => digits.parse().ok().map(Value::Float),
        "BI" => digits.parse().ok().map(Value::BigInteger),
        "BD" => digits.parse().ok().filter(is_within_reach).map(Value::BigDecimal),
        // As in `1AND`, where the letters are the next word.
        _ if is_whole => return digits.parse().map_or(absent(), |n| Ok((input.advance(digits.len()), Value::Int(n)))),
        _ => None,
    };
    let length = digits.len() + suffix.len();
    match value {
        Some(value) => Ok((input.advance(length), value)),
        None => mistake(
            Diagnostic::error(&input.span(length), format!("`{digits}{suffix}` is not a number that Pig can hold"))
                .with_hint("the suffixes are L (long), F (float), BI (biginteger) and BD (bigdecimal)"),
        ),
    }
}

/// Adding 1 to `1e999999999BD` would write out a billion digits.
fn is_within_reach(number: &BigDecimal) -> bool {
    number.fractional_digit_count().unsigned_abs() <= 100_000
}

fn digits(text: &str) -> nom::IResult<&str, &str, ()> {
    let fraction = || (char('.'), digit1);
    let mantissa = alt((recognize((digit1, opt(fraction()))), recognize(fraction())));
    recognize((opt(char('-')), mantissa, opt((one_of("eE"), opt(one_of("+-")), digit1)))).parse(text)
}

/// `$3`
pub fn position(input: Input<'_>) -> Parsed<'_, usize> {
    /// Every position up to the one named gets a column, so a slip of the finger must not name a billion.
    const MAX_POSITION: usize = 100_000;

    let input = input.trimmed();
    let Ok((_, (_, digits))) = (char::<_, ()>('$'), digit1).parse(input.text) else { return absent() };
    match digits.parse() {
        Ok(position) if position <= MAX_POSITION => Ok((input.advance(1 + digits.len()), position)),
        _ => mistake(Diagnostic::error(&input.span(1 + digits.len()), format!("positions end at ${MAX_POSITION}"))),
    }
}

pub fn string(input: Input<'_>) -> Parsed<'_, Name> {
    let input = input.trimmed();
    if !input.text.starts_with('\'') {
        return absent();
    }
    match quoted_length(input.text).filter(|length| line_length(&input.text[..*length]) == *length) {
        Some(length) => unescape(input, length),
        None => mistake(never_closed(&input.span(1))),
    }
}

/// A function's argument, which may run over several lines.
pub fn long_string(input: Input<'_>) -> Parsed<'_, String> {
    let input = input.trimmed();
    match input.text.starts_with('\'').then(|| quoted_length(input.text)) {
        Some(Some(length)) => unescape(input, length).map(|(rest, text)| (rest, text.value)),
        Some(None) => unfinished(never_closed(&input.span(1))),
        None => absent(),
    }
}

/// A command in backticks.
pub fn command(input: Input<'_>) -> Parsed<'_, String> {
    let input = input.trimmed();
    match input.text.strip_prefix('`').map(|rest| rest.split_once('`')) {
        Some(Some((text, _))) => Ok((input.advance(text.len() + 2), text.into())),
        Some(None) => unfinished(never_closed(&input.span(1))),
        None => absent(),
    }
}

fn never_closed(span: &Span) -> Diagnostic {
    Diagnostic::error(span, "this quote is never closed")
}

fn unescape(input: Input<'_>, length: usize) -> Parsed<'_, Name> {
    // In UTF-16, since a character outside it is written as two escapes.
    let mut units = Vec::new();
    let mut rest = &input.text[1..length - 1];
    while let Some((before, escape)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let letter = escape.chars().next().unwrap_or('\\');
        let code = escape.get(1..5).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        rest = escape.get(1..).unwrap_or("");
        match (letter, code) {
            ('u', Some(code)) => {
                units.push(code);
                rest = &escape[5..];
            }
            ('n', _) => units.push(0x0A),
            ('t', _) => units.push(0x09),
            ('r', _) => units.push(0x0D),
            ('b', _) => units.push(0x08),
            ('f', _) => units.push(0x0C),
            ('\\' | '\'', _) => units.push(letter as u16),
            // Filling in parameters has taken one backslash from `'\\$'`.
            ('$', _) => units.extend("\\$".encode_utf16()),
            _ => {
                let span = input.advance(length - 2 - escape.len()).span(1 + letter.len_utf8());
                let error = Diagnostic::error(&span, format!("`\\{letter}` is not an escape"));
                return mistake(error.with_hint(format!("for a backslash, write two: `\\\\{letter}`")));
            }
        }
    }
    units.extend(rest.encode_utf16());
    match String::from_utf16(&units) {
        Ok(value) => Ok((input.advance(length), Spanned { value, span: input.span(length) })),
        Err(_) => mistake(Diagnostic::error(&input.span(length), "this text holds half of a surrogate pair")),
    }
}
