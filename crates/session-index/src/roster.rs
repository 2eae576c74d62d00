//! From files to sessions: a session may run over several files, and have threads in more.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use towpath_platform::parallel;
use towpath_session_model::{Role, SessionId, SessionOutline, Timestamp};

use crate::Catalog;
use crate::card::Card;
use crate::digest::IdHash;
use crate::histories::Histories;
use crate::labels::Label;
use crate::scan::{File, files_of};

/// Far deeper than harnesses let subagents nest; it ends the walk if parents form a cycle.
const MAX_THREAD_DEPTH: usize = 32;

/// One session, and its files as indexes into the scan.
#[derive(Debug)]
pub(crate) struct Group {
    /// An index into the catalog's providers. Of several stores that have it, this is where it last went on.
    pub(crate) provider: usize,
    pub(crate) id: SessionId,
    /// Oldest first. There are none if it is expired.
    pub(crate) mains: Vec<usize>,
    pub(crate) subagents: Vec<usize>,
    pub(crate) helpers: Vec<usize>,
    /// With the subagents whose files are gone.
    pub(crate) subagent_count: u32,
    pub(crate) created_at: Option<Timestamp>,
    pub(crate) last_activity_at: Option<Timestamp>,
    /// Long gaps in its conversation. They are not known if that runs over several files.
    pub(crate) pauses: Vec<Range<Timestamp>>,
    pub(crate) is_archived: bool,
    pub(crate) label: Label,
    /// The id under which a client in the background has it, until that has a transcript of its own.
    pub(crate) continued_in: Option<SessionId>,
}

/// Every session, newest activity first, and then those of which only a saved history is left.
pub(crate) fn groups(catalog: &Catalog, files: &[File], histories: &[Histories]) -> Vec<Group> {
    let mut groups = Vec::with_capacity(files.len());
    for (provider, histories) in histories.iter().enumerate() {
        let stores = catalog.stores_like(provider);
        if stores[0] == provider {
            add_harness(&mut groups, files, stores, histories);
        }
    }
    parallel::map_in_batches(&mut groups, 1024, |group| group.complete(files));
    groups.sort_unstable_by(|left, right| left.order().cmp(&right.order()));
    groups
}

fn add_harness(groups: &mut Vec<Group>, files: &[File], stores: &[usize], histories: &Histories) {
    let provider = stores[0];
    let indexes = stores.iter().flat_map(|&store| files_of(store, files));
    let placed =
        Vec::from_iter(indexes.map(|index| (index, &files[index], placement(&files[index]))));
    let mut by_id = HashMap::with_capacity_and_hasher(placed.len(), Default::default());
    let mut parents = HashMap::default();
    for &(_, file, (role, parent)) in &placed {
        let id = &file.transcript.id;
        if role != Role::Main {
            parents.extend(parent.map(|parent| (id, parent)));
        } else if may_be_conversation(file) {
            by_id.entry(id).or_insert_with(|| {
                groups.push(Group::new(provider, id));
                groups.len() - 1
            });
        }
    }
    for (index, file, (role, parent)) in placed {
        let first = if role == Role::Main { Some(&file.transcript.id) } else { parent };
        let ancestors = std::iter::successors(first, |id| {
            parents.get(id).copied().filter(|_| role != Role::Main)
        });
        let Some(&group) = ancestors.take(MAX_THREAD_DEPTH).find_map(|id| by_id.get(id)) else {
            continue;
        };
        match role {
            Role::Main => {
                groups[group].mains.push(index);
                let successor = file.card.as_ref().and_then(|card| card.continued_in.as_ref());
                if let Some(id) = successor.filter(|id| !by_id.contains_key(id)) {
                    groups[group].continued_in = Some(id.clone());
                }
            }
            Role::Subagent => groups[group].subagents.push(index),
            Role::Helper => groups[group].helpers.push(index),
            _ => {}
        }
    }
    let expired = histories.ids.keys().filter(|id| !by_id.contains_key(id));
    groups.extend(expired.map(|id| Group::new(provider, id)));
}

/// What a file is and whose, by its records if they say, else by its path.
fn placement(file: &File) -> (Role, Option<&SessionId>) {
    match file.card.as_ref().and_then(|card| card.thread_of.as_ref()) {
        Some((parent, role)) => (*role, parent.as_ref()),
        None => (file.transcript.role, file.transcript.parent.as_ref()),
    }
}

/// Damage may have taken the prompt, and an unreadable file may hold anything.
fn may_be_conversation(file: &File) -> bool {
    file.card
        .as_ref()
        .is_none_or(|card| card.has_conversation || card.is_damaged || card.has_unknown_shape)
}

fn cards<'f>(indexes: &'f [usize], files: &'f [File]) -> impl Iterator<Item = &'f Card> {
    indexes.iter().filter_map(|&index| files[index].card.as_deref())
}

impl Group {
    fn new(provider: usize, id: &SessionId) -> Self {
        Self {
            provider,
            id: id.clone(),
            mains: Vec::new(),
            subagents: Vec::new(),
            helpers: Vec::new(),
            subagent_count: 0,
            created_at: None,
            last_activity_at: None,
            pauses: Vec::new(),
            is_archived: false,
            label: Label::default(),
            continued_in: None,
        }
    }

    pub(crate) fn is_expired(&self) -> bool {
        self.mains.is_empty()
    }

    pub(crate) fn outline<'a>(&'a self, files: &'a [File]) -> SessionOutline<'a> {
        let folder = cards(&self.mains, files).find_map(|card| card.launch_cwd.as_deref());
        SessionOutline {
            id: &self.id,
            folder: folder.map(Path::new),
            active_at: self.last_activity_at,
            is_cut_off: cards(&self.mains, files).last().is_some_and(|card| card.is_cut_off),
        }
    }

    /// The ids that a client may have it under.
    pub(crate) fn live_ids(&self) -> impl Iterator<Item = &SessionId> {
        [&self.id].into_iter().chain(&self.continued_in)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = usize> {
        self.working_files().chain(self.helpers.iter().copied())
    }

    /// The files whose work counts for the session: its own, then its subagents'.
    pub(crate) fn working_files(&self) -> impl Iterator<Item = usize> {
        self.mains.iter().chain(&self.subagents).copied()
    }

    fn order(&self) -> impl Ord {
        (Reverse(self.last_activity_at), self.provider, self.is_expired(), &self.id)
    }

    fn complete(&mut self, files: &[File]) {
        self.mains
            .sort_by_key(|&index| files[index].card.as_ref().and_then(|card| card.created_at));
        let recency = |file: &&File| {
            (file.card.as_ref().and_then(|card| card.last_activity_at), Reverse(file.provider))
        };
        let newest = self.mains.iter().map(|&index| &files[index]).max_by_key(recency);
        self.provider = newest.map_or(self.provider, |file| file.provider);
        self.drop_copied_subagents(files);
        self.sort_out_warm_ups(files);
        self.created_at = cards(&self.mains, files).find_map(|card| card.created_at);
        let workers = cards(&self.mains, files).chain(cards(&self.subagents, files));
        self.last_activity_at =
            workers.filter_map(|card| card.last_activity_at).max().or(self.created_at);
        if let [main] = self.mains[..] {
            self.pauses = files[main].card.iter().flat_map(|card| card.pauses.clone()).collect();
        }
        self.is_archived = !self.is_expired()
            && self.mains.iter().all(|&index| files[index].transcript.is_archived);
    }

    /// A session that was copied to another folder has its subagents in both. The longer of each counts.
    fn drop_copied_subagents(&mut self, files: &[File]) {
        if self.mains.len() < 2 {
            return;
        }
        self.subagents.sort_by_key(|&index| Reverse(files[index].version.size()));
        let mut seen = BTreeSet::new();
        self.subagents.retain(|&index| {
            let start = files[index].card.as_ref().and_then(|card| card.entries.starts.first());
            start.is_none_or(|start| seen.insert((&files[index].transcript.id, start)))
        });
        self.subagents.sort_unstable();
    }

    /// Moves threads that nobody asked for and that did nothing to the helpers, and counts the rest.
    fn sort_out_warm_ups(&mut self, files: &[File]) {
        let cards = self.files().filter_map(|index| files[index].card.as_ref());
        let mut agents: BTreeSet<IdHash> =
            cards.flat_map(|card| &card.delegated).copied().collect();
        let id = |index: usize| IdHash::of(files[index].transcript.id.as_str().into());
        let is_warm_up = |index: &mut usize| {
            !agents.contains(&id(*index))
                && files[*index].card.as_ref().is_some_and(|card| !card.has_purpose)
        };
        self.helpers.extend(self.subagents.extract_if(.., is_warm_up));
        agents.extend(self.subagents.iter().map(|&index| id(index)));
        self.subagent_count = agents.len() as u32;
    }
}
