use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use towpath_platform::Programs;
use towpath_session_model::Timestamp;

use crate::Error;

/// The variables and the working folder that decide where everything is.
#[derive(Clone, Default)]
pub struct Environment {
    variables: HashMap<OsString, OsString>,
    cwd: PathBuf,
}

/// Where Towpath keeps its own files.
#[derive(Clone)]
pub(crate) struct Folders {
    pub(crate) config: PathBuf,
    pub(crate) cache: PathBuf,
    pub(crate) state: PathBuf,
}

impl Environment {
    /// These variables and no others, in the absolute folder `cwd`.
    pub fn new(
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
        cwd: impl Into<PathBuf>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self { variables: variables.collect(), cwd: cwd.into() }
    }

    /// This process's variables and working folder.
    pub fn of_this_process() -> Self {
        // A shell can sit in a worktree that has been deleted, and still want to list sessions.
        let cwd = std::env::current_dir().ok().or_else(|| std::env::var_os("PWD").map(Into::into));
        Self::new(std::env::vars_os(), cwd.unwrap_or_default())
    }

    /// A variable's value, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables
            .get(OsStr::new(name))
            .map(AsRef::as_ref)
            .filter(|value: &&OsStr| !value.is_empty())
    }

    /// The working folder.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The time, which tests fix so that ages come out the same.
    pub fn now(&self) -> Timestamp {
        let fixed = self.variable("TOWPATH_TEST_NOW").and_then(|time| time.to_str()?.parse().ok());
        fixed.unwrap_or_else(|| SystemTime::now().into())
    }

    /// The programs on its `PATH`, which are run with its variables and no others.
    pub fn programs(&self) -> Programs {
        Programs::with_variables(self.variables.clone().into_iter().collect())
    }

    /// A variable that names a path, made absolute.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(|path| self.cwd.join(path))
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    pub(crate) fn in_folder(&self, folder: &Path) -> Self {
        Self { variables: self.variables.clone(), cwd: self.cwd.join(folder) }
    }

    pub(crate) fn home(&self) -> Result<PathBuf, Error> {
        self.path("HOME").ok_or(Error::NoHome)
    }

    pub(crate) fn folders(&self) -> Result<Folders, Error> {
        if let Some(home) = self.path("TOWPATH_HOME") {
            return Ok(Folders {
                cache: home.join("cache"),
                state: home.join("state"),
                config: home,
            });
        }
        let xdg = |name, default| {
            // The XDG specification says to ignore a relative path.
            let base = self.variable(name).map(PathBuf::from).filter(|base| base.is_absolute());
            Ok::<_, Error>(
                base.map_or_else(|| self.home().map(|home| home.join(default)), Ok)?
                    .join("towpath"),
            )
        };
        Ok(Folders {
            config: xdg("XDG_CONFIG_HOME", ".config")?,
            cache: xdg("XDG_CACHE_HOME", ".cache")?,
            state: xdg("XDG_STATE_HOME", ".local/state")?,
        })
    }
}
