//! Putting git commands together, and reading their answers.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Output;
use std::time::Duration;

use towpath_platform::git::{Git, GitCommand, Input};

use towpath_session_model::mask_secrets;

use crate::{MergeError, ObjectId};

/// A checkout of a very large repository takes minutes.
const DEADLINE: Duration = Duration::from_secs(10 * 60);

/// A [`GitCommand`] that is being put together.
#[must_use]
pub(crate) struct Runner<'g> {
    git: &'g dyn Git,
    command: GitCommand,
}

impl<'g> Runner<'g> {
    pub(crate) fn new(git: &'g dyn Git, folder: &Path, arguments: &[&str]) -> Self {
        Self {
            git,
            command: GitCommand { deadline: DEADLINE, ..GitCommand::new(folder, arguments) },
        }
    }

    pub(crate) fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command
            .arguments
            .extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub(crate) fn option(mut self, option: impl Into<OsString>) -> Self {
        self.command.options.push(option.into());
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
        let nowhere = self.command.folder.join(".towpath-no-index");
        self.variable("GIT_INDEX_FILE", nowhere)
    }

    pub(crate) fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.command.variables.push((name, value.into()));
        self
    }

    pub(crate) fn input(mut self, input: Input) -> Self {
        self.command.input = input;
        self
    }

    pub(crate) fn feed(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input(Input::Bytes(bytes.into()))
    }

    pub(crate) fn answer(self) -> Result<Answer, MergeError> {
        let name = self.command.arguments[0].to_string_lossy().into_owned();
        Ok(Answer { command: name, output: self.git.run(self.command)? })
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
        // A remote's URL can hold a token.
        MergeError::Git {
            message: mask_secrets(&self.message()).into_owned(),
            command: self.command,
        }
    }
}

/// The fields of output that was asked for with `-z`.
pub(crate) fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == 0).filter_map(|field| field.strip_suffix(b"\0"))
}
