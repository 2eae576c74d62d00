//! A worktree at a commit from elsewhere, such as a pull request's head.

use std::path::{Path, PathBuf};

use crate::git::fields;
use crate::repository::Worktree;
use crate::{MergeError, Repository};

/// The commit to check out.
#[derive(Clone, Debug, Default)]
pub struct DetachedCheckout<'a> {
    /// The start of its folder's name.
    pub name: String,
    /// Its full id, as last heard.
    pub commit: &'a str,
    /// The remote's name or URL, to fetch from if the repository lacks that commit.
    pub remote: &'a str,
    /// The ref to fetch there.
    pub reference: String,
    /// Files and folders whose paths end like this, in any case and at any depth, are not written.
    pub left_out: Vec<&'a str>,
}

impl Repository {
    /// Returns a worktree on no branch, which an earlier call for the same name and commit may have made. No
    /// branch or other checkout changes, and no hook runs.
    pub fn check_out_detached(&self, wanted: &DetachedCheckout<'_>) -> Result<PathBuf, MergeError> {
        let find = |revision: &str| {
            self.git(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .maybe()
        };
        let commit = match find(wanted.commit)? {
            Some(commit) => commit,
            None => {
                let local = format!("refs/towpath/visits/{}", wanted.name);
                let fetch = [
                    "fetch",
                    "--quiet",
                    "--no-tags",
                    "--no-write-fetch-head",
                    "--no-recurse-submodules",
                    "--refmap=",
                    "--",
                ];
                let fetch = self
                    .git(&fetch)
                    .args([wanted.remote, &format!("+{}:{local}", wanted.reference)]);
                fetch.variable("GIT_TERMINAL_PROMPT", "0").without_hooks().done()?;
                self.git(&["rev-parse", "--verify", &local]).id()?.to_string()
            }
        };
        let layout = self.layout()?;
        let name = format!("{}-{commit:.7}", wanted.name);
        let is_usable = |worktree: &&Worktree| {
            worktree.path.ends_with(Path::new("worktrees").join(&name)) && !worktree.is_missing
        };
        if let Some(made) = layout.worktrees.iter().find(is_usable) {
            return Ok(made.path.clone());
        }
        let folder = self.worktrees_folder(&layout).join(name);
        let listed = layout.worktrees.iter().find(|worktree| worktree.path == folder);
        let add = self
            .git(&["worktree", "add", "--quiet", "--detach", "--no-checkout"])
            .args(listed.map(|_| "--force"));
        add.arg("--").arg(&folder).arg(&commit).without_hooks().done()?;
        self.fill(&folder, &wanted.left_out).inspect_err(|_| {
            _ = self.git(&["worktree", "remove", "--force", "--"]).arg(&folder).done();
        })?;
        Ok(folder)
    }

    /// What is left out is marked as skipped, so that git does not see it as deleted.
    fn fill(&self, folder: &Path, left_out: &[&str]) -> Result<(), MergeError> {
        let git = |arguments: &[&str]| self.git_in(folder, arguments).without_hooks();
        git(&["read-tree", "HEAD"]).done()?;
        let left_out =
            Vec::from_iter(left_out.iter().map(|path| format!("/{path}/").to_lowercase()));
        let is_left_out = |path: &&[u8]| {
            let path = format!("/{}/", String::from_utf8_lossy(path)).to_lowercase();
            left_out.iter().any(|part| path.contains(part))
        };
        let listing = git(&["ls-files", "-z"]).bytes()?;
        let (skipped, written): (Vec<&[u8]>, Vec<&[u8]>) = fields(&listing).partition(is_left_out);
        git(&["update-index", "--skip-worktree", "-z", "--stdin"]).feed(skipped.join(&0)).done()?;
        git(&["checkout-index", "--index", "-z", "--stdin"]).feed(written.join(&0)).done()
    }
}
