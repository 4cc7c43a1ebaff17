//! DUMP, DESCRIBE and the other statements that show something.

use anyhow::{Context as _, Result, bail};

use super::queue::Step;
use super::{Mode, Session};
use crate::column::Rows;
use crate::column::print::print_dump;
use crate::diagnostic::{Diagnostic, Located, Span};
use crate::engine::{self, ExplainFormat, Viewer};
use crate::explore::{self, Runner, Screen, Table};
use crate::plan::Relation;
use crate::storage::Append;
use crate::syntax::ast::{self, Column, ExprKind, Inspection, Name, RelationKind, Spanned};
use crate::types::{Schema, Type};

impl Session {
    /// A bare alias or expression.
    pub(super) fn evaluate(&mut self, expr: &ast::Expr) -> Result<()> {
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

    pub(super) fn shows_values(&self) -> bool {
        matches!(self.mode, Mode::Prompt | Mode::Snippet)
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
            return self.print(self.description(&name, schema?.as_ref()));
        }
        let relation = self.check(|checker| checker.relation(input))?;
        match how {
            Inspection::Dump => self.wait(Step::Dump { relation, span: span.clone() }),
            Inspection::Describe if relation.schema.is_some() || self.screen().is_none() => {
                self.print(self.description(&name, relation.schema.as_ref()))
            }
            _ => self.wait(Step::Look { how, name, relation, span: span.clone() }),
        }
    }

    /// Does an inspection that may read rows, and gives its text.
    pub(super) fn look(&self, how: Inspection, name: &str, relation: &Relation) -> Result<String> {
        let screen = self.console.screen().unwrap_or(Screen::PAPER);
        // SUMMARIZE reads every field once. Keeping them all would take longer than it does itself.
        let context =
            self.context_with(if how == Inspection::Summarize { &[("snout.cache", "false")] } else { &[] })?;
        self.job(&context, |context| {
            let runner = Runner { engine: &self.engine, context };
            match how {
                Inspection::Illustrate => {
                    explore::illustrate(relation, runner, self.context_with(&[("snout.threads", "1")])?, screen)
                }
                Inspection::Summarize => explore::summarize(relation, runner, screen),
                Inspection::Plot => explore::plot(relation, runner, screen),
                Inspection::Explain => engine::explain(std::slice::from_ref(relation), ExplainFormat::Text, context),
                Inspection::Describe | Inspection::Dump => explore::describe_unknown(name, relation, runner, screen),
            }
        })
    }

    /// EXPLAIN or ILLUSTRATE with flags. With `-script` and no alias, they take what the script stores.
    pub(super) fn inspect_with_flags(&mut self, how: Inspection, words: &[Name], span: &Span) -> Result<()> {
        let (parameters, words) = self.with_parameter_flags(words)?;
        let (mut script, mut out, mut alias, mut format) = (None, None, None, ExplainFormat::Text);
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match word.value.as_str() {
                "-script" => script = words.next(),
                "-out" => out = words.next(),
                "-dot" => format = ExplainFormat::Dot,
                "-brief" => {}
                flag if flag.starts_with('-') => bail!(
                    Diagnostic::error(&word.span, format!("snout has no `{flag}` here"))
                        .with_hint("it has -script, -param, -param_file, -out, -dot and -brief")
                ),
                _ => alias = Some(word),
            }
        }
        let chosen = |session: &mut Self| match (alias, std::mem::take(&mut session.checked)) {
            (Some(alias), _) => Ok(vec![session.aliases.find(&alias.value, &alias.span)?.relation.clone()]),
            (None, outputs) if outputs.is_empty() => Ok(vec![session.aliases.last(span)?.relation.clone()]),
            (None, outputs) => Ok(outputs),
        };
        self.finish_waiting()?;
        let relations = match script {
            None => chosen(self)?,
            Some(script) => self.isolated(|session| {
                let mode = std::mem::replace(&mut session.mode, Mode::Check);
                let result = session.include(script, parameters);
                session.mode = mode;
                result.and(chosen(session))
            })?,
        };
        let text = match how {
            Inspection::Explain => engine::explain(&relations, format, &*self.context()?)?,
            _ => relations.iter().map(|relation| self.look(how, "", relation)).collect::<Result<Vec<_>>>()?.join("\n"),
        };
        let Some(out) = out else { return self.print(text) };
        let path = self.settings.working_folder.join(&out.value);
        let path = if path.is_dir() {
            path.join(if format == ExplainFormat::Dot { "plan.dot" } else { "plan.txt" })
        } else {
            path
        };
        std::fs::write(&path, text).with_context(|| format!("cannot write `{}`", path.display())).at(&out.span)
    }

    pub(super) fn list_aliases(&mut self) -> Result<()> {
        let names: Vec<&str> = self.aliases.iter().map(|alias| alias.name.as_str()).collect();
        self.print(match self.screen() {
            Some(screen) => explore::list_aliases(&self.aliases, screen),
            None => format!("aliases: [{}]\n", names.join(", ")),
        })
    }

    /// What shows a DUMP, and the rows that it wants.
    pub(super) fn viewer(&self, relation: &Relation) -> Result<(Relation, Box<dyn Viewer + '_>)> {
        let console = self.console.as_ref();
        let Some(screen) = self.screen() else {
            return Ok((relation.clone(), Box::new(PlainDump { ty: relation.row_type(), console })));
        };
        let table = Table::new(relation, screen, &self.settings, |text| console.print(text.as_bytes()))?;
        Ok((table.relation(), Box::new(table)))
    }

    /// The screen, unless the user wants Pig's own text on it.
    fn screen(&self) -> Option<Screen> {
        self.console.screen().filter(|_| !matches!(self.settings.flag("snout.tables"), Ok(Some(false))))
    }

    fn description(&self, name: &str, schema: Option<&Schema>) -> String {
        match (schema, self.screen()) {
            (None, _) => format!("Schema for {name} unknown.\n"),
            (Some(schema), None) => format!("{name}: {{{schema}}}\n"),
            (Some(schema), Some(screen)) => explore::describe(schema, screen),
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

/// DUMP as Pig prints it.
struct PlainDump<'a> {
    ty: Type,
    console: &'a dyn super::Console,
}

impl Viewer for PlainDump<'_> {
    fn view(&self, rows: &Rows) -> Result<Append<'_>> {
        let mut text = Vec::new();
        print_dump(rows, &self.ty, &mut text);
        Ok(Box::new(move || self.console.print(&text)))
    }
}
