//! Grunt's commands, which end at a semicolon or with their line.

use nom::Parser;
use nom::combinator::opt;

use super::input::{Input, Parsed, absent, mistake};
use super::literal::string;
use super::operator::{PATH, operator, operator_or_relation, relation};
use super::token::{expect, expected, flag, is_one_of, name, required, symbol, word};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Inspection, Name, Spanned, StatementKind, Verb};
use crate::syntax::pieces::{line_length, quoted_length, word_length};

pub const COMMANDS: &[&str] = &[
    "DESCRIBE",
    "DUMP",
    "EXPLAIN",
    "ILLUSTRATE",
    "PLOT",
    "REGISTER",
    "SAVE",
    "SET",
    "SUMMARIZE",
    "aliases",
    "cat",
    "cd",
    "clear",
    "copyFromLocal",
    "copyToLocal",
    "cp",
    "exec",
    "fs",
    "help",
    "history",
    "ls",
    "mkdir",
    "mv",
    "pwd",
    "quit",
    "rm",
    "rmf",
    "run",
    "sh",
];

pub fn command(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let start = input.trimmed();
    let (rest, found) = match start.text.strip_prefix('\\') {
        Some(after) => (start.advance(1 + word_length(after)), &start.text[..1 + word_length(after)]),
        None => word(start)?,
    };
    let has_flags = rest.text.trim_start_matches([' ', '\t']).starts_with('-') && !at_end(rest);
    let verb = match found.to_lowercase().as_str() {
        "dump" | "\\d" => return inspect(rest, Inspection::Dump),
        "describe" | "\\de" => return inspect(rest, Inspection::Describe),
        // A macro may have the name of any other command.
        _ if rest.text.starts_with('(') && operator(rest.advance(1)).is_err() => return absent(),
        "explain" | "\\e" if has_flags => Verb::Explain,
        "explain" | "\\e" => return inspect(rest, Inspection::Explain),
        "illustrate" | "\\i" if has_flags => Verb::Illustrate,
        "illustrate" | "\\i" => return inspect(rest, Inspection::Illustrate),
        "summarize" => return inspect(rest, Inspection::Summarize),
        "plot" => return inspect(rest, Inspection::Plot),
        "save" if symbol("(")(rest).is_err() => return save(rest),
        "register" => return register(rest),
        "set" => return set(rest),
        "sh" => return shell(rest),
        "aliases" => Verb::Aliases,
        "cat" => Verb::Cat,
        "cd" => Verb::Cd,
        "clear" => Verb::Clear,
        "cp" => Verb::Copy,
        "copyfromlocal" => Verb::CopyFromLocal,
        "copytolocal" => Verb::CopyToLocal,
        "exec" => Verb::Exec,
        "fs" => Verb::Fs,
        "help" => Verb::Help,
        "history" => Verb::History,
        "ls" => Verb::List,
        "mkdir" => Verb::MakeFolder,
        "mv" => Verb::Move,
        "pwd" => Verb::Pwd,
        "quit" | "exit" | "\\q" => Verb::Quit,
        "rm" => Verb::Remove,
        "rmf" => Verb::RemoveIfThere,
        "run" => Verb::Run,
        "sql" | "kill" if word(rest).is_ok() => {
            let error = Diagnostic::error(&start.span(found.len()), format!("`{found}` needs a Hadoop cluster"));
            return mistake(error.with_hint("snout LOADs a table's files directly, and Ctrl-C stops a job"));
        }
        _ => return absent(),
    };
    words(rest).map(|(rest, words)| (rest, StatementKind::Grunt { verb, words }))
}

fn blanks_skipped(input: Input<'_>) -> Input<'_> {
    input.advance(input.text.len() - input.text.trim_start_matches([' ', '\t']).len())
}

fn at_end(input: Input<'_>) -> bool {
    let rest = blanks_skipped(input).text;
    rest.is_empty() || ["\n", "\r", ";", "--", "/* "].iter().any(|ending| rest.starts_with(ending))
}

fn finished<T>(input: Input<'_>, value: T) -> Parsed<'_, T> {
    if at_end(input) { Ok((flag(";")(input).map_or(input, |(rest, _)| rest), value)) } else { expected("`;`", input) }
}

fn inspect(input: Input<'_>, how: Inspection) -> Parsed<'_, StatementKind> {
    let (rest, input) = match at_end(input) {
        true => (input, None),
        // An alias such as `rank` may end the line, where an operator would read on.
        false if relation(input).is_ok_and(|(rest, _)| at_end(rest)) => opt(relation).parse(input)?,
        false => expect("an alias", operator_or_relation).map(Some).parse(input)?,
    };
    finished(rest, StatementKind::Inspect { how, input })
}

fn save(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let (rest, (alias, (), path)) = (expect("an alias", name), required("INTO"), expect(PATH, string)).parse(input)?;
    finished(rest, StatementKind::Save { alias, path })
}

/// `REGISTER path [USING language] [AS namespace]`
fn register(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let (rest, words) = words(input)?;
    let Some((path, mut clauses)) = words.split_first() else { return expected("a path", input) };
    let mut clause = |keyword| match clauses {
        [first, value, others @ ..] if is_one_of(&first.value, &[keyword]) => {
            clauses = others;
            Some(value.clone())
        }
        _ => None,
    };
    let (language, namespace) = (clause("USING"), clause("AS").map(|name| name.value));
    match clauses.first() {
        Some(extra) => mistake(Diagnostic::error(&extra.span, format!("expected `;`, found `{}`", extra.value))),
        None => Ok((rest, StatementKind::Register { path: path.clone(), language, namespace })),
    }
}

fn set(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let (rest, words) = words(input)?;
    let mut words = words.into_iter().map(|word| word.value);
    let (key, value) = (words.next(), words.filter(|word| word != "=").reduce(|text, word| text + " " + &word));
    let (key, value) = match key.as_deref().and_then(|key| key.split_once('=')).filter(|_| value.is_none()) {
        Some((key, value)) => (Some(key.into()), Some(value.trim_matches('\'').into())),
        None => (key, value),
    };
    Ok((rest, StatementKind::Set { key, value }))
}

fn shell(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let input = blanks_skipped(input);
    let length = unquoted_length(input.text, |rest| rest.starts_with(';') || rest.starts_with(" -- "));
    if length == 0 {
        return mistake(Diagnostic::error(&input.span(0), "`sh` takes a command, as in `sh date`"));
    }
    finished(input.advance(length), StatementKind::Shell(input.text[..length].into()))
}

fn words(mut input: Input<'_>) -> Parsed<'_, Vec<Name>> {
    let mut words = Vec::new();
    while !at_end(input) {
        let start = blanks_skipped(input);
        let length = unquoted_length(start.text, |rest| rest.starts_with([' ', '\t', ';']));
        let text = &start.text[..length];
        let is_quoted = quoted_length(text) == Some(length);
        let value = match text.as_bytes().first() {
            Some(b'\'') if is_quoted => string(start).map_or(text[1..length - 1].into(), |(_, text)| text.value),
            Some(b'"') if is_quoted => text[1..length - 1].into(),
            _ => text.into(),
        };
        words.push(Spanned { value, span: start.span(length) });
        input = start.advance(length);
    }
    finished(input, words)
}

/// How far it is to the end of the line, or to the first place outside quotes where `ends` holds.
fn unquoted_length(text: &str, ends: fn(&str) -> bool) -> usize {
    let line = &text[..line_length(text)];
    let mut rest = line;
    while let Some(first) = rest.chars().next().filter(|_| !ends(rest)) {
        let quoted = matches!(first, '\'' | '"' | '`').then(|| quoted_length(rest)).flatten();
        rest = &rest[quoted.unwrap_or(first.len_utf8())..];
    }
    line.len() - rest.len()
}
