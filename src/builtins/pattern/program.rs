//! Compiles a pattern into the steps of [`super::machine`].
//!
//! A repeated class is one step. Where what follows cannot start with one of its members, as in
//! `(\S+) (\d+)`, the step never gives anything back, so typical patterns run in one pass.

use memchr::memmem::Finder;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look, Repetition};

use super::class::{CharClass, complement, set_of};

/// Larger patterns, such as long lists of words, are better served by an automaton.
const MAX_STEPS: usize = 128;

pub(super) struct Program {
    pub steps: Vec<Step>,
    /// The characters that no match starts with. `None` if a match must start where the text does.
    pub before_start: Option<CharClass>,
    pub filter: Filter,
}

pub(super) enum Step {
    Byte(u8),
    Text(String),
    Run(Box<Run>),
    /// Notes the position in a slot: a group's start, or its end in the slot after.
    Save(usize),
    Look(Look),
    /// Goes on with the first step, and if that fails with the second.
    Fork(usize, usize),
    Jump(usize),
    Match,
}

pub(super) struct Run {
    pub class: CharClass,
    pub min: usize,
    pub max: Option<usize>,
    pub manner: Manner,
    pub set: ClassUnicode,
}

pub(super) enum Manner {
    Possessive,
    /// With the characters that may follow.
    Greedy(CharClass),
    /// With the members that cannot follow.
    Lazy(CharClass),
}

/// A plain search that rules most texts out.
pub(super) enum Filter {
    None,
    Suffix(Vec<u8>),
    Contains(Box<Finder<'static>>),
}

impl Program {
    /// `None` if the pattern does not suit the machine.
    pub fn compile(hir: &Hir) -> Option<Self> {
        let mut steps = Vec::new();
        emit(hir, &mut steps)?;
        steps.push(Step::Match);
        for index in 0..steps.len() {
            let following = first_characters(&steps, index + 1);
            if let Step::Run(run) = &mut steps[index] {
                run.settle(&following);
            }
        }
        let is_anchored = hir.properties().look_set_prefix().contains(Look::Start);
        let is_one_pass =
            steps.iter().all(|step| !matches!(step, Step::Run(run) if !matches!(run.manner, Manner::Possessive)));
        let filter = if is_anchored && is_one_pass { Filter::None } else { Filter::of(hir) };
        let before_start = (!is_anchored).then(|| CharClass::new(&complement(first_characters(&steps, 0))));
        Some(Self { steps, before_start, filter })
    }
}

impl Run {
    fn settle(&mut self, following: &ClassUnicode) {
        let mut skipped = self.set.clone();
        skipped.difference(following);
        self.manner = match self.manner {
            _ if skipped == self.set || self.max == Some(self.min) => Manner::Possessive,
            Manner::Lazy(_) => Manner::Lazy(CharClass::new(&skipped)),
            _ => Manner::Greedy(CharClass::new(following)),
        };
    }
}

impl Filter {
    fn of(hir: &Hir) -> Self {
        let HirKind::Concat(parts) = hir.kind() else { return Self::None };
        let literal = |part: &Hir| if let HirKind::Literal(text) = part.kind() { Some(text.0.to_vec()) } else { None };
        if let [.., last, end] = parts.as_slice()
            && let (Some(suffix), HirKind::Look(Look::End)) = (literal(last), end.kind())
        {
            return Self::Suffix(suffix);
        }
        let longest = parts.iter().filter_map(literal).max_by_key(Vec::len);
        longest.map_or(Self::None, |text| Self::Contains(Box::new(Finder::new(&text).into_owned())))
    }

    #[inline]
    pub fn admits(&self, text: &[u8]) -> bool {
        match self {
            Self::None => true,
            Self::Suffix(suffix) => text.last() == suffix.last() && text.ends_with(suffix),
            Self::Contains(finder) => finder.find(text).is_some(),
        }
    }
}

/// The characters of a pattern that matches exactly one.
pub(super) fn single_character(hir: &Hir) -> Option<ClassUnicode> {
    match hir.kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set.clone()),
        HirKind::Class(Class::Bytes(set)) => set.to_unicode_class(),
        HirKind::Literal(text) => str::from_utf8(&text.0).ok()?.parse().ok().map(|only| set_of([only])),
        _ => None,
    }
}

fn emit(hir: &Hir, steps: &mut Vec<Step>) -> Option<()> {
    match hir.kind() {
        _ if steps.len() > MAX_STEPS => return None,
        HirKind::Empty => {}
        HirKind::Literal(text) => steps.push(match *text.0 {
            [byte] => Step::Byte(byte),
            _ => Step::Text(String::from_utf8(text.0.to_vec()).ok()?),
        }),
        HirKind::Class(_) => steps.push(run(single_character(hir)?, 1, Some(1), true)),
        HirKind::Look(look) => steps.push(Step::Look(*look)),
        HirKind::Capture(group) => {
            steps.push(Step::Save(2 * group.index as usize));
            emit(&group.sub, steps)?;
            steps.push(Step::Save(2 * group.index as usize + 1));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| emit(part, steps))?,
        HirKind::Alternation(choices) => {
            let (last, others) = choices.split_last()?;
            let mut exits = Vec::new();
            for choice in others {
                let fork = reserve(steps);
                emit(choice, steps)?;
                exits.push(reserve(steps));
                steps[fork] = Step::Fork(fork + 1, steps.len());
            }
            emit(last, steps)?;
            exits.into_iter().for_each(|exit| steps[exit] = Step::Jump(steps.len()));
        }
        HirKind::Repetition(repetition) => emit_repetition(repetition, steps)?,
    }
    Some(())
}

fn emit_repetition(Repetition { min, max, greedy, sub }: &Repetition, steps: &mut Vec<Step>) -> Option<()> {
    if let Some(set) = single_character(sub).filter(|_| *greedy || max.is_none()) {
        steps.push(run(set, *min as usize, max.map(|max| max as usize), *greedy));
        return Some(());
    }
    // A loop that may match nothing would never end.
    if *max != Some(1) && sub.properties().minimum_len()? == 0 {
        return None;
    }
    (0..*min).try_for_each(|_| emit(sub, steps))?;
    let mut forks = Vec::new();
    for _ in *min..max.unwrap_or(min + 1) {
        forks.push(reserve(steps));
        emit(sub, steps)?;
    }
    if max.is_none() {
        steps.push(Step::Jump(forks[0]));
    }
    let end = steps.len();
    for fork in forks {
        steps[fork] = if *greedy { Step::Fork(fork + 1, end) } else { Step::Fork(end, fork + 1) };
    }
    Some(())
}

/// The manner is settled once the following steps are known.
fn run(set: ClassUnicode, min: usize, max: Option<usize>, is_greedy: bool) -> Step {
    let class = CharClass::new(&set);
    let manner = if is_greedy { Manner::Possessive } else { Manner::Lazy(class.clone()) };
    Step::Run(Box::new(Run { class, min, max, manner, set }))
}

/// Leaves room for a step whose target is not known yet.
fn reserve(steps: &mut Vec<Step>) -> usize {
    steps.push(Step::Match);
    steps.len() - 1
}

/// The characters before which the steps from `start` on may match.
fn first_characters(steps: &[Step], start: usize) -> ClassUnicode {
    let (mut set, mut pending, mut seen) = (ClassUnicode::empty(), vec![start], vec![false; steps.len() + 1]);
    while let Some(index) = pending.pop() {
        match steps.get(index) {
            _ if std::mem::replace(&mut seen[index], true) => {}
            Some(Step::Byte(byte)) => set.union(&set_of([char::from(*byte)])),
            Some(Step::Text(text)) => set.union(&set_of(text.chars().next())),
            Some(Step::Run(run)) => {
                set.union(&run.set);
                pending.extend((run.min == 0).then_some(index + 1));
            }
            Some(Step::Look(Look::End)) => {}
            Some(Step::Save(_) | Step::Look(_)) => pending.push(index + 1),
            Some(Step::Fork(first, second)) => pending.extend([*first, *second]),
            Some(Step::Jump(target)) => pending.push(*target),
            Some(Step::Match) | None => return complement(ClassUnicode::empty()),
        }
    }
    set
}
