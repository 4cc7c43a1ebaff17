//! UNION, by position or by name.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::Checker;
use super::scope::{is_prefixed, matches};
use super::typing::{a, common, fit};
use crate::diagnostic::{Diagnostic, Span};
use crate::plan::{ExprKind, Item, Node, Operator, Relation, build};
use crate::syntax::ast;
use crate::types::{Field, Schema, Type, Value};

/// For each input, the place in the result of each of its fields.
type Places = Vec<Vec<usize>>;

impl Checker<'_> {
    pub(super) fn union(&self, written: &[ast::Relation], on_schema: bool, span: &Span) -> Result<Node> {
        let inputs = written.iter().map(|input| self.relation(input)).collect::<Result<Vec<_>>>()?;
        let merged = if on_schema { Some(by_name(written, &inputs)?) } else { by_position(written, &inputs)? };
        let Some((schema, places)) = merged else {
            return Ok(self.node(
                Operator::Union,
                inputs.iter().map(|input| self.opened(input, span)).collect(),
                None,
                span,
            ));
        };
        let inputs = inputs.iter().zip(&places).map(|(input, places)| self.arranged(input, places, &schema, span));
        Ok(self.node(Operator::Union, inputs.collect(), Some(schema), span))
    }

    fn opened(&self, input: &Relation, span: &Span) -> Relation {
        if input.schema.is_none() {
            return input.clone();
        }
        let whole = Item { expr: fit(&build::row(input), &Type::Tuple(None)), flatten: true };
        Arc::new(self.node(Operator::Foreach(vec![whole]), vec![input.clone()], None, span))
    }

    fn arranged(&self, input: &Relation, places: &[usize], schema: &Schema, span: &Span) -> Relation {
        if places.is_sorted() && input.row_type().same_shape(&Type::Tuple(Some(schema.clone()))) {
            return input.clone();
        }
        let scope = self.scope(input, span);
        let values = schema.iter().enumerate().map(|(place, field)| match places.iter().position(|to| *to == place) {
            Some(index) => fit(&scope.field(index, span).expr, &field.ty),
            None => ExprKind::Literal(Value::Null).typed(field.ty.clone(), span),
        });
        Arc::new(self.node(Operator::Foreach(build::items(values)), vec![input.clone()], Some(schema.clone()), span))
    }
}

/// `None` if the inputs are not all of one known width.
fn by_position(written: &[ast::Relation], inputs: &[Relation]) -> Result<Option<(Schema, Places)>> {
    let Some(schemas) = inputs.iter().map(|input| input.schema.as_ref()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let mut fields = schemas[0].to_vec();
    if schemas.iter().any(|schema| schema.len() != fields.len()) {
        return Ok(None);
    }
    for (schema, input) in schemas.iter().zip(written).skip(1) {
        for (index, (field, other)) in fields.iter_mut().zip(schema.iter()).enumerate() {
            *field = merge(field, other, index, &input.span)?;
        }
    }
    let places = vec![(0..fields.len()).collect(); inputs.len()];
    Ok(Some((fields.into(), places)))
}

fn by_name(written: &[ast::Relation], inputs: &[Relation]) -> Result<(Schema, Places)> {
    let (mut fields, mut places) = (Vec::<Field>::new(), Places::new());
    for (input, written) in inputs.iter().zip(written) {
        let is_named = |schema: &&Schema| schema.iter().all(|field| field.name.is_some());
        let Some(schema) = input.schema.as_ref().filter(is_named) else {
            let message = format!("UNION ONSCHEMA needs a name for every field of `{}`", written.span.text());
            bail!(Diagnostic::error(&written.span, message).with_hint("name them with AS"));
        };
        let earlier = fields.clone();
        let mut own = Vec::new();
        for field in schema.iter() {
            match partner(field, &earlier, schema).filter(|place| !own.contains(place)) {
                Some(place) => {
                    fields[place] = merge(&fields[place], field, place, &written.span)?;
                    own.push(place);
                }
                None => {
                    own.push(fields.len());
                    fields.push(field.clone());
                }
            }
        }
        places.push(own);
    }
    Ok((fields.into(), places))
}

/// The one earlier field that has this name but for prefixes, unless a sibling has its very name.
fn partner(field: &Field, earlier: &[Field], siblings: &[Field]) -> Option<usize> {
    let name = field.name.as_deref()?;
    let mut found = matches(earlier, name);
    if found.is_empty() {
        found.extend(
            earlier.iter().position(|other| other.name.as_deref().is_some_and(|short| is_prefixed(name, short))),
        );
    }
    let [place] = found[..] else { return None };
    let wanted = &earlier[place].name;
    (*wanted == field.name || !siblings.iter().any(|sibling| sibling.name == *wanted)).then_some(place)
}

fn merge(first: &Field, other: &Field, index: usize, span: &Span) -> Result<Field> {
    let ty = match (&first.ty, &other.ty) {
        (left, right) if left.same_shape(right) => left.clone(),
        // Pig widens only at the top: what differs further in loses its schema.
        (Type::Tuple(_), Type::Tuple(_)) => Type::Tuple(None),
        (Type::Bag(_), Type::Bag(_)) => Type::bag(None),
        (Type::Map(_), Type::Map(_)) => Type::map(Type::Bytearray),
        (left, right) => common(left, right).ok_or_else(|| {
            let message = format!("`{}` is {} here, but {} before", other.label(index), a(right), a(left));
            Diagnostic::error(span, message).with_hint("cast one of them in a FOREACH before the UNION")
        })?,
    };
    let name = match (&first.name, &other.name) {
        (Some(long), Some(short)) if is_prefixed(long, short) => Some(short),
        (first, other) => first.as_ref().or(other.as_ref()),
    };
    Ok(Field { name: name.cloned(), ty })
}
