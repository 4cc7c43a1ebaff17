//! Joda-Time's patterns, such as `dd/MMM/yyyy:HH:mm:ss Z`, for printing and reading.

use anyhow::{Result, ensure};

use crate::types::datetime::{Civil, Cursor, Date, HOUR, Layout, MINUTE, SECOND, print_offset, print_padded};
use crate::types::{DateTime, Zone};

const MONTHS: &[&str] = &[
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: &[&str] = &["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const HALVES: &[&str] = &["AM", "PM"];
const ERAS: &[&str] = &["BC", "AD"];

/// The only abbreviations that Joda-Time reads.
const ZONE_NAMES: &[(&[&str], &str)] = &[
    (&["UT", "UTC", "GMT"], "UTC"),
    (&["EST", "EDT"], "America/New_York"),
    (&["CST", "CDT"], "America/Chicago"),
    (&["MST", "MDT"], "America/Denver"),
    (&["PST", "PDT"], "America/Los_Angeles"),
];

pub(in crate::builtins) struct Format {
    pub pattern: String,
    items: Vec<Item>,
    layout: Option<Layout>,
    /// A year of two digits is the first from this one on that ends so.
    first_short_year: i64,
}

#[derive(Clone, Copy)]
enum Item {
    Literal(u8),
    /// It prints at least `width` digits and reads at most `most`.
    Number {
        part: Part,
        width: usize,
        most: usize,
    },
    ShortYear {
        part: Part,
        most: usize,
    },
    /// The names stand for the values from 1 on.
    Name {
        part: Part,
        names: &'static [&'static str],
        is_short: bool,
    },
    Fraction(usize),
    Offset {
        with_colon: bool,
    },
    ZoneId,
    ZoneName,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Era,
    Century,
    Year,
    YearOfEra,
    WeekYear,
    Month,
    Week,
    DayOfYear,
    Day,
    Weekday,
    Half,
    Hour,
    HourFromOne,
    HourOfHalf,
    HourOfHalfFromOne,
    Minute,
    Second,
    Millisecond,
}

/// What a text says.
pub(in crate::builtins) struct Reading {
    /// Milliseconds since 1970 on the clock.
    local: i64,
    offset: Option<i64>,
    zone: Option<Zone>,
}

impl Format {
    pub fn new(pattern: &str) -> Result<Self> {
        let (mut items, mut is_quoted) = (Vec::new(), false);
        for run in pattern.as_bytes().chunk_by(|a, b| a == b) {
            match run[0] {
                b'\'' => {
                    items.extend(std::iter::repeat_n(Item::Literal(b'\''), run.len() / 2));
                    is_quoted ^= run.len() % 2 == 1;
                }
                letter if letter.is_ascii_alphabetic() && !is_quoted => {
                    let item = Item::new(letter, run.len());
                    ensure!(item.is_some(), "`{}` means nothing in the pattern `{pattern}`", str::from_utf8(run)?);
                    items.extend(item);
                }
                _ => items.extend(run.iter().copied().map(Item::Literal)),
            }
        }
        // A year takes all the digits it can, unless another number follows directly.
        for index in 1..items.len() {
            if matches!(items[index], Item::Number { .. } | Item::ShortYear { .. } | Item::Fraction(_)) {
                items[index - 1].keep_to_width();
            }
        }
        let this_year = Civil::from_millis(jiff::Timestamp::now().as_millisecond()).date.year;
        Ok(Self {
            pattern: pattern.into(),
            layout: layout_of(&items),
            items,
            first_short_year: i64::from(this_year) - 80,
        })
    }

    #[inline]
    pub fn print(&self, time: DateTime, out: &mut Vec<u8>) {
        let civil = time.civil();
        if !self.layout.as_ref().is_some_and(|layout| layout.print(civil, out)) {
            self.print_items(time, civil, out);
        }
    }

    fn print_items(&self, time: DateTime, civil: Civil, out: &mut Vec<u8>) {
        for item in &self.items {
            match *item {
                Item::Literal(byte) => out.push(byte),
                Item::Number { part, width, .. } => print_padded(part.of(civil), width, out),
                Item::ShortYear { part, .. } => print_padded(part.of(civil).abs() % 100, 2, out),
                Item::Name { part, names, is_short } => {
                    let name = names[part.of(civil) as usize - 1];
                    out.extend_from_slice(if is_short { &name[..3] } else { name }.as_bytes());
                }
                Item::Fraction(digits) => {
                    let end = out.len() + digits;
                    print_padded(civil.millisecond(), 3, out);
                    out.resize(end, b'0');
                }
                Item::Offset { with_colon } => print_offset(time.offset() / MINUTE * MINUTE, with_colon, out),
                Item::ZoneId => out.extend_from_slice(time.zone().id().as_bytes()),
                Item::ZoneName => out.extend_from_slice(time.zone().abbreviation(time.millis()).as_bytes()),
            }
        }
    }

    /// `None` if the text misses the pattern or names no real day.
    #[inline]
    pub fn read(&self, text: &str) -> Option<Reading> {
        match self.layout.as_ref().and_then(|layout| layout.read(text.as_bytes())) {
            Some(civil) => Some(Reading { local: civil.millis(), offset: None, zone: None }),
            None => self.read_items(text),
        }
    }

    fn read_items(&self, text: &str) -> Option<Reading> {
        let (mut cursor, mut parts) = (Cursor(text.as_bytes()), Parts::default());
        let (mut offset, mut zone) = (None, None);
        for item in &self.items {
            match *item {
                Item::Literal(byte) => cursor.eat(byte).then_some(())?,
                Item::Number { part: part @ (Part::Year | Part::WeekYear), most, .. } => {
                    parts.set(part, cursor.sign() * cursor.digits(1..=most)?);
                }
                Item::Number { part, most, .. } => parts.set(part, cursor.digits(1..=most)?),
                Item::ShortYear { part, most } => {
                    let before = cursor.0.len();
                    let year = cursor.sign() * cursor.digits(1..=most)?;
                    let in_century = self.first_short_year + (year - self.first_short_year).rem_euclid(100);
                    parts.set(part, if before - cursor.0.len() == 2 { in_century } else { year });
                }
                Item::Name { part, names, .. } => parts.set(part, read_name(&mut cursor, names)?),
                Item::Fraction(digits) => parts.set(Part::Millisecond, cursor.fraction(digits, SECOND)?),
                Item::Offset { .. } => offset = Some(cursor.offset()?),
                Item::ZoneId => zone = Some(Zone::parse(read_word(&mut cursor, b"/_+-:0123456789")?)?),
                Item::ZoneName => {
                    let name = read_word(&mut cursor, b"")?;
                    zone = Some(Zone::parse(ZONE_NAMES.iter().find(|(names, _)| names.contains(&name))?.1)?);
                }
            }
        }
        let local = Civil { date: parts.date()?, time: parts.time()? }.millis();
        cursor.is_at_end().then_some(Reading { local, offset, zone })
    }
}

/// For a pattern of literals and zero-padded numbers, none of them twice.
fn layout_of(items: &[Item]) -> Option<Layout> {
    let mut template = Vec::new();
    for item in items {
        let letters: &[u8] = match item {
            Item::Literal(byte) if !b"yMdHmsS".contains(byte) && !byte.is_ascii_digit() => {
                template.push(*byte);
                continue;
            }
            Item::Number { part: Part::Year | Part::YearOfEra, width: 4, .. } => b"yyyy",
            Item::Number { part: Part::Month, width: 2, .. } => b"MM",
            Item::Number { part: Part::Day, width: 2, .. } => b"dd",
            Item::Number { part: Part::Hour, width: 2, .. } => b"HH",
            Item::Number { part: Part::Minute, width: 2, .. } => b"mm",
            Item::Number { part: Part::Second, width: 2, .. } => b"ss",
            Item::Fraction(3) => b"SSS",
            _ => return None,
        };
        (!template.contains(&letters[0])).then(|| template.extend_from_slice(letters))?;
    }
    (template.len() <= Layout::MAX_LENGTH).then(|| Layout::new(&template))
}

impl Reading {
    /// The instant, shown in the zone that the text names, or else in `zone`.
    #[inline]
    pub fn resolve(&self, zone: Zone) -> Option<DateTime> {
        let zone = self.zone.unwrap_or(zone);
        match self.offset {
            Some(offset) => DateTime::checked(self.local - offset, zone),
            None => DateTime::from_local(self.local, zone),
        }
    }

    /// The instant with the text's own offset, or else in UTC.
    pub fn keeping_offset(&self) -> Option<DateTime> {
        self.resolve(Zone::fixed(self.offset.unwrap_or(0))?)
    }
}

impl Item {
    fn new(letter: u8, count: usize) -> Option<Self> {
        let number = |part, most: usize| match part {
            Part::Year | Part::YearOfEra | Part::WeekYear if count == 2 => Self::ShortYear { part, most },
            _ => Self::Number { part, width: count, most: most.max(count).min(9) },
        };
        Some(match letter {
            b'G' => Self::Name { part: Part::Era, names: ERAS, is_short: false },
            b'a' => Self::Name { part: Part::Half, names: HALVES, is_short: false },
            b'E' => Self::Name { part: Part::Weekday, names: WEEKDAYS, is_short: count < 4 },
            b'M' if count >= 3 => Self::Name { part: Part::Month, names: MONTHS, is_short: count < 4 },
            b'C' => number(Part::Century, count),
            b'y' => number(Part::Year, 9),
            b'Y' => number(Part::YearOfEra, 9),
            b'x' => number(Part::WeekYear, 9),
            b'M' => number(Part::Month, 2),
            b'w' => number(Part::Week, 2),
            b'D' => number(Part::DayOfYear, 3),
            b'd' => number(Part::Day, 2),
            b'e' => number(Part::Weekday, 1),
            b'H' => number(Part::Hour, 2),
            b'k' => number(Part::HourFromOne, 2),
            b'K' => number(Part::HourOfHalf, 2),
            b'h' => number(Part::HourOfHalfFromOne, 2),
            b'm' => number(Part::Minute, 2),
            b's' => number(Part::Second, 2),
            b'S' => Self::Fraction(count),
            b'Z' if count >= 3 => Self::ZoneId,
            b'Z' => Self::Offset { with_colon: count == 2 },
            b'z' => Self::ZoneName,
            _ => return None,
        })
    }

    fn keep_to_width(&mut self) {
        match self {
            Self::Number { part: Part::Year | Part::YearOfEra | Part::WeekYear, width, most } => {
                *most = (*width).min(9)
            }
            Self::ShortYear { most, .. } => *most = 2,
            _ => {}
        }
    }
}

impl Part {
    #[inline]
    fn of(self, civil: Civil) -> i64 {
        let (date, year) = (civil.date, i64::from(civil.date.year));
        match self {
            Self::Era => 1 + i64::from(year > 0),
            Self::Century => year.abs() / 100,
            Self::Year => year,
            Self::YearOfEra => year.max(1 - year),
            Self::WeekYear => date.week().0,
            Self::Month => date.month.into(),
            Self::Week => date.week().1,
            Self::DayOfYear => date.ordinal(),
            Self::Day => date.day.into(),
            Self::Weekday => date.weekday(),
            Self::Half => 1 + civil.hour() / 12,
            Self::Hour => civil.hour(),
            Self::HourFromOne => (civil.hour() + 23) % 24 + 1,
            Self::HourOfHalf => civil.hour() % 12,
            Self::HourOfHalfFromOne => (civil.hour() + 11) % 12 + 1,
            Self::Minute => civil.minute(),
            Self::Second => civil.second(),
            Self::Millisecond => civil.millisecond(),
        }
    }
}

/// The numbers read so far.
#[derive(Default)]
struct Parts {
    values: [i32; Part::Millisecond as usize + 1],
    present: u32,
}

impl Parts {
    #[inline]
    fn set(&mut self, part: Part, value: i64) {
        self.values[part as usize] = value as i32;
        self.present |= 1 << part as u32;
    }

    #[inline]
    fn get(&self, part: Part) -> Option<i64> {
        (self.present >> part as u32 & 1 == 1).then(|| self.values[part as usize].into())
    }

    #[inline]
    fn date(&self) -> Option<Date> {
        let of_era = self.get(Part::YearOfEra).map(|year| if self.get(Part::Era) == Some(1) { 1 - year } else { year });
        // A day without a year falls in a leap year, so that 29 February can be read.
        let has_date = self.present.trailing_zeros() <= Part::Weekday as u32;
        let year =
            self.get(Part::WeekYear).or(self.get(Part::Year)).or(of_era).unwrap_or(if has_date { 2000 } else { 1970 });
        let week =
            self.get(Part::Week).or(self.get(Part::WeekYear).filter(|_| self.get(Part::Month).is_none()).and(Some(1)));
        let date = match (week, self.get(Part::DayOfYear)) {
            (Some(week), _) if self.get(Part::Day).is_none() => Date::from_week(year, week, 1)?,
            (_, Some(day)) => Date::from_ordinal(year, day)?,
            _ => Date::new(year, self.get(Part::Month).unwrap_or(1), self.get(Part::Day).unwrap_or(1))?,
        };
        match self.get(Part::Weekday) {
            Some(weekday) => {
                (1..=7).contains(&weekday).then(|| Date::from_days(date.days() - date.weekday() + weekday))
            }
            None => Some(date),
        }
    }

    #[inline]
    fn time(&self) -> Option<i64> {
        let within = |part, first: i64, count: i64| match self.get(part) {
            Some(value) => (first..first + count).contains(&value).then_some(value % count),
            None => Some(0),
        };
        let of_half = within(Part::HourOfHalf, 0, 12)?.max(within(Part::HourOfHalfFromOne, 1, 12)?);
        let hour = match self.get(Part::Hour).or(self.get(Part::HourFromOne)) {
            Some(_) => within(Part::Hour, 0, 24)?.max(within(Part::HourFromOne, 1, 24)?),
            None => of_half + if self.get(Part::Half) == Some(2) { 12 } else { 0 },
        };
        let millis = within(Part::Second, 0, 60)? * SECOND + self.get(Part::Millisecond).unwrap_or(0);
        Some(hour * HOUR + within(Part::Minute, 0, 60)? * MINUTE + millis)
    }
}

/// Reads a name or its first three letters, in any case.
fn read_name(cursor: &mut Cursor<'_>, names: &[&str]) -> Option<i64> {
    let comes = |name: &[u8]| cursor.0.get(..name.len()).is_some_and(|next| next.eq_ignore_ascii_case(name));
    let index = names.iter().position(|name| comes(&name.as_bytes()[..name.len().min(3)]))?;
    cursor.0 = &cursor.0[if comes(names[index].as_bytes()) { names[index].len() } else { 3 }..];
    Some(index as i64 + 1)
}

fn read_word<'a>(cursor: &mut Cursor<'a>, besides_letters: &[u8]) -> Option<&'a str> {
    let length =
        cursor.0.iter().take_while(|byte| byte.is_ascii_alphabetic() || besides_letters.contains(byte)).count();
    str::from_utf8(cursor.0.split_off(..length)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_as_joda_time_does() {
        for (text, pattern, expected) in [
            ("+0100:2009", "Z:yyyy", "2008-12-31T23:00Z"),
            ("1987", "xxxx", "1986-12-29"),
            ("2020-W53-7", "xxxx-'W'ww-e", "2021-01-03"),
            ("09.03.2021 07:05", "dd.MM.yyyy HH:mm", "2021-03-09T07:05"),
            ("9.3.2021 7:05", "dd.MM.yyyy HH:mm", "2021-03-09T07:05"),
        ] {
            let read = Format::new(pattern).unwrap().read(text).unwrap().resolve(Zone::UTC);
            assert_eq!(read, DateTime::parse_iso(expected.as_bytes(), Zone::UTC), "{text}");
        }
    }
}
