//! From the places that have each term to an order of sessions.
//!
//! A session's score is the sum of BM25 over all of its text, its title, and its best single place. Each
//! weighs a term by how few sessions have it.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::places::{Kind, Places};
use super::postings::Postings;

/// BM25's `k1` and `b`: how soon repetition stops counting, and how much a long session is held back.
const SATURATION: f64 = 1.5;
const LENGTH_PENALTY: f64 = 0.75;
const TITLE_WEIGHT: f64 = 0.5;
const PLACE_WEIGHT: f64 = 0.5;
/// What a place gains, as a share of all the terms' weight, if they are near each other.
const NEAR_BONUS: f64 = 0.5;
/// The same for each word of a query that is found as typed. The longer it is, the less likely is chance.
const ROW_BONUS: f64 = 0.9;

/// Where a query's words were found.
#[derive(Default)]
pub(super) struct Findings {
    /// One for each term.
    pub(super) terms: Vec<Postings>,
    /// The places that have all the terms, or nearly all, close together.
    pub(super) near: Vec<usize>,
    /// Those that have all the words in a row, as they were typed.
    pub(super) in_a_row: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Ranked {
    pub(super) session: usize,
    /// The one to take a snippet from.
    pub(super) place: usize,
    /// How many of the terms it has, and how many that place has.
    pub(super) terms: usize,
    pub(super) terms_in_place: usize,
    /// The weight of the terms that it has.
    pub(super) coverage: f64,
    score: f64,
}

#[derive(Default)]
struct PlaceTally {
    terms: usize,
    score: f64,
    bonus: f64,
}

/// The sessions that have any term, best first. Equal ones stay in the order of their indexes.
pub(super) fn rank(findings: &Findings, places: &Places) -> Vec<Ranked> {
    let count = places.lengths.iter().filter(|&&length| length > 0).count() as f64;
    let usual_length = places.lengths.iter().sum::<usize>() as f64 / count;
    let mut sessions = HashMap::<usize, Ranked>::default();
    let mut tallies = HashMap::<usize, PlaceTally>::default();
    let mut all_weight = 0.0;
    for postings in findings.terms.iter().filter(|postings| !postings.is_empty()) {
        let mut frequencies = HashMap::<usize, f64>::default();
        for &(place, strength) in postings {
            *frequencies.entry(places.all[place].session).or_default() += strength;
        }
        let having = frequencies.len() as f64;
        let weight = ((count + 1.0) / (having + 0.5)).ln();
        all_weight += weight;
        for (session, frequency) in frequencies {
            let length = 1.0 - LENGTH_PENALTY
                + LENGTH_PENALTY * places.lengths[session] as f64 / usual_length;
            let ranked =
                sessions.entry(session).or_insert_with(|| Ranked { session, ..Ranked::default() });
            ranked.terms += 1;
            ranked.coverage += weight;
            ranked.score +=
                weight * (SATURATION + 1.0) * frequency / (frequency + SATURATION * length);
        }
        for &(place, strength) in postings {
            let tally = tallies.entry(place).or_default();
            tally.terms += 1;
            tally.score += weight * strength;
        }
    }
    let row_bonus = ROW_BONUS * findings.terms.len() as f64;
    for (found, bonus) in [(&findings.near, NEAR_BONUS), (&findings.in_a_row, row_bonus)] {
        for &place in found {
            tallies.entry(place).and_modify(|tally| tally.bonus = bonus * all_weight);
        }
    }

    let mut tallies = Vec::from_iter(tallies);
    tallies.sort_unstable_by_key(|&(place, _)| (places.all[place].session, place));
    let mut ranked = Vec::with_capacity(sessions.len());
    for own in
        tallies.chunk_by(|left, right| places.all[left.0].session == places.all[right.0].session)
    {
        let mut session = sessions
            .remove(&places.all[own[0].0].session)
            .expect("a place's session has its terms");
        session.add_places(own, places);
        ranked.push(session);
    }
    ranked.sort_by(|left, right| right.score.total_cmp(&left.score));
    ranked
}

impl Ranked {
    fn add_places(&mut self, tallies: &[(usize, PlaceTally)], places: &Places) {
        let mut best_score: f64 = 0.0;
        let mut best_merit = None;
        for (place, tally) in tallies {
            let kind = places.all[*place].kind;
            if kind == Kind::TitleAndBranches {
                self.score += TITLE_WEIGHT * tally.score;
            }
            best_score = best_score.max(PLACE_WEIGHT * tally.score + tally.bonus);
            let merit = Some((tally.bonus, tally.terms, kind, tally.score, Reverse(place)));
            if merit > best_merit {
                best_merit = merit;
                self.place = *place;
                self.terms_in_place = tally.terms;
            }
        }
        self.score += best_score;
    }
}
