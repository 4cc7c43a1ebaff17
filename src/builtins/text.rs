//! Functions that cut, join and change text.

use anyhow::{Context, Result, ensure};
use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::call::{Call, Cell};
use super::entry::Form::Run;
use super::entry::{Builtin, entry};
use super::{sprintf, utf16};
use crate::column::Column;
use crate::column::parse::parse_double;
use crate::column::print::{append_view, print_single};
use crate::column::text::BytesBuilder;
use crate::types::boxed;

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "CONCAT StringConcat",
        "The arguments joined together. One null makes the result null.",
        &[
            ("first:chararray, more:chararray... -> chararray", Run(concat)),
            ("first:bytearray, more:bytearray... -> bytearray", Run(concat_bytes)),
        ],
        &[("CONCAT('ada', '@', 'example.org')", "ada@example.org")],
    ),
    entry(
        "SUBSTRING string.SUBSTRING",
        "The text from `start`, counted from 0, up to but not including `end`, which may lie past the text. \
         Null if `start` is negative, past the text or after `end`.",
        &[("text:chararray, start:int, end:int -> chararray", Run(substring))],
        &[("SUBSTRING('2021-03-09 07:05:01', 0, 10)", "2021-03-09"), ("SUBSTRING('planet', 4, 99)", "et")],
    ),
    entry(
        "UPPER string.UPPER",
        "The text in capitals.",
        &[(
            "text:chararray -> chararray",
            Run(|call| change_case(call, <[u8]>::make_ascii_uppercase, str::to_uppercase)),
        )],
        &[("UPPER('Red oak')", "RED OAK"), ("UPPER('Straße')", "STRASSE")],
    ),
    entry(
        "LOWER string.LOWER",
        "The text in small letters.",
        &[(
            "text:chararray -> chararray",
            Run(|call| change_case(call, <[u8]>::make_ascii_lowercase, str::to_lowercase)),
        )],
        &[("LOWER('Red Oak')", "red oak")],
    ),
    entry(
        "UCFIRST string.UcFirst",
        "The text with a capital as its first character.",
        &[("text:chararray -> chararray", Run(|call| change_first(call, upper)))],
        &[("UCFIRST('red oak')", "Red oak")],
    ),
    entry(
        "LCFIRST string.LcFirst",
        "The text with a small letter as its first character.",
        &[("text:chararray -> chararray", Run(|call| change_first(call, lower)))],
        &[("LCFIRST('Red Oak')", "red Oak")],
    ),
    entry(
        "TRIM string.Trim",
        "The text without spaces and control characters at either end.",
        &[("text:chararray -> chararray", Run(|call| call.map_parts(|_, text| Ok(Some(trim(text))))))],
        &[("TRIM('  red oak ')", "red oak")],
    ),
    entry(
        "LTRIM",
        "The text without spaces at its start.",
        &[(
            "text:chararray -> chararray",
            Run(|call| call.map_parts(|_, text| Ok(Some(text.trim_start_matches(' '))))),
        )],
        &[("LTRIM('  red oak')", "red oak")],
    ),
    entry(
        "RTRIM",
        "The text without spaces at its end.",
        &[("text:chararray -> chararray", Run(|call| call.map_parts(|_, text| Ok(Some(text.trim_end_matches(' '))))))],
        &[("RTRIM('red oak  ')", "red oak")],
    ),
    entry(
        "SPRINTF",
        "The values laid out by a format of Java's, such as `%-8s`, `%,d` or `%.2f`. One null makes the result null.",
        &[("format:chararray, [values:any...] -> chararray", Run(sprintf::call))],
        &[("SPRINTF('%s costs %.2f', 'ink', 1.005)", "ink costs 1.01"), ("SPRINTF('%05d', 42)", "00042")],
    ),
    entry(
        "EqualsIgnoreCase",
        "Whether two texts differ at most in the case of their letters.",
        &[("text:chararray, other:chararray -> boolean", Run(|call| compare(call, equals_ignoring_case)))],
        &[("EqualsIgnoreCase('Pig', 'pIG')", "true")],
    ),
    entry(
        "STARTSWITH",
        "Whether the text starts with the other.",
        &[(
            "text:chararray, start:chararray -> boolean",
            Run(|call| compare(call, |text, part| text.starts_with(part))),
        )],
        &[("STARTSWITH('report.csv', 'rep')", "true")],
    ),
    entry(
        "ENDSWITH",
        "Whether the text ends with the other.",
        &[("text:chararray, end:chararray -> boolean", Run(|call| compare(call, |text, part| text.ends_with(part))))],
        &[("ENDSWITH('report.csv', '.csv')", "true")],
    ),
    entry(
        "string.LENGTH",
        "The length of the text, as an int.",
        &[("text:chararray -> int", Run(|call| of_text(call, |text| utf16::length(text) as i32)))],
        &[("LENGTH('red oak')", "7")],
    ),
    entry(
        "string.Reverse",
        "The text backwards.",
        &[(
            "text:chararray -> chararray",
            Run(|call| rewrite(call, <[u8]>::reverse, |text| text.chars().rev().collect())),
        )],
        &[("Reverse('larch')", "hcral")],
    ),
    entry(
        "string.Stuff",
        "The text with `length` characters from `start` on replaced. A null replacement removes them.",
        &[("text:chararray, start:double, length:double, replacement:chararray -> chararray", Run(stuff))],
        &[("Stuff('red oak tree', 4, 3, 'maple')", "red maple tree")],
    ),
    entry(
        "string.HashFNV string.HashFNV1 string.HashFNV2",
        "A 32-bit FNV hash of the text, never negative, and if asked its remainder by `modulus`.",
        &[("text:chararray, [modulus:int] -> long", Run(hash_fnv))],
        &[("HashFNV('oak')", "546256142"), ("HashFNV('oak', 100)", "42")],
    ),
    entry(
        ".IsInt",
        "Whether the text is an int, with no spaces around it. Null gives false.",
        &[("text:chararray -> boolean", Run(|call| test(call, |text| text.parse::<i32>().is_ok())))],
        &[("IsInt('+7')", "true"), ("IsInt('1.0')", "false")],
    ),
    entry(
        ".IsLong",
        "Whether the text is a long, with no spaces around it. Null gives false.",
        &[("text:chararray -> boolean", Run(|call| test(call, |text| text.parse::<i64>().is_ok())))],
        &[("IsLong('2147483648')", "true")],
    ),
    entry(
        ".IsDouble .IsFloat",
        "Whether a cast reads the text as a double. Null gives false.",
        &[("text:chararray -> boolean", Run(|call| test(call, |text| parse_double(text.as_bytes()).is_some())))],
        &[("IsDouble('1e3')", "true"), ("IsDouble('1,5')", "false")],
    ),
    entry(
        ".IsNumeric",
        "Whether the text is digits, with at most a minus before them and a point among them. Null gives false.",
        &[("text:chararray -> boolean", Run(|call| test(call, is_numeric)))],
        &[("IsNumeric('-7.25')", "true"), ("IsNumeric('1e3')", "false")],
    ),
];

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}

fn concat(call: &Call<'_>) -> Result<Column> {
    let parts = (0..call.columns.len()).map(|index| call.texts(index));
    let parts: Vec<(&[u128], _)> = parts.map(|part| (&**part.views(), part.data_buffers())).collect();
    call.print(|row, out| {
        parts.iter().for_each(|(views, buffers)| append_view(&views[row], buffers, out));
        Ok(())
    })
}

fn concat_bytes(call: &Call<'_>) -> Result<Column> {
    let parts: Vec<_> = call.columns.iter().map(|column| column.as_binary_view()).collect();
    let (mut out, mut joined) = (BytesBuilder::new(call.rows), Vec::new());
    for row in 0..call.rows {
        if call.is_null(row) {
            out.push_null();
            continue;
        }
        joined.clear();
        for cell in parts.iter().map(|part| part.value(row)) {
            match boxed::text_of(cell) {
                Some(bytes) => joined.extend_from_slice(bytes),
                None => print_single(&boxed::decode(cell), &mut joined),
            }
        }
        out.write(|cell| boxed::encode_bytes(&joined, cell));
    }
    out.finish()
}

fn substring(call: &Call<'_>) -> Result<Column> {
    let (starts, ends) = (call.numbers::<i32>(1), call.numbers::<i32>(2));
    let part = |text: &'_ str, start: i32, end: i32| {
        let (start, end) = (usize::try_from(start).ok()?, usize::try_from(end).ok().filter(|_| end >= start)?);
        match end.min(text.len()) {
            end if text.as_bytes()[..end].is_ascii() => (start <= end).then_some(start..end),
            _ => Some(utf16::offset(text, start)?..utf16::offset(text, end).unwrap_or(text.len())),
        }
    };
    let parts = call.map_parts(|row, text| Ok(part(text, starts[row], ends[row]).map(|range| &text[range])))?;
    call.counting_nulls("bounds outside the text", parts)
}

fn change_case(call: &Call<'_>, of_ascii: fn(&mut [u8]), of_any: fn(&str) -> String) -> Result<Column> {
    let all_at_once = call.change_bytes(|bytes| bytes.is_ascii().then(|| of_ascii(bytes)).is_some())?;
    all_at_once.map_or_else(|| rewrite(call, of_ascii, of_any), Ok)
}

#[inline]
fn rewrite(call: &Call<'_>, of_ascii: impl Fn(&mut [u8]), of_any: impl Fn(&str) -> String) -> Result<Column> {
    let texts = call.texts(0);
    call.print(|row, out| {
        let (text, start) = (texts.value(row), out.len());
        if text.is_ascii() {
            out.extend_from_slice(text.as_bytes());
            of_ascii(&mut out[start..]);
        } else {
            out.extend_from_slice(of_any(text).as_bytes());
        }
        Ok(())
    })
}

fn change_first(call: &Call<'_>, change: impl Fn(char) -> char) -> Result<Column> {
    let texts = call.texts(0);
    call.print(|row, out| {
        let mut characters = texts.value(row).chars();
        if let Some(first) = characters.next() {
            out.extend_from_slice(change(first).encode_utf8(&mut [0; 4]).as_bytes());
        }
        out.extend_from_slice(characters.as_str().as_bytes());
        Ok(())
    })
}

/// Java changes a lone character only into another one, so `ß` stays.
fn upper(character: char) -> char {
    let mut capitals = character.to_uppercase();
    capitals.next().filter(|_| capitals.len() == 0).unwrap_or(character)
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn equals_ignoring_case(text: &str, other: &str) -> bool {
    let folded = |character| lower(upper(character));
    let beyond_ascii =
        || !(text.is_ascii() && other.is_ascii()) && text.chars().map(folded).eq(other.chars().map(folded));
    text.eq_ignore_ascii_case(other) || beyond_ascii()
}

#[inline]
fn compare(call: &Call<'_>, holds: impl Fn(&str, &str) -> bool) -> Result<Column> {
    let (texts, others) = (call.texts(0), call.texts(1));
    call.map(|row| holds(texts.value(row), others.value(row)))
}

#[inline]
pub(super) fn of_text<T: Cell>(call: &Call<'_>, value: impl Fn(&str) -> T) -> Result<Column> {
    let texts = call.texts(0);
    call.map(|row| value(texts.value(row)))
}

fn test(call: &Call<'_>, holds: fn(&str) -> bool) -> Result<Column> {
    let texts = call.texts(0);
    call.strict_in(0..0).map(|row| texts.is_valid(row) && holds(texts.value(row)))
}

fn is_numeric(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(is_digits)
}

fn stuff(call: &Call<'_>) -> Result<Column> {
    let (texts, starts, lengths, insets) =
        (call.texts(0), call.numbers::<f64>(1), call.numbers::<f64>(2), call.texts(3));
    call.strict_in(0..3).print(|row, out| {
        let (text, start, length) = (texts.value(row), starts[row], lengths[row]);
        ensure!(length >= 0.0, "the length {length} is negative");
        let from = utf16::offset(text, start as usize).filter(|from| start >= 0.0 && *from < text.len());
        let (before, rest) = text.split_at(from.with_context(|| format!("position {start} is outside `{text}`"))?);
        let after = &rest[utf16::offset(rest, length as usize).unwrap_or(rest.len())..];
        let inset = if insets.is_valid(row) { insets.value(row) } else { "" };
        [before, inset, after].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        Ok(())
    })
}

fn hash_fnv(call: &Call<'_>) -> Result<Column> {
    let (texts, modulus) = (call.texts(0), call.ints_or(1, 0));
    call.map(|row| {
        let mix = |hash: i32, byte: u8| hash.wrapping_mul(16_777_619) ^ i32::from(byte as i8);
        let hash = i64::from(texts.value(row).bytes().fold(33_554_467, mix)).abs();
        if modulus(row) > 0 { hash % i64::from(modulus(row)) } else { hash }
    })
}
