//! Works out a schema from JSON objects.

use std::sync::Arc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::spelling::Mark;
use super::tally::{Kind, Place, Tally};
use super::{Example, Head, Notes, Options};
use crate::column::parse::{Span, parse_double};
use crate::runtime::Context;
use crate::storage::InputFile;
use crate::storage::formats::json::{JsonText, Layout, Matching, Stops, key_text};
use crate::storage::formats::names;
use crate::storage::text::{self, Malformed, Origin};
use crate::types::{Field, Schema, Type};

/// Input up to this size is read whole to find its types.
const BUDGET: u64 = 8 << 20;

/// What lies deeper stays JSON text.
const MAX_DEPTH: usize = 32;

/// An inner object with more keys than this, over all rows, is a map.
const MAX_MEMBERS: usize = 200;

/// What has been seen at one place in the objects.
#[derive(Default)]
struct Shape {
    has_booleans: bool,
    has_longs: bool,
    has_doubles: bool,
    /// A whole number too large for a long.
    has_ids: bool,
    strings: Option<(Tally, Example)>,
    members: Option<Members>,
    items: Option<Box<Shape>>,
}

#[derive(Default)]
struct Members {
    shapes: Vec<(Vec<u8>, Shape)>,
    places: HashMap<Vec<u8>, usize>,
}

pub struct JsonSurvey<'a> {
    options: &'a Options,
    context: &'a Context,
    rows: Shape,
    pub budget: u64,
}

pub struct JsonShape {
    pub schema: Schema,
    /// The fields' names, for the keys that cannot be names.
    renamed: HashMap<Vec<u8>, String>,
}

impl JsonShape {
    pub fn format(&self, head: &Head) -> JsonText {
        JsonText { schema: self.schema.clone(), matching: Matching::Name(self.renamed.clone()), layout: layout(head) }
    }
}

/// Objects that are one to a line can be read from any line on.
fn layout(head: &Head) -> Layout {
    let lines =
        head.text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head.text).split(|byte| b"\r\n".contains(byte));
    let mut lines: Vec<&[u8]> = lines.map(<[u8]>::trim_ascii).collect();
    lines.truncate(lines.len() - usize::from(!head.is_whole));
    let is_object = |line: &&[u8]| line.is_empty() || line.starts_with(b"{") && line.ends_with(b"}");
    Layout::Objects { spans_lines: head.is_whole || lines.is_empty() || !lines.iter().all(is_object) }
}

impl<'a> JsonSurvey<'a> {
    pub fn new(options: &'a Options, context: &'a Context) -> Self {
        Self { options, context, rows: Shape::default(), budget: options.budget(BUDGET) }
    }

    pub fn add(&mut self, file: &Arc<InputFile>, head: &Head) -> Result<()> {
        let format = JsonShape { schema: Schema::default(), renamed: HashMap::default() }.format(head);
        text::sample(&format, file, &mut self.budget, self.context, &mut |mut chunk, origin| {
            // In an array, an object at some line may be an inner one.
            if origin == Origin::Anywhere && format.layout == (Layout::Objects { spans_lines: true }) {
                return Ok(());
            }
            let stops = Stops::of(&chunk.bytes, chunk.content.end);
            let records = format.records(&mut chunk, &stops)?;
            let (place, mut parts) =
                (Place { file, bytes: &chunk.bytes, base: chunk.base, zone: self.context.zone }, Vec::new());
            for record in records {
                let mut scanner = stops.scanner(place.bytes, record);
                let Some(opening) = scanner.peek() else { continue };
                let object = Span::new(scanner.at, scanner.end);
                if opening != b'{' || self.rows.add(object, 0, &stops, &place, &mut parts).is_none() {
                    return Err(Malformed::not_json(place.bytes, object).into());
                }
            }
            Ok(())
        })?;
        Ok(())
    }

    pub fn finish(self, notes: &mut Notes) -> JsonShape {
        let mut keys = Vec::new();
        self.rows.gather_keys(0, &mut keys);
        let text = |key: &[u8]| String::from_utf8_lossy(key).into_owned();
        let mut taken: HashSet<String> = keys.iter().map(|key| text(key)).collect();
        let mut renamed = HashMap::default();
        for (position, key) in keys.into_iter().enumerate() {
            let name = names::usable(&text(key), position);
            if name.as_bytes() != key && !renamed.contains_key(key) {
                renamed.insert(key.to_vec(), names::unique(name, &mut taken));
            }
        }
        let schema = self.rows.members.map(|members| members.schema(&renamed, self.options, notes));
        JsonShape { schema: schema.unwrap_or_default(), renamed }
    }
}

impl Shape {
    /// `parts` is scratch space. `None` if the value is not JSON.
    fn add(
        &mut self,
        value: Span,
        depth: usize,
        stops: &Stops,
        place: &Place<'_>,
        parts: &mut Vec<Span>,
    ) -> Option<()> {
        match &place.bytes[value.range()] {
            b"null" => {}
            b"true" | b"false" => self.has_booleans = true,
            [b'{' | b'[', ..] if depth >= MAX_DEPTH => self.has_ids = true,
            [opening @ (b'{' | b'['), ..] => {
                let first = parts.len();
                stops.scanner(place.bytes, value).parts(parts)?;
                if *opening == b'[' {
                    let items = self.items.get_or_insert_default();
                    (first..parts.len()).try_for_each(|at| items.add(parts[at], depth + 1, stops, place, parts))?;
                } else {
                    let (members, mut scratch) = (self.members.get_or_insert_default(), Vec::new());
                    for (position, at) in (first..parts.len()).step_by(2).enumerate() {
                        let shape =
                            members.shape(key_text(place.bytes, stops, parts[at], &mut scratch), position, depth);
                        shape.map_or(Some(()), |shape| shape.add(parts[at + 1], depth + 1, stops, place, parts))?;
                    }
                }
                parts.truncate(first);
            }
            [b'"', ..] => {
                let inside = Span { start: value.start + 1, end: value.end - 1 };
                let (tally, _) = self.strings.get_or_insert_with(|| (Tally::default(), Example::new(place, value)));
                if !tally.is_settled() {
                    tally.add(inside, place);
                }
            }
            [b'-', digits @ ..] | digits if digits.iter().all(u8::is_ascii_digit) => {
                let fits =
                    digits.len() < 19 || str::from_utf8(&place.bytes[value.range()]).ok()?.parse::<i64>().is_ok();
                *(if fits { &mut self.has_longs } else { &mut self.has_ids }) = true;
            }
            number => self.has_doubles = parse_double(number).map(|_| true)?,
        }
        Some(())
    }

    fn gather_keys<'a>(&'a self, depth: usize, keys: &mut Vec<&'a [u8]>) {
        for (key, shape) in
            self.members.iter().filter(|members| !members.is_map(depth)).flat_map(|members| &members.shapes)
        {
            keys.push(key);
            shape.gather_keys(depth + 1, keys);
        }
        self.items.iter().for_each(|items| items.gather_keys(depth + 1, keys));
    }

    /// Values of several kinds are text, and nested ones among them stay JSON.
    fn ty(&self, name: &str, renamed: &HashMap<Vec<u8>, String>, options: &Options, notes: &mut Notes) -> Type {
        let has_numbers = self.has_longs || self.has_doubles;
        match (self.has_booleans, has_numbers, &self.strings, &self.members, &self.items) {
            _ if self.has_ids => Type::Chararray,
            (true, false, None, None, None) => Type::Boolean,
            (false, true, None, None, None) if self.has_doubles => Type::Double,
            (false, true, None, None, None) => Type::Long,
            (false, false, Some((tally, _)), None, None) if tally.has_iso_dates() => Type::DateTime,
            (false, false, None, Some(members), None) if members.is_map(1) => Type::map(Type::Bytearray),
            (false, false, None, Some(members), None) if !members.shapes.is_empty() => {
                Type::Tuple(Some(members.schema(renamed, options, notes)))
            }
            (false, false, None, None, Some(items)) => match items.ty(name, renamed, options, notes) {
                Type::Tuple(schema) => Type::bag(schema),
                other => Type::bag(Some(vec![Field::unnamed(other)].into())),
            },
            (_, _, Some((tally, example)), ..) => {
                let holds = match tally.kind(options, (Mark::Point, false), &mut |_, _| {}) {
                    _ if has_numbers => "both numbers and strings",
                    Kind::Long(_) | Kind::Double(_) => "numbers in strings",
                    _ if tally.has_dates() => "dates that are not ISO 8601, which ToDate can read",
                    _ => return Type::Chararray,
                };
                notes.push((format!("`{name}` stays text, since it holds {holds}"), example.clone()));
                Type::Chararray
            }
            _ => Type::Chararray,
        }
    }
}

impl Members {
    /// `None` once the object is known to be a map.
    fn shape(&mut self, key: &[u8], position: usize, depth: usize) -> Option<&mut Shape> {
        let expected = self.shapes.get(position).filter(|(known, _)| known == key).map(|_| position);
        let index = match expected.or_else(|| self.places.get(key).copied()) {
            _ if self.is_map(depth) => return None,
            Some(index) => index,
            None => {
                self.places.insert(key.into(), self.shapes.len());
                self.shapes.push((key.into(), Shape::default()));
                self.shapes.len() - 1
            }
        };
        Some(&mut self.shapes[index].1)
    }

    fn is_map(&self, depth: usize) -> bool {
        depth > 0 && self.shapes.len() > MAX_MEMBERS
    }

    fn schema(&self, renamed: &HashMap<Vec<u8>, String>, options: &Options, notes: &mut Notes) -> Schema {
        let field = |(key, shape): &(Vec<u8>, Shape)| {
            let name = renamed.get(key).cloned().unwrap_or_else(|| String::from_utf8_lossy(key).into());
            let ty = shape.ty(&name, renamed, options, notes);
            Field::named(name, ty)
        };
        self.shapes.iter().map(field).collect()
    }
}
