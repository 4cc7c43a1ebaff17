//! Finds how a table is laid out in text: its delimiter, its header, and what stands above that.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::table::trimmed;
use super::tally::{Place, Tally};
use super::{Example, Head, Options};
use crate::column::parse::{PAD, Span};
use crate::storage::InputFile;
use crate::storage::formats::names;
use crate::storage::text::{Chunk, Delimiter, Grid, Quoting, Records, last_record_end};
use crate::types::Zone;

/// Where two fit equally, the earlier is less likely to be part of the values.
const DELIMITERS: [u8; 5] = [b'\t', 1, b';', b'|', b','];

/// How many rows may stand above the header, and how many are looked at.
const MAX_TITLES: usize = 20;
const ROWS: usize = 200;

#[derive(Clone)]
pub struct Layout {
    pub delimiter: Delimiter,
    pub quoting: Quoting,
    /// Where the first row starts in the text.
    pub start: u64,
    /// `None` for a column that the header leaves blank.
    pub names: Vec<Option<String>>,
    pub header: Header,
    /// The first line above the header that was passed over, if any.
    pub title: Option<Example>,
}

#[derive(Clone)]
pub enum Header {
    None,
    Certain,
    /// It is text like the rows under it.
    Assumed(Example),
}

/// The first rows of a file, cut one way.
struct Rows {
    chunk: Chunk,
    delimiter: Delimiter,
    quoting: Quoting,
    /// Those that are not blank.
    rows: Vec<Row>,
}

struct Row {
    line: Span,
    cells: Vec<Span>,
}

impl Layout {
    pub fn of(head: &Head, file: &Arc<InputFile>, options: &Options) -> Self {
        let is_table = matches!(head.extension.as_str(), "csv" | "tsv");
        let told = options.delimiter.or_else(|| told_delimiter(&head.text));
        let cut = |delimiter| Rows::cut(head, delimiter, options.quotes && (delimiter != Delimiter::NONE || is_table));
        let guessed = || {
            let tries = DELIMITERS.iter().rev().filter(|byte| head.text.contains(byte));
            let tries = tries.filter_map(|byte| cut(Delimiter::byte(*byte)));
            tries
                .map(|rows| (rows.regular_rows(is_table), rows))
                .filter(|(count, _)| *count > 0)
                .max_by_key(|(count, _)| *count)
        };
        match told.map_or_else(|| guessed().map(|(_, rows)| rows), cut).or_else(|| cut(Delimiter::NONE)) {
            Some(rows) => rows.layout(file, options.header, is_table),
            None => {
                let (delimiter, quoting) = (Delimiter::NONE, Quoting::None);
                Self { delimiter, quoting, start: 0, names: Vec::new(), header: Header::None, title: None }
            }
        }
    }
}

/// Excel takes its delimiter from a first line such as `sep=;`.
fn told_delimiter(text: &[u8]) -> Option<Delimiter> {
    match text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text) {
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(Delimiter::byte(*delimiter)),
        _ => None,
    }
}

impl Rows {
    fn cut(head: &Head, delimiter: Delimiter, may_quote: bool) -> Option<Self> {
        let with = |quoting| {
            let mut chunk = Chunk::of(&head.text)?;
            if !head.is_whole {
                let range = chunk.content.start..chunk.content.end - 2;
                chunk.content.end = last_record_end(&chunk.bytes, range, delimiter.last_byte(), quoting)?;
            }
            let grid = Grid::new(&mut chunk, delimiter, quoting).ok()?;
            let rows = (0..grid.count()).map(|row| {
                let end = if row + 1 < grid.count() { grid.start(row + 1) } else { chunk.content.end };
                let cells =
                    (0..grid.width(row)).map(|field| trimmed(&chunk.bytes, grid.span(&chunk.bytes, row, field)));
                Row { line: Span::new(grid.start(row), end), cells: cells.collect() }
            });
            let rows = rows.filter(|row| row.filled() > 0).take(ROWS).collect();
            Some(Self { chunk, delimiter, quoting, rows })
        };
        // In commas and semicolons, a broken quote is for the reader to report. With others, quotes are often text.
        let expects_quotes = matches!(delimiter.as_bytes(), b"," | b";");
        let quoted = || with(Quoting::Multiline);
        if !may_quote || !expects_quotes && with(Quoting::None)?.has_quotes_as_text() {
            return with(Quoting::None);
        }
        let quoting = if expects_quotes { Quoting::Multiline } else { Quoting::None };
        quoted().or_else(|| Some(Self { quoting, ..with(Quoting::None)? }))
    }

    /// Whether some value is like `"Hello", she said`.
    fn has_quotes_as_text(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.cells).map(|cell| self.text(*cell)).any(|text| {
            text.starts_with(b"\"")
                && !text.ends_with(b"\"")
                && text.iter().filter(|byte| **byte == b'"').count() % 2 == 0
        })
    }

    /// How many rows have the commonest width, or 0 if too few do for this to be the delimiter.
    fn regular_rows(&self, is_table: bool) -> usize {
        let mut counts: HashMap<usize, usize> = HashMap::default();
        let widths = || self.rows.iter().filter(|row| !self.is_remark(row)).map(|row| row.cells.len());
        widths().filter(|width| *width > 1).for_each(|width| *counts.entry(width).or_default() += 1);
        let (width, count) = counts.into_iter().max_by_key(|(width, count)| (*count, *width)).unwrap_or_default();
        let titles = widths().take(MAX_TITLES).take_while(|other| *other < width).count();
        let others = widths().count() - titles;
        let is_ragged_table = (is_table || self.delimiter == Delimiter::TAB) && widths().next() > Some(1);
        if is_ragged_table || count > titles.min(1) && 5 * count >= 4 * others { count } else { 0 }
    }

    fn layout(&self, file: &Arc<InputFile>, has_header: Option<bool>, is_table: bool) -> Layout {
        let place = Place { file, bytes: &self.chunk.bytes, base: 0, zone: Zone::UTC };
        let is_lines = self.delimiter == Delimiter::NONE && !is_table;
        let remarks = self.rows.iter().take_while(|row| !is_lines && self.is_remark(row)).count();
        let rows = &self.rows[remarks.min(self.rows.len().saturating_sub(1))..];
        let titles = self.count_titles(rows, &place);
        let header = match (has_header, &rows[titles..]) {
            (Some(false), _) | (_, []) => Header::None,
            (Some(true), _) => Header::Certain,
            (None, [first, rest @ ..]) => self.header(first, rest, &place, is_lines),
        };
        let rows = if matches!(header, Header::None) { rows } else { &rows[titles..] };
        let (start, names) = match (rows.first(), &header) {
            (None, _) => (self.chunk.content.start as u32, Vec::new()),
            (Some(first), Header::None) => (first.line.start, Vec::new()),
            (Some(first), _) => (first.line.end, self.names(first)),
        };
        let is_told = |row: &&Row| self.text(row.line).starts_with(b"sep=") || self.text(row.line).starts_with(b"```");
        let title = self.rows[..self.rows.len() - rows.len()].iter().find(|row| !is_told(row));
        let title = title.map(|row| Example::new(&place, row.line));
        Layout {
            delimiter: self.delimiter,
            quoting: self.quoting,
            start: u64::from(start) - PAD as u64,
            names,
            header,
            title,
        }
    }

    /// How many rows stand above a fuller one that could be a header.
    fn count_titles(&self, rows: &[Row], place: &Place<'_>) -> usize {
        let fullest = rows.iter().map(Row::filled).max().unwrap_or(0);
        let is_sparse = |row: &&Row| row.filled() < fullest && row.filled() <= (fullest / 2).max(2);
        let titles = rows.iter().take(MAX_TITLES).take_while(is_sparse).count();
        let is_header = |row: &Row| !row.cells.iter().any(|cell| tally([*cell], place).is_typed());
        if rows.get(titles).is_some_and(is_header) { titles } else { 0 }
    }

    fn header(&self, first: &Row, rest: &[Row], place: &Place<'_>, is_lines: bool) -> Header {
        let below = |column| rest.iter().filter_map(move |row| row.cells.get(column).copied());
        let cells = || first.cells.iter().enumerate().map(|(column, cell)| (*cell, tally([*cell], place), column));
        let is_typed_below = |column| tally(below(column), place).is_typed();
        if cells().any(|(_, own, column)| own.is_text() && is_typed_below(column)) {
            return Header::Certain;
        }
        // As in `country,2022,2023`.
        let years: Vec<Option<u16>> =
            first.cells.iter().skip(1).map(|cell| str::from_utf8(self.text(*cell)).ok()?.parse().ok()).collect();
        let years: Vec<u16> = years.into_iter().flatten().filter(|year| (1800..2200).contains(year)).collect();
        let typed = cells().filter(|(_, own, _)| own.is_typed()).count();
        let has_years =
            typed >= 2 && years.len() == typed && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1);
        let recurs = |(cell, _, column): (Span, _, usize)| {
            !cell.is_empty() && below(column).any(|other| self.text(other) == self.text(cell))
        };
        let is_name = |(cell, _, _): (Span, _, _)| cell.len() <= 64 && !self.text(cell).contains(&b'@');
        if has_years || typed == 0 && !is_lines && !cells().any(recurs) && cells().all(is_name) {
            return Header::Assumed(Example::new(place, first.line));
        }
        Header::None
    }

    fn names(&self, header: &Row) -> Vec<Option<String>> {
        let mut taken = HashSet::default();
        let name = |(position, cell): (usize, &Span)| {
            let text = String::from_utf8_lossy(self.text(cell.nonempty()?));
            Some(names::unique(names::usable(&text, position), &mut taken))
        };
        header.cells.iter().enumerate().map(name).collect()
    }

    /// A comment, a code fence or Excel's word on the delimiter.
    fn is_remark(&self, row: &Row) -> bool {
        let line = self.text(row.line);
        let is_comment =
            line.starts_with(b"#") && self.rows.last().is_some_and(|last| last.cells.len() != row.cells.len());
        is_comment || line.starts_with(b"```") || line.starts_with(b"sep=")
    }

    fn text(&self, span: Span) -> &[u8] {
        &self.chunk.bytes[span.range()]
    }
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

fn tally(cells: impl IntoIterator<Item = Span>, place: &Place<'_>) -> Tally {
    let mut tally = Tally::default();
    cells.into_iter().for_each(|cell| tally.add(cell, place));
    tally
}
