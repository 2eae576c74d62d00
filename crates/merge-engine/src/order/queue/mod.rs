//! Which entries go together, which are checked, and which land. Nothing here touches a repository.
//!
//! A batch is a stack of merges on the base, in the order of the entries. If all of it fails,
//! bisection finds a start of it that passes, and that fails with one more entry. That start lands,
//! that entry is turned away, and the rest make the next batch. Where the failure points at one
//! entry, the batch is first tried without it.

use std::collections::{HashMap, HashSet};

use crate::{BranchName, MergeError};

/// After this many of its batches were overtaken, an entry leaves the rest of a pass to the others.
const TRIES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Candidate {
    pub(super) branch: BranchName,
    pub(super) base: BranchName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Passed,
    Failed,
    NothingChecked,
    /// The hooks have been changed, and nobody has agreed to run them.
    Untrusted,
    /// The checks cannot be given a whole checkout.
    Uncheckable,
}

/// Why an entry does not land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Own(Verdict),
    /// It fails, and so does its base without it.
    Base,
}

/// What the queue works on.
pub(super) trait Steps {
    /// The entries that nothing holds back, in order. The stack is empty afterwards.
    fn candidates(&mut self) -> Result<Vec<Candidate>, MergeError>;

    /// Merges an entry onto the stack, unless it cannot go there now.
    fn stack(&mut self, candidate: &Candidate) -> Result<bool, MergeError>;

    /// Empties the stack.
    fn unstack(&mut self);

    /// Checks the base with the first `size` entries of the stack. Until an entry is turned away, a tree is
    /// checked only once.
    fn check(&mut self, size: usize) -> Result<Verdict, MergeError>;

    /// The place of the entry that seems to have made the whole stack fail.
    fn suspect(&self) -> Option<usize>;

    /// Lands the first `size` entries, and takes them out of the order. If something has changed
    /// since they were stacked, it lands none, and returns those that this concerns.
    fn land(&mut self, size: usize) -> Result<Vec<BranchName>, MergeError>;

    /// Keeps the entry at this place in the stack from being a candidate until something changes.
    fn turn_away(&mut self, place: usize, fault: Fault) -> Result<(), MergeError>;
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub(super) requires_pass: bool,
    pub(super) is_batched: bool,
}

pub(super) struct Queue<'g, G> {
    steps: &'g mut G,
    rules: Rules,
    /// The bases that fail by themselves. Any one entry may be the cure, so each is tried alone.
    failing: HashSet<BranchName>,
    tries: HashMap<BranchName, usize>,
    /// The entries that have been suspected. A clue that misled once is not followed again.
    suspected: HashSet<BranchName>,
    /// Whether the batch passes over an entry, which may fit once another is out.
    has_gap: bool,
}

impl<'g, G: Steps> Queue<'g, G> {
    /// Goes on until nothing more can move.
    pub(super) fn pass(steps: &'g mut G, rules: Rules) -> Result<(), MergeError> {
        let mut queue = Self {
            steps,
            rules,
            failing: HashSet::new(),
            tries: HashMap::new(),
            suspected: HashSet::new(),
            has_gap: false,
        };
        loop {
            let batch = queue.gather()?;
            if batch.is_empty() {
                return Ok(());
            }
            let verdict = queue.steps.check(batch.len())?;
            match queue.suspect_in(&batch, verdict)? {
                Some(place) => queue.land_without(batch, place)?,
                None => queue.settle(&batch, verdict)?,
            }
        }
    }

    /// It must fail with only the entries before it, so that it loses its place to no later one.
    fn suspect_in(
        &mut self,
        batch: &[Candidate],
        verdict: Verdict,
    ) -> Result<Option<usize>, MergeError> {
        if batch.len() < 3 || self.has_gap || verdict != Verdict::Failed {
            return Ok(None);
        }
        let Some(place) = self.steps.suspect() else { return Ok(None) };
        let is_new = self.suspected.insert(batch[place].branch.clone());
        Ok((is_new && self.steps.check(place + 1)? == Verdict::Failed).then_some(place))
    }

    /// Lands the others if they pass. The suspect is then the next batch, whose tree has already failed.
    fn land_without(
        &mut self,
        mut batch: Vec<Candidate>,
        suspect: usize,
    ) -> Result<(), MergeError> {
        batch.remove(suspect);
        self.steps.unstack();
        for candidate in &batch {
            if !self.steps.stack(candidate)? {
                return Ok(());
            }
        }
        if self.steps.check(batch.len())? == Verdict::Passed {
            self.land(&batch)?;
        }
        Ok(())
    }

    /// Lands this start of the stack, and returns whether nothing had overtaken it.
    fn land(&mut self, entries: &[Candidate]) -> Result<bool, MergeError> {
        let overtaken = self.steps.land(entries.len())?;
        if overtaken.is_empty() {
            self.failing.remove(&entries[0].base);
            return Ok(true);
        }
        overtaken.into_iter().for_each(|branch| *self.tries.entry(branch).or_default() += 1);
        Ok(false)
    }

    /// A batch ends at an entry for another base, which may be the branch of one that comes later.
    fn gather(&mut self) -> Result<Vec<Candidate>, MergeError> {
        let mut batch: Vec<Candidate> = Vec::new();
        self.has_gap = false;
        for candidate in self.steps.candidates()? {
            let is_full = |first: &Candidate| {
                !self.rules.is_batched
                    || self.failing.contains(&first.base)
                    || first.base != candidate.base
            };
            if batch.first().is_some_and(is_full) {
                break;
            }
            if self.tries.get(&candidate.branch).is_none_or(|&tries| tries < TRIES)
                && self.steps.stack(&candidate)?
            {
                batch.push(candidate);
            } else {
                self.has_gap |= !batch.is_empty();
            }
        }
        Ok(batch)
    }

    fn settle(&mut self, batch: &[Candidate], verdict: Verdict) -> Result<(), MergeError> {
        let base = &batch[0].base;
        let (good, refusal) = self.bisect(batch.len(), verdict)?;
        if good > 0 && !self.land(&batch[..good])? {
            return Ok(());
        }
        let Some(verdict) = refusal else { return Ok(()) };
        // Otherwise a broken base would send every agent to mend it.
        if good == 0
            && verdict == Verdict::Failed
            && batch.len() > 1
            && self.steps.check(0)? == Verdict::Failed
        {
            self.failing.insert(base.clone());
        }
        let is_bases = verdict == Verdict::Failed && self.failing.contains(base);
        *self.tries.entry(batch[good].branch.clone()).or_default() += 1;
        self.steps.turn_away(good, if is_bases { Fault::Base } else { Fault::Own(verdict) })
    }

    /// How many entries may land, and unless that is all, the verdict with one more.
    fn bisect(
        &mut self,
        size: usize,
        of_all: Verdict,
    ) -> Result<(usize, Option<Verdict>), MergeError> {
        let mut good = 0;
        let mut bad = size + 1;
        let mut refusal = None;
        let mut tried = size;
        while tried > good {
            let verdict = if tried == size { of_all } else { self.steps.check(tried)? };
            match verdict {
                Verdict::Passed => good = tried,
                Verdict::NothingChecked if !self.rules.requires_pass => good = tried,
                verdict => (bad, refusal) = (tried, Some(verdict)),
            }
            tried = good.midpoint(bad);
        }
        Ok((good, refusal))
    }
}

#[cfg(test)]
mod tests;
