//! Works out the columns of a table from its files.

use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::layout::{Header, Layout};
use super::spelling::Mark;
use super::table::{TableText, trimmed};
use super::tally::{Kind, Place, Tally};
use super::{Example, Head, Notes, Options};
use crate::column::parse::{NotUtf8, Span};
use crate::runtime::Context;
use crate::storage::InputFile;
use crate::storage::formats::names;
use crate::storage::text::{self, Chunk, Delimiter, Malformed, Origin, Records};
use crate::types::{Field, Schema};

/// Input up to this size is read whole to find its types.
const BUDGET: u64 = 16 << 20;

pub struct TableShape {
    columns: Vec<(Label, Kind)>,
    pub schema: Schema,
}

/// What makes a column of one file that of another.
#[derive(Clone, PartialEq)]
enum Label {
    /// In lower case.
    Name(String),
    Position(usize),
}

struct Guess {
    label: Label,
    name: Option<String>,
    tally: Tally,
}

/// What has been seen of one file.
struct Seen<'a> {
    format: &'a TableText,
    file: &'a Arc<InputFile>,
    /// The guess for each of its columns.
    columns: Vec<usize>,
    /// The first row that is longer than the header.
    longer: Option<Example>,
    /// The last row so far, if it looks like a total.
    total: Option<Example>,
}

/// Gathers guesses, file by file.
pub struct TableSurvey<'a> {
    options: &'a Options,
    context: &'a Context,
    guesses: Vec<Guess>,
    has_semicolons: bool,
    pub budget: u64,
}

impl<'a> TableSurvey<'a> {
    pub fn new(options: &'a Options, context: &'a Context) -> Self {
        Self { options, context, guesses: Vec::new(), has_semicolons: false, budget: options.budget(BUDGET) }
    }

    pub fn add(&mut self, file: &Arc<InputFile>, head: &Head, notes: &mut Notes) -> Result<()> {
        let layout = checked_layout(head, file, self.options, self.context)?;
        self.has_semicolons |= layout.delimiter == Delimiter::byte(b';');
        if let Some(title) = &layout.title {
            notes.push(("the lines above the table were passed over".into(), title.clone()));
        }
        if let Header::Assumed(line) = &layout.header {
            notes.push((
                "the first row was taken for a header; if it is data, use AutoStorage('-noheader')".into(),
                line.clone(),
            ));
        }
        let columns = (0..layout.names.len()).map(|position| self.guess_for(&layout, position)).collect();
        let (format, context) = (TableText { layout, fields: Vec::new(), trims: true }, self.context);
        let (mut budget, mut seen) = (self.budget, Seen { format: &format, file, columns, longer: None, total: None });
        let has_seen_end = text::sample(&format, file, &mut budget, context, &mut |mut chunk, origin| {
            self.add_chunk(&mut chunk, origin, &mut seen)
        })?;
        self.budget = budget;
        let what = "the last row looks like a total of the others, and was loaded like them";
        notes.extend(seen.longer.map(|example| ("a row has more fields than the header has names".into(), example)));
        notes.extend(seen.total.filter(|_| has_seen_end).map(|example| (what.into(), example)));
        Ok(())
    }

    fn add_chunk(&mut self, chunk: &mut Chunk, origin: Origin, seen: &mut Seen<'_>) -> Result<()> {
        let Seen { format, file, columns, longer, total } = seen;
        let (grid, mut rows) = match format.rows(chunk) {
            Err(_) if origin == Origin::Anywhere => return Ok(()),
            found => found?,
        };
        let (bytes, named) = (chunk.bytes.as_slice(), format.layout.names.len());
        let place = Place { file, bytes, base: chunk.base, zone: self.context.zone };
        if origin == Origin::Anywhere {
            rows.retain(|row| grid.width(*row as usize) == columns.len());
        }
        let line = |row: u32| Example::new(&place, Span::new(grid.start(row as usize), chunk.content.end));
        if named > 0 && longer.is_none() {
            *longer =
                Some(grid.cut_rows(bytes, named, &rows)).filter(|cut| cut.count > 0).map(|cut| line(rows[cut.first]));
        }
        for position in 0..rows.iter().map(|row| grid.width(*row as usize)).max().unwrap_or(0) {
            if position == columns.len() {
                columns.push(self.guess_for(&format.layout, position));
            }
            let tally = &mut self.guesses[columns[position]].tally;
            for some in rows.chunks(256) {
                if !tally.is_settled() {
                    grid.spans(bytes, position, some)
                        .into_iter()
                        .for_each(|span| tally.add(trimmed(bytes, span), &place));
                }
            }
        }
        let is_total = |row: &u32| {
            let first = &bytes[trimmed(bytes, grid.span(bytes, *row as usize, 0)).range()];
            let words = ["total", "totals", "grand total", "sum"];
            words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(first.strip_suffix(b":").unwrap_or(first)))
        };
        *total = rows.last().copied().filter(is_total).map(line);
        Ok(())
    }

    fn guess_for(&mut self, layout: &Layout, position: usize) -> usize {
        let label = label(layout, position);
        // Most files have the columns of the first.
        let same_place = self.guesses.get(position).filter(|guess| guess.label == label).map(|_| position);
        same_place.or_else(|| self.guesses.iter().position(|guess| guess.label == label)).unwrap_or_else(|| {
            self.guesses.push(Guess {
                label,
                name: layout.names.get(position).cloned().flatten(),
                tally: Tally::default(),
            });
            self.guesses.len() - 1
        })
    }

    pub fn finish(mut self, notes: &mut Notes) -> TableShape {
        // As after a delimiter at the end of each line.
        while self.guesses.pop_if(|guess| guess.name.is_none() && !guess.tally.has_values()).is_some() {}
        let tallies = || self.guesses.iter().map(|guess| &guess.tally);
        let known = Options {
            mark: self.options.mark.or_else(|| agreed(tallies().filter_map(Tally::mark))),
            order: self.options.order.or_else(|| agreed(tallies().filter_map(Tally::order))),
            ..self.options.clone()
        };
        // Semicolons are the delimiter where commas are decimal marks, but not only there.
        let usual = (if self.has_semicolons { Mark::Comma } else { Mark::Point }, self.has_semicolons);
        let mut taken = HashSet::default();
        let columns = self.guesses.into_iter().enumerate().map(|(position, guess)| {
            let name = names::unique(guess.name.unwrap_or_else(|| names::usable("", position)), &mut taken);
            let mut note = |what, example: &Example| notes.push((format!("`{name}` {what}"), example.clone()));
            let kind = guess.tally.kind(&known, usual, &mut note);
            let names_date = name.to_lowercase().split('_').any(|word| word.ends_with("date") || word == "day");
            if let Some(example) = guess.tally.serial_day().filter(|_| names_date) {
                note(
                    "holds numbers that may be a spreadsheet's count of days; save it with a date format".into(),
                    example,
                );
            }
            ((guess.label, kind), Field::named(name, kind.ty()))
        });
        let (columns, fields): (Vec<_>, Vec<_>) = columns.unzip();
        TableShape { columns, schema: fields.into() }
    }
}

impl TableShape {
    /// The reader for one of the files.
    pub fn format(
        &self,
        file: &Arc<InputFile>,
        head: &Head,
        options: &Options,
        context: &Context,
    ) -> Result<TableText> {
        let layout = checked_layout(head, file, options, context)?;
        let labels: Vec<Label> = (0..layout.names.len()).map(|position| label(&layout, position)).collect();
        let is_new =
            |own: &&Label| matches!(own, Label::Name(_)) && !self.columns.iter().any(|(label, _)| label == *own);
        if let Some(Label::Name(name)) = labels.iter().find(is_new) {
            bail!(Malformed::unforeseen(0, name.as_bytes()));
        }
        let place = |index, wanted: &Label| match wanted {
            _ if labels.is_empty() => Some(index),
            Label::Position(position) if *position >= labels.len() => Some(*position),
            _ => labels.iter().position(|label| label == wanted),
        };
        let fields = self.columns.iter().enumerate().map(|(index, (label, kind))| (place(index, label), *kind));
        Ok(TableText { fields: fields.collect(), layout, trims: options.trims })
    }
}

/// A header that is not text would give garbled names.
fn checked_layout(head: &Head, file: &Arc<InputFile>, options: &Options, context: &Context) -> Result<Layout> {
    let layout = Layout::of(head, file, options);
    let header = &head.text[..head.text.len().min(layout.start as usize)];
    match str::from_utf8(header) {
        Err(error) if context.settings.get("snout.encoding").is_none() => {
            let start = error.valid_up_to().saturating_sub(20);
            bail!(Malformed::new(
                crate::column::parse::PAD + error.valid_up_to(),
                NotUtf8::new(0, &header[start..]).to_string()
            ))
        }
        _ => Ok(layout),
    }
}

fn label(layout: &Layout, position: usize) -> Label {
    match layout.names.get(position) {
        // Two names of one file may differ only by case.
        Some(Some(name)) if layout.names[..position].iter().flatten().any(|other| other.eq_ignore_ascii_case(name)) => {
            Label::Position(position)
        }
        Some(Some(name)) => Label::Name(name.to_ascii_lowercase()),
        _ => Label::Position(position),
    }
}

/// The value that all have, if there are any.
fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|value| value == *first))
}
