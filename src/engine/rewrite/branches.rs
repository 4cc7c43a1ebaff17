//! Plans that answer questions about each group without its whole bag.
//!
//! Each input, each nested DISTINCT and each nested LIMIT is a branch with a plan of its own. If there are
//! several, their answers are brought together by key.

use super::slice::Slice;
use crate::column::aggregate::Aggregate;
use crate::plan::build::{self, choose, is_null, literal, member, null_like, substitute};
use crate::plan::{Expr, ExprKind, GroupInput, Nested, Node, Operator, Relation, Rewritten, SortKey, identity};
use crate::types::{Type, Value};

pub struct Fold {
    /// The identity of the expression that it stands for.
    pub answers: usize,
    pub question: Question,
    pub slice: Slice,
}

#[derive(Clone, Copy)]
pub enum Question {
    Aggregate(Aggregate),
    /// A bag of the first rows.
    First(usize),
}

impl Fold {
    /// It is an aggregate straight over the input's rows.
    pub fn is_plain(&self) -> bool {
        self.branch() == (self.slice.input, 0)
    }

    /// The input, and what sets the branch apart from the input's plain one.
    fn branch(&self) -> (usize, usize) {
        match self.question {
            Question::First(_) => (self.slice.input, self.answers),
            Question::Aggregate(_) => {
                (self.slice.input, self.slice.distinct.as_ref().map_or(0, |(bag, _)| identity(bag)))
            }
        }
    }

    /// Whether its branch has a row for every group of its input.
    fn sees_every_key(&self) -> bool {
        let is_filtered = |slice: &Slice| slice.condition.is_some();
        matches!(self.question, Question::Aggregate(_))
            || !(is_filtered(&self.slice)
                || self.slice.distinct.as_ref().is_some_and(|(_, before)| is_filtered(before)))
    }
}

/// A relation with the rows that a slice is made of, after any nested DISTINCT.
pub struct Rows {
    relation: Relation,
    pub key: Expr,
    pub slice: Slice,
}

impl Rows {
    pub fn of(group: &Node, key: &Expr, slice: &Slice) -> Self {
        let input = &group.inputs[slice.input];
        let Some((_, before)) = &slice.distinct else {
            return Self { relation: input.clone(), key: key.clone(), slice: slice.clone() };
        };
        // A row that the bag leaves out stays as a null, so that its key is not lost.
        let pair = build::tuple(vec![key.clone(), before.or_null(before.row.clone())], key);
        let relation = aggregate_node(group, input, pair, Vec::new());
        let pair = member(&build::row(&relation), 0);
        let row = member(&pair, 1);
        let is_row = before.condition.as_ref().map(|_| ExprKind::Not(is_null(&row)).typed(Type::Boolean, &row.span));
        let condition =
            build::all_of(is_row.into_iter().chain(slice.condition.iter().map(|own| substitute(own, &row))).collect());
        let order =
            slice.order.iter().map(|key| SortKey { expr: substitute(&key.expr, &row), ..key.clone() }).collect();
        let slice = Slice { input: slice.input, condition, row: substitute(&slice.row, &row), order, distinct: None };
        Self { relation, key: member(&pair, 0), slice }
    }

    /// Only the rows that are in the bag.
    pub fn filtered(&self) -> Relation {
        let filter = |condition: &Expr| build::then(&self.relation, Operator::Filter(condition.clone()));
        self.slice.condition.as_ref().map_or_else(|| self.relation.clone(), filter)
    }
}

/// Rows of the key and each fold's answer.
pub fn answers(group: &Node, inputs: &[GroupInput], folds: &[Fold]) -> Relation {
    let brings_keys = |input: &usize| folds.iter().any(|fold| fold.slice.input == *input && fold.sees_every_key());
    let for_keys = (0..inputs.len()).filter(|input| !brings_keys(input)).map(|input| (input, 0));
    let mut names: Vec<_> = folds.iter().map(Fold::branch).chain(for_keys).collect();
    names.sort_unstable();
    names.dedup();
    let members = |name| folds.iter().filter(move |fold| fold.branch() == name);
    let plan = |name: &(usize, usize)| branch(group, name.0, &inputs[name.0].key, &members(*name).collect::<Vec<_>>());
    let branches: Vec<Relation> = names.iter().map(plan).collect();
    if let [only] = branches.as_slice() {
        return only.clone();
    }

    let answer_to = |fold: &Fold| {
        let owner = names.iter().position(|name| *name == fold.branch()).unwrap_or(0);
        let place = members(fold.branch()).take_while(|other| !std::ptr::eq(*other, fold)).count();
        (owner, member(&build::row(&branches[owner]), 1 + place))
    };
    let widened = branches.iter().enumerate().map(|(place, branch)| {
        let key = member(&build::row(branch), 0);
        let key =
            if inputs.len() > 1 { apart_if_null(key, names[place].0) } else { build::tuple(vec![key.clone()], &key) };
        let answers =
            folds.iter().map(answer_to).map(|(owner, answer)| if owner == place { answer } else { null_like(&answer) });
        build::project(branch, [key].into_iter().chain(answers).collect())
    });
    let widened: Vec<Relation> = widened.collect();
    let all = build::instead_of(&widened[0], Operator::Union, widened.clone());
    let row = build::row(&all);
    let calls = (1..=folds.len()).map(|field| (Aggregate::Any, member(&row, field))).collect();
    let together = aggregate_node(group, &all, member(&row, 0), calls);
    let row = build::row(&together);
    let answers = folds.iter().enumerate().map(|(place, fold)| {
        let answer = member(&row, place + 1);
        let for_no_rows = match fold.question {
            Question::Aggregate(Aggregate::Count | Aggregate::CountStar) => Value::Long(0),
            Question::First(_) => Value::Bag(Vec::new()),
            Question::Aggregate(_) => return answer,
        };
        choose(&is_null(&answer), ExprKind::Literal(for_no_rows).typed(answer.ty.clone(), &answer.span), answer.clone())
    });
    build::project(&together, [member(&member(&row, 0), 0)].into_iter().chain(answers).collect())
}

/// In COGROUP, keys with a null in them never meet another input's.
fn apart_if_null(key: Expr, input: usize) -> Expr {
    let width = if let Type::Tuple(Some(schema)) = &key.ty { schema.len() } else { 0 };
    let nulls = (0..width).map(|index| is_null(&member(&key, index))).chain([is_null(&key)]).collect();
    let has_null = ExprKind::Or(nulls).typed(Type::Boolean, &key.span);
    let tag = choose(&has_null, literal(Value::Int(input as i32), &key), literal(Value::Int(-1), &key));
    build::tuple(vec![key.clone(), tag], &key)
}

fn branch(group: &Node, input: usize, key: &Expr, folds: &[&Fold]) -> Relation {
    let rows_of = |fold: &Fold| Rows::of(group, key, &fold.slice);
    let calls = folds.iter().filter_map(|fold| match fold.question {
        Question::Aggregate(aggregate) => Some(call(aggregate, &rows_of(fold).slice)),
        Question::First(_) => None,
    });
    match folds.first().map(|fold| (fold.question, rows_of(fold))) {
        None => aggregate_node(group, &group.inputs[input], key.clone(), Vec::new()),
        Some((Question::Aggregate(_), rows)) => aggregate_node(group, &rows.relation, rows.key, calls.collect()),
        Some((Question::First(count), rows)) => first_rows(group, &rows, count),
    }
}

fn call(aggregate: Aggregate, slice: &Slice) -> (Aggregate, Expr) {
    let any_value = || literal(Value::Boolean(true), &slice.row);
    match aggregate {
        Aggregate::CountStar if slice.condition.is_some() => (Aggregate::Count, slice.or_null(any_value())),
        Aggregate::CountStar => (aggregate, any_value()),
        _ => (aggregate, slice.or_null(member(&slice.row, 0))),
    }
}

/// Groups only the rows that may be among the first, then sorts and cuts those small bags.
fn first_rows(group: &Node, rows: &Rows, count: usize) -> Relation {
    let (key, Slice { row, order, .. }) = (rows.key.clone(), rows.slice.clone());
    let trim = Rewritten::Trim { key: key.clone(), order: order.clone(), count };
    let trimmed = build::then(&rows.filtered(), Operator::Rewritten(trim));
    let types = [key.ty.clone(), Type::bag(trimmed.schema.clone())];
    let grouped = build::node(Operator::Group(vec![GroupInput { key, inner: false }]), vec![trimmed], types, group);
    let [key, bag] = [0, 1].map(|field| member(&build::row(&grouped), field));
    let nest = |inner: Expr, nested| ExprKind::Nested(inner, nested).typed(bag.ty.clone(), &bag.span);
    let sorted = if order.is_empty() { bag.clone() } else { nest(bag.clone(), Nested::Order(order)) };
    let first = nest(sorted, Nested::Limit(literal(Value::Long(count as i64), &bag)));
    let ty = Type::bag(row.ty.schema().cloned());
    let items = if let ExprKind::Tuple(items) = &row.kind { items.clone() } else { build::spread(&row) };
    build::project(&grouped, vec![key, ExprKind::Nested(first, Nested::Project(items)).typed(ty, &bag.span)])
}

fn aggregate_node(group: &Node, input: &Relation, key: Expr, calls: Vec<(Aggregate, Expr)>) -> Relation {
    let results = calls.iter().map(|(aggregate, argument)| aggregate.result_type(&argument.ty));
    let types: Vec<Type> = [key.ty.clone()].into_iter().chain(results).collect();
    build::node(Operator::Rewritten(Rewritten::Aggregate { key, calls }), vec![input.clone()], types, group)
}
