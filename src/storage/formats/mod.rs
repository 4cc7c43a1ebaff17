//! The loaders and storers.

pub mod auto;
pub mod avro;
pub mod bin_storage;
pub mod csv;
pub mod fixed_width;
pub mod json;
pub mod multi_storage;
mod names;
pub mod orc;
pub mod parquet;
pub mod pig_storage;
mod plain_text;
pub mod regex;
mod stored_schema;
mod typed;
pub mod xml;

use anyhow::{Context as _, Result, bail, ensure};

use crate::types::{Field, Schema, Type};

/// What stands between the brackets after a format's name.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [String]);

impl<'a> Arguments<'a> {
    /// Each argument, or else its default.
    pub fn or<const N: usize>(self, defaults: [&'a str; N]) -> Result<[&'a str; N]> {
        let plural = if N == 1 { "" } else { "s" };
        ensure!(self.0.len() <= N, "it takes at most {N} argument{plural}, not {}", self.0.len());
        Ok(std::array::from_fn(|index| self.0.get(index).map_or(defaults[index], String::as_str)))
    }
}

/// The meaning of an argument that must be one of a few words, in any case.
fn choice<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim())) {
        Some((_, meaning)) => Ok(*meaning),
        None => {
            let names: Vec<String> = choices.iter().map(|(name, _)| format!("'{name}'")).collect();
            bail!("expected {} but found `{word}`", names.join(" or "))
        }
    }
}

/// The names to store. Fields without one get those that Pig makes up: `val_0`, `bag_0` and so on.
fn column_names(schema: &Schema) -> Vec<String> {
    let mut unnamed = Vec::new();
    let mut made_up = |kind| loop {
        let name = format!("{kind}_{}", unnamed.iter().filter(|earlier| **earlier == kind).count());
        unnamed.push(kind);
        if !schema.iter().any(|field| field.name.as_ref() == Some(&name)) {
            return name;
        }
    };
    let names = schema.iter().map(|field| match &field.name {
        Some(name) => name.clone(),
        None => made_up(if field.ty.is_complex() { field.ty.keyword() } else { "val" }),
    });
    names.collect()
}

/// The schema of rows that go to a format which names its fields.
fn needed_schema<'a>(target: &'a super::Target, format: &str) -> Result<&'a Schema> {
    let missing = || format!("{format} needs a schema, and these rows have none; name their fields with AS");
    target.schema.as_ref().with_context(missing)
}

/// The type of the items of a bag that was loaded from a list of plain values, and is stored as one again.
fn plain_items(bag: &Type) -> Option<&Type> {
    match &bag.schema()?[..] {
        [Field { name: None, ty }] if !matches!(ty, Type::Tuple(_)) => Some(ty),
        _ => None,
    }
}
