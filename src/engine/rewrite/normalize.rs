//! Leaves one way to say each thing, for the passes and operators that follow.

use std::sync::Arc;

use anyhow::Result;

use crate::builtins::{Function, pattern};
use crate::diagnostic::Located;
use crate::plan::build::{self, member};
use crate::plan::{Expr, ExprKind, Item, Nested, Node, Operator, Relation};
use crate::types::{Field, Type, Value};

pub fn normalize(node: &Relation) -> Result<Relation> {
    let (mut node, mut failure) = (Node::clone(node), Ok(()));
    node.transform_expressions(&mut |expr| {
        simplified(&expr).unwrap_or_else(|error| {
            failure = Err(error);
            expr
        })
    });
    match &mut node.operator {
        Operator::Foreach(items) => *items = spread(items),
        // Ranking itself only counts rows that are in order already.
        Operator::Rank { keys, .. } if !keys.is_empty() => {
            node.inputs = vec![build::then(&node.inputs[0], Operator::Order(keys.clone()))];
        }
        _ => {}
    }
    failure.map(|()| Arc::new(node))
}

fn simplified(expr: &Expr) -> Result<Expr> {
    let kind = match &expr.kind {
        ExprKind::Member(tuple, index) if !tuple.is_path() => return Ok(member(tuple, *index)),
        ExprKind::Cast(inner) if inner.ty.same_shape(&expr.ty) => return Ok(inner.clone()),
        ExprKind::Cast(inner) => match (&inner.kind, &inner.ty, &expr.ty) {
            (ExprKind::Literal(Value::Int(number)), _, Type::Long) => ExprKind::Literal(Value::Long((*number).into())),
            (ExprKind::Literal(Value::Int(number)), _, Type::Double) => {
                ExprKind::Literal(Value::Double((*number).into()))
            }
            // Member by member, the members that nothing reads need not be read.
            (_, Type::Bag(from), Type::Bag(to)) if to.ty.schema().is_some_and(|to| fits(&from.ty, to.len())) => {
                let row = build::cast(&ExprKind::Row.typed(from.ty.clone(), &expr.span), &to.ty);
                ExprKind::Nested(inner.clone(), Nested::Project(build::spread(&row)))
            }
            _ => return Ok(expr.clone()),
        },
        ExprKind::Tuple(items) => ExprKind::Tuple(spread(items)),
        ExprKind::Nested(bag, Nested::Foreach(items)) => ExprKind::Nested(bag.clone(), Nested::Foreach(spread(items))),
        ExprKind::Matches(text, wanted) => {
            let constant = if let ExprKind::Literal(value) = &wanted.kind { value.as_str() } else { None };
            let function = Function {
                name: "MATCHES".into(),
                params: vec![Type::Chararray; 2],
                returns: Field::unnamed(Type::Boolean),
                kernel: pattern::matches_kernel(constant).at(&wanted.span)?,
                volatile: false,
                aggregate: None,
            };
            ExprKind::Call(Arc::new(function), vec![text.clone(), wanted.clone()])
        }
        _ => return Ok(expr.clone()),
    };
    Ok(kind.typed(expr.ty.clone(), &expr.span))
}

fn fits(tuple: &Type, width: usize) -> bool {
    tuple.schema().is_none_or(|schema| schema.len() >= width)
}

/// Writes out the members of flattened tuples, so that only bags, maps and open tuples stay flattened.
fn spread(items: &[Item]) -> Vec<Item> {
    let spread_one = |item: &Item| match &item.expr.ty {
        Type::Tuple(_) if item.flatten => build::spread(&item.expr),
        ty => vec![Item { expr: item.expr.clone(), flatten: item.flatten && ty.is_complex() }],
    };
    items.iter().flat_map(spread_one).collect()
}
