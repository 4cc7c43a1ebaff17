//! Evaluates expressions a batch at a time.

mod generate;
mod logic;
mod nested;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;

use super::job::Job;
use super::run::current_task;
use crate::column::arithmetic::{self, Mishaps};
use crate::column::cast::{Failures, cast};
use crate::column::compare::compare;
use crate::column::key::{self, KeyPart, Keys};
use crate::column::print::print_value;
use crate::column::{self, Column, Lists, Operand, Rows, from_values, offsets_from_lengths, take};
use crate::diagnostic::Located;
use crate::plan::{Comparison, Expr, ExprKind, SortKey, identity};
use crate::types::{Type, Value};
pub use generate::{Piece, join_pieces};

/// Some rows, and the expressions that have been worked out for them.
pub struct Scope<'a> {
    job: &'a Job,
    rows: usize,
    source: Source<'a>,
    known: RefCell<HashMap<usize, Operand, foldhash::fast::FixedState>>,
}

enum Source<'a> {
    Batch(&'a Rows),
    /// The rows of some bags, which belong to the rows of another scope.
    Bags(&'a Lists, &'a Scope<'a>),
    /// The rows of another scope that chose a branch.
    Subset(&'a UInt32Array, &'a Scope<'a>),
}

impl<'a> Scope<'a> {
    pub fn new(job: &'a Job, rows: &'a Rows) -> Self {
        Self { job, rows: rows.len(), source: Source::Batch(rows), known: RefCell::default() }
    }

    fn inside(&'a self, bags: &'a Lists) -> Self {
        Self { job: self.job, rows: bags.items.len(), source: Source::Bags(bags, self), known: RefCell::default() }
    }

    fn subset(&'a self, rows: &'a UInt32Array) -> Self {
        Self { job: self.job, rows: rows.len(), source: Source::Subset(rows, self), known: RefCell::default() }
    }

    /// The expression's value in each row.
    pub fn column(&self, expr: &Expr) -> Result<Column> {
        self.operand(expr)?.expand(self.rows)
    }

    pub fn sort_keys(&self, keys: &[SortKey]) -> Result<Keys> {
        Ok(key::encode(&self.key_parts(keys)?, self.rows, None))
    }

    pub fn key_parts<'k>(&self, keys: &'k [SortKey]) -> Result<Vec<KeyPart<'k>>> {
        let part = |key: &'k SortKey| {
            Ok(KeyPart { column: self.column(&key.expr)?, ty: &key.expr.ty, descending: key.descending })
        };
        keys.iter().map(part).collect()
    }

    fn operand(&self, expr: &Expr) -> Result<Operand> {
        if let Some(known) = self.known.borrow().get(&identity(expr)) {
            return Ok(known.clone());
        }
        let operand = match self.source {
            Source::Subset(rows, whole) if belongs_to_whole(expr) || whole.knows(expr) => {
                pick(whole.operand(expr)?, rows)?
            }
            _ => self.compute(expr).at(&expr.span)?,
        };
        self.known.borrow_mut().insert(identity(expr), operand.clone());
        Ok(operand)
    }

    fn knows(&self, expr: &Expr) -> bool {
        self.known.borrow().contains_key(&identity(expr))
            || matches!(self.source, Source::Subset(_, whole) if whole.knows(expr))
    }

    fn compute(&self, expr: &Expr) -> Result<Operand> {
        Ok(match &expr.kind {
            ExprKind::Row => match self.source {
                Source::Batch(rows) => Operand::varying(rows.clone()),
                Source::Bags(bags, _) => Operand::varying(bags.items.clone()),
                Source::Subset(rows, whole) => pick(whole.operand(expr)?, rows)?,
            },
            ExprKind::Outer(inner) => match self.source {
                Source::Bags(bags, outer) => pick(outer.operand(inner)?, &bags.owners().into())?,
                _ => bail!("this expression reads a row that is not in reach"),
            },
            ExprKind::Literal(value) => Operand::constant(from_values(&expr.ty, [value])?),
            ExprKind::Scalar(relation) => Operand::constant(self.job.scalar(relation)?),
            ExprKind::Member(tuple, index) => self.operand(tuple)?.map(|tuples| column::member(tuples, *index))?,
            ExprKind::MembersFrom(tuple, first) => self.operand(tuple)?.map(|tuples| members_from(tuples, *first))?,
            ExprKind::Tuple(items) => Operand::varying(self.tuple(items, &expr.ty)?),
            ExprKind::Lookup(map, name) => self.operand(map)?.map(|maps| lookup(maps, name))?,
            ExprKind::Cast(inner) => self.cast(inner, expr)?,
            ExprKind::Negate(inner) => self.operand(inner)?.map(|numbers| arithmetic::negate(numbers, &expr.ty))?,
            ExprKind::Arithmetic(operator, left, right) => {
                self.arithmetic(*operator, [&self.operand(left)?, &self.operand(right)?], expr)?
            }
            ExprKind::Compare(comparison, left, right) => {
                let (a, b) = (self.operand(left)?, self.operand(right)?);
                Operand { column: compare(*comparison, [&a, &b], &left.ty), constant: a.constant && b.constant }
            }
            ExprKind::Matches(..) => bail!("MATCHES was not compiled"),
            ExprKind::And(parts) => self.connective(parts, false)?,
            ExprKind::Or(parts) => self.connective(parts, true)?,
            ExprKind::Not(inner) => self
                .operand(inner)?
                .map(|flags| Ok(Arc::new(BooleanArray::new(!flags.as_boolean().values(), flags.nulls().cloned()))))?,
            ExprKind::IsNull(inner) => self.operand(inner)?.map(|values| {
                let none = || BooleanBuffer::new_unset(values.len());
                Ok(Arc::new(BooleanArray::new(values.nulls().map_or_else(none, |nulls| !nulls.inner()), None)))
            })?,
            ExprKind::If { condition, then, otherwise } => self.choose(condition, [then, otherwise])?,
            ExprKind::Call(function, arguments) => {
                let operands = arguments.iter().map(|argument| self.operand(argument)).collect::<Result<Vec<_>>>()?;
                let constant = !function.volatile && operands.iter().all(|operand| operand.constant);
                if self.rows == 0 {
                    // A function that no row calls must not fail.
                    return Ok(Operand::varying(column::nulls(&expr.ty, 0)));
                }
                let rows = if constant { 1 } else { self.rows };
                let columns = operands.into_iter().map(|operand| operand.expand(rows)).collect::<Result<Vec<_>>>()?;
                Operand { column: function.kernel.call(&columns, rows, &self.job.context)?, constant }
            }
            ExprKind::Nested(bag, nested) => Operand::varying(self.nested(bag, nested, &expr.ty)?),
            ExprKind::CrossBags(left, right) => Operand::varying(self.cross_bags([left, right], &expr.ty)?),
        })
    }

    fn cast(&self, inner: &Expr, expr: &Expr) -> Result<Operand> {
        let (values, mut failures) = (self.operand(inner)?, Failures::default());
        let result = values.map(|column| cast(column, &inner.ty, &expr.ty, &self.job.context, &mut failures))?;
        if failures.count > 0 {
            let what = format!("a value is not a valid {}, so it became null", expr.ty.keyword());
            self.warn(expr, &what, failures, &[(&values, &inner.ty)]);
        }
        Ok(result)
    }

    fn arithmetic(&self, operator: arithmetic::Arithmetic, operands: [&Operand; 2], expr: &Expr) -> Result<Operand> {
        let mut mishaps = Mishaps::default();
        let column = arithmetic::apply(operator, operands, &expr.ty, &mut mishaps)?;
        let shown = operands.map(|operand| (operand, &expr.ty));
        if mishaps.overflows.count > 0 {
            self.warn(
                expr,
                &format!("the result overflowed {} and wrapped around", expr.ty),
                mishaps.overflows,
                &shown,
            );
        }
        if mishaps.divisions_by_zero.count > 0 {
            self.warn(expr, "division by zero gave null", mishaps.divisions_by_zero, &shown);
        }
        Ok(Operand { column, constant: operands.iter().all(|operand| operand.constant) })
    }

    #[cold]
    fn warn(&self, expr: &Expr, what: &str, failures: Failures, operands: &[(&Operand, &Type)]) {
        let count = if operands.iter().all(|(operand, _)| operand.constant) { self.rows } else { failures.count };
        let shown = operands.iter().map(|(operand, ty)| {
            let row = operand.place(failures.first).min(operand.column.len().saturating_sub(1));
            format!("`{}`", excerpt(&operand.column, ty, row))
        });
        if count > 0 {
            let example = shown.collect::<Vec<_>>().join(" and ");
            self.job.context.warn(&expr.span, what, count, (0, current_task()), || example);
        }
    }
}

/// A value as a message may quote it.
pub fn excerpt(column: &Column, ty: &Type, row: usize) -> String {
    const LONGEST: usize = 120;
    let mut text = Vec::new();
    print_value(column, ty, row, &mut text);
    let cut = if text.len() > LONGEST { "…" } else { "" };
    format!("{}{cut}", String::from_utf8_lossy(&text[..text.len().min(LONGEST)]))
}

/// A subset takes these from the whole. RANDOM and its kin are among them so that a nested alias for
/// one keeps its value in every branch.
fn belongs_to_whole(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Outer(_) => true,
        ExprKind::Call(function, arguments) => function.volatile && arguments.is_empty(),
        _ => expr.is_path(),
    }
}

fn pick(operand: Operand, rows: &UInt32Array) -> Result<Operand> {
    if operand.constant { Ok(operand) } else { operand.map(|column| take(column, rows)) }
}

fn members_from(tuples: &Column, first: usize) -> Result<Column> {
    let open = Lists::of(tuples);
    let kept = || open.ranges().map(|range| (range.start + first).min(range.end) as u32..range.end as u32);
    let items = take(&open.items, &kept().flatten().collect::<Vec<u32>>().into())?;
    column::lists(offsets_from_lengths(kept().map(|range| range.len()))?, items, open.nulls.clone())
}

fn lookup(maps: &Column, name: &str) -> Result<Column> {
    let maps = Lists::of(maps);
    let names = Operand::varying(column::member(&maps.items, 0)?);
    let wanted = Operand::constant(from_values(&Type::Chararray, [&Value::Chararray(name.into())])?);
    let matches = compare(Comparison::Equal, [&names, &wanted], &Type::Chararray);
    let matches = matches.as_boolean().values();
    let places: UInt32Array = maps
        .ranges()
        .map(|entries| entries.rev().find(|entry| matches.value(*entry)).map(|entry| entry as u32))
        .collect();
    take(&column::member(&maps.items, 1)?, &places)
}
