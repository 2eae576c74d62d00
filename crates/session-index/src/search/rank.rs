//! From passages that have a term to sessions that have them all.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::index::{Index, PassageId};
use super::query::{Query, Term};

/// What a session's other passages can add to its best one for a term, at most, as a share of it.
/// A subject that keeps coming up counts, and mere length does not win.
const REPETITION: f64 = 0.5;

/// In more passages than this, how often a term occurs in each says little, and is slow to weigh.
const COMMON: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub(super) session: usize,
    pub(super) kind: Kind,
    /// Its place among all passages. Unlike its id, this does not depend on when it was indexed.
    pub(super) position: usize,
}

/// What a passage holds, from the least worth showing to the most. The title is shown anyway.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Paths,
    TitleAndBranches,
    Dialogue,
}

pub(super) struct Ranked {
    pub(super) session: usize,
    /// The one to take a snippet from.
    pub(super) passage: PassageId,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    terms: usize,
    score: f64,
}

/// The sessions that have every term, best first. Equal ones stay in the order of their indexes.
pub(super) fn rank(
    index: Index<'_>,
    query: &Query,
    owners: &HashMap<PassageId, Owner>,
    session_count: usize,
) -> rusqlite::Result<Vec<Ranked>> {
    let mut sessions = vec![Tally::default(); session_count];
    let mut passages: HashMap<PassageId, Tally> = HashMap::default();
    for (number, term) in query.terms.iter().chain(&query.phrase).enumerate() {
        let mut found = Vec::new();
        for (id, score) in scores(index, term, owners, number == query.terms.len())? {
            if let Some(owner) =
                owners.get(&id).filter(|owner| sessions[owner.session].terms == number)
            {
                found.push((owner.session, score));
                let passage = passages.entry(id).or_default();
                passage.terms += 1;
                passage.score += score;
            }
        }
        if found.is_empty() {
            break;
        }
        // Added in one order, so that equal sessions come out exactly equal.
        found.sort_unstable_by(|left, right| left.0.cmp(&right.0).then(right.1.total_cmp(&left.1)));
        for of_session in found.chunk_by(|left, right| left.0 == right.0) {
            let (session, best) = of_session[0];
            let others = of_session[1..].iter().map(|(_, score)| score).sum::<f64>();
            sessions[session].score += best * (1.0 + REPETITION * others / (others + best));
            sessions[session].terms += 1;
        }
    }

    let mut shown: HashMap<usize, (_, PassageId)> = HashMap::default();
    for (id, Tally { terms, score }) in passages {
        let owner = owners[&id];
        let merit = (terms, owner.kind, score, Reverse(owner.position));
        let best = shown.entry(owner.session).or_insert((merit, id));
        if merit > best.0 {
            *best = (merit, id);
        }
    }
    let mut ranked: Vec<Ranked> = (shown.into_iter())
        .filter(|&(session, _)| sessions[session].terms >= query.terms.len())
        .map(|(session, (_, passage))| Ranked { session, passage })
        .collect();
    ranked.sort_unstable_by(|left, right| {
        let score = |ranked: &Ranked| sessions[ranked.session].score;
        score(right).total_cmp(&score(left)).then(left.session.cmp(&right.session))
    });
    Ok(ranked)
}

/// Each passage that has the term, with how well it matches: by BM25, or where that is not worth its
/// cost, by what the passage holds. Either way a whole word counts twice.
fn scores(
    index: Index<'_>,
    term: &Term,
    owners: &HashMap<PassageId, Owner>,
    is_bonus: bool,
) -> rusqlite::Result<Vec<(PassageId, f64)>> {
    let expressions: Vec<String> = [term.whole_words()].into_iter().chain(term.prefix()).collect();
    let mut matches = Vec::new();
    for expression in &expressions {
        matches.extend(index.matching(expression)?);
    }
    matches.sort_unstable();
    let passages = || matches.chunk_by(PartialEq::eq);
    let count = passages().count();
    if count <= COMMON && !is_bonus {
        return index.scores(&expressions.join(" OR "));
    }
    // In a row, the words count about as much again as they do apart.
    let rarity = (1.0 + owners.len() as f64 / count as f64).ln() * if is_bonus { 4.0 } else { 1.0 };
    let weigh = |same: &[PassageId]| {
        let weight = match owners.get(&same[0])?.kind {
            Kind::Paths => 0.5,
            Kind::Dialogue => 1.0,
            Kind::TitleAndBranches => 2.0,
        };
        Some((same[0], rarity * weight * same.len() as f64))
    };
    Ok(passages().filter_map(weigh).collect())
}
