//! Fits a table to the screen, and has comfy-table draw it.

use comfy_table::{Attribute, CellAlignment, LineStyle, TableStyle, presets};
use unicode_width::UnicodeWidthStr;

use super::Screen;
use super::text::{cut, padded, shown};
use crate::diagnostic::{counted, printable};
use crate::types::Value;

/// Text is cut to this width before a column is left out.
const NARROWEST: usize = 14;
/// Off a terminal, text is cut to this width.
const WIDEST_ON_PAPER: usize = 120;
/// A bar and a blank on each side.
const FRAME: usize = 3;

const STYLE: TableStyle =
    presets::UTF8_FULL_CONDENSED.with_solid_inner_borders().with_rounded_corners().row_separator(LineStyle::none());

#[derive(Default)]
pub struct Grid {
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
}

pub struct Heading {
    pub name: String,
    /// A second line, such as the type.
    pub detail: String,
}

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    /// Follows the text if that is cut: the size of a bag.
    size: String,
    is_number: bool,
    is_faint: bool,
}

impl Heading {
    pub fn new(name: &str, detail: &str) -> Self {
        Self { name: printable(name), detail: detail.into() }
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Aligned to the right, and never cut.
    pub fn number(text: impl Into<String>) -> Self {
        Self { is_number: true, ..Self::text(text) }
    }

    pub fn faint(self) -> Self {
        Self { is_faint: true, ..self }
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::text("∅").faint(),
            Value::Bag(tuples) => Self::text(shown(value)).of_bag(tuples.len()),
            Value::Int(_) | Value::Long(_) | Value::Float(_) | Value::Double(_) => Self::number(shown(value)),
            Value::BigInteger(_) | Value::BigDecimal(_) if shown(value).len() <= 40 => Self::number(shown(value)),
            _ => Self::text(shown(value)),
        }
    }

    pub fn of_bag(self, tuples: usize) -> Self {
        Self { size: format!(" {}", counted(tuples, "row")), ..self }
    }

    fn fitted(&self, width: usize) -> String {
        match self.text.width() <= width {
            true => self.text.clone(),
            false if self.size.len() < width => cut(&self.text, width - self.size.len()) + &self.size,
            false => cut(&self.text, width),
        }
    }
}

impl Grid {
    /// Lines up the decimal points of each column.
    pub fn align_points(&mut self) {
        let fraction = |cell: &Cell| cell.text.find('.').map_or(0, |point| cell.text.len() - point);
        for column in 0..self.headings.len() {
            let longest = self.cells(column).filter(|cell| cell.is_number).map(fraction).max().unwrap_or(0);
            for cell in self.rows.iter_mut().filter_map(|row| row.get_mut(column)).filter(|cell| cell.is_number) {
                cell.text = padded(&cell.text, cell.text.len() + longest - fraction(cell));
            }
        }
    }

    /// Leaves out the time of day from a column of datetimes that are all at midnight, UTC.
    pub fn shorten_dates(&mut self, column: usize) {
        const MIDNIGHT: &str = "T00:00:00.000Z";
        if self.cells(column).all(|cell| cell.is_faint || cell.text.ends_with(MIDNIGHT)) {
            for cell in self.rows.iter_mut().filter_map(|row| row.get_mut(column)) {
                cell.text = cell.text.replace(MIDNIGHT, "");
            }
        }
    }

    pub fn fits(&self, screen: Screen) -> bool {
        self.widths(screen).len() == self.headings.len()
    }

    /// A row for each column.
    pub fn transposed(&self) -> Self {
        let numbers = (1..=self.rows.len()).map(|number| format!("row {number}"));
        let headings = ["field".into(), "type".into()].into_iter().chain(numbers).map(|name| Heading::new(&name, ""));
        let row = |(column, Heading { name, detail }): (usize, &Heading)| {
            let cell = |row: &Vec<Cell>| {
                row.get(column).cloned().map_or_else(Cell::default, |cell| Cell { is_number: false, ..cell })
            };
            [Cell::text(name), Cell::text(detail).faint()].into_iter().chain(self.rows.iter().map(cell)).collect()
        };
        Self { headings: headings.collect(), rows: self.headings.iter().enumerate().map(row).collect() }
    }

    /// The table, and under it the remark and the names of any columns that did not fit.
    pub fn draw(&self, screen: Screen, remark: &str) -> String {
        let widths = self.widths(screen);
        let hidden: Vec<&str> = self.headings[widths.len()..].iter().map(|heading| heading.name.as_str()).collect();
        let more = || (!hidden.is_empty()).then(|| comfy_table::Cell::new("…"));

        let mut table = comfy_table::Table::new();
        table.load_style(STYLE).force_no_tty();
        if screen.colour {
            table.enforce_styling().style_text_only();
        }
        let has_details = self.headings.iter().any(|heading| !heading.detail.is_empty());
        let headings = self.headings.iter().zip(&widths).map(|(Heading { name, detail }, width)| {
            let text =
                if has_details { format!("{}\n{}", cut(name, *width), cut(detail, *width)) } else { cut(name, *width) };
            comfy_table::Cell::new(text).add_attribute(Attribute::Bold)
        });
        table.set_header(headings.chain(more()));
        for row in &self.rows {
            let cells = widths.iter().enumerate().map(|(column, width)| {
                let cell = row.get(column).cloned().unwrap_or_default();
                let drawn = comfy_table::Cell::new(cell.fitted(*width));
                if cell.is_faint { drawn.add_attribute(Attribute::Dim) } else { drawn }
            });
            table.add_row(cells.chain(more()));
        }
        for (index, column) in table.column_iter_mut().enumerate().take(widths.len()) {
            let is_blank = |cell: &Cell| cell.is_faint || cell.text.is_empty();
            if self.cells(index).any(|cell| cell.is_number)
                && self.cells(index).all(|cell| cell.is_number || is_blank(cell))
            {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }

        let left_out = format!("{} more to the right: {}", hidden.len(), hidden.join(", "));
        let notes = [remark, if hidden.is_empty() { "" } else { &left_out }];
        let notes = notes.iter().flat_map(|note| note.lines()).map(|note| screen.dim(&cut(note, screen.width)));
        table.lines().chain(notes).map(|line| line + "\n").collect()
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().filter_map(move |row| row.get(column))
    }

    /// The width of each column that fits. The widest text gives way first, and then the last columns.
    fn widths(&self, screen: Screen) -> Vec<usize> {
        let limits = |(column, heading): (usize, &Heading)| {
            let widest = |only_numbers: bool| {
                let cells = self.cells(column).filter(|cell| cell.is_number || !only_numbers);
                cells.map(|cell| cell.text.width()).max().unwrap_or(0)
            };
            let most = widest(false).max(heading.name.width()).max(heading.detail.width()).max(1);
            (most.min(NARROWEST).max(widest(true)), most)
        };
        let mut limits: Vec<(usize, usize)> = self.headings.iter().enumerate().map(limits).collect();
        let widths = |limits: &[(usize, usize)], cap: usize| -> Vec<usize> {
            limits.iter().map(|(least, most)| cap.clamp(*least, *most)).collect()
        };
        let total = |widths: &[usize]| 1 + widths.iter().map(|width| width + FRAME).sum::<usize>();

        let mut room = screen.width;
        if total(&widths(&limits, 0)) > room {
            room = room.saturating_sub(FRAME + 1);
            let fitting = (1..limits.len()).take_while(|count| total(&widths(&limits[..*count], 0)) <= room).count();
            limits.truncate(fitting.max(1));
        }
        let widest = if screen.width == Screen::PAPER.width { WIDEST_ON_PAPER } else { room };
        let mut choices = (0..=widest).rev().map(|cap| widths(&limits, cap));
        choices.find(|widths| total(widths) <= room).unwrap_or_else(|| widths(&limits, 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(columns: usize) -> Grid {
        let bag = Value::Bag(vec![Value::Tuple(vec![Value::Chararray("東京".into())]); 50]);
        let row = [Value::Double(1234.5), bag, Value::Null, Value::Chararray("x".repeat(300))];
        Grid {
            headings: (0..columns).map(|index| Heading::new(&format!("field{index}"), "type")).collect(),
            rows: vec![row.iter().cycle().take(columns).map(Cell::of).collect()],
        }
    }

    #[test]
    fn no_line_is_wider_than_the_screen() {
        for (width, columns) in [(30, 4), (80, 4), (80, 40), (200, 9)] {
            let text = grid(columns).draw(Screen { width, height: 24, colour: false }, "");
            assert!(text.lines().all(|line| line.width() <= width), "{text}");
            assert!(text.contains("1234.5"), "{text}");
        }
    }

    #[test]
    fn what_is_left_out_is_said() {
        let text = grid(40).draw(Screen { width: 80, height: 24, colour: false }, "");
        assert!(text.contains("… 50 rows") && text.contains("35 more to the right: field5, "), "{text}");
    }
}
