//! From what the user named to a branch of a repository.

use std::path::{Path, PathBuf};

use towpath_merge_engine::{
    self as engine, BranchName, GateOptions, GitProgram, ObjectId, Repository, Request, Strategy,
    Unattended,
};
use towpath_session_index::LookupError;
use towpath_session_model::SessionKey;

use super::Towpath;
use crate::Error;
use crate::documents::{Location, SCHEMA_VERSION};

/// Which branch to work on. The default is the one of the environment's folder, with its leftovers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// A local branch, with or without its prefix, else the path of a worktree, else a session's id.
    pub name: Option<String>,
    /// The base, instead of the one recorded for the branch or the repository's default branch.
    pub base: Option<String>,
    /// Leave the uncommitted work in its worktree out, and where it is.
    pub only_commits: bool,
    /// The `tree` of a preview that the user has agreed to. A merge or a sync takes no other.
    pub agreed_tree: Option<ObjectId>,
    /// The message for its commits, and what is let through the gate.
    pub gate: GateOptions,
    /// Land it in spite of a failed verify, of checks that are not committed, or of commits on its upstream.
    pub is_forced: bool,
    /// How it lands or is synced. The default is the repository's setting, else the user's.
    pub strategy: Option<Strategy>,
}

impl Target {
    /// The branch, worktree or session of this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }
}

pub(super) struct Found {
    pub(super) repository: Repository,
    pub(super) request: Request,
    /// The session whose id named the branch, if one did.
    pub(super) session: Option<String>,
}

impl Towpath {
    pub(super) fn repository(&self, folder: &Path) -> Result<Repository, engine::MergeError> {
        let repository = Repository::open(GitProgram::new(self.programs.clone()), folder)?;
        let changing = self.environment.variable(engine::CHANGE_VARIABLE).map(Path::new);
        let hooks = self.folders.config.join("hooks");
        // A harness finds these by searching upwards only from a worktree that is inside the project.
        let project_files = self.catalog.providers().flat_map(|provider| provider.project_files());
        Ok(repository
            .with_local_files(project_files.map(|&name| name.to_owned()).collect())
            .with_user_hooks(hooks)
            .with_lifecycle_hooks(self.programs.clone())
            .with_spare_folder(self.folders.state.join("projects"))
            .at_time(self.now())
            .called_during(changing))
    }

    pub(super) fn find_target(&self, target: &Target) -> Result<Found, Error> {
        let cwd = self.environment.cwd();
        let mut session = None;
        let here = self.repository(cwd);
        let named = match (&target.name, &here) {
            (Some(name), Ok(here)) => here.branch_named(name)?,
            _ => None,
        };
        let (branch, repository) = match (target.name.as_deref(), named, here) {
            (_, Some(branch), Ok(here)) => (branch, here),
            (None, _, Ok(here)) => (here.current_branch()?, here),
            (None, _, Err(error)) | (_, _, Err(error @ engine::MergeError::Run(_))) => {
                return Err(error.into());
            }
            (Some(name), ..) if is_checkout_path(cwd, name) => {
                let there = self.repository(&cwd.join(name))?;
                (there.current_branch()?, there)
            }
            (Some(name), _, here) => {
                let (branch, folder) = self.branch_of_session(name, here.is_ok())?;
                session = Some(name.to_owned());
                (branch, self.repository(&folder)?)
            }
        };
        let mut request = Request::new(branch);
        request.base = target.base.clone().map(Into::into);
        request.with_leftovers = !target.only_commits;
        request.agreed_tree = target.agreed_tree.clone();
        request.gate = target.gate.clone();
        request.is_forced = target.is_forced;
        Ok(Found { repository, request, session })
    }

    /// The folder of a branch's worktree or of a session. With no name, it is the main checkout.
    pub fn path(&self, name: Option<&str>) -> Result<Location, Error> {
        let located = |path, branch| Location { schema_version: SCHEMA_VERSION, path, branch };
        let Some(name) = name else {
            let repository = self.repository(self.environment.cwd())?;
            let main = self.repository_of(repository.folder());
            return Ok(located(main.unwrap_or(repository.git_folder().to_owned()), None));
        };
        let is_session = match self.find_target(&Target::named(name)) {
            Ok(Found { repository, request, session }) => {
                match repository.worktree_of(&request.branch)? {
                    Some(worktree) => return Ok(located(worktree, Some(request.branch))),
                    None => session.is_some(),
                }
            }
            Err(
                Error::SessionHasNoBranch { .. }
                | Error::Merge(engine::MergeError::NoRepository { .. }),
            ) => true,
            Err(error) => return Err(error),
        };
        let folder = if is_session { self.find_session(name)?.resume_cwd } else { None };
        let folder = folder.filter(|folder| folder.is_dir());
        Ok(located(folder.ok_or_else(|| Error::NoFolder { name: name.to_owned() })?, None))
    }

    /// The session that [`start`](Self::start) gave this name in the environment's repository. Whatever
    /// could be the start of an id is left to be one.
    pub(super) fn session_started_as(&self, name: &str) -> Option<SessionKey> {
        let is_in_id = |character: char| character.is_ascii_hexdigit() || character == '-';
        if name.contains(':') || name.chars().all(is_in_id) {
            return None;
        }
        let repository = self.repository(self.environment.cwd()).ok()?;
        let branch = repository.session_named(name).ok()??;
        let status = repository.status(&Request::new(branch), &Unattended).ok()?;
        self.look(|snapshot, _| {
            snapshot.session_on(
                repository.git_folder(),
                status.branch.as_str(),
                status.worktree.as_ref(),
            )
        })
    }

    /// The branch that a session last worked on, and a folder in its repository.
    fn branch_of_session(
        &self,
        id: &str,
        is_in_repository: bool,
    ) -> Result<(BranchName, PathBuf), Error> {
        let found =
            self.look(|snapshot, _| snapshot.describe(id)).map_err(|error| match error {
                LookupError::NotFound { query } => Error::NoTarget { name: query },
                error => error.into(),
            })?;
        let session = &found.session;
        let workspaces = &found.session.context.workspaces;
        // A worktree that is gone may have left its branch behind.
        let repositories = found.evidence.repositories.iter().filter(|repository| {
            repository.checkouts.iter().any(|checkout| workspaces.contains(checkout))
        });
        let folder = workspaces
            .iter()
            .chain(repositories.map(|repository| &repository.path))
            .find(|folder| folder.is_dir());
        // In one repository, a mistyped branch must not land or delete a namesake in another.
        let start = id.rsplit(':').next().unwrap_or(id).to_ascii_lowercase();
        let is_by_name = !session.id.as_str().to_ascii_lowercase().starts_with(&start);
        let is_elsewhere = || {
            folder.and_then(|folder| self.repository_of(folder))
                != self.repository_of(self.environment.cwd())
        };
        if is_by_name && is_in_repository && is_elsewhere() {
            return Err(Error::NoTarget { name: id.to_owned() });
        }
        match (&session.branch, folder) {
            (Some(branch), Some(folder)) if workspaces.len() == 1 => {
                Ok((branch.into(), folder.clone()))
            }
            _ => Err(Error::SessionHasNoBranch { short_id: session.short_id.clone() }),
        }
    }
}

/// A bare word that happens to be a folder of the project, such as `docs`, is a mistyped branch
/// rather than a wish to land the current one.
fn is_checkout_path(cwd: &Path, name: &str) -> bool {
    let folder = cwd.join(name);
    !name.is_empty()
        && folder.is_dir()
        && (name.starts_with(['.', '/']) || folder.join(".git").exists())
}
