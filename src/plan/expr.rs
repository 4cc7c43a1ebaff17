//! Typed expressions, and the operators of a nested FOREACH, which are expressions over bags.

use std::sync::Arc;

use super::Relation;
use crate::builtins::Function;
pub use crate::column::arithmetic::Arithmetic;
pub use crate::column::compare::Comparison;
use crate::diagnostic::Span;
use crate::types::{Type, Value};

/// Uses of one nested alias share one `Arc`, and are evaluated once for each row.
pub type Expr = Arc<ExprNode>;

#[derive(Clone)]
pub struct ExprNode {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone)]
pub enum ExprKind {
    /// The row in hand, a tuple: the operator's input row or, inside a nested operator, a row of its bag.
    Row,
    /// Inside a nested operator: an expression of the scope around it.
    Outer(Expr),
    /// A value of the expression's type, or null.
    Literal(Value),
    /// The only row of a relation, as a tuple. Null if there is none, an error if there are two.
    Scalar(Relation),
    /// A member of a tuple. Fields are members of [`ExprKind::Row`].
    Member(Expr, usize),
    /// An open tuple without its first members: `$2 ..`.
    MembersFrom(Expr, usize),
    /// A tuple, never null. An item with `flatten` is a tuple, and gives all its members.
    Tuple(Vec<Item>),
    /// `map#'key'`
    Lookup(Expr, String),
    /// To the expression's type.
    Cast(Expr),
    Negate(Expr),
    /// Both operands have the expression's type.
    Arithmetic(Arithmetic, Expr, Expr),
    /// Both operands have one shape.
    Compare(Comparison, Expr, Expr),
    /// Text, then the pattern. Both are chararrays.
    Matches(Expr, Expr),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Expr),
    IsNull(Expr),
    /// `condition ? then : otherwise`. A null condition gives null. Both branches have the expression's shape.
    If {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    /// The arguments have the shapes of the function's `params`.
    Call(Arc<Function>, Vec<Expr>),
    /// A nested operator on a bag. The operator's expressions read the bag's rows.
    Nested(Expr, Nested),
    /// A nested CROSS of two bags.
    CrossBags(Expr, Expr),
}

/// All but `Project` read a null bag as an empty one.
#[derive(Clone)]
pub enum Nested {
    /// `bag.field` and `bag.(a, b)`, which leave a null bag null.
    Project(Vec<Item>),
    Foreach(Vec<Item>),
    Filter(Expr),
    Order(Vec<SortKey>),
    Distinct,
    /// A long that, like the bag, belongs to the scope around the operator.
    Limit(Expr),
}

/// One item of a GENERATE.
#[derive(Clone)]
pub struct Item {
    pub expr: Expr,
    /// FLATTEN: a tuple gives its members, and a bag or a map gives rows.
    pub flatten: bool,
}

#[derive(Clone)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

impl ExprKind {
    pub fn typed(self, ty: Type, span: &Span) -> Expr {
        Arc::new(ExprNode { kind: self, ty, span: span.clone() })
    }
}

impl Item {
    /// Whether it flattens a bag or a map.
    pub fn makes_rows(&self) -> bool {
        self.flatten && matches!(self.expr.ty, Type::Bag(_) | Type::Map(_))
    }
}
