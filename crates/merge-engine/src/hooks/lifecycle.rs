//! The hooks that run as a session begins, works and ends. One that fails stops nothing.
//!
//! The repository's are taken from its main checkout. Those in a session's worktree are whatever
//! its agent wrote, and would run outside the agent's sandbox.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Check, Hook, HookEvent, REPOSITORY_HOOKS, Stage, Topic};
use crate::repository::Layout;
use crate::{CHANGE_VARIABLE, MergeError, Progress, Repository, Request, Surroundings};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// What a harness calls a session and its turn, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentIds {
    /// The session.
    pub session: Option<String>,
    /// The turn.
    pub turn: Option<String>,
}

impl Repository {
    /// Whether anything would run at an event other than [`HookEvent::Integrate`].
    pub fn has_hooks(&self, event: HookEvent) -> Result<bool, MergeError> {
        Ok(!self.lifecycle_hooks(&self.layout()?, event)?.is_empty())
    }

    /// Runs the hooks for an event that only the harness sees, in the worktree that this was opened in.
    pub fn announce(
        &self,
        event: HookEvent,
        ids: &AgentIds,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Check>, MergeError> {
        let layout = self.layout()?;
        let branch = self.current_branch()?;
        let base = layout.resolve(&Request::new(branch.clone())).ok().map(|(_, base)| base);
        let worktree = layout.checkout(&branch).map(|worktree| worktree.path.as_path());
        let topic = Topic { branch: &branch, base: base.as_ref(), worktree };
        Ok(self.run_lifecycle(&layout, event, topic, ids, surroundings)?.0)
    }

    fn lifecycle_hooks(&self, layout: &Layout, event: HookEvent) -> Result<Vec<Hook>, MergeError> {
        let folder = self.project_folder(layout).join(REPOSITORY_HOOKS);
        let mut hooks =
            [self.users_hooks(event)?, Hook::find(&folder, event, REPOSITORY_HOOKS.as_ref())?];
        if event == HookEvent::Deleted {
            hooks.reverse();
        }
        Ok(hooks.into_iter().flatten().collect())
    }

    /// Returns how each ended, and the values that they set.
    pub(crate) fn run_lifecycle(
        &self,
        layout: &Layout,
        event: HookEvent,
        topic: Topic<'_>,
        ids: &AgentIds,
        surroundings: &dyn Surroundings,
    ) -> Result<(Vec<Check>, BTreeMap<String, String>), MergeError> {
        let hooks = self.lifecycle_hooks(layout, event)?;
        let project = self.project_folder(layout);
        let Some(programs) = self.hook_programs.as_ref().filter(|_| !hooks.is_empty()) else {
            return Ok(Default::default());
        };
        let session = ids.session.clone().or_else(|| surroundings.session_on(topic.branch));
        let mut stage = Stage::new(programs, topic.worktree.unwrap_or(&project), surroundings)
            .about(event, topic, self, layout)
            .with("TOWPATH_SESSION_ID", session.unwrap_or_default())
            .with("TOWPATH_TURN_ID", ids.turn.clone().unwrap_or_default());
        if event == HookEvent::Deleted {
            stage = stage.with(CHANGE_VARIABLE, &self.common);
        }
        let run = |hook| {
            let check = stage.run(hook, TIMEOUT)?;
            if !check.passed {
                surroundings.report(Progress::HookFailed(&check));
            }
            Ok(check)
        };
        Ok((hooks.iter().map(run).collect::<Result<_, MergeError>>()?, stage.values))
    }
}
