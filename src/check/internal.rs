//! Calls that no script wrote.

use std::sync::Arc;

use crate::builtins::{Function, Kernel};
use crate::diagnostic::Span;
use crate::plan::{Expr, ExprKind};
use crate::types::{Field, Type};

/// A call of a kernel that has no entry among the built-ins. Only EXPLAIN shows its name.
pub fn internal_call(name: &str, kernel: impl Kernel + 'static, arguments: Vec<Expr>, ty: Type) -> Expr {
    let function = Function {
        name: name.into(),
        params: arguments.iter().map(|argument| argument.ty.clone()).collect(),
        returns: Field::unnamed(ty.clone()),
        kernel: Arc::new(kernel),
        volatile: false,
        aggregate: None,
    };
    let span = arguments.first().map_or_else(Span::default, |first| first.span.clone());
    ExprKind::Call(Arc::new(function), arguments).typed(ty, &span)
}
