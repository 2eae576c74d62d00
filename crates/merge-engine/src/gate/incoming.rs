//! What must not reach a base, whoever committed it.

use std::collections::{BTreeMap, BTreeSet};

use towpath_platform::parallel;

use super::GateOptions;
use super::rules::filter_signature;
use crate::repository::{Change, Commit, Layout};
use crate::verify::is_hook;
use crate::{Blocker, MergeError, ObjectId, RepoPath, Repository};

const MARKER_LINE: &str = "-G^(<{7,}|>{7,})([[:space:]]|$)";
const MARKER_SIZE: usize = 7;
/// An LFS pointer is never longer.
const POINTER_BYTES: u64 = 1024;

/// What one merge would bring to a base.
pub(crate) struct Incoming<'a> {
    /// The commit that is merged.
    pub(crate) head: &'a ObjectId,
    pub(crate) tree: &'a ObjectId,
    /// From the base to `tree`.
    pub(crate) changes: &'a [Change],
    pub(crate) options: &'a GateOptions,
}

impl Repository {
    /// What stops each of these merges. Most of the calls to git serve all of them at once.
    pub(crate) fn screen_incoming(
        &self,
        layout: &Layout,
        base_tip: &Commit,
        merges: &[Incoming<'_>],
    ) -> Result<Vec<Vec<Blocker>>, MergeError> {
        let pairs = Vec::from_iter(merges.iter().map(|merge| (&base_tip.tree, merge.tree)));
        let written =
            Vec::from_iter(merges.iter().flat_map(Incoming::written).map(|(path, _)| path));
        let (marked, filters) = parallel::join(
            || self.diffs_with(&pairs, &[MARKER_LINE]),
            || self.attribute_at(&base_tip.id, "filter", &written),
        );
        let filters = filters?;
        let hook_files = layout.git_hooks.files();
        let screen = |(merge, marked): (&Incoming<'_>, Vec<Change>)| {
            let mut blockers = Vec::new();
            let paths = if merge.options.allows_markers {
                Vec::new()
            } else {
                self.with_new_markers(merge, &marked)?
            };
            if !paths.is_empty() {
                blockers.push(Blocker::ConflictMarkers { paths });
            }
            let paths = self.unfiltered(merge, &base_tip.id, &filters)?;
            if !paths.is_empty() {
                blockers.push(Blocker::Unfiltered { paths });
            }
            // Once they have landed, they run like any other.
            let changed = merge.changes.iter().map(|change| &change.path);
            let mut paths = hook_files.among(changed.clone());
            paths.extend(changed.filter(|path| is_hook(path)).cloned());
            if !paths.is_empty() {
                blockers.push(Blocker::UntrustedHooks { paths });
            }
            Ok(blockers)
        };
        merges.iter().zip(marked?).map(screen).collect()
    }

    /// `marked` are the changes that add or remove a line that looks like a marker.
    fn with_new_markers(
        &self,
        merge: &Incoming<'_>,
        marked: &[Change],
    ) -> Result<Vec<RepoPath>, MergeError> {
        let paths = Vec::from_iter(marked.iter().map(|change| &change.path));
        let sizes = self.attribute_at(merge.tree, "conflict-marker-size", &paths)?;
        let mut found = Vec::new();
        for Change { path, old, new } in marked {
            let Some(new) = new.as_ref().filter(|new| new.is_file()) else { continue };
            if marked.iter().any(|moved| moved.new.is_none() && moved.old.as_ref() == Some(new)) {
                continue;
            }
            let size = sizes.get(path).and_then(|size| size.parse().ok()).unwrap_or(MARKER_SIZE);
            let before = match old.as_ref().filter(|old| old.is_file()) {
                Some(old) => count_markers(&self.blob(&old.id)?, size),
                // It may have been renamed and edited.
                None => {
                    let deleted = marked
                        .iter()
                        .filter(|marked_file| marked_file.new.is_none())
                        .filter_map(|marked_file| marked_file.old.as_ref());
                    let counts = deleted
                        .filter(|old| old.is_file())
                        .map(|old| Ok(count_markers(&self.blob(&old.id)?, size)));
                    counts.sum::<Result<usize, MergeError>>()?
                }
            };
            if count_markers(&self.blob(&new.id)?, size) > before {
                found.push(path.clone());
            }
        }
        Ok(found)
    }

    /// A known filter shows in what it wrote. Any other ran if the commit that wrote the file asked for it.
    fn unfiltered(
        &self,
        merge: &Incoming<'_>,
        base_tip: &ObjectId,
        filters: &BTreeMap<RepoPath, String>,
    ) -> Result<Vec<RepoPath>, MergeError> {
        let mut unfiltered = Vec::new();
        let mut unproven = BTreeSet::new();
        for (path, blob) in merge.written().filter(|(path, _)| !merge.options.includes(path)) {
            let Some(filter) = filters.get(path) else { continue };
            match filter_signature(filter) {
                Some(start) if self.is_output_of(filter, start, blob)? => {}
                Some(_) => unfiltered.push(path.clone()),
                None => _ = unproven.insert(path.clone()),
            }
        }
        if !unproven.is_empty() {
            let range = format!("{base_tip}..{}", merge.head);
            let commits =
                self.git(&["rev-list", "--topo-order", "--no-merges", &range, "--"]).text()?;
            for commit in commits.lines().map(|id| ObjectId(id.to_owned())) {
                let written = Change::paths(&self.changes_in(&commit)?);
                let written = Vec::from_iter(written.iter().filter(|path| unproven.remove(*path)));
                let applied = self.attribute_at(&commit, "filter", &written)?;
                let skipped =
                    written.into_iter().filter(|path| applied.get(*path) != filters.get(*path));
                unfiltered.extend(skipped.cloned());
            }
        }
        unfiltered.sort();
        Ok(unfiltered)
    }

    fn is_output_of(
        &self,
        filter: &str,
        start: &[u8],
        blob: &ObjectId,
    ) -> Result<bool, MergeError> {
        let size: u64 = self.git(&["cat-file", "-s"]).arg(blob).text()?.parse().unwrap_or(u64::MAX);
        if filter == "lfs" && size > POINTER_BYTES {
            return Ok(false);
        }
        Ok(size == 0 || self.blob(blob)?.starts_with(start))
    }
}

impl Incoming<'_> {
    /// The files that get new contents, each with its blob.
    fn written(&self) -> impl Iterator<Item = (&RepoPath, &ObjectId)> {
        self.changes.iter().filter_map(|Change { path, old, new }| {
            let new = new.as_ref().filter(|new| new.is_file())?;
            old.as_ref().is_none_or(|old| old.id != new.id).then_some((path, &new.id))
        })
    }
}

/// A line of `=` alone is not counted, since it also underlines headings.
fn count_markers(text: &[u8], size: usize) -> usize {
    let is_marker = |line: &&[u8]| {
        line.split_at_checked(size).is_some_and(|(marker, label)| {
            [b'<', b'>'].iter().any(|sign| marker.iter().all(|byte| byte == sign))
                && label.first().is_none_or(u8::is_ascii_whitespace)
        })
    };
    text.split(|&byte| byte == b'\n').filter(is_marker).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_opening_or_a_closing_line_of_the_right_size_is_a_marker() {
        let text =
            b"<<<<<<< HEAD\n=======\n>>>>>>>\r\n <<<<<<< indented\n<<<<<<<< longer\n>>> prompt\n";
        assert_eq!([7, 8, 32].map(|size| count_markers(text, size)), [2, 1, 0]);
    }
}
