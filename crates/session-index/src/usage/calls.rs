//! The calls to a model that a transcript records, each once.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use towpath_session_model::{ModelCall, Session, Timestamp, Usage, mask_secrets};

use crate::Snapshot;
use crate::digest::IdHash;
use crate::roster::Group;

/// These bound what bad records can put in the cache.
const MAX_MODELS: usize = 64;
const MAX_MODEL_BYTES: usize = 128;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Calls {
    models: Vec<String>,
    list: Vec<Call>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Call {
    id: Option<IdHash>,
    at: Option<Timestamp>,
    /// An index into the models.
    model: Option<u8>,
    usage: Usage,
}

/// Adds to a transcript's [`Calls`].
pub(crate) struct CallLog {
    calls: Calls,
    positions: HashMap<IdHash, usize>,
}

impl CallLog {
    pub(crate) fn new(calls: Calls) -> Self {
        let ids = calls.list.iter().enumerate();
        let positions = ids.filter_map(|(position, call)| Some((call.id?, position))).collect();
        Self { calls, positions }
    }

    /// A call's count grows from one of its records to the next, so the last one holds.
    pub(crate) fn add(
        &mut self,
        at: Option<Timestamp>,
        ModelCall { id, model, usage }: ModelCall<'_>,
    ) {
        if usage.total() == 0 {
            return;
        }
        let id = id.non_empty().map(IdHash::of);
        match id.map(|id| self.positions.entry(id)) {
            Some(Entry::Occupied(known)) => return self.calls.list[*known.get()].usage = usage,
            Some(Entry::Vacant(new)) => _ = new.insert(self.calls.list.len()),
            None => {}
        }
        let model = self.index_of(&model.head(MAX_MODEL_BYTES));
        self.calls.list.push(Call { id, at, model, usage });
    }

    fn index_of(&mut self, model: &str) -> Option<u8> {
        let models = &mut self.calls.models;
        let position = |name: &str| models.iter().position(|known| known == name);
        let index = match position(model).or_else(|| position(&mask_secrets(model))) {
            Some(index) => index,
            None if model.is_empty() || models.len() == MAX_MODELS => return None,
            None => {
                models.push(mask_secrets(model).into_owned());
                models.len() - 1
            }
        };
        index.try_into().ok()
    }

    pub(crate) fn finish(self) -> Calls {
        self.calls
    }
}

/// A call of a session.
#[derive(Clone, Copy)]
pub(super) struct SessionCall<'s> {
    /// The place of its file among the session's.
    pub(super) part: usize,
    pub(super) at: Option<Timestamp>,
    pub(super) model: Option<&'s str>,
    pub(super) usage: Usage,
}

impl Snapshot<'_> {
    /// A parent may copy a subagent's replies, and a thread its parent's. The fullest record of each counts.
    pub(super) fn calls_of(&self, group: &Group) -> Vec<SessionCall<'_>> {
        let digests = group.files().filter_map(|file| self.scanner.digest(&self.files[file]));
        let has_threads = group.files().nth(1).is_some();
        let mut positions = HashMap::default();
        let mut found: Vec<SessionCall<'_>> = Vec::new();
        for (part, digest) in digests.enumerate() {
            let Calls { models, list } = &digest.facts.calls;
            for &Call { id, at, model, usage } in list {
                let model =
                    model.and_then(|index| models.get(usize::from(index))).map(String::as_str);
                let call = SessionCall { part, at, model, usage };
                let known = id
                    .filter(|_| has_threads)
                    .map(|id| *positions.entry(id).or_insert(found.len()));
                match known.and_then(|position| found.get_mut(position)) {
                    Some(known) if known.usage.output <= usage.output => *known = call,
                    Some(_) => {}
                    None => found.push(call),
                }
            }
        }
        found
    }

    pub(crate) fn add_usage(&self, group: &Group, session: &mut Session) {
        let calls = self.calls_of(group);
        let mut models: Vec<(&str, u64)> = Vec::new();
        for (model, tokens) in
            calls.iter().filter_map(|call| Some((call.model?, call.usage.total())))
        {
            match models.iter_mut().find(|(known, _)| *known == model) {
                Some((_, total)) => *total = total.saturating_add(tokens),
                None => models.push((model, tokens)),
            }
        }
        models.sort_by_key(|&(_, tokens)| Reverse(tokens));
        session.models = models.into_iter().map(|(model, _)| model.to_owned()).collect();
        session.usage = calls.iter().map(|call| call.usage).reduce(|sum, usage| sum + usage);
        let newest = self.digests(group).rev().find(|digest| !digest.facts.calls.list.is_empty());
        session.context_fill = newest.and_then(|digest| digest.facts.context_fill);
    }
}
