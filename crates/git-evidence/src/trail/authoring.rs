//! Whether a session first wrote a commit that now has another id, or whose id was never printed.

use std::path::Path;
use std::time::Duration;

use super::Trail;
use crate::CommitFacts;
use crate::digest::Digest;
use crate::history::SavedCommit;
use crate::work::{self, CommitRun};

const MAX_AMENDMENTS: usize = 32;
/// Git's times are in whole seconds, and a record is stamped a moment after its event.
const SLACK: Duration = Duration::from_secs(2);

/// How a session is known to be a commit's author.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Authored {
    /// It made the commit with this id: the same one, or one that was since amended, rebased or picked.
    As(String),
    /// It was committing under the commit's subject at its author time.
    Unprinted,
}

impl Trail<'_> {
    /// Those of its transcripts, and then those that are only saved.
    pub(super) fn commit_runs(&self) -> impl Iterator<Item = &CommitRun> {
        let current = || self.parts.iter().flat_map(|work| &work.commit_runs);
        let saved = self.saved.iter().flat_map(|saved| &saved.commit_runs);
        let is_current = move |saved: &CommitRun| {
            current().any(|run| (run.started, run.ended) == (saved.started, saved.ended))
        };
        current().chain(saved.filter(move |saved| !is_current(saved)))
    }

    /// Whether it is the author of a commit of this repository. Rebasing or picking makes no author.
    pub fn authored(&self, commit: &CommitFacts, repository: &Path) -> Option<Authored> {
        let by_subject = self.by_subject(commit).filter(|_| !self.was_only_outside(repository));
        by_subject.or_else(|| self.original_of(commit, repository).map(Authored::As))
    }

    /// Two projects can get a `wip` commit in the same minute.
    fn was_only_outside(&self, repository: &Path) -> bool {
        let is_unrelated =
            |other: &Path| self.repositories.share_history(repository, other) == Some(false);
        !self.workspaces.is_empty()
            && self.workspaces().all(|(_, other)| other.is_some_and(is_unrelated))
    }

    /// This needs neither the reflog nor the original commit.
    fn by_subject(&self, commit: &CommitFacts) -> Option<Authored> {
        let subject = Digest::of_line(&commit.subject);
        let is_reworded_after = |first: &CommitRun| {
            let next = self.commit_runs().filter(|run| run.started > first.started);
            next.take_while(|run| run.is_amend).any(|run| run.subjects.contains(subject))
        };
        let run = self.commit_runs().find(|run| {
            !run.is_amend
                && (run.started.minus(SLACK)..=run.ended.plus(SLACK)).contains(&commit.authored_at)
                && (run.subjects.contains(subject) || is_reworded_after(run))
        })?;
        let mut printed = run.printed.iter().zip(run.subjects.iter());
        let id = printed
            .find(|(_, printed)| *printed == subject)
            .map(|(id, _)| id)
            .or(run.printed.last());
        Some(id.map_or(Authored::Unprinted, |id| Authored::As(id.clone())))
    }

    fn original_of(&self, commit: &CommitFacts, repository: &Path) -> Option<String> {
        let own = || {
            self.commits
                .iter()
                .filter(|saved| !saved.is_copy && !saved.ambiguous && !saved.is(&commit.id))
        };
        let amendments = |saved: &SavedCommit| {
            std::iter::successors(self.amendment_of(&saved.id), |id| self.amendment_of(id))
                .take(MAX_AMENDMENTS)
        };
        if let Some(saved) = own().find(|saved| amendments(saved).any(|id| id == commit.id)) {
            return Some(saved.id.clone());
        }
        // A copy keeps the author time, which falls within the command that made the original.
        let authored = work::second(commit.authored_at);
        let mut spans = self.head_moves.iter().filter_map(|(head_move, _)| head_move.seconds());
        if !spans.any(|span| span.contains(&authored)) {
            return None;
        }
        let candidates = own()
            .filter(|saved| saved.repository.as_deref().is_none_or(|known| known == repository));
        let ids = Vec::from_iter(candidates.map(|saved| saved.id.as_str()));
        if ids.is_empty() {
            return None;
        }
        let is_original = |facts: &CommitFacts| {
            (facts.authored_at, &facts.subject) == (commit.authored_at, &commit.subject)
        };
        let found = self.repositories.commits(repository, &ids).ok()?;
        found.into_iter().flatten().find(is_original).map(|facts| facts.id)
    }
}
