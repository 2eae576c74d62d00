//! Which project a session belongs to.

use std::path::{Path, PathBuf};

use towpath_git_evidence::{
    Located, Place, Repositories, Trail, is_among_worktrees, project_beside,
};
use towpath_session_model::{Session, SessionQuery};

use crate::{Filter, FilterError, LookupError, Snapshot};

impl Snapshot<'_> {
    /// The repository of a place. A worktree that is gone and was never saved is known only by where it lay.
    /// Any other such folder may have been a repository of its own.
    pub(crate) fn project_of(&self, Place { root, repository }: Place<'_>) -> PathBuf {
        let around = || match self.repositories.locate(root) {
            Located::Missing { around: Some(checkout), .. } if is_among_worktrees(root) => {
                Some(checkout.repository.clone())
            }
            _ => None,
        };
        let known = repository.map(Path::to_owned);
        known.or_else(|| project_beside(root)).or_else(around).unwrap_or_else(|| root.to_owned())
    }

    /// Whether a session is [of a project](Filter::project), if its launch folder is enough to tell.
    pub(crate) fn was_launched_in(&self, session: usize, project: &Path) -> Option<bool> {
        let folder = self.groups[session].outline(&self.files).folder?;
        match self.repositories.locate(folder) {
            Located::In(checkout) => Some(checkout.repository == project),
            _ => (folder == project).then_some(true),
        }
    }

    pub(crate) fn is_of_project(
        &self,
        index: usize,
        session: &Session,
        trail: &Trail<'_>,
        project: &Path,
    ) -> bool {
        if let Some(answer) = self.was_launched_in(index, project) {
            return answer;
        }
        let Some(launch) = &session.launch_cwd else { return false };
        let Some(home) = trail.place_of(launch) else {
            let mut places =
                trail.workspaces().map(|(root, repository)| Place { root, repository }).peekable();
            return places.peek().is_some()
                && places.all(|place| self.project_of(place) == project);
        };
        let home_project = self.project_of(home);
        // A checkout that was moved or deleted is known by the commits that were made in it.
        let has_its_commits = || {
            let ids = Vec::from_iter(trail.commits_not_outside(&home_project));
            !ids.is_empty() && self.repositories.has_commits(project, &ids).contains(&true)
        };
        home_project == project || (!home_project.exists() && has_its_commits())
    }

    /// Whether each of these sessions passes a filter, whatever its limit.
    pub fn passing(
        &self,
        sessions: &[&Session],
        filter: &Filter,
    ) -> Result<Vec<bool>, FilterError> {
        let filter = filter.resolved(self.repositories)?.unpaged();
        let indexes =
            Vec::from_iter(sessions.iter().map(|session| self.find(&session.key().into()).ok()));
        let shown = self.select(indexes.iter().flatten().copied(), &filter).shown;
        Ok(indexes
            .iter()
            .map(|index| shown.iter().any(|(passed, _)| Some(*passed) == *index))
            .collect())
    }

    /// The one session that a query names, of those that pass a filter. No other is heard of, even in an error.
    pub fn session_within(
        &self,
        query: impl Into<SessionQuery>,
        filter: &Filter,
    ) -> Result<Result<Session, LookupError>, FilterError> {
        let query = query.into();
        let mut found = match self.session(&query) {
            Ok(session) => vec![session],
            Err(LookupError::Ambiguous { candidates, .. }) => candidates,
            Err(LookupError::NotFound { .. }) => Vec::new(),
        };
        let mut passes = self.passing(&Vec::from_iter(&found), filter)?.into_iter();
        found.retain(|_| passes.next() == Some(true));
        let query = query.to_string();
        Ok(match found.len() {
            0 => Err(LookupError::NotFound { query }),
            1 => Ok(found.remove(0)),
            _ => Err(LookupError::Ambiguous { query, candidates: found }),
        })
    }
}

/// Whether a path, which need not exist, is in the project of a folder.
pub fn is_in_project(repositories: &dyn Repositories, path: &Path, folder: &Path) -> bool {
    let real = |path: &Path| path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
    let Some((path, folder)) = real(path).zip(real(folder)) else { return false };
    let Located::In(checkout) = repositories.locate(&folder) else {
        return path.starts_with(folder);
    };
    path.starts_with(&checkout.root)
        || matches!(repositories.locate(&path), Located::In(other) if other.repository == checkout.repository)
}
