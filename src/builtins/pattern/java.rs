//! Translates Java's regular expressions into the syntax that regex-syntax and fancy-regex share.
//!
//! Flags are applied here and every class is spelled out, so nothing depends on either crate's idea
//! of `\w`, `.` or `(?i)`.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::class::{complement, set_of};
use super::properties::{parse_class, property};

pub(super) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const ANY_LINE_END: &str = r"[\n\r\x{85}\x{2028}\x{2029}]";
const MAX_DEPTH: usize = 60;

#[derive(Default)]
pub(super) struct Translation {
    pub syntax: String,
    /// The name of each group from 1 on, which may be empty.
    pub groups: Vec<String>,
    /// It needs lookaround, a backreference or an atomic group.
    pub is_fancy: bool,
    /// It holds a `$`, which also matches before a final line end.
    pub has_end: bool,
}

/// Unless `final_line_end` is set, the translation is only for text that does not end in a line end.
pub(super) fn translate(pattern: &str, final_line_end: bool) -> Result<Translation> {
    let unquoted = unquote(pattern);
    let mut reader = Reader { rest: &unquoted, flags: String::new(), final_line_end, out: Translation::default() };
    reader.alternatives(0)?;
    ensure!(reader.rest.is_empty(), "a `)` closes no group");
    Ok(reader.out)
}

/// Spells out what lies between `\Q` and `\E`.
fn unquote(mut rest: &str) -> String {
    let mut out = String::new();
    while let Some(next) = rest.chars().next() {
        if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (quoted, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            out.extend(quoted.chars().map(escaped));
            rest = after;
        } else {
            let (copied, after) = rest.split_at(rest.ceil_char_boundary(if next == '\\' { 2 } else { 1 }));
            out.push_str(copied);
            rest = after;
        }
    }
    out
}

fn escaped(character: char) -> String {
    format!(r"\x{{{:X}}}", u32::from(character))
}

struct Reader<'a> {
    rest: &'a str,
    /// The letters of the flags that are on.
    flags: String,
    final_line_end: bool,
    out: Translation,
}

/// What an escape stands for, or a character in a class. A code may be half a surrogate pair.
enum Member {
    Code(u32),
    Set(ClassUnicode),
}

impl Reader<'_> {
    fn alternatives(&mut self, depth: usize) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "groups nest more than {MAX_DEPTH} deep");
        loop {
            self.skip_comments();
            if self.rest.is_empty() || self.rest.starts_with(')') {
                return Ok(());
            }
            match self.next()? {
                '|' => self.emit("|"),
                next @ ('*' | '+' | '?' | '{') => bail!("`{next}` has nothing to repeat"),
                next => {
                    self.atom(next, depth)?;
                    self.quantifiers()?;
                }
            }
        }
    }

    fn atom(&mut self, first: char, depth: usize) -> Result<()> {
        let set = match first {
            '(' => return self.group(depth),
            '\\' if self.escaped_assertion()? => return Ok(()),
            '^' | '$' => {
                self.anchor(first);
                return Ok(());
            }
            '[' => self.class(depth)?,
            '.' if self.has('s') => complement(ClassUnicode::empty()),
            '.' if self.has('d') => complement(set_of(['\n'])),
            '.' => complement(set_of(LINE_ENDS)),
            _ => match self.member(first)? {
                Member::Code(code) => self.range(code, code),
                Member::Set(set) => set,
            },
        };
        let ranges = set.iter().map(|range| format!("{}-{}", escaped(range.start()), escaped(range.end())));
        match set.ranges() {
            [] => self.emit(r"[^\x{0}-\x{10FFFF}]"),
            [only] if only.len() == 1 => self.emit(&escaped(only.start())),
            _ => self.emit(&format!("[{}]", ranges.collect::<String>())),
        }
        Ok(())
    }

    fn quantifiers(&mut self) -> Result<()> {
        self.skip_comments();
        let length = match self.rest.chars().next() {
            Some('*' | '+' | '?') => 1,
            Some('{') => {
                let is_count = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
                self.rest.find('}').filter(|_| is_count(&self.rest[1..])).context("a `{` starts no count")? + 1
            }
            _ => return Ok(()),
        };
        let (quantifier, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.emit(quantifier);
        if self.eat("?") {
            self.emit("?");
        } else if self.eat("+") {
            self.emit_fancy("+");
        }
        Ok(())
    }

    fn group(&mut self, depth: usize) -> Result<()> {
        let outer_flags = self.flags.clone();
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.emit_fancy(&format!("({kind}"));
        } else if self.rest.starts_with("?<") || !self.eat("?") {
            let name = if self.eat("?<") { self.until('>')? } else { String::new() };
            self.out.groups.push(name);
            self.emit("(");
        } else if self.switch_flags()? {
            self.emit("(?:");
        } else {
            return Ok(());
        }
        self.alternatives(depth + 1)?;
        ensure!(self.eat(")"), "a group is not closed");
        self.emit(")");
        self.flags = outer_flags;
        Ok(())
    }

    /// Reads `i-s)` or `i-s:`, and says whether a group follows.
    fn switch_flags(&mut self) -> Result<bool> {
        let mut is_on = true;
        loop {
            match self.next()? {
                end @ (')' | ':') => return Ok(end == ':'),
                '-' => is_on = false,
                flag @ ('i' | 'd' | 'm' | 's' | 'u' | 'x' | 'U') if is_on => self.flags.push(flag),
                flag @ ('i' | 'd' | 'm' | 's' | 'u' | 'x' | 'U') => self.flags.retain(|other| other != flag),
                other => bail!("`{other}` is not a flag"),
            }
        }
    }

    fn anchor(&mut self, kind: char) {
        let line_end = if self.has('d') { r"\n" } else { ANY_LINE_END };
        let (whole_line_end, not_in_pair) = if self.has('d') { (r"\n", "") } else { (r"\r\n", r"(?!(?<=\r)\n)") };
        self.out.has_end |= kind != '^';
        match kind {
            '^' if self.has('m') => self.emit_fancy(&format!(r"(?:(?:\A|(?<={line_end})){not_in_pair}(?!\z))")),
            '^' => self.emit(r"(?:\A)"),
            '$' if self.has('m') => self.emit_fancy(&format!(r"(?:(?={line_end}|\z){not_in_pair})")),
            _ if self.final_line_end => {
                self.emit_fancy(&format!(r"(?:(?=(?:{whole_line_end}|{line_end})?\z){not_in_pair})"))
            }
            _ => self.emit(r"(?:\z)"),
        }
    }

    /// Translates an escape that is not one character, if one follows the backslash.
    fn escaped_assertion(&mut self) -> Result<bool> {
        let before = self.rest;
        match self.next()? {
            kind @ ('b' | 'B' | 'A' | 'z') => self.emit(&format!(r"\{kind}")),
            'Z' => self.anchor('Z'),
            'G' => self.emit_fancy(r"\G"),
            'R' => self.emit(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                let index = self.out.groups.iter().position(|group| *group == name);
                self.backreference(index.with_context(|| format!("no group is named `{name}`"))? + 1)?;
            }
            first @ '1'..='9' => {
                self.rest = before;
                let most = self.out.groups.len().max(first as usize - '0' as usize);
                let group = self.number(10, 9, most as u32)?;
                self.backreference(group as usize)?;
            }
            _ => {
                self.rest = before;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn backreference(&mut self, group: usize) -> Result<()> {
        self.out.is_fancy = true;
        Ok(write!(self.out.syntax, r"(?{}:\{group})", if self.has('i') { "i" } else { "" })?)
    }

    /// Reads what follows a `[`.
    fn class(&mut self, depth: usize) -> Result<ClassUnicode> {
        ensure!(depth < MAX_DEPTH, "classes nest more than {MAX_DEPTH} deep");
        let is_negated = self.eat("^");
        // The operands of `&&`, each a union.
        let mut operands: Vec<ClassUnicode> = Vec::new();
        let mut starts_operand = true;
        loop {
            self.skip_comments();
            let set = match self.next().context("a `[` is not closed")? {
                ']' if !operands.is_empty() => break,
                '&' if self.eat("&") => {
                    starts_operand = true;
                    continue;
                }
                '[' => self.class(depth + 1)?,
                first => self.class_item(first)?,
            };
            match operands.last_mut() {
                Some(union) if !starts_operand => union.union(&set),
                _ => operands.push(set),
            }
            starts_operand = false;
        }
        let mut set = complement(ClassUnicode::empty());
        operands.iter().for_each(|operand| set.intersect(operand));
        Ok(if is_negated { complement(set) } else { set })
    }

    fn class_item(&mut self, first: char) -> Result<ClassUnicode> {
        let low = match self.member(first)? {
            Member::Code(code) => code,
            Member::Set(set) => return Ok(set),
        };
        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") {
            return Ok(self.range(low, low));
        }
        match self.next().and_then(|next| self.member(next))? {
            Member::Code(high) if high >= low => Ok(self.range(low, high)),
            _ => bail!("a range of characters runs backwards"),
        }
    }

    fn member(&mut self, first: char) -> Result<Member> {
        if first != '\\' {
            return Ok(Member::Code(first.into()));
        }
        Ok(Member::Code(match self.next()? {
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'a' => 7,
            'e' => 27,
            'c' => u32::from(self.next()?) ^ 64,
            '0' => self.number(8, 3, 0xFF)?,
            'x' if self.eat("{") => u32::from_str_radix(&self.until('}')?, 16).context("`\\x` needs hex digits")?,
            'x' => self.number(16, 2, 0xFF)?,
            'u' => match self.number(16, 4, 0xFFFF)? {
                high @ 0xD800..0xDC00 if self.rest.get(..4).is_some_and(is_low_surrogate) && self.eat(r"\u") => {
                    0x10000 + ((high & 0x3FF) << 10 | self.number(16, 4, 0xFFFF)? & 0x3FF)
                }
                code => code,
            },
            letter if letter.is_ascii_alphanumeric() => return self.named_set(letter).map(Member::Set),
            other => other.into(),
        }))
    }

    fn named_set(&mut self, letter: char) -> Result<ClassUnicode> {
        let is_unicode = self.has('U');
        let set = match letter.to_ascii_lowercase() {
            'd' => property("Digit", is_unicode)?,
            's' => property("Space", is_unicode)?,
            'w' => parse_class(if is_unicode { r"\w" } else { "[[:word:]]" })?,
            'h' => parse_class(r"[\t\p{Zs}\x{180E}]")?,
            'v' => parse_class(r"[\n-\r\x{85}\x{2028}\x{2029}]")?,
            'p' => {
                let name = if self.eat("{") { self.until('}')? } else { self.next()?.into() };
                self.folded(property(&name, is_unicode)?)
            }
            _ => bail!("`\\{letter}` means nothing"),
        };
        Ok(if letter.is_ascii_uppercase() { complement(set) } else { set })
    }

    /// Surrogates are left out, since no text holds one.
    fn range(&self, low: u32, high: u32) -> ClassUnicode {
        let (low, high) = (char::from_u32(low).unwrap_or('\u{E000}'), char::from_u32(high).unwrap_or('\u{D7FF}'));
        self.folded(ClassUnicode::new((low <= high).then(|| ClassUnicodeRange::new(low, high))))
    }

    /// `(?i)` alone knows only ASCII.
    fn folded(&self, mut set: ClassUnicode) -> ClassUnicode {
        if self.has('i') && (self.has('u') || self.has('U')) {
            set.case_fold_simple();
        } else if self.has('i') {
            let ascii = set.iter().flat_map(|range| range.start()..=range.end().min('z'));
            set.union(&set_of(ascii.flat_map(|letter| [letter.to_ascii_lowercase(), letter.to_ascii_uppercase()])));
        }
        set
    }

    /// Reads up to `digits` digits, as long as the number stays within `most`.
    fn number(&mut self, radix: u32, digits: usize, most: u32) -> Result<u32> {
        let read = |length| Some((length, u32::from_str_radix(self.rest.get(..length)?, radix).ok()?));
        let longest = (1..=digits).map_while(read).take_while(|(_, number)| *number <= most).last();
        let (length, number) = longest.context("an escape lacks its digits")?;
        self.rest = &self.rest[length..];
        Ok(number)
    }

    fn until(&mut self, end: char) -> Result<String> {
        let (text, rest) = self.rest.split_once(end).with_context(|| format!("a `{end}` is missing"))?;
        self.rest = rest;
        Ok(text.into())
    }

    fn skip_comments(&mut self) {
        while self.has('x') {
            self.rest = self.rest.trim_ascii_start();
            let Some(comment) = self.rest.strip_prefix('#') else { return };
            self.rest = comment.split_once('\n').map_or("", |(_, rest)| rest);
        }
    }

    fn next(&mut self) -> Result<char> {
        let next = self.rest.chars().next().context("it ends too early")?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn emit(&mut self, syntax: &str) {
        self.out.syntax.push_str(syntax);
    }

    fn emit_fancy(&mut self, syntax: &str) {
        self.out.is_fancy = true;
        self.emit(syntax);
    }
}

fn is_low_surrogate(escape: &str) -> bool {
    matches!(escape.to_ascii_uppercase().as_str(), r"\UDC" | r"\UDD" | r"\UDE" | r"\UDF")
}
