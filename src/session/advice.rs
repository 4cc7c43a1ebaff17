//! Warnings about a LOAD or STORE that is allowed, but will not do what its author wants.

use super::{Mode, Session};
use crate::diagnostic::{Diagnostic, Severity};
use crate::storage;
use crate::syntax::ast::{Name, Operator, Spanned, Statement, StatementKind};
use crate::syntax::quote;
use crate::types::FunctionSpec;

impl Session {
    pub(super) fn advise(&self, statement: &Statement) {
        let mut advice = Vec::new();
        if let StatementKind::Store { using: Some(using), .. } = &statement.value {
            advice.extend(self.lost_arguments(using));
        }
        statement.value.visit_operators(&mut |operator| {
            let Operator::Load { path, using, schema } = operator else { return };
            advice.extend(using.as_ref().and_then(|using| self.lost_arguments(using)));
            // Other statements read at once, and so fail with the same words.
            let is_assignment = matches!(statement.value, StatementKind::Assign { .. });
            if self.mode == Mode::Prompt && is_assignment {
                advice.extend(self.missing_input(path));
            }
            if self.shows_values() && using.is_none() && self.settings.get("pig.default.load.func").is_none() {
                advice.extend(self.other_format(statement, path, schema.is_some()));
            }
        });
        self.report(advice);
    }

    fn lost_arguments(&self, using: &Spanned<FunctionSpec>) -> Option<Diagnostic> {
        let FunctionSpec { name, arguments } = &using.value;
        self.definitions
            .functions
            .get(name)
            .filter(|defined| !arguments.is_empty() && defined.arguments != *arguments)?;
        let warning = Diagnostic::warning(
            &using.span,
            format!("these arguments are ignored, as in Pig, since `{name}` is DEFINEd"),
        );
        Some(warning.with_hint("move them to the DEFINE"))
    }

    fn missing_input(&self, path: &Name) -> Option<Diagnostic> {
        let error = self.location(&path.value).ok()?.matches().err()?;
        Some(Diagnostic { severity: Severity::Warning, span: path.span.clone(), ..Diagnostic::from_error(&error) })
    }

    fn other_format(&self, statement: &Statement, path: &Name, has_schema: bool) -> Option<Diagnostic> {
        let format = storage::sniff(&self.location(&path.value).ok()?, &*self.context().ok()?)?;
        let alias = match &statement.value {
            StatementKind::Assign { alias: Some(alias), .. } => format!("{} = ", alias.value),
            _ => String::new(),
        };
        let line = format!(
            "{alias}LOAD {} USING AutoStorage(){};",
            quote(&path.value),
            if has_schema { " AS (...)" } else { "" }
        );
        let message = format!("this looks like {format}, but a plain LOAD only splits lines at tabs");
        Some(Diagnostic::warning(&path.span, message).with_hint(format!("to read it as it is: {line}")))
    }
}
