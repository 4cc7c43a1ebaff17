//! Plans that answer questions about each group without its whole bag.
//!
//! Each input, each nested DISTINCT and each call in parts is a branch with a plan of its own. If there are
//! several, their answers are brought together by key.

use super::in_parts;
use super::slice::Slice;
use crate::column::aggregate::Aggregate;
use crate::plan::build::{self, choose, is_null, literal, member, null_like, substitute};
use crate::plan::{Expr, ExprKind, GroupInput, Nested, Node, Operator, Relation, SortKey, Summary, identity};
use crate::types::{Type, Value};

pub struct Fold {
    /// The identity of the expression that it stands for.
    pub answers: usize,
    pub question: Question,
    pub slice: Slice,
}

#[derive(Clone)]
pub enum Question {
    Aggregate(Aggregate),
    /// A bag of the first rows.
    First(usize),
    /// This call, of a function that takes its bag in parts.
    InParts(Expr),
}

impl Fold {
    /// It is an aggregate straight over the input's rows.
    pub fn is_plain(&self) -> bool {
        self.branch() == (self.slice.input, 0)
    }

    /// The input, and what sets the branch apart from the input's plain one.
    fn branch(&self) -> (usize, usize) {
        match self.question {
            Question::InParts(_) => (self.slice.input, self.answers),
            _ => (self.slice.input, self.slice.distinct.as_ref().map_or(0, |(bag, _)| identity(bag))),
        }
    }
}

/// A relation with the rows that a slice is made of, after any nested DISTINCT.
pub struct Rows {
    pub relation: Relation,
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
        let relation = build::aggregate(group, input, pair, Vec::new());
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
    let brings_keys = |input: &usize| folds.iter().any(|fold| fold.slice.input == *input);
    let for_keys = (0..inputs.len()).filter(|input| !brings_keys(input)).map(|input| (input, 0));
    // In the order of their first use, so that every process makes the same plan.
    let mut seen = std::collections::HashSet::new();
    let names: Vec<_> = folds.iter().map(Fold::branch).chain(for_keys).filter(|name| seen.insert(*name)).collect();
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
    let calls = (1..=folds.len()).map(|field| (Summary::Fold(Aggregate::Any), member(&row, field))).collect();
    let together = build::aggregate(group, &all, member(&row, 0), calls);
    let row = build::row(&together);
    let answers = folds.iter().enumerate().map(|(place, fold)| {
        let answer = member(&row, place + 1);
        match fold.question {
            Question::Aggregate(Aggregate::Count | Aggregate::CountStar) => {
                choose(&is_null(&answer), literal(Value::Long(0), &row), answer)
            }
            Question::Aggregate(_) | Question::InParts(_) => answer,
            // It turns the null for an input without the key into an empty bag.
            Question::First(count) => {
                let limit = Nested::Limit(literal(Value::Long(count as i64), &row));
                ExprKind::Nested(answer.clone(), limit).typed(answer.ty.clone(), &answer.span)
            }
        }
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
    let rows: Vec<Rows> = folds.iter().map(|fold| Rows::of(group, key, &fold.slice)).collect();
    if let ([Fold { question: Question::InParts(call), .. }], [rows]) = (folds, rows.as_slice())
        && let Some(plan) = in_parts::plan(group, rows, call)
    {
        return plan;
    }
    let calls = folds.iter().zip(&rows).filter_map(|(fold, rows)| call(&fold.question, &rows.slice)).collect();
    match rows.first() {
        Some(rows) => build::aggregate(group, &rows.relation, rows.key.clone(), calls),
        None => build::aggregate(group, &group.inputs[input], key.clone(), calls),
    }
}

fn call(question: &Question, slice: &Slice) -> Option<(Summary, Expr)> {
    let yes = literal(Value::Boolean(true), &slice.row);
    Some(match *question {
        Question::InParts(_) => return None,
        Question::Aggregate(Aggregate::CountStar) if slice.condition.is_some() => {
            (Summary::Fold(Aggregate::Count), slice.or_null(yes))
        }
        Question::Aggregate(Aggregate::CountStar) => (Summary::Fold(Aggregate::CountStar), yes),
        Question::Aggregate(aggregate) => (Summary::Fold(aggregate), slice.or_null(member(&slice.row, 0))),
        Question::First(count) => {
            // What is only copied cannot fail, and needs no guard.
            let is_copy = |expr: &Expr| {
                !expr.contains(|kind| !matches!(kind, ExprKind::Row | ExprKind::Member(..) | ExprKind::Tuple(_)))
            };
            let guarded = |expr: &Expr| if is_copy(expr) { expr.clone() } else { slice.or_null(expr.clone()) };
            let head = [guarded(&slice.row), slice.condition.clone().unwrap_or(yes)];
            let argument = build::tuple(
                head.into_iter().chain(slice.order.iter().map(|key| guarded(&key.expr))).collect(),
                &slice.row,
            );
            (Summary::First { count, descending: slice.order.iter().map(|key| key.descending).collect() }, argument)
        }
    })
}
