//! Making a session's branch and worktree.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::{lossy_path, mask_secrets};

use super::Turn;
use super::check_out::is_free;
use super::journal::{Creation, Journal, Pending};
use crate::build_folders::{self, Purpose};
use crate::hooks::{HookEvent, Topic};
use crate::names::SESSION_PREFIX;
use crate::repository::{Layout, NAME_FILE, real_path};
use crate::{AgentIds, BranchName, Check, MergeError, Repository, Request, Surroundings};

const NAME_BYTES: usize = 100;
/// This is in a worktree's git folder until it is ready for its agent, and is locked while it is prepared.
const UNFINISHED_FILE: &str = "towpath-unfinished";

/// How much of a prompt goes into a name.
const PROMPT_WORDS: usize = 4;
const PROMPT_BYTES: usize = 40;

/// The branch and worktree to make.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewWorktree {
    /// The branch is this name after the `prefix`.
    pub name: String,
    /// The default is `towpath/`.
    pub prefix: String,
    /// Whether the name is instead that of a local or a remote branch to work on.
    pub is_existing: bool,
    /// Whether to put a number after a name that is in use, rather than refuse it.
    pub may_number: bool,
    /// The branch to start from and to land on. The default is the repository's default branch.
    pub base: Option<BranchName>,
    /// The folder to make it in, from the main checkout. `{project}` is the name of that checkout.
    /// If this is empty, it is `PROJECT.towpath/worktrees` beside the checkout.
    pub parent: String,
}

impl NewWorktree {
    /// One that is named after the first words of a prompt, and numbered if that name is in use.
    pub fn named_after(prompt: &str) -> Self {
        // The name may be pushed.
        let prompt = mask_secrets(prompt).replace("[masked]", " ");
        let words = prompt
            .split(|character: char| !character.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let name = words.take(PROMPT_WORDS).map(str::to_lowercase).collect::<Vec<_>>().join("-");
        let name = name[..name.floor_char_boundary(PROMPT_BYTES)].trim_end_matches('-');
        Self { may_number: true, ..Self::named(if name.is_empty() { "session" } else { name }) }
    }

    /// One for a local or a remote branch that is there already.
    pub fn existing(branch: impl Into<String>) -> Self {
        Self { is_existing: true, ..Self::named(branch) }
    }

    /// One of this name, from the default branch and in the default place.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            prefix: SESSION_PREFIX.to_owned(),
            is_existing: false,
            may_number: false,
            base: None,
            parent: String::new(),
        }
    }
}

/// A worktree that is ready to be worked in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Created {
    /// Its branch.
    pub branch: BranchName,
    /// What to call it: the branch without its prefix.
    pub name: String,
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

/// A worktree that is checked out, and the claim to prepare it.
pub(super) struct Unfinished {
    branch: BranchName,
    folder: PathBuf,
    mark: PathBuf,
    _claim: File,
}

pub(super) enum Made {
    Unfinished(Unfinished),
    Ready(Created),
}

impl Created {
    /// One for which no hook has run.
    pub(super) fn new(layout: &Layout, branch: &BranchName, worktree: &Path) -> Self {
        Self {
            branch: branch.clone(),
            name: layout.session_name(branch).to_owned(),
            base: layout.resolve(&Request::new(branch.clone())).ok().map(|(_, base)| base),
            worktree: worktree.to_owned(),
            hooks: Vec::new(),
            values: BTreeMap::new(),
        }
    }
}

impl Unfinished {
    /// None if it is ready, or if someone else is preparing it.
    pub(super) fn claim(
        repository: &Repository,
        branch: &BranchName,
        folder: &Path,
    ) -> Option<Self> {
        let mark = repository.git_folder_of(folder)?.join(UNFINISHED_FILE);
        let claim = File::open(&mark).ok().filter(|claim| claim.try_lock().is_ok())?;
        Some(Self { branch: branch.clone(), folder: folder.to_owned(), mark, _claim: claim })
    }
}

impl Repository {
    /// Makes a branch with its base recorded, and a worktree with the base's submodules, git hooks and
    /// build folders, and runs the `session-created` hooks there. One that was cut off is finished.
    pub fn create(
        &self,
        new: &NewWorktree,
        surroundings: &dyn Surroundings,
    ) -> Result<Created, MergeError> {
        self.create_with(new, surroundings, &mut |_| ())
    }

    /// The same, with a last step of the caller's. Until that is done, a retry takes the worktree over.
    pub fn create_with(
        &self,
        new: &NewWorktree,
        surroundings: &dyn Surroundings,
        last_step: &mut dyn FnMut(&Created),
    ) -> Result<Created, MergeError> {
        let make = |turn: &Turn<'_>| {
            if new.is_existing { turn.adopt(new) } else { turn.create(new).map(Made::Unfinished) }
        };
        match self.in_turn(surroundings, make)? {
            Made::Unfinished(unfinished) => self.furnish(unfinished, surroundings, last_step),
            Made::Ready(created) => {
                last_step(&created);
                Ok(created)
            }
        }
    }

    /// Checks a branch out again in the folder that its worktree was in, and prepares it as
    /// [`create`](Self::create) does.
    pub fn recreate(
        &self,
        branch: &BranchName,
        folder: &Path,
        surroundings: &dyn Surroundings,
    ) -> Result<Created, MergeError> {
        let folder = real_path(folder);
        let unfinished = self.in_turn(surroundings, |turn| {
            let layout = turn.layout()?;
            let branch = layout.find(branch)?;
            if let Some(other) = layout.checkouts(&branch).find(|worktree| worktree.path != folder)
            {
                return Err(MergeError::CheckedOut {
                    branch: branch.clone(),
                    checkout: other.path.clone(),
                });
            }
            if let Some(unfinished) = Unfinished::claim(self, &branch, &folder) {
                return Ok(unfinished);
            }
            if !is_free(&folder) {
                return Err(MergeError::Taken { branch, taken: folder.display().to_string() });
            }
            turn.make(&layout, &Creation { branch, folder, start: None }, &[])
        })?;
        self.furnish(unfinished, surroundings, &mut |_| ())
    }

    /// This takes long, so other changes go on meanwhile. What is already there is passed over.
    fn furnish(
        &self,
        unfinished: Unfinished,
        surroundings: &dyn Surroundings,
        last_step: &mut dyn FnMut(&Created),
    ) -> Result<Created, MergeError> {
        let layout = self.layout()?;
        let Unfinished { branch, folder, mark, .. } = &unfinished;
        let mut created = Created::new(&layout, branch, folder);
        let base = created.base.clone();
        self.fill_submodules(folder, &layout.checkouts_from(&Vec::from_iter(&base)), surroundings)?;
        if let Some(source) =
            base.as_ref().and_then(|base| layout.checkout(base)).or(layout.main_checkout())
        {
            let mut also = Vec::from_iter(
                self.local_files
                    .iter()
                    .map(Path::new)
                    .filter(|file| source.path.join(file).is_file()),
            );
            also.extend(layout.git_hooks.place());
            build_folders::clone_folders(
                self,
                &source.path,
                folder,
                Purpose::Session { also: &also },
                surroundings,
            )?;
        }
        if surroundings.is_cancelled() {
            return Err(MergeError::Cancelled);
        }
        let topic = Topic { branch, base: base.as_ref(), worktree: Some(folder) };
        (created.hooks, created.values) = self.run_lifecycle(
            &layout,
            HookEvent::Created,
            topic,
            &AgentIds::default(),
            surroundings,
        )?;
        last_step(&created);
        fs::remove_file(mark).map_err(MergeError::at(mark))?;
        Ok(created)
    }
}

impl Turn<'_> {
    fn create(&self, new: &NewWorktree) -> Result<Unfinished, MergeError> {
        let repository = self.repository;
        let layout = self.layout()?;
        let base = new
            .base
            .as_ref()
            .map_or_else(|| layout.default_branch(), |base| layout.find_base(base))?;
        let name = self.plain_name(new)?;
        layout.report_divergence(&base, self.surroundings);
        let parent = self.parent_folder(&layout, &new.parent);
        let numbered =
            (2..).take_while(|_| new.may_number).map(|number| format!("{name}-{number}"));
        for name in [name.to_owned()].into_iter().chain(numbered) {
            let branch = BranchName::from(format!("{}{name}", new.prefix));
            let folder = parent.join(name.replace('/', "-"));
            let is_same = layout.checkout(&branch).is_some_and(|worktree| worktree.path == folder)
                && layout.recorded_bases.get(&branch) == Some(&base);
            if is_same && let Some(unfinished) = Unfinished::claim(repository, &branch, &folder) {
                return Ok(unfinished);
            }
            let is_taken = layout.find_base(&name.as_str().into()).is_ok()
                || layout.remote_branch_named(branch.as_str()).is_some()
                || layout.has_branch_around(&branch)
                || folder.symlink_metadata().is_ok()
                || layout.worktrees.iter().any(|worktree| worktree.path == folder)
                || repository.has_branch(&branch)?;
            if !is_taken {
                // An entry may have outlived an earlier branch of this name.
                repository.strike_from_order(std::slice::from_ref(&branch))?;
                let start = Some(layout.base_tip(&base).id.clone());
                let mut settings = vec![("towpathBase", base.as_str())];
                settings.extend(
                    (new.prefix != SESSION_PREFIX).then_some(("towpathName", name.as_str())),
                );
                return self.make(&layout, &Creation { branch, folder, start }, &settings);
            }
        }
        let branch = BranchName::from(format!("{}{name}", new.prefix));
        let name = name.to_owned();
        Err(
            match layout
                .remote_branch_named(branch.as_str())
                .filter(|_| layout.find(&branch).is_err())
            {
                Some(remote) => MergeError::NameOnRemote { name, remote_branch: remote.clone() },
                None => MergeError::NameInUse { name },
            },
        )
    }

    fn plain_name<'n>(&self, new: &'n NewWorktree) -> Result<&'n str, MergeError> {
        let given = &new.name;
        let name = given.strip_prefix(&new.prefix).unwrap_or(given);
        let is_plain = name.len() <= NAME_BYTES
            && name.starts_with(char::is_alphanumeric)
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "-_./".contains(character));
        let full = format!("refs/heads/{}{name}", new.prefix);
        if !is_plain || self.repository.git(&["check-ref-format", &full]).maybe()?.is_none() {
            return Err(MergeError::BadName { name: given.to_owned() });
        }
        Ok(name)
    }

    pub(super) fn parent_folder(&self, layout: &Layout, chosen: &str) -> PathBuf {
        if chosen.is_empty() {
            return self.repository.worktrees_folder(layout);
        }
        let project = self.repository.project_folder(layout);
        real_path(&project.join(
            chosen.replace("{project}", &project.file_name().unwrap_or_default().to_string_lossy()),
        ))
    }

    /// The branch is given these `settings`.
    pub(super) fn make(
        &self,
        layout: &Layout,
        creation: &Creation,
        settings: &[(&str, &str)],
    ) -> Result<Unfinished, MergeError> {
        let Creation { branch, folder, start } = creation;
        self.begin(Pending::Creation(creation.clone()))?;
        if let Some(start) = start {
            let make =
                ["branch", "--no-track", "--create-reflog", "--", branch.as_str(), start.as_str()];
            // If this fails, any branch of that name is someone else's.
            if let Err(error) = self.writing(self.repository.git(&make))?.done() {
                return self.note(Journal::abandon).and(Err(error));
            }
        }
        settings.iter().try_for_each(|(setting, value)| self.configure(branch, setting, value))?;
        let checked_out = self.check_out(layout, branch, folder, None);
        self.settle_creation(creation)?;
        self.note(Journal::conclude).and(checked_out)?;
        Unfinished::claim(self.repository, branch, folder)
            .ok_or_else(|| MergeError::Raced { branch: branch.clone() })
    }

    /// Whether the worktree was made. If not, nothing is left of it, or of a branch that was made for it.
    pub(super) fn settle_creation(
        &self,
        Creation { branch, folder, start }: &Creation,
    ) -> Result<bool, MergeError> {
        self.clear_locks_of(branch)?;
        if let Some(git_folder) =
            self.repository.git_folder_of(folder).filter(|_| self.is_whole_worktree(folder))
        {
            for (name, text) in [(NAME_FILE, branch.as_str()), (UNFINISHED_FILE, "")] {
                fs::write(git_folder.join(name), text).map_err(MergeError::at(&git_folder))?;
            }
            return Ok(true);
        }
        self.clear_half_made(branch, folder)?;
        let is_untouched = |start: &&_| {
            self.repository.tip(branch).is_ok_and(|tip| tip.is_none_or(|tip| tip == **start))
        };
        if let Some(start) = start.as_ref().filter(is_untouched)
            && self.layout()?.checkouts(branch).next().is_none()
        {
            self.delete_branch(branch, start)?;
        }
        Ok(false)
    }
}
