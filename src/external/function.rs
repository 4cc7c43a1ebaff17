//! Calling a function in a worker, a batch at a time.

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::wire::{Decoder, bag_of, printed, schema_value};
use super::worker::{Instance, Turn};
use crate::builtins::{CallSite, Function, Kernel};
use crate::column::cast::cast_value;
use crate::column::text::TextBuilder;
use crate::column::{Column, from_values, value_at};
use crate::runtime::Context;
use crate::storage::sample;
use crate::types::{Field, Schema, Type, Value};

pub struct External {
    pub instance: Instance,
    /// The arguments, after any casts.
    pub input: Schema,
    pub spread: bool,
    pub returns: Field,
    /// Results of another type are meant to be converted, so no warning is due.
    pub converts: bool,
    /// It is a Java `Accumulator`.
    pub accumulates: bool,
}

pub fn input_of(call: &CallSite<'_>) -> Schema {
    call.arguments.iter().map(|argument| argument.field.clone()).collect()
}

/// The input's schema as a function is told it. A spread row has none.
pub fn told_schema(input: &Schema, spread: bool) -> Value {
    schema_value((!spread).then_some(input))
}

/// Several fields meant a tuple before Pig 0.12, and old articles still teach that.
pub fn result_field(declared: Option<Schema>) -> Field {
    match declared.as_deref() {
        None | Some([]) => Field::unnamed(Type::Bytearray),
        Some([only]) => only.clone(),
        Some(_) => Field::unnamed(Type::Tuple(declared)),
    }
}

impl External {
    pub fn into_function(self) -> Function {
        let params = self.input.iter().map(|field| field.ty.clone()).collect();
        let (name, returns) = (self.instance.name.clone(), self.returns.clone());
        Function { name, params, returns, kernel: Arc::new(self), volatile: true, aggregate: None }
    }

    fn read_results(&self, reply: &mut Decoder<'_>, context: &Context) -> Result<Column> {
        let (rows, ty) = (reply.tuple()?, &self.returns.ty);
        let read = |reply: &mut Decoder<'_>| self.conform(reply.value()?, ty, context);
        if *ty != Type::Chararray {
            return from_values(ty, &(0..rows).map(|_| read(reply)).collect::<Result<Vec<_>>>()?);
        }
        let mut texts = TextBuilder::new(rows);
        for _ in 0..rows {
            match reply.text()? {
                Some(text) => texts.write(|out| out.extend_from_slice(text)),
                None => match read(reply)? {
                    Value::Chararray(text) => texts.push(&text),
                    _ => texts.push_null(),
                },
            }
        }
        texts.finish()
    }

    /// Pig passes on whatever a function gives. A column has one type, so we convert, and say so if that may matter.
    fn conform(&self, value: Value, ty: &Type, context: &Context) -> Result<Value> {
        Ok(match (value, ty) {
            (value @ Value::Null, _) | (value, Type::Bytearray) | (value @ Value::Tuple(_), Type::Tuple(None)) => value,
            (Value::Tuple(mut members), Type::Tuple(Some(schema))) => {
                if members.len() > schema.len() {
                    self.warn(
                        "more fields than it declares, which were dropped",
                        &Value::Tuple(members.clone()),
                        context,
                    );
                }
                members.resize(schema.len(), Value::Null);
                let conformed = members
                    .into_iter()
                    .zip(schema.iter())
                    .map(|(member, field)| self.conform(member, &field.ty, context));
                Value::Tuple(conformed.collect::<Result<_>>()?)
            }
            (Value::Bag(rows), Type::Bag(tuple)) => {
                Value::Bag(rows.into_iter().map(|row| self.conform(row, &tuple.ty, context)).collect::<Result<_>>()?)
            }
            (Value::Map(entries), Type::Map(values)) => {
                let conformed =
                    entries.into_iter().map(|(key, value)| Ok((key, self.conform(value, values, context)?)));
                Value::Map(conformed.collect::<Result<_>>()?)
            }
            // Python code uses lists and tuples alike.
            (Value::Tuple(items), Type::Bag(_)) => self.conform(bag_of(items), ty, context)?,
            (Value::Bag(items), Type::Tuple(_)) => {
                self.conform(Value::Tuple(items.into_iter().map(unwrapped).collect()), ty, context)?
            }
            (Value::Int(number), Type::Long) => Value::Long(number.into()),
            (Value::Int(number), Type::Double) => Value::Double(number.into()),
            (Value::Double(number), Type::Float) => Value::Float(number as f32),
            (value, _) if !ty.is_complex() && value.outer_type() == *ty => value,
            (value, _) => self.convert(&value, ty, context)?,
        })
    }

    fn convert(&self, value: &Value, ty: &Type, context: &Context) -> Result<Value> {
        // As text, a number that is too large becomes null, where a cast would keep its low bits.
        let is_narrowed =
            matches!(value, Value::Long(_) | Value::BigInteger(_)) && matches!(ty, Type::Int | Type::Long);
        let converted =
            cast_value(if is_narrowed { Value::Chararray(printed(value)) } else { value.clone() }, ty, context)?;
        if converted.is_null() || !(self.converts || printed(&converted) == printed(value)) {
            let outcome = if converted.is_null() { "became null" } else { "was converted" };
            self.warn(&format!("a value that is not of type {}, which {outcome}", ty.keyword()), value, context);
        }
        Ok(converted)
    }

    fn warn(&self, what: &str, value: &Value, context: &Context) {
        let example = sample(printed(value).as_bytes());
        context.warn(&self.instance.span, &format!("{} gave {what}", self.instance.name), 1, (0, 0), || example);
    }
}

fn unwrapped(item: Value) -> Value {
    match item {
        Value::Tuple(mut only) if only.len() == 1 => only.remove(0),
        other => other,
    }
}

impl Kernel for External {
    fn call(&self, arguments: &[Column], rows: usize, context: &Context) -> Result<Column> {
        self.request(self.instance.on_any(context)?, ("call", self.spread), arguments, rows, context)
    }

    fn takes_parts(&self) -> bool {
        self.accumulates && !self.spread
    }

    /// Always on one worker, whose object holds the unfinished bag's state.
    fn call_in_parts(&self, arguments: &[Column], goes_on: bool, context: &Context) -> Result<Column> {
        let rows = arguments.first().map_or(0, |bags| bags.len());
        self.request(self.instance.on(0, context)?, ("accumulate", goes_on), arguments, rows, context)
    }

    fn finish(&self, context: &Context) -> Result<()> {
        self.instance.close(context)
    }
}

impl External {
    fn request(
        &self,
        turn: Turn<'_>,
        (verb, flag): (&str, bool),
        arguments: &[Column],
        rows: usize,
        context: &Context,
    ) -> Result<Column> {
        let columns = || arguments.iter().zip(self.input.iter());
        let describe = |row| {
            let values = columns().map(|(column, field)| value_at(column, &field.ty, row));
            sample(printed(&Value::Tuple(values.collect())).as_bytes())
        };
        let mut turn: Turn<'_> = turn;
        if turn.is_new {
            turn.request("start", &[told_schema(&self.input, self.spread)])?;
        }
        turn.describe_row = Some(&describe);
        let mut reply = turn.exchange(verb, |out| {
            out.tuple(3);
            out.value(&Value::Int(rows as i32));
            out.value(&Value::Boolean(flag));
            out.tuple(arguments.len());
            columns().for_each(|(column, field)| out.column(column, &field.ty));
        })?;
        self.read_results(&mut reply, context).with_context(|| self.instance.name.clone())
    }
}
