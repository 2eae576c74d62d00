//! Times as people type and read them.

use std::str::FromStr;
use std::time::Duration;

use towpath::model::Timestamp;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const WEEK: u64 = 7 * DAY;
const MONTH: u64 = 30 * DAY;
const YEAR: u64 = 365 * DAY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Since {
    Ago(Duration),
    At(Timestamp),
}

impl Since {
    pub(crate) fn resolve(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Ago(duration) => now.minus(duration),
            Self::At(time) => time,
        }
    }
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
        (time.ok().map(Self::At).or_else(|| duration(text).map(Self::Ago)))
            .ok_or("expected an age such as 90m, 2h, 3d or 1w, a date such as 2026-01-31, or an RFC 3339 time")
    }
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

/// How long ago, in one unit: `now`, `12m`, `3h`, `5d`, `4mo`.
pub(crate) fn age(then: Timestamp, now: Timestamp) -> String {
    match now.since(then).as_secs() {
        ..MINUTE => "now".to_owned(),
        seconds @ ..HOUR => format!("{}m", seconds / MINUTE),
        seconds @ ..DAY => format!("{}h", seconds / HOUR),
        seconds if seconds < 2 * MONTH => format!("{}d", seconds / DAY),
        seconds if seconds < 2 * YEAR => format!("{}mo", seconds / MONTH),
        seconds => format!("{}y", seconds / YEAR),
    }
}

/// `3h ago (2026-01-31 09:30 UTC)`.
pub(crate) fn age_and_time(then: Timestamp, now: Timestamp) -> String {
    let age = age(then, now);
    let ago = if age == "now" { "just now".to_owned() } else { format!("{age} ago") };
    format!("{ago} ({})", to_the_minute(then))
}

/// `2026-01-31 09:30 UTC`.
pub(crate) fn to_the_minute(time: Timestamp) -> String {
    format!("{} UTC", time.to_string()[.."2026-01-31T09:30".len()].replace('T', " "))
}
