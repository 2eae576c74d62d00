//! Secrets in what is about to be pushed. The gate reads only new files, but a push cannot be taken
//! back, so every line that it adds is read.

use std::collections::BTreeSet;

use towpath_session_model::has_secret;

use crate::git::fields;
use crate::survey::Subject;
use crate::{HeldBack, MergeError, Objection, RepoPath, Repository, Request};

impl Repository {
    /// The leftovers that add a secret.
    pub(crate) fn secrets_in_edits(
        &self,
        subject: &Subject<'_>,
        request: &Request,
    ) -> Result<Vec<HeldBack>, MergeError> {
        if !subject.has_leftovers() {
            return Ok(Vec::new());
        }
        let diff = ["diff-tree", "-r", subject.tip.tree.as_str(), subject.head.tree.as_str()];
        let files = self.files_given_secrets(&diff, request)?.into_iter();
        Ok(files.map(|path| HeldBack { path, reason: Objection::SecretContent }).collect())
    }

    /// The files to which a commit that no remote has adds a secret, even if a later one takes it out.
    pub(crate) fn secrets_in_commits(
        &self,
        subject: &Subject<'_>,
        request: &Request,
    ) -> Result<Vec<RepoPath>, MergeError> {
        let log = ["log", "--format=", "--no-show-signature", "--full-history"];
        let range = [subject.tip.id.as_str(), "--not", subject.base_tip.id.as_str(), "--remotes"];
        self.files_given_secrets(&[log, range].concat(), request)
    }

    /// Reads the patches of a git `command`, and those of each file only if they have a secret between them.
    fn files_given_secrets(
        &self,
        command: &[&str],
        request: &Request,
    ) -> Result<Vec<RepoPath>, MergeError> {
        let run = |form: [&str; 2], path: Option<&RepoPath>| {
            let plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-renames"];
            let git = self.git(command).option("--literal-pathspecs").args(plain).args(form);
            git.arg("--").args(path.map(RepoPath::as_path)).bytes()
        };
        let adds_secret = |path: Option<&RepoPath>| {
            run(["--patch", "--unified=0"], path).map(|patch| patch_adds_secret(&patch))
        };
        let mut files = Vec::new();
        if adds_secret(None)? {
            let names = run(["--name-only", "-z"], None)?;
            for path in BTreeSet::from_iter(fields(&names).map(RepoPath::from_bytes)) {
                if !request.gate.includes(&path) && adds_secret(Some(&path))? {
                    files.push(path);
                }
            }
        }
        Ok(files)
    }
}

fn patch_adds_secret(patch: &[u8]) -> bool {
    let patch = String::from_utf8_lossy(patch);
    has_secret(&Vec::from_iter(patch.lines().filter_map(|line| line.strip_prefix('+'))).join("\n"))
}
