//! Where a branch has been.

use super::Commit;
use crate::{BranchName, MergeError, ObjectId, Repository};

const ENTRIES_READ: &str = "--max-count=500";
/// How the messages begin of the moves that give a branch work of its own.
const WORK: [&str; 7] = [
    "am:",
    "cherry-pick:",
    "commit",
    "revert:",
    "towpath merge",
    "towpath undo",
    "towpath: commit",
];

pub(crate) struct ReflogEntry {
    pub(crate) commit: Commit,
    pub(crate) message: String,
}

impl ReflogEntry {
    /// Whether it brought nothing in from another branch.
    pub(crate) fn is_plain_commit(&self) -> bool {
        ["commit:", "commit (amend):", "towpath: commit"]
            .iter()
            .any(|start| self.message.starts_with(start))
    }
}

impl Repository {
    /// Newest first. A bare repository keeps none unless it is told to.
    pub(crate) fn reflog(&self, branch: &BranchName) -> Result<Vec<ReflogEntry>, MergeError> {
        self.reflog_of(&branch.full())
    }

    pub(super) fn reflog_of(&self, reference: &str) -> Result<Vec<ReflogEntry>, MergeError> {
        let log =
            ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %T %gs", ENTRIES_READ];
        let listing = self.git(&log).args([reference, "--"]).text()?;
        let entry = |line: &str| {
            let mut words = line.splitn(3, ' ');
            let mut id = || ObjectId::parse(words.next()?.as_bytes());
            let commit = Commit { id: id()?, tree: id()? };
            Some(ReflogEntry { commit, message: words.next().unwrap_or_default().to_owned() })
        };
        Ok(listing.lines().filter_map(entry).collect())
    }

    /// Whether its reflog shows that. A sync, a pull or a reset moves a branch that has none too.
    pub(crate) fn has_had_work(&self, branch: &BranchName) -> Result<bool, MergeError> {
        let is_work = |ReflogEntry { message, .. }: &ReflogEntry| {
            WORK.iter().any(|start| message.starts_with(start))
                || message.contains(": Merge made by")
        };
        Ok(self.reflog(branch)?.iter().any(is_work))
    }
}
