//! A program that the user's service manager keeps running.

mod files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::{Programs, RunError};

const DEADLINE: Duration = Duration::from_secs(30);
/// Twice as long as launchd is known to take.
const UNLOADING: Duration = Duration::from_secs(10);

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
    /// The file that its standard error is added to.
    pub errors: PathBuf,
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
        Self {
            manager,
            name,
            argv: Vec::new(),
            env: BTreeMap::new(),
            errors: "/dev/null".into(),
            file,
        }
    }

    /// What its file holds.
    pub fn text(&self) -> String {
        match self.manager {
            Manager::Systemd => files::unit(self),
            Manager::Launchd => files::plist(self),
        }
    }

    /// Writes its file, and has the manager start it at each login. The file is private, since a proxy's
    /// address may hold a password.
    pub fn install(&self, programs: &Programs) -> Result<(), ServiceError> {
        let folder = self.file.parent().unwrap_or(&self.file);
        let write = || {
            fs::create_dir_all(folder)?;
            let file = tempfile::NamedTempFile::new_in(folder)?;
            fs::write(&file, self.text())?;
            Ok(file.persist(&self.file)?)
        };
        write().map_err(|source| self.at_file(source))?;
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
            Manager::Systemd => {
                // It refuses one that has just failed too often.
                _ = self.run(programs, &["reset-failed", &self.unit()]);
                self.run(programs, &["start", &self.unit()])
            }
            Manager::Launchd => self.bootstrap(programs),
        }
    }

    /// launchd refuses an agent that is loaded, and for some seconds one that it has just unloaded.
    fn bootstrap(&self, programs: &Programs) -> Result<(), ServiceError> {
        let started = Instant::now();
        loop {
            match self.run(programs, &["bootstrap", &domain(), &self.file.to_string_lossy()]) {
                Err(_) if self.run(programs, &["kickstart", &self.target()]).is_ok() => {
                    return Ok(());
                }
                Err(ServiceError::Refused(reason))
                    if reason.contains(" 5:") && started.elapsed() < UNLOADING =>
                {
                    thread::sleep(UNLOADING / 20)
                }
                outcome => return outcome,
            }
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

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn an_agent_is_written_privately_and_started_once_launchd_has_let_go_of_it() {
        const LAUNCHCTL: &str = r#"#!/bin/sh
echo $1 >> "$0.log"
[ $1 = kickstart ] && exit 113
[ $1 = enable ] || [ -e "$0.gone" ] || { : > "$0.gone"; echo 'Bootstrap failed: 5: Input/output error' >&2; exit 5; }"#;
        let home = tempfile::tempdir().unwrap();
        // A file that this process had open for writing could not be run while another test forks.
        let write = ["-c", r#"echo "$0" > launchctl && chmod +x launchctl"#, LAUNCHCTL];
        Command::new("sh").args(write).current_dir(&home).status().unwrap();
        let programs = Programs::on_path(home.path().as_ref());
        let service = Service::new(Manager::Launchd, "towpath".into(), home.path(), home.path());
        service.install(&programs).unwrap();
        service.start(&programs).unwrap();
        let calls = fs::read_to_string(home.path().join("launchctl.log")).unwrap();
        assert_eq!(calls, "enable\nbootstrap\nkickstart\nbootstrap\n");
        assert_eq!(service.file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
