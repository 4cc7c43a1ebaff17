//! Rewrites that clear the way for dropping a GROUP's bags.

use std::sync::Arc;

use super::slice::{Slice, projection};
use super::{Shared, fold_of};
use crate::column::aggregate::Aggregate;
use crate::plan::build::{self, all_of, conjuncts, member, over_row};
use crate::plan::{Comparison, Expr, ExprKind, GroupInput, Node, Operator, Relation, Rewritten};
use crate::types::{Type, Value};

/// Joins a FOREACH to the one before it if that passes on bags of a GROUP, so that other passes see their use.
pub fn merge_projections(node: &Relation, shared: &Shared) -> Option<Relation> {
    let (Operator::Foreach(_), [input]) = (&node.operator, node.inputs.as_slice()) else { return None };
    let row = projection(input).filter(|row| !shared.has(input) && !row.is_volatile())?;
    let passes_bags = input.schema.as_ref()?.iter().any(|field| matches!(field.ty, Type::Bag(_)));
    (passes_bags && matches!(input.inputs[0].operator, Operator::Group(_))).then(|| {
        let mut merged = Node { inputs: input.inputs.clone(), ..Node::clone(node) };
        merged.operator.rewrite_expressions(&mut |part| over_row(part, &row));
        Arc::new(merged)
    })
}

/// The groups of a COGROUP in which one bag is empty are the groups of an anti-join.
pub fn anti_join(node: &Relation, shared: &Shared) -> Option<Relation> {
    let (Operator::Filter(condition), [group]) = (&node.operator, node.inputs.as_slice()) else { return None };
    let Operator::Group(keys) = &group.operator else { return None };
    let mut rest = conjuncts(condition);
    let empty = emptied_input(&rest.remove(rest.iter().position(|part| emptied_input(part).is_some())?))?;
    if shared.has(group) || keys.len() != 2 || keys.iter().any(|input| input.inner || input.key.is_volatile()) {
        return None;
    }
    let (kept, other) = (&group.inputs[1 - empty], &group.inputs[empty]);
    let key = keys[1 - empty].key.clone();
    let join = Operator::Rewritten(Rewritten::AntiJoin { keys: [key.clone(), keys[empty].key.clone()] });
    let unmatched = Arc::new(Node {
        operator: join,
        inputs: vec![kept.clone(), other.clone()],
        schema: kept.schema.clone(),
        ..Node::clone(group)
    });
    let types = [0, 2 - empty].map(|field| group.row_type().member(field).clone());
    let grouped = build::node(Operator::Group(vec![GroupInput { key, inner: false }]), vec![unmatched], types, group);
    let row = build::row(&grouped);
    let mut fields = vec![member(&row, 0), member(&row, 1)];
    fields.insert(
        1 + empty,
        ExprKind::Literal(Value::Bag(Vec::new())).typed(group.row_type().member(1 + empty).clone(), &row.span),
    );
    let result = build::instead_of(node, Operator::Foreach(build::items(fields)), vec![grouped]);
    Some(
        all_of(rest).map_or_else(
            || result.clone(),
            |rest| build::instead_of(node, Operator::Filter(rest), vec![result.clone()]),
        ),
    )
}

/// The input whose bag the condition requires to be empty.
fn emptied_input(condition: &Expr) -> Option<usize> {
    let test = match &condition.kind {
        ExprKind::Compare(Comparison::Equal, size, zero) if matches!(zero.kind, ExprKind::Literal(Value::Long(0))) => {
            size
        }
        _ => condition,
    };
    let ExprKind::Call(function, arguments) = &test.kind else { return None };
    match arguments.as_slice() {
        [bag] if fold_of(function) == Some(Aggregate::CountStar) && bag.is_path() => Some(Slice::of(bag)?.input),
        _ => None,
    }
}
