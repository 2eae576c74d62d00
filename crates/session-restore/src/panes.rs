//! Which session is in which pane.

use std::collections::HashMap;

use towpath_platform::tmux::{Pane, SessionName};
use towpath_session_model::{Client, ProcessTable, Session};

use crate::open_set::Place;

/// A shell, a wrapper or two and a launcher may stand between a pane and its client.
const MAX_ANCESTORS: usize = 16;

pub(crate) struct Panes {
    pub(crate) all: Vec<Pane>,
    running: Vec<Session>,
    /// The index of the pane that each terminal program is in.
    homes: HashMap<u32, usize>,
}

impl Panes {
    pub(crate) fn new(all: Vec<Pane>, running: Vec<Session>, processes: &dyn ProcessTable) -> Self {
        let home = |pid: u32| {
            let lineage = std::iter::successors(Some(pid), |&pid| processes.parent(pid));
            let mut lineage = lineage.take(if all.is_empty() { 0 } else { MAX_ANCESTORS });
            Some((pid, lineage.find_map(|pid| all.iter().position(|pane| pane.pid == pid))?))
        };
        let homes = running.iter().flat_map(Session::terminals).filter_map(home).collect();
        let mut panes = Self { all, running, homes };

        // After `/clear` or `/resume`, a pane has another session than it was opened for.
        for session in &panes.running {
            let its_tag = session.full_id();
            let taken: Vec<String> = panes.certain(session).map(|pane| pane.id.clone()).collect();
            for pane in panes.all.iter_mut().filter(|pane| taken.contains(&pane.id)) {
                pane.tag.take_if(|tag| *tag != its_tag);
            }
        }
        panes.release_daemon_panes();
        panes
    }

    /// A daemon's terminal has gone on to another thread if the one that it was opened for is no
    /// longer loaded, and one that is has no other terminal.
    fn release_daemon_panes(&mut self) {
        let is_unloaded = |&home: &usize| {
            self.running.iter().all(|session| Some(session.full_id()) != self.all[home].tag)
        };
        let shown_nowhere =
            self.running.iter().filter(|session| self.terminals(session).is_empty());
        let terminals = shown_nowhere.flat_map(Session::terminals);
        let released: Vec<usize> =
            terminals.filter_map(|pid| self.homes.get(&pid).copied()).filter(is_unloaded).collect();
        released.into_iter().for_each(|home| self.all[home].tag = None);
    }

    fn home(&self, terminal: u32) -> Option<&Pane> {
        self.homes.get(&terminal).map(|&index| &self.all[index])
    }

    /// The panes of the clients that are themselves the terminal program.
    fn certain(&self, session: &Session) -> impl Iterator<Item = &Pane> {
        let claimed = |client: &Client| {
            let target = client.tmux.as_deref()?;
            let name = SessionName::of_target(target)?;
            let id = target.rsplit_once('.')?.1;
            self.all.iter().find(|pane| pane.id == id && pane.session == name)
        };
        let clients = session.clients.iter().filter(|client| !client.can_rejoin);
        clients.filter_map(move |client| {
            self.home(*client.terminals.first()?).or_else(|| claimed(client))
        })
    }

    /// The programs that may be showing a session, leaving out those opened for another one.
    pub(crate) fn terminals(&self, session: &Session) -> Vec<u32> {
        let its_tag = session.full_id();
        let is_anothers = |&pid: &u32| {
            self.home(pid).and_then(|pane| pane.tag.as_ref()).is_some_and(|tag| *tag != its_tag)
        };
        session.terminals().filter(|pid| !is_anothers(pid)).collect()
    }

    /// The pane that a session is in, if that is known.
    pub(crate) fn of(&self, session: &Session) -> Option<&Pane> {
        let its_tag = session.full_id();
        let tagged = || self.all.iter().find(|pane| pane.tag.as_ref() == Some(&its_tag));
        let only_one = || {
            let [terminal] = self.terminals(session)[..] else { return None };
            let takers =
                self.running.iter().filter(|other| self.terminals(other).contains(&terminal));
            self.home(terminal).filter(|_| takers.count() == 1)
        };
        self.certain(session).next().or_else(tagged).or_else(only_one)
    }

    /// The same, if a program that shows the session is seen to descend from that pane's, and no
    /// other session may be what it shows.
    pub(crate) fn running(&self, session: &Session) -> Option<&Pane> {
        let pane = self.of(session)?;
        let is_in_it = |session: &Session| {
            self.terminals(session).into_iter().any(|pid| self.home(pid) == Some(pane))
        };
        let is_rival = |other: &Session| other.key() != session.key() && is_in_it(other);
        (is_in_it(session) && !self.running.iter().any(is_rival)).then_some(pane)
    }

    /// None unless someone has the session before them, or it is starting in a pane opened for it.
    pub(crate) fn place(&self, session: &Session) -> Option<Place> {
        let terminals = self.terminals(session);
        // Whichever of several terminals has it, they may all be in one tmux session.
        let in_common = || {
            let first = self.home(*terminals.first()?)?;
            let is_with_it =
                |&pid: &u32| self.home(pid).is_some_and(|pane| pane.session == first.session);
            terminals.iter().all(is_with_it).then_some(first)
        };
        let pane = self.of(session).or_else(in_common);
        let claimed = || {
            session.clients.iter().find_map(|client| SessionName::of_target(client.tmux.as_ref()?))
        };
        (pane.is_some() || !terminals.is_empty()).then(|| Place {
            tmux_session: pane.map(|pane| pane.session.clone()).or_else(claimed),
            tmux_server: pane.map(|pane| pane.server_pid),
            terminals,
        })
    }
}
