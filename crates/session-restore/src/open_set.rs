//! The sessions that were last seen open: `desk/open.json` in the state folder.
//!
//! The runs that follow a crash see nothing open, and must not forget what was. So a session that
//! has gone is dropped only if it looks closed on purpose, and is otherwise marked as lost.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use towpath_platform::store::Versioned;
use towpath_platform::tmux::SessionName;
use towpath_session_model::{SessionKey, Timestamp};

use crate::{Machine, RestoreReason};

pub(crate) const FILE: &str = "open";

/// While nothing changes, the file is rewritten only this often.
const REFRESH: Duration = Duration::from_secs(10 * 60);
/// For this long, a loss outlives later ones. Someone who opens and closes one session after a
/// crash still wants the rest back.
const GRACE: Duration = Duration::from_secs(12 * 60 * 60);
/// After this long, a session that is lost, deleted or in another store is dropped.
const UNSEEN: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A stored format: every release must read what earlier ones wrote.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenSet {
    pub(crate) sessions: BTreeMap<SessionKey, Entry>,
    /// What shows that others were open.
    #[serde(default)]
    pub(crate) signs: BTreeMap<SessionKey, Sign>,
    /// The outages that have been looked into, by what went down.
    #[serde(default)]
    pub(crate) outages: BTreeMap<String, NotedOutage>,
    /// The last look that changed any of this. What was not open then was not open at a later outage.
    pub(crate) changed_at: Option<Timestamp>,
    /// Only in version 1: the last activity before the latest boot.
    #[serde(skip_serializing)]
    pub(crate) last_before_boot: Option<Timestamp>,
}

impl Versioned for OpenSet {
    const VERSION: u32 = 2;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) seen_at: Timestamp,
    pub(crate) place: Place,
    pub(crate) loss: Option<Loss>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) terminals: Vec<u32>,
    pub(crate) tmux_session: Option<SessionName>,
    pub(crate) tmux_server: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub(crate) cause: Cause,
    pub(crate) noticed_at: Timestamp,
}

/// From the least grave to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// Nothing that was open with it still is.
    AllGone,
    TmuxEnded,
    Reboot,
}

/// What a look at the machine shows of one session.
pub(crate) enum Sighting {
    Open(Place),
    NotOpen,
}

/// The sessions that a look has something to remember about.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) opened: Vec<SessionKey>,
    pub(crate) closed: Vec<SessionKey>,
}

impl OpenSet {
    /// The sessions that were open at the last look.
    pub(crate) fn open(&self) -> impl Iterator<Item = &SessionKey> {
        self.sessions.iter().filter(|(_, entry)| entry.loss.is_none()).map(|(key, _)| key)
    }

    pub(crate) fn insert(&mut self, key: SessionKey, place: Place, now: Timestamp) {
        self.signs.remove(&key);
        self.sessions.insert(key, Entry { seen_at: now, place, loss: None });
    }

    /// Takes in a look. A session with no sighting is one of which nothing can be told.
    pub(crate) fn advance(
        &mut self,
        sightings: &BTreeMap<SessionKey, Sighting>,
        machine: &Machine<'_>,
    ) -> Changes {
        let now = machine.now;
        let mut changes = Changes::default();
        let open = || self.sessions.iter().filter(|(_, entry)| entry.loss.is_none());
        let has_survivor = open().any(|(key, entry)| {
            matches!(sightings.get(key), Some(Sighting::Open(place)) if place.continues(&entry.place))
        });
        let gone: Vec<(SessionKey, Option<Cause>)> = open()
            .filter(|(key, _)| matches!(sightings.get(*key), Some(Sighting::NotOpen)))
            .map(|(key, entry)| (key.clone(), entry.cause_of_loss(has_survivor, machine)))
            .collect();

        let gravest = gone.iter().filter_map(|(_, cause)| *cause).max();
        self.sessions.retain(|key, entry| match (entry.loss, gravest) {
            // What had simply gone before a crash was not open at it.
            (Some(loss), Some(gravest)) => {
                (loss.cause > Cause::AllGone || gravest == Cause::AllGone)
                    && now.since(loss.noticed_at) < GRACE
            }
            (Some(loss), None) => now.since(loss.noticed_at) < UNSEEN,
            (None, _) => sightings.contains_key(key) || now.since(entry.seen_at) < UNSEEN,
        });
        for (key, cause) in gone {
            if let Some((cause, entry)) = cause.zip(self.sessions.get_mut(&key)) {
                entry.loss = Some(Loss { cause, noticed_at: now });
            } else {
                self.sessions.remove(&key);
                changes.closed.push(key);
            }
        }

        for (key, sighting) in sightings {
            let Sighting::Open(place) = sighting else { continue };
            let same = self
                .sessions
                .get(key)
                .filter(|entry| entry.loss.is_none() && entry.place == *place);
            changes.opened.extend(same.is_none().then(|| key.clone()));
            if same.is_none_or(|entry| now.since(entry.seen_at) >= REFRESH) {
                self.insert(key.clone(), place.clone(), now);
            }
        }
        changes
    }
}

impl Place {
    /// Whether it has been open since then, rather than opened again.
    fn continues(&self, earlier: &Self) -> bool {
        self.terminals.iter().any(|pid| earlier.terminals.contains(pid))
            || (earlier.terminals.is_empty() && self.tmux_server == earlier.tmux_server)
    }
}

impl Entry {
    fn cause_of_loss(&self, has_survivor: bool, machine: &Machine<'_>) -> Option<Cause> {
        let has_ended = |pid| machine.processes.start_mark(pid) == Ok(None);
        if machine.processes.booted_at() > Some(self.seen_at) {
            Some(Cause::Reboot)
        } else if self.place.tmux_server.is_some_and(has_ended) {
            Some(Cause::TmuxEnded)
        } else {
            (!has_survivor).then_some(Cause::AllGone)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sign {
    pub(crate) reason: RestoreReason,
    /// The last time at which it shows the session open.
    pub(crate) at: Timestamp,
    pub(crate) noticed_at: Timestamp,
    pub(crate) tmux_session: Option<SessionName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NotedOutage {
    /// When what is there now, or has ended, was started.
    pub(crate) started_at: Timestamp,
    pub(crate) has_ended: bool,
    pub(crate) noticed_at: Timestamp,
}
