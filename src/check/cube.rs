//! CUBE and ROLLUP: a FOREACH that repeats each row with some dimensions null, and then a GROUP.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::Checker;
use super::call::{builtin, fixed, tuple_of};
use super::scope::Named;
use super::typing::fit;
use crate::diagnostic::{Diagnostic, Span};
use crate::plan::{ExprKind, GroupInput, Item, Node, Operator, Relation};
use crate::syntax::ast::Dimensions;
use crate::types::{Field, Schema, Type};

impl Checker<'_> {
    pub(super) fn cube(&self, input: &Relation, written: &[Dimensions], span: &Span) -> Result<Node> {
        let scope = self.scope(input, span);
        let (mut items, mut dimensions) = (Vec::new(), Vec::<Named>::new());
        for part in written {
            let Ok(values) = fixed(scope.parts(&part.fields)?, span) else {
                bail!(Diagnostic::error(span, "without a schema, CUBE must list its dimensions"));
            };
            let function = builtin(if part.rollup { "RollupDimensions" } else { "CubeDimensions" }, span);
            let combinations = scope.apply(&function, &values, false, span)?.expr;
            let ty = Type::bag(Some(values.iter().map(Named::field).collect()));
            items.push(Item { expr: fit(&combinations, &ty), flatten: true });
            dimensions.extend(values);
        }
        let is_dimension = |index| {
            dimensions.iter().filter(|value| matches!(value.expr.kind, ExprKind::Member(ref row, i) if i == index && matches!(row.kind, ExprKind::Row))).count()
        };
        let mut fields: Vec<Field> = dimensions.iter().map(Named::field).collect();
        for (index, field) in input.schema.iter().flat_map(|schema| schema.iter().enumerate()) {
            match is_dimension(index) {
                0 => {
                    items.push(Item { expr: scope.field(index, span).expr, flatten: false });
                    fields.push(field.clone());
                }
                1 => {}
                _ => bail!(Diagnostic::error(span, format!("`{}` is a dimension twice", field.label(index)))),
            }
        }
        if input.schema.is_none() {
            items.push(Item { expr: scope.row.clone(), flatten: true });
        }
        let schema = input.schema.as_ref().map(|_| Schema::from(fields));
        let repeated = Arc::new(self.node(Operator::Foreach(items), vec![input.clone()], schema.clone(), span));

        let scope = self.scope(&repeated, span);
        let key = match (0..dimensions.len()).map(|index| scope.field(index, span)).collect::<Vec<_>>().as_slice() {
            [one] => one.expr.clone(),
            several => tuple_of(several, span),
        };
        let fields = vec![Field::named("group", key.ty.clone()), Field::named("cube", Type::bag(schema))];
        Ok(self.node(
            Operator::Group(vec![GroupInput { key, inner: false }]),
            vec![repeated],
            Some(fields.into()),
            span,
        ))
    }
}
