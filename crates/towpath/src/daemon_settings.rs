//! The `[daemon]` and `[notify]` tables of the configuration.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct DaemonTable {
    interval_seconds: Option<NonZeroU32>,
    pass_timeout_seconds: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NotifyTable {
    enabled: Option<bool>,
    top: Option<NonZeroUsize>,
    remind_seconds: Option<u32>,
    quiet_hours: Option<QuietHours>,
    agent_wait_seconds: Option<u32>,
    long_turn_seconds: Option<u32>,
}

/// How the user wants the daemon to behave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DaemonSettings {
    /// From the end of one pass to the start of the next.
    pub interval: Duration,
    /// How long a pass may take.
    pub pass_deadline: Duration,
    /// Whether to show banners.
    pub notifies: bool,
    /// How many pull requests a banner names, and how many agents have one.
    pub top: usize,
    /// When to show an unchanged banner again, if ever.
    pub remind_after: Option<Duration>,
    /// When to show none.
    pub quiet_hours: Option<QuietHours>,
    /// How long an agent waits before it has a banner.
    pub agent_wait: Duration,
    /// How long a turn must be for its end to matter.
    pub long_turn: Duration,
}

impl DaemonSettings {
    pub(crate) fn new(daemon: &DaemonTable, notify: &NotifyTable) -> Self {
        let seconds =
            |given: Option<u32>, default| Duration::from_secs(given.unwrap_or(default).into());
        Self {
            interval: seconds(daemon.interval_seconds.map(Into::into), 60),
            pass_deadline: seconds(daemon.pass_timeout_seconds.map(Into::into), 300),
            notifies: notify.enabled.unwrap_or(true),
            top: notify.top.map_or(3, Into::into),
            remind_after: Some(seconds(notify.remind_seconds, 4 * 3600))
                .filter(|after| !after.is_zero()),
            quiet_hours: notify.quiet_hours,
            agent_wait: seconds(notify.agent_wait_seconds, 120),
            long_turn: seconds(notify.long_turn_seconds, 120),
        }
    }
}

/// A part of each day, in local time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct QuietHours {
    from: u16,
    until: u16,
}

impl QuietHours {
    /// Takes the minutes since midnight.
    pub fn contains(self, minute: u16) -> bool {
        if self.from < self.until {
            (self.from..self.until).contains(&minute)
        } else {
            !(self.until..self.from).contains(&minute)
        }
    }
}

impl TryFrom<String> for QuietHours {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let minute = |time: &str| {
            let (hour, minute) = time.trim().split_once(':')?;
            let hour = hour.parse::<u8>().ok()?;
            let minute = minute.parse::<u8>().ok().filter(|&minutes| minutes < 60)?;
            Some(u16::from(hour) * 60 + u16::from(minute)).filter(|&minutes| minutes <= 24 * 60)
        };
        let hours = text
            .split_once(['-', '–'])
            .and_then(|(from, until)| Some(Self { from: minute(from)?, until: minute(until)? }));
        hours
            .filter(|hours| hours.from != hours.until)
            .ok_or(r#"expected two different times of day, such as "22:00-08:00""#)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_may_pass_midnight() {
        let quiet = |text: &str| {
            QuietHours::try_from(text.to_owned())
                .map(|hours| [0, 479, 480, 1319, 1320].map(|minute| hours.contains(minute)))
        };
        assert_eq!(quiet("22:00-8:00"), Ok([true, true, false, false, true]));
        assert_eq!(quiet("08:00 – 22:00"), Ok([false, false, true, true, false]));
        assert!(["22-8", "25:00-8:00", "8:00-8:00"].iter().all(|text| quiet(text).is_err()));
    }
}
