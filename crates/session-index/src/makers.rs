//! From pull requests back to the sessions that made them.

use towpath_git_evidence::{Branch, Trail};
use towpath_session_model::{Relation, Session};

use crate::{Involved, Involvement, Snapshot};

/// What is known of a pull request whose maker is wanted.
#[derive(Clone, Copy, Debug)]
pub struct PullRequestHead<'a> {
    /// Its page.
    pub url: &'a str,
    /// The commit at its head.
    pub commit: &'a str,
    /// Its branch. With none, having worked on that makes no session its maker.
    pub branch: Option<&'a str>,
}

impl<'a> PullRequestHead<'a> {
    /// One whose branch is not to be matched.
    pub fn new(url: &'a str, commit: &'a str) -> Self {
        Self { url, commit, branch: None }
    }
}

/// From the closest tie to the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    Opened,
    MadeItsHead,
    Committed,
    Edited,
    Visited,
}

impl Snapshot<'_> {
    /// For each, the session with the closest tie, and of those the latest. A name says too little, so
    /// `is_its_branch` must confirm a session's branch for the pull request at an index.
    pub fn makers(
        &self,
        wanted: &[PullRequestHead<'_>],
        is_its_branch: &(dyn Fn(usize, &Session, &Branch) -> bool + Sync),
    ) -> Vec<Option<Involved>> {
        let mut sessions = self.assemble_all(&Vec::from_iter(0..self.groups.len()));
        let ties = self.place_all(&mut sessions, |_, session, trail| {
            let tie = |(index, made)| {
                Some((index, tie(made, trail, |branch| is_its_branch(index, session, branch))?))
            };
            Some(Vec::from_iter(wanted.iter().enumerate().filter_map(tie)))
        });
        let mut best: Vec<Option<(Tie, &Session)>> = vec![None; wanted.len()];
        for ((_, session), ties) in sessions.iter().zip(ties) {
            for (index, tie) in ties.into_iter().flatten() {
                let rank = |(tie, session): (Tie, &Session)| {
                    (tie, std::cmp::Reverse(session.last_activity_at))
                };
                if best[index].is_none_or(|known| rank((tie, session)) < rank(known)) {
                    best[index] = Some((tie, session));
                }
            }
        }
        best.into_iter().map(|found| found.map(involved)).collect()
    }
}

fn tie(
    made: &PullRequestHead<'_>,
    trail: &Trail<'_>,
    is_its_branch: impl Fn(&Branch) -> bool,
) -> Option<Tie> {
    let link = trail.pull_requests().iter().find(|link| link.url.eq_ignore_ascii_case(made.url));
    let relation = link.map(|link| link.relation);
    if relation == Some(Relation::Created) {
        return Some(Tie::Opened);
    }
    if !made.commit.is_empty()
        && trail.made_commit(made.commit).is_some_and(|(_, is_ambiguous)| !is_ambiguous)
    {
        return Some(Tie::MadeItsHead);
    }
    let name = made.branch?;
    let mut namesakes = trail.branches().iter().filter(|branch| branch.name == name);
    if relation != Some(Relation::OnBranch) && !namesakes.any(is_its_branch) {
        None
    } else if trail.has_committed_on(name) {
        Some(Tie::Committed)
    } else if trail.has_modified() {
        Some(Tie::Edited)
    } else {
        Some(Tie::Visited)
    }
}

fn involved((tie, session): (Tie, &Session)) -> Involved {
    let (involvement, reason) = match tie {
        Tie::Opened => (Involvement::Created, "opened it"),
        Tie::MadeItsHead => (Involvement::Modified, "made its last commit"),
        Tie::Committed => (Involvement::Modified, "committed on its branch"),
        Tie::Edited | Tie::Visited => (Involvement::WorkedOn, "worked on its branch"),
    };
    Involved { session: session.clone(), involvement, reason: reason.to_owned() }
}
