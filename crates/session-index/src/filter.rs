//! Which sessions to list.

use std::path::{Path, PathBuf};

use towpath_git_evidence::{
    GitError, Located, Place, Repositories, Trail, WorkRefPatterns, project_beside,
};
use towpath_session_model::{Harness, Provider, Session, Timestamp};

use crate::roster::Group;

/// Which sessions to list. The default is all that are not archived, hidden or expired.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Include archived, hidden and expired sessions.
    pub all: bool,
    /// Include hidden ones, even without `all`. Hiding only tidies a list, so a rule that needs sessions sets this.
    pub hidden: bool,
    /// Only this harness's.
    pub harness: Option<Harness>,
    /// Only those active at or after this time.
    pub since: Option<Timestamp>,
    /// Only those active at or before this time. With `since`, one that paused for all that time is left out.
    pub until: Option<Timestamp>,
    /// Only those with a star.
    pub starred: bool,
    /// Only those that are running.
    pub running: bool,
    /// Only those that launched or worked in this repository, in any of its worktrees.
    pub repository: Option<RepositoryFilter>,
    /// Only those that belong to the repository that this absolute folder is in: they were launched in it, or
    /// outside git and worked in no other. If the folder is outside git, only those launched in that very folder.
    pub project: Option<PathBuf>,
    /// Only those that ever worked on a branch of this name.
    pub branch: Option<String>,
    /// Only those with this work reference, in any letter case.
    pub work_ref: Option<String>,
    /// At most this many, the most recently active first.
    pub limit: Option<usize>,
    /// Leave out this many before those.
    pub offset: usize,
}

/// A way of naming a repository.
#[derive(Clone, Debug)]
pub enum RepositoryFilter {
    /// The one that this absolute folder is in. Outside git, it means this folder and all below it.
    Containing(PathBuf),
    /// Any whose folder has this name, or in which a session has a pull request, if it is `owner/name`.
    Named(String),
}

/// The repository to filter by cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot tell which repository {} is in: {source}", folder.display())]
pub struct FilterError {
    /// The folder.
    pub folder: PathBuf,
    /// Why not.
    pub source: GitError,
}

impl Filter {
    /// This filter with the folder of its repository replaced by what identifies that repository.
    pub(crate) fn resolved(&self, repositories: &dyn Repositories) -> Result<Self, FilterError> {
        let mut filter = self.clone();
        let containing = match &mut filter.repository {
            Some(RepositoryFilter::Containing(folder)) => Some(folder),
            _ => None,
        };
        for folder in containing.into_iter().chain(&mut filter.project) {
            match repositories.locate(folder) {
                Located::In(checkout) => folder.clone_from(&checkout.repository),
                Located::Unreadable(folder, source) => return Err(FilterError { folder, source }),
                _ => {}
            }
        }
        Ok(filter)
    }

    pub(crate) fn unpaged(self) -> Self {
        Self { limit: None, offset: 0, ..self }
    }

    /// The `offset` of the next page, if that has any of the sessions that passed.
    pub fn next_offset(&self, passed: usize) -> Option<usize> {
        Some(self.offset.saturating_add(self.limit?)).filter(|&next| next < passed)
    }

    /// The conditions that need neither git nor saved history, leaving out `running` and what is put away.
    pub(crate) fn admits(&self, group: &Group, provider: &dyn Provider) -> bool {
        self.harness.as_ref().is_none_or(|harness| *harness == provider.harness())
            && !group.pauses.iter().any(|pause| {
                self.since > Some(pause.start) && self.until.is_some_and(|until| until < pause.end)
            })
            && (group.label.starred || !self.starred)
            && if group.is_expired() {
                self.all
            } else {
                self.admits_times(group.created_at, group.last_activity_at)
            }
    }

    fn admits_times(&self, start: Option<Timestamp>, end: Option<Timestamp>) -> bool {
        end >= self.since
            && self.until.is_none_or(|until| start.or(end).is_some_and(|start| start <= until))
    }

    /// Whether a session is left out only because `all` is not set.
    pub(crate) fn puts_away(&self, group: &Group) -> bool {
        !self.all && (group.is_archived || (group.label.hidden && !self.hidden))
    }

    pub(crate) fn needs_trail(&self) -> bool {
        self.repository.is_some() || self.branch.is_some() || self.work_ref.is_some()
    }

    pub(crate) fn admits_trail(
        &self,
        session: &Session,
        trail: &Trail<'_>,
        patterns: &WorkRefPatterns,
        repositories: &dyn Repositories,
    ) -> bool {
        let has_reference = |wanted: &String| {
            trail
                .work_refs(patterns, session.title.as_deref())
                .iter()
                .any(|reference| reference.eq_ignore_ascii_case(wanted))
        };
        self.admits_times(session.created_at, session.last_activity_at)
            && self
                .repository
                .as_ref()
                .is_none_or(|repository| repository.admits(session, trail, repositories))
            && self.branch.as_deref().is_none_or(|branch| was_on_branch(trail, branch))
            && self.work_ref.as_ref().is_none_or(has_reference)
    }
}

pub(crate) fn was_on_branch(trail: &Trail<'_>, name: &str) -> bool {
    trail.context().branch() == Some(name)
        || trail.branches().iter().any(|branch| branch.name == name)
}

impl RepositoryFilter {
    fn admits(
        &self,
        session: &Session,
        trail: &Trail<'_>,
        repositories: &dyn Repositories,
    ) -> bool {
        let places = trail.workspaces().map(|(root, repository)| Place { root, repository });
        let homes = session.launch_cwd.iter().chain(&session.resume_cwd);
        let homes = homes.map(|root| Place { root, repository: None });
        let has = |place| self.has(place, repositories);
        if let Some(part) = self.link_part() {
            return trail
                .pull_requests()
                .iter()
                .any(|link| link.url.to_ascii_lowercase().contains(&part));
        }
        match self {
            Self::Containing(wanted) if !matches!(repositories.locate(wanted), Located::In(_)) => {
                places.chain(homes).any(has)
            }
            _ => places.into_iter().any(has),
        }
    }

    /// For `owner/name`, what the URLs of its pull requests have, in lower case.
    pub(crate) fn link_part(&self) -> Option<String> {
        match self {
            Self::Named(name) if name.contains('/') => {
                Some(format!("/{}/pull/", name.to_ascii_lowercase()))
            }
            _ => None,
        }
    }

    /// Whether a place is in it.
    pub(crate) fn has(
        &self,
        Place { root, repository }: Place<'_>,
        repositories: &dyn Repositories,
    ) -> bool {
        match (self, repository) {
            (Self::Containing(wanted), Some(repository)) => {
                repository == wanted
                    || (root.starts_with(wanted)
                        && !matches!(repositories.locate(wanted), Located::In(_)))
            }
            (Self::Containing(wanted), None) => root.starts_with(wanted),
            (Self::Named(name), Some(repository)) => is_named(repository, name),
            (Self::Named(name), None) => was_in_repository_named(root, name, repositories),
        }
    }
}

/// A worktree that is gone and was never saved is known only by where it lay.
fn was_in_repository_named(root: &Path, name: &str, repositories: &dyn Repositories) -> bool {
    if let Located::Missing { around: Some(checkout), .. } = repositories.locate(root)
        && is_named(&checkout.repository, name)
    {
        return true;
    }
    let holder = root.parent().and_then(|parent| {
        let is_hidden = |folder: &&Path| {
            folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        // Not `is_among_worktrees`: the folder above `api-worktrees` is no repository.
        let is_inside = parent.ends_with("worktrees") || parent.ends_with(".worktrees");
        parent.ancestors().skip(1).find(|folder| !is_hidden(folder)).filter(|_| is_inside)
    });
    let project = project_beside(root);
    [Some(root), holder, project.as_deref()]
        .into_iter()
        .flatten()
        .any(|folder| is_named(folder, name))
}

/// A bare repository is `NAME.git`, or `NAME/.bare` with its worktrees beside it.
fn is_named(repository: &Path, name: &str) -> bool {
    [name.to_owned(), format!("{name}.git"), format!("{name}/.bare")]
        .iter()
        .any(|ending| repository.ends_with(ending))
}
