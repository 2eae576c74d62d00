//! Previewing, syncing, verifying and merging a branch.

use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_catalog::LookupError;
use towpath_merge_engine::{
    self as engine, BranchName, GitProgram, ObjectId, RepoPath, Repository, Request, Surroundings,
    SyncOutcome, Synced, Unattended, VerifyOptions,
};

use super::Towpath;
use super::agents::WithSessions;
use crate::Error;
use crate::documents::{Branches, Merge, Preview, SCHEMA_VERSION, Sync, Undo, Verify};

/// Which branch to work on. The default is the one of the environment's folder, with its leftovers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// A local branch, else the path of a worktree, else a session's id.
    pub name: Option<String>,
    /// The base, instead of the one recorded for the branch or the repository's default branch.
    pub base: Option<String>,
    /// Leave the uncommitted work in its worktree out, and where it is.
    pub only_commits: bool,
    /// The `tree` of a preview that the user has agreed to. A merge lands no other.
    pub agreed_tree: Option<ObjectId>,
}

struct Found {
    repository: Repository,
    /// A folder in it.
    folder: PathBuf,
    request: Request,
}

impl Towpath {
    /// How a branch stands against its base. This changes nothing.
    pub fn preview(&self, target: &Target) -> Result<Preview, Error> {
        let Found { repository, folder, request } = self.find_target(target)?;
        let status = repository.preview(&request, &WithSessions::new(self, &Unattended))?;
        let sessions = self.sessions_of(&folder)?;
        Ok(Preview {
            schema_version: SCHEMA_VERSION,
            branch: sessions.complete(status),
            warnings: sessions.warnings,
        })
    }

    /// How every worktree branch of the environment's repository stands. This changes nothing.
    pub fn branches(&self, base: Option<&str>) -> Result<Branches, Error> {
        let (folder, base) = (self.environment.cwd(), base.map(BranchName::from));
        let statuses = self
            .repository(folder)?
            .survey(base.as_ref(), &WithSessions::new(self, &Unattended))?;
        let sessions = self.sessions_of(folder)?;
        let branches = statuses.into_iter().map(|status| sessions.complete(status)).collect();
        Ok(Branches { schema_version: SCHEMA_VERSION, branches, warnings: sessions.warnings })
    }

    /// Waits for the branch's sessions to end their turns, commits its leftovers, and merges its base
    /// into it. A conflict is no error: it is the outcome, with a note for the agent.
    pub fn sync(&self, target: &Target, surroundings: &dyn Surroundings) -> Result<Sync, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        Ok(self.sync_document(repository.sync(&request, &WithSessions::new(self, surroundings))?))
    }

    /// Gives up the merge that [`sync`](Self::sync) left open.
    pub fn abort_sync(
        &self,
        target: &Target,
        surroundings: &dyn Surroundings,
    ) -> Result<Sync, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        Ok(self.sync_document(
            repository.abort_sync(&request, &WithSessions::new(self, surroundings))?,
        ))
    }

    fn sync_document(&self, synced: Synced) -> Sync {
        let files: Vec<&Path> = synced.conflicts.iter().map(RepoPath::as_path).collect();
        let open_in = synced.worktree.as_ref().filter(|_| synced.outcome == SyncOutcome::Conflicts);
        let note = open_in
            .map(|worktree| towpath_handoff::conflict_note(synced.base.as_str(), worktree, &files));
        Sync {
            schema_version: SCHEMA_VERSION,
            synced,
            note,
            warnings: self.config_warnings.clone(),
        }
    }

    /// Runs the `session-integrate` hooks on a throwaway checkout of the merge, for at most `timeout`
    /// or else as long as the configuration says.
    pub fn verify(
        &self,
        target: &Target,
        timeout: Option<Duration>,
        surroundings: &dyn Surroundings,
    ) -> Result<Verify, Error> {
        let Found { repository, folder, request } = self.find_target(target)?;
        let mut options = VerifyOptions::new(self.programs.clone(), self.now());
        options.timeout = timeout.or(self.verify_config.timeout()).unwrap_or(options.timeout);
        options.session = self
            .sessions_of(&folder)?
            .of(request.branch.as_str(), None)
            .first()
            .map(|session| session.id.to_string());
        let verified = repository.verify(&request, &options, surroundings)?;
        Ok(Verify {
            schema_version: SCHEMA_VERSION,
            verified,
            warnings: self.config_warnings.clone(),
        })
    }

    /// Lands a branch, and if `delete`, then removes it and its worktree. Being blocked is no error:
    /// the document says by what.
    pub fn merge(
        &self,
        target: &Target,
        delete: bool,
        surroundings: &dyn Surroundings,
    ) -> Result<Merge, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        let surroundings = WithSessions::new(self, surroundings);
        let result = match delete {
            true => repository
                .merge_and_delete(&request, &surroundings)
                .map(|(merged, deleted)| (merged, Some(deleted))),
            false => repository.merge(&request, &surroundings).map(|merged| (merged, None)),
        };
        let (merged, deleted, blockers) = match result {
            Ok((merged, deleted)) => (Some(merged), deleted, Vec::new()),
            Err(engine::Error::Blocked { blockers }) => (None, None, blockers),
            Err(error) => return Err(error.into()),
        };
        Ok(Merge {
            schema_version: SCHEMA_VERSION,
            branch: request.branch,
            merged,
            blockers,
            not_deleted: deleted
                .as_ref()
                .and_then(|deleted| deleted.as_ref().err())
                .map(ToString::to_string),
            deleted: deleted.and_then(Result::ok),
            warnings: self.config_warnings.clone(),
        })
    }

    /// Takes back the last landing or deletion in the environment's repository.
    pub fn undo(&self, surroundings: &dyn Surroundings) -> Result<Undo, Error> {
        let undone = self.repository(self.environment.cwd())?.undo(surroundings)?;
        Ok(Undo { schema_version: SCHEMA_VERSION, undone, warnings: self.config_warnings.clone() })
    }

    fn repository(&self, folder: &Path) -> Result<Repository, engine::Error> {
        let repository = Repository::open(GitProgram::new(self.programs.clone()), folder)?;
        let changing = self.environment.variable(engine::CHANGE_VARIABLE).map(Path::new);
        Ok(repository.with_user_hooks(self.folders.config.join("hooks")).called_during(changing))
    }

    fn find_target(&self, target: &Target) -> Result<Found, Error> {
        let cwd = self.environment.cwd();
        let in_folder = |folder: PathBuf| {
            let repository = self.repository(&folder)?;
            Ok::<_, Error>((repository.current_branch()?, repository, folder))
        };
        let (branch, repository, folder) = match (target.name.as_deref(), self.repository(cwd)) {
            (None, Ok(here)) => (here.current_branch()?, here, cwd.to_owned()),
            (Some(name), Ok(here)) if here.has_branch(&name.into())? => {
                (name.into(), here, cwd.to_owned())
            }
            (None, Err(error)) | (_, Err(error @ engine::Error::Run(_))) => {
                return Err(error.into());
            }
            (Some(name), _) if is_checkout_path(cwd, name) => in_folder(cwd.join(name))?,
            (Some(name), _) => {
                let (branch, folder) = self.branch_of_session(name)?;
                (branch, self.repository(&folder)?, folder)
            }
        };
        let mut request = Request::new(branch);
        (request.base, request.with_leftovers) =
            (target.base.clone().map(Into::into), !target.only_commits);
        request.agreed_tree.clone_from(&target.agreed_tree);
        Ok(Found { folder: folder.canonicalize().unwrap_or(folder), repository, request })
    }

    /// The branch that a session last worked on, and a folder in its repository.
    fn branch_of_session(&self, id: &str) -> Result<(BranchName, PathBuf), Error> {
        let found =
            self.look(|snapshot, _| snapshot.describe(id)).map_err(|error| match error {
                LookupError::NotFound { query } => Error::NoTarget { name: query },
                error => error.into(),
            })?;
        let (session, workspaces) = (&found.session, &found.session.context.workspaces);
        // A worktree that is gone may have left its branch behind.
        let repositories = found
            .evidence
            .repositories
            .iter()
            .filter(|own| own.checkouts.iter().any(|own| workspaces.contains(own)));
        let folder = workspaces
            .iter()
            .chain(repositories.map(|own| &own.path))
            .find(|folder| folder.is_dir());
        let place = session
            .branch
            .clone()
            .map(BranchName::from)
            .zip(folder.cloned())
            .filter(|_| workspaces.len() == 1);
        place.ok_or_else(|| Error::SessionHasNoBranch { short_id: session.short_id.clone() })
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
