//! Anchored patterns that never need to step back, such as `(\S+) \[([^\]]+)\] (\d+)`: the usual way to cut a line.

use regex_syntax::hir::Look;

use super::class::CharClass;
use super::machine::starts_with;
use super::program::{Manner, Program, Step};

pub(super) struct OnePass {
    fields: Vec<Field>,
    /// The literal after the last field.
    tail: Vec<u8>,
    must_end: bool,
}

/// A literal, and then a run of a class.
struct Field {
    before: Vec<u8>,
    class: CharClass,
    min: usize,
    max: usize,
    /// The first slot of the group that the run is. A run that is none uses that of the whole match, set last.
    slot: usize,
}

impl OnePass {
    pub fn of(program: &Program) -> Option<Self> {
        let mut rest = match program.steps.as_slice() {
            [Step::Look(Look::Start), rest @ .., Step::Match] => rest,
            _ => return None,
        };
        let mut pass = Self { fields: Vec::new(), tail: Vec::new(), must_end: false };
        loop {
            let (run, slot);
            (run, slot, rest) = match rest {
                [] => return Some(pass),
                [Step::Save(open), Step::Run(run), Step::Save(close), rest @ ..]
                    if *close == open + 1 && open % 2 == 0 =>
                {
                    (run, *open, rest)
                }
                [Step::Run(run), rest @ ..] => (run, 0, rest),
                [first, others @ ..] => {
                    match first {
                        Step::Look(Look::Start) if pass.fields.is_empty() && pass.tail.is_empty() && !pass.must_end => {
                        }
                        Step::Look(Look::End) => pass.must_end = true,
                        Step::Byte(byte) if !pass.must_end => pass.tail.push(*byte),
                        Step::Text(text) if !pass.must_end => pass.tail.extend_from_slice(text.as_bytes()),
                        _ => return None,
                    }
                    rest = others;
                    continue;
                }
            };
            // Counts are in characters, which only in ASCII are bytes.
            let is_countable = run.class.is_ascii() || (run.min <= 1 && run.max.is_none());
            if pass.must_end || !is_countable || !matches!(run.manner, Manner::Possessive) {
                return None;
            }
            let (before, max) = (std::mem::take(&mut pass.tail), run.max.unwrap_or(usize::MAX));
            pass.fields.push(Field { before, class: run.class.clone(), min: run.min, max, slot });
        }
    }

    /// `None` if the text does not match.
    #[inline]
    pub fn run(&self, text: &str, slots: &mut [usize]) -> Option<()> {
        let after =
            |literal: &[u8], at: usize| starts_with(&text.as_bytes()[at..], literal).then_some(at + literal.len());
        let mut at = 0;
        for field in &self.fields {
            let start = after(&field.before, at)?;
            let length = Some(field.class.run_end(text, start) - start).filter(|length| *length >= field.min)?;
            at = start + length.min(field.max);
            (slots[field.slot], slots[field.slot + 1]) = (start, at);
        }
        (slots[0], slots[1]) = (0, after(&self.tail, at).filter(|end| !self.must_end || *end == text.len())?);
        Some(())
    }
}
