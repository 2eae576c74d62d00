//! Which sessions go with a branch, and which of them wrote it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::{CommitRange, Located};
use towpath_session_model::{
    Activity, Harness, Relation, Session, SessionId, SessionKey, SessionState, Timestamp,
};

use crate::describe::Description;
use crate::presence::Presence;
use crate::{Filter, FilterError, RepositoryFilter, Snapshot};

/// A session that goes with a branch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BranchSession {
    /// The program that wrote it.
    pub harness: Harness,
    /// That program's id for it.
    pub id: SessionId,
    /// The shortest start of the id that no other session has now.
    pub short_id: String,
    /// Its title.
    pub title: Option<String>,
    /// Whether it is running.
    pub state: SessionState,
    /// What it is doing, if it is running.
    pub activity: Option<Activity>,
    /// The branch.
    pub branch: String,
}

impl BranchSession {
    /// A session, as one of this branch.
    pub fn new(session: &Session, branch: &str) -> Self {
        let Session { harness, id, short_id, title, state, activity, .. } = session.clone();
        Self { harness, id, short_id, title, state, activity, branch: branch.to_owned() }
    }

    /// The session.
    pub fn key(&self) -> SessionKey {
        SessionKey { harness: self.harness.clone(), id: self.id.clone() }
    }
}

/// The sessions that last worked in one repository, and those that are running.
#[derive(Debug)]
pub struct RepositorySessions {
    sessions: Vec<Session>,
    presences: Vec<Presence>,
}

impl RepositorySessions {
    /// Those that are running in the worktree, and then those that last worked on the branch.
    pub fn on_branch(&self, branch: &str, worktree: Option<&PathBuf>) -> Vec<BranchSession> {
        let is_here = |presence: &&Presence| {
            worktree.is_some_and(|worktree| presence.checkouts.contains(worktree))
        };
        let mut found: Vec<&Session> =
            self.presences.iter().filter(is_here).map(|presence| &presence.session).collect();
        for session in &self.sessions {
            if session.branch.as_deref() == Some(branch)
                && found.iter().all(|known| known.id != session.id)
            {
                found.push(session);
            }
        }
        found.into_iter().map(|session| BranchSession::new(session, branch)).collect()
    }

    /// Those that are running on a branch, and have changed one of these files there.
    pub fn changing(&self, branch: &str, files: &[&Path]) -> Vec<BranchSession> {
        self.presences
            .iter()
            .filter(|presence| presence.session.branch.as_deref() == Some(branch))
            .filter(|presence| {
                presence.changed.iter().any(|(_, path)| files.contains(&path.as_path()))
            })
            .map(|presence| BranchSession::new(&presence.session, branch))
            .collect()
    }
}

impl Snapshot<'_> {
    /// The sessions of the repository that a folder is in.
    pub fn sessions_of(&self, folder: &Path) -> Result<RepositorySessions, FilterError> {
        let repository_of = |folder: &Path| match self.repositories.locate(folder) {
            Located::In(checkout) => Some(checkout.repository.clone()),
            _ => None,
        };
        let here = repository_of(folder);
        let filter = Filter {
            repository: Some(RepositoryFilter::Containing(folder.to_owned())),
            hidden: true,
            ..Filter::default()
        };
        let mut sessions = self.list(&filter)?.sessions;
        // One that went on to another repository last worked on a branch of that one.
        sessions.retain(|session| {
            let mut repositories =
                session.context.workspaces.iter().filter_map(|workspace| repository_of(workspace));
            repositories.all(|repository| Some(repository) == here)
        });
        let mut presences = self.presences();
        for presence in &mut presences {
            presence.changed.retain(|(checkout, _)| repository_of(checkout) == here);
        }
        Ok(RepositorySessions { sessions, presences })
    }

    /// The session that works on a branch of the repository in this folder, if one is known to.
    pub fn session_on(
        &self,
        repository: &Path,
        branch: &str,
        worktree: Option<&PathBuf>,
    ) -> Option<SessionKey> {
        choose_author(self.candidates(repository, branch, worktree))
    }

    /// The same, unless none has written there. It is then the one whose lines a person put on the branch.
    pub fn author_of(
        &self,
        repository: &Path,
        branch: &str,
        base: &str,
        worktree: Option<&PathBuf>,
    ) -> Option<SessionKey> {
        let candidates = self.candidates(repository, branch, worktree);
        let by_content = || {
            let Located::In(checkout) = self.repositories.locate(repository) else { return None };
            let range = CommitRange::Branch { tip: &format!("refs/heads/{branch}"), base };
            let (writer, _) = self.writers(&[(checkout.repository.clone(), range)]).pop()??;
            (writer.state != SessionState::Expired).then(|| writer.key())
        };
        if candidates.iter().any(|candidate| candidate.has_written) {
            return choose_author(candidates);
        }
        by_content().or_else(|| choose_author(candidates))
    }

    fn candidates(
        &self,
        repository: &Path,
        branch: &str,
        worktree: Option<&PathBuf>,
    ) -> Vec<Candidate> {
        let Ok(sessions) = self.sessions_of(worktree.map_or(repository, PathBuf::as_path)) else {
            return Vec::new();
        };
        let candidate =
            |session: &BranchSession| Candidate::of(&self.describe(session.key()).ok()?, worktree);
        sessions.on_branch(branch, worktree).iter().filter_map(candidate).collect()
    }

    /// The one of these sessions that a worktree is of.
    pub(crate) fn author_among(&self, sessions: &[usize], worktree: &Path) -> Option<usize> {
        let key = |&index: &usize| SessionKey {
            harness: self.provider(index).harness(),
            id: self.groups[index].id.clone(),
        };
        let candidate =
            |index| Candidate::of(&self.describe(key(index)).ok()?, Some(&worktree.to_owned()));
        let author = choose_author(sessions.iter().filter_map(candidate).collect())?;
        sessions.iter().copied().find(|index| key(index) == author)
    }
}

/// A session that may have written a branch. The fields are in the order of their weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    has_written: bool,
    is_running: bool,
    last_activity_at: Option<Timestamp>,
    session: SessionKey,
}

impl Candidate {
    /// None for one that has only looked in from another folder.
    fn of(
        Description { session, evidence, .. }: &Description,
        worktree: Option<&PathBuf>,
    ) -> Option<Self> {
        let is_there = |path: &PathBuf| worktree.is_none_or(|worktree| path.starts_with(worktree));
        let lives_there = session.resume_cwd.as_ref().is_some_and(is_there);
        let has_committed =
            evidence.commits.iter().any(|commit| commit.relation == Relation::Created);
        let has_written =
            evidence.files_modified.iter().any(is_there) || (lives_there && has_committed);
        (has_written || lives_there).then(|| Self {
            has_written,
            is_running: session.state == SessionState::Running,
            last_activity_at: session.last_activity_at,
            session: session.key(),
        })
    }
}

/// Two that are running with the same claim leave it unknown, since a note to the wrong one misleads it.
fn choose_author(mut candidates: Vec<Candidate>) -> Option<SessionKey> {
    candidates.sort();
    let best = candidates.pop()?;
    let has_rival =
        candidates.iter().any(|other| other.is_running && other.has_written == best.has_written);
    (!has_rival).then_some(best.session)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is `w` if it has written and `r` if it is running. Later ones were active later.
    fn author(claims: &[&str]) -> Option<usize> {
        let candidate = |(number, claim): (usize, &&str)| Candidate {
            has_written: claim.contains('w'),
            is_running: claim.contains('r'),
            last_activity_at: Some(Timestamp::from_unix_millis(number as i64)),
            session: format!("jot:{number}").parse().unwrap(),
        };
        choose_author(claims.iter().enumerate().map(candidate).collect())?.id.as_str().parse().ok()
    }

    #[test]
    fn writing_counts_most_then_running_then_being_the_latest() {
        assert_eq!(author(&["w", "r"]), Some(0));
        assert_eq!(author(&["wr", "w", "r"]), Some(0));
        assert_eq!(author(&["w", "w"]), Some(1));
    }

    #[test]
    fn two_running_with_the_same_claim_leave_the_author_unknown() {
        assert_eq!(author(&["wr", "wr", "w"]), None);
        assert_eq!(author(&["r", "r"]), None);
        assert_eq!(author(&["w", "r", "r"]), Some(0));
        assert_eq!(author(&[]), None);
    }
}
