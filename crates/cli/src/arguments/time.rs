//! Times as people type them.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use towpath::model::Timestamp;
use towpath::platform::Day;
use towpath_render::Viewpoint;
use towpath_render::when::{DAY, HOUR, MINUTE, MONTH, WEEK, YEAR};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum When {
    Ago(Duration),
    At(Timestamp),
    On(Day),
    Today,
    Yesterday,
}

impl When {
    /// Its first millisecond and its last.
    pub(crate) fn span(self, Viewpoint { now, zone, .. }: &Viewpoint) -> RangeInclusive<Timestamp> {
        match self {
            Self::Ago(duration) => now.minus(duration)..=now.minus(duration),
            Self::At(time) => time..=time,
            Self::On(day) => zone.span_of(day),
            Self::Today => zone.span_of(zone.day_at(*now)),
            Self::Yesterday => zone.span_of(zone.day_at(*now).previous()),
        }
    }
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "today" => Ok(Self::Today),
            "yesterday" => Ok(Self::Yesterday),
            _ => (text.parse().ok().map(Self::At))
                .or_else(|| text.parse().ok().map(Self::On))
                .or_else(|| duration(text).map(Self::Ago))
                .ok_or("expected today, yesterday, an age such as 90m, 2h, 3d or 1w, a date such as 2026-01-31, or an RFC 3339 time"),
        }
    }
}

pub(crate) fn day(text: &str) -> Result<When, &'static str> {
    let day = text
        .parse()
        .ok()
        .filter(|when| matches!(when, When::On(_) | When::Today | When::Yesterday));
    day.ok_or("expected today, yesterday, or a date such as 2026-01-31; --since takes an age")
}

pub(crate) fn length_of_time(text: &str) -> Result<Duration, &'static str> {
    duration(text)
        .filter(|time| !time.is_zero())
        .ok_or("expected a length of time such as 90m, 2h, 3d or 1w")
}

fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit())?);
    let seconds = match unit.trim() {
        "s" | "sec" | "second" | "seconds" => 1,
        "m" | "min" | "minute" | "minutes" => MINUTE,
        "h" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "week" | "weeks" => WEEK,
        "mo" | "month" | "months" => MONTH,
        "y" | "year" | "years" => YEAR,
        _ => return None,
    };
    Some(Duration::from_secs(number.parse::<u64>().ok()?.saturating_mul(seconds)))
}

pub(crate) fn seconds(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "expected a whole number of seconds, from 1 up")
}
