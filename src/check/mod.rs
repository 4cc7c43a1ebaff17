//! From [`ast`] to [`plan`](crate::plan): resolves names, works out types and inserts every cast.
//!
//! Nothing here reads a file or knows a function: it asks a [`Catalog`].

mod aliases;
mod call;
mod cube;
mod expr;
mod flatten;
mod generate;
mod internal;
mod keyed;
mod limits;
mod nested;
mod operator;
mod scope;
mod split;
mod typing;
mod union;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::builtins::{Argument, Function};
use crate::diagnostic::{Diagnostic, Span};
use crate::plan::{Load, Node, Operator, Relation, Streamer};
use crate::syntax::ast::{self, Name, RelationKind, Spanned};
use crate::types::{FunctionSpec, Schema, Value};
pub use aliases::{Alias, Aliases};
pub use internal::internal_call;
use limits::MAX_PLAN_DEPTH;

/// What lies outside the script: functions, loaders and programs.
pub trait Catalog {
    /// Fits a function to a call. See [`CallSite`](crate::builtins::CallSite) for `spread`.
    fn function(&self, name: &Name, arguments: &[Argument], spread: bool) -> Result<Function>;

    /// Whether a call with no arguments passes the whole row, as one of a Java function does.
    fn takes_row(&self, _function: &Name) -> bool {
        false
    }

    fn load(&self, path: &Name, using: Option<&Spanned<FunctionSpec>>) -> Result<Load>;

    /// The schema that the loader or its files declare.
    fn schema(&self, load: &Load) -> Result<Option<Schema>>;

    /// The program of a STREAM, which takes rows of one schema and gives rows of another.
    fn streamer(
        &self,
        through: &Spanned<ast::Through>,
        from: Option<&Schema>,
        to: Option<&Schema>,
    ) -> Result<Arc<dyn Streamer>>;
}

/// Checks one statement. It changes nothing, so a failed statement leaves no trace.
pub struct Checker<'a> {
    aliases: &'a Aliases,
    catalog: &'a dyn Catalog,
    warnings: RefCell<Vec<Diagnostic>>,
    /// The aliases that the statement reads.
    used: RefCell<Vec<String>>,
    /// The bags that its nested FOREACH names.
    inner: RefCell<Vec<(String, Option<Schema>)>>,
    /// The depth of the deepest alias that it reads, and the steps that it adds.
    depth: Cell<(usize, usize)>,
}

impl<'a> Checker<'a> {
    pub fn new(aliases: &'a Aliases, catalog: &'a dyn Catalog) -> Self {
        let (warnings, used, inner, depth) = Default::default();
        Self { aliases, catalog, warnings, used, inner, depth }
    }

    pub fn relation(&self, relation: &ast::Relation) -> Result<Relation> {
        match &relation.value {
            RelationKind::Alias(name) => Ok(self.read(self.aliases.find(name, &relation.span)?)),
            RelationKind::Last => Ok(self.read(self.aliases.last(&relation.span)?)),
            RelationKind::Operator(operator) => Ok(Arc::new(self.operator(operator, &relation.span)?)),
        }
    }

    /// `name = relation;`
    pub fn assignment(&self, name: Option<&Name>, relation: &ast::Relation, statement: &Span) -> Result<Alias> {
        let name = name.map_or("@", |name| &name.value);
        match &relation.value {
            RelationKind::Operator(operator) => self.named(name, self.operator(operator, statement)?),
            _ => self.alias(name, self.relation(relation)?),
        }
    }

    /// ASSERT, which puts its check between an alias and whatever reads it later.
    pub fn assertion(
        &self,
        input: &ast::Relation,
        condition: &ast::Expr,
        message: Option<&str>,
        statement: &Span,
    ) -> Result<Alias> {
        let relation = self.relation(input)?;
        let condition = self.scope(&relation, statement).condition(condition)?;
        let name = match &input.value {
            RelationKind::Alias(name) => name,
            RelationKind::Last => &self.aliases.last(&input.span)?.name,
            RelationKind::Operator(_) => "@",
        };
        let node =
            self.same_rows(Operator::Assert { condition, message: message.map(String::from) }, &relation, statement);
        self.alias(name, Arc::new(Node { alias: relation.alias.clone(), ..node }))
    }

    /// A relation whose one row holds the value of an expression.
    pub fn evaluation(&self, expr: &ast::Expr) -> Result<Relation> {
        let one_row = Operator::Values(vec![Value::Tuple(Vec::new())]);
        let input = Arc::new(self.node(one_row, Vec::new(), Some(Schema::default()), &expr.span));
        let item = ast::Item { expr: expr.clone(), flatten: false, declared: None };
        let (items, schema) = self.scope(&input, &expr.span).generate(&[item])?;
        Ok(Arc::new(self.node(Operator::Foreach(items), vec![input], schema, &expr.span)))
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.warnings.take()
    }

    /// The aliases that were read.
    pub fn take_used(&self) -> Vec<String> {
        self.used.take()
    }

    fn read(&self, alias: &Alias) -> Relation {
        let (deepest, added) = self.depth.get();
        self.depth.set((deepest.max(alias.depth), added));
        self.used.borrow_mut().push(alias.name.clone());
        alias.relation.clone()
    }

    fn node(&self, operator: Operator, inputs: Vec<Relation>, schema: Option<Schema>, span: &Span) -> Node {
        self.depth.update(|(deepest, added)| (deepest, added + 1));
        Node { operator, inputs, schema, alias: None, span: span.clone() }
    }

    /// An operator that keeps its input's schema.
    fn same_rows(&self, operator: Operator, input: &Relation, span: &Span) -> Node {
        self.node(operator, vec![input.clone()], input.schema.clone(), span)
    }

    fn named(&self, name: &str, node: Node) -> Result<Alias> {
        self.alias(name, Arc::new(Node { alias: Some(self.aliases.label(name)), ..node }))
    }

    fn alias(&self, name: &str, relation: Relation) -> Result<Alias> {
        limits::check_type(&relation.row_type(), &relation.span)?;
        let (deepest, added) = self.depth.get();
        if deepest + added > MAX_PLAN_DEPTH {
            let error =
                Diagnostic::error(&relation.span, format!("`{name}` is built from over {MAX_PLAN_DEPTH} steps"));
            bail!(error.with_hint("STORE a result half way, and LOAD it"));
        }
        Ok(Alias { name: name.into(), relation, inner: self.inner.take(), depth: deepest + added })
    }
}

/// The name by which JOIN prefixes a relation's fields and GROUP names its bag. An operator in
/// brackets goes by the name of its input.
fn label(relation: &Node) -> Option<&str> {
    let mut steps = std::iter::successors(Some(relation), |node| node.inputs.first().map(AsRef::as_ref));
    steps.find_map(|node| node.alias.as_deref())
}
