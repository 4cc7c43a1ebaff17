//! Pig's types, schemas and single values.

pub mod boxed;
pub mod datetime;
mod schema;
mod value;

pub use datetime::{DateTime, Zone};
pub use schema::{Field, Schema, Type};
pub use value::Value;

/// A function, loader or storer as a script names it: `PigStorage(',')`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FunctionSpec {
    pub name: String,
    pub arguments: Vec<String>,
}
