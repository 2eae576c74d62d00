//! How branches stand against their bases, and against each other.

mod diff;
mod overlap;
mod standing;
mod subject;

use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use towpath_session_model::lossy_optional_path;

use crate::blocker::overwritten;
use crate::repository::{Change, Layout, Worktree};
use crate::{
    BranchName, Edit, HeldBack, LastVerify, MergeError, ObjectId, Outcome, Plan, RepoPath,
    Repository, Request, Strategy, Surroundings, Unattended, Upstream, plan,
};
pub use diff::{BranchCommit, Diff, LineCount};
pub use overlap::Overlap;
pub use subject::Standing;
pub(crate) use subject::Subject;

/// How a branch, with its uncommitted work, stands against its base.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    /// The branch.
    pub branch: BranchName,
    /// What it would land on.
    pub base: BranchName,
    /// The base that is recorded for it, if that has landed and so is no longer its base.
    pub retargeted_from: Option<BranchName>,
    /// The remote branch that the base tracks. While the base has no commit that this lacks, the branch is
    /// compared with this.
    pub base_upstream: Option<Upstream>,
    /// The remote branch that it tracks itself.
    pub upstream: Option<Upstream>,
    /// The commit that it is at.
    pub tip: ObjectId,
    /// Its tree, with the uncommitted work that is not held back.
    pub tree: ObjectId,
    /// Where it is checked out.
    #[serde(serialize_with = "lossy_optional_path")]
    pub worktree: Option<PathBuf>,
    /// Whether that folder is not there, so that any uncommitted work in it cannot be seen.
    pub is_worktree_missing: bool,
    /// How many commits it has that the base lacks.
    pub ahead: usize,
    /// How many the base has that it lacks.
    pub behind: usize,
    /// Whether its work is in the base.
    pub standing: Standing,
    /// The paths that it has changed since it left the base. A renaming is both its paths.
    pub files: Vec<RepoPath>,
    /// Those of the `files` that are new.
    pub added: Vec<RepoPath>,
    /// Those of the `files` that are gone.
    pub deleted: Vec<RepoPath>,
    /// Its own commits, oldest first. Only a preview has them.
    pub commits: Option<Vec<BranchCommit>>,
    /// How much it changes each file. Only a preview has this.
    pub lines: Option<Vec<LineCount>>,
    /// Whether git can merge it.
    pub outcome: Outcome,
    /// The paths that conflict. Git invents some of these names, and some conflicts have none.
    pub conflicts: Vec<RepoPath>,
    /// Why the outcome is `unknown`.
    pub unknown_reason: Option<String>,
    /// What is uncommitted in its worktree.
    pub uncommitted: Vec<Edit>,
    /// What of that the gate holds back.
    pub held_back: Vec<HeldBack>,
    /// The submodules and nested repositories in its worktree with work that would not land.
    pub left_behind: Vec<RepoPath>,
    /// The work in the base's checkout that is in the same files.
    pub user_edits: Vec<Edit>,
    /// The other worktree branches that have changed the same files.
    pub overlaps: Vec<Overlap>,
    /// The result of its last verify against this base.
    pub last_verify: Option<LastVerify>,
    /// The branch that a sync, merge or undo is changing, or was cut off in changing. Until the
    /// next of those settles it, what it wrote shows as uncommitted work.
    pub changing: Option<BranchName>,
    /// What merging it would do now.
    pub plan: Plan,
}

impl Status {
    /// The base, or its upstream if that is what the branch is compared with.
    pub fn compared_with(&self) -> &BranchName {
        let is_only_ahead = |upstream: &&Upstream| upstream.ahead == 0 && upstream.behind > 0;
        self.base_upstream
            .as_ref()
            .filter(is_only_ahead)
            .map_or(&self.base, |upstream| &upstream.name)
    }
}

impl Repository {
    /// The status of one branch. This changes no checkout, ref, index or object, and fetches nothing.
    pub fn preview(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Status, MergeError> {
        let layout = self.layout()?;
        let subject = Subject::new(&layout, request)?;
        let others = worktree_branches(&layout)
            .filter(|branch| **branch != subject.branch && **branch != subject.base);
        let others =
            others.filter_map(|branch| Subject::new(&layout, &Request::new(branch.clone())).ok());
        let mut subjects = Vec::from_iter([subject.clone()].into_iter().chain(others));
        let looking = self.offline().read_only()?;
        let mut status = looking.with_overlaps(&layout, &mut subjects, 1, surroundings)?.remove(0);
        if status.outcome != Outcome::Unknown {
            status.commits = Some(looking.branch_commits(&layout, &subjects[0])?);
            // A partial clone may lack the files.
            status.lines = looking.line_counts(&layout, &subjects[0], &[]).ok();
        }
        Ok(status)
    }

    /// The status of every branch that has a worktree and is not its own base, in the order of their
    /// names. With a `base`, all are compared with that one. This changes nothing.
    pub fn survey(
        &self,
        base: Option<&BranchName>,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Status>, MergeError> {
        self.survey_with(base, Strategy::default(), surroundings)
    }

    /// The same, with plans for this strategy.
    pub fn survey_with(
        &self,
        base: Option<&BranchName>,
        strategy: Strategy,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Status>, MergeError> {
        let layout = self.layout()?;
        let base = base.map(|base| layout.find_base(base)).transpose()?;
        let mut subjects = Vec::new();
        let mut orphans = Vec::new();
        for branch in worktree_branches(&layout) {
            match Subject::new(
                &layout,
                &Request { base: base.clone(), strategy, ..Request::new(branch.clone()) },
            ) {
                Ok(subject) => subjects.push(subject),
                Err(MergeError::IsBase { .. } | MergeError::NoSuchBranch { .. }) => {}
                Err(ref error @ MergeError::BaseGone { ref base, .. }) => {
                    orphans.push(Subject::without_base(&layout, branch, base, error).status(
                        Vec::new(),
                        None,
                        surroundings,
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        let count = subjects.len();
        let mut statuses = self.offline().read_only()?.with_overlaps(
            &layout,
            &mut subjects,
            count,
            surroundings,
        )?;
        statuses.extend(orphans);
        statuses.sort_by(|left, right| left.branch.cmp(&right.branch));
        Ok(statuses)
    }

    /// Like [`preview`](Self::preview) but quicker, since it leaves out the overlaps and the last verify.
    pub fn status(
        &self,
        request: &Request,
        surroundings: &dyn Surroundings,
    ) -> Result<Status, MergeError> {
        self.offline()
            .assess(&self.layout()?, std::slice::from_ref(request), surroundings)?
            .remove(0)
    }

    /// The same for every branch that has a worktree and a base.
    pub fn statuses(&self, surroundings: &dyn Surroundings) -> Result<Vec<Status>, MergeError> {
        let layout = self.layout()?;
        let requests: Vec<Request> =
            worktree_branches(&layout).cloned().map(Request::new).collect();
        Ok(self.offline().assess(&layout, &requests, surroundings)?.into_iter().flatten().collect())
    }

    /// The worktree branches whose commits their base, or this one, has all had.
    pub fn landed(&self, base: Option<&BranchName>) -> Result<Vec<BranchName>, MergeError> {
        let layout = self.layout()?;
        let base = base.map(|base| layout.find_base(base)).transpose()?;
        let request = |branch: &BranchName| Request {
            base: base.clone(),
            with_leftovers: false,
            ..Request::new(branch.clone())
        };
        let requests = Vec::from_iter(worktree_branches(&layout).map(request));
        let statuses =
            self.offline().assess(&layout, &requests, &Unattended)?.into_iter().flatten();
        let landed = statuses
            .filter(|status| matches!(status.standing, Standing::Landed | Standing::Squashed));
        Ok(landed.map(|status| status.branch).collect())
    }

    /// Where a branch is checked out, if that folder is there.
    pub fn worktree_of(&self, branch: &BranchName) -> Result<Option<PathBuf>, MergeError> {
        let worktrees = self.worktrees()?.into_iter();
        let mut its = worktrees
            .filter(|worktree| !worktree.is_missing && worktree.branch_at_work() == Some(branch));
        Ok(its.next().map(|worktree| worktree.path))
    }

    /// The status of each of these, with no overlaps and no verify result. This changes nothing.
    pub(crate) fn assess(
        &self,
        layout: &Layout,
        requests: &[Request],
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Result<Status, MergeError>>, MergeError> {
        let mut subjects = Vec::new();
        let looking = self.read_only()?;
        let mut place = |subject| {
            subjects.push(subject);
            subjects.len() - 1
        };
        let places: Vec<_> =
            requests.iter().map(|request| Subject::new(layout, request).map(&mut place)).collect();
        looking.examine(layout, &mut subjects)?;
        looking.find_standings(layout, &mut subjects)?;
        let status = |place: usize| subjects[place].status(Vec::new(), None, surroundings);
        Ok(places.into_iter().map(|place| place.map(status)).collect())
    }

    /// The statuses of the first `shown` subjects. The rest only count for overlaps.
    fn with_overlaps<'l>(
        &self,
        layout: &'l Layout,
        subjects: &mut [Subject<'l>],
        shown: usize,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Status>, MergeError> {
        let graph = self.examine(layout, subjects)?;
        self.find_standings(layout, subjects)?;
        let overlaps = self.overlaps(layout, subjects, graph.as_ref(), shown)?;
        let checks = self.user_checks_version();
        let changing = self.changing_branch();
        let status = |(subject, overlaps): (&mut Subject<'_>, _)| {
            let last = self.last_verify(subject, checks).map(|(last, _)| last);
            subject.heed(last.as_ref());
            Status { changing: changing.clone(), ..subject.status(overlaps, last, surroundings) }
        };
        Ok(subjects.iter_mut().zip(overlaps).take(shown).map(status).collect())
    }
}

fn worktree_branches(layout: &Layout) -> impl Iterator<Item = &BranchName> {
    let named = layout.worktrees.iter().filter_map(Worktree::branch_at_work);
    named.collect::<BTreeSet<_>>().into_iter()
}

impl Subject<'_> {
    fn status(
        &self,
        overlaps: Vec<Overlap>,
        last_verify: Option<LastVerify>,
        surroundings: &dyn Surroundings,
    ) -> Status {
        let facts = self.facts(surroundings);
        let paths = |keep: fn(&Change) -> bool| {
            self.changes
                .iter()
                .filter(|change| keep(change))
                .map(|change| change.path.clone())
                .collect()
        };
        Status {
            branch: self.branch.clone(),
            base: self.base.clone(),
            base_upstream: self.base_upstream.cloned(),
            upstream: self.upstream.cloned(),
            commits: None,
            lines: None,
            tip: self.tip.id.clone(),
            tree: self.head.tree.clone(),
            worktree: self.worktree.or(self.missing_worktree).map(|worktree| worktree.path.clone()),
            is_worktree_missing: self.worktree.is_none() && self.missing_worktree.is_some(),
            ahead: self.ahead,
            behind: self.behind,
            standing: self.standing,
            files: paths(|_| true),
            added: paths(|change| change.old.is_none()),
            deleted: paths(|change| change.new.is_none()),
            outcome: facts.outcome,
            uncommitted: self.leftovers.dirt.leftovers(),
            held_back: facts.held_back.clone(),
            left_behind: self.left_behind.clone(),
            retargeted_from: self.landed_parent.cloned(),
            user_edits: overwritten(&facts.incoming, &facts.edits),
            overlaps,
            last_verify,
            changing: None,
            plan: plan(&facts),
            conflicts: facts.conflicts,
            unknown_reason: facts.doubt,
        }
    }
}
