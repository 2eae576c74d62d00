//! What a harness is launched with, besides its arguments: its variables, and its tmux window.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_platform::RunError;
use towpath_platform::tmux::{Pane, SessionName, Tmux, TmuxError, Window};
use towpath_provider_claude as claude;
use towpath_provider_codex as codex;
use towpath_session_model::{ResumeSpec, is_unsafe_character};
use towpath_session_restore::PROGRAM_VARIABLE;

use super::Towpath;
use crate::Error;

/// Set for a run that a click on a banner starts. It has a service's few variables, and not the user's.
pub const BANNER_VARIABLE: &str = "TOWPATH_FROM_BANNER";
/// The harness's hooks get this from it. Its own folder follows the agent's `cd`, and may be anywhere.
pub(super) const WORKTREE_VARIABLE: &str = "TOWPATH_STARTED_IN";
/// A command that is printed may be run where these have other values, or none.
const HOME_VARIABLES: [&str; 4] =
    ["TOWPATH_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"];
/// A caller that is a hook or an agent has these for itself.
const NOT_INHERITED: [&str; 6] = [
    WORKTREE_VARIABLE,
    "TOWPATH_CHANGING",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];
const DEFAULT_TMUX_SESSION: &str = "towpath";
const WINDOW_NAME_CHARS: usize = 24;
/// Long enough to see a program that cannot start at all, and too short to notice.
pub(super) const START_TIME: Duration = Duration::from_millis(300);

impl Towpath {
    pub(super) fn tmux(&self) -> Result<&Tmux, TmuxError> {
        self.tmux.as_ref().ok_or_else(|| RunError::NotFound { program: "tmux".to_owned() }.into())
    }

    /// The path of the harness, since a tmux server may have another `PATH`.
    pub(super) fn program(&self, command: &ResumeSpec) -> Result<String, Error> {
        let program = command.argv.first().cloned().unwrap_or_default();
        let path = self.programs.find(&program).ok_or(Error::NoHarness { program })?;
        Ok(path.to_string_lossy().into_owned())
    }

    /// What the hooks that Towpath gives a harness need.
    pub(super) fn hook_variables(
        &self,
        worktree: &Path,
        program: Option<&PathBuf>,
    ) -> BTreeMap<String, String> {
        let program = program.or(self.program.as_ref()).cloned();
        let program = program.or_else(|| self.programs.find("towpath")).unwrap_or("towpath".into());
        let homes = HOME_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, self.environment.path(name)?)));
        let paths =
            homes.chain([(PROGRAM_VARIABLE, program), (WORKTREE_VARIABLE, worktree.to_owned())]);
        paths.map(|(name, path)| (name.to_owned(), path.to_string_lossy().into_owned())).collect()
    }

    pub(super) fn window(
        &self,
        command: &ResumeSpec,
        name: &str,
        target: SessionName,
    ) -> Result<Window, Error> {
        let argv = [self.program(command)?]
            .into_iter()
            .chain(command.argv.iter().skip(1).cloned())
            .collect();
        let mut window = Window::new(target, argv, command.cwd.clone());
        let name = name.chars().filter(|&character| !is_unsafe_character(character));
        window.name = name.take(WINDOW_NAME_CHARS).collect();
        if self.environment.variable(BANNER_VARIABLE).is_some() {
            // The server may have been started for another store than the one that this session is in.
            let own = [claude::ROOT_VARIABLE, codex::ROOT_VARIABLE, BANNER_VARIABLE];
            window.inherits_except = Some(own.map(str::to_owned).into());
        } else {
            window.env = self.callers_variables();
        }
        window.env.extend(command.env.iter().map(|(name, value)| (name.into(), value.into())));
        Ok(window)
    }

    fn callers_variables(&self) -> BTreeMap<OsString, OsString> {
        let mut left_out = Vec::from(NOT_INHERITED);
        for variables in self.catalog.providers().map(|provider| provider.tool_variables()) {
            if variables.first().is_some_and(|marker| self.environment.variable(marker).is_some()) {
                left_out.extend(variables);
            }
        }
        let inherited = self
            .environment
            .variables()
            .filter(|(name, _)| !left_out.iter().any(|own| name == own));
        inherited.map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

pub(super) fn default_tmux_session() -> SessionName {
    DEFAULT_TMUX_SESSION.parse().expect("the name is valid")
}

pub(super) fn is_alive(pane: &Pane, panes: &[Pane]) -> bool {
    panes.iter().any(|live| live.pid == pane.pid)
}
