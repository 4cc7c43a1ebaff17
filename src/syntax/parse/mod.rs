//! The nom parser. Each function reads like its grammar rule.
//!
//! A parser that does not find its first token fails softly, so that another may try. From then
//! on it is committed: [`token::expect`] reports a mistake where it is, in the user's words.

mod command;
mod expr;
mod input;
mod literal;
mod operator;
mod schema;
mod statement;
mod token;

use std::sync::Arc;

use anyhow::Result;
use nom::Parser;
use nom::combinator::opt;
use nom::multi::many0;
use nom::sequence::terminated;

use super::ast::{Statement, StatementKind, Verb};
use crate::diagnostic::Source;
use crate::types::{FunctionSpec, Schema};
pub use command::COMMANDS;
pub use expr::constant;
pub use input::MAX_NESTING;
use input::{Fault, Input, Parsed};
pub use operator::OPERATORS;
pub use token::is_one_of;
use token::{end, expect, symbol};

/// The language's words beside [`OPERATORS`] and [`COMMANDS`].
pub const KEYWORDS: &[&str] = &[
    "ALL",
    "AND",
    "AS",
    "ASC",
    "ASSERT",
    "BY",
    "CASE",
    "DEFINE",
    "DENSE",
    "DESC",
    "ELSE",
    "END",
    "FALSE",
    "FLATTEN",
    "FULL",
    "GENERATE",
    "IF",
    "IMPORT",
    "IN",
    "INNER",
    "INTO",
    "IS",
    "LEFT",
    "MATCHES",
    "NOT",
    "NULL",
    "ONSCHEMA",
    "OR",
    "OTHERWISE",
    "OUTER",
    "PARALLEL",
    "RETURNS",
    "RIGHT",
    "ROLLUP",
    "SPLIT",
    "STORE",
    "THEN",
    "THROUGH",
    "TRUE",
    "USING",
    "WHEN",
];

/// The words that start a statement which ends with a semicolon, beside an alias and [`OPERATORS`].
pub const STATEMENTS: &[&str] = &["ASSERT", "DEFINE", "IMPORT", "SPLIT", "STORE"];

pub const TYPES: &[&str] = &[
    "bag",
    "bigdecimal",
    "biginteger",
    "boolean",
    "bytearray",
    "chararray",
    "datetime",
    "double",
    "float",
    "int",
    "long",
    "map",
    "tuple",
];

/// Parses a whole script, whose parameters have been filled in.
pub fn parse_script(source: &Arc<Source>) -> Result<Vec<Statement>> {
    finish(script(Input::new(source)))
}

/// Whether the text can be run or refused as it is. If not, more lines may complete it.
pub fn is_finished(source: &Arc<Source>) -> bool {
    !matches!(script(Input::new(source)), Err(nom::Err::Failure(Fault::Mistake { unfinished: true, .. })))
}

/// Reads fields such as `a:int, b:{(c)}`.
pub fn parse_schema(text: &str) -> Result<Schema> {
    let source = Source::new("schema", text);
    let fields = terminated(expect("a field", schema::fields), expect("`,`", (opt(symbol(";")), end)));
    finish({ fields }.parse(Input::new(&source)))
}

/// Reads a loader or storer that a setting names, such as `PigStorage(',')`.
pub fn parse_function_spec(text: &str) -> Result<FunctionSpec> {
    let source = Source::new("setting", text);
    let mut spec = terminated(expect("a function", operator::function_spec), expect("no more", end));
    Ok(finish(spec.parse(Input::new(&source)))?.value)
}

fn script(mut input: Input<'_>) -> Parsed<'_, Vec<Statement>> {
    let mut statements = Vec::new();
    loop {
        (input, _) = many0(symbol(";")).parse(input)?;
        if end(input).is_ok() {
            return Ok((input, statements));
        }
        let (rest, next) = statement::statement(input)?;
        let is_last = matches!(next.value, StatementKind::Grunt { verb: Verb::Quit, .. });
        statements.push(next);
        // People park notes and unfinished work below a `quit`.
        if is_last {
            return Ok((rest, statements));
        }
        input = rest;
    }
}

fn finish<T>(result: Parsed<'_, T>) -> Result<T> {
    match result {
        Ok((_, value)) => Ok(value),
        Err(nom::Err::Failure(Fault::Mistake { diagnostic, .. })) => Err((*diagnostic).into()),
        Err(_) => anyhow::bail!("this is not Pig Latin"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::diagnostic::Diagnostic;

    fn mistake(text: &str) -> String {
        let error = Diagnostic::from_error(&parse_script(&Source::new("test", text)).unwrap_err());
        format!("{} | {}", error.span.text(), error.hint.unwrap_or(error.message))
    }

    #[test]
    fn slips_get_a_hint() {
        assert_eq!(mistake("b = fliter a BY x;"), "fliter | did you mean `FILTER`?");
        assert_eq!(mistake("dmup a;"), "dmup | did you mean `DUMP`?");
        assert_eq!(mistake("b = FILTER a BY x = 2;"), "= | to compare, write `==`");
        assert_eq!(mistake("b = FILTER a BY x == \"y\";"), "\" | text goes in single quotes: 'like this'");
        assert_eq!(mistake(r"b = FILTER a BY x MATCHES '\d';"), r"\d | for a backslash, write two: `\\d`");
        assert_eq!(mistake("a = LOAD 'f' AS (x:string);"), "string | did you mean `chararray`?");
    }

    #[test]
    fn the_prompt_waits_only_for_what_more_lines_can_mend() {
        for text in ["a = LOAD 'f'", "b = FOREACH a { c = LIMIT d 1;", "/* note", "DEFINE m() RETURNS void { a;", "1 +"]
        {
            assert!(!is_finished(&Source::new("test", text)), "{text}");
        }
        for text in ["", "DUMP a", "rmf out/*", "a", "b = FOREACH a { GENERATE 1; }", "a = LOAD 'f;", "a = LOAD f"] {
            assert!(is_finished(&Source::new("test", text)), "{text}");
        }
    }

    #[test]
    fn schemas_read_back_as_they_print() {
        let text = "a: int,b: {t: (c: bytearray,map[long])},(),d: map[]";
        assert_eq!(parse_schema(text).unwrap().to_string(), text);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn quoted_text_reads_back(text in any::<String>()) {
            let source = Source::new("test", crate::syntax::quote(&text));
            let source = crate::syntax::Parameters::default().substitute(&source).unwrap();
            prop_assert_eq!(finish(literal::string(Input::new(&source))).unwrap().value, text);
        }
    }
}
