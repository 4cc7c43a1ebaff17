//! SPLIT: a filter for each branch.

use std::sync::Arc;

use anyhow::Result;

use super::typing::fit;
use super::{Alias, Checker};
use crate::diagnostic::Span;
use crate::plan::{Expr, ExprKind, Item, Node, Operator, Relation, build};
use crate::syntax::ast::{self, Branch, Takes};
use crate::types::{Field, Type, Value};

impl Checker<'_> {
    pub fn split(&self, input: &ast::Relation, branches: &[Branch], span: &Span) -> Result<Vec<Alias>> {
        let input = self.relation(input)?;
        let scope = self.scope(&input, span);
        let written = branches.iter().filter_map(Branch::condition);
        let mut conditions = written.map(|test| scope.condition(test)).collect::<Result<Vec<_>>>()?;
        let is_volatile = conditions.iter().any(|condition| condition.is_volatile());
        let source = if is_volatile { self.with_answers(&input, &mut conditions, span) } else { input.clone() };

        let mut own = conditions.iter();
        let branch = |branch: &Branch| {
            let condition = match (&branch.takes, own.clone().next()) {
                (Takes::If(_), Some(condition)) => {
                    own.next();
                    condition.clone()
                }
                (takes, _) => none_of(&conditions, matches!(takes, Takes::Otherwise { all: true }), &branch.alias.span),
            };
            let chosen = self.same_rows(Operator::Filter(condition), &source, span);
            let node = if is_volatile { self.without_answers(chosen, conditions.len(), &input) } else { chosen };
            self.named(&branch.alias.value, node)
        };
        branches.iter().map(branch).collect()
    }

    /// Puts each condition's answer before the row, so that all branches see one draw of RANDOM.
    fn with_answers(&self, input: &Relation, conditions: &mut [Expr], span: &Span) -> Relation {
        let mut items = build::items(conditions.iter().cloned());
        items.push(Item { expr: build::row(input), flatten: true });
        let answers = conditions.iter().map(|_| Field::unnamed(Type::Boolean));
        let schema = input.schema.as_ref().map(|schema| answers.chain(schema.iter().cloned()).collect());
        let source = Arc::new(self.node(Operator::Foreach(items), vec![input.clone()], schema, span));
        for (index, condition) in conditions.iter_mut().enumerate() {
            *condition = fit(&self.scope(&source, span).field(index, &condition.span).expr, &Type::Boolean);
        }
        source
    }

    fn without_answers(&self, chosen: Node, answers: usize, input: &Relation) -> Node {
        let (row, span) = (build::row(&chosen), chosen.span.clone());
        let items = match &input.schema {
            Some(schema) => build::items((0..schema.len()).map(|index| build::member(&row, answers + index))),
            None => {
                vec![Item { expr: ExprKind::MembersFrom(row, answers).typed(Type::Tuple(None), &span), flatten: true }]
            }
        };
        self.node(Operator::Foreach(items), vec![Arc::new(chosen)], input.schema.clone(), &span)
    }
}

/// OTHERWISE. Only with `all` does a null condition count as false.
fn none_of(conditions: &[Expr], all: bool, span: &Span) -> Expr {
    let any = ExprKind::Or(conditions.to_vec()).typed(Type::Boolean, span);
    let any = if conditions.is_empty() { build::literal(Value::Boolean(false), &any) } else { any };
    let none = ExprKind::Not(any.clone()).typed(Type::Boolean, span);
    if all { ExprKind::Or(vec![build::is_null(&any), none]).typed(Type::Boolean, span) } else { none }
}
