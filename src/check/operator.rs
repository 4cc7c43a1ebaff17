//! The operators with one input, and the way to the others.

use anyhow::{Result, bail};

use super::call::builtin;
use super::limits::Depths;
use super::typing::{declare_field, described, fit};
use super::{Checker, label};
use crate::diagnostic::{Diagnostic, Located, Span};
use crate::plan::{Comparison, ExprKind, Node, Operator, Relation};
use crate::syntax::ast::{self, Name, Spanned};
use crate::types::{Field, FunctionSpec, Schema, Type};

impl Checker<'_> {
    pub(super) fn operator(&self, operator: &ast::Operator, span: &Span) -> Result<Node> {
        let same_rows = |input, operator: &dyn Fn(&Node) -> Result<Operator>| {
            let input = self.relation(input)?;
            Ok(self.same_rows(operator(&input)?, &input, span))
        };
        match operator {
            ast::Operator::Load { path, using, schema } => self.load(path, using.as_ref(), schema.as_ref(), span),
            ast::Operator::Filter { input, condition } => {
                same_rows(input, &|input| self.scope(input, span).condition(condition).map(Operator::Filter))
            }
            ast::Operator::Distinct(input) => same_rows(input, &|_| Ok(Operator::Distinct)),
            ast::Operator::Order { input, keys } => {
                same_rows(input, &|input| self.scope(input, span).sort_keys(keys).map(Operator::Order))
            }
            ast::Operator::Limit { input, count } => {
                same_rows(input, &|_| self.scope_of(Some(Schema::default()), span).count(count).map(Operator::Limit))
            }
            ast::Operator::Sample { input, share } => same_rows(input, &|_| self.sample(share, span)),
            ast::Operator::Foreach { input, block, items } => {
                let input = self.relation(input)?;
                let mut scope = self.scope(&input, span);
                let mut depths = Depths::default();
                block.iter().try_for_each(|statement| scope.define(statement, &mut depths))?;
                let (items, schema) = scope.generate(items)?;
                Ok(self.node(Operator::Foreach(items), vec![input], schema, span))
            }
            ast::Operator::Rank { input, keys, dense } => self.rank(self.relation(input)?, keys, *dense, span),
            ast::Operator::Stream { input, through, schema } => {
                let (input, schema) = (self.relation(input)?, schema.as_ref().map(|schema| schema.value.clone()));
                let streamer =
                    self.catalog.streamer(through, input.schema.as_ref(), schema.as_ref()).at(&through.span)?;
                Ok(self.node(Operator::Stream(streamer), vec![input], schema, span))
            }
            ast::Operator::Group(inputs) => self.group(inputs, span),
            ast::Operator::Join { inputs, kind } => self.join(inputs, *kind, span),
            ast::Operator::Cross(inputs) => self.cross(inputs, span),
            ast::Operator::Union { inputs, on_schema } => self.union(inputs, *on_schema, span),
            ast::Operator::Cube { input, parts } => self.cube(&self.relation(input)?, parts, span),
        }
    }

    fn load(
        &self,
        path: &Name,
        using: Option<&Spanned<FunctionSpec>>,
        declared: Option<&Spanned<Schema>>,
        span: &Span,
    ) -> Result<Node> {
        let load = self.catalog.load(path, using)?;
        let schema = match (declared, self.catalog.schema(&load)) {
            (None, found) => found.at(&path.span)?,
            (Some(declared), Ok(Some(found))) => {
                let field = |(index, field): (usize, &Field)| {
                    found.get(index).and_then(|found| declare_field(field, found, span).ok()).unwrap_or(field.clone())
                };
                Some(declared.value.iter().enumerate().map(field).collect())
            }
            // Files that cannot be read are reported once their rows are needed.
            (Some(declared), _) => Some(declared.value.clone()),
        };
        Ok(self.node(Operator::Load(load), Vec::new(), schema, span))
    }

    fn sample(&self, share: &ast::Expr, span: &Span) -> Result<Operator> {
        let scope = self.scope_of(Some(Schema::default()), span);
        let share = scope.value(share)?;
        if !share.ty.is_number() && share.ty != Type::Bytearray {
            bail!(Diagnostic::error(
                &share.span,
                format!("SAMPLE takes a share from 0 to 1, but {}", described(&share))
            ));
        }
        let draw = scope.apply(&builtin("RANDOM", span), &[], false, span)?.expr;
        Ok(Operator::Filter(
            ExprKind::Compare(Comparison::Less, draw, fit(&share, &Type::Double)).typed(Type::Boolean, span),
        ))
    }

    fn rank(&self, input: Relation, keys: &[ast::SortKey], dense: bool, span: &Span) -> Result<Node> {
        let keys = self.scope(&input, span).sort_keys(keys)?;
        let rank = Field::named(format!("rank_{}", label(&input).unwrap_or("input")), Type::Long);
        let schema = input.schema.as_ref().map(|schema| [rank].into_iter().chain(schema.iter().cloned()).collect());
        Ok(self.node(Operator::Rank { keys, dense }, vec![input], schema, span))
    }
}
