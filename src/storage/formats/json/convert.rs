//! From JSON values to typed columns, one level of nesting at a time.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_buffer::NullBuffer;
use serde_json::Value as Json;

use super::objects::{Matching, Objects};
use super::scanner::{Stops, unescape};
use crate::column::cast::Failures;
use crate::column::parse::{BlockBuilder, Parser, Short, Span, drop_repeated_keys, load, parse_double, trace_to_lists};
use crate::column::{Column, lists, nullable_tuples, offsets_from_lengths, tuples};
use crate::storage::text::Malformed;
use crate::types::{Schema, Type, Value, boxed};

#[derive(Clone, Copy)]
pub struct Converter<'a> {
    pub parser: Parser<'a>,
    pub stops: &'a Stops,
    pub matching: &'a Matching,
    /// An object or array that goes to a bytearray becomes a map or a bag, and not its text.
    pub boxes_nested: bool,
}

impl Converter<'_> {
    pub fn column(self, values: &[Span], ty: &Type, failures: &mut Failures) -> Result<Column> {
        match ty {
            Type::Tuple(Some(schema)) => self.tuples(values, schema, false, failures),
            Type::Tuple(None) | Type::Bag(_) | Type::Map(_) => self.lists(values, ty, false, failures),
            Type::Bytearray if self.boxes_nested => self.boxed(values, failures),
            simple => self.simple(values, simple, failures),
        }
    }

    fn is_guessed(self) -> bool {
        matches!(self.matching, Matching::Name(_))
    }

    fn simple(self, values: &[Span], ty: &Type, failures: &mut Failures) -> Result<Column> {
        let bytes = self.parser.text.bytes();
        let mut has_escapes = false;
        let bare = values.iter().map(|value| {
            let quoted = u32::from(bytes[value.start as usize] == b'"');
            has_escapes |= quoted == 1 && self.stops.has_escapes(*value);
            let bare = Span { start: value.start + quoted, end: value.end - quoted };
            std::hint::select_unpredictable(is_null(bytes, *value), Span::NULL, bare)
        });
        let bare: Vec<Span> = bare.collect();
        if self.is_guessed() && *ty == Type::Long {
            // Pig would cut off the decimals.
            let is_odd = |span: &&Span| !span.is_empty() && i64::read(bytes, **span, true).is_none();
            let has_decimals =
                |span: &&Span| parse_double(&bytes[span.range()]).is_some_and(|number| number.fract() != 0.0);
            if let Some(span) = bare.iter().filter(is_odd).find(has_decimals) {
                return Err(Malformed::unforeseen(span.start as usize, &bytes[span.range()]).into());
            }
        }
        if !has_escapes {
            return self.parser.column(&bare, ty, failures);
        }
        let mut copy = BlockBuilder::with_capacity(values.len());
        for (value, bare) in values.iter().zip(bare) {
            match bare {
                Span::NULL => {
                    copy.push_null();
                    continue;
                }
                _ if bare == *value => copy.bytes.extend_from_slice(&bytes[bare.range()]),
                _ => unescape(&bytes[bare.range()], &mut copy.bytes),
            }
            copy.end_value();
        }
        let (text, spans) = copy.finish();
        Parser::new(&text, self.parser.context).column(&spans, ty, failures)
    }

    /// In a bag, a value that is no object is the first member of its tuple.
    fn tuples(self, values: &[Span], schema: &Schema, in_bag: bool, failures: &mut Failures) -> Result<Column> {
        let (bytes, width) = (self.parser.text.bytes(), schema.len().max(1));
        let mut objects = Objects::new(bytes, self.stops, self.matching, schema);
        // A guessed schema leaves the items of an array unnamed unless they are all objects.
        let holds_items = self.is_guessed() && matches!(&schema[..], [only] if only.name.is_none());
        let mut members = vec![Span::NULL; width * values.len()];
        let mut valid = Vec::with_capacity(values.len());
        for (row, (value, slots)) in values.iter().zip(members.chunks_mut(width)).enumerate() {
            let is_object = bytes[value.start as usize] == b'{' && !holds_items;
            let is_read = is_object && objects.read(*value, slots);
            if in_bag && !is_object {
                slots[0] = *value;
            } else if is_read && objects.loses_key() {
                return Err(Malformed::unforeseen(value.start as usize, &bytes[value.range()]).into());
            } else if !is_read && !is_null(bytes, *value) {
                failures.record(row);
            }
            valid.push(is_read || in_bag);
        }
        let columns = schema.iter().enumerate().map(|(index, field)| {
            let values: Vec<Span> = members.iter().copied().skip(index).step_by(width).collect();
            self.column(&values, &field.ty, failures)
        });
        nullable_tuples(columns.collect::<Result<_>>()?, values.len(), nulls(valid))
    }

    fn lists(self, values: &[Span], ty: &Type, in_bag: bool, failures: &mut Failures) -> Result<Column> {
        let bytes = self.parser.text.bytes();
        let (mut parts, mut lengths, mut valid) = (Vec::new(), Vec::new(), Vec::new());
        for (row, value) in values.iter().enumerate() {
            let (first, opening) = (parts.len(), bytes[value.start as usize]);
            let fits =
                matches!((ty, opening), (Type::Map(_) | Type::Tuple(_), b'{') | (Type::Bag(_) | Type::Tuple(_), b'['));
            let is_read = fits && self.stops.scanner(bytes, *value).parts(&mut parts).is_some();
            match ty {
                _ if !is_read => {
                    parts.truncate(first);
                    parts.extend(in_bag.then_some(*value));
                }
                Type::Map(_) => drop_repeated_keys(bytes, &mut parts, first),
                _ if opening == b'{' => {
                    let values: Vec<Span> = parts.drain(first..).skip(1).step_by(2).collect();
                    parts.extend(values);
                }
                _ => {}
            }
            if !(is_read || in_bag || is_null(bytes, *value)) {
                failures.record(row);
            }
            valid.push(is_read || in_bag);
            lengths.push((parts.len() - first) / if matches!(ty, Type::Map(_)) { 2 } else { 1 });
        }
        let offsets = offsets_from_lengths(lengths)?;
        let mut inner = Failures::default();
        let items = self.items(&parts, ty, &mut inner);
        let items = trace_to_lists(items, inner, &offsets, failures)?;
        lists(offsets, items, nulls(valid))
    }

    fn items(self, parts: &[Span], list: &Type, failures: &mut Failures) -> Result<Column> {
        match list {
            Type::Map(ty) => {
                let (keys, values): (Vec<Span>, Vec<Span>) = parts.as_chunks().0.iter().map(|[k, v]| (*k, *v)).unzip();
                tuples(
                    vec![self.simple(&keys, &Type::Chararray, failures)?, self.column(&values, ty, failures)?],
                    keys.len(),
                )
            }
            Type::Bag(tuple) => match &tuple.ty {
                Type::Tuple(Some(schema)) => self.tuples(parts, schema, true, failures),
                open => self.lists(parts, open, true, failures),
            },
            _ => self.column(parts, &Type::Bytearray, failures),
        }
    }

    fn boxed(self, values: &[Span], failures: &mut Failures) -> Result<Column> {
        let (bytes, plain) = (self.parser.text.bytes(), self.simple(values, &Type::Bytearray, failures)?);
        let is_nested = |value: &Span| matches!(bytes[value.start as usize], b'{' | b'[');
        if !values.iter().any(is_nested) {
            return Ok(plain);
        }
        let (mut cells, mut cell) = (BinaryViewBuilder::with_capacity(values.len()), Vec::new());
        for (row, (value, text)) in values.iter().zip(plain.as_binary_view()).enumerate() {
            match is_nested(value).then(|| serde_json::from_slice(&bytes[value.range()])) {
                None => cells.append_option(text),
                Some(Ok(json)) => {
                    cell.clear();
                    boxed::encode(&nested_value(json), &mut cell);
                    cells.append_value(&cell);
                }
                Some(Err(_)) => {
                    failures.record(row);
                    cells.append_null();
                }
            }
        }
        Ok(Arc::new(cells.finish()))
    }
}

fn nested_value(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::String(text) => Value::Chararray(text),
        Json::Array(items) => {
            Value::Bag(items.into_iter().map(|item| Value::Tuple(vec![nested_value(item)])).collect())
        }
        Json::Object(entries) => Value::Map(entries.into_iter().map(|(key, item)| (key, nested_value(item))).collect()),
        simple => Value::Chararray(simple.to_string()),
    }
}

#[inline(always)]
fn is_null(bytes: &[u8], value: Span) -> bool {
    (value == Span::NULL) | (value.len() == 4) & (load(bytes, value.start as usize) == *b"null")
}

fn nulls(valid: Vec<bool>) -> Option<NullBuffer> {
    Some(NullBuffer::from(valid)).filter(|nulls| nulls.null_count() > 0)
}
