//! Finds functions, loaders, storers and programs by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::Session;
use crate::builtins::{self, Argument, CallSite, Function};
use crate::check::Catalog;
use crate::diagnostic::{Diagnostic, Located, Span};
use crate::plan::{Load, Streamer};
use crate::storage::{self, Storer};
use crate::syntax::ast::{Command, Name, Spanned, Through};
use crate::syntax::parse_function_spec;
use crate::types::{FunctionSpec, Schema};

/// What DEFINE and REGISTER have said.
#[derive(Clone, Default)]
pub struct Definitions {
    pub functions: BTreeMap<String, FunctionSpec>,
    pub commands: BTreeMap<String, Command>,
}

impl Session {
    pub(super) fn register(&mut self, _path: &Name, language: Option<&Name>, _namespace: Option<&str>) -> Result<()> {
        if let Some(language) = language {
            bail!(Diagnostic::error(&language.span, format!("snout cannot run {}", language.value)));
        }
        Ok(())
    }

    pub(super) fn storer(&self, using: Option<&Spanned<FunctionSpec>>, path: &Span) -> Result<Arc<dyn Storer>> {
        let (spec, span) = self.format(using, "pig.default.store.func", path)?;
        storage::storer(&spec).at(&span)?.ok_or_else(|| self.missing("storer", &spec.name, &span).into())
    }

    /// The loader or storer after USING, or else the one that a setting names.
    fn format(
        &self,
        using: Option<&Spanned<FunctionSpec>>,
        setting: &str,
        path: &Span,
    ) -> Result<(FunctionSpec, Span)> {
        Ok(match using {
            // As in Pig, a DEFINE's arguments hold, whatever is written here.
            Some(Spanned { value, span }) => {
                (self.definitions.functions.get(&value.name).unwrap_or(value).clone(), span.clone())
            }
            None => (parse_function_spec(self.settings.get(setting).unwrap_or("PigStorage"))?, path.clone()),
        })
    }

    /// Whether there is a function, loader or storer of this name.
    pub(super) fn knows(&self, name: &str) -> bool {
        builtins::find(name).is_some() || storage::format(name).is_some()
    }

    /// The names of the functions that REGISTER has brought.
    pub(super) fn external_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// The REGISTERed jars that are not there.
    pub(super) fn missing_jars(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Catalog for Session {
    fn function(&self, name: &Name, arguments: &[Argument], spread: bool) -> Result<Function> {
        let plain = FunctionSpec { name: name.value.clone(), arguments: Vec::new() };
        let spec = self.definitions.functions.get(&name.value).unwrap_or(&plain);
        let call = CallSite { spec, arguments, spread, span: &name.span };
        builtins::bind(&call)?.ok_or_else(|| self.missing("function", &spec.name, &name.span).into())
    }

    fn load(&self, path: &Name, using: Option<&Spanned<FunctionSpec>>) -> Result<Load> {
        let (spec, span) = self.format(using, "pig.default.load.func", &path.span)?;
        let loader = storage::loader(&spec).at(&span)?.ok_or_else(|| self.missing("loader", &spec.name, &span))?;
        Ok(Load { location: self.location(&path.value).at(&path.span)?, spec, loader })
    }

    fn schema(&self, load: &Load) -> Result<Option<Schema>> {
        let context = self.context()?;
        let schema = load.loader.schema(&load.location, &context);
        self.report(context.take_warnings());
        schema
    }

    fn streamer(
        &self,
        _through: &Spanned<Through>,
        _from: Option<&Schema>,
        _to: Option<&Schema>,
    ) -> Result<Arc<dyn Streamer>> {
        bail!("snout cannot STREAM")
    }
}
