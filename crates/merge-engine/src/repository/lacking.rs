//! The commits that a remote's branch has and the local one lacks: whether they were replaced here, or left out.

use std::collections::BTreeSet;

use super::{Layout, Logged, TOOL_EMAIL};
use crate::{BranchName, MergeError, ObjectId, Repository};

pub(crate) struct Lacking {
    /// How many the branch has never had, or are someone else's and have no copy on it now.
    pub(crate) left_out: usize,
    /// Whether there are some, and the user wrote none of them.
    pub(crate) is_all_foreign: bool,
}

/// What a copy of a commit keeps, however it is rebased or amended.
fn authorship(commit: &Logged) -> (&str, &str) {
    (&commit.author.email, &commit.author.date)
}

impl Repository {
    /// Work that has landed, or that is its parent's, is not lacking.
    pub(crate) fn lacking(
        &self,
        layout: &Layout,
        branch: &BranchName,
        base: &BranchName,
        theirs: &ObjectId,
    ) -> Result<Lacking, MergeError> {
        let tip = &layout.tip(branch).id;
        let mut known = vec![tip, &layout.base_tip(base).id];
        known.extend(layout.stack_below(branch).map(|parent| &layout.tip(&parent).id));
        known.extend(
            layout.replacements.get(branch).into_iter().flatten().map(|replaced| &replaced.old),
        );
        let lacking = self.log(theirs, known.iter().copied())?;
        if lacking.is_empty() {
            return Ok(Lacking { left_out: 0, is_all_foreign: false });
        }

        let reflog = self.reflog(branch)?;
        let never_had =
            self.log(theirs, reflog.iter().map(|entry| &entry.commit.id).chain(known))?;
        let never_had = BTreeSet::from_iter(never_had.iter().map(|logged| &logged.commit.id));
        let made_here = BTreeSet::from_iter(
            reflog.iter().filter(|entry| entry.is_plain_commit()).map(|entry| &entry.commit.id),
        );
        let identity = self.git(&["var", "GIT_AUTHOR_IDENT"]).text().unwrap_or_default();
        let is_own = |commit: &Logged| {
            let email = &commit.author.email;
            made_here.contains(&commit.commit.id)
                || email == TOOL_EMAIL
                || identity.contains(&format!("<{email}>"))
        };
        let here = self.log(tip, [theirs])?;
        let copies = BTreeSet::from_iter(here.iter().map(authorship));
        let is_left_out = |commit: &&Logged| {
            never_had.contains(&commit.commit.id)
                || !(commit.is_merge() || is_own(commit) || copies.contains(&authorship(commit)))
        };
        Ok(Lacking {
            left_out: lacking.iter().filter(is_left_out).count(),
            is_all_foreign: !lacking.iter().any(is_own),
        })
    }

    /// A commit that the branch has, and that its upstream had and has since lost to someone else's forced push.
    pub(crate) fn withdrawn(
        &self,
        layout: &Layout,
        branch: &BranchName,
        theirs: &ObjectId,
    ) -> Result<Option<ObjectId>, MergeError> {
        let Some(upstream) = layout.upstreams.get(branch) else { return Ok(None) };
        let reflog = self.reflog_of(&format!("refs/remotes/{}", upstream.name))?;
        let last_push = reflog.iter().position(|entry| entry.message.starts_with("update by push"));
        for entry in reflog.into_iter().take(last_push.map_or(usize::MAX, |index| index + 1)) {
            let id = entry.commit.id;
            if !self.contains(theirs, &id)? && self.contains(&layout.tip(branch).id, &id)? {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
