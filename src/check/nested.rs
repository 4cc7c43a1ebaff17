//! The block of a nested FOREACH. Each of its aliases names an expression.

use anyhow::{Result, bail};

use super::keyed::side_by_side;
use super::limits::Depths;
use super::scope::{Named, Scope};
use super::typing::{described, fit};
use crate::diagnostic::{Diagnostic, Span};
use crate::plan::{Expr, ExprKind, Nested};
use crate::syntax::ast::{self, NestedStatement};
use crate::types::Type;

impl Scope<'_> {
    pub fn define(&mut self, statement: &NestedStatement, depths: &mut Depths) -> Result<()> {
        let (alias, operator) = (&statement.alias.value, &statement.operator);
        let mut value = self.nested(&operator.value, &operator.span)?;
        depths.check(&value.expr, &operator.span)?;
        // An operator's result takes the alias as its name, but a plain expression does not.
        if matches!(value.expr.kind, ExprKind::Nested(..) | ExprKind::CrossBags(..)) {
            value.name = Some(alias.clone());
        }
        if let Type::Bag(_) = value.expr.ty {
            self.checker.inner.borrow_mut().push((alias.clone(), value.expr.ty.schema().cloned()));
        }
        self.locals.push((alias.clone(), value));
        Ok(())
    }

    /// The number after LIMIT.
    pub fn count(&self, written: &ast::Expr) -> Result<Expr> {
        let count = self.value(written)?;
        if !matches!(count.ty, Type::Int | Type::Long | Type::Bytearray) {
            bail!(Diagnostic::error(&written.span, format!("LIMIT takes a whole number, but {}", described(&count))));
        }
        Ok(fit(&count, &Type::Long))
    }

    fn nested(&self, operator: &ast::Nested, span: &Span) -> Result<Named> {
        let on = |bag: &ast::Expr, operator: &dyn Fn(&Scope<'_>) -> Result<Nested>| -> Result<Named> {
            let bag = self.bag(bag)?.expr;
            Ok(ExprKind::Nested(bag.clone(), operator(&self.inside(&bag))?).typed(bag.ty.clone(), span).into())
        };
        match operator {
            ast::Nested::Value(value) => self.named(value),
            ast::Nested::Filter(bag, condition) => on(bag, &|rows| rows.condition(condition).map(Nested::Filter)),
            ast::Nested::Order(bag, keys) => on(bag, &|rows| rows.sort_keys(keys).map(Nested::Order)),
            ast::Nested::Distinct(bag) => on(bag, &|_| Ok(Nested::Distinct)),
            ast::Nested::Limit(bag, count) => on(bag, &|_| self.count(count).map(Nested::Limit)),
            ast::Nested::Foreach(bag, items) => {
                let bag = self.bag(bag)?.expr;
                let (items, schema) = self.inside(&bag).generate(items)?;
                Ok(ExprKind::Nested(bag, Nested::Foreach(items)).typed(Type::bag(schema), span).into())
            }
            ast::Nested::Cross(bags) => self.cross(bags, span),
        }
    }

    fn cross(&self, written: &[ast::Expr], span: &Span) -> Result<Named> {
        let bags = written.iter().map(|bag| self.bag(bag)).collect::<Result<Vec<_>>>()?;
        let cross = |left: Named, right: Named| {
            let schema = side_by_side([&left, &right].map(|bag| (bag.name.as_deref(), bag.expr.ty.schema())));
            ExprKind::CrossBags(left.expr, right.expr).typed(Type::bag(schema), span).into()
        };
        bags.into_iter().reduce(cross).ok_or_else(|| Diagnostic::error(span, "CROSS takes two bags").into())
    }

    fn bag(&self, written: &ast::Expr) -> Result<Named> {
        let value = self.named(written)?;
        match value.expr.ty {
            Type::Bag(_) => Ok(value),
            Type::Bytearray => Ok(Named { expr: fit(&value.expr, &Type::bag(None)), ..value }),
            _ => bail!(Diagnostic::error(
                &written.span,
                format!("a nested operator takes a bag, but {}", described(&value.expr))
            )),
        }
    }
}
