//! Statements that end with a semicolon.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, peek};
use nom::multi::separated_list1;
use nom::sequence::{preceded, terminated};

use super::expr::expr;
use super::input::{Input, Parsed, absent, mistake, unfinished};
use super::literal::{self, string};
use super::operator::{PATH, by_condition, cluster_hints, function_spec, operator, relation, source, using};
use super::token::{
    end, expect, expected_among, flag, keyword, list, list_until, name, one_of, required, spanned, symbol, word,
};
use super::{COMMANDS, OPERATORS, STATEMENTS, command};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::*;
use crate::syntax::pieces::{block_length, quoted_length};

pub fn statement(input: Input<'_>) -> Parsed<'_, Statement> {
    spanned(alt((assignment, command::command, keyword_statement, preview, bare_call, evaluation, unknown)))(input)
}

fn semicolon(input: Input<'_>) -> Parsed<'_, ()> {
    required(";")(input)
}

fn unknown(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let starts = [OPERATORS, COMMANDS, STATEMENTS].concat();
    expected_among("a statement", &starts, input)
}

fn assignment(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let named = terminated(separated_list1(symbol(","), name), symbol("="));
    let (input, mut aliases) = alt((symbol("=>").map(|()| Vec::new()), named)).parse(input)?;
    if let Ok((rest, ())) = keyword("STORE")(input) {
        return terminated(store, semicolon).parse(rest);
    }
    let copy = terminated(relation, peek(alt((symbol(";"), end))));
    let found = if aliases.len() > 1 { (input, None) } else { opt(alt((operator, copy))).parse(input)? };
    if let (rest, Some(relation)) = found {
        let (rest, ()) = end_of(&relation, rest)?;
        return Ok((rest, StatementKind::Assign { alias: aliases.pop(), relation }));
    }
    match terminated(macro_call, semicolon).parse(input) {
        Ok((rest, call)) => Ok((rest, StatementKind::CallMacro(MacroCall { outputs: aliases, ..call }))),
        Err(nom::Err::Error(_)) => expected_among("an operator such as LOAD or FOREACH", OPERATORS, input),
        Err(fault) => Err(fault),
    }
}

fn preview(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let (rest, relation) = operator(input)?;
    Ok((end_of(&relation, rest)?.0, StatementKind::Preview(relation)))
}

/// After a nested FOREACH the semicolon may be left out.
fn end_of<'a>(relation: &Relation, input: Input<'a>) -> Parsed<'a, ()> {
    if relation.span.text().ends_with('}') { flag(";").map(drop).parse(input) } else { semicolon(input) }
}

fn keyword_statement(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let (rest, found) = word(input)?;
    let rule = match found.to_uppercase().as_str() {
        "STORE" => store,
        "SPLIT" => split,
        "ASSERT" => assert,
        "IMPORT" => import,
        "DEFINE" => return define(rest),
        _ => return absent(),
    };
    terminated(rule, semicolon).parse(rest)
}

fn store(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let parts = (source, required("INTO"), expect(PATH, string), using, cluster_hints);
    parts.map(|(input, (), path, using, ())| StatementKind::Store { input, path, using }).parse(input)
}

fn import(input: Input<'_>) -> Parsed<'_, StatementKind> {
    expect(PATH, string).map(StatementKind::Import).parse(input)
}

fn assert(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let message = opt(preceded(symbol(","), expect("a message in single quotes", string)).map(|text| text.value));
    let parts = (source, by_condition, message);
    parts.map(|(input, condition, message)| StatementKind::Assert { input, condition, message }).parse(input)
}

fn split(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let parts = (source, required("INTO"), list("an alias", branch));
    parts.map(|(input, (), branches)| StatementKind::Split { input, branches }).parse(input)
}

fn branch(input: Input<'_>) -> Parsed<'_, Branch> {
    let condition = preceded(keyword("IF"), expect("a condition", expr)).map(Takes::If);
    let otherwise = preceded(keyword("OTHERWISE"), flag("ALL")).map(|all| Takes::Otherwise { all });
    let takes = expect("`IF` or `OTHERWISE`", alt((condition, otherwise)));
    (name, takes).map(|(alias, takes)| Branch { alias, takes }).parse(input)
}

fn define(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let (input, alias) = expect("a name", name)(input)?;
    if let Ok((input, ())) = symbol("(")(input) {
        let outputs = alt((keyword("VOID").map(|()| Vec::new()), list("an alias or `VOID`", name)));
        let parts = (list_until(")", "a parameter's name", name), required("RETURNS"), outputs, macro_body, flag(";"));
        let (rest, (parameters, (), outputs, body, _)) = { parts }.parse(input)?;
        return Ok((rest, StatementKind::DefineMacro(Macro { name: alias, parameters, outputs, body })));
    }
    if let (rest, Some(command)) = opt(terminated(program, semicolon)).parse(input)? {
        return Ok((rest, StatementKind::DefineCommand { alias, command }));
    }
    let (rest, spec) = terminated(expect("a function or a command", function_spec), semicolon).parse(input)?;
    Ok((rest, StatementKind::DefineFunction { alias, spec: spec.value }))
}

fn macro_body(input: Input<'_>) -> Parsed<'_, Span> {
    required("{")(input)?;
    let input = input.trimmed();
    match block_length(input.text) {
        Some(length) => Ok((input.advance(length), input.advance(1).span(length - 2))),
        None => unfinished(Diagnostic::error(&input.span(1), "this brace is never closed")),
    }
}

/// A command in backticks, with its clauses in any order.
fn program(input: Input<'_>) -> Parsed<'_, Command> {
    let (mut rest, text) = literal::command(input)?;
    let mut command = Command { text, ..Command::default() };
    while let Ok((inside, clause)) = terminated(word, symbol("(")).parse(rest) {
        let paths = list_until(")", PATH, literal::long_string);
        let channels = list_until(")", "`stdin`, `stdout` or a path", channel);
        match clause.to_uppercase().as_str() {
            "SHIP" => (rest, command.ship) = paths(inside)?,
            "CACHE" => (rest, command.cache) = paths(inside)?,
            "INPUT" => (rest, command.input) = channels(inside)?,
            "OUTPUT" => (rest, command.output) = channels(inside)?,
            "STDERR" => {
                let limit = opt((keyword("LIMIT"), literal::number));
                (rest, command.stderr) = terminated(opt(literal::long_string), (limit, required(")"))).parse(inside)?;
            }
            _ => return expected_among("a clause", &["SHIP", "CACHE", "INPUT", "OUTPUT", "STDERR"], rest),
        }
    }
    Ok((rest, command))
}

fn channel(input: Input<'_>) -> Parsed<'_, Channel> {
    let file = alt((|input| one_of(input, &[("STDIN", None), ("STDOUT", None)]), literal::long_string.map(Some)));
    (file, using).map(|(file, using)| Channel { file, using: using.map(|spec| spec.value) }).parse(input)
}

fn macro_call(input: Input<'_>) -> Parsed<'_, MacroCall> {
    let (rest, (name, (), arguments)) =
        (name, symbol("("), list_until(")", "a name, number or text", pasted)).parse(input)?;
    Ok((rest, MacroCall { name, arguments, outputs: Vec::new(), otherwise: None }))
}

/// A macro's argument, as the text to paste. A string loses its quotes.
fn pasted(input: Input<'_>) -> Parsed<'_, String> {
    let start = input.trimmed();
    if start.text.starts_with('\'') {
        let Some(length) = quoted_length(start.text) else {
            return mistake(Diagnostic::error(&start.span(1), "this quote is never closed"));
        };
        return Ok((start.advance(length), start.text[1..length - 1].replace("\\'", "'")));
    }
    let (rest, ()) = alt((word.map(drop), literal::number.map(drop), literal::position.map(drop))).parse(input)?;
    Ok((rest, input.span_to(rest).text().into()))
}

/// A macro that returns nothing, or else a function to try out.
fn bare_call(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let Ok((rest, call)) = terminated(macro_call, alt((symbol(";"), end))).parse(input) else { return absent() };
    let otherwise = expr(input).ok().map(|(_, expr)| expr);
    Ok((rest, StatementKind::CallMacro(MacroCall { otherwise, ..call })))
}

fn evaluation(input: Input<'_>) -> Parsed<'_, StatementKind> {
    let last = spanned(symbol("@").map(|()| RelationKind::Last)).map(StatementKind::Preview);
    terminated(alt((last, expr.map(StatementKind::Evaluate))), alt((symbol(";"), end))).parse(input)
}
