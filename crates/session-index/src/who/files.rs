//! Which sessions changed or read a file.

use std::path::{Path, PathBuf};

use towpath_git_evidence::{RecorderState, Trail};

use super::subject::FileSubject;
use super::{Involvement, Tie};
use crate::Snapshot;

impl Snapshot<'_> {
    pub(super) fn file_tie(
        &self,
        file: &FileSubject,
        index: usize,
        trail: &Trail<'_>,
    ) -> Option<Tie> {
        // The same file in each checkout that the session used, and that checkout's repository.
        let twins = trail.workspaces().filter_map(|(root, repository)| {
            let (wanted, relative) = file.in_repository.as_ref()?;
            (repository.is_some() || root.starts_with(wanted))
                .then(|| (root.join(relative), repository))
        });
        let paths = Vec::from_iter(file.paths.iter().map(|path| (path.clone(), None)).chain(twins));
        // Comparing repositories takes a moment, so it is left until a path has matched.
        let is_same_project =
            |repository: Option<&Path>| match file.in_repository.as_ref().zip(repository) {
                Some(((wanted, _), repository)) if wanted != repository => {
                    self.repositories.share_history(wanted, repository) == Some(true)
                }
                _ => true,
            };
        if self.groups[index].is_expired() {
            let edits = self.edits(index)?.concat();
            let is_edited = |path: &Path| edits.iter().any(|edit| edit.is_within(path));
            let (path, _) = paths
                .iter()
                .find(|(path, repository)| is_edited(path) && is_same_project(*repository))?;
            return Some(Tie::new(Involvement::Modified, format!("modified {}", path.display())));
        }
        // File lists are loaded only for the sessions that were anywhere near.
        if !paths.iter().any(|(path, _)| trail.may_have_used(path)) {
            return None;
        }
        let progress = Vec::from_iter(
            self.working_files(index).filter_map(|file| Some(self.scanner.detail(file)?.progress)),
        );
        let tie = |involvement, verb: &str, mut files: Vec<&Path>| {
            let is_wanted = |file: &Path, (path, repository): &(PathBuf, _)| {
                file.starts_with(path) && is_same_project(*repository)
            };
            files.retain(|file| paths.iter().any(|path| is_wanted(file, path)));
            files.sort_unstable();
            files.dedup();
            let more = if files.len() > 1 {
                format!(" and {} more", files.len() - 1)
            } else {
                String::new()
            };
            Some(Tie::new(involvement, format!("{verb} {}{more}", files.first()?.display())))
        };
        let modified = progress.iter().flat_map(RecorderState::files_modified).collect();
        let read = || progress.iter().flat_map(RecorderState::files_read).collect();
        tie(Involvement::Modified, "modified", modified)
            .or_else(|| tie(Involvement::Referenced, "read", read()))
    }
}
