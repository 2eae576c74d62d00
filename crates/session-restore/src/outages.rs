//! Which sessions went down with the machine, a tmux server or a harness's daemon, unseen.
//!
//! Nothing records when one of those ended. So the last thing that any session did before it is known
//! to be down stands for that moment.

use std::time::Duration;

use towpath_platform::tmux::Server;
use towpath_session_index::{Ending, Snapshot};
use towpath_session_model::{Harness, Timestamp};

use crate::open_set::{NotedOutage, OpenSet};
use crate::signs::{DAY, WEEK};
use crate::{OpenSessions, RestoreReason};

/// A session that was active this long before the last activity is taken to have been open.
const LAST_STRETCH: Duration = Duration::from_secs(30 * 60);
/// Clients that lose their terminals together have all let go within this time.
const TOGETHER: Duration = Duration::from_secs(10);
/// The time of the boot moves when the clock is set.
const BOOT_DRIFT: Duration = Duration::from_secs(5 * 60);
/// A first server starts within this time of its folder being made.
const SERVER_START: Duration = Duration::from_secs(1);

struct Outage {
    /// What went down.
    source: String,
    reason: RestoreReason,
    started_at: Timestamp,
    has_ended: bool,
    /// Each time by which it may have been down.
    down_by: Vec<Timestamp>,
    /// It was not up before this.
    up_since: Option<Timestamp>,
    /// The only harness that it took down.
    harness: Option<Harness>,
}

impl Outage {
    fn before_restart(source: String, reason: RestoreReason, started_at: Timestamp) -> Self {
        Self {
            source,
            reason,
            started_at,
            has_ended: false,
            down_by: vec![started_at],
            up_since: None,
            harness: None,
        }
    }

    fn of_tmux(server: &Server, all: &[Server], now: Timestamp) -> Option<Self> {
        let source = server.socket.to_string_lossy().into_owned();
        let mut outage =
            Self::before_restart(source, RestoreReason::ActiveBeforeTmuxEnded, server.started_at);
        if server.is_running {
            let is_first_ever = server
                .first_used_at
                .is_some_and(|first| server.started_at.since(first) < SERVER_START);
            let is_beside_another =
                all.iter().any(|other| other.is_running && other.started_at < server.started_at);
            outage.up_since = server.first_used_at;
            return (!is_first_ever && !is_beside_another && now.since(server.started_at) < DAY)
                .then_some(outage);
        }
        outage.has_ended = true;
        outage.up_since = Some(server.started_at);
        outage.down_by = vec![now];
        if server.touched_at.since(server.started_at) > SERVER_START {
            outage.down_by.push(server.touched_at.plus(TOGETHER));
        }
        (now.since(server.touched_at) < WEEK).then_some(outage)
    }

    fn is(&self, noted: &NotedOutage) -> bool {
        let drift = if self.reason == RestoreReason::ActiveBeforeReboot {
            BOOT_DRIFT
        } else {
            Duration::ZERO
        };
        let gap =
            self.started_at.since(noted.started_at).max(noted.started_at.since(self.started_at));
        self.has_ended == noted.has_ended && gap <= drift
    }

    /// Those of the `endings` that were open, if it was down by this time.
    fn victims<'e>(
        &self,
        endings: &'e [Ending<'e>],
        down_by: Timestamp,
        also_active_at: Option<Timestamp>,
    ) -> Vec<&'e Ending<'e>> {
        let earliest =
            self.up_since.map(|up| up.minus(LAST_STRETCH)).max(Some(down_by.minus(WEEK)));
        let before = Vec::from_iter(endings.iter().filter(|ending| {
            let end = end_of(ending);
            earliest <= Some(end)
                && end <= down_by
                && self.harness.as_ref().is_none_or(|harness| *harness == ending.harness)
        }));
        let also_active_at = also_active_at.filter(|at| *at <= down_by);
        let last_activity =
            before.iter().map(|ending| ending.active_at).chain(also_active_at).max();
        let last_end = before.iter().map(|ending| end_of(ending)).max();
        let was_open = |ending: &&Ending<'_>| match ending.detached_at {
            Some(detached_at) => Some(detached_at.plus(TOGETHER)) >= last_end,
            None => Some(ending.active_at.plus(LAST_STRETCH)) >= last_activity,
        };
        before.into_iter().filter(was_open).collect()
    }
}

fn end_of(ending: &Ending<'_>) -> Timestamp {
    ending.detached_at.unwrap_or(ending.active_at).max(ending.active_at)
}

impl OpenSessions<'_> {
    /// Each outage is looked into once: when a session goes on, its transcript no longer tells.
    pub(crate) fn look_into_outages(&self, open_set: &mut OpenSet, snapshot: &Snapshot<'_>) {
        let now = self.machine.now;
        open_set.outages.retain(|_, noted| now.since(noted.noticed_at) <= WEEK);
        for outage in self.outages(snapshot) {
            if open_set.outages.get(&outage.source).is_some_and(|noted| outage.is(noted)) {
                continue;
            }
            let noted = NotedOutage {
                started_at: outage.started_at,
                has_ended: outage.has_ended,
                noticed_at: now,
            };
            open_set.outages.insert(outage.source.clone(), noted);
            self.sign_victims(&outage, open_set, snapshot);
        }
    }

    fn outages(&self, snapshot: &Snapshot<'_>) -> Vec<Outage> {
        let now = self.machine.now;
        let mut outages = Vec::new();
        if let Some(boot) =
            self.machine.processes.booted_at().filter(|&boot| now.since(boot) < WEEK)
        {
            outages.push(Outage::before_restart(
                "machine".to_owned(),
                RestoreReason::ActiveBeforeReboot,
                boot,
            ));
        }
        let servers = self.machine.tmux.map(|tmux| tmux.servers()).unwrap_or_default();
        outages.extend(servers.iter().filter_map(|server| Outage::of_tmux(server, &servers, now)));
        for (harness, start) in
            snapshot.daemon_starts().filter(|(_, start)| now.since(*start) < DAY)
        {
            let outage = Outage::before_restart(
                harness.to_string(),
                RestoreReason::ActiveBeforeDaemonEnded,
                start,
            );
            outages.push(Outage { harness: Some(harness), ..outage });
        }
        outages.retain(|outage| outage.started_at <= now);
        outages
    }

    fn sign_victims(&self, outage: &Outage, open_set: &mut OpenSet, snapshot: &Snapshot<'_>) {
        let is_running = |ending: &Ending<'_>| {
            self.running
                .iter()
                .any(|session| session.id == *ending.id && session.harness == ending.harness)
        };
        let endings = Vec::from_iter(snapshot.endings().filter(|ending| !is_running(ending)));
        for &down_by in &outage.down_by {
            for ending in outage.victims(&endings, down_by, open_set.last_before_boot) {
                let key = ending.key();
                let end = end_of(ending);
                // What was seen, open or not, is better evidence. A file's time is known to the second.
                let was_seen = open_set.sessions.contains_key(&key)
                    || Some(end.plus(Duration::from_secs(1))) <= open_set.changed_at;
                if !was_seen
                    && let Ok(session) = snapshot.session(&key)
                    && !self.attachment(&session).is_closed(&session)
                {
                    self.add_sign(open_set, &session, outage.reason, end);
                }
            }
        }
    }
}
