//! Making commits and moving refs, with no checkout involved.

use super::{Author, Change, index_info, temporary_folder};
use crate::git::Runner;
use crate::{BranchName, MergeError, ObjectId, RepoPath, Repository};

const TOOL_NAME: &str = "Towpath";
pub(crate) const TOOL_EMAIL: &str = "towpath@localhost";

/// For the author and the committer: the `git var` that gives them, and the variables that set them.
const ROLES: [[&str; 3]; 2] = [
    ["GIT_AUTHOR_IDENT", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"],
    ["GIT_COMMITTER_IDENT", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"],
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Commit {
    pub(crate) id: ObjectId,
    pub(crate) tree: ObjectId,
}

/// Who a commit is by.
#[derive(Clone, Copy)]
pub(crate) struct Signature {
    lacks_role: [bool; 2],
    is_signed: bool,
}

impl Signature {
    /// Towpath, with no key.
    pub(crate) const TOOL: Self = Self { lacks_role: [true; 2], is_signed: false };

    pub(crate) fn apply(self, mut runner: Runner<'_>) -> Runner<'_> {
        for ([_, name, email], _) in
            ROLES.into_iter().zip(self.lacks_role).filter(|(_, lacks)| *lacks)
        {
            runner = runner.variable(name, TOOL_NAME).variable(email, TOOL_EMAIL);
        }
        runner
    }
}

impl Repository {
    /// The user, or the tool where git would have to make a name up.
    pub(crate) fn signature(&self) -> Result<Signature, MergeError> {
        let lacks = |[ident, ..]: [&str; 3]| {
            self.git(&["var", ident]).config("user.useConfigOnly=true").done().is_err()
        };
        let signing = self.git(&["config", "--type=bool", "commit.gpgSign"]).maybe()?;
        Ok(Signature {
            lacks_role: ROLES.map(lacks),
            is_signed: signing.as_deref() == Some("true"),
        })
    }

    /// This runs no commit hook, and signs only if it is told to.
    pub(crate) fn commit_tree(
        &self,
        tree: &ObjectId,
        parents: &[&ObjectId],
        message: &str,
        signature: Signature,
    ) -> Result<Commit, MergeError> {
        self.commit_by(None, tree, parents, message, signature)
    }

    /// The same, with another author than the committer.
    pub(crate) fn commit_by(
        &self,
        author: Option<&Author>,
        tree: &ObjectId,
        parents: &[&ObjectId],
        message: &str,
        signature: Signature,
    ) -> Result<Commit, MergeError> {
        let signing = if signature.is_signed { "-S" } else { "--no-gpg-sign" };
        let mut commit = signature.apply(self.git(&["commit-tree", signing]));
        if let Some(Author { name, email, date }) = author {
            commit = commit
                .variable("GIT_AUTHOR_NAME", name)
                .variable("GIT_AUTHOR_EMAIL", email)
                .variable("GIT_AUTHOR_DATE", format!("@{date}"));
        }
        let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        let id = commit.args(parents).arg(tree).feed(format!("{message}\n")).id()?;
        Ok(Commit { id, tree: tree.clone() })
    }

    /// The commit that a branch is at, if there is such a branch.
    pub fn tip(&self, branch: &BranchName) -> Result<Option<ObjectId>, MergeError> {
        Ok(self.commit_at(branch)?.map(|commit| commit.id))
    }

    pub(crate) fn commit_at(&self, branch: &BranchName) -> Result<Option<Commit>, MergeError> {
        let full = branch.full();
        let listing = self
            .git(&["for-each-ref", "--format=%(refname) %(objectname) %(tree)", &full])
            .text()?;
        let ids = listing
            .lines()
            .find_map(|line| line.strip_prefix(&full)?.strip_prefix(' ')?.split_once(' '));
        Ok(ids.map(|(id, tree)| Commit { id: ObjectId(id.into()), tree: ObjectId(tree.into()) }))
    }

    pub(crate) fn contains(
        &self,
        commit: &ObjectId,
        ancestor: &ObjectId,
    ) -> Result<bool, MergeError> {
        Ok(commit == ancestor
            || self
                .git(&["merge-base", "--is-ancestor"])
                .args([ancestor, commit])
                .maybe()?
                .is_some())
    }

    pub(crate) fn merge_base(
        &self,
        left: &ObjectId,
        right: &ObjectId,
    ) -> Result<Option<ObjectId>, MergeError> {
        Ok(self.git(&["merge-base"]).args([left, right]).maybe()?.map(ObjectId))
    }

    /// A tree without these files.
    pub(crate) fn tree_without(
        &self,
        tree: &ObjectId,
        files: &[RepoPath],
    ) -> Result<ObjectId, MergeError> {
        let removal =
            |file: &RepoPath| [format!("0 {tree}\t").as_bytes(), file.as_bytes(), b"\0"].concat();
        self.edited_tree(tree, files.iter().flat_map(removal).collect())
    }

    /// A tree with these changes made.
    pub(crate) fn tree_with(
        &self,
        tree: &ObjectId,
        changes: Vec<Change>,
    ) -> Result<ObjectId, MergeError> {
        self.edited_tree(tree, index_info(changes))
    }

    fn edited_tree(&self, tree: &ObjectId, entries: Vec<u8>) -> Result<ObjectId, MergeError> {
        let folder = temporary_folder()?;
        let git = |arguments: &[&str]| {
            let runner = self
                .git(arguments)
                .config("core.splitIndex=false")
                .config("core.sparseCheckout=false");
            runner.without_hooks().variable("GIT_INDEX_FILE", folder.path().join("index"))
        };
        git(&["read-tree"]).arg(tree).done()?;
        git(&["update-index", "-z", "--index-info"]).feed(entries).done()?;
        git(&["write-tree"]).id()
    }

    /// The branches, remote branches and tags that lead to a commit.
    pub(crate) fn refs_containing(&self, commit: &ObjectId) -> Result<Vec<String>, MergeError> {
        let runner = self.git(&["for-each-ref", "--format=%(refname)", "--contains"]).arg(commit);
        Ok(runner
            .args(["refs/heads", "refs/remotes", "refs/tags"])
            .text()?
            .lines()
            .map(str::to_owned)
            .collect())
    }
}
