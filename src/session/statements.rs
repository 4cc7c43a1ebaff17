//! What each statement does to the session.

use std::sync::atomic::Ordering;

use anyhow::{Result, bail};

use super::queue::Step;
use super::{Flow, Mode, Session};
use crate::check::{Alias, Checker};
use crate::diagnostic::{Cancelled, Diagnostic, Located, Span};
use crate::plan::Relation;
use crate::syntax::ast::{self, Column, ExprKind, Inspection, RelationKind, Spanned, Statement, StatementKind};
use crate::types::Schema;

impl Session {
    pub(super) fn queue_all(&mut self, statements: &[Statement]) -> Result<Flow> {
        for (index, statement) in statements.iter().enumerate() {
            if self.cancel.load(Ordering::Relaxed) {
                bail!(Cancelled);
            }
            let flow = self.queue(statement).map_err(|error| self.with_all_missing(error, &statements[index..]));
            if flow.at(&statement.span)? == Flow::Quit {
                return Ok(Flow::Quit);
            }
            if self.mode == Mode::Prompt && self.callers.is_empty() {
                self.finish_waiting()?;
            }
            self.history.record(statement);
        }
        Ok(Flow::Continue)
    }

    fn queue(&mut self, statement: &Statement) -> Result<Flow> {
        let span = &statement.span;
        self.finish_stores_named_in(statement)?;
        match &statement.value {
            StatementKind::Assign { alias, relation } => {
                self.define(|checker| Ok(vec![checker.assignment(alias.as_ref(), relation, span)?]))?;
            }
            StatementKind::Split { input, branches } => self.define(|checker| checker.split(input, branches, span))?,
            StatementKind::Assert { input, condition, message } => {
                self.define(|checker| Ok(vec![checker.assertion(input, condition, message.as_deref(), span)?]))?;
            }
            StatementKind::Store { input, path, using } => {
                let relation = self.check(|checker| checker.relation(input))?;
                let (storer, location) =
                    (self.storer(using.as_ref(), &path.span)?, self.location(&path.value).at(&path.span)?);
                self.wait(Step::Store { relation, location, storer, span: span.clone() })?;
            }
            StatementKind::Preview(relation) => {
                self.define(|checker| Ok(vec![checker.assignment(None, relation, span)?]))?;
                if self.shows_values() {
                    self.inspect(Inspection::Dump, None, span)?;
                }
            }
            StatementKind::Evaluate(expr) => self.evaluate(expr)?,
            StatementKind::Inspect { how, input } => self.inspect(*how, input.as_ref(), span)?,
            StatementKind::DefineFunction { alias, spec } => {
                self.definitions.functions.insert(alias.value.clone(), spec.clone());
            }
            StatementKind::DefineCommand { alias, command } => {
                self.definitions.commands.insert(alias.value.clone(), command.clone());
            }
            StatementKind::DefineMacro(definition) => self.macros.define(definition)?,
            StatementKind::CallMacro(call) => match &call.otherwise {
                Some(expr) if self.shows_values() && !self.macros.contains(&call.name.value) => self.evaluate(expr)?,
                _ => self.call_macro(call)?,
            },
            StatementKind::Import(path) => self.import(path)?,
            StatementKind::Register { path, language, namespace } => {
                self.register(path, language.as_ref(), namespace.as_deref())?;
            }
            StatementKind::Set { key, value } => self.set(key.as_deref(), value.as_deref())?,
            StatementKind::Save { alias, path } => self.save(alias, path)?,
            StatementKind::Shell(command) => self.shell(command)?,
            StatementKind::Grunt { verb, words } => return self.command(*verb, words, span),
        }
        Ok(Flow::Continue)
    }

    pub(super) fn check<T>(&self, work: impl FnOnce(&Checker<'_>) -> Result<T>) -> Result<T> {
        let checker = Checker::new(&self.aliases, self);
        let result = work(&checker)?;
        self.report(checker.take_warnings());
        Ok(result)
    }

    fn define(&mut self, work: impl FnOnce(&Checker<'_>) -> Result<Vec<Alias>>) -> Result<()> {
        let (aliases, used) = self.check(|checker| Ok((work(checker)?, checker.take_used())))?;
        self.history.note(aliases.iter().map(|alias| alias.name.clone()).collect(), used);
        aliases.into_iter().for_each(|alias| self.aliases.define(alias));
        Ok(())
    }

    pub(super) fn report(&self, warnings: Vec<Diagnostic>) {
        warnings.iter().for_each(|warning| self.console.report(warning));
    }

    fn shows_values(&self) -> bool {
        matches!(self.mode, Mode::Prompt | Mode::Snippet)
    }

    fn evaluate(&mut self, expr: &ast::Expr) -> Result<()> {
        if !self.shows_values() {
            let error = Diagnostic::error(&expr.span, format!("expected a statement, found `{}`", expr.span.text()));
            bail!(error.with_hint("only the prompt shows a bare value; a script says DUMP"));
        }
        let relation = match &expr.value {
            ExprKind::Column(Column::Name(alias)) => self.aliases.find(alias, &expr.span)?.relation.clone(),
            _ => self.check(|checker| checker.evaluation(expr))?,
        };
        self.wait(Step::Dump { relation, span: expr.span.clone() })
    }

    pub(super) fn inspect(&mut self, how: Inspection, input: Option<&ast::Relation>, span: &Span) -> Result<()> {
        let last = Spanned::new(RelationKind::Last, span);
        let input = input.unwrap_or(&last);
        let name = match &input.value {
            RelationKind::Alias(name) => name.clone(),
            RelationKind::Last => self.aliases.last(span)?.name.clone(),
            RelationKind::Operator(_) => "@".into(),
        };
        if let Some(schema) = self.inner_schema(&name, &input.span).filter(|_| how == Inspection::Describe) {
            return self.print(plain_description(&name, schema?.as_ref()));
        }
        let relation: Relation = self.check(|checker| checker.relation(input))?;
        match how {
            Inspection::Dump => self.wait(Step::Dump { relation, span: span.clone() }),
            Inspection::Describe => self.print(plain_description(&name, relation.schema.as_ref())),
            Inspection::Explain => {
                self.print(crate::engine::explain(&[relation], crate::engine::ExplainFormat::Text, &*self.context()?)?)
            }
            _ => bail!("snout cannot do this"),
        }
    }

    /// The schema of `alias::inner`, if the name has that form.
    fn inner_schema(&self, name: &str, span: &Span) -> Option<Result<Option<Schema>>> {
        let (outer, inner) = name.split_once("::").filter(|_| self.aliases.get(name).is_none())?;
        Some(self.aliases.find(outer, span).and_then(|alias| {
            let found = alias.inner.iter().rfind(|(name, _)| name == inner).map(|(_, schema)| schema.clone());
            found.ok_or_else(|| {
                Diagnostic::error(span, format!("the FOREACH of `{outer}` names no bag `{inner}`")).into()
            })
        }))
    }
}

fn plain_description(name: &str, schema: Option<&Schema>) -> String {
    schema.map_or_else(|| format!("Schema for {name} unknown.\n"), |schema| format!("{name}: {{{schema}}}\n"))
}
