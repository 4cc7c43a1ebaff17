//! GENERATE: putting values side by side as rows, and multiplying out flattened bags.

use anyhow::Result;
use arrow_array::{Array, UInt32Array};
use arrow_buffer::NullBuffer;

use super::Scope;
use crate::column::cast::{Failures, cast};
use crate::column::{self, BATCH_ROWS, Column, Emit, Lists, Rows, concat, offsets_from_lengths, take};
use crate::engine::job::Job;
use crate::plan::Item;
use crate::types::Type;

/// A part of a row: one value, or all members of a tuple.
pub struct Piece {
    pub column: Column,
    pub ty: Type,
    pub spread: bool,
}

/// Tuples of type `ty` that hold the pieces side by side.
pub fn join_pieces(job: &Job, pieces: &[Piece], rows: usize, ty: &Type) -> Result<Rows> {
    let mut parts = Vec::new();
    for piece in pieces {
        match piece.ty.schema().filter(|_| piece.spread) {
            Some(schema) => {
                for (index, field) in schema.iter().enumerate() {
                    parts.push(Piece {
                        column: column::member(&piece.column, index)?,
                        ty: field.ty.clone(),
                        spread: false,
                    });
                }
            }
            None => parts.push(Piece { column: piece.column.clone(), ty: piece.ty.clone(), spread: piece.spread }),
        }
    }
    match ty.schema() {
        Some(_) => column::tuples(parts.into_iter().map(|part| part.column).collect(), rows),
        None => open_tuples(job, &parts, rows),
    }
}

/// Only open tuples are still spread here. A null one gives a single null, as in Pig.
fn open_tuples(job: &Job, parts: &[Piece], rows: usize) -> Result<Rows> {
    if let [only] = parts
        && only.spread
        && only.column.null_count() == 0
    {
        return Ok(only.column.clone());
    }
    let mut cells = vec![column::nulls(&Type::Bytearray, 1)];
    let (mut sources, mut first) = (Vec::new(), 1);
    for part in parts {
        let open = part.spread.then(|| Lists::of(&part.column));
        let values = match &open {
            Some(open) => open.items.clone(),
            None => cast(&part.column, &part.ty, &Type::Bytearray, &job.context, &mut Failures::default())?,
        };
        sources.push((first, open));
        first += values.len() as u32;
        cells.push(values);
    }
    let (mut places, mut lengths) = (Vec::with_capacity(first as usize), Vec::with_capacity(rows));
    for row in 0..rows {
        let before = places.len();
        for (first, open) in &sources {
            match open {
                Some(open) if is_null(&open.nulls, row) => places.push(0),
                Some(open) => places.extend(first + open.offsets[row] as u32..first + open.offsets[row + 1] as u32),
                None => places.push(first + row as u32),
            }
        }
        lengths.push(places.len() - before);
    }
    column::lists(offsets_from_lengths(lengths)?, take(&concat(&cells)?, &places.into())?, None)
}

fn is_null(nulls: &Option<NullBuffer>, row: usize) -> bool {
    nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
}

/// An item's values, or the bags that it flattens into rows.
pub(super) enum Factor {
    Single(Piece),
    Rows(Lists, Type),
}

impl Scope<'_> {
    pub(super) fn tuple(&self, items: &[Item], ty: &Type) -> Result<Column> {
        let pieces = items.iter().map(|item| self.piece(item)).collect::<Result<Vec<_>>>()?;
        join_pieces(self.job, &pieces, self.rows, ty)
    }

    /// The rows of a FOREACH, in batches of bounded size. Items that are not `wanted` come out unused.
    pub fn generate(&self, items: &[Item], wanted: &[bool], ty: &Type, emit: Emit<'_>) -> Result<()> {
        let factor = |(item, wanted): (&Item, &bool)| match wanted {
            true => self.factor(item),
            false => {
                Ok(Factor::Single(Piece { column: column::unused(self.rows), ty: Type::Bytearray, spread: false }))
            }
        };
        let factors = items.iter().zip(wanted).map(factor).collect::<Result<Vec<_>>>()?;
        self.multiply(&factors, ty, 2 * BATCH_ROWS, &mut |rows, _| emit(rows))
    }

    fn piece(&self, item: &Item) -> Result<Piece> {
        let spread = item.flatten && matches!(item.expr.ty, Type::Tuple(_));
        Ok(Piece { column: self.column(&item.expr)?, ty: item.expr.ty.clone(), spread })
    }

    pub(super) fn factor(&self, item: &Item) -> Result<Factor> {
        let piece = self.piece(item)?;
        Ok(if item.makes_rows() {
            Factor::Rows(Lists::of(&piece.column), piece.ty.element())
        } else {
            Factor::Single(piece)
        })
    }

    /// Emits every combination, up to `most` at a time, with the row that each came from.
    /// An empty bag drops its row, and a null one counts as one row of nulls.
    pub(super) fn multiply(
        &self,
        factors: &[Factor],
        ty: &Type,
        most: usize,
        emit: &mut dyn FnMut(Rows, Option<&UInt32Array>) -> Result<()>,
    ) -> Result<()> {
        let bags: Vec<&Lists> = factors
            .iter()
            .filter_map(|factor| if let Factor::Rows(bags, _) = factor { Some(bags) } else { None })
            .collect();
        let assemble = |owners: Option<&UInt32Array>, picks: &[Pick]| {
            let mut picks = picks.iter();
            let piece = |factor: &Factor| match factor {
                Factor::Single(piece) => {
                    let column =
                        owners.map_or_else(|| Ok(piece.column.clone()), |owners| take(&piece.column, owners))?;
                    Ok(Piece { column, ty: piece.ty.clone(), spread: piece.spread })
                }
                Factor::Rows(bags, ty) => {
                    let column = picks.next().map_or_else(|| Ok(bags.items.clone()), |pick| pick.from(&bags.items))?;
                    Ok(Piece { column, ty: ty.clone(), spread: true })
                }
            };
            let pieces = factors.iter().map(piece).collect::<Result<Vec<_>>>()?;
            join_pieces(self.job, &pieces, owners.map_or(self.rows, Array::len), ty)
        };
        if bags.is_empty() {
            return emit(assemble(None, &[])?, None);
        }
        let mut product = Product { bags: &bags, rows: self.rows, row: 0, done: 0 };
        loop {
            self.job.context.check_cancelled()?;
            let (owners, picks) = product.next(most);
            emit(assemble(Some(&owners), &picks)?, Some(&owners))?;
            if product.row == self.rows {
                return Ok(());
            }
        }
    }
}

/// Some items of a column of bags.
enum Pick {
    Range(std::ops::Range<usize>),
    Places(UInt32Array),
}

impl Pick {
    fn from(&self, items: &Column) -> Result<Column> {
        match self {
            Self::Range(range) => Ok(items.slice(range.start, range.len())),
            Self::Places(places) => take(items, places),
        }
    }
}

/// Walks the combinations of each row's bags. The last bag changes fastest.
struct Product<'a> {
    bags: &'a [&'a Lists],
    rows: usize,
    row: usize,
    /// The combinations of this row that have been given already.
    done: usize,
}

impl Product<'_> {
    fn next(&mut self, most: usize) -> (UInt32Array, Vec<Pick>) {
        const NULL: u32 = u32::MAX;
        // The items of a lone bag without nulls follow one another, and need not be picked.
        let lone = match self.bags {
            [bags] if bags.nulls.as_ref().is_none_or(|nulls| nulls.null_count() == 0) => Some(bags),
            _ => None,
        };
        let start = lone.map_or(0, |bags| bags.offsets[self.row] as usize + self.done);
        let (mut owners, mut places) = (Vec::new(), vec![Vec::new(); self.bags.len()]);
        while self.row < self.rows && owners.len() < most {
            let row = self.row;
            let size = |bags: &Lists| {
                if is_null(&bags.nulls, row) { 1 } else { (bags.offsets[row + 1] - bags.offsets[row]) as usize }
            };
            let total = self.bags.iter().fold(1usize, |total, bags| total.saturating_mul(size(bags)));
            let count = (total - self.done).min(most - owners.len());
            owners.resize(owners.len() + count, row as u32);
            let mut stride = total;
            for (bags, places) in self.bags.iter().zip(&mut places).filter(|_| lone.is_none() && count > 0) {
                let (size, first) = (size(bags), bags.offsets[row] as u32);
                stride /= size;
                let combinations = self.done..self.done + count;
                match (is_null(&bags.nulls, row), stride) {
                    (true, _) => places.resize(owners.len(), NULL),
                    (_, 1) if size == total => places.extend(combinations.map(|number| first + number as u32)),
                    _ => places.extend(combinations.map(|number| first + (number / stride % size) as u32)),
                }
            }
            self.done += count;
            if self.done == total {
                (self.row, self.done) = (row + 1, 0);
            }
        }
        let pick = |places: Vec<u32>| match lone {
            Some(_) => Pick::Range(start..start + owners.len()),
            None => Pick::Places(column::indices_with_nulls(places, NULL)),
        };
        let picks = places.into_iter().map(pick).collect();
        (owners.into(), picks)
    }
}
