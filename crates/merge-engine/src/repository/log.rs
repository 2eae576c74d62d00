//! A branch's own commits.

use super::{Commit, Layout};
use crate::{BranchName, MergeError, ObjectId, Repository};

pub(crate) struct Logged {
    pub(crate) commit: Commit,
    pub(crate) parents: Vec<ObjectId>,
    pub(crate) author: Author,
    pub(crate) message: String,
}

pub(crate) struct Author {
    pub(crate) name: String,
    pub(crate) email: String,
    /// In git's raw format.
    pub(crate) date: String,
}

impl Logged {
    fn parse(record: &str) -> Option<Self> {
        let mut lines = record.splitn(7, '\n');
        let [id, tree, parents, name, email, date, message] =
            std::array::from_fn(|_| lines.next().unwrap_or_default());
        let parse = |id: &str| ObjectId::parse(id.as_bytes());
        Some(Self {
            commit: Commit { id: parse(id)?, tree: parse(tree)? },
            parents: parents.split(' ').filter_map(parse).collect(),
            author: Author {
                name: name.to_owned(),
                email: email.to_owned(),
                date: date.to_owned(),
            },
            message: message.trim_end().to_owned(),
        })
    }

    pub(crate) fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub(crate) fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

impl Repository {
    /// The commits up to a branch's `tip` whose work `onto` lacks, each after its parents.
    pub(crate) fn own_commits(
        &self,
        layout: &Layout,
        branch: &BranchName,
        tip: &ObjectId,
        onto: &ObjectId,
    ) -> Result<Vec<Logged>, MergeError> {
        let replaced = self.replacements(layout, branch, tip, onto)?;
        self.log(tip, replaced.iter().map(|replacement| &replacement.old).chain([onto]))
    }

    /// The commits that lead to `tip` and to none of the `known` ones, which may have been collected as garbage.
    pub(crate) fn log<'k>(
        &self,
        tip: &ObjectId,
        known: impl IntoIterator<Item = &'k ObjectId>,
    ) -> Result<Vec<Logged>, MergeError> {
        let format = "--format=%H%n%T%n%P%n%an%n%ae%n%ad%n%B";
        let log = [
            "log",
            "-z",
            "--reverse",
            "--topo-order",
            "--ignore-missing",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--date=raw",
            format,
        ];
        let listing = self.git(&log).arg(tip).arg("--not").args(known).arg("--").text()?;
        Ok(listing.split('\0').filter_map(Logged::parse).collect())
    }
}
