//! Expressions.

use anyhow::{Result, bail};

use super::scope::{Named, Scope, matches, member};
use super::typing::{a, common, convert, converts, described, fit, type_of};
use crate::builtins::pattern::Pattern;
use crate::diagnostic::{Diagnostic, Located, Span};
use crate::plan::{Arithmetic, Comparison, Expr, ExprKind, Nested, build};
use crate::syntax::ast::{self, Column, ExprKind as Written, Spanned};
use crate::syntax::constant;
use crate::types::{Type, Value};

impl Scope<'_> {
    pub fn value(&self, written: &ast::Expr) -> Result<Expr> {
        Ok(self.named(written)?.expr)
    }

    pub fn condition(&self, written: &ast::Expr) -> Result<Expr> {
        expect(&self.value(written)?, &Type::Boolean, "a condition must be true or false")
    }

    pub fn named(&self, written: &ast::Expr) -> Result<Named> {
        let span = &written.span;
        if let Some(value) = constant(written) {
            let ty = type_of(&value);
            return Ok(ExprKind::Literal(value).typed(ty, span).into());
        }
        let boolean = |kind: ExprKind| Named::from(kind.typed(Type::Boolean, span));
        let conditions = |parts: &[ast::Expr]| parts.iter().map(|part| self.condition(part)).collect::<Result<_>>();
        Ok(match &written.value {
            Written::Literal(value) => build::literal(value.clone(), &self.row).into(),
            Written::Column(column) => self.column(column, span)?,
            Written::Range(..) => self.tuple(std::slice::from_ref(written), span)?.into(),
            Written::Project(source, columns) => self.project(source, columns, span)?,
            Written::Lookup(map, key) => lookup(&self.value(map)?, key.as_deref(), span)?.into(),
            Written::Cast(ty, operand) => cast(self.named(operand)?, ty, span)?,
            Written::Negate(operand) => negate(&self.value(operand)?, span)?.into(),
            Written::Arithmetic(operator, left, right) => {
                arithmetic(*operator, &self.value(left)?, &self.value(right)?, span)?.into()
            }
            Written::Compare(operator, left, right) => {
                compare(*operator, &self.value(left)?, &self.value(right)?, span)?.into()
            }
            Written::Matches(text, pattern) => {
                let as_text = |operand| expect(&self.value(operand)?, &Type::Chararray, "MATCHES works on text");
                let (text, pattern) = (as_text(text)?, as_text(pattern)?);
                if let ExprKind::Literal(Value::Chararray(written)) = &pattern.kind {
                    Pattern::whole(written).at(&pattern.span)?;
                }
                boolean(ExprKind::Matches(text, pattern))
            }
            Written::In(subject, choices) => {
                let subject = self.value(subject)?;
                let equals = |choice| compare(Comparison::Equal, &subject, &self.value(choice)?, span);
                boolean(ExprKind::Or(choices.iter().map(equals).collect::<Result<_>>()?))
            }
            Written::IsNull(operand) => boolean(ExprKind::IsNull(self.value(operand)?)),
            Written::Not(operand) => boolean(ExprKind::Not(self.condition(operand)?)),
            Written::And(parts) => boolean(ExprKind::And(conditions(parts)?)),
            Written::Or(parts) => boolean(ExprKind::Or(conditions(parts)?)),
            Written::Case { subject, branches, otherwise } => {
                self.case(subject.as_deref(), branches, otherwise.as_deref(), span)?
            }
            Written::Call(name, members) if is_totuple(&name.value) => self.tuple(members, span)?.into(),
            Written::Call(name, arguments) => self.call(name, arguments, span)?,
            Written::Tuple(members) => self.tuple(members, span)?.into(),
            Written::Bag(items) => self.call(&super::call::builtin("TOBAG", span), items, span)?,
            Written::Map(items) => self.call(&super::call::builtin("TOMAP", span), items, span)?,
        })
    }

    fn project(&self, source: &ast::Expr, columns: &[Spanned<Column>], span: &Span) -> Result<Named> {
        let source = match self.scalar(source, columns, span)? {
            Some(row) => row,
            None => self.value(source)?,
        };
        let members = |tuple: &Expr| -> Result<Vec<Named>> {
            columns.iter().map(|column| Ok(member(tuple, self.index(tuple.ty.schema(), column)?, span))).collect()
        };
        match &source.ty {
            Type::Bag(_) => {
                let members = members(&self.inside(&source).row)?;
                let ty = Type::bag(Some(members.iter().map(Named::field).collect()));
                let items = build::items(members.into_iter().map(|member| member.expr));
                Ok(ExprKind::Nested(source, Nested::Project(items)).typed(ty, span).into())
            }
            Type::Tuple(_) | Type::Bytearray => {
                let tuple = if source.ty.is_complex() { source } else { fit(&source, &Type::Tuple(None)) };
                match members(&tuple)?.as_slice() {
                    [one] => Ok(one.clone()),
                    several => Ok(super::call::tuple_of(several, span).into()),
                }
            }
            other => {
                let error = Diagnostic::error(span, format!("{}, which has no fields", described(&source)));
                let is_map = matches!(other, Type::Map(_));
                bail!(Diagnostic { hint: is_map.then(|| "a map's value is read with #'key'".into()), ..error })
            }
        }
    }

    /// `relation.field` reads the only row of a relation, unless a field has that name.
    fn scalar(&self, source: &ast::Expr, columns: &[Spanned<Column>], span: &Span) -> Result<Option<Expr>> {
        let Written::Column(Column::Name(name)) = &source.value else { return Ok(None) };
        let Some(alias) = self.checker.aliases.get(name) else { return Ok(None) };
        if self.lookup(name, &source.span)?.is_some() {
            return Ok(None);
        }
        let meant = format!("{name}::{}", columns.first().map_or("", |column| column.span.text()));
        let fields = self.schema.as_deref().unwrap_or_default();
        if !matches(fields, &self.checker.aliases.relabel(&meant)).is_empty() {
            let message = format!("`{}` reads the whole relation `{name}`, which must have one row", span.text());
            let hint = format!("for the field of this row, write `{meant}`");
            self.checker.warnings.borrow_mut().push(Diagnostic::warning(span, message).with_hint(hint));
        }
        Ok(Some(ExprKind::Scalar(self.checker.read(alias)).typed(alias.relation.row_type(), span)))
    }

    /// The result takes its name from the first branch.
    fn case(
        &self,
        subject: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
        span: &Span,
    ) -> Result<Named> {
        let subject = subject.map(|subject| self.value(subject)).transpose()?;
        let mut result = match otherwise {
            Some(otherwise) => self.named(otherwise)?,
            None => ExprKind::Literal(Value::Null).typed(Type::Bytearray, span).into(),
        };
        for (test, then) in branches.iter().rev() {
            let condition = match &subject {
                Some(subject) => compare(Comparison::Equal, subject, &self.value(test)?, &test.span)?,
                None => self.condition(test)?,
            };
            let Named { expr: then, name } = self.named(then)?;
            let ty = meet(&then, &result.expr, "the branches must have one type", span)?;
            let kind = ExprKind::If { condition, then: fit(&then, &ty), otherwise: fit(&result.expr, &ty) };
            result = Named { expr: kind.typed(ty, span), name };
        }
        Ok(result)
    }
}

fn is_totuple(name: &str) -> bool {
    name.trim_start_matches("org.apache.pig.builtin.") == "TOTUPLE"
}

/// A value of the type, or a bytearray to be read as one.
fn expect(expr: &Expr, ty: &Type, rule: &str) -> Result<Expr> {
    if expr.ty != *ty && expr.ty != Type::Bytearray {
        bail!(Diagnostic::error(&expr.span, format!("{rule}, but {}", described(expr))));
    }
    Ok(fit(expr, ty))
}

pub fn meet(left: &Expr, right: &Expr, rule: &str, span: &Span) -> Result<Type> {
    common(&left.ty, &right.ty).ok_or_else(|| mismatch(left, right, rule, span).into())
}

fn mismatch(left: &Expr, right: &Expr, rule: &str, span: &Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("{rule}, but {} and {}", described(left), described(right)));
    let is_bracketed =
        |expr: &Expr| matches!(&expr.kind, ExprKind::Literal(Value::Tuple(members)) if members.len() == 1);
    let hint: String = match (&left.ty, &right.ty) {
        _ if is_bracketed(left) || is_bracketed(right) => {
            "one literal in brackets is a tuple: drop the brackets".into()
        }
        (Type::Bag(_), Type::Bag(_)) | (Type::Tuple(_), Type::Tuple(_)) => "give both the same fields".into(),
        (Type::Bag(_), _) | (_, Type::Bag(_)) => {
            "a bag holds many values: use a function such as MAX, or FLATTEN it".into()
        }
        (Type::DateTime, Type::Chararray) => format!("make a datetime with ToDate({})", right.span.text()),
        (Type::Chararray, other) if !other.is_complex() => format!("cast one: ({other}){}", left.span.text()),
        (other, _) if !other.is_complex() => format!("cast one: ({other}){}", right.span.text()),
        _ => return error,
    };
    error.with_hint(hint)
}

fn lookup(map: &Expr, key: Option<&str>, span: &Span) -> Result<Expr> {
    let (map, values) = match &map.ty {
        Type::Map(values) => (map.clone(), values.as_ref().clone()),
        Type::Bytearray => (fit(map, &Type::map(Type::Bytearray)), Type::Bytearray),
        _ => bail!(Diagnostic::error(span, format!("`#` looks into a map, but {}", described(map)))),
    };
    Ok(key.map_or(ExprKind::Literal(Value::Null), |key| ExprKind::Lookup(map, key.into())).typed(values, span))
}

fn cast(operand: Named, ty: &Type, span: &Span) -> Result<Named> {
    if !converts(&operand.expr.ty, ty) {
        bail!(Diagnostic::error(span, format!("{}, which cannot be cast to {}", described(&operand.expr), a(ty))));
    }
    Ok(Named { expr: convert(&operand.expr, ty, span), ..operand })
}

fn negate(operand: &Expr, span: &Span) -> Result<Expr> {
    let ty = if operand.ty == Type::Bytearray { &Type::Double } else { &operand.ty };
    if !ty.is_number() {
        bail!(Diagnostic::error(span, format!("`-` takes a number, but {}", described(operand))));
    }
    Ok(ExprKind::Negate(fit(operand, ty)).typed(ty.clone(), span))
}

fn arithmetic(operator: Arithmetic, left: &Expr, right: &Expr, span: &Span) -> Result<Expr> {
    let ty = match common(&left.ty, &right.ty) {
        Some(Type::Bytearray) => Type::Double,
        Some(ty) if ty.is_number() => ty,
        found => {
            let error = mismatch(left, right, "arithmetic takes numbers", span);
            bail!(match found {
                Some(Type::Bag(_)) => error.with_hint("work it out for each row in a FOREACH before the GROUP"),
                Some(Type::Chararray) => error.with_hint("CONCAT joins text, and a cast such as (int) reads a number"),
                Some(Type::DateTime) => error.with_hint("use DaysBetween and its kin, or AddDuration"),
                _ => error,
            })
        }
    };
    if operator == Arithmetic::Remainder && !matches!(ty, Type::Int | Type::Long | Type::BigInteger) {
        bail!(mismatch(left, right, "`%` takes whole numbers", span).with_hint("cast to int or long first"));
    }
    Ok(ExprKind::Arithmetic(operator, fit(left, &ty), fit(right, &ty)).typed(ty, span))
}

fn compare(operator: Comparison, left: &Expr, right: &Expr, span: &Span) -> Result<Expr> {
    let ty = match (&left.ty, &right.ty) {
        // Tuples and maps of any make may be compared, and then just differ.
        (Type::Tuple(a), Type::Tuple(b)) => {
            common(&left.ty, &right.ty).filter(|_| a.is_some() && b.is_some()).unwrap_or(Type::Tuple(None))
        }
        (Type::Map(_), Type::Map(_)) if !left.ty.same_shape(&right.ty) => Type::map(Type::Bytearray),
        _ => meet(left, right, "only like values compare", span)?,
    };
    let is_equality = matches!(operator, Comparison::Equal | Comparison::NotEqual);
    match ty {
        Type::Bag(_) => bail!(mismatch(left, right, "bags do not compare", span).with_hint("IsEmpty(DIFF(a, b)) does")),
        Type::Boolean | Type::Tuple(_) | Type::Map(_) if !is_equality => {
            bail!(Diagnostic::error(span, format!("{}, which takes only `==` and `!=`", described(left))))
        }
        _ => Ok(ExprKind::Compare(operator, fit(left, &ty), fit(right, &ty)).typed(Type::Boolean, span)),
    }
}
