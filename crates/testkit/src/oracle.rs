//! libgit2 as a second reader of a repository, which shares no code with what wrote it.

use std::collections::BTreeSet;
use std::sync::Once;

use git2::{
    ConfigLevel, ObjectType, Oid, Repository, RepositoryState, TreeWalkMode, TreeWalkResult,
};

use crate::TestRepository;

/// One checkout, as libgit2 sees it. It gives no verdict on a merge, since it misses real conflicts.
pub struct Oracle {
    checkout: TestRepository,
    repository: Repository,
}

impl Oracle {
    /// Opens a checkout.
    pub fn of(checkout: &TestRepository) -> Self {
        ignore_users_settings();
        let repository = Repository::open(checkout.path()).expect("libgit2 can open it");
        Self { checkout: checkout.clone(), repository }
    }

    /// Asserts that every commit, file and worktree is there, that no operation is open, and that
    /// `HEAD` and the index are what the git program says.
    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.repository.state(), RepositoryState::Clean);
        assert_eq!(self.commit("HEAD").to_string(), self.checkout.head());
        let listed = self.checkout.git(&["ls-files", "--stage", "-z"]);
        assert_eq!(self.index(), listed.split_terminator('\0').map(str::to_owned).collect());
        assert_eq!(self.missing_objects(), Vec::new());
        for name in self.repository.worktrees().expect("they can be listed").iter_bytes() {
            let name = String::from_utf8_lossy(name);
            let found =
                self.repository.find_worktree(&name).and_then(|worktree| worktree.validate());
            assert!(found.is_ok(), "the worktree {name} is broken: {found:?}");
        }
    }

    /// Whether `base` has every commit of `branch`.
    pub fn has_landed(&self, branch: &str, base: &str) -> bool {
        let tip = self.commit(branch);
        self.repository.merge_base(tip, self.commit(base)).ok() == Some(tip)
    }

    /// The id of a revision's tree.
    pub fn tree(&self, revision: &str) -> String {
        self.repository
            .find_commit(self.commit(revision))
            .expect("it is there")
            .tree_id()
            .to_string()
    }

    fn commit(&self, revision: &str) -> Oid {
        let object = self.repository.revparse_single(revision);
        object.and_then(|object| object.peel_to_commit()).expect("it names a commit").id()
    }

    /// In the form of `git ls-files --stage`.
    fn index(&self) -> BTreeSet<String> {
        let index = self.repository.index().expect("the index can be read");
        let line = |entry: git2::IndexEntry| {
            let stage = (entry.flags >> 12) & 3;
            format!(
                "{:o} {} {stage}\t{}",
                entry.mode,
                entry.id,
                String::from_utf8_lossy(&entry.path)
            )
        };
        index.iter().map(line).collect()
    }

    /// The files that some ref's history names, and that are not stored.
    fn missing_objects(&self) -> Vec<Oid> {
        let objects = self.repository.odb().expect("it has objects");
        let mut history = self.repository.revwalk().expect("it has a history");
        history.push_glob("refs/*").expect("every ref can be read");
        let mut missing = Vec::new();
        for id in history {
            let tree = id.and_then(|id| self.repository.find_commit(id)?.tree());
            let walked =
                tree.expect("each commit has its tree").walk(TreeWalkMode::PreOrder, |_, entry| {
                    if entry.kind() == Some(ObjectType::Blob) && !objects.exists(entry.id()) {
                        missing.push(entry.id());
                    }
                    TreeWalkResult::Ok
                });
            walked.expect("each tree has its subtrees");
        }
        missing
    }
}

#[expect(unsafe_code, reason = "libgit2 has no other way to be told")]
fn ignore_users_settings() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for level in [ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
            // SAFETY: every use of libgit2 waits for this `Once`, so no other thread is in it.
            unsafe { git2::opts::set_search_path(level, "") }.expect("the level is valid");
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Home;

    #[test]
    #[should_panic(expected = "left: [")]
    fn a_lost_file_is_noticed() {
        let home = Home::new();
        let checkout = home.repository("api");
        let id = checkout.git(&["rev-parse", "HEAD:README.md"]);
        std::fs::remove_file(checkout.path().join(".git/objects").join(&id[..2]).join(&id[2..]))
            .unwrap();
        Oracle::of(&checkout).assert_sound();
    }
}
