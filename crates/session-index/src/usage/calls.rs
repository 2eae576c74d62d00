//! The calls to a model that a transcript records, each once.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use towpath_session_model::{ModelCall, Session, Timestamp, Usage, mask_secrets};

use crate::Snapshot;
use crate::digest::IdHash;
use crate::roster::Group;
use crate::scan::File;

/// These bound what bad records can put in the cache.
const MAX_MODELS: usize = 64;
const MAX_MODEL_BYTES: usize = 128;

/// What a listing needs of a transcript's calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CallTotals {
    models: Vec<String>,
    /// In the order of first use, each with an index into the models.
    by_model: Vec<(Option<u8>, Usage)>,
    /// These show whether another transcript may repeat one of the calls.
    short_ids: Vec<u32>,
}

impl CallTotals {
    fn model(&self, index: Option<u8>) -> Option<&str> {
        self.models.get(usize::from(index?)).map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Call {
    id: Option<IdHash>,
    at: Option<Timestamp>,
    /// An index into the models.
    model: Option<u8>,
    usage: Usage,
}

/// Adds to a transcript's calls.
pub(crate) struct CallLog {
    models: Vec<String>,
    calls: Vec<Call>,
    positions: HashMap<IdHash, usize>,
}

impl CallLog {
    pub(crate) fn new(totals: CallTotals, calls: Vec<Call>) -> Self {
        let ids = calls.iter().enumerate();
        let positions = ids.filter_map(|(position, call)| Some((call.id?, position))).collect();
        Self { models: totals.models, calls, positions }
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
            Some(Entry::Occupied(known)) => return self.calls[*known.get()].usage = usage,
            Some(Entry::Vacant(new)) => _ = new.insert(self.calls.len()),
            None => {}
        }
        let model = self.index_of(&model.head(MAX_MODEL_BYTES));
        self.calls.push(Call { id, at, model, usage });
    }

    fn index_of(&mut self, model: &str) -> Option<u8> {
        let models = &mut self.models;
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

    pub(crate) fn finish(self) -> (CallTotals, Vec<Call>) {
        let Self { models, calls, .. } = self;
        let by_model = add_up(calls.iter().map(|call| (call.model, call.usage)));
        let short_ids = calls.iter().filter_map(|call| call.id).map(IdHash::short).collect();
        (CallTotals { models, by_model, short_ids }, calls)
    }
}

/// The total of each model, in the order of first use.
fn add_up<Model: PartialEq>(uses: impl Iterator<Item = (Model, Usage)>) -> Vec<(Model, Usage)> {
    let mut totals: Vec<(Model, Usage)> = Vec::new();
    for (model, usage) in uses {
        match totals.iter_mut().find(|(known, _)| *known == model) {
            Some((_, total)) => *total = *total + usage,
            None => totals.push((model, usage)),
        }
    }
    totals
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
        let has_threads = group.files().nth(1).is_some();
        let mut positions = HashMap::default();
        let mut found: Vec<SessionCall<'_>> = Vec::new();
        for (part, (file, totals)) in self.call_totals(group).enumerate() {
            if totals.by_model.is_empty() {
                continue;
            }
            for Call { id, at, model, usage } in self.scanner.calls(file).unwrap_or_default() {
                let call = SessionCall { part, at, model: totals.model(model), usage };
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

    fn call_totals(&self, group: &Group) -> impl Iterator<Item = (&File, &CallTotals)> {
        let files = group.files().map(|index| &self.files[index]);
        files.filter_map(|file| Some((file, &self.scanner.digest(file)?.facts.call_totals)))
    }

    fn may_repeat_calls(&self, group: &Group) -> bool {
        let mut ids = self.call_totals(group).flat_map(|(_, totals)| &totals.short_ids);
        let mut seen = HashSet::default();
        group.files().nth(1).is_some() && ids.any(|id| !seen.insert(*id))
    }

    pub(crate) fn add_usage(&self, group: &Group, session: &mut Session) {
        let mut by_model = if self.may_repeat_calls(group) {
            add_up(self.calls_of(group).into_iter().map(|call| (call.model, call.usage)))
        } else {
            add_up(self.call_totals(group).flat_map(|(_, totals)| {
                totals.by_model.iter().map(|&(model, usage)| (totals.model(model), usage))
            }))
        };
        by_model.sort_by_key(|(_, usage)| Reverse(usage.total()));
        session.models =
            by_model.iter().filter_map(|(model, _)| model.map(str::to_owned)).collect();
        session.usage = by_model.iter().map(|(_, usage)| *usage).reduce(|sum, usage| sum + usage);
        let mut facts = self.digests(group).map(|digest| &digest.facts);
        let newest = facts.rfind(|facts| !facts.call_totals.by_model.is_empty());
        session.context_fill = newest.and_then(|facts| facts.context_fill);
    }
}
