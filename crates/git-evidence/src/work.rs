//! What a transcript proves, before git is asked. It holds paths, times, branches, ids and URLs,
//! and never a command or its output.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use towpath_session_model::{Position, PullRequest, Relation, Timestamp};

use crate::CutList;
use crate::digest::Digests;

/// The bound on each list of folders, branches, pull requests and references.
pub(crate) const MAX_ITEMS: usize = 128;
/// Commits get more room, since going back from one to its session must work in long sessions too.
pub(crate) const MAX_COMMITS: usize = 1024;

/// How many moments of the work in one folder are kept, to ask which branch it was on.
const MAX_SAMPLES: usize = 32;
/// Longer than any real path or branch. It bounds what a bad record can put here.
pub(crate) const MAX_PATH_BYTES: usize = 4096;

/// The work in one transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub(crate) visits: Vec<Visit>,
    pub(crate) head_moves: Vec<HeadMove>,
    pub(crate) commit_runs: Vec<CommitRun>,
    /// Changes each time that an edit is asked for, recorded or confirmed. The edits themselves are kept apart.
    pub(crate) edit_steps: u32,
    pub(crate) recorded_branches: Vec<RecordedBranch>,
    /// The last operation to start, however it ended.
    pub(crate) latest: Option<Position>,
    /// The last successful operation of which some part ran in an unknown place.
    pub(crate) latest_doubt: Option<Position>,
    pub(crate) mentioned_commits: Vec<Mention>,
    pub(crate) pull_requests: Vec<PullRequest>,
    /// When each of those that it created was opened.
    pub(crate) opened_at: Vec<(String, Timestamp)>,
    pub(crate) work_refs: Vec<String>,
    pub(crate) cut: BTreeSet<CutList>,
}

/// A folder in which operations succeeded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub(crate) folder: PathBuf,
    /// The first and the last of them to start, each with the time of its result.
    pub(crate) first: (Position, Option<Timestamp>),
    pub(crate) last: (Position, Option<Timestamp>),
    /// The result times of some of the others, spread as evenly as they allow.
    pub(crate) between: Vec<Timestamp>,
    pub(crate) is_modified: bool,
    /// Whether a command ran there, as opposed to a file there being used.
    pub(crate) has_command: bool,
    pub(crate) has_git: bool,
}

/// A run of git that may have committed or switched branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HeadMove {
    pub(crate) folder: Option<PathBuf>,
    pub(crate) position: Position,
    pub(crate) ended: Option<Timestamp>,
    /// The branch that git said it was on afterwards.
    pub(crate) branch: Option<String>,
    pub(crate) made: Made,
    /// Whether the command may have stopped short of this call.
    pub(crate) is_doubtful: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Made {
    Nothing,
    Branch,
    /// A worktree at the move's folder, on the move's branch if that is new.
    Worktree,
    Commit {
        id: String,
        is_amend: bool,
        is_copy: bool,
    },
    /// Perhaps commits whose ids were not printed, which only the reflog can name.
    Unprinted(Unprinted),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Unprinted {
    Commit,
    Replay,
    Revert,
    Merge,
}

/// A command that may have written a commit. A rebase keeps a commit's subject and author time, so these
/// find it where its id no longer does. This is a stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CommitRun {
    pub(crate) started: Timestamp,
    pub(crate) ended: Timestamp,
    /// Those that git printed, and those in the command's text.
    pub(crate) subjects: Digests,
    /// The ids that were printed. Their subjects come first, in the same order.
    pub(crate) printed: Vec<String>,
    /// Whether it only amended, which keeps an earlier author time.
    pub(crate) is_amend: bool,
}

/// A change in the branch that the harness records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RecordedBranch {
    pub(crate) since: Option<Timestamp>,
    /// The session's project at the time, which is what the branch is of.
    pub(crate) project: Option<PathBuf>,
    pub(crate) name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mention {
    pub(crate) id: String,
    /// Whether it was given to git. A word in a prompt may be any hash, until git confirms it.
    pub(crate) is_argument: bool,
}

impl Work {
    /// Changes whenever its [edits](crate::RecorderState::into_edits) do. None if there are none.
    pub fn edits_mark(&self) -> Option<u32> {
        Some(self.edit_steps).filter(|&mark| mark != 0)
    }

    /// Whether git is known to have worked in a fitting folder at or above this one, or to have made a worktree of it.
    pub(crate) fn has_checkout_around(&self, folder: &Path, fits: impl Fn(&Path) -> bool) -> bool {
        let visited = self.visits.iter().filter(|visit| visit.has_git).map(|visit| &visit.folder);
        let added = self.head_moves.iter().filter(|head_move| head_move.made == Made::Worktree);
        visited
            .chain(added.flat_map(|head_move| &head_move.folder))
            .any(|top| folder.starts_with(top) && fits(top))
    }

    /// Whether a command that may have committed was running at some time in this span.
    pub fn may_have_committed(&self, from: Timestamp, to: Timestamp) -> bool {
        let mut moves = self.head_moves.iter().filter(|head_move| {
            !matches!(head_move.made, Made::Nothing | Made::Branch | Made::Worktree)
        });
        moves.any(|head_move| {
            head_move
                .seconds()
                .is_some_and(|span| *span.start() <= second(to) && second(from) <= *span.end())
        })
    }

    pub(crate) fn visit(&mut self, visit: Visit) {
        if let Some(known) = self
            .visits
            .iter_mut()
            .find(|known| known.folder.as_os_str() == visit.folder.as_os_str())
        {
            known.sample(
                known.last.min(visit.last).1.filter(|_| known.first != known.last.min(visit.last)),
            );
            known.first = known.first.min(visit.first);
            known.last = known.last.max(visit.last);
            known.is_modified |= visit.is_modified;
            known.has_command |= visit.has_command;
            known.has_git |= visit.has_git;
            return;
        }
        self.visits.push(visit);
        if self.visits.len() > MAX_ITEMS {
            // A folder whose parent stays costs the least, since its checkout most likely stays too.
            let has_parent = |visit: &Visit| {
                let parent = visit.folder.parent().map(|parent| parent.as_os_str());
                self.visits.iter().any(|other| Some(other.folder.as_os_str()) == parent)
            };
            let newest = self.visits.iter().map(|visit| visit.last).max();
            let worth = |&index: &usize| {
                let visit = &self.visits[index];
                (Some(visit.last) == newest, visit.has_command || !has_parent(visit), visit.last)
            };
            let cheapest =
                (0..self.visits.len()).min_by_key(worth).expect("the list is over its bound");
            self.visits.remove(cheapest);
            self.cut.insert(CutList::Locations);
        }
    }

    pub(crate) fn move_head(&mut self, head_move: HeadMove) {
        let index = self.head_moves.partition_point(|known| known.position <= head_move.position);
        self.head_moves.insert(index, head_move);
        keep_newest(&mut self.head_moves, MAX_COMMITS, CutList::Commits, &mut self.cut);
    }

    pub(crate) fn mention(&mut self, id: &str, is_argument: bool) {
        match self.mentioned_commits.iter_mut().find(|known| known.id == id) {
            Some(known) => known.is_argument |= is_argument,
            None => self.mentioned_commits.push(Mention { id: id.to_owned(), is_argument }),
        }
        keep_newest(&mut self.mentioned_commits, MAX_ITEMS, CutList::Commits, &mut self.cut);
    }

    pub(crate) fn refer(&mut self, reference: &str) {
        if !self.work_refs.iter().any(|known| known == reference) {
            self.work_refs.push(reference.to_owned());
            keep_newest(&mut self.work_refs, MAX_ITEMS, CutList::WorkRefs, &mut self.cut);
        }
    }
}

impl Visit {
    fn sample(&mut self, at: Option<Timestamp>) {
        let Some(at) = at else { return };
        let times = &mut self.between;
        times.insert(times.partition_point(|known| *known <= at), at);
        if times.len() > MAX_SAMPLES {
            let least_telling =
                (1..MAX_SAMPLES).min_by_key(|&index| times[index + 1].since(times[index - 1]));
            times.remove(least_telling.unwrap_or(0));
        }
    }
}

impl HeadMove {
    /// The seconds, as a reflog counts them, during which it ran.
    pub(crate) fn seconds(&self) -> Option<std::ops::RangeInclusive<i64>> {
        Some(second(self.position.at()?)..=second(self.ended?))
    }
}

pub(crate) fn second(time: Timestamp) -> i64 {
    time.unix_millis() / 1000
}

pub(crate) fn keep_newest<T>(
    list: &mut Vec<T>,
    bound: usize,
    name: CutList,
    cut: &mut BTreeSet<CutList>,
) {
    if list.len() > bound {
        list.drain(..list.len() - bound);
        cut.insert(name);
    }
}

/// Adds a tie to a pull request. Having created it wins, also when the list has to be cut.
pub(crate) fn link(list: &mut Vec<PullRequest>, new: &PullRequest, cut: &mut BTreeSet<CutList>) {
    match list.iter_mut().find(|known| known.url.eq_ignore_ascii_case(&new.url)) {
        Some(known) => known.relation = known.relation.min(new.relation),
        None => list.push(new.clone()),
    }
    if list.len() > MAX_ITEMS {
        list.remove(list.iter().position(|known| known.relation != Relation::Created).unwrap_or(0));
        cut.insert(CutList::PullRequests);
    }
}
