//! What a few lines can blow up to: each statement may double a schema, or deepen an expression.

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::diagnostic::{Diagnostic, Span};
use crate::plan::{Expr, identity};
use crate::types::Type;

/// How many steps may lie between a LOAD and an alias.
pub const MAX_PLAN_DEPTH: usize = 10_000;
/// How many fields a row may have, with those inside its tuples, bags and maps.
pub const MAX_FIELDS: usize = 200_000;
pub const MAX_TYPE_DEPTH: usize = 200;
/// How deep the expression behind a nested alias may be, with the aliases that it uses.
pub const MAX_EXPRESSION_DEPTH: usize = 2 * crate::syntax::MAX_NESTING;

pub fn check_type(ty: &Type, span: &Span) -> Result<()> {
    let (mut pending, mut fields) = (vec![(ty, 0)], 0);
    while let Some((ty, depth)) = pending.pop() {
        if depth > MAX_TYPE_DEPTH {
            bail!(Diagnostic::error(span, format!("tuples, bags and maps are nested over {MAX_TYPE_DEPTH} deep here")));
        }
        let members = ty.schema().map_or(&[][..], |schema| schema).iter().map(|field| &field.ty);
        let values = if let Type::Map(values) = ty { Some(values.as_ref()) } else { None };
        fields += members.len();
        if fields > MAX_FIELDS {
            bail!(Diagnostic::error(span, format!("this has over {MAX_FIELDS} fields")));
        }
        pending.extend(members.chain(values).filter(|inner| inner.is_complex()).map(|inner| (inner, depth + 1)));
    }
    Ok(())
}

/// The depths of expressions that are still in use, so that shared parts are measured once.
#[derive(Default)]
pub struct Depths(HashMap<usize, usize>);

impl Depths {
    pub fn check(&mut self, expr: &Expr, span: &Span) -> Result<()> {
        if self.of(expr) > MAX_EXPRESSION_DEPTH {
            let message =
                format!("with the aliases that it uses, this is nested over {MAX_EXPRESSION_DEPTH} levels deep");
            bail!(Diagnostic::error(span, message).with_hint("split the block into several FOREACH statements"));
        }
        check_type(&expr.ty, span)
    }

    fn of(&mut self, expr: &Expr) -> usize {
        if let Some(depth) = self.0.get(&identity(expr)) {
            return *depth;
        }
        let depth = 1 + expr.operands().iter().map(|operand| self.of(operand)).max().unwrap_or(0);
        self.0.insert(identity(expr), depth);
        depth
    }
}
