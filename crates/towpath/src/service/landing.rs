//! Previewing, syncing, verifying and merging a branch.

use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_merge_engine::{
    self as engine, Action, BranchName, RepoPath, Repository, Status, Surroundings, SyncOutcome,
    Synced, Unattended, VerifyOptions,
};
use towpath_session_index::RepositorySessions;
use towpath_session_model::{SessionKey, Warning};

use super::Towpath;
use super::agents::WithSessions;

use super::targets::{Found, Target};
use crate::Error;
use crate::documents::{
    BranchStatus, Branches, Diff, Merge, Preview, SCHEMA_VERSION, Sync, Undo, Verify,
};

impl Towpath {
    /// How a branch stands against its base. This changes nothing.
    pub fn preview(&self, target: &Target) -> Result<Preview, Error> {
        let (Found { repository, request, .. }, mut warnings) = self.find_target_to_land(target)?;
        let status =
            repository.preview(&request, &WithSessions::new(self, &repository, &Unattended))?;
        let branch = self.describe_branches(&repository, vec![status], &mut warnings)?.remove(0);
        Ok(Preview { schema_version: SCHEMA_VERSION, branch, warnings })
    }

    /// What landing a branch would change in these `paths`, or else in all, with its leftovers. A path is from the
    /// top of the checkout. This changes nothing.
    pub fn diff(&self, target: &Target, paths: &[PathBuf]) -> Result<Diff, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        let diff = repository.diff_to_land(&request, paths)?;
        Ok(Diff { schema_version: SCHEMA_VERSION, diff, warnings: self.config_warnings.clone() })
    }

    /// The shell command that git would show a target's diff through, if any.
    pub fn git_pager(&self, target: &Target) -> Result<Option<String>, Error> {
        Ok(self.find_target(target)?.repository.pager()?)
    }

    /// How every worktree branch of the environment's repository stands. This changes nothing.
    pub fn branches(&self, base: Option<&str>) -> Result<Branches, Error> {
        let base = base.map(BranchName::from);
        let repository = self.repository(self.environment.cwd())?;
        let (strategy, mut warnings) = self.strategy(&repository, None)?;
        let statuses = repository.survey_with(
            base.as_ref(),
            strategy,
            &WithSessions::new(self, &repository, &Unattended),
        )?;
        let branches = self.describe_branches(&repository, statuses, &mut warnings)?;
        Ok(Branches { schema_version: SCHEMA_VERSION, branches, warnings })
    }

    fn describe_branches(
        &self,
        repository: &Repository,
        statuses: Vec<Status>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<BranchStatus>, Error> {
        let (sessions, unread) = self.look(|snapshot, open| {
            let seen = (snapshot.sessions_of(repository.folder()), open.unread());
            warnings.extend(open.warnings());
            seen
        });
        let sessions = sessions?;
        let branches =
            statuses.into_iter().map(|status| with_sessions(status, &sessions, &unread)).collect();
        #[cfg(feature = "github")]
        let branches = self.with_pull_requests(repository, branches);
        Ok(branches)
    }

    /// The local branches of the environment's repository, in the order of their names.
    pub fn branch_names(&self) -> Result<Vec<BranchName>, Error> {
        Ok(self.repository(self.environment.cwd())?.branch_names()?)
    }

    /// Waits for the branch's sessions to end their turns, commits its leftovers, and brings its upstream and its base
    /// into it. A conflict is no error: it is the outcome, with a note that is pasted for the agent.
    pub fn sync(&self, target: &Target, surroundings: &dyn Surroundings) -> Result<Sync, Error> {
        let (Found { repository, request, .. }, warnings) = self.find_target_to_land(target)?;
        let synced =
            repository.sync(&request, &WithSessions::new(self, &repository, surroundings))?;
        let mut done = self.sync_document(&repository, synced);
        done.warnings.extend(warnings);
        Ok(done)
    }

    /// Gives up the merge that [`sync`](Self::sync) left open.
    pub fn abort_sync(
        &self,
        target: &Target,
        surroundings: &dyn Surroundings,
    ) -> Result<Sync, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        Ok(self.sync_document(
            &repository,
            repository.abort_sync(&request, &WithSessions::new(self, &repository, surroundings))?,
        ))
    }

    fn sync_document(&self, repository: &Repository, synced: Synced) -> Sync {
        let mut outbox = self.outbox(repository);
        let open_in = synced.worktree.as_ref().filter(|_| synced.outcome == SyncOutcome::Conflicts);
        let note = open_in.map(|worktree| outbox.write_conflict(&synced, worktree));
        outbox.hand_over();
        let (notes, warnings) = outbox.finish();
        let warnings = self.after_config_warnings(warnings);
        Sync { schema_version: SCHEMA_VERSION, synced, note, notes, warnings }
    }

    pub(super) fn verify_options(&self, timeout: Option<Duration>) -> VerifyOptions {
        let mut options = VerifyOptions::new(self.programs.clone(), self.now());
        options.timeout = timeout.or(self.config.verify.timeout()).unwrap_or(options.timeout);
        options
    }

    /// Runs the `session-integrate` hooks on a throwaway checkout of the merge, for at most `timeout`
    /// or else as long as the configuration says.
    pub fn verify(
        &self,
        target: &Target,
        timeout: Option<Duration>,
        surroundings: &dyn Surroundings,
    ) -> Result<Verify, Error> {
        let Found { repository, request, .. } = self.find_target(target)?;
        let surroundings = WithSessions::new(self, &repository, surroundings);
        let verified = repository.verify(&request, &self.verify_options(timeout), &surroundings)?;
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
        let (Found { repository, request, .. }, unknown_keys) = self.find_target_to_land(target)?;
        let surroundings = WithSessions::new(self, &repository, surroundings);
        let result = if delete {
            repository
                .merge_and_delete(&request, &surroundings)
                .map(|(merged, deleted)| (merged, Some(deleted)))
        } else {
            repository.merge(&request, &surroundings).map(|merged| (merged, None))
        };
        let (merged, deleted, blockers) = match result {
            Ok((merged, deleted)) => (Some(merged), deleted, Vec::new()),
            Err(engine::MergeError::Blocked { blockers }) => (None, None, blockers),
            Err(error) => return Err(error.into()),
        };
        let mut outbox = self.outbox(&repository);
        if merged.as_ref().is_some_and(|merged| merged.action != Action::Nothing) {
            outbox.warn_of_collisions();
            outbox.hand_over();
        }
        let (notes, warnings) = outbox.finish();
        let warnings = self.after_config_warnings([unknown_keys, warnings].concat());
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
            notes,
            warnings,
        })
    }

    /// Takes back the last landing, rebase or deletion in the environment's repository.
    pub fn undo(&self, surroundings: &dyn Surroundings) -> Result<Undo, Error> {
        let repository = self.repository(self.environment.cwd())?;
        let undone = repository.undo(&WithSessions::new(self, &repository, surroundings))?;
        Ok(Undo { schema_version: SCHEMA_VERSION, undone, warnings: self.config_warnings.clone() })
    }
}

fn with_sessions(status: Status, all: &RepositorySessions, unread: &[SessionKey]) -> BranchStatus {
    let sessions = all.on_branch(status.branch.as_str(), status.worktree.as_ref());
    let mut others: Vec<_> = status
        .overlaps
        .iter()
        .flat_map(|overlap| all.on_branch(overlap.branch.as_str(), None))
        .collect();
    // One that works in the base's checkout has no branch of its own to overlap with.
    let files: Vec<&Path> = status.files.iter().map(RepoPath::as_path).collect();
    let on_base = all.changing(status.base.as_str(), &files).into_iter();
    others.extend(on_base.filter(|other| sessions.iter().all(|session| session.id != other.id)));
    BranchStatus {
        unread: sessions.iter().any(|session| unread.contains(&session.key())),
        status,
        sessions,
        overlapping_sessions: others,
        #[cfg(feature = "github")]
        pull_request: None,
    }
}
