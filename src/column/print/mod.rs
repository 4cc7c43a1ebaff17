//! From typed columns to Pig's text.

mod lines;
mod number;

use std::ops::Range;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{ByteViewType, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BinaryViewArray, GenericByteViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::cast::Failures;
use super::parse::{BlockBuilder, Parser};
use super::{Column, Rows, is_unused};
use crate::runtime::Context;
use crate::types::{DateTime, Type, Value, boxed};
pub use lines::print_lines;
pub use number::*;

/// Appends one value as DUMP, STORE and `(chararray)` print it. Null prints as nothing.
pub fn print_value(column: &Column, ty: &Type, row: usize, out: &mut Vec<u8>) {
    Printer::new(column, ty).print(row, out);
}

/// Appends a line such as `(1,a)` for each row: DUMP's text.
pub fn print_dump(rows: &Rows, ty: &Type, out: &mut Vec<u8>) {
    let printer = Printer::new(rows, ty);
    for row in 0..rows.len() {
        printer.print(row, out);
        out.push(b'\n');
    }
}

/// The text of each value, as a chararray column. Null stays null.
pub fn print_column(column: &Column, ty: &Type, context: &Context) -> Result<Column> {
    let printer = Printer::new(column, ty);
    let mut texts = BlockBuilder::with_capacity(column.len());
    for row in 0..column.len() {
        if printer.is_null(row) {
            texts.push_null();
        } else {
            printer.print(row, &mut texts.bytes);
            texts.end_value();
        }
    }
    let (text, spans) = texts.finish();
    Parser::new(&text, context).column(&spans, &Type::Chararray, &mut Failures::default())
}

/// Appends the text of a value that is in no column.
pub fn print_single(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => {}
        Value::Boolean(flag) => print_boolean(*flag, out),
        Value::Int(number) => print_long((*number).into(), out),
        Value::Long(number) => print_long(*number, out),
        Value::Float(number) => print_float(*number, out),
        Value::Double(number) => print_double(*number, out),
        Value::BigInteger(number) => out.extend_from_slice(number.to_string().as_bytes()),
        Value::BigDecimal(number) => print_big_decimal(number, out),
        Value::DateTime(time) => time.print_iso(out),
        Value::Chararray(text) => out.extend_from_slice(text.as_bytes()),
        Value::Bytearray(bytes) => out.extend_from_slice(bytes),
        Value::Tuple(items) => print_list(*b"()", items, out, print_single),
        Value::Bag(items) => print_list(*b"{}", items, out, print_single),
        Value::Map(entries) => print_list(*b"[]", entries, out, |(key, value), out| {
            out.extend_from_slice(key.as_bytes());
            out.push(b'#');
            print_single(value, out);
        }),
    }
}

/// Appends the items between brackets, with commas between them.
#[inline]
pub fn print_list<T>(
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    mut print: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(open);
    let start = out.len();
    for item in items {
        print(item, out);
        out.push(b',');
    }
    out.truncate(start.max(out.len() - 1));
    out.push(close);
}

/// A column made ready for printing many of its values.
pub struct Printer<'a> {
    nulls: Option<&'a NullBuffer>,
    pub cells: Cells<'a>,
}

pub enum Cells<'a> {
    Unused,
    Boolean(&'a BooleanBuffer),
    Int(&'a [i32]),
    Long(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    DateTime(&'a [i64]),
    Text(Views<'a>),
    /// Bytearrays and big numbers.
    Boxed(&'a BinaryViewArray, Views<'a>),
    Tuple(Vec<Printer<'a>>),
    OpenTuple(Items<'a>),
    Bag(Items<'a>),
    /// The items are (key, value) tuples.
    Map(Items<'a>),
}

pub struct Items<'a> {
    offsets: &'a [i32],
    pub printer: Box<Printer<'a>>,
}

impl Items<'_> {
    /// Where the items of one list lie.
    #[inline]
    pub fn of(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }
}

impl<'a> Printer<'a> {
    pub fn new(column: &'a Column, ty: &Type) -> Self {
        let items = |ty: &Type| {
            let list = column.as_list::<i32>();
            Items { offsets: list.value_offsets(), printer: Box::new(Self::new(list.values(), ty)) }
        };
        let cells = match ty {
            _ if is_unused(column) => Cells::Unused,
            Type::Boolean => Cells::Boolean(column.as_boolean().values()),
            Type::Int => Cells::Int(column.as_primitive::<Int32Type>().values()),
            Type::Long => Cells::Long(column.as_primitive::<Int64Type>().values()),
            Type::Float => Cells::Float(column.as_primitive::<Float32Type>().values()),
            Type::Double => Cells::Double(column.as_primitive::<Float64Type>().values()),
            Type::DateTime => Cells::DateTime(column.as_primitive::<Int64Type>().values()),
            Type::Chararray => Cells::Text(Views::of(column.as_string_view())),
            Type::Bytearray | Type::BigInteger | Type::BigDecimal => {
                Cells::Boxed(column.as_binary_view(), Views::of(column.as_binary_view()))
            }
            Type::Tuple(_) => match column.as_struct_opt() {
                Some(closed) => {
                    let members = closed.columns().iter().enumerate();
                    Cells::Tuple(members.map(|(index, member)| Self::new(member, ty.member(index))).collect())
                }
                None => Cells::OpenTuple(items(&Type::Bytearray)),
            },
            Type::Bag(tuple) => Cells::Bag(items(&tuple.ty)),
            Type::Map(_) => Cells::Map(items(&ty.element())),
        };
        Self { nulls: column.nulls().filter(|nulls| nulls.null_count() > 0), cells }
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row)) || matches!(self.cells, Cells::Unused)
    }

    /// The members of a tuple with a schema. Any other column has none.
    pub fn members(&self) -> &[Self] {
        if let Cells::Tuple(members) = &self.cells { members } else { &[] }
    }

    /// Appends one value. Null prints as nothing.
    #[inline(always)]
    pub fn print(&self, row: usize, out: &mut Vec<u8>) {
        match &self.cells {
            _ if self.nulls.is_some_and(|nulls| nulls.is_null(row)) => {}
            Cells::Int(numbers) => print_long(numbers[row].into(), out),
            Cells::Long(numbers) => print_long(numbers[row], out),
            Cells::Double(numbers) => print_double(numbers[row], out),
            Cells::Text(views) => views.append(row, out),
            // A view's fifth byte is its value's first.
            Cells::Boxed(_, views) if (views.views[row] >> 32) as u8 != boxed::MARK => views.append(row, out),
            _ => self.print_rarer(row, out),
        }
    }

    fn print_rarer(&self, row: usize, out: &mut Vec<u8>) {
        match &self.cells {
            Cells::Boolean(flags) => print_boolean(flags.value(row), out),
            Cells::Float(numbers) => print_float(numbers[row], out),
            Cells::DateTime(times) => DateTime::from_packed(times[row]).print_iso(out),
            Cells::Boxed(cells, _) => match boxed::text_of(cells.value(row)) {
                Some(text) => out.extend_from_slice(text),
                None => print_single(&boxed::decode(cells.value(row)), out),
            },
            Cells::Tuple(members) => print_list(*b"()", members, out, |member, out| member.print(row, out)),
            Cells::OpenTuple(items) | Cells::Bag(items) => {
                let brackets = if matches!(self.cells, Cells::Bag(_)) { b"{}" } else { b"()" };
                print_list(*brackets, items.of(row), out, |item, out| items.printer.print(item, out));
            }
            Cells::Map(entries) => print_list(*b"[]", entries.of(row), out, |entry, out| {
                for (index, half) in entries.printer.members().iter().enumerate() {
                    append_short(*b"#", index, out);
                    half.print(entry, out);
                }
            }),
            Cells::Unused | Cells::Int(_) | Cells::Long(_) | Cells::Double(_) | Cells::Text(..) => {}
        }
    }
}

fn print_boolean(flag: bool, out: &mut Vec<u8>) {
    append_short(if flag { *b"true " } else { *b"false" }, 5 - usize::from(flag), out);
}

/// The values of a text or bytes column.
pub struct Views<'a> {
    views: &'a [u128],
    /// The views themselves, which hold the short values, and then the column's buffers.
    homes: Vec<&'a [u8]>,
}

impl<'a> Views<'a> {
    pub fn of<T: ByteViewType>(array: &'a GenericByteViewArray<T>) -> Self {
        let buffers = std::iter::once(array.views().inner()).chain(array.data_buffers().iter());
        Self { views: array.views(), homes: buffers.map(Buffer::as_slice).collect() }
    }

    #[inline(always)]
    pub fn length(&self, row: usize) -> usize {
        self.views[row] as u32 as usize
    }

    #[inline(always)]
    pub fn append(&self, row: usize, out: &mut Vec<u8>) {
        append_start(self.from(row), self.length(row), out);
    }

    /// The value and whatever follows it, with no branch on whether it lies in its view, which is hard to predict.
    #[inline(always)]
    fn from(&self, row: usize) -> &'a [u8] {
        let view = self.views[row];
        let elsewhere = ((view >> 64) as u32 as usize + 1, (view >> 96) as usize);
        let (home, start) = std::hint::select_unpredictable(self.length(row) <= 12, (0, 16 * row + 4), elsewhere);
        &self.homes[home][start..]
    }
}

/// Appends the bytes that one view stands for. For many of a column, [`Views`] is quicker.
#[inline(always)]
pub fn append_view(view: &u128, buffers: &[Buffer], out: &mut Vec<u8>) {
    match *view as u32 as usize {
        length @ ..=12 => append_short((view >> 32).to_le_bytes(), length, out),
        length => append_start(&buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..], length, out),
    }
}

#[inline(always)]
fn append_start(bytes: &[u8], length: usize, out: &mut Vec<u8>) {
    match bytes.first_chunk::<32>() {
        Some(chunk) if length <= 32 => append_short(*chunk, length, out),
        _ => out.extend_from_slice(&bytes[..length]),
    }
}

/// Appends the first `length` bytes. Copying a fixed size and cutting it back spares a call and its branches.
#[inline(always)]
pub fn append_short<const N: usize>(bytes: [u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}
