//! Fits a call to a Java function: chooses among the overloads that it lists, and asks for the result's schema.

use anyhow::{Result, bail};

use super::Class;
use crate::builtins::{CallSite, Function, conversion_cost};
use crate::diagnostic::Diagnostic;
use crate::external::function::{External, input_of, result_field, told_schema};
use crate::external::wire::{members, printed, schema_from};
use crate::runtime::Context;
use crate::types::{Field, FunctionSpec, Schema, Type, Value};

pub(in crate::external) fn bind(mut class: Class, call: &CallSite<'_>, context: &Context) -> Result<Function> {
    let mut input = input_of(call);
    let listed = class.instance("function").query("overloads", &[], context)?;
    if let [repeats, overloads @ ..] = members(&listed)
        && !overloads.is_empty()
        && !call.spread
    {
        (class.spec, input) = choose(&class.spec.name, overloads, *repeats == Value::Boolean(true), &input)?;
    }
    let instance = class.instance("function");
    let declared = instance.query("schema", &[told_schema(&input, call.spread)], context)?;
    let [declared, given, Value::Boolean(accumulates)] = members(&declared) else { bail!("the reply is garbled") };
    let returns = reconciled(schema_from(declared), result_field(schema_from(given)).ty);
    Ok(External { instance, input, spread: call.spread, returns, converts: false, accumulates: *accumulates }
        .into_function())
}

/// Pig never checks `outputSchema` against what `exec` gives, and many a function just returns its input's
/// schema. Where following the declaration would change the values, the method's type counts.
fn reconciled(declared: Option<Schema>, given: Type) -> Field {
    let Some(Field { name, ty }) = declared.map(|declared| result_field(Some(declared))) else {
        return Field::unnamed(given);
    };
    let ty = match (ty, given) {
        (declared @ Type::Bytearray, _) | (declared, Type::Bytearray) | (declared @ Type::Long, Type::Int) => declared,
        (declared, given) if declared.keyword() == given.keyword() => declared,
        (Type::Chararray, given) if !given.is_complex() => Type::Chararray,
        (bag @ Type::Bag(_), Type::Tuple(_)) => bag.element(),
        (Type::Tuple(members), Type::Bag(_)) => Type::bag(members),
        (_, given) => given,
    };
    Field { name, ty }
}

fn choose(name: &str, overloads: &[Value], last_repeats: bool, input: &Schema) -> Result<(FunctionSpec, Schema)> {
    let (mut fitting, mut shown) = (Vec::new(), Vec::new());
    for overload in overloads {
        let [class, options, params] = members(overload) else { continue };
        let params = schema_from(params).unwrap_or_default();
        let spec = FunctionSpec { name: printed(class), arguments: members(options).iter().map(printed).collect() };
        shown.push(format!("({params})"));
        let mut wanted = params.to_vec();
        if let Some(last) = params.last().filter(|_| last_repeats && input.len() + 1 >= params.len()) {
            wanted.resize(input.len(), last.clone());
        }
        fitting.extend(fit_all(input, &wanted).map(|(cost, fields)| (cost, spec, fields)));
    }
    fitting.sort_by_key(|(cost, ..)| *cost);
    let is_tied = matches!(&fitting[..], [(best, ..), (next, ..), ..] if best == next && *best > 0);
    match fitting.into_iter().next() {
        Some((_, spec, fields)) if !is_tied => Ok((spec, fields)),
        _ => {
            let types: Vec<_> = input.iter().map(|field| field.ty.to_string()).collect();
            let problem = if is_tied { "has several overloads for" } else { "cannot be called with" };
            let error = Diagnostic::unplaced(format!("{name} {problem} ({})", types.join(", ")));
            bail!(error.with_hint(format!("cast the arguments to {}", shown.join(" or "))))
        }
    }
}

/// What it costs to pass the fields, and what they become. They keep their names.
fn fit_all(given: &[Field], wanted: &[Field]) -> Option<(usize, Schema)> {
    let fitted = given.iter().zip(wanted).map(|(given, wanted)| {
        fit(&given.ty, &wanted.ty).map(|(cost, ty)| (cost, Field { name: given.name.clone(), ty }))
    });
    let (costs, fields): (Vec<_>, Vec<_>) = fitted.collect::<Option<_>>()?;
    (given.len() == wanted.len()).then(|| (costs.iter().sum(), fields.into()))
}

fn fit(given: &Type, wanted: &Type) -> Option<(usize, Type)> {
    if !given.is_complex() || given.keyword() != wanted.keyword() {
        return Some((conversion_cost(given, wanted)?, wanted.clone()));
    }
    let (Some(members), Some(wanted_members)) = (given.schema(), wanted.schema()) else {
        return Some((0, given.clone()));
    };
    let (cost, fields) = fit_all(members, wanted_members)?;
    let fitted = if matches!(given, Type::Bag(_)) { Type::bag(Some(fields)) } else { Type::Tuple(Some(fields)) };
    Some((cost, if cost == 0 { given.clone() } else { fitted }))
}
