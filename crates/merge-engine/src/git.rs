//! The seam between the engine and git.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use towpath_platform::{Programs, RunError};

use crate::{MergeError, ObjectId};

/// A checkout of a very large repository takes minutes.
const DEADLINE: Duration = Duration::from_secs(10 * 60);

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
    /// Runs one call to its end. An exit status other than 0 is an answer, and no error.
    fn run(&self, call: GitCommand) -> Result<Output, RunError>;
}

/// One run of git.
#[derive(Debug)]
#[non_exhaustive]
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
}

/// The standard input of a [`GitCommand`].
#[derive(Debug)]
#[non_exhaustive]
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
}

impl Git for GitProgram {
    fn run(&self, call: GitCommand) -> Result<Output, RunError> {
        let mut git = self.0.command("git")?;
        forget_checkout(&mut git);
        git.current_dir(call.folder).args(call.options).args(call.arguments);
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_EDITOR", ":").envs(call.variables);
        let input = match call.input {
            Input::Empty => Stdio::null(),
            Input::Bytes(bytes) => towpath_platform::input_for(&git, &bytes)?,
            Input::Lock(file) => file.into(),
        };
        towpath_platform::run_until(&mut git, input, DEADLINE, &|| false)
    }
}

pub(crate) fn forget_checkout(command: &mut Command) {
    for name in INHERITED {
        command.env_remove(name);
    }
}

/// A [`GitCommand`] that is being put together.
#[must_use]
pub(crate) struct Runner<'g> {
    git: &'g dyn Git,
    call: GitCommand,
}

impl<'g> Runner<'g> {
    pub(crate) fn new(git: &'g dyn Git, folder: &Path, arguments: &[&str]) -> Self {
        // A plain `git status` rewrites the index, and maintenance would take locks behind our back.
        let options = ["--no-optional-locks", "-c", "gc.auto=0", "-c", "maintenance.auto=false"];
        let [options, arguments] =
            [&options[..], arguments].map(|words| words.iter().map(Into::into).collect());
        Self {
            git,
            call: GitCommand {
                folder: folder.to_owned(),
                options,
                arguments,
                variables: Vec::new(),
                input: Input::Empty,
            },
        }
    }

    pub(crate) fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.call
            .arguments
            .extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub(crate) fn option(mut self, option: impl Into<OsString>) -> Self {
        self.call.options.push(option.into());
        self
    }

    pub(crate) fn config(self, setting: &str) -> Self {
        self.option("-c").option(setting)
    }

    /// With a relative `core.hooksPath`, the hooks in a worktree are whatever its agent wrote.
    pub(crate) fn without_hooks(self) -> Self {
        self.config("core.hooksPath=/dev/null")
    }

    pub(crate) fn with_hooks_in(self, folder: &Path) -> Self {
        self.option("-c")
            .option(OsString::from_iter(["core.hooksPath=".as_ref(), folder.as_os_str()]))
    }

    /// Git would take attributes from the main checkout's index.
    pub(crate) fn without_index(self) -> Self {
        let nowhere = self.call.folder.join(".towpath-no-index");
        self.variable("GIT_INDEX_FILE", nowhere)
    }

    pub(crate) fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.call.variables.push((name, value.into()));
        self
    }

    pub(crate) fn input(mut self, input: Input) -> Self {
        self.call.input = input;
        self
    }

    pub(crate) fn feed(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input(Input::Bytes(bytes.into()))
    }

    pub(crate) fn answer(self) -> Result<Answer, MergeError> {
        let command = self.call.arguments[0].to_string_lossy().into_owned();
        Ok(Answer { command, output: self.git.run(self.call)? })
    }

    /// What it printed, if it succeeded.
    pub(crate) fn bytes(self) -> Result<Vec<u8>, MergeError> {
        let answer = self.answer()?;
        if answer.code() == Some(0) { Ok(answer.output.stdout) } else { Err(answer.refusal()) }
    }

    pub(crate) fn done(self) -> Result<(), MergeError> {
        self.bytes().map(drop)
    }

    pub(crate) fn text(self) -> Result<String, MergeError> {
        Ok(String::from_utf8_lossy(self.bytes()?.trim_ascii_end()).into_owned())
    }

    pub(crate) fn id(self) -> Result<ObjectId, MergeError> {
        self.text().map(ObjectId)
    }

    /// What it printed, or none if it exited 1, which is how many commands say "no".
    pub(crate) fn maybe(self) -> Result<Option<String>, MergeError> {
        let answer = self.answer()?;
        match answer.code() {
            Some(0) => Ok(Some(
                String::from_utf8_lossy(answer.output.stdout.trim_ascii_end()).into_owned(),
            )),
            Some(1) => Ok(None),
            _ => Err(answer.refusal()),
        }
    }
}

pub(crate) struct Answer {
    command: String,
    pub(crate) output: Output,
}

impl Answer {
    pub(crate) fn code(&self) -> Option<i32> {
        self.output.status.code()
    }

    /// What git complained of, on one line and without its hints.
    pub(crate) fn message(&self) -> String {
        let Output { status, stdout, stderr } = &self.output;
        let said = String::from_utf8_lossy(if stderr.is_empty() { stdout } else { stderr });
        let lines = said.lines().filter(|line| !line.starts_with("hint:"));
        let lines =
            lines.map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: "));
        let words: Vec<&str> = lines.flat_map(str::split_whitespace).take(200).collect();
        if words.is_empty() { status.to_string() } else { words.join(" ") }
    }

    pub(crate) fn refusal(self) -> MergeError {
        MergeError::Git { message: self.message(), command: self.command }
    }
}

/// The fields of output that was asked for with `-z`.
pub(crate) fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == 0).filter_map(|field| field.strip_suffix(b"\0"))
}
