//! Visiting and rebuilding plans. Shared nodes and expressions stay shared.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Expr, ExprKind, ExprNode, Item, Nested, Node, Operator, Relation, Rewritten, SortKey};

/// Tells shared things apart, for as long as they live.
pub fn identity<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

/// Every node that the roots need, once, each after its inputs and scalars.
pub fn topological(roots: &[Relation]) -> Vec<Relation> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> = roots.iter().rev().map(|root| (root.clone(), false)).collect();
    while let Some((node, expanded)) = stack.pop() {
        if expanded {
            order.push(node);
        } else if seen.insert(identity(&node)) {
            let needs: Vec<_> = node.scalars().into_iter().chain(node.inputs.iter().cloned()).collect();
            stack.push((node, true));
            stack.extend(needs.into_iter().rev().map(|need| (need, false)));
        }
    }
    order
}

impl Node {
    pub fn expressions(&self) -> Vec<Expr> {
        self.operator.clone().expressions_mut().into_iter().map(|expr| expr.clone()).collect()
    }

    /// The relations that its expressions read as scalars.
    pub fn scalars(&self) -> Vec<Relation> {
        let mut scalars = Vec::new();
        ExprNode::visit(&self.expressions(), &mut |expr| {
            if let ExprKind::Scalar(relation) = &expr.kind {
                scalars.push(relation.clone());
            }
        });
        scalars
    }

    /// Rebuilds every part of every expression, innermost first.
    pub fn transform_expressions(&mut self, change: &mut dyn FnMut(Expr) -> Expr) {
        let mut done = HashMap::new();
        for expr in self.operator.expressions_mut() {
            *expr = transform(expr, change, &mut done);
        }
    }
}

impl Operator {
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Load(_) | Self::Values(_) | Self::Cross | Self::Union | Self::Distinct | Self::Stream(_) => vec![],
            Self::Filter(expr) | Self::Limit(expr) | Self::Assert { condition: expr, .. } => vec![expr],
            Self::Foreach(items) => of_items(items),
            Self::Group(inputs) => inputs.iter_mut().map(|input| &mut input.key).collect(),
            Self::Join { keys, .. } | Self::Rewritten(Rewritten::AntiJoin { keys, .. }) => keys.iter_mut().collect(),
            Self::Order(keys) | Self::Rank { keys, .. } => of_keys(keys),
            Self::Rewritten(Rewritten::Aggregate { key, calls }) => {
                [key].into_iter().chain(calls.iter_mut().map(|(_, argument)| argument)).collect()
            }
        }
    }

    /// Rewrites the expressions as [`ExprNode::rewrite`] does.
    pub fn rewrite_expressions(&mut self, change: &mut dyn FnMut(&Expr) -> Option<Expr>) {
        let mut done = HashMap::new();
        for expr in self.expressions_mut() {
            *expr = rewrite(expr, 0, change, &mut done);
        }
    }
}

fn of_items(items: &mut [Item]) -> Vec<&mut Expr> {
    items.iter_mut().map(|item| &mut item.expr).collect()
}

fn of_keys(keys: &mut [SortKey]) -> Vec<&mut Expr> {
    keys.iter_mut().map(|key| &mut key.expr).collect()
}

impl ExprKind {
    /// Each operand, with the step to its scope: 1 into a bag's rows, -1 back out, else 0.
    fn operands_mut(&mut self) -> Vec<(&mut Expr, i32)> {
        fn at(exprs: Vec<&mut Expr>, step: i32) -> Vec<(&mut Expr, i32)> {
            exprs.into_iter().map(|expr| (expr, step)).collect()
        }
        match self {
            Self::Row | Self::Literal(_) | Self::Scalar(_) => vec![],
            Self::Outer(expr) => vec![(expr, -1)],
            Self::Member(expr, _) | Self::MembersFrom(expr, _) | Self::Lookup(expr, _) => vec![(expr, 0)],
            Self::Cast(expr) | Self::Negate(expr) | Self::Not(expr) | Self::IsNull(expr) => vec![(expr, 0)],
            Self::Arithmetic(_, a, b) | Self::Compare(_, a, b) | Self::Matches(a, b) | Self::CrossBags(a, b) => {
                vec![(a, 0), (b, 0)]
            }
            Self::And(exprs) | Self::Or(exprs) | Self::Call(_, exprs) => at(exprs.iter_mut().collect(), 0),
            Self::If { condition, then, otherwise } => at(vec![condition, then, otherwise], 0),
            Self::Tuple(items) => at(of_items(items), 0),
            Self::Nested(bag, nested) => {
                let mut operands = match nested {
                    Nested::Project(items) | Nested::Foreach(items) => at(of_items(items), 1),
                    Nested::Filter(condition) => vec![(condition, 1)],
                    Nested::Order(keys) => at(of_keys(keys), 1),
                    Nested::Distinct => vec![],
                    Nested::Limit(count) => vec![(count, 0)],
                };
                operands.insert(0, (bag, 0));
                operands
            }
        }
    }
}

impl ExprNode {
    pub fn operands(&self) -> Vec<Expr> {
        self.kind.clone().operands_mut().into_iter().map(|(operand, _)| operand.clone()).collect()
    }

    /// Visits each part of the expressions once, in any scope.
    pub fn visit(exprs: &[Expr], visit: &mut dyn FnMut(&Expr)) {
        let (mut stack, mut seen) = (exprs.to_vec(), HashSet::new());
        while let Some(expr) = stack.pop() {
            if seen.insert(identity(&expr)) {
                visit(&expr);
                stack.extend(expr.operands());
            }
        }
    }

    pub fn contains(self: &Expr, test: impl Fn(&ExprKind) -> bool) -> bool {
        let mut found = false;
        Self::visit(std::slice::from_ref(self), &mut |expr| found |= test(&expr.kind));
        found
    }

    pub fn is_volatile(self: &Expr) -> bool {
        self.contains(|kind| matches!(kind, ExprKind::Call(function, _) if function.volatile))
    }

    /// Whether it is the row, or a member of it at any depth.
    pub fn is_path(&self) -> bool {
        match &self.kind {
            ExprKind::Member(tuple, _) => tuple.is_path(),
            other => matches!(other, ExprKind::Row),
        }
    }

    /// Offers `change` each part that reads this expression's own row, outermost first. A part that it
    /// replaces is not entered.
    pub fn rewrite(self: &Expr, change: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        rewrite(self, 0, change, &mut HashMap::new())
    }
}

fn with_operands(expr: &Expr, mut change: impl FnMut(&Expr, i32) -> Expr) -> Expr {
    let (mut kind, mut changed) = (expr.kind.clone(), false);
    for (operand, step) in kind.operands_mut() {
        let new = change(operand, step);
        changed |= !Arc::ptr_eq(&new, operand);
        *operand = new;
    }
    if changed { kind.typed(expr.ty.clone(), &expr.span) } else { expr.clone() }
}

/// Results by the identity of what they came from, which is kept alive so that no other takes its place.
type Done<K> = HashMap<K, (Expr, Expr)>;

fn transform(expr: &Expr, change: &mut dyn FnMut(Expr) -> Expr, done: &mut Done<usize>) -> Expr {
    if let Some((_, result)) = done.get(&identity(expr)) {
        return result.clone();
    }
    let inside = with_operands(expr, |operand, _| transform(operand, change, done));
    let result = change(inside);
    done.insert(identity(expr), (expr.clone(), result.clone()));
    result
}

fn rewrite(
    expr: &Expr,
    depth: i32,
    change: &mut dyn FnMut(&Expr) -> Option<Expr>,
    done: &mut Done<(usize, i32)>,
) -> Expr {
    if let Some((_, result)) = done.get(&(identity(expr), depth)) {
        return result.clone();
    }
    let replacement = if depth == 0 { change(expr) } else { None };
    let result = replacement
        .unwrap_or_else(|| with_operands(expr, |operand, step| rewrite(operand, depth + step, change, done)));
    done.insert((identity(expr), depth), (expr.clone(), result.clone()));
    result
}
