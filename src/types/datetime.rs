//! A datetime: an instant in milliseconds and the zone that it is shown in, packed into 64 bits.

/// The low bits hold the zone, which leaves room for years -17,000 to 17,000.
const ZONE_BITS: u32 = 14;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct DateTime(i64);

/// A fixed offset or a named zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Zone(u16);

impl Zone {
    pub const UTC: Self = Self(0);
}

impl DateTime {
    pub fn new(millis: i64, zone: Zone) -> Self {
        Self(millis << ZONE_BITS | i64::from(zone.0))
    }

    /// From the cell of a datetime column.
    #[inline]
    pub fn from_packed(cell: i64) -> Self {
        Self(cell)
    }

    #[inline]
    pub fn packed(self) -> i64 {
        self.0
    }

    /// Milliseconds since 1970, by which datetimes compare.
    #[inline]
    pub fn millis(self) -> i64 {
        self.0 >> ZONE_BITS
    }

    #[inline]
    pub fn zone(self) -> Zone {
        Zone((self.0 & ((1 << ZONE_BITS) - 1)) as u16)
    }

    /// Reads ISO 8601 text, which may be partial. Text without an offset is in `default_zone`.
    pub fn parse_iso(text: &[u8], default_zone: Zone) -> Option<Self> {
        todo!("{text:?} {default_zone:?}")
    }

    /// Appends `2021-03-09T14:05:07.250+05:30`.
    pub fn print_iso(self, out: &mut Vec<u8>) {
        todo!("{out:?}")
    }
}

impl Zone {
    /// The zone of this machine.
    pub fn host() -> Self {
        Self::UTC
    }

    /// Reads `+05:30`, `UTC` or `Europe/Oslo`.
    pub fn parse(text: &str) -> Option<Self> {
        todo!("{text}")
    }
}
