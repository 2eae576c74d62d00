//! Where a session was at a given moment.

use std::ops::RangeInclusive;
use std::path::Path;

use towpath_session_model::{Head, Relation, Session, Timestamp};

use super::Trail;
use super::workspaces::Workspace;
use crate::history::SavedCommit;
use crate::{Commit, CommitStatus};

/// A checkout, or a folder where none is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place<'t> {
    /// Its top folder.
    pub root: &'t Path,
    /// Its repository, if that is known.
    pub repository: Option<&'t Path>,
}

/// The checkouts that one transcript worked in, over time.
pub struct Timeline<'t> {
    trail: &'t Trail<'t>,
    session: &'t Session,
    /// When a command or an edit ended, and in which workspace. Oldest first.
    moments: Vec<(Timestamp, usize)>,
}

impl Trail<'_> {
    /// That of the part with this index. A part that did no work goes by the session's own transcript.
    pub fn timeline<'t>(&'t self, session: &'t Session, part: usize) -> Timeline<'t> {
        let mut moments = self.moments_of(part);
        if moments.is_empty() {
            moments = self.moments_of(0);
        }
        moments.sort_unstable();
        Timeline { trail: self, session, moments }
    }

    fn moments_of(&self, part: usize) -> Vec<(Timestamp, usize)> {
        let mut moments = Vec::new();
        let visits = self.parts.get(part).into_iter().flat_map(|work| &work.visits);
        // Reading a file in another project is not working there.
        for visit in visits.filter(|visit| visit.has_command || visit.is_modified) {
            let workspace = self.workspaces.find(&visit.folder);
            // A folder that is gone, in which it only wrote files, may have held its plans or its notes.
            let is_project = |workspace: &Workspace| {
                workspace.was_checkout && (visit.has_command || workspace.repository.is_some())
            };
            if let Some(index) = workspace.filter(|&index| is_project(&self.workspaces[index])) {
                let times = visit.first.1.iter().chain(&visit.between).chain(&visit.last.1);
                moments.extend(times.map(|&at| (at, index)));
            }
        }
        moments
    }

    /// The checkout that a folder of the session is or was in. None outside git.
    pub fn place_of(&self, folder: &Path) -> Option<Place<'_>> {
        Some(self.place(self.workspaces.find(folder)?))
    }

    fn place(&self, index: usize) -> Place<'_> {
        let workspace = &self.workspaces[index];
        Place { root: &workspace.root, repository: workspace.repository.as_deref() }
    }

    /// When it opened the pull request with this URL, if it did and its transcript says.
    pub fn opened_at(&self, url: &str) -> Option<Timestamp> {
        let mut opened = self.parts.iter().flat_map(|work| &work.opened_at);
        opened.find(|(known, _)| known == url).map(|&(_, at)| at)
    }

    /// The ids of the commits that it made, whole or abbreviated, but for those made in another repository than this.
    pub fn commits_not_outside(&self, repository: &Path) -> impl Iterator<Item = &str> {
        let is_outside = move |commit: &SavedCommit| {
            commit.repository.as_ref().is_some_and(|its| its != repository)
        };
        self.commits
            .iter()
            .filter(move |commit| !is_outside(commit))
            .map(|commit| commit.id.as_str())
    }

    /// The commits that it wrote in this span, confirmed against git. Copies, and those since amended, are left out.
    pub fn commits_during(&self, span: &RangeInclusive<Timestamp>) -> Vec<Commit> {
        let is_within = |at: Option<Timestamp>| at.is_some_and(|at| span.contains(&at));
        let made =
            Vec::from_iter(self.commits.iter().filter(|made| !made.is_copy && is_within(made.at)));
        let mut commits = if made.is_empty() { Vec::new() } else { self.confirmed_commits(&[]) };
        commits.retain(|commit| {
            commit.relation == Relation::Created
                && commit.status != CommitStatus::Amended
                && made.iter().any(|made| made.is(&commit.sha))
        });
        commits
    }
}

impl<'t> Timeline<'t> {
    /// The checkout in which the transcript next ran a command or made an edit, and its branch at that
    /// moment. With no such work, it is where the session was launched.
    pub fn at(&self, at: Option<Timestamp>) -> Option<(Place<'t>, Option<String>)> {
        let Self { trail, session, moments } = self;
        let next = moments.partition_point(|&(moment, _)| Some(moment) < at);
        let home = session.resume_cwd.as_deref();
        let worked_in = moments.get(next).or(moments.last()).map(|&(_, index)| index);
        let Some(index) = worked_in.or_else(|| trail.workspaces.find(home?)) else {
            return Some((Place { root: home?, repository: None }, None));
        };
        let branch = match trail.head_at(index, at) {
            Some((Head::Branch(name), _)) => Some(name),
            _ => None,
        };
        Some((trail.place(index), branch))
    }
}
