//! Keeping the banners on the desktop the same as those that are wanted.

use std::collections::HashMap;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use towpath::model::Timestamp;
use towpath::platform::notify::{Banner, Notifier, NotifyError};

use crate::shared::Shared;

/// Something that is so now. A new kind of signal only has to make these.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Signal {
    pub(crate) banner: Banner,
    /// When what it tells of last had news. The same words about something new are a new alert.
    pub(crate) news_at: Option<Timestamp>,
}

/// All that is so after one pass.
pub(crate) struct Wanted {
    pub(crate) signals: Vec<Signal>,
    pub(crate) now: Timestamp,
    pub(crate) is_quiet: bool,
    pub(crate) remind_after: Option<Duration>,
}

#[derive(Default)]
struct Desktop {
    shown: HashMap<String, (Signal, Timestamp)>,
}

impl Desktop {
    /// What fails is tried again with the next pass.
    fn update(&mut self, notifier: &mut dyn Notifier, wanted: &Wanted) -> Result<(), NotifyError> {
        // In quiet hours a banner cannot be replaced, so one that is out of date goes.
        let stays = |new: &&Signal| {
            !wanted.is_quiet || self.shown.get(&new.banner.key).is_some_and(|(old, _)| old == *new)
        };
        let keys = Vec::from_iter(
            wanted.signals.iter().filter(stays).map(|signal| signal.banner.key.as_str()),
        );
        self.shown.retain(|key, _| keys.contains(&key.as_str()));
        notifier.keep_only(&keys)?;
        if wanted.is_quiet {
            return Ok(());
        }
        for signal in &wanted.signals {
            let is_recent =
                |at| wanted.remind_after.is_none_or(|after| wanted.now.since(at) < after);
            if !self
                .shown
                .get(&signal.banner.key)
                .is_some_and(|(old, at)| old == signal && is_recent(*at))
            {
                notifier.show(&signal.banner)?;
                self.shown.insert(signal.banner.key.clone(), (signal.clone(), wanted.now));
            }
        }
        Ok(())
    }
}

/// Runs until the sender is dropped, and then takes its banners away, since nobody would keep them true.
pub(crate) fn deliver(
    passes: &Receiver<Wanted>,
    shared: &Shared,
    detect: impl Fn() -> Result<Box<dyn Notifier>, NotifyError>,
) {
    let mut notifier = detect();
    let mut desktop = Desktop::default();
    let report = |notifier: &Result<Box<dyn Notifier>, NotifyError>,
                  failure: Option<NotifyError>| {
        let mut status = shared.status();
        status.notifier = notifier.as_ref().ok().map(|notifier| notifier.name());
        status.notifier_problem =
            notifier.as_ref().err().or(failure.as_ref()).map(ToString::to_string);
    };
    report(&notifier, None);
    while let Ok(first) = passes.recv() {
        let wanted = passes.try_iter().last().unwrap_or(first);
        // The user may have logged in since, or logged out and in again.
        if notifier.as_ref().map_or(true, |notifier| notifier.is_gone()) {
            notifier = detect();
            desktop = Desktop::default();
        }
        let failure = notifier
            .as_mut()
            .ok()
            .and_then(|notifier| desktop.update(&mut **notifier, &wanted).err());
        report(&notifier, failure);
    }
    _ = notifier.and_then(|mut notifier| notifier.keep_only(&[]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Log(String, Vec<String>);

    impl Notifier for Log {
        fn name(&self) -> String {
            "log".to_owned()
        }

        fn show(&mut self, banner: &Banner) -> Result<(), NotifyError> {
            self.0 += &format!("+{}", banner.title);
            self.1.retain(|key| *key != banner.key);
            self.1.push(banner.key.clone());
            Ok(())
        }

        fn keep_only(&mut self, keys: &[&str]) -> Result<(), NotifyError> {
            self.0.extend(
                self.1
                    .extract_if(.., |key| !keys.contains(&key.as_str()))
                    .map(|key| format!("-{key}")),
            );
            Ok(())
        }
    }

    #[test]
    fn a_banner_follows_the_state_and_alerts_only_for_news_or_a_reminder() {
        let mut desktop = Desktop::default();
        let mut log = Log::default();
        for (minute, titles, is_quiet, expected) in [
            (0, "a1", false, "+a1"),
            (59, "a1", false, ""),
            (60, "a1", false, "+a1"),
            (61, "a2 b1", false, "+a2+b1"),
            (62, "b1", false, "-a"),
            (200, "b1 c1", true, ""),
            (201, "b2 c1", true, "-b"),
            (202, "b2", false, "+b2"),
            (203, "", true, "-b"),
        ] {
            let signal =
                |title: &str| Signal { banner: Banner::new(&title[..1], title), news_at: None };
            let signals = titles.split_terminator(' ').map(signal).collect();
            let now = Timestamp::from_unix_millis(minute * 60_000);
            log.0.clear();
            desktop
                .update(
                    &mut log,
                    &Wanted {
                        signals,
                        now,
                        is_quiet,
                        remind_after: Some(Duration::from_secs(3600)),
                    },
                )
                .unwrap();
            assert_eq!(log.0, expected, "at minute {minute}");
        }
    }
}
