//! Numbers, dates and missing values as people and spreadsheets write them.

use crate::types::datetime::{Civil, Cursor, Date, HOUR, MINUTE, SECOND};
use crate::types::{DateTime, Zone};

/// Longer runs of digits are ids, which arithmetic and spreadsheets would spoil.
pub const MAX_DIGITS: usize = 15;

/// What stands before the decimals. The other of the two may group thousands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Whole(i64),
    Decimal(f64),
    /// Digits with a leading zero, or very many.
    Code,
}

impl Number {
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Whole(number) => Some(number as f64),
            Self::Decimal(number) => Some(number),
            Self::Code => None,
        }
    }
}

/// Words that stand for no value, in a column that is not text.
pub fn is_missing(text: &[u8]) -> bool {
    let words = ["", "-", "--", "?", "–", "—", "na", "n/a", "#n/a", "null", "none", "nil", "\\n", "<na>", "nat"];
    words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// What a spreadsheet shows for a formula that failed.
pub fn is_error_cell(text: &[u8]) -> bool {
    matches!(text, [b'#', b'A'..=b'Z', .., b'!' | b'?'])
}

/// Whether the text starts like `007`.
#[inline(always)]
pub fn has_leading_zero(text: &[u8]) -> bool {
    matches!(text, [b'0', b'0'..=b'9', ..])
}

/// Reads `1,234.5`, `1 234,5`, `(12)`, `12-` and `1e3`.
pub fn number(text: &[u8], mark: Mark) -> Option<Number> {
    let text = str::from_utf8(text).ok()?;
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let negated = text.strip_prefix(['-', '−']).or_else(bracketed).or_else(|| text.strip_suffix('-'));
    let (sign, text) = negated.map_or((1, text), |rest| (-1, rest));
    let (text, has_plus) = text.strip_prefix('+').filter(|_| sign == 1).map_or((text, false), |rest| (rest, true));
    if ["nan", "inf", "infinity"].iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return Some(Number::Decimal(sign as f64 * text.parse::<f64>().ok()?));
    }
    let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let (whole, decimals) = mantissa.split_once(decimal).map_or((mantissa, None), |(whole, rest)| (whole, Some(rest)));
    let groups = || whole.split([grouping, ' ', '\u{A0}', '\u{202F}', '\'', '’']);
    let is_grouped = groups().nth(1).is_some();
    let first = groups().next()?;
    let has_good_groups =
        !is_grouped || (1..=3).contains(&first.len()) && groups().skip(1).all(|group| group.len() == 3);
    let is_digits = groups().chain(decimals).all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    if !(has_good_groups && is_digits) || is_grouped && first.starts_with('0') {
        return None;
    }
    let digits: String = groups().collect();
    match (decimals, exponent) {
        // A plus before many digits is a telephone number.
        (None, "") if has_leading_zero(first.as_bytes()) || digits.len() > if has_plus { 6 } else { MAX_DIGITS } => {
            Some(Number::Code)
        }
        (None, "") => Some(Number::Whole(sign * digits.parse::<i64>().ok()?)),
        _ => Some(Number::Decimal(
            sign as f64 * format!("{digits}.{}{exponent}", decimals.unwrap_or("")).parse::<f64>().ok()?,
        )),
    }
}

/// Whether the text starts like `2024-01-31`.
#[inline]
pub fn is_iso(text: &[u8]) -> bool {
    matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _, ..])
}

/// Reads ISO 8601, `2024/1/31`, `31.01.2024`, `1/31/24`, `31 Jan 2024` and `January 31, 2024`, each with
/// a time if it has one. `order` matters only where day and month are both numbers before the year.
pub fn datetime(text: &[u8], order: Order, zone: Zone) -> Option<DateTime> {
    if is_iso(text)
        && let Some(time) = DateTime::parse_iso(text, zone)
    {
        return Some(time);
    }
    let mut cursor = Cursor(text);
    let date = date(&mut cursor, order)?;
    if cursor.is_at_end() {
        return DateTime::from_local_lenient(Civil { date, time: 0 }.millis(), zone);
    }
    let time = time(&mut cursor)?;
    cursor.eat(b' ');
    let zone = match cursor.0 {
        b"" => zone,
        b"UTC" | b"GMT" => Zone::UTC,
        _ => Zone::fixed(cursor.offset().filter(|_| cursor.is_at_end())?)?,
    };
    DateTime::from_local_lenient(Civil { date, time }.millis(), zone)
}

#[derive(Clone, Copy)]
enum Part {
    Short(i64),
    Year(i64),
    Month(i64),
}

fn date(cursor: &mut Cursor<'_>, order: Order) -> Option<Date> {
    use Part::*;
    let first = part(cursor)?;
    let separator = *b"/-. ".iter().find(|separator| cursor.eat(**separator))?;
    let second = part(cursor)?;
    cursor.eat(b',');
    let third = cursor.eat(separator).then(|| part(cursor))??;
    let year = match (third, second) {
        (Year(year), _) => Some(year),
        // `1.2.24` and `1-2-24` are as likely a version or a code.
        (Short(year), Month(_)) => Some(year + if year < 69 { 2000 } else { 1900 }),
        (Short(year), _) if separator == b'/' => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => None,
    };
    match (first, second, third) {
        (Short(day), Month(month), _) | (Month(month), Short(day), _) => Date::new(year?, month, day),
        _ if separator == b' ' => None,
        (Year(year), Short(month) | Month(month), Short(day)) => Date::new(year, month, day),
        (Short(day), Short(month), _) if order == Order::DayFirst || separator == b'.' => Date::new(year?, month, day),
        (Short(month), Short(day), _) => Date::new(year?, month, day),
        _ => None,
    }
}

fn part(cursor: &mut Cursor<'_>) -> Option<Part> {
    let (word, rest) = cursor.0.split_at(cursor.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
    if word.len() >= 3 {
        cursor.0 = rest;
        let months = "january february march april may june july august september october november december";
        let begins =
            |month: &str| month.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        return months.split(' ').position(begins).map(|index| Part::Month(index as i64 + 1));
    }
    let before = cursor.0.len();
    match (cursor.digits(1..=4)?, before - cursor.0.len()) {
        (number, 1 | 2) => Some(Part::Short(number)),
        (year @ 1000.., _) => Some(Part::Year(year)),
        _ => None,
    }
}

fn time(cursor: &mut Cursor<'_>) -> Option<i64> {
    cursor.eat(b',');
    let hour = b" T:".iter().find(|separator| cursor.eat(**separator)).and_then(|_| cursor.digits(1..=2))?;
    let minute = cursor.eat(b':').then(|| cursor.digits(2..=2))??;
    let second = if cursor.eat(b':') { cursor.digits(2..=2)? } else { 0 };
    let fraction = if cursor.eat(b'.') { cursor.fraction(9, SECOND)? } else { 0 };
    cursor.eat(b' ');
    let half = [(b'A', 0), (b'P', 12)].into_iter().find(|(letter, _)| cursor.eat(*letter));
    let hour = match half {
        Some((_, start)) => (cursor.eat(b'M') && (1..=12).contains(&hour)).then_some(start + hour % 12)?,
        None => hour,
    };
    (hour < 24 && minute < 60 && second < 60).then_some(hour * HOUR + minute * MINUTE + second * SECOND + fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_by_their_decimal_mark() {
        let point = |text: &str| number(text.as_bytes(), Mark::Point);
        assert_eq!(
            ["1,234.5", "(1 234.5)", "1234.5-", "−1.2345e3"].map(point),
            [1234.5, -1234.5, -1234.5, -1234.5].map(|x| Some(Number::Decimal(x)))
        );
        assert_eq!(number(b"1.234", Mark::Comma), Some(Number::Whole(1234)));
        assert_eq!(["007", "4111111111111111", "+4712345678"].map(point), [Some(Number::Code); 3]);
        assert_eq!(["1,23", "0,123", "1.2.3", ".", "e5", "12 kg", "-"].map(point), [None; 7]);
    }

    #[test]
    fn dates_are_read_in_every_usual_spelling() {
        let read = |text: &str, order| datetime(text.as_bytes(), order, Zone::UTC).map(DateTime::millis);
        let expected = read("2024-01-02T15:04", Order::DayFirst);
        for text in [
            "2024/1/2 15:04",
            "02.01.2024 15:04:00",
            "1/2/24 3:04 PM",
            "2 Jan 2024 16:04 +0100",
            "January 2, 2024, 15:04",
        ] {
            assert_eq!(read(text, Order::MonthFirst), expected, "{text}");
        }
        assert_eq!(read("2/1/2024 15:04", Order::DayFirst), expected);
        for text in ["2024", "1.2.24", "31/02/2024", "1 2 2024", "2024-01-02 noon"] {
            assert_eq!(read(text, Order::DayFirst), None, "{text}");
        }
    }
}
