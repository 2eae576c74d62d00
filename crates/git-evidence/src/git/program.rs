//! Reading with the git program.

use std::path::{Path, PathBuf};

use towpath_platform::git::{Git as _, GitCommand, GitProgram};
use towpath_session_model::{Head, Timestamp};

use crate::{Checkout, CommitFacts, GitError};

pub(super) struct Git(pub(super) GitProgram);

impl Git {
    /// What git printed, or none if it exited 1, which is how its `--quiet` commands say "no".
    fn ask(&self, folder: &Path, arguments: &[&str]) -> Result<Option<String>, GitError> {
        let mut command = GitCommand::new(folder, arguments);
        // No program that the repository configures, and no fetch of what a partial clone lacks.
        let options =
            ["--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "log.showSignature=false"];
        let variables = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")];
        command.options.extend(options.map(Into::into));
        command.variables.extend(variables.map(|(name, value)| (name, value.into())));
        let output = self.0.run(command).map_err(|error| GitError(error.to_string()))?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) if output.stderr.is_empty() => Ok(None),
            _ => {
                let said = String::from_utf8_lossy(&output.stderr);
                Err(GitError(format!(
                    "git says: {}",
                    said.trim_start_matches("fatal: ")
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ")
                )))
            }
        }
    }

    /// A checkout of which only `head` and `reflog` are set.
    pub(super) fn read_head(&self, git_folder: &Path) -> Result<Checkout, GitError> {
        let ask =
            |arguments: &[&str]| self.ask(git_folder, &[&["--git-dir=."], arguments].concat());
        let branch = ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        let head = branch.map_or(Head::Detached, |name| {
            Head::Branch(name.trim_start_matches("refs/heads/").to_owned())
        });
        let mut checkout = Checkout::new(PathBuf::new(), PathBuf::new(), head);
        // It fails on an unborn HEAD, which has no log to show.
        let log =
            ask(&["log", "--walk-reflogs", "--date=unix", "--format=%gd %H %gs", "HEAD", "--"])
                .ok()
                .flatten()
                .unwrap_or_default();
        let mut old = "";
        for line in log.lines().rev() {
            let Some((second, rest)) =
                line.strip_prefix("HEAD@{").and_then(|line| line.split_once("} "))
            else {
                continue;
            };
            let (new, message) = rest.split_once(' ').unwrap_or((rest, ""));
            checkout.reflog.push(
                second.parse().unwrap_or_default(),
                std::mem::replace(&mut old, new),
                new,
                message,
            );
        }
        Ok(checkout)
    }

    pub(super) fn resolve(
        &self,
        checkout: &Path,
        revision: &str,
    ) -> Result<Option<String>, GitError> {
        self.ask(
            checkout,
            &[
                "rev-parse",
                "--quiet",
                "--verify",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ],
        )
    }

    pub(super) fn commits(
        &self,
        repository: &Path,
        ids: &[&str],
    ) -> Result<Vec<Option<CommitFacts>>, GitError> {
        let describe = |id: String| {
            let line = self
                .ask(repository, &["log", "-1", "--format=%at %s", &id, "--"])?
                .unwrap_or_default();
            let (second, subject) = line.split_once(' ').unwrap_or((&line, ""));
            let authored_at = Timestamp::from_unix_millis(
                second.parse::<i64>().unwrap_or_default().saturating_mul(1000),
            );
            let beyond_refs =
                self.ask(repository, &["rev-list", "-1", &id, "--not", "--all", "--"])?;
            let mut facts = CommitFacts::new(id, subject.to_owned(), authored_at);
            facts.is_reachable = beyond_refs.is_some_and(|commits| commits.is_empty());
            Ok(facts)
        };
        ids.iter().map(|id| self.resolve(repository, id)?.map(describe).transpose()).collect()
    }

    pub(super) fn blame(&self, file: &Path, line: u32) -> Result<Option<String>, GitError> {
        let folder = file.parent().unwrap_or(file);
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if self.ask(folder, &["ls-files", "--", &name])?.is_none_or(|tracked| tracked.is_empty()) {
            return Ok(None);
        }
        let range = format!("{line},{line}");
        // Blame would run the repository's clean filter on the file, and a filter can do anything.
        let filters = self
            .ask(folder, &["config", "--name-only", "--get-regexp", r"^filter\."])?
            .unwrap_or_default();
        let switched_off: Vec<String> =
            filters.lines().flat_map(|key| ["-c".to_owned(), format!("{key}=")]).collect();
        let blame = ["blame", "--porcelain", "--no-textconv", "-L", &range, "--", &name];
        let arguments: Vec<&str> = switched_off.iter().map(String::as_str).chain(blame).collect();
        let blamed = self.ask(folder, &arguments)?.unwrap_or_default();
        Ok(blamed
            .split(' ')
            .next()
            .filter(|id| id.bytes().any(|digit| digit != b'0'))
            .map(str::to_owned))
    }
}
