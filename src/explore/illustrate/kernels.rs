//! Two functions that only ILLUSTRATE calls.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use arrow_array::{BooleanArray, Float64Array};
use foldhash::quality::FixedState;

use crate::builtins::Kernel;
use crate::check::internal_call;
use crate::column::key::keys_of;
use crate::column::table::{ABSENT, HashKeys, KeyTable};
use crate::column::{self, Column};
use crate::plan::{Expr, ExprKind, Node, Operator, build};
use crate::runtime::Context;
use crate::types::{Type, Value};

/// `key IN (values)` for many values, in which null equals null. `with_clue` adds one of them as a
/// literal, where whoever must make up a row finds it.
pub fn among(key: &Expr, values: &[Value], with_clue: bool) -> Result<Expr> {
    let mut table = KeyTable::with_capacity(values.len());
    table.insert(&HashKeys::new(&column::from_values(&key.ty, values)?, &key.ty));
    let clue = values
        .first()
        .filter(|_| with_clue)
        .map(|value| ExprKind::Literal(value.clone()).typed(key.ty.clone(), &key.span));
    Ok(internal_call(
        "among",
        Among { ty: key.ty.clone(), table },
        [key.clone()].into_iter().chain(clue).collect(),
        Type::Boolean,
    ))
}

struct Among {
    ty: Type,
    table: KeyTable,
}

impl Kernel for Among {
    fn call(&self, arguments: &[Column], _rows: usize, _context: &Context) -> Result<Column> {
        let groups = self.table.find(&HashKeys::new(&arguments[0], &self.ty));
        Ok(Arc::new(BooleanArray::from(groups.iter().map(|group| *group != ABSENT).collect::<Vec<_>>())))
    }
}

/// Makes RANDOM depend on the row alone, so that a row that SAMPLE keeps is kept every time.
/// Another `round` gives other numbers.
pub fn without_chance(node: &Node, round: &Arc<AtomicU64>) -> impl FnMut(Expr) -> Expr + use<> {
    let is_nested = |kind: &ExprKind| matches!(kind, ExprKind::Nested(..));
    let has_one_scope = !node.expressions().iter().any(|expr| expr.contains(is_nested));
    let row = node
        .inputs
        .first()
        .filter(|_| has_one_scope && matches!(node.operator, Operator::Filter(_) | Operator::Foreach(_)));
    let row = row.map(|input| build::row(input));
    let round = round.clone();
    move |expr| match (&expr.kind, &row) {
        (ExprKind::Call(function, _), Some(row)) if function.name == "RANDOM" => {
            let draw = Draw { ty: row.ty.clone(), call: expr.span.range.start, round: round.clone() };
            internal_call("RANDOM", draw, vec![row.clone()], Type::Double)
        }
        _ => expr,
    }
}

struct Draw {
    ty: Type,
    /// Tells the script's calls apart.
    call: usize,
    round: Arc<AtomicU64>,
}

impl Kernel for Draw {
    fn call(&self, arguments: &[Column], rows: usize, _context: &Context) -> Result<Column> {
        let keys = keys_of(&arguments[0], &self.ty);
        let round = self.round.load(Ordering::Relaxed);
        let share = |row| {
            (FixedState::default().hash_one((self.call, round, keys.value(row))) >> 11) as f64 / (1_u64 << 53) as f64
        };
        Ok(Arc::new(Float64Array::from_iter_values((0..rows).map(share))))
    }
}
