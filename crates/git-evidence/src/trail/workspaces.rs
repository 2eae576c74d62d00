//! From folders to the checkouts that they are in, or were in.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use towpath_session_model::Session;

use crate::work::Visit;
use crate::{Checkout, History, Located, Repositories, Work};

pub(super) struct Workspace {
    pub(super) root: PathBuf,
    pub(super) repository: Option<PathBuf>,
    pub(super) state: State,
    /// Whether anything says that it was a checkout. A folder that is gone may have been scratch.
    pub(super) was_checkout: bool,
    pub(super) is_saved: bool,
    /// Whether work was done there, as opposed to the session only being launched there.
    pub(super) is_used: bool,
    pub(super) is_modified: bool,
}

pub(super) enum State {
    There(Arc<Checkout>),
    Gone,
    Unreadable(String),
}

impl Workspace {
    pub(super) fn checkout(&self) -> Option<&Checkout> {
        if let State::There(checkout) = &self.state { Some(checkout) } else { None }
    }

    pub(super) fn is_there(&self) -> bool {
        self.checkout().is_some()
    }
}

pub(super) struct Workspaces<'a> {
    list: Vec<Workspace>,
    /// Each folder asked about, and its index in `list`.
    placed: Vec<(OsString, Option<usize>)>,
    repositories: &'a dyn Repositories,
    /// Folders that may have been checkouts of their own: where the session lived or ran commands.
    anchors: Vec<&'a Path>,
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
        let anchors = homes().chain(visits.map(|visit| visit.folder.as_path())).collect();
        let mut workspaces =
            Self { list: Vec::new(), placed: Vec::new(), repositories, anchors, saved };
        for checkout in saved.iter().flat_map(|saved| &saved.checkouts) {
            // What is at that path now may be a plain folder, or part of another checkout.
            let there = workspaces
                .of(&checkout.root)
                .filter(|&index| workspaces[index].root == checkout.root);
            let index = there.unwrap_or_else(|| workspaces.add(&checkout.root, State::Gone));
            let workspace = &mut workspaces.list[index];
            workspace.repository.get_or_insert_with(|| checkout.repository.clone());
            (workspace.was_checkout, workspace.is_saved, workspace.is_used) = (true, true, true);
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

    pub(super) fn visit(&mut self, visit: &Visit) -> Option<usize> {
        let index = self.of(&visit.folder)?;
        self.list[index].was_checkout |= visit.has_git;
        self.mark_used(index, visit.is_modified);
        Some(index)
    }

    pub(super) fn mark_used(&mut self, index: usize, is_modified: bool) {
        self.list[index].is_used = true;
        self.list[index].is_modified |= is_modified;
    }

    /// The index of the workspace that holds a folder, which is added if it is new. None outside git.
    pub(super) fn of(&mut self, folder: &Path) -> Option<usize> {
        if let Some(&(_, known)) =
            self.placed.iter().find(|(placed, _)| placed == folder.as_os_str())
        {
            return known;
        }
        let there = |checkout: Arc<Checkout>, workspaces: &mut Self| {
            workspaces.add(&checkout.root, State::There(Arc::clone(&checkout)))
        };
        let index = match self.repositories.locate(folder) {
            Located::In(checkout) => Some(there(checkout, self)),
            Located::Unreadable(root, error) => Some(self.add(&root, State::Unreadable(error.0))),
            Located::Missing(above) => Some(match (self.lost_root(folder), above) {
                (None, Some(checkout)) => there(checkout, self),
                (root, _) => self.add(root.unwrap_or(folder), State::Gone),
            }),
            Located::Outside => None,
        };
        self.placed.push((folder.into(), index));
        index
    }

    /// The workspace of a folder that has been placed already.
    pub(super) fn find(&self, folder: &Path) -> Option<usize> {
        self.placed.iter().find(|(placed, _)| placed == folder.as_os_str())?.1
    }

    /// The top of the checkout that a missing folder may have been in, if that went missing with it.
    ///
    /// A deleted worktree often lay inside its main checkout, whose branch it must not inherit.
    fn lost_root<'f>(&self, folder: &'f Path) -> Option<&'f Path> {
        let is_missing =
            |path: &&Path| matches!(self.repositories.locate(path), Located::Missing(_));
        let missing: Vec<&Path> = folder.ancestors().take_while(is_missing).collect();
        let is_saved = |path: &&&Path| {
            self.saved
                .is_some_and(|saved| saved.checkouts.iter().any(|checkout| checkout.root == **path))
        };
        let anchored = || missing.iter().rfind(|path| self.anchors.contains(path));
        missing
            .iter()
            .find(is_saved)
            .or_else(|| missing.iter().find(|path| is_among_worktrees(path)))
            .or_else(anchored)
            .copied()
    }

    fn add(&mut self, root: &Path, state: State) -> usize {
        if let Some(index) =
            self.list.iter().position(|known| known.root.as_os_str() == root.as_os_str())
        {
            return index;
        }
        let repository = if let State::There(checkout) = &state {
            Some(checkout.repository.clone())
        } else {
            None
        };
        let was_checkout = !matches!(state, State::Gone) || is_among_worktrees(root);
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

/// Whether a folder is where agents and people usually put a worktree.
fn is_among_worktrees(folder: &Path) -> bool {
    folder
        .parent()
        .is_some_and(|parent| parent.as_os_str().as_encoded_bytes().ends_with(b"worktrees"))
}
