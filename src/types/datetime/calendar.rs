//! The Gregorian calendar as day counts. jiff's timestamps end a day before 9999-12-31, which real
//! data uses for "never", so jiff only supplies the zones' rules.

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Counting from a 1 March, whole 400-year cycles before any datetime, keeps the sums unsigned and
/// puts leap days last.
const YEAR_SHIFT: i32 = 400 * 100;
const DAY_SHIFT: i64 = 719_468 + 146_097 * 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

/// A date and the milliseconds since its midnight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Civil {
    pub date: Date,
    pub time: i64,
}

impl Date {
    /// `None` if there is no such day.
    #[inline]
    pub fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        let date = Self { year: year as i32, month: month as u32, day: day as u32 };
        let plausible = (-20_000..=20_000).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day);
        (plausible && (day <= 28 || date.day <= date.days_in_month())).then_some(date)
    }

    /// Day 1 is 1 January.
    pub fn from_ordinal(year: i64, day: i64) -> Option<Self> {
        let date = Self::from_days(Self::new(year, 1, 1)?.days() + day - 1);
        (i64::from(date.year) == year).then_some(date)
    }

    /// From an ISO week, in which Monday is 1.
    pub fn from_week(year: i64, week: i64, weekday: i64) -> Option<Self> {
        let in_first_week = Self::new(year, 1, 4)?;
        let date = Self::from_days(in_first_week.days() - in_first_week.weekday() + (week - 1) * 7 + weekday);
        ((1..=7).contains(&weekday) && date.week() == (year, week)).then_some(date)
    }

    /// From the days since 1970.
    #[inline]
    pub fn from_days(days: i64) -> Self {
        let quarters = ((days + DAY_SHIFT) as u32).wrapping_mul(4) | 3;
        let (century, in_century) = (quarters / 146_097, (quarters % 146_097) | 3);
        let (year, in_year) = (century * 100 + in_century / 1461, in_century % 1461 / 4);
        let from_march = (5 * in_year + 2) / 153;
        let is_next_year = from_march >= 10;
        Self {
            year: year as i32 - YEAR_SHIFT + i32::from(is_next_year),
            month: if is_next_year { from_march - 9 } else { from_march + 3 },
            day: in_year - (153 * from_march + 2) / 5 + 1,
        }
    }

    /// The days since 1970.
    #[inline]
    pub fn days(self) -> i64 {
        let year = (self.year + YEAR_SHIFT - i32::from(self.month <= 2)) as u32;
        let in_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        i64::from(year * 365 + year / 4 - year / 100 + year / 400 + in_year) - DAY_SHIFT
    }

    pub fn days_in_month(self) -> u32 {
        match self.month {
            2 => 28 + u32::from(self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    /// Monday is 1.
    pub fn weekday(self) -> i64 {
        (self.days() + 3).rem_euclid(7) + 1
    }

    pub fn ordinal(self) -> i64 {
        self.days() - Self { month: 1, day: 1, ..self }.days() + 1
    }

    /// The ISO week's year and number, which are those of its Thursday.
    pub fn week(self) -> (i64, i64) {
        let thursday = Self::from_days(self.days() - self.weekday() + 4);
        (thursday.year.into(), (thursday.ordinal() + 6) / 7)
    }

    /// The same day of another month, or that month's last day.
    pub fn add_months(self, months: i64) -> Option<Self> {
        let months = (i64::from(self.year) * 12 + i64::from(self.month) - 1).checked_add(months)?;
        let first = Self::new(months.div_euclid(12), months.rem_euclid(12) + 1, 1)?;
        Some(Self { day: self.day.min(first.days_in_month()), ..first })
    }
}

impl Civil {
    #[inline]
    pub fn from_millis(millis: i64) -> Self {
        Self { date: Date::from_days(millis.div_euclid(DAY)), time: millis.rem_euclid(DAY) }
    }

    #[inline]
    pub fn millis(self) -> i64 {
        self.date.days() * DAY + self.time
    }

    #[inline]
    pub fn hour(self) -> i64 {
        self.time / HOUR
    }

    #[inline]
    pub fn minute(self) -> i64 {
        self.time / MINUTE % 60
    }

    #[inline]
    pub fn second(self) -> i64 {
        self.time / SECOND % 60
    }

    #[inline]
    pub fn millisecond(self) -> i64 {
        self.time % SECOND
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_jiff() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for days in (-4_000_000..2_932_000).step_by(997) {
            let expected = epoch + jiff::Span::new().days(days);
            let (date, week) = (Date::from_days(days), expected.iso_week_date());
            assert_eq!(Date::new(expected.year().into(), expected.month().into(), expected.day().into()), Some(date));
            assert_eq!(date.days(), days);
            assert_eq!(date.week(), (week.year().into(), week.week().into()));
            assert_eq!(Date::from_week(date.week().0, date.week().1, date.weekday()), Some(date));
            assert_eq!(Date::from_ordinal(date.year.into(), expected.day_of_year().into()), Some(date));
        }
    }
}
