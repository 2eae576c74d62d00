//! Times as people read them.

use towpath::model::Timestamp;

use crate::Viewpoint;

pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
pub const WEEK: u64 = 7 * DAY;
pub const MONTH: u64 = 30 * DAY;
pub const YEAR: u64 = 365 * DAY;

/// How long ago, in one unit: `now`, `12m`, `3h`, `5d`, `4mo`.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match now.since(then).as_secs() {
        ..MINUTE => "now".to_owned(),
        seconds @ ..HOUR => format!("{}m", seconds / MINUTE),
        seconds @ ..DAY => format!("{}h", seconds / HOUR),
        seconds if seconds < 2 * MONTH => format!("{}d", seconds / DAY),
        seconds if seconds < 2 * YEAR => format!("{}mo", seconds / MONTH),
        seconds => format!("{}y", seconds / YEAR),
    }
}

/// `3h ago (2026-01-31 09:30 CET)`.
pub fn age_and_time(then: Timestamp, viewpoint: &Viewpoint) -> String {
    format!("{} ({})", ago(then, viewpoint.now), viewpoint.zone.to_the_minute(then))
}

/// `just now`, `3h ago`.
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match age(then, now) {
        age if age == "now" => "just now".to_owned(),
        age => format!("{age} ago"),
    }
}
