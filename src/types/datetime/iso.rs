//! Reading and printing ISO 8601 as Joda-Time does.

use std::ops::RangeInclusive;

use super::{Civil, Date, DateTime, HOUR, Layout, MINUTE, SECOND, Zone};

const TO_DAYS: Layout = Layout::new(b"yyyy-MM-dd");
const TO_SECONDS: Layout = Layout::new(b"yyyy-MM-ddTHH:mm:ss");
const TO_SECONDS_SPACED: Layout = Layout::new(b"yyyy-MM-dd HH:mm:ss");
const TO_MILLIS: Layout = Layout::new(b"yyyy-MM-ddTHH:mm:ss.SSS");

impl DateTime {
    /// Reads ISO 8601 text, which may be partial. Text without an offset is in `default_zone`.
    pub fn parse_iso(text: &[u8], default_zone: Zone) -> Option<Self> {
        let (local, zone) = text
            .strip_suffix(b"Z")
            .filter(|local| local.len() > 10)
            .map_or((text, default_zone), |local| (local, Zone::UTC));
        let usual = TO_SECONDS
            .read(local)
            .or_else(|| TO_MILLIS.read(local))
            .or_else(|| TO_SECONDS_SPACED.read(local))
            .or_else(|| TO_DAYS.read(local));
        usual.map_or_else(|| Self::parse_any_iso(text, default_zone), |civil| Self::from_local(civil.millis(), zone))
    }

    fn parse_any_iso(text: &[u8], default_zone: Zone) -> Option<Self> {
        let mut cursor = Cursor(text);
        let date = cursor.date()?;
        let (mut time, mut zone) = (0, default_zone);
        if cursor.eat(b'T') || (text.len() - cursor.0.len() == 10 && cursor.eat(b' ')) {
            time = cursor.time()?;
            if !cursor.is_at_end() {
                zone = Zone::fixed(cursor.offset()?)?;
            }
        }
        Self::from_local(Civil { date, time }.millis(), zone).filter(|_| cursor.is_at_end())
    }

    /// Appends `2021-03-09T14:05:07.250+05:30`.
    pub fn print_iso(self, out: &mut Vec<u8>) {
        let offset = self.offset();
        let civil = Civil::from_millis(self.millis() + offset);
        if !TO_MILLIS.print(civil, out) {
            // The year needs more than four places. Any leap year will do for the rest.
            print_padded(civil.date.year.into(), 4, out);
            let start = out.len();
            TO_MILLIS.print(Civil { date: Date { year: 2000, ..civil.date }, ..civil }, out);
            out.drain(start..start + 4);
        }
        if offset == 0 { out.push(b'Z') } else { print_offset(offset, true, out) }
    }
}

/// Appends `+05:30` or `+0530`, with seconds if the offset has any.
pub fn print_offset(offset: i64, with_colon: bool, out: &mut Vec<u8>) {
    let seconds = offset.abs() / SECOND;
    out.push(if offset < 0 { b'-' } else { b'+' });
    out.extend(two_digits(seconds / 3600));
    for part in [Some(seconds / 60 % 60), Some(seconds % 60).filter(|rest| *rest > 0)].into_iter().flatten() {
        out.extend(with_colon.then_some(b':'));
        out.extend(two_digits(part));
    }
}

/// Appends a number with at least `width` digits.
#[inline]
pub fn print_padded(number: i64, width: usize, out: &mut Vec<u8>) {
    match (width, number) {
        (2, 0..100) => out.extend_from_slice(&two_digits(number)),
        (4, 0..10_000) => out.extend_from_slice([two_digits(number / 100), two_digits(number % 100)].as_flattened()),
        _ => {
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(number.unsigned_abs());
            out.extend((number < 0).then_some(b'-'));
            out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
            out.extend_from_slice(digits.as_bytes());
        }
    }
}

#[inline]
pub(super) fn two_digits(number: i64) -> [u8; 2] {
    [b'0' + number as u8 / 10, b'0' + number as u8 % 10]
}

/// The rest of a datetime's text.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl Cursor<'_> {
    #[inline]
    pub fn is_at_end(self) -> bool {
        self.0.is_empty()
    }

    /// Skips the byte, in either case, if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.0.first().is_some_and(|next| next.eq_ignore_ascii_case(&byte));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// Reads as many digits as `count` allows, which is at most 18.
    #[inline]
    pub fn digits(&mut self, count: RangeInclusive<usize>) -> Option<i64> {
        let (mut number, mut length) = (0, 0);
        while length < *count.end()
            && let Some(digit @ b'0'..=b'9') = self.0.get(length)
        {
            number = number * 10 + i64::from(digit - b'0');
            length += 1;
        }
        self.0 = &self.0[length..];
        (length >= *count.start()).then_some(number)
    }

    /// Skips any sign, and gives 1 or -1.
    #[inline]
    pub fn sign(&mut self) -> i64 {
        if !self.eat(b'+') && self.eat(b'-') { -1 } else { 1 }
    }

    /// Reads up to `most` digits after a decimal point, as a share of `unit`, rounded down.
    #[inline]
    pub fn fraction(&mut self, most: usize, unit: i64) -> Option<i64> {
        let before = self.0.len();
        let digits = self.digits(1..=most.min(9))?;
        let scale = 10i64.pow((before - self.0.len()) as u32);
        self.digits(0..=most.clamp(9, 18) - 9);
        Some(digits * unit / scale)
    }

    /// Reads `Z`, `+02`, `-0800` or `+05:30`, as milliseconds.
    pub fn offset(&mut self) -> Option<i64> {
        if self.eat(b'Z') {
            return Some(0);
        }
        self.0.first().filter(|sign| matches!(sign, b'+' | b'-'))?;
        let sign = self.sign();
        let mut offset = self.digits(2..=2).filter(|hours| *hours < 24)? * HOUR;
        let has_colons = self.0.first() == Some(&b':');
        for unit in [MINUTE, SECOND] {
            let mut ahead = *self;
            let is_alike = ahead.eat(b':') == has_colons;
            let Some(count) = ahead.digits(2..=2).filter(|count| is_alike && *count < 60) else { break };
            (*self, offset) = (ahead, offset + count * unit);
        }
        Some(sign * offset)
    }

    #[inline]
    fn date(&mut self) -> Option<Date> {
        let year = self.sign() * self.digits(1..=9)?;
        if !self.eat(b'-') {
            return Date::new(year, 1, 1);
        }
        if self.eat(b'W') {
            return Date::from_week(year, self.digits(1..=2)?, self.part(1)?);
        }
        let month = self.digits(1..=2)?;
        match self.digits(1..=1) {
            Some(last) => Date::from_ordinal(year, month * 10 + last),
            None => Date::new(year, month, self.part(2)?),
        }
    }

    /// The number after a dash, or 1 if there is no dash.
    #[inline]
    fn part(&mut self, most: usize) -> Option<i64> {
        if self.eat(b'-') { self.digits(1..=most) } else { Some(1) }
    }

    #[inline]
    fn time(&mut self) -> Option<i64> {
        let mut time = 0;
        if !self.0.first().is_some_and(u8::is_ascii_digit) {
            return Some(time);
        }
        for (unit, limit) in [(HOUR, 24), (MINUTE, 60), (SECOND, 60)] {
            time += self.digits(1..=2).filter(|count| *count < limit)? * unit;
            if unit == SECOND || !self.eat(b':') {
                return Some(time + if self.eat(b'.') || self.eat(b',') { self.fraction(18, unit)? } else { 0 });
            }
        }
        Some(time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reprinted(text: &str, zone: &str) -> Option<String> {
        let mut out = Vec::new();
        DateTime::parse_iso(text.as_bytes(), Zone::parse(zone)?)?.print_iso(&mut out);
        String::from_utf8(out).ok()
    }

    #[test]
    fn reads_partial_text() {
        for (text, expected) in [
            ("2021", "2021-01-01T00:00:00.000Z"),
            ("2021-3-9", "2021-03-09T00:00:00.000Z"),
            ("2021-W10-2", "2021-03-09T00:00:00.000Z"),
            ("2020-366T10:30", "2020-12-31T10:30:00.000Z"),
            ("2021-03-09T10.5", "2021-03-09T10:30:00.000Z"),
            ("2021-03-09 14:05:07.123456789012-0030", "2021-03-09T14:05:07.123-00:30"),
            ("9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59.999Z"),
            ("-0044-03-15", "-0044-03-15T00:00:00.000Z"),
        ] {
            assert_eq!(reprinted(text, "UTC").as_deref(), Some(expected));
        }
    }

    #[test]
    fn refuses_what_is_no_time() {
        for text in ["", "2021-02-29", "2021-366", "2021-W53", "2021-03-09T24", "2021-03-09T10:", "20210309", "2021-1x"]
        {
            assert_eq!(reprinted(text, "UTC"), None, "{text}");
        }
    }

    #[test]
    fn follows_daylight_saving() {
        assert_eq!(reprinted("2021-10-31T02:30", "Europe/Berlin").as_deref(), Some("2021-10-31T02:30:00.000+02:00"));
        assert_eq!(reprinted("2021-03-28T02:30", "Europe/Berlin"), None);
    }
}
