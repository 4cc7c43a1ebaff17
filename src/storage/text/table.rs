//! Records of one width, whose fields were found one by one.

use super::{Loss, Records};
use crate::column::parse::Span;

pub struct Table {
    pub width: usize,
    /// Row by row.
    pub spans: Vec<Span>,
    pub starts: Vec<u32>,
    losses: Vec<Loss>,
}

impl Table {
    pub fn new(width: usize, rows: usize) -> Self {
        Self { width, spans: Vec::with_capacity(width * rows), starts: Vec::with_capacity(rows), losses: Vec::new() }
    }

    /// Adds a row of nulls, to be filled in.
    #[inline]
    pub fn push_nulls(&mut self, start: u32) -> &mut [Span] {
        let first = self.spans.len();
        self.starts.push(start);
        self.spans.resize(first + self.width, Span::NULL);
        &mut self.spans[first..]
    }

    pub fn pop(&mut self) {
        self.starts.pop();
        self.spans.truncate(self.starts.len() * self.width);
    }

    /// Counts a warning about the record at `at`.
    pub fn lose(&mut self, what: &str, at: u32) {
        match self.losses.iter_mut().find(|loss| loss.what == what) {
            Some(loss) => loss.count += 1,
            None => self.losses.push(Loss { what: what.into(), count: 1, at: at as usize }),
        }
    }
}

impl Records for Table {
    fn count(&self) -> usize {
        self.starts.len()
    }

    fn start(&self, row: usize) -> usize {
        self.starts[row] as usize
    }

    fn width(&self, _: usize) -> usize {
        self.width
    }

    #[inline(always)]
    fn span(&self, _: &[u8], row: usize, field: usize) -> Span {
        if field < self.width { self.spans[row * self.width + field] } else { Span::NULL }
    }

    fn losses(&self) -> &[Loss] {
        &self.losses
    }
}
