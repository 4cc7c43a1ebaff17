//! Cuts any text, valid or not, into words, strings and comments. Parameters, macros and the
//! prompt's colours need that much before the parser can run.

use super::{COMMANDS, is_one_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// In single quotes or backticks, and perhaps never closed.
    Quoted,
    Comment,
    /// A line that starts with `%default` or `%declare`.
    Directive,
    /// One character.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Piece<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

/// The pieces, which together are the whole text.
pub fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> + Clone {
    Pieces { text, at: 0, starts_statement: true, in_command: false }
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the letters, digits and underscores at the start.
pub fn word_length(text: &str) -> usize {
    text.find(|character| !is_word_character(character)).unwrap_or(text.len())
}

pub fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The length of the string at the start, with both its quotes. `None` if it is never closed.
pub fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    while let Some((place, byte)) = bytes.next() {
        if byte == quote {
            return Some(place + 1);
        }
        if byte == b'\\' {
            bytes.next();
        }
    }
    None
}

/// The length of the `{ ... }` at the start.
pub fn block_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |piece: &Piece<'_>| {
        depth += i32::from(piece.text == "{") - i32::from(piece.text == "}");
        depth == 0
    };
    pieces(text).find(closes).map(|piece| piece.start + piece.text.len())
}

#[derive(Clone)]
struct Pieces<'a> {
    text: &'a str,
    at: usize,
    starts_statement: bool,
    /// In `rmf out/*` or `sh ls --all`, which hold no comment.
    in_command: bool,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let start = self.at;
        let (kind, length) = self.measure(&self.text[start..])?;
        self.at += length;
        let text = &self.text[start..self.at];
        if matches!(text, "\n" | "\r" | ";") {
            (self.starts_statement, self.in_command) = (true, false);
        } else if self.starts_statement && kind != Kind::Comment && !text.trim().is_empty() {
            let is_command = is_one_of(text, COMMANDS);
            self.in_command = is_command && !self.text[self.at..].trim_start().starts_with(['=', ':', ',']);
            self.starts_statement = false;
        }
        Some(Piece { kind, text, start })
    }
}

impl Pieces<'_> {
    fn measure(&self, rest: &str) -> Option<(Kind, usize)> {
        let first = rest.chars().next()?;
        Some(match first {
            '-' if rest.starts_with("--") && self.may_be_comment(rest) => (Kind::Comment, line_length(rest)),
            '/' if rest.starts_with("/*") && self.may_be_comment(rest) => {
                (Kind::Comment, rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
            }
            '\'' | '`' => {
                let reach = if self.in_command { &rest[..line_length(rest)] } else { rest };
                (Kind::Quoted, quoted_length(reach).unwrap_or(reach.len()))
            }
            '%' if self.starts_statement && is_directive(rest) => (Kind::Directive, directive_length(rest)),
            '0'..='9' => (Kind::Number, word_length(rest)),
            _ if is_word_character(first) => (Kind::Word, word_length(rest)),
            _ => (Kind::Other, first.len_utf8()),
        })
    }

    fn may_be_comment(&self, rest: &str) -> bool {
        let stands_alone =
            self.text[..self.at].ends_with(char::is_whitespace) && rest[2..].starts_with(char::is_whitespace);
        !self.in_command || stands_alone
    }
}

fn is_directive(text: &str) -> bool {
    let word = &text[1..][..word_length(&text[1..])];
    word.eq_ignore_ascii_case("default") || word.eq_ignore_ascii_case("declare")
}

/// Up to the end of the value. A quoted one may run over several lines, and takes the semicolon after it.
fn directive_length(text: &str) -> usize {
    let value = text[1..].trim_start_matches(is_word_character).trim_start_matches([' ', '\t']);
    let value = value.trim_start_matches(is_word_character).trim_start_matches([' ', '\t']);
    let rest = match value.starts_with(['\'', '"', '`']).then(|| quoted_length(value)).flatten() {
        Some(length) => {
            let after = &value[length..];
            after.trim_start_matches([' ', '\t']).strip_prefix(';').unwrap_or(after)
        }
        None => value.trim_start_matches(|character: char| !character.is_whitespace()),
    };
    text.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comments(text: &str) -> Vec<&str> {
        pieces(text).filter(|piece| piece.kind == Kind::Comment).map(|piece| piece.text).collect()
    }

    #[test]
    fn globs_flags_and_strings_hold_no_comments() {
        let script = "rmf out/*.log -- old\nsh ls --all\nls = LOAD '--/*' /* it's */;--end";
        assert_eq!(comments(script), ["-- old", "/* it's */", "--end"]);
    }

    #[test]
    fn a_block_ends_at_its_own_brace() {
        assert_eq!(block_length("{ '}' {} -- }\n} }"), Some(15));
        assert_eq!(block_length("{ {}"), None);
    }
}
