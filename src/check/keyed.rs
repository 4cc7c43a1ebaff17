//! GROUP, COGROUP, JOIN and CROSS, which name their fields after their inputs.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::call::{fixed, tuple_of};
use super::expr::meet;
use super::scope::{Named, Scope, prefixed};
use super::typing::fit;
use super::{Checker, label};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::plan::{Expr, ExprKind, GroupInput, JoinKind, Node, Operator, Relation};
use crate::syntax::ast::{self, Keyed, RelationKind};
use crate::types::{Field, Schema, Type};

/// An input, and the name that it goes by in the result.
struct Input {
    relation: Relation,
    name: Option<String>,
}

impl Checker<'_> {
    pub(super) fn group(&self, written: &[Keyed], span: &Span) -> Result<Node> {
        let inputs = self.inputs(written.iter().map(|keyed| &keyed.input))?;
        let (keys, types) = self.keys(written, &inputs)?;
        let keys: Vec<Expr> =
            keys.iter().zip(written).map(|(parts, keyed)| key(parts, &types, &keyed.key.span)).collect();
        let group = keys.first().map(|key| Field::named("group", key.ty.clone()));
        let bag = |input: &Input| Field { name: input.name.clone(), ty: Type::bag(input.relation.schema.clone()) };
        let schema = group.into_iter().chain(inputs.iter().map(bag)).collect();
        let keys = keys.into_iter().zip(written).map(|(key, keyed)| GroupInput { key, inner: keyed.inner }).collect();
        Ok(self.node(
            Operator::Group(keys),
            inputs.into_iter().map(|input| input.relation).collect(),
            Some(schema),
            span,
        ))
    }

    pub(super) fn join(&self, written: &[Keyed], kind: JoinKind, span: &Span) -> Result<Node> {
        let inputs = self.inputs(written.iter().map(|keyed| &keyed.input))?;
        let padded =
            [matches!(kind, JoinKind::Right | JoinKind::Full), matches!(kind, JoinKind::Left | JoinKind::Full)];
        if let Some(side) = (0..2).find(|side| padded[*side] && inputs[*side].relation.schema.is_none()) {
            let error = Diagnostic::error(&written[side].input.span, "an outer join needs a schema on this side");
            bail!(error.with_hint("it says how many nulls stand for a missing row: name the fields with AS"));
        }
        let (keys, types) = self.keys(written, &inputs)?;
        self.left_deep(&inputs, span, |left, index| {
            // The first input's fields lead every row so far, so its key can be read again.
            let row = ExprKind::Row.typed(left.row_type(), span);
            let first = key_parts(&Scope { row, ..self.scope(&inputs[0].relation, span) }, &written[0].key)?;
            let keys = [key(&first, &types, &written[0].key.span), key(&keys[index], &types, &written[index].key.span)];
            Ok(Operator::Join { keys, kind })
        })
    }

    pub(super) fn cross(&self, written: &[ast::Relation], span: &Span) -> Result<Node> {
        self.left_deep(&self.inputs(written.iter())?, span, |_, _| Ok(Operator::Cross))
    }

    /// Joins each input in turn to the result so far.
    fn left_deep(
        &self,
        inputs: &[Input],
        span: &Span,
        step: impl Fn(&Node, usize) -> Result<Operator>,
    ) -> Result<Node> {
        let mut result: Option<Node> = None;
        for (index, right) in inputs.iter().enumerate().skip(1) {
            let left = result.map_or_else(|| inputs[0].relation.clone(), Arc::new);
            let sides = inputs[..=index].iter().map(|input| (input.name.as_deref(), input.relation.schema.as_ref()));
            result =
                Some(self.node(step(&left, index)?, vec![left, right.relation.clone()], side_by_side(sides), span));
        }
        result.ok_or_else(|| Diagnostic::error(span, "this takes two relations or more").into())
    }

    fn inputs<'w>(&self, written: impl Iterator<Item = &'w ast::Relation>) -> Result<Vec<Input>> {
        let (mut inputs, mut aliases) = (Vec::new(), Vec::new());
        for input in written {
            let alias = if let RelationKind::Alias(alias) = &input.value { Some(alias) } else { None };
            if let Some(alias) = alias.filter(|_| aliases.contains(&alias)) {
                let error =
                    Diagnostic::error(&input.span, format!("`{alias}` is here twice, so its fields would be too"));
                bail!(error.with_hint(format!("give it a second name first: {alias}2 = {alias};")));
            }
            let relation = self.relation(input)?;
            inputs.push(Input { name: label(&relation).map(String::from), relation });
            aliases.push(alias);
        }
        // After `b = a;` both have one label, so each goes by the name that was written.
        let labels: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
        for (input, alias) in inputs.iter_mut().zip(aliases) {
            if labels.iter().filter(|label| **label == input.name).count() > 1 {
                input.name = alias.cloned();
            }
        }
        Ok(inputs)
    }

    /// The parts of each input's key, and the type in which each part meets its fellows.
    fn keys(&self, written: &[Keyed], inputs: &[Input]) -> Result<(Vec<Vec<Named>>, Vec<Type>)> {
        let parts =
            |(keyed, input): (&Keyed, &Input)| key_parts(&self.scope(&input.relation, &keyed.key.span), &keyed.key);
        let keys = written.iter().zip(inputs).map(parts).collect::<Result<Vec<_>>>()?;
        let mut widest: Vec<Expr> = keys[0].iter().map(|part| part.expr.clone()).collect();
        for (parts, keyed) in keys.iter().zip(written).skip(1) {
            let span = &keyed.key.span;
            if parts.len() != widest.len() {
                let message =
                    format!("this key has {}, but the first has {}", counted(parts.len(), "part"), widest.len());
                bail!(Diagnostic::error(span, message));
            }
            for (widest, part) in widest.iter_mut().zip(parts) {
                *widest = fit(widest, &meet(widest, &part.expr, "keys must have one type", span)?);
            }
        }
        let is_open = |part: &Named| {
            part.expr.ty == Type::Tuple(None) && !matches!(part.expr.kind, ExprKind::Member(..) | ExprKind::Call(..))
        };
        if written.len() > 2 && keys[0].iter().any(is_open) {
            bail!(Diagnostic::error(
                &written[0].key.span,
                "without a schema, a key of three inputs must list its fields"
            ));
        }
        Ok((keys, widest.iter().map(|part| part.ty.clone()).collect()))
    }
}

fn key_parts(scope: &Scope<'_>, key: &ast::Expr) -> Result<Vec<Named>> {
    let list = match &key.value {
        ast::ExprKind::Tuple(members) if !members.is_empty() => members,
        _ => std::slice::from_ref(key),
    };
    Ok(fixed(scope.parts(list)?, &key.span).unwrap_or_else(|open| vec![open.into()]))
}

/// One part is the key itself, and several make a tuple.
fn key(parts: &[Named], types: &[Type], span: &Span) -> Expr {
    let fitted = |(part, ty): (&Named, &Type)| Named { expr: fit(&part.expr, ty), name: part.name.clone() };
    match parts.iter().zip(types).map(fitted).collect::<Vec<_>>().as_slice() {
        [one] => one.expr.clone(),
        several => tuple_of(several, span),
    }
}

/// The fields of rows laid end to end, each prefixed by its side's name.
pub fn side_by_side<'a>(sides: impl IntoIterator<Item = (Option<&'a str>, Option<&'a Schema>)>) -> Option<Schema> {
    let mut fields = Vec::new();
    for (name, schema) in sides {
        fields.extend(schema?.iter().map(|field| prefixed(name, field)));
    }
    Some(fields.into())
}
