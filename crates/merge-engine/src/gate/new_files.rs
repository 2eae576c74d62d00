//! Which of a worktree's leftovers are held back.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use towpath_session_model::has_secret;

use super::rules::{self, CHECK_ATTR, IGNORE_FILE, filter_signature};
use super::{GateOptions, HeldBack, Objection, suspects};
use crate::repository::{Change, Commit, Dirt, Entry, Layout, Leftovers, Worktree, has_file};
use crate::{BranchName, MergeError, ObjectId, RepoPath, Repository};

const LARGE_BYTES: u64 = 10 << 20;

type Objections = BTreeMap<RepoPath, Objection>;

impl Repository {
    /// What is uncommitted in a branch's worktree, and what of it the gate holds back.
    pub(crate) fn leftovers(
        &self,
        layout: &Layout,
        worktree: &Worktree,
        base: Option<&BranchName>,
        options: &GateOptions,
    ) -> Result<Leftovers, MergeError> {
        let checkout = worktree.path.as_path();
        let dirt = self.dirt(&worktree.path)?;
        let edits = dirt.leftovers();
        let Some(branch) = worktree.branch.as_ref().filter(|_| !edits.is_empty()) else {
            return Ok(Leftovers::new(dirt, Vec::new()));
        };
        let tip = layout.tip_of(branch)?;
        let base_tip = base.map(|base| layout.base_tip(base));

        let mut new = Vec::from_iter(dirt.added.iter().filter(|path| !options.includes(path)));
        let mut held = self.dependency_folders(checkout, &tip.id, &new)?;
        let is_in_held_folder =
            |path: &RepoPath| path.as_path().ancestors().any(|place| held.contains_key(place));
        new.retain(|path| !is_in_held_folder(path));
        let mut written = Vec::from_iter(edits.iter().map(|edit| &edit.path));
        written.retain(|path| {
            !options.includes(path) && !is_in_held_folder(path) && has_file(checkout, path)
        });

        let mut hold = |paths: BTreeSet<RepoPath>, reason| {
            for path in paths {
                held.entry(path).or_insert(reason);
            }
        };
        if let Some(base_tip) = base_tip {
            hold(self.ignored_at(&base_tip.id, &new)?, Objection::IgnoredByBase);
            hold(self.missing_a_filter(checkout, &base_tip.id, &written)?, Objection::Unfiltered);
        }
        if !new.is_empty() {
            let earlier = worktree
                .started_as
                .as_ref()
                .filter(|started_as| *started_as != branch && layout.find(started_as).is_ok());
            for branch in earlier.into_iter().chain([branch]) {
                for tree in self.trees_before_syncs(branch, tip)? {
                    hold(self.ignored_at(&tree, &new)?, Objection::IgnoredBeforeSync);
                }
            }
        }
        for path in new {
            if !held.contains_key(path)
                && let Some(reason) = self.objection_to(checkout, path, &dirt)?
            {
                held.insert(path.clone(), reason);
            }
        }
        let held = held.into_iter().map(|(path, reason)| HeldBack { path, reason }).collect();
        Ok(Leftovers::new(dirt, held))
    }

    /// Which of the changes that a hook has staged on top of a `screened` tree are not to be committed,
    /// and the new files among them.
    pub(crate) fn screen_staged_by_hook(
        &self,
        checkout: &Path,
        screened: &ObjectId,
        mut staged: Vec<Change>,
        options: &GateOptions,
    ) -> Result<(Vec<Change>, Vec<HeldBack>), MergeError> {
        let added =
            staged.iter().filter(|change| change.old.is_none() && !options.includes(&change.path));
        let new = Vec::from_iter(added.map(|change| &change.path));
        let mut held = self.dependency_folders(checkout, screened, &new)?;
        let is_held = |held: &Objections, path: &RepoPath| {
            path.as_path().ancestors().any(|place| held.contains_key(place))
        };
        for path in new {
            if !is_held(&held, path)
                && let Some(reason) = self.objection_to(checkout, path, &Dirt::default())?
            {
                held.insert(path.clone(), reason);
            }
        }
        // `git add -u` stages a submodule that is behind, which would undo the base's move of it.
        staged.retain(|change| {
            change.old.iter().chain(&change.new).any(Entry::is_submodule)
                || is_held(&held, &change.path)
        });
        Ok((staged, held.into_iter().map(|(path, reason)| HeldBack { path, reason }).collect()))
    }

    /// A project that already tracks such a folder does so on purpose.
    fn dependency_folders(
        &self,
        checkout: &Path,
        tip: &ObjectId,
        new: &[&RepoPath],
    ) -> Result<Objections, MergeError> {
        let above = new.iter().flat_map(|path| path.as_path().ancestors().skip(1));
        let mut folders = Vec::<RepoPath>::new();
        for folder in BTreeSet::from_iter(above.filter(|folder| folder.parent().is_some())) {
            let is_inside_last =
                folders.last().is_some_and(|last| folder.starts_with(last.as_path()));
            if !is_inside_last && suspects::is_dependency_folder(&checkout.join(folder)) {
                folders.push(folder.into());
            }
        }
        // A rule such as `node_modules/` does not ignore a link to the main checkout's folder.
        let is_link =
            |path: &Path| suspects::has_dependency_name(path) && checkout.join(path).is_symlink();
        folders.extend(new.iter().copied().filter(|path| is_link(path.as_path())).cloned());
        let tracked = self.entries_at(tip, &folders)?;
        folders.retain(|folder| !tracked.contains_key(folder));
        Ok(folders.into_iter().map(|folder| (folder, Objection::DependencyFolder)).collect())
    }

    fn missing_a_filter(
        &self,
        checkout: &Path,
        base_tip: &ObjectId,
        paths: &[&RepoPath],
    ) -> Result<BTreeSet<RepoPath>, MergeError> {
        let wanted = self.attribute_at(base_tip, "filter", paths)?;
        let applied = self.filters_in(checkout, &Vec::from_iter(wanted.keys()))?;
        let is_missing = |(path, filter): &(RepoPath, String)| applied.get(path) != Some(filter);
        Ok(wanted.into_iter().filter(is_missing).map(|(path, _)| path).collect())
    }

    /// Git skips a filter that is not installed. Most are optional, but the known ones are not.
    fn filters_in(
        &self,
        checkout: &Path,
        paths: &[&RepoPath],
    ) -> Result<BTreeMap<RepoPath, String>, MergeError> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        let mut filters = rules::values(self.git_in(checkout, &CHECK_ATTR), "filter", paths)?;
        let installed = ["config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$"];
        let installed = self.git_in(checkout, &installed).maybe()?.unwrap_or_default();
        filters.retain(|_, filter| {
            filter_signature(filter).is_none() || installed.contains(&format!("filter.{filter}."))
        });
        Ok(filters)
    }

    /// The trees that a branch had before a merge, pull or rebase changed what it ignores.
    fn trees_before_syncs(
        &self,
        branch: &BranchName,
        tip: &Commit,
    ) -> Result<Vec<ObjectId>, MergeError> {
        let reflog = self.reflog(branch)?;
        let synced = reflog.array_windows().filter(|[next, _]| !next.is_plain_commit());
        let pairs = Vec::from_iter(synced.map(|[_, before]| (&before.commit.tree, &tip.tree)));
        let changed_rules =
            self.diffs_with(&pairs, &["--", &format!(":(glob)**/{IGNORE_FILE}")])?;
        let mut trees = Vec::new();
        let mut seen = Vec::new();
        for ((tree, _), changes) in pairs.into_iter().zip(changed_rules) {
            if !changes.is_empty() && !seen.contains(&changes) {
                trees.push(tree.clone());
                seen.push(changes);
            }
        }
        Ok(trees)
    }

    fn objection_to(
        &self,
        checkout: &Path,
        path: &RepoPath,
        dirt: &Dirt,
    ) -> Result<Option<Objection>, MergeError> {
        if suspects::has_secret_name(path.as_path()) {
            return Ok(Some(Objection::SecretName));
        }
        if dirt.only_staged.contains(path) {
            let staged = OsString::from_iter([":0:".as_ref(), path.as_path().as_os_str()]);
            let size = self.git_in(checkout, &["cat-file", "-s"]).arg(&staged).text()?;
            if size.parse().is_ok_and(|size: u64| size > LARGE_BYTES) {
                return Ok(Some(Objection::Large));
            }
            if holds_secret(&self.git_in(checkout, &["cat-file", "blob"]).arg(&staged).bytes()?) {
                return Ok(Some(Objection::SecretContent));
            }
        }
        let file = checkout.join(path.as_path());
        let Some(metadata) = file.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
            return Ok(None);
        };
        if metadata.len() > LARGE_BYTES {
            let is_for_lfs =
                self.filters_in(checkout, &[path])?.values().any(|filter| filter == "lfs");
            return Ok((!is_for_lfs).then_some(Objection::Large));
        }
        let bytes = fs::read(&file).map_err(MergeError::at(&file))?;
        Ok(holds_secret(&bytes).then_some(Objection::SecretContent))
    }
}

fn holds_secret(bytes: &[u8]) -> bool {
    has_secret(&String::from_utf8_lossy(bytes))
}
