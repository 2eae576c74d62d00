//! Asking the index where a term is, in FTS5's query language.

use std::collections::BTreeMap;

use super::field::Field;
use super::index::Index;
use super::places::{Kind, Places};
use super::term::{Run, Term};
use super::words;

/// In more passages than this, how often a term occurs in each says little, and is slow to weigh.
const COMMON: usize = 500;
/// How many other words may stand among terms that are near each other.
const NEAR_WORDS: usize = 12;
/// That of the shortest id that a listing shows.
const SHORTEST_ID: usize = 4;
const ID_WEIGHT: f64 = 4.0;

/// The places that have a term, in order, each with how strongly.
pub(super) type Postings = Vec<(usize, f64)>;

pub(super) struct Lookup<'a> {
    index: Index<'a>,
    rows: usize,
    /// What narrows an expression to some columns. It is empty for all of them.
    columns: String,
}

/// One phrase that finds a term.
struct Probe {
    phrase: String,
    /// A whole word counts twice as much as the start of one, or a part of an identifier.
    is_whole: bool,
    weight: f64,
}

impl<'a> Lookup<'a> {
    /// None if none of the fields is indexed.
    pub(super) fn within(index: Index<'a>, fields: &[Field]) -> rusqlite::Result<Option<Self>> {
        let names = Vec::from_iter(
            fields.iter().filter(|field| field.is_indexed()).map(|field| field.name()),
        );
        let columns = match names.len() {
            0 => return Ok(None),
            Field::INDEXED => String::new(),
            _ => format!("{{{}}}: ", names.join(" ")),
        };
        Ok(Some(Self { index, rows: index.row_count()?, columns }))
    }

    pub(super) fn postings(&self, term: &Term, places: &Places) -> rusqlite::Result<Postings> {
        // For each place, its strongest match of any kind, and of a whole word.
        let mut found = BTreeMap::<usize, (f64, f64)>::new();
        let mut has_whole = false;
        for probe in probes(term) {
            // Where the word itself is found, those that it begins are not worth weighing.
            let strengths = self.strengths(&probe.phrase, probe.is_whole || !has_whole, places)?;
            has_whole |= probe.is_whole && !strengths.is_empty();
            for (place, strength) in strengths {
                let (any, whole) = found.entry(place).or_default();
                *any = any.max(strength * probe.weight);
                if probe.is_whole {
                    *whole = whole.max(strength * probe.weight);
                }
            }
        }
        Ok(found.into_iter().map(|(place, (any, whole))| (place, any.midpoint(whole))).collect())
    }

    fn strengths(
        &self,
        phrase: &str,
        is_weighed: bool,
        places: &Places,
    ) -> rusqlite::Result<Postings> {
        let matching = self.matching(phrase, places)?;
        if is_weighed && (1..=COMMON).contains(&matching.len()) {
            let strengths =
                self.index.strengths(&format!("{}{phrase}", self.columns), self.rows)?;
            let in_place = |(id, strength)| Some((places.of_passage(id)?, strength));
            return Ok(strengths.into_iter().filter_map(in_place).collect());
        }
        let by_kind = |place: usize| match places.all[place].kind {
            Kind::TitleAndBranches => (place, 2.0),
            Kind::Dialogue => (place, 1.0),
            Kind::Paths | Kind::ToolOutput => (place, 0.5),
        };
        Ok(matching.into_iter().map(by_kind).collect())
    }

    /// The places of its postings, found much faster.
    pub(super) fn places_of(&self, term: &Term, places: &Places) -> rusqlite::Result<Vec<usize>> {
        let phrases = Vec::from_iter(probes(term).into_iter().map(|probe| probe.phrase));
        self.matching(&format!("({})", phrases.join(" OR ")), places)
    }

    /// The places where all the terms stand close together, in any order.
    pub(super) fn places_near(
        &self,
        terms: &[Term],
        places: &Places,
    ) -> rusqlite::Result<Vec<usize>> {
        // NEAR takes no alternatives, so each term is the start that all its forms share.
        let start = |term: &Term| {
            let run = &term.runs[0];
            phrase(run, run.shared_start(), "") + if run.prefix.is_some() { "*" } else { "" }
        };
        let starts = Vec::from_iter(terms.iter().map(start));
        self.matching(&format!("NEAR({}, {})", starts.join(" "), NEAR_WORDS + terms.len()), places)
    }

    fn matching(&self, expression: &str, places: &Places) -> rusqlite::Result<Vec<usize>> {
        let ids = self.index.matching(&format!("{}{expression}", self.columns))?;
        Ok(ids.into_iter().filter_map(|id| places.of_passage(id)).collect())
    }
}

fn probes(term: &Term) -> Vec<Probe> {
    let partial = |phrase| Probe { phrase, is_whole: false, weight: 1.0 };
    let mut probes = Vec::new();
    // The words `quote path` are further from `QuotePath` than `shellQuotePath` is.
    for (run, weight) in term.runs.iter().zip([1.0, 0.3]) {
        let whole = |last: &String| Probe { phrase: phrase(run, last, ""), is_whole: true, weight };
        probes.extend(run.endings().map(whole));
        probes.extend(
            run.prefix
                .iter()
                .map(|prefix| Probe { weight, ..partial(phrase(run, prefix, "") + "*") }),
        );
    }
    if let Some(run) = term.as_parts() {
        probes.push(partial(match &run.prefix {
            Some(prefix) => phrase(run, prefix, words::PART_MARK) + "*",
            None => phrase(run, &run.last, words::PART_MARK),
        }));
    }
    let id = words::id_word(&term.typed);
    let as_id = |phrase| Probe { phrase, is_whole: true, weight: ID_WEIGHT };
    if term.typed.strip_prefix('#').is_some_and(|number| number.parse::<u64>().is_ok()) {
        probes.push(as_id(format!("\"{id}\"")));
    } else if id.len() > SHORTEST_ID && term.typed.is_ascii() {
        probes.push(as_id(format!("\"{id}\"*")));
    }
    probes
}

/// Words hold no quote.
fn phrase(run: &Run, last: &str, mark: &str) -> String {
    let leading = String::from_iter(run.leading.iter().map(|word| format!("{mark}{word} ")));
    format!("\"{leading}{mark}{last}\"")
}
