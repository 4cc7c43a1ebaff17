//! Lists of values, in which `*` and ranges stand for several: calls, tuples and sort keys.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::scope::{Named, Scope};
use super::typing::fit;
use crate::builtins::Argument;
use crate::diagnostic::{Diagnostic, Located, Span, counted};
use crate::plan::{Expr, ExprKind, Item, SortKey, build};
use crate::syntax::ast::{self, Name, Spanned};
use crate::types::{Field, Type};

pub enum Part {
    One(Named),
    /// An open tuple whose members each count as a value: `*` or `$2 ..` without a schema.
    Spread(Expr),
}

impl Scope<'_> {
    pub fn parts(&self, list: &[ast::Expr]) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for written in list {
            let (ast::ExprKind::Range(first, last), span) = (&written.value, &written.span) else {
                parts.push(Part::One(self.named(written)?));
                continue;
            };
            let index =
                |end: &Option<_>| end.as_ref().map(|column| self.index(self.schema.as_ref(), column)).transpose();
            let first = index(first)?.unwrap_or(0);
            match index(last)?.map(|last| last + 1).or(self.schema.as_ref().map(|schema| schema.len())) {
                Some(end) if end <= first && last.is_some() => {
                    bail!(
                        Diagnostic::error(span, "this range runs backwards").with_hint("name the earlier field first")
                    )
                }
                Some(end) => parts.extend((first..end).map(|index| Part::One(self.field(index, span)))),
                None if first == 0 => parts.push(Part::Spread(self.row.clone())),
                None => {
                    parts.push(Part::Spread(
                        ExprKind::MembersFrom(self.row.clone(), first).typed(Type::Tuple(None), span),
                    ));
                }
            }
        }
        Ok(parts)
    }

    pub fn tuple(&self, members: &[ast::Expr], span: &Span) -> Result<Expr> {
        Ok(match fixed(self.parts(members)?, span) {
            Ok(members) => tuple_of(&members, span),
            Err(open) => open,
        })
    }

    pub fn call(&self, name: &Name, arguments: &[ast::Expr], span: &Span) -> Result<Named> {
        let whole_row = [Spanned::new(ast::ExprKind::Range(None, None), span)];
        let arguments =
            if arguments.is_empty() && self.checker.catalog.takes_row(name) { &whole_row } else { arguments };
        match fixed(self.parts(arguments)?, span) {
            Ok(arguments) => self.apply(name, &arguments, false, span),
            Err(open) => self.apply(name, &[open.into()], true, span),
        }
    }

    pub fn apply(&self, name: &Name, arguments: &[Named], spread: bool, span: &Span) -> Result<Named> {
        let known = |argument: &Named| Argument {
            field: argument.field(),
            constant: if let ExprKind::Literal(value) = &argument.expr.kind { Some(value.clone()) } else { None },
        };
        let function =
            self.checker.catalog.function(name, &arguments.iter().map(known).collect::<Vec<_>>(), spread).at(span)?;
        if function.params.len() != arguments.len() {
            bail!(Diagnostic::error(
                span,
                format!("{} takes {}", name.value, counted(function.params.len(), "argument"))
            ));
        }
        let arguments = arguments.iter().zip(&function.params).map(|(argument, ty)| fit(&argument.expr, ty)).collect();
        let Field { name, ty } = function.returns.clone();
        Ok(Named { expr: ExprKind::Call(Arc::new(function), arguments).typed(ty, span), name })
    }

    pub fn sort_keys(&self, written: &[ast::SortKey]) -> Result<Vec<SortKey>> {
        let mut keys = Vec::new();
        for key in written {
            for Part::One(Named { expr, .. }) | Part::Spread(expr) in self.parts(std::slice::from_ref(&key.expr))? {
                if let ExprKind::Literal(_) = expr.kind {
                    let error = Diagnostic::error(&key.expr.span, "sorting by a constant would change nothing");
                    bail!(error.with_hint("name a field without quotes, or give its position, as in $0"));
                }
                keys.push(SortKey { expr, descending: key.descending });
            }
        }
        Ok(keys)
    }
}

/// The values, if their number is known. If not, an open tuple of them all.
pub fn fixed(parts: Vec<Part>, span: &Span) -> Result<Vec<Named>, Expr> {
    let known = |part: &Part| if let Part::One(named) = part { Some(named.clone()) } else { None };
    parts.iter().map(known).collect::<Option<_>>().ok_or_else(|| match parts.as_slice() {
        [Part::Spread(open)] => open.clone(),
        _ => {
            let item = |part| match part {
                Part::One(named) => Item { expr: named.expr, flatten: false },
                Part::Spread(expr) => Item { expr, flatten: true },
            };
            ExprKind::Tuple(parts.into_iter().map(item).collect()).typed(Type::Tuple(None), span)
        }
    })
}

pub fn tuple_of(members: &[Named], span: &Span) -> Expr {
    let mut fields: Vec<Field> = Vec::new();
    for member in members {
        let is_taken = fields.iter().any(|field| field.name == member.name);
        fields.push(if is_taken { Field::unnamed(member.expr.ty.clone()) } else { member.field() });
    }
    let items = build::items(members.iter().map(|member| member.expr.clone()));
    ExprKind::Tuple(items).typed(Type::Tuple(Some(fields.into())), span)
}

/// A built-in by its full name, which no DEFINE can hide.
pub fn builtin(name: &str, span: &Span) -> Name {
    Spanned::new(format!("org.apache.pig.builtin.{name}"), span)
}
