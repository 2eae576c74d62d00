//! What became of a change that was cut off.

use std::fmt;

use crate::BranchName;

/// An interrupted change, once it is settled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// The branch that was being changed, or the base that was being put back.
    pub branch: BranchName,
    /// What became of it.
    pub settlement: Settlement,
    pub(crate) kind: Kind,
}

/// How a change that was cut off has been settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settlement {
    /// It has happened.
    Finished,
    /// Nothing is left of it.
    RolledBack,
    /// Someone has moved the branch or its checkout since, so any files that it wrote are left as they are.
    Overtaken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Landing,
    Sync,
    Undo,
    Deletion,
    Start,
    Commit,
    Abort,
    /// Putting a branch back, which is not all of an undo.
    Restoration,
}

impl fmt::Display for Recovery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            Kind::Landing => "landing of",
            Kind::Sync => "sync of",
            Kind::Undo => "undo on",
            Kind::Deletion => "deletion of",
            Kind::Start => "start of",
            Kind::Commit => "commit on",
            Kind::Abort => "abort on",
            Kind::Restoration => "return of",
        };
        let end = match self.settlement {
            Settlement::Finished => "finished",
            Settlement::RolledBack => "rolled back",
            Settlement::Overtaken => {
                "given up, since its checkout has gone on; `git status` there shows any files that it left"
            }
        };
        write!(formatter, "an interrupted {what} {} has been {end}", self.branch)
    }
}
