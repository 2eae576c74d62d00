//! From files to sessions: a session may run over several files, and have threads in more.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use towpath_session_model::{Harness, Role, Session, SessionId, TitleSource};

use crate::digest::{Facts, IdHash, NameTarget, Words};
use crate::scan::File;

/// Far deeper than harnesses let subagents nest; it ends the walk if parents form a cycle.
const MAX_THREAD_DEPTH: usize = 32;

/// The files of one session, as indexes into the scan.
#[derive(Debug, Default)]
pub(crate) struct Group {
    /// An index into the catalog's providers.
    pub(crate) provider: usize,
    /// Oldest first.
    pub(crate) mains: Vec<usize>,
    pub(crate) subagents: Vec<usize>,
    pub(crate) helpers: Vec<usize>,
}

impl Group {
    pub(crate) fn files(&self) -> impl Iterator<Item = usize> {
        self.mains.iter().chain(&self.subagents).chain(&self.helpers).copied()
    }
}

/// Adds the sessions in one provider's files to `sessions`, and their files to `found`.
pub(crate) fn sessions(
    files: &[File],
    provider: usize,
    harness: &Harness,
    sessions: &mut Vec<Session>,
    found: &mut Vec<Group>,
) {
    let own = || files.iter().enumerate().filter(|(_, file)| file.provider == provider);
    let mut groups: BTreeMap<&SessionId, Group> = BTreeMap::new();
    let mut parents = HashMap::default();
    for (index, file) in own() {
        match placement(file) {
            (Role::Main, _) => groups.entry(&file.transcript.id).or_default().mains.push(index),
            (_, parent) => parents.extend(parent.map(|parent| (&file.transcript.id, parent))),
        }
    }
    groups.retain(|_, group| group.mains.iter().any(|&index| may_be_conversation(&files[index])));

    for (index, file) in own() {
        let (role, parent) = placement(file);
        let ancestors = std::iter::successors(parent, |id| parents.get(id).copied());
        let root = ancestors.take(MAX_THREAD_DEPTH).find(|id| groups.contains_key(id));
        match (role, root.and_then(|root| groups.get_mut(root))) {
            (Role::Subagent, Some(group)) => group.subagents.push(index),
            (Role::Helper, Some(group)) => group.helpers.push(index),
            _ => {}
        }
    }

    let names: Names<'_> =
        own().filter_map(|(_, file)| file.facts()).flat_map(|facts| &facts.words.names).collect();
    let first = sessions.len();
    for (id, mut group) in groups {
        group.provider = provider;
        sessions.push(session(harness, id, &mut group, files, &names));
        found.push(group);
    }
    title_the_untitled(&mut sessions[first..], &found[first..], files);
}

type Names<'f> = HashMap<&'f NameTarget, &'f String>;

/// What a file is and whose, by its records if they say, else by its path.
fn placement(file: &File) -> (Role, Option<&SessionId>) {
    match file.facts().and_then(|facts| facts.thread_of.as_ref()) {
        Some((parent, role)) => (*role, parent.as_ref()),
        None => (file.transcript.role, file.transcript.parent.as_ref()),
    }
}

/// Damage may have taken the prompt, and an unreadable file may hold anything.
fn may_be_conversation(file: &File) -> bool {
    file.digest.as_ref().is_none_or(|digest| {
        digest.facts.has_conversation || !digest.checkpoint.damage().is_empty()
    })
}

fn session(
    harness: &Harness,
    id: &SessionId,
    group: &mut Group,
    files: &[File],
    names: &Names<'_>,
) -> Session {
    group.mains.sort_by_key(|&index| files[index].facts().and_then(|facts| facts.created_at));
    let subagents = sort_out_warm_ups(group, files);
    let mains = || group.mains.iter().map(|&index| &files[index]);
    let facts = || mains().filter_map(File::facts);
    let first =
        |field: fn(&Facts) -> &Option<String>| facts().find_map(|facts| field(facts).clone());
    let last =
        |field: fn(&Facts) -> &Option<String>| facts().rev().find_map(|facts| field(facts).clone());

    let mut session = Session::new(harness.clone(), id.clone());
    session.launch_cwd = first(|facts| &facts.launch_cwd).map(Into::into);
    session.resume_cwd =
        last(|facts| &facts.relocated_cwd).map(Into::into).or(session.launch_cwd.clone());
    session.harness_version = last(|facts| &facts.version);
    session.first_prompt = first(|facts| &facts.words.first_prompt);
    session.last_prompt = last(|facts| &facts.words.last_prompt);
    session.created_at = facts().find_map(|facts| facts.created_at);
    session.last_human_at = facts().filter_map(|facts| facts.last_human_at).max();
    let workers = facts().chain(group.subagents.iter().filter_map(|&index| files[index].facts()));
    session.last_activity_at =
        workers.filter_map(|facts| facts.last_activity_at).max().or(session.created_at);
    session.last_turn = facts().rev().find_map(|facts| facts.turn.end());
    session.forked_from = (mains().filter_map(|file| file.digest.as_ref()))
        .filter_map(|digest| digest.facts.forked_from.as_ref().or(digest.lineage.parent.as_ref()))
        .find(|parent| *parent != id)
        .cloned();
    session.subagents = subagents;
    session.helper_threads = group.helpers.len() as u32;
    session.archived = mains().all(|file| file.transcript.is_archived);
    session.transcripts = mains().map(|file| file.transcript.path.clone()).collect();

    let named = |target: NameTarget| names.get(&target).map(|name| (*name).clone());
    let summary = || {
        let ends =
            facts().flat_map(|facts| facts.entries.turn_ends.iter().chain(&facts.entries.last));
        ends.rev().find_map(|end| named(NameTarget::EndingAt(*end)))
    };
    let harness_title = || {
        named(NameTarget::Session(IdHash::of(id.as_str().into())))
            .or_else(|| last(|facts| &facts.words.harness_title))
            .or_else(summary)
    };
    (session.title, session.title_source) = (last(|facts| &facts.words.user_title)
        .zip(Some(TitleSource::User)))
    .or_else(|| harness_title().zip(Some(TitleSource::Harness)))
    .or_else(|| first(|facts| &facts.words.prompt_title).zip(Some(TitleSource::Prompt)))
    .unzip();
    session
}

/// Moves threads that nobody asked for and that did nothing to the helpers, and counts the rest
/// together with the subagents whose files are gone.
fn sort_out_warm_ups(group: &mut Group, files: &[File]) -> u32 {
    let facts = group.files().filter_map(|index| files[index].facts());
    let mut agents: BTreeSet<IdHash> = facts.flat_map(|facts| &facts.delegated).copied().collect();
    let id = |index: usize| IdHash::of(files[index].transcript.id.as_str().into());
    let is_warm_up = |index: &mut usize| {
        !agents.contains(&id(*index))
            && files[*index].facts().is_some_and(|facts| !facts.has_purpose)
    };
    group.helpers.extend(group.subagents.extract_if(.., is_warm_up));
    agents.extend(group.subagents.iter().map(|&index| id(index)));
    agents.len() as u32
}

/// For sessions in which no words were typed. `sessions` are in the order of their ids.
fn title_the_untitled(sessions: &mut [Session], groups: &[Group], files: &[File]) {
    for (at, group) in groups.iter().enumerate() {
        let session = &sessions[at];
        if session.title.is_some() {
            continue;
        }
        let parent_title = session.forked_from.as_ref().and_then(|parent| {
            let parent = sessions.binary_search_by_key(&parent, |session| &session.id).ok()?;
            sessions[parent].title.clone()
        });
        let words =
            group.mains.iter().filter_map(|&index| files[index].facts()).map(|facts| &facts.words);
        let typed = |words: &Words| {
            words
                .command_title
                .clone()
                .or_else(|| Some(words.first_prompt.as_ref()?.lines().next()?.to_owned()))
        };
        let title = parent_title
            .zip(Some(TitleSource::Parent))
            .or_else(|| words.filter_map(typed).next().zip(Some(TitleSource::Prompt)));
        let session = &mut sessions[at];
        (session.title, session.title_source) = title.unzip();
    }
}
