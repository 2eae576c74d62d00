//! From folders to the checkouts that they are in, or were in.

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use towpath_session_model::Session;

use crate::work::{Made, Visit};
use crate::{Checkout, History, Located, Repositories, Work, is_among_worktrees, project_beside};

pub(super) struct Workspace {
    pub(super) root: PathBuf,
    pub(super) repository: Option<PathBuf>,
    pub(super) state: SessionState,
    /// Whether anything says that it was a checkout. A folder that is gone may have been scratch.
    pub(super) was_checkout: bool,
    pub(super) is_saved: bool,
    /// Whether work was done there, as opposed to the session only being launched there.
    pub(super) is_used: bool,
    pub(super) is_modified: bool,
}

pub(super) enum SessionState {
    There(Arc<Checkout>),
    Gone,
    Unreadable(String),
}

impl Workspace {
    pub(super) fn checkout(&self) -> Option<&Checkout> {
        if let SessionState::There(checkout) = &self.state { Some(checkout) } else { None }
    }

    pub(super) fn is_there(&self) -> bool {
        self.checkout().is_some()
    }
}

pub(super) struct Workspaces<'a> {
    list: Vec<Workspace>,
    /// Each folder asked about, and its index in `list`.
    placed: Vec<(&'a OsStr, Option<usize>)>,
    repositories: &'a dyn Repositories,
    /// Folders that were likely checkouts of their own: where the session lived, or added a worktree.
    homes: Vec<&'a Path>,
    /// Where it ran commands, which are the best guess at the top of a checkout that is gone.
    command_folders: Vec<&'a Path>,
    saved: Option<&'a History>,
}

impl Deref for Workspaces<'_> {
    type Target = [Workspace];

    fn deref(&self) -> &[Workspace] {
        &self.list
    }
}

impl<'a> Workspaces<'a> {
    pub(super) fn new(
        session: &'a Session,
        parts: &[&'a Work],
        saved: Option<&'a History>,
        repositories: &'a dyn Repositories,
    ) -> Self {
        let projects = || {
            parts
                .first()
                .into_iter()
                .flat_map(|work| &work.recorded_branches)
                .flat_map(|recorded| &recorded.project)
        };
        let homes = || {
            session
                .launch_cwd
                .iter()
                .chain(&session.resume_cwd)
                .chain(projects())
                .map(PathBuf::as_path)
        };
        let visits = parts.iter().flat_map(|work| &work.visits).filter(|visit| visit.has_command);
        let moves = parts.iter().flat_map(|work| &work.head_moves);
        let worktrees = moves
            .filter(|head_move| head_move.made == Made::Worktree)
            .filter_map(|head_move| head_move.folder.as_deref());
        let mut workspaces = Self {
            list: Vec::new(),
            placed: Vec::new(),
            repositories,
            homes: homes().chain(worktrees).collect(),
            command_folders: visits.map(|visit| visit.folder.as_path()).collect(),
            saved,
        };
        for checkout in saved.iter().flat_map(|saved| &saved.checkouts) {
            let Some(index) = workspaces.of(&checkout.root) else { continue };
            let workspace = &mut workspaces.list[index];
            workspace.repository.get_or_insert_with(|| checkout.repository.clone());
            workspace.was_checkout = true;
            workspace.is_saved = true;
            workspace.is_used = true;
            workspace.is_modified |= checkout.modified;
        }
        for home in homes() {
            if let Some(index) = workspaces.of(home) {
                workspaces.list[index].was_checkout = true;
            }
        }
        workspaces
    }

    pub(super) fn repository(&self, index: Option<usize>) -> Option<&Path> {
        self.list[index?].repository.as_deref()
    }

    pub(super) fn visit(&mut self, visit: &'a Visit) -> Option<usize> {
        let index = self.of(&visit.folder)?;
        let has_worked = visit.has_command || visit.is_modified;
        if !self.list[index].was_checkout {
            self.list[index].was_checkout =
                visit.has_git || (has_worked && !self.is_scratch(&visit.folder));
        }
        self.mark_used(index, visit.is_modified);
        Some(index)
    }

    /// Whether a folder is in the system's temporary space, while the session itself is not.
    fn is_scratch(&self, folder: &Path) -> bool {
        let temporary = ["/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var"]
            .into_iter()
            .find(|space| folder.starts_with(space));
        temporary.is_some_and(|space| !self.homes.iter().any(|home| home.starts_with(space)))
    }

    pub(super) fn mark_used(&mut self, index: usize, is_modified: bool) {
        self.list[index].is_used = true;
        self.list[index].is_modified |= is_modified;
    }

    /// The index of the workspace that holds a folder, which is added if it is new. None outside git.
    pub(super) fn of(&mut self, folder: &'a Path) -> Option<usize> {
        if let Some(&(_, known)) =
            self.placed.iter().find(|(placed, _)| *placed == folder.as_os_str())
        {
            return known;
        }
        let located = self.repositories.locate(folder);
        let index = match (self.lost_root(folder, &located), located) {
            (Some(root), _) => Some(self.add(root, SessionState::Gone)),
            (None, Located::In(checkout) | Located::Missing { around: Some(checkout), .. }) => {
                Some(self.add(&checkout.root, SessionState::There(Arc::clone(&checkout))))
            }
            (None, Located::Unreadable(root, error)) => {
                Some(self.add(&root, SessionState::Unreadable(error.0)))
            }
            (None, Located::Missing { around: None, .. }) => {
                Some(self.add(folder, SessionState::Gone))
            }
            (None, Located::Outside) => None,
        };
        self.placed.push((folder.as_os_str(), index));
        index
    }

    /// The workspace of a folder that has been placed already.
    pub(super) fn find(&self, folder: &Path) -> Option<usize> {
        self.placed.iter().find(|(placed, _)| *placed == folder.as_os_str())?.1
    }

    /// The top of the checkout that a folder was in, if that checkout is no longer there.
    ///
    /// A deleted worktree often lay inside its main checkout, whose branch it must not inherit.
    fn lost_root<'f>(&self, folder: &'f Path, located: &Located) -> Option<&'f Path> {
        let around = match located {
            Located::In(checkout) | Located::Missing { around: Some(checkout), .. } => {
                Some(checkout)
            }
            Located::Unreadable(..) => return None,
            _ => None,
        };
        let count =
            if let Located::Missing { ancestors, .. } = located { ancestors + 1 } else { 0 };
        let missing = || ancestors(folder).take(count);
        if let Some(worktree) = missing().find(|path| is_among_worktrees(path)) {
            return Some(worktree);
        }
        let saved = self
            .saved
            .iter()
            .flat_map(|saved| &saved.checkouts)
            .filter(|saved| folder.starts_with(&saved.root));
        if let Some(saved) = saved.max_by_key(|saved| saved.root.as_os_str().len()) {
            // Its path may now be a plain folder, or a checkout of another repository.
            let is_replaced = |now: &Checkout| {
                now.repository != saved.repository
                    && matches!(self.repositories.locate(&saved.repository), Located::In(_))
            };
            let is_lost = |now: &Arc<Checkout>| {
                if now.root == saved.root {
                    is_replaced(now)
                } else {
                    saved.root.starts_with(&now.root)
                }
            };
            if around.is_none_or(is_lost) {
                return folder.ancestors().find(|ancestor| *ancestor == saved.root);
            }
        }
        // In a checkout that is still there, a missing folder is more likely of another branch.
        let is_among = |folders: &[&Path], path: &Path| {
            folders.iter().any(|folder| folder.as_os_str() == path.as_os_str())
        };
        missing()
            .filter(|path| {
                is_among(&self.homes, path)
                    || (around.is_none() && is_among(&self.command_folders, path))
            })
            .last()
    }

    fn add(&mut self, root: &Path, state: SessionState) -> usize {
        if let Some(index) =
            self.list.iter().position(|known| known.root.as_os_str() == root.as_os_str())
        {
            return index;
        }
        let repository = match &state {
            SessionState::There(checkout) => Some(checkout.repository.clone()),
            _ => match project_beside(root).map(|project| self.repositories.locate(&project)) {
                Some(Located::In(project)) => Some(project.repository.clone()),
                _ => None,
            },
        };
        let was_checkout = !matches!(state, SessionState::Gone) || is_among_worktrees(root);
        self.list.push(Workspace {
            root: root.to_owned(),
            repository,
            state,
            was_checkout,
            is_saved: false,
            is_used: false,
            is_modified: false,
        });
        self.list.len() - 1
    }
}

/// Like [`Path::ancestors`] for a path that is already normal, at a fraction of the cost.
fn ancestors(folder: &Path) -> impl Iterator<Item = &Path> {
    let text = folder.to_str().unwrap_or_default();
    [folder]
        .into_iter()
        .chain(text.rmatch_indices('/').map(|(slash, _)| Path::new(&text[..slash.max(1)])))
}
