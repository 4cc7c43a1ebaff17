//! Functions of datetimes.

mod format;
pub(super) mod iso;
mod period;

use anyhow::{Context, Result};

use super::call::{Call, Cell};
use super::entry::Form::Run;
use super::entry::{Builtin, entry};
use crate::column::Column;
use crate::types::datetime::{DAY, HOUR, MINUTE, SECOND};
use crate::types::{DateTime, Zone};
pub(super) use format::Format;
use period::{Period, months_between};

/// An entry for a part of a datetime, as its own zone shows it.
macro_rules! part {
    ($name:literal, $doc:literal, |$civil:ident| $part:expr, $expected:literal) => {
        entry(
            $name,
            $doc,
            &[(
                "time:datetime -> int",
                Run(|call| {
                    of_time(call, |time| {
                        let $civil = time.civil();
                        $part as i32
                    })
                }),
            )],
            &[(concat!($name, "(ToDate('2021-01-03T07:05:01.250+05:30'))"), $expected)],
        )
    };
}

/// An entry for a difference.
macro_rules! between {
    ($name:literal, $unit:literal, $difference:expr, $expected:literal) => {
        entry(
            $name,
            concat!("`end` minus `start` in whole ", $unit, ", cut towards zero."),
            &[("end:datetime, start:datetime -> long", Run(|call| of_two(call, $difference)))],
            &[(concat!($name, "(ToDate('2021-02-28T12:00Z'), ToDate('2020-01-31T00:00Z'))"), $expected)],
        )
    };
}

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "ToDate ToDateISO ToDate2ARGS ToDate3ARGS",
        "A datetime from ISO 8601 text, which keeps its offset; from text in a Joda-Time pattern, shown in `zone` or \
         the default zone; or from milliseconds since 1970. Text that cannot be read fails the job.",
        &[
            ("iso:chararray -> datetime", Run(from_iso)),
            ("text:chararray, pattern:chararray, [zone:chararray] -> datetime", Run(from_pattern)),
            ("milliseconds:long -> datetime", Run(from_millis)),
        ],
        &[
            ("ToDate('2021-03-09T07:05:01+02:00')", "2021-03-09T07:05:01.000+02:00"),
            ("ToDate('2021-07-15 12:00:00', 'yyyy-MM-dd HH:mm:ss', 'Europe/Oslo')", "2021-07-15T12:00:00.000+02:00"),
        ],
    ),
    entry(
        "ToString",
        "A datetime as ISO 8601 text, or in a Joda-Time pattern.",
        &[
            ("time:datetime -> chararray", Run(to_iso)),
            ("time:datetime, pattern:chararray -> chararray", Run(to_pattern)),
        ],
        &[("ToString(ToDate('2021-03-09T07:05Z'), 'EEE d MMM yyyy HH:mm')", "Tue 9 Mar 2021 07:05")],
    ),
    entry(
        "ToUnixTime",
        "The seconds since 1970.",
        &[("time:datetime -> long", Run(|call| of_time(call, |time| time.millis() / SECOND)))],
        &[("ToUnixTime(ToDate('2021-03-09T07:05:01Z'))", "1615273501")],
    ),
    entry(
        "ToMilliSeconds",
        "The milliseconds since 1970.",
        &[("time:datetime -> long", Run(|call| of_time(call, DateTime::millis)))],
        &[("ToMilliSeconds(ToDate('2021-03-09T07:05:01.250Z'))", "1615273501250")],
    ),
    entry(
        "CurrentTime",
        "When the job started.",
        &[("-> datetime", Run(|call| call.map(|_| DateTime::new(call.context.started, call.context.zone))))],
        &[("SIZE(ToString(CurrentTime(), 'yyyyMMdd'))", "8")],
    ),
    entry(
        "AddDuration",
        "The datetime moved on by an ISO 8601 period. `P1D` keeps the clock time over a change of daylight saving, \
         and `PT24H` does not.",
        &[("time:datetime, period:chararray -> datetime", Run(|call| add(call, 1)))],
        &[("AddDuration(ToDate('2021-01-31T00:00Z'), 'P1MT5H')", "2021-02-28T05:00:00.000Z")],
    ),
    entry(
        "SubtractDuration",
        "The datetime moved back by an ISO 8601 period.",
        &[("time:datetime, period:chararray -> datetime", Run(|call| add(call, -1)))],
        &[("SubtractDuration(ToDate('2021-03-09T00:00Z'), 'P2W')", "2021-02-23T00:00:00.000Z")],
    ),
    part!("GetYear", "The year.", |civil| civil.date.year, "2021"),
    part!("GetMonth", "The month, from 1.", |civil| civil.date.month, "1"),
    part!("GetDay", "The day of the month.", |civil| civil.date.day, "3"),
    part!("GetHour", "The hour, from 0 to 23.", |civil| civil.hour(), "7"),
    part!("GetMinute", "The minute of the hour.", |civil| civil.minute(), "5"),
    part!("GetSecond", "The second of the minute.", |civil| civil.second(), "1"),
    part!("GetMilliSecond", "The millisecond of the second.", |civil| civil.millisecond(), "250"),
    part!("GetWeek", "The number of the ISO week.", |civil| civil.date.week().1, "53"),
    part!("GetWeekYear", "The year that the ISO week belongs to.", |civil| civil.date.week().0, "2020"),
    between!("YearsBetween", "calendar years", years_between, "1"),
    between!("MonthsBetween", "calendar months", months_between, "13"),
    between!("WeeksBetween", "weeks", units_between::<{ 7 * DAY }>, "56"),
    between!("DaysBetween", "days of 24 hours", units_between::<DAY>, "394"),
    between!("HoursBetween", "hours", units_between::<HOUR>, "9468"),
    between!("MinutesBetween", "minutes", units_between::<MINUTE>, "568080"),
    between!("SecondsBetween", "seconds", units_between::<SECOND>, "34084800"),
    between!("MilliSecondsBetween", "milliseconds", units_between::<1>, "34084800000"),
];

#[inline]
fn of_time<T: Cell>(call: &Call<'_>, value: impl Fn(DateTime) -> T) -> Result<Column> {
    let time = call.times(0);
    call.map(|row| value(time(row)))
}

#[inline]
fn of_two(call: &Call<'_>, difference: impl Fn(DateTime, DateTime) -> i64) -> Result<Column> {
    let (end, start) = (call.times(0), call.times(1));
    call.map(|row| difference(end(row), start(row)))
}

fn years_between(end: DateTime, start: DateTime) -> i64 {
    months_between(end, start) / 12
}

fn units_between<const UNIT: i64>(end: DateTime, start: DateTime) -> i64 {
    (end.millis() - start.millis()) / UNIT
}

#[inline]
fn read_iso(text: &str, zone: Zone) -> Result<DateTime> {
    DateTime::parse_iso(text.as_bytes(), zone).with_context(|| format!("`{text}` is not an ISO 8601 date or time"))
}

fn at_millis(millis: i64, zone: Zone) -> Result<DateTime> {
    DateTime::checked(millis, zone).with_context(|| format!("{millis} milliseconds from 1970 is out of range"))
}

fn zone_named(name: &str) -> Result<Zone> {
    Zone::parse(name).with_context(|| format!("`{name}` is not a time zone such as Europe/Oslo or +05:30"))
}

fn from_iso(call: &Call<'_>) -> Result<Column> {
    let texts = call.texts(0);
    call.try_map(|row| read_iso(texts.value(row), call.context.zone).map(Some))
}

fn from_millis(call: &Call<'_>) -> Result<Column> {
    let millis = call.numbers::<i64>(0);
    call.try_map(|row| at_millis(millis[row], call.context.zone).map(Some))
}

fn from_pattern(call: &Call<'_>) -> Result<Column> {
    let (texts, mut formats) = (call.texts(0), call.compiled(1, Format::new));
    let mut zones = (call.columns.len() > 2).then(|| call.compiled(2, zone_named));
    call.try_map(|row| {
        let (text, format) = (texts.value(row), formats.at(row)?);
        let zone = zones.as_mut().map(|zones| zones.at(row).copied()).transpose()?;
        let reading =
            format.read(text).with_context(|| format!("`{text}` is not a date in the pattern `{}`", format.pattern))?;
        let time = reading.resolve(zone.unwrap_or(call.context.zone));
        let time = time.with_context(|| format!("`{text}` is out of range, or a time that the zone's clocks skip"))?;
        Ok(Some(DateTime::new(time.millis(), zone.unwrap_or(time.zone()))))
    })
}

fn to_iso(call: &Call<'_>) -> Result<Column> {
    let time = call.times(0);
    call.print(|row, out| {
        time(row).print_iso(out);
        Ok(())
    })
}

fn to_pattern(call: &Call<'_>) -> Result<Column> {
    let (time, mut formats) = (call.times(0), call.compiled(1, Format::new));
    call.print(|row, out| formats.at(row).map(|format| format.print(time(row), out)))
}

fn add(call: &Call<'_>, sign: i64) -> Result<Column> {
    let (time, mut periods) = (call.times(0), call.compiled(1, Period::parse));
    call.try_map(|row| periods.at(row)?.add_to(time(row), sign).context("the result is out of range").map(Some))
}
