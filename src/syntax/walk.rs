//! Finding things in a statement before it is checked.

use super::ast::*;

impl StatementKind {
    /// Visits each relational operator, those in brackets too.
    pub fn visit_operators<'a>(&'a self, visit: &mut dyn FnMut(&'a Operator)) {
        let mut relations = match self {
            Self::Assign { relation, .. } | Self::Preview(relation) => vec![relation],
            Self::Split { input, .. } | Self::Assert { input, .. } | Self::Store { input, .. } => vec![input],
            Self::Inspect { input, .. } => input.iter().collect(),
            _ => Vec::new(),
        };
        while let Some(relation) = relations.pop() {
            if let RelationKind::Operator(operator) = &relation.value {
                visit(operator);
                relations.extend(operator.inputs());
            }
        }
    }

    /// The functions, loaders and storers that it names.
    pub fn functions(&self) -> Vec<&str> {
        let (mut names, mut exprs) = (Vec::new(), Vec::new());
        match self {
            Self::Store { using: Some(using), .. } => names.push(using.value.name.as_str()),
            Self::Assert { condition, .. } => exprs.push(condition),
            Self::Split { branches, .. } => exprs.extend(branches.iter().filter_map(Branch::condition)),
            _ => {}
        }
        self.visit_operators(&mut |operator| match operator {
            Operator::Load { using: Some(using), .. } => names.push(&using.value.name),
            other => exprs.extend(other.expressions()),
        });
        exprs.reverse();
        while let Some(expr) = exprs.pop() {
            if let ExprKind::Call(name, _) = &expr.value {
                names.push(&name.value);
            }
            exprs.extend(expr.value.operands().into_iter().rev());
        }
        names
    }
}

impl Branch {
    pub fn condition(&self) -> Option<&Expr> {
        if let Takes::If(condition) = &self.takes { Some(condition) } else { None }
    }
}

impl Operator {
    fn inputs(&self) -> Vec<&Relation> {
        match self {
            Self::Load { .. } => Vec::new(),
            Self::Group(inputs) | Self::Join { inputs, .. } => inputs.iter().map(|keyed| &keyed.input).collect(),
            Self::Cross(inputs) | Self::Union { inputs, .. } => inputs.iter().collect(),
            Self::Filter { input, .. }
            | Self::Foreach { input, .. }
            | Self::Distinct(input)
            | Self::Order { input, .. }
            | Self::Limit { input, .. }
            | Self::Sample { input, .. }
            | Self::Rank { input, .. }
            | Self::Cube { input, .. }
            | Self::Stream { input, .. } => vec![input],
        }
    }

    fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Filter { condition: expr, .. }
            | Self::Limit { count: expr, .. }
            | Self::Sample { share: expr, .. } => vec![expr],
            Self::Foreach { block, items, .. } => {
                let nested = block.iter().flat_map(|statement| statement.operator.value.expressions());
                nested.chain(items.iter().map(|item| &item.expr)).collect()
            }
            Self::Group(inputs) | Self::Join { inputs, .. } => inputs.iter().map(|keyed| &keyed.key).collect(),
            Self::Order { keys, .. } | Self::Rank { keys, .. } => keys.iter().map(|key| &key.expr).collect(),
            Self::Cube { parts, .. } => parts.iter().flat_map(|part| &part.fields).collect(),
            Self::Load { .. } | Self::Cross(_) | Self::Union { .. } | Self::Distinct(_) | Self::Stream { .. } => {
                Vec::new()
            }
        }
    }
}

impl Nested {
    fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Value(expr) | Self::Filter(_, expr) | Self::Limit(_, expr) => vec![expr],
            Self::Order(_, keys) => keys.iter().map(|key| &key.expr).collect(),
            Self::Foreach(_, items) => items.iter().map(|item| &item.expr).collect(),
            Self::Distinct(_) | Self::Cross(_) => Vec::new(),
        }
    }
}

impl ExprKind {
    fn operands(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Column(_) | Self::Range(..) => Vec::new(),
            Self::Project(one, _) | Self::Lookup(one, _) | Self::Cast(_, one) => vec![one],
            Self::Negate(one) | Self::IsNull(one) | Self::Not(one) => vec![one],
            Self::Arithmetic(_, left, right) | Self::Compare(_, left, right) | Self::Matches(left, right) => {
                vec![left, right]
            }
            Self::In(subject, choices) => [subject.as_ref()].into_iter().chain(choices).collect(),
            Self::And(many) | Self::Or(many) | Self::Call(_, many) => many.iter().collect(),
            Self::Tuple(many) | Self::Bag(many) | Self::Map(many) => many.iter().collect(),
            Self::Case { subject, branches, otherwise } => {
                let branches = branches.iter().flat_map(|(test, then)| [test, then]);
                subject.as_deref().into_iter().chain(branches).chain(otherwise.as_deref()).collect()
            }
        }
    }
}
