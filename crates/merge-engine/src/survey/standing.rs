//! Whether a branch's work is in its base, even if its commits are not.

use std::path::Path;

use towpath_platform::parallel;

use super::{Standing, Subject};
use crate::repository::{Change, Layout, Prediction};
use crate::{MergeError, ObjectId, Repository, Request, Unattended};

/// How many of the branch's files are followed, and how many commits to them are tried as its squash.
const SQUASHES_TRIED: usize = 100;

impl Repository {
    pub(crate) fn find_standings(
        &self,
        layout: &Layout,
        subjects: &mut [Subject<'_>],
    ) -> Result<(), MergeError> {
        self.find_standings_in_base(layout, subjects)?;
        // A base that has diverged from its upstream may lack what has landed there.
        let mut open = Vec::new();
        let mut requests = Vec::new();
        for subject in subjects
            .iter_mut()
            .filter(|subject| subject.standing == Standing::Unlanded && !subject.has_leftovers())
        {
            if let Some(upstream) = subject.base_upstream.filter(|upstream| upstream.has_diverged())
            {
                let base = Some(upstream.name.clone());
                requests.push(Request {
                    base,
                    with_leftovers: false,
                    ..Request::new(subject.branch.clone())
                });
                open.push(subject);
            }
        }
        if !requests.is_empty() {
            for (subject, status) in
                open.into_iter().zip(self.assess(layout, &requests, &Unattended)?)
            {
                subject.standing = status?.standing;
            }
        }
        Ok(())
    }

    pub(crate) fn find_standings_in_base(
        &self,
        layout: &Layout,
        subjects: &mut [Subject<'_>],
    ) -> Result<(), MergeError> {
        let mut open = Vec::new();
        let mut contained = Vec::new();
        for subject in subjects {
            match &subject.prediction {
                _ if subject.ahead == 0 && !subject.has_leftovers() => contained.push(subject),
                _ if subject.changes.is_empty() || subject.behind == 0 => {}
                Prediction::Clean(tree) if *tree == subject.base_tip.tree => {
                    subject.standing = Standing::Squashed
                }
                Prediction::Conflicts(..) => open.push(subject),
                _ => {}
            }
        }
        parallel::try_for_each(contained, |subject| {
            subject.standing = match subject.graft {
                _ if !self.has_had_work(&subject.branch)? => Standing::Empty,
                Some(_) => Standing::Squashed,
                None => Standing::Landed,
            };
            Ok::<_, MergeError>(())
        })?;
        // A squash that the base has since edited conflicts with the branch that it came from.
        let since_fork: Vec<_> = (open.iter())
            .map(|subject| {
                (
                    &subject.fork_point.as_ref().unwrap_or(subject.base_tip).tree,
                    &subject.base_tip.tree,
                )
            })
            .collect();
        let in_base = self.diffs(&since_fork)?;
        parallel::try_for_each(open.into_iter().zip(in_base), |(subject, in_base)| {
            let unexplained = &Change::paths(&subject.changes) - &Change::paths(&in_base);
            let is_plausible =
                unexplained.iter().all(|path| subject.prediction.conflicts().contains(path));
            if is_plausible && self.was_squashed(layout, subject)? {
                subject.standing = Standing::Squashed;
            }
            Ok(())
        })
    }

    fn was_squashed(&self, layout: &Layout, subject: &Subject<'_>) -> Result<bool, MergeError> {
        let range = format!("{}..{}", subject.tip.id, subject.base_tip.id);
        Ok(self
            .find_squash(
                layout.merge_site(&subject.base),
                &range,
                &subject.head.id,
                &subject.changes,
            )?
            .is_some())
    }

    /// The first commit in `range` at which merging `head`, which makes these changes, would have changed nothing.
    pub(crate) fn find_squash(
        &self,
        site: Option<&Path>,
        range: &str,
        head: &ObjectId,
        changes: &[Change],
    ) -> Result<Option<ObjectId>, MergeError> {
        let walk = self
            .git(&["rev-list", "--reverse", "--format=%H %T", range, "--"])
            .option("--literal-pathspecs");
        let listing = walk
            .args(changes.iter().take(SQUASHES_TRIED).map(|change| change.path.as_path()))
            .text()?;
        let ids = |line: &str| {
            line.split_once(' ').and_then(|(id, tree)| {
                ObjectId::parse(id.as_bytes()).zip(ObjectId::parse(tree.as_bytes()))
            })
        };
        let commits: Vec<_> = listing.lines().filter_map(ids).take(SQUASHES_TRIED).collect();
        let predictions =
            self.predictions(site, &Vec::from_iter(commits.iter().map(|(id, _)| (id, head))));
        let squash = predictions.iter().zip(commits).find(
            |(prediction, (_, merged))| matches!(prediction, Prediction::Clean(tree) if tree == merged),
        );
        Ok(squash.map(|(_, (id, _))| id))
    }
}
