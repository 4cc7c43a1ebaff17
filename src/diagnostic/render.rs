//! Draws a diagnostic with its line of the script.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Severity, printable};

impl Diagnostic {
    /// Lines of the script that are wider than `width` are cut around the place.
    pub fn render(&self, width: usize, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(printable_lines(&self.message)));
        if let Some(source) =
            self.span.source.as_ref().filter(|source| source.text.get(self.span.range.clone()).is_some())
        {
            let place = AnnotationKind::Primary.span(self.span.range.clone());
            let path = Some(source.name.as_str()).filter(|name| !name.is_empty());
            group = group.element(Snippet::source(&source.text).path(path).annotation(place));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.no_name().message(printable_lines(hint)));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(width).render(&[group])
    }
}

/// Messages quote data, and some have several lines.
fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}
