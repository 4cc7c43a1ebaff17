//! Which parts of each relation anything reads. The rest is never parsed, copied or kept.
//!
//! Fields keep their positions. One that nothing reads travels as [`unused`], which costs nothing.

use std::collections::HashMap;

use anyhow::Result;
use arrow_array::Array;
use arrow_schema::DataType;

use crate::builtins::Function;
use crate::column::aggregate::Aggregate;
use crate::column::{Column, Lists, member, nullable_tuples, unused};
use crate::plan::{Expr, ExprKind, Item, Nested, Node, Operator, Relation, Rewritten, Summary, identity};
use crate::types::Type;

#[derive(Debug, Clone, PartialEq, Default)]
pub enum Usage {
    #[default]
    Nothing,
    /// Of a tuple, or of a bag's tuples: these members, and whether it is null and how large it is.
    Members(Vec<Usage>),
    All,
}

const SHAPE: Usage = Usage::Members(Vec::new());

impl Usage {
    pub fn is_read(&self) -> bool {
        *self != Self::Nothing
    }

    pub fn member(&self, index: usize) -> &Self {
        match self {
            Self::Members(members) => members.get(index).unwrap_or(&Self::Nothing),
            whole => whole,
        }
    }

    /// How many members there are up to the last one read. `None` if all are.
    pub fn width(&self) -> Option<usize> {
        match self {
            Self::Nothing => Some(0),
            Self::Members(members) => Some(members.len()),
            Self::All => None,
        }
    }

    /// The members in this range, numbered from 0.
    pub fn part(&self, members: std::ops::Range<usize>) -> Self {
        if *self == Self::All {
            Self::All
        } else {
            Self::Members(members.map(|index| self.member(index).clone()).collect())
        }
    }

    /// The same, but at least the shape.
    pub fn with_shape(&self) -> Self {
        if self.is_read() { self.clone() } else { SHAPE }
    }

    /// What working out the expression reads of its row.
    pub fn of_row_in(expr: &Expr) -> Self {
        let mut reader = Reader::new(SHAPE);
        reader.read(expr, &Self::All);
        reader.row()
    }

    /// Drops what is not read. Columns of one type get one layout, whatever was left in them.
    pub fn narrow(&self, column: &Column) -> Result<Column> {
        match (self, column.data_type()) {
            (Self::Nothing, _) => Ok(unused(column.len())),
            (Self::Members(_), DataType::List(item)) if *item.data_type() != DataType::BinaryView => {
                let bags = Lists::of(column);
                bags.with_items(self.narrow(&bags.items)?)
            }
            (Self::Members(members), DataType::List(_) | DataType::Struct(_)) => {
                let narrowed = members.iter().enumerate().map(|(index, usage)| match usage {
                    Self::Nothing => Ok(unused(column.len())),
                    _ => usage.narrow(&member(column, index)?),
                });
                nullable_tuples(narrowed.collect::<Result<_>>()?, column.len(), column.nulls().cloned())
            }
            _ => Ok(column.clone()),
        }
    }

    fn only(index: usize, usage: &Self) -> Self {
        let mut members = vec![Self::Nothing; index];
        members.push(usage.clone());
        if usage.is_read() { Self::Members(members) } else { SHAPE }
    }

    fn add(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::All, _) | (_, Self::Nothing) => {}
            (Self::Members(own), Self::Members(others)) => {
                own.resize(own.len().max(others.len()), Self::Nothing);
                own.iter_mut().zip(others).for_each(|(own, other)| own.add(other));
            }
            _ => *self = other.clone(),
        }
    }
}

/// What is read of each node's rows.
pub struct Usages(HashMap<usize, Usage>);

impl Usages {
    /// `nodes` are in topological order.
    pub fn new(nodes: &[Relation], outputs: &[Relation]) -> Self {
        let mut usages: HashMap<usize, Usage> = outputs.iter().map(|output| (identity(output), Usage::All)).collect();
        for node in nodes.iter().rev() {
            let own = usages.entry(identity(node)).or_insert(SHAPE).clone();
            for (input, usage) in node.inputs.iter().zip(of_inputs(node, &own)) {
                usages.entry(identity(input)).or_insert(SHAPE).add(&usage);
            }
            usages.extend(node.scalars().iter().map(|scalar| (identity(scalar), Usage::All)));
        }
        Self(usages)
    }

    pub fn of(&self, node: &Relation) -> &Usage {
        self.0.get(&identity(node)).unwrap_or(&Usage::All)
    }
}

/// What passes from each input of a node into its rows, given what is read of those.
pub fn passed_on(node: &Node, own: &Usage) -> Vec<Usage> {
    let width = |input: &Relation| input.schema.as_ref().map_or(0, |schema| schema.len());
    let whole = || vec![Usage::All; node.inputs.len()];
    match &node.operator {
        Operator::Filter(_) | Operator::Order(_) | Operator::Limit(_) | Operator::Union => {
            vec![own.clone(); node.inputs.len()]
        }
        Operator::Rewritten(Rewritten::AntiJoin { .. }) => vec![own.clone(), SHAPE],
        Operator::Foreach(_) | Operator::Rewritten(Rewritten::Aggregate { .. }) => vec![SHAPE],
        Operator::Group(inputs) => (1..=inputs.len()).map(|bag| own.member(bag).with_shape()).collect(),
        Operator::Join { .. } | Operator::Cross if node.schema.is_some() => {
            let (left, right) = (width(&node.inputs[0]), width(&node.inputs[1]));
            vec![own.part(0..left), own.part(left..left + right)]
        }
        Operator::Rank { .. } if node.schema.is_some() => vec![own.part(1..1 + width(&node.inputs[0]))],
        _ => whole(),
    }
}

/// What a node reads of each input: what it passes on, and what its expressions read.
pub fn of_inputs(node: &Node, own: &Usage) -> Vec<Usage> {
    let mut readers: Vec<Reader> = passed_on(node, own).into_iter().map(Reader::new).collect();
    if let Operator::Foreach(items) = &node.operator {
        let wanted = items.iter().zip(of_items(items, own, &node.row_type())).filter(|(_, usage)| usage.is_read());
        wanted.for_each(|(item, usage)| readers[0].read(&item.expr, &usage));
    } else if let Operator::Rewritten(Rewritten::Aggregate { key, calls }) = &node.operator {
        readers[0].read(key, &Usage::All);
        calls.iter().zip(of_arguments(calls, own)).for_each(|((_, argument), usage)| readers[0].read(argument, &usage));
    } else {
        // A node with several inputs has one expression for each, or none.
        let last = node.inputs.len().saturating_sub(1);
        node.expressions()
            .iter()
            .enumerate()
            .for_each(|(place, expr)| readers[place.min(last)].read(expr, &Usage::All));
    }
    readers.into_iter().map(Reader::row).collect()
}

/// What is read of the argument of each call of an aggregate.
pub fn of_arguments(calls: &[(Summary, Expr)], own: &Usage) -> Vec<Usage> {
    let of_argument = |(place, (summary, argument)): (usize, &(Summary, Expr))| match summary {
        Summary::First { descending, .. } => {
            Usage::Members([vec![own.member(1 + place).with_shape()], vec![Usage::All; 1 + descending.len()]].concat())
        }
        Summary::Fold(Aggregate::Any) if matches!(argument.ty, Type::Bag(_)) => own.member(1 + place).with_shape(),
        Summary::Fold(_) => Usage::All,
    };
    calls.iter().enumerate().map(of_argument).collect()
}

/// What is read of each item of a GENERATE, given what is read of the tuples of type `ty` that it makes.
pub fn of_items(items: &[Item], own: &Usage, ty: &Type) -> Vec<Usage> {
    let mut first = 0;
    let of_item = |item: &Item| {
        let (usage, width) = match &item.expr.ty {
            _ if ty.schema().is_none() => (Usage::All, 0),
            Type::Map(_) if item.flatten => (Usage::All, 2),
            Type::Tuple(_) | Type::Bag(_) if item.flatten => {
                let width = item.expr.ty.schema().map_or(0, |schema| schema.len());
                (own.part(first..first + width), width)
            }
            _ => (own.member(first).clone(), 1),
        };
        first += width;
        usage
    };
    items.iter().map(of_item).collect()
}

fn of_bag_argument(function: &Function) -> Usage {
    match super::rewrite::fold_of(function) {
        Some(Aggregate::CountStar) => SHAPE,
        Some(_) => Usage::only(0, &Usage::All),
        None => Usage::All,
    }
}

/// Gathers what expressions read of the row of each scope, the innermost last.
struct Reader {
    rows: Vec<Usage>,
    /// Shared expressions that were followed already.
    seen: HashMap<usize, Vec<Usage>>,
}

impl Reader {
    fn new(row: Usage) -> Self {
        Self { rows: vec![row], seen: HashMap::new() }
    }

    fn row(mut self) -> Usage {
        self.rows.pop().unwrap_or_default()
    }

    /// The expression will be worked out in any case, and `usage` of its value read.
    fn read(&mut self, expr: &Expr, usage: &Usage) {
        if self.rows.len() == 1 {
            let seen = self.seen.entry(identity(expr)).or_default();
            if seen.contains(usage) {
                return;
            }
            seen.push(usage.clone());
        }
        match &expr.kind {
            ExprKind::Row => self.rows.last_mut().into_iter().for_each(|row| row.add(usage)),
            ExprKind::Member(tuple, index) => self.read(tuple, &Usage::only(*index, usage)),
            ExprKind::Outer(outer) => {
                let inner = self.rows.pop();
                self.read(outer, usage);
                self.rows.extend(inner);
            }
            ExprKind::Tuple(items) => self.read_items(items, usage, &expr.ty),
            ExprKind::IsNull(inner) if matches!(inner.ty, Type::Tuple(_) | Type::Bag(_)) => self.read(inner, &SHAPE),
            ExprKind::Call(function, arguments) if matches!(arguments.as_slice(), [only] if matches!(only.ty, Type::Bag(_))) =>
            {
                self.read(&arguments[0], &of_bag_argument(function));
            }
            ExprKind::Nested(bag, nested) => self.read_nested(bag, nested, usage, &expr.ty),
            _ => expr.operands().iter().for_each(|operand| self.read(operand, &Usage::All)),
        }
    }

    fn read_items(&mut self, items: &[Item], usage: &Usage, ty: &Type) {
        items.iter().zip(of_items(items, usage, ty)).for_each(|(item, usage)| self.read(&item.expr, &usage));
    }

    fn read_nested(&mut self, bag: &Expr, nested: &Nested, usage: &Usage, ty: &Type) {
        let keeps_rows = matches!(nested, Nested::Filter(_) | Nested::Order(_) | Nested::Limit(_));
        if let Nested::Limit(count) = nested {
            self.read(count, &Usage::All);
        }
        self.rows.push(if keeps_rows { usage.with_shape() } else { SHAPE });
        match nested {
            Nested::Project(items) | Nested::Foreach(items) => self.read_items(items, usage, &ty.element()),
            Nested::Filter(condition) => self.read(condition, &Usage::All),
            Nested::Order(keys) => keys.iter().for_each(|key| self.read(&key.expr, &Usage::All)),
            Nested::Distinct => self.rows.last_mut().into_iter().for_each(|row| *row = Usage::All),
            Nested::Limit(_) => {}
        }
        let of_bag = self.rows.pop().unwrap_or_default();
        self.read(bag, &of_bag);
    }
}
