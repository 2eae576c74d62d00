//! Searching every session's edits for the lines of some commits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use towpath_git_evidence::authorship::{Search, Sighting, Sightings, WINDOW};
use towpath_git_evidence::{Changeset, CommitRange, Edit, Trail};
use towpath_session_model::Session;

use super::LineShare;
use crate::Snapshot;

impl Snapshot<'_> {
    /// The lines that are wanted for a repository, in the edits of the session with this trail.
    pub(super) fn sightings(
        &self,
        search: &Search,
        repository: &Path,
        edits: &[Vec<Edit>],
        trail: &Trail<'_>,
    ) -> Vec<Sighting> {
        // One that is gone may have been this one, before it was moved.
        let is_same_project =
            |other: &Path| self.repositories.share_history(repository, other) != Some(false);
        search.find(edits.iter().flatten(), &trail.sites(), is_same_project)
    }

    /// For each branch, given with its repository, the session that wrote the most of it.
    pub(crate) fn writers(
        &self,
        branches: &[(PathBuf, CommitRange<'_>)],
    ) -> Vec<Option<(Session, LineShare)>> {
        let read = |(repository, range): &(PathBuf, _)| {
            self.repositories.changesets(repository, *range).unwrap_or_default()
        };
        let changesets: Vec<Vec<Changeset>> = branches.iter().map(read).collect();
        let searches = Vec::from_iter(changesets.iter().map(Search::new));
        let commits = changesets.iter().flatten().filter_map(|changeset| changeset.commit.as_ref());
        let Some(since) = commits.map(|commit| commit.authored_at.minus(WINDOW)).min() else {
            return vec![None; branches.len()];
        };
        let may_have_written = |&index: &usize| {
            let group = &self.groups[index];
            group.is_expired() || group.last_activity_at >= Some(since)
        };
        let mut sessions =
            self.assemble_all(&Vec::from_iter((0..self.groups.len()).filter(may_have_written)));
        self.catch_up_edits(sessions.iter().map(|(index, _)| *index));
        let found = self.place_all(&mut sessions, |index, _, trail| {
            let edits = self.edits(index)?;
            let find = |(search, (repository, _)): (&Search, &(PathBuf, _))| {
                self.sightings(search, repository, &edits, trail)
            };
            Some(Vec::from_iter(searches.iter().zip(branches).map(find)))
        });
        let mut by_branch = vec![Vec::new(); branches.len()];
        for (position, found) in found.into_iter().enumerate() {
            for (all, sightings) in by_branch.iter_mut().zip(found.unwrap_or_default()) {
                all.extend(sightings.into_iter().map(|sighting| (position, sighting)));
            }
        }
        let writer = |(sightings, changesets): (Vec<_>, &Vec<Changeset>)| {
            let (position, share) = main_writer(&Sightings::from_iter(sightings), changesets)?;
            Some((sessions[position].1.clone(), share))
        };
        by_branch.into_iter().zip(&changesets).map(writer).collect()
    }
}

fn main_writer(
    sightings: &Sightings<usize>,
    changesets: &[Changeset],
) -> Option<(usize, LineShare)> {
    let mut total = 0;
    let mut written = BTreeMap::<usize, usize>::new();
    for credit in changesets.iter().map(|changeset| sightings.credit(changeset)) {
        total += credit.total;
        for share in credit.shares.iter().filter(|share| share.is_named) {
            *written.entry(share.writer).or_default() += share.lines;
        }
    }
    // Of equals, the most recently active has the lowest position.
    let (writer, written) = written.into_iter().rev().max_by_key(|&(_, lines)| lines)?;
    Some((writer, LineShare { written, total }))
}
