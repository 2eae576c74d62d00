//! Deleting sessions' branches and worktrees, and making a worktree again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use towpath_git_evidence::project_beside;
use towpath_merge_engine::{
    BranchName, Created, Loss, Removal, Repository, Request, Surroundings, Unattended,
};
use towpath_session_index::BranchSession;
use towpath_session_model::{Session, SessionKey, SessionQuery, SessionState};

use super::Towpath;
use super::agents::WithSessions;
use super::targets::{Found, Target};
use crate::Error;
use crate::documents::{Remove, SCHEMA_VERSION};

/// A session's worktree that is gone, although its branch is not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostWorktree {
    /// The branch.
    pub branch: BranchName,
    /// Where the worktree was.
    pub worktree: PathBuf,
    repository: PathBuf,
}

impl Towpath {
    /// What removing these branches and their worktrees would lose. This changes nothing.
    pub fn plan_removal(&self, targets: &[Target]) -> Result<Remove, Error> {
        let find = |target: &Target| {
            // A branch's full name never deletes another, even one that its worktree has gone on to.
            if let (Some(name), Ok(repository)) =
                (&target.name, self.repository(self.environment.cwd()))
                && repository.has_branch(&name.into())?
            {
                let mut request = Request::new(name);
                request.base = target.base.clone().map(Into::into);
                return Ok(Found { repository, request, session: None });
            }
            self.find_target(target)
        };
        self.removal_of(targets.iter().map(find).collect::<Result<_, _>>()?)
    }

    /// The same for every worktree branch whose work its base has, by a merge or by a squash. One that
    /// Towpath did not make may be long-lived, and [needs consent](Removal::needs_consent).
    pub fn plan_removal_of_landed(&self, base: Option<&str>) -> Result<Remove, Error> {
        let repository = self.repository(self.environment.cwd())?;
        let base = base.map(BranchName::from);
        let found = repository.landed(base.as_ref())?.into_iter().map(|branch| {
            let mut request = Request::new(branch);
            request.base.clone_from(&base);
            Found { repository: repository.clone(), request, session: None }
        });
        let mut plan = self.removal_of(found.collect())?;
        for removal in &mut plan.branches {
            removal.needs_consent = !repository.has_made(&removal.branch)?;
        }
        Ok(plan)
    }

    /// One that was started elsewhere may have other work, so it does not count.
    fn idle_agents_in(&self, worktree: &Path, branch: &BranchName) -> Vec<BranchSession> {
        self.look(|snapshot, open| {
            let is_idle_here = |session: &&Session| {
                session.resume_cwd.as_ref().is_some_and(|folder| folder.starts_with(worktree))
                    && open.can_close(session, snapshot.provider_of(session))
            };
            let running = snapshot.running();
            running
                .iter()
                .filter(is_idle_here)
                .map(|session| BranchSession::new(session, branch.as_str()))
                .collect()
        })
    }

    /// Ends one of a plan's [idle agents](Remove::idle_agents), unless it is no longer idle, and says whether it has
    /// ended. Its conversation stays. Plan the removal again afterwards.
    pub fn close_idle_agent(&self, session: &SessionKey) -> Result<bool, Error> {
        self.look(|snapshot, open| {
            let session = snapshot.session(session)?;
            if open.can_close(&session, snapshot.provider_of(&session)) {
                open.close(&session);
            }
            Ok::<_, Error>(())
        })?;
        // What a client leaves behind on a signal would look like a crash to `restore`.
        self.look(|snapshot, open| {
            let session = snapshot.session(session)?;
            let has_ended = session.state == SessionState::Resumable;
            if has_ended {
                open.dismiss(&session)?;
            }
            Ok(has_ended)
        })
    }

    /// Carries a plan out. With `accepts_losses`, that includes the branches whose losses in the plan
    /// [can be accepted](towpath_merge_engine::Loss::can_be_accepted). One that fails does not stop the rest.
    pub fn remove(
        &self,
        mut plan: Remove,
        accepts_losses: bool,
        surroundings: &dyn Surroundings,
    ) -> Remove {
        for removal in plan.branches.iter_mut().filter(|removal| !removal.needs_consent) {
            let remove = |repository: Repository| {
                removal.carry_out(
                    &repository,
                    accepts_losses,
                    &WithSessions::new(self, &repository, surroundings),
                )
            };
            match self.repository(removal.git_folder()).and_then(remove) {
                Ok(deleted) => removal.deleted = Some(deleted),
                Err(error) => removal.problem = Some(error.to_string()),
            }
        }
        plan
    }

    fn removal_of(&self, found: Vec<Found>) -> Result<Remove, Error> {
        let mut planned = Vec::new();
        for Found { repository, request, session } in found {
            let mut removal = Removal::plan(
                &repository,
                request,
                &WithSessions::new(self, &repository, &Unattended),
            )?;
            removal.session = session;
            planned.push(removal);
        }
        let branches = Removal::in_order(planned);
        let mut by_repository = BTreeMap::<&Path, Vec<BranchName>>::new();
        for removal in &branches {
            by_repository.entry(removal.git_folder()).or_default().push(removal.branch.clone());
        }
        let mut displaced = Vec::new();
        for (folder, branches) in by_repository {
            displaced.extend(self.repository(folder)?.displaced_by(&branches)?);
        }
        let mut idle_agents = Vec::new();
        for removal in &branches {
            if let [Loss::Agents(agents)] = &removal.losses[..]
                && let Some(worktree) =
                    self.repository(removal.git_folder())?.worktree_of(&removal.branch)?
            {
                let idle = self.idle_agents_in(&worktree, &removal.branch);
                if idle.len() == agents.len() {
                    idle_agents.extend(idle);
                }
            }
        }
        Ok(Remove {
            schema_version: SCHEMA_VERSION,
            branches,
            displaced,
            idle_agents,
            warnings: self.config_warnings.clone(),
        })
    }

    /// The worktree that a session's folder was in, if that is gone and its branch is still there.
    pub fn lost_worktree(
        &self,
        session: impl Into<SessionQuery>,
    ) -> Result<Option<LostWorktree>, Error> {
        let found = self.description(session)?;
        let session = &found.session;
        let known = &found.evidence.repositories;
        let Some((folder, branch)) = session
            .resume_cwd
            .as_ref()
            .filter(|folder| !folder.exists())
            .zip(session.branch.clone())
        else {
            return Ok(None);
        };
        let branch = BranchName::from(branch);
        let is_around = |checkout: &&PathBuf| folder.starts_with(checkout) && !checkout.exists();
        let recorded = known.iter().find_map(|repository| {
            Some((repository.path.as_path(), repository.checkouts.iter().find(is_around)?))
        });
        // Only git's own record ties a repository elsewhere to it. Any may have a branch of that name.
        let beside = project_beside(folder);
        let places = [
            (recorded.map(|(path, _)| path), true),
            (beside.as_deref().or_else(|| folder.ancestors().find(|above| above.is_dir())), true),
            (Some(self.environment.cwd()), false),
        ];
        let lost = |(place, is_tied): (Option<&Path>, bool)| {
            let repository = self.repository(place?).ok()?;
            let listed =
                repository.status(&Request::new(branch.clone()), &Unattended).ok()?.worktree;
            let worktree = match listed {
                Some(listed) => Some(listed).filter(|listed| is_around(&listed))?,
                None => Some(recorded.map_or(folder, |(_, checkout)| checkout).clone())
                    .filter(|_| is_tied)?,
            };
            Some(LostWorktree {
                branch: branch.clone(),
                worktree,
                repository: repository.git_folder().to_owned(),
            })
        };
        Ok(places.into_iter().find_map(lost))
    }

    /// Checks the branch out there again, with build folders and the `session-created` hooks.
    pub fn recreate(
        &self,
        lost: &LostWorktree,
        surroundings: &dyn Surroundings,
    ) -> Result<Created, Error> {
        Ok(self.repository(&lost.repository)?.recreate(
            &lost.branch,
            &lost.worktree,
            surroundings,
        )?)
    }
}
