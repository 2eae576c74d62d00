//! Getting a branch ready for a pull request, and pushing it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::gate::Occasion;
use crate::repository::Layout;
use crate::strategy::Summary;
use crate::survey::Subject;
use crate::{
    Action, Blocker, BranchCommit, BranchName, Edit, MergeError, ObjectId, Progress, Repository,
    Request, Standing, Surroundings, plan,
};

/// What a pull request for a branch would be made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// The branch.
    pub branch: BranchName,
    /// The name that it was started as.
    pub name: String,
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
        let unpushed_in_base = match on_remote.zip(self.merge_base(&tip.id, &base_tip.id)?) {
            Some((name, shared)) => self.count_beyond(&shared, &layout.tip(name).id)?,
            None => 0,
        };
        let Summary { subject: first, body, .. } =
            Summary::of(&self.own_commits(layout, branch, &tip.id, &base_tip.id)?);
        Ok(Proposal {
            branch: branch.clone(),
            name: layout.session_name(branch).to_owned(),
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
    /// only commits that this takes off the remote are ones that the branch itself has had.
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
        let listing = self.git_in(&project, &["ls-remote", "--", to.remote, &there]).text()?;
        let theirs = listing
            .lines()
            .find_map(|line| ObjectId::parse(line.strip_suffix(&there)?.trim_end().as_bytes()));
        let outcome = self.outcome_of_push(layout, branch, theirs.as_ref(), to)?;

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
        Ok(Pushed { outcome, tip, committed })
    }

    fn outcome_of_push(
        &self,
        layout: &Layout,
        branch: &BranchName,
        theirs: Option<&ObjectId>,
        to: Destination<'_>,
    ) -> Result<PushOutcome, MergeError> {
        let tip = &layout.tip(branch).id;
        let Some(theirs) = theirs else { return Ok(PushOutcome::Created) };
        if theirs == tip {
            return Ok(PushOutcome::UpToDate);
        }
        if self.offline().git(&["cat-file", "-e"]).arg(theirs).done().is_ok() {
            if self.contains(tip, theirs)? {
                return Ok(PushOutcome::Updated);
            }
            if !layout.is_long_lived(branch) && self.count_unseen(branch, theirs, &[tip])? == 0 {
                return Ok(PushOutcome::Rewritten);
            }
        }
        let upstream = layout.upstreams.get(branch);
        Err(MergeError::WouldOverwriteRemote {
            branch: branch.clone(),
            remote: to.remote.to_owned(),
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
        MergeError::unless_clear(planned.blockers.iter().filter(stops_it).cloned().collect())?;
        if planned.action == Action::Nothing {
            return Err(MergeError::NothingToPropose {
                branch: subject.branch,
                base: subject.base,
            });
        }
        Ok(subject)
    }
}
