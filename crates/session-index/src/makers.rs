//! From pull requests back to the sessions that made them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use towpath_git_evidence::{Branch, CommitRange, Trail};
use towpath_session_model::{Relation, Session};

use crate::{Involved, Involvement, Snapshot};

/// What is known of a pull request whose maker is wanted.
#[derive(Clone, Copy, Debug)]
pub struct PullRequestHead<'a> {
    /// Its page.
    pub url: &'a str,
    /// The commit at its head.
    pub commit: &'a str,
    /// Its branch. With none, neither working on that nor writing its lines makes a session its maker.
    pub branch: Option<&'a str>,
    /// The branch that it is to be merged into.
    pub base: &'a str,
}

impl<'a> PullRequestHead<'a> {
    /// One whose branch is not to be matched.
    pub fn new(url: &'a str, commit: &'a str, base: &'a str) -> Self {
        Self { url, commit, branch: None, base }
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
    /// `is_its_branch` must confirm a session's branch for the pull request at an index. Its commits are
    /// looked for in the repository `here`, and in those that sessions have used.
    pub fn makers(
        &self,
        wanted: &[PullRequestHead<'_>],
        here: Option<&Path>,
        is_its_branch: &(dyn Fn(usize, &Session, &Branch) -> bool + Sync),
    ) -> Vec<Option<Involved>> {
        let mut sessions = self.assemble_every();
        let ties = self.place_all(&mut sessions, |_, session, trail| {
            let tie = |(index, made)| {
                Some((index, tie(made, trail, |branch| is_its_branch(index, session, branch))?))
            };
            let used =
                trail.workspaces().filter_map(|(_, repository)| repository.map(Path::to_owned));
            Some((Vec::from_iter(wanted.iter().enumerate().filter_map(tie)), Vec::from_iter(used)))
        });
        let mut best: Vec<Option<(Tie, &Session)>> = vec![None; wanted.len()];
        let mut repositories = BTreeSet::from_iter(here.map(Path::to_owned));
        for ((_, session), found) in sessions.iter().zip(ties) {
            let (ties, used) = found.unwrap_or_default();
            repositories.extend(used);
            for (index, tie) in ties {
                let rank = |(tie, session): (Tie, &Session)| {
                    (tie, std::cmp::Reverse(session.last_activity_at))
                };
                if best[index].is_none_or(|known| rank((tie, session)) < rank(known)) {
                    best[index] = Some((tie, session));
                }
            }
        }
        // Where no session committed, a person did, and only the lines tell whose work it is.
        let is_open = |&index: &usize| {
            wanted[index].branch.is_some()
                && best[index].is_none_or(|(tie, _)| tie > Tie::Committed)
        };
        let open = Vec::from_iter((0..wanted.len()).filter(is_open));
        let (indexes, branches) = self.find_heads(wanted, open, repositories);
        let mut makers = Vec::from_iter(best.into_iter().map(|found| found.map(involved)));
        for (index, writer) in indexes.into_iter().zip(self.writers(&branches)) {
            if let Some((session, lines)) = writer {
                let reason = format!("wrote {} of its {} lines", lines.written, lines.total);
                makers[index] = Some(Involved {
                    lines: Some(lines),
                    ..Involved::new(session, Involvement::Wrote, reason)
                });
            }
        }
        makers
    }

    /// Those of the `open` indexes whose head commits a repository has, and their branches there.
    fn find_heads<'w>(
        &self,
        wanted: &[PullRequestHead<'w>],
        mut open: Vec<usize>,
        repositories: BTreeSet<PathBuf>,
    ) -> (Vec<usize>, Vec<(PathBuf, CommitRange<'w>)>) {
        let mut found = Vec::new();
        for repository in repositories {
            if open.is_empty() {
                break;
            }
            let ids = Vec::from_iter(open.iter().map(|&index| wanted[index].commit));
            let mut has = self.repositories.has_commits(&repository, &ids).into_iter();
            for index in open.extract_if(.., |_| has.next() == Some(true)) {
                let range =
                    CommitRange::Branch { tip: wanted[index].commit, base: wanted[index].base };
                found.push((index, (repository.clone(), range)));
            }
        }
        found.into_iter().unzip()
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
        && trail.made_commit(made.commit).is_some_and(|made| !made.is_ambiguous && !made.is_copy)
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
    Involved::new(session.clone(), involvement, reason.to_owned())
}
