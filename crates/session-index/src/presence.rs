//! Which checkouts the agents are in now.

use std::path::{Path, PathBuf};

use towpath_git_evidence::Located;
use towpath_session_model::{Activity, Caller, ProcessTable, Session, SessionState, TurnEnd};

use crate::Snapshot;

/// After a failed look every session is unseen. All but the newest are placed by their own folder alone.
const UNSEEN_TRACED: usize = 50;

/// A session that is or may be running, and the checkouts that it is in or has worked in during this turn.
#[derive(Clone, Debug)]
pub struct Presence {
    /// The session.
    pub session: Session,
    /// The top of each checkout.
    pub checkouts: Vec<PathBuf>,
    /// The files that it has changed, each as its checkout and its path in that.
    pub(crate) changed: Vec<(PathBuf, PathBuf)>,
}

/// A harness's client in a terminal. One that has had no prompt is no session yet.
#[derive(Clone, Debug)]
pub struct TerminalClient {
    /// The name of its program.
    pub program: String,
    /// Its pid.
    pub pid: u32,
    /// The top of the checkout that it is in. None if its sessions cannot be read, so that it may be at
    /// work in any.
    pub checkout: Option<PathBuf>,
    /// Whether it may be in a turn all the same.
    pub may_be_working: bool,
}

impl Snapshot<'_> {
    /// Where the running sessions are.
    pub fn presences(&self) -> Vec<Presence> {
        self.running().into_iter().map(|session| self.trace(session)).collect()
    }

    /// Where the [unseen](Self::unseen) ones would be.
    pub fn unseen_presences(&self) -> Vec<Presence> {
        let mut sessions = self.unseen().into_iter();
        let mut presences: Vec<_> =
            sessions.by_ref().take(UNSEEN_TRACED).map(|session| self.trace(session)).collect();
        presences.extend(sessions.map(|session| self.at_home(session)));
        presences
    }

    /// Whether a session may be changing files. An agent that runs Towpath itself is only waiting for
    /// it, and its turn would never end.
    pub fn is_mid_turn(&self, session: &Session, caller: Caller<'_>) -> bool {
        (may_be_working(session) || self.is_activity_unseen(session))
            && !self.provider_of(session).is_called_by(session, caller)
    }

    /// Whether nothing shows if a session's agent is at work.
    pub fn is_activity_unseen(&self, session: &Session) -> bool {
        session.state == SessionState::Unknown
            || (session.state == SessionState::Running
                && self.provider_of(session).writes_turns_late())
    }

    /// Every harness's clients that are in a terminal and in a checkout.
    pub fn terminal_clients(&self, processes: &dyn ProcessTable) -> Vec<TerminalClient> {
        let mut clients = Vec::new();
        for (provider, unread) in self.scanner.catalog.providers().zip(&self.unread_databases) {
            let Some(program) = provider.program() else { continue };
            for process in provider.clients(processes).unwrap_or_default() {
                let folder = process.cwd.as_ref().filter(|_| process.has_terminal());
                let checkout = folder.and_then(|folder| self.checkout_of(folder));
                if checkout.is_some() || unread.is_some() {
                    clients.push(TerminalClient {
                        program: program.clone(),
                        pid: process.pid,
                        checkout: checkout.filter(|_| unread.is_none()),
                        may_be_working: unread.is_some() || provider.writes_turns_late(),
                    });
                }
            }
        }
        clients
    }

    fn checkout_of(&self, folder: &Path) -> Option<PathBuf> {
        match self.repositories.locate(folder) {
            Located::In(checkout) => Some(checkout.root.clone()),
            _ => None,
        }
    }

    fn at_home(&self, session: Session) -> Presence {
        let homes =
            session.clients.iter().flat_map(|client| &client.cwd).chain(&session.resume_cwd);
        let checkouts = homes.filter_map(|folder| self.checkout_of(folder)).collect();
        Presence { session, checkouts, changed: Vec::new() }
    }

    /// It is also wherever its work shows it to be.
    fn trace(&self, session: Session) -> Presence {
        let Ok(found) = self.describe(session.key()) else { return self.at_home(session) };
        let this_turn =
            found.evidence.locations.iter().filter(|place| place.last_at >= session.last_human_at);
        let folders =
            found.session.context.workspaces.iter().chain(this_turn.map(|place| &place.path));
        let mut checkouts = self.at_home(session.clone()).checkouts;
        checkouts.extend(folders.filter_map(|folder| self.checkout_of(folder)));

        let in_checkout = |file: &PathBuf| {
            let checkout = checkouts.iter().filter(|checkout| file.starts_with(checkout)).max()?;
            Some((checkout.clone(), file.strip_prefix(checkout).ok()?.to_owned()))
        };
        let changed = found.evidence.files_modified.iter().filter_map(in_checkout).collect();
        Presence { session: found.session, checkouts, changed }
    }
}

fn may_be_working(session: &Session) -> bool {
    matches!(session.activity, Some(Activity::Busy | Activity::Waiting))
        || session.last_turn == Some(TurnEnd::InProgress)
}
