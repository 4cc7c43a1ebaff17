//! Prints columns side by side, as lines.
//!
//! Where a field goes depends on the length of all before it, and a processor that must wait for that
//! does little else. So a few rows are first printed a column at a time into slots of one size, and
//! only the copying is done in order.

use super::number::{Characters, short_double, short_long};
use super::{Cells, Printer};
use crate::column::vectorized;
use crate::types::boxed;

/// They fit the nearest cache.
const SLOTS: usize = 512;

const SLOT: usize = 32;

/// The length of a value that is left to be printed in its place.
const LATER: u8 = u8::MAX;

/// The text, and in the last byte its length.
type Slot = [u8; SLOT];

/// Appends a line for each of the rows. There must be a column.
pub fn print_lines(columns: &[Printer<'_>], rows: &[u32], delimiter: u8, out: &mut Vec<u8>) {
    let width = columns.len();
    let at_once = (SLOTS / width).max(8).min(rows.len().max(1));
    let mut slots = vec![[0; SLOT]; at_once * width];
    for rows in rows.chunks(at_once) {
        for (position, column) in columns.iter().enumerate() {
            vectorized(
                #[inline(always)]
                || fill(column, rows, &mut slots[position..], width),
            );
        }
        for (slots, row) in slots.chunks(width).zip(rows) {
            for (slot, column) in slots.iter().zip(columns) {
                if slot[SLOT - 1] == LATER {
                    print_later(column, *row as usize, delimiter, out);
                    continue;
                }
                let end = out.len() + usize::from(slot[SLOT - 1]);
                out.extend_from_slice(slot);
                out[end] = delimiter;
                out.truncate(end + 1);
            }
            out.last_mut().into_iter().for_each(|last| *last = b'\n');
        }
    }
}

#[inline(never)]
fn print_later(column: &Printer<'_>, row: usize, delimiter: u8, out: &mut Vec<u8>) {
    column.print(row, out);
    out.push(delimiter);
}

/// Fills every `stride`th slot.
#[inline(always)]
fn fill(column: &Printer<'_>, rows: &[u32], slots: &mut [Slot], stride: usize) {
    macro_rules! each {
        (|$row:ident, $slot:ident| $fill:expr) => {
            for (index, row) in rows.iter().enumerate() {
                let ($row, $slot) = (*row as usize, &mut slots[index * stride]);
                $fill;
            }
        };
    }
    match &column.cells {
        Cells::Int(numbers) => each!(|row, slot| put(short_long(numbers[row].into()), slot)),
        Cells::Long(numbers) => each!(|row, slot| put(short_long(numbers[row]), slot)),
        Cells::Double(numbers) => each!(|row, slot| put(short_double(numbers[row]), slot)),
        Cells::Text(views) | Cells::Boxed(_, views) => each!(|row, slot| match views.from(row).first_chunk() {
            Some(text) => {
                let fits = (views.length(row) < SLOT) & (text[0] != boxed::MARK);
                *slot = *text;
                slot[SLOT - 1] = std::hint::select_unpredictable(fits, views.length(row) as u8, LATER);
            }
            None => slot[SLOT - 1] = LATER,
        }),
        _ => each!(|_row, slot| slot[SLOT - 1] = LATER),
    }
    if let Some(nulls) = column.nulls {
        each!(|row, slot| slot[SLOT - 1] *= u8::from(nulls.is_valid(row)));
    }
}

#[inline(always)]
fn put(text: Option<Characters>, slot: &mut Slot) {
    let (text, length) = text.unwrap_or((0, LATER.into()));
    slot[..16].copy_from_slice(&text.to_le_bytes());
    slot[SLOT - 1] = length as u8;
}
