//! A backtracking matcher with a budget. It finds groups several times as fast as an automaton can,
//! and hands over to one when a text makes it backtrack much.

use regex_syntax::hir::Look;
use regex_syntax::is_word_character;

use super::program::{Manner, Program, Run, Step};

/// What to try when a step fails.
#[derive(Clone, Copy)]
pub(super) enum Retry {
    Resume {
        step: usize,
        at: usize,
    },
    /// The greedy run at `step` gives back characters from before `at`, down to `floor`.
    Shrink {
        step: usize,
        at: usize,
        floor: usize,
    },
    /// The lazy run at `step` takes the character at `at`.
    Grow {
        step: usize,
        at: usize,
    },
    Restore {
        slot: usize,
        position: usize,
    },
}

/// The position of a group that took no part in the match.
pub(super) const UNSET: usize = usize::MAX;

pub(super) struct Machine<'a> {
    pub program: &'a Program,
    pub text: &'a str,
    pub slots: &'a mut [usize],
    pub retries: &'a mut Vec<Retry>,
    pub budget: isize,
}

impl Machine<'_> {
    /// Whether there is a match at or after `start`. `None` if the budget ran out.
    #[inline]
    pub fn search(&mut self, mut start: usize) -> Option<bool> {
        if !self.program.filter.admits(&self.text.as_bytes()[start..]) {
            return Some(false);
        }
        loop {
            let before_start = self.program.before_start.as_ref();
            start = before_start.map_or(start, |skipped| skipped.run_end(self.text, start));
            if self.attempt(start)? {
                return Some(true);
            }
            if before_start.is_none() || start == self.text.len() {
                return Some(false);
            }
            start = self.text.ceil_char_boundary(self.leading_run_end(start).max(start + 1));
        }
    }

    /// If the pattern opens with an unbounded run, a later start inside that run would fail as this one did.
    fn leading_run_end(&self, start: usize) -> usize {
        match self.program.steps.iter().find(|step| !matches!(step, Step::Save(_))) {
            Some(Step::Run(run)) if run.max.is_none() => run.class.run_end(self.text, start),
            _ => start,
        }
    }

    #[inline(always)]
    fn attempt(&mut self, start: usize) -> Option<bool> {
        let (text, steps) = (self.text, self.program.steps.as_slice());
        let (mut step, mut at) = (0, start);
        let mut resumed_at = start;
        self.slots.fill(UNSET);
        self.retries.clear();
        loop {
            let end = match &steps[step] {
                Step::Byte(byte) => (text.as_bytes().get(at) == Some(byte)).then_some(at + 1),
                Step::Text(literal) => {
                    starts_with(&text.as_bytes()[at..], literal.as_bytes()).then_some(at + literal.len())
                }
                Step::Run(run) => self.enter(run, step, at),
                Step::Look(look) => holds(*look, text, at).then_some(at),
                &Step::Save(slot) => {
                    let position = std::mem::replace(&mut self.slots[slot], at);
                    if !self.retries.is_empty() {
                        self.retries.push(Retry::Restore { slot, position });
                    }
                    Some(at)
                }
                &Step::Fork(first, second) => {
                    self.retries.push(Retry::Resume { step: second, at });
                    step = first;
                    continue;
                }
                &Step::Jump(target) => {
                    step = target;
                    continue;
                }
                Step::Match => {
                    (self.slots[0], self.slots[1]) = (start, at);
                    return Some(true);
                }
            };
            if let Some(end) = end {
                (step, at) = (step + 1, end);
                continue;
            }
            self.budget -= 1 + (at - resumed_at) as isize / 8;
            if self.budget < 0 {
                return None;
            }
            let Some(resumed) = self.retry() else { return Some(false) };
            (step, at) = resumed;
            resumed_at = at;
        }
    }

    /// Where the run ends on its first try.
    #[inline(always)]
    fn enter(&mut self, run: &Run, step: usize, start: usize) -> Option<usize> {
        let text = self.text;
        if let (Manner::Possessive, 0 | 1, None) = (&run.manner, run.min, run.max) {
            return Some(run.class.run_end(text, start)).filter(|end| *end >= start + run.min);
        }
        let advance = |at| Some(at + run.class.member_at(text, at)?);
        let floor = (0..run.min).try_fold(start, |at, _| advance(at))?;
        let at = match (&run.manner, run.max) {
            (Manner::Lazy(skipped), _) => skipped.run_end(text, floor),
            (_, None) => run.class.run_end(text, floor),
            (_, Some(max)) => std::iter::successors(Some(floor), |at| advance(*at)).take(max - run.min + 1).last()?,
        };
        match run.manner {
            Manner::Possessive => {}
            Manner::Greedy(_) => self.retries.push(Retry::Shrink { step, at, floor }),
            Manner::Lazy(_) => self.retries.push(Retry::Grow { step, at }),
        }
        Some(at)
    }

    /// The next step and position to try.
    fn retry(&mut self) -> Option<(usize, usize)> {
        loop {
            let (step, next) = match self.retries.pop()? {
                Retry::Resume { step, at } => return Some((step, at)),
                Retry::Restore { slot, position } => {
                    self.slots[slot] = position;
                    continue;
                }
                retry @ (Retry::Shrink { step, .. } | Retry::Grow { step, .. }) => (step, self.resize(step, retry)),
            };
            if let Some(retry @ (Retry::Shrink { at, .. } | Retry::Grow { at, .. })) = next {
                self.retries.push(retry);
                return Some((step + 1, at));
            }
        }
    }

    fn resize(&mut self, step: usize, retry: Retry) -> Option<Retry> {
        let (Step::Run(run), text) = (&self.program.steps[step], self.text) else { return None };
        match (&run.manner, retry) {
            (Manner::Greedy(following), Retry::Shrink { at, floor, .. }) => {
                let shorter = (floor..at).rfind(|at| following.member_at(text, *at).is_some());
                self.budget -= (at - shorter.unwrap_or(floor)) as isize / 8;
                Some(Retry::Shrink { step, at: shorter?, floor })
            }
            (Manner::Lazy(skipped), Retry::Grow { at, .. }) => {
                let longer = skipped.run_end(text, at + run.class.member_at(text, at)?);
                self.budget -= (longer - at) as isize / 8;
                Some(Retry::Grow { step, at: longer })
            }
            _ => None,
        }
    }
}

/// Literals are short, and a call of `memcmp` costs more than comparing them.
#[inline]
pub(super) fn starts_with(text: &[u8], literal: &[u8]) -> bool {
    text.len() >= literal.len() && text.iter().zip(literal).all(|(a, b)| a == b)
}

#[inline]
fn holds(look: Look, text: &str, at: usize) -> bool {
    let is_word = |character: Option<char>| character.is_some_and(is_word_character);
    let is_boundary = || is_word(text[..at].chars().next_back()) != is_word(text[at..].chars().next());
    match look {
        Look::Start => at == 0,
        Look::End => at == text.len(),
        Look::WordUnicode => is_boundary(),
        _ => !is_boundary(),
    }
}
