//! Submodules. Each checkout has its own clone of them, and none of this uses the network.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Change, Entry, Layout};
use crate::build_folders::in_one_step;
use crate::git::{Runner, fields};
use crate::{MergeError, ObjectId, Progress, RepoPath, Repository, Surroundings};

impl Repository {
    /// Each submodule in a checkout's index, with its commit.
    fn submodules(&self, checkout: &Path) -> Result<Vec<(RepoPath, ObjectId)>, MergeError> {
        let listing = self.git_in(checkout, &["ls-files", "--stage", "-z"]).bytes()?;
        let entries = fields(&listing).filter(|line| line.starts_with(b"160000 "));
        Ok(entries
            .filter_map(|line| Entry::parse(line, 1))
            .map(|(path, entry)| (path, entry.id))
            .collect())
    }

    /// A submodule has an object store of its own, so it gets none of the scratch one's variables.
    fn git_in_submodule(&self, folder: &Path, arguments: &[&str]) -> Runner<'_> {
        Runner::new(&*self.git, folder, arguments).without_hooks()
    }

    fn has_commit(&self, submodule: &Path, commit: &ObjectId) -> bool {
        let look = self
            .git_in_submodule(submodule, &["cat-file", "-e"])
            .variable("GIT_NO_LAZY_FETCH", "1");
        is_cloned(submodule) && look.arg(commit).done().is_ok()
    }

    /// Clones each empty submodule of `target` from the first of the `sources` that has its commit.
    /// Returns those that some source has, but without that commit.
    pub(crate) fn fill_submodules(
        &self,
        target: &Path,
        sources: &[PathBuf],
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<PathBuf>, MergeError> {
        let mut lacking = Vec::new();
        let mut checkouts = vec![PathBuf::new()];
        while let Some(outer) = checkouts.pop() {
            if !target.join(&outer).join(".gitmodules").exists() {
                continue;
            }
            for (path, commit) in self.submodules(&target.join(&outer))? {
                let path = outer.join(path.as_path());
                let folder = target.join(&path);
                let clones = Vec::from_iter(
                    sources
                        .iter()
                        .map(|source| source.join(&path))
                        .filter(|folder| is_cloned(folder)),
                );
                if is_empty(&folder) {
                    let Some(source) =
                        clones.iter().find(|source| self.has_commit(source, &commit))
                    else {
                        let reason =
                            format!("no checkout here has commit {commit:.8} of this submodule");
                        surroundings.report(Progress::NotCloned(&path, &reason));
                        lacking.extend((!clones.is_empty()).then_some(path));
                        continue;
                    };
                    surroundings.report(Progress::Cloning(&path));
                    in_one_step(target, &folder, |draft| {
                        self.clone_submodule(source, &commit, draft)
                    })?;
                }
                checkouts.push(path);
            }
        }
        Ok(lacking)
    }

    /// The clone gets the source's own `origin`, so that work in it can be pushed.
    fn clone_submodule(
        &self,
        source: &Path,
        commit: &ObjectId,
        clone: &Path,
    ) -> Result<(), MergeError> {
        let git = |arguments: &[&str]| self.git_in_submodule(clone, arguments);
        let copy = ["clone", "--quiet", "--no-checkout", "--origin=origin", "--", "."];
        self.git_in_submodule(source, &copy).arg(clone).done()?;
        git(&["checkout", "--quiet", "--no-recurse-submodules", "--detach"]).arg(commit).done()?;
        if let Some(url) =
            self.git_in_submodule(source, &["config", "remote.origin.url"]).maybe()?
        {
            let remote_refs = "+refs/remotes/origin/*:refs/remotes/origin/*";
            git(&FETCH).args(["--prune", "--", "origin", remote_refs]).done()?;
            git(&["config", "remote.origin.url", &url]).done()?;
        }
        Ok(())
    }

    /// The submodules with edits, or at a commit that the branch has never had them at.
    pub(crate) fn submodules_with_work(
        &self,
        checkout: &Path,
        tip: &ObjectId,
    ) -> Result<Vec<RepoPath>, MergeError> {
        let mut found = Vec::new();
        if !checkout.join(".gitmodules").exists() {
            return Ok(found);
        }
        for (path, recorded) in self.submodules(checkout)? {
            let folder = checkout.join(path.as_path());
            let mut has_work = self.has_edits(&folder)?;
            if !has_work && is_cloned(&folder) {
                let head = self.git_in_submodule(&folder, &["rev-parse", "HEAD"]).id()?;
                let earlier = self.git(&[
                    "log",
                    "-1",
                    "--format=%H",
                    "--no-patch",
                    "-m",
                    &format!("--find-object={head}"),
                ]);
                let earlier =
                    earlier.option("--literal-pathspecs").arg(tip).arg("--").arg(path.as_path());
                has_work = head != recorded && earlier.bytes()?.is_empty();
            }
            found.extend(has_work.then_some(path));
        }
        Ok(found)
    }

    /// The submodules with edits, or with commits that are neither pushed nor in the main checkout's clone.
    pub(crate) fn submodules_with_only_copy(
        &self,
        checkout: &Path,
        main: Option<&Path>,
    ) -> Result<Vec<RepoPath>, MergeError> {
        let mut found = Vec::new();
        for (path, _) in self.submodules(checkout)? {
            let folder = checkout.join(path.as_path());
            let mut has_work = self.has_edits(&folder)?;
            if !has_work && is_cloned(&folder) {
                let unpushed = [
                    "rev-list",
                    "HEAD",
                    "--branches",
                    "--glob=refs/stash*",
                    "--not",
                    "--remotes",
                    "--tags",
                ];
                let unpushed = self.git_in_submodule(&folder, &unpushed).text()?;
                let is_kept = |commit: &str| {
                    main.is_some_and(|main| {
                        self.has_commit(&main.join(path.as_path()), &ObjectId(commit.into()))
                    })
                };
                has_work = !unpushed.lines().all(is_kept);
            }
            found.extend(has_work.then_some(path));
        }
        Ok(found)
    }

    fn has_edits(&self, submodule: &Path) -> Result<bool, MergeError> {
        if !is_cloned(submodule) {
            return Ok(submodule.is_dir() && !is_empty(submodule));
        }
        let status =
            ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
        Ok(!self.git_in_submodule(submodule, &status).bytes()?.is_empty())
    }

    /// A commit that an agent made in a submodule is only in its worktree's clone. So when `changes`
    /// point a base at one, the clone in the base's `checkout` gets it too.
    pub(crate) fn keep_submodule_commits(
        &self,
        layout: &Layout,
        checkout: &Path,
        changes: &[Change],
    ) -> Result<(), MergeError> {
        for Change { path, new, .. } in changes {
            let Some(commit) =
                new.as_ref().filter(|entry| entry.is_submodule()).map(|entry| &entry.id)
            else {
                continue;
            };
            let keeper = checkout.join(path.as_path());
            if !is_cloned(&keeper) || self.has_commit(&keeper, commit) {
                continue;
            }
            let mut clones =
                layout.worktrees.iter().map(|worktree| worktree.path.join(path.as_path()));
            if let Some(source) = clones.find(|clone| self.has_commit(clone, commit)) {
                let fetch = self.git_in_submodule(&keeper, &FETCH).config("protocol.version=2");
                fetch
                    .arg("--")
                    .arg(source)
                    .arg(format!("{commit}:refs/towpath/saved/{commit:.12}"))
                    .done()?;
            }
        }
        Ok(())
    }
}

const FETCH: [&str; 5] =
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

/// Without its `.git`, a command there would find the repository around it.
fn is_cloned(submodule: &Path) -> bool {
    submodule.join(".git").exists()
}

fn is_empty(folder: &Path) -> bool {
    !folder.is_symlink() && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}
