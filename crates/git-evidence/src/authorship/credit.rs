//! Giving each line to one writer, and deciding which writers have enough to be named.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use towpath_session_model::Timestamp;

use super::search::{Line, Sighting};
use crate::digest::{Digest, Digests};
use crate::{ChangedFile, ChangedLine, Changeset, CommitFacts, EditOrigin};

/// How long before a commit was authored an edit is taken to be its source.
pub const WINDOW: Duration = Duration::from_secs(14 * 24 * 60 * 60);
/// Git's times are in whole seconds, and a record is stamped a moment after its event.
const SLACK: Duration = Duration::from_secs(2);

/// One line that was written nowhere else, less what adding up fractions loses.
const MIN_WEIGHT: f64 = 0.999;
/// A lone line, such as a changelog's heading, can match by chance. Two seldom do.
const FIRM_WEIGHT: f64 = 2.0 * MIN_WEIGHT;
/// The part of a commit that names its writer.
const MIN_SHARE: f64 = 0.1;
/// The part that names writers together, or one writer of the files that it worked on.
const MAJORITY: f64 = 0.5;
/// With this weight, a lock file or generated code beside a writer's files does not drown it.
const CLEAR_WEIGHT: f64 = 10.0;

/// What a search found in the edits of several writers, each known by a `W`. The most recently active is the least.
#[derive(Debug)]
pub struct Sightings<W> {
    by_line: HashMap<Line, Vec<(W, Sighting)>>,
}

impl<W> FromIterator<(W, Sighting)> for Sightings<W> {
    fn from_iter<I: IntoIterator<Item = (W, Sighting)>>(sightings: I) -> Self {
        let mut by_line = HashMap::<_, Vec<_>>::default();
        for (writer, sighting) in sightings {
            by_line.entry(sighting.line).or_default().push((writer, sighting));
        }
        Self { by_line }
    }
}

/// Who wrote a changeset.
#[derive(Debug)]
pub struct Credit<W> {
    /// The writers, those that are named first and then by weight.
    pub shares: Vec<Share<W>>,
    /// How many lines there are to share. One that is both removed and added was only moved or indented.
    pub total: usize,
    /// Whether those are the removed lines, because nothing of weight is added.
    pub is_removal: bool,
    /// By the index of the file and the number of the added line.
    lines: HashMap<(usize, u32), (W, Arc<EditOrigin>)>,
}

impl<W: Copy> Credit<W> {
    /// The writer of an added line of the file at this index, and the edit that wrote it.
    pub fn writer_of(&self, file: usize, line: u32) -> Option<(W, &EditOrigin)> {
        self.lines.get(&(file, line)).map(|(writer, origin)| (*writer, &**origin))
    }
}

/// One writer's part of a changeset.
#[derive(Clone, Debug, PartialEq)]
pub struct Share<W> {
    /// The writer.
    pub writer: W,
    /// How many of the lines it wrote.
    pub lines: usize,
    /// What those weigh. Each weighs 1 over the number of files that it was written to.
    pub weight: f64,
    /// Whether that is enough to call it a writer of the changeset.
    pub is_named: bool,
    /// Whether it wrote them before the [`WINDOW`], or at an unknown time, and so may not be their source.
    pub is_old: bool,
}

impl<W> Share<W> {
    /// Whether so much is unlikely to match by chance, whatever else the changeset has.
    pub fn is_firm(&self) -> bool {
        self.is_named || (self.weight >= FIRM_WEIGHT && !self.is_old)
    }
}

/// How an edit's time stands to a commit's, from the likeliest source to the least likely.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timing {
    /// The last of these is the source.
    Before(Reverse<Option<Timestamp>>),
    /// The first of these is, as when a commit is amended or squashed into.
    UntilCommitted(Timestamp),
    Old(Reverse<Option<Timestamp>>),
}

impl Timing {
    /// None for an edit that came too late to be in the commit.
    fn of(at: Option<Timestamp>, commit: Option<&CommitFacts>) -> Option<Self> {
        let latest_first = Reverse(at);
        let Some(commit) = commit else { return Some(Self::Before(latest_first)) };
        match at.filter(|&at| at >= commit.authored_at.minus(WINDOW)) {
            None => Some(Self::Old(latest_first)),
            Some(at) if at < commit.authored_at.plus(Duration::from_secs(1)) => {
                Some(Self::Before(latest_first))
            }
            Some(at) if at <= commit.committed_at.max(commit.authored_at).plus(SLACK) => {
                Some(Self::UntilCommitted(at))
            }
            Some(_) => None,
        }
    }

    fn is_old(self) -> bool {
        matches!(self, Self::Old(_))
    }
}

/// One line of a changeset, and its source.
struct Traced<'s, W> {
    file: usize,
    number: u32,
    weight: f64,
    is_moved: bool,
    source: Option<Source<'s, W>>,
}

#[derive(Clone, Copy)]
struct Source<'s, W> {
    writer: W,
    timing: Timing,
    origin: &'s Arc<EditOrigin>,
    /// How many copies of the line it wrote that have not been given to it yet.
    copies: usize,
}

impl<W: Copy + Ord> Sightings<W> {
    /// Who wrote a changeset that was searched for.
    pub fn credit(&self, changeset: &Changeset) -> Credit<W> {
        let added = self.trace(changeset, false);
        let is_removal = !added.iter().any(|line| line.weight > 0.0 && !line.is_moved)
            && changeset.files.iter().any(|file| !file.removed.is_empty());
        let removed = if is_removal { self.trace(changeset, true) } else { Vec::new() };
        let counted = if is_removal { &removed } else { &added };
        let counted = Vec::from_iter(counted.iter().filter(|line| !line.is_moved));
        Credit {
            shares: shares(&counted),
            total: counted.len(),
            is_removal,
            lines: sure_lines(&added),
        }
    }

    fn trace(&self, changeset: &Changeset, is_removal: bool) -> Vec<Traced<'_, W>> {
        let mut traced = Vec::new();
        for (index, file) in changeset.files.iter().enumerate() {
            traced.extend(self.trace_file(index, file, changeset.commit.as_ref(), is_removal));
        }
        traced
    }

    fn trace_file(
        &self,
        index: usize,
        file: &ChangedFile,
        commit: Option<&CommitFacts>,
        is_removal: bool,
    ) -> Vec<Traced<'_, W>> {
        let (lines, opposite) =
            if is_removal { (&file.removed, &file.added) } else { (&file.added, &file.removed) };
        let mut unmatched = HashMap::<Digest, usize>::default();
        opposite.iter().for_each(|line| *unmatched.entry(line.digest).or_default() += 1);
        let path = Digests::of_path(&file.path).hash_from(0);
        let mut known = HashMap::default();
        for line in lines {
            let key =
                if is_removal { Line::Removed(line.digest) } else { Line::Added(line.digest) };
            known.entry(line.digest).or_insert_with(|| self.sources(key, path, commit));
        }

        let trace = |line: &ChangedLine| {
            let (_, files) = &known[&line.digest];
            let twins = unmatched.get_mut(&line.digest).filter(|twins| **twins > 0);
            Traced {
                file: index,
                number: line.number,
                weight: if line.has_weight { 1.0 / *files as f64 } else { 0.0 },
                is_moved: twins.map(|twins| *twins -= 1).is_some(),
                source: None,
            }
        };
        let mut traced = Vec::from_iter(lines.iter().map(trace));

        // An edit accounts for only as many copies of a line as it wrote: first those beside its writer's other lines.
        let mut copies = HashMap::<Digest, usize>::default();
        lines.iter().for_each(|line| *copies.entry(line.digest).or_default() += 1);
        let weighty = Vec::from_iter((0..lines.len()).filter(|&at| lines[at].has_weight));
        let (unique, repeated): (Vec<usize>, Vec<usize>) =
            weighty.iter().partition(|&&at| copies[&lines[at].digest] == 1);
        let mut take = |at: usize, writer: Option<W>| {
            let (sources, _) = known.get_mut(&lines[at].digest)?;
            let source = sources.iter_mut().find(|source| {
                source.copies > 0 && writer.is_none_or(|writer| writer == source.writer)
            })?;
            source.copies -= 1;
            Some(*source)
        };
        for &at in &unique {
            traced[at].source = take(at, None);
        }
        for &at in &repeated {
            traced[at].source = neighbours(lines, &unique, at)
                .find_map(|other| take(at, Some(traced[other].source?.writer)));
        }
        for &at in &repeated {
            traced[at].source = traced[at].source.or_else(|| take(at, None));
        }

        // Everyone writes braces, so such a line goes with the nearest lines of weight.
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.has_weight) {
            traced[at].source = neighbours(lines, &weighty, at).find_map(|other| {
                let neighbour = traced[other].source?;
                let (sources, _) = &known[&line.digest];
                sources.iter().any(|source| source.writer == neighbour.writer).then_some(neighbour)
            });
        }
        traced
    }

    /// The edits that could have put a line in this file, the likeliest first, and the number of files that
    /// the line was written to in that time.
    fn sources(
        &self,
        line: Line,
        file: u64,
        commit: Option<&CommitFacts>,
    ) -> (Vec<Source<'_, W>>, usize) {
        let mut sources = Vec::new();
        let mut files = HashSet::from_iter([file]);
        for (writer, sighting) in self.by_line.get(&line).into_iter().flatten() {
            let Some(timing) = Timing::of(sighting.origin.at, commit) else { continue };
            if !timing.is_old() {
                files.insert(sighting.file);
            }
            if sighting.is_wanted_file && sighting.file == file {
                sources.push(Source {
                    writer: *writer,
                    timing,
                    origin: &sighting.origin,
                    copies: sighting.copies,
                });
            }
        }
        // Edits of the same instant are one edit and a fork's copy of it. The last writer was active first.
        sources.sort_by_key(|source| {
            (source.timing, Reverse(source.writer), Reverse(source.origin.turn))
        });
        (sources, files.len())
    }
}

/// Of the lines at the indexes `among`, the one before and the one after the line at `at`, the nearer first.
fn neighbours(lines: &[ChangedLine], among: &[usize], at: usize) -> impl Iterator<Item = usize> {
    let next = among.partition_point(|&other| other < at);
    let mut both = among[next.saturating_sub(1)..among.len().min(next + 1)].to_vec();
    both.sort_by_key(|&other| lines[other].number.abs_diff(lines[at].number));
    both.into_iter()
}

/// The lines that do not match by chance, as a few do in a hunk that someone wrote after an older one's model.
fn sure_lines<W: Copy + Ord>(
    lines: &[Traced<'_, W>],
) -> HashMap<(usize, u32), (W, Arc<EditOrigin>)> {
    let firm = shares(&Vec::from_iter(lines)).into_iter().filter(Share::is_firm);
    let firm = Vec::from_iter(firm.map(|share| share.writer));
    let mut sure = HashMap::default();
    for hunk in
        lines.chunk_by(|left, right| (left.file, left.number + 1) == (right.file, right.number))
    {
        let matched = Vec::from_iter(hunk.iter().filter_map(|line| {
            let source = line.source.filter(|source| !source.timing.is_old())?;
            firm.contains(&source.writer).then_some((line, source))
        }));
        let weight: f64 = matched.iter().map(|(line, _)| line.weight).sum();
        let total: f64 = hunk.iter().map(|line| line.weight).sum();
        if weight >= CLEAR_WEIGHT.min(MAJORITY * total) {
            sure.extend(matched.into_iter().map(|(line, source)| {
                ((line.file, line.number), (source.writer, Arc::clone(source.origin)))
            }));
        }
    }
    sure
}

fn shares<W: Copy + Ord>(lines: &[&Traced<'_, W>]) -> Vec<Share<W>> {
    let mut file_weights = BTreeMap::<usize, f64>::new();
    let mut by_writer = BTreeMap::<W, Vec<&Traced<'_, W>>>::new();
    for line in lines {
        *file_weights.entry(line.file).or_default() += line.weight;
        if let Some(source) = line.source {
            by_writer.entry(source.writer).or_default().push(line);
        }
    }
    let total: f64 = file_weights.values().sum();

    let mut shares = Vec::new();
    let mut is_explained = false;
    for (writer, lines) in by_writer {
        let is_old =
            lines.iter().all(|line| line.source.is_some_and(|source| source.timing.is_old()));
        let weight: f64 = lines.iter().map(|line| line.weight).sum();
        if weight < MIN_WEIGHT {
            continue;
        }
        let mut files = Vec::from_iter(lines.iter().map(|line| line.file));
        files.dedup();
        let in_its_files: f64 = files.iter().map(|file| file_weights[file]).sum();
        let leads_its_files = weight >= CLEAR_WEIGHT && weight >= MAJORITY * in_its_files;
        let has_share = weight >= FIRM_WEIGHT && weight >= MIN_SHARE * total;
        is_explained |= !is_old && (has_share || leads_its_files);
        shares.push(Share { writer, lines: lines.len(), weight, is_named: false, is_old });
    }
    let together: f64 = shares.iter().filter(|share| !share.is_old).map(|share| share.weight).sum();
    is_explained |= together >= MAJORITY * total;
    shares.iter_mut().for_each(|share| share.is_named = is_explained && !share.is_old);
    shares.sort_by(|left, right| {
        right.is_named.cmp(&left.is_named).then(right.weight.total_cmp(&left.weight))
    });
    shares
}
