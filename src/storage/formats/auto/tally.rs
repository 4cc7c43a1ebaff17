//! Counts what each value of a column could be, and so finds the column's type.

use std::sync::Arc;

use super::spelling::{self, Mark, Number, Order};
use super::{Example, Options};
use crate::column::parse::{Short, Span, parse_boolean};
use crate::storage::InputFile;
use crate::types::{DateTime, Type, Zone};

/// A column keeps its type if no more than one value in so many is something else.
const STRAY_SHARE: usize = 1000;

/// A column with this many values, most of them plain text, needs no further look.
const ENOUGH: usize = 200;

/// Spreadsheets count days from 1900. These are the years 1970 to 2064.
const SERIAL_DAYS: std::ops::Range<i64> = 25_569..60_000;

/// A column's type, and how its values are spelled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Boolean,
    Long(Mark),
    Double(Mark),
    DateTime(Order),
}

impl Kind {
    pub fn ty(self) -> Type {
        match self {
            Self::Text => Type::Chararray,
            Self::Boolean => Type::Boolean,
            Self::Long(_) => Type::Long,
            Self::Double(_) => Type::Double,
            Self::DateTime(_) => Type::DateTime,
        }
    }
}

#[derive(Default)]
pub struct Tally {
    /// Not counting the missing ones.
    values: usize,
    /// Words such as `N/A`.
    missing: usize,
    iso_dates: usize,
    booleans: usize,
    codes: usize,
    texts: usize,
    /// Texts with a digit in them, like `$5` and `12 kg`.
    near_numbers: usize,
    /// Numbers by [`Mark`], and dates by [`Order`].
    numbers: Readings,
    dates: Readings,
    /// By [`Mark`], whether some number is not whole.
    has_decimals: [bool; 2],
    /// How many of the first values could be a spreadsheet's numbers for days, and the first.
    serials: (usize, Option<Example>),
    first_text: Option<Example>,
}

/// Of two ways to read values: how many each can read, and one that they read differently.
#[derive(Default)]
struct Readings {
    fit: [usize; 2],
    ambiguous: Option<Example>,
}

/// The chunk that values come from.
pub struct Place<'a> {
    pub file: &'a Arc<InputFile>,
    pub bytes: &'a [u8],
    pub base: u64,
    pub zone: Zone,
}

/// The whole number that the span spells in the plainest way.
#[inline(always)]
pub fn plain_long(bytes: &[u8], span: Span) -> Option<i64> {
    let is_code = spelling::has_leading_zero(&bytes[span.range()]) | (span.len() > spelling::MAX_DIGITS);
    i64::read(bytes, span, true).filter(|_| !is_code)
}

impl Tally {
    pub fn is_settled(&self) -> bool {
        self.values >= ENOUGH && 2 * (self.texts + self.codes) > self.values
    }

    pub fn add(&mut self, span: Span, place: &Place<'_>) {
        let text = &place.bytes[span.range()];
        let has_point_before = |end| text.len() >= end && text[text.len() - end] == b'.';
        if let Some(number) = plain_long(place.bytes, span) {
            if self.values == self.serials.0 && SERIAL_DAYS.contains(&number) {
                self.serials.0 += 1;
                self.serials.1.get_or_insert_with(|| Example::new(place, span));
            }
            self.numbers.fit = self.numbers.fit.map(|count| count + 1);
        } else if !has_point_before(4) && f64::read(place.bytes, span, true).is_some() && text.contains(&b'.') {
            self.numbers.fit[Mark::Point as usize] += 1;
            self.has_decimals[Mark::Point as usize] = true;
        } else if spelling::is_iso(text) && DateTime::parse_iso(text, place.zone).is_some() {
            self.iso_dates += 1;
            self.dates.fit = self.dates.fit.map(|count| count + 1);
        } else if spelling::is_missing(text) || spelling::is_error_cell(text) {
            self.missing += usize::from(!text.is_empty());
            return;
        } else {
            self.add_rarer(text, || Example::new(place, span), place.zone);
        }
        self.values += 1;
    }

    fn add_rarer(&mut self, text: &[u8], example: impl Fn() -> Example, zone: Zone) {
        if parse_boolean(text).is_some() {
            self.booleans += 1;
            return;
        }
        let numbers = [Mark::Point, Mark::Comma].map(|mark| spelling::number(text, mark));
        if numbers.contains(&Some(Number::Code)) {
            self.codes += 1;
        } else if self.numbers.add(numbers.map(|number| number?.value().map(f64::to_bits)), &example) {
            for (has_decimals, number) in self.has_decimals.iter_mut().zip(numbers) {
                *has_decimals |= matches!(number, Some(Number::Decimal(_)));
            }
        } else if !self
            .dates
            .add([Order::DayFirst, Order::MonthFirst].map(|order| spelling::datetime(text, order, zone)), &example)
        {
            self.texts += 1;
            self.near_numbers += usize::from(has_unit(text));
            self.first_text.get_or_insert_with(example);
        }
    }

    /// The only decimal mark that reads this column, if it is one of numbers.
    pub fn mark(&self) -> Option<Mark> {
        self.only(&self.numbers).map(|index| [Mark::Point, Mark::Comma][index])
    }

    pub fn order(&self) -> Option<Order> {
        self.only(&self.dates).map(|index| [Order::DayFirst, Order::MonthFirst][index])
    }

    /// `known` holds what the options or the other columns say, and `usual` the mark to assume failing that.
    /// `note` gets what the user should know, after the column's name.
    pub fn kind(&self, known: &Options, usual: (Mark, bool), note: &mut dyn FnMut(String, &Example)) -> Kind {
        if self.codes > 0 || self.values == 0 {
            return Kind::Text;
        }
        if self.fits(self.booleans) {
            return Kind::Boolean;
        }
        if self.numbers.fit.iter().any(|count| self.fits(*count)) {
            let mark = self.mark().or(known.mark).unwrap_or_else(|| {
                if let (Some(example), (_, true)) = (&self.numbers.ambiguous, usual) {
                    let (taken, other) = if usual.0 == Mark::Point { ("point", "comma") } else { ("comma", "point") };
                    note(
                        format!(
                            "was read with a decimal {taken}; if that is wrong, use AutoStorage('-decimal{other}')"
                        ),
                        example,
                    );
                }
                usual.0
            });
            return if self.has_decimals[mark as usize] { Kind::Double(mark) } else { Kind::Long(mark) };
        }
        if self.dates.fit.iter().any(|count| self.fits(*count)) {
            match (self.order().or(known.order), &self.dates.ambiguous) {
                (None, Some(example)) => {
                    let remedy = "AutoStorage('-dayfirst') or AutoStorage('-monthfirst')";
                    note(
                        format!("stays text, since the day or the month may come first in its dates; use {remedy}"),
                        example,
                    );
                }
                (order, _) => return Kind::DateTime(order.unwrap_or(Order::DayFirst)),
            }
        }
        let is_most = |count: usize| 2 * count >= self.values;
        match &self.first_text {
            Some(example) if self.numbers.fit.into_iter().any(is_most) || self.near_numbers == self.values => {
                note("stays text, since not all of its values are plain numbers".into(), example);
            }
            Some(example) if self.dates.fit.into_iter().any(is_most) => {
                note("stays text, since not all of its values are dates".into(), example);
            }
            _ => {}
        }
        Kind::Text
    }

    /// A value, if all could be a spreadsheet's numbers for days.
    pub fn serial_day(&self) -> Option<&Example> {
        self.serials.1.as_ref().filter(|_| self.serials.0 == self.values)
    }

    pub fn has_iso_dates(&self) -> bool {
        self.values > 0 && self.iso_dates == self.values && self.missing == 0
    }

    pub fn has_dates(&self) -> bool {
        self.dates.fit.iter().any(|count| self.fits(*count)) && self.iso_dates < self.values
    }

    pub fn is_text(&self) -> bool {
        self.values > 0 && self.texts == self.values
    }

    pub fn has_values(&self) -> bool {
        self.values + self.missing > 0
    }

    /// Whether the values are numbers, dates, codes or booleans, which no header is.
    pub fn is_typed(&self) -> bool {
        self.values > 0 && 2 * self.texts < self.values
    }

    fn fits(&self, count: usize) -> bool {
        count > 0 && (self.values - count) * STRAY_SHARE <= self.values
    }

    fn only(&self, readings: &Readings) -> Option<usize> {
        let best = usize::from(readings.fit[1] > readings.fit[0]);
        (readings.fit[0] != readings.fit[1] && self.fits(readings.fit[best])).then_some(best)
    }
}

impl Readings {
    /// Says whether either way could read the value.
    fn add<T: PartialEq>(&mut self, read: [Option<T>; 2], example: impl Fn() -> Example) -> bool {
        for (count, value) in self.fit.iter_mut().zip(&read) {
            *count += usize::from(value.is_some());
        }
        if matches!(&read, [Some(one), Some(other)] if one != other) {
            self.ambiguous.get_or_insert_with(example);
        }
        read.iter().any(Option::is_some)
    }
}

/// Whether the text is a number with a currency sign before it, or a sign or a short word after it.
fn has_unit(text: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(text) else { return false };
    let before_word = text.rsplit_once(' ').filter(|(_, unit)| unit.len() <= 4).map(|(number, _)| number);
    let bare = before_word.unwrap_or(text).trim_matches(['$', '€', '£', '¥', '%', ' ', '\u{A0}']);
    [Mark::Point, Mark::Comma].into_iter().any(|mark| spelling::number(bare.as_bytes(), mark).is_some())
}
