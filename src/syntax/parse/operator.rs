//! The relational operators, and those of a nested FOREACH.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{not, opt};
use nom::multi::many0;
use nom::sequence::{delimited, preceded, terminated};

use super::expr::{argument, bag_source, column, expr};
use super::input::{Input, Parsed, absent, mistake};
use super::literal::{self, long_string, string};
use super::schema::as_clause;
use super::token::{
    dotted_name, expect, flag, is_one_of, keyword, list, list_until, name, nested, one_of, required, spanned, symbol,
    word,
};
use crate::diagnostic::Diagnostic;
use crate::plan::JoinKind;
use crate::syntax::ast::*;
use crate::types::{FunctionSpec, Value};

pub const OPERATORS: &[&str] = &[
    "COGROUP", "CROSS", "CUBE", "DISTINCT", "FILTER", "FOREACH", "GROUP", "JOIN", "LIMIT", "LOAD", "ORDER", "RANK",
    "SAMPLE", "STREAM", "UNION",
];

pub const PATH: &str = "a path in single quotes";
const ALIAS: &str = "an alias";

/// An alias, `@`, or an operator in brackets.
pub fn relation(input: Input<'_>) -> Parsed<'_, Relation> {
    let inner = |input| nested(input, operator_or_relation);
    let in_brackets = delimited(symbol("("), expect("an operator", inner), required(")"));
    let alias = name.map(|name| name.map(RelationKind::Alias));
    alt((alias, spanned(symbol("@").map(|()| RelationKind::Last)), in_brackets)).parse(input)
}

pub fn source(input: Input<'_>) -> Parsed<'_, Relation> {
    expect(ALIAS, relation)(input)
}

pub fn operator_or_relation(input: Input<'_>) -> Parsed<'_, Relation> {
    alt((operator, relation)).parse(input)
}

pub fn operator(input: Input<'_>) -> Parsed<'_, Relation> {
    let (rest, found) = word(input)?;
    let rule = match found.to_uppercase().as_str() {
        // `b = sample;` copies an alias of that name.
        _ if rest.trimmed().text.starts_with([';', ')', '.']) => return absent(),
        "LOAD" => load,
        "FILTER" => filter,
        "FOREACH" => foreach,
        "GROUP" | "COGROUP" => group,
        "JOIN" => join,
        "CROSS" => cross,
        "UNION" => union,
        "DISTINCT" => distinct,
        "ORDER" => order,
        "LIMIT" => limit,
        "SAMPLE" => sample,
        "RANK" => rank,
        "CUBE" => cube,
        "STREAM" => stream,
        "MAPREDUCE" | "NATIVE" if string(rest).is_ok() => {
            let error = Diagnostic::error(&input.span_to(rest), "snout cannot run a MapReduce jar, which needs Hadoop");
            return mistake(error.with_hint("STREAM the rows through a program, or REGISTER the jar's functions"));
        }
        _ => return absent(),
    };
    let (rest, operator) = terminated(rule, cluster_hints).parse(rest)?;
    Ok((rest, Spanned { value: RelationKind::Operator(Box::new(operator)), span: input.span_to(rest) }))
}

/// `PARTITION BY` and `PARALLEL`, which never change the rows.
pub fn cluster_hints(input: Input<'_>) -> Parsed<'_, ()> {
    let partition = (keyword("PARTITION"), required("BY"), expect("a class", dotted_name));
    let parallel = (keyword("PARALLEL"), expect("a number", literal::number));
    (opt(partition), opt(parallel)).map(|_| ()).parse(input)
}

/// `Name` or `Name('argument', ...)`
pub fn function_spec(input: Input<'_>) -> Parsed<'_, Spanned<FunctionSpec>> {
    let arguments = opt(preceded(symbol("("), list_until(")", "text in single quotes", long_string)));
    let spec = |(name, arguments): (Name, Option<_>)| FunctionSpec {
        name: name.value,
        arguments: arguments.unwrap_or_default(),
    };
    spanned((dotted_name, arguments).map(spec))(input)
}

pub fn using(input: Input<'_>) -> Parsed<'_, Option<Spanned<FunctionSpec>>> {
    opt(preceded(keyword("USING"), expect("a function such as PigStorage(',')", function_spec))).parse(input)
}

pub fn by_condition(input: Input<'_>) -> Parsed<'_, Expr> {
    preceded(required("BY"), expect("a condition", expr)).parse(input)
}

fn load(input: Input<'_>) -> Parsed<'_, Operator> {
    let parts = (expect(PATH, string), using, opt(as_clause));
    parts.map(|(path, using, schema)| Operator::Load { path, using, schema }).parse(input)
}

fn filter(input: Input<'_>) -> Parsed<'_, Operator> {
    (source, by_condition).map(|(input, condition)| Operator::Filter { input, condition }).parse(input)
}

fn limit(input: Input<'_>) -> Parsed<'_, Operator> {
    (source, expect("a number of rows", expr)).map(|(input, count)| Operator::Limit { input, count }).parse(input)
}

fn sample(input: Input<'_>) -> Parsed<'_, Operator> {
    (source, expect("a share, such as 0.1", expr)).map(|(input, share)| Operator::Sample { input, share }).parse(input)
}

fn cross(input: Input<'_>) -> Parsed<'_, Operator> {
    list(ALIAS, relation).map(Operator::Cross).parse(input)
}

fn distinct(input: Input<'_>) -> Parsed<'_, Operator> {
    source.map(Operator::Distinct).parse(input)
}

fn union(input: Input<'_>) -> Parsed<'_, Operator> {
    let parts = (flag("ONSCHEMA"), list(ALIAS, relation));
    parts.map(|(on_schema, inputs)| Operator::Union { inputs, on_schema }).parse(input)
}

fn stream(input: Input<'_>) -> Parsed<'_, Operator> {
    let through = alt((literal::command.map(Through::Command), name.map(|name| Through::Alias(name.value))));
    let parts = (source, required("THROUGH"), expect("a command in backticks", spanned(through)), opt(as_clause));
    parts.map(|(input, (), through, schema)| Operator::Stream { input, through, schema }).parse(input)
}

fn group(input: Input<'_>) -> Parsed<'_, Operator> {
    let strategy = |input| strategy(input, &["regular", "collected", "merge"]);
    terminated(list(ALIAS, group_input), strategy).map(Operator::Group).parse(input)
}

fn group_input(input: Input<'_>) -> Parsed<'_, Keyed> {
    let all = spanned(keyword("ALL").map(|()| ExprKind::Literal(Value::Chararray("all".into()))));
    let key = expect("`BY` or `ALL`", alt((all, preceded(keyword("BY"), expect("a key", argument)))));
    let parts = (relation, key, terminated(flag("INNER"), flag("OUTER")));
    parts.map(|(input, key, inner)| Keyed { input, key, inner }).parse(input)
}

fn join(input: Input<'_>) -> Parsed<'_, Operator> {
    let sides = [("LEFT", JoinKind::Left), ("RIGHT", JoinKind::Right), ("FULL", JoinKind::Full)];
    let side = opt(terminated(|input| one_of(input, &sides), flag("OUTER")));
    let (rest, (first, side, ())) = (expect(ALIAS, join_input), side, required(",")).parse(input)?;
    let (rest, mut inputs) = list(ALIAS, join_input).parse(rest)?;
    if let (Some(_), Some(third)) = (side, inputs.get(1)) {
        let error = Diagnostic::error(&third.input.span, "an outer join takes two relations");
        return mistake(error.with_hint("join two, then join the result with the next"));
    }
    inputs.insert(0, first);
    let known = ["replicated", "repl", "hash", "default", "bloom", "skewed", "merge", "merge-sparse"];
    let (rest, ()) = strategy(rest, &known)?;
    Ok((rest, Operator::Join { inputs, kind: side.unwrap_or(JoinKind::Inner) }))
}

fn join_input(input: Input<'_>) -> Parsed<'_, Keyed> {
    let parts = (relation, required("BY"), expect("a key", argument), flag("INNER"));
    parts.map(|(input, (), key, _)| Keyed { input, key, inner: true }).parse(input)
}

/// `USING 'replicated'` and its kin, which are only hints.
fn strategy<'a>(input: Input<'a>, known: &[&str]) -> Parsed<'a, ()> {
    match opt(preceded(keyword("USING"), expect("a strategy in single quotes", string))).parse(input)? {
        (_, Some(name)) if !is_one_of(&name.value, known) => mistake(
            Diagnostic::error(&name.span, format!("no strategy named `{}`", name.value))
                .with_hint(format!("Pig has {}; snout needs none", known.join(", "))),
        ),
        (rest, _) => Ok((rest, ())),
    }
}

fn order(input: Input<'_>) -> Parsed<'_, Operator> {
    (source, by_sort_keys).map(|(input, keys)| Operator::Order { input, keys }).parse(input)
}

fn rank(input: Input<'_>) -> Parsed<'_, Operator> {
    let parts = (source, opt(preceded(keyword("BY"), list("a field", sort_key))), flag("DENSE"));
    parts.map(|(input, keys, dense)| Operator::Rank { input, keys: keys.unwrap_or_default(), dense }).parse(input)
}

fn by_sort_keys(input: Input<'_>) -> Parsed<'_, Vec<SortKey>> {
    match (preceded(required("BY"), list("a field", sort_key)), using).parse(input)? {
        (rest, (keys, None)) => Ok((rest, keys)),
        (_, (_, Some(comparator))) => mistake(
            Diagnostic::error(&comparator.span, "snout cannot sort with a comparison function")
                .with_hint("ORDER BY an expression that gives the same order"),
        ),
    }
}

fn sort_key(input: Input<'_>) -> Parsed<'_, SortKey> {
    let direction = |input| one_of(input, &[("ASC", false), ("DESC", true)]);
    let in_brackets = delimited(symbol("("), (column.map(|name| name.map(ExprKind::Column)), direction), symbol(")"));
    let key = alt((in_brackets, (argument, opt(direction).map(Option::unwrap_or_default))));
    key.map(|(expr, descending)| SortKey { expr, descending }).parse(input)
}

fn cube(input: Input<'_>) -> Parsed<'_, Operator> {
    let parts = (source, required("BY"), list("`CUBE` or `ROLLUP`", dimensions));
    parts.map(|(input, (), parts)| Operator::Cube { input, parts }).parse(input)
}

fn dimensions(input: Input<'_>) -> Parsed<'_, Dimensions> {
    let (input, rollup) = one_of(input, &[("CUBE", false), ("ROLLUP", true)])?;
    let (rest, fields) = delimited(required("("), list("a field", argument), required(")")).parse(input)?;
    Ok((rest, Dimensions { rollup, fields }))
}

fn foreach(input: Input<'_>) -> Parsed<'_, Operator> {
    let last = terminated(expect("`GENERATE`", generate), (flag(";"), required("}")));
    let block = preceded(symbol("{"), (many0(nested_statement), last));
    let body = expect("`GENERATE`", alt((block, generate.map(|items| (Vec::new(), items)))));
    (source, body).map(|(input, (block, items))| Operator::Foreach { input, block, items }).parse(input)
}

fn generate(input: Input<'_>) -> Parsed<'_, Vec<Item>> {
    preceded(keyword("GENERATE"), list("a value", item)).parse(input)
}

fn item(input: Input<'_>) -> Parsed<'_, Item> {
    let flattened = delimited((keyword("FLATTEN"), symbol("(")), expect("a value", argument), required(")"));
    let value = alt((flattened.map(|expr| (expr, true)), argument.map(|expr| (expr, false))));
    (value, opt(as_clause)).map(|((expr, flatten), declared)| Item { expr, flatten, declared }).parse(input)
}

fn nested_statement(input: Input<'_>) -> Parsed<'_, NestedStatement> {
    let value = expect("a value or a nested operator", spanned(alt((nested_operator, expr.map(Nested::Value)))));
    let parts = (name, symbol("="), value, cluster_hints, required(";"), many0(symbol(";")));
    parts.map(|(alias, (), operator, ..)| NestedStatement { alias, operator }).parse(input)
}

fn nested_operator(input: Input<'_>) -> Parsed<'_, Nested> {
    let (rest, found) = word(input)?;
    // A field may be named `order`, and the function `Distinct` is called with brackets.
    not(keyword("IN")).parse(rest)?;
    match found.to_uppercase().as_str() {
        _ if found == "Distinct" && rest.text.starts_with('(') => absent(),
        "FILTER" => (bag_source, by_condition).map(|(bag, condition)| Nested::Filter(bag, condition)).parse(rest),
        "ORDER" => (bag_source, by_sort_keys).map(|(bag, keys)| Nested::Order(bag, keys)).parse(rest),
        "DISTINCT" => bag_source.map(Nested::Distinct).parse(rest),
        "LIMIT" => (bag_source, expect("a number", expr)).map(|(bag, count)| Nested::Limit(bag, count)).parse(rest),
        "CROSS" if bag_source(rest).is_ok() => list("a bag", bag_source).map(Nested::Cross).parse(rest),
        "FOREACH" => {
            (bag_source, expect("`GENERATE`", generate)).map(|(bag, items)| Nested::Foreach(bag, items)).parse(rest)
        }
        _ if is_one_of(found, OPERATORS) && name(rest).is_ok() => mistake(
            Diagnostic::error(&input.span_to(rest), format!("`{found}` cannot be used inside a FOREACH"))
                .with_hint("a block takes FILTER, ORDER, DISTINCT, LIMIT, CROSS and FOREACH"),
        ),
        _ => absent(),
    }
}
