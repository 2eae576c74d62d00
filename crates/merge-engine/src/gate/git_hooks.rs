//! Running the repository's own git hooks.
//!
//! With a relative `core.hooksPath`, the hooks in a worktree are whatever its agent wrote, and would
//! run outside the agent's sandbox. So they are taken from the user's own checkout.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use towpath_session_model::mask_secrets;

use crate::git::Runner;
use crate::hooks::kept_output;
use crate::repository::{GitHooks, temporary_folder};
use crate::{Blocker, MergeError, Progress, Surroundings};

impl GitHooks {
    /// The same as another checkout has them, if it has a folder of its own.
    pub(super) fn in_checkout(&self, checkout: &Path) -> Self {
        match self
            .setting
            .as_ref()
            .map(|setting| checkout.join(setting))
            .filter(|path| path.is_dir())
        {
            Some(folder) => Self { folder, checkout: Some(checkout.to_owned()), ..self.clone() },
            None => self.clone(),
        }
    }

    /// Has a call run these hooks, whichever checkout it is made in.
    pub(crate) fn apply<'r>(&self, runner: Runner<'r>) -> Runner<'r> {
        match self.setting {
            Some(_) => runner.with_hooks_in(&self.folder),
            None => runner,
        }
    }

    /// Husky has a stub for every hook in `.husky/_`, which runs the real one above it if there is one.
    pub(super) fn scripts_folder(&self) -> &Path {
        let is_husky = self.folder.ends_with("_") && self.folder.join("h").is_file();
        self.folder.parent().filter(|_| is_husky).unwrap_or(&self.folder)
    }

    pub(crate) fn has(&self, hook: &str) -> bool {
        let is_executable =
            |file: fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
        self.folder.join(hook).metadata().is_ok_and(is_executable)
            && self.scripts_folder().join(hook).exists()
    }

    /// Whether the user's checkout cannot say what the hooks are.
    pub(super) fn are_elsewhere(&self) -> bool {
        let has_any =
            self.has("pre-commit") || self.has("pre-merge-commit") || self.has_message_hooks();
        self.setting.is_some() && (self.checkout.is_none() || (self.is_off_default && !has_any))
    }

    pub(crate) fn has_message_hooks(&self) -> bool {
        self.has("prepare-commit-msg") || self.has("commit-msg")
    }
}

/// The hooks of one commit, run as `git commit` or `git merge` would run them.
pub(crate) struct HookRun<'a, 'r> {
    pub(crate) hooks: &'a GitHooks,
    /// Makes a call to git in the place, and with the index, that the hooks are to see.
    pub(crate) git: &'a dyn Fn(&[&str]) -> Result<Runner<'r>, MergeError>,
    pub(crate) surroundings: &'a dyn Surroundings,
}

impl HookRun<'_, '_> {
    pub(crate) fn run(&self, hook: &str, arguments: &[&Path]) -> Result<(), MergeError> {
        if !self.hooks.has(hook) {
            return Ok(());
        }
        self.surroundings.report(Progress::CheckStarted(hook));
        let call = self.hooks.apply((self.git)(&["hook", "run", hook, "--"])?);
        let answer = call.args(arguments).answer()?;
        let printed = String::from_utf8_lossy(&answer.output.stderr);
        mask_secrets(&printed)
            .lines()
            .for_each(|line| self.surroundings.report(Progress::GitSaid(line)));
        match answer.code() {
            Some(0) => Ok(()),
            _ => Err(Blocker::HookRefused { hook: hook.to_owned(), output: kept_output(&printed) }
                .into()),
        }
    }

    /// Returns the message as the hooks leave it.
    pub(crate) fn review(&self, message: &str, is_merge: bool) -> Result<String, MergeError> {
        if !self.hooks.has_message_hooks() {
            return Ok(message.to_owned());
        }
        let (name, source) =
            if is_merge { ("MERGE_MSG", "merge") } else { ("COMMIT_EDITMSG", "message") };
        let folder = temporary_folder()?;
        let file = folder.path().join(name);
        fs::write(&file, format!("{message}\n")).map_err(MergeError::at(&file))?;
        self.run("prepare-commit-msg", &[&file, source.as_ref()])?;
        self.run("commit-msg", &[&file])?;
        Ok(fs::read_to_string(&file).map_err(MergeError::at(&file))?.trim().to_owned())
    }
}
