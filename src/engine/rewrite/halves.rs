//! An aggregate as two, one after the other: sums of sums, sums of counts, and means from both.

use crate::column::aggregate::Aggregate;
use crate::plan::build::{self, member};
use crate::plan::{Arithmetic, Expr, ExprKind, Node, Relation, Summary};
use crate::types::Type;

pub struct Halves {
    /// The first aggregate with its argument, and the one that merges its results.
    pub steps: Vec<(Aggregate, Expr, Aggregate)>,
    /// For each call, whether it is a mean, which takes two steps.
    means: Vec<bool>,
}

impl Halves {
    pub fn of(calls: &[(Summary, Expr)]) -> Option<Self> {
        let (mut steps, mut means) = (Vec::new(), Vec::new());
        for (summary, argument) in calls {
            let Summary::Fold(aggregate) = *summary else { return None };
            means.push(aggregate == Aggregate::Avg);
            match aggregate {
                Aggregate::Count | Aggregate::CountStar => steps.push((aggregate, argument.clone(), Aggregate::Sum)),
                Aggregate::Avg if aggregate.result_type(&argument.ty) != Type::Double => return None,
                Aggregate::Avg => steps
                    .extend([Aggregate::Sum, Aggregate::Count].map(|part| (part, argument.clone(), Aggregate::Sum))),
                _ => steps.push((aggregate, argument.clone(), aggregate)),
            }
        }
        Some(Self { steps, means })
    }

    pub fn first(&self) -> Vec<(Summary, Expr)> {
        self.steps.iter().map(|(aggregate, argument, _)| (Summary::Fold(*aggregate), argument.clone())).collect()
    }

    /// The rows of `whole`, from an input in which `partial` finds each step's first result.
    pub fn second(&self, whole: &Node, input: &Relation, key: Expr, partial: impl Fn(usize) -> Expr) -> Relation {
        let calls = self.steps.iter().enumerate().map(|(step, (_, _, merge))| (Summary::Fold(*merge), partial(step)));
        let merged = build::aggregate(whole, input, key, calls.collect());
        let (row, mut field) = (build::row(&merged), 0);
        let results = self.means.iter().map(|is_mean| {
            field += 1 + usize::from(*is_mean);
            if !is_mean {
                return member(&row, field);
            }
            let [sum, count] = [field - 1, field].map(|part| build::cast(&member(&row, part), &Type::Double));
            ExprKind::Arithmetic(Arithmetic::Divide, sum, count).typed(Type::Double, &whole.span)
        });
        build::project(&merged, [member(&row, 0)].into_iter().chain(results).collect())
    }
}
