//! The names of relations.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::diagnostic::{Diagnostic, Span, closest};
use crate::plan::Relation;
use crate::types::Schema;

#[derive(Clone)]
pub struct Alias {
    pub name: String,
    pub relation: Relation,
    /// The bags that a nested FOREACH named, for `DESCRIBE alias::inner`.
    pub inner: Vec<(String, Option<Schema>)>,
    pub(super) depth: usize,
}

#[derive(Clone, Default)]
pub struct Aliases {
    by_name: BTreeMap<String, Alias>,
    last: Option<String>,
    mask: Option<Mask>,
}

/// Inside a macro, Pig renames the aliases that the caller does not know, which shows in field names.
#[derive(Clone)]
struct Mask {
    name: String,
    call: usize,
    public: Vec<String>,
}

impl Aliases {
    pub fn define(&mut self, alias: Alias) {
        self.last = Some(alias.name.clone());
        self.by_name.insert(alias.name.clone(), alias);
    }

    pub fn get(&self, name: &str) -> Option<&Alias> {
        self.by_name.get(name)
    }

    /// In the order of their names, without the relation that `=>` left unnamed.
    pub fn iter(&self) -> impl Iterator<Item = &Alias> {
        self.by_name.values().filter(|alias| alias.name != "@")
    }

    pub fn find(&self, name: &str, span: &Span) -> Result<&Alias> {
        self.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.iter().map(|alias| alias.name.as_str()).collect();
            let hint = match closest(name, names.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if names.is_empty() => format!("define it first: {name} = LOAD 'file';"),
                None => {
                    format!("there {} {}", if names.len() == 1 { "is" } else { "are" }, super::scope::listed(&names))
                }
            };
            Diagnostic::error(span, format!("no alias named `{name}`")).with_hint(hint).into()
        })
    }

    /// `@`
    pub fn last(&self, span: &Span) -> Result<&Alias> {
        let last = self.last.as_ref().and_then(|name| self.get(name));
        last.ok_or_else(|| Diagnostic::error(span, "no relation has been defined yet").into())
    }

    /// A copy for a macro's body. `public` are the arguments and outputs of its call.
    pub fn for_macro(&self, name: &str, call: usize, public: Vec<String>) -> Self {
        Self { mask: Some(Mask { name: name.into(), call, public }), ..self.clone() }
    }

    /// What the plan calls a relation of this name.
    pub(super) fn label(&self, name: &str) -> String {
        match &self.mask {
            Some(mask) if !mask.public.iter().any(|public| public == name) => {
                format!("macro_{}_{name}_{}", mask.name, mask.call)
            }
            _ => name.into(),
        }
    }

    /// A field's name with each alias in it replaced by its label. They differ in a macro, and after `b = a;`.
    pub(super) fn relabel(&self, field: &str) -> String {
        let label = |part| self.get(part).and_then(|alias| alias.relation.alias.as_deref()).unwrap_or(part);
        field.split("::").map(label).collect::<Vec<_>>().join("::")
    }
}
