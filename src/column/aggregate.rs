//! Folding values by group. GROUP and the bag functions share it.

use anyhow::Result;

use super::Column;
use crate::runtime::Context;
use crate::types::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    /// The values that are not null.
    Count,
    /// All rows.
    CountStar,
    Sum,
    Avg,
    Min,
    Max,
}

impl Aggregate {
    /// Folds the first member of each bag's tuples, which has type `ty`. A null bag gives null.
    pub fn over_bags(self, bags: &Column, ty: &Type, context: &Context) -> Result<Column> {
        todo!("{bags:?} {ty} {}", context.threads)
    }

    /// The type of the result for values of type `ty`. Bytearrays must be cast to double first.
    pub fn result_type(self, ty: &Type) -> Type {
        match (self, ty) {
            (Self::Count | Self::CountStar, _) | (Self::Sum, Type::Int) => Type::Long,
            (Self::Avg, Type::BigInteger | Type::BigDecimal) => Type::BigDecimal,
            (Self::Avg, _) | (Self::Sum, Type::Float) => Type::Double,
            _ => ty.clone(),
        }
    }
}
