use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use towpath_session_model::Timestamp;

use crate::Programs;

/// The variables that move Towpath's own [`Folders`].
pub const FOLDER_VARIABLES: [&str; 4] =
    ["TOWPATH_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"];

/// The variables and the working folder that decide where everything is.
#[derive(Clone, Default)]
pub struct Environment {
    variables: HashMap<OsString, OsString>,
    cwd: PathBuf,
}

/// Where Towpath keeps its own files.
#[derive(Clone, Debug)]
pub struct Folders {
    /// The settings and the user's hooks.
    pub config: PathBuf,
    /// What can be deleted at any time.
    pub cache: PathBuf,
    /// The user's data.
    pub state: PathBuf,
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
        self.variable_even_if_empty(name).filter(|value| !value.is_empty())
    }

    /// For the few variables that mean something when they are empty.
    pub fn variable_even_if_empty(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(AsRef::as_ref)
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

    /// Every variable, in no order.
    pub fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// The same variables, in another folder.
    #[must_use]
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self { variables: self.variables.clone(), cwd: self.cwd.join(folder) }
    }

    /// The same, with a variable set.
    #[must_use]
    pub fn with(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut changed = self.clone();
        changed.variables.insert(name.into(), value.into());
        changed
    }

    /// The same, without these variables.
    #[must_use]
    pub fn without<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Self {
        let mut changed = self.clone();
        for name in names {
            changed.variables.remove(OsStr::new(name));
        }
        changed
    }

    /// Where programs keep their data by this system's custom.
    pub fn data_folder(&self) -> Option<PathBuf> {
        if cfg!(target_os = "macos") {
            return Some(self.path("HOME")?.join("Library/Application Support"));
        }
        self.xdg_folder("XDG_DATA_HOME", ".local/share")
    }

    /// Where programs that follow XDG keep their settings.
    pub fn config_folder(&self) -> Option<PathBuf> {
        self.xdg_folder("XDG_CONFIG_HOME", ".config")
    }

    fn xdg_folder(&self, name: &str, default: &str) -> Option<PathBuf> {
        // The XDG specification says to ignore a relative path.
        let base = self.variable(name).map(PathBuf::from).filter(|base| base.is_absolute());
        base.or_else(|| Some(self.path("HOME")?.join(default)))
    }

    /// Where Towpath keeps its own files. None if that depends on `HOME`, and it is not set.
    pub fn folders(&self) -> Option<Folders> {
        if let Some(home) = self.path("TOWPATH_HOME") {
            return Some(Folders {
                cache: home.join("cache"),
                state: home.join("state"),
                config: home,
            });
        }
        let xdg = |name, default| Some(self.xdg_folder(name, default)?.join("towpath"));
        Some(Folders {
            config: xdg("XDG_CONFIG_HOME", ".config")?,
            cache: xdg("XDG_CACHE_HOME", ".cache")?,
            state: xdg("XDG_STATE_HOME", ".local/state")?,
        })
    }
}
