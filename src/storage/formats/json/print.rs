//! Prints rows as JSON objects.

use anyhow::{Result, ensure};

use crate::column::Rows;
use crate::column::print::{Cells, Printer, append_short, print_list};
use crate::storage::formats::{column_names, plain_items};
use crate::storage::text::holds_any;
use crate::types::{Schema, Type};

pub struct JsonPrinter {
    row_type: Type,
    row: Shape,
}

/// How the values of a type are written.
enum Shape {
    Bare,
    /// Bare, but for NaN and the infinities, which JSON lacks.
    Floating,
    Quoted,
    /// For each member, the text before it and its shape.
    Object(Vec<(Vec<u8>, Shape)>),
    /// A tuple's only member, without the tuple.
    Member(Box<Shape>),
    Array(Box<Shape>),
    Map(Box<Shape>),
}

impl JsonPrinter {
    /// Pig writes all simple values in a map as strings, and every tuple of a bag as an object.
    pub fn new(schema: &Schema, is_pigs: bool) -> Self {
        let row_type = Type::Tuple(Some(schema.clone()));
        Self { row: Shape::of(&row_type, is_pigs), row_type }
    }

    pub fn print(&self, rows: &Rows, before: &[u8], after: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (printer, start) = (Printer::new(rows, &self.row_type), out.len());
        for row in 0..rows.len() {
            before.iter().for_each(|byte| out.push(*byte));
            self.row.print_nested(&printer, row, out);
            after.iter().for_each(|byte| out.push(*byte));
        }
        let is_text = simdutf8::basic::from_utf8(&out[start..]).is_ok();
        ensure!(
            is_text,
            "a bytearray is not UTF-8, so JSON cannot hold it; name its file's encoding in `snout.encoding`"
        );
        Ok(())
    }
}

impl Shape {
    fn of(ty: &Type, is_pigs: bool) -> Self {
        let inner = |ty| Self::of(ty, is_pigs);
        match ty {
            Type::Float | Type::Double => Self::Floating,
            Type::Chararray | Type::Bytearray | Type::DateTime => Self::Quoted,
            Type::Tuple(Some(schema)) => {
                let members =
                    column_names(schema).into_iter().zip(schema.iter()).enumerate().map(|(index, (name, field))| {
                        let before = format!("{}{}:", if index == 0 { "" } else { "," }, serde_json::Value::from(name));
                        (before.into(), inner(&field.ty))
                    });
                Self::Object(members.collect())
            }
            Type::Tuple(None) => Self::Array(Box::new(Self::Quoted)),
            Type::Bag(tuple) => Self::Array(Box::new(match plain_items(ty).filter(|_| !is_pigs) {
                Some(item) => Self::Member(Box::new(inner(item))),
                None => inner(&tuple.ty),
            })),
            Type::Map(values) if is_pigs && !values.is_complex() => Self::Map(Box::new(Self::Quoted)),
            Type::Map(values) => Self::Map(Box::new(inner(values))),
            _ => Self::Bare,
        }
    }

    #[inline(always)]
    fn print(&self, printer: &Printer<'_>, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        match self {
            _ if printer.is_null(row) => return out.extend_from_slice(b"null"),
            Self::Bare | Self::Floating | Self::Quoted => {
                append_short(*b"\"", matches!(self, Self::Quoted).into(), out)
            }
            _ => return self.print_nested(printer, row, out),
        }
        printer.print(row, out);
        match self {
            Self::Quoted if holds_any(out, start + 1, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\')) => {
                escape(out, start + 1);
                out.push(b'"');
            }
            Self::Quoted => out.push(b'"'),
            Self::Floating if !out[out.len() - 1].is_ascii_digit() => {
                out.insert(start, b'"');
                out.push(b'"');
            }
            _ => {}
        }
    }

    fn print_nested(&self, printer: &Printer<'_>, row: usize, out: &mut Vec<u8>) {
        match (self, &printer.cells) {
            (Self::Object(shapes), Cells::Tuple(members)) => {
                out.push(b'{');
                for ((before, shape), member) in shapes.iter().zip(members) {
                    out.extend_from_slice(before);
                    shape.print(member, row, out);
                }
                out.push(b'}');
            }
            (Self::Member(shape), Cells::Tuple(members)) => members.iter().for_each(|only| shape.print(only, row, out)),
            (Self::Array(shape), Cells::OpenTuple(items) | Cells::Bag(items)) => {
                print_list(*b"[]", items.of(row), out, |item, out| shape.print(&items.printer, item, out));
            }
            (Self::Map(shape), Cells::Map(entries)) => print_list(*b"{}", entries.of(row), out, |entry, out| {
                if let [keys, values] = entries.printer.members() {
                    Self::Quoted.print(keys, entry, out);
                    out.push(b':');
                    shape.print(values, entry, out);
                }
            }),
            _ => out.extend_from_slice(b"null"),
        }
    }
}

/// Escapes `out[start..]`.
fn escape(out: &mut Vec<u8>, start: usize) {
    let end = out.len();
    for at in start..end {
        let byte = out[at];
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            8..=10 | 12 | 13 => out.extend([b'\\', b"btn fr"[usize::from(byte - 8)]]),
            ..b' ' => out.extend(format!("\\u{byte:04X}").bytes()),
            _ => out.push(byte),
        }
    }
    out.drain(start..end);
}
