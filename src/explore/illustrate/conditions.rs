//! Carrying a condition on an operator's output back to its input.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use crate::builtins::{self, Argument, CallSite};
use crate::plan::{Comparison, Expr, ExprKind, Item, Nested, Node, build};
use crate::types::{Field, FunctionSpec, Type, Value};

pub fn not(condition: &Expr) -> Expr {
    ExprKind::Not(condition.clone()).typed(Type::Boolean, &condition.span)
}

/// Later conditions may fail on rows that an earlier filter keeps from them.
pub fn guarded(filter: &Expr, conditions: &[Expr]) -> Option<Expr> {
    let all = build::all_of(conditions.to_vec())?;
    Some(build::choose(filter, all, build::literal(Value::Boolean(false), filter)))
}

/// The condition on other expressions, if it reads only these fields.
pub fn on_fields(condition: &Expr, fields: &Range<usize>, field: &dyn Fn(usize) -> Expr) -> Option<Expr> {
    let mut reads_others = false;
    let moved = condition.rewrite(&mut |part| match &part.kind {
        ExprKind::Member(row, index) if matches!(row.kind, ExprKind::Row) && fields.contains(index) => {
            Some(field(*index))
        }
        ExprKind::Row => {
            reads_others = true;
            None
        }
        _ => None,
    });
    (!reads_others).then_some(moved)
}

/// What a FOREACH's input must meet for its output to meet the conditions.
pub fn before_foreach(node: &Node, items: &[Item], conditions: &[Expr]) -> Result<Vec<Expr>> {
    let makes_rows = items.iter().any(|item| item.flatten && !matches!(item.expr.ty, Type::Tuple(_)));
    if !makes_rows {
        let made = ExprKind::Tuple(items.to_vec()).typed(node.row_type(), &node.span);
        return Ok(conditions.iter().map(|condition| build::substitute(condition, &made)).collect());
    }
    // The same FOREACH, nested, on a bag of the one row.
    let nested = |bag, operator| ExprKind::Nested(bag, operator).typed(Type::bag(node.schema.clone()), &node.span);
    let made = nested(call("TOBAG", build::row(&node.inputs[0]))?, Nested::Foreach(items.to_vec()));
    let chosen = build::all_of(conditions.to_vec()).map_or(made.clone(), |all| nested(made, Nested::Filter(all)));
    Ok(vec![not(&call("IsEmpty", chosen)?)])
}

/// That a bag of the row has so many tuples.
pub fn holds_at_least(row: &Expr, bag: usize, tuples: i64) -> Result<Expr> {
    Ok(build::compare(Comparison::GreaterOrEqual, &call("COUNT_STAR", build::member(row, bag))?, Value::Long(tuples)))
}

fn call(name: &str, argument: Expr) -> Result<Expr> {
    let spec = FunctionSpec { name: name.into(), arguments: Vec::new() };
    let arguments = [Argument { field: Field::unnamed(argument.ty.clone()), constant: None }];
    let function =
        builtins::bind(&CallSite { spec: &spec, arguments: &arguments, spread: false, span: &argument.span })?;
    let function = function.ok_or_else(|| anyhow::anyhow!("no function named `{name}`"))?;
    let (ty, fitted) = (function.returns.ty.clone(), build::cast(&argument, &function.params[0]));
    Ok(ExprKind::Call(Arc::new(function), vec![fitted]).typed(ty, &argument.span))
}

/// What a row must meet for a group of it alone to meet the conditions.
pub fn before_group(input: &Node, key: &Expr, conditions: &[Expr]) -> Result<Vec<Expr>> {
    let group = build::tuple(vec![key.clone(), call("TOBAG", build::row(input))?], key);
    Ok(conditions.iter().map(|condition| build::substitute(condition, &group)).collect())
}
