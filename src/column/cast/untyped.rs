//! Casts to and from bytearray, whose cells may hold a value of any type.

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryViewArray, UInt32Array};

use super::numbers::has_long_suffix;
use super::{Failures, cast, is_castable};
use crate::column::parse::parse;
use crate::column::text::{BytesBuilder, Home};
use crate::column::{Column, concat, from_values, is_unused, nulls, take, value_at};
use crate::runtime::Context;
use crate::types::{Type, Value, boxed};

pub(super) fn boxed(column: &Column, from: &Type) -> Result<Column> {
    if is_unused(column) {
        return Ok(nulls(&Type::Bytearray, column.len()));
    }
    if matches!(from, Type::Bytearray | Type::BigInteger | Type::BigDecimal) {
        return Ok(column.clone());
    }
    let (mut cells, nulls) = (BytesBuilder::new(column.len()), column.nulls());
    let text = column.as_string_view_opt();
    for row in 0..column.len() {
        match text {
            _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => cells.push_null(),
            Some(text) => cells.write(|out| boxed::encode_text(text.value(row), out)),
            None => cells.write(|out| boxed::encode(&value_at(column, from, row), out)),
        }
    }
    cells.finish()
}

/// Text is parsed. The other values are sorted by type, and each type is cast as a column of its own.
pub(super) fn unbox(cells: &BinaryViewArray, to: &Type, context: &Context, failures: &mut Failures) -> Result<Column> {
    // A view holds its value's first byte after the length.
    if !cells.views().iter().fold(false, |found, view| found | ((view >> 32) as u8 == boxed::MARK)) {
        return parse(cells, to, context, failures);
    }
    let (mut text, mut kinds) = (BytesBuilder::over(cells), Vec::<Kind>::new());
    for (row, cell) in cells.iter().enumerate() {
        // A chararray, unlike a bytearray, is no long if it ends in `L`.
        let is_plain = |cell: &&[u8]| {
            !(matches!(to, Type::Long)
                && boxed::is_boxed(cell)
                && has_long_suffix(cell)
                && boxed::decode(cell).as_str().is_some())
        };
        match cell.filter(is_plain).and_then(boxed::text_of) {
            Some(part) => text.push_part(Home::of(cells, row), part),
            None => {
                text.push_null();
                cell.into_iter().for_each(|cell| Kind::file(&mut kinds, boxed::decode(cell), row));
            }
        }
    }
    let mut parts = vec![parse(&text.finish_array()?, to, context, failures)?];
    if kinds.is_empty() {
        return concat(&parts);
    }
    let mut places: Vec<u32> = (0..cells.len() as u32).collect();
    let mut next = cells.len() as u32..;
    for Kind { ty, values, rows } in kinds {
        if !is_castable(&ty, to) {
            rows.iter().for_each(|row| failures.record(*row));
            continue;
        }
        let mut inner = Failures::default();
        parts.push(cast(&from_values(&ty, &values)?, &ty, to, context, &mut inner)?);
        failures.include(inner, |index| rows[index]);
        rows.iter().zip(&mut next).for_each(|(row, place)| places[*row] = place);
    }
    take(&concat(&parts)?, &UInt32Array::from(places))
}

/// The values of one outer type, and their rows.
struct Kind {
    ty: Type,
    values: Vec<Value>,
    rows: Vec<usize>,
}

impl Kind {
    fn file(kinds: &mut Vec<Self>, value: Value, row: usize) {
        let is_alike = |kind: &&mut Self| std::mem::discriminant(&kind.values[0]) == std::mem::discriminant(&value);
        match kinds.iter_mut().find(is_alike) {
            _ if value.is_null() => {}
            Some(kind) => {
                kind.values.push(value);
                kind.rows.push(row);
            }
            None => kinds.push(Self { ty: value.outer_type(), values: vec![value], rows: vec![row] }),
        }
    }
}
