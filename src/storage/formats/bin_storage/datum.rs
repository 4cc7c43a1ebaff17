//! Pig's binary form of a value: the number of its type, and then its bytes with the highest first.

use anyhow::{Context as _, Result, ensure};
use num_bigint::BigInt;

use crate::column::parse::parse_big_decimal;
use crate::column::print::print_big_decimal;
use crate::storage::formats::stored_schema::number::*;
use crate::types::{DateTime, Value, Zone};

const MAX_DEPTH: usize = 200;
const MINUTE: i64 = 60_000;

pub const DAMAGED: &str = "it is not BinStorage's data, or is damaged or cut short";

pub fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(NULL),
        Value::Boolean(flag) => out.extend([BOOLEAN, u8::from(*flag)]),
        Value::Int(number) => write_fixed(INT, number.to_be_bytes(), out),
        Value::Long(number) => write_fixed(LONG, number.to_be_bytes(), out),
        Value::Float(number) => write_fixed(FLOAT, number.to_be_bytes(), out),
        Value::Double(number) => write_fixed(DOUBLE, number.to_be_bytes(), out),
        Value::DateTime(time) => {
            write_fixed(DATETIME, time.millis().to_be_bytes(), out);
            out.extend(((time.offset() / MINUTE) as i16).to_be_bytes());
        }
        Value::BigInteger(number) => write_sized(BIG_INTEGER, out, |out| out.extend(number.to_signed_bytes_be())),
        Value::BigDecimal(number) => write_sized(BIG_DECIMAL, out, |out| print_big_decimal(number, out)),
        Value::Chararray(text) => write_text(text.len(), out, |out| out.extend_from_slice(text.as_bytes())),
        Value::Bytearray(bytes) => write_sized(BYTEARRAY, out, |out| out.extend_from_slice(bytes)),
        Value::Tuple(items) => {
            write_fixed(TUPLE, (items.len() as u32).to_be_bytes(), out);
            items.iter().for_each(|item| write(item, out));
        }
        Value::Bag(items) => {
            write_fixed(BAG, (items.len() as u64).to_be_bytes(), out);
            items.iter().for_each(|item| write(item, out));
        }
        Value::Map(entries) => {
            write_fixed(MAP, (entries.len() as u32).to_be_bytes(), out);
            for (key, item) in entries {
                write_text(key.len(), out, |out| out.extend_from_slice(key.as_bytes()));
                write(item, out);
            }
        }
    }
}

#[inline]
pub fn write_fixed<const N: usize>(number: u8, bytes: [u8; N], out: &mut Vec<u8>) {
    out.push(number);
    out.extend_from_slice(&bytes);
}

#[inline]
pub fn write_text(length: usize, out: &mut Vec<u8>, text: impl FnOnce(&mut Vec<u8>)) {
    if length >= usize::from(u16::MAX) {
        return write_sized(LONG_CHARARRAY, out, text);
    }
    write_fixed(CHARARRAY, (length as u16).to_be_bytes(), out);
    text(out);
}

#[inline]
pub fn write_sized(number: u8, out: &mut Vec<u8>, bytes: impl FnOnce(&mut Vec<u8>)) {
    write_fixed(number, [0; 4], out);
    let start = out.len();
    bytes(out);
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
}

/// Of the value that starts the bytes: the length of its head, that of what follows, and how many values it holds.
#[inline(always)]
pub fn extent(bytes: &[u8]) -> Option<(usize, usize, u64)> {
    let size = || Some(u32::from_be_bytes(*bytes.get(1..)?.first_chunk()?));
    Some(match *bytes.first()? {
        NULL => (1, 0, 0),
        BOOLEAN => (1, 1, 0),
        INT | FLOAT => (1, 4, 0),
        LONG | DOUBLE => (1, 8, 0),
        DATETIME => (1, 10, 0),
        CHARARRAY => (3, u16::from_be_bytes(*bytes.get(1..)?.first_chunk()?).into(), 0),
        LONG_CHARARRAY | BYTEARRAY | BIG_INTEGER | BIG_DECIMAL => (5, size()? as usize, 0),
        TUPLE => (5, 0, size()?.into()),
        MAP => (5, 0, 2 * u64::from(size()?)),
        BAG => (9, 0, u64::from_be_bytes(*bytes.get(1..)?.first_chunk()?)),
        _ => return None,
    })
}

/// The length of the value that starts the bytes, if all of it is there.
#[inline(always)]
pub fn length(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut left) = (0, 1u64);
    while left > 0 {
        let (head, body, values) = extent(bytes.get(at..)?)?;
        (at, left) = (at + head + body, (left - 1).checked_add(values)?);
    }
    (at <= bytes.len()).then_some(at)
}

pub fn read(bytes: &mut &[u8], depth: usize) -> Result<Value> {
    ensure!(depth <= MAX_DEPTH, "a value is nested deeper than the limit of {MAX_DEPTH}");
    let (head, length, count) = extent(bytes).context(DAMAGED)?;
    let (number, body) = (bytes[0], &bytes.split_off(..head + length).context(DAMAGED)?[head..]);
    let mut items = || (0..count).map(|_| read(bytes, depth + 1)).collect::<Result<Vec<_>>>();
    Ok(match number {
        BOOLEAN => Value::Boolean(body != [0]),
        INT => Value::Int(i32::from_be_bytes(body.try_into()?)),
        LONG => Value::Long(i64::from_be_bytes(body.try_into()?)),
        FLOAT => Value::Float(f32::from_be_bytes(body.try_into()?)),
        DOUBLE => Value::Double(f64::from_be_bytes(body.try_into()?)),
        DATETIME => {
            let zone = Zone::fixed(i64::from(i16::from_be_bytes(body[8..].try_into()?)) * MINUTE).context(DAMAGED)?;
            Value::DateTime(DateTime::checked(i64::from_be_bytes(body[..8].try_into()?), zone).context(DAMAGED)?)
        }
        CHARARRAY | LONG_CHARARRAY => Value::Chararray(str::from_utf8(body).ok().context(DAMAGED)?.into()),
        BYTEARRAY => Value::Bytearray(body.into()),
        BIG_INTEGER => Value::BigInteger(BigInt::from_signed_bytes_be(body)),
        BIG_DECIMAL => Value::BigDecimal(parse_big_decimal(body).context(DAMAGED)?),
        TUPLE => Value::Tuple(items()?),
        BAG => {
            let items = items()?;
            ensure!(items.iter().all(|item| matches!(item, Value::Tuple(_))), DAMAGED);
            Value::Bag(items)
        }
        MAP => {
            let items = items()?;
            let entry = |[key, item]: &[Value; 2]| Some((key.as_str()?.to_owned(), item.clone()));
            Value::Map(items.as_chunks().0.iter().map(entry).collect::<Option<_>>().context(DAMAGED)?)
        }
        _ => Value::Null,
    })
}
