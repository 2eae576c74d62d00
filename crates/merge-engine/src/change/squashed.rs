//! Noticing that what was pushed of a branch has been squashed into its base there.
//!
//! The branch alone does not show that once a reviewer has added a commit to it, or once work has gone on here.

use std::collections::BTreeMap;

use crate::repository::{Change, Layout, Replacement};
use crate::{BranchName, MergeError, ObjectId, Repository, Request, Surroundings};

/// Where a remote keeps the head of a branch's pull request, even once the branch is deleted there.
#[derive(Clone, Debug)]
pub struct ProposedHead {
    /// The local branch.
    pub branch: BranchName,
    /// The name of the remote, or its URL.
    pub remote: String,
    /// The full name of the ref there.
    pub reference: String,
}

impl Repository {
    /// Fetches these heads. Then, for each of them and each worktree branch's upstream whose work git finds in
    /// the base, notes which commit has replaced it.
    pub fn note_squashes(
        &self,
        proposed: &[ProposedHead],
        surroundings: &dyn Surroundings,
    ) -> Result<(), MergeError> {
        let layout = &self.layout()?;
        let mut heads = self.fetch_heads(layout, proposed)?;
        for (branch, upstream) in
            layout.upstreams.iter().filter(|(branch, _)| layout.checkout(branch).is_some())
        {
            heads.entry(branch.clone()).or_insert_with(|| layout.tip(&upstream.name).id.clone());
        }
        for (branch, head) in heads {
            if let Some(squash) = self.offline().read_only()?.squash_of(layout, &branch, &head)? {
                self.in_turn(surroundings, |turn| {
                    let layout = turn.layout()?;
                    let affected =
                        [layout.stacked_on(&branch), vec![layout.find(&branch)?]].concat();
                    turn.record_replacement(&layout, affected, &head, &squash)?;
                    turn.add_replacement(
                        &branch,
                        &Replacement { old: head.clone(), new: squash.clone() },
                    )
                })?;
            }
        }
        Ok(())
    }

    fn fetch_heads(
        &self,
        layout: &Layout,
        proposed: &[ProposedHead],
    ) -> Result<BTreeMap<BranchName, ObjectId>, MergeError> {
        let mut heads = BTreeMap::new();
        for of_remote in proposed.chunk_by(|left, right| left.remote == right.remote) {
            let remote = &of_remote[0].remote;
            let listed = self.list_remote(
                layout,
                remote,
                of_remote.iter().map(|head| head.reference.as_str()),
            )?;
            let mut missing = Vec::new();
            for ProposedHead { branch, reference, .. } in of_remote {
                let Some(id) = listed.get(reference) else { continue };
                missing.extend((!self.has_fetched(id)).then_some(reference.as_str()));
                heads.insert(branch.clone(), id.clone());
            }
            if !missing.is_empty() {
                self.fetch_from(layout, remote, &missing)?;
            }
        }
        Ok(heads)
    }

    /// None if there is nothing new to note.
    fn squash_of(
        &self,
        layout: &Layout,
        branch: &BranchName,
        head: &ObjectId,
    ) -> Result<Option<ObjectId>, MergeError> {
        let Ok((branch, base)) = layout.resolve(&Request::new(branch.clone())) else {
            return Ok(None);
        };
        let is_noted =
            layout.replacements.get(&branch).into_iter().flatten().any(|known| known.old == *head);
        if is_noted
            || layout.is_long_lived(&branch)
            || layout.tip(&branch).id == *head
            || !self.has_fetched(head)
        {
            return Ok(None);
        }
        let onto =
            &layout.tip(layout.upstreams.get(&base).map_or(&base, |upstream| &upstream.name)).id;
        let Some(fork) = self.merge_base(head, onto)?.filter(|fork| fork != head && fork != onto)
        else {
            return Ok(None);
        };
        let changes = Change::all(
            &self.git(&["diff-tree", "-r", "-z", "--no-renames"]).args([&fork, head]).bytes()?,
        );
        if changes.is_empty() {
            return Ok(None);
        }
        self.find_squash(layout.merge_site(&base), &format!("{head}..{onto}"), head, &changes)
    }
}
