//! A datetime: an instant in milliseconds and the zone that it is shown in, packed into 64 bits.

mod calendar;
mod iso;
mod layout;
mod zone;

pub use calendar::{Civil, DAY, Date, HOUR, MINUTE, SECOND};
pub use iso::{Cursor, print_offset, print_padded};
pub use layout::Layout;
pub use zone::Zone;

/// The low bits hold the zone, which leaves room for years -15,000 to 19,000.
const ZONE_BITS: u32 = 14;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct DateTime(i64);

impl DateTime {
    /// For an instant that is known to be in range.
    #[inline]
    pub fn new(millis: i64, zone: Zone) -> Self {
        Self(millis << ZONE_BITS | i64::from(zone.0))
    }

    /// `None` if the instant is out of range.
    #[inline]
    pub fn checked(millis: i64, zone: Zone) -> Option<Self> {
        Some(Self::new(millis, zone)).filter(|time| time.millis() == millis)
    }

    /// When the zone's clocks show `local` milliseconds since 1970. A time that they show twice is the earlier,
    /// and one that they skip is moved on by the gap.
    #[inline]
    pub fn from_local_lenient(local: i64, zone: Zone) -> Option<Self> {
        Self::checked(local.checked_sub(zone.offset_for_local(local))?, zone)
    }

    /// The same, but a time that the clocks skip gives `None`.
    #[inline]
    pub fn from_local(local: i64, zone: Zone) -> Option<Self> {
        Self::from_local_lenient(local, zone).filter(|time| time.local_millis() == local)
    }

    /// From the cell of a datetime column.
    #[inline]
    pub const fn from_packed(cell: i64) -> Self {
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

    /// How many milliseconds the zone's clocks are ahead of UTC.
    #[inline]
    pub fn offset(self) -> i64 {
        self.zone().offset_at(self.millis())
    }

    /// Milliseconds since the zone's clocks showed 1970.
    #[inline(always)]
    pub fn local_millis(self) -> i64 {
        self.millis() + self.offset()
    }

    /// What the zone's calendar and clocks show.
    #[inline(always)]
    pub fn civil(self) -> Civil {
        Civil::from_millis(self.local_millis())
    }
}
