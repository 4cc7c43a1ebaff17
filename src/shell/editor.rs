//! What rustyline asks while a line is typed: colours, a hint from history, and completions.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use rustyline::completion::{Completer, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hinter, HistoryHinter};
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

use super::complete::Vocabulary;
use crate::explore::Screen;
use crate::syntax::pieces::{Kind, pieces};
use crate::syntax::{COMMANDS, KEYWORDS, OPERATORS, TYPES, is_one_of};

pub struct Assistant {
    pub vocabulary: Vocabulary,
    /// The statement's lines before this one.
    pub earlier: String,
    pub screen: Screen,
}

/// A line in colour. `earlier` tells whether it starts inside a comment or a string.
pub fn highlighted(earlier: &str, line: &str, screen: Screen) -> String {
    let text = format!("{earlier}{line}");
    let mut coloured = String::new();
    let mut starts_statement = true;
    for piece in pieces(&text) {
        let after = text[piece.start + piece.text.len()..].trim_start();
        let style = match piece.kind {
            Kind::Quoted => AnsiColor::Green.on_default(),
            Kind::Number => AnsiColor::Yellow.on_default(),
            Kind::Comment => Style::new().dimmed(),
            Kind::Directive => AnsiColor::Magenta.on_default(),
            Kind::Word if after.starts_with(':') || after.starts_with('=') && !after.starts_with("==") => Style::new(),
            Kind::Word if is_one_of(piece.text, KEYWORDS) || is_one_of(piece.text, OPERATORS) => {
                AnsiColor::Blue.on_default().bold()
            }
            Kind::Word if starts_statement && is_one_of(piece.text, COMMANDS) => AnsiColor::Blue.on_default().bold(),
            Kind::Word if is_one_of(piece.text, TYPES) => AnsiColor::Magenta.on_default(),
            Kind::Word if after.starts_with('(') => AnsiColor::Cyan.on_default(),
            Kind::Word | Kind::Other => Style::new(),
        };
        starts_statement = matches!(piece.text, ";" | "\n") || starts_statement && piece.text.trim().is_empty();
        coloured += &screen.paint(style, piece.text.get(earlier.len().saturating_sub(piece.start)..).unwrap_or(""));
    }
    coloured
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _cursor: usize) -> Cow<'l, str> {
        highlighted(&self.earlier, line, self.screen).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        self.screen.paint(Style::new().dimmed(), hint).into()
    }

    /// Any letter may complete a keyword.
    fn highlight_char(&self, _line: &str, _cursor: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Hinter for Assistant {
    type Hint = String;

    fn hint(&self, line: &str, cursor: usize, context: &Context<'_>) -> Option<String> {
        // Without colour, a hint would look as if it had been typed.
        HistoryHinter::new().hint(line, cursor, context).filter(|hint| self.screen.colour && !hint.contains('\n'))
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _context: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        // A tab that starts a line is indentation, as in a pasted script.
        if line[..cursor].trim().is_empty() {
            return Ok((cursor, vec![Pair { display: String::new(), replacement: "    ".into() }]));
        }
        let (typed, words) = self.vocabulary.complete(&format!("{}{}", self.earlier, &line[..cursor]), &line[cursor..]);
        let pairs = words.into_iter().map(|word| Pair { display: word.clone(), replacement: word });
        Ok((cursor.saturating_sub(typed), pairs.collect()))
    }
}

impl Validator for Assistant {}
impl Helper for Assistant {}
