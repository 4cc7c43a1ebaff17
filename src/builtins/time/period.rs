//! ISO 8601 periods such as `P1Y2M3DT4H`, and whole months between two datetimes.

use anyhow::{Context, Result};

use crate::types::DateTime;
use crate::types::datetime::{Civil, Cursor, DAY, HOUR, MINUTE, SECOND};

pub(super) struct Period {
    years: i64,
    months: i64,
    days: i64,
    millis: i64,
}

impl Period {
    pub fn parse(text: &str) -> Result<Self> {
        let period = Self::read(&mut Cursor(text.as_bytes()));
        period.with_context(|| format!("`{text}` is not a period such as P3D or PT1H30M"))
    }

    fn read(cursor: &mut Cursor<'_>) -> Option<Self> {
        cursor.eat(b'P').then_some(())?;
        let [years, months, weeks, days] = b"YMWD".map(|unit| count_of(cursor, unit, 1));
        let units = if cursor.eat(b'T') { [(b'H', HOUR), (b'M', MINUTE), (b'S', SECOND)].as_slice() } else { &[] };
        let millis = units.iter().map(|(unit, length)| count_of(cursor, *unit, *length)).sum();
        cursor.is_at_end().then_some(Self { years, months, days: weeks * 7 + days, millis })
    }

    /// Years, months and days move the calendar and keep the clock. `sign` is 1 or -1.
    #[inline]
    pub fn add_to(&self, mut time: DateTime, sign: i64) -> Option<DateTime> {
        for months in [self.years * 12, self.months].into_iter().filter(|months| *months != 0) {
            let civil = time.civil();
            let moved = Civil { date: civil.date.add_months(sign * months)?, ..civil };
            time = DateTime::from_local_lenient(moved.millis(), time.zone())?;
        }
        if self.days != 0 {
            time = DateTime::from_local_lenient(time.local_millis() + sign * self.days * DAY, time.zone())?;
        }
        DateTime::checked(time.millis() + sign * self.millis, time.zone())
    }
}

/// Reads a number and its unit, if they come next, as a multiple of `length`.
fn count_of(cursor: &mut Cursor<'_>, unit: u8, length: i64) -> i64 {
    let mut ahead = *cursor;
    let mut read = || {
        let (sign, whole) = (ahead.sign(), ahead.digits(1..=10)?);
        let has_fraction = unit == b'S' && (ahead.eat(b'.') || ahead.eat(b','));
        let fraction = if has_fraction { ahead.fraction(18, length)? } else { 0 };
        ahead.eat(unit).then_some(sign * (whole * length + fraction))
    };
    read().inspect(|_| *cursor = ahead).unwrap_or(0)
}

/// `end` minus `start` on the calendar of `start`'s zone, cut towards zero.
pub(super) fn months_between(end: DateTime, start: DateTime) -> i64 {
    let (end, start) = (DateTime::new(end.millis(), start.zone()).civil(), start.civil());
    let (later, earlier, sign) = if end >= start { (end, start, 1) } else { (start, end, -1) };
    let count = |civil: Civil| i64::from(civil.date.year) * 12 + i64::from(civil.date.month);
    let due = (earlier.date.day.min(later.date.days_in_month()), earlier.time);
    sign * (count(later) - count(earlier) - i64::from((later.date.day, later.time) < due))
}
