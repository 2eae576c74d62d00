//! Which sessions go with which branch and worktree. The merge engine knows nothing of sessions.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use towpath_agent_messages::About;
use towpath_git_evidence::{Located, Repositories};
use towpath_merge_engine::{
    Agent, BranchName, Progress, RepoPath, Repository, Status, Surroundings,
};
use towpath_session_index::{RepositoryFilter, Snapshot};
use towpath_session_model::{Activity, Relation, Session, SessionState, TurnEnd, Warning};

use super::Towpath;
use super::starting::program_of;
use crate::documents::{BranchSession, BranchStatus};
use crate::{Error, Filter};

/// One survey asks about every worktree, and need not look at the sessions again for each.
const FRESHNESS: Duration = Duration::from_millis(200);
const MAX_ANCESTORS: usize = 32;
/// After a failed look every session is unseen. All but the newest are placed by their own folder alone.
const UNSEEN_TRACED: usize = 50;

/// A session that is or may be running, and the checkouts that it is in or has worked in during this turn.
struct Presence {
    session: Session,
    checkouts: Vec<PathBuf>,
    /// The files that it has changed, each as its checkout and its path in that.
    changed: Vec<(PathBuf, PathBuf)>,
    is_mid_turn: bool,
}

impl Presence {
    fn agent(&self) -> Agent {
        let name = format!("session {}", self.session.short_id);
        if self.session.state == SessionState::Unknown && self.is_mid_turn {
            Agent::unseen(name)
        } else {
            Agent::new(name, self.is_mid_turn)
        }
    }
}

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
    presences: Vec<Presence>,
    /// The clients in terminals, by checkout. One that has had no prompt is no session yet.
    clients: Vec<(PathBuf, Agent)>,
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
        let Sighting { presences, clients, .. } = seen.get_or_insert_with(|| {
            let presences = self.towpath.look(|snapshot, _| {
                let mut presences = self.towpath.presences(snapshot);
                presences.extend(self.towpath.unseen_presences(snapshot));
                presences
            });
            Sighting { presences, clients: self.towpath.clients(), at: Instant::now() }
        });
        let here = presences
            .iter()
            .filter(|own| own.checkouts.iter().any(|checkout| checkout == worktree));
        let mut agents: Vec<Agent> = here.map(Presence::agent).collect();
        if agents.is_empty() {
            let client = clients.iter().find(|(checkout, _)| checkout == worktree);
            agents.extend(client.map(|(_, agent)| agent.clone()));
        }
        [agents, self.caller.agents_in(worktree)].concat()
    }

    fn report(&self, progress: Progress<'_>) {
        self.caller.report(progress);
        self.listener.iter().for_each(|listener| listener(progress));
    }

    fn session_on(&self, branch: &BranchName) -> Option<String> {
        let sessions = self.towpath.sessions_of(self.repository.folder()).ok()?;
        sessions.of(branch.as_str(), None).first().map(|session| session.id.to_string())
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

    fn checkout_of(&self, folder: &Path) -> Option<PathBuf> {
        match self.repositories().locate(folder) {
            Located::In(checkout) => Some(checkout.root.clone()),
            _ => None,
        }
    }

    fn clients(&self) -> Vec<(PathBuf, Agent)> {
        let mut clients = Vec::new();
        for program in self.catalog.providers().filter_map(program_of) {
            let running = self.processes.running(&program).unwrap_or_default();
            for process in running.iter().filter(|process| process.has_terminal()) {
                let agent = Agent::new(format!("{program} (pid {})", process.pid), false);
                let checkout = process.cwd.as_ref().and_then(|cwd| self.checkout_of(cwd));
                clients.extend(checkout.zip(Some(agent)));
            }
        }
        clients
    }

    fn presences(&self, snapshot: &Snapshot<'_>) -> Vec<Presence> {
        let presence = |running: Session| self.presence(running, Some(snapshot));
        snapshot.running().into_iter().map(presence).collect()
    }

    fn unseen_presences(&self, snapshot: &Snapshot<'_>) -> Vec<Presence> {
        let unseen = if self.assumes_stopped { Vec::new() } else { snapshot.unseen() };
        let presence = |(session, rank)| {
            self.presence(session, Some(snapshot).filter(|_| rank < UNSEEN_TRACED))
        };
        unseen.into_iter().zip(0..).map(presence).collect()
    }

    /// With a snapshot, it is also wherever its work shows it to be.
    fn presence(&self, session: Session, snapshot: Option<&Snapshot<'_>>) -> Presence {
        let found = snapshot.and_then(|snapshot| snapshot.describe(&session.full_id()).ok());
        let locations = found.iter().flat_map(|found| &found.evidence.locations);
        let this_turn = locations
            .filter(|place| place.last_at >= session.last_human_at)
            .map(|place| &place.path);
        let last_worked = found.iter().flat_map(|found| &found.session.context.workspaces);
        let homes =
            session.clients.iter().flat_map(|client| &client.cwd).chain(&session.resume_cwd);
        let folders = homes.chain(last_worked).chain(this_turn);
        let checkouts: Vec<PathBuf> =
            folders.filter_map(|folder| self.checkout_of(folder)).collect();
        let may_be_working = matches!(session.activity, Some(Activity::Busy | Activity::Waiting))
            || session.last_turn == Some(TurnEnd::InProgress)
            || session.state == SessionState::Unknown;
        let in_checkout = |file: &PathBuf| {
            let checkout = checkouts.iter().filter(|own| file.starts_with(own)).max()?;
            Some((checkout.clone(), file.strip_prefix(checkout).ok()?.to_owned()))
        };
        let changed = found
            .iter()
            .flat_map(|found| &found.evidence.files_modified)
            .filter_map(in_checkout)
            .collect();
        let is_mid_turn = may_be_working && !self.is_called_by(&session);
        Presence {
            checkouts,
            changed,
            is_mid_turn,
            session: found.map_or(session, |found| found.session),
        }
    }

    /// An agent that runs Towpath itself is only waiting for it, and its turn would never end.
    fn is_called_by(&self, session: &Session) -> bool {
        let ancestors =
            std::iter::successors(Some(std::process::id()), |&pid| self.processes.parent(pid));
        let is_client =
            |pid: u32| session.clients.iter().any(|client| client.pid == pid && !client.can_rejoin);
        let is_named_by =
            |name| self.environment.variable(name).is_some_and(|id| id == session.id.as_str());
        is_named_by("CODEX_THREAD_ID")
            // A sandbox hides the client, and what it says of itself is all there is to go by.
            || (session.state == SessionState::Unknown && is_named_by("CLAUDE_CODE_SESSION_ID"))
            || (self.environment.variable("CLAUDECODE").is_some()
                && ancestors.take(MAX_ANCESTORS).any(is_client))
    }

    /// The full id of the session that wrote a branch: one that changed files or committed there, else
    /// one that lives in its worktree. One that is running comes first, and two such leave it unknown.
    pub(super) fn author_of(&self, about: &About) -> Option<String> {
        let worktree = about.worktree.as_ref();
        let candidates = self
            .sessions_of(worktree.unwrap_or(&about.repository))
            .ok()?
            .of(&about.branch, worktree);
        let mut ranked = self.look(|snapshot, _| {
            let rank = |candidate: &BranchSession| {
                let found =
                    snapshot.describe(&format!("{}:{}", candidate.harness, candidate.id)).ok()?;
                let is_there =
                    |path: &PathBuf| worktree.is_none_or(|worktree| path.starts_with(worktree));
                let (evidence, session) = (&found.evidence, &found.session);
                let is_resident = session.resume_cwd.as_ref().is_some_and(is_there);
                let has_written = evidence.files_modified.iter().any(is_there)
                    || (is_resident
                        && evidence
                            .commits
                            .iter()
                            .any(|commit| commit.relation == Relation::Created));
                let standing = (has_written, session.state == SessionState::Running);
                (has_written || is_resident)
                    .then(|| (standing, session.last_activity_at, session.full_id()))
            };
            Vec::from_iter(candidates.iter().filter_map(rank))
        });
        ranked.sort();
        let (standing @ (_, is_running), _, id) = ranked.pop()?;
        (!is_running || ranked.last().is_none_or(|(next, ..)| *next != standing)).then_some(id)
    }

    /// The sessions of the repository that a folder is in.
    pub(super) fn sessions_of(&self, folder: &Path) -> Result<RepositorySessions, Error> {
        let mut filter = Filter::default();
        filter.repository = Some(RepositoryFilter::Containing(folder.to_owned()));
        let (listing, mut presences, warnings) = self.look(|snapshot, view| {
            (snapshot.list(&filter), self.presences(snapshot), self.warnings(view, Vec::new()))
        });
        let repository = |folder: &Path| self.repository_of(folder);
        let (mut sessions, here) = (listing?.sessions, repository(folder));
        // One that went on to another repository last worked on a branch of that one.
        sessions.retain(|session| {
            session
                .context
                .workspaces
                .iter()
                .all(|own| repository(own).is_none_or(|own| Some(own) == here))
        });
        presences
            .iter_mut()
            .for_each(|own| own.changed.retain(|(checkout, _)| repository(checkout) == here));
        Ok(RepositorySessions { sessions, presences, warnings })
    }
}

pub(super) struct RepositorySessions {
    sessions: Vec<Session>,
    presences: Vec<Presence>,
    pub(super) warnings: Vec<Warning>,
}

impl RepositorySessions {
    /// Those that are running in the worktree, and then those that last worked on the branch.
    pub(super) fn of(&self, branch: &str, worktree: Option<&PathBuf>) -> Vec<BranchSession> {
        let is_here =
            |own: &&Presence| worktree.is_some_and(|worktree| own.checkouts.contains(worktree));
        let mut found: Vec<&Session> =
            self.presences.iter().filter(is_here).map(|own| &own.session).collect();
        for session in
            self.sessions.iter().filter(|session| session.branch.as_deref() == Some(branch))
        {
            if found.iter().all(|known| known.id != session.id) {
                found.push(session);
            }
        }
        found.into_iter().map(|session| brief(session, branch)).collect()
    }

    pub(super) fn complete(&self, status: Status) -> BranchStatus {
        let sessions = self.of(status.branch.as_str(), status.worktree.as_ref());
        let mut others: Vec<_> = status
            .overlaps
            .iter()
            .flat_map(|overlap| self.of(overlap.branch.as_str(), None))
            .collect();
        // One that works in the base's checkout has no branch of its own to overlap with.
        for Presence { session, changed, .. } in &self.presences {
            let is_in_same_files = changed
                .iter()
                .any(|(_, path)| status.files.iter().any(|own| own.as_path() == path));
            let is_on_base = session.branch.as_deref() == Some(status.base.as_str());
            if is_on_base && is_in_same_files && sessions.iter().all(|own| own.id != session.id) {
                others.push(brief(session, status.base.as_str()));
            }
        }
        BranchStatus { status, sessions, overlapping_sessions: others }
    }
}

fn brief(session: &Session, branch: &str) -> BranchSession {
    let Session { harness, id, short_id, title, state, activity, .. } = session.clone();
    BranchSession { harness, id, short_id, title, state, activity, branch: branch.to_owned() }
}
