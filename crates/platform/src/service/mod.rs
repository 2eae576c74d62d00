//! A program that the user's service manager keeps running.

mod files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::{Programs, RunError};

const DEADLINE: Duration = Duration::from_secs(30);

/// A service manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    /// systemd's user instance.
    Systemd,
    /// launchd, in the user's desktop session.
    Launchd,
}

impl Manager {
    /// The one that this kind of system has, if it has any.
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };
}

/// Why the manager did not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// The service's file cannot be written or deleted.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The manager's program is missing, or hangs.
    #[error(transparent)]
    Run(#[from] RunError),
    /// It refused, in these words.
    #[error("the service manager refused: {0}")]
    Refused(String),
}

/// One service of one manager.
#[derive(Clone, Debug)]
pub struct Service {
    /// The manager.
    pub manager: Manager,
    /// Its name, of letters, digits and dashes.
    pub name: String,
    /// The absolute program, and its arguments.
    pub argv: Vec<String>,
    /// Its variables. A manager has none of the shell's.
    pub env: BTreeMap<String, String>,
    /// Where the manager looks for it.
    pub file: PathBuf,
}

impl Service {
    /// One with no program yet, for a user with this home folder and this XDG configuration folder.
    pub fn new(manager: Manager, name: String, home: &Path, config: &Path) -> Self {
        let file = match manager {
            Manager::Systemd => config.join(format!("systemd/user/{name}.service")),
            Manager::Launchd => home.join(format!("Library/LaunchAgents/{name}.plist")),
        };
        Self { manager, name, argv: Vec::new(), env: BTreeMap::new(), file }
    }

    /// What its file holds.
    pub fn text(&self) -> String {
        match self.manager {
            Manager::Systemd => files::unit(self),
            Manager::Launchd => files::plist(self),
        }
    }

    /// Writes its file, and has the manager start it at each login.
    pub fn install(&self, programs: &Programs) -> Result<(), ServiceError> {
        let folder = self.file.parent().unwrap_or(&self.file);
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&self.file, self.text()))
            .map_err(|source| self.at_file(source))?;
        match self.manager {
            Manager::Systemd => self
                .run(programs, &["daemon-reload"])
                .and_then(|()| self.run(programs, &["enable", &self.unit()])),
            Manager::Launchd => self.run(programs, &["enable", &self.target()]),
        }
    }

    /// Deletes its file. Stop it first.
    pub fn uninstall(&self, programs: &Programs) -> Result<(), ServiceError> {
        // With no manager running there is nothing to tell, and the file must go all the same.
        let tell =
            |words: &[&str]| self.manager == Manager::Systemd && self.run(programs, words).is_ok();
        tell(&["disable", &self.unit()]);
        fs::remove_file(&self.file).map_err(|source| self.at_file(source))?;
        tell(&["daemon-reload"]);
        Ok(())
    }

    /// Has the manager start it.
    pub fn start(&self, programs: &Programs) -> Result<(), ServiceError> {
        match self.manager {
            Manager::Systemd => self.run(programs, &["start", &self.unit()]),
            Manager::Launchd => (self
                .run(programs, &["bootstrap", &domain(), &self.file.to_string_lossy()]))
            .or_else(|_| self.run(programs, &["kickstart", &self.target()])),
        }
    }

    /// Has the manager stop it, until the next login.
    pub fn stop(&self, programs: &Programs) -> Result<(), ServiceError> {
        match self.manager {
            Manager::Systemd => self.run(programs, &["stop", &self.unit()]),
            Manager::Launchd => self.run(programs, &["bootout", &self.target()]),
        }
    }

    fn unit(&self) -> String {
        format!("{}.service", self.name)
    }

    fn target(&self) -> String {
        format!("{}/{}", domain(), self.name)
    }

    fn at_file(&self, source: io::Error) -> ServiceError {
        ServiceError::File { path: self.file.clone(), source }
    }

    fn run(&self, programs: &Programs, words: &[&str]) -> Result<(), ServiceError> {
        let (program, scope) = match self.manager {
            Manager::Systemd => ("systemctl", Some("--user")),
            Manager::Launchd => ("launchctl", None),
        };
        let output = crate::run(programs.command(program)?.args(scope).args(words), DEADLINE)?;
        let refusal =
            || ServiceError::Refused(String::from_utf8_lossy(&output.stderr).trim().to_owned());
        output.status.success().then_some(()).ok_or_else(refusal)
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}
