//! A column, or one value that stands for every row.

use anyhow::Result;
use arrow_array::Array;
use arrow_buffer::NullBuffer;

use super::{Column, take};

#[derive(Clone)]
pub struct Operand {
    /// Has one row if the operand is constant.
    pub column: Column,
    pub constant: bool,
}

impl Operand {
    pub fn varying(column: Column) -> Self {
        Self { column, constant: false }
    }

    pub fn constant(column: Column) -> Self {
        Self { column, constant: true }
    }

    /// Where the value of a row lies in the column.
    #[inline]
    pub fn place(&self, row: usize) -> usize {
        if self.constant { 0 } else { row }
    }

    /// The result of a kernel that gives one value for each value.
    pub fn map(&self, kernel: impl FnOnce(&Column) -> Result<Column>) -> Result<Self> {
        Ok(Self { column: kernel(&self.column)?, constant: self.constant })
    }

    /// A value for each of `rows` rows.
    pub fn expand(self, rows: usize) -> Result<Column> {
        if self.constant && rows != 1 { take(&self.column, &vec![0; rows].into()) } else { Ok(self.column) }
    }

    pub(super) fn is_null_constant(&self) -> bool {
        self.constant && self.column.is_null(0)
    }

    /// The length of a result over both.
    pub(super) fn rows([left, right]: [&Self; 2]) -> usize {
        if left.constant { right.column.len() } else { left.column.len() }
    }

    /// The rows in which neither is null. A null constant must have been dealt with.
    pub(super) fn valid(operands: [&Self; 2]) -> Option<NullBuffer> {
        let [left, right] = operands.map(|operand| operand.column.nulls().filter(|_| !operand.constant));
        NullBuffer::union(left, right)
    }
}
