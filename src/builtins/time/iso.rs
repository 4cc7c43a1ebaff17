//! Piggybank's functions of dates as text. Text without an offset is in UTC.

use anyhow::{Context, Result};

use super::{Format, at_millis, months_between, read_iso, units_between, years_between, zone_named};
use crate::builtins::call::Call;
use crate::builtins::entry::Form::Run;
use crate::builtins::entry::{Builtin, entry};
use crate::column::Column;
use crate::types::datetime::{Civil, DAY, Date, HOUR, MINUTE, SECOND};
use crate::types::{DateTime, Zone};

macro_rules! truncation {
    ($unit:literal, $start:expr, $expected:literal) => {
        entry(
            concat!("datetime.truncate.ISOTo", $unit),
            concat!("ISO text cut to the start of its ", $unit, ", with its offset kept."),
            &[("iso:chararray -> chararray", Run(|call| truncate(call, $start)))],
            &[(concat!("ISOTo", $unit, "('2021-03-09T07:05:01.250Z')"), $expected)],
        )
    };
}

macro_rules! between {
    ($unit:literal, $difference:expr, $expected:literal) => {
        entry(
            concat!("datetime.diff.ISO", $unit, "Between"),
            concat!("Like ", $unit, "Between, for ISO text."),
            &[("end:chararray, start:chararray -> long", Run(|call| of_two(call, $difference)))],
            &[(concat!("ISO", $unit, "Between('2021-02-28T12:00Z', '2020-01-31')"), $expected)],
        )
    };
}

pub(in crate::builtins) const ENTRIES: &[Builtin] = &[
    entry(
        "datetime.convert.CustomFormatToISO",
        "Text in a Joda-Time pattern as ISO text, or null if it misses the pattern.",
        &[("text:chararray, pattern:chararray -> chararray", Run(from_pattern))],
        &[("CustomFormatToISO('09/03/2021', 'dd/MM/yyyy')", "2021-03-09T00:00:00.000Z")],
    ),
    entry(
        "datetime.convert.ISOToUnix",
        "ISO text as milliseconds since 1970.",
        &[("iso:chararray -> long", Run(|call| call.try_map(|row| Ok(Some(time_in(call, 0, row)?.millis())))))],
        &[("ISOToUnix('2021-03-09T07:05:01.250Z')", "1615273501250")],
    ),
    entry(
        "datetime.convert.UnixToISO",
        "Milliseconds since 1970 as ISO text in UTC.",
        &[("milliseconds:long -> chararray", Run(from_millis))],
        &[("UnixToISO(1615273501250L)", "2021-03-09T07:05:01.250Z")],
    ),
    truncation!("Year", |civil| Date { month: 1, day: 1, ..civil.date }.days() * DAY, "2021-01-01T00:00:00.000Z"),
    truncation!("Month", |civil| Date { day: 1, ..civil.date }.days() * DAY, "2021-03-01T00:00:00.000Z"),
    truncation!("Week", |civil| (civil.date.days() - civil.date.weekday() + 1) * DAY, "2021-03-08T00:00:00.000Z"),
    truncation!("Day", |civil| civil.date.days() * DAY, "2021-03-09T00:00:00.000Z"),
    truncation!("Hour", |civil| civil.millis() - civil.time % HOUR, "2021-03-09T07:00:00.000Z"),
    truncation!("Minute", |civil| civil.millis() - civil.time % MINUTE, "2021-03-09T07:05:00.000Z"),
    truncation!("Second", |civil| civil.millis() - civil.time % SECOND, "2021-03-09T07:05:01.000Z"),
    between!("Years", years_between, "1"),
    between!("Months", months_between, "13"),
    between!("Days", units_between::<DAY>, "394"),
    between!("Hours", units_between::<HOUR>, "9468"),
    between!("Minutes", units_between::<MINUTE>, "568080"),
    between!("Seconds", units_between::<SECOND>, "34084800"),
    entry(
        "datetime.DiffDate",
        "The days between two dates written `yyyyMMdd`, or null if one is not.",
        &[("end:chararray, start:chararray -> int", Run(diff_date))],
        &[("DiffDate('20210309', '20210301')", "8")],
    ),
    entry(
        "util.apachelogparser.DateExtractor",
        "The day in UTC of a web server log's time, or null. DEFINE may give the pattern to print; or the pattern \
         to read, the one to print and, if wanted, a zone.",
        &[("text:chararray -> chararray", Run(extract_date))],
        &[("DateExtractor('31/Dec/2020:20:00:00 -0800')", "2021-01-01")],
    )
    .with_options(3),
];

const UNREAD: &str = "text that is not such a date";

#[inline]
fn time_in(call: &Call<'_>, argument: usize, row: usize) -> Result<DateTime> {
    read_iso(call.texts(argument).value(row), Zone::UTC)
}

fn of_two(call: &Call<'_>, difference: fn(DateTime, DateTime) -> i64) -> Result<Column> {
    call.try_map(|row| Ok(Some(difference(time_in(call, 0, row)?, time_in(call, 1, row)?))))
}

fn truncate(call: &Call<'_>, start: fn(Civil) -> i64) -> Result<Column> {
    call.print(|row, out| {
        let time = time_in(call, 0, row)?;
        DateTime::from_local(start(time.civil()), time.zone()).context("the result is out of range")?.print_iso(out);
        Ok(())
    })
}

fn from_millis(call: &Call<'_>) -> Result<Column> {
    let millis = call.numbers::<i64>(0);
    call.print(|row, out| at_millis(millis[row], Zone::UTC).map(|time| time.print_iso(out)))
}

fn from_pattern(call: &Call<'_>) -> Result<Column> {
    let (texts, mut formats) = (call.texts(0), call.compiled(1, Format::new));
    let printed = call.print_or_null(|row, out| {
        let time = formats.at(row)?.read(texts.value(row)).and_then(|reading| reading.keeping_offset());
        Ok(time.map(|time| time.print_iso(out)))
    });
    call.counting_nulls(UNREAD, printed?)
}

fn diff_date(call: &Call<'_>) -> Result<Column> {
    let (ends, starts, format) = (call.texts(0), call.texts(1), call.once("yyyyMMdd", Format::new)?);
    let read = |text| format.read(text)?.keeping_offset();
    let days = |row| Some(units_between::<DAY>(read(ends.value(row))?, read(starts.value(row))?) as i32);
    call.counting_nulls(UNREAD, call.try_map(|row| Ok(days(row)))?)
}

fn extract_date(call: &Call<'_>) -> Result<Column> {
    let (incoming, outgoing) = match call.option(1) {
        Some(outgoing) => (call.option(0), Some(outgoing)),
        None => (None, call.option(0)),
    };
    let incoming = call.once(incoming.unwrap_or("dd/MMM/yyyy:HH:mm:ss Z"), Format::new)?;
    let outgoing = call.once(outgoing.unwrap_or("yyyy-MM-dd"), Format::new)?;
    let (texts, zone) = (call.texts(0), zone_named(call.option(2).unwrap_or("UTC"))?);
    let printed = call.print_or_null(|row, out| {
        let time = incoming.read(texts.value(row)).and_then(|reading| reading.resolve(zone));
        Ok(time.map(|time| outgoing.print(DateTime::new(time.millis(), zone), out)))
    });
    call.counting_nulls(UNREAD, printed?)
}
