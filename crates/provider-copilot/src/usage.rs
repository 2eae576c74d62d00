//! Counting tokens. Newer clients record each request, and older ones only a running total as they quit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use towpath_provider_support::Report;
use towpath_session_model::json::{Json, Members};
use towpath_session_model::{ContextFill, Event, ModelCall, Text, Usage};

/// More than a session uses. It bounds what a bad record can put in the cache.
const MAX_MODELS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Tokens<'a> {
    #[serde(borrow)]
    model: Text<'a>,
    input_tokens: Json<'a>,
    output_tokens: Json<'a>,
    cache_read_tokens: Json<'a>,
    cache_write_tokens: Json<'a>,
    max_prompt_tokens: Json<'a>,
    interaction_type: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ModelMetrics<'a> {
    #[serde(borrow)]
    usage: Tokens<'a>,
}

impl Tokens<'_> {
    fn usage(&self) -> Usage {
        Usage::with_cache_in_input(
            self.input_tokens.count(),
            self.output_tokens.count(),
            self.cache_read_tokens.count(),
            self.cache_write_tokens.count(),
        )
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TokenCounter {
    records_requests: bool,
    /// Each model's running total when the client last quit.
    totals: BTreeMap<String, Usage>,
}

impl TokenCounter {
    pub(crate) fn request(&mut self, id: Text<'_>, tokens: &Tokens<'_>, report: &mut Report<'_>) {
        self.records_requests = true;
        let usage = tokens.usage();
        report.event(Event::Used(ModelCall { id, model: tokens.model, usage }));
        if tokens.interaction_type.as_written() == b"conversation-agent" {
            let fill = ContextFill::after(usage, tokens.max_prompt_tokens.count());
            report.event(Event::Filled(Some(fill)));
        }
    }

    /// An older client's running total has these tokens already.
    pub(crate) fn compaction(&self, id: Text<'_>, tokens: &Tokens<'_>, report: &mut Report<'_>) {
        if self.records_requests {
            report.event(Event::Used(ModelCall { id, model: tokens.model, usage: tokens.usage() }));
        }
        report.event(Event::Filled(None));
    }

    /// Takes the running totals at a shutdown, and returns what each model has used since the last.
    pub(crate) fn advance(
        &mut self,
        metrics: &Members<'_, ModelMetrics<'_>>,
    ) -> Vec<(String, Usage)> {
        let mut added = Vec::new();
        if self.records_requests {
            return added;
        }
        for (model, ModelMetrics { usage }) in &metrics.0 {
            let model = model.head(128).into_owned();
            if self.totals.len() < MAX_MODELS || self.totals.contains_key(&model) {
                let before = self.totals.insert(model.clone(), usage.usage()).unwrap_or_default();
                added.push((model, growth(before, usage.usage())));
            }
        }
        added
    }
}

/// A total that has fallen was begun again.
fn growth(before: Usage, now: Usage) -> Usage {
    let difference = || {
        Some(Usage::new(
            now.input.checked_sub(before.input)?,
            now.output.checked_sub(before.output)?,
            now.cache_read.checked_sub(before.cache_read)?,
            now.cache_write.checked_sub(before.cache_write)?,
        ))
    };
    difference().unwrap_or(now)
}
