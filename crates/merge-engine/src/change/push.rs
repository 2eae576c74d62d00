//! Getting a branch ready for a pull request, and pushing it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::gate::{Incoming, Occasion};
use crate::repository::{Change, Layout};
use crate::strategy::Summary;
use crate::survey::Subject;
use crate::{
    Action, Blocker, BranchCommit, BranchName, Edit, MergeError, ObjectId, Outcome, Progress,
    RepoPath, Repository, Request, Standing, Surroundings, plan,
};

/// What a pull request for a branch would be made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// The branch.
    pub branch: BranchName,
    /// What it tracks on a remote, if that is neither of its own name nor its base: a branch, or a full ref.
    pub tracked: Option<String>,
    /// When the last of its `commits` that has been pushed was written, in seconds since 1970.
    pub pushed_commit_time: Option<i64>,
    /// The files that it changes.
    pub files: Vec<RepoPath>,
    /// Its base.
    pub base: BranchName,
    /// What the base is called on the remote.
    pub remote_base: String,
    /// The remote that has it, if that is known.
    pub base_remote: Option<String>,
    /// Whether the base is another piece of work, rather than a branch that goes on.
    pub is_stacked: bool,
    /// How many commits of the base the remote lacks, which the branch would take along.
    pub unpushed_in_base: usize,
    /// Its own commits, oldest first.
    pub commits: Vec<BranchCommit>,
    /// The leftovers that a push commits first.
    pub leftovers: Vec<Edit>,
    /// The subject of the first commit that says anything.
    pub subject: Option<String>,
    /// The rest of what its commits say.
    pub body: String,
}

/// Where to push to.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// The name of a remote, or a URL.
    pub remote: &'a str,
    /// The branch there.
    pub branch: &'a str,
}

/// A branch that its remote now has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pushed {
    /// What that took.
    pub outcome: PushOutcome,
    /// The commit that both are at.
    pub tip: ObjectId,
    /// The commit that the remote's branch was at, if that is no longer on it.
    pub replaced: Option<ObjectId>,
    /// The leftovers that were committed first.
    pub committed: Vec<Edit>,
}

/// What a push did to the remote's branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PushOutcome {
    /// It made it.
    Created,
    /// It added commits.
    Updated,
    /// It replaced commits that the branch once had, as after a rebase.
    Rewritten,
    /// It had nothing to do.
    UpToDate,
}

impl Repository {
    /// What [`push`](Self::push) would send, or why it would not. This changes nothing.
    pub fn propose(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Proposal, MergeError> {
        let looking = self.offline().read_only()?;
        let layout = &self.layout()?;
        let mut subjects = [looking.pushable(layout, request, surroundings)?];
        looking.find_standings(layout, &mut subjects)?;
        let [subject] = &subjects;
        let Subject { branch, base, tip, base_tip, .. } = subject;
        if subject.standing != Standing::Unlanded {
            return Err(MergeError::NothingToPropose {
                branch: branch.clone(),
                base: base.clone(),
            });
        }
        if subject.graft.is_some() {
            return Err(MergeError::NeedsRestack { branch: branch.clone(), base: base.clone() });
        }
        let on_remote = layout.upstreams.get(base).map(|upstream| &upstream.name);
        let on_remote = on_remote.or_else(|| layout.remote_branch_named(base.as_str()));
        let remote_base = match (layout.upstreams.get(base), on_remote) {
            (Some(upstream), _) => upstream.branch.as_str(),
            (None, Some(name)) => name.as_str().split_once('/').unwrap_or_default().1,
            (None, None) if layout.is_long_lived(base) => base.as_str(),
            (None, None) => {
                return Err(MergeError::BaseNotPushed {
                    branch: branch.clone(),
                    base: base.clone(),
                });
            }
        };
        let pushed = layout.upstreams.get(branch).map(|upstream| &layout.tip(&upstream.name).id);
        let unpushed_in_base = match on_remote.zip(self.merge_base(&tip.id, &base_tip.id)?) {
            Some((name, shared)) => {
                self.log(&shared, pushed.into_iter().chain([&layout.tip(name).id]))?.len()
            }
            None => 0,
        };
        let own = self.own_commits(layout, branch, &tip.id, &base_tip.id)?;
        let last_pushed = own.iter().find(|logged| Some(&logged.commit.id) == pushed);
        let Summary { subject: first, body, .. } = Summary::of(&own);
        let tracked = match layout.upstreams.get(branch) {
            Some(upstream) => Some(upstream.branch.clone()),
            None => self
                .git(&["config", &format!("branch.{branch}.merge")])
                .maybe()?
                .filter(|name| !name.starts_with("refs/heads/")),
        };
        Ok(Proposal {
            branch: branch.clone(),
            tracked: tracked.filter(|name| name != branch.as_str() && name != remote_base),
            pushed_commit_time: last_pushed
                .and_then(|logged| logged.author.date.split(' ').next()?.parse().ok()),
            files: Change::paths(&subject.changes).into_iter().collect(),
            base: base.clone(),
            remote_base: remote_base.to_owned(),
            base_remote: on_remote
                .and_then(|name| Some(name.as_str().split_once('/')?.0.to_owned())),
            is_stacked: !layout.is_long_lived(&remote_base.into()),
            unpushed_in_base,
            commits: looking.branch_commits(layout, subject)?,
            leftovers: if subject.has_leftovers() { subject.leftovers.edits() } else { Vec::new() },
            subject: first,
            body,
        })
    }

    /// Commits a branch's leftovers through the gate, pushes it, and has it track what it was pushed to. The
    /// only commits that this takes off the remote are ones that the branch has had, and that are the user's
    /// own or are still on it as copies.
    pub fn push(
        &self,
        request: &Request,
        to: Destination<'_>,
        surroundings: &dyn Surroundings,
    ) -> Result<Pushed, MergeError> {
        let committed = self.in_turn(surroundings, |turn| {
            let layout = turn.layout()?;
            let agreed_tree = Some(self.pushable(&layout, request, surroundings)?.head.tree);
            Ok(turn
                .commit_requested(
                    &layout,
                    &Request { agreed_tree, ..request.clone() },
                    Occasion::Push,
                )?
                .0)
        })?;

        let layout = &self.layout()?;
        let (branch, base) = &layout.resolve(request)?;
        let tip = layout.tip(branch).id.clone();
        let project = self.project_folder(layout);
        let there = format!("refs/heads/{}", to.branch);
        let theirs = self
            .list_remote(layout, &self.push_address(to.remote), [there.as_str()])?
            .remove(&there);
        let outcome = self.outcome_of_push(layout, (branch, base), theirs.as_ref(), to)?;
        surroundings.report(Progress::Pushing(branch, to.remote));
        let hooks = self.hooks_for(layout, branch, Some(base), surroundings)?;
        let lease =
            format!("--force-with-lease={there}:{}", theirs.as_ref().map_or("", ObjectId::as_str));
        let push =
            ["push", "--quiet", "--no-follow-tags", "--set-upstream", &lease, "--", to.remote];
        // A `pre-push` hook checks the files around it. A remote's relative path is from the project.
        let place = layout
            .checkout(branch)
            .filter(|_| hooks.has("pre-push"))
            .map_or(&project, |worktree| &worktree.path);
        let answer = hooks
            .apply(self.git_in(place, &push))
            .arg(format!("{}:{there}", branch.full()))
            .answer()?;
        if answer.code() != Some(0) {
            return Err(answer.refusal());
        }
        Ok(Pushed {
            outcome,
            tip,
            replaced: theirs.filter(|_| outcome == PushOutcome::Rewritten),
            committed,
        })
    }

    /// A remote may be fetched from one repository and pushed to another.
    fn push_address(&self, remote: &str) -> String {
        let url = |options: &[&str]| {
            self.git(&["remote", "get-url"]).args(options).args(["--", remote]).text().ok()
        };
        url(&["--push"])
            .filter(|pushed| Some(pushed) != url(&[]).as_ref())
            .unwrap_or(remote.to_owned())
    }

    fn outcome_of_push(
        &self,
        layout: &Layout,
        (branch, base): (&BranchName, &BranchName),
        theirs: Option<&ObjectId>,
        to: Destination<'_>,
    ) -> Result<PushOutcome, MergeError> {
        let tip = &layout.tip(branch).id;
        let Some(theirs) = theirs else { return Ok(PushOutcome::Created) };
        if theirs == tip {
            return Ok(PushOutcome::UpToDate);
        }
        let remote = to.remote.to_owned();
        if self.has_fetched(theirs) {
            if self.contains(tip, theirs)? {
                return match self.withdrawn(layout, branch, theirs)? {
                    Some(commit) => {
                        Err(MergeError::Withdrawn { branch: branch.clone(), remote, commit })
                    }
                    None => Ok(PushOutcome::Updated),
                };
            }
            let lacking = self.lacking(layout, branch, base, theirs)?;
            if lacking.left_out == 0 && (layout.is_long_lived(branch) || lacking.is_all_foreign) {
                return Err(MergeError::SharedBranch { branch: branch.clone(), remote });
            }
            if lacking.left_out == 0 {
                return Ok(PushOutcome::Rewritten);
            }
        }
        let upstream = layout.upstreams.get(branch);
        Err(MergeError::WouldOverwriteRemote {
            branch: branch.clone(),
            remote,
            is_upstream: upstream.is_some_and(|upstream| {
                upstream.remote == to.remote && upstream.branch == to.branch
            }),
        })
    }

    /// A pull request may conflict, and does not touch the base's checkout. The rest of a plan stops it too.
    fn pushable<'l>(
        &self,
        layout: &'l Layout,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Subject<'l>, MergeError> {
        let subject = self.subject(layout, request)?;
        let planned = plan(&subject.facts(surroundings));
        let is_own = |checkout: &PathBuf| {
            subject.worktree.is_some_and(|worktree| worktree.path == *checkout)
        };
        let stops_it = |blocker: &&Blocker| match blocker {
            Blocker::InProgress { checkout, .. } | Blocker::CheckoutUnusable { checkout, .. } => {
                is_own(checkout) || layout.operations(&subject.branch).next().is_some()
            }
            Blocker::SyncUnresolved { .. }
            | Blocker::MidTurn { .. }
            | Blocker::UnseenAgents { .. }
            | Blocker::HeldBack { .. }
            | Blocker::ConflictMarkers { .. }
            | Blocker::Unfiltered { .. }
            | Blocker::UpstreamAhead { .. } => true,
            _ => false,
        };
        let blockers =
            [planned.blockers, self.faults_in_conflicting(layout, &subject, request)?].concat();
        MergeError::unless_clear(blockers.iter().filter(stops_it).cloned().collect())?;
        let files = self.secrets_in_edits(&subject, request)?;
        MergeError::unless_clear(Vec::from_iter(
            (!files.is_empty()).then_some(Blocker::HeldBack { files }),
        ))?;
        let files = self.secrets_in_commits(&subject, request)?;
        if !files.is_empty() {
            return Err(MergeError::CommittedSecret { branch: subject.branch, files });
        }
        if planned.action == Action::Nothing {
            return Err(MergeError::NothingToPropose {
                branch: subject.branch,
                base: subject.base,
            });
        }
        Ok(subject)
    }

    /// With no merge to screen, it is the branch as it stands.
    fn faults_in_conflicting(
        &self,
        layout: &Layout,
        subject: &Subject<'_>,
        request: &Request,
    ) -> Result<Vec<Blocker>, MergeError> {
        let Some(fork) = subject
            .fork_point
            .as_ref()
            .filter(|_| subject.prediction.outcome() == Outcome::Conflicts)
        else {
            return Ok(Vec::new());
        };
        let incoming = Incoming {
            head: &subject.head.id,
            tree: &subject.head.tree,
            changes: &subject.changes,
            options: &request.gate,
        };
        Ok(self.screen_incoming(layout, fork, &[incoming])?.concat())
    }
}
