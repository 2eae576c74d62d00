//! The one way in which Towpath runs git.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use tracing::debug;

use crate::{Programs, RunError, input_for, run_until};

/// Enough for any question. A command that writes asks for more.
const DEADLINE: Duration = Duration::from_secs(20);
/// Git sets these for its hooks and aliases. Passed on, they would point every call at one checkout.
const INHERITED: [&str; 12] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Runs git.
pub trait Git: Send + Sync {
    /// Runs one command to its end. An exit status other than 0 is an answer, and no error.
    fn run(&self, command: GitCommand) -> Result<Output, RunError>;
}

/// One run of git.
#[derive(Debug)]
pub struct GitCommand {
    /// The folder to run it in.
    pub folder: PathBuf,
    /// Git's own options, which go before the command.
    pub options: Vec<OsString>,
    /// The command and its arguments.
    pub arguments: Vec<OsString>,
    /// Variables to set.
    pub variables: Vec<(&'static str, OsString)>,
    /// Its standard input.
    pub input: Input,
    /// How long it may take.
    pub deadline: Duration,
}

impl GitCommand {
    /// A command with no input, which takes only the locks that it cannot do without.
    pub fn new(folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Self {
        // A plain `git status` rewrites the index, and maintenance would take locks behind our back.
        let options = ["--no-optional-locks", "-c", "gc.auto=0", "-c", "maintenance.auto=false"];
        Self {
            folder: folder.to_owned(),
            options: options.map(OsString::from).into(),
            arguments: arguments.iter().map(OsString::from).collect(),
            variables: Vec::new(),
            input: Input::Empty,
            deadline: DEADLINE,
        }
    }
}

/// The standard input of a [`GitCommand`].
#[derive(Debug)]
pub enum Input {
    /// Nothing.
    Empty,
    /// These bytes.
    Bytes(Vec<u8>),
    /// A locked file, which git does not read. If the caller is killed, the lock lasts as long as git.
    Lock(File),
}

/// The `git` program.
#[derive(Clone, Debug)]
pub struct GitProgram(Programs);

impl GitProgram {
    /// The one among these programs. It reads the user's configuration as it always does.
    pub fn new(programs: Programs) -> Self {
        Self(programs)
    }

    /// The same, run with none of the user's variables, and so none of their configuration.
    pub fn isolated(programs: &Programs) -> Self {
        Self(programs.without_variables())
    }

    /// Whether git ignores a file of a checkout. False if it cannot tell.
    pub fn ignores(&self, checkout: &Path, file: &Path) -> bool {
        let mut command = GitCommand::new(checkout, &["check-ignore", "--quiet", "--"]);
        command.arguments.push(file.into());
        self.run(command).is_ok_and(|output| output.status.success())
    }
}

impl Git for GitProgram {
    fn run(&self, command: GitCommand) -> Result<Output, RunError> {
        debug!(command = ?command.arguments.first().map(OsString::as_os_str).unwrap_or_default(), folder = ?command.folder, "running git");
        let mut git = self.0.command("git")?;
        forget_checkout(&mut git);
        git.current_dir(command.folder).args(command.options).args(command.arguments);
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_EDITOR", ":").envs(command.variables);
        let input = match command.input {
            Input::Empty => Stdio::null(),
            Input::Bytes(bytes) => input_for(&git, &bytes)?,
            Input::Lock(file) => file.into(),
        };
        run_until(&mut git, input, command.deadline, &|| false)
    }
}

/// Keeps a program that may run git from being pointed at the checkout that the caller's hook is in.
pub fn forget_checkout(command: &mut Command) {
    for name in INHERITED {
        command.env_remove(name);
    }
}
