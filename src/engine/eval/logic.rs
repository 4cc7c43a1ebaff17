//! AND, OR and `?:`. An operand that can fail or warn runs only on the rows that reach it.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};

use super::Scope;
use crate::column::{Operand, concat, set_indices, take};
use crate::plan::build::conjuncts;
use crate::plan::{Expr, ExprKind};

/// The rows in which a condition is true, and those in which it is false. In the rest it is null.
struct Verdicts {
    yes: BooleanBuffer,
    no: BooleanBuffer,
}

impl Scope<'_> {
    /// The rows in which the condition is true.
    pub fn test(&self, condition: &Expr) -> Result<BooleanBuffer> {
        let all = BooleanBuffer::new_set(self.rows);
        conjuncts(condition).iter().try_fold(all, |passed, part| Ok(&passed & &self.verdicts(part, &passed)?.yes))
    }

    /// AND is decided by the first false operand, and OR by the first true one.
    pub(super) fn connective(&self, parts: &[Expr], decided_by: bool) -> Result<Operand> {
        let mut decided = BooleanBuffer::new_unset(self.rows);
        let mut all_opposite = BooleanBuffer::new_set(self.rows);
        for part in parts {
            let Verdicts { yes, no } = self.verdicts(part, &!&decided)?;
            let (deciding, opposite) = if decided_by { (yes, no) } else { (no, yes) };
            decided = &decided | &deciding;
            all_opposite = &all_opposite & &opposite;
        }
        let valid = NullBuffer::new(&decided | &all_opposite);
        Ok(Operand::varying(Arc::new(BooleanArray::new(if decided_by { decided } else { all_opposite }, Some(valid)))))
    }

    pub(super) fn choose(&self, condition: &Expr, branches: [&Expr; 2]) -> Result<Operand> {
        let Verdicts { yes, no } = self.verdicts(condition, &BooleanBuffer::new_set(self.rows))?;
        let (mut results, mut places, mut first) = (Vec::new(), vec![0; self.rows], 0);
        for (branch, chosen) in branches.into_iter().zip([&yes, &no]) {
            if chosen.count_set_bits() == self.rows {
                return self.operand(branch);
            }
            let rows = set_indices(chosen);
            let result = self.subset(&rows).operand(branch)?;
            for (place, row) in rows.values().iter().enumerate() {
                places[*row as usize] = first + result.place(place) as u32;
            }
            first += result.column.len() as u32;
            results.push(result.column);
        }
        let valid = Some(NullBuffer::new(&yes | &no)).filter(|valid| valid.null_count() > 0);
        Ok(Operand::varying(take(&concat(&results)?, &UInt32Array::new(places.into(), valid))?))
    }

    /// Right for the rows that `matter`, and anything for the others.
    fn verdicts(&self, condition: &Expr, matter: &BooleanBuffer) -> Result<Verdicts> {
        if is_harmless(condition) || matter.count_set_bits() == self.rows {
            return Ok(self.split(&self.operand(condition)?));
        }
        let rows = set_indices(matter);
        let subset = self.subset(&rows);
        let Verdicts { yes, no } = subset.split(&subset.operand(condition)?);
        let scatter = |verdicts: BooleanBuffer| {
            let mut all = BooleanBufferBuilder::new(self.rows);
            all.append_n(self.rows, false);
            verdicts.set_indices().for_each(|place| all.set_bit(rows.value(place) as usize, true));
            all.finish()
        };
        Ok(Verdicts { yes: scatter(yes), no: scatter(no) })
    }

    fn split(&self, operand: &Operand) -> Verdicts {
        let flags = operand.column.as_boolean();
        let [yes, no] = [flags.values().clone(), !flags.values()].map(|bits| {
            let bits = flags.nulls().map_or_else(|| bits.clone(), |valid| &bits & valid.inner());
            match operand.constant {
                true if bits.value(0) => BooleanBuffer::new_set(self.rows),
                true => BooleanBuffer::new_unset(self.rows),
                false => bits,
            }
        });
        Verdicts { yes, no }
    }
}

/// It neither fails nor warns, and costs less to work out for every row than to pick out some.
fn is_harmless(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(_) => true,
        ExprKind::Cast(inner) => inner.ty.is_number() && expr.ty.is_number() && is_harmless(inner),
        ExprKind::Compare(_, left, right) => is_harmless(left) && is_harmless(right),
        ExprKind::Not(inner) | ExprKind::IsNull(inner) => is_harmless(inner),
        _ => expr.is_path(),
    }
}
