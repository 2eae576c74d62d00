//! Everything in which a term can be found: the index's passages, and what a scan adds.

use foldhash::HashMap;

use super::documents::{Document, Source};
use super::index::PassageId;
use super::snippet::Snippet;
use super::update::Manifests;
use crate::Snapshot;

/// A place is known by its index here. Unlike a passage's id, that does not depend on when it was indexed.
pub(super) struct Places {
    pub(super) all: Vec<Place>,
    by_passage: HashMap<PassageId, usize>,
    /// For each session, how many passages it has.
    pub(super) lengths: Vec<usize>,
}

pub(super) struct Place {
    pub(super) session: usize,
    /// An index into the snapshot's files.
    pub(super) file: Option<usize>,
    pub(super) kind: Kind,
    pub(super) text: PlaceText,
}

/// What a place holds, from the least worth showing to the most. The title is shown anyway.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Paths,
    ToolOutput,
    TitleAndBranches,
    Dialogue,
}

pub(super) enum PlaceText {
    Indexed(PassageId),
    Scanned(Box<Snippet>),
}

impl Places {
    pub(super) fn new(
        snapshot: &Snapshot<'_>,
        documents: &[Document],
        manifests: &Manifests,
    ) -> Self {
        let mut places = Self {
            all: Vec::with_capacity(2 * documents.len()),
            by_passage: HashMap::with_capacity_and_hasher(2 * documents.len(), Default::default()),
            lengths: vec![0; snapshot.groups.len()],
        };
        for document in documents {
            let passages =
                manifests.get(snapshot, document).into_iter().flat_map(|indexed| &indexed.passages);
            for (number, &id) in passages.enumerate() {
                let kind = match (&document.source, number) {
                    (Source::Names, 0) => Kind::TitleAndBranches,
                    (Source::Names, _) => Kind::Paths,
                    _ => Kind::Dialogue,
                };
                let session = document.session;
                places.lengths[session] += 1;
                places.by_passage.insert(id, places.all.len());
                places.all.push(Place {
                    session,
                    file: document.file(),
                    kind,
                    text: PlaceText::Indexed(id),
                });
            }
        }
        places
    }

    /// None for a passage of another store.
    pub(super) fn of_passage(&self, id: PassageId) -> Option<usize> {
        self.by_passage.get(&id).copied()
    }
}
