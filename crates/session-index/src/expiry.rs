//! Which sessions the harness is about to delete, and whether anything would be lost.

use std::path::Path;
use std::time::Duration;

use foldhash::HashSet;
use serde::Deserialize;
use towpath_session_model::{Kept, Provider, Session, Timestamp};

use crate::Snapshot;
use crate::roster::Group;
use crate::scan::{File, Retention};
use crate::snapshot::without_indexes;

const NOTICE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// The settings of the folders of this many of the newest sessions are looked at.
const PROJECTS_ASKED: usize = 200;

/// Which sessions get a kept copy without being asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AutoKeep {
    /// None.
    #[default]
    Never,
    /// Those that are expiring.
    Expiring,
    /// All that will ever expire.
    All,
}

impl Retention {
    /// A longer period in one project protects nothing from a client that is started in another.
    pub(crate) fn shorten<'g>(
        &mut self,
        provider: &dyn Provider,
        groups: impl Iterator<Item = &'g Group>,
        files: &[File],
    ) {
        let Some(period) = self.ordinary else { return };
        let mut seen = HashSet::default();
        let folders = groups
            .filter_map(|group| files[*group.mains.first()?].card.as_ref()?.launch_cwd.as_deref());
        let folders =
            folders.filter(|folder| seen.insert(*folder)).take(PROJECTS_ASKED).map(Path::new);
        let shortest = provider.project_retention(&Vec::from_iter(folders));
        self.ordinary = Some(period.min(shortest.unwrap_or(period)));
    }

    fn of(self, file: &File) -> Option<Duration> {
        if file.card.as_ref().is_some_and(|card| card.was_in_desktop_app) {
            Some(self.ordinary?.max(self.desktop?))
        } else {
            self.ordinary
        }
    }
}

pub(crate) struct Expiry {
    pub(crate) kept: Option<Kept>,
    pub(crate) at: Option<Timestamp>,
    /// Whether that is soon, and no copy has all of the session.
    pub(crate) is_near: bool,
}

pub(crate) fn assess(snapshot: &Snapshot<'_>, group: &Group) -> Expiry {
    let mains = || {
        let files = group.mains.iter().map(|&index| &snapshot.files[index]);
        files.filter(|file| file.provider == group.provider)
    };
    let copies = || snapshot.copies(group);
    if mains().any(|file| file.transcript.kept == Some(Kept::OnlyCopy)) {
        return Expiry { kept: Some(Kept::OnlyCopy), at: None, is_near: false };
    }
    let is_whole = copies().all(|copy| copy.is_some_and(|copy| copy != Kept::Behind));
    let kept = copies().any(|copy| copy.is_some()).then_some(if is_whole {
        Kept::Current
    } else {
        Kept::Behind
    });
    // The harness goes by the file's time, which merely opening a session moves.
    let retention = snapshot.retentions[group.provider];
    let at =
        mains().filter_map(|file| Some(file.version.modified_at().plus(retention.of(file)?))).min();
    Expiry {
        kept,
        at,
        is_near: !is_whole && at.is_some_and(|end| end <= snapshot.now.plus(NOTICE)),
    }
}

impl Snapshot<'_> {
    /// How many sessions are [expiring](Session::expiring).
    pub fn count_expiring(&self) -> usize {
        self.expiring().len()
    }

    /// How each file of a session's own store stands to its copy.
    fn copies(&self, group: &Group) -> impl Iterator<Item = Option<Kept>> {
        let files = group.files().map(|index| &self.files[index]);
        files.filter(|file| file.provider == group.provider).map(|file| file.transcript.kept)
    }

    pub(crate) fn expiring(&self) -> &[usize] {
        let is_near = |&index: &usize| assess(self, &self.groups[index]).is_near;
        self.expiring.get_or_init(|| (0..self.groups.len()).filter(is_near).collect())
    }

    /// The sessions whose kept copies lack something, and those that `auto` would have kept and are not.
    pub fn due_for_keeping(&self, auto: AutoKeep) -> Vec<Session> {
        if auto == AutoKeep::Never && self.files.iter().all(|file| file.transcript.kept.is_none()) {
            return Vec::new();
        }
        let is_due = |&index: &usize| {
            let group = &self.groups[index];
            let copies = || self.copies(group);
            if copies().any(|copy| copy.is_some()) {
                return copies().any(|copy| copy.is_none_or(|copy| copy == Kept::Behind));
            }
            match auto {
                AutoKeep::Never => false,
                AutoKeep::Expiring => assess(self, group).is_near,
                AutoKeep::All => assess(self, group).at.is_some(),
            }
        };
        without_indexes(self.assemble_all(&Vec::from_iter((0..self.groups.len()).filter(is_due))))
    }
}
