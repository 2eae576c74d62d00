//! Making a session's branch and worktree.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_path;

use super::Turn;
use crate::heavy::{self, Purpose};
use crate::hooks::{Event, Topic};
use crate::names::SESSION_PREFIX;
use crate::repository::Layout;
use crate::{AgentIds, BranchName, Check, Error, Progress, Repository, Request, Surroundings};

pub(super) const WORKTREES: &str = ".towpath/worktrees";
const NAME_BYTES: usize = 100;

/// The branch and worktree to make.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewWorktree {
    /// The branch is `towpath/NAME`.
    pub name: String,
    /// Whether to put a number after a name that is in use, rather than refuse it.
    pub may_number: bool,
    /// The branch to start from and to land on. The default is the repository's default branch.
    pub base: Option<BranchName>,
    /// The folder to make it in, from the main checkout. `{project}` is the name of that checkout.
    pub parent: String,
}

impl NewWorktree {
    /// One of this name in `.towpath/worktrees`, where a harness that trusts the project trusts it too.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), may_number: false, base: None, parent: WORKTREES.to_owned() }
    }
}

/// A worktree that is ready to be worked in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Created {
    /// Its branch.
    pub branch: BranchName,
    /// What that lands on, if there is such a branch.
    pub base: Option<BranchName>,
    /// Its folder.
    #[serde(serialize_with = "lossy_path")]
    pub worktree: PathBuf,
    /// The `session-created` hooks that were run.
    pub hooks: Vec<Check>,
    /// The variables that they set for the agent.
    #[serde(skip)]
    pub values: BTreeMap<String, String>,
}

impl Repository {
    /// Makes a branch with its base recorded, and a worktree with the base's build folders, and runs
    /// the `session-created` hooks there.
    pub fn create(
        &self,
        new: &NewWorktree,
        surroundings: &dyn Surroundings,
    ) -> Result<Created, Error> {
        let (branch, worktree) = self.in_turn(surroundings, |turn| turn.create(new))?;
        self.furnish(branch, worktree, surroundings)
    }

    /// Checks a branch out again in the folder that its worktree was in, and prepares it as
    /// [`create`](Self::create) does.
    pub fn recreate(
        &self,
        branch: &BranchName,
        folder: &Path,
        surroundings: &dyn Surroundings,
    ) -> Result<Created, Error> {
        let branch = self.in_turn(surroundings, |turn| {
            let layout = self.layout()?;
            let branch = layout.find(branch)?;
            if let Some(other) = layout.checkouts(&branch).find(|own| own.path != folder) {
                return Err(Error::CheckedOut {
                    branch: branch.clone(),
                    checkout: other.path.clone(),
                });
            }
            turn.check_out(&layout, &branch, folder).map(|()| branch)
        })?;
        self.furnish(branch, folder.to_owned(), surroundings)
    }

    /// This takes long, so other changes go on meanwhile.
    fn furnish(
        &self,
        branch: BranchName,
        worktree: PathBuf,
        surroundings: &dyn Surroundings,
    ) -> Result<Created, Error> {
        let layout = self.layout()?;
        let base = layout.resolve(&Request::new(branch.clone())).ok().map(|(_, base)| base);
        let main = || layout.worktrees.iter().find(|own| own.is_main && !own.is_missing);
        if let Some(source) = base.as_ref().and_then(|base| layout.checkout(base)).or_else(main) {
            heavy::clone_folders(self, &source.path, &worktree, Purpose::Session, surroundings)?;
        }
        let topic = Topic { branch: &branch, base: base.as_ref(), worktree: Some(&worktree) };
        let (hooks, values) =
            self.run_lifecycle(&layout, Event::Created, topic, &AgentIds::default(), surroundings)?;
        Ok(Created { branch, base, worktree, hooks, values })
    }
}

impl Turn<'_> {
    fn create(&self, new: &NewWorktree) -> Result<(BranchName, PathBuf), Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let base = new
            .base
            .as_ref()
            .map_or_else(|| layout.default_branch(), |base| layout.find_base(base))?;
        let (branch, folder) = self.choose_place(&layout, new)?;
        let (git, tip) =
            (|arguments: &[&str]| self.writing(repository.git(arguments)), &layout.tip(&base).id);
        // An entry may have outlived an earlier branch of this name.
        repository.strike_from_order(std::slice::from_ref(&branch))?;
        // The base comes first, so that a fork which is cut off is never taken to land on the default branch.
        git(&["config", "--local", &format!("branch.{branch}.towpathBase"), base.as_str()])?
            .done()?;
        let made = git(&["branch", "--no-track", branch.as_str(), tip.as_str()])?
            .done()
            .and_then(|()| self.check_out(&layout, &branch, &folder));
        if made.is_err() && !folder.exists() {
            git(&["update-ref", "-d", &branch.full(), tip.as_str()])?.answer()?;
            git(&["config", "--local", "--remove-section", &format!("branch.{branch}")])?
                .answer()?;
        }
        made.map(|()| (branch, folder))
    }

    fn choose_place(
        &self,
        layout: &Layout,
        new: &NewWorktree,
    ) -> Result<(BranchName, PathBuf), Error> {
        let name = new.name.strip_prefix(SESSION_PREFIX).unwrap_or(&new.name);
        let is_plain = name.len() <= NAME_BYTES
            && name.starts_with(char::is_alphanumeric)
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "-_./".contains(character));
        let full = BranchName::of_session(name).full();
        if !is_plain || self.repository.git(&["check-ref-format", &full]).maybe()?.is_none() {
            return Err(Error::BadName { name: new.name.clone() });
        }
        let project = self.repository.project_folder(layout);
        let parent = new
            .parent
            .replace("{project}", &project.file_name().unwrap_or_default().to_string_lossy());
        let parent = without_dots(&project.join(parent));
        let place =
            |name: String| (BranchName::of_session(&name), parent.join(name.replace('/', "-")));
        let is_free = |(branch, folder): &(BranchName, PathBuf)| {
            [branch, &branch.session_name().into()].iter().all(|name| layout.find(name).is_err())
                && !layout.has_branch_around(branch)
                && folder.symlink_metadata().is_err()
                && layout.worktrees.iter().all(|own| own.path != *folder)
        };
        let numbered =
            (2..).take_while(|_| new.may_number).map(|number| format!("{name}-{number}"));
        let mut places = [name.to_owned()].into_iter().chain(numbered).map(place);
        places.find(is_free).ok_or_else(|| Error::NameInUse { name: name.to_owned() })
    }

    fn check_out(&self, layout: &Layout, branch: &BranchName, folder: &Path) -> Result<(), Error> {
        let repository = self.repository;
        if let Ok(inside) = folder.strip_prefix(repository.project_folder(layout)) {
            repository.exclude(if inside.starts_with(WORKTREES) {
                WORKTREES.as_ref()
            } else {
                inside
            })?;
        }
        self.surroundings.report(Progress::MakingWorktree(branch, folder));
        // This takes the place of git's record of a worktree that was in the same folder, and is gone.
        let force = layout.checkouts(branch).any(|own| own.is_missing).then_some("--force");
        let add = repository.git(&["worktree", "add", "--quiet"]).args(force).arg("--").arg(folder);
        let (was_there, added) =
            (folder.join(".git").exists(), self.writing(add.arg(branch.as_str()))?.done());
        match added {
            // Git takes back a checkout that fails, and keeps one whose `post-checkout` hook does.
            Err(error) if !was_there && folder.join(".git").exists() => {
                self.surroundings
                    .report(Progress::GitSaid(&format!("the post-checkout hook failed: {error}")));
                Ok(())
            }
            added => added,
        }
    }
}

/// The path as git will list it, although its end is not there yet.
fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut real, part| {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        real.canonicalize().unwrap_or(real)
    })
}
