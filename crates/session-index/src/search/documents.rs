//! What there is to index: the dialogue in each file, and the names that go with each session.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use towpath_git_evidence::Trail;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{Event, Observer, Session, Text, Timestamp};

use super::Field;
use super::passage::{Item, Passage, Prepared};
use crate::card::hash;
use crate::digest::{IdHash, NameTarget};
use crate::reading::{Bookmark, Reading};
use crate::scan::File;
use crate::snapshot::MAX_FORK_DEPTH;
use crate::{Snapshot, excerpt};

pub(super) struct Document {
    /// The same for as long as the file or session is there.
    pub(super) key: u64,
    /// Changes whenever the text may have.
    pub(super) signature: u64,
    /// An index into the snapshot's sessions.
    pub(super) session: usize,
    /// An index into its files, or none for the session's names.
    pub(super) file: Option<usize>,
}

/// What an earlier reading left to go on from.
pub(super) struct Earlier {
    pub(super) bookmark: Bookmark,
    pub(super) last: Passage,
}

/// What came of writing out a document's passages.
pub(super) struct Written {
    /// Whether they take the place of the last earlier passage only, rather than of them all.
    pub(super) continues: bool,
    pub(super) bookmark: Option<Bookmark>,
}

pub(super) fn all(snapshot: &Snapshot<'_>) -> Vec<Document> {
    // Which session an old summary names shows only in its digest, so a change in any counts for all.
    let summaries = |(provider, namers): (usize, &HashMap<NameTarget, usize>)| {
        let targets = namers.keys().filter(|target| matches!(target, NameTarget::EndingAt(_)));
        targets.fold(0, |sum, target| sum ^ hash((target, snapshot.name(provider, target))))
    };
    let summaries: Vec<u64> = snapshot.namers.iter().enumerate().map(summaries).collect();

    let mut documents = Vec::with_capacity(2 * snapshot.groups.len());
    for (session, group) in
        snapshot.groups.iter().enumerate().filter(|(_, group)| !group.is_expired())
    {
        let name = snapshot
            .name(group.provider, &NameTarget::Session(IdHash::of(group.id.as_str().into())));
        let mut names = hash((name, summaries[group.provider]));
        let mut borrows_title = false;
        for (position, file) in group.working_files().enumerate() {
            let File { card: Some(card), transcript, .. } = &snapshot.files[file] else { continue };
            let signature = hash((card.signature, card.lineage.inherited));
            names = hash((names, signature));
            if position < group.mains.len() {
                borrows_title |= card.borrows_title;
                let key = hash(transcript.locator().as_os_str());
                documents.push(Document { key, signature, session, file: Some(file) });
            }
        }
        let borrowed_title = borrows_title.then(|| Some(snapshot.title(group, MAX_FORK_DEPTH)?.0));
        documents.push(Document {
            key: hash(&group.id),
            signature: hash((names, borrowed_title)),
            session,
            file: None,
        });
    }
    documents
}

impl Document {
    /// Hands `emit` the passages, from the last earlier one on if the file has only grown.
    pub(super) fn write(
        &self,
        snapshot: &Snapshot<'_>,
        earlier: Option<Earlier>,
        buffer: &mut Buffer,
        emit: impl FnMut(Prepared),
    ) -> io::Result<Written> {
        let Some(file) = self.file else {
            write_names(snapshot, self.session, emit);
            return Ok(Written { continues: false, bookmark: None });
        };
        let bookmark = earlier.as_ref().map(|earlier| &earlier.bookmark);
        let reading = Reading::open(&snapshot.scanner, &snapshot.files[file], bookmark)?;
        let continues = reading.continues();
        let passage = earlier.filter(|_| continues).map(|earlier| earlier.last).unwrap_or_default();
        let mut dialogue = Dialogue { passage, emit };
        let bookmark = reading.read(buffer, &mut dialogue)?;
        dialogue.passage.close(dialogue.emit);
        Ok(Written { continues, bookmark: Some(bookmark) })
    }
}

/// Gathers what was said into passages.
struct Dialogue<Emit> {
    passage: Passage,
    emit: Emit,
}

impl<Emit: FnMut(Prepared)> Observer for Dialogue<Emit> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        let (field, text) = match event {
            Event::Prompt(text) | Event::Command(text) => (Field::Prompt, text),
            Event::Reply(text) | Event::Relayed(text) => (Field::Reply, text),
            _ => return,
        };
        self.passage.push(Item { field, at, text: excerpt::whole(text) }, &mut self.emit);
    }

    fn wants_tools(&self) -> bool {
        false
    }
}

/// The first passage has the title and the branches, and the others the paths.
fn write_names(snapshot: &Snapshot<'_>, index: usize, mut emit: impl FnMut(Prepared)) {
    let mut session = snapshot.assemble(index);
    let look = |_: &Session, trail: &Trail<'_>| {
        let named = trail.branches().iter().map(|branch| branch.name.as_str());
        let branches: BTreeSet<String> =
            named.chain(trail.context().branch()).map(str::to_owned).collect();
        (branches, trail.workspaces().map(|(root, _)| root.to_owned()).collect::<Vec<_>>())
    };
    let (branches, roots) =
        snapshot.place(index, &mut session, look).map(|placed| placed.found).unwrap_or_default();
    let details: Vec<_> =
        snapshot.working_files(index).filter_map(|file| snapshot.scanner.detail(file)).collect();
    let paths: BTreeSet<&Path> = (details.iter().map(|detail| &detail.progress))
        .flat_map(|progress| progress.files_modified().chain(progress.files_read()))
        .chain(
            roots
                .iter()
                .chain(&session.launch_cwd)
                .chain(&session.resume_cwd)
                .map(PathBuf::as_path),
        )
        .collect();

    let item = |field, text: &str| Item { field, at: None, text: excerpt::whole(Text::from(text)) };
    let mut passage = Passage::default();
    passage.items.push(item(Field::Title, session.title.as_deref().unwrap_or_default()));
    passage.items.extend(branches.iter().map(|branch| item(Field::Branch, branch)));
    passage.close(&mut emit);
    paths
        .into_iter()
        .for_each(|path| passage.push(item(Field::Path, &path.to_string_lossy()), &mut emit));
    passage.close(emit);
}
