//! The branches and worktrees at one moment, and which base each branch has.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Commit, Worktree};
use crate::git::fields;
use crate::{Blocker, BranchName, Error, ObjectId, Operation, Repository, Request};

const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

pub(crate) struct Layout {
    pub(crate) worktrees: Vec<Worktree>,
    tips: BTreeMap<BranchName, Commit>,
    /// Branches that only name another, as `master` often does after a renaming.
    aliases: BTreeMap<BranchName, BranchName>,
    pub(crate) recorded_bases: BTreeMap<BranchName, BranchName>,
    default: Option<BranchName>,
}

impl Repository {
    pub(crate) fn layout(&self) -> Result<Layout, Error> {
        let format = "--format=%(objectname) %(tree) %(refname) %(symref)";
        let refs =
            || self.git(&["for-each-ref", format, "refs/heads", "refs/remotes/origin/HEAD"]).text();
        let keys = r"^(branch\..*\.towpathbase|init\.defaultbranch)$";
        let settings = || self.git(&["config", "-z", "--get-regexp", keys]).maybe();
        let (worktrees, (refs, settings)) =
            rayon::join(|| self.worktrees(), || (refs(), settings()));
        let (tips, aliases, recorded_bases) = Default::default();
        let mut layout =
            Layout { worktrees: worktrees?, tips, aliases, recorded_bases, default: None };

        let mut defaults = Vec::new();
        for line in refs?.lines() {
            let mut words = line.split(' ');
            let [id, tree, name, target] =
                std::array::from_fn(|_| words.next().unwrap_or_default());
            match (BranchName::from_full(name), BranchName::from_full(target)) {
                (Some(name), Some(target)) => layout.aliases.extend([(name, target)]),
                (Some(name), None) => {
                    layout.tips.insert(
                        name,
                        Commit { id: ObjectId(id.into()), tree: ObjectId(tree.into()) },
                    );
                }
                (None, _) => defaults
                    .extend(target.strip_prefix("refs/remotes/origin/").map(BranchName::from)),
            }
        }
        if !layout.worktrees.iter().any(|worktree| worktree.is_main) {
            defaults.extend(self.head_branch(&self.common)?);
        }
        for setting in fields(settings?.unwrap_or_default().as_bytes()).map(String::from_utf8_lossy)
        {
            let Some((key, value)) = setting.split_once('\n') else { continue };
            match key.strip_prefix("branch.").and_then(|key| key.strip_suffix(".towpathbase")) {
                Some(branch) => layout.recorded_bases.extend([(branch.into(), value.into())]),
                None => defaults.push(value.into()),
            }
        }
        layout.default = defaults
            .into_iter()
            .chain(USUAL_DEFAULTS.map(Into::into))
            .find_map(|name| layout.find(&name).ok());
        Ok(layout)
    }

    /// The branch that `HEAD` names in a checkout's git folder.
    pub(crate) fn head_branch(&self, git_folder: &Path) -> Result<Option<BranchName>, Error> {
        let name = self
            .git_in(git_folder, &["symbolic-ref", "--quiet", "HEAD"])
            .option("--git-dir=.")
            .maybe()?;
        Ok(name.and_then(|name| BranchName::from_full(&name)))
    }
}

impl Layout {
    /// The real name of a branch that exists.
    pub(crate) fn find(&self, name: &BranchName) -> Result<BranchName, Error> {
        let name = BranchName::from_full(name.as_str()).unwrap_or_else(|| name.clone());
        let name = self.aliases.get(&name).cloned().unwrap_or(name);
        if self.tips.contains_key(&name) {
            Ok(name)
        } else {
            Err(Error::NoSuchBranch { branch: name })
        }
    }

    /// The same for a base that the user named, which may be a session's without its prefix.
    pub(crate) fn find_base(&self, name: &BranchName) -> Result<BranchName, Error> {
        self.find(name)
            .or_else(|error| self.find(&BranchName::of_session(name.as_str())).map_err(|_| error))
    }

    /// Git cannot have both `a` and `a/b`.
    pub(crate) fn has_branch_around(&self, name: &BranchName) -> bool {
        let name = Path::new(name.as_str());
        let mut others = self.tips.keys().map(|other| Path::new(other.as_str()));
        others.any(|other| other.starts_with(name) || name.starts_with(other))
    }

    /// The tip of a branch that [`find`](Self::find) gave.
    pub(crate) fn tip(&self, branch: &BranchName) -> &Commit {
        &self.tips[branch]
    }

    pub(crate) fn default_branch(&self) -> Result<BranchName, Error> {
        self.default.clone().ok_or(Error::NoDefaultBranch)
    }

    /// The branch and its base.
    pub(crate) fn resolve(&self, request: &Request) -> Result<(BranchName, BranchName), Error> {
        let branch = self.find(&request.branch)?;
        let base = match (&request.base, self.recorded_bases.get(&branch)) {
            (Some(base), _) => self.find_base(base)?,
            (None, Some(base)) => self
                .find(base)
                .map_err(|_| Error::BaseGone { branch: branch.clone(), base: base.clone() })?,
            (None, None) => self.default_branch()?,
        };
        if branch == base { Err(Error::IsBase { branch }) } else { Ok((branch, base)) }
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
