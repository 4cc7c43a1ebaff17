//! CUBE repeats each row for every combination of its dimensions. If the repeats are only aggregated,
//! it is enough to aggregate by the dimensions first and repeat those few rows.

use super::{Halves, Shared};
use crate::column::aggregate::Aggregate;
use crate::engine::usage::Usage;
use crate::plan::build::{self, aggregate, choose, is_null, literal, member, substitute};
use crate::plan::{Expr, ExprKind, ExprNode, Item, Operator, Relation, Rewritten, Summary, identity};
use crate::types::Value;

pub fn aggregate_first(node: &Relation, shared: &Shared) -> Option<Relation> {
    let Operator::Rewritten(Rewritten::Aggregate { key, calls }) = &node.operator else { return None };
    let repeated = &node.inputs[0];
    let Operator::Foreach(items) = &repeated.operator else { return None };
    let (makers, others) = items.split_at(items.iter().take_while(|item| item.makes_rows()).count());
    let dimensions = dimensions(makers)?;
    let width = repeated.schema.as_ref()?.len();
    let made = width.checked_sub(others.len())?;
    let reads_only = |expr: &Expr, fields: std::ops::Range<usize>| {
        let read = Usage::of_row_in(expr);
        !expr.is_volatile() && (0..width).all(|field| fields.contains(&field) || !read.member(field).is_read())
    };
    if shared.has(repeated)
        || others.iter().any(|item| item.flatten || !item.expr.is_path())
        || !reads_only(key, 0..made)
    {
        return None;
    }

    // The made fields' places are never read.
    let unrepeated = (0..made).map(|_| literal(Value::Null, key)).chain(others.iter().map(|item| item.expr.clone()));
    let unrepeated = build::tuple(unrepeated.collect(), key);
    let halves = Halves::of(calls)?;
    // A count of a dimension is that of the rows, or 0 where the dimension is rolled up.
    let counts_dimension =
        |step: usize| matches!(&halves.steps[step], (Aggregate::Count, argument, _) if reads_only(argument, 0..made));
    let before =
        halves.first().into_iter().enumerate().map(|(step, (summary, argument))| match counts_dimension(step) {
            true => Some((Summary::Fold(Aggregate::CountStar), literal(Value::Boolean(true), key))),
            false => reads_only(&argument, made..width).then(|| (summary, substitute(&argument, &unrepeated))),
        });
    let finest =
        aggregate(node, &repeated.inputs[0], build::tuple(dimensions.clone(), key), before.collect::<Option<_>>()?);
    let row = build::row(&finest);
    let mut over_key = |part: &Expr| {
        Some(member(&member(&row, 0), dimensions.iter().position(|own| identity(own) == identity(part))?))
    };
    let makers = makers.iter().map(|item| Item { expr: item.expr.rewrite(&mut over_key), flatten: true });
    let partials: Vec<Expr> = (1..=halves.steps.len()).map(|field| member(&row, field)).collect();
    let types = (0..made)
        .map(|field| repeated.row_type().member(field).clone())
        .chain(partials.iter().map(|partial| partial.ty.clone()));
    let few = build::node(
        Operator::Foreach(makers.chain(build::items(partials.clone())).collect()),
        vec![finest],
        types,
        repeated,
    );

    let row = build::row(&few);
    let partial = |step: usize| match counts_dimension(step) {
        true => choose(
            &is_null(&substitute(&halves.steps[step].1, &row)),
            literal(Value::Long(0), key),
            member(&row, made + step),
        ),
        false => member(&row, made + step),
    };
    Some(halves.second(node, &few, substitute(key, &row), partial))
}

/// The arguments of the calls that CUBE and ROLLUP flatten, if all the items are such calls.
fn dimensions(makers: &[Item]) -> Option<Vec<Expr>> {
    let of_maker = |maker: &Item| {
        let mut found = None;
        ExprNode::visit(std::slice::from_ref(&maker.expr), &mut |part| match &part.kind {
            ExprKind::Call(function, arguments)
                if ["CubeDimensions", "RollupDimensions"].contains(&function.name.as_str()) =>
            {
                found = Some(arguments.clone());
            }
            _ => {}
        });
        let arguments = found.filter(|_| !maker.expr.is_volatile())?;
        let is_argument = |part: &Expr| arguments.iter().any(|argument| identity(argument) == identity(part));
        let rest = maker.expr.rewrite(&mut |part| is_argument(part).then(|| build::null_like(part)));
        (Usage::of_row_in(&rest).width() == Some(0)).then_some(arguments)
    };
    Some(makers.iter().map(of_maker).collect::<Option<Vec<_>>>()?.concat()).filter(|all| !all.is_empty())
}
