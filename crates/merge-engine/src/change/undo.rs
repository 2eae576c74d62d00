//! Taking back the last landing or deletion.

use schemars::JsonSchema;
use serde::Serialize;

use super::journal::{Deletion, Landing, Move, Purpose};
use super::recovery::Kind;
use super::{Deleted, Settlement, Turn};
use crate::{BranchName, Error, ObjectId, Progress, Repository, Surroundings};

/// What was taken back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// The branch and worktree that are there again.
    pub restored: Option<Deleted>,
    /// The landing that is reversed.
    pub unlanded: Option<Unlanded>,
}

/// A landing that is reversed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Unlanded {
    /// The branch that had been landed. It is as it was.
    pub branch: BranchName,
    /// The branches that the land order had landed before it, in the same batch.
    pub others: Vec<BranchName>,
    /// Its base.
    pub base: BranchName,
    /// The commit that the base is back at.
    pub to: ObjectId,
}

impl Repository {
    /// Takes back the last landing or deletion, if nothing has built on it. Called again, it takes
    /// back the one before.
    pub fn undo(&self, surroundings: &dyn Surroundings) -> Result<Undone, Error> {
        self.in_turn(surroundings, |turn| {
            let mut undone = Undone::default();
            // Whoever runs it again after a kill means that same undo, and not one more.
            if turn.recovery.as_ref().is_some_and(|recovery| {
                recovery.kind == Kind::Undo && recovery.settlement == Settlement::Finished
            }) {
                return Ok(undone);
            }
            let last = turn.journal()?.done.pop().ok_or(Error::NothingToUndo)?;
            undone.restored =
                last.deletion.map(|deletion| turn.bring_back(deletion)).transpose()?;
            undone.unlanded = last.landing.map(|landing| turn.reverse(landing)).transpose()?;
            Ok(undone)
        })
    }
}

impl Turn<'_> {
    /// Each step is passed over if it has been done, so that this can finish an earlier try.
    fn bring_back(
        &self,
        Deletion { branch, tip, worktree, leftovers, settings }: Deletion,
    ) -> Result<Deleted, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let taken = |taken: String| Err(Error::Taken { branch: branch.clone(), taken });
        let now_at = repository.tip(&branch)?;
        if now_at.as_ref().is_some_and(|now_at| *now_at != tip) {
            return taken("its name".to_owned());
        }
        let folder = worktree.as_ref().filter(|_| layout.checkouts(&branch).next().is_none());
        if let Some(folder) = folder.filter(|folder| {
            folder.read_dir().map_or(folder.exists(), |mut entries| entries.next().is_some())
        }) {
            return taken(folder.display().to_string());
        }
        let git = |arguments: &[&str]| self.writing(repository.git(arguments));
        if now_at.is_none() {
            git(&[
                "update-ref",
                "--create-reflog",
                "-m",
                "towpath undo",
                &branch.full(),
                tip.as_str(),
                "",
            ])?
            .done()?;
        }
        for (key, value) in &settings {
            git(&["config", "--local", "--replace-all", "--fixed-value", "--", key, value, value])?
                .done()?;
        }
        if let Some(folder) = folder {
            git(&["worktree", "add", "--quiet", "--"])?.arg(folder).arg(branch.as_str()).done()?;
            if let Some(leftovers) = &leftovers {
                self.switch_tree(folder, &tip, leftovers)?;
                self.writing(repository.git_in(folder, &["reset", "--quiet"]))?.done()?;
            }
        }
        self.note(|journal| {
            journal.done.last_mut().into_iter().for_each(|last| last.deletion = None);
            journal.done.pop_if(|last| last.landing.is_none());
        })?;
        let restored = Deleted { branch, tip, worktree, leftovers };
        self.surroundings.report(Progress::BroughtBack(&restored));
        Ok(restored)
    }

    fn reverse(
        &self,
        Landing { branch, others, base, from, to, holders }: Landing,
    ) -> Result<Unlanded, Error> {
        let (repository, layout) = (self.repository, self.repository.layout()?);
        let base = layout.find(&base)?;
        Error::unless_clear(layout.holds(&base))?;
        let mut refs = repository.refs_containing(&to)?;
        let is_held_elsewhere = refs.contains(&branch.full());
        refs.retain(|name| !holders.contains(name) && *name != base.full());
        refs.extend((layout.tip(&base).id != to).then(|| base.full()));
        if !refs.is_empty() {
            let short = |name: &String| name.splitn(3, '/').last().unwrap_or(name).to_owned();
            return Err(Error::BuiltOn { branch, refs: refs.iter().map(short).collect() });
        }
        let checkout = layout.checkout(&base).map(|worktree| worktree.path.clone());
        if let Some(checkout) = &checkout {
            let (changes, dirt) = (repository.diff(&to, &from)?, repository.dirt(checkout)?);
            let obstacles = repository.obstacles(&base, checkout, &changes, &dirt.edits)?;
            Error::unless_clear(obstacles.into_iter().chain(dirt.conflict(checkout)).collect())?;
        }
        // The branch may have been deleted by hand since, leaving its commits nowhere else.
        if !is_held_elsewhere {
            repository.save(&to)?;
        }
        self.perform(&Move {
            branch: base.clone(),
            checkout,
            from: to,
            to: from.clone(),
            purpose: Purpose::Undo,
        })?;
        Ok(Unlanded { branch, others, base, to: from })
    }
}
