//! What the parsers read, and how they fail.

use std::str::{CharIndices, Chars};
use std::sync::Arc;

use nom::error::{ErrorKind, ParseError};

use crate::diagnostic::{Diagnostic, Source, Span};
use crate::syntax::pieces::line_length;

/// How deep brackets, operators and CASE branches may nest. Every later stage recurses as deep.
pub const MAX_NESTING: usize = 1000;

/// The rest of a source.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a str,
    source: &'a Arc<Source>,
    at: usize,
    depth: usize,
}

pub type Parsed<'a, T> = nom::IResult<Input<'a>, T, Fault>;

pub enum Fault {
    /// This rule does not start here.
    Absent,
    /// With `unfinished`, the text ended too soon.
    Mistake { diagnostic: Box<Diagnostic>, unfinished: bool },
}

pub fn absent<'a, T>() -> Parsed<'a, T> {
    Err(nom::Err::Error(Fault::Absent))
}

pub fn mistake<'a, T>(diagnostic: Diagnostic) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Fault::Mistake { diagnostic: Box::new(diagnostic), unfinished: false }))
}

pub fn unfinished<'a, T>(diagnostic: Diagnostic) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Fault::Mistake { diagnostic: Box::new(diagnostic), unfinished: true }))
}

impl<'a> Input<'a> {
    pub fn new(source: &'a Arc<Source>) -> Self {
        Self { text: &source.text, source, at: 0, depth: 0 }
    }

    pub fn advance(self, length: usize) -> Self {
        Self { text: &self.text[length..], at: self.at + length, ..self }
    }

    /// Past blanks and comments. A comment that is never closed stays.
    pub fn trimmed(self) -> Self {
        let mut rest = self.text.trim_start();
        loop {
            rest = match rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
                Some((_, after)) => after.trim_start(),
                None if rest.starts_with("--") => rest[line_length(rest)..].trim_start(),
                None => return self.advance(self.text.len() - rest.len()),
            };
        }
    }

    /// The place of the next `length` bytes.
    pub fn span(self, length: usize) -> Span {
        Span { source: Some(self.source.clone()), range: self.at..self.at + length }
    }

    /// The place of the tokens between here and `rest`.
    pub fn span_to(self, rest: Self) -> Span {
        let start = self.trimmed();
        start.span(rest.at.saturating_sub(start.at))
    }

    /// One level further in.
    pub fn deeper(self) -> Result<Self, nom::Err<Fault>> {
        if self.depth < MAX_NESTING {
            return Ok(Self { depth: self.depth + 1, ..self });
        }
        let diagnostic = Diagnostic::error(&self.span(0), format!("this is nested over {MAX_NESTING} levels deep"));
        mistake(diagnostic.with_hint("split it into several statements")).map(|(input, ())| input)
    }

    /// Back at the level of `outer`.
    pub fn level_of(self, outer: Self) -> Self {
        Self { depth: outer.depth, ..self }
    }
}

impl ParseError<Input<'_>> for Fault {
    fn from_error_kind(_: Input<'_>, _: ErrorKind) -> Self {
        Self::Absent
    }

    fn append(_: Input<'_>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> nom::Input for Input<'a> {
    type Item = char;
    type Iter = Chars<'a>;
    type IterIndices = CharIndices<'a>;

    fn input_len(&self) -> usize {
        self.text.len()
    }

    fn take(&self, index: usize) -> Self {
        Self { text: &self.text[..index], ..*self }
    }

    fn take_from(&self, index: usize) -> Self {
        self.advance(index)
    }

    fn take_split(&self, index: usize) -> (Self, Self) {
        (self.take_from(index), self.take(index))
    }

    fn position<P: Fn(char) -> bool>(&self, predicate: P) -> Option<usize> {
        self.text.find(predicate)
    }

    fn iter_elements(&self) -> Chars<'a> {
        self.text.chars()
    }

    fn iter_indices(&self) -> CharIndices<'a> {
        self.text.char_indices()
    }

    fn slice_index(&self, count: usize) -> Result<usize, nom::Needed> {
        self.text.slice_index(count)
    }
}
