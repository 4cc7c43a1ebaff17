//! What was written, with its places. Nothing here is resolved.

use crate::diagnostic::Span;
use crate::plan::{Arithmetic, Comparison, JoinKind};
use crate::types::{FunctionSpec, Schema, Type, Value};

#[derive(Debug, Clone)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

pub type Name = Spanned<String>;
pub type Statement = Spanned<StatementKind>;
pub type Expr = Spanned<ExprKind>;

/// An alias, `@`, or an operator in brackets.
pub type Relation = Spanned<RelationKind>;

#[derive(Debug, Clone)]
pub enum StatementKind {
    /// `alias = ...` and `=> ...`
    Assign {
        alias: Option<Name>,
        relation: Relation,
    },
    /// An operator whose result gets no name. The prompt shows its rows.
    Preview(Relation),
    /// A bare alias or expression.
    Evaluate(Expr),
    Split {
        input: Relation,
        branches: Vec<Branch>,
    },
    Assert {
        input: Relation,
        condition: Expr,
        message: Option<String>,
    },
    Store {
        input: Relation,
        path: Name,
        using: Option<Spanned<FunctionSpec>>,
    },
    DefineFunction {
        alias: Name,
        spec: FunctionSpec,
    },
    DefineCommand {
        alias: Name,
        command: Command,
    },
    DefineMacro(Macro),
    CallMacro(MacroCall),
    Import(Name),
    Register {
        path: Name,
        language: Option<Name>,
        namespace: Option<String>,
    },
    /// With no value it prints the property, and with no key all of them.
    Set {
        key: Option<String>,
        value: Option<String>,
    },
    Inspect {
        how: Inspection,
        input: Option<Relation>,
    },
    Save {
        alias: Name,
        path: Name,
    },
    /// `sh` and the rest of its line.
    Shell(String),
    /// One of Grunt's other commands, with its words.
    Grunt {
        verb: Verb,
        words: Vec<Name>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inspection {
    Dump,
    Describe,
    Illustrate,
    Explain,
    Summarize,
    Plot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Aliases,
    Cat,
    Cd,
    Clear,
    Copy,
    CopyFromLocal,
    CopyToLocal,
    Exec,
    /// EXPLAIN with flags.
    Explain,
    Fs,
    Help,
    History,
    /// ILLUSTRATE with flags.
    Illustrate,
    List,
    MakeFolder,
    Move,
    Pwd,
    Quit,
    Remove,
    RemoveIfThere,
    Run,
}

#[derive(Debug, Clone)]
pub struct Branch {
    pub alias: Name,
    pub takes: Takes,
}

#[derive(Debug, Clone)]
pub enum Takes {
    If(Expr),
    /// With `all`, also the rows for which a condition is null.
    Otherwise {
        all: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Macro {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub outputs: Vec<Name>,
    /// The text between the braces, which is parsed only once its parameters are filled in.
    pub body: Span,
}

#[derive(Debug, Clone)]
pub struct MacroCall {
    pub name: Name,
    pub arguments: Vec<String>,
    pub outputs: Vec<Name>,
    /// `UPPER('a');` reads as a macro's call too, and is this if there is no such macro.
    pub otherwise: Option<Expr>,
}

/// A program for STREAM.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Command {
    pub text: String,
    pub ship: Vec<String>,
    pub cache: Vec<String>,
    pub input: Vec<Channel>,
    pub output: Vec<Channel>,
    pub stderr: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Channel {
    /// `None` for `stdin` or `stdout`.
    pub file: Option<String>,
    pub using: Option<FunctionSpec>,
}

#[derive(Debug, Clone)]
pub enum RelationKind {
    Alias(String),
    /// `@`
    Last,
    Operator(Box<Operator>),
}

#[derive(Debug, Clone)]
pub enum Operator {
    Load { path: Name, using: Option<Spanned<FunctionSpec>>, schema: Option<Spanned<Schema>> },
    Filter { input: Relation, condition: Expr },
    Foreach { input: Relation, block: Vec<NestedStatement>, items: Vec<Item> },
    Group(Vec<Keyed>),
    Join { inputs: Vec<Keyed>, kind: JoinKind },
    Cross(Vec<Relation>),
    Union { inputs: Vec<Relation>, on_schema: bool },
    Distinct(Relation),
    Order { input: Relation, keys: Vec<SortKey> },
    Limit { input: Relation, count: Expr },
    Sample { input: Relation, share: Expr },
    Rank { input: Relation, keys: Vec<SortKey>, dense: bool },
    Cube { input: Relation, parts: Vec<Dimensions> },
    Stream { input: Relation, through: Spanned<Through>, schema: Option<Spanned<Schema>> },
}

/// An input of GROUP or JOIN.
#[derive(Debug, Clone)]
pub struct Keyed {
    pub input: Relation,
    /// ALL is the literal `'all'`.
    pub key: Expr,
    pub inner: bool,
}

#[derive(Debug, Clone)]
pub struct Dimensions {
    pub rollup: bool,
    pub fields: Vec<Expr>,
}

#[derive(Debug, Clone)]
pub enum Through {
    Alias(String),
    Command(String),
}

#[derive(Debug, Clone)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

/// One item of a GENERATE.
#[derive(Debug, Clone)]
pub struct Item {
    pub expr: Expr,
    pub flatten: bool,
    /// After AS. A field written without a type is a bytearray.
    pub declared: Option<Spanned<Schema>>,
}

#[derive(Debug, Clone)]
pub struct NestedStatement {
    pub alias: Name,
    pub operator: Spanned<Nested>,
}

#[derive(Debug, Clone)]
pub enum Nested {
    Value(Expr),
    Filter(Expr, Expr),
    Order(Expr, Vec<SortKey>),
    Distinct(Expr),
    Limit(Expr, Expr),
    Cross(Vec<Expr>),
    Foreach(Expr, Vec<Item>),
}

#[derive(Debug, Clone)]
pub enum Column {
    Name(String),
    Position(usize),
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Literal(Value),
    Column(Column),
    /// `a .. b`. `*` is a range with neither end.
    Range(Option<Spanned<Column>>, Option<Spanned<Column>>),
    /// `a.b` and `a.(b, c)`
    Project(Box<Expr>, Vec<Spanned<Column>>),
    /// `map#'key'`. The key may be null.
    Lookup(Box<Expr>, Option<String>),
    Cast(Type, Box<Expr>),
    Negate(Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Matches(Box<Expr>, Box<Expr>),
    In(Box<Expr>, Vec<Expr>),
    IsNull(Box<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// CASE, and `a ? b : c` as a CASE with one branch.
    Case {
        subject: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Call(Name, Vec<Expr>),
    Tuple(Vec<Expr>),
    Bag(Vec<Expr>),
    /// `[key, value, ...]`
    Map(Vec<Expr>),
}

impl<T> Spanned<T> {
    pub fn new(value: T, span: &Span) -> Self {
        Self { value, span: span.clone() }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Spanned<U> {
        Spanned { value: change(self.value), span: self.span }
    }
}
