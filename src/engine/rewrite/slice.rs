//! Seeing through nested operators: what a bag holds, said as expressions over the rows that were grouped.

use crate::plan::build::{self, all_of, substitute};
use crate::plan::{Expr, ExprKind, Item, Nested, Node, Operator, SortKey};

/// A bag that has `row` for each grouped row that meets `condition`, sorted by `order`.
#[derive(Clone)]
pub struct Slice {
    /// Which input of the GROUP.
    pub input: usize,
    pub condition: Option<Expr>,
    pub row: Expr,
    pub order: Vec<SortKey>,
    /// The bag came through this nested DISTINCT, of this slice. The expressions above then read its rows.
    pub distinct: Option<(Expr, Box<Slice>)>,
}

impl Slice {
    /// `bag` is an expression over the rows of a GROUP.
    pub fn of(bag: &Expr) -> Option<Self> {
        let whole = |input| {
            let row = ExprKind::Row.typed(bag.ty.element(), &bag.span);
            Self { input, condition: None, row, order: Vec::new(), distinct: None }
        };
        let (inner, nested) = match &bag.kind {
            ExprKind::Member(row, field) if matches!(row.kind, ExprKind::Row) => {
                return field.checked_sub(1).map(whole);
            }
            ExprKind::Nested(inner, nested) => (Self::of(inner)?, nested),
            _ => return None,
        };
        match nested {
            Nested::Project(items) | Nested::Foreach(items) if !items.iter().any(Item::makes_rows) => {
                let row = inner.lift(&ExprKind::Tuple(items.clone()).typed(bag.ty.element(), &bag.span))?;
                Some(Self { row, ..inner })
            }
            Nested::Filter(condition) => {
                let condition = all_of(inner.condition.iter().cloned().chain([inner.lift(condition)?]).collect());
                Some(Self { condition, ..inner })
            }
            Nested::Order(keys) => {
                let lifted = keys.iter().map(|key| Some(SortKey { expr: inner.lift(&key.expr)?, ..key.clone() }));
                // An earlier order still decides ties.
                let order = lifted.chain(inner.order.iter().cloned().map(Some)).collect::<Option<_>>()?;
                Some(Self { order, ..inner })
            }
            Nested::Distinct if inner.distinct.is_none() => {
                Some(Self { distinct: Some((bag.clone(), Box::new(inner.clone()))), ..whole(inner.input) })
            }
            _ => None,
        }
    }

    /// Whether `order` says all there is to say. A DISTINCT keeps the order of the rows before it.
    pub fn has_known_order(&self) -> bool {
        self.distinct.as_ref().is_none_or(|(_, before)| before.order.is_empty())
    }

    /// An expression over the bag's rows, as one over the rows that they were made of.
    fn lift(&self, expr: &Expr) -> Option<Expr> {
        let stands_alone = !expr.is_volatile() && !expr.contains(|kind| matches!(kind, ExprKind::Outer(_)));
        stands_alone.then(|| substitute(expr, &self.row))
    }

    /// The value for rows that are in the bag, and null for the others.
    pub fn or_null(&self, value: Expr) -> Expr {
        match &self.condition {
            Some(condition) => build::choose(condition, value.clone(), build::null_like(&value)),
            None => value,
        }
    }
}

/// The row that a FOREACH makes of each input row, if it makes exactly one and that has a schema.
pub fn projection(node: &Node) -> Option<Expr> {
    match &node.operator {
        Operator::Foreach(items) if node.schema.is_some() && !items.iter().any(|item| item.flatten) => {
            Some(ExprKind::Tuple(items.clone()).typed(node.row_type(), &node.span))
        }
        _ => None,
    }
}
