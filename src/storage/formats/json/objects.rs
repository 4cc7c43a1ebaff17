//! Gives the values of JSON objects to the fields of a schema.
//!
//! Most objects in a file have the keys of the one before. So the text between the values of the last
//! object is kept as a template, and an object that repeats it needs no key looked up.

use foldhash::{HashMap, HashSet};

use super::scanner::{Scanner, Stops, key_text};
use crate::column::parse::{Span, load};
use crate::types::Schema;

/// How keys find their fields.
pub enum Matching {
    /// By name, or by position for the names that are not among these: the keys that the file starts with.
    NameOrPosition(HashSet<Vec<u8>>),
    /// Only by name, which is the key itself unless it is listed here.
    Name(HashMap<Vec<u8>, String>),
}

pub struct Objects<'a> {
    bytes: &'a [u8],
    stops: &'a Stops,
    matching: &'a Matching,
    schema: &'a Schema,
    fields: HashMap<&'a [u8], usize>,
    template: Vec<Step>,
    ending: Literal,
    /// The keys and values of the last object that did not fit the template.
    parts: Vec<Span>,
    key: Vec<u8>,
}

struct Step {
    before: Literal,
    field: usize,
}

/// Earlier text that the next object is expected to repeat.
#[derive(Default)]
struct Literal {
    start: usize,
    length: usize,
    /// Its first 16 bytes, and which bits of them count.
    head: u128,
    mask: u128,
}

const NO_FIELD: usize = usize::MAX;

impl<'a> Objects<'a> {
    pub fn new(bytes: &'a [u8], stops: &'a Stops, matching: &'a Matching, schema: &'a Schema) -> Self {
        let named =
            schema.iter().enumerate().filter_map(|(index, field)| Some((field.name.as_ref()?.as_bytes(), index)));
        let (template, ending, parts, key) = Default::default();
        Self { bytes, stops, matching, schema, fields: named.collect(), template, ending, parts, key }
    }

    /// Fills `row`, which starts as nulls. `false` if the text is not one object.
    #[inline]
    pub fn read(&mut self, object: Span, row: &mut [Span]) -> bool {
        self.read_as_before(object, row).is_some() || {
            row.fill(Span::NULL);
            self.read_anew(object, row).is_some()
        }
    }

    /// Whether the schema was made from the keys, and yet has no field for one of the last object's.
    #[inline]
    pub fn loses_key(&self) -> bool {
        matches!(self.matching, Matching::Name(_)) && self.template.iter().any(|step| step.field == NO_FIELD)
    }

    #[inline(always)]
    fn read_as_before(&self, object: Span, row: &mut [Span]) -> Option<()> {
        let mut scanner = self.stops.scanner(self.bytes, object);
        for step in &self.template {
            step.before.pass(&mut scanner)?;
            let value = scanner.value()?;
            if let Some(slot) = row.get_mut(step.field) {
                *slot = value;
            }
        }
        self.ending.pass(&mut scanner)?;
        (scanner.at == scanner.end && self.ending.length > 0).then_some(())
    }

    fn read_anew(&mut self, object: Span, row: &mut [Span]) -> Option<()> {
        let mut scanner = self.stops.scanner(self.bytes, object);
        self.parts.clear();
        scanner.peek().filter(|byte| *byte == b'{')?;
        scanner.parts(&mut self.parts)?;
        scanner.peek().is_none().then_some(())?;
        self.template.clear();
        let mut passed = object.start;
        for entry in 0..self.parts.len() / 2 {
            let (field, value) = (self.field_of(self.parts[2 * entry]), self.parts[2 * entry + 1]);
            self.template
                .push(Step { before: Literal::new(self.bytes, Span { start: passed, end: value.start }), field });
            passed = value.end;
        }
        self.ending = Literal::new(self.bytes, Span { start: passed, end: object.end });
        self.match_by_position();
        for (step, [_, value]) in self.template.iter().zip(self.parts.as_chunks().0) {
            if let Some(slot) = row.get_mut(step.field) {
                *slot = *value;
            }
        }
        Some(())
    }

    fn field_of(&mut self, key: Span) -> usize {
        let text = key_text(self.bytes, self.stops, key, &mut self.key);
        let renamed = if let Matching::Name(names) = self.matching { names.get(text) } else { None };
        self.fields.get(renamed.map_or(text, String::as_bytes)).copied().unwrap_or(NO_FIELD)
    }

    /// Pig goes by position alone, so a script's names need not be the keys. That holds here too,
    /// unless the keys that are names show the positions to be wrong.
    fn match_by_position(&mut self) {
        let Matching::NameOrPosition(keys) = self.matching else { return };
        if self.template.iter().enumerate().all(|(position, step)| step.field == position || step.field == NO_FIELD) {
            for (position, (step, field)) in self.template.iter_mut().zip(self.schema.iter()).enumerate() {
                if step.field == NO_FIELD && !field.name.as_ref().is_some_and(|name| keys.contains(name.as_bytes())) {
                    step.field = position;
                }
            }
        }
    }
}

impl Literal {
    fn new(bytes: &[u8], span: Span) -> Self {
        let mask = 1u128.checked_shl(8 * span.len().min(16) as u32).unwrap_or(0).wrapping_sub(1);
        let start = span.start as usize;
        Self { start, length: span.len(), head: u128::from_le_bytes(load(bytes, start)) & mask, mask }
    }

    #[inline(always)]
    fn pass(&self, scanner: &mut Scanner<'_>) -> Option<()> {
        let (bytes, at) = (scanner.bytes, scanner.at);
        scanner.at += self.length;
        let is_same = scanner.at <= scanner.end
            && u128::from_le_bytes(load(bytes, at)) & self.mask == self.head
            && (self.length <= 16 || bytes[at..scanner.at] == bytes[self.start..][..self.length]);
        is_same.then_some(())
    }
}
