//! The order of values, as bytes: two keys compare as their values do in Pig.
//!
//! A key is a rank (null is the smallest, then Pig's order of types) and a payload. No key is the
//! start of another, so keys can follow one another, and inverting the bytes reverses the order.

mod sorter;

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BinaryViewArray, LargeBinaryArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use bigdecimal::BigDecimal;
use num_bigint::Sign;

use super::{Column, Lists, cells, value_at};
use crate::types::{DateTime, Type, Value, boxed};
pub use sorter::{Sorter, prefix};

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
    let encoders: Vec<_> = parts.iter().map(|part| Encoder::new(&part.column, part.ty, part.descending)).collect();
    let mut bytes = Vec::with_capacity(rows * (8 + encoders.iter().map(Encoder::likely_bytes).sum::<usize>()) + 16);
    let mut ends = Vec::with_capacity(rows + 1);
    ends.push(0);
    for row in 0..rows {
        encoders.iter().for_each(|encoder| encoder.write(row, &mut bytes));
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

#[inline]
pub fn double_from_ordered(bits: i64) -> f64 {
    f64::from_bits((bits ^ ((bits >> 63) & i64::MAX)) as u64)
}

struct Encoder<'a> {
    nulls: Option<NullBuffer>,
    descending: bool,
    values: Values<'a>,
}

enum Values<'a> {
    /// Whole keys of this many bytes, in the order of writing.
    Numbers(Vec<[u8; 9]>, usize),
    Cells(BinaryViewArray),
    Members(Vec<Encoder<'a>>),
    OpenTuples(OffsetBuffer<i32>, Box<Encoder<'a>>),
    Other(Column, &'a Type),
}

impl<'a> Encoder<'a> {
    fn new(column: &Column, ty: &'a Type, descending: bool) -> Self {
        fn numbers<T: ArrowPrimitiveType>(column: &Column, key: impl Fn(T::Native) -> [u8; 9]) -> Vec<[u8; 9]> {
            column.as_primitive::<T>().values().iter().map(|number| key(*number)).collect()
        }
        let millis = |cell| DateTime::from_packed(cell).millis();
        let mut values = match ty {
            Type::Int => Values::Numbers(numbers::<Int32Type>(column, int_key), INT_BYTES),
            Type::Long => Values::Numbers(numbers::<Int64Type>(column, |long| long_key(LONG, long)), 9),
            Type::Float => {
                Values::Numbers(numbers::<Float32Type>(column, |x| long_key(FLOAT, ordered_double(x.into()))), 9)
            }
            Type::Double => Values::Numbers(numbers::<Float64Type>(column, |x| long_key(DOUBLE, ordered_double(x))), 9),
            Type::DateTime => Values::Numbers(numbers::<Int64Type>(column, |cell| long_key(DATETIME, millis(cell))), 9),
            Type::Chararray | Type::Bytearray => Values::Cells(cells(column)),
            Type::Tuple(Some(schema)) => {
                let members = column.as_struct().columns().iter().zip(schema.iter());
                Values::Members(members.map(|(member, field)| Self::new(member, &field.ty, false)).collect())
            }
            Type::Tuple(None) => {
                let open = Lists::of(column);
                Values::OpenTuples(open.offsets, Box::new(Self::new(&open.items, &Type::Bytearray, false)))
            }
            _ => Values::Other(column.clone(), ty),
        };
        if let (Values::Numbers(keys, _), true) = (&mut values, descending) {
            invert(keys.as_flattened_mut());
        }
        Self { nulls: column.nulls().cloned(), descending, values }
    }

    fn likely_bytes(&self) -> usize {
        if let Values::Numbers(_, length) = self.values { length } else { 24 }
    }

    #[inline(always)]
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        match &self.values {
            _ if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => out.push(NULL),
            Values::Numbers(keys, length) => {
                out.extend_from_slice(&keys[row]);
                return out.truncate(start + length);
            }
            Values::Cells(cells) => match boxed::text_of(cells.value(row)) {
                Some(text) => write_text(text, out),
                None => write_value(&boxed::decode(cells.value(row)), out),
            },
            _ => self.write_complex(row, out),
        }
        if self.descending {
            invert(&mut out[start..]);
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
        Value::Int(number) => out.extend_from_slice(&int_key(*number)[..INT_BYTES]),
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

const INT_BYTES: usize = 5;

/// Only the first [`INT_BYTES`] count.
#[inline]
fn int_key(number: i32) -> [u8; 9] {
    long_key(INT, i64::from(number) << 32)
}

#[inline]
fn long_key(rank: u8, number: i64) -> [u8; 9] {
    let mut key = [rank; 9];
    key[1..].copy_from_slice(&(number ^ i64::MIN).to_be_bytes());
    key
}

fn write_long(rank: u8, number: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(&long_key(rank, number));
}

/// Zero ends the text, so the bytes 0 and 1 are written as 1, 1 and 1, 2.
#[inline]
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    let is_plain = |chunk: &[u8; 16]| chunk.iter().fold(true, |plain, byte| plain & (*byte > 1));
    out.push(TEXT);
    // Two copies of fixed size are faster than a call, for the commonest long text.
    if let (Some(head), Some(tail), ..=32) = (text.first_chunk(), text.last_chunk(), text.len())
        && is_plain(head)
        && is_plain(tail)
    {
        out.extend_from_slice(head);
        out.truncate(out.len() + text.len() - 32);
        out.extend_from_slice(tail);
    } else if memchr::memchr2(0, 1, text).is_none() {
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
