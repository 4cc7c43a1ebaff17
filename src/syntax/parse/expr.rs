//! Expressions, from the loosest operator to the tightest.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, verify};
use nom::multi::many0;
use nom::sequence::{delimited, preceded, separated_pair, terminated};

use super::input::{Input, Parsed, absent, mistake};
use super::token::{
    dotted_name, expect, flag, is_one_of, keyword, list, list_until, name, nested, one_of, required, spanned, symbol,
};
use super::{literal, schema};
use crate::diagnostic::Diagnostic;
use crate::plan::{Arithmetic, Comparison};
use crate::syntax::ast::{Column, Expr, ExprKind, Spanned};
use crate::types::Value;

const VALUE: &str = "a value";

const COMPARISONS: &[(&str, Comparison)] = &[
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("EQ", Comparison::Equal),
    ("NEQ", Comparison::NotEqual),
    ("LTE", Comparison::LessOrEqual),
    ("GTE", Comparison::GreaterOrEqual),
    ("LT", Comparison::Less),
    ("GT", Comparison::Greater),
];

/// Words that may follow `a ..`, and so are not its end.
const AFTER_RANGE: &[&str] =
    &["ASC", "DESC", "DENSE", "PARALLEL", "PARTITION", "INNER", "OUTER", "LEFT", "RIGHT", "FULL"];

pub fn expr(input: Input<'_>) -> Parsed<'_, Expr> {
    nested(input, conditional)
}

/// An expression, `*` or a range.
pub fn argument(input: Input<'_>) -> Parsed<'_, Expr> {
    let last = verify(column, |column| !is_one_of(column.span.text(), AFTER_RANGE));
    let range = separated_pair(opt(column), symbol(".."), opt(last));
    let ends = alt((symbol("*").map(|()| (None, None)), range));
    alt((spanned(ends.map(|(first, last)| ExprKind::Range(first, last))), expr)).parse(input)
}

pub fn column(input: Input<'_>) -> Parsed<'_, Spanned<Column>> {
    alt((spanned(literal::position.map(Column::Position)), name.map(|name| name.map(Column::Name)))).parse(input)
}

/// A field with any projections, as a nested operator takes it. No call, so that `LIMIT b (n)` is none.
pub fn bag_source(input: Input<'_>) -> Parsed<'_, Expr> {
    let (rest, first) = alt((column.map(|column| column.map(ExprKind::Column)), spanned(brackets))).parse(input)?;
    projections(input, rest, first)
}

fn built<'a>(start: Input<'a>, rest: Input<'a>, value: ExprKind) -> Parsed<'a, Expr> {
    Ok((rest, Spanned { value, span: start.span_to(rest) }))
}

fn conditional(input: Input<'_>) -> Parsed<'_, Expr> {
    let (rest, condition) = junction(input, "OR", ExprKind::Or, conjunction)?;
    let Ok((rest, ())) = symbol("?")(rest) else { return Ok((rest, condition)) };
    let (rest, (then, otherwise)) =
        separated_pair(expect(VALUE, expr), required(":"), expect(VALUE, expr)).parse(rest)?;
    let (branches, otherwise) = (vec![(condition, then)], Some(Box::new(otherwise)));
    built(input, rest, ExprKind::Case { subject: None, branches, otherwise })
}

fn conjunction(input: Input<'_>) -> Parsed<'_, Expr> {
    junction(input, "AND", ExprKind::And, negation)
}

fn junction<'a>(
    input: Input<'a>,
    word: &'static str,
    kind: fn(Vec<Expr>) -> ExprKind,
    operand: fn(Input<'a>) -> Parsed<'a, Expr>,
) -> Parsed<'a, Expr> {
    let (rest, first) = operand(input)?;
    let (rest, mut others) = many0(preceded(keyword(word), expect("a condition", operand))).parse(rest)?;
    if others.is_empty() {
        return Ok((rest, first));
    }
    others.insert(0, first);
    built(input, rest, kind(others))
}

fn negation(input: Input<'_>) -> Parsed<'_, Expr> {
    let Ok((rest, ())) = keyword("NOT")(input) else { return comparison(input) };
    let (rest, operand) = expect("a condition", |input| nested(input, negation))(rest)?;
    built(input, rest, ExprKind::Not(Box::new(operand)))
}

fn comparison(input: Input<'_>) -> Parsed<'_, Expr> {
    let (rest, left) = sum(input)?;
    if let Ok((rest, operator)) = one_of(rest, COMPARISONS) {
        let (rest, right) = expect(VALUE, sum)(rest)?;
        return built(input, rest, ExprKind::Compare(operator, Box::new(left), Box::new(right)));
    }
    let (rest, negated, test) = if let Ok((rest, ())) = keyword("IS")(rest) {
        let (rest, negated) = terminated(flag("NOT"), required("NULL")).parse(rest)?;
        (rest, negated, ExprKind::IsNull(Box::new(left)))
    } else if let Ok((rest, (negated, ()))) = (flag("NOT"), keyword("MATCHES")).parse(rest) {
        let (rest, pattern) = expect("a pattern", sum)(rest)?;
        (rest, negated, ExprKind::Matches(Box::new(left), Box::new(pattern)))
    } else if let Ok((rest, (negated, ()))) = (flag("NOT"), keyword("IN")).parse(rest) {
        let (rest, choices) = delimited(required("("), list(VALUE, expr), required(")")).parse(rest)?;
        (rest, negated, ExprKind::In(Box::new(left), choices))
    } else {
        return Ok((rest, left));
    };
    let (rest, test) = built(input, rest, test)?;
    if negated { built(input, rest, ExprKind::Not(Box::new(test))) } else { Ok((rest, test)) }
}

fn sum(input: Input<'_>) -> Parsed<'_, Expr> {
    chain(input, &[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)], product)
}

fn product(input: Input<'_>) -> Parsed<'_, Expr> {
    chain(input, &[("*", Arithmetic::Multiply), ("/", Arithmetic::Divide), ("%", Arithmetic::Remainder)], unary)
}

fn chain<'a>(
    input: Input<'a>,
    operators: &[(&'static str, Arithmetic)],
    operand: fn(Input<'a>) -> Parsed<'a, Expr>,
) -> Parsed<'a, Expr> {
    let (mut rest, mut left) = operand(input)?;
    while let Ok((after, operator)) = one_of(rest, operators) {
        let (after, right) = expect(VALUE, operand)(after.deeper()?)?;
        (rest, left) = built(input, after, ExprKind::Arithmetic(operator, Box::new(left), Box::new(right)))?;
    }
    Ok((rest.level_of(input), left))
}

fn unary(input: Input<'_>) -> Parsed<'_, Expr> {
    let operand = |input| nested(input, unary).map(|(rest, operand)| (rest, Box::new(operand)));
    let cast = (schema::cast, operand).map(|(ty, operand)| ExprKind::Cast(ty, operand));
    let negate = preceded(symbol("-"), expect(VALUE, operand)).map(ExprKind::Negate);
    let column = column.map(|column| ExprKind::Column(column.value));
    let scalar = literal::scalar.map(ExprKind::Literal);
    let (rest, first) = spanned(alt((scalar, negate, cast, brackets, bag, map, case, call, column)))(input)?;
    projections(input, rest, first)
}

/// Any `.field`, `.(a, b)` and `#'key'` after a value.
fn projections<'a>(start: Input<'a>, mut rest: Input<'a>, mut value: Expr) -> Parsed<'a, Expr> {
    loop {
        let (after, kind) = if let Ok((after, ())) = symbol(".")(rest) {
            let several = delimited(symbol("("), list("a field", column), required(")"));
            let (after, columns) = expect("a field", alt((several, column.map(|one| vec![one]))))(after)?;
            (after, ExprKind::Project(Box::new(value), columns))
        } else if let Ok((after, ())) = symbol("#")(rest) {
            let key = alt((literal::string.map(|key| Some(key.value)), keyword("NULL").map(|()| None)));
            let (after, key) = expect("a key in quotes", key)(after)?;
            (after, ExprKind::Lookup(Box::new(value), key))
        } else {
            return Ok((rest.level_of(start), value));
        };
        (rest, value) = built(start, after.deeper()?, kind)?;
    }
}

/// Brackets only group, unless they hold several values, a range or one literal: then they make a tuple.
fn brackets(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (rest, mut items) = preceded(symbol("("), list_until(")", VALUE, argument)).parse(input)?;
    let only_groups = |item: &mut Expr| !is_literal(item) && !matches!(item.value, ExprKind::Range(..));
    let grouped = if items.len() == 1 { items.pop_if(only_groups) } else { None };
    Ok((rest, grouped.map_or(ExprKind::Tuple(items), |item| item.value)))
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.value {
        // To Pig a negative number is a sum to work out.
        ExprKind::Literal(_) => !expr.span.text().trim_start_matches(['(', ' ']).starts_with('-'),
        ExprKind::Tuple(items) | ExprKind::Bag(items) => items.iter().all(is_literal),
        _ => false,
    }
}

fn bag(input: Input<'_>) -> Parsed<'_, ExprKind> {
    preceded(symbol("{"), list_until("}", VALUE, argument)).map(ExprKind::Bag).parse(input)
}

/// `['key'#value, ...]` or `[key, value, ...]`
fn map(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (input, ()) = symbol("[")(input)?;
    if alt((symbol("]"), preceded(literal::string, symbol("#")))).parse(input).is_err() {
        return list_until("]", VALUE, argument).map(ExprKind::Map).parse(input);
    }
    let (rest, written) = list_until("]", "a key in quotes", entry)(input)?;
    let mut entries: Vec<(String, Value)> = Vec::new();
    for (key, value) in written {
        entries.retain(|(earlier, _)| *earlier != key);
        entries.push((key, value));
    }
    Ok((rest, ExprKind::Literal(Value::Map(entries))))
}

fn entry(input: Input<'_>) -> Parsed<'_, (String, Value)> {
    let (rest, (key, value)) = separated_pair(literal::string, required("#"), expect(VALUE, expr)).parse(input)?;
    match constant(&value) {
        Some(value) => Ok((rest, (key.value, value))),
        None => mistake(
            Diagnostic::error(&value.span, "after `#` a map takes only a literal")
                .with_hint("to compute the value, write [key, value] or TOMAP(key, value)"),
        ),
    }
}

/// The value of a literal, or of a tuple or bag of literals.
pub fn constant(expr: &Expr) -> Option<Value> {
    let tuple = |item| constant(item).filter(|value| matches!(value, Value::Tuple(_)));
    match &expr.value {
        ExprKind::Literal(value) => Some(value.clone()),
        ExprKind::Tuple(items) => items.iter().map(constant).collect::<Option<_>>().map(Value::Tuple),
        ExprKind::Bag(items) => items.iter().map(tuple).collect::<Option<_>>().map(Value::Bag),
        _ => None,
    }
}

fn case(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (rest, ()) = keyword("CASE")(input)?;
    let (mut rest, subject) = if keyword("WHEN")(rest).is_ok() { (rest, None) } else { opt(expr).parse(rest)? };
    if subject.is_none() && keyword("WHEN")(rest).is_err() && !rest.trimmed().text.is_empty() {
        return absent();
    }
    let mut branches = Vec::new();
    while branches.is_empty() || keyword("WHEN")(rest).is_ok() {
        let branch = separated_pair(expect(VALUE, expr), required("THEN"), expect(VALUE, expr));
        let (after, branch) = preceded(required("WHEN"), branch).parse(rest.deeper()?)?;
        branches.push(branch);
        rest = after;
    }
    let otherwise = opt(preceded(keyword("ELSE"), expect(VALUE, expr)).map(Box::new));
    let (rest, otherwise) = terminated(otherwise, required("END")).parse(rest)?;
    Ok((rest.level_of(input), ExprKind::Case { subject: subject.map(Box::new), branches, otherwise }))
}

fn call(input: Input<'_>) -> Parsed<'_, ExprKind> {
    name(input)?;
    let arguments = preceded(symbol("("), list_until(")", VALUE, argument));
    (dotted_name, arguments).map(|(name, arguments)| ExprKind::Call(name, arguments)).parse(input)
}
