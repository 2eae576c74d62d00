//! The user's time zone.

use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs};

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use towpath_session_model::Timestamp;

use crate::Environment;

/// A time zone, with its changes of offset.
#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

/// A day of the calendar, in no zone. Its text is `2026-01-31`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(Date);

/// Text that is not a [`Day`].
#[derive(Debug, thiserror::Error)]
#[error("expected a date such as 2026-01-31")]
pub struct InvalidDay;

impl FromStr for Day {
    type Err = InvalidDay;

    fn from_str(text: &str) -> Result<Self, InvalidDay> {
        Date::strptime("%Y-%m-%d", text).map(Self).map_err(|_| InvalidDay)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Day {
    /// The one before.
    #[must_use]
    pub fn previous(self) -> Self {
        Self(self.0.yesterday().unwrap_or(self.0))
    }
}

impl Environment {
    /// The zone that `TZ` names, or else the machine's. As in the C library, one that is not known is UTC.
    pub fn zone(&self) -> Zone {
        let Some(name) = self.variable_even_if_empty("TZ") else {
            return Zone(read(Path::new("/etc/localtime")).unwrap_or(TimeZone::UTC));
        };
        let name = name.to_string_lossy();
        let name = name.trim_start_matches(':');
        let folder = self.path("TZDIR").unwrap_or("/usr/share/zoneinfo".into());
        Zone(
            read(&folder.join(name))
                .or_else(|| TimeZone::posix(name).ok())
                .unwrap_or(TimeZone::UTC),
        )
    }
}

fn read(file: &Path) -> Option<TimeZone> {
    file.is_file().then(|| TimeZone::tzif("local", &fs::read(file).ok()?).ok())?
}

impl Zone {
    fn clock(&self, time: Timestamp) -> jiff::ZonedDateTime {
        let instant = jiff::Timestamp::from_millisecond(time.unix_millis());
        instant.unwrap_or(jiff::Timestamp::MAX).to_zoned_datetime(self.0.clone())
    }

    /// `2026-01-31 09:30 CET`.
    pub fn to_the_minute(&self, time: Timestamp) -> String {
        self.clock(time).strftime("%Y-%m-%d %H:%M %Z").to_string()
    }

    /// The minutes since midnight.
    pub fn minute_of_day(&self, time: Timestamp) -> u16 {
        let clock = self.clock(time);
        u16::from(clock.hour().cast_unsigned()) * 60 + u16::from(clock.minute().cast_unsigned())
    }

    /// The day that it is at this time.
    pub fn day_at(&self, time: Timestamp) -> Day {
        Day(self.clock(time).date())
    }

    /// A day's first millisecond and its last. It need not be 24 hours long.
    pub fn span_of(&self, Day(date): Day) -> RangeInclusive<Timestamp> {
        let start =
            |date: Date| Some(self.0.to_timestamp(DateTime::from(date)).ok()?.as_millisecond());
        let next = date.tomorrow().ok().and_then(start).unwrap_or(i64::MAX);
        Timestamp::from_unix_millis(start(date).unwrap_or(i64::MAX))
            ..=Timestamp::from_unix_millis(next - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zone(name: &str) -> Zone {
        Environment::new([("TZ", name)], "/").zone()
    }

    #[test]
    fn a_day_follows_the_zone_through_a_change_of_its_clocks() {
        let berlin = zone("CET-1CEST,M3.5.0,M10.5.0/3");
        let span = berlin.span_of("2026-03-29".parse().unwrap());
        assert_eq!(span.start().to_string(), "2026-03-28T23:00:00.000Z");
        assert_eq!(span.end().to_string(), "2026-03-29T21:59:59.999Z");
        assert_eq!(berlin.to_the_minute(*span.end()), "2026-03-29 23:59 CEST");
        assert_eq!(berlin.minute_of_day(*span.start()), 0);
    }

    #[test]
    fn a_zone_that_is_empty_or_unknown_is_called_utc() {
        for name in ["", "Nowhere/Town", "/dev/zero"] {
            assert_eq!(
                zone(name).to_the_minute(Timestamp::from_unix_millis(0)),
                "1970-01-01 00:00 UTC"
            );
        }
    }
}
