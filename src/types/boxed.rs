//! A value of any type as bytes: the cells of bytearray, biginteger and bigdecimal columns.
//!
//! A cell that does not start with [`MARK`] is plain bytes, so text from a loader is a bytearray
//! as it stands. Any other value is the mark, a tag and a payload. UTF-8 never holds the mark.

use bigdecimal::BigDecimal;
use num_bigint::BigInt;

use super::{DateTime, Value};

pub const MARK: u8 = 0xFF;

const NULL: u8 = 0;
const BOOLEAN: u8 = 1;
const INT: u8 = 2;
const LONG: u8 = 3;
const FLOAT: u8 = 4;
const DOUBLE: u8 = 5;
const BIG_INTEGER: u8 = 6;
const BIG_DECIMAL: u8 = 7;
const DATETIME: u8 = 8;
const CHARARRAY: u8 = 9;
const BYTEARRAY: u8 = 10;
const TUPLE: u8 = 11;
const BAG: u8 = 12;
const MAP: u8 = 13;

/// Whether the cell holds anything but its own bytes.
#[inline]
pub fn is_boxed(cell: &[u8]) -> bool {
    cell.first() == Some(&MARK)
}

/// Appends the cell for a value.
pub fn encode(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Bytearray(bytes) => encode_bytes(bytes, out),
        other => {
            out.push(MARK);
            write(other, out);
        }
    }
}

/// Appends the cell for plain bytes, which are boxed only if they start with the mark.
pub fn encode_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    if is_boxed(bytes) {
        out.push(MARK);
        write_bytes(BYTEARRAY, bytes, out);
    } else {
        out.extend_from_slice(bytes);
    }
}

/// Appends the cell for a chararray.
pub fn encode_text(text: &str, out: &mut Vec<u8>) {
    out.push(MARK);
    write_bytes(CHARARRAY, text.as_bytes(), out);
}

pub fn decode(cell: &[u8]) -> Value {
    match cell.split_first() {
        Some((&MARK, mut rest)) => read(&mut rest).unwrap_or_default(),
        _ => Value::Bytearray(cell.to_vec()),
    }
}

/// The bytes of a cell that holds a bytearray or a chararray, without copying them.
#[inline]
pub fn text_of(cell: &[u8]) -> Option<&[u8]> {
    match cell {
        [MARK, CHARARRAY | BYTEARRAY, _, _, _, _, text @ ..] => Some(text),
        [MARK, ..] => None,
        plain => Some(plain),
    }
}

fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(NULL),
        Value::Boolean(flag) => out.extend([BOOLEAN, u8::from(*flag)]),
        Value::Int(number) => write_fixed(INT, number.to_le_bytes(), out),
        Value::Long(number) => write_fixed(LONG, number.to_le_bytes(), out),
        Value::Float(number) => write_fixed(FLOAT, number.to_le_bytes(), out),
        Value::Double(number) => write_fixed(DOUBLE, number.to_le_bytes(), out),
        Value::BigInteger(number) => write_bytes(BIG_INTEGER, &number.to_signed_bytes_le(), out),
        Value::BigDecimal(number) => {
            let (digits, scale) = number.as_bigint_and_scale();
            write_bytes(BIG_DECIMAL, &digits.to_signed_bytes_le(), out);
            out.extend(scale.to_le_bytes());
        }
        Value::DateTime(time) => write_fixed(DATETIME, time.packed().to_le_bytes(), out),
        Value::Chararray(text) => write_bytes(CHARARRAY, text.as_bytes(), out),
        Value::Bytearray(bytes) => write_bytes(BYTEARRAY, bytes, out),
        Value::Tuple(items) | Value::Bag(items) => {
            write_length(if matches!(value, Value::Tuple(_)) { TUPLE } else { BAG }, items.len(), out);
            items.iter().for_each(|item| write(item, out));
        }
        Value::Map(entries) => {
            write_length(MAP, entries.len(), out);
            for (key, item) in entries {
                write_bytes(CHARARRAY, key.as_bytes(), out);
                write(item, out);
            }
        }
    }
}

fn write_fixed<const N: usize>(tag: u8, payload: [u8; N], out: &mut Vec<u8>) {
    out.push(tag);
    out.extend_from_slice(&payload);
}

fn write_length(tag: u8, length: usize, out: &mut Vec<u8>) {
    write_fixed(tag, (length as u32).to_le_bytes(), out);
}

fn write_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    write_length(tag, bytes.len(), out);
    out.extend_from_slice(bytes);
}

fn read(input: &mut &[u8]) -> Option<Value> {
    let [tag] = read_fixed(input)?;
    Some(match tag {
        BOOLEAN => Value::Boolean(read_fixed(input)? != [0]),
        INT => Value::Int(i32::from_le_bytes(read_fixed(input)?)),
        LONG => Value::Long(i64::from_le_bytes(read_fixed(input)?)),
        FLOAT => Value::Float(f32::from_le_bytes(read_fixed(input)?)),
        DOUBLE => Value::Double(f64::from_le_bytes(read_fixed(input)?)),
        BIG_INTEGER => Value::BigInteger(BigInt::from_signed_bytes_le(read_bytes(input)?)),
        BIG_DECIMAL => {
            let digits = BigInt::from_signed_bytes_le(read_bytes(input)?);
            Value::BigDecimal(BigDecimal::new(digits, i64::from_le_bytes(read_fixed(input)?)))
        }
        DATETIME => Value::DateTime(DateTime::from_packed(i64::from_le_bytes(read_fixed(input)?))),
        CHARARRAY => Value::Chararray(String::from_utf8(read_bytes(input)?.to_vec()).ok()?),
        BYTEARRAY => Value::Bytearray(read_bytes(input)?.to_vec()),
        TUPLE => Value::Tuple(read_items(input, read)?),
        BAG => Value::Bag(read_items(input, read)?),
        MAP => Value::Map(read_items(input, |input| Some((read(input)?.as_str()?.to_owned(), read(input)?)))?),
        _ => Value::Null,
    })
}

fn read_fixed<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

fn read_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(read_fixed(input)?) as usize;
    input.split_off(..length)
}

fn read_items<T>(input: &mut &[u8], item: impl Fn(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    (0..u32::from_le_bytes(read_fixed(input)?)).map(|_| item(input)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_comes_back() {
        let values = [
            Value::Bytearray(b"plain".to_vec()),
            Value::Bytearray(vec![MARK, INT, 1]),
            Value::Chararray("é".into()),
            Value::BigDecimal(BigDecimal::new(BigInt::from(-110), 2)),
            Value::Bag(vec![Value::Tuple(vec![Value::Null, Value::Long(-7), Value::Float(0.5)])]),
            Value::Map(vec![("k".into(), Value::Boolean(true))]),
        ];
        for value in values {
            let mut cell = Vec::new();
            encode(&value, &mut cell);
            assert_eq!(decode(&cell), value);
        }
    }
}
