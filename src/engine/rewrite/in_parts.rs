//! Gives a function that takes its bag in parts, such as a Java `Accumulator`, one group after another.

use std::iter::Peekable;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::Array;

use super::branches::Rows as Grouped;
use crate::builtins::Function;
use crate::column::key::keys_of;
use crate::column::{self, Emit, Rows, Task, Tasks, lists, member, offsets_from_lengths, take, tuples};
use crate::plan::{Expr, ExprKind, Node, Operator, Relation, SortKey, Streamer, build};
use crate::runtime::Context;
use crate::types::{Type, Value};

type Batches = Box<dyn Iterator<Item = Result<Rows>> + Send>;

/// The bag of a call that may be made in parts. It is the first argument, and the others are constants.
pub fn bag_of(call: &Expr) -> Option<&Expr> {
    let ExprKind::Call(function, arguments) = &call.kind else { return None };
    let (bag, others) = arguments.split_first()?;
    let are_constant = others.iter().all(|other| matches!(other.kind, ExprKind::Literal(_)));
    (function.kernel.takes_parts() && matches!(bag.ty, Type::Bag(_)) && are_constant).then_some(bag)
}

/// Rows of each group's key and the call's result.
pub fn plan(group: &Node, grouped: &Grouped, call: &Expr) -> Option<Relation> {
    let ExprKind::Call(function, arguments) = &call.kind else { return None };
    let Grouped { relation, key, slice } = grouped;
    // A row that the bag leaves out stays as a null, so that its key is not lost.
    let values = [slice.row.clone()].into_iter().chain(slice.order.iter().map(|key| key.expr.clone()));
    let keyed =
        build::project(relation, [key.clone()].into_iter().chain(values.map(|value| slice.or_null(value))).collect());
    let by = |field, descending| SortKey { expr: build::member(&build::row(&keyed), field), descending };
    let order =
        [by(0, false)].into_iter().chain(slice.order.iter().zip(2..).map(|(key, field)| by(field, key.descending)));
    let sorted = build::then(&keyed, Operator::Order(order.collect()));
    let constants = arguments.iter().filter_map(|argument| match &argument.kind {
        ExprKind::Literal(value) => Some((value.clone(), argument.ty.clone())),
        _ => None,
    });
    let feeder = Feeder { function: function.clone(), key_type: key.ty.clone(), constants: constants.collect() };
    Some(build::node(Operator::Stream(Arc::new(feeder)), vec![sorted], [key.ty.clone(), call.ty.clone()], group))
}

#[derive(Clone)]
struct Feeder {
    function: Arc<Function>,
    key_type: Type,
    constants: Vec<(Value, Type)>,
}

impl Streamer for Feeder {
    fn stream(&self, input: Batches, context: &Arc<Context>) -> Result<Tasks> {
        let (feeder, context, mut input) = (self.clone(), context.clone(), input.peekable());
        Ok(Box::new(std::iter::from_fn(move || {
            let results = input.next()?.and_then(|rows| feeder.feed(&rows, &mut input, &context));
            Some(results.map(|results| Box::new(move |emit: Emit<'_>| emit(results)) as Task))
        })))
    }
}

impl Feeder {
    /// The results of the groups that end in this batch.
    fn feed(&self, batch: &Rows, rest: &mut Peekable<Batches>, context: &Context) -> Result<Rows> {
        let (key_column, rows) = (member(batch, 0)?, member(batch, 1)?);
        let keys = keys_of(&key_column, &self.key_type);
        let mut starts = column::rows_where(keys.len(), |row| row == 0 || keys.value(row) != keys.value(row - 1));
        let goes_on = match rest.peek() {
            Some(Ok(next)) => {
                keys_of(&member(&next.slice(0, 1), 0)?, &self.key_type).value(0) == keys.value(keys.len() - 1)
            }
            _ => false,
        };
        let ends = starts.iter().skip(1).copied().chain([rows.len() as u32]);
        let sizes = starts
            .iter()
            .zip(ends)
            .map(|(start, end)| (*start..end).filter(|row| rows.is_valid(*row as usize)).count());
        let in_bags = take(&rows, &column::rows_where(rows.len(), |row| rows.is_valid(row)).into())?;
        let constants = self.constants.iter().map(|(value, ty)| column::repeat(value, ty, starts.len()));
        let arguments = [lists(offsets_from_lengths(sizes)?, in_bags, None)].into_iter().chain(constants);
        let results = self.function.kernel.call_in_parts(&arguments.collect::<Result<Vec<_>>>()?, goes_on, context)?;
        if rest.peek().is_none() {
            self.function.kernel.finish(context)?;
        }
        starts.truncate(results.len());
        tuples(vec![take(&key_column, &starts.into())?, results.clone()], results.len())
    }
}
