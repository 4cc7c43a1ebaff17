//! From typed columns to Pig's text.

use super::{Column, Rows};
use crate::types::Type;

/// Appends one value as DUMP, STORE and `(chararray)` print it. Null prints as nothing.
pub fn print_value(column: &Column, ty: &Type, row: usize, out: &mut Vec<u8>) {
    todo!("{column:?} {ty} {row} {out:?}")
}

/// Appends a line such as `(1,a)` for each row: DUMP's text.
pub fn print_dump(rows: &Rows, ty: &Type, out: &mut Vec<u8>) {
    todo!("{rows:?} {ty} {out:?}")
}

/// Appends a double as Java prints it.
pub fn print_double(number: f64, out: &mut Vec<u8>) {
    todo!("{number} {out:?}")
}

pub fn print_float(number: f32, out: &mut Vec<u8>) {
    todo!("{number} {out:?}")
}
