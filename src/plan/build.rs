//! Short ways to build plans, for rewrites and for commands that ask their own questions.

use std::sync::Arc;

use super::{Comparison, Expr, ExprKind, Item, Node, Operator, Relation, Rewritten, Summary};
use crate::types::{Field, Type, Value};

/// The row of a relation, as an operator on it sees it.
pub fn row(relation: &Node) -> Expr {
    ExprKind::Row.typed(relation.row_type(), &relation.span)
}

/// A value of a simple type. `beside` lends its place in the script.
pub fn literal(value: Value, beside: &Expr) -> Expr {
    let ty = value.outer_type();
    ExprKind::Literal(value).typed(ty, &beside.span)
}

/// A null of the same type.
pub fn null_like(expr: &Expr) -> Expr {
    ExprKind::Literal(Value::Null).typed(expr.ty.clone(), &expr.span)
}

/// A tuple's member. It sees through a tuple made on the spot, and through a cast of a tuple.
pub fn member(tuple: &Expr, index: usize) -> Expr {
    let ty = tuple.ty.member(index);
    match &tuple.kind {
        ExprKind::Tuple(items) if index < items.len() && !items[..=index].iter().any(|item| item.flatten) => {
            cast(&items[index].expr, ty)
        }
        ExprKind::Cast(inner) if has_member(&inner.ty, index) && has_member(&tuple.ty, index) => {
            let converted = cast(&member(inner, index), ty);
            converted.kind.clone().typed(ty.clone(), &tuple.span)
        }
        _ => ExprKind::Member(tuple.clone(), index).typed(ty.clone(), &tuple.span),
    }
}

fn has_member(ty: &Type, index: usize) -> bool {
    matches!(ty, Type::Tuple(schema) if schema.as_ref().is_none_or(|schema| index < schema.len()))
}

pub fn cast(expr: &Expr, ty: &Type) -> Expr {
    if expr.ty.same_shape(ty) { expr.clone() } else { ExprKind::Cast(expr.clone()).typed(ty.clone(), &expr.span) }
}

pub fn items(exprs: impl IntoIterator<Item = Expr>) -> Vec<Item> {
    exprs.into_iter().map(|expr| Item { expr, flatten: false }).collect()
}

/// The items that give a tuple's members.
pub fn spread(tuple: &Expr) -> Vec<Item> {
    match tuple.ty.schema() {
        Some(schema) => items((0..schema.len()).map(|index| member(tuple, index))),
        None => vec![Item { expr: tuple.clone(), flatten: true }],
    }
}

pub fn tuple(members: Vec<Expr>, beside: &Expr) -> Expr {
    let ty = Type::tuple_of(members.iter().map(|member| member.ty.clone()));
    ExprKind::Tuple(items(members)).typed(ty, &beside.span)
}

pub fn choose(condition: &Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = then.ty.clone();
    ExprKind::If { condition: condition.clone(), then, otherwise }.typed(ty, &condition.span)
}

pub fn is_null(expr: &Expr) -> Expr {
    ExprKind::IsNull(expr.clone()).typed(Type::Boolean, &expr.span)
}

pub fn compare(comparison: Comparison, left: &Expr, right: Value) -> Expr {
    ExprKind::Compare(comparison, left.clone(), literal(right, left)).typed(Type::Boolean, &left.span)
}

/// The conditions that must all hold for this one to hold.
pub fn conjuncts(condition: &Expr) -> Vec<Expr> {
    match &condition.kind {
        ExprKind::And(parts) => parts.iter().flat_map(conjuncts).collect(),
        _ => vec![condition.clone()],
    }
}

pub fn all_of(mut conditions: Vec<Expr>) -> Option<Expr> {
    let span = conditions.first()?.span.clone();
    if conditions.len() == 1 { conditions.pop() } else { Some(ExprKind::And(conditions).typed(Type::Boolean, &span)) }
}

/// What to put for `part` so that an expression reads `row` in place of its own row.
pub fn over_row(part: &Expr, row: &Expr) -> Option<Expr> {
    match &part.kind {
        ExprKind::Row => Some(row.clone()),
        ExprKind::Member(tuple, index) => Some(member(&over_row(tuple, row)?, *index)),
        _ => None,
    }
}

/// The expression, reading `row` in place of its own row.
pub fn substitute(expr: &Expr, row: &Expr) -> Expr {
    expr.rewrite(&mut |part| over_row(part, row))
}

/// An operator that keeps its input's schema.
pub fn then(input: &Relation, operator: Operator) -> Relation {
    Arc::new(Node { operator, inputs: vec![input.clone()], alias: None, ..without_work(input) })
}

/// An operator with unnamed fields of these types.
pub fn node(operator: Operator, inputs: Vec<Relation>, types: impl IntoIterator<Item = Type>, like: &Node) -> Relation {
    let schema = Some(types.into_iter().map(Field::unnamed).collect());
    Arc::new(Node { operator, inputs, schema, ..without_work(like) })
}

/// A GROUP without bags, in the place of `group`.
pub fn aggregate(group: &Node, input: &Relation, key: Expr, calls: Vec<(Summary, Expr)>) -> Relation {
    let results = calls.iter().map(|(summary, argument)| match summary {
        Summary::Fold(aggregate) => aggregate.result_type(&argument.ty),
        Summary::First { .. } => Type::bag(argument.ty.member(0).schema().cloned()),
    });
    let types: Vec<Type> = [key.ty.clone()].into_iter().chain(results).collect();
    node(Operator::Rewritten(Rewritten::Aggregate { key, calls }), vec![input.clone()], types, group)
}

/// A FOREACH of these expressions.
pub fn project(input: &Relation, exprs: Vec<Expr>) -> Relation {
    let types: Vec<Type> = exprs.iter().map(|expr| expr.ty.clone()).collect();
    node(Operator::Foreach(items(exprs)), vec![input.clone()], types, input)
}

/// The same step, with other inputs.
pub fn with_inputs(node: &Node, inputs: Vec<Relation>) -> Relation {
    Arc::new(Node { inputs, ..node.clone() })
}

/// Another way to get the rows of `like`.
pub fn instead_of(like: &Node, operator: Operator, inputs: Vec<Relation>) -> Relation {
    Arc::new(Node { operator, inputs, ..without_work(like) })
}

fn without_work(like: &Node) -> Node {
    let (schema, alias, span) = (like.schema.clone(), like.alias.clone(), like.span.clone());
    Node { operator: Operator::Union, inputs: Vec::new(), schema, alias, span }
}
