//! GENERATE: its items, and the schema that they make.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::call::Part;
use super::flatten::flatten;
use super::scope::{Named, Scope};
use super::typing::{declare, fit};
use crate::diagnostic::{Diagnostic, Span};
use crate::plan::{Item, build};
use crate::syntax::ast::{self, ExprKind as Written, Spanned};
use crate::types::{Field, Schema};

/// How firmly a field holds its name when another wants it too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// A cast, a conditional or a function passed it on.
    Inherited,
    /// The field is copied, or AS gave the name.
    Own,
}

impl Scope<'_> {
    pub fn generate(&self, written: &[ast::Item]) -> Result<(Vec<Item>, Option<Schema>)> {
        let (mut items, mut fields, mut is_known) = (Vec::new(), Vec::new(), true);
        for item in written {
            let (more, schema) = self.item(item)?;
            let claim = match (&item.declared, &item.expr.value) {
                (Some(_), _) => Claim::Own,
                (None, Written::Column(_) | Written::Range(..)) if more.iter().all(|item| item.expr.is_path()) => {
                    Claim::Own
                }
                (None, _) => Claim::Inherited,
            };
            let span = item.declared.as_ref().map_or(&item.expr.span, |declared| &declared.span);
            items.extend(more);
            is_known &= schema.is_some();
            fields.extend(schema.unwrap_or_default().iter().map(|field| (field.clone(), claim, span)));
        }
        Ok((items, is_known.then(|| with_unique_names(fields)).transpose()?))
    }

    fn item(&self, item: &ast::Item) -> Result<(Vec<Item>, Option<Schema>)> {
        let (declared, span) = (item.declared.as_ref(), &item.expr.span);
        let parts = self.parts(std::slice::from_ref(&item.expr))?;
        match (parts.as_slice(), declared) {
            ([Part::Spread(open)], None) => Ok((vec![Item { expr: open.clone(), flatten: true }], None)),
            ([Part::Spread(_)], Some(declared)) => {
                let first = match &item.expr.value {
                    Written::Range(Some(first), _) => self.index(None, first)?,
                    _ => 0,
                };
                plain(
                    (first..first + declared.value.len()).map(|index| self.field(index, span)).collect(),
                    Some(declared),
                )
            }
            ([Part::One(value)], _) if item.flatten && !matches!(item.expr.value, Written::Range(..)) => {
                match flatten(value, declared)? {
                    Some((expr, schema)) => Ok((vec![Item { expr, flatten: true }], schema)),
                    None => plain(vec![value.clone()], declared),
                }
            }
            _ => plain(super::call::fixed(parts, span).unwrap_or_default(), declared),
        }
    }
}

/// Values that each make one field.
fn plain(values: Vec<Named>, declared: Option<&Spanned<Schema>>) -> Result<(Vec<Item>, Option<Schema>)> {
    let mut schema: Schema = values.iter().map(Named::field).collect();
    if let Some(declared) = declared {
        schema = declare(&declared.value, &schema, &declared.span)?;
    }
    let items = build::items(values.iter().zip(schema.iter()).map(|(value, field)| fit(&value.expr, &field.ty)));
    Ok((items, Some(schema)))
}

/// Of two fields with one name, one that only inherited it gives way.
fn with_unique_names(mut fields: Vec<(Field, Claim, &Span)>) -> Result<Schema> {
    let mut holders: HashMap<String, usize> = HashMap::new();
    for index in 0..fields.len() {
        let (Field { name: Some(name), .. }, claim, span) = fields[index].clone() else { continue };
        let holder = holders.entry(name.clone()).or_insert(index);
        let held = fields[*holder].1;
        if *holder == index {
            continue;
        }
        if claim.min(held) == Claim::Own {
            bail!(Diagnostic::error(span, format!("two fields are named `{name}`")).with_hint("rename one with AS"));
        }
        let loser = if claim > held { std::mem::replace(holder, index) } else { index };
        fields[loser].0.name = None;
    }
    Ok(fields.into_iter().map(|(field, ..)| field).collect())
}
