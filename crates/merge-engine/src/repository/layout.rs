//! The branches and worktrees at one moment, and which base each branch has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use towpath_platform::parallel;

use super::stacks::LandedParent;
use super::{Commit, GitHooks, Replacement, Upstream, Worktree};
use crate::git::fields;
use crate::{Blocker, BranchName, MergeError, ObjectId, Operation, Repository, Request};

const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];
/// Branches of these names, or in folders of these names, go on after they have been merged.
const LONG_LIVED: [&str; 8] =
    ["dev", "develop", "development", "next", "production", "release", "stable", "staging"];

pub(crate) const HALF_MADE: &str = "git did not finish making";

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) worktrees: Vec<Worktree>,
    tips: BTreeMap<BranchName, Commit>,
    pub(super) remote_tips: BTreeMap<BranchName, Commit>,
    pub(crate) upstreams: BTreeMap<BranchName, Upstream>,
    /// Branches that only name another, as `master` often does after a renaming.
    aliases: BTreeMap<BranchName, BranchName>,
    pub(crate) recorded_bases: BTreeMap<BranchName, BranchName>,
    /// The recorded bases that have landed, each with what it landed on.
    pub(crate) landed_parents: BTreeMap<BranchName, LandedParent>,
    pub(crate) replacements: BTreeMap<BranchName, Vec<Replacement>>,
    /// The name that each branch was started as, unless it has the default prefix.
    pub(super) session_names: BTreeMap<BranchName, String>,
    default: Option<BranchName>,
    pub(crate) git_hooks: GitHooks,
}

impl Repository {
    pub(crate) fn layout(&self) -> Result<Layout, MergeError> {
        let format = "--format=%(objectname) %(tree) %(refname) %(symref) %(upstream) %(upstream:remoteref) %(upstream:remotename)";
        let refs = || self.git(&["for-each-ref", format, "refs/heads", "refs/remotes"]).text();
        let keys = r"^(branch\..*\.towpath[a-z]*|init\.defaultbranch|core\.hookspath)$";
        let settings = || self.git(&["config", "-z", "--type=path", "--get-regexp", keys]).maybe();
        let (worktrees, (refs, settings)) =
            parallel::join(|| self.worktrees(), || (refs(), settings()));
        let mut layout = Layout { worktrees: worktrees?, ..Layout::default() };

        let remote_default = layout.read_refs(&refs?);
        let on_origin =
            remote_default.iter().filter_map(|name| name.as_str().strip_prefix("origin/"));
        let mut defaults = Vec::from_iter(on_origin.map(BranchName::from));
        self.match_spellings(&mut layout)?;
        if !layout.worktrees.iter().any(|worktree| worktree.is_main) {
            defaults.extend(self.head_branch(&self.common)?);
        }
        let mut hooks_path = None;
        for setting in fields(settings?.unwrap_or_default().as_bytes()).map(String::from_utf8_lossy)
        {
            let Some((key, value)) = setting.split_once('\n') else { continue };
            match key.strip_prefix("branch.").and_then(|key| key.rsplit_once('.')) {
                Some((branch, name)) => layout.read_setting(branch, name, value),
                None if key == "core.hookspath" => hooks_path = Some(value.into()),
                None => defaults.push(value.into()),
            }
        }
        layout.default = defaults
            .into_iter()
            .chain(USUAL_DEFAULTS.map(Into::into))
            .find_map(|name| layout.find(&name).ok())
            .or(remote_default.filter(|name| layout.remote_tips.contains_key(name)));
        self.measure_upstreams(&mut layout)?;
        let users = layout
            .default
            .as_ref()
            .and_then(|default| layout.checkout(default))
            .or(layout.main_checkout());
        let mut hooks =
            GitHooks::new(&self.common, hooks_path, users.map(|worktree| worktree.path.as_path()));
        hooks.is_off_default = users.is_some_and(|worktree| worktree.branch != layout.default);
        layout.git_hooks = hooks;
        layout.find_started();
        self.find_landed_parents(&mut layout)?;
        Ok(layout)
    }

    /// On a volume that ignores case, git lists `feat/b` as `Feat/b` once there is a `Feat/a`, while
    /// its worktree's `HEAD` has it as it was typed.
    fn match_spellings(&self, layout: &mut Layout) -> Result<(), MergeError> {
        for worktree in &mut layout.worktrees {
            if let Some(typed) =
                worktree.branch.clone().filter(|typed| !layout.tips.contains_key(typed))
                && let Some(listed) =
                    layout.tips.keys().find(|listed| listed.differs_only_in_case(&typed))
                && self.has_branch(&typed)?
            {
                worktree.branch = Some(listed.clone());
                layout.aliases.insert(typed, listed.clone());
            }
        }
        Ok(())
    }

    pub(crate) fn ignores_case(&self) -> Result<bool, MergeError> {
        let setting = || self.git(&["config", "--type=bool", "core.ignoreCase"]).maybe();
        Ok(self.common.join("head").exists() || setting()?.as_deref() == Some("true"))
    }

    /// The branch that `HEAD` names in a checkout's git folder.
    pub(crate) fn head_branch(&self, git_folder: &Path) -> Result<Option<BranchName>, MergeError> {
        let name = self
            .git_in(git_folder, &["symbolic-ref", "--quiet", "HEAD"])
            .option("--git-dir=.")
            .maybe()?;
        Ok(name.and_then(|name| BranchName::from_full(&name)))
    }
}

impl Layout {
    /// Returns the branch that `origin/HEAD` names.
    fn read_refs(&mut self, listing: &str) -> Option<BranchName> {
        let mut remote_default = None;
        for line in listing.lines() {
            let mut words = line.splitn(7, ' ');
            let [id, tree, name, target, tracking, there, remote] =
                std::array::from_fn(|_| words.next().unwrap_or_default());
            let commit = Commit { id: ObjectId(id.into()), tree: ObjectId(tree.into()) };
            match (BranchName::from_full(name), BranchName::from_full(target)) {
                (Some(name), Some(target)) => self.aliases.extend([(name, target)]),
                (Some(name), None) => {
                    let upstream = Upstream::parse(tracking, there, remote);
                    self.upstreams.extend(upstream.map(|upstream| (name.clone(), upstream)));
                    self.tips.insert(name, commit);
                }
                (None, _) if name == "refs/remotes/origin/HEAD" => {
                    remote_default = BranchName::from_remote(target)
                }
                (None, _) => self
                    .remote_tips
                    .extend(BranchName::from_remote(name).map(|name| (name, commit))),
            }
        }
        remote_default
    }

    fn read_setting(&mut self, branch: &str, name: &str, value: &str) {
        let real = |name: &str| self.find(&name.into()).unwrap_or(name.into());
        let branch = real(branch);
        match name {
            "towpathbase" => drop(self.recorded_bases.insert(branch, real(value))),
            "towpathname" => drop(self.session_names.insert(branch, value.to_owned())),
            "towpathreplaced" => {
                self.replacements.entry(branch).or_default().extend(Replacement::parse(value))
            }
            _ => {}
        }
    }

    /// The real name of a branch that exists.
    pub(crate) fn find(&self, name: &BranchName) -> Result<BranchName, MergeError> {
        let name = BranchName::from_full(name.as_str()).unwrap_or_else(|| name.clone());
        let name = self.aliases.get(&name).cloned().unwrap_or(name);
        if self.tips.contains_key(&name) {
            Ok(name)
        } else {
            Err(MergeError::NoSuchBranch { branch: name })
        }
    }

    /// The same for a base, which may be a remote branch, or a session's without its prefix.
    pub(crate) fn find_base(&self, name: &BranchName) -> Result<BranchName, MergeError> {
        self.find(name).or_else(|error| {
            self.find(&self.session_branch(name.as_str()))
                .ok()
                .or_else(|| self.find_remote(name))
                .ok_or(error)
        })
    }

    pub(crate) fn is_remote(&self, base: &BranchName) -> bool {
        !self.tips.contains_key(base)
    }

    /// Git cannot have both `a` and `a/b`, nor on some volumes both `a` and `A`.
    pub(crate) fn has_branch_around(&self, name: &BranchName) -> bool {
        let folded = |name: &BranchName| PathBuf::from(name.as_str().to_lowercase());
        let name = folded(name);
        self.tips
            .keys()
            .map(folded)
            .any(|other| other.starts_with(&name) || name.starts_with(&other))
    }

    pub(crate) fn same_but_for_case(&self, name: &BranchName) -> Option<&BranchName> {
        self.tips.keys().find(|other| other.differs_only_in_case(name))
    }

    pub(crate) fn branches_at(&self, commit: &ObjectId) -> Vec<BranchName> {
        self.tips
            .iter()
            .filter(|(_, tip)| tip.id == *commit)
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub(crate) fn is_long_lived(&self, branch: &BranchName) -> bool {
        let first_word = branch.as_str().split('/').next().unwrap_or_default();
        self.default.as_ref() == Some(branch)
            || USUAL_DEFAULTS.contains(&branch.as_str())
            || (LONG_LIVED.contains(&first_word) && !self.session_names.contains_key(branch))
    }

    /// Whether the branch `there` on a remote is something else than a local one that tracks it. Often it is really
    /// its base, as after `git switch -c fix origin/main`.
    pub(super) fn is_another_branch(&self, local: &BranchName, there: &BranchName) -> bool {
        let is_trunk = |name: &BranchName| {
            self.default.as_ref() == Some(name) || USUAL_DEFAULTS.contains(&name.as_str())
        };
        match self.find(there) {
            Ok(namesake) => namesake != *local,
            Err(_) => {
                (is_trunk(there) && !is_trunk(local))
                    || (self.is_long_lived(there) && !self.is_long_lived(local))
            }
        }
    }

    pub(crate) fn main_checkout(&self) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.is_main && !worktree.is_missing)
    }

    /// The folders of all checkouts, with those of these branches first.
    pub(crate) fn checkouts_from(&self, first: &[&BranchName]) -> Vec<PathBuf> {
        let others = self.worktrees.iter().filter(|worktree| !worktree.is_missing);
        first
            .iter()
            .filter_map(|branch| self.checkout(branch))
            .chain(others)
            .map(|worktree| worktree.path.clone())
            .collect()
    }

    /// The tip of a branch that [`find`](Self::find) or [`find_base`](Self::find_base) gave.
    pub(crate) fn tip(&self, branch: &BranchName) -> &Commit {
        self.tips.get(branch).unwrap_or_else(|| &self.remote_tips[branch])
    }

    pub(crate) fn tip_of(&self, name: &BranchName) -> Result<&Commit, MergeError> {
        Ok(self.tip(&self.find(name)?))
    }

    pub(crate) fn default_branch(&self) -> Result<BranchName, MergeError> {
        self.default.clone().ok_or(MergeError::NoDefaultBranch)
    }

    /// The branch and its base.
    pub(crate) fn resolve(
        &self,
        request: &Request,
    ) -> Result<(BranchName, BranchName), MergeError> {
        let branch = self.find(&request.branch)?;
        let base = match (&request.base, self.recorded_base(&branch)) {
            (Some(base), _) => self.find_base(base)?,
            (None, Some(base)) => (self.find(&base).ok().or_else(|| self.find_remote(&base)))
                .ok_or(MergeError::BaseGone { branch: branch.clone(), base })?,
            (None, None) => self.default_branch()?,
        };
        if branch == base { Err(MergeError::IsBase { branch }) } else { Ok((branch, base)) }
    }

    pub(crate) fn checkouts(&self, branch: &BranchName) -> impl Iterator<Item = &Worktree> {
        self.worktrees.iter().filter(move |worktree| worktree.branch.as_ref() == Some(branch))
    }

    /// Where a branch is checked out, if that folder is there.
    pub(crate) fn checkout(&self, branch: &BranchName) -> Option<&Worktree> {
        self.checkouts(branch).find(|worktree| !worktree.is_missing)
    }

    /// Git takes merge attributes from the checkout that it runs in, so this is where a merge into
    /// `branch` is tried.
    pub(crate) fn merge_site(&self, branch: &BranchName) -> Option<&Path> {
        let site =
            self.checkout(branch).or(self.worktrees.iter().find(|worktree| !worktree.is_missing));
        site.map(|worktree| worktree.path.as_path())
    }

    /// What git has open that involves a branch.
    pub(crate) fn operations(
        &self,
        branch: &BranchName,
    ) -> impl Iterator<Item = (Operation, &Worktree)> {
        let involved = |worktree: &&Worktree| {
            worktree.branch.as_ref() == Some(branch) || worktree.tied_up.contains(branch)
        };
        self.worktrees
            .iter()
            .filter(involved)
            .filter_map(|worktree| Some((worktree.operation?, worktree)))
    }

    /// Why a branch cannot be moved now, whatever to.
    pub(crate) fn holds(&self, branch: &BranchName) -> Vec<Blocker> {
        let open = |(operation, worktree): (_, &Worktree)| Blocker::InProgress {
            operation,
            checkout: worktree.path.clone(),
        };
        let unusable = |(number, worktree): (usize, &Worktree)| {
            let problem = match number {
                _ if worktree.is_missing => "is missing",
                _ if worktree.is_half_made => HALF_MADE,
                0 => return None,
                _ => "is not its only checkout",
            };
            Some(Blocker::CheckoutUnusable {
                branch: branch.clone(),
                checkout: worktree.path.clone(),
                problem: problem.to_owned(),
            })
        };
        self.operations(branch)
            .map(open)
            .chain(self.checkouts(branch).enumerate().filter_map(unusable))
            .collect()
    }
}
