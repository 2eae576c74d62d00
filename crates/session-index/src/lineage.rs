//! Which records a fork copied, for harnesses that copy without always saying so.
//!
//! Copies keep their ids. Files that begin where another one could have been copied from form a
//! family, and only the members of a family are ever compared record by record.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io;

use foldhash::{HashMap, HashSet};
use towpath_platform::parallel;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{Event, Role, SessionId, Timestamp, Warning};
use xxhash_rust::xxh3::Xxh3;

use crate::card::{Card, Outline};
use crate::digest::{IdHash, Lineage};
use crate::scan::{Edits, File, Scan, Scanner};

/// Works out every file's lineage, and folds again those whose inherited part has changed.
pub(crate) fn settle(scanner: &Scanner<'_>, scan: &mut Scan) {
    let mut families = families(&scan.files);
    families.retain(|family| !is_settled(family));
    let changed = parallel::map(&families, |family| changed_lineages(scanner, family));
    let fold_again = |buffer: &mut Buffer, (member, lineage): (Member<'_>, Lineage)| {
        let key = member.file.key;
        let read = scanner.read(member.file, Some(key), Some(&lineage), Edits::AsBefore, buffer);
        (member.index, read.map(|(digest, _)| Box::new(digest)))
    };
    let changes = parallel::map_with(changed.into_iter().flatten(), Buffer::default, fold_again);
    for (index, result) in changes {
        let file = &mut scan.files[index];
        let warn = |error: &io::Error| {
            scan.warnings.push(Warning::unreadable(file.transcript.locator(), error))
        };
        let digest = result.inspect_err(warn).ok();
        file.set_digest(digest);
    }
    scanner.cache.flush();
}

#[derive(Clone, Copy)]
struct Member<'f> {
    index: usize,
    file: &'f File,
    card: &'f Card,
}

impl<'f> Member<'f> {
    fn id(self) -> &'f SessionId {
        &self.file.transcript.id
    }

    fn entries(self) -> &'f Outline {
        &self.card.entries
    }
}

/// Groups related files. One that is alone and shows no sign of a fork is left out.
fn families(files: &[File]) -> Vec<Vec<Member<'_>>> {
    let members: Vec<Member<'_>> = (files.iter().enumerate())
        .filter(|(_, file)| file.transcript.role == Role::Main)
        .filter_map(|(index, file)| Some(Member { index, file, card: file.card.as_ref()? }))
        .filter(|member| member.entries().count > 0)
        .collect();
    let by_id =
        LazyCell::new(|| HashMap::from_iter(members.iter().map(|member| member.id()).zip(0..)));
    let mut by_start = HashMap::with_capacity_and_hasher(members.len(), Default::default());
    let mut groups = DisjointSets::new(members.len());
    for (at, member) in members.iter().enumerate() {
        for start in &member.entries().starts {
            groups.join(at, *by_start.entry(start).or_insert(at));
        }
        if let Some(&parent) =
            member.entries().copy_mark.as_ref().and_then(|mark| by_id.get(&mark.parent))
        {
            groups.join(at, parent);
        }
    }
    let mut families: BTreeMap<usize, Vec<Member<'_>>> = BTreeMap::new();
    for (at, &member) in members.iter().enumerate() {
        let group = groups.find(at);
        if groups.sizes[group] > 1
            || member.entries().copy_mark.is_some()
            || member.card.lineage != Lineage::default()
        {
            families.entry(group).or_default().push(member);
        }
    }
    families.into_values().collect()
}

fn is_settled(family: &[Member<'_>]) -> bool {
    if let [alone] = family {
        return alone.card.lineage == by_marks_alone(alone.entries());
    }
    let fingerprint = fingerprint(family);
    family.iter().all(|member| still_holds(*member, fingerprint))
}

fn changed_lineages<'f>(
    scanner: &Scanner<'_>,
    family: &[Member<'f>],
) -> Vec<(Member<'f>, Lineage)> {
    let lineages = match family {
        [alone] => vec![by_marks_alone(alone.entries())],
        _ => compare(scanner, family, fingerprint(family)),
    };
    family
        .iter()
        .copied()
        .zip(lineages)
        .filter(|(member, lineage)| member.card.lineage != *lineage)
        .collect()
}

fn fingerprint(family: &[Member<'_>]) -> u64 {
    let mut hasher = Xxh3::new();
    for member in family {
        (member.id(), member.entries().starts.first(), marked(member.entries())).hash(&mut hasher);
    }
    hasher.finish()
}

fn still_holds(member: Member<'_>, family: u64) -> bool {
    let lineage = &member.card.lineage;
    lineage.family == family && lineage.holds_at.is_none_or(|count| count == member.entries().count)
}

fn marked(entries: &Outline) -> u32 {
    entries.copy_mark.as_ref().map_or(0, |mark| mark.marked)
}

/// With the parent gone, the copy is taken to run from the last mark up to the next thing typed.
fn by_marks_alone(entries: &Outline) -> Lineage {
    match entries.copy_mark.as_ref().and_then(|mark| Some((&mark.parent, mark.before_next_input?)))
    {
        Some((parent, inherited)) => {
            Lineage { parent: Some(parent.clone()), inherited, ..Lineage::default() }
        }
        // Nothing at all is its own: this is a transcript under a new name, not a fork.
        None => Lineage::default(),
    }
}

/// One conversation record, as it stands in one file.
struct Sighting {
    id: Option<IdHash>,
    at: Option<Timestamp>,
    /// How many records of bookkeeping come before it.
    bookkeeping: u32,
}

struct History<'f> {
    member: Member<'f>,
    sightings: Vec<Sighting>,
    ids: HashSet<IdHash>,
    has_answer: bool,
}

impl<'f> History<'f> {
    fn read(scanner: &Scanner<'_>, member: Member<'f>) -> io::Result<Self> {
        let mut decoder = scanner.provider(member.file).decoder(&member.file.transcript);
        let mut sightings = Vec::new();
        let mut records = 0;
        let mut has_answer = false;
        scanner.provider(member.file).open(&member.file.transcript, None)?.read(
            &mut Buffer::default(),
            |record| {
                decoder.decode(record, &mut |at, event: Event<'_>| {
                    has_answer |= matches!(event, Event::Reply(_) | Event::Call(_));
                    if let Event::Entry(entry) = event {
                        let bookkeeping = records - records.min(sightings.len() as u32);
                        sightings.push(Sighting {
                            id: entry.id.non_empty().map(IdHash::of),
                            at,
                            bookkeeping,
                        });
                    }
                })?;
                records += 1;
                Ok(())
            },
        )?;
        let ids = sightings.iter().filter_map(|sighting| sighting.id).collect();
        Ok(Self { member, sightings, ids, has_answer })
    }

    fn has(&self, sighting: &Sighting) -> bool {
        sighting.id.is_some_and(|id| self.ids.contains(&id))
    }

    /// How many entries there are from the start through the last one that `other` has too.
    fn shared_with(&self, other: &Self) -> u32 {
        self.sightings
            .iter()
            .rposition(|sighting| other.has(sighting))
            .map_or(0, |last| last as u32 + 1)
    }

    /// How much this looks like the copy of what it shares with `other`. The original has fewer of
    /// those entries marked; else it was written live, with bookkeeping in between; else the model
    /// answered in it; else it went its own way first.
    fn copy_score(&self, other: &Self) -> (usize, Reverse<u32>, bool, Option<Timestamp>) {
        let shared = || self.sightings.iter().filter(|sighting| other.has(sighting));
        let marked = self.sightings.iter().take(marked(self.member.entries()) as usize);
        let interleaved = shared()
            .next()
            .zip(shared().next_back())
            .map_or(0, |(first, last)| last.bookkeeping - first.bookkeeping);
        let parted = self.sightings[self.shared_with(other) as usize..]
            .iter()
            .find_map(|sighting| sighting.at);
        (
            marked.filter(|sighting| other.has(sighting)).count(),
            Reverse(interleaved),
            !self.has_answer,
            parted,
        )
    }

    /// Of two files of one session, the one that went on later leaves what they share to the other.
    fn goes_on_from(&self, other: &Self) -> bool {
        let order = |history: &Self| {
            let last = history.sightings.iter().filter_map(|sighting| sighting.at).max();
            (last, history.sightings.len(), history.member.index)
        };
        self.member.id() == other.member.id() && order(self) > order(other)
    }

    fn is_copy_of(&self, other: &Self) -> bool {
        self.member.id() != other.member.id()
            && self.shared_with(other) > 0
            && self.copy_score(other) > other.copy_score(self)
    }
}

fn compare(scanner: &Scanner<'_>, family: &[Member<'_>], fingerprint: u64) -> Vec<Lineage> {
    let histories = parallel::map(family, |member| History::read(scanner, *member));
    let Ok(histories) = histories.into_iter().collect::<io::Result<Vec<_>>>() else {
        // A member has just gone. The next scan will see what is left.
        return family.iter().map(|member| by_marks_alone(member.entries())).collect();
    };
    let lineage = |history: &History<'_>| {
        let others = || histories.iter().filter(|other| other.member.index != history.member.index);
        let entries = history.member.entries();
        let named = entries.copy_mark.as_ref().map(|mark| &mark.parent);
        let originals: Vec<&History<'_>> =
            others().filter(|other| history.is_copy_of(other)).collect();
        // A sibling can share as much as the parent does, or more if the parent is damaged or gone.
        let is_sibling = |other: &History<'_>| {
            named.is_some()
                && other.member.entries().copy_mark.as_ref().map(|mark| &mark.parent) == named
        };
        let closest =
            originals.iter().copied().filter(|other| !is_sibling(other)).reduce(|best, other| {
                let rank = |candidate: &History<'_>| {
                    (history.shared_with(candidate), named == Some(candidate.member.id()))
                };
                let is_closer = rank(other) > rank(best)
                    || (rank(other) == rank(best) && best.is_copy_of(other));
                if is_closer { other } else { best }
            });
        let shared =
            originals.iter().map(|original| history.shared_with(original)).max().unwrap_or(0);
        let mut lineage = by_marks_alone(entries);
        match closest {
            Some(parent)
                if lineage.parent.is_none() || history.shared_with(parent) >= marked(entries) =>
            {
                lineage.parent = Some(parent.member.id().clone());
                lineage.inherited = shared;
            }
            // The marks reach further than any file that is left.
            _ if lineage.parent.is_some() => lineage.inherited = lineage.inherited.max(shared),
            _ if shared > 0 => (lineage.parent, lineage.inherited) = (named.cloned(), shared),
            _ => {}
        }
        for twin in others().filter(|other| history.goes_on_from(other)) {
            lineage.inherited = lineage.inherited.max(history.shared_with(twin));
        }
        let has_twin = others().any(|other| other.member.id() == history.member.id());
        let is_last_shared =
            history.sightings.last().is_some_and(|last| others().any(|other| other.has(last)));
        let is_mark_open =
            entries.copy_mark.as_ref().is_some_and(|mark| mark.before_next_input.is_none());
        Lineage {
            family: fingerprint,
            holds_at: (is_last_shared || is_mark_open || has_twin).then_some(entries.count),
            ..lineage
        }
    };
    parallel::map_in_batches(&histories, 8, lineage)
}

struct DisjointSets {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self { parents: (0..count).collect(), sizes: vec![1; count] }
    }

    fn find(&self, mut item: usize) -> usize {
        while self.parents[item] != item {
            item = self.parents[item];
        }
        item
    }

    fn join(&mut self, left: usize, right: usize) {
        let mut roots = [self.find(left), self.find(right)];
        roots.sort_by_key(|&root| self.sizes[root]);
        let [smaller, larger] = roots;
        if smaller != larger {
            self.parents[smaller] = larger;
            self.sizes[larger] += self.sizes[smaller];
        }
    }
}
