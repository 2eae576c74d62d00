//! Finding wanted lines among a session's edits.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::digest::{Digest, Digests};
use crate::{Changeset, Edit, EditOrigin};

/// A workspace that a session used.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// Its top folder.
    pub root: &'a Path,
    /// Its repository, if git confirms or once confirmed one. If not, `root` is only a guess at the top.
    pub repository: Option<&'a Path>,
}

/// An edit that added or removed a wanted line, in any file.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub(super) line: Line,
    /// How many times the edit has it.
    pub(super) copies: usize,
    /// Stands for the file's path in its repository.
    pub(super) file: u64,
    /// Whether that is one of the wanted files, and not a namesake somewhere else.
    pub(super) is_wanted_file: bool,
    pub(super) origin: Arc<EditOrigin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Line {
    Added(Digest),
    Removed(Digest),
}

/// How many copies of a line were taken out of a file in one turn. Putting one back is not writing it.
type Moves<'e> = HashMap<(&'e Digests, u32, Digest), usize>;

/// The lines and files of some changesets, which are all of one repository.
#[derive(Debug, Default)]
pub struct Search {
    /// Each with whether it has weight.
    lines: HashMap<Line, bool>,
    /// By their last names.
    paths: HashMap<Digest, HashSet<Digests>>,
}

impl Search {
    /// A search for all that these add or remove.
    pub fn new<'c>(changesets: impl IntoIterator<Item = &'c Changeset>) -> Self {
        let mut search = Self::default();
        for file in changesets.into_iter().flat_map(|changeset| &changeset.files) {
            let path = Digests::of_path(&file.path);
            let Some(name) = path.iter().next_back() else { continue };
            search.paths.entry(name).or_default().insert(path);
            let added = file.added.iter().map(|line| (Line::Added(line.digest), line.has_weight));
            let removed =
                file.removed.iter().map(|line| (Line::Removed(line.digest), line.has_weight));
            search.lines.extend(added.chain(removed));
        }
        search
    }

    /// Whether no line is wanted.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The wanted lines in the edits of a session that used these sites. `is_same_project` says whether a
    /// repository is the wanted one or a clone of it, and is asked only if that matters.
    pub fn find<'e>(
        &self,
        edits: impl IntoIterator<Item = &'e Edit>,
        sites: &[Site<'_>],
        is_same_project: impl Fn(&Path) -> bool,
    ) -> Vec<Sighting> {
        let sites =
            Vec::from_iter(sites.iter().map(|site| (Digests::of_path(site.root), site.repository)));
        let mut sightings = Vec::new();
        let mut moves = Moves::default();
        for edit in edits {
            let found = self.lines_in(edit, &mut moves);
            if found.is_empty() {
                continue;
            }
            let around = sites.iter().filter(|(root, _)| edit.file.starts_with(root));
            let site = around.max_by_key(|(root, _)| root.len());
            let top = site.map_or(0, |(root, _)| root.len());
            let repository = site.and_then(|(_, repository)| *repository);
            let wanted = self
                .path_of(&edit.file, repository.map(|_| top))
                .filter(|_| site.is_some() && repository.is_none_or(&is_same_project));
            let file = wanted.map_or_else(|| edit.file.hash_from(top), |path| path.hash_from(0));
            let origin = Arc::new(edit.origin.clone());
            // In any other file a line counts only towards how common it is.
            for (line, copies) in found {
                if self.lines[&line] || wanted.is_some() {
                    let origin = Arc::clone(&origin);
                    let is_wanted_file = wanted.is_some();
                    sightings.push(Sighting { line, copies, file, is_wanted_file, origin });
                }
            }
        }
        sightings
    }

    /// The wanted lines of an edit, each with its number of copies, without those that it only moves.
    fn lines_in<'e>(&self, edit: &'e Edit, moves: &mut Moves<'e>) -> HashMap<Line, usize> {
        let mut found = HashMap::default();
        let place = |digest| (&edit.file, edit.origin.turn, digest);
        for digest in edit.removed.iter() {
            if self.lines.get(&Line::Added(digest)) == Some(&true) {
                *moves.entry(place(digest)).or_default() += 1;
            }
            if self.lines.contains_key(&Line::Removed(digest)) {
                *found.entry(Line::Removed(digest)).or_default() += 1;
            }
        }
        for digest in
            edit.added.iter().filter(|&digest| self.lines.contains_key(&Line::Added(digest)))
        {
            match moves.get_mut(&place(digest)).filter(|removed| **removed > 0) {
                Some(removed) => *removed -= 1,
                None => *found.entry(Line::Added(digest)).or_default() += 1,
            }
        }
        found
    }

    /// The wanted path that an absolute one ends with. `top` is the length of its checkout's root, where
    /// that is known. In a folder that has been moved or deleted, the longest match has to do.
    fn path_of(&self, file: &Digests, top: Option<usize>) -> Option<&Digests> {
        let begins_at_top = |path: &&Digests| {
            let start = file.len() - path.len();
            top.is_none_or(|top| start == top || (start > top + 1 && is_worktree(file, start)))
        };
        let namesakes = self.paths.get(&file.iter().next_back()?)?.iter();
        namesakes
            .filter(|path| file.ends_with(path))
            .filter(begins_at_top)
            .max_by_key(|path| path.len())
    }
}

/// Whether the first `length` names of a path lead to `worktrees/NAME`.
fn is_worktree(file: &Digests, length: usize) -> bool {
    let parent = file.iter().nth(length - 2);
    [&b"worktrees"[..], b".worktrees"]
        .into_iter()
        .any(|name| parent == Some(Digest::of_bytes(name)))
}
