//! Which types meet, and which convert.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::diagnostic::{Diagnostic, Span, counted};
use crate::plan::{Expr, ExprKind};
use crate::types::{Field, Schema, Type, Value};

/// Each widens to those after it. That biginteger comes after double is Pig's doing.
const NUMBERS: [Type; 6] = [Type::Int, Type::Long, Type::Float, Type::Double, Type::BigInteger, Type::BigDecimal];

/// The expression as a value of this type. A change of names alone costs nothing.
pub fn convert(expr: &Expr, ty: &Type, span: &Span) -> Expr {
    match &expr.kind {
        _ if expr.ty == *ty => expr.clone(),
        ExprKind::Literal(value) if value.is_null() || is_empty_bag(expr) && matches!(ty, Type::Bag(_)) => {
            ExprKind::Literal(value.clone()).typed(ty.clone(), span)
        }
        ExprKind::Row => ExprKind::Cast(expr.clone()).typed(ty.clone(), span),
        kind if expr.ty.same_shape(ty) && !expr.is_volatile() => kind.clone().typed(ty.clone(), &expr.span),
        _ => ExprKind::Cast(expr.clone()).typed(ty.clone(), span),
    }
}

/// Like [`convert`], where names do not matter.
pub fn fit(expr: &Expr, ty: &Type) -> Expr {
    if expr.ty.same_shape(ty) { expr.clone() } else { convert(expr, ty, &expr.span) }
}

fn is_empty_bag(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Literal(Value::Bag(items)) if items.is_empty())
}

/// The type in which two values meet, with the names of the first.
pub fn common(left: &Type, right: &Type) -> Option<Type> {
    let place = |ty| NUMBERS.iter().position(|number| number == ty);
    Some(match (left, right) {
        (Type::Bytearray, other) | (other, Type::Bytearray) => other.clone(),
        (Type::Tuple(Some(left)), Type::Tuple(Some(right))) if left.len() == right.len() => {
            let member = |(a, b): (&Field, &Field)| Some(Field { name: a.name.clone(), ty: common(&a.ty, &b.ty)? });
            Type::Tuple(Some(left.iter().zip(right.iter()).map(member).collect::<Option<_>>()?))
        }
        (Type::Tuple(None), Type::Tuple(_)) => left.clone(),
        (Type::Tuple(_), Type::Tuple(None)) => left.clone(),
        (Type::Bag(_), Type::Bag(_)) if left.schema().is_some_and(|schema| schema.is_empty()) => right.clone(),
        (Type::Bag(_), Type::Bag(_)) if right.schema().is_some_and(|schema| schema.is_empty()) => left.clone(),
        (Type::Bag(left), Type::Bag(right)) => with_tuple(left, common(&left.ty, &right.ty)?),
        (Type::Map(left), Type::Map(right)) if **left == Type::Bytearray || **right == Type::Bytearray => {
            Type::Map(left.clone())
        }
        (Type::Map(left), Type::Map(right)) => Type::map(common(left, right)?),
        _ if left == right => left.clone(),
        _ => NUMBERS[place(left)?.max(place(right)?)].clone(),
    })
}

/// A bag with another tuple type, which keeps the tuple's name.
pub fn with_tuple(tuple: &Field, ty: Type) -> Type {
    Type::Bag(Arc::new(Field { name: tuple.name.clone(), ty }))
}

/// Whether a cast may ask for it.
pub fn converts(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Bytearray, _) | (_, Type::Bytearray) => true,
        (Type::Tuple(Some(from)), Type::Tuple(Some(to))) => {
            from.iter().zip(to.iter()).all(|(a, b)| converts(&a.ty, &b.ty))
        }
        (Type::Tuple(_), Type::Tuple(_)) => true,
        (Type::Bag(from), Type::Bag(to)) => converts(&from.ty, &to.ty),
        (Type::Map(from), Type::Map(to)) => converts(from, to),
        (Type::DateTime, other) | (other, Type::DateTime) => {
            matches!(other, Type::DateTime | Type::Chararray | Type::Long)
        }
        _ => !from.is_complex() && !to.is_complex(),
    }
}

/// What AS makes of the fields that are there. What it leaves out, they keep.
pub fn declare(declared: &Schema, found: &Schema, span: &Span) -> Result<Schema> {
    if declared.len() != found.len() {
        let (named, there) = (counted(declared.len(), "field"), counted(found.len(), "field"));
        let error = Diagnostic::error(span, format!("AS gives {named} to a value of {there}"));
        bail!(error.with_hint(format!("the value has ({found})")));
    }
    declared.iter().zip(found.iter()).map(|(declared, found)| declare_field(declared, found, span)).collect()
}

pub fn declare_field(declared: &Field, found: &Field, span: &Span) -> Result<Field> {
    let ty = match (&declared.ty, &found.ty) {
        (Type::Bytearray, _) | (Type::Tuple(None), Type::Tuple(_)) => found.ty.clone(),
        (Type::Tuple(Some(declared)), Type::Tuple(Some(found))) => Type::Tuple(Some(declare(declared, found, span)?)),
        (Type::Bag(_), Type::Bag(_)) if found.ty.schema().is_some_and(|schema| schema.is_empty()) => {
            declared.ty.clone()
        }
        (Type::Bag(declared), Type::Bag(found)) => Type::Bag(Arc::new(declare_field(declared, found, span)?)),
        (Type::Map(values), Type::Map(_)) if **values == Type::Bytearray => found.ty.clone(),
        (to, from) if converts(from, to) => to.clone(),
        (to, from) => bail!(Diagnostic::error(span, format!("{} cannot be declared as {}", a(from), a(to)))),
    };
    Ok(Field { name: declared.name.clone().or_else(|| found.name.clone()), ty })
}

/// The type of a literal.
pub fn type_of(value: &Value) -> Type {
    match value {
        Value::Tuple(members) => Type::tuple_of(members.iter().map(type_of)),
        Value::Bag(tuples) => {
            let first = tuples.first().map_or(Type::tuple_of([]), type_of);
            Type::bag(first.schema().filter(|_| tuples.iter().all(|tuple| type_of(tuple) == first)).cloned())
        }
        simple => simple.outer_type(),
    }
}

/// `an int`, `a bag`.
pub fn a(ty: &Type) -> String {
    format!("{} {}", if *ty == Type::Int { "an" } else { "a" }, ty.keyword())
}

/// `` `age` is an int ``
pub fn described(expr: &Expr) -> String {
    let ty = if expr.ty.is_complex() { format!("{} {}", a(&expr.ty), expr.ty) } else { a(&expr.ty) };
    format!("`{}` is {ty}", expr.span.text())
}
