//! Values on their way to and from Java and Python.
//!
//! The format is version 2 of Python's `marshal`, so that Python reads and writes a batch in one call to C.
//! A value is a tag and little-endian content. `N`, `T` and `F` stand alone; `i`, `I` and `g` are an int, a long
//! and a double; `f` is a float as text; `l` is an integer in 15-bit digits; `u` and `s` are counted text and
//! bytes; `(` and `[` are a counted tuple and bag; and `{` is keys and values up to a `0`. A tuple that starts
//! with `.` is a bigdecimal's text, or a datetime's milliseconds, zone and offset.

use anyhow::{Context, Result, bail, ensure};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use crate::column::parse::{parse_big_decimal, parse_float};
use crate::column::print::{print_big_decimal, print_float};
use crate::column::{Column, value_at};
use crate::types::{DateTime, Field, Schema, Type, Value, Zone};

const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    /// It holds bytes or a marked tuple, which Python must convert after reading.
    pub needs_converting: bool,
}

impl Encoder {
    /// Starts a tuple, whose members must follow.
    pub fn tuple(&mut self, count: usize) {
        self.counted(b'(', count);
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.counted(b'u', text.len());
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// A column, as a tuple of its values.
    pub fn column(&mut self, column: &Column, ty: &Type) {
        self.tuple(column.len());
        match column.as_string_view_opt() {
            Some(texts) => texts.iter().for_each(|text| match text {
                Some(text) => self.text(text),
                None => self.value(&Value::Null),
            }),
            None => (0..column.len()).for_each(|row| self.value(&value_at(column, ty, row))),
        }
    }

    pub fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.bytes.push(b'N'),
            Value::Boolean(flag) => self.bytes.push(if *flag { b'T' } else { b'F' }),
            Value::Int(number) => self.tagged(b'i', &number.to_le_bytes()),
            Value::Long(number) => self.tagged(b'I', &number.to_le_bytes()),
            Value::Double(number) => self.tagged(b'g', &number.to_le_bytes()),
            Value::Float(number) => {
                let mut text = vec![0];
                print_float(*number, &mut text);
                text[0] = text.len() as u8 - 1;
                self.tagged(b'f', &text);
            }
            Value::BigInteger(number) => {
                let bits = number.magnitude().to_radix_le(2);
                let count = if number.sign() == Sign::NoSign { 0 } else { bits.len().div_ceil(15) as i32 };
                self.tagged(b'l', &(if number.sign() == Sign::Minus { -count } else { count }).to_le_bytes());
                let digit = |bits: &[u8]| bits.iter().rfold(0, |digit, bit| digit << 1 | u16::from(*bit)).to_le_bytes();
                self.bytes.extend(bits.chunks(15).take(count as usize).flat_map(digit));
            }
            Value::BigDecimal(number) => {
                let mut text = Vec::new();
                print_big_decimal(number, &mut text);
                self.marked(&[Value::Chararray(String::from_utf8_lossy(&text).into())]);
            }
            Value::DateTime(time) => {
                let zone = Value::Chararray(time.zone().id().into());
                self.marked(&[Value::Long(time.millis()), zone, Value::Long(time.offset())]);
            }
            Value::Chararray(text) => self.text(text),
            Value::Bytearray(bytes) => {
                self.needs_converting = true;
                self.counted(b's', bytes.len());
                self.bytes.extend_from_slice(bytes);
            }
            Value::Tuple(items) | Value::Bag(items) => {
                self.counted(if matches!(value, Value::Tuple(_)) { b'(' } else { b'[' }, items.len());
                items.iter().for_each(|item| self.value(item));
            }
            Value::Map(entries) => {
                self.bytes.push(b'{');
                for (key, item) in entries {
                    self.text(key);
                    self.value(item);
                }
                self.bytes.push(b'0');
            }
        }
    }

    fn marked(&mut self, parts: &[Value]) {
        self.needs_converting = true;
        self.tuple(1 + parts.len());
        self.bytes.push(b'.');
        parts.iter().for_each(|part| self.value(part));
    }

    #[inline]
    fn counted(&mut self, tag: u8, count: usize) {
        self.tagged(tag, &(count as u32).to_le_bytes());
    }

    #[inline]
    fn tagged(&mut self, tag: u8, content: &[u8]) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(content);
    }
}

pub struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    /// Reads the start of a tuple, and gives the number of its members.
    pub fn tuple(&mut self) -> Result<usize> {
        ensure!(self.fixed()? == *b"(", "the reply is garbled");
        self.count()
    }

    /// Reads text without copying it, if text comes next.
    #[inline]
    pub fn text(&mut self) -> Result<Option<&'a [u8]>> {
        if self.0.first() != Some(&b'u') {
            return Ok(None);
        }
        self.take(1)?;
        self.counted_bytes().map(Some)
    }

    pub fn value(&mut self) -> Result<Value> {
        self.nested(0)
    }

    fn nested(&mut self, depth: usize) -> Result<Value> {
        ensure!(depth < MAX_DEPTH, "a result nests more than {MAX_DEPTH} deep");
        let [tag] = self.fixed()?;
        Ok(match tag {
            b'N' | b'.' => Value::Null,
            b'T' | b'F' => Value::Boolean(tag == b'T'),
            b'i' => Value::Int(i32::from_le_bytes(self.fixed()?)),
            b'I' => Value::Long(i64::from_le_bytes(self.fixed()?)),
            b'g' => Value::Double(f64::from_le_bytes(self.fixed()?)),
            b'f' => {
                let [length] = self.fixed()?;
                parse_float(self.take(length.into())?).map_or(Value::Null, Value::Float)
            }
            b'l' => {
                let count = i32::from_le_bytes(self.fixed()?);
                let digits = self.take(2 * count.unsigned_abs() as usize)?.as_chunks().0;
                let size = digits.iter().rfold(BigInt::ZERO, |size, digit| (size << 15) + u16::from_le_bytes(*digit));
                let number = size * count.signum();
                number.to_i64().map_or(Value::BigInteger(number), Value::Long)
            }
            b'u' => {
                Value::Chararray(str::from_utf8(self.counted_bytes()?).context("a result is not valid text")?.into())
            }
            b's' => Value::Bytearray(self.counted_bytes()?.into()),
            b'(' | b'[' | b'<' | b'>' => {
                let count = self.count()?;
                let is_marked = count > 0 && self.0.first() == Some(&b'.');
                let items = (0..count).map(|_| self.nested(depth + 1)).collect::<Result<Vec<_>>>()?;
                match tag {
                    b'(' if is_marked => unmarked(&items).context("a datetime or bigdecimal is out of range")?,
                    b'(' => Value::Tuple(items),
                    _ => bag_of(items),
                }
            }
            b'{' => {
                let mut entries = Vec::new();
                while self.0.first() != Some(&b'0') {
                    entries.push((printed(&self.nested(depth + 1)?), self.nested(depth + 1)?));
                }
                self.take(1)?;
                Value::Map(entries)
            }
            _ => bail!("a result is of none of Pig's types"),
        })
    }

    #[inline]
    fn counted_bytes(&mut self) -> Result<&'a [u8]> {
        let count = self.count()?;
        self.take(count)
    }

    #[inline]
    fn count(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.fixed()?) as usize)
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    #[inline]
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).context("the reply is cut short")
    }
}

fn unmarked(parts: &[Value]) -> Option<Value> {
    match parts {
        [_, Value::Chararray(digits)] => parse_big_decimal(digits.as_bytes()).map(Value::BigDecimal),
        [_, millis, zone, ..] => {
            DateTime::checked(millis.as_long()?, Zone::parse(zone.as_str()?)?).map(Value::DateTime)
        }
        _ => None,
    }
}

/// Items that are not tuples are wrapped in one.
pub fn bag_of(items: Vec<Value>) -> Value {
    let wrapped = |item| if matches!(item, Value::Tuple(_)) { item } else { Value::Tuple(vec![item]) };
    Value::Bag(items.into_iter().map(wrapped).collect())
}

pub fn printed(value: &Value) -> String {
    let mut text = Vec::new();
    crate::column::print::print_single(value, &mut text);
    String::from_utf8_lossy(&text).into()
}

pub fn text(text: impl Into<String>) -> Value {
    Value::Chararray(text.into())
}

pub fn texts<T: Into<String>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Tuple(items.into_iter().map(text).collect())
}

/// The members of a tuple. Anything else has none.
pub fn members(value: &Value) -> &[Value] {
    if let Value::Tuple(members) = value { members } else { &[] }
}

/// A schema as a tuple with a name, a type's keyword and an inner schema for each field.
pub fn schema_value(fields: Option<&[Field]>) -> Value {
    let field_value = |field: &Field| {
        let inner = match &field.ty {
            Type::Tuple(schema) => schema_value(schema.as_deref()),
            Type::Bag(tuple) if tuple.ty.schema().is_some() => schema_value(Some(std::slice::from_ref(tuple))),
            Type::Map(values) if **values != Type::Bytearray => {
                schema_value(Some(&[Field::unnamed((**values).clone())]))
            }
            _ => Value::Null,
        };
        Value::Tuple(vec![field.name.clone().map_or(Value::Null, text), text(field.ty.keyword()), inner])
    };
    fields.map_or(Value::Null, |fields| Value::Tuple(fields.iter().map(field_value).collect()))
}

/// `None` for a schema without fields. A type that Pig leaves unknown is a bytearray.
pub fn schema_from(value: &Value) -> Option<Schema> {
    let field = |parts: &Value| {
        let [name, keyword, inner] = members(parts) else { return Field::unnamed(Type::Bytearray) };
        let keyword = keyword.as_str().unwrap_or_default().replace("bigchararray", "chararray");
        let ty = match (crate::builtins::type_named(&keyword).unwrap_or(Type::Bytearray), schema_from(inner)) {
            (Type::Tuple(_), members) => Type::Tuple(members),
            (Type::Map(_), Some(values)) => Type::map(values[0].ty.clone()),
            // A bag's schema is its one tuple or, in older code, that tuple's fields.
            (Type::Bag(_), Some(inner)) => match &*inner {
                [tuple @ Field { ty: Type::Tuple(_), .. }] => Type::Bag(tuple.clone().into()),
                _ => Type::bag(Some(inner)),
            },
            (ty, _) => ty,
        };
        Field { name: name.as_str().map(String::from), ty }
    };
    Some(members(value).iter().map(field).collect::<Schema>()).filter(|schema| !schema.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_comes_back() {
        let value = Value::Tuple(vec![
            Value::Float(0.1),
            Value::Long(-1),
            Value::BigInteger(BigInt::from(-3) << 70),
            Value::BigDecimal("1.50".parse().unwrap()),
            Value::DateTime(DateTime::new(-5, Zone::parse("Europe/Oslo").unwrap())),
            Value::Bag(vec![Value::Tuple(vec![Value::Null, Value::Bytearray(vec![0xFF])])]),
            Value::Map(vec![("é".into(), Value::Boolean(true))]),
        ]);
        let mut encoder = Encoder::default();
        encoder.value(&value);
        assert_eq!(Decoder(&encoder.bytes).value().unwrap(), value);
        assert!(Decoder(&encoder.bytes[..encoder.bytes.len() - 1]).value().is_err());
    }

    #[test]
    fn every_schema_comes_back() {
        let schema = crate::syntax::parse_schema("a:int, b:{t:(c, d:(e:datetime))}, m:map[long]").unwrap();
        assert_eq!(schema_from(&schema_value(Some(&schema))), Some(schema));
    }
}
