//! Patterns such as `cat.*`, `.*cat` and `.*cat.*`, which are plain searches.

use memchr::memmem::Finder;
use regex_syntax::hir::Look;

use super::class::CharClass;
use super::machine::starts_with;
use super::program::{Program, Step};

pub(super) struct Plain {
    literal: Finder<'static>,
    has_before: bool,
    has_after: bool,
    /// What may stand around the literal. `.` leaves out line ends.
    around: Option<CharClass>,
}

impl Plain {
    pub fn of(program: &Program) -> Option<Self> {
        let [Step::Look(Look::Start), steps @ .., Step::Look(Look::End), Step::Match] = program.steps.as_slice() else {
            return None;
        };
        let star = |step: Option<&'_ Step>| match step {
            Some(Step::Run(run)) if run.min == 0 && run.max.is_none() => Some((run.set.clone(), run.class.clone())),
            _ => None,
        };
        let (before, after) = (star(steps.first()), star(steps.last()));
        let (has_before, has_after) = (before.is_some(), after.is_some());
        let literal = match steps.get(usize::from(has_before)..steps.len() - usize::from(has_after))? {
            [Step::Byte(byte)] => char::from(*byte).into(),
            [Step::Text(text)] => text.clone(),
            _ => return None,
        };
        let is_uniform = before.as_ref().zip(after.as_ref()).is_none_or(|(before, after)| before.0 == after.0);
        let around = before.or(after).map(|(_, class)| class);
        // Then the whole text can be tested against the class, wherever the literal lies.
        (is_uniform && around.as_ref().is_none_or(|class| class.covers(&literal))).then(|| Self {
            literal: Finder::new(&literal).into_owned(),
            has_before,
            has_after,
            around,
        })
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        let (bytes, literal) = (text.as_bytes(), self.literal.needle());
        let is_found = match (self.has_before, self.has_after) {
            (false, false) => bytes == literal,
            (false, true) => starts_with(bytes, literal),
            (true, false) => starts_with(&bytes[bytes.len().saturating_sub(literal.len())..], literal),
            (true, true) => self.literal.find(bytes).is_some(),
        };
        is_found && self.around.as_ref().is_none_or(|class| class.covers(text))
    }
}
