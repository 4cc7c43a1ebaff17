//! Regular expressions with Java's meaning.
//!
//! `java` translates the dialect. The simplest patterns become a `plain` search or run in `one_pass`, and
//! most others run on our own `machine`. The rest, and texts that exhaust its budget, go to fancy-regex, which
//! uses automata where it can and limits its backtracking.

mod class;
mod java;
mod machine;
mod one_pass;
mod plain;
mod program;
mod properties;
mod replacement;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use fancy_regex::{Regex, RegexBuilder};

use super::Kernel;
use super::call::{Call, Cell, Native};
use crate::column::Column;
use crate::types::Type;
pub use class::{CharClass, set_of};
use machine::{Machine, Retry, UNSET};
use one_pass::OnePass;
use plain::Plain;
use program::Program;

/// How often a pattern with lookaround or backreferences may backtrack on one value.
const BACKTRACK_LIMIT: usize = 10_000_000;

/// The kernel of MATCHES, whose arguments are the text and the pattern. Fails on a malformed constant.
pub fn matches_kernel(constant_pattern: Option<&str>) -> Result<Arc<dyn Kernel>> {
    constant_pattern.map(Pattern::whole).transpose()?;
    let body = |call: &Call<'_>| matching(call, |is_match| is_match);
    Ok(Arc::new(Native::new("MATCHES", vec![Type::Chararray; 2], Box::new(body))))
}

/// Whether each text matches its pattern whole, in the form that `answer` gives it.
pub(super) fn matching<T: Cell>(call: &Call<'_>, answer: impl Fn(bool) -> T) -> Result<Column> {
    let (texts, mut patterns, mut groups) = (call.texts(0), call.compiled(1, Pattern::whole), Groups::default());
    if let Some(constant) = call.constant_text(1)
        && let Some(plain) = &call.once(constant, Pattern::whole)?.plain
    {
        return call.map(|row| answer(plain.matches(texts.value(row))));
    }
    call.try_map(|row| Ok(Some(answer(patterns.at(row)?.is_found(texts.value(row), &mut groups)?))))
}

pub struct Pattern {
    source: String,
    is_whole: bool,
    names: Vec<String>,
    has_end: bool,
    program: Option<Program>,
    one_pass: Option<OnePass>,
    plain: Option<Plain>,
    separator: Option<CharClass>,
    /// Built when first needed: one for any text, and one that spends time on `$` before a final line end.
    general: [OnceLock<Regex>; 2],
}

/// Where the last match and its groups lie. Reusing one saves allocations.
#[derive(Default)]
pub struct Groups {
    slots: Vec<usize>,
    retries: Vec<Retry>,
}

impl Groups {
    /// Group 0 is the whole match. `text` must be the one that was searched.
    #[inline]
    pub fn get<'a>(&self, text: &'a str, group: usize) -> Option<&'a str> {
        let [start, end] = self.slots.as_chunks().0.get(group)?;
        text.get(*start..*end)
    }

    /// Where the whole match ends.
    #[inline]
    pub fn end(&self) -> usize {
        self.slots[1]
    }
}

impl Pattern {
    /// A pattern that may match anywhere, like Java's `find`.
    pub fn search(source: &str) -> Result<Self> {
        Self::new(source, false)
    }

    /// A pattern that must cover the text, like Java's `matches`.
    pub fn whole(source: &str) -> Result<Self> {
        Self::new(source, true)
    }

    fn new(source: &str, is_whole: bool) -> Result<Self> {
        let translation = java::translate(source, false).with_context(|| malformed(source))?;
        let hir = (!translation.is_fancy)
            .then(|| regex_syntax::parse(&anchored(translation.syntax, is_whole)).ok())
            .flatten();
        let program = hir.as_ref().and_then(Program::compile);
        let pattern = Self {
            source: source.into(),
            is_whole,
            names: translation.groups,
            has_end: translation.has_end,
            one_pass: program.as_ref().and_then(OnePass::of),
            plain: program.as_ref().filter(|_| is_whole && !translation.has_end).and_then(Plain::of),
            program,
            separator: hir.as_ref().and_then(program::single_character).map(|set| CharClass::new(&set)),
            general: Default::default(),
        };
        if pattern.program.is_none() {
            pattern.general(false)?;
        }
        Ok(pattern)
    }

    /// Not counting group 0.
    pub fn group_count(&self) -> usize {
        self.names.len()
    }

    /// The characters of a pattern that matches exactly one and has no groups.
    pub fn separator(&self) -> Option<&CharClass> {
        self.separator.as_ref()
    }

    /// Looks for the first match that starts at or after `start`.
    #[inline]
    pub fn find(&self, text: &str, start: usize, groups: &mut Groups) -> Result<bool> {
        if let Some(is_found) = self.run_machine(text, start, groups) {
            return Ok(is_found);
        }
        let found = self.general(self.minds_line_end(text))?.captures_from_pos(text, start);
        let Some(found) = found.map_err(|_| self.too_costly())? else { return Ok(false) };
        for (slots, group) in groups.slots.chunks_exact_mut(2).zip(found.iter()) {
            slots.copy_from_slice(&group.map_or([UNSET; 2], |group| [group.start(), group.end()]));
        }
        Ok(true)
    }

    /// Like `find`, but the groups may be left unfilled.
    #[inline]
    pub fn is_found(&self, text: &str, groups: &mut Groups) -> Result<bool> {
        match self.run_machine(text, 0, groups) {
            Some(is_found) => Ok(is_found),
            None => self.general(self.minds_line_end(text))?.is_match(text).map_err(|_| self.too_costly()),
        }
    }

    /// Calls `visit` with each match and the text since the one before, until it answers false, and gives the
    /// text that is left. As in Java, an empty match may directly follow a longer one.
    #[inline]
    pub fn each_match<'a>(
        &self,
        text: &'a str,
        groups: &mut Groups,
        mut visit: impl FnMut(&'a str, &Groups) -> Result<bool>,
    ) -> Result<&'a str> {
        let (mut from, mut last_end) = (0, 0);
        while self.find(text, from, groups)? {
            let (start, end) = (groups.slots[0], groups.end());
            if !visit(&text[std::mem::replace(&mut last_end, end)..start], groups)? || start == text.len() {
                break;
            }
            from = if start == end { text.ceil_char_boundary(end + 1) } else { end };
        }
        Ok(&text[last_end..])
    }

    #[inline]
    fn run_machine(&self, text: &str, start: usize, groups: &mut Groups) -> Option<bool> {
        groups.slots.resize(2 * self.group_count() + 2, UNSET);
        let program = self.program.as_ref().filter(|_| !self.minds_line_end(text))?;
        if let Some(one_pass) = self.one_pass.as_ref().filter(|_| start == 0) {
            return Some(one_pass.run(text, &mut groups.slots).is_some());
        }
        let budget = 64 + 2 * (text.len() - start) as isize;
        Machine { program, text, slots: &mut groups.slots, retries: &mut groups.retries, budget }.search(start)
    }

    #[inline]
    fn minds_line_end(&self, text: &str) -> bool {
        self.has_end && !matches!(text.as_bytes().last(), Some(b' '..0x80)) && text.ends_with(java::LINE_ENDS)
    }

    fn general(&self, final_line_end: bool) -> Result<&Regex> {
        let slot = &self.general[usize::from(final_line_end)];
        if let Some(regex) = slot.get() {
            return Ok(regex);
        }
        let syntax = anchored(java::translate(&self.source, final_line_end)?.syntax, self.is_whole);
        let regex = RegexBuilder::new(&syntax).backtrack_limit(BACKTRACK_LIMIT).build();
        let regex = regex.with_context(|| malformed(&self.source))?;
        Ok(slot.get_or_init(|| regex))
    }

    fn too_costly(&self) -> anyhow::Error {
        anyhow!("the pattern `{}` backtracks too much on one value (the limit is {BACKTRACK_LIMIT} steps)", self.source)
    }
}

fn anchored(syntax: String, is_whole: bool) -> String {
    if is_whole { format!(r"\A(?:{syntax})\z") } else { syntax }
}

fn malformed(source: &str) -> String {
    format!("`{source}` is not a valid regular expression")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_match<'a>(pattern: &Pattern, text: &'a str) -> Option<Vec<Option<&'a str>>> {
        let mut groups = Groups::default();
        let is_found = pattern.find(text, 0, &mut groups).unwrap();
        is_found.then(|| (0..=pattern.group_count()).map(|group| groups.get(text, group)).collect())
    }

    fn replaced(text: &str, pattern: &str, replacement: &str) -> String {
        let mut out = Vec::new();
        Pattern::search(pattern).unwrap().replace_all(text, replacement, &mut Groups::default(), &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn patterns_mean_what_they_do_in_java() {
        for (text, pattern, replacement, expected) in [
            ("abc", ".*", "all", "allall"),
            ("naïve_1", r"\w", "w", "wwïwwww"),
            ("CAFÉ CAFé", "(?i)café", "#", "CAFÉ #"),
            ("CAFÉ", "(?iu)café", "#", "#"),
            ("one 1+1", r"[a-z&&[^aeiou]]|\Q1+1\E", "", "oe "),
            ("a\r\n", "$", ";", "a;\r\n;"),
            ("a\nb\n", "(?m)^", ">", ">a\n>b\n"),
            ("1234567", r"(?<=\d)(?=(\d{3})+(?!\d))", "_", "1_234_567"),
            ("bookkeeper", r"(?<c>.)\1+", "${c}$10", "boo0kk0ee0per"),
            ("aaa", "a++a", "-", "aaa"),
            ("😀]", r"\uD83D\uDE00[]]", r"\$", "$"),
        ] {
            assert_eq!(replaced(text, pattern, replacement), expected, "{pattern}");
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["[A-Z", "(a", "a)", "*a", "a**", "a{", r"\y", "[z-a]", r"\p{Nothing}", &"(".repeat(9999)] {
            assert!(Pattern::search(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn plain_searches_mind_line_ends() {
        let long = "x".repeat(100);
        for source in ["cat", "cat.*", ".*cat", ".*cat.*", "(?s).*cat.*"] {
            let pattern = Pattern::whole(source).unwrap();
            for (before, after) in
                [("", ""), ("", "s"), ("é", ""), ("\n", ""), (&long, "\u{2028}"), (&long, "\t"), ("ca", "t")]
            {
                for text in [format!("{before}cat{after}"), format!("{before}{after}")] {
                    let expected = pattern.general(false).unwrap().is_match(text.as_str()).unwrap();
                    assert_eq!(pattern.plain.as_ref().unwrap().matches(&text), expected, "`{source}` on {text:?}");
                }
            }
        }
    }

    #[test]
    fn nested_repetition_does_not_hang() {
        assert_eq!(first_match(&Pattern::whole("(a+)+[bc]").unwrap(), &"a".repeat(5000)), None);
    }

    #[test]
    fn the_machine_agrees_with_an_automaton() {
        const ATOMS: [&str; 12] = ["a", "b", "é", " ", "ab", ".", r"\w", r"\S", "[^a]", "[aé]", "(a|ab)", "(b+ ?)"];
        const REPEATS: [&str; 10] = ["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,2}"];
        const OTHERS: [&str; 4] = ["^", "$", r"\b", "|"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..400 {
            let mut part = || match format!("{}{}", ATOMS[random.usize(..12)], REPEATS[random.usize(..10)]) {
                _ if random.usize(..8) == 0 => OTHERS[random.usize(..4)].into(),
                part if random.bool() => format!("({part})"),
                part => part,
            };
            let source = [part(), part(), part(), part()].concat();
            let fast = Pattern::new(&source, random.bool()).unwrap();
            let plain =
                regex::Regex::new(&anchored(java::translate(&source, false).unwrap().syntax, fast.is_whole)).unwrap();
            for length in (0..40).step_by(2) {
                let text: String = (0..length).map(|_| ['a', 'a', 'b', 'b', ' ', 'é'][random.usize(..6)]).collect();
                let expected =
                    plain.captures(&text).map(|found| found.iter().map(|group| Some(group?.as_str())).collect());
                assert_eq!(first_match(&fast, &text), expected, "`{source}` on `{text}`");
            }
        }
    }
}
