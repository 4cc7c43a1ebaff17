//! Removes what Pig Latin leaves open: the order of rows, bags and maps, and a sum's last digits.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::case::{Case, Lines, Results};

static LONG_DECIMAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<![\w.])(\d+\.\d{9,})(E-?\d+)?(?![\w.])").unwrap());
static SCHEMA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\w:]+: \{").unwrap());

pub fn comparable(results: &Results, case: &Case) -> Results {
    if results.failed {
        return Results { failed: true, ..Results::default() };
    }
    let stored = results.stored.iter().map(|(folder, lines)| (folder.clone(), canonical(lines, case))).collect();
    Results { failed: false, stdout: canonical(&results.stdout, case), stored }
}

fn canonical(lines: &Lines, case: &Case) -> Lines {
    if case.has_flag("exact") {
        return lines.clone();
    }
    let brackets = if case.has_flag("ordered-bags") { "[" } else { "[{" };
    let tidy = |line: String| if SCHEMA.is_match(&line).unwrap() { line } else { sort_inside(&line, brackets) };
    let mut lines: Lines = lines.iter().map(|line| tidy(rounded(line))).collect();
    if !case.has_flag("ordered") {
        lines.sort();
    }
    lines
}

/// To nine digits.
fn rounded(line: &str) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for found in LONG_DECIMAL.captures_iter(line) {
        let digits = found.unwrap().get(1).unwrap();
        let short: f64 = format!("{:.8e}", digits.as_str().parse::<f64>().unwrap()).parse().unwrap();
        result += &format!("{}{short:?}", &line[done..digits.start()]);
        done = digits.end();
    }
    result + &line[done..]
}

/// Sorts the items inside each of the given kinds of bracket, innermost first.
fn sort_inside(line: &str, brackets: &str) -> String {
    let mut stack = vec![(' ', vec![String::new()])];
    for character in line.chars() {
        let (opener, items) = stack.last_mut().unwrap();
        match (*opener, character) {
            (_, '(' | '{' | '[') => stack.push((character, vec![String::new()])),
            ('(', ')') | ('{', '}') | ('[', ']') => {
                if brackets.contains(*opener) {
                    items.sort();
                }
                let whole = format!("{opener}{}{character}", items.join(","));
                stack.pop();
                stack.last_mut().unwrap().1.last_mut().unwrap().push_str(&whole);
            }
            ('(' | '{' | '[', ',') => items.push(String::new()),
            _ => items.last_mut().unwrap().push(character),
        }
    }
    if stack.len() == 1 { stack.remove(0).1.remove(0) } else { line.into() }
}
