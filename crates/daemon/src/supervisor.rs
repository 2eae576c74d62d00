//! Starting and stopping a home's daemon, through the service manager if it is installed there.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, kill_process};
use towpath::control::{ConnectError, DaemonClient};
use towpath::platform::FOLDER_VARIABLES;
use towpath::platform::notify::{self, Banner, NotifyError};
use towpath::platform::service::{Manager, Service, ServiceError};
use towpath::{Environment, Towpath, harnesses};

use crate::{LOCK, log};

const PATIENCE: Duration = Duration::from_secs(20);
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// The variables that say where things are. No token is among them, since they are written to a file.
fn folder_variables() -> impl Iterator<Item = &'static str> {
    let stores = harnesses::ALL.iter().flat_map(harnesses::KnownHarness::variables);
    ["HOME"]
        .into_iter()
        .chain(FOLDER_VARIABLES)
        .chain(stores)
        .chain(["GH_CONFIG_DIR", "TMUX_TMPDIR"])
}

/// What `gh` and git need behind a proxy. Each may be in lower case too.
const NETWORK_VARIABLES: [&str; 6] =
    ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"];
/// macOS keeps a launch agent out of these folders of the home.
const GUARDED_FOLDERS: [&str; 3] = ["Desktop", "Documents", "Downloads"];

/// Why the daemon was not started or stopped.
#[derive(Debug, thiserror::Error)]
pub enum SuperviseError {
    /// The service manager could not be used.
    #[error(transparent)]
    Service(#[from] ServiceError),
    /// There is nowhere for a service's file.
    #[error("HOME is not set")]
    NoHome,
    /// A launch agent could not read its own program or files.
    #[error("macOS does not let a service read {}; move that, or use `towpath daemon start`", .0.display())]
    Guarded(PathBuf),
    /// Its program cannot be run.
    #[error("the daemon cannot be started: {0}")]
    Spawn(#[source] io::Error),
    /// It ended as it began, with these words.
    #[error("the daemon ended at once: {0}")]
    Ended(String),
    /// It runs, and cannot be talked to.
    #[error(transparent)]
    Silent(#[from] ConnectError),
    /// It was told to stop, and has not.
    #[error("the daemon (pid {0}) has not stopped; `kill -9 {0}` ends it, and loses nothing")]
    Stuck(u32),
}

/// How the daemon came to be running, with its pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Started {
    /// It was already.
    Already(u32),
    /// The service manager started it.
    ByManager(u32),
    /// It is a process of its own, which nothing restarts.
    Detached(u32),
}

/// Looks after one home's daemon from outside.
pub struct Supervisor<'a> {
    environment: &'a Environment,
    folder: PathBuf,
    program: &'a Path,
    has_content: bool,
}

impl<'a> Supervisor<'a> {
    /// `program` is the absolute path of `towpath`.
    pub fn new(environment: &'a Environment, towpath: &Towpath, program: &'a Path) -> Self {
        Self {
            environment,
            folder: towpath.daemon_folder(),
            program,
            has_content: towpath.has_content(),
        }
    }

    /// The service that would run it.
    pub fn service(&self, manager: Manager) -> Result<Service, SuperviseError> {
        let home = self.environment.path("HOME").ok_or(SuperviseError::NoHome)?;
        let config = self.environment.path("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
        let mut service = Service::new(manager, self.name(), &home, &config);
        service.argv = self.argv();
        service.env = self.variables();
        service.errors = self.errors();

        Ok(service)
    }

    /// The service, if its file is there.
    pub fn installed(&self) -> Option<Service> {
        self.service(Manager::NATIVE).ok().filter(|service| service.file.exists())
    }

    /// Has it start at each login, and starts it now in place of any that is running.
    pub fn install(&self) -> Result<Started, SuperviseError> {
        let service = self.service(Manager::NATIVE)?;
        if let Some(path) = self.guarded_path().filter(|_| service.manager == Manager::Launchd) {
            return Err(SuperviseError::Guarded(path));
        }
        let programs = self.environment.programs();
        service.install(&programs)?;
        self.stop()?;
        self.clear_errors().map_err(SuperviseError::Spawn)?;
        service.start(&programs)?;
        self.wait_for_it(None).map(Started::ByManager)
    }

    /// Stops it, and returns the file that was deleted, if there was one.
    pub fn uninstall(&self) -> Result<Option<PathBuf>, SuperviseError> {
        let Some(service) = self.installed() else { return Ok(None) };
        self.stop()?;
        service.uninstall(&self.environment.programs())?;
        Ok(Some(service.file))
    }

    /// Returns once it answers. Where no manager takes it, it becomes a process of its own.
    pub fn start(&self) -> Result<Started, SuperviseError> {
        match DaemonClient::connect(&self.folder) {
            Err(ConnectError::NotRunning) => {}
            client => return Ok(Started::Already(client?.status()?.pid)),
        }
        let errors = self.clear_errors().map_err(SuperviseError::Spawn)?;
        if self
            .installed()
            .is_some_and(|service| service.start(&self.environment.programs()).is_ok())
        {
            return self.wait_for_it(None).map(Started::ByManager);
        }
        let words = self.argv();
        let mut command = self.environment.programs().command_at(self.program);
        command.args(&words[1..]).arg("--detached").envs(self.variables()).current_dir("/");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors);
        self.wait_for_it(Some(command.spawn().map_err(SuperviseError::Spawn)?))
            .map(Started::Detached)
    }

    /// Returns its pid once it has ended, or none if it was not running. This needs no answer from it.
    pub fn stop(&self) -> Result<Option<u32>, SuperviseError> {
        let pid = self.pid();
        // The manager knows nothing of one that was started by hand.
        self.installed().iter().for_each(|service| _ = service.stop(&self.environment.programs()));
        if let Some(running) = self.pid() {
            _ =
                running.try_into().ok().and_then(Pid::from_raw).map(|pid| {
                    [Signal::TERM, Signal::CONT].map(|signal| kill_process(pid, signal))
                });
            eventually(|| (self.pid() != Some(running)).then_some(()))
                .ok_or(SuperviseError::Stuck(running))?;
        }
        Ok(pid)
    }

    /// Shows a banner as the daemon would, and returns the name of what showed it.
    pub fn test_banner(&self) -> Result<String, NotifyError> {
        let programs = self.environment.programs();
        // With a memory of its own, it leaves a running daemon's banners alone.
        let memory = self.folder.join("test-banner");
        let mut notifier =
            notify::detect(&programs, &memory, |name| self.environment.variable(name))?;
        let mut banner = Banner::new(format!("{}-test", self.name()), "Towpath can reach you");
        banner.lines = vec!["This is the test banner that you asked for.".to_owned()];
        banner.is_test = true;
        notifier.show(&banner)?;
        Ok(notifier.name())
    }

    /// The last lines of its log.
    pub fn logs(&self, count: usize) -> Vec<String> {
        log::last(&self.folder, count)
    }

    /// Why it last failed to start, if it has not been started again since.
    pub fn failure(&self) -> Option<String> {
        let said = fs::read_to_string(self.errors()).ok()?;
        said.lines().rev().find_map(|line| line.strip_prefix("error: ")).map(str::to_owned)
    }

    /// Its standard error goes here, so that a failure is seen even before its log is open.
    fn errors(&self) -> PathBuf {
        self.folder.join("start.log")
    }

    fn clear_errors(&self) -> io::Result<File> {
        let file = crate::open_private(&self.errors())?;
        file.set_len(0).map(|()| file)
    }

    fn guarded_path(&self) -> Option<PathBuf> {
        let home = self.environment.path("HOME")?;
        let is_guarded =
            |path: &&Path| GUARDED_FOLDERS.iter().any(|name| path.starts_with(home.join(name)));
        [self.program, &self.folder].into_iter().find(is_guarded).map(Path::to_owned)
    }

    /// Two homes never meet, so each that the user has named has a service of its own.
    pub(crate) fn name(&self) -> String {
        let hash =
            |home: PathBuf| xxhash_rust::xxh3::xxh3_64(home.as_os_str().as_encoded_bytes()) as u32;
        self.environment
            .path("TOWPATH_HOME")
            .map_or("towpath".to_owned(), |home| format!("towpath-{:08x}", hash(home)))
    }

    /// What a click on a banner runs Towpath in this home with, from any environment.
    pub(crate) fn command(&self) -> Vec<String> {
        // Any user can read a process's arguments.
        let has_password = |name: &str, value: &str| {
            name.to_uppercase().ends_with("_PROXY") && value.contains('@')
        };
        let variables =
            self.variables().into_iter().filter(|(name, value)| !has_password(name, value));
        let variables = variables.map(|(name, value)| format!("{name}={value}"));
        ["/usr/bin/env".to_owned()]
            .into_iter()
            .chain(variables)
            .chain([
                format!("{}=1", towpath::restore::BANNER_VARIABLE),
                self.program.to_string_lossy().into_owned(),
            ])
            .collect()
    }

    fn argv(&self) -> Vec<String> {
        let words =
            [&*self.program.to_string_lossy(), "daemon", "run", "--quiet"].map(str::to_owned);
        words.into_iter().chain((!self.has_content).then(|| "--no-content".to_owned())).collect()
    }

    fn variables(&self) -> BTreeMap<String, String> {
        let search = std::env::split_paths(self.environment.variable("PATH").unwrap_or_default());
        let search = std::env::join_paths(search.filter(|folder| folder.is_absolute()))
            .map(|path| ("PATH", path.into()));
        let folders =
            folder_variables().filter_map(|name| Some((name, self.environment.path(name)?)));
        let zone = self.environment.variable("TZ").map(|zone| ("TZ", zone.into()));
        folders
            .chain(search)
            .chain(zone)
            .map(|(name, path): (_, PathBuf)| {
                (name.to_owned(), path.to_string_lossy().into_owned())
            })
            .chain(self.network_variables())
            .collect()
    }

    fn network_variables(&self) -> impl Iterator<Item = (String, String)> {
        let names =
            NETWORK_VARIABLES.into_iter().flat_map(|name| [name.to_owned(), name.to_lowercase()]);
        // An agent's socket in a temporary folder is gone at the next login, when the manager has the new one.
        let is_lasting = |socket: &PathBuf| {
            !["/tmp", "/private", "/var"].iter().any(|folder| socket.starts_with(folder))
        };
        let agent = self
            .environment
            .path("SSH_AUTH_SOCK")
            .filter(is_lasting)
            .map(|_| "SSH_AUTH_SOCK".to_owned());
        names.chain(agent).filter_map(|name| {
            let value = self.environment.variable(&name)?.to_string_lossy().into_owned();
            Some((name, value))
        })
    }

    /// Whoever holds the lock. Taking it to see could make a starting daemon fail.
    fn pid(&self) -> Option<u32> {
        Some(
            towpath::platform::processes()
                .lock_holders(&[self.folder.join(LOCK)])
                .ok()?
                .first()?
                .pid,
        )
    }

    fn wait_for_it(&self, mut child: Option<Child>) -> Result<u32, SuperviseError> {
        let answer = eventually(|| match DaemonClient::connect(&self.folder) {
            Err(ConnectError::NotRunning) => {
                let has_ended = match &mut child {
                    Some(child) => child.try_wait().is_ok_and(|status| status.is_some()),
                    None => self.failure().is_some(),
                };
                // One that lost a race to another `start` is no failure, since the winner will answer.
                if !has_ended || self.pid().is_some() {
                    return None;
                }
                Some(Err(SuperviseError::Ended(self.failure().unwrap_or_default())))
            }
            client => Some(
                client
                    .and_then(|mut client| client.status())
                    .map(|status| status.pid)
                    .map_err(Into::into),
            ),
        });
        answer.unwrap_or(Err(ConnectError::Broken("its socket never appeared".to_owned()).into()))
    }
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match look() {
            None if started.elapsed() < PATIENCE => thread::sleep(BETWEEN_LOOKS),
            found => return found,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_with_a_password_is_kept_out_of_a_clicks_arguments() {
        let proxies =
            [("HTTPS_PROXY", "http://me:word@one.example"), ("HTTP_PROXY", "http://two.example")];
        let environment = &Environment::new(proxies, "/");
        let program = Path::new("/bin/towpath");
        let supervisor =
            Supervisor { environment, folder: PathBuf::new(), program, has_content: true };
        let command = supervisor.command().join(" ");
        assert!(command.contains("two.example") && !command.contains("one.example"), "{command}");
        assert!(supervisor.variables().contains_key("HTTPS_PROXY"));
    }
}
