//! A GROUP needs no whole bags if they are only counted, summed and the like, or sorted and cut short.
//! Nor does one whose bags are only flattened again, which matters when a bag may not fit in memory.

use std::sync::Arc;

use super::branches::{self, Fold, Question, Rows};
use super::slice::Slice;
use super::{Shared, in_parts};
use crate::builtins::Function;
use crate::column::aggregate::Aggregate;
use crate::plan::build::{self, member};
use crate::plan::{Comparison, Expr, ExprKind, Item, JoinKind, Nested, Node, Operator, Relation, SortKey, identity};
use crate::types::{Type, Value};

/// Past this, keeping each group's best rows in order costs more than it saves.
const MOST_BEST_ROWS: usize = 1000;

/// The aggregate that answers a function of one bag.
pub fn fold_of(function: &Function) -> Option<Aggregate> {
    let counts = matches!(function.name.as_str(), "IsEmpty" | "SIZE" | "BagSize") && !function.volatile;
    function.aggregate.or(counts.then_some(Aggregate::CountStar))
}

/// Rewrites a FOREACH, along with any FILTERs and ORDERs between it and its GROUP.
pub fn without_bags(node: &Relation, shared: &Shared, bags_may_not_fit: bool) -> Option<Relation> {
    let Operator::Foreach(items) = &node.operator else { return None };
    let (mut chain, mut group) = (vec![node], &node.inputs[0]);
    while matches!(group.operator, Operator::Filter(_) | Operator::Order(_)) {
        chain.push(group);
        group = &group.inputs[0];
    }
    let Operator::Group(inputs) = &group.operator else { return None };
    let may_stream =
        bags_may_not_fit && inputs.len() == 1 && chain.iter().all(|step| !matches!(step.operator, Operator::Order(_)));
    let streamed = flattened_slice(items).filter(|_| may_stream);

    let mut steps: Vec<Node> = chain.iter().map(|step| Node::clone(step)).collect();
    if let (Some((place, slice)), Operator::Foreach(items)) = (&streamed, &mut steps[0].operator) {
        items[*place].expr = build::null_like(&slice.row);
    }
    // A function in parts is called for every group, so nothing may stand between it and them.
    let is_guard = |kind: &ExprKind| matches!(kind, ExprKind::If { .. } | ExprKind::And(_) | ExprKind::Or(_));
    let in_parts = may_stream
        && chain.len() == 1
        && !items.iter().any(|item| item.expr.is_volatile() && item.expr.contains(is_guard));
    let mut folds = Vec::new();
    steps
        .iter()
        .for_each(|step| step.operator.clone().rewrite_expressions(&mut |part| gather(part, in_parts, &mut folds)));
    let mut folds: Vec<Fold> = folds.into_iter().collect::<Option<_>>()?;
    let first_size = folds.len();
    for input in (0..inputs.len()).filter(|input| inputs[*input].inner) {
        let slice = Slice::of(&member(&build::row(group), input + 1))?;
        folds.push(Fold { answers: 0, question: Question::Aggregate(Aggregate::CountStar), slice });
    }
    // What others read too, or several branches do, would be worked out more than once.
    let repeated =
        chain.iter().any(|step| shared.has(&step.inputs[0])) || streamed.is_some() || !folds.iter().all(Fold::is_plain);
    if repeated && chain.iter().flat_map(|step| step.inputs[0].expressions()).any(|expr| expr.is_volatile()) {
        return None;
    }

    let mut result = branches::answers(group, inputs, &folds);
    if let Some((place, slice)) = &streamed {
        result = beside_rows(&result, Rows::of(group, &inputs[0].key, slice), !folds.is_empty());
        if let Operator::Foreach(items) = &mut steps[0].operator {
            items[*place].expr = member(&build::row(&result), 1 + folds.len());
        }
    }
    let row = build::row(&result);
    let is_filled = |fold: usize| build::compare(Comparison::Greater, &member(&row, fold + 1), Value::Long(0));
    if let Some(condition) = build::all_of((first_size..folds.len()).map(is_filled).collect()) {
        result = build::then(&result, Operator::Filter(condition));
    }
    for (place, mut step) in steps.into_iter().enumerate().rev() {
        step.operator.rewrite_expressions(&mut |part| answer(part, &folds, &row));
        let schema = if place == 0 { step.schema } else { result.schema.clone() };
        result = Arc::new(Node { inputs: vec![result], schema, ..step });
    }
    Some(result)
}

/// The one item that makes rows, if they are those of a slice.
fn flattened_slice(items: &[Item]) -> Option<(usize, Slice)> {
    let mut makers = items.iter().enumerate().filter(|(_, item)| item.makes_rows());
    let (place, item) = makers.next().filter(|_| makers.next().is_none())?;
    // The other items would be worked out for each row, and not once for the group.
    let repeatable = items.iter().all(|item| !item.expr.is_volatile());
    Some((place, Slice::of(&item.expr).filter(|slice| repeatable && slice.has_known_order())?))
}

/// Lists the folds in an expression, and a `None` for each other use of a bag.
fn gather(part: &Expr, in_parts: bool, folds: &mut Vec<Option<Fold>>) -> Option<Expr> {
    let (question, slice) = match &part.kind {
        ExprKind::Call(..) if in_parts && let Some(bag) = in_parts::bag_of(part) => {
            (Question::InParts(part.clone()), Slice::of(bag).filter(Slice::has_known_order)?)
        }
        ExprKind::Call(function, arguments) => match arguments.as_slice() {
            [count, column, bag] if let Some(descending) = function.kernel.keeps_greatest() => {
                let (column, row) = (small_constant(column)?, ExprKind::Row.typed(bag.ty.element(), &bag.span));
                let expr = row.ty.schema().filter(|schema| column < schema.len()).map(|_| member(&row, column))?;
                let sorted = ExprKind::Nested(bag.clone(), Nested::Order(vec![SortKey { expr, descending }]));
                first_rows(&sorted.typed(bag.ty.clone(), &bag.span), count).filter(|_| part.ty.same_shape(&bag.ty))?
            }
            [bag] if matches!(bag.ty, Type::Bag(_)) => (Question::Aggregate(fold_of(function)?), Slice::of(bag)?),
            _ => return None,
        },
        ExprKind::Nested(bag, Nested::Limit(count)) => first_rows(bag, count)?,
        ExprKind::Member(row, 0) if matches!(row.kind, ExprKind::Row) => return Some(part.clone()),
        ExprKind::Row => {
            folds.push(None);
            return None;
        }
        _ => return None,
    };
    folds.push(Some(Fold { answers: identity(part), question, slice }));
    Some(part.clone())
}

fn first_rows(bag: &Expr, count: &Expr) -> Option<(Question, Slice)> {
    let count = small_constant(count).filter(|count| *count > 0)?;
    Some((Question::First(count), Slice::of(bag).filter(Slice::has_known_order)?))
}

fn small_constant(expr: &Expr) -> Option<usize> {
    let ExprKind::Literal(value) = &expr.kind else { return None };
    usize::try_from(value.as_long()?).ok().filter(|number| *number <= MOST_BEST_ROWS)
}

/// The part, over a row of the key and each fold's result.
fn answer(part: &Expr, folds: &[Fold], row: &Expr) -> Option<Expr> {
    if matches!(part.kind, ExprKind::Row) {
        return Some(row.clone());
    }
    let result = member(row, 1 + folds.iter().position(|fold| fold.answers == identity(part))?);
    // IsEmpty is answered by a count.
    Some(if (&part.ty, &result.ty) == (&Type::Boolean, &Type::Long) {
        build::compare(Comparison::Equal, &result, Value::Long(0))
    } else {
        result
    })
}

/// Each row after its group's key and answers, with the rows of a group together and in their order.
fn beside_rows(answers: &Relation, rows: Rows, has_answers: bool) -> Relation {
    let (kept, key, Slice { row, order, .. }) = (rows.filtered(), rows.key, rows.slice);
    let sort_values = build::tuple(order.iter().map(|key| key.expr.clone()).collect(), &key);
    let mut result = build::project(&kept, vec![key, row, sort_values]);
    let mut first = 0;
    if has_answers {
        // Two tuples deep, a null key joins like any other.
        let key_of = |side: &Relation| {
            [(); 2].iter().fold(member(&build::row(side), 0), |key, ()| build::tuple(vec![key.clone()], &key))
        };
        let types =
            [answers, &result].into_iter().flat_map(|side| side.schema.iter().flat_map(|schema| schema.to_vec()));
        let types: Vec<Type> = types.map(|field| field.ty).collect();
        let join = Operator::Join { keys: [key_of(answers), key_of(&result)], kind: JoinKind::Inner };
        first = types.len() - 3;
        result = build::node(join, vec![answers.clone(), result], types, answers);
    }
    let row = build::row(&result);
    let by_group = SortKey { expr: member(&row, 0), descending: false };
    let within = order
        .iter()
        .enumerate()
        .map(|(place, key)| SortKey { expr: member(&member(&row, first + 2), place), ..key.clone() });
    let sorted = build::then(&result, Operator::Order([by_group].into_iter().chain(within).collect()));
    build::project(&sorted, (0..first.max(1)).chain([first + 1]).map(|field| member(&row, field)).collect())
}
