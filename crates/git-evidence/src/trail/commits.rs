//! The commits that a session made or named, and what has become of them.

use std::path::Path;

use towpath_session_model::{Head, Relation, Timestamp, mask_secrets};

use super::Trail;
use crate::changeset::from_seconds;
use crate::history::{SavedCommit, is_same_commit};
use crate::reflog::LoggedCommit;
use crate::work::{self, HeadMove, MAX_COMMITS, Made, Unprinted};
use crate::{Checkout, Commit, CommitProof, CommitStatus, CutList, Located};

/// How a session made a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MadeCommit {
    /// How that is known.
    pub proof: CommitProof,
    /// Whether someone else may have made it while the session's command ran.
    pub is_ambiguous: bool,
    /// Whether it only rebased or picked another commit.
    pub is_copy: bool,
}

/// Another session that may have committed at the same time.
#[derive(Clone, Debug)]
pub struct Rival {
    name: String,
    commits: Vec<SavedCommit>,
}

impl Trail<'_> {
    /// This trail as the rival of another. `name` is how that one's evidence will refer to it.
    pub fn as_rival(&self, name: String) -> Rival {
        Rival { name, commits: self.commits.clone() }
    }

    /// The span in which it made the commits that only the reflog vouches for, if there are any.
    pub fn quiet_commit_span(&self) -> Option<(Timestamp, Timestamp)> {
        let times = || {
            self.commits
                .iter()
                .filter(|commit| commit.proof == CommitProof::Reflog)
                .filter_map(|commit| commit.at)
        };
        times().min().zip(times().max())
    }

    pub(super) fn find_commits(&mut self) {
        let mut commits: Vec<SavedCommit> = Vec::new();
        for &(head_move, index) in &self.head_moves {
            let repository = self.workspaces.repository(index).map(Path::to_owned);
            let found = match &head_move.made {
                Made::Nothing | Made::Branch | Made::Worktree => Vec::new(),
                Made::Commit { id, is_copy, .. } => {
                    let id = id.clone();
                    let branch = head_move.branch.clone();
                    vec![SavedCommit {
                        id,
                        repository,
                        branch,
                        at: head_move.ended,
                        proof: CommitProof::Receipt,
                        ambiguous: false,
                        is_copy: *is_copy,
                    }]
                }
                Made::Unprinted(kind) => index
                    .map(|index| self.logged_commits(head_move, index, *kind))
                    .unwrap_or_default(),
            };
            if let Some(index) = index.filter(|_| !found.is_empty()) {
                self.workspaces.mark_used(index, true);
            }
            for commit in found {
                match commits.iter_mut().find(|known| known.is(&commit.id)) {
                    Some(known) if commit.proof == CommitProof::Receipt => *known = commit,
                    Some(_) => {}
                    None => commits.push(commit),
                }
            }
        }
        for (index, commit) in self.hidden_commits() {
            self.workspaces.mark_used(index, true);
            if !commits.iter().any(|known| known.is(&commit.id)) {
                commits.push(commit);
            }
        }
        for saved in self.saved.iter().flat_map(|saved| &saved.commits) {
            match commits.iter_mut().find(|known| known.is(&saved.id)) {
                Some(known) => {
                    known.repository = known.repository.take().or_else(|| saved.repository.clone())
                }
                None => {
                    commits.push(saved.clone());
                    self.uses_history = true;
                }
            }
        }
        commits.sort_by_key(|commit| commit.at);
        work::keep_newest(&mut commits, MAX_COMMITS, CutList::Commits, &mut self.cut);
        self.commits = commits;
    }

    /// The commits that the reflog has from while a command that printed no id was running.
    fn logged_commits(
        &self,
        head_move: &HeadMove,
        index: usize,
        kind: Unprinted,
    ) -> Vec<SavedCommit> {
        let Some((checkout, seconds)) = self.workspaces[index].checkout().zip(head_move.seconds())
        else {
            return Vec::new();
        };
        let moves_here = || {
            self.head_moves
                .iter()
                .filter(|&&(_, place)| place == Some(index))
                .map(|(other, _)| *other)
        };
        let is_printed = |id: &str| {
            moves_here().any(|other| matches!(&other.made, Made::Commit { id: printed, .. } if id.starts_with(printed)))
        };
        let logged: Vec<_> = checkout
            .reflog
            .commits_during(seconds.clone(), kind)
            .filter(|commit| !is_printed(&commit.id))
            .collect();
        // Quick commands share their seconds, and together account for as many commits.
        let overlaps = |other: &&HeadMove| {
            other.made == head_move.made
                && other.seconds().is_some_and(|other| {
                    other.start() <= seconds.end() && seconds.start() <= other.end()
                })
        };
        let ambiguous = head_move.is_doubtful
            || (!matches!(kind, Unprinted::Replay | Unprinted::Revert)
                && logged.len() > moves_here().filter(overlaps).count());
        logged.into_iter().map(|commit| as_saved(commit, checkout, ambiguous)).collect()
    }

    /// The commits that an alias or a script printed, and that the reflog has from while it ran.
    fn hidden_commits(&self) -> Vec<(usize, SavedCommit)> {
        let mut found = Vec::new();
        let is_known = |id: &String| {
            self.head_moves.iter().any(|(head_move, _)| matches!(&head_move.made, Made::Commit { id: known, .. } if known == id))
        };
        for run in self.parts.iter().flat_map(|work| &work.commit_runs) {
            for id in run.printed.iter().filter(|id| !is_known(id)) {
                let seconds = work::second(run.started)..=work::second(run.ended);
                let logged = self.workspaces.iter().enumerate().find_map(|(index, workspace)| {
                    let checkout = workspace.checkout()?;
                    let mut commits =
                        checkout.reflog.commits_during(seconds.clone(), Unprinted::Commit);
                    Some((
                        index,
                        as_saved(
                            commits.find(|commit| commit.id.starts_with(id))?,
                            checkout,
                            false,
                        ),
                    ))
                });
                found.extend(logged);
            }
        }
        found
    }

    /// Whether the session made the commit with this whole or abbreviated id.
    pub fn made_commit(&self, id: &str) -> Option<MadeCommit> {
        let commit = self.commits.iter().find(|commit| commit.is(id))?;
        Some(MadeCommit {
            proof: commit.proof,
            is_ambiguous: commit.ambiguous,
            is_copy: commit.is_copy,
        })
    }

    /// Whether a prompt or a git command named the commit with this whole or abbreviated id.
    pub fn mentions_commit(&self, id: &str) -> bool {
        let mut mentions = self.parts.iter().flat_map(|work| &work.mentioned_commits);
        mentions.any(|mention| is_same_commit(&mention.id, id))
    }

    /// Whether it made a commit on a branch of this name.
    pub fn has_committed_on(&self, branch: &str) -> bool {
        self.commits.iter().any(|commit| commit.branch.as_deref() == Some(branch))
    }

    pub(super) fn confirmed_commits(&self, rivals: &[Rival]) -> Vec<Commit> {
        let unconfirmed = |sha: &str, relation| Commit {
            sha: sha.to_owned(),
            relation,
            replayed: false,
            proof: None,
            ambiguous: false,
            other_candidates: Vec::new(),
            status: CommitStatus::Unconfirmed,
            amended_by: None,
            subject: None,
            branch: None,
            repository: None,
        };
        let mut commits = Vec::new();
        for made in &self.commits {
            let claims = rivals.iter().filter_map(|rival| {
                Some((rival, rival.commits.iter().find(|commit| commit.is(&made.id))?))
            });
            let claims: Vec<_> = claims.filter(|_| made.proof == CommitProof::Reflog).collect();
            if claims.iter().any(|(_, claim)| claim.proof == CommitProof::Receipt) {
                continue;
            }
            commits.push(Commit {
                replayed: made.is_copy,
                proof: Some(made.proof),
                ambiguous: made.ambiguous || !claims.is_empty(),
                other_candidates: claims.iter().map(|(rival, _)| rival.name.clone()).collect(),
                amended_by: self.amendment_of(&made.id),
                branch: made.branch.clone(),
                repository: made.repository.clone(),
                ..unconfirmed(&made.id, Relation::Created)
            });
        }
        let mentions: Vec<_> = self.parts.iter().flat_map(|work| &work.mentioned_commits).collect();
        commits
            .extend(mentions.iter().map(|mention| unconfirmed(&mention.id, Relation::Referenced)));
        self.confirm(&mut commits);

        let mut kept: Vec<Commit> = Vec::new();
        for mut commit in commits {
            if commit.amended_by.is_some() && commit.status != CommitStatus::Reachable {
                commit.status = CommitStatus::Amended;
            }
            let is_commit = commit.relation == Relation::Created
                || commit.subject.is_some()
                || mentions.iter().any(|mention| mention.is_argument && mention.id == commit.sha);
            if is_commit && !kept.iter().any(|known| is_same_commit(&known.sha, &commit.sha)) {
                kept.push(commit);
            }
        }
        kept
    }

    /// Looks each commit up in its own repository, or in all of the session's if its own is unknown.
    fn confirm(&self, commits: &mut [Commit]) {
        let mut repositories: Vec<&Path> = self
            .workspaces
            .iter()
            .filter_map(|workspace| workspace.repository.as_deref())
            .collect();
        repositories.sort_unstable();
        repositories.dedup();
        for repository in repositories {
            let may_be_here = |commit: &&mut Commit| {
                commit.repository.as_deref().is_none_or(|known| known == repository)
            };
            let sought: Vec<&mut Commit> = commits.iter_mut().filter(may_be_here).collect();
            let ids: Vec<&str> = sought.iter().map(|commit| commit.sha.as_str()).collect();
            let is_there =
                !ids.is_empty() && matches!(self.repositories.locate(repository), Located::In(_));
            let Some(Ok(answers)) = is_there.then(|| self.repositories.commits(repository, &ids))
            else {
                continue;
            };
            for (commit, facts) in sought.into_iter().zip(answers) {
                match facts {
                    Some(facts) => {
                        commit.status = if facts.is_reachable {
                            CommitStatus::Reachable
                        } else {
                            CommitStatus::Unreachable
                        };
                        commit.sha = facts.id;
                        commit.subject = Some(mask_secrets(&facts.subject).into_owned());
                        commit.repository = Some(repository.to_owned());
                    }
                    None if commit.repository.is_some() => commit.status = CommitStatus::Missing,
                    None => {}
                }
            }
        }
    }

    /// By the reflog; or, where that is gone, by the session's own `--amend` straight after it.
    pub(super) fn amendment_of(&self, id: &str) -> Option<String> {
        let logged = self
            .workspaces
            .iter()
            .find_map(|workspace| workspace.checkout()?.reflog.amendment_of(id));
        let by_receipts = || {
            let is_it =
                |made: &Made| matches!(made, Made::Commit { id: made_id, .. } if made_id == id);
            let start = self.head_moves.iter().position(|(head_move, _)| is_it(&head_move.made))?;
            let workspace =
                self.head_moves[start].1.filter(|&index| !self.workspaces[index].is_there())?;
            match &self.head_moves[start + 1..]
                .iter()
                .find(|(_, place)| *place == Some(workspace))?
                .0
                .made
            {
                Made::Commit { id, is_amend: true, .. } => Some(id.as_str()),
                _ => None,
            }
        };
        logged.or_else(by_receipts).map(str::to_owned)
    }
}

fn as_saved(commit: &LoggedCommit, checkout: &Checkout, ambiguous: bool) -> SavedCommit {
    let head = checkout.reflog.head_at(commit.second, &checkout.head);
    SavedCommit {
        id: commit.id.clone(),
        repository: Some(checkout.repository.clone()),
        branch: head.as_ref().and_then(Head::branch).map(str::to_owned),
        at: Some(from_seconds(commit.second)),
        proof: CommitProof::Reflog,
        ambiguous,
        is_copy: commit.kind == Unprinted::Replay,
    }
}
