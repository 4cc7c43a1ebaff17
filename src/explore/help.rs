//! `help`, for statements, commands, functions, loaders and storers.

use anyhow::{Result, bail};

use super::Screen;
use crate::diagnostic::{Diagnostic, closest};
use crate::storage::{self, FORMATS};
use crate::{builtins, syntax};

/// The reference for statements and commands is also their help: each `###` section is one topic.
const PAGES: [&str; 2] = [include_str!("../../docs/language.md"), include_str!("../../docs/commands.md")];

const OVERVIEW: &str = "\
Look at a file:
  sales = LOAD 'sales.csv' USING AutoStorage();
  sales;               its first rows
  DESCRIBE sales;      its fields and their types
  SUMMARIZE sales;     nulls, ranges and common values

Ask a question:
  big = FILTER sales BY amount > 100;
  totals = FOREACH (GROUP big BY town) GENERATE group, SUM(big.amount);
  DUMP totals;  PLOT totals;  ILLUSTRATE totals;
  STORE totals INTO 'totals.csv' USING AutoStorage();
  SAVE totals INTO 'totals.pig';

Tab completes, Ctrl-C stops a statement, and Ctrl-D leaves.
";

/// Each topic's names and its text.
fn sections() -> impl Iterator<Item = (Vec<&'static str>, &'static str)> {
    let sections = PAGES.iter().flat_map(|page| page.split("\n### ").skip(1));
    sections.filter_map(|section| {
        let (heading, text) = section.split_once('\n')?;
        Some((heading.split(", ").collect(), text.split("\n## ").next()?.trim()))
    })
}

/// The words that `help` knows, beside functions and loaders.
pub fn topics() -> impl Iterator<Item = &'static str> {
    sections().flat_map(|(names, _)| names).chain(["functions", "formats"])
}

pub fn help(topic: Option<&str>, screen: Screen) -> Result<String> {
    let Some(topic) = topic else {
        let names: Vec<&str> = sections().filter_map(|(names, _)| names.first().copied()).collect();
        let listed = wrapped(&format!("{} functions formats", names.join(" ")), "  ", screen);
        return Ok(format!(
            "{OVERVIEW}\n{}\n{listed}",
            screen.bold("help NAME explains any function, and any of these:")
        ));
    };
    let is_topic = |name: &str| name.eq_ignore_ascii_case(topic);
    let function =
        builtins::find(topic).or_else(|| builtins::entries().find(|entry| entry.short_names().any(is_topic)));
    let format = storage::format(topic).or_else(|| FORMATS.iter().find(|format| is_topic(format.name)));
    let section = sections().find(|(names, _)| names.iter().any(|name| is_topic(name)));
    // `split` is a statement, and `Split` one of piggybank's functions.
    let section = section.filter(|_| builtins::find(topic).is_none());
    let bold_lines =
        |lines: &mut dyn Iterator<Item = String>| lines.map(|line| screen.bold(&line) + "\n").collect::<String>();
    Ok(match (section, function, format) {
        _ if is_topic("functions") => {
            let group = |(title, entries): &(&str, &[builtins::Builtin])| {
                let names: Vec<&str> = entries.iter().map(|entry| entry.name()).collect();
                format!("{}\n{}", screen.bold(title), wrapped(&names.join(" "), "  ", screen))
            };
            builtins::GROUPS.iter().map(group).collect()
        }
        _ if is_topic("formats") => {
            wrapped(&FORMATS.iter().map(|format| format.name).collect::<Vec<_>>().join(" "), "", screen)
        }
        (Some((_, text)), ..) => from_markdown(text, screen),
        (_, Some(function), _) => {
            let examples: String = function
                .examples
                .iter()
                .map(|(call, result)| format!("  {call}  {}\n", screen.dim(&format!("-- {result}"))))
                .collect();
            format!("{}{}\n{examples}", bold_lines(&mut function.signatures()), wrapped(function.doc, "", screen))
        }
        (.., Some(format)) => {
            let signature = screen.bold(&format!("{}({})", format.name, format.arguments));
            format!("{signature}\n{}\n  {}\n", wrapped(format.doc, "", screen), format.example)
        }
        _ => {
            let known = topics()
                .chain(builtins::entries().map(|entry| entry.name()))
                .chain(FORMATS.iter().map(|format| format.name));
            let hint = closest(topic, known)
                .map_or("`help` lists the topics".into(), |meant| format!("did you mean `{meant}`?"));
            bail!(Diagnostic::unplaced(format!("there is no help for {}", syntax::quote(topic))).with_hint(hint))
        }
    })
}

/// Prose is wrapped, code is indented, and a table becomes a list.
fn from_markdown(text: &str, screen: Screen) -> String {
    let block = |block: &str| match block.lines().next() {
        Some(fence) if fence.starts_with("```") => {
            let code = block.lines().filter(|line| !line.starts_with("```"));
            code.map(|line| if fence == "```text" { screen.bold(line) + "\n" } else { format!("  {line}\n") }).collect()
        }
        Some(row) if row.starts_with('|') => {
            let cells = block.lines().skip(2).filter_map(|row| row.trim_matches(['|', ' ']).split_once(" | "));
            cells
                .map(|(term, meaning)| {
                    format!("  {}\n{}", term.replace('`', ""), wrapped(&meaning.replace(" | ", "; "), "      ", screen))
                })
                .collect()
        }
        _ => wrapped(block, "", screen),
    };
    text.split("\n\n").map(block).collect::<Vec<String>>().join("\n")
}

fn wrapped(text: &str, indent: &str, screen: Screen) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < screen.width.min(100)) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_statement_command_and_function_has_help() {
        let names = [syntax::OPERATORS, syntax::COMMANDS, syntax::STATEMENTS, &["FLATTEN", "CASE", "MATCHES"]]
            .concat()
            .into_iter();
        for name in
            names.chain(builtins::entries().map(|entry| entry.name())).chain(FORMATS.iter().map(|format| format.name))
        {
            let text = help(Some(name), Screen::PAPER).unwrap();
            assert!(text.to_lowercase().contains(&name.to_lowercase()), "{name}: {text}");
        }
    }
}
