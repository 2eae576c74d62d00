//! What a branch would change, line by line.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::Subject;
use crate::git::{Runner, fields};
use crate::repository::{Layout, Logged, Prediction};
use crate::{
    Blocker, BranchName, HeldBack, MergeError, ObjectId, Outcome, RepoPath, Repository, Request,
};

/// No setting of the user's has another program run, or leaves a change out.
const PLAIN: [&str; 6] = [
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--find-renames",
    "--ignore-submodules=none",
];

/// One of a branch's own commits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchCommit {
    /// Its id.
    pub id: ObjectId,
    /// The first line of its message.
    pub subject: String,
    /// Whether it is a merge.
    pub is_merge: bool,
}

/// How much a file changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LineCount {
    /// The file.
    pub path: RepoPath,
    /// What it was called, if it is renamed.
    pub renamed_from: Option<RepoPath>,
    /// How many lines are added. It is null for a binary file.
    pub added: Option<usize>,
    /// How many are removed.
    pub removed: Option<usize>,
}

/// What landing a branch would change in its base. If the two conflict, it is what the branch has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// The branch.
    pub branch: BranchName,
    /// Its base.
    pub base: BranchName,
    /// Whether git can merge it.
    pub outcome: Outcome,
    /// The paths that conflict.
    pub conflicts: Vec<RepoPath>,
    /// The uncommitted files that are left out, since the gate holds them back.
    pub held_back: Vec<HeldBack>,
    /// Each file that changes.
    pub lines: Vec<LineCount>,
    /// The changes, as `git diff` gives them, except that a byte which is not UTF-8 is written like `<E9>`.
    pub patch: String,
    /// For each merge on the branch that had a conflict or was edited, a line `merge ID SUBJECT` and a diff from
    /// what git made of it to what was committed.
    pub resolutions: String,
}

impl Repository {
    /// What would land, leftovers included, in these `paths` or else in all. This changes nothing.
    pub fn diff_to_land(&self, request: &Request, paths: &[PathBuf]) -> Result<Diff, MergeError> {
        let looking = self.offline().read_only()?;
        let layout = self.layout()?;
        let subject = looking.subject(&layout, request)?;
        if let Some(reason) = subject.prediction.doubt() {
            return Err(Blocker::Unchecked { reason }.into());
        }
        Ok(Diff {
            lines: looking.line_counts(&layout, &subject, paths)?,
            patch: with_bytes_named(
                &looking.compare(&layout, &subject, &["--patch"], paths).bytes()?,
            ),
            resolutions: looking.resolutions(&layout, &subject, paths)?,
            outcome: subject.prediction.outcome(),
            conflicts: subject.prediction.conflicts().to_vec(),
            held_back: subject.leftovers.held_back,
            branch: subject.branch,
            base: subject.base,
        })
    }

    /// The shell command that git would show a diff through. None if it would use none.
    pub fn pager(&self) -> Result<Option<String>, MergeError> {
        let for_diffs = self.git(&["config", "--type=bool-or-str", "pager.diff"]).maybe()?;
        let command = match for_diffs.filter(|setting| setting != "true") {
            Some(setting) => Some(setting),
            None => self.git(&["var", "GIT_PAGER"]).maybe()?,
        };
        Ok(command.filter(|command| !["", "cat", "false"].contains(&command.as_str())))
    }

    pub(crate) fn branch_commits(
        &self,
        layout: &Layout,
        subject: &Subject<'_>,
    ) -> Result<Vec<BranchCommit>, MergeError> {
        let commits =
            self.own_commits(layout, &subject.branch, &subject.tip.id, &subject.base_tip.id)?;
        let describe = |commit: &Logged| BranchCommit {
            id: commit.commit.id.clone(),
            subject: commit.subject().to_owned(),
            is_merge: commit.is_merge(),
        };
        Ok(commits.iter().map(describe).collect())
    }

    pub(super) fn line_counts(
        &self,
        layout: &Layout,
        subject: &Subject<'_>,
        paths: &[PathBuf],
    ) -> Result<Vec<LineCount>, MergeError> {
        let listing = self.compare(layout, subject, &["--numstat", "-z"], paths).bytes()?;
        let mut fields = fields(&listing);
        let mut next = || {
            let mut parts = fields.next()?.splitn(3, |&byte| byte == b'\t');
            let mut number = || str::from_utf8(parts.next()?).ok()?.parse().ok();
            let added = number();
            let removed = number();
            // A renaming has its two paths in the fields that follow.
            let (renamed_from, path) = match parts.next()? {
                b"" => (fields.next(), fields.next()?),
                path => (None, path),
            };
            let renamed_from = renamed_from.map(RepoPath::from_bytes);
            Some(LineCount { path: RepoPath::from_bytes(path), renamed_from, added, removed })
        };
        Ok(std::iter::from_fn(&mut next).collect())
    }

    fn compare(
        &self,
        layout: &Layout,
        subject: &Subject<'_>,
        format: &[&str],
        paths: &[PathBuf],
    ) -> Runner<'_> {
        let trees = match (&subject.prediction, &subject.fork_point) {
            (Prediction::Clean(tree), _) => [&subject.base_tip.tree, tree],
            (_, fork_point) => {
                [&fork_point.as_ref().unwrap_or(subject.base_tip).tree, &subject.head.tree]
            }
        };
        self.showing(layout, subject, "diff").args(format).args(trees).arg("--").args(paths)
    }

    fn resolutions(
        &self,
        layout: &Layout,
        subject: &Subject<'_>,
        paths: &[PathBuf],
    ) -> Result<String, MergeError> {
        let mut text = String::new();
        for merge in self.branch_commits(layout, subject)?.iter().filter(|commit| commit.is_merge) {
            let show = self.showing(layout, subject, "show").args([
                "--remerge-diff",
                "--no-show-signature",
                "--format=",
            ]);
            let patch = show.arg(&merge.id).arg("--").args(paths).text()?;
            if !patch.is_empty() {
                text +=
                    &format!("merge {:.8} {}\n{}\n", merge.id, merge.subject, patch.trim_start());
            }
        }
        Ok(text)
    }

    /// In the base's checkout, whose attributes say which files are binary.
    fn showing(&self, layout: &Layout, subject: &Subject<'_>, command: &str) -> Runner<'_> {
        let site = layout.merge_site(&subject.base);
        let runner =
            site.map_or_else(|| self.git(&[command]), |site| self.git_in(site, &[command]));
        runner.config("core.quotePath=false").args(PLAIN)
    }
}

/// A change from one such byte to another must show.
fn with_bytes_named(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("<{byte:02X}>")));
    }
    text
}
