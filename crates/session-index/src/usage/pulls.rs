//! Which pull request the work on a branch was for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use towpath_git_evidence::Trail;
use towpath_session_model::{PullRequest, Relation, Session, Timestamp};

use super::Spend;
use crate::Snapshot;

/// A pull request, and the branch that it is from.
#[derive(Clone, Debug)]
pub struct PullOfBranch {
    /// Its page.
    pub url: String,
    /// The branch.
    pub branch: String,
    /// When it was opened.
    pub opened_at: Option<Timestamp>,
}

/// What was last heard from a forge. The defaults know nothing.
pub trait KnownPulls: Sync {
    /// The one that a session links to.
    fn linked(&self, _link: &PullRequest) -> Option<PullOfBranch> {
        None
    }

    /// Those from these branches of a local repository.
    fn of_branches(&self, _repository: &Path, _branches: &BTreeSet<&str>) -> Vec<PullOfBranch> {
        Vec::new()
    }
}

/// The pull requests of each project.
#[derive(Default)]
pub(super) struct Pulls(BTreeMap<PathBuf, Vec<PullOfBranch>>);

impl Pulls {
    /// Those with a pull request whose URL, in lower case, has this part.
    pub(super) fn projects_with(&self, part: &str) -> BTreeSet<&Path> {
        let has_part = |pull: &PullOfBranch| pull.url.to_ascii_lowercase().contains(part);
        let projects = self.0.iter().filter(|(_, pulls)| pulls.iter().any(has_part));
        projects.map(|(project, _)| project.as_path()).collect()
    }

    /// A branch's name may be used again, so it is the one that was opened nearest in time.
    pub(super) fn url_for(&self, spend: &Spend) -> Option<&str> {
        let pulls = self.0.get(spend.project.as_ref()?)?;
        let distance = |pull: &&PullOfBranch| {
            let times = pull.opened_at.zip(spend.at);
            times.map_or(u64::MAX, |(opened, at)| opened.unix_millis().abs_diff(at.unix_millis()))
        };
        let of_branch = pulls.iter().filter(|pull| Some(&pull.branch) == spend.branch.as_ref());
        Some(&of_branch.min_by_key(distance)?.url)
    }
}

impl Snapshot<'_> {
    /// Every session is looked at, since the one that opened a pull request may be filtered out.
    pub(super) fn pulls_for<'s>(
        &self,
        spent: impl Iterator<Item = &'s Spend>,
        known: &dyn KnownPulls,
    ) -> Pulls {
        let mut branches = BTreeMap::<&Path, BTreeSet<&str>>::new();
        for (project, branch) in
            spent.filter_map(|spend| spend.project.as_ref().zip(spend.branch.as_ref()))
        {
            branches.entry(project).or_default().insert(branch);
        }
        let of_project = |(project, branches): (&Path, _)| {
            (project.to_owned(), known.of_branches(project, &branches))
        };
        let mut pulls = Pulls(branches.into_iter().map(of_project).collect());
        let linked = self.place_all(&mut self.assemble_every(), |_, session, trail| {
            let own =
                trail.pull_requests().iter().filter(|link| link.relation != Relation::Referenced);
            Some(Vec::from_iter(
                own.filter_map(|link| self.place_pull(link, session, trail, known)),
            ))
        });
        for (project, pull) in linked.into_iter().flatten().flatten() {
            pulls.0.entry(project).or_default().push(pull);
        }
        pulls
    }

    fn place_pull(
        &self,
        link: &PullRequest,
        session: &Session,
        trail: &Trail<'_>,
        known: &dyn KnownPulls,
    ) -> Option<(PathBuf, PullOfBranch)> {
        let timeline = trail.timeline(session, 0);
        if let Some(pull) = known.linked(link) {
            let branch = trail.branches().iter().rfind(|branch| branch.name == pull.branch)?;
            let worked_in = || Some(self.project_of(timeline.at(branch.last_at)?.0));
            return Some((branch.repository.clone().or_else(worked_in)?, pull));
        }
        let opened_at = Some(trail.opened_at(&link.url)?);
        let (place, branch) = timeline.at(opened_at)?;
        // One that is opened from the default branch is for a branch that the command named.
        let branch = branch.filter(|name| !["main", "master"].contains(&name.as_str()))?;
        Some((self.project_of(place), PullOfBranch { url: link.url.clone(), branch, opened_at }))
    }
}
