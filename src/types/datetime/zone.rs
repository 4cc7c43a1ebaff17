//! Time zones as small numbers: an offset in minutes, or a place in this process's table of named zones.

use std::borrow::Cow;
use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::{Cursor, DAY, MINUTE, SECOND, print_offset};

/// A fixed offset or a named zone. The number of a named zone means nothing to another process: pass its `id`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Zone(pub(super) u16);

/// Numbers below this are offsets in minutes, as twelve-bit two's complement.
const FIRST_NAMED: u16 = 1 << 12;

/// The host's zone and then the others in order of first use. The database has about 600 names.
static NAMED: [OnceLock<Named>; 2048] = [const { OnceLock::new() }; 2048];

struct Named {
    name: String,
    rules: TimeZone,
    is_utc: bool,
}

impl Zone {
    pub const UTC: Self = Self(0);

    /// The zone of this machine, which is looked up only when a datetime needs it.
    pub fn host() -> Self {
        Self(FIRST_NAMED)
    }

    /// Reads `+05:30`, `UTC` or `Europe/Oslo`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut cursor = Cursor(text.as_bytes());
        if let Some(offset) = cursor.offset().filter(|_| cursor.is_at_end()) {
            return Self::fixed(offset);
        }
        if text == "UTC" {
            return Some(Self::UTC);
        }
        let rules = TimeZone::get(text).ok()?;
        let name = rules.iana_name().unwrap_or(text);
        let claim = |slot: &OnceLock<Named>| slot.get_or_init(|| Named::new(name, rules.clone())).name == name;
        Some(Self(FIRST_NAMED + 1 + NAMED[1..].iter().position(claim)? as u16))
    }

    /// The zone that is always so many milliseconds ahead of UTC, to the minute.
    pub fn fixed(offset: i64) -> Option<Self> {
        (offset.abs() < DAY).then_some(Self((offset / MINUTE) as u16 % FIRST_NAMED))
    }

    /// The text that [`Zone::parse`] reads back.
    pub fn id(self) -> Cow<'static, str> {
        match self.named() {
            Some(named) => Cow::Borrowed(&named.name),
            None if self == Self::UTC => Cow::Borrowed("UTC"),
            None => {
                let mut text = Vec::new();
                print_offset(self.fixed_offset(), true, &mut text);
                String::from_utf8_lossy(&text).into_owned().into()
            }
        }
    }

    /// Such as `CEST`. An offset has only its id.
    pub fn abbreviation(self, millis: i64) -> Cow<'static, str> {
        match self.named() {
            Some(named) => named.rules.to_offset_info(timestamp(millis)).abbreviation().to_owned().into(),
            None => self.id(),
        }
    }

    /// How many milliseconds the zone is ahead of UTC at an instant.
    #[inline(always)]
    pub fn offset_at(self, millis: i64) -> i64 {
        match self.named() {
            None => self.fixed_offset(),
            Some(named) if named.is_utc => 0,
            Some(named) => named.offset_at(millis),
        }
    }

    /// The offset when the clocks show `local`. Around a change it is the one from before.
    #[inline(always)]
    pub(super) fn offset_for_local(self, local: i64) -> i64 {
        match self.named() {
            None => self.fixed_offset(),
            Some(named) if named.is_utc => 0,
            Some(named) => named.offset_for_local(local),
        }
    }

    #[inline]
    fn fixed_offset(self) -> i64 {
        i64::from((self.0 << 4) as i16 >> 4) * MINUTE
    }

    #[inline]
    fn named(self) -> Option<&'static Named> {
        Some(NAMED.get(usize::from(self.0.checked_sub(FIRST_NAMED)?))?.get_or_init(Named::host))
    }
}

impl Named {
    fn new(name: &str, rules: TimeZone) -> Self {
        let is_utc = rules.to_offset(Timestamp::MIN) == Offset::UTC && rules.following(Timestamp::MIN).next().is_none();
        Self { name: name.into(), rules, is_utc }
    }

    fn host() -> Self {
        let rules = TimeZone::system();
        let name = match rules.iana_name() {
            Some("Etc/UTC") => "UTC".into(),
            Some(name) => name.to_owned().into(),
            None => Zone::fixed(to_millis(rules.to_offset(Timestamp::now()))).unwrap_or(Zone::UTC).id(),
        };
        Self::new(&name, rules)
    }

    #[inline(never)]
    fn offset_at(&self, millis: i64) -> i64 {
        to_millis(self.rules.to_offset(timestamp(millis)))
    }

    #[inline(never)]
    fn offset_for_local(&self, local: i64) -> i64 {
        to_millis(match self.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(local))).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
        })
    }
}

fn timestamp(millis: i64) -> Timestamp {
    let beyond = if millis < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_second(millis.div_euclid(SECOND)).unwrap_or(beyond)
}

fn to_millis(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_read_back() {
        for id in ["UTC", "+05:45", "-00:30", "-23:59", "Europe/Oslo"] {
            assert_eq!(Zone::parse(id).unwrap().id(), id);
        }
        assert_eq!(Zone::parse("Europe/Oslo"), Zone::parse("Europe/Oslo"));
        assert_eq!(Zone::parse("Mars/Olympus"), None);
    }
}
