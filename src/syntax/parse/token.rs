//! Words and symbols, each after any blanks and comments, and the wording of "expected ...".

use nom::Parser;
use nom::multi::separated_list1;

use super::input::{Fault, Input, Parsed, absent, mistake, unfinished};
use crate::diagnostic::{Diagnostic, closest};
use crate::syntax::ast::{Name, Spanned};
use crate::syntax::pieces::{is_word_character, word_length};

pub trait Rule<'a, T>: Parser<Input<'a>, Output = T, Error = Fault> {}
impl<'a, T, P: Parser<Input<'a>, Output = T, Error = Fault>> Rule<'a, T> for P {}

/// Words that never name a field or an alias. Pig reserves many more, which we need not.
const RESERVED: &[&str] = &["AND", "AS", "BY", "GENERATE", "INTO", "IS", "MATCHES", "NOT", "OR", "USING"];

pub fn end(input: Input<'_>) -> Parsed<'_, ()> {
    let input = input.trimmed();
    if input.text.is_empty() { Ok((input, ())) } else { absent() }
}

pub fn symbol<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| {
        let input = input.trimmed();
        let Some(after) = input.text.strip_prefix(text) else { return absent() };
        let is_part_of_longer = match text {
            "=" => after.starts_with(['=', '>']),
            "." => after.starts_with('.'),
            "/" => after.starts_with('*'),
            _ => false,
        };
        if is_part_of_longer { absent() } else { Ok((input.advance(text.len()), ())) }
    }
}

/// Any word, with its `::` prefixes.
pub fn word(input: Input<'_>) -> Parsed<'_, &str> {
    let input = input.trimmed();
    let starts_word = |text: &str| text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    if !starts_word(input.text) {
        return absent();
    }
    let mut length = word_length(input.text);
    while let Some(next) = input.text[length..].strip_prefix("::").filter(|next| starts_word(next)) {
        length += 2 + word_length(next);
    }
    Ok((input.advance(length), &input.text[..length]))
}

pub fn is_one_of(word: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

pub fn keyword<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| match word(input)? {
        (rest, found) if found.eq_ignore_ascii_case(text) => Ok((rest, ())),
        _ => absent(),
    }
}

/// The value of whichever keyword or symbol comes next.
pub fn one_of<'a, T: Clone>(input: Input<'a>, choices: &[(&'static str, T)]) -> Parsed<'a, T> {
    let found = choices.iter().find_map(|(text, value)| Some((token(text, input).ok()?.0, value.clone())));
    found.map_or_else(absent, Ok)
}

/// A keyword or symbol that may be left out. Gives whether it is there.
pub fn flag<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, bool> {
    move |input| Ok(token(text, input).map_or((input, false), |(rest, ())| (rest, true)))
}

/// A keyword or symbol that must come.
pub fn required<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| token(text, input).or_else(|_| expected(&format!("`{text}`"), input))
}

fn token<'a>(text: &'static str, input: Input<'a>) -> Parsed<'a, ()> {
    if text.starts_with(char::is_alphabetic) { keyword(text)(input) } else { symbol(text)(input) }
}

/// An alias or a field's name.
pub fn name(input: Input<'_>) -> Parsed<'_, Name> {
    match word(input)? {
        (_, found) if is_one_of(found, RESERVED) => absent(),
        (rest, found) => Ok((rest, Spanned { value: found.into(), span: input.span_to(rest) })),
    }
}

/// A class, such as `org.example.Outer$Inner`.
pub fn dotted_name(input: Input<'_>) -> Parsed<'_, Name> {
    let (mut rest, _) = word(input)?;
    while rest.text.starts_with(['.', '$']) && rest.text[1..].starts_with(char::is_alphabetic) {
        (rest, _) = word(rest.advance(1))?;
    }
    let span = input.span_to(rest);
    Ok((rest, Spanned { value: span.text().into(), span }))
}

pub fn spanned<'a, T>(mut rule: impl Rule<'a, T>) -> impl FnMut(Input<'a>) -> Parsed<'a, Spanned<T>> {
    move |input| rule.parse(input).map(|(rest, value)| (rest, Spanned { value, span: input.span_to(rest) }))
}

/// A rule that may come back to itself.
pub fn nested<'a, T>(input: Input<'a>, rule: fn(Input<'a>) -> Parsed<'a, T>) -> Parsed<'a, T> {
    rule(input.deeper()?).map(|(rest, value)| (rest.level_of(input), value))
}

/// One or more, with commas between them.
pub fn list<'a, T>(what: &'static str, item: fn(Input<'a>) -> Parsed<'a, T>) -> impl Rule<'a, Vec<T>> {
    separated_list1(symbol(","), expect(what, item))
}

/// Any number, with commas between them, and then the closing bracket.
pub fn list_until<'a, T>(
    close: &'static str,
    what: &'static str,
    item: fn(Input<'a>) -> Parsed<'a, T>,
) -> impl Fn(Input<'a>) -> Parsed<'a, Vec<T>> {
    move |input| {
        if let Ok((rest, ())) = symbol(close)(input) {
            return Ok((rest, Vec::new()));
        }
        let (input, items) = list(what, item).parse(input)?;
        let (rest, ()) = symbol(close)(input).or_else(|_| expected(&format!("`,` or `{close}`"), input))?;
        Ok((rest, items))
    }
}

/// The rule must match here. `what` names it for the user.
pub fn expect<'a, T>(what: &'static str, mut rule: impl Rule<'a, T>) -> impl FnMut(Input<'a>) -> Parsed<'a, T> {
    move |input| match rule.parse(input) {
        Err(nom::Err::Error(_)) => expected(what, input),
        result => result,
    }
}

pub fn expected<'a, T>(what: &str, input: Input<'a>) -> Parsed<'a, T> {
    expected_among(what, &what.split('`').skip(1).step_by(2).collect::<Vec<_>>(), input)
}

/// Reports what is here instead, and whether it is a slip for one of `candidates`.
pub fn expected_among<'a, T>(what: &str, candidates: &[&str], input: Input<'a>) -> Parsed<'a, T> {
    let next = input.trimmed();
    let Some(first) = next.text.chars().next() else {
        return unfinished(Diagnostic::error(&input.span(0), format!("expected {what}, but the text ends here")));
    };
    if next.text.starts_with("/*") {
        return unfinished(Diagnostic::error(&next.span(2), "this comment is never closed"));
    }
    let found = &next.text[..word_length(next.text).max(first.len_utf8())];
    let diagnostic = Diagnostic::error(&next.span(found.len()), format!("expected {what}, found `{found}`"));
    let starts_line = input.text[..input.text.len() - next.text.len()].contains('\n');
    let hint = match (habit(found, what), closest(found, candidates.iter().copied())) {
        (Some(hint), _) => Some(hint.into()),
        (None, Some(meant)) => Some(format!("did you mean `{meant}`?")),
        (None, None) if what == "`;`" && starts_line => Some("end the statement before it with `;`".into()),
        (None, None) if what == "`;`" && is_word_character(first) => Some("is a comma or AS missing before it?".into()),
        (None, None) => None,
    };
    mistake(Diagnostic { hint, ..diagnostic })
}

/// What to write for a spelling that other languages have.
fn habit(found: &str, what: &str) -> Option<&'static str> {
    Some(match (found.to_uppercase().as_str(), what) {
        ("\"" | "‘" | "’" | "“" | "”", _) => "text goes in single quotes: 'like this'",
        ("=", "`;`" | "`,` or `)`" | "`)`" | "`THEN`") => "to compare, write `==`",
        (">", "a value") => "for \"is not equal\", write `!=`",
        ("&", _) => "write `AND`",
        ("|", _) => "write `OR`, or CONCAT(a, b) to join text",
        ("!", _) => "write `NOT`",
        ("WHERE" | "ON", "`BY`") => "Pig says `BY`",
        ("WHERE", _) => "rows are chosen in a statement of their own: b = FILTER a BY ...;",
        ("LIKE", _) => "write `MATCHES` and a regular expression, such as '.*son'",
        ("SELECT", _) => "fields are chosen with FOREACH ... GENERATE, and rows with FILTER ... BY",
        ("STRING" | "VARCHAR" | "TEXT" | "STR", "a type") => "did you mean `chararray`?",
        ("INTEGER", "a type") => "did you mean `int`?",
        ("BOOL", "a type") => "did you mean `boolean`?",
        ("DATE" | "TIMESTAMP", "a type") => "did you mean `datetime`?",
        _ => return None,
    })
}
