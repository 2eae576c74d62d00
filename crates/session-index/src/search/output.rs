//! Searching tool output and edits. They are most of a store and may hold secrets, so they are never
//! indexed: each search that needs them reads the transcripts.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use towpath_platform::parallel;
use towpath_session_model::{Change, Event, Observer, Text, Timestamp, ToolOutcome, Warning};

use super::OnProgress;
use super::documents::COMMAND_CHARS;
use super::field::Field;
use super::matches;
use super::passage::Item;
use super::query::Query;
use super::sieve::Sieve;
use super::snippet::Snippet;
use crate::reading::{Parts, Reading};
use crate::scan::File;
use crate::{ReadProgress, ReadStage, Snapshot, excerpt};

/// More sightings than this in one file change nothing in its rank.
const MAX_SIGHTINGS: usize = 6;

/// A few letters are everywhere in a record, however rare they are as a word.
const FEWEST_TELLING_BYTES: usize = 4;
/// A message of this many terms is still known by them if one is misremembered.
const FEWEST_TO_SPARE_ONE: usize = 4;
const MAX_UNKNOWN: usize = 8;

/// Beside 1 for a mention in a reply. What a session wrote or tripped over is more its own than what it read.
const EDIT_STRENGTH: f64 = 0.8;
const FAILURE_STRENGTH: f64 = 0.8;
const OUTPUT_STRENGTH: f64 = 0.3;

/// Some terms, in one output or edit.
pub(super) struct Sighting {
    pub(super) session: usize,
    pub(super) file: usize,
    pub(super) snippet: Snippet,
    /// Indexes into the query's terms. They stand together.
    pub(super) terms: Vec<usize>,
    pub(super) is_in_a_row: bool,
    pub(super) strength: f64,
}

/// Output is so long that it has any common words somewhere. So terms count only where they stand together,
/// except for those that are in no dialogue.
#[derive(Clone)]
pub(super) struct Scan<'q> {
    query: &'q Query,
    /// The terms that count alone.
    unknown: Vec<usize>,
    /// How many terms may be missing where the rest stand together.
    spared: usize,
    sieve: Sieve,
}

impl<'q> Scan<'q> {
    /// Takes how many passages have each term. With `spares_one`, it looks for all of them but one, and
    /// for none alone. None if there are too few or too many terms for that.
    pub(super) fn new(query: &'q Query, frequencies: &[usize], spares_one: bool) -> Option<Self> {
        if spares_one && query.terms.len() < FEWEST_TO_SPARE_ONE {
            return None;
        }
        let is_short = |term: usize| query.terms[term].word_bytes() < FEWEST_TELLING_BYTES;
        let mut order = Vec::from_iter(0..query.terms.len());
        order.sort_by_key(|&term| (is_short(term), frequencies[term]));
        let is_unknown = |&term: &usize| !spares_one && frequencies[term] == 0 && !is_short(term);
        let unknown = Vec::from_iter(order.iter().copied().filter(is_unknown).take(MAX_UNKNOWN));
        let terms =
            |indexes: &[usize]| Vec::from_iter(indexes.iter().map(|&term| &query.terms[term]));
        let spared = usize::from(spares_one);
        let sieve =
            Sieve::new(&terms(&unknown), &terms(&order), spared, matches::reach(&query.terms))?;
        Some(Self { query, unknown, spared, sieve })
    }

    /// Reads these sessions' files in the order given. None if `on_progress` breaks.
    pub(super) fn run(
        &self,
        snapshot: &Snapshot<'_>,
        sessions: &[usize],
        on_progress: OnProgress<'_>,
    ) -> Option<(Vec<Sighting>, Vec<Warning>)> {
        let files_of = |&session: &usize| {
            snapshot.groups[session].working_files().map(move |file| (session, file))
        };
        let mut files = Vec::from_iter(sessions.iter().flat_map(files_of));
        files.retain(|&(_, file)| snapshot.files[file].card.is_some());
        let done = AtomicUsize::new(0);
        let is_stopped = AtomicBool::new(false);
        // Threads that share a regex wait on each other for its scratch space.
        let start = || (self.clone(), Vec::new());
        let read = |(scan, buffer): &mut (Self, Vec<u8>), &(session, file): &(usize, usize)| {
            if is_stopped.load(Ordering::Relaxed) {
                return None;
            }
            let mut search =
                FileSearch { scan, session, file, together: Vec::new(), apart: Vec::new() };
            let read = search.read(snapshot, &snapshot.files[file], buffer);
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            let progress = ReadProgress { stage: ReadStage::ToolOutput, done, total: files.len() };
            is_stopped.fetch_or(on_progress(progress).is_break(), Ordering::Relaxed);
            search.together.append(&mut search.apart);
            Some((file, read.map(|()| search.together)))
        };
        let mut results =
            Vec::from_iter(parallel::map_with(&files, start, read).into_iter().flatten());
        if is_stopped.into_inner() {
            return None;
        }
        results.sort_unstable_by_key(|(file, _)| *file);
        let mut sightings = Vec::new();
        let mut warnings = Vec::new();
        for (file, result) in results {
            match result {
                Ok(found) => sightings.extend(found),
                Err(error) => warnings
                    .push(Warning::unreadable(snapshot.files[file].transcript.locator(), &error)),
            }
        }
        Some((sightings, warnings))
    }
}

struct FileSearch<'s> {
    scan: &'s Scan<'s>,
    session: usize,
    file: usize,
    together: Vec<Sighting>,
    apart: Vec<Sighting>,
}

impl FileSearch<'_> {
    fn read(
        &mut self,
        snapshot: &Snapshot<'_>,
        file: &File,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let scanner = &snapshot.scanner;
        let stretches = if file.transcript.is_compressed() {
            std::iter::once(0..u64::MAX).collect()
        } else {
            self.scan.sieve.sift(scanner.provider(file).export(&file.transcript)?, buffer)?
        };
        if stretches.is_empty() {
            return Ok(());
        }
        for (start, end) in Parts::of(scanner, file)?.bounds {
            let has_stretch =
                stretches.iter().any(|stretch| stretch.start < end && start.offset < stretch.end);
            if has_stretch && !self.has_enough() {
                Reading::open(scanner, file, None)?.read_part(&start, end, self)?;
            }
        }
        Ok(())
    }

    fn has_enough(&self) -> bool {
        let best = self.together.iter().filter(|sighting| sighting.is_in_a_row).count();
        MAX_SIGHTINGS <= if self.scan.spared > 0 { self.apart.len() } else { best }
    }

    /// Whether a text, as its record spells it, is worth decoding and masking.
    fn is_promising(&self, field: Field, written: &[u8]) -> bool {
        let is_new = |term: &usize| {
            self.apart.iter().filter(|seen| seen.terms.contains(term)).count() < MAX_SIGHTINGS
        };
        self.scan.query.within.contains(&field)
            && !self.has_enough()
            && self.scan.sieve.passes(written, self.scan.unknown.iter().any(is_new))
    }

    /// The text is masked, so that a secret is neither shown nor confirmed.
    fn search(&mut self, item: &Item, strength: f64) {
        let Query { terms, phrase, .. } = self.scan.query;
        let found = matches::find(&item.text, terms);
        let Some((closeness, closest)) = matches::closest(&found, terms) else { return };
        let sighting = |first, terms, is_in_a_row| Sighting {
            session: self.session,
            file: self.file,
            snippet: Snippet::around(item, &found, first),
            terms,
            is_in_a_row,
            strength,
        };
        if closeness.terms == terms.len() {
            let row = matches::find(&item.text, phrase.as_slice()).into_iter().next();
            let in_row = row.as_ref().and_then(|row| {
                found.iter().position(|found| found.place.start >= row.place.start)
            });
            let is_in_a_row = row.is_some() || phrase.is_none();
            if is_in_a_row || self.together.len() < MAX_SIGHTINGS {
                let sighting =
                    sighting(in_row.unwrap_or(closest), (0..terms.len()).collect(), is_in_a_row);
                self.together.push(sighting);
            }
            return;
        }
        let mut sightings = Vec::new();
        if closeness.terms + self.scan.spared == terms.len() {
            let cluster = matches::cluster(&found[closest..], matches::reach(terms));
            let present = BTreeSet::from_iter(cluster.iter().map(|found| found.term));
            sightings.push(sighting(closest, present.into_iter().collect(), false));
        } else {
            for &term in &self.scan.unknown {
                let first = found.iter().position(|found| found.term == term);
                sightings.extend(first.map(|first| sighting(first, vec![term], false)));
            }
        }
        self.apart.extend(sightings);
    }
}

impl Observer for FileSearch<'_> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        match event {
            Event::Receipt(receipt)
                if self.is_promising(Field::Output, receipt.output.as_written()) =>
            {
                let strength = if receipt.outcome == ToolOutcome::Failed {
                    FAILURE_STRENGTH
                } else {
                    OUTPUT_STRENGTH
                };
                self.search(
                    &Item { field: Field::Output, at, text: excerpt::output(receipt.output) },
                    strength,
                );
            }
            // The index has only the start of a command.
            Event::Call(call) => {
                let words = call
                    .action
                    .command()
                    .iter()
                    .chain([&call.subject])
                    .map(|word| word.as_written());
                let mut written = words.chain([call.arguments.as_bytes()]);
                if written.clone().map(<[u8]>::len).sum::<usize>() > COMMAND_CHARS
                    && written.any(|written| self.is_promising(Field::Command, written))
                {
                    self.search(
                        &Item { field: Field::Command, at, text: excerpt::given(&call) },
                        EDIT_STRENGTH,
                    );
                }
            }
            Event::Edit(edit) => {
                let written = match edit.change {
                    Change::Replace { old, new } => [old, new].map(Text::as_written),
                    Change::Diff(diff) => [diff.as_written(), &[]],
                    Change::Hunks(hunks) => [hunks.as_bytes(), &[]],
                };
                if written.iter().any(|written| self.is_promising(Field::Edit, written)) {
                    let diff = excerpt::diff(&edit);
                    let changed =
                        diff.split_inclusive('\n').filter(|line| line.starts_with(['+', '-']));
                    self.search(
                        &Item { field: Field::Edit, at, text: changed.collect() },
                        EDIT_STRENGTH,
                    );
                }
            }
            _ => {}
        }
    }
}
