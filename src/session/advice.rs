//! Warnings for someone at the prompt, about a LOAD that is allowed but will not do what they want.

use super::{Mode, Session};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::Severity;
use crate::syntax::ast::{Name, Operator, Statement, StatementKind};

impl Session {
    pub(super) fn advise(&self, statement: &Statement) {
        if self.mode != Mode::Prompt || !self.callers.is_empty() {
            return;
        }
        statement.value.visit_operators(&mut |operator| {
            if let Operator::Load { path, .. } = operator {
                self.report(self.advice(statement, path).into_iter().collect());
            }
        });
    }

    fn advice(&self, statement: &Statement, path: &Name) -> Option<Diagnostic> {
        let location = self.location(&path.value).ok()?;
        // Any other statement is about to fail with the same words.
        let error = location.matches().err().filter(|_| matches!(statement.value, StatementKind::Assign { .. }))?;
        Some(Diagnostic { severity: Severity::Warning, span: path.span.clone(), ..Diagnostic::from_error(&error) })
    }
}
