//! What Tab offers. The text is unfinished, so this goes by the words before the cursor, and not by the parser.

use crate::check::Aliases;
use crate::explore::help;
use crate::runtime::Settings;
use crate::session::Session;
use crate::storage::{FORMATS, Location};
use crate::syntax::pieces::{Kind, is_word_character, pieces, quoted_length};
use crate::syntax::{COMMANDS, KEYWORDS, OPERATORS, TYPES};
use crate::types::Field;

const PATH_COMMANDS: &[&str] = &[
    "CAT",
    "CD",
    "COPYFROMLOCAL",
    "COPYTOLOCAL",
    "CP",
    "EXEC",
    "FS",
    "LS",
    "MKDIR",
    "MV",
    "REGISTER",
    "RM",
    "RMF",
    "RUN",
    "SH",
];
const TAKE_AN_ALIAS: &[&str] =
    &["ASSERT", "DESCRIBE", "DUMP", "EXPLAIN", "ILLUSTRATE", "ONSCHEMA", "PLOT", "SAVE", "SPLIT", "STORE", "SUMMARIZE"];
const START_A_STATEMENT: &[&str] = &["ASSERT", "DEFINE", "IMPORT", "LOAD", "SPLIT", "STORE"];
/// Keywords that end a value, so that another keyword comes next.
const END_A_VALUE: &[&str] = &["ALL", "ASC", "DESC", "END", "FALSE", "LEFT", "NULL", "RIGHT", "FULL", "TRUE", "IS"];

/// The session's names, as they were when the line began.
#[derive(Default)]
pub struct Vocabulary {
    aliases: Aliases,
    functions: Vec<String>,
    settings: Settings,
}

impl Vocabulary {
    pub fn of(session: &Session) -> Self {
        Self {
            aliases: session.aliases().clone(),
            functions: session.function_names(),
            settings: session.settings.clone(),
        }
    }

    /// How many bytes before the cursor are to be replaced, and with what.
    pub fn complete(&self, before: &str, after: &str) -> (usize, Vec<String>) {
        let statement = current_statement(before);
        let first = pieces(statement)
            .find(|piece| piece.kind == Kind::Word)
            .map_or(String::new(), |piece| piece.text.to_uppercase());
        match pieces(statement).last() {
            Some(last) if last.kind == Kind::Comment => return (0, Vec::new()),
            Some(last) if last.kind == Kind::Quoted && quoted_length(last.text).is_none() => {
                return self.paths(&last.text[1..], if after.contains('\'') { "" } else { "'" });
            }
            _ => {}
        }
        if let Some((_, path)) =
            statement.rsplit_once(' ').filter(|_| PATH_COMMANDS.contains(&first.as_str()) && !statement.contains(" ="))
        {
            return self.paths(path, "");
        }

        let context = statement.trim_end_matches(|letter| is_word_character(letter) || letter == ':');
        let typed = &statement[context.len()..];
        // After `name:` comes a type, while `::` is part of a name.
        let (typed, is_type) =
            typed.rsplit_once(':').filter(|_| !typed.contains("::")).map_or((typed, false), |(_, rest)| (rest, true));
        let tokens: Vec<&str> = pieces(context)
            .filter(|piece| piece.kind != Kind::Comment && !piece.text.trim().is_empty())
            .map(|piece| piece.text)
            .collect();
        let tiers = if is_type { vec![owned(TYPES)] } else { self.tiers(&tokens, &first) };
        let starts_so = |word: &String| word.to_lowercase().starts_with(&typed.to_lowercase());
        let mut tiers = tiers.into_iter().map(|tier| tier.into_iter().filter(starts_so).collect::<Vec<_>>());
        let mut words = tiers.find(|tier| !tier.is_empty()).unwrap_or_default();
        if words.iter().any(|word| word.starts_with(typed)) {
            words.retain(|word| word.starts_with(typed));
        }
        words.sort();
        words.dedup();
        (typed.len(), words)
    }

    /// Lists of what may follow these tokens, the likeliest first.
    fn tiers(&self, tokens: &[&str], first: &str) -> Vec<Vec<String>> {
        let aliases: Vec<String> = self.aliases.iter().map(|alias| alias.name.clone()).collect();
        let formats = || FORMATS.iter().map(|format| format.name.to_owned()).collect::<Vec<_>>();
        let is_in = |words: &[&str], token: &str| words.iter().any(|word| word.eq_ignore_ascii_case(token));
        let [earlier @ .., last] = tokens else {
            return vec![
                [aliases, owned(COMMANDS), owned(START_A_STATEMENT)].concat(),
                owned(OPERATORS),
                self.functions.clone(),
            ];
        };
        let is_nested = tokens.contains(&"{");
        let fields = self.fields_in_hand(tokens);
        let operator =
            tokens.iter().rfind(|token| is_in(OPERATORS, token)).map_or(String::new(), |token| token.to_uppercase());
        let is_inside_brackets = tokens.iter().rfind(|token| matches!(**token, "(" | ")")) == Some(&"(");
        let lists_inputs = ["JOIN", "COGROUP", "GROUP", "UNION", "CROSS"].contains(&operator.as_str())
            && !is_inside_brackets
            && !tokens.iter().any(|token| token.eq_ignore_ascii_case("GENERATE"));
        match *last {
            _ if first == "HELP" => {
                vec![help::topics().map(String::from).collect(), [self.functions.clone(), formats()].concat()]
            }
            _ if last.eq_ignore_ascii_case("USING") => vec![formats(), self.functions.clone()],
            "=" if earlier.len() == 1 => vec![owned(OPERATORS), aliases],
            "(" if earlier.last().is_some_and(|token| is_in(OPERATORS, token) || is_in(TAKE_AN_ALIAS, token)) => {
                vec![owned(OPERATORS)]
            }
            "," if lists_inputs => vec![aliases],
            "." => vec![names(&self.inside(earlier.last().unwrap_or(&""), &fields))],
            _ if !is_nested && (is_in(OPERATORS, last) || is_in(TAKE_AN_ALIAS, last)) => vec![aliases],
            _ if (last.ends_with(is_word_character) || last.ends_with([')', '\'']))
                && (!is_in(KEYWORDS, last) || is_in(END_A_VALUE, last))
                && !is_in(OPERATORS, last) =>
            {
                vec![owned(KEYWORDS)]
            }
            _ => {
                // Inside a block, and after a GROUP in brackets, fields of the bags are in reach too.
                let inner =
                    fields.iter().flat_map(|field| field.ty.schema().map_or(Vec::new(), |schema| schema.to_vec()));
                let mut own = names(&fields);
                own.extend(names(&inner.filter(|_| is_nested).collect::<Vec<_>>()));
                own.extend(
                    tokens.windows(2).filter(|pair| is_nested && pair[1] == "=").skip(1).map(|pair| pair[0].to_owned()),
                );
                if tokens.iter().any(|token| is_in(&["GROUP", "COGROUP"], token))
                    && tokens.iter().any(|token| token.eq_ignore_ascii_case("GENERATE"))
                {
                    own.extend(
                        tokens
                            .iter()
                            .filter(|token| self.aliases.get(token).is_some())
                            .chain([&"group"])
                            .map(|name| name.to_string()),
                    );
                }
                vec![own, [self.functions.clone(), owned(KEYWORDS), owned(OPERATORS)].concat(), aliases]
            }
        }
    }

    /// The fields of the relation that the statement last named as an input.
    fn fields_in_hand(&self, tokens: &[&str]) -> Vec<Field> {
        let head =
            tokens.split(|token| *token == "{" || token.eq_ignore_ascii_case("GENERATE")).next().unwrap_or(tokens);
        let is_input = |pair: &&[&str]| {
            pair[0] == "," || [OPERATORS, TAKE_AN_ALIAS].concat().iter().any(|word| word.eq_ignore_ascii_case(pair[0]))
        };
        let find =
            |name: &str| if name == "@" { self.aliases.last(&Default::default()).ok() } else { self.aliases.get(name) };
        let input = head.windows(2).rev().filter(is_input).find_map(|pair| find(pair[1]));
        input.and_then(|alias| alias.relation.schema.as_deref()).unwrap_or_default().to_vec()
    }

    /// The fields of `name.`, which is a field or else a relation.
    fn inside(&self, name: &str, fields: &[Field]) -> Vec<Field> {
        let mut pending = fields.to_vec();
        while let Some(field) = pending.pop() {
            let inner = field.ty.schema().map_or(Vec::new(), |schema| schema.to_vec());
            if field.name.is_some_and(|full| full.rsplit("::").next() == Some(name)) && !inner.is_empty() {
                return inner;
            }
            pending.splice(0..0, inner);
        }
        self.aliases.get(name).and_then(|alias| alias.relation.schema.as_deref()).unwrap_or_default().to_vec()
    }

    /// `close` follows a file's name.
    fn paths(&self, typed: &str, close: &str) -> (usize, Vec<String>) {
        let (folder, start) = typed.rfind('/').map_or(("", typed), |slash| typed.split_at(slash + 1));
        let folder = Location::new(if folder.is_empty() { "." } else { folder }, &self.settings)
            .and_then(|location| location.path());
        let entries = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let word = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let is_wanted = name.starts_with(start) && (!name.starts_with('.') || !start.is_empty());
            let end = if entry.path().is_dir() { "/" } else { close };
            (is_wanted && !name.contains(char::is_control)).then(|| name.replace('\'', "\\'") + end)
        };
        let mut words: Vec<String> = entries.filter_map(word).collect();
        words.sort();
        (start.len(), words)
    }
}

/// The text since the last semicolon that is outside braces.
fn current_statement(text: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for piece in pieces(text) {
        depth += i32::from(piece.text == "{") - i32::from(piece.text == "}");
        if piece.text == ";" && depth == 0 {
            start = piece.start + 1;
        }
    }
    text[start..].trim_start()
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// Each field's full name and, where no other ends the same, its short one.
fn names(fields: &[Field]) -> Vec<String> {
    let full: Vec<&str> = fields.iter().filter_map(|field| field.name.as_deref()).collect();
    let short: Vec<&str> = full.iter().filter_map(|name| name.rsplit("::").next()).collect();
    let unique = short.iter().filter(|name| short.iter().filter(|other| other == name).count() == 1);
    full.iter().chain(unique).map(|name| name.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tab_offers_what_fits_the_place() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("staff.tsv"), "").unwrap();
        std::fs::create_dir(folder.path().join("stock")).unwrap();
        let mut session = Session::new().unwrap();
        session.settings.working_folder = folder.path().into();
        let script = "staff = LOAD 'staff.tsv' AS (name, dept, pay); sites = LOAD 'x' AS (dept, city);
            g = GROUP staff BY dept; j = JOIN staff BY dept, sites BY dept;";
        session.run(script).unwrap();
        let vocabulary = Vocabulary::of(&session);
        for (typed, expected) in [
            ("a = fil", "FILTER"),
            ("a = FILTER s", "sites staff"),
            ("a = FILTER staff b", "BY"),
            ("DUMP j; a = FILTER staff BY ", "dept name pay"),
            ("a = FOREACH g GENERATE SUM(staff.p", "pay"),
            ("a = FOREACH g GENERATE COUNT_", "COUNT_STAR"),
            ("a = FOREACH g {\n b = FILTER staff BY n", "name"),
            ("a = FOREACH (GROUP staff BY dept) GENERATE gr", "group"),
            ("a = JOIN staff BY dept, si", "sites"),
            ("a = JOIN staff BY dept, sites BY c", "city"),
            ("a = ORDER j BY sites::", "sites::city sites::dept"),
            ("a = LOAD 'st", "staff.tsv' stock/"),
            ("a = LOAD 'f' USING PigSto", "PigStorage"),
            ("a = LOAD 'f' AS (x:ch", "chararray"),
            ("cat sta", "staff.tsv"),
            ("summ", "SUMMARIZE"),
            ("help illu", "ILLUSTRATE"),
        ] {
            assert_eq!(vocabulary.complete(typed, "").1.join(" "), expected, "{typed}");
        }
    }
}
