//! Reading with the git program.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use towpath_platform::git::{Git as _, GitCommand, GitProgram};
use towpath_session_model::Head;

use super::porcelain;
use crate::{
    BlamedFile, BlamedLine, Changeset, Checkout, CommitFacts, CommitRange, GitError, LineSource,
};

/// As much as git looks at to tell that a file is binary.
const BINARY_PROBE_BYTES: usize = 8000;

const EMPTY_VARIABLE: &str = "TOWPATH_EMPTY";

/// Each is given, since the repository's configuration could change any of them.
const PATCH_OPTIONS: [&str; 12] = [
    "--patch",
    "--root",
    "--unified=0",
    "--inter-hunk-context=0",
    "--find-renames",
    "--diff-merges=first-parent",
    "--ignore-submodules",
    "--no-color",
    "--no-ext-diff",
    "--no-prefix",
    "--no-relative",
    "--no-textconv",
];

pub(super) struct Git(pub(super) GitProgram);

impl Git {
    /// What git printed, or none if it exited 1, which is how its `--quiet` commands say "no".
    fn ask(&self, folder: &Path, arguments: &[&str]) -> Result<Option<String>, GitError> {
        let printed = self.run(folder, arguments)?;
        Ok(printed.map(|printed| String::from_utf8_lossy(&printed).trim_end().to_owned()))
    }

    fn run(
        &self,
        folder: &Path,
        arguments: &[impl AsRef<OsStr>],
    ) -> Result<Option<Vec<u8>>, GitError> {
        let mut command = GitCommand::new(folder, arguments);
        // No program that the repository configures, and no fetch of what a partial clone lacks.
        let options =
            ["--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "log.showSignature=false"];
        let variables = [
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", ""),
            ("LC_ALL", "C"),
            (EMPTY_VARIABLE, ""),
        ];
        command.options.extend(options.map(Into::into));
        command.variables.extend(variables.map(|(name, value)| (name, value.into())));
        let output = self.0.run(command).map_err(|error| GitError(error.to_string()))?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) if output.stderr.is_empty() => Ok(None),
            _ => {
                let said = String::from_utf8_lossy(&output.stderr);
                let words = Vec::from_iter(said.trim_start_matches("fatal: ").split_whitespace());
                Err(GitError(format!("git says: {}", words.join(" "))))
            }
        }
    }

    /// Runs a command that reads a file of the checkout. Git would pass that through the repository's
    /// clean filter, and a filter can do anything.
    fn run_on_file(
        &self,
        checkout: &Path,
        command: &[&str],
        file: &Path,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let filters =
            self.ask(checkout, &["config", "--name-only", "--get-regexp", r"^filter\."])?;
        let mut arguments: Vec<OsString> = Vec::new();
        for key in filters.unwrap_or_default().lines() {
            // Unlike `-c`, this takes a key with `=` in it.
            arguments.push(format!("--config-env={key}={EMPTY_VARIABLE}").into());
        }
        arguments.extend(command.iter().map(OsString::from));
        arguments.extend(["--".into(), file.into()]);
        self.run(checkout, &arguments)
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
            let heading = self.ask(repository, &["log", "-1", porcelain::LOG_FORMAT, &id, "--"])?;
            let mut facts = heading
                .and_then(|heading| porcelain::commit(heading.strip_prefix('\0')?))
                .ok_or_else(|| GitError(format!("commit {id} cannot be read")))?;
            let beyond_refs =
                self.ask(repository, &["rev-list", "-1", &id, "--not", "--all", "--"])?;
            facts.is_reachable = beyond_refs.is_some_and(|commits| commits.is_empty());
            Ok(facts)
        };
        ids.iter().map(|id| self.resolve(repository, id)?.map(describe).transpose()).collect()
    }

    pub(super) fn changesets(
        &self,
        repository: &Path,
        range: CommitRange<'_>,
    ) -> Result<Vec<Changeset>, GitError> {
        let limit = format!("--max-count={}", CommitRange::MAX_COMMITS);
        let mut arguments = vec!["log", porcelain::LOG_FORMAT];
        arguments.extend(PATCH_OPTIONS);
        let mut bases = Vec::new();
        match range {
            CommitRange::One(id) => arguments.extend(["--max-count=1", "--end-of-options", id]),
            CommitRange::Branch { tip, base } => {
                let remote = format!("refs/remotes/*/{base}");
                let local = format!("refs/heads/{base}");
                let named = format!("refs/remotes/{base}");
                let list = ["for-each-ref", "--format=^%(objectname)", &local, &remote, &named];
                bases.extend(
                    self.ask(repository, &list)?.unwrap_or_default().lines().map(str::to_owned),
                );
                // With no base here, only the tip is sure to be the branch's own.
                let limit = if bases.is_empty() { "--max-count=1" } else { &limit };
                arguments.extend([limit, "--no-merges", "--end-of-options", tip]);
            }
        }
        arguments.extend(bases.iter().map(String::as_str).chain(["--"]));
        let mut changesets =
            porcelain::changesets(&self.run(repository, &arguments)?.unwrap_or_default());
        // A commit whose parent is missing seems to add every file.
        if let Some(Changeset { commit: Some(oldest), files }) = changesets.last()
            && files.iter().all(|file| file.removed.is_empty())
            && self.is_cut_off(repository, &oldest.id)?
        {
            changesets.pop();
            if changesets.is_empty() {
                return Err(GitError("this shallow clone lacks its parent".to_owned()));
            }
        }
        Ok(changesets)
    }

    fn is_cut_off(&self, repository: &Path, id: &str) -> Result<bool, GitError> {
        let list =
            self.ask(repository, &["rev-parse", "--git-path", "shallow"])?.unwrap_or_default();
        Ok(fs::read_to_string(repository.join(list)).is_ok_and(|ids| ids.contains(id)))
    }

    pub(super) fn blame(
        &self,
        checkout: &Path,
        file: &Path,
        line: Option<u32>,
    ) -> Result<BlamedFile, GitError> {
        let contents = read_text(&checkout.join(file))?;
        let count = contents.lines().count();
        if line == Some(0) {
            return Err(GitError("lines count from 1".to_owned()));
        }
        if line.is_some_and(|line| line as usize > count) {
            return Err(GitError(format!(
                "it has only {count} line{}",
                if count == 1 { "" } else { "s" }
            )));
        }
        let range = line.map(|line| format!("-L{line},{line}"));
        let command = Vec::from_iter(
            ["blame", "--porcelain", "--no-textconv", "--no-root"]
                .into_iter()
                .chain(range.as_deref()),
        );
        let error = match self.run_on_file(checkout, &command, file) {
            Ok(printed) => {
                let is_cut_off = |id: &str| self.is_cut_off(checkout, id);
                return porcelain::blamed_file(&printed.unwrap_or_default(), is_cut_off);
            }
            Err(error) => error,
        };
        let in_head = format!("HEAD:{}", file.display());
        if self.ask(checkout, &["rev-parse", "--quiet", "--verify", &in_head])?.is_some() {
            return Err(error);
        }
        let lines = (1..)
            .zip(contents.lines())
            .filter(|(number, _)| line.is_none_or(|line| line == *number));
        let uncommitted = |(original_number, text): (u32, &str)| BlamedLine {
            source: 0,
            original_number,
            text: text.to_owned(),
        };
        Ok(BlamedFile {
            sources: vec![LineSource { commit: None, path: file.to_owned(), is_cut_off: false }],
            lines: lines.map(uncommitted).collect(),
        })
    }

    pub(super) fn is_committed(&self, checkout: &Path, file: &Path) -> Result<bool, GitError> {
        let command = ["diff", "--quiet", "--no-ext-diff", "--no-textconv", "HEAD"];
        Ok(self.run_on_file(checkout, &command, file)?.is_some())
    }
}

fn read_text(file: &Path) -> Result<String, GitError> {
    let failed = |error: std::io::Error| GitError(error.to_string());
    let metadata = file.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(GitError("it is not a file".to_owned()));
    }
    if metadata.len() > BlamedFile::MAX_BYTES {
        return Err(GitError(format!("it is over {} MiB", BlamedFile::MAX_BYTES >> 20)));
    }
    let bytes = fs::read(file).map_err(failed)?;
    if bytes.iter().take(BINARY_PROBE_BYTES).any(|&byte| byte == 0) {
        return Err(GitError("it is binary".to_owned()));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
