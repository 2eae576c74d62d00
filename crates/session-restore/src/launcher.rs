//! What a harness is launched with, besides its arguments: its variables, and its tmux window.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread;
use std::time::Duration;

use towpath_platform::tmux::{Multiplexer, Pane, SessionName, Tmux, TmuxError, Window};
use towpath_platform::{Environment, FOLDER_VARIABLES, Programs, RunError};
use towpath_session_index::Catalog;
use towpath_session_model::{Harness, Import, Provider, ResumeSpec, is_unsafe_character};

use crate::{KeepError, LaunchError, PROGRAM_VARIABLE};

/// Set for a run that a click on a banner starts. It has a service's few variables, and not the user's.
pub const BANNER_VARIABLE: &str = "TOWPATH_FROM_BANNER";
/// The harness's hooks get this from it. Its own folder follows the agent's `cd`, and may be anywhere.
pub const WORKTREE_VARIABLE: &str = "TOWPATH_STARTED_IN";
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
const IMPORT_TIME: Duration = Duration::from_secs(120);
/// Long enough to see a program that cannot start at all, and too short to notice.
const START_TIME: Duration = Duration::from_millis(300);

/// Starts harnesses for one caller.
pub struct Launcher {
    environment: Environment,
    programs: Programs,
    tmux: Option<Tmux>,
    caller_pane: Option<String>,
    towpath: Option<PathBuf>,
    store_variables: Vec<(Harness, &'static str)>,
    not_inherited: Vec<&'static str>,
}

impl Launcher {
    /// `store_variables` are those that move a harness's store. `towpath` is the program for its hooks
    /// to call, if not the one on the `PATH`.
    pub fn new(
        environment: &Environment,
        catalog: &Catalog,
        store_variables: Vec<(Harness, &'static str)>,
        towpath: Option<PathBuf>,
    ) -> Self {
        let mut not_inherited = Vec::from(NOT_INHERITED);
        for variables in catalog.providers().map(Provider::tool_variables) {
            if variables.first().is_some_and(|marker| environment.variable(marker).is_some()) {
                not_inherited.extend(variables);
            }
        }
        let programs = environment.programs();
        let pane = environment.variable("TMUX_PANE").unwrap_or_default();
        Self {
            environment: environment.clone(),
            tmux: Tmux::find(&programs),
            programs,
            caller_pane: environment.variable("TMUX").map(|_| pane.to_string_lossy().into_owned()),
            towpath,
            store_variables,
            not_inherited,
        }
    }

    /// tmux, if it is installed.
    pub fn tmux(&self) -> Result<&dyn Multiplexer, TmuxError> {
        Ok(self.tmux_program()?)
    }

    fn tmux_program(&self) -> Result<&Tmux, TmuxError> {
        self.tmux.as_ref().ok_or_else(|| RunError::NotFound { program: "tmux".to_owned() }.into())
    }

    /// The id of the pane that the caller is in.
    pub fn caller_pane(&self) -> Option<&str> {
        self.caller_pane.as_deref()
    }

    /// The `chosen` harness, else the first that is installed. One that is not will do only if the
    /// launch `is_only_described`.
    pub fn harness_to_start<'c>(
        &self,
        catalog: &'c Catalog,
        chosen: Option<&Harness>,
        is_only_described: bool,
    ) -> Result<&'c dyn Provider, LaunchError> {
        let able: Vec<(&dyn Provider, String)> = catalog
            .providers()
            .filter(|provider| chosen.is_none_or(|harness| provider.harness() == *harness))
            .filter_map(|provider| Some((provider, provider.program()?)))
            .collect();
        if let Some((provider, _)) =
            able.iter().find(|(_, program)| self.programs.find(program).is_some())
        {
            return Ok(*provider);
        }
        match able.into_iter().next() {
            Some((provider, _)) if is_only_described => Ok(provider),
            Some((_, program)) => Err(LaunchError::NoHarness { program }),
            None => Err(LaunchError::UnknownHarness {
                harness: chosen.map(Harness::to_string).unwrap_or_default(),
            }),
        }
    }

    /// What the hooks that Towpath gives a harness need. A command that is printed may be run where
    /// the folder variables have other values, or none.
    pub fn hook_variables(&self, worktree: &Path) -> BTreeMap<String, String> {
        let towpath = self.towpath.clone().or_else(|| self.programs.find("towpath"));
        FOLDER_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, self.environment.path(name)?)))
            .chain([(PROGRAM_VARIABLE, towpath.unwrap_or("towpath".into()))])
            .chain([(WORKTREE_VARIABLE, worktree.to_owned())])
            .map(|(name, path)| (name.to_owned(), path.to_string_lossy().into_owned()))
            .collect()
    }

    /// Keeps the caller's variables from sending a command to another store of its harness.
    pub fn pin_store(&self, harness: &Harness, command: &mut ResumeSpec) {
        for (_, name) in self.store_variables.iter().filter(|(owner, _)| owner == harness) {
            if self.environment.variable(name).is_some() && !command.env.contains_key(*name) {
                command.unset.push((*name).to_owned());
            }
        }
    }

    /// Has a client take back a session that was exported from its database.
    pub(crate) fn import(&self, harness: &Harness, import: Import) -> Result<(), KeepError> {
        let Import { document, mut command } = import;
        self.pin_store(harness, &mut command);
        let run = || -> Result<Output, Box<dyn std::error::Error>> {
            let mut file = tempfile::NamedTempFile::with_suffix(".json")?;
            file.write_all(&document)?;
            let mut process = self.programs.command(&command.argv[0])?;
            process.args(&command.argv[1..]).arg(file.path());
            Ok(towpath_platform::run(command.prepare(&mut process), IMPORT_TIME)?)
        };
        let problem = match run() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => format!("it ended with {}", output.status),
            Err(error) => error.to_string(),
        };
        Err(KeepError::NotImported { command: command.argv.join(" "), problem })
    }

    /// Starts a new session in a window: of this tmux session, else the caller's, else `towpath`.
    pub fn start_in_window(
        &self,
        command: &ResumeSpec,
        window_name: &str,
        tmux_session: Option<SessionName>,
    ) -> Result<Pane, LaunchError> {
        let open = || -> Result<Option<Pane>, LaunchError> {
            let tmux = self.tmux()?;
            let here =
                tmux.panes()?.into_iter().find(|pane| Some(pane.id.as_str()) == self.caller_pane());
            let target =
                tmux_session.or(here.map(|pane| pane.session)).unwrap_or_else(default_tmux_session);
            let pane = tmux.open(&self.window(command, window_name, target)?)?;
            Ok(self.has_started(&pane).unwrap_or(false).then_some(pane))
        };
        let problem = match open() {
            Ok(Some(pane)) => return Ok(pane),
            Ok(None) => "it ended as soon as it was started".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(LaunchError::NotLaunched { worktree: command.cwd.clone(), problem })
    }

    /// Shows a pane. Inside tmux this switches to it. Outside, it returns the command that attaches
    /// to it, for a caller that has a terminal to give.
    pub fn go_to(&self, pane: &Pane) -> Result<Option<Command>, TmuxError> {
        match self.caller_pane {
            Some(_) => self.switch_to(pane).map(|()| None),
            None => self.tmux_program()?.attach_to(pane).map(Some),
        }
    }

    /// Shows a pane in whichever terminal tmux was last used in.
    pub fn switch_to(&self, pane: &Pane) -> Result<(), TmuxError> {
        self.tmux_program()?.switch_to(pane)
    }

    /// The path of the harness, since a tmux server may have another `PATH`.
    pub(crate) fn find_client(&self, command: &ResumeSpec) -> Result<String, LaunchError> {
        let program = command.argv.first().cloned().unwrap_or_default();
        let path = self.programs.find(&program).ok_or(LaunchError::NoHarness { program })?;
        Ok(path.to_string_lossy().into_owned())
    }

    pub(crate) fn window(
        &self,
        command: &ResumeSpec,
        name: &str,
        target: SessionName,
    ) -> Result<Window, LaunchError> {
        let mut argv = vec![self.find_client(command)?];
        argv.extend(command.argv.iter().skip(1).cloned());
        let mut window = Window::new(target, argv, command.cwd.clone());
        window.name = name
            .chars()
            .filter(|&character| !is_unsafe_character(character))
            .take(WINDOW_NAME_CHARS)
            .collect();
        if self.environment.variable(BANNER_VARIABLE).is_some() {
            // The server may have been started for another store than the one that this session is in.
            let names = self.store_variables.iter().map(|(_, name)| name).chain([&BANNER_VARIABLE]);
            window.inherits_except = Some(names.map(|&name| name.to_owned()).collect());
        } else {
            window.env = self
                .environment
                .variables()
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect();
            window.env.retain(|name, _| self.not_inherited.iter().all(|left_out| name != left_out));
        }
        window.env.retain(|name, _| command.unset.iter().all(|unset| name != unset.as_str()));
        window.env.extend(command.env.iter().map(|(name, value)| (name.into(), value.into())));
        Ok(window)
    }

    /// Waits a moment, and says whether the program in a new pane is still there.
    pub(crate) fn has_started(&self, pane: &Pane) -> Result<bool, TmuxError> {
        thread::sleep(START_TIME);
        Ok(is_alive(pane, &self.tmux()?.panes()?))
    }
}

pub(crate) fn default_tmux_session() -> SessionName {
    DEFAULT_TMUX_SESSION.parse().expect("the name is valid")
}

pub(crate) fn is_alive(pane: &Pane, panes: &[Pane]) -> bool {
    panes.iter().any(|live| live.pid == pane.pid)
}
