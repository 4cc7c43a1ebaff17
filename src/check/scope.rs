//! What a name means inside an expression, and what to say when it means nothing.

use anyhow::{Result, bail};

use super::{Checker, label};
use crate::diagnostic::{Diagnostic, Span, closest, counted};
use crate::plan::{Expr, ExprKind, Node, Operator, build};
use crate::syntax::ast::{Column, Spanned};
use crate::types::{Field, Schema, Type};

pub struct Scope<'a> {
    pub checker: &'a Checker<'a>,
    /// The row in hand. It may go on beyond `schema`, as the left side of a join of three does.
    pub row: Expr,
    pub schema: Option<Schema>,
    /// The relation whose rows these are, outside nested operators.
    pub relation: Option<&'a Node>,
    /// The aliases of a nested FOREACH, the latest last.
    pub locals: Vec<(String, Named)>,
    pub outer: Option<&'a Scope<'a>>,
}

/// An expression, and the name that it gives to a field.
#[derive(Clone)]
pub struct Named {
    pub expr: Expr,
    pub name: Option<String>,
}

impl Named {
    pub fn field(&self) -> Field {
        Field { name: self.name.clone(), ty: self.expr.ty.clone() }
    }
}

impl From<Expr> for Named {
    fn from(expr: Expr) -> Self {
        Self { expr, name: None }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn scope(&'a self, relation: &'a Node, span: &Span) -> Scope<'a> {
        Scope { relation: Some(relation), ..self.scope_of(relation.schema.clone(), span) }
    }

    pub(super) fn scope_of(&'a self, schema: Option<Schema>, span: &Span) -> Scope<'a> {
        let row = ExprKind::Row.typed(Type::Tuple(schema.clone()), span);
        Scope { checker: self, row, schema, relation: None, locals: Vec::new(), outer: None }
    }
}

impl<'a> Scope<'a> {
    /// The scope of a nested operator on a bag.
    pub fn inside(&'a self, bag: &Expr) -> Scope<'a> {
        Scope { outer: Some(self), ..self.checker.scope_of(bag.ty.schema().cloned(), &bag.span) }
    }

    pub fn field(&self, index: usize, span: &Span) -> Named {
        let member = member(&self.row, index, span);
        match self.schema.as_ref().and_then(|schema| schema.get(index)) {
            Some(field) => Named { expr: build::cast(&member.expr, &field.ty), name: field.name.clone() },
            None => member,
        }
    }

    pub fn column(&self, column: &Column, span: &Span) -> Result<Named> {
        match column {
            Column::Name(name) => self.lookup(name, span)?.ok_or_else(|| self.unknown(name, span).into()),
            Column::Position(_) => {
                Ok(self.field(self.index(self.schema.as_ref(), &Spanned::new(column.clone(), span))?, span))
            }
        }
    }

    /// A nested alias, a field, or else one of the scope around.
    pub fn lookup(&self, name: &str, span: &Span) -> Result<Option<Named>> {
        if let Some((_, local)) = self.locals.iter().rfind(|(local, _)| local == name) {
            return Ok(Some(local.clone()));
        }
        if let Some(index) = self.find(self.schema.as_ref(), name, span)? {
            return Ok(Some(self.field(index, span)));
        }
        let Some(outer) = self.outer else { return Ok(None) };
        Ok(outer.lookup(name, span)?.map(|found| match found.expr.kind {
            ExprKind::Literal(_) => found,
            _ => Named { expr: ExprKind::Outer(found.expr.clone()).typed(found.expr.ty.clone(), span), ..found },
        }))
    }

    /// Where a column lies in a tuple with this schema.
    pub fn index(&self, schema: Option<&Schema>, column: &Spanned<Column>) -> Result<usize> {
        match (&column.value, schema) {
            (Column::Position(index), Some(schema)) if *index >= schema.len() => {
                let message = format!("there is no `${index}` among {}", counted(schema.len(), "field"));
                bail!(
                    Diagnostic::error(&column.span, message).with_hint(format!("positions start at $0 in ({schema})"))
                )
            }
            (Column::Position(index), _) => Ok(*index),
            (Column::Name(name), _) => {
                self.find(schema, name, &column.span)?.ok_or_else(|| unknown_field(schema, name, &column.span).into())
            }
        }
    }

    fn find(&self, schema: Option<&Schema>, name: &str, span: &Span) -> Result<Option<usize>> {
        let Some(schema) = schema else { return Ok(None) };
        // Pig calls the fields of `FLATTEN(bag.field)` `null::field`, and some scripts do too.
        let name = name.strip_prefix("null::").unwrap_or(name);
        let mut found = matches(schema, name);
        if found.is_empty() {
            found = matches(schema, &self.checker.aliases.relabel(name));
        }
        if found.len() > 1 {
            let names: Vec<String> = found.iter().map(|index| format!("`{}`", schema[*index].label(*index))).collect();
            let error = Diagnostic::error(span, format!("`{name}` could be any of {}", counted(found.len(), "field")));
            bail!(error.with_hint(format!("write {}", names.join(" or "))));
        }
        Ok(found.pop())
    }

    fn unknown(&self, name: &str, span: &Span) -> Diagnostic {
        let error = unknown_field(self.schema.as_ref(), name, span);
        let fields = self.schema.as_deref().unwrap_or_default();
        let holds = |field: &&Field| field.ty.schema().is_some_and(|inner| !matches(inner, name).is_empty());
        let holder = |field: &Field| field.name.clone().unwrap_or_default();
        let bags: Vec<String> = fields.iter().filter(|field| matches!(field.ty, Type::Bag(_))).map(holder).collect();
        let is_alias = self.checker.aliases.get(name).is_some();
        let locals = std::iter::successors(Some(self), |scope| scope.outer).flat_map(|scope| &scope.locals);
        let hint = match fields.iter().find(holds) {
            _ if name.eq_ignore_ascii_case("all") => {
                "to put all rows in one group, leave out BY: GROUP alias ALL".into()
            }
            _ if self.is_group_key(name) => "after GROUP, the key is called `group`".into(),
            Some(field) if field.name.is_some() => format!("it is inside `{0}`: write `{0}.{name}`", holder(field)),
            _ if is_alias && !bags.is_empty() => format!("the bag here is `{}`", bags.join("` or `")),
            _ if is_alias && self.relation.and_then(label) == Some(name) => {
                format!("to work on all rows at once, group them first: g = GROUP {name} ALL;")
            }
            _ if is_alias => format!("`{name}` is a relation; if it has one row, `{name}.field` gives a value of it"),
            _ => match closest(name, locals.map(|(local, _)| local.as_str())) {
                Some(local) => format!("did you mean `{local}`?"),
                None => return error,
            },
        };
        error.with_hint(hint)
    }

    fn is_group_key(&self, name: &str) -> bool {
        let Some(Node { operator: Operator::Group(inputs), .. }) = self.relation else { return false };
        inputs.iter().any(|input| input.key.span.text() == name)
    }
}

/// A member of a tuple, with its name.
pub fn member(tuple: &Expr, index: usize, span: &Span) -> Named {
    let name = tuple.ty.schema().and_then(|schema| schema.get(index)?.name.clone());
    Named { expr: ExprKind::Member(tuple.clone(), index).typed(tuple.ty.member(index).clone(), span), name }
}

/// The fields of exactly this name, or else those whose prefixed name ends in it.
pub fn matches(schema: &[Field], name: &str) -> Vec<usize> {
    let those = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..schema.len()).filter(|index| schema[*index].name.as_deref().is_some_and(test)).collect()
    };
    let exact = those(&|field| field == name);
    if exact.is_empty() { those(&|field| is_prefixed(field, name)) } else { exact }
}

/// Whether `long` is `short` with prefixes.
pub fn is_prefixed(long: &str, short: &str) -> bool {
    long.strip_suffix(short).is_some_and(|prefix| prefix.ends_with("::"))
}

pub fn prefixed(prefix: Option<&str>, field: &Field) -> Field {
    match (prefix, &field.name) {
        (Some(prefix), Some(name)) => Field::named(format!("{prefix}::{name}"), field.ty.clone()),
        _ => field.clone(),
    }
}

fn unknown_field(schema: Option<&Schema>, name: &str, span: &Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("no field named `{name}`"));
    let Some(schema) = schema else {
        return error.with_hint("there is no schema here: use positions such as $0, or name the fields with AS");
    };
    let names = || schema.iter().filter_map(|field| field.name.as_deref());
    let short = |name: &str| name.rsplit("::").next().unwrap_or("").to_owned();
    let shorts: Vec<String> = names().map(short).collect();
    let near = closest(&short(name), shorts.iter().map(String::as_str));
    let labels: Vec<String> = schema.iter().enumerate().map(|(index, field)| field.label(index)).collect();
    error.with_hint(match near.and_then(|near| names().find(|full| short(full) == near)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if schema.is_empty() => "no row is in reach here; text goes in single quotes".into(),
        None => format!("the fields here are {}", listed(&labels)),
    })
}

/// The first of many names.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 24;
    let shown = names.iter().take(MOST).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MOST { format!("{shown} and {} more", names.len() - MOST) } else { shown }
}
