//! Gathering the facts about any number of branches, with as few calls to git as for one.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_platform::parallel;

use crate::gate::Incoming;
use crate::repository::{
    Change, Commit, Graph, Layout, Leftovers, Prediction, Worktree, with_unlisted,
};
use crate::{
    Agent, Blocker, BranchName, Edit, GateOptions, MergeError, MergeFacts, ObjectId, Operation,
    RepoPath, Repository, Request, Strategy, Surroundings, Upstream,
};

/// A branch and its base. [`Repository::examine`] fills it in.
#[derive(Clone)]
pub(crate) struct Subject<'l> {
    pub(crate) branch: BranchName,
    pub(crate) base: BranchName,
    pub(crate) tip: &'l Commit,
    pub(crate) base_tip: &'l Commit,
    /// What stands in for that in a merge, if the base has some of the work in other commits.
    pub(crate) graft: Option<Commit>,
    pub(super) upstream: Option<&'l Upstream>,
    pub(super) base_upstream: Option<&'l Upstream>,
    pub(super) strategy: Strategy,
    pub(crate) worktree: Option<&'l Worktree>,
    pub(super) missing_worktree: Option<&'l Worktree>,
    with_leftovers: bool,
    gate: GateOptions,
    pub(crate) is_forced: bool,
    skips_checks: bool,
    holds: Vec<Blocker>,
    pub(super) landed_parent: Option<&'l BranchName>,

    pub(crate) leftovers: Leftovers,
    /// The submodules and nested repositories with work that would not land.
    pub(crate) left_behind: Vec<RepoPath>,
    pub(crate) faults: Vec<Blocker>,
    /// The tip, or a throwaway commit on it with the leftovers.
    pub(crate) head: Commit,
    pub(crate) fork_point: Option<Commit>,
    pub(crate) ahead: usize,
    pub(crate) behind: usize,
    /// From the fork point to the head.
    pub(crate) changes: Vec<Change>,
    pub(crate) prediction: Prediction,
    /// From the base to the result. A file that the base has renamed is here under its new name.
    pub(crate) incoming: Vec<Change>,
    /// The paths that the base's checkout would get from its upstream on the way.
    from_upstream: BTreeSet<RepoPath>,
    base_edits: Vec<Edit>,
    pub(crate) standing: Standing,
}

impl<'l> Subject<'l> {
    pub(crate) fn new(layout: &'l Layout, request: &Request) -> Result<Self, MergeError> {
        let (branch, base) = layout.resolve(request)?;
        let open = layout.operations(&branch).map(|(operation, worktree)| {
            match (operation, worktree.path.clone()) {
                (Operation::Merge, checkout) => Blocker::SyncUnresolved { checkout },
                (operation, checkout) => Blocker::InProgress { operation, checkout },
            }
        });
        let mut blockers: Vec<Blocker> = open.collect();
        if layout.checkout(&branch).is_some_and(|worktree| worktree.is_half_made) {
            blockers = layout.holds(&branch);
        }
        // Committing while a merge is open would commit its markers, and close it.
        let with_leftovers = request.with_leftovers && blockers.is_empty();
        let mut holds = [blockers, layout.holds(&base)].concat();
        if layout.is_remote(&base) {
            holds.push(Blocker::RemoteBase { base: base.clone() });
        }
        let base_tip = layout.base_tip(&base);
        Ok(Self {
            with_leftovers,
            gate: request.gate.clone(),
            is_forced: request.is_forced,
            skips_checks: request.skips_checks,
            holds,
            landed_parent: layout.landed_parent_of(&branch).filter(|_| request.base.is_none()),
            base_tip,
            base_upstream: layout.upstreams.get(&base),
            strategy: request.strategy,
            ..Self::blank(layout, branch, base, String::new())
        })
    }

    pub(super) fn without_base(
        layout: &'l Layout,
        branch: &BranchName,
        base: &BranchName,
        error: &MergeError,
    ) -> Self {
        Self::blank(layout, branch.clone(), base.clone(), error.to_string())
    }

    fn blank(layout: &'l Layout, branch: BranchName, base: BranchName, doubt: String) -> Self {
        let tip = layout.tip(&branch);
        Self {
            graft: None,
            upstream: layout.upstreams.get(&branch),
            base_upstream: None,
            strategy: Strategy::default(),
            from_upstream: BTreeSet::new(),
            worktree: layout.checkout(&branch),
            missing_worktree: layout
                .worktrees
                .iter()
                .find(|worktree| worktree.is_missing && worktree.branch.as_ref() == Some(&branch)),
            branch,
            base,
            tip,
            base_tip: tip,
            with_leftovers: false,
            holds: Vec::new(),
            gate: GateOptions::default(),
            is_forced: false,
            skips_checks: false,
            landed_parent: None,
            leftovers: Leftovers::default(),
            left_behind: Vec::new(),
            faults: Vec::new(),
            head: tip.clone(),
            fork_point: None,
            ahead: 0,
            behind: 0,
            changes: Vec::new(),
            prediction: Prediction::Unknown(doubt),
            incoming: Vec::new(),
            base_edits: Vec::new(),
            standing: Standing::Unlanded,
        }
    }

    pub(crate) fn has_leftovers(&self) -> bool {
        self.head != *self.tip
    }

    /// What it is merged with.
    fn partner(&self) -> &ObjectId {
        &self.graft.as_ref().unwrap_or(self.base_tip).id
    }

    pub(crate) fn facts(&self, surroundings: &dyn Surroundings) -> MergeFacts {
        let mut facts = MergeFacts::new(self.branch.clone(), self.base.clone());
        facts.strategy = self.strategy;
        facts.changes_nothing =
            matches!(&self.prediction, Prediction::Clean(tree) if *tree == self.base_tip.tree);
        facts.ahead = self.ahead;
        facts.behind = self.behind;
        if let Some(worktree) = self.worktree.filter(|_| self.has_leftovers()) {
            facts.leftovers = self.leftovers.edits().into_iter().map(|edit| edit.path).collect();
            (facts.busy_agents, facts.unseen_agents) =
                Agent::busy_and_unseen(surroundings.agents_in(&worktree.path));
        }
        facts.held_back.clone_from(&self.leftovers.held_back);
        facts.faults.clone_from(&self.faults);
        facts.outcome = self.prediction.outcome();
        facts.doubt = self.prediction.doubt();
        facts.conflicts = self.prediction.conflicts().to_vec();
        facts.incoming = &Change::paths(&self.incoming) | &self.from_upstream;
        facts.edits = self.base_edits.clone();
        facts.holds = self.holds.clone();
        facts
    }

    fn look_at_history(
        &mut self,
        repository: &Repository,
        layout: &Layout,
    ) -> Result<(), MergeError> {
        self.graft = repository.graft(layout, &self.branch, &self.tip.id, self.base_tip)?;
        if let Some(upstream) = self.upstream.filter(|_| !self.is_forced)
            && let commits @ 1.. = repository.unseen_upstream(layout, &self.branch, &self.base)?
        {
            let branch = self.branch.clone();
            self.holds.push(Blocker::UpstreamAhead {
                branch,
                upstream: upstream.name.clone(),
                commits,
            });
        }
        Ok(())
    }

    fn look_at_worktree(
        &mut self,
        repository: &Repository,
        layout: &Layout,
    ) -> Result<(), MergeError> {
        let Some(worktree) = self.worktree.filter(|worktree| !worktree.is_half_made) else {
            return Ok(());
        };
        self.leftovers = if self.with_leftovers {
            repository.leftovers(layout, worktree, Some(&self.base), &self.gate)?
        } else {
            Leftovers::new(repository.dirt(&worktree.path)?, Vec::new())
        };
        self.left_behind = repository.submodules_with_work(&worktree.path, &self.tip.id)?;
        self.left_behind.extend(self.leftovers.dirt.nested.iter().cloned());
        if let Some(conflict) =
            self.leftovers.dirt.conflict(&worktree.path).filter(|_| self.with_leftovers)
        {
            self.holds.push(conflict);
        } else if self.with_leftovers && !self.leftovers.edits().is_empty() {
            self.head = repository.snapshot(worktree, &self.tip.id, &self.leftovers)?;
        }
        Ok(())
    }

    fn incoming(&self) -> Option<Incoming<'_>> {
        let Prediction::Clean(tree) = &self.prediction else { return None };
        Some(Incoming { head: &self.head.id, tree, changes: &self.incoming, options: &self.gate })
    }
}

impl Repository {
    /// One branch, examined.
    pub(crate) fn subject<'l>(
        &self,
        layout: &'l Layout,
        request: &Request,
    ) -> Result<Subject<'l>, MergeError> {
        let mut subjects = [Subject::new(layout, request)?];
        self.examine(layout, &mut subjects)?;
        let [subject] = subjects;
        Ok(subject)
    }

    /// Returns the graph of all that are related to their bases, if those have a commit in common.
    pub(super) fn examine(
        &self,
        layout: &Layout,
        subjects: &mut [Subject<'_>],
    ) -> Result<Option<Graph>, MergeError> {
        let unreadable =
            parallel::map(&mut *subjects, |subject| subject.look_at_worktree(self, layout).err());
        parallel::try_for_each(&mut *subjects, |subject| subject.look_at_history(self, layout))?;
        let graph = self.relate(subjects)?;

        let mut by_base: BTreeMap<BranchName, Vec<&mut Subject<'_>>> = BTreeMap::new();
        for (subject, unreadable) in subjects.iter_mut().zip(unreadable) {
            match unreadable.filter(|_| subject.with_leftovers) {
                Some(error) => {
                    subject.prediction =
                        Prediction::Unknown(format!("its worktree cannot be read: {error}"))
                }
                None if subject.fork_point.is_none() => {
                    let reason = if self.common.join("shallow").exists() {
                        "this shallow clone has no commit that the two share; `git fetch --unshallow` gets the rest"
                    } else {
                        "the two have unrelated histories"
                    };
                    subject.prediction = Prediction::Unknown(reason.to_owned());
                }
                None => by_base.entry(subject.base.clone()).or_default().push(subject),
            }
        }
        parallel::try_for_each(&mut by_base, |(base, subjects)| {
            self.try_merges(layout, base, subjects)
        })?;
        Ok(graph)
    }

    fn relate(&self, subjects: &mut [Subject<'_>]) -> Result<Option<Graph>, MergeError> {
        let tips = |subjects: &[Subject<'_>], only_related: bool| -> Vec<ObjectId> {
            let chosen =
                subjects.iter().filter(|subject| !only_related || subject.fork_point.is_some());
            let mut tips: Vec<_> = chosen
                .flat_map(|subject| [&subject.tip.id, &subject.base_tip.id, subject.partner()])
                .cloned()
                .collect();
            tips.sort_unstable();
            tips.dedup();
            tips
        };
        let graph = |tips: Vec<ObjectId>| {
            if tips.is_empty() { Ok(None) } else { self.graph(&Vec::from_iter(&tips)) }
        };
        if let Some(graph) = graph(tips(subjects, false))? {
            for subject in subjects {
                let tip = &subject.tip.id;
                let base = &subject.base_tip.id;
                subject.ahead = graph.count_beyond(tip, subject.partner());
                subject.behind = graph.count_beyond(base, tip);
                subject.fork_point = graph.fork_point(tip, subject.partner()).cloned();
            }
            return Ok(Some(graph));
        }
        // One stranger, such as a `gh-pages` branch, must not cost the others their answers.
        if let [subject] = subjects {
            let tip = &subject.tip.id;
            let base = &subject.base_tip.id;
            subject.ahead = self.count_beyond(tip, base)?;
            subject.behind = self.count_beyond(base, tip)?;
            return Ok(None);
        }
        parallel::try_for_each(subjects.chunks_mut(1), |alone| self.relate(alone).map(drop))?;
        graph(tips(subjects, true))
    }

    fn try_merges(
        &self,
        layout: &Layout,
        base: &BranchName,
        subjects: &mut [&mut Subject<'_>],
    ) -> Result<(), MergeError> {
        let checkout = layout.checkout(base).map(|worktree| worktree.path.as_path());
        let look_at_base =
            |checkout| Ok::<_, MergeError>((self.dirt(checkout)?, self.hidden_edits(checkout)?));
        let merges: Vec<_> =
            subjects.iter().map(|subject| (subject.partner(), &subject.head.id)).collect();
        let (predictions, in_base) = parallel::join(
            || self.predictions(layout.merge_site(base), &merges),
            || checkout.map(look_at_base).transpose(),
        );
        let (dirt, hidden) = in_base?.unwrap_or_default();

        let mut pairs = Vec::new();
        for (subject, prediction) in subjects.iter().zip(&predictions) {
            let fork_point = subject.fork_point.as_ref().unwrap_or(subject.base_tip);
            let trees = (&fork_point.tree, &subject.head.tree);
            pairs.extend([
                trees,
                prediction.tree().map_or(trees, |tree| (&subject.base_tip.tree, tree)),
            ]);
        }
        let mut diffs = self.diffs(&pairs)?.into_iter();
        let catching_up = Some((&layout.tip(base).tree, &layout.base_tip(base).tree))
            .filter(|(local, upstream)| local != upstream);
        let from_upstream = self.diffs(catching_up.as_slice())?.pop().unwrap_or_default();
        for (subject, prediction) in subjects.iter_mut().zip(predictions) {
            [subject.changes, subject.incoming] =
                std::array::from_fn(|_| diffs.next().unwrap_or_default());
            subject.prediction = prediction;
            if let Some(checkout) = checkout {
                subject.from_upstream = Change::paths(&from_upstream);
                let arriving = [&subject.incoming[..], &from_upstream].concat();
                subject.base_edits =
                    with_unlisted(checkout, &arriving, [&dirt.edits[..], &hidden].concat());
                subject
                    .holds
                    .extend(dirt.conflict(checkout).filter(|_| layout.holds(base).is_empty()));
            }
        }
        self.find_faults(layout, base, subjects)
    }

    fn find_faults(
        &self,
        layout: &Layout,
        base: &BranchName,
        subjects: &mut [&mut Subject<'_>],
    ) -> Result<(), MergeError> {
        let merges = Vec::from_iter(subjects.iter().filter_map(|subject| subject.incoming()));
        let faults =
            self.screen_incoming(layout, layout.base_tip(base), &merges).unwrap_or_else(|error| {
                vec![vec![Blocker::Unchecked { reason: error.to_string() }]; merges.len()]
            });
        let uncommitted = self.uncommitted_checks(layout, base)?;
        for (subject, faults) in
            subjects.iter_mut().filter(|subject| subject.incoming().is_some()).zip(faults)
        {
            subject.faults = faults;
            if !subject.is_forced && !subject.skips_checks {
                subject.faults.extend(uncommitted.clone());
            }
        }
        Ok(())
    }
}

/// Whether a branch's work is in its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It has work that the base lacks.
    Unlanded,
    /// Nothing has been done on it, as far as its reflog shows.
    Empty,
    /// The base has its commits.
    Landed,
    /// The base has had all its changes in other commits, as after a squash or a rebase.
    Squashed,
}
