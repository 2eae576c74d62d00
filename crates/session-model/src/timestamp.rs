use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Jiff's own instants end a day before the year 9999 does.
const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

/// An instant between the years 1970 and 9999, to the millisecond. Its text is RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

/// Text that is not a [`Timestamp`].
#[derive(Debug, thiserror::Error)]
#[error("expected a time such as 2026-01-31T09:30:00Z, in 1970 or later")]
#[non_exhaustive]
pub struct InvalidTimestamp;

impl Timestamp {
    const LATEST: i64 = 253_402_300_799_999;

    /// The instant this long after 1970 began, or the nearest one in range.
    pub fn from_unix_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::LATEST))
    }

    /// Milliseconds since 1970 began.
    pub fn unix_millis(self) -> i64 {
        self.0
    }

    /// How long after `earlier` this is; zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).try_into().unwrap_or(0))
    }

    /// The instant `duration` after this one.
    #[must_use]
    pub fn plus(self, duration: Duration) -> Self {
        let millis = duration.as_millis().try_into().unwrap_or(Self::LATEST);
        Self::from_unix_millis(self.0.saturating_add(millis))
    }

    /// The instant `duration` before this one.
    #[must_use]
    pub fn minus(self, duration: Duration) -> Self {
        Self::from_unix_millis(self.0 - duration.as_millis().try_into().unwrap_or(Self::LATEST))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self::from_unix_millis(elapsed.as_millis().try_into().unwrap_or(Self::LATEST))
    }
}

impl FromStr for Timestamp {
    type Err = InvalidTimestamp;

    fn from_str(text: &str) -> Result<Self, InvalidTimestamp> {
        let millis =
            text.parse::<jiff::Timestamp>().map_err(|_| InvalidTimestamp)?.as_millisecond();
        if (0..=Self::LATEST).contains(&millis) { Ok(Self(millis)) } else { Err(InvalidTimestamp) }
    }
}

impl Timestamp {
    /// Reads the one form that harnesses write on every record, several times faster than any form is read.
    pub(crate) fn from_usual_text(text: &[u8]) -> Option<Self> {
        let [.., b'Z'] = text else { return None };
        if text.len() != 24 || [4, 7, 10, 13, 16, 19].map(|at| text[at]) != *b"--T::." {
            return None;
        }
        let number = |digits: &[u8]| {
            let add = |sum: i16, digit: &u8| {
                digit.is_ascii_digit().then(|| sum * 10 + i16::from(digit - b'0'))
            };
            digits.iter().try_fold(0, add)
        };
        let pair = |at: usize| number(&text[at..at + 2]).map(|number| number as i8);
        let time = DateTime::new(
            number(&text[..4])?,
            pair(5)?,
            pair(8)?,
            pair(11)?,
            pair(14)?,
            pair(17)?,
            0,
        );
        let seconds = time.ok()?.duration_since(EPOCH).as_secs();
        (seconds >= 0).then_some(Self(seconds * 1000 + i64::from(number(&text[20..23])?)))
    }

    /// Always three decimals, so that the text sorts like the time. A listing writes thousands.
    fn with_text<T>(self, take: impl FnOnce(&str) -> T) -> T {
        let time = EPOCH.saturating_add(SignedDuration::from_millis(self.0));
        let [month, day, hour, minute, second] =
            [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i64::from);
        let mut text = *b"YYYY-MM-DDThh:mm:ss.fffZ";
        for (digits, mut number) in [
            (0..4, time.year().into()),
            (5..7, month),
            (8..10, day),
            (11..13, hour),
            (14..16, minute),
            (17..19, second),
            (20..23, self.0),
        ] {
            for digit in text[digits].iter_mut().rev() {
                *digit = b'0' + (number % 10) as u8;
                number /= 10;
            }
        }
        take(str::from_utf8(&text).expect("digits are ASCII"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(|text| formatter.pad(text))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.with_text(|text| serializer.serialize_str(text))
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self::from_unix_millis)
        }
    }
}

impl JsonSchema for Timestamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_offset_is_written_as_utc() {
        let time: Timestamp = "2026-01-01T01:30:00.5+02:00".parse().unwrap();
        assert_eq!(time.to_string(), "2025-12-31T23:30:00.500Z");
    }

    #[test]
    fn the_quick_reading_agrees_with_the_general_one_or_gives_way() {
        let usual = *b"2024-02-29T23:59:58.907Z";
        assert!(Timestamp::from_usual_text(&usual).is_some());
        for (at, byte) in (0..24).flat_map(|at| b"0123469+- :Tz".map(|byte| (at, byte))) {
            let mut text = usual;
            text[at] = byte;
            let general = str::from_utf8(&text).unwrap().parse().ok();
            assert!([None, general].contains(&Timestamp::from_usual_text(&text)), "{text:?}");
        }
    }

    #[test]
    fn times_out_of_range_are_refused_or_clamped() {
        assert!("1969-12-31T23:59:59Z".parse::<Timestamp>().is_err());
        assert!("9999-12-31T23:59:59-12:00".parse::<Timestamp>().is_err());
        assert_eq!(Timestamp::from_unix_millis(i64::MAX).to_string(), "9999-12-31T23:59:59.999Z");
        assert_eq!(Timestamp::from_unix_millis(5).minus(Duration::MAX).unix_millis(), 0);
    }
}
