//! What belongs at the cursor. The text is unfinished, so this goes by the last tokens, and not by the parser.

use crate::syntax::pieces::{Kind, is_word_character, pieces, quoted_length};
use crate::syntax::{KEYWORDS, OPERATORS, is_one_of};

#[rustfmt::skip]
const TAKE_A_PATH: &[&str] =
    &["cat", "cd", "copyFromLocal", "copyToLocal", "cp", "exec", "fs", "ls", "mkdir", "mv", "REGISTER", "rm", "rmf", "run", "sh"];
const TAKE_AN_ALIAS: &[&str] =
    &["ASSERT", "DESCRIBE", "DUMP", "EXPLAIN", "ILLUSTRATE", "ONSCHEMA", "PLOT", "SAVE", "SPLIT", "STORE", "SUMMARIZE"];
const TAKE_SEVERAL: &[&str] = &["COGROUP", "CROSS", "GROUP", "JOIN", "UNION"];
/// Keywords after which comes another keyword, and no value.
const END_A_VALUE: &[&str] = &["ALL", "ASC", "DESC", "END", "FALSE", "FULL", "IS", "LEFT", "NULL", "RIGHT", "TRUE"];

pub enum Place<'a> {
    Comment,
    Path {
        is_quoted: bool,
    },
    Statement,
    Operator,
    Alias,
    Keyword,
    Type,
    Format,
    Topic,
    /// After `name.`
    MemberOf(&'a str),
    Value,
}

/// The statement that the cursor is in, up to the cursor.
pub struct Unfinished<'a> {
    pub place: Place<'a>,
    /// The start of the word or path being typed.
    pub typed: &'a str,
    /// What comes before that, without blanks and comments.
    tokens: Vec<&'a str>,
}

impl<'a> Unfinished<'a> {
    pub fn new(before_cursor: &'a str) -> Self {
        let text = last_statement(before_cursor);
        let (earlier, word) =
            text.split_at(text.trim_end_matches(|letter| is_word_character(letter) || letter == ':').len());
        let tokens = pieces(earlier).filter(|piece| piece.kind != Kind::Comment && !piece.text.trim().is_empty());
        let mut statement = Self { place: Place::Value, typed: word, tokens: tokens.map(|piece| piece.text).collect() };
        let takes_path =
            matches!(statement.tokens[..], [first, ..] if is_one_of(first, TAKE_A_PATH) && !statement.has("="));
        (statement.place, statement.typed) = match (pieces(text).last(), word.rsplit_once(':')) {
            (Some(last), _) if last.kind == Kind::Comment => (Place::Comment, ""),
            (Some(last), _) if last.kind == Kind::Quoted && quoted_length(last.text).is_none() => {
                (Place::Path { is_quoted: true }, &last.text[1..])
            }
            _ if takes_path => (Place::Path { is_quoted: false }, text.rsplit(' ').next().unwrap_or("")),
            (_, Some((_, ty))) if !word.contains("::") => (Place::Type, ty),
            _ => (statement.place_of_word(), word),
        };
        statement
    }

    /// The names that stand where an input would, the last first.
    pub fn inputs(&self) -> impl Iterator<Item = &'a str> {
        let head = self.tokens.split(|token| is_one_of(token, &["{", "GENERATE"])).next().unwrap_or_default();
        head.windows(2).rev().filter(|pair| pair[0] == "," || takes_alias(pair[0])).map(|pair| pair[1])
    }

    /// The aliases that a nested FOREACH has defined so far.
    pub fn locals(&self) -> impl Iterator<Item = &'a str> {
        let block = self.tokens.splitn(2, |token| *token == "{").nth(1).unwrap_or_default();
        block.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0])
    }

    pub fn is_in_block(&self) -> bool {
        self.has("{")
    }

    /// As in `FOREACH (GROUP a BY k) GENERATE`, where the row has no alias to look up.
    pub fn reads_a_group_in_brackets(&self) -> bool {
        let opens_group = |pair: &[&str]| pair[0] == "(" && is_one_of(pair[1], &["GROUP", "COGROUP"]);
        self.tokens.windows(2).any(opens_group) && (self.has("GENERATE") || self.is_in_block())
    }

    fn has(&self, token: &str) -> bool {
        is_one_of(token, &self.tokens)
    }

    fn place_of_word(&self) -> Place<'a> {
        match self.tokens[..] {
            [] => Place::Statement,
            [first] if first.eq_ignore_ascii_case("help") => Place::Topic,
            [_, "="] => Place::Operator,
            [.., before, "("] if takes_alias(before) => Place::Operator,
            [.., name, "."] => Place::MemberOf(name),
            [.., ","] if self.lists_inputs() => Place::Alias,
            [.., last] if last.eq_ignore_ascii_case("USING") => Place::Format,
            [.., last] if takes_alias(last) => {
                if self.is_in_block() {
                    Place::Value
                } else {
                    Place::Alias
                }
            }
            [.., last] if is_one_of(last, KEYWORDS) && !is_one_of(last, END_A_VALUE) => Place::Value,
            [.., last] if last.ends_with(is_word_character) || last.ends_with([')', '\'']) => Place::Keyword,
            _ => Place::Value,
        }
    }

    /// Whether a comma here separates relations, and not the parts of a key.
    fn lists_inputs(&self) -> bool {
        let Some(operator) = self.tokens.iter().rposition(|token| is_one_of(token, OPERATORS)) else { return false };
        let count = |bracket| self.tokens[operator..].iter().filter(|token| **token == bracket).count();
        is_one_of(self.tokens[operator], TAKE_SEVERAL) && count("(") == count(")") && !self.has("GENERATE")
    }
}

fn takes_alias(token: &str) -> bool {
    is_one_of(token, OPERATORS) || is_one_of(token, TAKE_AN_ALIAS)
}

/// The text since the last semicolon that is outside braces.
fn last_statement(text: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for piece in pieces(text) {
        depth += i32::from(piece.text == "{") - i32::from(piece.text == "}");
        if piece.text == ";" && depth == 0 {
            start = piece.start + 1;
        }
    }
    text[start..].trim_start()
}
