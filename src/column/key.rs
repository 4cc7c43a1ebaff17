//! The order of values, as bytes: two keys compare as their values do in Pig.
//!
//! A key is a rank (null is the smallest, then Pig's order of types) and a payload. No key is the
//! start of another, so keys can follow one another, and inverting the bytes reverses the order.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BinaryViewArray, LargeBinaryArray};
use arrow_buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use bigdecimal::BigDecimal;
use num_bigint::Sign;

use super::{Column, Lists, cells, value_at};
use crate::types::{DateTime, Type, Value, boxed};

const NULL: u8 = 0;
const BOOLEAN: u8 = 1;
const INT: u8 = 2;
const LONG: u8 = 3;
const FLOAT: u8 = 4;
const DOUBLE: u8 = 5;
const DATETIME: u8 = 6;
/// Chararrays and plain bytes alike.
const TEXT: u8 = 7;
const BIG_INTEGER: u8 = 8;
const BIG_DECIMAL: u8 = 9;
const MAP: u8 = 10;
const TUPLE: u8 = 11;
const BAG: u8 = 12;

/// One key for each row.
pub type Keys = LargeBinaryArray;

pub struct KeyPart<'a> {
    pub column: Column,
    pub ty: &'a Type,
    pub descending: bool,
}

/// The key of each value.
pub fn keys_of(column: &Column, ty: &Type) -> Keys {
    encode(&[KeyPart { column: column.clone(), ty, descending: false }], column.len(), None)
}

/// The key of each row, over several columns. With `positions`, each key ends in its row's, which breaks ties.
pub fn encode(parts: &[KeyPart<'_>], rows: usize, positions: Option<&[u64]>) -> Keys {
    let encoders: Vec<_> = parts.iter().map(|part| (Encoder::new(&part.column, part.ty), part.descending)).collect();
    let mut bytes = Vec::with_capacity(rows * (8 + 16 * parts.len()));
    let mut ends = Vec::with_capacity(rows + 1);
    ends.push(0);
    for row in 0..rows {
        for (encoder, descending) in &encoders {
            let start = bytes.len();
            encoder.write(row, &mut bytes);
            if *descending {
                invert(&mut bytes[start..]);
            }
        }
        if let Some(positions) = positions {
            bytes.extend_from_slice(&positions[row].to_be_bytes());
        }
        ends.push(bytes.len() as i64);
    }
    Keys::new(OffsetBuffer::new(ends.into()), bytes.into(), None)
}

pub fn value_key(value: &Value) -> Vec<u8> {
    let mut key = Vec::new();
    write_value(value, &mut key);
    key
}

pub fn compare_values(left: &Value, right: &Value) -> Ordering {
    value_key(left).cmp(&value_key(right))
}

/// An integer that orders as Java orders doubles: -0.0 below 0.0, and one NaN above all.
#[inline]
pub fn ordered_double(number: f64) -> i64 {
    let bits = if number.is_nan() { f64::NAN.abs() } else { number }.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The first 16 bytes from `depth` on, padded with zeros, as a number that orders as they do.
#[inline]
pub fn prefix(keys: &Keys, row: usize, depth: usize) -> u128 {
    let ends = keys.value_offsets();
    let (start, end) = (ends[row] as usize + depth, ends[row + 1] as usize);
    let length = end.saturating_sub(start).min(16);
    let whole = keys.value_data().get(start..).and_then(<[u8]>::first_chunk).copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..length].copy_from_slice(&keys.value_data()[end - length..end]);
        padded
    });
    u128::from_be_bytes(whole) & !u128::MAX.unbounded_shr(8 * length as u32)
}

/// Sorts rows by their keys. Rows with equal keys come in the order of their numbers.
pub struct Sorter<'a> {
    keys: &'a Keys,
    /// Twelve bytes of a key, then its row.
    entries: Vec<u128>,
    ties: Vec<(std::ops::Range<usize>, usize)>,
}

impl<'a> Sorter<'a> {
    pub fn new(keys: &'a Keys) -> Self {
        Self { keys, entries: Vec::new(), ties: Vec::new() }
    }

    pub fn sorted_rows(keys: &'a Keys) -> Vec<u32> {
        let mut rows: Vec<u32> = (0..keys.len() as u32).collect();
        Self::new(keys).sort(&mut rows);
        rows
    }

    /// Sorts on twelve bytes at a time, and looks further only into rows that tie.
    pub fn sort(&mut self, rows: &mut [u32]) {
        if rows.len() < 2 {
            return;
        }
        self.entries.clear();
        self.entries.extend(rows.iter().map(|row| u128::from(*row)));
        self.ties.push((0..rows.len(), 0));
        while let Some((range, depth)) = self.ties.pop() {
            let entries = &mut self.entries[range.clone()];
            let depth = depth + shared_bytes(self.keys, entries, depth);
            for entry in entries.iter_mut() {
                *entry = prefix(self.keys, *entry as u32 as usize, depth) >> 32 << 32 | u128::from(*entry as u32);
            }
            entries.sort_unstable();
            let mut start = range.start;
            for tie in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
                if tie.len() > 1 && self.keys.value_length(tie[0] as u32 as usize) as usize > depth + 12 {
                    self.ties.push((start..start + tie.len(), depth + 12));
                }
                start += tie.len();
            }
        }
        rows.iter_mut().zip(&self.entries).for_each(|(row, entry)| *row = *entry as u32);
    }
}

/// How many bytes from `depth` on, up to 16, are the same in all these keys. Skipping them saves a round.
fn shared_bytes(keys: &Keys, entries: &[u128], depth: usize) -> usize {
    if entries.len() < 32 {
        return 0;
    }
    let first = prefix(keys, entries[0] as u32 as usize, depth);
    let differing = entries.iter().fold(0, |bits, entry| bits | (prefix(keys, *entry as u32 as usize, depth) ^ first));
    differing.leading_zeros() as usize / 8
}

struct Encoder<'a> {
    nulls: Option<NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Int(ScalarBuffer<i32>),
    Long(ScalarBuffer<i64>),
    Float(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    DateTime(ScalarBuffer<i64>),
    Cells(BinaryViewArray),
    Members(Vec<Encoder<'a>>),
    OpenTuples(OffsetBuffer<i32>, Box<Encoder<'a>>),
    Other(Column, &'a Type),
}

impl<'a> Encoder<'a> {
    fn new(column: &Column, ty: &'a Type) -> Self {
        let values = match ty {
            Type::Int => Values::Int(column.as_primitive::<Int32Type>().values().clone()),
            Type::Long => Values::Long(column.as_primitive::<Int64Type>().values().clone()),
            Type::Float => Values::Float(column.as_primitive::<Float32Type>().values().clone()),
            Type::Double => Values::Double(column.as_primitive::<Float64Type>().values().clone()),
            Type::DateTime => Values::DateTime(column.as_primitive::<Int64Type>().values().clone()),
            Type::Chararray | Type::Bytearray => Values::Cells(cells(column)),
            Type::Tuple(Some(schema)) => {
                let members = column.as_struct().columns().iter().zip(schema.iter());
                Values::Members(members.map(|(member, field)| Self::new(member, &field.ty)).collect())
            }
            Type::Tuple(None) => {
                let open = Lists::of(column);
                Values::OpenTuples(open.offsets, Box::new(Self::new(&open.items, &Type::Bytearray)))
            }
            _ => Values::Other(column.clone(), ty),
        };
        Self { nulls: column.nulls().cloned(), values }
    }

    #[inline]
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return out.push(NULL);
        }
        match &self.values {
            Values::Int(numbers) => write_int(numbers[row], out),
            Values::Long(numbers) => write_long(LONG, numbers[row], out),
            Values::Float(numbers) => write_long(FLOAT, ordered_double(numbers[row].into()), out),
            Values::Double(numbers) => write_long(DOUBLE, ordered_double(numbers[row]), out),
            Values::DateTime(times) => write_long(DATETIME, DateTime::from_packed(times[row]).millis(), out),
            Values::Cells(cells) => match boxed::text_of(cells.value(row)) {
                Some(text) => write_text(text, out),
                None => write_value(&boxed::decode(cells.value(row)), out),
            },
            _ => self.write_complex(row, out),
        }
    }

    fn write_complex(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Members(members) => {
                out.push(TUPLE);
                members.iter().for_each(|member| member.write(row, out));
            }
            Values::OpenTuples(ends, items) => {
                write_size(TUPLE, (ends[row + 1] - ends[row]) as usize, out);
                (ends[row]..ends[row + 1]).for_each(|item| items.write(item as usize, out));
            }
            Values::Other(column, ty) => write_value(&value_at(column, ty, row), out),
            _ => {}
        }
    }
}

/// Pig compares tuples, bags and maps by size first, and the last two by their sorted contents.
fn write_value(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(NULL),
        Value::Boolean(flag) => out.extend([BOOLEAN, u8::from(*flag)]),
        Value::Int(number) => write_int(*number, out),
        Value::Long(number) => write_long(LONG, *number, out),
        Value::Float(number) => write_long(FLOAT, ordered_double((*number).into()), out),
        Value::Double(number) => write_long(DOUBLE, ordered_double(*number), out),
        Value::DateTime(time) => write_long(DATETIME, time.millis(), out),
        Value::Chararray(text) => write_text(text.as_bytes(), out),
        Value::Bytearray(bytes) => write_text(bytes, out),
        Value::BigInteger(number) => write_decimal(BIG_INTEGER, &BigDecimal::from(number.clone()), out),
        Value::BigDecimal(number) => write_decimal(BIG_DECIMAL, number, out),
        Value::Tuple(members) => {
            write_size(TUPLE, members.len(), out);
            members.iter().for_each(|member| write_value(member, out));
        }
        Value::Bag(tuples) => write_sorted(BAG, tuples.iter().map(value_key).collect(), out),
        Value::Map(entries) => {
            let entry_key = |(name, value): &(String, Value)| {
                let mut key = Vec::new();
                write_text(name.as_bytes(), &mut key);
                write_value(value, &mut key);
                key
            };
            write_sorted(MAP, entries.iter().map(entry_key).collect(), out);
        }
    }
}

#[inline]
fn write_int(number: i32, out: &mut Vec<u8>) {
    let [a, b, c, d] = (number ^ i32::MIN).to_be_bytes();
    out.extend_from_slice(&[INT, a, b, c, d]);
}

#[inline]
fn write_long(rank: u8, number: i64, out: &mut Vec<u8>) {
    let mut key = [rank; 9];
    key[1..].copy_from_slice(&(number ^ i64::MIN).to_be_bytes());
    out.extend_from_slice(&key);
}

/// Zero ends the text, so the bytes 0 and 1 are written as 1, 1 and 1, 2.
#[inline]
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    out.push(TEXT);
    if memchr::memchr2(0, 1, text).is_none() {
        out.extend_from_slice(text);
    } else {
        for &byte in text {
            if byte < 2 { out.extend([1, byte + 1]) } else { out.push(byte) }
        }
    }
    out.push(0);
}

fn write_size(rank: u8, size: usize, out: &mut Vec<u8>) {
    out.push(rank);
    out.extend_from_slice(&(size as u32).to_be_bytes());
}

fn write_sorted(rank: u8, mut keys: Vec<Vec<u8>>, out: &mut Vec<u8>) {
    keys.sort_unstable();
    write_size(rank, keys.len(), out);
    keys.iter().for_each(|key| out.extend_from_slice(key));
}

/// The sign, the place of the first digit, then the digits without trailing zeros.
fn write_decimal(rank: u8, number: &BigDecimal, out: &mut Vec<u8>) {
    let (digits, scale) = number.normalized().into_bigint_and_scale();
    out.extend([rank, digits.sign() as u8]);
    if digits.sign() != Sign::NoSign {
        let (start, text) = (out.len(), digits.magnitude().to_string());
        write_long(LONG, (text.len() as i64).saturating_sub(scale), out);
        write_text(text.as_bytes(), out);
        if digits.sign() == Sign::Minus {
            invert(&mut out[start..]);
        }
    }
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::from_values;

    fn assert_ascending(ty: &Type, values: &[Value]) {
        let column = from_values(ty, values.iter().rev()).unwrap();
        let descending: Vec<u32> = (0..values.len() as u32).rev().collect();
        assert_eq!(Sorter::sorted_rows(&keys_of(&column, ty)), descending);
        assert!(values.windows(2).all(|pair| compare_values(&pair[0], &pair[1]).is_lt()));
    }

    #[test]
    fn doubles_order_as_in_java() {
        let numbers = [f64::NEG_INFINITY, -1.5, -0.0, 0.0, 1e-300, f64::INFINITY, -f64::NAN];
        let values: Vec<_> = [Value::Null].into_iter().chain(numbers.map(Value::Double)).collect();
        assert_ascending(&Type::Double, &values);
    }

    #[test]
    fn text_orders_by_bytes_even_with_zeros_and_long_ties() {
        let long = "x".repeat(40);
        let texts = ["", "\0", "\0\0", "\u{1}", "a", "a\0", "ab", &long, &format!("{long}a"), &format!("{long}b"), "é"];
        assert_ascending(&Type::Chararray, &texts.map(|text| Value::Chararray(text.into())));
    }

    #[test]
    fn decimals_order_by_value_whatever_their_scale() {
        let decimal = |text: &str| Value::BigDecimal(text.parse().unwrap());
        assert_ascending(
            &Type::BigDecimal,
            &["-100", "-99.5", "-0.01", "0", "0.001", "0.1", "0.11", "20"].map(decimal),
        );
        assert!(compare_values(&decimal("1.10"), &decimal("1.1")).is_eq());
    }
}
