//! What there is to index: what was said and run in each file, and the names and the summary of each session.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use towpath_git_evidence::Trail;
use towpath_session_model::reader::Buffer;
use towpath_session_model::{Event, Observer, Provider, Relation, Session, Text, Timestamp};

use super::field::Field;
use super::passage::{Item, Passage, Prepared};
use crate::card::hash;
use crate::digest::{IdHash, NameTarget};
use crate::reading::{Bookmark, Reading};
use crate::scan::File;
use crate::snapshot::MAX_FORK_DEPTH;
use crate::{Snapshot, excerpt};

/// The rest of a longer command is mostly a file that it writes, and is scanned like an edit.
pub(super) const COMMAND_CHARS: usize = 2000;

pub(super) struct Document {
    /// The same for as long as the file or session is there.
    pub(super) key: u64,
    /// Changes whenever the text may have.
    pub(super) signature: u64,
    /// For a file, it changes whenever some text has left it.
    pub(super) epoch: u64,
    /// An index into the snapshot's sessions.
    pub(super) session: usize,
    pub(super) source: Source,
}

pub(super) enum Source {
    /// An index into the snapshot's files.
    File(usize),
    Names,
    Summary(String),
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

    let catalog = snapshot.scanner.catalog;
    let stored = |provider: &dyn Provider| {
        HashMap::from_iter(
            catalog.summaries.iter().flat_map(|stored| stored.texts(&provider.harness())),
        )
    };
    let mut stored = Vec::from_iter(catalog.providers().map(stored));

    let mut documents = Vec::with_capacity(2 * snapshot.groups.len());
    for (session, group) in
        snapshot.groups.iter().enumerate().filter(|(_, group)| !group.is_expired())
    {
        let name = snapshot
            .name(group.provider, &NameTarget::Session(IdHash::of(group.id.as_str().into())));
        let mut names = hash((name, &group.label.name, summaries[group.provider]));
        let mut borrows_title = false;
        for (position, file) in group.working_files().enumerate() {
            let File { card: Some(card), transcript, .. } = &snapshot.files[file] else { continue };
            let signature = hash((card.signature, card.lineage.inherited));
            names = hash((names, signature));
            borrows_title |= card.borrows_title && position < group.mains.len();
            let key = hash(transcript.locator().as_os_str());
            let source = Source::File(file);
            documents.push(Document { key, signature, epoch: card.epoch, session, source });
        }
        let borrowed_title = borrows_title.then(|| Some(snapshot.title(group, MAX_FORK_DEPTH)?.0));
        documents.push(Document {
            key: hash(&group.id),
            signature: hash((names, borrowed_title)),
            epoch: 0,
            session,
            source: Source::Names,
        });
        if let Some(text) = stored[group.provider].remove(&group.id) {
            let key = hash((&group.id, Field::Summary.name()));
            documents.push(Document {
                key,
                signature: hash(&text),
                epoch: hash(&text),
                session,
                source: Source::Summary(text),
            });
        }
    }
    documents
}

impl Document {
    pub(super) fn file(&self) -> Option<usize> {
        match self.source {
            Source::File(file) => Some(file),
            Source::Names | Source::Summary(_) => None,
        }
    }

    /// Hands `emit` the passages, from the last earlier one on if the file has only grown.
    pub(super) fn write(
        &self,
        snapshot: &Snapshot<'_>,
        earlier: Option<Earlier>,
        buffer: &mut Buffer,
        emit: impl FnMut(Prepared),
    ) -> io::Result<Written> {
        let anew = Ok(Written { continues: false, bookmark: None });
        let file = match &self.source {
            Source::File(file) => *file,
            Source::Names => {
                write_names(snapshot, self.session, emit);
                return anew;
            }
            Source::Summary(text) => {
                let mut passage = Passage::default();
                passage.items.push(Item { field: Field::Summary, at: None, text: text.clone() });
                passage.close(emit);
                return anew;
            }
        };
        let bookmark = earlier.as_ref().map(|earlier| &earlier.bookmark);
        let reading = Reading::open(&snapshot.scanner, &snapshot.files[file], bookmark)?;
        let continues = reading.continues();
        let passage = earlier.filter(|_| continues).map(|earlier| earlier.last).unwrap_or_default();
        let is_subagent = snapshot.groups[self.session].subagents.contains(&file);
        let mut dialogue = Dialogue { passage, is_subagent, emit };
        let bookmark = reading.read(buffer, &mut dialogue)?;
        dialogue.passage.close(dialogue.emit);
        Ok(Written { continues, bookmark: Some(bookmark) })
    }
}

/// Gathers what was said and run into passages.
struct Dialogue<Emit> {
    passage: Passage,
    is_subagent: bool,
    emit: Emit,
}

impl<Emit: FnMut(Prepared)> Dialogue<Emit> {
    fn add(&mut self, field: Field, at: Option<Timestamp>, text: String) {
        // Commands and lists of steps come again and again, and that says nothing.
        let is_repeat = matches!(field, Field::Command | Field::Plan)
            && self.passage.items.iter().any(|item| item.field == field && item.text == text);
        if !text.is_empty() && !is_repeat {
            self.passage.push(Item { field, at, text }, &mut self.emit);
        }
    }
}

impl<Emit: FnMut(Prepared)> Observer for Dialogue<Emit> {
    fn observe(&mut self, at: Option<Timestamp>, event: Event<'_>) {
        let (field, text) = match event {
            Event::Prompt(text) | Event::Command(text) => (Field::Prompt, text),
            Event::Reply(text) | Event::Relayed(text) => (Field::Reply, text),
            Event::Plan(text) => (Field::Plan, text),
            Event::Summary(text) => (Field::Summary, text),
            Event::Assigned(text) | Event::Reported(text) => (Field::Subagent, text),
            Event::Call(call) => {
                let mut text = excerpt::cut(&excerpt::given(&call), COMMAND_CHARS);
                if !call.arguments.is_null() {
                    text = format!("{} {text}", excerpt::whole(call.tool));
                }
                return self.add(Field::Command, at, text);
            }
            _ => return,
        };
        self.add(if self.is_subagent { Field::Subagent } else { field }, at, excerpt::whole(text));
    }
}

/// The first passage has the title and the branches, and the others the ids and the paths.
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
    passage.push(item(Field::Id, &session.full_id()), &mut emit);
    for link in session.pull_requests.iter().filter(|link| link.relation != Relation::Referenced) {
        passage.push(item(Field::Id, &format!("#{}", link.number())), &mut emit);
    }
    for &file in &snapshot.groups[index].subagents {
        passage.push(item(Field::Id, snapshot.files[file].transcript.id.as_str()), &mut emit);
    }
    paths
        .into_iter()
        .for_each(|path| passage.push(item(Field::Path, &path.to_string_lossy()), &mut emit));
    passage.close(emit);
}
