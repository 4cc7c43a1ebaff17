//! `$name`, `%default`, `%declare` and parameter files. Lines keep their numbers, so errors point at the right one.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};

use super::pieces::{Kind, block_length, pieces, quoted_length, word_length};
use crate::diagnostic::{Diagnostic, Located, Source, Span, closest};

#[derive(Debug, Clone, Default)]
pub struct Parameters {
    values: HashMap<String, String>,
    /// Backticks run nothing, and stand for `0`, which fits in a path and in an expression.
    pub skip_commands: bool,
}

impl Parameters {
    /// Gives a parameter exactly this text.
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.into(), value.into());
    }

    /// Reads `NAME=value`, as `-p` gives it.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (name, value) = assignment.split_once('=').unwrap_or_default();
        let name = name.trim();
        ensure!(name_length(name) == Some(name.len()), "a parameter is given as NAME=value, not as `{assignment}`");
        self.declare(name, value.trim())
    }

    /// Reads the text of a parameter file.
    pub fn assign_all(&mut self, file: &Arc<Source>) -> Result<()> {
        let mut start = 0;
        for line in file.text.split_inclusive('\n') {
            let span = Span { source: Some(file.clone()), range: start..start + line.trim_end().len() };
            start += line.len();
            match without_remark(line.trim()) {
                "" => {}
                assignment => self.assign(assignment).at(&span)?,
            }
        }
        Ok(())
    }

    /// The source with its directives obeyed and its parameters filled in. Macros wait until they are called.
    pub fn substitute(&mut self, source: &Arc<Source>) -> Result<Arc<Source>> {
        let text = &source.text;
        if !text.contains(['$', '%']) {
            return Ok(source.clone());
        }
        let place = |range| Span { source: Some(source.clone()), range };
        let mut out = String::with_capacity(text.len());
        let mut done = 0;
        for piece in pieces(text) {
            let mut end = piece.start + piece.text.len();
            match piece.kind {
                _ if piece.start < done => continue,
                Kind::Comment | Kind::Directive => {}
                Kind::Word if piece.text.eq_ignore_ascii_case("returns") => match macro_length(text, piece.start) {
                    Some(length) => end = piece.start + length,
                    None => continue,
                },
                _ => continue,
            }
            self.fill(&text[done..piece.start], &place(done..piece.start), &mut out)?;
            if piece.kind == Kind::Directive {
                self.obey(piece.text).at(&place(piece.start..end))?;
                out.extend(piece.text.matches('\n'));
            } else {
                out.push_str(&text[piece.start..end]);
            }
            done = end;
        }
        self.fill(&text[done..], &place(done..text.len()), &mut out)?;
        Ok(Arc::new(Source { name: source.name.clone(), text: out }))
    }

    fn obey(&mut self, directive: &str) -> Result<()> {
        let (keyword, rest) = directive[1..].split_at(word_length(&directive[1..]));
        let rest = rest.trim_start();
        let (name, value) = rest.split_at(name_length(rest).unwrap_or(0));
        let value = value.trim_start();
        ensure!(!name.is_empty() && !value.is_empty(), "`%{keyword}` takes a name and a value: %{keyword} DAY '01'");
        if keyword.eq_ignore_ascii_case("default") && self.values.contains_key(name) {
            return Ok(());
        }
        let quoted = value.starts_with(['\'', '"', '`']).then(|| quoted_length(value)).flatten();
        self.declare(name, &value[..quoted.unwrap_or(value.len())])
    }

    fn declare(&mut self, name: &str, written: &str) -> Result<()> {
        let inside = |quote| written.strip_prefix(quote).and_then(|rest: &str| rest.strip_suffix(quote));
        let mut value = String::new();
        let text = inside('\'').or(inside('"')).or(inside('`')).unwrap_or(written);
        self.fill(text, &Span::default(), &mut value)?;
        if inside('`').is_some() {
            value = if self.skip_commands { "0".into() } else { output_of(&value)? };
        }
        self.values.insert(name.into(), value);
        Ok(())
    }

    /// `span` is where `text` lies, if it lies in a source.
    fn fill(&self, text: &str, span: &Span, out: &mut String) -> Result<()> {
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            rest = after;
            if let Some(before) = before.strip_suffix('\\') {
                out.extend([before, "$"]);
                continue;
            }
            let Some((name, length)) = reference(after) else {
                out.extend([before, "$"]);
                continue;
            };
            let Some(value) = self.values.get(name) else {
                let start = span.range.start + text.len() - after.len() - 1;
                bail!(self.undefined(name, &Span { range: start..start + 1 + length, ..span.clone() }));
            };
            out.extend([before, value]);
            ensure!(out.len() < MAX_TEXT, "with its parameters filled in, the script is over {} MB", MAX_TEXT >> 20);
            rest = &after[length..];
        }
        out.push_str(rest);
        Ok(())
    }

    fn undefined(&self, name: &str, span: &Span) -> Diagnostic {
        let hint = match closest(name, self.values.keys().map(String::as_str)) {
            Some(known) => format!("did you mean `${known}`?"),
            None => {
                format!("give it with `-p {name}=...` or `%default {name} '...'`, or write `\\$` for a plain dollar")
            }
        };
        Diagnostic::error(span, format!("the parameter `{name}` has no value")).with_hint(hint)
    }
}

/// A few `%declare`s that double each other would otherwise fill the memory.
const MAX_TEXT: usize = 64 << 20;

/// The name that follows a dollar, and its length with any braces.
fn reference(text: &str) -> Option<(&str, usize)> {
    match text.strip_prefix('{') {
        Some(inner) => {
            let length = name_length(inner).filter(|length| inner[*length..].starts_with('}'))?;
            Some((&inner[..length], length + 2))
        }
        None => name_length(text).map(|length| (&text[..length], length)),
    }
}

fn name_length(text: &str) -> Option<usize> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
    let is_name = text.trim_start_matches('_').starts_with(|first: char| first.is_ascii_alphabetic());
    is_name.then_some(text.len() - rest.len())
}

/// From a macro's RETURNS to the end of its body. `None` if the word is only a name.
fn macro_length(text: &str, start: usize) -> Option<usize> {
    let rest = &text[start..];
    let in_heading = |kind, text: &str| matches!(kind, Kind::Word | Kind::Comment) || matches!(text.trim(), "" | ",");
    let brace = pieces(rest).find(|piece| !in_heading(piece.kind, piece.text)).filter(|piece| piece.text == "{")?;
    let has_outputs = rest[.."returns".len()] != *rest[..brace.start].trim_end();
    has_outputs.then(|| block_length(&rest[brace.start..]).map_or(rest.len(), |length| brace.start + length))
}

/// A line of a parameter file without its `#` remark.
fn without_remark(line: &str) -> &str {
    let value = line.split_once('=').map_or("", |(_, value)| value.trim_start());
    let quoted = value.starts_with(['\'', '"', '`']).then(|| quoted_length(value)).flatten();
    match quoted {
        _ if line.starts_with('#') => "",
        Some(length) if value[length..].trim_start().starts_with(['#', ';']) => {
            &line[..line.len() - value.len() + length]
        }
        Some(_) => line,
        None => line.split(" #").next().unwrap_or(line).trim_end(),
    }
}

fn output_of(command: &str) -> Result<String> {
    let output = Command::new("bash").args(["-c", command]).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start bash to run `{command}`"))?;
    ensure!(output.status.success(), "the command `{command}` failed ({})", output.status);
    let text = String::from_utf8(output.stdout).with_context(|| format!("the output of `{command}` is not UTF-8"))?;
    Ok(text.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn substituted(text: &str) -> Result<String> {
        let mut parameters = Parameters::default();
        parameters.assign("A=good morning")?;
        Ok(parameters.substitute(&Source::new("test", text))?.text.clone())
    }

    #[test]
    fn lines_keep_their_numbers() {
        let text = "%default A 'x';\n%declare B '${A}\nall' -- $C\n'$B' \\$A $0";
        assert_eq!(substituted(text).unwrap(), "\n\n -- $C\n'good morning\nall' $A $0");
    }

    #[test]
    fn a_macro_is_left_for_its_call() {
        let text = "DEFINE m(x) RETURNS y { $y = LIMIT $x 1; }; returns = LOAD '$A';";
        assert_eq!(substituted(text).unwrap(), text.replace("$A", "good morning"));
    }

    #[test]
    fn an_undefined_parameter_is_placed() {
        let error = Diagnostic::from_error(&substituted("-- é\na '${DAY}'").unwrap_err());
        assert_eq!(error.span.text(), "${DAY}");
    }
}
