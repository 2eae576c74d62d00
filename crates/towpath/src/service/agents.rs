//! The running sessions, as the merge engine's agents. The engine knows nothing of sessions.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use towpath_merge_engine::{Agent, BranchName, Progress, RepoPath, Repository, Surroundings};
use towpath_session_index::{Presence, TerminalClient};
use towpath_session_model::Caller;

use super::Towpath;

/// One survey asks about every worktree, and need not look at the sessions again for each.
const FRESHNESS: Duration = Duration::from_millis(200);
const MAX_ANCESTORS: usize = 32;

/// The caller's surroundings, with the running sessions as agents.
pub(super) struct WithSessions<'a> {
    towpath: &'a Towpath,
    repository: &'a Repository,
    caller: &'a dyn Surroundings,
    listener: Option<&'a (dyn Fn(Progress<'_>) + Sync)>,
    seen: Mutex<Option<Sighting>>,
}

struct Sighting {
    at: Instant,
    /// Each with the checkouts that it is in.
    agents: Vec<(Agent, Vec<PathBuf>)>,
    clients: Vec<TerminalClient>,
}

impl<'a> WithSessions<'a> {
    pub(super) fn new(
        towpath: &'a Towpath,
        repository: &'a Repository,
        caller: &'a dyn Surroundings,
    ) -> Self {
        Self { towpath, repository, caller, listener: None, seen: Mutex::default() }
    }

    /// Has news go to a listener too, after the caller.
    pub(super) fn heard_by(self, listener: &'a (dyn Fn(Progress<'_>) + Sync)) -> Self {
        Self { listener: Some(listener), ..self }
    }
}

impl Surroundings for WithSessions<'_> {
    fn agents_in(&self, worktree: &Path) -> Vec<Agent> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.take_if(|seen| seen.at.elapsed() >= FRESHNESS);
        let seen = seen.get_or_insert_with(|| self.towpath.sight_agents());
        let here = seen
            .agents
            .iter()
            .filter(|(_, checkouts)| checkouts.iter().any(|checkout| checkout == worktree));
        let mut agents: Vec<Agent> = here.map(|(agent, _)| agent.clone()).collect();
        let has_no_session = agents.is_empty();
        for client in &seen.clients {
            let TerminalClient { program, pid, .. } = client;
            let name = match &client.checkout {
                None => format!("{program} (pid {pid}), whose sessions cannot be read,"),
                Some(checkout) if checkout == worktree && has_no_session => {
                    format!("{program} (pid {pid})")
                }
                Some(_) => continue,
            };
            if client.checkout.is_some() || !self.towpath.assumes_stopped {
                agents.push(self.towpath.agent_unless_stopped(name, client.may_be_working));
            }
        }
        [agents, self.caller.agents_in(worktree)].concat()
    }

    fn report(&self, progress: Progress<'_>) {
        self.caller.report(progress);
        self.listener.iter().for_each(|listener| listener(progress));
    }

    fn session_on(&self, branch: &BranchName) -> Option<String> {
        let sessions =
            self.towpath.look(|snapshot, _| snapshot.sessions_of(self.repository.folder())).ok()?;
        sessions.on_branch(branch.as_str(), None).first().map(|session| session.id.to_string())
    }

    fn agrees(&self, question: &str) -> bool {
        self.caller.agrees(question)
    }

    fn is_cancelled(&self) -> bool {
        self.caller.is_cancelled()
    }

    fn trusts_hooks(&self, changed: &[RepoPath]) -> bool {
        self.caller.trusts_hooks(changed)
    }
}

impl Towpath {
    /// The same, for a user who knows that the sessions whose state cannot be seen have stopped. Those
    /// otherwise guard their worktrees as busy ones do.
    #[must_use]
    pub fn assuming_stopped(&self) -> Self {
        Self { assumes_stopped: true, ..self.clone() }
    }

    fn agent_unless_stopped(&self, name: String, may_be_working: bool) -> Agent {
        if may_be_working && !self.assumes_stopped {
            Agent::unseen(name)
        } else {
            Agent::new(name, false)
        }
    }

    fn sight_agents(&self) -> Sighting {
        let processes = towpath_platform::processes();
        let ancestors =
            || std::iter::successors(Some(std::process::id()), |&pid| processes.parent(pid));
        let caller = Caller {
            variable: &|name| self.environment.variable(name).map(Into::into),
            descends_from: &|pid| ancestors().take(MAX_ANCESTORS).any(|ancestor| ancestor == pid),
        };
        self.look(|snapshot, _| {
            let mut presences = snapshot.presences();
            if !self.assumes_stopped {
                presences.extend(snapshot.unseen_presences());
            }
            let agent = |Presence { session, checkouts, .. }| {
                let name = format!("session {}", session.short_id);
                let is_mid_turn = snapshot.is_mid_turn(&session, caller);
                let agent = if snapshot.is_activity_unseen(&session) {
                    self.agent_unless_stopped(name, is_mid_turn)
                } else {
                    Agent::new(name, is_mid_turn)
                };
                (agent, checkouts)
            };
            Sighting {
                agents: presences.into_iter().map(agent).collect(),
                clients: snapshot.terminal_clients(&*processes),
                at: Instant::now(),
            }
        })
    }
}
