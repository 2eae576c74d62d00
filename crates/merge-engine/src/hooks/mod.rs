//! Finding and running the scripts for an event.

mod lifecycle;
mod output;
mod script;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use towpath_platform::{Programs, Replies, StreamEnd};

use crate::repository::Layout;
use crate::{BranchName, Check, MergeError, Progress, Repository, Surroundings};

pub use lifecycle::AgentIds;
use output::Output;
pub(crate) use output::kept_output;
pub(crate) use script::Hook;
use towpath_platform::git::forget_checkout;

pub(crate) const REPOSITORY_HOOKS: &str = ".towpath/hooks";

/// A moment in a session's life at which hooks run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookEvent {
    /// Its worktree has been made.
    Created,
    /// Its agent has started, and has an id.
    Ready,
    /// Its agent has ended a turn.
    Turn,
    /// Its branch and worktree are about to be deleted.
    Deleted,
    /// Its merge is being checked.
    Integrate,
}

impl HookEvent {
    fn name(self) -> &'static str {
        match self {
            Self::Created => "session-created",
            Self::Ready => "session-ready",
            Self::Turn => "session-turn",
            Self::Deleted => "session-deleted",
            Self::Integrate => "session-integrate",
        }
    }
}

/// What the hooks of one event run in.
pub(crate) struct Stage<'a> {
    programs: &'a Programs,
    folder: &'a Path,
    surroundings: &'a dyn Surroundings,
    variables: Vec<(&'static str, OsString)>,
    /// What hooks have returned. Later ones get these as variables.
    pub(crate) values: BTreeMap<String, String>,
}

/// The branch that an event is about.
#[derive(Clone, Copy)]
pub(crate) struct Topic<'a> {
    pub(crate) branch: &'a BranchName,
    pub(crate) base: Option<&'a BranchName>,
    pub(crate) worktree: Option<&'a Path>,
}

impl Repository {
    pub(crate) fn users_hooks(&self, event: HookEvent) -> Result<Vec<Hook>, MergeError> {
        self.user_hooks.as_ref().map_or(Ok(Vec::new()), |folder| Hook::find(folder, event, folder))
    }
}

impl<'a> Stage<'a> {
    pub(crate) fn new(
        programs: &'a Programs,
        folder: &'a Path,
        surroundings: &'a dyn Surroundings,
    ) -> Self {
        Self { programs, folder, surroundings, variables: Vec::new(), values: BTreeMap::new() }
    }

    /// Sets the variables that every event has.
    pub(crate) fn about(
        self,
        event: HookEvent,
        topic: Topic<'_>,
        repository: &Repository,
        layout: &Layout,
    ) -> Self {
        self.with("TOWPATH_EVENT", event.name())
            .with("TOWPATH_PROJECT", repository.project_folder(layout))
            .with("TOWPATH_BRANCH", topic.branch.as_str())
            .with("TOWPATH_BASE", topic.base.map_or("", BranchName::as_str))
            .with("TOWPATH_SESSION_NAME", layout.session_name(topic.branch))
            .with("TOWPATH_SESSION_WORKTREE", topic.worktree.unwrap_or("".as_ref()))
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub(crate) fn run(&mut self, hook: &Hook, deadline: Duration) -> Result<Check, MergeError> {
        let Self { programs, folder, surroundings, .. } = *self;
        surroundings.report(Progress::CheckStarted(&hook.name));
        let replies = Replies::new().map_err(MergeError::at(&hook.file))?;
        let mut output = Output::new(surroundings, &replies);
        let mut start = |mut command: Command| {
            forget_checkout(&mut command);
            command.current_dir(folder).envs(&self.values).envs(self.variables.iter().cloned());
            command.env("PWD", folder).env("TOWPATH_ANSWERS", replies.path());
            towpath_platform::stream(
                command,
                deadline,
                &|| surroundings.is_cancelled(),
                &mut |bytes| output.take(bytes),
            )
        };
        let ending = hook.prepare(programs).and_then(|(command, _copy)| Ok(start(command)?));
        let (exit_code, timed_out) = match ending {
            Ok(StreamEnd::Exited(status)) => (status.code(), false),
            Ok(StreamEnd::Cancelled) => return Err(MergeError::Cancelled),
            Ok(_) => (None, true),
            Err(error) => {
                output.take(format!("{} cannot be run: {error}\n", hook.name).as_bytes());
                (None, false)
            }
        };
        let (output, values) = output.finish();
        self.values.extend(values);
        let check = Check {
            name: hook.name.clone(),
            passed: exit_code == Some(0),
            exit_code,
            timed_out,
            output,
        };
        surroundings.report(Progress::CheckEnded(&check));
        Ok(check)
    }
}
