//! Which session made a commit, where several have some claim to it.

use std::path::Path;

use towpath_git_evidence::{Authored, CommitFacts, CommitProof, MadeCommit, Trail};

use super::{Involvement, Tie};

/// What one session's commands say of a commit.
#[derive(Default)]
pub(super) struct Claim {
    made: Option<MadeCommit>,
    authored: Option<Authored>,
    is_mentioned: bool,
}

impl Claim {
    /// `found` is the commit and its repository, if git has it.
    pub(super) fn of(trail: &Trail<'_>, id: &str, found: Option<(&CommitFacts, &Path)>) -> Self {
        Self {
            made: trail.made_commit(id),
            authored: found.and_then(|(facts, repository)| trail.authored(facts, repository)),
            is_mentioned: trail.mentions_commit(id),
        }
    }

    pub(super) fn is_made(&self) -> bool {
        self.made.is_some() || self.authored.is_some()
    }

    /// How it is known to have made this very commit, and not as a copy.
    fn proof(&self) -> Option<CommitProof> {
        self.made.filter(|made| !made.is_copy).map(|made| made.proof)
    }

    /// Of several sessions that committed under one subject at one time, git's own word picks one.
    fn strength(&self) -> Option<u8> {
        self.authored.as_ref().map(|_| match self.proof() {
            Some(CommitProof::Receipt) => 2,
            Some(CommitProof::Reflog) => 1,
            None => 0,
        })
    }
}

/// The tie of each session that has one. `name` is what the reasons call the commit.
pub(super) fn settle(claims: &[(usize, &Claim)], id: &str, name: &str) -> Vec<(usize, Tie)> {
    let count =
        |holds: &dyn Fn(&Claim) -> bool| claims.iter().filter(|(_, claim)| holds(claim)).count();
    let strongest = claims.iter().filter_map(|(_, claim)| claim.strength()).max();
    let is_author = |claim: &Claim| strongest.is_some() && claim.strength() == strongest;
    let authors = count(&is_author);
    let printed = count(&|claim| claim.proof() == Some(CommitProof::Receipt));
    let logged = count(&|claim| claim.proof() == Some(CommitProof::Reflog));

    let tie = |claim: &Claim| match (claim.made, &claim.authored) {
        (_, Some(authored)) if is_author(claim) => {
            Some(author_tie(claim, authored, id, name, authors > 1))
        }
        (Some(made), _) if made.is_copy => {
            Some(Tie::new(Involvement::Replayed, format!("rebased or picked commit {name}")))
        }
        (Some(made), _) if made.proof == CommitProof::Receipt => Some(if authors > 0 {
            Tie::new(Involvement::Replayed, format!("rewrote another session's commit as {name}"))
        } else {
            Tie::new(Involvement::Created, format!("made commit {name}"))
        }),
        // The reflog says only who was committing at the time, and any better proof overrules it.
        (Some(made), _) if authors == 0 && printed == 0 => {
            let reason = format!("was committing when the reflog shows {name}");
            Some(if logged > 1 {
                Tie::new(Involvement::PossiblyCreated, reason + ", but so was another session")
            } else if made.is_ambiguous {
                Tie::new(Involvement::PossiblyCreated, reason + ", which may be someone else's")
            } else {
                Tie::new(Involvement::Created, reason)
            })
        }
        _ => claim
            .is_mentioned
            .then(|| Tie::new(Involvement::Referenced, format!("mentioned commit {name}"))),
    };
    claims.iter().filter_map(|&(index, claim)| Some((index, tie(claim)?))).collect()
}

/// The one session that surely made a commit.
pub(super) fn maker(claims: &[(usize, Claim)]) -> Option<usize> {
    let claims = Vec::from_iter(claims.iter().map(|(index, claim)| (*index, claim)));
    let mut ties = settle(&claims, "", "").into_iter();
    ties.find(|(_, tie)| tie.involvement == Involvement::Created).map(|(index, _)| index)
}

fn author_tie(claim: &Claim, authored: &Authored, id: &str, name: &str, has_rival: bool) -> Tie {
    let reason = match authored {
        _ if claim.proof() == Some(CommitProof::Receipt) => {
            return Tie::new(Involvement::Created, format!("made commit {name}"));
        }
        Authored::As(original) if id.starts_with(original) => format!("made commit {name}"),
        Authored::As(original) => format!("made commit {original:.8}, since rewritten as {name}"),
        Authored::Unprinted => {
            format!("was committing under the same subject at the author time of {name}")
        }
    };
    if has_rival {
        Tie::new(Involvement::PossiblyCreated, reason + ", but another session has the same claim")
    } else {
        Tie::new(Involvement::Created, reason)
    }
}
