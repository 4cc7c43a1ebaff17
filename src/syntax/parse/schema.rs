//! Types and schemas. A field without a type is a bytearray.

use std::collections::HashSet;
use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{delimited, preceded, terminated};

use super::input::{Input, Parsed, absent, mistake};
use super::token::{
    expect, expected_among, flag, keyword, list, name, nested, one_of, required, spanned, symbol, word,
};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::Spanned;
use crate::types::{Field, Schema, Type};

/// `AS field` or `AS (field, ...)`
pub fn as_clause(input: Input<'_>) -> Parsed<'_, Spanned<Schema>> {
    let several = delimited(symbol("("), fields, expect("`,` or `)`", symbol(")")));
    let one = field.map(|field| Schema::from(vec![field.value]));
    preceded(keyword("AS"), expect("a name, or names in brackets", spanned(alt((several, one))))).parse(input)
}

pub fn fields(input: Input<'_>) -> Parsed<'_, Schema> {
    let (rest, fields) = list("a field", field).parse(input)?;
    let mut seen = HashSet::new();
    for field in &fields {
        if let Some(name) = field.value.name.as_ref().filter(|name| !seen.insert(*name)) {
            return mistake(Diagnostic::error(&field.span, format!("two fields are named `{name}`")));
        }
    }
    Ok((rest, fields.into_iter().map(|field| field.value).collect()))
}

/// `(type)`, before the value that it converts.
pub fn cast(input: Input<'_>) -> Parsed<'_, Type> {
    let (input, ()) = symbol("(")(input)?;
    // `(['k'#1])` and `(map)` only begin like casts, so a mistake here is none.
    let is_explicit = word(input).is_ok() || symbol("[")(input).is_ok();
    match is_explicit.then(|| terminated(any_type, symbol(")")).parse(input)) {
        Some(Ok(cast)) => Ok(cast),
        _ => absent(),
    }
}

fn field(input: Input<'_>) -> Parsed<'_, Spanned<Field>> {
    let typed = (name, preceded(symbol(":"), required_type)).map(|(name, ty)| Field::named(name.value, ty));
    let untyped = name.map(|name| Field::named(name.value, Type::Bytearray));
    spanned(alt((typed, any_type.map(Field::unnamed), untyped)))(input)
}

fn required_type(input: Input<'_>) -> Parsed<'_, Type> {
    let bare = [("TUPLE", Type::Tuple(None)), ("BAG", Type::bag(None)), ("MAP", Type::map(Type::Bytearray))];
    let unknown = |input| expected_among("a type", &Type::SIMPLE.map(|ty| ty.keyword()), input);
    alt((any_type, |input| one_of(input, &bare), unknown)).parse(input)
}

fn any_type(input: Input<'_>) -> Parsed<'_, Type> {
    one_of(input, &Type::SIMPLE.map(|ty| (ty.keyword(), ty))).or_else(|_| nested(input, complex_type))
}

fn complex_type(input: Input<'_>) -> Parsed<'_, Type> {
    alt((tuple_type, bag_type, map_type)).parse(input)
}

fn tuple_type(input: Input<'_>) -> Parsed<'_, Type> {
    let members = alt((symbol(")").map(|()| None), terminated(fields, required(")")).map(Some)));
    preceded((flag("TUPLE"), symbol("(")), members).map(Type::Tuple).parse(input)
}

fn bag_type(input: Input<'_>) -> Parsed<'_, Type> {
    let (input, _) = (flag("BAG"), symbol("{")).parse(input)?;
    let tuple = (opt(terminated(word, symbol(":"))), tuple_type)
        .map(|(name, ty)| Field { name: name.filter(|name| *name != "null").map(String::from), ty });
    let open = symbol("}").map(|()| Field::unnamed(Type::Tuple(None)));
    let inside = alt((open, terminated(expect("a tuple, as in {(a:int)}", tuple), required("}"))));
    inside.map(|tuple| Type::Bag(Arc::new(tuple))).parse(input)
}

fn map_type(input: Input<'_>) -> Parsed<'_, Type> {
    let typed = delimited(opt((word, symbol(":"))), required_type, required("]"));
    let values = alt((symbol("]").map(|()| Type::Bytearray), typed));
    preceded((flag("MAP"), symbol("[")), values).map(Type::map).parse(input)
}
